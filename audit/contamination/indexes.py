"""What a report says of indexes: one that it could ask, may not ask, or asked in part."""

from collections.abc import Sequence
from dataclasses import dataclass

from audit.contamination.open_models import PublicIndex
from audit.contamination.result import INDEX_MISSES, CorpusScan
from audit.findings import Notes


@dataclass(frozen=True)
class Indexes:
    public: PublicIndex | None = None
    """The one that holds the model's data, if that is a well-documented open model."""
    private: bool = False
    """The benchmark is."""
    barred: tuple[str, ...] = ()
    """Those on a server that were not asked for that reason."""
    barred_training: bool = False
    """One of those is among the model's training data."""

    @property
    def why_barred(self) -> tuple[str, str]:
        return (
            "The benchmark is private, so its items were not sent to the server of "
            f"{', '.join(self.barred)}.",
            "Use an index in a folder, or audit with `--send-private-items` if the server may "
            "see them.",
        )

    def unasked(self, corpora: Sequence[CorpusScan]) -> PublicIndex | None:
        """The public index, unless it or all of the pretraining data was searched."""
        whole = any(c.trained_on and (c.stage, c.covers) == ("pretraining", "all") for c in corpora)
        return (
            None if not self.public or whole or self.public.name in _asked(corpora) else self.public
        )

    def note(self, corpora: Sequence[CorpusScan], notes: Notes) -> None:
        if index := self.unasked(corpora):
            also = ", so a private benchmark also needs `--send-private-items`" * self.private
            notes.skip(
                "contamination.public_index",
                f"The public index {index.name} holds {index.holds}. {index.differs}".strip(),
                f"Run `benchvet scan ITEMS --index '{index.address}'`, or add that `--index` to "
                f"this audit. Either sends phrases of the items to that server{also}.",
            )
        elif (index := self.public) and index.differs and index.name in _asked(corpora):
            notes.skip(
                "contamination.public_index",
                f"The index {index.name} holds {index.holds}. {index.differs}",
                "Scan exactly what the model saw, with `--trained-on FILE`.",
            )
        if corpora and self.barred:
            notes.skip("contamination.corpora", *self.why_barred)
        if names := ", ".join(corpus.name for corpus in corpora if corpus.index):
            supply = f"Scan the text of {names} to find those."
            notes.skip("contamination.corpora.index", INDEX_MISSES, supply)


def _asked(corpora: Sequence[CorpusScan]) -> list[str]:
    return [corpus.index.name for corpus in corpora if corpus.index and corpus.trained_on]
