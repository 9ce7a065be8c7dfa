"""What a report states about its auditor, submission, benchmark and input files."""

from pathlib import Path
from typing import Literal

from audit.claims.assess import default_margin
from audit.metrics.catalogue import METRICS
from audit.report.model import Auditor, BenchmarkFacts, DataFacts, InputFile, SubmissionFacts
from audit.score.samples import sampled_title
from harness.case import Case
from harness.claims import margin
from harness.config.submission import FILE_NAME
from harness.hashing import file_digest

MAX_COLUMNS = 100
_BEAR_ON_VERDICTS = {
    "margin",
    "tolerance",
    "reproduce",
    "severity",
    "waive",
    "keep_order",
    "clock_drift",
    "containers",
}


def auditor_facts(case: Case, name: str | None, *, own_code: bool) -> Auditor:
    changed = case.benchmark.model_dump(
        mode="json", include=_BEAR_ON_VERDICTS, exclude_defaults=True
    )
    if "margin" in changed and margin(case) == default_margin(case.benchmark.metric):
        del changed["margin"]
    if case.submission.model and not case.benchmark.probe:
        changed["probe"] = "false"
    return Auditor(
        name=name,
        self_audit=name == case.team if name else (own_code or case.from_log) or None,
        changed_defaults={key: _setting(value) for key, value in changed.items()},
    )


def submission_facts(case: Case) -> SubmissionFacts:
    submission = case.submission
    corpora = submission.trained_on
    return SubmissionFacts(
        name=submission.name,
        team=case.team,
        given_as="results" if case.from_log else "model" if case.by_name else "submission",
        claim=case.submission.claim.stated,
        trains=submission.trains,
        seeds=submission.seeds if submission.rerunnable else (),
        trained_on=corpora and tuple(c if isinstance(c, str) else c.name for c in corpora),
        about=submission.about,
    )


def benchmark_facts(case: Case) -> BenchmarkFacts:
    benchmark, data = case.benchmark, case.data
    return BenchmarkFacts(
        name=case.submission.benchmark,
        metric=benchmark.metric,
        metric_name=case.log.result.metric_name[:100] if case.log else sampled_title(case.rule),
        right_or_wrong=case.log is not None and case.log.result.right_or_wrong,
        higher_is_better=METRICS[benchmark.metric].higher_is_better,
        visibility=benchmark.visibility,
        feedback=benchmark.feedback,
        digits=benchmark.digits if benchmark.feedback == "rounded" else None,
        margin=margin(case),
        label=benchmark.label_name,
        group=benchmark.group,
        inputs=data.test.input_columns[:MAX_COLUMNS],
        data=tuple(
            DataFacts(name=part.name, rows=len(part), groups=part.groups and len(set(part.groups)))
            for part in filter(None, (*data.held_out.values(), data.train))
        ),
        about=benchmark.about,
    )


def input_files(case: Case) -> tuple[InputFile, ...]:
    """A private file is left out: its hash would let others test guesses at its labels."""
    roles: dict[Path, Literal["data", "submission", "predictions"]] = {}
    if case.benchmark.visibility == "public":
        datasets = filter(None, (*case.data.held_out.values(), case.data.train))
        roles |= {dataset.table.path: "data" for dataset in datasets}
    if not case.from_log:
        roles[case.folder / FILE_NAME] = "submission"
        roles |= dict.fromkeys(case.submission.predictions.values(), "predictions")
    return tuple(
        InputFile(role=role, name=path.name, sha256=file_digest(path))
        for path, role in roles.items()
        if path.is_file()
    )


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_setting(inner)}" for key, inner in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
