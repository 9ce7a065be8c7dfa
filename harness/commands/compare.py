"""The submissions on record for a benchmark, so that any two can be compared by its own rule."""

from audit.findings import Notes
from audit.saturation.results import Entry, Results
from audit.saturation.submissions import results_of
from audit.saturation.terms import declared_terms
from audit.stored import Scoresheet
from harness.config.project import Project
from harness.errors import InputError
from harness.formats.results.subset import Subset
from harness.items.datasets import benchmark_rule
from harness.ledger.cache import ScoreCache
from harness.ledger.subset import on_record


def audited_results(project: Project, name: str, subset: Subset | None, notes: Notes) -> Results:
    """Each submission's latest answers. A name that two teams use is followed by the team."""
    if name in project.config.suites:
        raise InputError(name, "is a suite. Name one of its benchmarks, or use `benchvet board`.")
    benchmark = project.benchmark(name)
    if benchmark.feedback != "full":
        problem = (
            f"has `feedback: {benchmark.feedback}`, which withholds intervals and comparisons."
        )
        raise InputError(name, problem)
    splits, entered = on_record(project, name, subset, notes)
    latest = {(one.team, one.name): one for one in entered}
    if not latest:
        raise InputError(name, "has no scored submission. Audit some with `benchvet audit`.")
    names = [one.name for one in latest.values()]
    entries = tuple(
        Entry(
            one.name if names.count(one.name) == 1 else f"{one.name} ({one.team})",
            one.team,
            one.time,
            declared_terms(one.about),
        )
        for one in latest.values()
    )
    stored = [one.stored["test"] for one in latest.values()]
    rule = benchmark_rule(benchmark, splits)
    return results_of(Scoresheet(rule, splits.test, stored, ScoreCache(project)), entries)
