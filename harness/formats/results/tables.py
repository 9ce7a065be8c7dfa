"""Results in a table: long, wide either way round, or scores only."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.findings import Notes
from audit.saturation.items import code_wrong_answers
from audit.saturation.results import Entry, Results
from audit.saturation.terms import declared_terms
from audit.scoring.answers import Floats, canonical, each_distinct
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.results.columns import Columns, Roles, find_roles
from harness.formats.results.matrix import empty_matrix, per_item, scores_only
from harness.formats.table import Table, read_table

_MARKS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct", "resolved"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect", "wrong", "unresolved"), 0.0),
}
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_MANY_ITEMS = 20

Positions = NDArray[np.int32]


def read_results_table(path: Path, columns: Columns, notes: Notes) -> Results:
    table = read_table(path, compact=True)
    if not len(table):
        raise InputError(path, "has no rows.")
    last = replace(table, frame=table.frame.iloc[-1:, :1])
    if _SUMMARY.fullmatch(name := last.text(last.frame.columns[0])[0].strip()):
        raise InputError(path, f"its last row, {name!r}, looks like a summary. Remove it.")
    roles = find_roles(table, columns)
    if roles["submission"] and roles["item"] and not _one_row_each(table, roles, columns):
        return _long(table, roles, columns, notes)
    if columns.wide or (roles["submission"] and not roles["score"] and _are_items(table, roles)):
        return _row_a_submission(table, roles, columns, notes)
    if roles["submission"] or roles["date"] or (roles["score"] and not roles["item"]):
        score = _score_column(table, roles, " If each column is an item, give --wide.")
        entries = _entries(table, roles, np.arange(len(table)))
        return scores_only(path, entries, table.numbers(score), score, columns, notes)
    return _column_a_submission(table, roles, columns, notes)


def _long(table: Table, roles: Roles, columns: Columns, notes: Notes) -> Results:
    who, names = _keys(table, roles.headers["submission"])
    what, items = _keys(table, roles.headers["item"])
    cells = empty_matrix(table.path, len(names), len(items))
    slots = who.astype(np.intp) * len(items) + what
    answered = roles["prediction"] and roles["label"]
    if answered and not roles["score"]:
        metric, values = "accuracy", _matches(table, roles.headers["prediction"], roles)
    else:
        metric = _score_column(table, roles)
        values = table.numbers(metric, _MARKS)
    if (times := np.bincount(slots, minlength=cells.size)).max() == 1:
        cells.flat[slots] = values
    else:
        _refuse_repeats(table, roles, slots, names, items)
        given = ~np.isnan(values)
        times = np.bincount(slots[given], minlength=cells.size)
        sums = np.bincount(slots[given], values[given], cells.size)
        cells.flat[times > 0] = sums[times > 0] / times[times > 0]
    del times, values
    entries = _entries(table, roles, _first_rows(who, len(names)), who)
    results = per_item(table.path, entries, items, cells, metric, columns, notes)
    if answered and results.binary:
        answers = np.full(cells.shape, None, dtype=object)
        answers.flat[slots] = np.array(table.text(roles.headers["prediction"]), dtype=object)
        results = replace(results, wrong_answers=code_wrong_answers(answers.tolist(), cells))
    return replace(results, groups=_groups(table, roles, what, len(items)))


def _row_a_submission(table: Table, roles: Roles, columns: Columns, notes: Notes) -> Results:
    items = [header for header in roles.others if header != _name_column(table, roles)]
    if not items:
        raise InputError(table.path, "--wide: it has no column for an item.")
    cells = np.column_stack([table.numbers(item, _MARKS) for item in items])
    entries = _entries(table, roles, np.arange(len(table)))
    return per_item(table.path, entries, items, cells, "score", columns, notes)


def _column_a_submission(table: Table, roles: Roles, columns: Columns, notes: Notes) -> Results:
    if roles["score"] or roles["prediction"]:
        raise InputError(table.path, "has no column of submissions. Name it with --submission.")
    key = roles["item"] or _name_column(table, roles)
    names = [header for header in roles.others if header != key]
    if not roles["item"] and len(table) <= len(names):
        raise InputError(
            table.path, "its rows could be items or submissions. Give --item or --submission."
        )
    if not names:
        raise InputError(table.path, "has no column of results.")
    what, items = _keys(table, key) if key else (None, list(map(str, range(len(table)))))
    if what is not None and len(items) < len(table):
        raise InputError(
            table.path,
            f"column {key!r}: {items[np.bincount(what).argmax()]!r} has several rows. Give each "
            "item one, or name the column of submissions with --submission.",
        )
    labelled = roles["label"] is not None
    cells = np.array(
        [_matches(table, n, roles) if labelled else table.numbers(n, _MARKS) for n in names]
    )
    entries, metric = list(map(Entry, names)), "accuracy" if labelled else "score"
    results = per_item(table.path, entries, items, cells, metric, columns, notes)
    if labelled:
        labels = _spelt(table, roles.headers["label"])
        answers = [table.text(name) for name in names]
        if len(set(labels)) > 2 and all({*given} <= {"0", "1", ""} for given in answers):
            raise InputError(table.path, "holds scores beside a label column. Remove the labels.")
        commonest = np.unique(labels, return_counts=True)[1].max() / len(labels)
        wrong = code_wrong_answers(answers, cells)
        results = replace(results, wrong_answers=wrong, chance=float(commonest))
    rows = np.arange(len(items), dtype=np.int32)
    return replace(results, groups=_groups(table, roles, rows, len(items)))


def _one_row_each(table: Table, roles: Roles, columns: Columns) -> bool:
    """Whether `id` numbers the submissions, and not the items."""
    keys = (roles.headers["submission"], roles.headers["item"])
    plain_id = keys[1].lower() == "id" and not columns.item
    return plain_id and len(table.codes(keys[1])[1]) == len(table) < 2 * len(
        table.codes(keys[0])[1]
    )


def _are_items(table: Table, roles: Roles) -> bool:
    """Whether the other columns are items, and not several metrics."""
    if len(roles.others) < 2:
        return False
    if len(roles.others) >= _MANY_ITEMS:
        return True
    with suppress(InputError):
        cells = np.array([table.numbers(header, _MARKS) for header in roles.others])
        return bool(np.isin(cells[~np.isnan(cells)], (0, 1)).all())
    return False


def _score_column(table: Table, roles: Roles, hint: str = "") -> str:
    if found := roles["score"]:
        return found
    numeric = [header for header in roles.others[:100] if _mostly_numbers(table, header)]
    if len(numeric) == 1:
        return numeric[0]
    held = f"several metrics: {listed(numeric)}" if numeric else "no column of scores"
    raise InputError(table.path, f"holds {held}. Choose one with --score-column.{hint}")


def _mostly_numbers(table: Table, header: str) -> bool:
    """A column with a stray word is still a metric, whose cell will be named if it is chosen."""
    cells = replace(table, frame=table.frame.iloc[:200]).text(header)
    filled = [cell.strip().lower() for cell in cells if cell.strip()]
    numeric = [c for c in filled if c in _MARKS or re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)? ?%?", c)]
    return len(numeric) * 2 > len(filled)


def _name_column(table: Table, roles: Roles) -> str | None:
    """The first column, where it has no usual header but holds names."""
    first = str(table.frame.columns[0])
    named = first in roles.others and not _mostly_numbers(table, first)
    return first if named and not roles["submission"] else None


def _keys(table: Table, header: str) -> tuple[Positions, list[str]]:
    """Each row's position among the column's distinct names."""
    codes, texts = table.codes(header)
    merged, names = pd.factorize(pd.Series([text.strip() for text in texts], dtype=object))
    codes = merged.astype(np.int32)[codes]
    if "" in names:
        row = int((codes == names.get_loc("")).argmax()) + 1
        raise InputError(table.path, f"column {header!r} is empty in data row {row}. Fill it in.")
    return codes, list(names)


def _first_rows(codes: Positions, count: int) -> NDArray[np.intp]:
    first = np.full(count, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def _entries(
    table: Table, roles: Roles, rows: NDArray[np.intp], owners: Positions | None = None
) -> list[Entry]:
    """What these rows say of their submissions. `owners` gives every row's submission."""
    chosen = replace(table, frame=table.frame.iloc[rows])

    def text(header: str | None) -> list[str]:
        return [cell.strip() for cell in chosen.text(header)] if header else [""] * len(rows)

    dates: list[str | None] = [None] * len(rows)
    if header := roles["date"]:
        times = table.dates(header)
        times = times if owners is None else times.groupby(owners).max()
        dates = [None if pd.isna(t) else t.isoformat().removesuffix(_MIDNIGHT) for t in times]
    names = text(roles["submission"] or _name_column(table, roles))
    teams, terms = text(roles["team"]), {key: text(header) for key, header in roles.terms.items()}
    return [
        Entry(
            names[at] or f"row {rows[at] + 1}",
            teams[at] or None,
            dates[at],
            declared_terms({key: cells[at] for key, cells in terms.items()}),
        )
        for at in range(len(rows))
    ]


_MIDNIGHT = "T00:00:00+00:00"


def _groups(table: Table, roles: Roles, what: Positions, count: int) -> tuple[str, ...] | None:
    if (header := roles["group"]) is None:
        return None
    codes, names = _keys(table, header)
    own = codes[_first_rows(what, count)]
    if (moved := own[what] != codes).any():
        raise InputError(
            table.path,
            f"column {header!r}, data row {moved.argmax() + 1}: the item is in another group "
            "above. Give each item one group.",
        )
    return tuple(names[code] for code in own)


def _spelt(table: Table, header: str) -> NDArray[np.object_]:
    codes, texts = table.codes(header)
    return np.array(each_distinct(canonical, texts, ""), dtype=object)[codes]


def _matches(table: Table, header: str, roles: Roles) -> Floats:
    _keys(table, roles.headers["label"])
    given = _spelt(table, header)
    return np.where(given == "", np.nan, given == _spelt(table, roles.headers["label"]))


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
