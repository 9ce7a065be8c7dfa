"""The scan's speed: beside bare JSON parsing, beside other scanners, and as a whole command.

    pip install --no-deps lm_eval rensa
    python -m perf.scan [parsing] [peers] [workers] [commands]

Half of GSM8K is planted in the Pile documents, which are 40 MB, and in 1 GB of them repeated.
Only `commands` counts imports and indexing.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from audit.contamination.items import ItemSet
from audit.contamination.search import Search
from harness.corpora.shards import list_shards
from harness.corpora.sweep import Resources, sweep
from harness.progress import Progress
from perf.scan_workloads import every_set, gsm8k, many_sets, mmlu, planter

Scanner = Callable[[Path], set[int]]
"""From a corpus to the rows of the items that it holds."""

REPEATS = 3
COPIES = 26
MANY = 250_000
PERMUTATIONS = 128
WINDOW = 64


def documents(corpus: Path) -> Iterator[str]:
    for shard in sorted(corpus.iterdir()):
        with shard.open("rb") as lines:
            yield from (json.loads(line)["text"] for line in lines)


def word_shingles(words: list[str]) -> list[str]:
    return [" ".join(words[i : i + 3]) for i in range(len(words) - 2)]


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def parse_only(corpus: Path) -> set[int]:
    for _ in documents(corpus):
        pass
    return set()


def benchvet(items: list[ItemSet], workers: int = 1) -> Scanner:
    search = Search(items)

    def scan(corpus: Path) -> set[int]:
        # An empty cache, so that the cost of hashing and storing is counted.
        with tempfile.TemporaryDirectory() as cache:
            listing, resources = list_shards(str(corpus)), Resources(Path(cache), workers)
            return set(sweep(search, "", listing, ["text"], resources, Progress()).matches)

    return scan


def lm_eval(items: list[str]) -> Scanner:
    from lm_eval.decontamination.janitor import Janitor, word_ngrams

    normalise = Janitor().normalize_string
    rows = defaultdict(set)
    for row, item in enumerate(items):
        for gram in word_ngrams(normalise(item), 13):
            rows[gram].add(row)
    return lambda corpus: {
        row
        for text in documents(corpus)
        for gram in word_ngrams(normalise(text), 13)
        if gram in rows
        for row in rows[gram]
    }


def datasketch(items: list[str]) -> Scanner:
    """Whole documents, as it is used to remove duplicates."""
    from datasketch import MinHash, MinHashLSH

    empty, index = MinHash(PERMUTATIONS), MinHashLSH(0.5, PERMUTATIONS)

    def signature(text: str) -> MinHash:
        sketch = empty.copy()
        sketch.update_batch([shingle.encode() for shingle in word_shingles(words_of(text))])
        return sketch

    for row, item in enumerate(items):
        index.insert(row, signature(item))
    return lambda corpus: {
        row for text in documents(corpus) for row in index.query(signature(text))
    }


def rensa(items: list[str]) -> Scanner:
    """Windows about an item long that overlap by half, since whole documents find nothing."""
    from rensa import RMinHash, RMinHashLSH

    index = RMinHashLSH(0.3, PERMUTATIONS, PERMUTATIONS // 2)

    def signature(shingles: list[str]) -> RMinHash:
        sketch = RMinHash(PERMUTATIONS, 0)
        sketch.update(shingles)
        return sketch

    known = [signature(word_shingles(words_of(item))) for item in items]
    for row, sketch in enumerate(known):
        index.insert(row, sketch)

    def scan(corpus: Path) -> set[int]:
        found = set()
        for text in documents(corpus):
            shingles = word_shingles(words_of(text))
            for start in range(0, len(shingles), WINDOW // 2):
                window = signature(shingles[start : start + WINDOW])
                found |= {row for row in index.query(window) if known[row].jaccard(window) >= 0.2}
        return found

    return scan


def race(
    scanners: dict[str, Scanner], corpus: Path, repeats: int, clock: Callable[[], float]
) -> dict[str, tuple[float, set[int]]]:
    """Each one's best MB a second, and what it found. They take turns, to share any noise."""
    size = sum(shard.stat().st_size for shard in corpus.iterdir()) / 1e6
    results = {name: (0.0, set()) for name in scanners}
    for _ in range(repeats):
        for name, scanner in scanners.items():
            began = clock()
            found = scanner(corpus)
            results[name] = max(results[name][0], size / (clock() - began)), found
    return results


def recall(planted: Path, found: set[int]) -> str:
    truth = json.loads((planted / "truth.json").read_text())
    kinds = defaultdict(list)
    for row in range(len((planted / "items.jsonl").read_bytes().splitlines())):
        kinds[truth.get(str(row), "unplanted")].append(row in found)
    return "  ".join(f"{kind} {sum(hit) / len(hit):.1%}" for kind, hit in sorted(kinds.items()))


def compare_peers(small: Path) -> None:
    items = [json.loads(line)["text"] for line in (small / "items.jsonl").read_bytes().splitlines()]
    peers = {}
    for peer in (lm_eval, datasketch, rensa):
        try:
            peers[peer.__name__] = peer(items)
        except ImportError:
            print(f"{peer.__name__} is not installed, and is left out.")
    scanners = {"benchvet": benchvet([gsm8k()]), **peers}
    scanners["benchvet"](small / "corpus")  # Loads the compiled code.
    results = race(scanners, small / "corpus", 1, time.process_time)
    for name, (speed, found) in results.items():
        print(f"{name:12}{speed:7.1f} MB/CPU-s  {recall(small, found)}")
    if peers:
        fastest = max(results[name][0] for name in peers)
        print(f"{results['benchvet'][0] / fastest:.0f} times the fastest peer")


def compare_workers(large: Path) -> None:
    scanners = {str(n): benchvet([gsm8k()], workers=n) for n in (1, 2)}
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "all.jsonl").open("wb") as whole:
            for shard in sorted((large / "corpus").iterdir()):
                with shard.open("rb") as part:
                    shutil.copyfileobj(part, whole)
        for name, corpus in (("shards", large / "corpus"), ("one file", Path(folder))):
            (one, _), (two, _) = race(scanners, corpus, REPEATS, time.perf_counter).values()
            print(f"two workers, {name}: {two / one:.2f} times one ({two:.0f} MB/s by the clock)")


def compare_parsing(large: Path) -> None:
    sets = {
        "GSM8K": [gsm8k()],
        "MMLU with choices": [mmlu()],
        "all six sets": every_set(),
        "those and imitations": many_sets(MANY),
    }
    scanners = {"json.loads": parse_only} | {name: benchvet(own) for name, own in sets.items()}
    results = race(scanners, large / "corpus", REPEATS, time.process_time)
    parsing, _ = results.pop("json.loads")
    print(f"json.loads: {parsing:.0f} MB/CPU-s")
    for name, (speed, _) in results.items():
        size = sum(len(one.items) for one in sets[name])
        print(f"{name}, {size:,} items: {speed:.0f} MB/CPU-s, {speed / parsing:.2f} of json.loads")


# A child's peak memory starts from its parent's, so each command is run by a small process.
_TIMER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def time_command(name: str, *arguments: object, repeats: int = 1) -> None:
    command = [sys.executable, "-m", "harness", *map(str, arguments), "--workers", "1"]
    runs = [
        subprocess.check_output([sys.executable, "-c", _TIMER, *command]) for _ in range(repeats)
    ]
    status, seconds, peak = min(tuple(map(float, run.split())) for run in runs)
    assert not status, command
    print(f"{name}: {seconds:.2f} CPU-s, {peak * 1024 / 1e6:,.0f} MB at most", flush=True)


def time_commands(small: Path, large: Path) -> None:
    def saved(name: str, sets: list[ItemSet]) -> list[object]:
        rows = ({"text": i.fields[0], "choices": i.choices} for one in sets for i in one.items)
        (path := small / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return [path, "--item-field", "text", "--item-field", "choices", "--no-cache"]

    items, text = small / "items.jsonl", small / "corpus"
    time_command("GSM8K, 5 MB", "scan", items, text / "00.jsonl", "--no-cache", repeats=REPEATS)
    time_command("GSM8K, 40 MB", "scan", items, text, "--no-cache", repeats=REPEATS)
    time_command("GSM8K, 1 GB", "scan", items, large / "corpus", "--no-cache")
    time_command("clean GSM8K, 1 GB", "clean", items, large / "corpus", "--out", large / "out")
    time_command("MMLU with choices, 40 MB", "scan", *saved("mmlu.jsonl", [mmlu()]), text)
    time_command("250,000 in one file, 40 MB", "scan", *saved("many.jsonl", many_sets(MANY)), text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help="parsing, peers, workers or commands")
    parts = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as folder:
        small, large, plant = Path(folder, "small"), Path(folder, "large"), planter()
        for out, copies in (small, 1), (large, COPIES):
            plant.make(out, [item.text for item in gsm8k().items], seed=0, copies=copies)
        measures = {
            "parsing": lambda: compare_parsing(large),
            "peers": lambda: compare_peers(small),
            "workers": lambda: compare_workers(large),
            "commands": lambda: time_commands(small, large),
        }
        for part in parts or measures:
            measures[part]()


if __name__ == "__main__":
    main()
