"""Turns the evidence for replication, or for generalization, into one verdict."""

from collections.abc import Iterable, Sequence

from audit.claims.falls import falls, miscalibration, score_fall, within_margin
from audit.claims.result import Claims, Evidence, Kind, Status, Verdict
from audit.claims.wording import reason

_WEAKEST_FIRST: tuple[Status, ...] = ("not_supported", "inconclusive", "supported", "not_assessed")


def weakest(statuses: Iterable[Status]) -> Status:
    """The weakest of those that were assessed."""
    return min(statuses, key=_WEAKEST_FIRST.index, default="not_assessed")


def judge_claims(reproduction: Verdict, evidence: Sequence[Evidence]) -> Claims:
    """Each piece of evidence goes to the one claim that its kind belongs to."""
    same_question = [row for row in evidence if row.repeated in ("new_data", "implementation")]
    elsewhere = [row for row in evidence if row.repeated == "setting"]
    return Claims(
        reproduction=reproduction,
        replication=_summarise("replication", same_question),
        generalization=_summarise("generalization", elsewhere),
    )


def _summarise(kind: Kind, rows: Sequence[Evidence]) -> Verdict:
    if not rows:
        return Verdict(status="not_assessed", reason=reason(f"no_{kind}"))
    measured = [row for row in rows if row.origin == "measured"]
    on_data = [row for row in measured if row.repeated != "implementation"]
    contrary = [
        r for r in measured if r.repeated == "implementation" and r.status == "not_supported"
    ]

    # Only real data that benchvet scored can support a claim. What authors volunteer cannot
    # lower such a verdict either, or silence would serve them better than disclosure.
    status = weakest(row.status for row in on_data if not row.synthetic)
    if contrary and status != "not_supported":
        status = "inconclusive" if status == "supported" else "not_supported"
    elif status == "not_assessed" and any(row.status != "not_assessed" for row in rows):
        status = "inconclusive"

    if len(rows) == 1:
        why = reason("one", name=rows[0].name, reason=rows[0].reason)
        return Verdict(status=status, reason=why, evidence=tuple(rows))
    groups: dict[str, list[Evidence]] = {"conflict": contrary}
    groups |= {key: [row for row in on_data if row.status == key] for key in _WEAKEST_FIRST}
    groups["declared_only"] = [row for row in rows if row.origin == "declared"]
    # A low bar must not let "holds" stand for a site where the score fell.
    fallen = {row.name: said for row in groups["supported"] if (said := _fallen(row))}
    groups["supported"] = [row for row in groups["supported"] if row.name not in fallen]
    sentences: list[str] = []
    for key, group in groups.items():
        if key == "supported":
            sentences += fallen.values()
        if group:
            sentences.append(reason(key, names=", ".join(row.name for row in group)))
    most_first = sorted(on_data, key=lambda row: -len(falls(row)))
    sentences += list(filter(None, map(_beside, most_first)))[:1]
    return Verdict(
        status=status, reason=" ".join(sentences) or reason(f"no_{kind}"), evidence=tuple(rows)
    )


def _fallen(row: Evidence) -> str | None:
    if not row.fell or within_margin(row):
        return None
    return reason(f"supported_{row.fell}", name=row.name, moved=score_fall(row))


def _beside(row: Evidence) -> str | None:
    """The first secondary metric that fell. The evidence has the rest."""
    clauses = [*falls(row)[:1], *filter(None, [miscalibration(row)])]
    return reason("beside", name=row.name, clauses=", and ".join(clauses)) if clauses else None
