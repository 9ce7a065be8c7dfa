"""Takes an evaluation log as the predictions for a benchmark of one's own."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from audit.cells import canonical, extract
from audit.findings import Notes
from audit.logs.checks import check_rescored_epochs, note_unmatched
from audit.logs.log import Epoch, EvalLog, LogItem
from audit.logs.passages import Passages, spaced
from audit.metrics.catalogue import METRICS
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from harness.errors import InputError
from harness.formats.cells import cell_text, listed
from harness.formats.logs import lm_eval
from harness.formats.logs.folder import read_logs
from harness.formats.logs.format import LogChoice
from harness.items.datasets import Dataset

Joined = list[LogItem | None]
"""For each of the benchmark's items, the log's."""

_OPTION_NAMES: tuple[Callable[[int], str], ...] = (
    str,
    lambda at: chr(ord("A") + at),
    lambda at: f"({chr(ord('A') + at)})",
    lambda at: str(at + 1),
)


def log_predictions(
    path: Path, dataset: Dataset, notes: Notes, choice: LogChoice, rule: Rule | None
) -> tuple[Predictions, ...]:
    """The log's scores, for a metric that reads scores. Otherwise each epoch's answers."""
    metric = METRICS[rule.metric] if rule else None
    choice = replace(choice, items=dataset.ids)
    if metric and metric.reads == "score":
        choice = replace(choice, lower_is_better=not metric.higher_is_better)
        log = _only(path, read_logs(path, choice, notes))
        if log.class_metric or log.higher_is_better != metric.higher_is_better:
            raise InputError(path, f"holds {log.metric}. Give the benchmark `{log.rule.metric}`.")
        scores = tuple(item.score if item else None for item in _join(log, dataset, notes))
        texts = tuple(None if score is None else str(score) for score in scores)
        return (Predictions(texts, item_scores=scores),)
    whole_responses = rule is not None and rule.prediction_pattern is not None
    log = _only(path, _with_answers(path, choice, notes, whole_responses=whole_responses))
    joined = _join(log, dataset, notes)
    if all(item.response is None for item in log.items):
        raise InputError(path, "holds scores but no answers. Give the benchmark `mean_score`.")
    check_rescored_epochs(log, notes)
    epochs = [
        [item and _in_epoch(item, number) for item in joined]
        for number in range(max(len(item.epochs) for item in log.items) or 1)
    ]
    if whole_responses:
        return tuple(Predictions(tuple(i.response if i else None for i in one)) for one in epochs)
    labels = extract(rule.label_pattern if rule else None, dataset.labels)
    spelt = [canonical(text or "") for text in labels]
    return tuple(Predictions(_in_the_labels_terms(one, spelt)) for one in epochs)


def _with_answers(
    path: Path, choice: LogChoice, notes: Notes, *, whole_responses: bool
) -> list[EvalLog]:
    """A log with no metric, or several, still has its answers: those of its first scorer."""
    try:
        return read_logs(path, choice, notes)
    except InputError:
        first = read_logs(path, replace(choice, scored=False), Notes())[0]
        # Nothing says which of lm-evaluation-harness's metrics or filters comes first.
        if first.source == lm_eval.SOURCE and not whole_responses:
            raise
    with suppress(InputError):
        return read_logs(path, replace(choice, metric=first.metric), notes)
    return read_logs(path, replace(choice, scored=False), notes)


def _only(path: Path, logs: list[EvalLog]) -> EvalLog:
    if len(logs) > 1:
        runs = listed([log.path.name for log in logs])
        raise InputError(path, f"holds {len(logs)} runs: {runs}. Name the file of one.")
    return logs[0]


def _in_epoch(item: LogItem, number: int) -> LogItem:
    if not item.epochs and not number:
        return item
    epoch = item.epochs[number] if number < len(item.epochs) else Epoch()
    return replace(item, response=epoch.response, answer=epoch.answer)


def _join(log: EvalLog, dataset: Dataset, notes: Notes) -> Joined:
    if any(log.texts) and dataset.input_columns:
        by_column = (_by_text(log, dataset, column) for column in dataset.input_columns)
        joined = max(by_column, key=_matched)
    elif all(key.isdecimal() for key in log.ids):
        raise InputError(
            log.path, "its ids may be only positions, and there is no text to join on."
        )
    else:
        by_id = dict(zip(log.ids, log.items, strict=True))
        joined = [by_id.get(key) for key in dataset.ids]
    if not _matched(joined):
        raise InputError(log.path, f"none of its items is in {dataset.table.path.name}.")
    note_unmatched(len(log.items) - _matched(joined), notes)
    return joined


def _matched(joined: Joined) -> int:
    return sum(item is not None for item in joined)


def _by_text(log: EvalLog, dataset: Dataset, column: str) -> Joined:
    """Join on one column. Items that share their text are told apart by options, then by id."""
    cells = dataset.table.text(column)
    rows_with: defaultdict[str, list[int]] = defaultdict(list)
    for row, cell in enumerate(cells):
        rows_with[spaced(cell)].append(row)
    if len(rows_with) <= len(cells) / 2:
        return []
    distinct = list(rows_with)
    passages = Passages(distinct)
    joined: Joined = [None] * len(cells)
    asked = [(spaced(item.text), item) for item in log.items if item.text]
    for text, item in sorted(asked, key=lambda pair: pair[0] not in rows_with):
        if text not in rows_with:
            # The log's text may wrap the question in instructions.
            text = max((distinct[at] for at in passages.within(item.text)), key=len, default="")
        free = [row for row in rows_with.get(text, ()) if joined[row] is None]
        if len(free) > 1:
            free.sort(
                key=lambda row: (-_options_in(item, dataset, row), dataset.ids[row] != item.id)
            )
        if free:
            joined[free[0]] = item
    return joined


def _options_in(item: LogItem, dataset: Dataset, row: int) -> int:
    """How well a row's cells match the item's options: best of all, in their order."""
    cells = dataset.table.frame.iloc[row][list(dataset.input_columns)]
    parts = [cell_text(p) for cell in cells for p in (cell if isinstance(cell, list) else [cell])]
    in_order = "\0".join(["", *item.options, ""]) in "\0".join(["", *parts, ""])
    return in_order + sum(option in " ".join(parts) for option in item.options)


def _in_the_labels_terms(joined: Joined, labels: Sequence[str]) -> tuple[str | None, ...]:
    """Spell each chosen option as the labels spell the right one: by its text, letter or number."""

    def spell(text: str | None, item: LogItem, name: Callable[[int], str] | None) -> str | None:
        return name(item.options.index(text)) if name and text in item.options else text

    def agreement(name: Callable[[int], str] | None) -> int:
        pairs = zip(joined, labels, strict=True)
        return sum(canonical(spell(i.target, i, name) or "") == label for i, label in pairs if i)

    best = max((None, *_OPTION_NAMES), key=agreement)
    return tuple(spell(item.answer, item, best) if item else None for item in joined)
