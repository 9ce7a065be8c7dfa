"""Looks for the test items in what a submission was trained on, and in public corpora."""

from collections.abc import Sequence

from audit.contamination.result import Contamination, CorpusScan
from harness.case import Answers, Case, Entrant
from harness.corpora.named import named_corpora

CONTAMINATED = 0.01
"""The share of items from which contamination is a finding."""

_NO_TEXT = (
    "The benchmark names no text to look for, so no corpus was scanned.",
    "List the fields that hold the items' text under the benchmark's `text`.",
)
_NO_TEXT_IN_LOG = (
    "The results do not hold the items' text, so no corpus was scanned.",
    "Give the items and the corpus to `benchvet scan`.",
)


def check_corpora(case: Case) -> None:
    """Refuse unknown corpora, bad paths and wrong fields before a look is spent."""
    corpora = named_corpora(case)
    if corpora and case.benchmark.text:
        from harness.corpora.audited import check_fields

        check_fields(case, corpora)


def measure_contamination(
    case: Case, answers: Answers, entrants: Sequence[Entrant]
) -> Contamination | None:
    if not case.benchmark.text:
        if case.submission.trained_on is None:
            _note_provenance(case, ())
        case.notes.skip(
            "contamination",
            *(_NO_TEXT_IN_LOG if case.from_log else _NO_TEXT),
        )
        return None
    corpora = named_corpora(case)
    if not corpora:
        _note_provenance(case, ())
        case.notes.skip(
            "contamination",
            "No corpus was named, so none was scanned.",
            "Name the training data under `trained_on`.",
        )
        return None

    # These load the compiler, which most audits of tables never need.
    from harness.checks.memorisation import effect_on_score
    from harness.corpora.audited import scan_test_set

    scanned = scan_test_set(case, corpora)
    result = scanned.result.model_copy(
        update={
            "provenance_known": _note_provenance(case, scanned.result.corpora),
            "effect": effect_on_score(case, scanned, answers, entrants),
        }
    )
    _note_gaps(case, result)
    if result.found and result.found >= CONTAMINATED * result.n_items:
        names = ", ".join(c.name for c in result.corpora if c.trained_on and c.counts.found)
        seen = (
            f"{result.found:,} of {result.n_items:,} test items "
            f"({result.found / result.n_items:.1%}) are in its training data: {names}."
        )
        if scanned.in_part:
            seen += (
                f" Only part of the item was found for {scanned.in_part:,} of them, "
                "such as a passage without its question."
            )
        shown = result.effect and result.effect.shown
        case.notes.flag("contaminated", seen, severity="error" if shown else None)
    return result


def _note_provenance(case: Case, corpora: Sequence[CorpusScan]) -> bool:
    """Whatever is disclosed, the finding is never graver than for saying nothing."""
    declared = case.submission.trained_on
    whole = [c for c in corpora if c.trained_on and (c.stage, c.covers) == ("pretraining", "all")]
    if whole and all(corpus.complete for corpus in whole):
        return True
    if declared is None:
        seen = "The submission does not say what it was trained on."
    elif not declared and case.submission.trains:
        # Its training is the run itself, whose data the leakage check covers.
        return True
    elif not declared:
        seen = "The submission declares no training text, which cannot be checked."
    elif whole:
        seen = "Its pretraining data is named in full, but part of it could not be read."
    else:
        seen = "The corpora that it names are not the whole of its pretraining data."
    case.notes.flag("unknown-provenance", seen)
    return False


def _note_gaps(case: Case, result: Contamination) -> None:
    for corpus in result.corpora:
        if not corpus.complete:
            first = corpus.problems[0]
            case.notes.flag(
                "scan-incomplete",
                f"{corpus.incomplete_shards:,} of the {corpus.shards:,} shards of {corpus.name} "
                f"were not read to the end. {first.shard}: {first.cause}",
            )
    if result.found is None:
        reason = "Only public corpora were scanned, and the model may not have seen them."
        case.notes.skip("contamination.found", reason, "Name its own under `trained_on`.")
    if result.exposed is None:
        reason = "The benchmark names no public corpora."
        case.notes.skip("contamination.exposed", reason, "List some under its `corpora`.")
    if undecidable := result.counts.undecidable:
        case.notes.skip(
            "contamination.counts.undecidable",
            f"{undecidable:,} of {result.n_items:,} items are too short or generic to tell.",
            "Nothing can show whether text so short leaked."
            if case.from_log
            else "Add their choices or context to the benchmark's `text`.",
        )
