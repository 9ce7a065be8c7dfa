"""Has Inspect write `inspect/` again, on made-up items. Needs inspect-ai; last run with 0.3.298."""

import random
import shutil
import tempfile
from pathlib import Path

import inspect_ai
from inspect_ai import Epochs, Task
from inspect_ai import scorer as scoring
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score, accuracy, mean, scorer
from inspect_ai.solver import multiple_choice, solver

OUT = Path(__file__).with_name("inspect")
SUMS = [
    Sample(
        f"A crate holds {n} pears and gains {n + 3} more. How many pears are in it?",
        target=str(2 * n + 3),
        id=n,
        metadata={"size": "small" if n < 3 else "large"},
    )
    for n in range(1, 7)
]
COLOURS = [
    Sample(f"Which colour is flag number {n}?", ["red", "green", "blue", "grey"], "ABCD"[n % 4], n)
    for n in range(1, 7)
]


def luck(state):
    return random.Random(f"{state.sample_id} {state.epoch}").random()


@solver
def replies(right=lambda state: luck(state) < 0.6, fails=lambda state: False):
    async def solve(state, generate):
        if fails(state):
            raise RuntimeError("no reply")
        answer = state.target.text if right(state) else "0"
        state.output = ModelOutput.from_content("mockllm", f"Not 99 but {answer}")
        state.messages.append(state.output.message)
        return state

    return solve


def made_up(name, value, metrics, answer=None):
    @scorer(metrics=metrics, name=name)
    def make():
        async def score(state, target):
            return Score(value=value(state), answer=answer)

        return score

    return make()


@scoring.score_reducer(name="last")
def last():
    return lambda scores: scores[-1]


@scoring.metric
def worst():
    def compute(scores: list[scoring.SampleScore]):
        return min(each.score.as_float() for each in scores)

    return compute


def runs():
    match, lenient = scoring.match(numeric=True), {"fail_on_error": False}
    graded = made_up("graded", lambda state: round(luck(state), 1), [mean()])
    reducers = ["mean", "median", "mode", "max", "min", "at_least_2", "pass_at_2", "pass_k_2"]
    halves = [scoring.at_least(2, 0.5), scoring.pass_at(2, 0.5), scoring.pass_k(2, 0.5), last()]
    late = replies(fails=lambda state: state.epoch > 1 and state.sample_id < 4)
    scorers = [
        made_up("first_number", lambda state: "I", [accuracy()], answer="99"),
        match,
        made_up("parts", lambda state: {"a": luck(state), "b": "P"}, {"*": [mean()]}),
        made_up("stars", lambda state: state.sample_id, [accuracy()]),
        made_up("rating", lambda state: state.sample_id, [mean()]),
        made_up("spread", luck, [worst()]),
        made_up("by_size", luck, [scoring.grouped(mean(), "size", all="groups")]),
        made_up("abstains", lambda s: float("nan") if s.sample_id == 1 else 1, [accuracy()]),
    ]
    first_only = replies(right=lambda state: state.epoch == 1)
    letter = [ModelOutput.from_content("mockllm", "ANSWER: B") for _ in COLOURS]
    for output in letter:
        output.usage = inspect_ai.model.ModelUsage()
    return {
        "reducers.eval": {"scorer": match, "epochs": Epochs(4, reducers)},
        "thresholds.eval": {"scorer": graded, "epochs": Epochs(3, halves)},
        "majority.eval": {"scorer": match, "epochs": Epochs(2, "majority")},
        "unreduced.eval": {"scorer": match, "epochs": Epochs(2, [])},
        "right_once.eval": {"scorer": match, "epochs": 4, "solver": first_only},
        "errors.eval": {"scorer": match, "epochs": Epochs(3, ["mean", "max", "pass_at_2"])}
        | {"solver": late, **lenient},
        "scorers.eval": {"scorer": scorers},
        "limit.json": {"scorer": match, "limit": 2, "temperature": 0.7, "max_tokens": 64},
        "choice.eval": {"dataset": COLOURS, "solver": multiple_choice(), "scorer": scoring.choice()}
        | {"model_args": {"custom_outputs": letter}},
    }


def main():
    shutil.rmtree(OUT, ignore_errors=True)
    for name, options in runs().items():
        parts = {"dataset": SUMS, "solver": replies(), "scorer": None, "epochs": None}
        task = Task(name="pears", **{key: options.pop(key, parts[key]) for key in parts})
        with tempfile.TemporaryDirectory() as folder:
            [log] = inspect_ai.eval(
                task, "mockllm/model", log_dir=folder, display="none", **options
            )
            log = read_eval_log(log.location)
        # Events and tracebacks are most of a log's size, and name the writer's own folders.
        log.eval.revision, log.eval.model_args = None, {}
        for sample in log.samples:
            sample.events = []
            if sample.error:
                sample.error.traceback = sample.error.traceback_ansi = ""
        write_eval_log(log, OUT / name)


if __name__ == "__main__":
    main()
