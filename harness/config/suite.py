"""The keys of a suite: several benchmarks that are answered and ranked as one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from audit.suite.average import comparable
from audit.suite.result import Average
from harness.config.fields import Name, Names, Number, Section, suggestion

if TYPE_CHECKING:
    from harness.config.benchmark import Benchmark


class Suite(Section):
    """Benchmarks that a submission answers together."""

    benchmarks: Annotated[Names, Field(min_length=1, max_length=500)]
    average: Average = "macro"
    """`macro` counts each task alike, and `micro` each item. `above_chance` first puts each task
    on a scale from guessing, 0, to a perfect score, 1."""
    weights: dict[Name, Annotated[Number, Field(gt=0, le=1e9)]] = {}
    """For the tasks that count more or less than 1."""

    def problem(self, known: Mapping[str, "Benchmark"]) -> str | None:
        """Why these benchmarks make no suite, if they do not."""
        if unknown := [name for name in self.benchmarks if name not in known]:
            hint = suggestion(unknown[0], list(known))
            return f"benchmarks: no benchmark is named {unknown[0]!r}. {hint}"
        if len(set(self.benchmarks)) < len(self.benchmarks):
            return "benchmarks: one is listed twice. List each once, and use `weights`."
        if strays := [name for name in self.weights if name not in self.benchmarks]:
            return f"weights: {strays[0]!r} is not one of its benchmarks."
        tasks = [known[name] for name in self.benchmarks]
        if not comparable(self.average, [task.metric for task in tasks]):
            return "average: its metrics differ in direction or unit. Use `above_chance`."
        feedback = {(task.feedback, task.digits * (task.feedback == "rounded")) for task in tasks}
        if len(feedback) > 1 or tasks[0].feedback == "ladder":
            return "benchmarks: they should share one `feedback`, and it cannot be `ladder`."
        if self.average == "above_chance" and tasks[0].feedback != "full":
            return "average: chance depends on the labels, so `above_chance` needs full feedback."
        return None
