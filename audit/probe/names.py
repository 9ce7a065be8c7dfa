"""Recital with no control set: the same item about someone else.

Who buys the apples has no bearing on how many there are. So a model that reasons its way to an
item's numbers does so under any name, and one that remembers them does best under the real one.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from random import Random

from audit.contamination.items import Item
from audit.probe.parts import fresh_numbers, hardness, stem
from audit.probe.trials import CONTEXT, RIVALS, Ask, Trial

STORIES = 0.3
"""Where fewer items name someone, those named may be real people, whose numbers can be known."""

_LISTS = tomllib.loads(files("audit.probe").joinpath("names.toml").read_text("utf-8"))
_GENDER = {name: gender for gender, names in _LISTS.items() for name in names.split()}
_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")
_TITLE = re.compile(r"\b(King|Queen|Prince|Princess|Pope|Saint|St\.?|San|Lake|Mount|Emperor) $")
_SURNAME = re.compile(r" [A-Z]| (the|of|de|von|van) [A-Z]")
_YEAR = re.compile(r"(1\d|20)\d\d")


def name_trials(items: Sequence[Item], rng: Random, *, likelihoods: bool) -> list[Trial]:
    """The rival names are drawn from the other items, so the real one is a draw like them."""
    texts = [stem(item)[:CONTEXT] for item in items]
    stories = [(text, names) for text in texts if (names := list(_people(text)))]
    if len(stories) < STORIES * len(texts):
        return []
    trials = {}
    for at, (text, (name, *others)) in enumerate(stories):
        taken = set(others) - {name}
        pool = [
            rival
            for place, (_, (rival, *_)) in enumerate(stories)
            if place != at and _GENDER[rival] == _GENDER[name] and rival not in taken
        ]
        own = re.compile(rf"\b{name}\b")
        numbers = [
            number
            for number in fresh_numbers(text)
            if own.search(text, 0, number.start()) and not _YEAR.fullmatch(number[0])
        ]
        if pool and numbers:
            hidden = numbers if likelihoods else [max(numbers, key=hardness)]
            versions = (name, *rng.choices(pool, k=RIVALS))
            # Variants of one problem would count one coincidence many times.
            key = (name, *(number[0] for number in numbers))
            trials[key] = Trial(tuple((_renamed(text, own, one, hidden),) for one in versions))
    return list(trials.values())


def _people(text: str) -> Iterator[str]:
    for word in _CAPITALISED.finditer(text):
        if word[0] in _GENDER and not (
            _TITLE.search(text, 0, word.start()) or _SURNAME.match(text, word.end())
        ):
            yield word[0]


def _renamed(text: str, own: re.Pattern[str], name: str, hidden: Sequence[re.Match[str]]) -> Ask:
    ends = [len(own.sub(name, text[: number.end()])) for number in hidden]
    spans = tuple((end - len(number[0]), end) for end, number in zip(ends, hidden, strict=True))
    return Ask(own.sub(name, text[: hidden[-1].end()]), spans)
