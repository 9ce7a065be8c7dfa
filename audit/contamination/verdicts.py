"""Reads a verdict from an alignment."""

from audit.contamination.alignment import Workspace
from audit.contamination.compiled import Positions, compiled
from audit.contamination.passages import (
    DISTINCT,
    ENOUGH,
    GENERIC,
    LONG,
    SHORTEST,
    TEMPLATED,
    WORD,
    Passages,
    evidence,
)

VERBATIM, EDITED, PARTIAL, PARAPHRASE = range(4)
"""Positions in `FOUND`."""
PASSAGE_ONLY, SET_APART, IN_PROSE, NOTHING = range(4, 8)
"""Only text that the item quotes; then a short question, verbatim, that needs more evidence."""

MOST = 0.7
HALF = 0.5
RUN_SHARE = 0.4
FIELD_SHARE = 0.3
LONG_RUN, LONG_RUN_SHARE = 16, 0.3
STOCK_RUN = 12
"""Shared tokens that count towards a run: a stock phrase, but not a prompt's instructions."""
TELLING = 3.25
"""Content words that a match must hold."""
LABEL = 3
"""Tokens that may stand between fields or choices, as in `Options: (A)`."""
SLOTS = 3
"""Own tokens that an edited match of a templated passage must hold."""


@compiled
def judge(
    passages: Passages, number: int, workspace: Workspace
) -> tuple[int, float, int, int, int]:
    """The verdict, the overlap, the tokens matched, and the first and last of them in the text."""
    start, pairs, grade = passages.bounds[number], workspace.pairs, passages.grade[number]
    length = passages.bounds[number + 1] - start
    # A reply takes more words to introduce than an option: `The correct answer is B`.
    label = 2 * LABEL if grade == GENERIC and passages.share[number] < 1 else LABEL
    own = passages.own_length[number]
    shortest = SHORTEST if passages.share[number] == 1 else LONG
    matched = own_matched = skipped = inserted = run = run_own = 0
    weight = shared = run_weight = run_shared = 0.0
    first = last = -1
    has_run = False
    for i in range(length):
        if pairs[i] < 0:
            skipped += 1
            continue
        gap = pairs[i] - last - 1 if matched else 0
        if skipped or gap > (label if passages.seam[start + i] else 0):
            inserted += max(gap - skipped, 0)
            skipped, run, run_own, run_weight, run_shared = 0, 0, 0, 0.0, 0.0
        first, last = pairs[i] if first < 0 else first, workspace.lasts[i]
        is_own, value = passages.own[start + i], passages.weight[start + i] / WORD
        matched, run = matched + 1, run + 1
        own_matched, run_own = own_matched + is_own, run_own + is_own
        weight, run_weight = weight + value * is_own, run_weight + value * is_own
        shared, run_shared = shared + value * (not is_own), run_shared + value * (not is_own)
        if run >= shortest and evidence(run_weight, run_shared) >= TELLING:
            share = LONG_RUN_SHARE if run_own >= LONG_RUN else RUN_SHARE
            has_run |= run_own >= share * own or min(run, run_own + STOCK_RUN) >= share * length

    verdict, overlap = NOTHING, own_matched / own if grade == DISTINCT else matched / length
    most_of_all = matched >= MOST * (length + inserted)
    if matched == length and not inserted:
        verdict = VERBATIM
    elif grade == DISTINCT:
        most_of_own = overlap >= MOST and weight - inserted / 2 >= ENOUGH and inserted < matched
        # Two edits can take a third of a short passage's own words, yet leave most of the whole.
        briefly = own < LONG_RUN and overlap >= HALF and evidence(weight, shared) >= TELLING
        # Where a template is most of it, that would be true of its siblings too.
        briefly = briefly and length - own < max(own + 1, STOCK_RUN)
        if most_of_own or (most_of_all and (briefly or overlap >= MOST)):
            verdict = EDITED
        elif has_run:
            verdict = PARTIAL
    elif grade == TEMPLATED and most_of_all and own_matched >= max(SLOTS, MOST * own):
        verdict = EDITED
    if verdict != NOTHING:
        if grade == GENERIC:
            verdict = IN_PROSE
        elif (verdict != VERBATIM or passages.share[number] < 1) and _only_quoted(
            passages, number, pairs
        ):
            verdict = PASSAGE_ONLY
        elif passages.share[number] < 1 or _lacks_field(passages, number, pairs):
            verdict = PARTIAL
    return verdict, overlap * passages.share[number], matched, first, last


@compiled
def _only_quoted(passages: Passages, number: int, pairs: Positions) -> bool:
    """Whether the match lies in what the item quotes, and misses what its writer added."""
    start, asked = passages.bounds[number], passages.asked_length[number]
    quoted = held = size = 0
    weight = 0.0
    for i in range(passages.bounds[number + 1] - start):
        paired, own = pairs[i] >= 0, passages.own[start + i]
        if passages.quoted[start + i]:
            quoted += paired
        else:
            weight += paired * own * passages.weight[start + i] / WORD
            held, size = held + (paired and i < asked), size + (i < asked)
    return quoted > held and weight < TELLING and (not size or held < MOST * size)


@compiled
def _lacks_field(passages: Passages, number: int, pairs: Positions) -> bool:
    """A passage can be most of an item, and still stand in the text without its question."""
    start, asked = passages.bounds[number], passages.asked_length[number]
    held = size = fields = 0
    for i in range(asked):
        held, size = held + (pairs[i] >= 0), size + 1
        if i + 1 == asked or passages.seam[start + i + 1]:
            if held < FIELD_SHARE * size and (fields or i + 1 < asked):
                return True
            held, size, fields = 0, 0, fields + 1
    return False
