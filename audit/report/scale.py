"""How figures are written for readers."""

from dataclasses import dataclass

from audit.claims.wording import figure
from audit.values import Interval

MISSING = "–"


@dataclass(frozen=True)
class Scale:
    """One way to write every score on a page. `decimals` counts places of the plain number."""

    percent: bool = False
    decimals: int = 3

    def score(self, value: float | None) -> str:
        return MISSING if value is None else self._digits(value) + "%" * self.percent

    def size(self, value: float | None) -> str:
        """The distance between two scores."""
        return MISSING if value is None else self._digits(value) + " points" * self.percent

    def gap(self, value: float | None) -> str:
        """A difference, with its sign."""
        return "+" * (value is not None and value > 0) + self.size(value)

    def span(self, interval: Interval | None) -> str:
        return MISSING if interval is None else " to ".join(map(self._digits, interval))

    def estimate(self, value: float | None, interval: Interval | None) -> str:
        return self.score(value) + (f" ({self.span(interval)})" if interval else "")

    def difference(self, value: float | None, interval: Interval | None) -> str:
        return self.gap(value) + (f" ({self.span(interval)})" if interval else "")

    def _digits(self, value: float) -> str:
        if self.percent:
            return _minus(f"{100 * value:z.{max(self.decimals - 2, 0)}f}")
        return _minus(
            figure(value + 0.0, self.decimals) if abs(value) > 1e-12 else f"{0:.{self.decimals}f}"
        )


def count(number: int | None, noun: str = "", plural: str = "") -> str:
    if number is None:
        return MISSING
    return f"{number:,} {noun if number == 1 else plural or (noun and noun + 's')}".rstrip()


def share(part: float | None) -> str:
    """A percentage that never rounds to none or to all."""
    if part is None:
        return MISSING
    if 0 < part < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if 0.9995 <= part < 1 else _minus(f"{part:.1%}".replace(".0%", "%"))


def measure(value: float | None) -> str:
    """A quantity in someone else's units."""
    if value is None:
        return MISSING
    return _minus(f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3g}")


def p_value(p: float | None) -> str:
    if p is None:
        return MISSING
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def byte_size(size: float) -> str:
    for unit, factor in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= factor:
            return f"{size / factor:,.1f} {unit}"
    return f"{size:.0f} bytes"


def _minus(number: str) -> str:
    return "−" + number[1:] if number.startswith("-") else number
