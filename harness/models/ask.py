"""A script for lm-eval's environment: has it answer `test.jsonl`, and writes the answers down.

The task is built from functions that return finished texts. lm-eval would treat a string as a
template, and would run what a YAML file names.
"""

import json
import os
import sys
from operator import itemgetter
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
from lm_eval.api.task import ConfigurableTask
from lm_eval.evaluator import evaluate
from lm_eval.models.huggingface import HFLM

FEWSHOT_SEED = 1234
"""lm-eval's default, which seed 0 stands for."""


def read_lines(name: str) -> list[Any]:
    with Path(os.environ["BENCHVET_INPUT"], name).open() as lines:
        return list(map(json.loads, lines))


def make_task(prompt: dict[str, Any], items: list[Any]) -> Any:
    splits = {"test": items} | ({"train": read_lines("train.jsonl")} if prompt["shots"] else {})
    tables = {name: datasets.Dataset.from_list(rows) for name, rows in splits.items()}
    chooses = prompt["choices"] is not None
    config = {
        "task": "benchmark",
        "test_split": "test",
        "fewshot_split": "train" if prompt["shots"] else None,
        "num_fewshot": prompt["shots"],
        "doc_to_text": itemgetter("text"),
        # lm-eval asks every item for its label, and only an example has one.
        "doc_to_target": lambda row: row.get("target", 0 if chooses else ""),
        "process_results": lambda row, results: {},
        "metric_list": [],
    }
    if chooses:
        config |= {"output_type": "multiple_choice", "doc_to_choice": itemgetter("choices")}
    else:
        stops = {"until": prompt["until"], "max_gen_toks": prompt["max_tokens"]}
        config["generation_kwargs"] = stops | {"do_sample": False}

    class Task(ConfigurableTask):  # type: ignore[misc]
        def download(self, *_: object) -> None:
            self.dataset = tables

    task = Task(config=config)
    task.set_fewshot_seed(FEWSHOT_SEED + int(os.environ["BENCHVET_SEED"]))
    return task


def load_model(settings: dict[str, Any]) -> Any:
    if settings["gpus"] and not torch.cuda.is_available():
        sys.exit(f"The benchmark sets `gpus`, and PyTorch {torch.__version__} finds none.")
    model = HFLM(
        str(Path(os.environ["BENCHVET_ASSETS"], "model")),
        device="cuda" if settings["gpus"] else "cpu",
        parallelize=settings["gpus"] and torch.cuda.device_count() > 1,
        dtype=settings["dtype"],
        batch_size=settings["batch_size"],
        trust_remote_code=settings["trust_remote_code"],
    )
    if settings["chat"] and not model.tokenizer.chat_template:
        sys.exit("The model has no chat template. Remove `chat`.")
    return model


def answer(sample: dict[str, Any], *, normalize: bool) -> str | None:
    item, responses = sample["doc"], sample["filtered_resps"]
    if "choices" not in item:
        return str(responses[0])
    likelihoods = np.array([likelihood for likelihood, _ in responses])
    if np.isnan(likelihoods).any():
        return None
    if normalize:
        likelihoods /= list(map(len, item["choices"]))
    return str(item["names"][likelihoods.argmax()])


def main() -> None:
    [settings] = read_lines("settings.json")
    prompt = settings["prompt"]
    task = make_task(prompt, read_lines("test.jsonl"))
    results = evaluate(
        load_model(settings),
        {"benchmark": task},
        bootstrap_iters=0,
        apply_chat_template=settings["chat"],
        fewshot_as_multiturn=settings["chat"],
    )
    with Path(os.environ["BENCHVET_OUTPUT"], "predictions.jsonl").open("w") as out:
        for sample in results["samples"]["benchmark"]:
            given = answer(sample, normalize=prompt["normalize"])
            print(json.dumps({"id": sample["doc"]["id"], "prediction": given}), file=out)


if __name__ == "__main__":
    main()
