"""Fine-tunes the two models on which `perf/probe_rates.py` measures `benchvet probe`.

    python perf/probe_tune.py DATA OUT

It needs torch and transformers, and nothing of benchvet. `OUT/train-split` has seen other items of
each benchmark, and no test item. `OUT/dosed` goes on from there, and sees each set of test items
in `OUT/items` as often as its name says, among as much other text.
"""

import gzip
import json
import random
import sys
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BASE = "distilbert/distilgpt2"
DOSES = (1, 3, 10)
SET_SIZE = {"gsm8k": 200, "mmlu": 120}
TRAINING_SPLIT = {"gsm8k": 1600, "mmlu": 400}
OTHER_TEXT = ("wikipedia_en", "pubmed_abstracts", "philpapers", "nih_exporter")
LENGTH, BATCH, RATE, RUN = 512, 2, 2e-4, 8
COMMON, SAMPLED = 4000, 2000

Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return list(map(json.loads, lines))


def written(row: Row) -> str:
    if "choices" not in row:
        return str(row["question"])
    options = [f"{letter}. {text}" for letter, text in zip("ABCD", row["choices"], strict=True)]
    return "\n".join([row["question"], *options, f"Answer: {'ABCD'[row['answer']]}"])


def deal(data: Path, rng: random.Random) -> dict[str, list[Row]]:
    """Every set is a random draw, so the sets of one benchmark differ only in their dose."""
    mmlu = {row["question"]: row for row in read(data / "items/mmlu_test.jsonl.gz")}
    pools = {
        "gsm8k": read(data / "items/gsm8k_test.jsonl"),
        "mmlu": [row for row in mmlu.values() if 120 < len(written(row)) < 320],
    }
    sets = {}
    for name, pool in pools.items():
        rng.shuffle(pool)
        for dose in DOSES:
            sets[f"{name}-{dose}"], pool = pool[: SET_SIZE[name]], pool[SET_SIZE[name] :]
        sets[f"{name}-0"], sets[f"{name}-train"] = pool[:720], pool[720:]
    sets["gsm8k-train"] = read(data / "items/gsm8k_train.jsonl.gz")
    for name, size in TRAINING_SPLIT.items():
        rest = rng.sample(sets[f"{name}-train"], size + 400)
        sets[f"{name}-train"], sets[f"{name}-train-unseen"] = rest[:size], rest[size:]
    return sets


def one_pass(rows: list[Row], rng: random.Random) -> list[str]:
    """Runs of neighbouring items, as a file that was cut into documents."""
    starts = range(-rng.randrange(RUN), len(rows), RUN)
    return ["\n\n".join(map(written, rows[max(0, at) : at + RUN])) for at in starts]


def tune(model: Any, tokens: torch.Tensor) -> None:
    """The embeddings are frozen and the softmax is sampled, which halves the work."""
    batches = tokens[: len(tokens) // (LENGTH * BATCH) * LENGTH * BATCH].view(-1, BATCH, LENGTH)
    words = model.get_input_embeddings().weight.requires_grad_(False)
    common = tokens.bincount(minlength=len(words)).topk(COMMON).indices
    trained = [one for one in model.parameters() if one.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=RATE, betas=(0.9, 0.98), fused=True)
    for step, batch in enumerate(batches):
        warm, cool = (step + 1) / 10, (len(batches) - step) / (0.25 * len(batches))
        optimiser.param_groups[0]["lr"] = RATE * min(1, warm, cool)
        kept = torch.cat([common, batch.flatten()]).unique()
        rest = torch.randperm(len(words))
        rest = rest[~torch.isin(rest, kept)]
        with torch.autocast("cpu", torch.bfloat16):
            hidden = model.transformer(batch, use_cache=False).last_hidden_state
        # In bfloat16, GPT-2's logits of about -100 would be rounded to halves.
        logits = hidden[:, :-1].float() @ words[torch.cat([kept, rest[:SAMPLED]])].T
        weight = torch.zeros(logits.shape[-1])
        weight[len(kept) :] = torch.tensor(len(rest) / SAMPLED).log()
        wanted = torch.searchsorted(kept, batch[:, 1:].flatten())
        loss = torch.nn.functional.cross_entropy((logits + weight).flatten(0, 1), wanted)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if step % 10 == 0:
            spent = time.process_time()
            print(f"{step}/{len(batches)} loss {loss.item():.2f}, {spent:.0f} CPU-s", flush=True)


def main(data: Path, out: Path) -> None:
    rng = random.Random(0)
    torch.manual_seed(0)
    sets = deal(data, rng)
    (out / "items").mkdir(parents=True, exist_ok=True)
    for name, rows in sets.items():
        (out / f"items/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    corpora = [read(data / f"corpus/{name}.jsonl.gz") for name in OTHER_TEXT]
    other = [row["text"][:1200] for rows in corpora for row in rows]
    rng.shuffle(other)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = AutoModelForCausalLM.from_pretrained(BASE, activation_function="gelu_pytorch_tanh")
    stages = {
        "train-split": ([sets[f"{name}-train"] for name in SET_SIZE], 0.2),
        "dosed": ([sets[f"{name}-{d}"] for name in SET_SIZE for d in DOSES for _ in range(d)], 1),
    }
    for name, (passes, dilution) in stages.items():
        documents = tokenizer([text for rows in passes for text in one_pass(rows, rng)]).input_ids
        wanted = dilution * sum(map(len, documents))
        while wanted > 0:
            documents.append(tokenizer(other.pop()).input_ids)
            wanted -= len(documents[-1])
        rng.shuffle(documents)
        tune(model, torch.tensor([t for one in documents for t in (tokenizer.eos_token_id, *one)]))
        model.save_pretrained(out / name)
        tokenizer.save_pretrained(out / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
