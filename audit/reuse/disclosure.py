"""What the looks at a test set gave away."""

from dataclasses import dataclass

from audit.reuse.result import Revealed


@dataclass(frozen=True)
class Disclosure:
    """Looks that were answered in one way."""

    revealed: Revealed
    digits: int | None
    seeds: int
    looks: int
    figures: int
