"""The keys for several labels, times to an event and bands, and which of them go together."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from audit.metrics.catalogue import METRICS
from harness.config.fields import Many, Number

if TYPE_CHECKING:
    from harness.config.benchmark import Benchmark


def _texts(given: Any) -> str | tuple[str, ...]:
    """Checked here, since a failed union is reported once for each of its members."""
    several = isinstance(given, list | tuple)
    names = given if several else [given]
    if not names or not all(isinstance(name, str | int | float) for name in names):
        raise ValueError("should be one name, or a list of names.")
    if len(set(texts := tuple(map(str, names)))) < len(texts):
        raise ValueError("lists a name twice.")
    return texts if several else texts[0]


def _rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if not edges or any(low >= high for low, high in pairwise(edges)):
        raise ValueError("should be rising numbers, such as [50, 65].")
    return edges


OneOrMore = Annotated[
    str | tuple[str, ...],
    BeforeValidator(_texts, json_schema_input_type=list[str | float] | str | float),
]
Edges = Annotated[Many[Number], AfterValidator(_rising)]


def check_bands(bands: Mapping[str, object], subgroups: Sequence[str]) -> None:
    if stray := [name for name in bands if name not in subgroups]:
        raise ValueError(f"bands: {stray[0]!r} is not one of the `subgroups`. Add it there.")


def check_labels(benchmark: "Benchmark") -> None:
    """Raises ValueError with the cause and the fix."""
    metrics = [METRICS[name] for name in benchmark.metrics if METRICS[name].reads != "score"]
    if not benchmark.unsaid("specificity") and not any(metric.tuned for metric in metrics):
        raise ValueError("`specificity` needs the metric `sensitivity_at_specificity`.")
    several = not isinstance(benchmark.label, str)
    if benchmark.uncertain and not several:
        raise ValueError("`uncertain` needs a list of columns in `label`.")
    if benchmark.event and (several or benchmark.event == benchmark.label):
        raise ValueError("with `event`, `label` is one other column: the time of follow-up.")
    if len(benchmark.label_columns) == 1:
        return
    what = "several `label` columns" if several else "`event`"
    for metric in metrics:
        if several and metric.reads == "risk":
            raise ValueError(f"{metric.name} takes the time as `label`, and the other as `event`.")
        if metric.reads not in (("class", "probability") if several else ("risk",)):
            usual = "auroc" if several else "c_index"
            raise ValueError(f"{metric.name} cannot score {what}. Use a metric such as {usual}.")
    rules = [benchmark.rule(), *map(benchmark.rule, benchmark.conventions.values())]
    for key, used in (
        ("samples", any(rule.samples for rule in rules)),
        ("extract.label", any(rule.label_pattern for rule in rules)),
        ("prompt", benchmark.prompt),
        ("program", benchmark.program),
    ):
        if used:
            raise ValueError(f"`{key}` cannot go with {what}.")
