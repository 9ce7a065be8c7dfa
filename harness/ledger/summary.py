"""The ledger as `benchvet ledger show` presents it."""

from audit.reuse.result import ChainHead, Revealed
from audit.values import Value
from harness.config.project import Project
from harness.ledger.counts import tally
from harness.ledger.lineage import Lineage, trace_splits
from harness.ledger.reserve import sealed_splits
from harness.ledger.store import Ledger, open_ledger


class TeamCount(Value):
    team: str
    consultations: int
    recorded: int
    declared: int | None
    """Null means unknown."""
    remaining: int | None
    """What is left of the total budget."""
    lower_bound: bool
    """A source of its history drops looks."""


class LookLine(Value):
    number: int
    time: str
    team: str | None
    candidate: str | None
    source: str | None
    revealed: Revealed
    looks: int
    score: float | None
    """As the team was shown it."""


class DataCount(Value):
    benchmark: str
    split: str
    n: int
    consultations: int
    """Everyone's."""
    teams: tuple[TeamCount, ...]
    latest: tuple[LookLine, ...]
    """Oldest first."""


class Summary(Value):
    ledger: ChainHead
    data: tuple[DataCount, ...]


def summarise(project: Project, name: str | None, team: str | None, last: int) -> Summary:
    """Counts for one benchmark or for all, with the `last` few looks at each data set."""
    data = []
    with open_ledger(project) as ledger:
        for benchmark in [name] if name else project.config.benchmarks:
            splits = sealed_splits(project, benchmark)
            budget = project.benchmark(benchmark).budget
            for split, lineage in trace_splits(ledger, project, benchmark, splits).items():
                total = budget.total if budget and split != "reserve" else None
                data.append(_count(ledger, benchmark, lineage, total, team, last))
        return Summary(ledger=ledger.head(), data=tuple(data))


def _count(
    ledger: Ledger, name: str, lineage: Lineage, budget: int | None, team: str | None, last: int
) -> DataCount:
    counts = tally(ledger, lineage)
    latest = ledger.entries(
        f"""number IN (SELECT number FROM entries WHERE kind = 'look' AND {lineage.clause}
        AND team = coalesce(?, team) ORDER BY number DESC LIMIT ?)""",
        team,
        last,
    )
    return DataCount(
        benchmark=name,
        split=lineage.today.split,
        n=lineage.today.n,
        consultations=counts.board,
        teams=tuple(
            TeamCount(
                team=who,
                consultations=counts.consultations(who),
                recorded=counts.recorded[who],
                declared=counts.declared.get(who),
                remaining=budget and max(budget - counts.rationed[who], 0),
                lower_bound=who in counts.lossy,
            )
            for who in counts.teams
            if team in (None, who)
        ),
        latest=tuple(LookLine(**entry.model_dump()) for entry in latest),
    )
