"""Whether an item's answer stands beside it in a document."""

from string import ascii_lowercase

import numpy as np

from audit.contamination.alphabet import pack
from audit.contamination.items import Item
from audit.contamination.kernel.tokeniser import tokens_of
from audit.contamination.sketches import shingles

REACH = 1000
"""Bytes searched after a match, beyond twice the answer's length."""
_PHRASE = 8
_AFTER_CUE = 3
_CUES = {pack(cue) for cue in ("answer", "ans", "solution", "correct", "label", "答", "案")}


def answer_beside(item: Item, following: str) -> bool | None:
    """A long answer counts if half of it follows, and a short one if all of it does.

    A letter, a digit or one of the choices would be there by chance, so it must come first or
    follow a word such as `answer`.
    """
    if item.answer is None:
        return None
    text, *forms = tokens_of([following, *_forms(item, item.answer.strip())])
    words = text.tolist()
    for form in forms:
        if len(form) >= _PHRASE and not item.choices:
            if np.isin(shingles(form), shingles(text)).mean() >= 0.5:
                return True
        elif wanted := form.tolist():
            needs_cue = bool(item.choices) or (len(wanted) == 1 and wanted[0] < 256)
            if any(
                words[at : at + len(wanted)] == wanted
                and (not needs_cue or _cued(words, at, len(wanted), bool(item.choices)))
                for at in range(len(words))
            ):
                return True
    return False


def _cued(words: list[int], at: int, length: int, has_choices: bool) -> bool:
    # What comes first after a multiple-choice question is its first option, unless it is all.
    first = at == 0 and (not has_choices or length == len(words))
    return first or not _CUES.isdisjoint(words[max(0, at - _AFTER_CUE) : at])


def _forms(item: Item, answer: str) -> list[str]:
    """The ways in which the answer may be written."""
    for number, (letter, choice) in enumerate(zip(ascii_lowercase, item.choices, strict=False)):
        if answer.casefold().strip("()") in (letter, str(number)):
            return [letter, choice, answer]
    if answer in item.choices[: len(ascii_lowercase)]:
        return [ascii_lowercase[item.choices.index(answer)], answer]
    # A worked solution often ends in a line that holds only the result.
    result = answer.rpartition("\n")[2]
    return [answer] if any(map(str.isalpha, result)) else [answer, result]
