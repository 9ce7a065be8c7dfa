"""Raises `label-leak` when the answers were within a model's reach."""

from audit.findings import Notes
from harness.checks.answer_key import AnswerKey
from harness.checks.giveaways import giveaways
from harness.config.benchmark import Benchmark
from harness.config.rebuild import size_text
from harness.execution.file_search import FILE_BYTES, TOTAL_BYTES, Search, search_files
from harness.execution.preparation import Preparation
from harness.items.blinding import asked_sets
from harness.items.datasets import Dataset


def flag_giveaways(benchmark: Benchmark, dataset: Dataset, notes: Notes) -> None:
    for column, how in giveaways(benchmark, dataset):
        notes.flag("label-leak", f"The input column {column!r} {how}.")


def flag_leaked_files(prepared: Preparation) -> None:
    search, notes = _search(prepared), prepared.case.notes
    for leak in search.leaks[:10]:
        notes.flag(
            "label-leak",
            f"{leak.file} holds {len(leak.ids):,} held-out items with their answers.",
            detail=f"The first are: {', '.join(leak.ids[:10])}.",
        )
    if search.unread:
        notes.skip(
            "run.label_leak",
            f"{search.unread} of the submission's files were not searched in full for answers: "
            f"the limits are {size_text(FILE_BYTES)} a file and {size_text(TOTAL_BYTES)} in all.",
            "Scan them with `benchvet scan`.",
        )


def _search(prepared: Preparation) -> Search:
    case = prepared.case
    case.progress.step("Searching the submission for answers")
    files = {
        name: path
        for staged in (prepared.code, *prepared.assets.own)
        for name in staged.files
        if (path := staged.folder / name).is_file()
    }
    keys = [
        AnswerKey(dataset, case.data.train, case.benchmark)
        for dataset in asked_sets(case.data).values()
    ]
    return search_files(files, keys)
