"""The options of every command that reads RESULTS."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from audit.findings import Notes
    from audit.saturation.results import Results
    from harness.formats.logs import LogChoice
    from harness.formats.results import Columns
    from harness.formats.results.subset import Subset

_TABLES = "Reading a table"
_LOGS = "Reading logs"
_MOST_ITEMS = 10**12


def _option(flag: str, metavar: str, meaning: str, panel: str = _TABLES, **more: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=meaning, rich_help_panel=panel, **more)


def _figure(text: str) -> float:
    from audit.cells import figure

    return float(figure(text))


_score = functools.partial(typer.Option, parser=_figure, metavar="S")

Ceiling = Annotated[
    float | None, _score(help="The best attainable score: 1 less the rate of label errors.")
]
Chance = Annotated[float | None, _score(help="What guessing scores.")]
Difference = Annotated[float | None, _score(help="The gap worth detecting. The default is 0.01.")]
Disputed = Annotated[Path | None, typer.Option(metavar="F", help="Ids of items in doubt.")]
SubsetFile = Annotated[
    Path | None,
    typer.Option(metavar="F", help="Count only these ids, as `scan --clean-ids` lists them."),
]
ResultsPath = Annotated[
    Path,
    typer.Argument(metavar="RESULTS", help="A long, wide or score-only table, or evaluation logs."),
]
Task = Annotated[
    str | None, _option("--task", "T", "The task, or a group or pattern of tasks to pool.", _LOGS)
]
Metric = Annotated[
    str | None,
    _option("--metric", "M", "A log's metric or scorer, or one for a table of predictions.", _LOGS),
]
Filter = Annotated[
    str | None,
    _option("--filter", "F", "lm-eval's filter, Inspect's reducer, or HELM's split.", _LOGS),
]


@dataclass(frozen=True)
class Reading:
    """How RESULTS is to be read. Each field is an option."""

    submission: Annotated[str | None, _option("--submission", "C", "The column of names.")] = None
    item: Annotated[str | None, _option("--item", "C", "The column of item ids.")] = None
    score_column: Annotated[str | None, _option("--score-column", "C", "The scores.")] = None
    date: Annotated[str | None, _option("--date", "C", "The submissions' dates.")] = None
    group: Annotated[str | None, _option("--group", "C", "The unit of resampling.")] = None
    team_column: Annotated[str | None, _option("--team-column", "C", "The teams.")] = None
    wide: Annotated[bool, _option("--wide", "", "Every other column is an item.")] = False
    n: Annotated[
        int | None,
        _option("--n", "N", "The number of items behind each score.", min=1, max=_MOST_ITEMS),
    ] = None
    scale: Annotated[
        Literal["fraction", "percent", "raw"] | None,
        _option("--scale", "S", "fraction, percent, or raw for scores with no upper limit."),
    ] = None
    lower_is_better: Annotated[bool, _option("--lower-is-better", "", "Scores are errors.")] = False
    task: Task = None
    metric: Metric = None
    filter: Filter = None
    items: Annotated[
        Path | None, _option("--items", "F", "Every id, for logs that list only successes.", _LOGS)
    ] = None

    def columns(self) -> "Columns":
        from harness.formats.results import Columns

        return Columns(
            submission=self.submission,
            item=self.item,
            score=self.score_column,
            date=self.date,
            group=self.group,
            team=self.team_column,
            wide=self.wide,
            n_items=self.n,
            scale=self.scale,
            lower_is_better=self.lower_is_better,
        )

    def choice(self) -> "LogChoice":
        from harness.formats.ids import read_ids
        from harness.formats.logs import LogChoice

        items = read_ids(self.items) if self.items else ()
        return LogChoice(
            self.task, self.metric, self.filter, items, lower_is_better=self.lower_is_better
        )

    def read(self, path: Path, notes: "Notes", subset: "Subset | None" = None) -> "Results":
        from harness.formats.results import read_results

        return read_results(path, replace(self.columns(), subset=subset), self.choice(), notes)


def read_subset(path: Path | None) -> "Subset | None":
    from harness.formats.ids import read_ids
    from harness.formats.results.subset import Subset

    return Subset(path, frozenset(read_ids(path))) if path else None


def reads_results(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Reading`, in place of its parameter `reading`."""
    own = inspect.signature(command, eval_str=True).parameters
    shared = inspect.signature(Reading).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        reading = Reading(**{name: given.pop(name) for name in shared})
        command(reading=reading, **given)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in (*own.values(), *shared.values())
        if parameter.name != "reading"
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
