"""What a report says of several samples an item."""

from dataclasses import replace

from audit.data import Runs
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.metrics.tasks import is_macro
from audit.score.result import Sampled


def describe_samples(rule: Rule, runs: Runs) -> Sampled | None:
    if rule.samples is None:
        return None
    counts = {len(own) for run in runs for own in run.tries if own} or {0}
    k = rule.k if rule.samples == "pass_at_k" else None
    return Sampled(by=rule.samples, k=k, fewest=min(counts), most=max(counts))


def sampled_title(rule: Rule) -> str | None:
    """The metric's name, where it would otherwise be taken for the score of one answer."""
    metric = METRICS[rule.metric]
    if rule.samples == "pass_at_k":
        return f"pass@{rule.k}" + ("" if metric.samples else f" by {metric.title}")
    if rule.samples == "majority":
        return f"{metric.title} by majority vote"
    # A board finds its reports by this name, and does not read the data to count the classes.
    return own_title(replace(rule, per_class=()))


def own_title(rule: Rule) -> str | None:
    """The metric's name, where the benchmark's keys make it more particular."""
    metric = METRICS[rule.metric]
    title, names = metric.under(rule)[0], rule.labels or rule.per_class
    if is_macro(rule) and metric.reads != "score":
        return f"mean {title} over {len(names)} {'labels' if rule.labels else 'classes'}"
    return None if title == metric.title else title


def secondary_rule(rule: Rule, metric: str) -> Rule:
    return replace(rule, metric=metric, samples=METRICS[metric].samples or rule.samples)
