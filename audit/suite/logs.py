"""The suite that a folder of evaluation logs amounts to."""

from collections.abc import Mapping, Sequence

from audit.logs.log import EvalLog
from audit.metrics.scored import Scored, score
from audit.suite.assess import Suite
from audit.suite.average import Stratum, comparable
from audit.values import NotChecked


def suite_of_logs(
    name: str, logs: Mapping[str, Sequence[EvalLog]], unread: Mapping[str, str]
) -> Suite:
    """`unread` gives the cause for each task that could not be scored."""
    strata = []
    for task, runs in logs.items():
        fullest = max(runs, key=lambda log: len(log.items))
        worst = on_items(None, fullest).value
        chance = worst if fullest.chance in (None, 1) else fullest.chance
        strata.append(
            Stratum(task[:200], fullest.rule.metric, len(fullest.items), worst, chance or 0)
        )
    alike = comparable("macro", [one.metric for one in strata])
    skipped = tuple(
        NotChecked(
            check="tasks",
            reason=f"{task} is left out: it {cause}",
            supply="Audit it alone, with --task.",
        )
        for task, cause in unread.items()
    )
    return Suite(
        name, "macro" if alike else "above_chance", strata, from_logs=True, not_checked=skipped
    )


def on_items(log: EvalLog | None, like: EvalLog) -> Scored:
    """A run's score on another's items. With no run, every item is unanswered."""
    given = log.predictions(like.ids) if log else like.predictions([""] * len(like.ids))
    return score(like.rule, like.labels, given)
