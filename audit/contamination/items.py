"""What is looked for."""

from dataclasses import dataclass
from string import ascii_lowercase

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

    @property
    def right_choice(self) -> int | None:
        """The place of the choice that the answer names, by its letter, its index or its text."""
        if not (answer := (self.answer or "").strip()):
            return None
        for place, letter in enumerate(ascii_lowercase[: len(self.choices)]):
            if answer.casefold().strip("()") in (letter, str(place)):
                return place
        choices = [choice.strip() for choice in self.choices]
        return choices.index(answer) if answer in choices else None


@dataclass(frozen=True)
class ItemSet:
    """One benchmark. What is found of it does not depend on the others that share its pass."""

    name: str
    items: tuple[Item, ...]
