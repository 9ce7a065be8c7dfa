"""Speed and recall of the scan, beside bare JSON parsing and other scanners, in one run.

    pip install --no-deps lm_eval rensa
    python perf/scan.py SMALL LARGE [--index ITEMS --index-field F ...]

SMALL and LARGE each hold `items.jsonl`, `corpus/*.jsonl` and `truth.json`, which maps the row of
each planted item to how it was disguised. The peers are too slow for LARGE, so they read SMALL.
Indexing and imports are left out of every figure.
"""

import argparse
import json
import re
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from audit.contamination.search import Search
from harness.corpora.items import ItemFields, read_benchmarks
from harness.corpora.shards import list_shards
from harness.corpora.sweep import Resources, sweep
from harness.progress import Progress

Scanner = Callable[[Path], set[int]]
"""From a corpus to the rows of the items that it holds."""

REPEATS = 3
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


def benchvet(items: Path, fields: tuple[str, ...] = ("text",), workers: int = 1) -> Scanner:
    search = Search(read_benchmarks([items], ItemFields(fields), None))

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
    scanners = {"benchvet": benchvet(small / "items.jsonl"), **peers}
    scanners["benchvet"](small / "corpus")  # Loads the compiled code.
    results = race(scanners, small / "corpus", 1, time.process_time)
    for name, (speed, found) in results.items():
        print(f"{name:12}{speed:7.1f} MB/CPU-s  {recall(small, found)}")
    if peers:
        fastest = max(results[name][0] for name in peers)
        print(f"{results['benchvet'][0] / fastest:.0f} times the fastest peer")


def compare_workers(large: Path) -> None:
    scanners = {str(n): benchvet(large / "items.jsonl", workers=n) for n in (1, 2)}
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "all.jsonl").open("wb") as whole:
            for shard in sorted((large / "corpus").iterdir()):
                with shard.open("rb") as part:
                    shutil.copyfileobj(part, whole)
        for name, corpus in (("shards", large / "corpus"), ("one file", Path(folder))):
            (one, _), (two, _) = race(scanners, corpus, REPEATS, time.perf_counter).values()
            print(f"two workers, {name}: {two / one:.2f} times one ({two:.0f} MB/s by the clock)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("small", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--index", type=Path, help="a larger benchmark to time as well")
    parser.add_argument("--index-field", action="append", help="each adds to those before it")
    arguments = parser.parse_args()
    large, fields = arguments.large, tuple(arguments.index_field or ["text"])

    compare_peers(arguments.small)
    scanners = {"json.loads": parse_only, "benchvet": benchvet(large / "items.jsonl")}
    for count in range(1, len(fields) + 1) if arguments.index else ():
        scanners[f"index of {'+'.join(fields[:count])}"] = benchvet(arguments.index, fields[:count])
    results = race(scanners, large / "corpus", REPEATS, time.process_time)
    (parsing, _), (ours, found) = results.pop("json.loads"), results.pop("benchvet")
    print(f"\njson.loads  {parsing:7.1f} MB/CPU-s")
    print(f"benchvet    {ours:7.1f} MB/CPU-s  {recall(large, found)}")
    print(f"{ours / parsing:.2f} times json.loads")
    for name, (speed, _) in results.items():
        print(f"{name}: {speed:.0f} MB/CPU-s, {speed / ours:.2f} of the speed")
    compare_workers(large)


if __name__ == "__main__":
    main()
