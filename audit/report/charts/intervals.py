"""Estimates with their intervals, one above another on a common scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from matplotlib.axes import Axes

from audit.report.charts.canvas import ACCENT, ALERT, INK, MUTED, chart, label, score_axis
from audit.values import Interval

Mark = Literal["measured", "claimed", "adjusted", "bound", "reference", "failed"]

_MARKS: dict[Mark, dict[str, Any]] = {
    "measured": {"marker": "o", "color": ACCENT},
    "claimed": {"marker": "D", "color": INK, "markerfacecolor": "white"},
    "adjusted": {"marker": "s", "color": ACCENT},
    "bound": {"marker": "^", "color": INK},
    "reference": {"marker": "o", "color": MUTED, "markerfacecolor": "white"},
    "failed": {"marker": "X", "color": ALERT},
}
_ROW_HEIGHT = 42
_CHARACTERS = 48


@dataclass(frozen=True)
class Row:
    name: str
    figure: str
    """The value as the reader sees it, or why there is none."""
    value: float | None = None
    interval: Interval | None = None
    mark: Mark = "measured"


def interval_chart(
    rows: Sequence[Row],
    axis: str,
    *,
    percent: bool = False,
    line: tuple[str, float] | None = None,
    least_span: float = 0,
) -> str:
    """`least_span` keeps a trifling difference from being stretched across the whole chart."""
    points = [x for row in rows for x in (row.value, *(row.interval or ())) if x is not None]
    points += [line[1]] if line else []
    low, high = min(points, default=0), max(points, default=1)
    pad = max(0.08 * (high - low), (least_span - (high - low)) / 2) or 0.05 * abs(high) or 0.05

    def draw(axes: Axes) -> None:
        across = axes.get_yaxis_transform()
        for place, row in enumerate(rows):
            figure = label(row.figure, 28)
            name = label(row.name, _CHARACTERS - len(figure))
            axes.text(0, place - 0.3, name, transform=across)
            weight = "normal" if row.value is None and row.interval is None else "bold"
            axes.text(1, place - 0.3, figure, transform=across, ha="right", weight=weight)
            if row.value is not None or row.interval:
                _track(axes, place, row, line)
        axes.set(xlim=(low - pad, high + pad), ylim=(len(rows) - 0.6, -0.7), yticks=[])
        axes.set_xlabel(label(axis, 56) + (f"\nDashed: {label(line[0], 46)}" if line else ""))
        axes.spines.left.set_visible(False)
        score_axis(axes.xaxis, percent)

    told = "; ".join(f"{row.name}: {row.figure}" for row in rows)
    bottom = 60 if line else 44
    height = _ROW_HEIGHT * len(rows) + bottom + 8
    return chart(draw, f"{axis}. {told}.", height=height, left=20, top=4, bottom=bottom)


def _track(axes: Axes, place: int, row: Row, line: tuple[str, float] | None) -> None:
    look = _MARKS[row.mark]
    axes.axhline(place, color="#e9ecf0", linewidth=1.2, zorder=0)
    if line:
        # Drawn row by row, so that it never crosses a name.
        axes.plot([line[1]] * 2, [place - 0.2, place + 0.3], color=INK, lw=1.2, dashes=(2.5, 1.5))
    if row.interval:
        axes.plot(row.interval, [place] * 2, color=look["color"], lw=2, marker="|", ms=8, mew=1.5)
    if row.value is not None:
        axes.plot([row.value], [place], markersize=9, markeredgewidth=1.5, **look)
