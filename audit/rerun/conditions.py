"""How a rerun was set up, as far as that bears on what a difference means."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from audit.rerun.result import TakenFromLog

FUNCTIONS = "the task's functions"
"""The key, among `changed`, of a hash of their source."""


@dataclass(frozen=True, kw_only=True)
class Conditions:
    recorded: Mapping[str, str] = field(default_factory=dict)
    assumed: Mapping[str, str] = field(default_factory=dict)
    changed: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    taken_from_log: tuple[TakenFromLog, ...] = ()
    lacking: str = ""
    """Why the data set could not be had."""
    partial: bool = False
    """The headline covers items that neither the log nor the rerun holds."""
    own_code: bool = False
    """Code that came with the log made the prompts or the scores."""
    weights_folder: str | None = None
    sampled: bool = False
    full_precision: bool = False
    """The model ran in 32 bits or more."""
    dated_template: bool = False
    """The chat template writes today's date into each prompt."""
    other_tool: bool = False
    """The evaluation tool's recorded version could not be used."""
    other_libraries: bool = False
    """Nor could that of the libraries which run the model."""
