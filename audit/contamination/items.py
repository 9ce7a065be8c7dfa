"""What is looked for."""

from dataclasses import dataclass

MAX_ITEM_CHARACTERS = 200_000


@dataclass(frozen=True)
class Item:
    id: str
    fields: tuple[str, ...]
    """Its text, such as a passage and a question."""
    choices: tuple[str, ...] = ()
    answer: str | None = None

    @property
    def text(self) -> str:
        return "\n".join((*self.fields, *self.choices))


@dataclass(frozen=True)
class ItemSet:
    """One benchmark. What is found of it does not depend on the others that share its pass."""

    name: str
    items: tuple[Item, ...]
