"""A score as it was written, with the precision that its digits claim."""

import re
from dataclasses import dataclass
from decimal import Decimal

_SCORE = re.compile(r"([-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?)\s*(%?)")


@dataclass(frozen=True)
class Claimed:
    """`0.80` claims more than `0.8`, and `83%` is `0.83`."""

    text: str
    value: float
    decimals: int

    @classmethod
    def parse(cls, text: str) -> "Claimed":
        written = _SCORE.fullmatch(text.strip())
        if not written:
            raise ValueError(f"{text!r} is not a number. Write it like 0.83 or 83%.")
        number = Decimal(written[1]).scaleb(-2 if written[2] else 0)
        return cls(written[0], float(number), -int(number.as_tuple().exponent))

    @property
    def half_unit(self) -> float:
        return 0.5 * 10.0**-self.decimals

    def matches(self, score: float, tolerance: float = 0) -> bool:
        """Whether the score rounds to the claim. An exact tie may round either way."""
        float_noise = 1e-12 * max(1, abs(score))
        return abs(score - self.value) <= self.half_unit + tolerance + float_noise
