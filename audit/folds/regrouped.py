"""What it was worth to be tested on the subjects that the model was trained on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from audit.claims.assess import default_margin
from audit.claims.claimed import Claimed
from audit.claims.wording import figure
from audit.data import Runs
from audit.findings import Checked, Notes
from audit.folds.plan import Fold, split_groups
from audit.folds.result import Regrouped
from audit.folds.subjects import subject_scores
from audit.runs.differences import count_differences
from audit.score.assess import Baseline, Scoring
from audit.statistics.intervals import difference, estimate

_PEOPLE = re.compile(
    r"patient|participant|volunteer|speaker|donor|mrn|subj|person|people|individual|user|writer"
    r"|author|player|student|child|^(name|pt|pid|pat)(\b|_)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Regrouping:
    scoring: Scoring
    """Of the answers from `folds` folds that keep each value of `column` whole."""
    leaky: Runs
    folds: int
    column: str
    claim: str | None
    leaked_rows: int
    margin: float | None

    def assess(
        self, also: Sequence[str], baselines: Sequence[Baseline]
    ) -> Checked[Regrouped | None]:
        notes, rule, test = Notes(), self.scoring.rule, self.scoring.test
        runs = self.scoring.answers["test"]
        if not any(map(count_differences, self.leaky, runs)) and not self.scoring.trains:
            reason = (
                "The answers are the same with folds by subject, and the run does not train. "
                "Its model may have been fitted on these very subjects."
            )
            notes.skip("regrouped", reason, "Train inside `run`, and set `trains: true`.")
            return notes.checked(None)
        # Its other notes would repeat those of the first score.
        score = self.scoring.assess((), also, (), baselines).result
        leaky = test.score(rule, self.leaky)
        gap, before = difference(leaky, test.score(rule, runs)), estimate(leaky).value
        if score is None or before is None or gap.difference is None:
            notes.skip("regrouped", "There is no score to compare.", "See why `score` is null.")
            return notes.checked(None)
        on = "new people" if _PEOPLE.search(self.column) else "new subjects"
        as_claimed = self._is_claimed(before, bounded=leaky[0].definition.bounded)
        how = "as claimed" if as_claimed else "with the benchmark's folds"
        headline = f"{figure(before)} {how}, {figure(score.value)} on {on}"
        if gap.difference * (1 if score.higher_is_better else -1) > 0:
            low, high = gap.interval or (0, 0)
            unclear = low <= 0 <= high
            seen = f"{headline}." + " With this many subjects, the gap could be chance." * unclear
            margin = default_margin(rule.metric) if self.margin is None else self.margin
            slight = unclear and abs(gap.difference) < (margin or 0)
            notes.flag("score-falls-on-new-subjects", seen, severity="info" if slight else None)
        if score.missing > (usual := max(run.missing for run in leaky)):
            seen = f"With folds by subject, {score.missing:,} of {score.n:,} items have no usable"
            notes.flag("missing-predictions", f"{seen} answer, against {usual:,} before.")
        result = Regrouped(
            score=score,
            folds=self.folds,
            leaked_rows=self.leaked_rows,
            difference=gap.difference,
            interval=gap.interval,
            headline=headline,
            on=on,
            subjects=subject_scores(rule, test, runs, notes, "regrouped.subjects"),
        )
        return notes.checked(result)

    def _is_claimed(self, value: float, *, bounded: bool) -> bool:
        if self.claim is None:
            return False
        claimed = Claimed.parse(self.claim)
        return (claimed.as_share() if bounded else claimed).matches(value)


def note_split_subjects(folds: Sequence[Fold], groups: Sequence[str], notes: Notes) -> None:
    """For a board, which ranks by the benchmark's own folds."""
    if split := split_groups(folds, groups):
        notes.flag(
            "split-leakage",
            f"The folds put {len(split):,} of {len(set(groups)):,} subjects on both sides, so "
            "these scores and ranks may not hold for new subjects.",
            variant="subjects",
        )


def not_regrouped(*, asked: bool, possible: bool, rerunnable: bool) -> Checked[None]:
    """For folds that split a subject."""
    notes, reason, supply = Notes(), "The code gave no predictions with them.", "See the findings."
    if not asked:
        reason, supply = "The benchmark turns that off.", "Remove `regroup: false` from `folds`."
    elif not possible:
        reason, supply = "A fold would have no other subject to learn from.", "Add subjects."
    elif not rerunnable:
        reason, supply = "Predictions cannot be run again.", "Give `run`."
    split = "The folds split subjects, and no score was obtained with folds by subject."
    notes.skip("regrouped", f"{split} {reason}", supply)
    return notes.checked(None)
