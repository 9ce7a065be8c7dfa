"""The record over time."""

import math
from datetime import UTC, datetime, timedelta

from audit.saturation.pairs import compare
from audit.saturation.result import Record, Trend
from audit.saturation.results import Results, tie_safe
from audit.statistics.intervals import Z

MIN_DATED = 3
# A plateau needs a history, and recent submissions that tried and failed to move the record.
_PLATEAU_SUBMISSIONS = 10
_PLATEAU_RECENT = 3
_PLATEAU_LIFE = timedelta(days=365)
"""On a younger board, the last third is a lull of weeks between one result and the next."""
_PLATEAU_SHARE = 0.05


def measure_trend(results: Results) -> Trend | None:
    """None with too few dated submissions, or all on one date."""
    dates = {at: entry.date for at, entry in enumerate(results.entries) if entry.date}
    times = {at: _time(date) for at, date in dates.items()}
    if len(times) < MIN_DATED or len(set(times.values())) < 2:
        return None
    merits = tie_safe(results.merits)
    history = sorted(times, key=lambda at: (times[at], -merits[at]))
    holders = history[:1]
    for at in history:
        if merits[at] > merits[holders[-1]]:
            holders.append(at)
    gains = _gains(results, holders)
    start, end = times[history[0]], times[history[-1]]
    recently = end - (end - start) / 3
    earlier = [at for at in holders if times[at] <= recently][-1]
    rise = merits[holders[-1]] - merits[holders[0]]
    share = (merits[holders[-1]] - merits[earlier]) / rise if rise else 0
    last = gains[-1] if gains else None
    return Trend(
        records=tuple(
            Record(
                name=results.entries[at].name,
                date=dates[at],
                score=results.scores[at],
                beyond_noise=at in gains if gains else None,
            )
            for at in holders
        ),
        first_date=dates[history[0]],
        last_date=dates[history[-1]],
        last_gain=None if last is None else dates[last],
        days_since_gain=None if last is None else (end - times[last]).days,
        submissions_since_gain=None if last is None else len(history) - history.index(last) - 1,
        recent_share=share,
        plateau=bool(
            share <= _PLATEAU_SHARE
            and len(history) >= _PLATEAU_SUBMISSIONS
            and sum(time > recently for time in times.values()) >= _PLATEAU_RECENT
            and end - start >= _PLATEAU_LIFE
        ),
    )


def still_rising(trend: Trend | None) -> bool:
    """Whether a board that is old enough to have levelled off has not."""
    if trend is None:
        return False
    life = _time(trend.last_date) - _time(trend.first_date)
    return life >= _PLATEAU_LIFE and trend.recent_share > _PLATEAU_SHARE


def _time(date: str) -> datetime:
    time = datetime.fromisoformat(date)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _gains(results: Results, holders: list[int]) -> list[int]:
    """Records that beat the last such record by more than noise, so that small steps add up."""
    if not (results.per_item or (results.n_items and results.unit_range)):
        return []
    gains = holders[:1]
    for at in holders[1:]:
        if _differ(results, at, gains[-1]):
            gains.append(at)
    return gains


def _differ(results: Results, a: int, b: int) -> bool:
    if results.per_item:
        return compare(results, a, b).significant
    scores = results.scores[[a, b]]
    error = math.sqrt((scores * (1 - scores)).sum() / (results.n_items or 1))
    return bool(abs(scores[0] - scores[1]) > Z * error)
