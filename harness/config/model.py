"""The `model` of a submission that has no code."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from harness.config.fields import FilePath, Section
from harness.config.rebuild import HUB_NAME


class Model(Section):
    """A language model in the format of Hugging Face's transformers."""

    name: str | None = None
    """`owner/name` on the Hub."""
    path: FilePath | None = None
    """A folder that `save_pretrained` wrote."""
    revision: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """A commit, or a branch or tag that is held to its commit at first use."""
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    """`auto` is the type that the model was saved in."""
    chat: bool = False
    """Ask through the model's chat template, with each example as an earlier turn."""
    batch_size: Annotated[PositiveInt, Field(le=4096)] = 1
    trust_remote_code: bool | None = None
    """The default is to run the model's own code if its configuration names any."""

    @model_validator(mode="before")
    @classmethod
    def _folder_first(cls, given: Any, info: ValidationInfo) -> Any:
        """As in transformers, a name is a folder if there is such a folder."""
        name = given.get("name") if isinstance(given, dict) else None
        if not (info.context and isinstance(name, str) and name and "path" not in given):
            return given
        if is_folder(name, info.context["folder"]):
            return {key: value for key, value in given.items() if key != "name"} | {"path": name}
        return given

    @field_validator("name")
    @classmethod
    def _on_the_hub(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(HUB_NAME, name):
            raise ValueError(f"{name[:80]!r} is neither a folder nor a name like owner/name.")
        return name

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.name is None) == (self.path is None):
            raise ValueError("give either `name` or `path`.")
        if self.path and self.revision:
            raise ValueError("`revision` goes with a model on the Hub, not with a folder.")
        return self


def is_folder(name: str, beside: Path) -> bool:
    return name.startswith((".", "/")) or name.endswith("/") or (beside / name[:255]).is_dir()
