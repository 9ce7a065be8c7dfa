"""The functions behind `import benchvet`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

from audit.report.model import Report
from audit.report.run import RunnerName
from harness.batch import Auditing
from harness.config.corpus import training_data
from harness.formats.logs import LogChoice
from harness.intake.model import sources_of
from harness.intake.options import AuditOptions
from harness.publish import files
from harness.rerun.options import rerun_options

AnyPath = str | PathLike[str]


def audit(
    source: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    out: AnyPath | None = None,
    runner: RunnerName = "docker",
    team: str | None = None,
    trained_on: Sequence[AnyPath] = (),
    covers: Literal["sample", "all"] = "sample",
    index: Sequence[AnyPath] = (),
    send_private_items: bool = False,
    consultations: int | None = None,
    task: str | None = None,
    metric: str | None = None,
    filter: str | None = None,
    model: str | None = None,
    benchmark: str | None = None,
    chat: bool = False,
    hf_token: bool = False,
    auditor: str | None = None,
    final: bool = False,
    full: bool = False,
    lower_is_better: bool = False,
    rerun: bool = False,
    rerun_with: Sequence[AnyPath] = (),
    pickled_weights: bool = False,
    trust_remote_code: bool = False,
    gpus: str | None = None,
    memory: str | None = None,
    cpus: float | None = None,
    timeout: float | None = None,
) -> Report:
    """Audit a submission, evaluation logs or a model, as `benchvet audit` does with these options.

    For logs of several models it gives the best one's report.
    The report's files are written only if `out` is given. A submission that fails still gets a
    report. Bad input raises InputError, and work that could not be done raises HarnessError.
    """
    corpora = [trained_on] if isinstance(trained_on, str | PathLike) else trained_on
    indexes = [index] if isinstance(index, str | PathLike) else index
    options = AuditOptions(
        team=team,
        trained_on=training_data(list(map(str, corpora)), None, covers, list(map(str, indexes))),
        send_private_items=send_private_items,
        consultations=consultations,
        final=final,
        model=model,
        by_name=benchmark is not None,
        hf_token=hf_token,
        rerun=rerun_options(
            rerun,
            rerun_with,
            pickled_weights=pickled_weights,
            trust_remote_code=trust_remote_code,
            gpus=gpus,
            memory=memory,
            cpus=cpus,
            timeout=timeout,
            hf_token=hf_token,
        ),
        choice=LogChoice(task, metric, filter, lower_is_better=lower_is_better),
    )
    auditing = Auditing(
        config=Path(config) if config else None,
        runner=runner,
        options=options,
        auditor=auditor,
        full=full,
    )
    given = () if source is None else (str(source),)
    with sources_of(given, auditing.config, model, benchmark, chat=chat) as (named,):
        return auditing.audit(named, Path(out) if out else None).reports[0]


def read_report(path: AnyPath) -> Report:
    """Read a `report.json`, a `report.html`, or the folder that holds either."""
    return files.read_report(Path(path))
