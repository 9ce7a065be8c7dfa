"""Every submission's score on the test set against its score on further data."""

from matplotlib.axes import Axes

from audit.claims.result import Transfer
from audit.report.charts.canvas import ACCENT, INK, MUTED, chart, label, legend_above, score_axis


def transfer_chart(transfer: Transfer, audited: str) -> str:
    others = [(s.old, s.new) for s in transfer.scores if s.submission != audited]
    own = [(s.old, s.new) for s in transfer.scores if s.submission == audited]
    values = [value for pair in others + own for value in pair]
    low, high = min(values, default=0), max(values, default=1)
    pad = 0.08 * (high - low) or 0.01
    reach = (low - pad, high + pad)

    def draw(axes: Axes) -> None:
        if own:
            axes.plot(*zip(*own, strict=True), "o", color=ACCENT, ms=9, label="This submission")
        if others:
            axes.plot(*zip(*others, strict=True), "o", color=MUTED, mfc="none", label="Others")
        axes.plot(reach, reach, color=INK, lw=1, dashes=(4, 3), label="Same score on both")
        axes.set(xlim=reach, ylim=reach, xlabel="Score on the test set")
        axes.set_ylabel(f"Score on {label(transfer.name, 22)}")
        axes.grid()
        score_axis(axes.xaxis, percent=False)
        score_axis(axes.yaxis, percent=False)
        legend_above(axes)

    told = f"{transfer.fell} of {len(transfer.scores)} submissions do worse on {transfer.name}."
    return chart(draw, told, height=300, top=50)
