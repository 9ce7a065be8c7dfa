"""Parts of a whole."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from audit.report.charts.canvas import ACCENT, chart, label

_ROW_HEIGHT = 40


def bar_chart(rows: Sequence[tuple[str, float, str]], whole: float, description: str) -> str:
    """One bar for each name, amount and figure, on a track that stands for the whole."""

    def draw(axes: Axes) -> None:
        across = axes.get_yaxis_transform()
        for place, (name, amount, figure) in enumerate(rows):
            axes.text(0, place - 0.28, label(name, 48 - len(figure)), transform=across)
            axes.text(1, place - 0.28, figure, transform=across, ha="right", weight="bold")
            axes.barh(place, 1, height=0.26, color="#e9ecf0")
            if amount > 0 and whole > 0:
                # A single item among thousands must still leave a mark.
                axes.barh(place, max(amount / whole, 0.005), height=0.26, color=ACCENT)
        axes.set(xlim=(0, 1), ylim=(len(rows) - 0.7, -0.7))
        axes.set_axis_off()

    told = "; ".join(f"{name}: {figure}" for name, _, figure in rows)
    height = _ROW_HEIGHT * len(rows) + 8
    return chart(draw, f"{description}. {told}.", height=height, left=20, top=4, bottom=4)
