"""Looks that were taken outside an audit: told by hand, or imported from another tool."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from audit.metrics.catalogue import METRICS
from audit.reuse.result import ChainHead, Revealed
from audit.values import Value
from harness.config.fields import suggestion
from harness.config.project import Project
from harness.errors import InputError
from harness.formats.histories import History
from harness.ledger.counts import tally
from harness.ledger.entry import Entry, timestamp
from harness.ledger.items import short_hash
from harness.ledger.lineage import Lineage, trace_split
from harness.ledger.reserve import sealed_splits
from harness.ledger.store import Ledger, open_ledger


class Recorded(Value):
    """What a command added to the ledger."""

    source: str
    added: int
    """Looks, or entries where the source is an exported ledger."""
    already_recorded: int = 0
    consultations: dict[str, int] = {}
    """Each team's looks, now that these are in."""
    lower_bound: bool = False
    """The source drops looks, so there were probably more."""
    remarks: tuple[str, ...] = ()
    ledger: ChainHead


def chosen_benchmark(project: Project, name: str | None) -> str:
    known = list(project.config.benchmarks)
    if name is None and len(known) > 1:
        raise InputError(project.path, f"has several benchmarks. Name one of: {', '.join(known)}.")
    return name or known[0]


@contextmanager
def recording(project: Project, name: str, split: str) -> Iterator[tuple[Ledger, Lineage]]:
    """The ledger, locked for writing, and the data set that the new entries concern."""
    splits = sealed_splits(project, name)
    if split not in splits.held_out:
        known = suggestion(split, list(splits.held_out))
        raise InputError(project.path, f"benchmarks.{name} has no data named {split!r}. {known}")
    with open_ledger(project) as ledger, ledger.writing():
        lineage = trace_split(ledger, project, name, splits, split)
        lineage.enrol(ledger)
        yield ledger, lineage


def in_range(project: Project, name: str, score: float | None) -> bool:
    """Whether the benchmark's metric could have this value."""
    return (
        score is None or not METRICS[project.benchmark(name).metric].unit_range or 0 <= score <= 1
    )


def record_by_hand(
    project: Project,
    name: str,
    *,
    split: str,
    team: str,
    candidate: str,
    revealed: Revealed,
    looks: int,
    score: float | None,
    time: datetime | None,
    note: str | None,
) -> Recorded:
    if not in_range(project, name, score):
        raise InputError("--score", f"{score:g} is not from 0 to 1. Write 83% or 0.83.")
    counted = 0 if revealed == "nothing" else looks
    with recording(project, name, split) as (ledger, lineage):
        entry = Entry(
            kind="look",
            time=timestamp(time),
            items=lineage.today.name,
            team=team,
            candidate=candidate,
            source="manual",
            revealed=revealed,
            looks=counted,
            figures=counted,
            score=score,
            detail={"note": note} if note else {},
        )
        ledger.append([entry])
        count = tally(ledger, lineage).consultations(team)
        return Recorded(
            source="manual", added=counted, consultations={team: count}, ledger=ledger.head()
        )


def import_history(
    project: Project,
    name: str,
    path: Path,
    history: History,
    *,
    split: str,
    team: str | None,
    percent: bool,
) -> Recorded:
    """Add the looks that are not yet on record. `team` is for rows that name none."""
    if team is None and not all(sighting.team for sighting in history.sightings):
        raise InputError(path, "does not say whose evaluations these are. Give --team.")
    scores = [s.score and s.score / (100 if percent else 1) for s in history.sightings]
    remarks = [history.lossy] if history.lossy else []
    if not all(in_range(project, name, score) for score in scores):
        scores = [None] * len(scores)
        remarks.append(
            "The scores are not from 0 to 1, so only the evaluations were counted. "
            "For percentages, give --percent."
        )
    with recording(project, name, split) as (ledger, lineage):
        items, repeats, drafts = lineage.today.name, Counter[str](), []
        known = {
            key
            for (key,) in ledger.query(
                f"SELECT key FROM entries WHERE kind = 'look' AND {lineage.clause} AND source = ?",
                history.source,
            )
        }
        for sighting, score in zip(history.sightings, scores, strict=True):
            identity = short_hash([str(part) for part in sighting.identity])
            repeats[identity] += 1
            if (key := f"{identity}-{repeats[identity]}") not in known:
                drafts.append(
                    Entry(
                        kind="look",
                        time=timestamp(sighting.time),
                        items=items,
                        team=sighting.team or team,
                        candidate=sighting.candidate,
                        source=history.source,
                        revealed="score",
                        looks=1,
                        figures=1,
                        score=score,
                        lossy=history.lossy is not None,
                        key=key,
                    )
                )
        ledger.append(drafts)
        counts = tally(ledger, lineage)
        teams = sorted({sighting.team or team or "" for sighting in history.sightings})
        return Recorded(
            source=history.source,
            added=len(drafts),
            already_recorded=len(scores) - len(drafts),
            consultations={team: counts.consultations(team) for team in teams},
            lower_bound=history.lossy is not None,
            remarks=tuple(remarks),
            ledger=ledger.head(),
        )
