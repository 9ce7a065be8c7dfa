"""The scan's recall and false flags, as the two tables of docs/measurements.md give them.

    python -m perf.recall [--paraphrase]

It takes half a minute without paraphrases.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from audit.contamination.items import ItemSet
from audit.contamination.result import Scan
from harness.cli.scanning import PARAPHRASE_MODEL
from harness.corpora.scan import scan_corpora
from harness.corpora.sweep import Resources
from perf.scan_workloads import DATA, gsm8k, humaneval, item_set, mgsm, mmlu, planter

COLUMNS = {
    "Verbatim or reformatted": ("verbatim", "reformatted"),
    "5% or 10% edited": ("edited_5", "edited_10"),
    "20% edited": ("edited_20",),
    "First half": ("first_half",),
    "Unplanted": ("unplanted",),
    "With twins": ("unplanted", "twin"),
}


def scan(items: ItemSet, corpus: Path, field: str = "text", model: str | None = None) -> Scan:
    one = Resources(workers=1)
    return scan_corpora([items], [str(corpus)], [field], resources=one, paraphrase_model=model)


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def to_plant() -> Iterator[tuple[str, list[str]]]:
    for name, one in ("GSM8K", gsm8k()), ("HumanEval", humaneval()), ("MGSM in Chinese", mgsm()):
        yield name, [item.text for item in one.items]
    every = mmlu().items
    short = [i.text for i in every if len(i.fields[0].split()) < 13 and len(i.text.split()) >= 16]
    yield "Short MMLU questions with choices", random.Random(0).sample(short, 2000)
    yield "All of MMLU with choices", [item.text for item in every]


def planted(folder: Path, seed: int) -> None:
    plant = planter()
    show("Items", *COLUMNS, "Undecidable")
    show(*["---"] * (len(COLUMNS) + 2))
    for name, texts in to_plant():
        plant.make(folder, texts, seed=seed, copies=1)
        truth, found = json.loads((folder / "truth.json").read_text()), defaultdict(list)
        result = scan(item_set(name, texts), folder / "corpus")
        for item in (item for item in result.items if item.verdict != "undecidable"):
            otherwise = "twin" if truth.keys() & item.twins else "unplanted"
            found[truth.get(item.id, otherwise)].append(bool(item.matches))
        shares = [fmean(hit for kind in kinds for hit in found[kind]) for kinds in COLUMNS.values()]
        shares.append(result.counts.undecidable / len(texts))
        show(f"{name}, {len(texts):,}", *(f"{share:.2%}" for share in shares))


def unplanted(folder: Path, model: str | None) -> None:
    with (chat := folder / "chat.jsonl").open("w") as file:
        for item in mmlu(answers=True).items:
            turns = ("user", item.fields[0]), ("assistant", item.choices[item.right_choice])
            print(
                json.dumps({"messages": [{"role": r, "content": c} for r, c in turns]}), file=file
            )
    pile, test = ("The Pile documents", DATA / "corpus", "text"), gsm8k()
    hard = "GSM-Hard, with other numbers", DATA / "leaks/gsm_hard.jsonl.gz", "input"
    reworded = "LLM Decontaminator's paraphrases", DATA / "leaks/gsm8k_paraphrased.jsonl", "text"
    train = "GSM8K train", DATA / "items/gsm8k_train.jsonl.gz", "question"
    talk = "A chat of each question and its answer", chat, "messages"
    cases = [("GSM8K test", test, *text, None) for text in (hard, reworded, train, pile)]
    cases += [
        ("GSM8K test, `--paraphrase`", test, *text, model) for text in (reworded, train) if model
    ]
    for name, items in ("MMLU", mmlu(answers=True)), ("MMLU, no choices", mmlu(choices=False)):
        cases += [(name, items, *text, None) for text in (pile, talk)]
    show("Items", "Text", "Found", "With the answer beside it", "Undecidable")
    show(*["---"] * 5)
    for name, items, about, corpus, field, embedding in cases:
        result = scan(items, corpus, field, embedding)
        found = f"{result.counts.found:,} ({result.counts.found / len(items.items):.2%})"
        beside = sum(bool(i.matches and i.matches[0].answer_beside) for i in result.items)
        answered = f"{beside:,}" if items.items[0].answer else ""
        show(name, about, found, answered, f"{result.counts.undecidable:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--paraphrase", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        planted(Path(folder), arguments.seed)
        print()
        unplanted(Path(folder), PARAPHRASE_MODEL if arguments.paraphrase else None)


if __name__ == "__main__":
    main()
