"""Budgets, and the holds that running audits have on them."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from audit.report.scale import count
from harness.config.looks import Budget
from harness.ledger.entry import timestamp
from harness.ledger.lineage import Lineage
from harness.ledger.store import Ledger

RATIONED = ("audit", "python", "printed")
"""The sources that spend a budget. Owning up to other looks costs a team nothing."""


def refusal(
    ledger: Ledger, lineage: Lineage, team: str, budget: Budget | None, held: int = 0
) -> str | None:
    """Why the team may not take one more look, while `held` others are under way."""
    if budget is None:
        return None
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    for limit, period, start in (
        (budget.total, "in all", ""),
        (budget.month, "this month (UTC)", timestamp(today.replace(day=1))),
        (budget.week, "this week (UTC)", timestamp(today - timedelta(today.weekday()))),
        (budget.day, "today (UTC)", timestamp(today)),
    ):
        if limit is None:
            continue
        [(spent,)] = ledger.query(
            f"""SELECT total(looks) FROM entries WHERE kind = 'look' AND {lineage.clause}
            AND team = ? AND source IN {RATIONED} AND time >= ?""",
            team,
            start,
        )
        if spent + held >= limit:
            running = f", and running audits hold {held}" if spent < limit else ""
            return (
                f"Team {team} has used {spent:.0f} of its {count(limit, 'evaluation')} on the "
                f"{lineage.today.split} data {period}{running}."
            )
    return None


@contextmanager
def hold_token(ledger: Ledger) -> Iterator[str]:
    """A name for a hold. The system frees its lock when the process dies, and so the hold."""
    token = secrets.token_hex(8)
    try:
        with FileLock(_lock(ledger, token)):
            yield token
    finally:
        _lock(ledger, token).unlink(missing_ok=True)


def hold(ledger: Ledger, token: str, benchmark: str, team: str) -> None:
    ledger.query("INSERT INTO holds VALUES (?, ?, ?)", token, benchmark, team)


def release(ledger: Ledger, token: str) -> None:
    ledger.query("DELETE FROM holds WHERE token = ?", token)


def live_holds(ledger: Ledger, benchmark: str, team: str) -> int:
    """Count the team's holds, and drop those of audits that have ended."""
    live = 0
    for (token,) in ledger.query(
        "SELECT token FROM holds WHERE benchmark = ? AND team = ?", benchmark, team
    ):
        try:
            with FileLock(_lock(ledger, token), blocking=False):
                release(ledger, token)
        except Timeout:
            live += 1
        else:
            _lock(ledger, token).unlink(missing_ok=True)
    return live


def _lock(ledger: Ledger, token: str) -> Path:
    return ledger.path.with_name(f"hold-{token}.lock")
