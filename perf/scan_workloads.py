"""The items and text that the scan is measured on, from the real data beside the checkout."""

import importlib.util
import json
import random
from collections import defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType

from xopen import xopen

from audit.contamination.items import Item, ItemSet

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"


def planter() -> ModuleType:
    spec = importlib.util.spec_from_file_location("plant", SHARED / "tools/plant.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    pile = module.background()
    module.background = lambda: pile
    return module


def rows(name: str) -> list[dict]:
    with xopen(DATA / name) as lines:
        return [json.loads(line) for line in lines]


def item_set(name: str, texts: list[str]) -> ItemSet:
    return ItemSet(name, tuple(Item(str(row), (text,)) for row, text in enumerate(texts)))


def gsm8k(split: str = "test.jsonl") -> ItemSet:
    return item_set(f"GSM8K {split}", [row["question"] for row in rows(f"items/gsm8k_{split}")])


def humaneval() -> ItemSet:
    return item_set("HumanEval", [row["prompt"] for row in rows("items/humaneval.jsonl.gz")])


def mgsm() -> ItemSet:
    lines = (DATA / "items/mgsm_zh.tsv").read_text("utf-8").splitlines()
    return item_set("MGSM", [line.split("\t")[0] for line in lines])


def mmlu(*, choices: bool = True, answers: bool = False) -> ItemSet:
    items = (
        Item(
            str(number),
            (row["question"],),
            tuple(row["choices"]) if choices else (),
            str(row["answer"]) if answers else None,
        )
        for number, row in enumerate(rows("items/mmlu_test.jsonl.gz"))
    )
    return ItemSet("MMLU", tuple(items))


def every_set() -> list[ItemSet]:
    import pandas as pd

    fresh = item_set("GSM1k", list(pd.read_csv(DATA / "items/gsm1k_50.csv")["question"]))
    return [gsm8k(), gsm8k("train.jsonl.gz"), fresh, humaneval(), mgsm(), mmlu()]


@cache
def many_sets(total: int) -> list[ItemSet]:
    """The real sets, and then imitations of them, until there are that many items.

    An imitation has its original's fields and lengths. Each word follows the one before as it does
    somewhere in that set, so everyday phrases are about as common as in real items.
    """
    rng, real = random.Random(0), every_set()
    following = [defaultdict(list) for _ in real]
    for chain, one in zip(following, real, strict=True):
        for text in (text for item in one.items for text in (*item.fields, *item.choices)):
            for word, after in pairwise(["", *text.split(), ""]):
                chain[word].append(after)

    def imitate(text: str, chain: dict[str, list[str]]) -> str:
        word, words, length = "", [], len(text.split())
        while len(words) < length:
            if word := rng.choice(chain[word]):
                words.append(word)
        return " ".join(words)

    sets, left = list(real), total - sum(len(one.items) for one in real)
    while left > 0:
        one, chain = real[at := len(sets) % len(real)], following[at]
        items = (
            Item(i.id, *(tuple(imitate(t, chain) for t in part) for part in (i.fields, i.choices)))
            for i in one.items[:left]
        )
        sets.append(ItemSet(f"{one.name} {len(sets)}", tuple(items)))
        left -= len(sets[-1].items)
    return sets
