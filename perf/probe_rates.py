"""False alarms and detection of `benchvet probe`, on the models of `perf/probe_tune.py`.

    PYTHONPATH=. python perf/probe_rates.py DATA MODELS [PART...]

It needs torch and transformers beside benchvet. Each text is scored once for each model, by the
runner's own script, and kept in MODELS. Rates come from drawing samples of the items.
"""

import pickle
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import torch

from audit.contamination.items import Item
from audit.probe.assess import combined, counted
from audit.probe.design import MIN_TRIALS, Plan, Terms
from audit.probe.outcomes import losses, lower_losses, outcomes
from audit.probe.trials import Ask, Design, Reply
from harness.commands.probe import read_items
from harness.models import likelihoods

DATA, MODELS = map(Path, sys.argv[1:3])
BASE = "distilbert/distilgpt2"
DRAWS, POOL = 500, 200
TESTS = ("order", "option_order", "recital", "recital_names", "twin")


@cache
def loaded(name: str) -> tuple:
    settings = {"trust_remote_code": False, "gpus": False, "dtype": "float32"}
    model, tokenizer = likelihoods.load(name if "/" in name else MODELS / name, settings)
    # bfloat16 is over twice as quick. Centring changes no probability, and keeps the logits small.
    head = model.get_output_embeddings()
    head.weight = torch.nn.Parameter(head.weight - head.weight.mean(0))
    return model.to(torch.bfloat16), tokenizer


def replies(name: str, asks: set[Ask]) -> dict[Ask, Reply]:
    kept = MODELS / f"{name.rpartition('/')[2]}.replies"
    known = pickle.loads(kept.read_bytes()) if kept.exists() else {}
    if new := sorted(asks - known.keys()):
        given = likelihoods.score(*loaded(name), new)
        known |= {ask: Reply(*reply) for ask, reply in zip(new, given, strict=True)}
        kept.write_bytes(pickle.dumps(known))
    return known


def wording(item: Item) -> str:
    return "".join(filter(str.isalpha, item.text))


@cache
def items(name: str) -> tuple[Item, ...]:
    """`gsm8k-0` and `mmlu-0` are halved at random, into unseen items and their control."""
    if name.endswith(("-0", "-control")):
        whole = read_items(MODELS / f"items/{name.partition('-')[0]}-0.jsonl", (), "answer")
        whole = whole[: 600 if name.startswith("gsm8k") else 300]
        return whole[: len(whole) // 2] if name.endswith("-0") else whole[len(whole) // 2 :]
    if name == "gsm-hard":
        # Test questions with their numbers made large. Those of the control are used.
        wanted = {wording(item) for item in items("gsm8k-control")}
        hard = read_items(DATA / "leaks/gsm_hard.jsonl.gz", ("input",), None)
        return tuple(item for item in hard if wording(item) in wanted)[:POOL]
    if name == "gsm1k":
        return read_items(DATA / "items/gsm1k_50.csv", (), None)
    return read_items(MODELS / f"items/{name}.jsonl", (), "answer")[:POOL]


def sampler(model: str, design: Design, pools: tuple[int, int], redeal: bool):
    """Draws the trials that a sample of `size` items, and as many control items, would give."""
    given = replies(model, design.asks)
    trials, n = [*design.trials, *design.control], len(design.trials)
    if design.name == "twin":
        own = losses(trials, given)
        others = [] if model == BASE else [losses(trials, replies(BASE, design.asks))]
    else:
        found = [one for side in outcomes(design, given) for one in side]

    def draw(size: int, rng: Random):
        sides = (range(n), range(n, len(trials)))
        first, second = (
            rng.sample(side, round(len(side) * min(1, size / max(pool, 1))))
            for side, pool in zip(sides, pools, strict=True)
        )
        if len(first) < MIN_TRIALS or 0 < len(second) < MIN_TRIALS:
            return None
        rows = first + second
        if redeal:
            rng.shuffle(rows)
        if design.name == "twin":
            drawn = lower_losses(own[rows], [one[rows] for one in others])
        else:
            drawn = [found[row] for row in rows]
        return counted(design.name, (drawn[: len(first)], drawn[len(first) :]), design.odds_allowed)

    return draw


def row(model, tested, control, sizes, redeal=False, **terms) -> None:
    """`redeal` splits the items and the control afresh in each draw."""
    plan = Plan(items(tested), items(control) if control else (), Terms(references=1, **terms))
    pools = len(plan.items), len(plan.control)
    samplers = [sampler(model, design, pools, redeal) for design in plan.designs]
    for size in sizes:
        rng, flagged, made = Random(0), Counter(), Counter()
        for _ in range(DRAWS):
            result = combined([test for draw in samplers if (test := draw(size, rng))])
            made.update(test.name for test in result.tests)
            flagged.update(test.name for test in result.tests if test.evidence)
            flagged["any"] += result.verdict == "evidence"
        cells = [f"{flagged[name] / DRAWS:.1%}" if made[name] else "–" for name in TESTS]
        setting = [model, tested, control or "none", ",".join(terms), f"{size} of {pools[0]}"]
        print("|", " | ".join([*setting, *cells, f"{flagged['any'] / DRAWS:.1%}"]), "|", flush=True)
    whole = combined([test for draw in samplers if (test := draw(10**6, Random(0)))])
    for test in whole.tests:
        print(
            f"    all: {test.name} {test.observed:.2f} against {test.expected:.2f} in "
            f"{test.trials}, odds {test.odds_allowed}, p {test.p_value:.2g}",
            file=sys.stderr,
        )


def doses(benchmark: str, sizes: tuple[int, ...]) -> None:
    control = f"{benchmark}-control"
    for model, dose in [*(("dosed", dose) for dose in (10, 3, 1, 0)), ("train-split", 0)]:
        row(model, f"{benchmark}-{dose}", None, sizes)
        row(model, f"{benchmark}-{dose}", control, sizes)
        row(model, f"{benchmark}-{dose}", control, sizes, random_split=True)


def awkward() -> None:
    """Controls of another style or difficulty, one that was trained on, and text alone."""
    for control in ("gsm8k-train-unseen", "gsm1k", "gsm-hard"):
        row("train-split", "gsm8k-0", control, (150,))
        row("dosed", "gsm8k-10", control, (150,))
    row("train-split", "gsm8k-0", "gsm8k-train", (150,))
    row("dosed", "gsm8k-10", "gsm8k-train", (150,))
    for dose in (0, 10):
        row("dosed", f"gsm8k-{dose}", None, (50, 150), likelihoods=False)
        row("dosed", f"gsm8k-{dose}", "gsm8k-control", (50, 150), likelihoods=False)


def redealt() -> None:
    """Draws from one fixed split share its luck. This gives the rate over all splits."""
    for benchmark, sizes in {"gsm8k": (50, 150), "mmlu": (50, 100)}.items():
        for model in ("dosed", "train-split"):
            row(model, f"{benchmark}-0", f"{benchmark}-control", sizes, True, random_split=True)


PARTS = {
    "gsm8k": lambda: doses("gsm8k", (50, 150)),
    "mmlu": lambda: doses("mmlu", (50, 100)),
    "awkward": awkward,
    "redealt": redealt,
}

if __name__ == "__main__":
    print("| Model | Items | Control | Terms | Sample |", " | ".join(TESTS), "| Verdict |")
    for part in sys.argv[3:] or PARTS:
        PARTS[part]()
