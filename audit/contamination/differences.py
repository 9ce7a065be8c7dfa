"""An item beside its source, cut into the pieces that agree and those that differ."""

from difflib import SequenceMatcher

from audit.contamination.batch import Batch
from audit.contamination.kernel.tokeniser import tokenise
from audit.contamination.result import Segment
from audit.contamination.tally import LONGEST_QUOTE


def side_by_side(item: str, source: str) -> tuple[Segment, ...]:
    batch = Batch.of_text([item[:LONGEST_QUOTE], source])
    tokens, bounds = tokenise(batch)
    words, starts, split = tokens.values.tolist(), tokens.starts.tolist(), bounds[1]

    def cuts(side: int) -> list[int]:
        """Each token takes the punctuation after it, so that the pieces join up to the whole."""
        inner = starts[bounds[side] + 1 : bounds[side + 1]]
        return [batch.bounds[side], *inner, batch.bounds[side + 1]]

    left, right = cuts(0), cuts(1)
    matcher = SequenceMatcher(None, words[:split], words[split:], autojunk=False)
    return tuple(
        Segment(
            same=change == "equal",
            item=batch.decode(left[i], left[j]),
            source=batch.decode(right[k], right[m]),
        )
        for change, i, j, k, m in matcher.get_opcodes()
    )
