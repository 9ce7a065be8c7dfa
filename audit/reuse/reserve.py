"""Each submission's visible score against its score on the sealed reserve."""

from collections.abc import Sequence

from audit.data import Answers, Split
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.reuse.result import Opened
from audit.statistics.intervals import difference, estimate


def compare_sealed(
    rule: Rule, test: Split, reserve: Split, submissions: Sequence[tuple[str, str, Answers]]
) -> tuple[Opened, ...]:
    """Each submission comes as its name, its team and its answers."""
    sign = 1 if METRICS[rule.metric].higher_is_better else -1
    rows: list[tuple[Opened, float]] = []
    for name, team, answers in submissions:
        if "reserve" not in answers:
            continue
        visible, sealed = (data.score(rule, answers[data.name]) for data in (test, reserve))
        first, second = (visible, sealed) if sign > 0 else (sealed, visible)
        drop = difference(first, second, paired=False)
        answered = all(run.missing < run.n for run in sealed)
        if drop.difference is not None and answered:
            row = Opened(
                submission=name,
                team=team,
                visible=estimate(visible).value,
                sealed=estimate(sealed).value,
                sealed_interval=estimate(sealed).interval,
                drop=drop.difference,
                drop_interval=drop.interval,
                overfit=False,
            )
            rows.append((row, drop.p_value / 2 if drop.p_value is not None and row.drop > 0 else 1))
    rows.sort(key=lambda pair: -sign * pair[0].visible)
    # The leader is the one in question, so it has half of the 5% and the rest share the other.
    return tuple(
        row.model_copy(update={"overfit": p_value < 0.025 / (len(rows) - 1 if place else 1)})
        for place, (row, p_value) in enumerate(rows)
    )
