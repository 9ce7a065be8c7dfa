import json
import random

import pytest


class Library:
    """Synthetic items, and documents of which some hold one."""

    def __init__(self, folder):
        self.folder, self.rng = folder, random.Random(0)
        self.items = [f"Né {self.words(24)}" for _ in range(40)]
        self.write("items.jsonl", self.lines(self.items))

    def words(self, count):
        return " ".join("".join(self.rng.choices("bcdfghjklmnp", k=6)) for _ in range(count))

    def documents(self, rows, padding=20):
        return [f'“{self.words(padding)}”, "😀"\n{self.items[row]} {self.words(5)}' for row in rows]

    @staticmethod
    def lines(texts, field="text", **options):
        return "".join(json.dumps({field: text}, **options) + "\n" for text in texts).encode()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    @staticmethod
    def found(report):
        return [row for row, item in enumerate(report["items"]) if item["matches"]]


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)


@pytest.fixture
def scan(cli):
    """The report on `items.jsonl`, where the command ends with the expected status."""

    def run(*arguments, status=0):
        outcome = cli("scan", "items.jsonl", *arguments, "--json")
        assert outcome.status == status, outcome.stderr
        return outcome.stderr if status == 2 else outcome.json

    return run
