"""A suite's three verdicts, and the findings on what was claimed for it."""

from collections.abc import Sequence

import numpy as np

from audit.claims.assess import note_unmet
from audit.claims.claimed import Claimed
from audit.claims.result import Stated, Status, Verdict
from audit.claims.summary import weakest
from audit.claims.wording import figure
from audit.findings import Notes
from audit.score.result import Score
from audit.suite.average import Stratum, Weighting
from audit.suite.result import Average, Task

_SAID: dict[Status, str] = {
    "not_supported": "Not supported",
    "inconclusive": "Inconclusive",
    "not_assessed": "Not assessed",
    "withheld": "Withheld",
    "supported": "Supported",
}


def named(tasks: Sequence[str]) -> str:
    return ", ".join(tasks[:5]) + (f" and {len(tasks) - 5} more" if tasks[5:] else "")


def over_tasks(claim: str, tasks: Sequence[Task]) -> Verdict:
    """It holds for the suite only if it holds for every task."""
    by_status = {s: [task.name for task in tasks if task.verdicts[claim] == s] for s in _SAID}
    present = [status for status, names in by_status.items() if names]
    status: Status = present[0] if len(present) == 1 else "inconclusive"
    if decisive := [s for s in present if s in ("not_supported", "withheld")]:
        status = decisive[0]
    if len(present) == 1:
        every = "any" if status == "not_assessed" else "every"
        return Verdict(status=status, reason=f"{_SAID[status]} for {every} task.")
    sentences = (f"{_SAID[s]} for {named(by_status[s])}." for s in present)
    return Verdict(status=status, reason=" ".join(sentences))


def on_new_data(name: str, claim: Stated, tasks: Sequence[Task]) -> Verdict:
    """Each task is held to its own score, which does not test a finding about the average."""
    each = over_tasks(name, tasks)
    if each.status != "supported" or (claim.beats is None and claim.at_least is None):
        return each
    key = "beats" if claim.beats else "at_least"
    why = f"Every task's score holds, but `{key}` was not tested for their average on that data."
    return Verdict(status="inconclusive", reason=why)


def reproduction(whole: Verdict, tasks: Sequence[Task], notes: Notes) -> Verdict:
    """The verdict on the average decides, unless a task's own is weaker."""
    if whole.status == "not_supported":
        notes.flag("score-mismatch", whole.reason)
    status = weakest([whole.status, *(task.verdicts["reproduction"] for task in tasks)])
    if weak := [task.name for task in tasks if task.verdicts["reproduction"] == status]:
        why = f"{_SAID[status]} for {named(weak)}. For the average: {whole.reason}"
        if status == "not_supported" or status != whole.status:
            return whole.model_copy(update={"status": status, "reason": why})
    return whole


def check_claim(claim: Stated, score: Score, notes: Notes) -> None:
    theirs = {rival.baseline: rival.baseline_value for rival in score.comparisons}
    note_unmet(claim, score.value, theirs.get(claim.beats or ""), score.higher_is_better, notes)
    if claim.beats and claim.beats not in theirs:
        why = f"Not every task has a comparison with {claim.beats}, so the average has none."
        notes.skip("claims.finding", why, "Give answers for every task, from both.")


def note_selection(
    claimed: Claimed | None,
    average: Average,
    strata: Sequence[Stratum],
    tasks: Sequence[Task],
    notes: Notes,
) -> None:
    """Either only some tasks are claimed, or the claimed average is that of only the best."""
    scores = np.array([task.counted for task in tasks])

    def mean(chosen: Sequence[int]) -> float:
        return float(Weighting.of(average, [strata[at] for at in chosen]).total(scores[chosen]))

    every = list(range(len(tasks)))
    sign = 1 if Weighting.of(average, strata).higher_is_better else -1
    ranked = sorted(every, key=lambda at: -sign * mean([at]))
    if claimed is None:
        chosen = [at for at in every if tasks[at].claimed]
        said = "A score is claimed only for"
    elif claimed.matches(mean(every)):
        return
    else:
        # With many tasks and few digits some prefix matches by luck, so this only names a cause.
        best = (ranked[:size] for size in range(len(tasks) - 1, 0, -1))
        chosen = next((some for some in best if claimed.matches(mean(some))), [])
        said = "The claimed score equals the average of only"
    if chosen and sign * (mean(chosen) - mean(every)) > 1e-12:
        left_out = named([tasks[at].name for at in reversed(ranked) if at not in chosen])
        notes.flag(
            "selective-tasks",
            f"{said} {len(chosen)} of the {len(tasks)} tasks. They average {figure(mean(chosen))}, "
            f"and the whole suite {figure(mean(every))}. Left out: {left_out}.",
        )
