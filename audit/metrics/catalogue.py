"""Every metric, by name."""

from typing import TYPE_CHECKING, Literal

from audit.metrics import (
    agreement,
    classes,
    events,
    masks,
    probabilities,
    quantities,
    scores,
    survival,
    texts,
)
from audit.metrics.definition import Metric

METRICS: dict[str, Metric] = {
    metric.name: metric
    for family in (
        classes,
        agreement,
        probabilities,
        survival,
        quantities,
        events,
        masks,
        texts,
        scores,
    )
    for metric in family.METRICS
}

if TYPE_CHECKING:
    MetricName = str
else:
    MetricName = Literal[*METRICS]
