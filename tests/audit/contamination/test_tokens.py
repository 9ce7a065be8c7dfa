import json
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.contamination.batch import Batch
from audit.contamination.tokens import tokenise, tokens_of


def words(text):
    batch = Batch.of([text if isinstance(text, bytes) else text.encode()], [0])
    tokens, _ = tokenise(batch)
    return [batch.decode(*span) for span in zip(tokens.starts, tokens.ends, strict=True)]


def same(one, other):
    return tokens_of([one])[0].tolist() == tokens_of([other])[0].tolist()


@pytest.mark.parametrize(
    ("plain", "dressed"),
    [
        ("janet s ducks lay 16 eggs", "JANET’S  ducks—lay\u00a0１６ eggs?!"),
        ("creme brulee strasse", "Crème Bru\u0302le\u0301e STRAßE"),
        ("internationalisation of", "ÍNTER\u00adNATIONALISATIÓN of"),
        ("office", "oﬃce"),
        ("σοφος привет ırmak", "ΣΟΦΌΣ ПРИВЕТ IRMAK"),
        ("كتب 42", "كَتَبَ ٤٢"),
        ("ガス", "ｶﾞｽ"),
        ("오리가 알을 낳는다", unicodedata.normalize("NFD", "오리가 알을 낳는다")),
        ("鸭子 𠮷 café Two eggs", json.dumps("鸭子 𠮷 café\nTwo eggs")),
        ("two eggs a day", '<p class="q x">two <b>eggs</b><br/>a&nbsp;day</p>'),
        ("cafe s a", "caf&eacute;&#39;s &amp; &#x41;"),
        ("see the page now", "**see** [the page](https://example.org/a_b) `now`"),
        ("half is 1 2 of 3 4", r"\textbf{half} is $\frac{1}{2}$ of $3 \times 4$"),
    ],
)
def test_dress_does_not_change_the_tokens(plain, dressed):
    assert same(plain, dressed)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("16 eggs", "17 eggs"),
        ("كتب", "درس"),
        ("कल", "काल"),
        (r"\sin x", r"\cos x"),
        ("鸭", "鸡"),
        ("알", "아"),
        ("가나", "간아"),
    ],
)
def test_different_text_stays_different(one, other):
    assert not same(one, other)


def test_scripts_without_spaces_give_a_token_a_character():
    assert words("下16颗蛋。たべ ไข") == ["下", "16", "颗", "蛋", "た", "べ", "ไ", "ข"]


@pytest.mark.parametrize(
    "text", ["if a<b and the item is here c>d", '<img alt="so the item is here to be found">']
)
def test_what_only_looks_like_markup_hides_nothing(text):
    assert "the item is here" in " ".join(words(text))


@settings(deadline=None)
@given(
    st.lists(
        st.tuples(st.text("abXZ019", min_size=1, max_size=90), st.text(" .\n_@`{", min_size=1))
    )
)
def test_blocks_and_single_characters_give_the_same_tokens(parts):
    text = "".join(word + gap for word, gap in parts)
    assert words(text) == re.findall("[A-Za-z0-9]+", text)
    # A soft hyphen sends its word down the slow path.
    assert same(text, "".join(f"{word}\u00ad{gap}" for word, gap in parts))


@settings(deadline=None)
@given(st.lists(st.binary() | st.text("<>&#;\\]()/=a1un é").map(str.encode), min_size=1))
def test_any_bytes_give_tokens_within_their_own_document(documents):
    batch = Batch.of(documents, range(len(documents)))
    tokens, bounds = tokenise(batch)
    for i, document in enumerate(documents):
        own = slice(bounds[i], bounds[i + 1])
        assert (tokens.starts[own] >= batch.bounds[i]).all()
        assert (tokens.ends[own] <= batch.bounds[i + 1]).all()
        assert tokens.values[own].tolist() == tokenise(Batch.of([document], [0]))[0].values.tolist()
