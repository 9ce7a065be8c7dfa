"""The tokeniser in plain Python, and the compiled one held to it."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from audit.contamination.alphabet import ALONE, LETTER, SEPARATOR, SILENT, alphabet, pack
from audit.contamination.batch import Batch
from audit.contamination.kernel.tokeniser import tokenise

TABLES = alphabet()
NAMES = dict(zip(zip(TABLES.names, TABLES.lengths, strict=True), TABLES.meanings, strict=True))
NAME = r"[A-Za-z][A-Za-z0-9:-]*+"
TAG = re.compile(rf"</?{NAME} ?(?:/?>|{NAME}(=[^<>]*)>)")
LINK = re.compile(r"\]\([^\0- )]*[/#][^\0- )]*\)")
NUMBERED = re.compile(r"&#(?:[xX]([0-9a-fA-F]{0,7})|([0-9]{0,8}));")
ESCAPED = re.compile(
    r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}".replace(r"\w", "[0-9a-fA-F]")
)
NAMED = re.compile(r"(&[A-Za-z0-9]{2,});|(\\[A-Za-z]{2,})")
NEW_LINE = re.compile(r"\\n(?![a-z])")
THOUSANDS = re.compile(r"(\d\d,)*\d{3}(?!\d)", re.ASCII)
NEXT_LINE = re.compile(r"[ \t\v\f\r]*\n[ \t\v\f\r]*(?=[A-Za-z]|[^\0-\x7f])")


def is_prose(attributes):
    return any(
        len(re.findall("[ \u0800-\ud7ff\ue000-\U0010ffff]", part)) >= 6
        for part in re.split("[=;-]", attributes)
    )


def character(text, at):
    """The code point that the text means at `at`, and where the next begins."""
    if (tag := TAG.match(text, at)) and not is_prose(tag[1] or ""):
        return ord(" "), tag.end()
    if blank := LINK.match(text, at) or NEW_LINE.match(text, at):
        return ord(" "), blank.end()
    if entity := NUMBERED.match(text, at):
        return int(entity[1] or "0", 16) + int(entity[2] or "0"), entity.end()
    if escape := ESCAPED.match(text, at):
        units = bytes.fromhex(escape[0].replace("\\u", ""))
        return ord(units.decode("utf-16-be", "surrogatepass")), escape.end()
    if named := NAMED.match(text, at):
        name = named[1] or named[2]
        if meaning := NAMES.get((pack(name), len(name))):
            return meaning, named.end()
    return ord(text[at]), at + 1


def carries_on(document, word, at, mark, rest):
    """The white space after a mark that stands inside a word. None for any other mark."""
    if document[at - 1 : at].isdigit():
        return 0 if mark == ord(",") and THOUSANDS.match(rest) else None
    broken = mark in map(ord, "-\u00ad\u2010") and at - word > 1 and NEXT_LINE.match(rest)
    return broken.end() if broken else None


def value(word):
    """A word of up to eight bytes is its own token. A longer one is hashed, eight at a time."""
    token = 0
    for at in range(0, len(word), 8):
        token = token * 0x9E3779B97F4A7C15 % 2**64
        token = ((token ^ token >> 29) + int.from_bytes(word[at : at + 8], "little")) % 2**64
    return token


def reference(document):
    """Each token's value, and its first and last byte."""
    text = document.decode(errors="surrogateescape")
    words, in_word, at, start = [], False, 0, 0
    while at < len(text):
        point, following = character(text, at)
        end = start + len(text[at:following].encode(errors="surrogateescape"))
        kind = TABLES.kinds[point] if point < len(TABLES.kinds) else SEPARATOR
        if (
            in_word
            and (skipped := carries_on(document, words[-1][1], start, point, text[following:]))
            is not None
        ):
            at, start = following + skipped, end + skipped
            continue
        if kind == ALONE or (kind == LETTER and not in_word):
            words.append([b"", start, end])
        if kind in (LETTER, ALONE):
            words[-1][0] += int(TABLES.folded[point]).to_bytes(8, "little").rstrip(b"\0")
        in_word = kind == LETTER or (kind == SILENT and in_word)
        if in_word:
            words[-1][2] = end
        at, start = following, end
    return [(value(word), start, end) for word, start, end in words]


MARKUP = r"""
    <b> </td> <br/> <a < > /> href= =" ]( ) / # &amp; &eacute; &#233; &#x4e2d; &# & ; \ \n \nu \frac
    \times \sin \u00e9 \ud842\udfb7 \ud842 \u00 - , . :
""".split()  # noqa: SIM905
PIECES = st.one_of(
    st.sampled_from(MARKUP),
    st.sampled_from([",234", ",23", "1", "ab-\n", "- \r\n ", "\u00ad\n", "\u2010"]),
    st.text(" \n", min_size=1, max_size=2),
    st.text("abXZ019", min_size=1, max_size=3),
    st.text("abXZ019", min_size=7, max_size=90),
    st.text("éßﬃ\u00ad\u0301中がไ한ك٤’", max_size=4),
    st.text(max_size=3),
).map(str.encode) | st.binary(max_size=3)


@settings(deadline=None, max_examples=300)
@given(st.lists(st.lists(PIECES, max_size=30).map(b"".join), min_size=1, max_size=3))
def test_the_kernel_gives_the_reference_tokens(documents):
    batch = Batch.of(documents, range(len(documents)))
    tokens, bounds = tokenise(batch)
    for i, document in enumerate(documents):
        values, starts, ends = (column[bounds[i] : bounds[i + 1]] for column in tokens)
        spans = (starts - batch.bounds[i]).tolist(), (ends - batch.bounds[i]).tolist()
        assert list(zip(values.tolist(), *spans, strict=True)) == reference(document)
