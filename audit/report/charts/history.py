"""Scores in the order in which they came: looks at a test set, and a board's record."""

from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any

from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from audit.report.board import Entry
from audit.report.charts.canvas import ACCENT, INK, MUTED, chart, legend_above, score_axis
from audit.report.scale import Scale, count
from audit.reuse.result import Reuse
from audit.saturation.result import Standing, Trend

_HOLLOW: dict[str, Any] = {"linestyle": "", "marker": "o", "color": MUTED, "fillstyle": "none"}
_MOST_POINTS = 2000


def looks_chart(reuse: Reuse) -> str | None:
    """Every look with a known score, and the best so far. None with fewer than two."""
    scored = [(look, look.score) for look in reuse.timeline if look.score is not None]
    if len(scored) < 2:
        return None
    own = [(look.number, score) for look, score in scored if look.own]
    others = [(look.number, score) for look, score in scored if not look.own]
    best = accumulate((score for _, score in scored), max if reuse.higher_is_better else min)
    size = 6 if len(scored) < 60 else 3.5

    def draw(axes: Axes) -> None:
        if own:
            axes.plot(*zip(*own, strict=True), "o", color=ACCENT, ms=size, label="This team")
        if others:
            axes.plot(*zip(*others, strict=True), **_HOLLOW, ms=size, label="Other teams")
        numbers = [look.number for look, _ in scored]
        axes.step(numbers, list(best), where="post", color=INK, lw=1, label="Best so far", zorder=1)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        if reuse.interval:
            # Shows how much of any climb is within the noise.
            axes.axhspan(
                *reuse.interval, color=ACCENT, alpha=0.1, lw=0, label="This score's interval"
            )
        axes.set(xlabel="Evaluation on the test set", ylabel="Score")
        axes.grid(axis="y")
        score_axis(axes.yaxis, percent=False)
        legend_above(axes)

    return chart(
        draw, f"Scores of {count(len(scored), 'evaluation')} on the test set, in order.", top=50
    )


def record_chart(
    trend: Trend, rows: Sequence[Standing | Entry], ceiling: float | None, scale: Scale
) -> str:
    """Every dated score, the record and the ceiling."""
    entries = [(_day(row.date), row.score) for row in rows if row.date and row.score is not None]
    entries = entries[:: len(entries) // _MOST_POINTS + 1]
    records = [(_day(record.date), record.score) for record in trend.records]
    clear = [(_day(record.date), record.score) for record in trend.records if record.beyond_noise]

    def draw(axes: Axes) -> None:
        if entries:
            axes.plot(*zip(*entries, strict=True), **_HOLLOW, ms=4, mew=0.7, label="Submission")
        held = [*records, (_day(trend.last_date), records[-1][1])]
        axes.step(*zip(*held, strict=True), where="post", color=ACCENT, lw=1.8, label="Record")
        if clear:
            axes.plot(
                *zip(*clear, strict=True),
                "D",
                color=ACCENT,
                ms=6,
                label="Clearly above the last such record",
            )
        if ceiling is not None:
            axes.axhline(ceiling, color=INK, lw=1, dashes=(4, 3), label="Best attainable")
        if trend.first_date[:10] == trend.last_date[:10]:
            axes.xaxis.set_major_locator(NullLocator())
            axes.set_xlabel(f"In the course of {trend.first_date[:10]}")
        else:
            ticks = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
            axes.xaxis.set_major_locator(ticks)
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
        axes.grid(axis="y")
        score_axis(axes.yaxis, scale.percent)
        legend_above(axes)

    told = (
        f"The record went from {scale.score(records[0][1])} to {scale.score(records[-1][1])} "
        f"between {trend.first_date[:10]} and {trend.last_date[:10]}."
    )
    return chart(draw, told, height=300, left=54, top=50, bottom=42)


def _day(date: str) -> datetime:
    return datetime.fromisoformat(date).replace(tzinfo=None)
