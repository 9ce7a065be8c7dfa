"""Results in a table: long, wide either way round, or scores only."""

import unicodedata
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.arrays import Floats
from audit.findings import Notes
from audit.saturation.items import code_wrong_answers
from audit.saturation.results import Entry, Results
from audit.statistics.ratios import divide
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.results.columns import Columns, Roles, find_roles
from harness.formats.results.fields import (
    MARKS,
    first_rows,
    mark_answers,
    name_column,
    read_answers,
    read_entries,
    read_groups,
    read_keys,
    read_submissions,
    score_column,
)
from harness.formats.results.matrix import empty_matrix, per_item, scores_only
from harness.formats.table import Table, read_table

_MANY_ITEMS = 20
_NAMES = "submission"


def read_results_table(path: Path, columns: Columns, notes: Notes) -> Results:
    table = read_table(path, compact=True)
    if not len(table):
        raise InputError(path, "has no rows.")
    table.refuse_summary(even_repeated=True)
    roles = _named_by_team(table, find_roles(table, columns))
    if roles["submission"] and roles["item"] and not _one_row_each(table, roles, columns):
        return _long(table, roles, columns, notes)
    if columns.wide or (roles["submission"] and not roles["score"] and _are_items(table, roles)):
        return _row_a_submission(table, roles, columns, notes)
    if roles["submission"] or (not roles["item"] and (roles["date"] or roles["score"])):
        score = score_column(table, roles, " If each column is an item, give --wide.")
        entries = read_entries(table, roles, np.arange(len(table)))
        columns = columns.oriented_by(score)
        return scores_only(path, entries, table.numbers(score), score, columns, notes)
    if roles["score"] or roles["prediction"]:
        return _one_submission(table, roles, columns, notes)
    return _column_a_submission(table, roles, columns, notes)


def _one_submission(table: Table, roles: Roles, columns: Columns, notes: Notes) -> Results:
    """A row for each item, and no column of names: it is named after its file."""
    if not (roles["score"] or roles["label"]):
        raise InputError(
            table.path,
            "holds predictions, but nothing to score them by. Add a `label` column. Or run "
            "`benchvet init TEST` on the labelled test file, and put this file under "
            "`predictions` in the submission.yaml that it writes.",
        )
    # Dated rows may well be submissions.
    if not (item := roles["item"]) or roles["date"] or len(read_keys(table, item)[1]) < len(table):
        raise InputError(table.path, "has no column of submissions. Name it with --submission.")
    name = {_NAMES: table.path.name.partition(".")[0]}
    named = replace(roles, headers=roles.headers | {"submission": _NAMES})
    return _long(Table(table.path, table.frame.assign(**name)), named, columns, notes)


def _named_by_team(table: Table, roles: Roles) -> Roles:
    """A competition's export names only the team behind each score."""
    team = roles["team"]
    if team and roles.by_row and not roles["submission"] and not name_column(table, roles):
        return replace(roles, headers=roles.headers | {"submission": team})
    return roles


def _long(table: Table, roles: Roles, columns: Columns, notes: Notes) -> Results:
    what, items = read_keys(table, roles.headers["item"])
    who, names = read_submissions(table, roles, what)
    cells = empty_matrix(table.path, len(names), len(items))
    slots = who.astype(np.intp) * len(items) + what
    answered = roles["prediction"] and roles["label"]
    if answered and not roles["score"]:
        metric, values = "accuracy", mark_answers(table, roles.headers["prediction"], roles)
    else:
        metric = score_column(table, roles)
        values, columns = table.numbers(metric, MARKS), columns.oriented_by(metric)
    if (times := np.bincount(slots, minlength=cells.size)).max() == 1:
        cells.flat[slots] = values
    else:
        _refuse_repeats(table, roles, slots, names, items)
        given = ~np.isnan(values)
        times = np.bincount(slots[given], minlength=cells.size)
        sums = np.bincount(slots[given], values[given], cells.size)
        cells.flat[:] = divide(sums.astype(float), times.astype(float))
    del times, values
    _refuse_split_names(table, names, cells)
    entries = read_entries(table, roles, first_rows(who, len(names)), who)
    entries = [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]
    results = per_item(table.path, entries, items, cells, metric, columns, notes)
    if answered and results.binary:
        answers = np.full(cells.shape, None, dtype=object)
        answers.flat[slots] = np.array(table.text(roles.headers["prediction"]), dtype=object)
        results = replace(results, wrong_answers=code_wrong_answers(answers.tolist(), cells))
    return replace(results, groups=read_groups(table, roles, what, len(items)))


def _row_a_submission(table: Table, roles: Roles, columns: Columns, notes: Notes) -> Results:
    key = name_column(table, roles)
    items = [header for header in roles.others if header != key]
    if not items:
        raise InputError(table.path, "--wide: it has no column for an item.")
    cells = np.column_stack([table.numbers(item, MARKS) for item in items])
    entries = read_entries(table, roles, np.arange(len(table)))
    return per_item(table.path, entries, items, cells, "score", columns, notes)


def _column_a_submission(table: Table, roles: Roles, columns: Columns, notes: Notes) -> Results:
    key = roles["item"] or name_column(table, roles)
    names = [header for header in roles.others if header != key]
    if not roles["item"] and len(table) <= len(names):
        raise InputError(
            table.path, "its rows could be items or submissions. Give --item or --submission."
        )
    if not names:
        raise InputError(table.path, "has no column of results.")
    what, items = read_keys(table, key) if key else (None, list(map(str, range(len(table)))))
    if what is not None and len(items) < len(table):
        raise InputError(
            table.path,
            f"column {key!r}: {items[np.bincount(what).argmax()]!r} has several rows. Give each "
            "item one, or name the column of submissions with --submission.",
        )
    labelled = roles["label"] is not None
    cells = np.array(
        [mark_answers(table, n, roles) if labelled else table.numbers(n, MARKS) for n in names]
    )
    _refuse_other_measures(table, names, cells, columns)
    entries, metric = list(map(Entry, names)), "accuracy" if labelled else "score"
    results = per_item(table.path, entries, items, cells, metric, columns, notes)
    if labelled:
        labels = read_answers(table, roles.headers["label"])
        answers = [table.text(name) for name in names]
        marks = {"0", "1", ""}
        if not set(labels) <= marks and all(marks.issuperset(given) for given in answers):
            raise InputError(table.path, "holds scores beside a label column. Remove the labels.")
        counted = [labels[row] for row in columns.subset.rows(items)] if columns.subset else labels
        commonest = np.unique(counted, return_counts=True)[1].max() / len(counted)
        wrong = code_wrong_answers(answers, cells)
        results = replace(results, wrong_answers=wrong, chance=float(commonest))
    rows = np.arange(len(items), dtype=np.int32)
    return replace(results, groups=read_groups(table, roles, rows, len(items)))


def _one_row_each(table: Table, roles: Roles, columns: Columns) -> bool:
    """Whether `id` numbers the submissions, and not the items."""
    keys = (roles.headers["submission"], roles.headers["item"])
    plain_id = keys[1].lower() == "id" and not columns.item
    if not plain_id or len(table.codes(keys[1])[1]) < len(table):
        return False
    return keys[0] == roles["team"] or len(table) < 2 * len(table.codes(keys[0])[1])


def _are_items(table: Table, roles: Roles) -> bool:
    """Whether the other columns are items, and not several metrics."""
    if len(roles.others) < 2:
        return False
    if len(roles.others) >= _MANY_ITEMS:
        return True
    with suppress(InputError):
        cells = np.array([table.numbers(header, MARKS) for header in roles.others])
        return bool(np.isin(cells[~np.isnan(cells)], (0, 1)).all())
    return False


def _refuse_other_measures(table: Table, names: list[str], cells: Floats, columns: Columns) -> None:
    """Beside right-or-wrong results, a column of lengths would pass for the best submission."""
    given = np.nan_to_num(cells)
    marks, beyond = np.isin(given, (0, 1)).all(axis=1), (given > 1).any(axis=1)
    if marks.sum() > 1 and beyond.any() and columns.scale != "raw":
        others = listed([names[at] for at in np.flatnonzero(beyond).tolist()])
        raise InputError(
            table.path,
            f"some columns hold only 0 and 1, and these go higher: {others}. Remove any "
            "column that is no submission, or give --scale raw.",
        )


def _refuse_split_names(table: Table, names: list[str], cells: Floats) -> None:
    """Names that look alike and share no item are one submission, typed in two ways."""
    first: dict[str, int] = {}
    for at, name in enumerate(names):
        other = first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), at)
        if other != at and np.isnan(cells[at] + cells[other]).all():
            raise InputError(
                table.path, f"{names[other]!r} and {name!r} seem to be one name. Spell them alike."
            )


def _refuse_repeats(
    table: Table, roles: Roles, slots: NDArray[np.intp], names: list[str], items: list[str]
) -> None:
    """Several rows for one result are averaged only where a column says that they are repeats."""
    keys = slots
    if header := roles["repeat"]:
        codes, texts = table.codes(header)
        keys = slots * len(texts) + codes
    if (repeated := pd.Series(keys).duplicated().to_numpy()).any():
        row = int(repeated.argmax())
        who, what = divmod(int(slots[row]), len(items))
        raise InputError(
            table.path,
            f"data row {row + 1}: {names[who]!r} has a second result for {items[what]!r}. "
            "Keep one, or number the repeats in a `seed` column to have them averaged.",
        )
