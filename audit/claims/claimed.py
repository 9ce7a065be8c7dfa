"""A score as it was written, with the precision that its digits claim."""

import math
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation


@dataclass(frozen=True)
class Claimed:
    """`0.80` claims more than `0.8`, and `83%` is `0.83`."""

    text: str
    value: float
    half_unit: float

    @classmethod
    def parse(cls, text: str) -> "Claimed":
        written = text.strip()
        try:
            number = Decimal(written.removesuffix("%")).scaleb(-2 if written.endswith("%") else 0)
        except (InvalidOperation, ArithmeticError):
            number = Decimal("NaN")
        exponent = number.as_tuple().exponent
        if not isinstance(exponent, int) or not math.isfinite(number) or exponent > 300:
            raise ValueError(f"{text!r} is not a number. Write it like 0.83 or 83%.")
        return cls(written, float(number), 0.5 * 10.0**exponent)

    def matches(self, score: float, tolerance: float = 0) -> bool:
        """Whether the score rounds to the claim. An exact tie may round either way."""
        return abs(score - self.value) <= (self.half_unit + tolerance) * (1 + 1e-9) + 1e-12
