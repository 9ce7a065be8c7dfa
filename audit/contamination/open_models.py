"""The public indexes that hold the training data of well-documented open models."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from audit.values import Value

API = "https://api.infini-gram.io/"


class PublicIndex(Value):
    models: str
    """A pattern for `owner/name`. It is strict: a tuned copy has seen other data too."""
    name: str
    holds: str
    differs: str = ""
    """How that is less, or more, than what the model was trained on."""

    @property
    def address(self) -> str:
        return f"{API}#{self.name}"


@cache
def public_indexes() -> tuple[PublicIndex, ...]:
    text = files("audit.contamination").joinpath("open_models.toml").read_text("utf-8")
    return tuple(PublicIndex(**entry) for entry in tomllib.loads(text)["index"])


def public_index(model: str) -> PublicIndex | None:
    """A log may put its provider first, as in `hf/owner/name`, and `__` for the slash."""
    plain = model.replace("__", "/").removesuffix(" (chat)").partition("@")[0]
    for index in public_indexes():
        if re.fullmatch(rf"(?:[\w-]+/)?(?:{index.models})", plain, re.IGNORECASE):
            return index
    return None
