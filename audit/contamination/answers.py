"""Whether an item's answer stands beside it in a document."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import NamedTuple

from audit.contamination.alphabet import pack
from audit.contamination.items import Item
from audit.contamination.kernel.tokeniser import tokens_of

REACH = 1000
"""Bytes searched after a match, beyond twice the answer's length."""
CLOSE = 150
"""The same, where the answer is to decide a short question."""
_PHRASE = 8
_AFTER_CUE = 3
_LABEL = 2
"""Tokens between two options of a list."""
_LEAD_IN = 8
"""Tokens before the choice in a reply: `assistant: The correct answer is B.`"""
_CUES = {pack(cue) for cue in ("answer", "ans", "solution", "correct", "label", "答", "案")}
_TURN = re.compile(r"\W*(?:(?:assistant|gpt|model|bot|a)\s*:)?\W*", re.IGNORECASE)

Words = list[int]


class Beside(NamedTuple):
    item: Item
    following: str
    """The text after a match."""
    matched_choices: str = ""
    """The part of the match that lies past the question."""


def answers_beside(cases: Sequence[Beside]) -> list[bool | None]:
    """Null where an item has no answer. One call to the tokeniser serves them all."""
    if all(case.item.answer is None for case in cases):
        return [None] * len(cases)
    texts = [[] if case.item.answer is None else _texts(*case) for case in cases]
    words = iter(tokens_of([text for group in texts for text in group]))
    return [
        _stands(case.item, *(next(words).tolist() for _ in group)) if group else None
        for case, group in zip(cases, texts, strict=True)
    ]


def _texts(item: Item, following: str, matched_choices: str) -> list[str]:
    """What `_stands` reads: the document, the choices, and the ways to write the answer."""
    answer, right = (item.answer or "").strip(), item.right_choice
    if right is not None:
        forms = [ascii_lowercase[right % 26], item.choices[right], answer]
    else:
        # A worked solution often ends in a line that holds only the result.
        result = answer.rpartition("\n")[2]
        forms = [answer] if any(map(str.isalpha, result)) else [answer, result]
    first_line = _TURN.sub("", following, count=1).partition("\n")[0]
    return [following, first_line, matched_choices, *item.choices, *forms]


def _stands(item: Item, text: Words, first_line: Words, taken: Words, *rest: Words) -> bool:
    """A long answer counts if half of it follows, and a short one if all of it does.

    A letter, a digit or one of the choices would be there by chance, so it must be the reply itself
    or follow a word such as `answer`.
    """
    choices, forms, right = rest[: len(item.choices)], rest[len(item.choices) :], item.right_choice
    if right is not None:
        if _replies(taken + text, choices, right, len(taken)):
            return True
        # After all the options, the next line is no longer one of them.
        is_reply = first_line in forms or first_line == forms[0] + choices[right]
        if is_reply and (taken or first_line == forms[0]):
            return True
    for form in filter(None, forms):
        if len(form) >= _PHRASE and not choices:
            there = set(_triples(text))
            if 2 * sum(triple in there for triple in _triples(form)) >= len(form) - 2:
                return True
            continue
        needs_cue = bool(choices) or (len(form) == 1 and form[0] < 256)
        for at in _places(form, text):
            first = at == 0 and (not choices or form == text)
            if not needs_cue or first or not _CUES.isdisjoint(text[max(0, at - _AFTER_CUE) : at]):
                return True
    return False


def _replies(text: Words, choices: Sequence[Words], right: int, taken: int) -> bool:
    """Whether the right choice is the first to follow the question, and not as one of a list."""
    wanted = choices[right]
    at = next(_places(wanted, text[: _LEAD_IN + len(wanted)]), None)
    if at is None or taken > at + len(wanted) + _LABEL:
        return False
    end = at + len(wanted)
    return not any(
        place + len(other) > end or place < at
        for other in choices
        if other != wanted and other not in ([pack("a")], [pack(ascii_lowercase[right % 26])])
        for place in _places(other, text[: end + _LABEL + len(other)])
    )


def _places(wanted: Words, text: Words) -> Iterator[int]:
    at = -1
    for _ in range(text.count(wanted[0]) if wanted else 0):
        at = text.index(wanted[0], at + 1)
        if text[at : at + len(wanted)] == wanted:
            yield at


def _triples(words: Words) -> Iterator[tuple[int, int, int]]:
    return zip(words, words[1:], words[2:], strict=False)
