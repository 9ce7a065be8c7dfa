"""Decides questions that are too short for a verbatim match to show anything by itself.

Eight words can stand on any page by chance. They do not with their answer after them, or in a
file that holds many of the same benchmark's other items.
"""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from audit.contamination.answers import CLOSE, Beside, answers_beside
from audit.contamination.batch import Batch
from audit.contamination.compiled import Flags, Positions
from audit.contamination.items import Item
from audit.contamination.passages import Passages
from audit.contamination.screen import Stretches
from audit.contamination.tally import Tally
from audit.contamination.verdicts import (
    IN_PROSE,
    NOTHING,
    PARTIAL,
    PASSAGE_ONLY,
    SET_APART,
    VERBATIM,
)

FEWEST_OTHERS, MANY_OTHERS = 10, 20
"""Found items that vouch for a file: half of the benchmark, kept within these."""
MANY_SHORT = 100
"""Short questions, each set apart, that vouch for each other."""
MADE_OF_ITEMS = 0.1
"""The share of a file's text that items must be, for one in the midst of a sentence to count."""
FEWEST_IN_PROSE = 5
"""Tokens without which it never counts there, since it may be the end of a longer question."""

_AROUND = 60
# A line's start, then perhaps a label such as `Q:`, `12.` or a tag.
_OPENS_LINE = re.compile(r"(?:[\n\t>\]]|\n[^\n]{0,30}:|\n\W*\w?\d*[.)])[^\w\"“«]*$")
_OPENS_SENTENCE = re.compile(r"[.!?:。！？][^\w\"“«]*$|\": ?\"\W*$")
_ENDS_LINE = re.compile(r"[^\w\"”»]*(?:[\n\t<]|\[/|A:|(?i:(?:the )?answer))")
_ASKS = re.compile(r"[^\w\n]{0,4}[?？؟]")


def weigh_short(batch: Batch, found: Stretches, passages: Passages, items: Sequence[Item]) -> None:
    """Settle those that have their answer beside them, and mark those that are set apart."""
    if IN_PROSE not in (verdicts := found["verdict"].tolist()):
        return
    keys = (passages.item[found["passage"]] * len(batch) + found["document"]).tolist()
    quoting = {key for key, verdict in zip(keys, verdicts, strict=True) if verdict == PASSAGE_ONLY}
    holding = {key for key, verdict in zip(keys, verdicts, strict=True) if verdict < PASSAGE_ONLY}
    cases, bounds = {}, batch.bounds.tolist()
    for at, (document, passage, verdict, _, length, start, asked, end) in enumerate(found.tolist()):
        # An item's passage in the same document is evidence enough, wherever it stands.
        if verdict == IN_PROSE and keys[at] in quoting:
            found["verdict"][at] = PARTIAL
        if verdict != IN_PROSE or keys[at] in quoting or keys[at] in holding:
            continue
        low, high = bounds[document : document + 2]
        after = batch.decode(asked, min(high, asked + _AROUND)) + "\n" * (asked + _AROUND >= high)
        asks = _ASKS.match(after)
        ends, before = asks or _ENDS_LINE.match(after), ""
        if ends or end > asked:
            opens = start - _AROUND <= low and not batch.offset
            before = "\n" * opens + batch.decode(max(low, start - _AROUND), start)
        apart = _OPENS_LINE.search(before)
        if apart := apart or (asks and _OPENS_SENTENCE.search(before)):
            found["verdict"][at] = SET_APART
        # Prose that merely runs on into the answer is a saying or a fact, and no quiz.
        item = items[passages.item[passage]]
        if item.answer and (apart or (ends and length >= FEWEST_IN_PROSE)):
            following = batch.decode(end, min(high, end + CLOSE + 2 * len(item.answer.encode())))
            cases[at] = Beside(item, following, batch.decode(asked, end))
        if not apart and length < FEWEST_IN_PROSE:
            found["verdict"][at] = NOTHING
    if not cases:
        return
    answered = list(compress(cases, answers_beside(list(cases.values()))))
    whole = passages.share[found["passage"][answered]] == 1
    found["verdict"][answered] = np.where(whole, VERBATIM, PARTIAL)


def vouched_for(tally: Tally, size: int, benchmark_of: Positions) -> Tally:
    """A whole file's tally, with the short questions that its other items vouch for."""
    if not tally.pending:
        return tally
    settled = Tally(tally.documents, tally.best, tally.pieces_seen)
    for kind, vouched in vouching(tally, size, benchmark_of).items():
        for item in (held := tally.pending.get(kind, Tally())).best:
            if vouched[benchmark_of[item]]:
                settled.take(item, held)
    return settled


def vouching(tally: Tally, size: int, benchmark_of: Positions) -> dict[int, Flags]:
    """For each way that a short question can stand, the benchmarks whose questions then count."""
    apart, in_prose = (tally.pending.get(kind, Tally()) for kind in (SET_APART, IN_PROSE))
    n_items = np.bincount(benchmark_of)

    def by_benchmark(items: Sequence[int], weights: Sequence[int] | None = None) -> Positions:
        return np.bincount(benchmark_of[list(items)], weights, len(n_items))

    sure = {item: best[0] for item, best in tally.best.items() if best[0].verdict < PASSAGE_ONLY}
    every = {item: best[0] for item, best in (in_prose.best | apart.best).items()} | sure
    company = by_benchmark(list(sure)) >= np.clip(n_items // 2, FEWEST_OTHERS, MANY_OTHERS)
    company |= by_benchmark(list({*sure, *apart.best})) >= MANY_SHORT
    filled = by_benchmark(list(every), [len(match.text.encode()) for match in every.values()])
    return {SET_APART: company, IN_PROSE: company & (filled >= MADE_OF_ITEMS * size)}
