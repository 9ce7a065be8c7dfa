"""Reads a version that release 1.0 recorded, under which several benchmarks may have merged.

That release knew a data set by its input cells alone. The chain cannot be rewritten, so each
benchmark passes over the entries that are shown to be another task's, and counts all the rest.
"""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from audit.reuse.identity import same_items
from harness.config.project import Project
from harness.ledger.entry import Entry
from harness.ledger.items import Keys, Version, may_be_renamed, shared
from harness.ledger.snapshots import Snapshot, configured_keys, kept_snapshots
from harness.ledger.store import Ledger


@dataclass
class Foreign:
    """What is another task's, though it is filed under a version of this one."""

    entries: set[int] = field(default_factory=set)
    entrants: set[int] = field(default_factory=set)
    versions: set[str] = field(default_factory=set)


class _Audit(NamedTuple):
    rowid: int
    benchmark: str
    split: str
    team: str
    candidate: str
    key: str
    declared: bool


@dataclass
class SharedVersion:
    ledger: Ledger
    project: Project
    old: Version
    keys: Keys
    today: Version

    def paired_keys(self) -> list[str] | None:
        """Today's rows under the old version, if it holds them."""
        own = self._snapshot(self.today.benchmark, self.today.split)
        tried = [self._former(snapshot) for snapshot in self._snapshots if snapshot.former]
        if not (own and own.former):
            tried.insert(0, self.keys.under(self.old))
        held = (k for k in tried if same_items(shared(self.old, k), self.old.n, self.today.n))
        paired = next(held, None)
        if paired and not own:
            # The first sight of it fixes which files and labels it stood for.
            former = zip(self.keys.under(self.today), paired, strict=True)
            taken = Snapshot.of(self.keys, self.today)
            taken = taken.model_copy(
                update={"former": dict(former) if self.today.by_content else {}}
            )
            taken.keep(self.ledger, self.old.name)
            self._snapshots.append(taken)
        return paired

    def may_be_renamed(self) -> bool:
        unseen = self._snapshot(self.today.benchmark, self.today.split) is None
        return unseen and any(self._renamed(name, self.today) for name, _ in self._users)

    def set_apart(self, foreign: Foreign) -> None:
        others = {name for name, split in self._users if self._is_other(name, split)}
        if not others:
            return
        if self.old.benchmark in others:
            foreign.versions.add(self.old.name)
        theirs = [audit for audit in self._audits if audit.benchmark in others]
        ours = [audit for audit in self._audits if audit.benchmark not in others]
        foreign.entrants.update(audit.rowid for audit in theirs if audit.split == "test")

        entries = self.ledger.entries("kind != 'items' AND items = ?", self.old.name)
        # The same predictions made one look, even if both benchmarks were sent them.
        looks = {(a.team, a.key) for a in theirs} - {(a.team, a.key) for a in ours}
        first: dict[object, object] = {}
        for entry in entries:
            run = entry.detail.get("fingerprint")
            if first.setdefault((entry.team, entry.key, entry.candidate), run) != run:
                looks.discard((entry.team or "", entry.key or ""))
        # A smaller declaration was not written down after a larger one.
        declared = {a.team for a in theirs if a.declared} - {a.team for a in ours if a.declared}
        opened = any(e.kind == "unseal" and e.detail["benchmark"] in others for e in entries)

        def is_theirs(entry: Entry) -> bool:
            if entry.kind == "plan":
                return entry.detail["plan"]["benchmark"] in others
            if entry.kind == "declared":
                return entry.team in declared
            if "unseal" in (entry.kind, entry.source):
                return opened
            return entry.source == "audit" and (entry.team, entry.key) in looks

        foreign.entries.update(entry.number for entry in entries if is_theirs(entry))

    def _is_other(self, name: str, split: str) -> bool:
        snapshot = self._snapshot(name, split)
        unseen = snapshot is None and name != self.today.benchmark
        if unseen and (keys := configured_keys(self.project, name, split)):
            version = keys.describe(name, ())
            if shared(self.old, keys.under(self.old)) or self._renamed(name, version):
                snapshot = Snapshot.of(keys, version)
        if snapshot is None:
            return False
        other_files = snapshot.version.by_content and self.today.by_content
        if other_files and snapshot.labels.keys().isdisjoint(self.keys.under(snapshot.version)):
            return True
        return not snapshot.same_task(self.keys, self.today, self.project)

    def _renamed(self, name: str, now: Version) -> bool:
        return may_be_renamed(self.old.model_copy(update={"benchmark": name}), now, self.project)

    def _former(self, snapshot: Snapshot) -> list[str]:
        return [snapshot.former.get(key, key) for key in self.keys.under(snapshot.version)]

    def _snapshot(self, name: str, split: str) -> Snapshot | None:
        found = (
            s for s in self._snapshots if (s.version.benchmark, s.version.split) == (name, split)
        )
        return next(found, None)

    @cached_property
    def _snapshots(self) -> list[Snapshot]:
        return kept_snapshots(self.ledger, self.old.name)

    @cached_property
    def _users(self) -> set[tuple[str, str]]:
        """The benchmarks, and their splits, that are known to have been filed under it."""
        plans = self.ledger.entries("kind = 'plan' AND items = ?", self.old.name)
        return {
            (self.old.benchmark, self.old.split),
            *((audit.benchmark, audit.split) for audit in self._audits),
            *((entry.detail["plan"]["benchmark"], "test") for entry in plans),
        }

    @cached_property
    def _audits(self) -> list[_Audit]:
        return [
            _Audit(rowid, sent["benchmark"], split, team, name, key, declared)
            for rowid, team, name, submission, answered in self.ledger.query(
                "SELECT rowid, team, candidate, submission, answered FROM entrants"
            )
            for split, (items, key) in json.loads(answered).items()
            if items == self.old.name
            for sent in [json.loads(submission)]
            for declared in [sent.get("consultations") is not None]
        ]
