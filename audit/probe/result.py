"""What the tests of a model showed."""

from typing import Annotated, Literal

from audit.values import ItemLevel, Value

TestName = Literal["order", "option_order", "recital", "recital_names", "twin", "twin_score"]


class ProbeTest(Value):
    """One test. A model could signal an item's text through any figure, so each is item-level."""

    name: TestName
    evidence: bool = False
    """Whether it is significant after the correction for the number of tests."""
    p_value: Annotated[float | None, ItemLevel] = None
    """One-sided, before that correction."""
    trials: int = 0
    """Items, or pairs of items for `order`."""
    observed: Annotated[float | None, ItemLevel] = None
    """The share of trials that went as training on the items predicts, or the test score."""
    expected: Annotated[float | None, ItemLevel] = None
    """The same by chance, on the control items, or as the reference models predict."""
    control_trials: int | None = None
    odds_allowed: float | None = None
    """The odds ratio that the null hypothesis grants the items for being easier."""
    detects_passes: int | None = None
    """The fewest passes that a test of this size found nine times in ten, in a small model."""


class Probe(Value):
    """Whether a model shows signs of having seen the items. No verdict says that it has not."""

    verdict: Literal["evidence", "no_evidence", "not_assessed"]
    p_value: Annotated[float | None, ItemLevel] = None
    """The smallest of the tests', times their number (Bonferroni)."""
    alpha: float
    """The most false alarms that are allowed. The tasks of a suite share 1%."""
    summary: str
    detects_passes: int | None = None
    """The fewest among the tests. Null if none of them was measured to detect even ten."""
    items: int = 0
    control: str | None = None
    tests: tuple[ProbeTest, ...] = ()
    """Those that were made. `not_checked` says why each other one was not."""
