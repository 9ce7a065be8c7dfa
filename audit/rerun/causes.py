"""Names the likeliest cause of a difference between a log and its rerun."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import bdtrc

from audit.rerun.conditions import FUNCTIONS, Conditions
from audit.rerun.items import Pair, shared_start
from audit.rerun.result import Cause, Part

FEW = 0.05
"""The share of items whose score, or in 32 bits whose output, rounding may change."""
_MANY = 0.25
_ONE_SIDED = 0.001


@dataclass(frozen=True)
class Explanation:
    cause: Cause
    pairs: Sequence[Pair] = ()
    """The items that show it."""
    innocent: bool = False
    """An honest log could differ so, through something that the rerun could not hold fixed."""
    more_shots: int = 0


def explain(pairs: Sequence[Pair], given: Conditions) -> Explanation | None:
    """A difference early in a run explains the later ones, so the earliest is named."""
    found = defaultdict[Part | None, list[Pair]](list)
    for pair in pairs:
        found[pair.part].append(pair)
    if given.sampled and found["output"]:
        # An item's score may rest on further samples than those that can be compared.
        found["output"] += found.pop("score", ())
    # The tool makes prompts, targets and scores, so another version of it may make others.
    if made := found["prompt"] or found["target"] or found["score"]:
        if FUNCTIONS in given.changed:
            return Explanation("definition", made, innocent=True)
        if found["target"]:
            return Explanation(
                "targets", found["target"], given.other_tool or "data revision" in given.assumed
            )
        if found["score"]:
            return Explanation("scoring", found["score"], given.other_tool)
    if found["item"]:
        return Explanation("items", found["item"], innocent=True)
    if found["prompt"]:
        return _of_prompts(found["prompt"], given)
    if found["output"]:
        outputs = _of_outputs(found["output"], len(pairs), given)
        if not (found["result"] and outputs.innocent):
            return outputs
    return Explanation("no_result", found["result"], innocent=True) if found["result"] else None


def favouring_the_log(pairs: Sequence[Pair], *, higher_is_better: bool) -> tuple[int, int] | None:
    """The items that score better in the log and all that differ, if a sign test rules out luck."""
    gaps = [
        pair.logged.score - pair.rerun.score
        for pair in pairs
        if pair.rerun and pair.rerun.score is not None and pair.logged.score is not None
        if not pair.same_score
    ]
    better = sum((gap > 0) == higher_is_better for gap in gaps)
    return (
        (better, len(gaps)) if better and bdtrc(better - 1, len(gaps), 0.5) < _ONE_SIDED else None
    )


def _of_prompts(pairs: list[Pair], given: Conditions) -> Explanation:
    prompts = [(pair.logged.prompt, pair.rerun.prompt) for pair in pairs if pair.rerun]
    # What ends every prompt, such as `Answer:`, also ends the question of every example.
    ending = shared_start([one[::-1] for both in prompts for one in both])[::-1]
    cue = ending.strip().rpartition("\n")[2]
    counts = Counter((ours.count(cue), theirs.count(cue)) for ours, theirs in prompts)
    (ours, theirs), times = counts.most_common(1)[0]
    counted = len(cue) > 1 and times > len(pairs) / 2
    if counted and ours != theirs:
        return Explanation("shots", pairs, more_shots=ours - theirs)
    if given.dated_template:
        return Explanation("date", pairs, innocent=True)
    if counted and ours > 1 and all(map(_asked_alike, pairs)):
        # A run over several processes draws other examples, and no log records that it was one.
        return Explanation("examples", pairs, innocent=True)
    return Explanation("prompts", pairs, given.other_tool)


def _asked_alike(pair: Pair) -> bool:
    """Whether the prompts agree from the line on which the item itself begins."""
    prompt, text = pair.logged.prompt, pair.logged.text.strip()
    start = prompt.rfind("\n", 0, max(prompt.rfind(text.partition("\n")[0]), 0))
    return bool(pair.rerun and text and start > 0 and pair.rerun.prompt.endswith(prompt[start:]))


def _of_outputs(pairs: list[Pair], items: int, given: Conditions) -> Explanation:
    if given.sampled:
        return Explanation("sampling", pairs, innocent=True)
    far = [pair for pair in pairs if pair.far]
    # With no revision on record, the name may since have been given to other weights.
    moved = "model revision" in given.assumed and "parameters" not in given.changed
    if len(far) > _MANY * items:
        if given.other_libraries and "parameters" not in given.changed:
            return Explanation("versions", far, innocent=True)
        return Explanation("model", far, moved)
    if not given.full_precision:
        return Explanation("rounding", pairs, innocent=True)
    if sum(not pair.tie for pair in pairs) > _MANY * items:
        return Explanation("versions" if given.other_libraries else "dtype", pairs, innocent=True)
    # A response can turn on one near tie. A likelihood cannot.
    if any(pair.logged.likelihoods for pair in far) or len(far) > max(FEW * items, 1):
        return Explanation("outputs", far, given.other_libraries or moved)
    return Explanation("rounding", pairs, innocent=True)
