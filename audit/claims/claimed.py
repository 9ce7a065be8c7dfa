"""A score as it was written, with the precision that its digits claim."""

from dataclasses import dataclass, replace

from audit.cells import figure
from audit.claims.result import Stated
from audit.claims.wording import figure as written
from audit.claims.wording import places_apart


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

    @classmethod
    def stated(cls, claim: Stated) -> "Claimed | None":
        """From a report, which may be a stranger's, and so hold any text."""
        if claim.score is None:
            return None
        try:
            return cls.parse(claim.score_text or "")
        except ValueError:
            return cls(f"{claim.score:g}", claim.score, 3)

    def as_share(self) -> "Claimed":
        """Read to no decimals, a claimed 1 would be matched by any score over a half."""
        return replace(self, decimals=2) if self.decimals < 1 and abs(self.value) <= 1 else self

    @property
    def half_unit(self) -> float:
        return 0.5 * 10.0**-self.decimals

    def places(self, score: float | None) -> int:
        """Three, or as many as it takes for a mismatch with this score to show."""
        if score is None or self.matches(score):
            return 3
        return places_apart(score, self.value)

    def beside(self, score: float | None) -> str:
        """In the unit and digits of a report's other scores, but with none that was not claimed."""
        places = self.places(score)
        if self.decimals > places and score is not None and self.matches(score):
            return written(score, places)
        return written(self.value, max(min(places, self.decimals), 0))

    def matches(self, score: float, tolerance: float = 0) -> bool:
        """Whether the score rounds to the claim. An exact tie may round either way."""
        float_noise = 1e-12 * max(1, abs(score))
        return abs(score - self.value) <= self.half_unit + tolerance + float_noise
