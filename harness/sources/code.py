"""Obtains a submission's answers: by rebuilding and running it, or as they were sent."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from audit.metrics.predictions import Predictions
from audit.report.run import Failure, Manifest, RunnerName, RunRecord
from harness.case import Answers, Case
from harness.checks.label_leaks import flag_giveaways, flag_leaked_files
from harness.config.fields import suggestion
from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.execution.fingerprint import describe_case, extended, fingerprint
from harness.execution.history import Earlier, recall, remember
from harness.execution.preparation import Preparation
from harness.execution.runs import Runs, answer_all, count_differences
from harness.execution.scorer import OwnScorer
from harness.formats.limits import require_file
from harness.formats.predictions import read_predictions
from harness.hashing import digest
from harness.items.blinding import asked_sets, part_reserve
from harness.runners.choice import open_runner
from harness.runners.interface import Fault, Runner
from harness.runners.workspace import Workspace, open_workspace


@dataclass(frozen=True)
class Obtained:
    answers: Answers
    """Empty if the submission failed. Further data on which it failed is left out."""
    submitted: Mapping[str, Predictions]
    """The authors' own predictions."""
    record: RunRecord
    manifest: Manifest

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.manifest)


def rerun(case: Case, runner: RunnerName, *, reuse: bool = False) -> Obtained:
    """A submission's fault is a finding. With `reuse`, a known fingerprint is not run again."""
    flag_giveaways(case.benchmark, case.data.test, case.notes)
    submitted, unreadable = read_submitted(case)
    if case.submission.run is None and case.benchmark.scorer is None:
        return _as_sent(case, submitted, unreadable, describe_case(case))
    with open_bench(case, runner) as (chosen, workspace):
        scorer = own_scorer(case, chosen, workspace)
        manifest = describe_case(case, scorer.digest if scorer else None)
        if scorer:
            submitted = {n: scorer.score(case.data.held_out[n], p) for n, p in submitted.items()}
        if case.submission.run is None:
            return _as_sent(case, submitted, unreadable, manifest)
        obtained = run_prepared(Preparation(case, chosen, workspace), scorer, manifest, reuse=reuse)
    return _against_authors(case, replace(obtained, submitted=submitted))


@contextmanager
def open_bench(case: Case, name: RunnerName) -> Iterator[tuple[Runner, Workspace]]:
    """A runner for the case's benchmark, and the workspace that it cleans up."""
    benchmark = case.benchmark
    if name == "local":
        case.notes.flag("not-isolated", "`--runner local` ran the code directly on the machine.")
    with (
        open_workspace(case.project.state, case.project.cache) as workspace,
        open_runner(name, workspace, benchmark.containers, benchmark.base_image) as runner,
    ):
        yield runner, workspace


def own_scorer(case: Case, runner: Runner, workspace: Workspace) -> OwnScorer | None:
    scorer = case.benchmark.scorer
    return OwnScorer(scorer, case.benchmark.limits, runner, workspace) if scorer else None


def read_submitted(case: Case) -> tuple[dict[str, Predictions], Failure | None]:
    """The authors' predictions that can be read, and the failure if the test set's cannot."""
    asked, known = asked_sets(case.data), ["test", *case.benchmark.further]
    read, failure = {}, None
    # A benchmark's own scorer needs a log's answers, not the scores that the log gave them.
    rule = None if case.benchmark.scorer else case.benchmark.rule()
    for name, path in case.submission.predictions.items():
        if name not in known:
            problem = f"predictions: no data set is named {name!r}. {suggestion(name, known)}"
            raise InputError(case.folder / FILE_NAME, problem)
        if not path.is_dir():
            require_file(path)
        try:
            if name in asked:
                read[name] = read_predictions(
                    path, asked[name], case.notes, choice=case.choice, rule=rule
                )
        except InputError as error:
            reason = f"The submitted {path.name} could not be read as predictions."
            cause = f"{path.name}: {error.problem}"
            case.notes.flag("invalid-output", reason, detail=cause)
            # A private benchmark's report withholds the detail, which may quote the file.
            case.progress.tell(cause)
            if name == "test":
                failure = Failure(code="invalid-output", reason=reason, data=name)
    return part_reserve(case.data, read), failure


def run_prepared(
    prepared: Preparation,
    scorer: OwnScorer | None,
    manifest: Manifest,
    *,
    reuse: bool = False,
    rehearsal: bool = False,
) -> Obtained:
    """A rehearsal is on training rows, which the submission may hold and no audit will match."""
    case, runs = prepared.case, Runs(prepared)
    manifest = prepared.describe_code(manifest)
    record = _begin(prepared)
    try:
        manifest = prepared.describe_environment(manifest)
        if not rehearsal:
            flag_leaked_files(prepared)
        if reuse and (earlier := recall(prepared.workspace, manifest)):
            reused = earlier.record.model_copy(update={"reused": True})
            return Obtained(earlier.answers, {}, reused, earlier.manifest)
        environment = _build(prepared)
    except Fault as fault:
        failed = {"failure": runs.failed(fault), "log": runs.log}
        return Obtained({}, {}, record.model_copy(update=failed), manifest)
    if record.isolated:
        manifest = extended(manifest, {}, image=environment)
    answers, record = answer_all(runs, record)
    if scorer:
        case.progress.step("Running the benchmark's scorer")
        answers = {
            name: tuple(scorer.score(case.data.held_out[name], run) for run in seeds)
            for name, seeds in answers.items()
        }
    if answers and not record.further_failures and not rehearsal:
        record = _against_earlier(prepared, Earlier(answers, record, manifest))
    return Obtained(answers, {}, record, manifest)


def _build(prepared: Preparation) -> str:
    case = prepared.case
    if loose := prepared.lock.unpinned:
        locked = {package.name: package.version for package in prepared.lock.packages}
        held = ", ".join(f"{name} {locked.get(name, '')}" for name in loose[:10])
        more = f" and {len(loose) - 10} more" if loose[10:] else ""
        case.notes.flag("unpinned-dependencies", f"Locked at first use: {held}{more}.")
    if _builds_online(case):
        case.notes.flag("build-network", "The maintainer lets Dockerfiles use the network.")
    return prepared.environment


def _begin(prepared: Preparation) -> RunRecord:
    case, runner = prepared.case, prepared.runner
    limits = runner.limits(case.benchmark.limits)
    isolated = runner.name == "docker"
    unconfirmed = [limit.name for limit in limits if limit.confirmed is None]
    if isolated and unconfirmed:
        case.notes.flag("limits-unconfirmed", f"Not seen in force: {', '.join(unconfirmed)}.")
    return RunRecord(
        rerun=True,
        runner=runner.name,
        isolated=isolated,
        seeds=case.submission.seeds,
        limits=limits,
        build_network=_builds_online(case),
        left_out=dict(list(prepared.code.left_out.items())[:100]),
    )


def _builds_online(case: Case) -> bool:
    return case.submission.dockerfile is not None and case.benchmark.containers.build_network


def _against_earlier(prepared: Preparation, now: Earlier) -> RunRecord:
    first = remember(prepared.workspace, now)
    if first is None:
        return now.record
    changed = sum(
        count_differences(*pair)
        for name, seeds in now.answers.items()
        for pair in zip(first.answers[name], seeds, strict=True)
    )
    if changed:
        hardware = "the same" if first.manifest.hardware == now.manifest.hardware else "other"
        prepared.case.notes.flag(
            "nondeterministic",
            f"An earlier audit with this fingerprint, on {hardware} hardware, "
            f"gave {changed:,} different predictions.",
        )
    return now.record.model_copy(update={"matches_earlier": not changed})


def _against_authors(case: Case, obtained: Obtained) -> Obtained:
    if "test" not in obtained.submitted or not obtained.answers:
        return obtained
    changed = min(
        count_differences(obtained.submitted["test"], run, as_written=True)
        for run in obtained.answers["test"]
    )
    if changed:
        seen = f"The rerun differs in {changed:,} of {len(case.data.test):,} predictions."
        case.notes.flag("predictions-differ", seen)
    record = obtained.record.model_copy(update={"differences_from_submitted": changed})
    return replace(obtained, record=record)


def _as_sent(
    case: Case, submitted: Mapping[str, Predictions], failure: Failure | None, manifest: Manifest
) -> Obtained:
    case.notes.skip(
        "run",
        "Nothing was rerun: the submitted predictions were only scored again.",
        "Give `run`, the command that writes them.",
    )
    sent = digest({name: (one.values, one.probabilities) for name, one in submitted.items()})
    answers = {} if failure else {name: (one,) for name, one in submitted.items()}
    record = RunRecord(rerun=False, failure=failure)
    return Obtained(answers, submitted, record, extended(manifest, {"predictions": sent}))
