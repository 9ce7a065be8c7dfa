"""The calibration plot: the rate observed against the risk predicted."""

from matplotlib.axes import Axes

from audit.report.charts.canvas import ACCENT, INK, MUTED, chart, label, legend_above
from audit.score.result import Calibration


def calibration_chart(curve: Calibration, name: str, reference: Calibration | None = None) -> str:
    """`reference` is the test set's curve, drawn behind that of further data."""
    if not curve.bins:
        return ""
    points = [*curve.bins, *(reference.bins if reference else ())]
    # A rare condition's risks would otherwise crowd into one corner.
    reach = min(1.1 * max(max(point.predicted, point.interval[1]) for point in points), 1)

    def draw(axes: Axes) -> None:
        axes.plot((0, reach), (0, reach), color=INK, lw=1, dashes=(4, 3), label="Perfect")
        if reference and reference.bins:
            behind = [(point.predicted, point.observed) for point in reference.bins]
            axes.plot(*zip(*behind, strict=True), "o-", color=MUTED, mfc="white", label="Test set")
        risks, rates = zip(*((p.predicted, p.observed) for p in curve.bins), strict=True)
        lows, highs = zip(*(point.interval for point in curve.bins), strict=True)
        axes.vlines(risks, lows, highs, color=ACCENT, lw=1.2, alpha=0.6)
        axes.plot(risks, rates, "o-", color=ACCENT, label=label(name, 18))
        limits = (-0.03 * reach, 1.03 * reach)
        axes.set(xlim=limits, ylim=limits, xlabel="Predicted risk", ylabel="Share with the outcome")
        axes.grid()
        legend_above(axes)

    told = (
        f"Calibration plot for {name}. The mean predicted risk is {curve.predicted:.3f}, "
        f"and the share with the outcome {curve.observed:.3f}."
    )
    return chart(draw, told, height=320, top=50)
