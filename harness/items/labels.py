"""Labels that take several columns, and what a rule must know of the classes in the data."""

from collections.abc import Sequence
from dataclasses import replace

from audit.cells import canonical, extract
from audit.metrics.catalogue import METRICS
from audit.metrics.parts import joined, parted
from audit.metrics.rule import Rule
from audit.metrics.tasks import is_unknown
from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.table import Table

MAX_CLASSES = 1000


def joined_labels(benchmark: Benchmark, table: Table) -> tuple[str, ...]:
    names = benchmark.label_columns
    if len(set(map(table.column, names))) < len(names):
        raise InputError(table.path, f"label: {listed(list(names))} name one column twice.")
    keys = ("time", "event") if benchmark.event else names
    rows = zip(*(map(canonical, table.text(name)) for name in names), strict=True)
    return tuple(joined(dict(zip(keys, row, strict=True))) or "{}" for row in rows)


def with_label_classes(benchmark: Benchmark, rule: Rule, labels: Sequence[Sequence[str]]) -> Rule:
    """Settled for all the data at once, so that -1 means one thing in every subgroup and site."""
    values = {cell for one in labels for text in set(one) for cell in parted(text).values()}
    uncertain = rule.uncertain
    if benchmark.unsaid("uncertain"):
        # Beside 0 and 1, as in CheXpert, -1 is no class. Beside 1 alone it is the negative one.
        usual = ("uncertain", "-1") if "0" in values else ("uncertain",)
        uncertain = tuple(name for name in usual if name not in rule.positives)
    classes = sorted(value for value in values if not is_unknown(value, uncertain))
    return replace(rule, uncertain=uncertain, classes=tuple(classes))


def with_per_class(rule: Rule, metrics: Sequence[str], test: Sequence[str]) -> Rule:
    """With over two classes and none of them positive, each class has a probability."""
    if rule.positive is not None or not any(METRICS[name].multiclass for name in metrics):
        return rule
    tested = {canonical(text) for text in extract(rule.label_pattern, test) if text is not None}
    several = 2 < len(tested | set(rule.classes)) <= MAX_CLASSES
    return replace(rule, per_class=tuple(sorted(tested))) if several else rule
