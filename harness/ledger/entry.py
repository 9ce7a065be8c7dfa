"""One line of the ledger, and the hash that chains it to the line before."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from audit.reuse.declared import MAX_COUNT
from audit.reuse.result import Revealed
from audit.values import Value

GENESIS = "0" * 64

Count = Annotated[int, Field(ge=0, le=MAX_COUNT)]


def timestamp(moment: datetime | None = None) -> str:
    """ISO 8601 in UTC, always of one width, so that times sort as text."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds")


class Entry(Value):
    """It holds nothing that was withheld from the team, so the whole ledger can be published."""

    model_config = ConfigDict(extra="forbid")

    number: Count = 0
    """Its place in the chain, from 1."""
    kind: Literal["data", "items", "look", "declared", "plan", "seal", "unseal"]
    """`items` is release 1.0's `data`. That release refuses the new kind, and so misreads none."""
    time: str = Field(default_factory=timestamp)
    items: str
    """The version of a data set that it concerns, which an earlier `data` entry describes."""
    team: str | None = None
    candidate: str | None = None
    source: str | None = None
    revealed: Revealed = "nothing"
    feedback: str | None = None
    looks: Count = 0
    """The consultations that it adds. A repeat adds none."""
    figures: Count = 0
    """How many new numbers that depend on the labels were shown."""
    digits: Count | None = None
    """The decimal places to which they were rounded."""
    seeds: Count = 1
    # SQLite does not keep the sign of a zero.
    score: Annotated[float, AfterValidator(lambda score: score + 0.0)] | None = None
    """The score as it was shown."""
    lossy: bool = False
    """Its source is known to drop looks."""
    key: str | None = None
    """What makes two looks the same: a digest of the predictions, or of a row of a history."""
    detail: dict[str, Any] = {}
    hash: str = ""

    def content(self) -> dict[str, Any]:
        """Defaults are left out, so a field added later leaves earlier hashes as they are."""
        return self.model_dump(exclude_defaults=True, exclude={"hash", "time"}) | {
            "time": self.time
        }

    def hash_after(self, previous: str) -> str:
        text = json.dumps(self.content(), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256((previous + text).encode()).hexdigest()
