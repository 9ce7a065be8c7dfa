"""Every submission's predictions, stored by item so that they outlive the file's order."""

import hashlib
import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import msgspec

from audit.metrics.predictions import Predictions
from audit.stored import Stored
from harness.config.submission import Submission
from harness.ledger.lineage import Lineage
from harness.ledger.store import Ledger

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
    ordered = tuple(run.take(order) for run in runs)
    digests = sorted((run.unscored if scores_follow else run).digest for run in ordered)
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


def finder(ledger: Ledger, lineage: Lineage) -> Callable[[Address], Stored | None]:
    """Finds stored runs, to be read in today's order. An item added since is unanswered."""
    orders = {}
    for name, keys in lineage.keys.items():
        for (stored,) in ledger.query("SELECT keys FROM item_keys WHERE items = ?", name):
            place = {key: index for index, key in enumerate(stored.split())}
            positions = [place.get(key, -1) for key in keys]
            orders[name] = positions, hashlib.sha256(msgspec.json.encode(positions)).digest()

    def find(address: Address) -> Stored | None:
        found = address[0] in orders and ledger.query(
            "SELECT runs FROM answers WHERE items = ? AND key = ?", *address
        )
        if not found:
            return None
        body, (positions, order) = found[0][0], orders[address[0]]
        # The address will not do: it leaves out a scorer's scores, and seeds that agree.
        return Stored(hashlib.sha256(order + body).digest(), partial(_unpacked, body, positions))

    return find


def reader(ledger: Ledger, lineage: Lineage) -> Callable[[Address], Runs | None]:
    find = finder(ledger, lineage)
    return lambda address: found.runs if (found := find(address)) else None


def _unpacked(body: bytes, positions: Sequence[int]) -> Runs:
    runs = msgspec.json.decode(zlib.decompress(body), type=Runs)
    return tuple(run.take(positions) for run in runs)
