"""The top level of `benchmarks.yaml`: its benchmarks, suites and corpora."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from harness.config.benchmark import Benchmark
from harness.config.corpus import Corpus
from harness.config.fields import Name, Section, suggestion
from harness.config.suite import Suite


class Benchmarks(Section):
    """The whole of `benchmarks.yaml`."""

    version: Annotated[Literal[1], BeforeValidator(lambda given: 1 if given == "1" else given)] = 1
    benchmarks: Annotated[dict[Name, Benchmark], Field(min_length=1)]
    suites: dict[Name, Suite] = {}
    corpora: dict[Name, Corpus] = {}

    @model_validator(mode="after")
    def _suites_are_sound(self) -> Self:
        for name, suite in self.suites.items():
            if name in self.benchmarks:
                raise ValueError(f"suites.{name}: a benchmark has this name. Choose another.")
            if problem := suite.problem(self.benchmarks):
                raise ValueError(f"suites.{name}.{problem}")
        return self

    @model_validator(mode="after")
    def _corpora_exist(self) -> Self:
        for name, benchmark in self.benchmarks.items():
            for corpus in benchmark.corpora:
                if corpus not in self.corpora:
                    raise ValueError(
                        f"benchmarks.{name}.corpora: no corpus is named {corpus!r}. "
                        + suggestion(corpus, list(self.corpora))
                    )
        return self
