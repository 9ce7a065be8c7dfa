"""What every chart is drawn on."""

import io
import threading
import warnings
from collections.abc import Callable
from itertools import accumulate
from typing import Any
from unicodedata import east_asian_width
from xml.etree import ElementTree

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from audit.report.text import printable

INK = "#1c2430"
MUTED = "#566070"
RULE = "#dde1e7"
ACCENT = "#1f5a96"
ALERT = "#a8321f"

WIDTH = 400
"""In points. A phone shows a chart at nearly this size, so its text stays legible."""
FONT = 12.5

_SVG = "http://www.w3.org/2000/svg"
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": FONT,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "legend.fontsize": FONT - 0.5,
}
# matplotlib's settings and font caches belong to the whole process.
_DRAWING = threading.Lock()

ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def chart(
    draw: Callable[[Axes], None],
    description: str,
    *,
    height: float = 280,
    left: float = 64,
    top: float = 12,
    bottom: float = 46,
) -> str:
    """Draw on fresh axes. The description is what a screen reader says. Sizes are in points."""
    description = printable(description)
    settings = {**_STYLE, "svg.hashsalt": description}
    with _DRAWING, style.context(["default", settings]), warnings.catch_warnings():
        # The reader's browser sets the text, in fonts that this machine need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(WIDTH / 72, height / 72), dpi=72)
        inner = (WIDTH - left - 20) / WIDTH, (height - top - bottom) / height
        axes = figure.add_axes((left / WIDTH, bottom / height, *inner))
        axes.locator_params(nbins=5)
        draw(axes)
        drawn = io.StringIO()
        figure.savefig(drawn, format="svg", metadata={"Date": None})
    return _inlined(drawn.getvalue(), description)


def label(text: str, width: int) -> str:
    """Someone's text on one line, as wide as `width` ordinary letters at most."""
    line = " ".join(printable(text).split())
    widths = (2 if east_asian_width(c) in "WF" else 1.2 if c.isupper() else 1 for c in line)
    fitting = sum(used <= width for used in accumulate(widths))
    return line if fitting == len(line) else line[: max(fitting - 1, 0)] + "…"


def score_axis(axis: Any, percent: bool) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if percent:
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:z.6g}%"))


def legend_above(axes: Axes) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(-0.13, 1.0),
        ncols=2,
        columnspacing=1,
        handlelength=1.5,
        handletextpad=0.5,
        labelspacing=0.3,
    )


def _inlined(document: str, description: str) -> str:
    """Without the parts that would clash once several charts share a page."""
    root = ElementTree.fromstring(document)
    for parent in list(root.iter()):
        for child in list(parent):
            if child.tag in (f"{{{_SVG}}}metadata", f"{{{_SVG}}}style"):
                parent.remove(child)
    for group in root.iter(f"{{{_SVG}}}g"):
        group.attrib.pop("id", None)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return ElementTree.tostring(root, encoding="unicode")
