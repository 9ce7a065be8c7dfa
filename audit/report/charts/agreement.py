"""The Bland-Altman plot."""

from matplotlib.axes import Axes

from audit.report.charts.canvas import ACCENT, ALERT, INK, chart, legend_above
from audit.report.scale import measure
from audit.statistics.agreement import Agreement


def agreement_chart(agreement: Agreement) -> str:
    """SVG text that can stand alone as a file. Where the pairs are withheld, it has only lines."""
    bias = f"Bias {measure(agreement.bias)}"
    limits = f"Limits {measure(agreement.lower_limit)} to {measure(agreement.upper_limit)}"

    def draw(axes: Axes) -> None:
        bands = (
            agreement.lower_limit_interval,
            agreement.bias_interval,
            agreement.upper_limit_interval,
        )
        axes.axhline(agreement.bias, color=INK, lw=1.4, label=bias)
        axes.axhline(agreement.lower_limit, color=INK, lw=1.2, dashes=(5, 3), label=limits)
        axes.axhline(agreement.upper_limit, color=INK, lw=1.2, dashes=(5, 3))
        for place, band in enumerate(bands):
            axes.axhspan(
                *band, color=INK, alpha=0.08, lw=0, label=None if place else "95% intervals"
            )
        if (allowed := agreement.tolerable_error) is not None:
            axes.axhline(allowed, color=ALERT, ls=":", label=f"Tolerable ±{measure(allowed)}")
            axes.axhline(-allowed, color=ALERT, ls=":")
        if agreement.points:
            size = 5 if len(agreement.points) < 200 else 2.5
            axes.plot(*zip(*agreement.points, strict=True), "o", color=ACCENT, ms=size, alpha=0.8)
            axes.set_xlabel("Mean of the two readings")
        else:
            axes.set(xticks=[], xlabel="The individual pairs are withheld")
        axes.set_ylabel("Device less reference")
        legend_above(axes)

    return chart(
        draw, f"Bland-Altman plot of {agreement.n} pairs. {bias}. {limits}.", height=330, top=50
    )
