"""Which metrics can be scored from several samples, and in which way."""

from typing import TYPE_CHECKING

from audit.metrics.catalogue import METRICS
from audit.metrics.rule import MAX_SAMPLES, Rule
from audit.score.samples import secondary_rule

if TYPE_CHECKING:
    from harness.config.benchmark import Benchmark


def check_samples(benchmark: "Benchmark") -> None:
    """Raises ValueError with the cause and the fix."""
    own, metric = benchmark.rule(), METRICS[benchmark.metric]
    others = [secondary_rule(own, name) for name in benchmark.also]
    others += map(benchmark.rule, benchmark.conventions.values())
    _check_rule(own, own_scorer=benchmark.scorer is not None)
    for rule in others:
        _check_rule(rule, own_scorer=False)
        if rule.samples and not own.samples:
            raise ValueError("`also` and `conventions` can score samples only with `samples`.")
        if benchmark.program and rule.prediction_pattern != own.prediction_pattern:
            raise ValueError("conventions: a `program` is run under one `extract` only.")
        if METRICS[rule.metric].samples and not metric.samples:
            raise ValueError("for pass@k by this metric, use a convention's `samples` and `k`.")
    if metric.samples and benchmark.samples not in (None, metric.samples):
        raise ValueError(
            f"`samples: {benchmark.samples}` cannot go with `metric: {benchmark.metric}`."
        )
    if benchmark.k != 1 and all(rule.samples != "pass_at_k" for rule in (own, *others)):
        raise ValueError("`k` needs `metric: pass_at_k` or `samples: pass_at_k`.")
    if benchmark.max_samples != MAX_SAMPLES and not own.samples:
        raise ValueError("`max_samples` needs `samples`.")
    if benchmark.program and (benchmark.scorer or not metric.samples):
        raise ValueError("`program` needs `metric: pass_at_k`, and no `scorer`.")


def _check_rule(rule: Rule, *, own_scorer: bool) -> None:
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
