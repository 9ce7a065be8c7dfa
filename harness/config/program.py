"""The `program` of a benchmark: how a generated sample is put to an item's tests."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Self

from jinja2 import meta, nodes
from pydantic import Field, PositiveFloat, model_validator

from harness.config.fields import FilePath, Names, Section
from harness.config.prompt import JINJA, Prompt, Template
from harness.config.rebuild import GIB, MIB, Size

SAMPLE = "prediction"


class Program(Section):
    """Python that runs to its end only if the sample is right."""

    text: Template
    """A Jinja template of the item's columns and `prediction`, the sample."""
    timeout: Annotated[PositiveFloat, Field(le=3600)] = 5
    """Seconds for each sample."""
    memory: Annotated[Size, Field(ge=64 * MIB)] = GIB
    """For each sample, with the files that it writes."""
    requirements: FilePath | None = None
    """Packages that the tests or the samples may import."""
    shows: Names = ()
    """Columns that a run may see, though they would be taken for tests or solutions."""

    @model_validator(mode="after")
    def _runs_the_sample(self) -> Self:
        if SAMPLE not in _names(self.text):
            raise ValueError(f"the template should hold the sample, as {{{{ {SAMPLE} }}}}.")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in _names(self.text) if name != SAMPLE)

    def tests(self, prompt: Prompt | None) -> tuple[str, ...]:
        """Its columns, but for those that pose the problem."""
        shown = {"prompt", *self.shows, *self._continued(), *_names(prompt.text if prompt else "")}
        return tuple(name for name in self.columns if name not in shown)

    def _continued(self) -> Iterator[str]:
        """A column that the sample follows with nothing between, and so has to continue."""
        for output in JINJA.parse(self.text).find_all(nodes.Output):
            for first, then in pairwise(output.nodes):
                used = {node.name for node in nodes.Output([then]).find_all(nodes.Name)}
                if isinstance(first, nodes.Name) and SAMPLE in used:
                    yield first.name


def first_test(program: Any, prompt: Any) -> str:
    """From the keys as they were written. Their own validation reports any fault in them."""
    keys = program if isinstance(program, dict) else {"text": program}
    try:
        asked = Prompt(text=prompt["text"] if isinstance(prompt, dict) else prompt or " ")
        tests = Program(text=keys["text"], shows=keys.get("shows", ())).tests(asked)
    except (KeyError, ValueError):
        return ""
    return tests[0] if tests else ""


def _names(template: str) -> tuple[str, ...]:
    """The variables that it reads, in order."""
    parsed = JINJA.parse(template)
    free = meta.find_undeclared_variables(parsed)
    return tuple(dict.fromkeys(n.name for n in parsed.find_all(nodes.Name) if n.name in free))
