"""The probe's sentences, which the terminal and the report share."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Literal

from audit.probe.result import ProbeTest

WORDS = tomllib.loads(files("audit.probe").joinpath("wording.toml").read_text("utf-8"))

Setting = Literal["command", "audit"]
"""Advice names a flag of `benchvet probe`, or a key of `benchmarks.yaml`."""


def summary(tests: Sequence[ProbeTest], passes: int | None) -> str:
    """It holds no figure that came from the model, so that it can always be shared."""
    words = WORDS["summary"]
    if signs := [WORDS["tests"][test.name]["sign"] for test in tests if test.evidence]:
        return str(words["evidence"].format("; it ".join(signs)))
    times = "once" if passes == 1 else f"{passes} times"
    return str(words["reach"].format(times) if passes else words["no_reach"])


def seen(test: ProbeTest) -> str:
    """The test's figures in a sentence."""
    if test.observed is None or test.expected is None:
        return "Withheld"
    if test.name == "twin_score":
        return str(WORDS["seen"]["score"].format(test.observed, test.expected))
    hits, unit = round(test.observed * test.trials), "pairs" if test.name == "order" else "items"
    # One of two or more versions comes first over half the time only by tying.
    chance = "ties" if round(test.expected, 2) > 0.5 else "chance"
    against = WORDS["seen"]["control" if test.control_trials else chance]
    return (
        f"{hits:,} of {test.trials:,} {unit} ({test.observed:.0%}), "
        f"{against.format(test.expected, test.control_trials)}"
    )
