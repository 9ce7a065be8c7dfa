"""How long work tells its caller where it is."""


class Progress:
    """Stays silent. The command line draws these calls on a terminal."""

    def step(self, doing: str, total: float | None = None) -> None:
        """A new step begins, of `total` units if that is known."""

    def advance(self, units: float) -> None:
        """That many more units of the step are done."""

    def tell(self, message: str) -> None:
        """Something that the user should read now, terminal or not."""
