"""Lines a submission's answers up with the benchmark's items."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from audit.cells import Texts
from audit.findings import Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.runs.assess import note_ids
from harness.errors import InputError
from harness.formats.answer_columns import class_answers, label_answers
from harness.formats.cells import listed
from harness.formats.documents import MAPPING_COLUMNS
from harness.formats.logs import LogChoice, is_log
from harness.formats.logs.answers import log_predictions
from harness.formats.table import Table, read_table
from harness.items.datasets import Dataset


def read_predictions(
    path: Path,
    dataset: Dataset,
    notes: Notes,
    *,
    choice: LogChoice = LogChoice(),  # noqa: B008
    rule: Rule | None = None,
) -> tuple[Predictions, ...]:
    """The answers in a table, or in each epoch of a log. `rule` says what is wanted of it."""
    if is_log(path):
        epochs = log_predictions(path, dataset, notes, choice, rule)
        if not (rule and rule.samples) or epochs[0].item_scores:
            return epochs
        by_item = zip(*(epoch.values for epoch in epochs), strict=True)
        tries = [[answer or "" for answer in own] if any(own) else [] for own in by_item]
        return (_sampled(path, tries, rule),)
    table = read_table(path)
    if dataset.by_position and (given := len(set(_ids(table)))) > len(dataset):
        raise InputError(
            path,
            f"has {given:,} ids for {len(dataset):,} items whose ids are only row numbers, so "
            "answers may be set against the wrong items. Answer the data as it is now.",
        )
    return (align(table, dataset.ids, notes, rule),)


def align(table: Table, ids: Sequence[str], notes: Notes, rule: Rule | None = None) -> Predictions:
    """The table's answers in the order of `ids`.

    An id given twice is left unanswered, unless the rule takes its rows for samples.
    """
    answers, chances = _answers(table, rule)
    known = set(ids)
    given = [_as_known(cell.strip(), known) for cell in _ids(table)]
    if not given:
        raise InputError(table.path, "has no rows. Give one for each item.")
    counts = Counter(given)
    if unknown := [key for key in counts if key not in known]:
        _refuse_another_numbering(table.path, set(counts), known)
    if rule and rule.samples:
        note_ids(unknown, [], len(ids), notes)
        samples = defaultdict(list)
        for key, cell in zip(given, answers, strict=True):
            samples[key].append(cell or "")
        return _sampled(table.path, [samples[key] for key in ids], rule)
    note_ids(unknown, [key for key in counts if counts[key] > 1 and key in known], len(ids), notes)
    rows = {key: row for row, key in enumerate(given) if counts[key] == 1}

    def in_order(cells: Texts) -> tuple[str | None, ...]:
        return tuple(cells[rows[key]] or None if key in rows else None for key in ids)

    return Predictions(in_order(answers), None if chances is None else in_order(chances))


def _answers(table: Table, rule: Rule | None) -> tuple[Texts, Texts | None]:
    """Each row's answer, and any probability."""
    _ids(table)  # A table with no ids is told of that first.
    if rule and rule.labels:
        return label_answers(table, rule), None
    if rule and rule.per_class and (found := class_answers(table, rule)):
        return found
    if rule and METRICS[rule.metric].reads == "probability":
        _refuse_unread_probabilities(table)
    if rule and METRICS[rule.metric].reads == "risk" and not table.find("prediction"):
        return table.text("risk" if table.find("risk") else _answer_column(table)), None
    chances = table.text("probability") if table.find("probability") else None
    read = table.quantities if rule and METRICS[rule.metric].reads == "quantity" else table.text
    return read(_answer_column(table)), chances


def _sampled(path: Path, samples: list[list[str]], rule: Rule) -> Predictions:
    if (most := max(map(len, samples))) > rule.max_samples:
        problem = f"has {most:,} samples of one item, and the limit is {rule.max_samples:,}."
        raise InputError(path, f"{problem} Give fewer, or ask for a higher `max_samples`.")
    return Predictions.of_samples(samples)


def _ids(table: Table) -> list[str]:
    """HumanEval's own files have `task_id` and `completion`."""
    return table.text("task_id" if table.find("task_id") and not table.find("id") else "id")


def _refuse_unread_probabilities(table: Table) -> None:
    """Classes scored in their place would give a lower figure, which reads as a false claim."""
    unread = [name for name in table.frame if re.search("prob|score|confidence", name.lower())]
    classes = table.find("prediction") and len(set(table.text("prediction")) - {""}) <= 2
    if unread and classes and not table.find("probability"):
        raise InputError(
            table.path,
            f"the metric needs probabilities, and does not read {listed(unread)}. "
            "Name the positive class's column `probability`.",
        )


def _answer_column(table: Table) -> str:
    if table.is_json and list(table.frame) == MAPPING_COLUMNS:
        return MAPPING_COLUMNS[1]
    if not table.find("prediction") and len(table.frame.columns) == 2 and table.find("probability"):
        return "probability"
    if not table.find("prediction") and table.find("completion"):
        return "completion"
    return table.column("prediction")


def _as_known(key: str, known: set[str]) -> str:
    """pandas writes 7 as 7.0 once a column has held a gap, on either side."""
    whole = key.removesuffix(".0")
    spellings = (key, whole, f"{whole}.0") if whole.isdecimal() else ()
    return next((spelling for spelling in spellings if spelling in known), key)


def _refuse_another_numbering(path: Path, given: set[str], known: set[str]) -> None:
    """Answers set against the wrong items would read as a false claim, not as a slip."""
    unknown, unanswered = given - known, known - given
    if {key.lstrip("0") for key in unknown if key} & {key.lstrip("0") for key in unanswered}:
        cause = "ids differ from the benchmark's in their leading zeros. Save the column as text."
    elif not given & known:
        cause = f"none of the ids is the benchmark's. They include {listed(sorted(unknown), 3)}."
    elif unanswered and _shifted(given, known):
        cause = "ids are one off the benchmark's. Use its ids; row numbers start from 0."
    else:
        return
    raise InputError(path, f"id: {cause}")


def _shifted(given: set[str], known: set[str]) -> bool:
    if not all(key.isdecimal() and len(key) < 20 for key in given | known):
        return False
    theirs, ours = set(map(int, given)), set(map(int, known))
    return any({key + step for key in theirs} == ours for step in (-1, 1))
