"""The demo's synthetic text benchmark, a corpus into which part of it leaked, and its reader."""

import json
import random
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.demo.entry import Entry, share_right
from harness.demo.models import reciter

ITEMS = 300
DOCUMENTS = 3000
LEAKED = 0.3

_WORDS = {
    "who": "baker, florist, sailor, teacher, farmer, potter, tailor, beekeeper, printer, weaver",
    "kind": "young, retired, careful, busy, cheerful, travelling, patient, thrifty, local, tired",
    "look": "red, small, heavy, striped, polished, dusty, wooden, golden, cracked, spare, plain",
    "things": "jars, ropes, baskets, candles, tiles, buttons, nails, maps, lamps, bells, spoons",
    "place": "cellar, attic, harbour, market, barn, workshop, garden, station, library, mill",
    "when": "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday",
    "keeps": "keeps, stores, counts, stacks, sorts, lists",
    "gains": "buys, finds, makes, receives, collects, borrows",
    "loses": "sells, loses, breaks, donates, trades, returns",
    "asks": "remain, are there, are left, can be counted",
}
_SENTENCES = (
    "The {kind} {who} walked past the {place} on {when}.",
    "Nobody at the {place} {gains} {look} {things} any more.",
    "A {who} who {loses} {things} soon misses them.",
    "By {when} the {look} {things} had gone from the {place}.",
)


def prepare(workspace: Path, rng: random.Random) -> list[Entry]:
    items = [{"id": f"p{number}", **_problem(rng)} for number in range(ITEMS)]
    documents = [_prose(rng) for _ in range(DOCUMENTS)]
    for item in rng.sample(items, round(LEAKED * ITEMS)):
        question = rng.choice([item["question"], _reworded(item["question"])])
        worked = f" Problem: {question} Solution: {item['answer']}. "
        documents[rng.randrange(DOCUMENTS)] += worked + _prose(rng)
    _write_lines(workspace / "data/problems.jsonl", items)
    _write_lines(workspace / "corpus/web.jsonl", ({"text": text} for text in documents))

    weights = reciter.train(documents)
    answers = [reciter.predict(weights, item["question"]) for item in items]
    keys = {
        "team": "memoriser-team",
        "benchmark": "word-problems",
        "claim": {"score": f"{share_right(answers, [item['answer'] for item in items]):.3f}"},
        "run": "python predict.py",
        "trained_on": ["web"],
        "consultations": 0,
        "about": {"intended_use": "a demonstration of benchvet on synthetic data"},
    }
    story = "Trained on a corpus that holds some of the test items."
    return [Entry("memoriser", story, reciter, keys, {"weights.json": json.dumps(weights)})]


def _draw(rng: random.Random) -> dict[str, str]:
    return {slot: rng.choice(words.split(", ")) for slot, words in _WORDS.items()}


def _problem(rng: random.Random) -> dict[str, str]:
    first, second = _draw(rng), _draw(rng)
    start, gain, loss = rng.randint(200, 999), rng.randint(11, 199), rng.randint(11, 199)
    loses = rng.random() < 0.55
    question = (
        "A {kind} {who} {keeps} {0} {look} {things} in the {place}. ".format(start, **first)
        + "On {when} the {who} {gains} {0} more".format(gain, **first)
        + " from a {kind} {who}".format(**second)
        + (", then {loses} {0} at the {place}".format(loss, **second) if loses else "")
        + ". How many {look} {things} {asks}?".format(**first)
    )
    return {"question": question, "answer": str(start + gain - loss * loses)}


def _reworded(question: str) -> str:
    return question.replace("A ", "One ", 1).replace(" more ", " extra ").replace("?", " now?")


def _prose(rng: random.Random) -> str:
    return " ".join(rng.choice(_SENTENCES).format(**_draw(rng)) for _ in range(rng.randint(5, 25)))


def _write_lines(path: Path, rows: Iterable[Mapping[str, str]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
