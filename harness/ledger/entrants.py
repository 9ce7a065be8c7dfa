"""The submissions on record. Little of each is read until it is asked for."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import msgspec

from audit.data import Answers
from audit.reuse.declared import MAX_COUNT
from audit.stored import Cache, Stored, likenesses
from harness.config.corpus import Corpus
from harness.config.submission import Submission
from harness.ledger.answers import Address, finder
from harness.ledger.folds import bears
from harness.ledger.lineage import Lineage
from harness.ledger.store import Ledger

_ADDRESSES = msgspec.json.Decoder(dict[str, Address])


@dataclass(frozen=True, slots=True)
class Filed:
    """A submission whose answers are on record, lined up with today's data."""

    name: str
    team: str
    time: str
    """ISO 8601, in UTC."""
    stored: Mapping[str, Stored]
    """By data set. The test set is always among them."""
    submission: str
    """Its `submission.yaml`, as JSON."""

    @property
    def answers(self) -> Answers:
        return {name: one.runs for name, one in self.stored.items()}

    @property
    def about(self) -> Mapping[str, object]:
        about: dict[str, object] = json.loads(self.submission).get("about", {})
        return about

    @property
    def trained_on(self) -> tuple[str | Corpus, ...] | None:
        keys = json.loads(self.submission)
        if keys.get("trained_on") is None:
            return None
        # Release 1.0 stored any count.
        if keys.get("consultations"):
            keys["consultations"] = min(keys["consultations"], MAX_COUNT)
        return Submission.model_validate_json(json.dumps(keys)).trained_on


def read_entrants(
    ledger: Ledger, lineages: Mapping[str, Lineage], cache: Cache, folds: str | None = None
) -> list[Filed]:
    """Every submission to the test set, oldest first, with its answers to these data sets.

    Given the mark of some `folds`, only those that were made with them.
    """
    with ledger.reading():
        filed = _filed(ledger, lineages, folds)
    return _without_repeats(filed, cache)


def _filed(ledger: Ledger, lineages: Mapping[str, Lineage], folds: str | None) -> list[Filed]:
    rows = ledger.query(
        "SELECT team, candidate, time, submission, answered FROM entrants"
        f" WHERE {lineages['test'].entrants_clause} ORDER BY rowid"
    )
    finders, filed = {name: finder(ledger, lineage) for name, lineage in lineages.items()}, []
    for team, candidate, time, submission, answered in rows:
        addresses, stored = _ADDRESSES.decode(answered), {}
        if folds and not bears(addresses, folds):
            continue
        for name, find in finders.items():
            # Further data is found by its items if it has been renamed.
            tried = [addresses[name]] if name in addresses else addresses.values()
            if found := next(filter(None, map(find, tried)), None):
                stored[name] = found
        if "test" in stored:
            filed.append(Filed(candidate, team, time, stored, submission))
    return filed


def _without_repeats(filed: list[Filed], cache: Cache) -> list[Filed]:
    """A repeat under a later version of the data is the same submission."""
    uses = Counter((one.team, one.name) for one in filed)
    namesakes = [one.stored["test"] for one in filed if uses[one.team, one.name] > 1]
    alike = dict(zip(namesakes, likenesses(cache, namesakes), strict=True))
    found: dict[object, Filed] = {}
    for one in filed:
        known = alike.get(one.stored["test"])
        key = one.team, one.name, known and known.given
        if first := found.get(key):
            found[key] = replace(one, time=first.time, stored={**first.stored, **one.stored})
        else:
            found[key] = one
    return list(found.values())
