"""Which rows are sealed."""

from dataclasses import replace

from harness.config.project import Project
from harness.errors import InputError
from harness.items.datasets import Splits, load_splits
from harness.ledger.entry import Entry
from harness.ledger.items import Keys, short_hash
from harness.ledger.lineage import Lineage, trace
from harness.ledger.store import Ledger, open_ledger


def sealed_splits(project: Project, name: str) -> Splits:
    return set_aside(project, name, load_splits(project.benchmark(name)))


def set_aside(project: Project, name: str, splits: Splits) -> Splits:
    """Move the sealed rows out of the test set, if the benchmark keeps a reserve.

    A group is sealed if its hash is at most a cutoff, which the ledger holds. So no row changes
    sides when the file is reordered, relabelled or extended.
    """
    benchmark = project.benchmark(name)
    if benchmark.reserve is None:
        return splits
    keys = Keys(splits.test, benchmark)
    terms = {"share": benchmark.reserve.share, "grouped": splits.test.groups is not None}
    with open_ledger(project) as ledger, ledger.writing():
        whole = trace(ledger, project, name, keys, splits.held_out)
        seal = _standing_seal(ledger, whole, name)
        if seal is None or seal.detail["terms"] != terms:
            since = f"SELECT 1 FROM entries WHERE kind = 'look' AND {whole.clause} AND number > ?"
            if seal and ledger.query(since, seal.number):
                was = seal.detail["terms"]
                raise InputError(
                    project.path,
                    f"benchmarks.{name}.reserve: it was sealed with share {was['share']} and "
                    f"{'a' if was['grouped'] else 'no'} `group`, and the other rows have been "
                    "used since. Restore those settings.",
                )
            units = sorted(set(_units(splits, whole, whole.today.name)))
            sealed = round(benchmark.reserve.share * len(units))
            if not 0 < sealed < len(units):
                raise InputError(
                    project.path,
                    f"benchmarks.{name}.reserve: a share of {benchmark.reserve.share} of "
                    f"{len(units)} groups or items leaves one side empty. Change the share.",
                )
            whole.enrol(ledger)
            detail = {"terms": terms, "cutoff": units[sealed - 1], "benchmark": name}
            [seal] = ledger.append([Entry(kind="seal", items=whole.today.name, detail=detail)])
    if seal.items not in whole.keys and not splits.test.groups:
        raise InputError(
            project.path,
            f"benchmarks.{name}.reserve: the sealed rows cannot be found, since the files have "
            "other names or `files` has changed. Restore them, and run `benchvet ledger show` "
            "before renaming any.",
        )
    hidden = [unit <= seal.detail["cutoff"] for unit in _units(splits, whole, seal.items)]
    rows = range(len(hidden))
    return replace(
        splits,
        test=splits.test.take([row for row in rows if not hidden[row]]),
        reserve=splits.test.take([row for row in rows if hidden[row]], "reserve"),
    )


def opening(ledger: Ledger, reserve: Lineage) -> Entry | None:
    """The entry that unsealed the reserve."""
    return next(iter(ledger.entries(f"kind = 'unseal' AND {reserve.clause}")), None)


def _units(splits: Splits, whole: Lineage, version: str) -> list[str]:
    groups = splits.test.groups
    return [short_hash([group]) for group in groups] if groups else whole.keys[version]


def _standing_seal(ledger: Ledger, whole: Lineage, name: str) -> Entry | None:
    """The benchmark's own latest seal, or else that of the same items under another name."""
    seals = ledger.entries(f"kind = 'seal' AND {whole.clause}")
    own = [seal for seal in seals if seal.detail["benchmark"] == name]
    return (own or seals)[-1] if seals else None
