"""Opens a reserve, once."""

from audit.reuse.reserve import compare_sealed
from audit.reuse.result import Unsealing
from harness.config.project import Project
from harness.errors import InputError
from harness.items.datasets import benchmark_rule
from harness.ledger.cache import ScoreCache
from harness.ledger.counts import tally
from harness.ledger.entrants import read_entrants
from harness.ledger.entry import Entry, timestamp
from harness.ledger.lineage import trace_splits
from harness.ledger.reserve import opening, sealed_splits
from harness.ledger.store import open_ledger


def unseal(project: Project, name: str, *, reprint: bool = False) -> Unsealing:
    """Score every submission on the reserve. With `reprint`, only repeat what that showed."""
    benchmark = project.benchmark(name)
    splits = sealed_splits(project, name)
    where = f"benchmarks.{name}.reserve"
    if splits.reserve is None:
        raise InputError(project.path, f"{where}: there is none. Set it before the first audit.")
    with open_ledger(project) as ledger, ledger.writing():
        lineages = trace_splits(ledger, project, name, splits)
        reserve = lineages["reserve"]
        if earlier := opening(ledger, reserve):
            if reprint:
                return Unsealing.model_validate(earlier.detail)
            raise InputError(
                project.path,
                f"{where}: it was already unsealed on {earlier.time[:10]}, and opens only once. "
                "`--reprint` repeats what it showed.",
            )
        if reprint:
            raise InputError(project.path, f"{where}: it is still sealed, so nothing was shown.")
        filed = read_entrants(ledger, lineages, ScoreCache(project))
        answered = [(e.name, e.team, e.answers) for e in filed]
        opened = compare_sealed(
            benchmark_rule(benchmark, splits), splits.test, splits.reserve, answered
        )
        if not opened:
            raise InputError(
                project.path, f"{where}: no submission has a score on it, so it stays sealed."
            )
        result = Unsealing(
            benchmark=name,
            time=timestamp(),
            metric=benchmark.metric,
            n_visible=len(splits.test),
            n_sealed=len(splits.reserve),
            earlier_looks=tally(ledger, reserve).recorded.total(),
            submissions=opened,
        )
        reserve.enrol(ledger)
        items = reserve.today.name
        ledger.append([Entry(kind="unseal", items=items, detail=result.model_dump(mode="json"))])
        ledger.append(
            Entry(
                kind="look",
                items=items,
                team=row.team,
                candidate=row.submission,
                source="unseal",
                revealed="score",
                looks=1,
                figures=1,
                score=row.sealed,
            )
            for row in opened
        )
    return result
