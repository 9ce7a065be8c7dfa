"""Every submission's predictions, stored by item so that they outlive the file's order."""

import hashlib
import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import msgspec

from audit.metrics.predictions import Predictions
from audit.reuse.declared import MAX_COUNT
from harness.case import Entrant
from harness.config.submission import Submission
from harness.ledger.lineage import Lineage
from harness.ledger.store import Ledger

T = TypeVar("T")
Runs = tuple[Predictions, ...]
Address = tuple[str, str]
"""A version of a data set, and the digest of predictions for it."""


@dataclass(frozen=True)
class Packed:
    """One submission's runs on one data set, in the order of the items' keys."""

    keys: list[str]
    runs: Runs
    digest: str


def pack(keys: Sequence[str], runs: Runs, *, scores_follow: bool) -> Packed:
    """`scores_follow` says that item scores come from the labels, so that no digest covers them."""
    order = sorted(range(len(keys)), key=keys.__getitem__)
    ordered = tuple(_rearranged(run, order) for run in runs)
    digests = sorted(
        (Predictions(run.values, run.probabilities) if scores_follow else run).digest
        for run in ordered
    )
    # Seeds that all agree show no more than one of them does.
    distinct = digests if len(set(digests)) > 1 else digests[:1]
    digest = hashlib.sha256("".join(distinct).encode()).hexdigest()
    return Packed([keys[row] for row in order], ordered, digest)


def store(ledger: Ledger, lineage: Lineage, packed: Packed) -> Address:
    name = lineage.today.name
    ledger.query("INSERT OR IGNORE INTO item_keys VALUES (?, ?)", name, " ".join(packed.keys))
    body = zlib.compress(msgspec.json.encode(packed.runs), 1)
    ledger.query("REPLACE INTO answers VALUES (?, ?, ?)", name, packed.digest, body)
    return name, packed.digest


def file_entrant(
    ledger: Ledger, team: str, submission: Submission, time: str, answered: Mapping[str, Address]
) -> None:
    """A repeat keeps its first time, and gains any data sets that it had not answered."""
    ledger.query(
        """INSERT INTO entrants VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (items, key, team, candidate) DO UPDATE SET
        submission = excluded.submission, answered = json_patch(answered, excluded.answered)""",
        *answered["test"],
        team,
        submission.name,
        time,
        submission.model_dump_json(exclude_unset=True),
        json.dumps(answered),
    )


def read_entrants(ledger: Ledger, lineages: Mapping[str, Lineage]) -> list[Entrant]:
    """Every submission to the test set, oldest first, with its answers to these data sets."""
    readers = {name: reader(ledger, lineage) for name, lineage in lineages.items()}
    found: dict[object, Entrant] = {}
    for team, candidate, time, submission, answered in ledger.query(
        "SELECT team, candidate, time, submission, answered FROM entrants"
        f" WHERE {lineages['test'].entrants_clause} ORDER BY rowid"
    ):
        addresses = msgspec.json.decode(answered, type=dict[str, Address])
        answers = {}
        for name, read in readers.items():
            # Further data is found by its items if it has been renamed.
            tried = [addresses[name]] if name in addresses else addresses.values()
            if runs := next(filter(None, map(read, tried)), None):
                answers[name] = runs
        if "test" in answers:
            # A repeat under a later version of the data is the same submission.
            given = frozenset((run.values, run.probabilities) for run in answers["test"])
            entrant = Entrant(candidate, team, time, answers, _submission(submission))
            first = found.get((team, candidate, given), entrant)
            merged = {**first.answers, **answers}
            found[team, candidate, given] = replace(entrant, time=first.time, answers=merged)
    return list(found.values())


def _submission(stored: str) -> Submission:
    keys = json.loads(stored)
    # Release 1.0 stored any count.
    if keys.get("consultations"):
        keys["consultations"] = min(keys["consultations"], MAX_COUNT)
    return Submission.model_validate_json(json.dumps(keys))


def reader(ledger: Ledger, lineage: Lineage) -> Callable[[Address], Runs | None]:
    """Reads stored runs in today's order. An item that was added since is unanswered."""
    positions = {}
    for name, keys in lineage.keys.items():
        for (stored,) in ledger.query("SELECT keys FROM item_keys WHERE items = ?", name):
            place = {key: index for index, key in enumerate(stored.split())}
            positions[name] = [place.get(key, -1) for key in keys]

    def read(address: Address) -> Runs | None:
        found = address[0] in positions and ledger.query(
            "SELECT runs FROM answers WHERE items = ? AND key = ?", *address
        )
        if not found:
            return None
        runs = msgspec.json.decode(zlib.decompress(found[0][0]), type=Runs)
        return tuple(_rearranged(run, positions[address[0]]) for run in runs)

    return read


def _rearranged(run: Predictions, positions: Sequence[int]) -> Predictions:
    def pick(cells: tuple[T | None, ...]) -> tuple[T | None, ...]:
        # Position -1 lands on the None.
        padded = (*cells, None)
        return tuple([padded[position] for position in positions])

    return Predictions(
        pick(run.values),
        run.probabilities and pick(run.probabilities),
        run.item_scores and pick(run.item_scores),
    )
