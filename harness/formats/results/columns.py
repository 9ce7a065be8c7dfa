"""What each column of a results table holds."""

from dataclasses import dataclass, replace
from typing import Literal

from audit.metrics.direction import names_an_error
from audit.saturation.terms import TERMS
from harness.formats.results.subset import Subset
from harness.formats.table import Table, header_key

Scale = Literal["fraction", "percent", "raw"]


@dataclass(frozen=True)
class Columns:
    """What the user says of a results table. Whatever is left out is read from its headers."""

    submission: str | None = None
    item: str | None = None
    score: str | None = None
    date: str | None = None
    group: str | None = None
    team: str | None = None
    wide: bool = False
    """Every other column is an item."""
    n_items: int | None = None
    """The size of the test set, for a table of scores only."""
    scale: Scale | None = None
    lower_is_better: bool = False
    subset: Subset | None = None
    """The only items that count."""

    def oriented_by(self, header: str) -> "Columns":
        """A score whose header names an error, such as `test_loss` or `WER`, is better lower."""
        return replace(self, lower_is_better=self.lower_is_better or names_an_error(header))


_USUAL = {
    "submission": "submission model system model_name submission_name submission_id agent method "
    "candidate name run",
    "item": "item item_id instance_id question_id doc_id sample_id example_id task_id problem_id "
    "id instance question",
    "score": "score correct is_correct resolved passed success",
    "date": "date submitted submitted_at timestamp submission_date last_submission_date "
    "submission_time date_submitted submitted_on date_of_last_entry",
    "group": "group",
    "team": "team team_name participant_team team_id",
    "label": "label target gold",
    "prediction": "prediction",
    "repeat": "seed epoch trial",
}
_BOOKKEEPING = ("rank", "team_id", "submission_count")
"""Numbers that an exported leaderboard holds beside its scores."""


@dataclass(frozen=True)
class Roles:
    """The table's own header for each role that it fills."""

    headers: dict[str, str]
    terms: dict[str, str]
    """Headers that declare a setting, by the key that they spell."""
    others: list[str]
    by_row: bool
    """Whether each row belongs to one submission."""

    def __getitem__(self, role: str) -> str | None:
        return self.headers.get(role)


def find_roles(table: Table, columns: Columns) -> Roles:
    named = {role: getattr(columns, role, None) for role in _USUAL}
    headers = {role: table.column(name) for role, name in named.items() if name}
    free = {_letters(h): h for h in reversed(list(table.frame)) if h not in headers.values()}
    for role, usual in _USUAL.items():
        keys = (key for key in map(_letters, usual.split()) if key in free)
        if role not in headers and (key := next(keys, None)):
            headers[role] = free.pop(key)
    # Where each column is a submission, one of them may well be called `ensemble`.
    by_team = "team" in headers and ("item" not in headers or "date" in headers)
    by_row = "submission" in headers or "score" in headers or by_team
    terms = {key: free[_letters(key)] for key in TERMS if _letters(key) in free and by_row}
    unread = [free[key] for key in map(_letters, _BOOKKEEPING) if key in free and by_row]
    taken = {*headers.values(), *terms.values(), *unread}
    return Roles(headers, terms, [header for header in table.frame if header not in taken], by_row)


def _letters(header: str) -> str:
    """The same for `team_name`, `Team Name` and `TeamName`."""
    return header_key(header).replace("_", "")
