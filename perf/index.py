"""Recall and requests of `scan --index`, beside a scan of the same text.

    python perf/index.py WORKLOAD [--index WHERE] [--crowd N]

WORKLOAD holds `items.jsonl`, `corpus/` and `truth.json`, which maps the row of each planted item to
how it was disguised. Without --index, one is built. --crowd imitates a far larger index for the
first N items: their phrases are strewn through the text, and a query may return few places.
"""

import argparse
import json
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from audit.contamination.items import ItemSet
from audit.contamination.result import FOUND, Scan
from harness.corpora.items import ItemFields, read_benchmarks
from harness.corpora.scan import scan_corpora
from harness.corpora.sweep import Resources
from harness.indexes import queries
from harness.indexes.build import build_index
from harness.indexes.lookup import scan_index
from harness.progress import Progress

CROWDED_PLACES, MOST_COPIES = 100, 300


def strew(items: ItemSet, path: Path) -> None:
    """Three in five of each item's five-word phrases, and one in ten of its eight-word ones.

    Most stand in a few documents, and some in three times as many as a query can return.
    """
    rng, texts = random.Random(0), []
    for item in items.items:
        words = item.text.split()
        for length, share in ((5, 0.6), (8, 0.1)):
            for start in range(len(words) - length + 1):
                copies = int(MOST_COPIES ** rng.random() ** 3) * (rng.random() < share)
                texts += [f"So {' '.join(words[start : start + length])} too."] * copies
    rng.shuffle(texts)
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def recall(scan: Scan, truth: dict[str, str]) -> dict[str, str]:
    found = defaultdict(list)
    for item in scan.items:
        found[truth.get(item.id, "not planted")].append(item.verdict in FOUND)
    return {kind: f"{sum(hits)} of {len(hits)}" for kind, hits in sorted(found.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workload", type=Path)
    parser.add_argument("--index")
    parser.add_argument("--crowd", type=int, default=0)
    args = parser.parse_args()
    (items,) = read_benchmarks([args.workload / "items.jsonl"], ItemFields(), None)
    truth = json.loads((args.workload / "truth.json").read_text())
    corpora = [str(args.workload / "corpus")]
    with tempfile.TemporaryDirectory() as scratch:
        if args.crowd:
            items = ItemSet(items.name, items.items[: args.crowd])
            strew(items, decoys := Path(scratch, "decoys.jsonl"))
            corpora.append(str(decoys))
            queries.MOST_PLACES = CROWDED_PLACES
        if not (where := args.index):
            made = build_index(corpora, ["text"], Path(where := f"{scratch}/index"), workers=1)
            print(f"{made.bytes / 1e6:.1f} MB of text, {made.index_bytes / 1e6:.1f} MB of index")
        read = scan_corpora([items], corpora, resources=Resources(workers=1))
        began = time.process_time()
        asked = scan_index([items], where, Resources(), Progress())
        spent = time.process_time() - began
    by_scan = recall(read, truth)
    for kind, by_index in recall(asked, truth).items():
        print(f"{kind:12} index {by_index:14} scan {by_scan[kind]}")
    pairs = [(a, b) for a, b in zip(asked.items, read.items, strict=True) if a.matches]
    same = sum((a.verdict, a.overlap) == (b.verdict, b.overlap) for a, b in pairs)
    print(f"the scan's verdict and overlap for {same} of the {len(pairs)} found")
    print(f"undecidable: index {asked.counts.undecidable}, scan {read.counts.undecidable}")
    print(f"unchecked: {asked.counts.unchecked}")
    print(
        f"{asked.index.requests / len(asked.items):.2f} requests an item, {spent:.1f} CPU-seconds"
    )


if __name__ == "__main__":
    main()
