"""What further data shows beside the verdict. A score can hold while sensitivity collapses."""

from collections.abc import Sequence

from audit.claims.falls import fall, falls, miscalibration
from audit.claims.further import gain
from audit.claims.result import Evidence, SiteFigure
from audit.claims.tested import Tested
from audit.data import Split
from audit.findings import Notes
from audit.score.calibration import calibrations
from audit.score.secondary import per_label, secondary, secondary_runs
from audit.statistics.intervals import difference, estimate

SMALLEST_FALL = 0.05
"""In a secondary metric that is bounded. The benchmark's margin is in its own metric's units."""


def with_figures(row: Evidence, tested: Tested, data: Split, notes: Notes) -> Evidence:
    runs = tested.answers[data.name]
    also = tuple(_figure(tested, metric, data) for metric in tested.also)
    curves = calibrations(tested.rule, data, runs, notes) if tested.calibration else ()
    row = row.model_copy(
        update={
            "also": also,
            "per_label": per_label(tested.rule, data, runs),
            "calibration": curves,
        }
    )
    said = _capitalised([*falls(row), *filter(None, [miscalibration(row)])])
    return row.model_copy(update={"reason": " ".join([row.reason, *said])})


def _figure(tested: Tested, metric: str, data: Split) -> SiteFigure:
    here, there = (
        secondary_runs(tested.rule, metric, one, tested.answers.get(one.name, ()))
        for one in (data, tested.test)
    )
    figure = secondary(tested.rule, metric, data, tested.answers[data.name])
    answered = there and all(run.missing < run.n for run in there)
    before = estimate(there).value if answered else None
    if figure.value is None or before is None:
        return SiteFigure(**dict(figure), test_value=before)
    gap, definition = difference(here, there, paired=False), here[0].definition
    change = gain(gap, higher_is_better=definition.higher_is_better)
    large = not definition.bounded or change[0] < -SMALLEST_FALL
    return SiteFigure(
        **dict(figure),
        test_value=before,
        change=gap.difference,
        change_interval=gap.interval,
        fell=large and fall(*change, None) == "clearly",
    )


def _capitalised(clauses: Sequence[str]) -> list[str]:
    return [f"{clause[:1].upper()}{clause[1:]}." for clause in clauses]
