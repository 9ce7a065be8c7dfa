"""What is wrong with a submission's masks, and their scores by class and by case."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from audit.arrays import Floats
from audit.data import Runs, Split
from audit.findings import Notes
from audit.masks.cases import Cases, expected_values, measure_cases, misfit, reference
from audit.masks.result import CaseScore, ClassFigure, ClassScore, MaskScores
from audit.masks.rule import MaskRule
from audit.metrics.catalogue import METRICS
from audit.metrics.masks import MEASURES
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored
from audit.statistics.intervals import estimate
from audit.statistics.ratios import mean_of

_EXAMPLES = 5


def note_misfits(rule: Rule, data: Split, runs: Runs, notes: Notes) -> None:
    """Nothing here depends on where a reference has its classes."""
    if rule.masks is None:
        return
    expected, faults = expected_values(rule, data.labels), {}
    stray: dict[str, set[int]] = {}
    for run in runs:
        for item, label, answer in zip(data.ids, data.labels, run.values, strict=True):
            if answer and (fault := misfit(reference(label), answer, expected)):
                faults[item] = fault
            elif answer and (values := reference(answer).runs.keys() - expected):
                stray[item] = values
    of = f"of {len(data):,} cases in {data.name}"
    for reason, count in Counter(reason for reason, _ in faults.values()).items():
        first = [f"{item} {how}" for item, (why, how) in faults.items() if why == reason]
        notes.flag(
            "mask-mismatch",
            f"In {count:,} {of}, the predicted mask {reason}.",
            detail=f"The mask for {'; for '.join(first[:_EXAMPLES])}.",
        )
    if stray:
        shown = ", ".join(map(str, sorted(set().union(*stray.values()))[:10]))
        notes.flag(
            "mask-unknown-class",
            f"In {len(stray):,} {of}, the predicted mask holds a value that is no class.",
            detail=f"The values include {shown}. The benchmark's are {sorted(expected)[:20]}.",
        )


def describe_masks(
    rule: Rule, also: Sequence[str], data: Split, runs: Runs, notes: Notes
) -> MaskScores | None:
    if (terms := rule.masks) is None:
        return None
    measures = {name: MEASURES[name] for name in (rule.metric, *also)}
    cases = {
        name: [measure_cases(measure, rule, data.labels, run.values) for run in runs]
        for name, measure in measures.items()
    }
    first, on_surface = cases[rule.metric][0], any(one.on_surface for one in measures.values())
    within = any(one.on_surface and not one.is_distance for one in measures.values())
    unit = _unit(terms, data) if on_surface else None
    if unit in ("voxels", "mixed"):
        which = "The reference masks" if unit == "voxels" else "Some reference masks"
        reason = f"{which} give no voxel spacing, so their distances are in voxels."
        notes.skip("score.masks.spacing", reason, "Give the benchmark's `masks.spacing`.")
    there, named = first.in_reference, first.in_answer
    classes = [
        ClassScore(
            name=one.name,
            values=one.values,
            tolerance=one.tolerance if within else None,
            figures=tuple(
                _figure(name, np.array([seed.values[:, at] for seed in seeds]), data)
                for name, seeds in cases.items()
            ),
            present=int(there[:, at].sum()),
            missed=int((there & ~named)[:, at].sum()),
            spurious=int((~there & named)[:, at].sum()),
        )
        for at, one in enumerate(first.classes)
    ]
    return MaskScores(
        n=len(data),
        unit=unit,
        surface=terms.surface if on_surface else None,
        if_absent=terms.if_absent,
        if_missing=terms.if_missing,
        max_distance=terms.max_distance,
        has_distance=any(one.is_distance for one in measures.values()),
        classes=tuple(classes),
        cases=_by_case(rule.metric, cases, data),
    )


def _unit(terms: MaskRule, data: Split) -> Literal["mm", "voxels", "mixed"]:
    known = [bool(reference(label).spacing or terms.spacing) for label in data.labels]
    return "mm" if all(known) else "mixed" if any(known) else "voxels"


def _figure(metric: str, seeds: Floats, data: Split) -> ClassFigure:
    """Where seeds count different cases, each case's mean over them is taken first."""
    counted = ~np.isnan(seeds)
    if not (rows := counted.any(axis=0)).any():
        return ClassFigure(metric=metric, value=None)
    runs = seeds[:, rows] if counted[:, rows].all() else [np.nanmean(seeds[:, rows], axis=0)]
    groups = np.unique(np.array(data.groups or data.ids)[rows], return_inverse=True)[1]
    means = [mean_of(run, groups) for run in runs]
    found = estimate([Scored(metric, mean.value, len(groups), 0, None, mean) for mean in means])
    return ClassFigure(metric=metric, value=found.value, interval=found.interval)


def _by_case(metric: str, cases: dict[str, list[Cases]], data: Split) -> tuple[CaseScore, ...]:
    def mean(name: str, row: int, at: int) -> float | None:
        known = [value for seed in cases[name] if not np.isnan(value := seed.values[row, at])]
        return float(sum(known) / len(known)) if known else None

    scores = np.mean([seed.scores for seed in cases[metric]], axis=0)
    order = np.argsort(scores if METRICS[metric].higher_is_better else -scores, kind="stable")
    return tuple(
        CaseScore(
            id=data.ids[row],
            score=scores[row],
            classes={
                one.name: {name: mean(name, row, at) for name in cases}
                for at, one in enumerate(cases[metric][0].classes)
            },
        )
        for row in order.tolist()
    )
