"""The test score against the one that a twin's score predicts, after ConStat.

Reference models show how the two scores go together. ConStat fits a spline and bootstraps it; this
fits a line, whose prediction interval holds with as few as five references.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import t

from audit.findings import Notes
from audit.probe.result import ProbeTest
from audit.probe.wording import WORDS
from audit.statistics.summary import Summary

MIN_REFERENCES = 5
MARGIN = 0.03
"""A lead that is put down to the twin being a little different."""


@dataclass(frozen=True)
class TwinScores:
    """Each is a model's summary on the test set, and on the twin."""

    own: tuple[Summary, Summary]
    references: Sequence[tuple[Summary, Summary]]
    higher_is_better: bool


def twin_score(scores: TwinScores, notes: Notes) -> ProbeTest | None:
    test, twin = scores.own
    points = np.array(sorted({(b.value, a.value) for a, b in scores.references})).reshape(-1, 2)
    x, y = points[~np.isnan(points).any(axis=1)].T
    if not test.unit_range or test.variance is None or twin.variance is None:
        refusal = "unbounded"
    elif len(x) < MIN_REFERENCES or not np.ptp(x):
        refusal = "few_references"
    elif not x.min() - MARGIN <= twin.value <= x.max() + MARGIN:
        refusal = "beyond_references"
    else:
        slope, intercept = np.polyfit(x, y, 1)
        expected, freedom = float(slope * twin.value + intercept), len(x) - 2
        scatter = np.sum((y - slope * x - intercept) ** 2) / freedom
        # References of one family err alike, and lie closer to the line than a stranger would.
        spread = max(scatter, test.variance + max(slope, 1) ** 2 * twin.variance, 1e-12)
        leverage = 1 / len(x) + (twin.value - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2)
        lead = (test.value - expected) * (1 if scores.higher_is_better else -1) - MARGIN
        return ProbeTest(
            name="twin_score",
            p_value=float(t.sf(lead / np.sqrt(spread * (1 + leverage)), freedom)),
            trials=test.groups,
            control_trials=twin.groups,
            observed=test.value,
            expected=expected,
        )
    words = WORDS["refusals"][refusal]
    notes.skip("probe.twin_score", words["reason"].format(len(x), MIN_REFERENCES), words["supply"])
    return None
