"""Whether token ids belong to a tokenizer. Another's decode to nonsense, which holds no item."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

FEWEST_TOKENS = 500
SHORTEST_RUN = 20
ROUND_TRIP, SURE_ROUND_TRIP = 0.9, 0.985
"""The share of neighbouring ids that come back when their text is encoded again."""
STOPS = 0.02
"""The share of tokens that are a full stop, a comma, a line break or a space, in any script.

It decides between the two round trips, since nonsense of whole words often comes back as it was.
"""

_STOP = re.compile(r"\W*[.,\n。，、।،۔።]\W*|\s+")


def doubt_about(runs: Sequence[list[int]], tokenizer: Any) -> str | None:
    """`runs` hold no special token. `tokenizer` is one of the `tokenizers` library."""
    runs = [run for run in runs if len(run) >= SHORTEST_RUN]
    counts = Counter(chain(*runs))
    if counts.total() < FEWEST_TOKENS:
        return None
    returned = 0
    for run in runs:
        again = tokenizer.encode(tokenizer.decode(run), add_special_tokens=False).ids
        returned += (Counter(pairwise(run)) & Counter(pairwise(again))).total()
    if (share := returned / (counts.total() - len(runs))) < ROUND_TRIP:
        return f"only {share:.0%} of its tokens come back when the text is encoded again"
    if share >= SURE_ROUND_TRIP:
        return None
    stops = sum(n for token, n in counts.items() if _STOP.fullmatch(tokenizer.decode([token])))
    if (share := stops / counts.total()) < STOPS:
        return f"only {share:.1%} of its tokens are full stops, commas or line breaks"
    return None
