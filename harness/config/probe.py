"""The `probe` of a benchmark: how a `model` is tested for having seen the items."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from harness.config.fields import Many, Section, shorthand
from harness.config.model import Model


class ProbeSettings(Section):
    control: str | None = None
    """Items that the model has not seen: the name of `further` data, `reserve` or `train`."""
    references: Many[Annotated[Model, shorthand("name", Model)]] = ()
    """Models that saw neither set, whose losses show how hard each item is."""
    shuffled_options: bool = False
    """Each item's options were put in a random order before the benchmark was published."""
    max_items: Annotated[int, Field(ge=20, le=5000)] = 500
    """Of a larger set, a random sample is used."""


def _switch(given: Any) -> Any:
    if isinstance(given, dict | ProbeSettings):
        return given
    if (word := str(given).lower()) not in ("true", "false"):
        raise ValueError("should be false, or hold keys such as `control`.")
    return {} if word == "true" else None


Probing = Annotated[
    ProbeSettings | None, BeforeValidator(_switch, json_schema_input_type=ProbeSettings | bool)
]
"""`false` switches it off."""
