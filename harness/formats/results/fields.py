"""Reads one role's column of a results table, whatever the layout."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.arrays import Floats
from audit.cells import canonical, each_distinct
from audit.saturation.results import Entry
from audit.saturation.terms import declared_terms
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.results.columns import Roles
from harness.formats.table import Table

MARKS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct", "resolved"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect", "wrong", "unresolved"), 0.0),
}
_MIDNIGHT = "T00:00:00+00:00"

Positions = NDArray[np.int32]


def score_column(table: Table, roles: Roles, hint: str = "") -> str:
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
    numeric = [c for c in filled if c in MARKS or re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)? ?%?", c)]
    return len(numeric) * 2 > len(filled)


def name_column(table: Table, roles: Roles) -> str | None:
    """The first column, where it has no usual header but holds names."""
    first = str(table.frame.columns[0])
    if roles["submission"] or first not in roles.others or _mostly_numbers(table, first):
        return None
    return first if any(map(str.strip, table.codes(first)[1])) else None


def read_keys(table: Table, header: str) -> tuple[Positions, list[str]]:
    """Each row's position among the column's distinct names."""
    codes, texts = table.codes(header)
    tidy = [unicodedata.normalize("NFC", text.strip()) for text in texts]
    merged, names = pd.factorize(pd.Series(tidy, dtype=object))
    codes = merged.astype(np.int32)[codes]
    if "" in names:
        row = int((codes == names.get_loc("")).argmax()) + 1
        raise InputError(table.path, f"column {header!r} is empty in data row {row}. Fill it in.")
    return codes, list(names)


def read_submissions(table: Table, roles: Roles, items: Positions) -> tuple[Positions, list[str]]:
    """Each row's submission. A name that met an item under two settings is two submissions."""
    who, names = read_keys(table, roles.headers["submission"])
    for key, header in roles.terms.items():
        codes, texts = table.codes(header)
        labels = ["".join(f" ({t} {v})" for t, v in _terms(key, text).items()) for text in texts]
        merged, suffixes = pd.factorize(pd.Series(labels, dtype=object))
        rows = pd.DataFrame({"who": who, "item": items, "setting": merged[codes]})
        distinct = rows.drop_duplicates()
        split = np.isin(who, distinct.who[distinct.duplicated(["who", "item"])].unique())
        width = len(suffixes) + 1
        found, pairs = pd.factorize(who.astype(np.intp) * width + (rows.setting + 1) * split)
        names = [names[pair // width] + ["", *suffixes][pair % width] for pair in pairs]
        who = found.astype(np.int32)
    return who, names


def _terms(key: str, cell: str) -> dict[str, str]:
    return declared_terms({key: cell.strip()})


def first_rows(codes: Positions, count: int) -> NDArray[np.intp]:
    first = np.full(count, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def read_entries(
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
    names = text(roles["submission"] or name_column(table, roles))
    teams = text(roles["team"])
    terms = {
        key: text(header) if owners is None else _settings(table, key, header, owners)
        for key, header in roles.terms.items()
    }
    return [
        Entry(
            names[at] or f"row {rows[at] + 1}",
            teams[at] or None,
            dates[at],
            declared_terms({key: cells[at] for key, cells in terms.items()}),
        )
        for at in range(len(rows))
    ]


def _settings(table: Table, key: str, header: str, owners: Positions) -> list[str]:
    """Every value that each submission's rows give, as when its subtasks differ in shots."""
    codes, texts = table.codes(header)
    values = [_terms(key, text).values() for text in texts]
    given = pd.Series(codes).groupby(owners).unique()
    return [", ".join(sorted({value for code in own for value in values[code]})) for own in given]


def read_groups(table: Table, roles: Roles, what: Positions, count: int) -> tuple[str, ...] | None:
    if (header := roles["group"]) is None:
        return None
    codes, names = read_keys(table, header)
    own = codes[first_rows(what, count)]
    if (moved := own[what] != codes).any():
        raise InputError(
            table.path,
            f"column {header!r}, data row {moved.argmax() + 1}: the item is in another group "
            "above. Give each item one group.",
        )
    return tuple(names[code] for code in own)


def read_answers(table: Table, header: str) -> NDArray[np.object_]:
    codes, texts = table.codes(header)
    return np.array(each_distinct(canonical, texts, ""), dtype=object)[codes]


def mark_answers(table: Table, header: str, roles: Roles) -> Floats:
    read_keys(table, roles.headers["label"])
    given = read_answers(table, header)
    return np.where(given == "", np.nan, given == read_answers(table, roles.headers["label"]))
