"""Finds input columns that give the label away.

A strong predictor is no giveaway, so a measurement is never one, however well it separates the
classes. Only a copy of the label is, or a short code that the label can be looked up in.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from audit.cells import canonical, extract
from audit.data import Split
from audit.label_leaks.answer_key import beyond_chance

CODES_PER_CLASS = 4


def giveaways(
    dataset: Split, visible: Collection[str], pattern: str | None
) -> Iterator[tuple[str, str]]:
    """Each such column, with how it gives the label away."""
    labels = [canonical(label or "") for label in extract(pattern, dataset.labels)]
    classes = len(set(labels))
    # A task with one input is a function of that input by design.
    for name in sorted(visible) if len(visible) > 1 else ():
        codes, texts = dataset.table.codes(name)
        if len(texts) > CODES_PER_CLASS * classes and not pattern and "" not in texts:
            continue
        extracted = extract(pattern, tuple(texts))
        distinct = [canonical(part or text) for part, text in zip(extracted, texts, strict=True)]
        cells = [distinct[code] for code in codes.tolist()]
        copied = [row for row, cell in enumerate(cells) if cell == labels[row]]
        if beyond_chance(copied, len(labels), labels):
            yield name, "is a copy of the label"
        elif _determines(cells, labels):
            yield name, "is a code for the label"
        elif "" in distinct and _determines([bool(cell) for cell in cells], labels):
            yield name, "is filled in for one class only"


def _determines(cells: Sequence[object], labels: Sequence[str]) -> bool:
    values = set(cells)
    if len(values) > min(CODES_PER_CLASS * len(set(labels)), len(labels) / 5):
        return False
    seen: dict[object, Counter[str]] = defaultdict(Counter)
    for cell, label in zip(cells, labels, strict=True):
        seen[cell][label] += 1
    usual = {cell: counts.most_common(1)[0][0] for cell, counts in seen.items()}
    # The lookup is fitted to these rows, so one row of each value proves nothing.
    fitted = set({cell: row for row, cell in enumerate(cells)}.values())
    agreeing = [
        row for row, cell in enumerate(cells) if usual[cell] == labels[row] and row not in fitted
    ]
    return beyond_chance(agreeing, len(labels) - len(fitted), labels)
