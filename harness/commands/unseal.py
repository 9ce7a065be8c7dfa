"""Opens a reserve, once."""

from audit.metrics.catalogue import METRICS
from audit.reuse.result import Opened, Unsealing
from audit.statistics.intervals import difference, estimate
from harness.case import Case, Entrant
from harness.checks.score import score_runs
from harness.config.project import Project
from harness.errors import InputError
from harness.items.datasets import Splits
from harness.ledger.answers import read_entrants
from harness.ledger.counts import tally
from harness.ledger.entry import Entry, timestamp
from harness.ledger.items import split_keys, trace
from harness.ledger.outside import sealed_splits
from harness.ledger.reserve import opening
from harness.ledger.store import open_ledger


def unseal(project: Project, name: str, *, reprint: bool = False) -> Unsealing:
    """Score every submission on the reserve. With `reprint`, only repeat what that showed."""
    benchmark = project.benchmark(name)
    splits = sealed_splits(project, name)
    where = f"benchmarks.{name}.reserve"
    if splits.reserve is None:
        raise InputError(project.path, f"{where}: there is none. Set it before the first look.")
    keys = split_keys(project, name, splits)
    with open_ledger(project) as ledger, ledger.writing():
        lineages = {s: trace(ledger, project, name, keys[s], keys) for s in ("test", "reserve")}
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
        entrants = [e for e in read_entrants(ledger, lineages, keys) if "reserve" in e.answers]
        opened = _compare(project, name, splits, entrants)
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


def _compare(
    project: Project, name: str, splits: Splits, entrants: list[Entrant]
) -> tuple[Opened, ...]:
    benchmark = project.benchmark(name)
    sign = 1 if METRICS[benchmark.metric].higher_is_better else -1
    rows: list[tuple[Opened, float]] = []
    for entrant in entrants:
        assert entrant.submission is not None
        case = Case(
            project, benchmark, splits, entrant.submission, project.path.parent, entrant.team
        )
        visible, sealed = (
            score_runs(case, splits.held_out[split], entrant.answers[split])
            for split in ("test", "reserve")
        )
        first, second = (visible, sealed) if sign > 0 else (sealed, visible)
        drop = difference(first, second, paired=False)
        answered = all(run.missing < run.n for run in sealed)
        if drop.difference is not None and answered:
            row = Opened(
                submission=entrant.name,
                team=entrant.team,
                visible=estimate(visible).value,
                sealed=estimate(sealed).value,
                sealed_interval=estimate(sealed).interval,
                drop=drop.difference,
                drop_interval=drop.interval,
                overfit=False,
            )
            rows.append((row, drop.p_value / 2 if drop.p_value is not None and row.drop > 0 else 1))
    rows.sort(key=lambda pair: -sign * pair[0].visible)
    # The leader is the one in question, so it has half of the 5% and the rest share the other.
    return tuple(
        row.model_copy(update={"overfit": p_value < 0.025 / (len(rows) - 1 if place else 1)})
        for place, (row, p_value) in enumerate(rows)
    )
