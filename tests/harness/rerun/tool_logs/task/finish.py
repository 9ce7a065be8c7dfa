from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, prompt_template


def sample(row):
    return Sample(row["question"], target=row["choices"][row["answer"]])


@task
def finish():
    solver = [prompt_template("Finish this: {prompt}"), generate()]
    return Task(json_dataset("test.jsonl", sample), solver=solver, scorer=includes())
