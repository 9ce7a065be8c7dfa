"""Which metrics can be scored from several samples, and in which way."""

from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule


def check_samples(rule: Rule, *, own_scorer: bool) -> None:
    """Raises ValueError with the cause and the fix."""
    metric, how = METRICS[rule.metric], rule.samples
    if how is None:
        return
    if metric.reads in ("probability", "risk") or rule.threshold is not None:
        raise ValueError("`samples` are answers, not probabilities. Average those beforehand.")
    if metric.reads == "events":
        raise ValueError("`samples` cannot go with events. Give one list of alarms a recording.")
    if how == "majority" and metric.reads == "quantity":
        raise ValueError(f"samples: {metric.name} reads measurements, which cannot be voted on.")
    if how != "majority" and not (metric.item_mean or own_scorer):
        raise ValueError(
            f"`samples: {how}` needs a score for each sample, and {metric.name} gives none. "
            "Use `samples: majority`, or another metric."
        )
    if how == "pass_at_k" and not metric.higher_is_better:
        raise ValueError(f"samples: {metric.name} is an error, so no sample passes it.")
    if how == "pass_at_k" and rule.k > rule.max_samples:
        raise ValueError(f"`k` is more than `max_samples`, {rule.max_samples:,}. Raise that.")
