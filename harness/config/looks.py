"""Keys that ration looks at a test set."""

from typing import Annotated

from pydantic import Field, PositiveInt

from harness.config.fields import Number, Section, shorthand


class Budget(Section):
    """Consultations allowed to each team. Periods are calendar periods in UTC."""

    total: PositiveInt | None = None
    day: PositiveInt | None = None
    week: PositiveInt | None = None
    """A week starts on Monday."""
    month: PositiveInt | None = None


class Reserve(Section):
    """The share of the test set's groups that stays sealed until `benchvet unseal`."""

    share: Annotated[Number, Field(gt=0, lt=1)]


BudgetEntry = Annotated[Budget, shorthand("total", Budget, int)]
ReserveEntry = Annotated[Reserve, shorthand("share", Reserve, float | str)]
