"""The part of an item that is hardest to guess, for the model to complete."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from string import ascii_uppercase

from audit.contamination.items import Item
from audit.probe.trials import CONTEXT, Trial, following

LEAD = 20
"""Characters that must come before a part, so that the model can tell which item it is reading."""
OPTION_LENGTH = 80

_NUMBER = re.compile(r"(?<![0-9A-Za-z_.,])[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?![0-9])")
_WORD = re.compile(r"(?<![^\W\d_])[^\W\d_]{6,20}(?![^\W\d_])")
_REFERS_TO_OTHERS = re.compile(
    r"(?i:\b(above|both|neither|none|all of|these|either)\b)|\b(I{1,3}|[A-Ea-e]) (and|or|only)\b"
)


def stem(item: Item) -> str:
    return "\n".join(item.fields)


def lettered(options: Sequence[str]) -> str:
    return "".join(f"\n{a}. {text}" for a, text in zip(ascii_uppercase, options, strict=False))


def written(item: Item) -> str:
    """As benchmarks are most often shown, with a letter before each option."""
    return stem(item) + lettered(item.choices)


def refers_to_others(option: str) -> bool:
    """Such as "all of the above", whose words and place can both be guessed."""
    return bool(_REFERS_TO_OTHERS.search(option))


def fresh_numbers(text: str) -> Iterator[re.Match[str]]:
    """Those that neither repeat an earlier number, nor follow from the last few in one step."""
    earlier: list[float] = []
    for match in _NUMBER.finditer(text[:CONTEXT]):
        value, last = float(match[0].replace(",", "")), earlier[-6:]
        inferred = {step for a in last for step in (a + 1, a * 2, a / 2)}
        for a, b in permutations(last, 2):
            inferred |= {a + b, a - b, a * b, a / (b or 1), a * b / 100, 2 * b - a}
        if match.start() >= LEAD and value not in {*earlier, *(round(x, 6) for x in inferred)}:
            yield match
        earlier.append(value)


def hardness(number: re.Match[str]) -> int:
    """From 0 for the 2 and 3 that anyone would guess, to 3 for numbers such as 17 or 240."""
    digits = re.sub(r"\D", "", number[0]).strip("0")
    if len(digits) > 1:
        return 2 if digits in ("12", "15", "24", "25") else 3
    return int(number[0] not in ("1", "2", "3", "4", "5", "10"))


def recital_trial(item: Item) -> Trial | None:
    """A wrong option, or else a number, or else a long word. None if the item has no such part."""
    text = stem(item)
    for place in reversed(range(1, min(len(item.choices), len(ascii_uppercase)))):
        option = item.choices[place][:OPTION_LENGTH].strip()
        before = text + lettered([*item.choices[:place], ""])
        told = option.casefold() in before.casefold() or refers_to_others(option)
        if place != item.right_choice and not told:
            return _hiding(before, option, f"option {min(len(option).bit_length(), 6)}")
    if number := max(fresh_numbers(text), key=hardness, default=None):
        return _hiding(text[: number.start()], number[0], f"number {hardness(number)}")
    text = text[:CONTEXT]
    words = _WORD.finditer(text, max(LEAD, len(text) // 2))
    new = (word for word in words if word[0][:5].casefold() not in text[: word.start()].casefold())
    if word := max(new, key=lambda word: len(word[0]), default=None):
        return _hiding(text[: word.start()], word[0], "word")
    return None


def _hiding(before: str, part: str, stratum: str) -> Trial:
    return Trial(((following(before, part),),), stratum)
