"""Has the tools write these logs again, on the made-up items of `task/`.

Needs lm-eval 0.4.13, inspect-ai 0.3.298, transformers and torch.
"""

import os
import shutil
from pathlib import Path

import inspect_ai
from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

SMALL, OTHER = "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"


def lm_eval(name, tasks, model=SMALL, dtype="float32", **settings):
    shutil.rmtree(name, ignore_errors=True)
    tracker = EvaluationTracker(output_path=f"{name}/results.json")
    results = simple_evaluate(
        "hf",
        f"pretrained={model},dtype={dtype}",
        tasks=tasks,
        device="cpu",
        task_manager=TaskManager(include_path="task", include_defaults=False),
        evaluation_tracker=tracker,
        bootstrap_iters=0,
        **settings,
    )
    samples = results.pop("samples")
    results["pretty_env_info"] = results["pretty_env_info"].partition("\n")[0]
    for config in results["configs"].values():
        config["metadata"].pop("config_source")
    tracker.save_results_aggregated(results=results, samples=samples)
    for task in tasks:
        tracker.save_results_samples(task_name=task, samples=samples[task])


def inspect(name, **settings):
    shutil.rmtree(name, ignore_errors=True)
    inspect_ai.eval(
        "task/finish.py",
        model=f"hf/{SMALL}",
        max_tokens=3,
        log_dir=name,
        display="none",
        **settings,
    )


os.chdir(Path(__file__).parent)
lm_eval("honest", ["pick", "say"])
lm_eval("two_shot", ["pick"], num_fewshot=2)
lm_eval("other_examples", ["pick"], num_fewshot=2, fewshot_random_seed=7)
lm_eval("other_model", ["pick"], OTHER)
lm_eval("half_precision", ["pick"], dtype="bfloat16")
inspect("greedy", model_args={"do_sample": False})
inspect("sampled", seed=5)
