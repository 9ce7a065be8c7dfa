"""The `folds` of a benchmark, which make it a cross-validation."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from audit.folds.plan import MAX_FOLDS, REGROUPED
from audit.leakage.subjects import names_a_site
from harness.config.fields import Number, Section
from harness.formats.layout import header_key

_ROLES = ("id", "group", "site", "device", "time")


class Folds(Section):
    """How the rows of `test` are divided. Each fold is answered by a run trained on other rows."""

    by: str | None = None
    """The column, such as the subject or the site, whose values each stay in one fold."""
    column: str | None = None
    """The column that already holds each row's fold. Rows with -1 are only trained on."""
    forward: str | None = None
    """The column of times. Each fold is trained on what came before it."""
    k: Annotated[int, Field(ge=2, le=MAX_FOLDS)] | None = None
    """The number of folds. Without it, `by` leaves out one value at a time."""
    gap: Annotated[Number, Field(ge=0)] = 0
    """With `forward`: rows this close before a fold are not trained on. Seconds, for dates."""
    regroup: bool = True
    """If the folds split a `group`, run the code again with folds that do not."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = [way for way in (self.by, self.column, self.forward) if way]
        if len(ways) > 1 or not (ways or self.k):
            raise ValueError("give one of `by`, `column` and `forward`, as in {by: subject, k: 5}.")
        if self.column and self.k:
            raise ValueError("`column` already says how many folds there are. Remove `k`.")
        if self.forward and not self.k:
            raise ValueError("`forward` needs `k`, the number of folds.")
        if self.gap and not self.forward:
            raise ValueError("`gap` goes with `forward`.")
        return self


def with_roles(keys: Any) -> Any:
    """A benchmark's keys, with the part that the column of its folds plays where none is given."""
    if not isinstance(keys, dict) or not isinstance(folds := keys.get("folds"), dict):
        return keys
    way = next((way for way in ("by", "column", "forward") if folds.get(way)), None)
    if way is None or any(same_column(folds[way], keys.get(role)) for role in _ROLES):
        return keys
    name = str(folds[way])
    if way == "forward":
        return {"time": name, **keys}
    if names_a_site(name):
        return {"site": name, **keys}
    if way == "by":
        return {"group": name, **keys}
    hidden = keys.get("hidden") or []
    return {**keys, "hidden": [*(hidden if isinstance(hidden, list | tuple) else [hidden]), name]}


def same_column(one: object, other: object) -> bool:
    return None not in (one, other) and header_key(str(one)) == header_key(str(other))


def check_folds(keys: Any) -> None:
    """Refuse the other keys of a benchmark that cannot go with `folds`."""
    folds = keys.folds
    if keys.train:
        raise ValueError("with `folds`, `test` is all the data. Remove `train`.")
    if keys.reserve:
        raise ValueError(
            "`reserve` cannot go with `folds`, whose runs are given every label in turn. "
            "Keep those rows in a file of their own, under `further` with `final_only`."
        )
    if REGROUPED in keys.further:
        raise ValueError(f"further: the name {REGROUPED!r} is taken. Choose another.")
    column = folds.by or folds.column or folds.forward
    if any(same_column(column, label) for label in keys.label_columns):
        raise ValueError("folds: they cannot be made from the `label` column.")
