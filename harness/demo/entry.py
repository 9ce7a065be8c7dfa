"""One of the demo's submissions, before it is written to disk."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import yaml


@dataclass(frozen=True)
class Entry:
    name: str
    story: str
    model: ModuleType
    keys: Mapping[str, object]
    """The rest of its `submission.yaml`."""
    files: Mapping[str, str] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        config = yaml.safe_dump({"name": self.name, **self.keys}, sort_keys=False)
        contents = {"submission.yaml": config, "predict.py": inspect.getsource(self.model)}
        for name, text in {**contents, **self.files}.items():
            (folder / name).write_text(text, "utf-8")


def share_right(answers: Sequence[str], labels: Sequence[str]) -> float:
    """The score as an author would work it out, apart from the audit that checks it."""
    return sum(a == b for a, b in zip(answers, labels, strict=True)) / len(labels)
