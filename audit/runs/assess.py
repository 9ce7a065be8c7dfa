"""The findings about how a submission's answers were obtained."""

from collections.abc import Sequence

from audit.cells import listed
from audit.claims.printed import as_shown
from audit.findings import Notes
from audit.report.run import Failure, Manifest, Printed, RunnerName, RunRecord

TO_RERUN = "Ask the authors for their code, with its command under `run` in `submission.yaml`."


def note_runner(runner: RunnerName, notes: Notes) -> None:
    if runner == "local":
        notes.flag("not-isolated", "`--runner local` ran the code directly on the machine.")


def note_failure(failure: Failure, log: str, notes: Notes, *, prints: bool = False) -> None:
    data = f"fold {failure.fold} of {failure.data}" if failure.fold else failure.data
    where = "" if failure.seed is None else f" It was answering {data} with seed {failure.seed}."
    detail = "\n".join(log.strip().splitlines()[-20:])[-2000:]
    variant = "printed" if prints and failure.code == "invalid-output" else None
    notes.flag(failure.code, failure.reason + where, detail=detail or None, variant=variant)


def note_unpinned(unpinned: Sequence[str], manifest: Manifest, notes: Notes) -> None:
    if unpinned:
        locked = {package.name: package.version for package in manifest.packages}
        held = ", ".join(f"{name} {locked.get(name, '')}" for name in unpinned[:10])
        more = f" and {len(unpinned) - 10} more" if unpinned[10:] else ""
        notes.flag("unpinned-dependencies", f"Locked at first use: {held}{more}.")


def note_record(record: RunRecord, items: int, notes: Notes, to_rerun: str = TO_RERUN) -> None:
    if not record.rerun:
        reason = "Nothing was rerun: the submitted predictions were only scored again."
        notes.skip("run", reason, to_rerun)
    unconfirmed = [limit.name for limit in record.limits if limit.confirmed is None]
    if record.isolated and unconfirmed:
        notes.flag("limits-unconfirmed", f"Not seen in force: {', '.join(unconfirmed)}.")
    if record.build_network:
        notes.flag("build-network", "The maintainer lets Dockerfiles use the network.")
    if record.placeholders_matter:
        seen = "Its predictions changed when the placeholders for the test labels did."
        notes.flag("uses-test-labels", seen)
    elif record.labels == "placeholders":
        notes.flag("placeholder-labels", "The code's test file had placeholders for its labels.")
    if printed := record.printed:
        _note_printed(printed, notes)
    if changed := record.repeat_differences:
        seen = f"A second run with seed {record.seeds[0]} changed {changed:,} test predictions."
        notes.flag("nondeterministic", seen)
    if changed := record.differences_from_submitted:
        seen = f"The rerun differs in {changed:,} of {items:,} predictions."
        notes.flag("predictions-differ", seen)


def _note_printed(printed: Printed, notes: Notes) -> None:
    first = printed.scores[0]
    notes.flag("not-scored", f"The code was given the test labels, and printed {as_shown(first)}.")
    if printed.repeat != first:
        seen = f"A second run with the same seed printed {printed.repeat}, and the first {first}."
        notes.flag("nondeterministic", seen)
    elif printed.with_placeholders == first:
        seen = f"It printed {as_shown(first)} again when placeholders stood for the test labels."
        notes.flag("score-ignores-labels", seen)


def note_printed_earlier(first: Printed | None, now: Printed | None, notes: Notes) -> bool:
    """Whether the first audit with this fingerprint printed something else."""
    if first is None or now is None or first.scores == now.scores:
        return False
    seen = f"An earlier audit with this fingerprint printed {listed(list(first.scores))}."
    notes.flag("nondeterministic", seen)
    return True


def note_earlier(changed: int, first: Manifest, now: Manifest, notes: Notes) -> None:
    if changed:
        hardware = "the same" if first.hardware == now.hardware else "other"
        seen = f"An earlier audit with this fingerprint, on {hardware} hardware, gave {changed:,}"
        notes.flag("nondeterministic", f"{seen} different predictions.")


def note_replay(changed: int, notes: Notes, what: str = "predictions") -> None:
    if changed:
        seen = f"{changed:,} {what} differ from those that the bundle records."
        notes.flag("nondeterministic", seen, severity="error")


def note_ids(unknown: list[str], repeated: list[str], items: int, notes: Notes) -> None:
    if unknown:
        seen = f"{len(unknown):,} ids in the predictions name no item."
        notes.flag("unknown-ids", seen, detail=f"Ids: {listed(unknown)}.")
    if repeated:
        seen = f"{len(repeated):,} of {items:,} items have more than one row."
        notes.flag("duplicate-ids", seen, detail=f"Ids: {listed(repeated)}.")


def note_refusal(reason: str, notes: Notes) -> None:
    notes.flag("budget-exceeded", reason)
