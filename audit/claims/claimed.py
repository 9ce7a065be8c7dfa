"""A score as it was written, with the precision that its digits claim."""

from dataclasses import dataclass, replace

from audit.cells import figure


@dataclass(frozen=True)
class Claimed:
    """`0.80` claims more than `0.8`, and `83%` is `0.83`."""

    text: str
    value: float
    decimals: int

    @classmethod
    def parse(cls, text: str) -> "Claimed":
        number = figure(text)
        return cls(text.strip(), float(number), -int(number.as_tuple().exponent))

    def as_share(self) -> "Claimed":
        """Read to no decimals, a claimed 1 would be matched by any score over a half."""
        return replace(self, decimals=2) if self.decimals < 1 and abs(self.value) <= 1 else self

    @property
    def half_unit(self) -> float:
        return 0.5 * 10.0**-self.decimals

    def matches(self, score: float, tolerance: float = 0) -> bool:
        """Whether the score rounds to the claim. An exact tie may round either way."""
        float_noise = 1e-12 * max(1, abs(score))
        return abs(score - self.value) <= self.half_unit + tolerance + float_noise
