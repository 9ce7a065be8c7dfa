import json
import random
from pathlib import Path

import pytest

from harness.indexes.build import build_index

ITEMS = 60


def lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


class Shelf:
    """Items, a corpus that holds some of them in awkward places, and its index of bytes."""

    def __init__(self, folder):
        self.folder, self.rng = folder, random.Random(0)
        self.items = items = [f"{self.words(30).capitalize()}?" for _ in range(ITEMS)]
        items[4] = f"If {self.words(3)} AND {self.words(6)} OR NOT {self.words(6)} \\x41 OR"
        items[5] = "".join(self.rng.choices("".join(map(chr, range(0x4E00, 0x5000))), k=60))
        items[6] = self.words(3000)
        items[7] = f"{self.words(14)}\r\n\r\n{self.words(9)}.  {self.words(9)}"
        items[8] = self.words(8)
        edited = [word if n % 10 else "river" for n, word in enumerate(items[1].split())]
        self.documents = [
            items[0],
            f"Q:\n{' '.join(edited)}",
            f'{self.words(9)} "{" ".join(items[2].split()[15:])}"',
            f"{'é ' * 20_000}{items[3]} {self.words(3000)}",
            *(f"{self.words(5)}:\n{item}\n{self.words(5)}" for item in items[4:9]),
            items[9].upper(),
            *items[10:30],
        ]
        self.planted = [*range(9), *range(10, 30)]
        (folder / "items.jsonl").write_text(lines(items))
        (folder / "web.jsonl").write_text(lines(self.documents))
        # The engine reads words in a path, and the indexer gives paths to a shell.
        self.index = folder / "stable; tokenized index"
        build_index([str(folder / "web.jsonl")], ["text"], self.index, workers=1)

    def words(self, count):
        return " ".join("".join(self.rng.choices("bcdfghjklmnp", k=6)) for _ in range(count))

    @staticmethod
    def rows(report, *verdicts):
        wanted = verdicts or ("verbatim", "edited", "partial")
        return [row for row, item in enumerate(report["items"]) if item["verdict"] in wanted]


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    return Shelf(tmp_path_factory.mktemp("shelf"))


@pytest.fixture
def look_up(cli, shelf):
    def run(where, *arguments, status=0):
        outcome = cli("scan", shelf.folder / "items.jsonl", "--index", where, *arguments, "--json")
        assert outcome.status == status, outcome.stderr
        return outcome.stderr if status == 2 else outcome.json

    return run


@pytest.fixture
def write_lines(tmp_path):
    return lambda name, texts: Path(tmp_path, name).write_text(lines(texts))
