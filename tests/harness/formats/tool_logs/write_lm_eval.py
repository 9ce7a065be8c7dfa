"""Has lm-evaluation-harness write `lm_eval/` again, on made-up items.

Needs lm-eval; last run with 0.4.13.
"""

import json
import os
import random
import shutil
import tempfile
from pathlib import Path

from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

OUT = Path(__file__).with_name("lm_eval").absolute()
DRINKS = ["tea", "чай с мёдом", "a cup of water", "緑茶"]


def metrics(*names):
    return [{"metric": name} if isinstance(name, str) else name for name in names]


def group(name, weighted):
    average = {"metric": "acc", "weight_by_size": weighted}
    return {"group": name, "task": ["few", "many"], "aggregate_metric_list": [average]}


CHOICE = {"output_type": "multiple_choice", "doc_to_choice": "choices", "doc_to_target": "label"}
YES_NO = CHOICE | {"doc_to_choice": ["no", "yes"], "doc_to_target": "likes"}
TASKS = {
    "drinks": CHOICE | {"metric_list": metrics("acc", "acc_norm", "acc_bytes", "brier_score")},
    "informed": CHOICE | {"metric_list": metrics("acc", "acc_mutual_info"), "test_split": "few"},
    "likes": YES_NO | {"metric_list": metrics("acc", "f1", "mcc")},
    "classes": CHOICE | {"metric_list": metrics("mcc"), "test_split": "few"},
    "few": YES_NO | {"metric_list": metrics("acc"), "test_split": "few"},
    "many": YES_NO | {"metric_list": metrics("acc")},
    "middle": YES_NO | {"metric_list": metrics({"metric": "acc", "aggregation": "median"})},
    "says": {
        "output_type": "generate_until",
        "doc_to_target": "word",
        "test_split": "few",
        "generation_kwargs": {"until": ["\n"], "max_gen_toks": 8, "temperature": 0.5},
        "metric_list": metrics("exact_match", "bleu"),
        "filter_list": [
            {"name": "whole", "filter": [{"function": "take_first"}]},
            {"name": "upper", "filter": [{"function": "uppercase"}, {"function": "take_first"}]},
        ],
    },
}
RUNS = {
    "tasks": {"tasks": ["drinks", "informed", "likes", "classes", "middle", "says"]},
    "by_task": {"tasks": ["by_task"]},
    "by_item": {"tasks": ["by_item"]},
    "two_shot": {"tasks": ["likes"], "num_fewshot": 2, "random_seed": 1},
    "limit": {"tasks": ["likes"], "limit": 6, "output_path": "limit/x.json"},
}


def write_tasks():
    rng, files = random.Random(0), {}
    for split, size in {"test": 12, "few": 5, "train": 4}.items():
        docs = [
            {"question": f"What does guest {split}-{n} drink at noon?", "choices": DRINKS}
            | {"label": rng.randrange(4), "likes": rng.randrange(2)}
            | {"word": rng.choice(["lol", "LOL", "no"])}
            for n in range(size)
        ]
        files[split] = f"{split}.jsonl"
        Path(files[split]).write_text("\n".join(map(json.dumps, docs)))
    shared = {"dataset_path": "json", "dataset_kwargs": {"data_files": files}, "test_split": "test"}
    shared |= {"training_split": "train", "doc_to_text": "Q: {{question}}\nA:"}
    configs = {name: {"task": name} | shared | task for name, task in TASKS.items()}
    configs |= {"by_task": group("by_task", False), "by_item": group("by_item", True)}
    for name, config in configs.items():
        Path(f"{name}.yaml").write_text(json.dumps(config))


def run(name, output_path=None, **options):
    """As the command does, but for its bootstrap, which takes minutes."""
    tracker = EvaluationTracker(output_path=output_path or name)
    tasks = TaskManager(include_path=".", include_defaults=False)
    options |= {"evaluation_tracker": tracker, "task_manager": tasks, "bootstrap_iters": 0}
    results = simple_evaluate("dummy", f"model={name}", **options)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results, samples)
    for task, rows in samples.items():
        tracker.save_results_samples(task, rows)


def main():
    shutil.rmtree(OUT, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_tasks()
        for name, options in RUNS.items():
            run(name, **options)
            (OUT / name).mkdir(parents=True)
            for file in Path(name).rglob("*.json*"):
                (OUT / name / file.name).write_text(file.read_text().replace(f"{folder}/", ""))


if __name__ == "__main__":
    main()
