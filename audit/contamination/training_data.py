"""What a scan of its training data says about a submission, and about its score."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from audit.contamination.effect import measure_effect
from audit.contamination.indexes import Indexes
from audit.contamination.result import Contamination, CorpusScan, Effect
from audit.data import Runs, Split
from audit.findings import Checked, Notes
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored
from audit.score.subgroups import score_rows
from audit.stored import Cache, Stored, likenesses

CONTAMINATED = 0.01
"""The share of items from which contamination is a finding."""
MOST_CONTROLS = 20

Others = Sequence[tuple[Stored, bool | None]]
"""Each submission on record, with whether it names a corpus that holds items. None if silent."""


@dataclass(frozen=True)
class Disclosed:
    """What a submission says of its training."""

    corpora: int | None
    """How many it names. None if it does not say."""
    trains: bool
    from_log: bool
    indexes: Indexes = field(default_factory=Indexes)


@dataclass(frozen=True)
class Scanned:
    result: Contamination
    found: list[int]
    not_found: list[int]
    """Rows of the test set, by what the submission's training data holds."""
    in_part: int
    """How many of the found items have only a `partial` match there."""
    unchecked: list[int] = field(default_factory=list)
    """Rows that it may hold, since their queries to an index failed."""


def unscanned(disclosed: Disclosed, *, has_text: bool) -> Checked[None]:
    notes = Notes()
    if has_text or disclosed.corpora is None:
        textless = disclosed.from_log and not has_text
        _note_provenance(disclosed, (), notes, "no_text" if textless else "unscanned")
    disclosed.indexes.note((), notes)
    if has_text and disclosed.indexes.barred:
        reason, supply = disclosed.indexes.why_barred
    elif has_text:
        reason = "No training text was named, so none was scanned."
        supply = "Name the training data under `trained_on`."
    elif disclosed.from_log:
        reason = "The results do not hold the items' text, so no corpus was scanned."
        supply = "Give the items and the corpus to `benchvet scan`."
    else:
        reason = "The benchmark names no text to look for, so no corpus was scanned."
        supply = "List the fields that hold the items' text under the benchmark's `text`."
    notes.skip("contamination", reason, supply)
    return notes.checked(None)


def assess_scan(
    scanned: Scanned,
    disclosed: Disclosed,
    rule: Rule,
    test: Split,
    own: Runs,
    others: Others,
    cache: Cache,
) -> Checked[Contamination]:
    notes = Notes()
    known = _note_provenance(disclosed, scanned.result.corpora, notes)
    effect = effect_on_score(scanned, rule, test, own, others, cache, notes)
    result = scanned.result.model_copy(update={"provenance_known": known, "effect": effect})
    _note_gaps(result, disclosed, notes)
    disclosed.indexes.note(result.corpora, notes)
    trained = [corpus for corpus in result.corpora if corpus.trained_on]
    if result.found and result.found >= CONTAMINATED * result.n_items:
        holders = [c.name for c in trained if c.counts.found > c.passage_only]
        holders += result.images.corpora if result.images and result.images.found else ()
        names = ", ".join(dict.fromkeys(holders))
        seen = (
            f"{result.found:,} of {result.n_items:,} test items "
            f"({result.found / result.n_items:.1%}) are in its training data: {names}."
        )
        if scanned.in_part:
            seen += (
                f" Only part of the item was found for {scanned.in_part:,} of them, "
                "such as a question without its choices."
            )
        notes.flag("contaminated", seen, severity="error" if effect and effect.shown else None)
    if result.passage_only >= CONTAMINATED * result.n_items:
        names = ", ".join(corpus.name for corpus in trained if corpus.passage_only)
        notes.flag(
            "passages-in-training",
            f"For {result.passage_only:,} of {result.n_items:,} test items, the passage that they "
            f"quote is in its training data without their question: {names}.",
        )
    return notes.checked(result)


def _note_provenance(
    disclosed: Disclosed, corpora: Sequence[CorpusScan], notes: Notes, variant: str | None = None
) -> bool:
    """Whatever is disclosed, the finding is never graver than for saying nothing."""
    whole = [c for c in corpora if c.trained_on and (c.stage, c.covers) == ("pretraining", "all")]
    if whole and all(corpus.complete for corpus in whole) and not disclosed.indexes.barred_training:
        return True
    if disclosed.corpora is None:
        seen, variant = "Nobody said what the model was trained on.", variant or "unscanned"
    elif not disclosed.corpora and disclosed.trains:
        # Its training is the run itself, whose data the leakage check covers.
        return True
    elif not disclosed.corpora:
        seen = "The submission declares no training text, which cannot be checked."
    elif disclosed.indexes.barred_training:
        seen = "It names an index on a server, which a private benchmark's items are not sent to."
    elif whole:
        seen = "Its pretraining data is named in full, but part of it could not be read."
    else:
        seen = "The training text that was named is not declared to be all that the model saw."
    if index := disclosed.indexes.unasked(corpora):
        seen += f" The public index {index.name} holds {index.holds}."
    notes.flag("unknown-provenance", seen, variant=variant)
    return False


def _note_gaps(result: Contamination, disclosed: Disclosed, notes: Notes) -> None:
    for corpus in result.corpora:
        if corpus.counts.unchecked:
            notes.flag(
                "lookup-incomplete",
                f"{corpus.counts.unchecked:,} of {result.n_items:,} items could not be looked up "
                f"in {corpus.name}. {corpus.problems[0].cause}",
            )
        elif not corpus.complete:
            first = corpus.problems[0]
            notes.flag(
                "scan-incomplete",
                f"{corpus.incomplete_shards:,} of the {corpus.shards:,} shards of {corpus.name} "
                f"were not read to the end. {first.shard}: {first.cause}",
            )
    if result.found is None and any(corpus.trained_on for corpus in result.corpora):
        reason = "The index of its training data answered for no item."
        notes.skip("contamination.found", reason, "Audit again once it answers.")
    elif result.found is None and disclosed.indexes.barred_training:
        notes.skip("contamination.found", *disclosed.indexes.why_barred)
    elif result.found is None:
        reason = "Only public corpora were scanned, and the model may not have seen them."
        notes.skip("contamination.found", reason, "Name its own under `trained_on`.")
    if result.exposed is None:
        unreached = result.unchecked or disclosed.indexes.barred
        reason = (
            "No public corpus was searched."
            if unreached
            else "The benchmark names no public corpora."
        )
        notes.skip("contamination.exposed", reason, "List some under its `corpora`.")
    if undecidable := result.counts.undecidable:
        notes.skip(
            "contamination.counts.undecidable",
            f"{undecidable:,} of {result.n_items:,} items are too short or generic to tell.",
            "Nothing can show whether text so short leaked."
            if disclosed.from_log
            else "Add their choices or context to the benchmark's `text`.",
        )


def effect_on_score(
    scanned: Scanned, rule: Rule, test: Split, own: Runs, others: Others, cache: Cache, notes: Notes
) -> Effect | None:
    def scored(runs: Runs, rows: Sequence[int]) -> list[Scored]:
        return score_rows(rule, test.labels, runs, test.groups, rows)

    found, not_found = scanned.found, scanned.not_found
    if scanned.unchecked and not (found and not_found):
        reason, supply = "Some items could not be looked up.", "Audit again once the index answers."
    elif not found and scanned.result.passage_only:
        reason, supply = "Only passages were found, without their questions.", "Nothing is needed."
    elif not found and not not_found:
        reason, supply = "No item is distinct enough to look for.", "Test it on longer items."
    elif not found:
        reason, supply = "No item was found in its training data.", "Nothing is needed."
    elif not own:
        reason, supply = "There are no predictions for the test set.", "Mend the run."
    elif not not_found:
        reason, supply = "Every item that can be decided was found.", "Test it on new items."
    else:
        rest = sorted(set(range(len(test))) - {*found, *scanned.unchecked})
        controls = [
            (scored(one, found), scored(one, not_found)) for one in _controls(own, others, cache)
        ]
        inside, outside, remaining = (scored(own, rows) for rows in (found, not_found, rest))
        if effect := measure_effect(inside, outside, remaining, controls):
            if not effect.controls:
                notes.skip(
                    "contamination.effect.adjusted_gap",
                    "No other submission gauges the items, so the found ones may just be easier.",
                    "Audit a model that was not trained on these corpora, scored item by item.",
                )
            return effect
        reason = "The metric has no value on the found items, or on the others."
        supply = "Add items, so that both sets hold every class."
    notes.skip("contamination.effect", reason, supply)
    return None


def _controls(own: Runs, others: Others, cache: Cache) -> list[Runs]:
    """The latest submissions that name other corpora, or failing those, any that name none.

    One that keeps silent may have seen the items too. That can hide an effect, but not make one.
    """
    own_answers = {run.digest for run in own}
    alike = likenesses(cache, [stored for stored, _ in others])
    declared, silent = (
        {
            one.first: stored
            for one, (stored, exposed) in zip(alike, others, strict=True)
            if exposed is wanted and one.first not in own_answers
        }
        for wanted in (False, None)
    )
    return [stored.runs for stored in list((declared or silent).values())[-MOST_CONTROLS:]]
