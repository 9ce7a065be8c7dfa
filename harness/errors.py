"""The two ways in which a command stops early."""

from pathlib import Path


class InputError(ValueError):
    """Bad input (exit status 2). The message names the file, the field, the cause and the fix."""

    def __init__(self, source: Path | str, problem: str) -> None:
        super().__init__(source, problem)
        self.source = source
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.source}: {self.problem}"


class HarnessError(RuntimeError):
    """The work could not be completed (exit status 3), through no fault of a submission."""


class ReportNotWrittenError(OSError, HarnessError):
    def __str__(self) -> str:
        return (
            f"{self.filename}: {self.strerror}. No report was written. "
            "Run the same audit again once that is mended: it counts as no further evaluation."
        )
