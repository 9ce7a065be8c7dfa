"""The types that every result is built from."""

from pydantic import BaseModel, ConfigDict

Interval = tuple[float, float]
"""Low and high, two-sided 95% unless a field says otherwise."""


class Value(BaseModel):
    """An immutable result. Its fields are JSON keys that later releases must keep."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class NotChecked(Value):
    """A check that could not be made. It is never a pass."""

    check: str
    """The report key that is null for this reason, such as `reuse.worst_case_bound`."""
    reason: str
    supply: str
    """What would make the check possible."""


class ItemLevel:
    """Marks a field that may hold a label, an item's id or text, a per-item result or a run's log.

    Write `Annotated[T, ItemLevel]` and give the field an empty default. The shareable report of a
    private benchmark holds that default.
    """
