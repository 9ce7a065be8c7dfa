"""Finds the question, the options and the answer in lm-evaluation-harness samples.

A sample holds the data set's whole record, and does not say which of its fields were asked.
"""

import json
import math
import re
from dataclasses import replace
from itertools import pairwise, takewhile
from operator import sub
from statistics import median
from typing import Any, TypeGuard

from audit.cells import words
from audit.logs.log import LogItem
from harness.formats.cells import cell_text
from harness.formats.logs.format import by_letter, number

Row = dict[str, Any]

_ASKING = re.compile("question|problem|query|prompt|instruction", re.IGNORECASE)
_SHORTEST_FURTHER_FIELD = 20


def read_items(rows: list[Row], metric: str, delimiter: str) -> tuple[LogItem, ...]:
    """`delimiter` is what the task puts before each option."""
    fields = _text_fields(rows[:: len(rows) // 200 + 1])
    return tuple(_scored(_item(row, metric, fields, delimiter), row, metric) for row in rows)


def is_pair(value: Any) -> TypeGuard[list[Any]]:
    """Whether a metric's value is the true class's number, then the model's output."""
    return isinstance(value, list) and len(value) == 2 and _is_class(value[0])


def _is_class(value: Any) -> bool:
    return (figure := number(value)) is not None and figure.is_integer()


def _scored(item: LogItem, row: Row, metric: str) -> LogItem:
    if not is_pair(value := row.get(metric)):
        return replace(item, score=number(value))
    if _is_class(value[1]):
        truth, predicted = map(int, value)
        return replace(item, score=float(truth == predicted), classes=(str(truth), str(predicted)))
    # The Brier score's probabilities are logged as rounded text, so they are worked out again.
    likelihoods = _likelihoods(row)[: len(item.options)]
    odds = [math.exp(each - max(likelihoods)) for each in likelihoods]
    errors = (each / sum(odds) - (at == value[0]) for at, each in enumerate(odds))
    return replace(item, score=sum(error**2 for error in errors))


def _likelihoods(row: Row) -> list[float]:
    return [float(result[0]) for result in row["filtered_resps"]]


def _logged_likelihoods(row: Row) -> tuple[float, ...]:
    pairs = all(isinstance(result, list) for result in row.get("filtered_resps") or [None])
    return tuple(_likelihoods(row)) if pairs and _endings(row) else ()


def requests_of(row: Row) -> list[list[Any]]:
    """Each request's arguments: the prompt, then a continuation or the generation settings."""
    given = row.get("arguments") or []
    return [list(one.values()) for one in given.values()] if isinstance(given, dict) else given


def _prompt(row: Row) -> str:
    prompt = next((request[0] for request in requests_of(row)), "")
    prompt = cell_text(prompt[0] if isinstance(prompt, list) and len(prompt) == 1 else prompt)
    if prompt.startswith('[{"role"'):
        # Runs against an API hold their chat messages as JSON.
        return "\n".join(cell_text(message["content"]) for message in json.loads(prompt))
    return prompt


def _endings(row: Row) -> list[str]:
    """The continuations whose likelihood was asked for. A generated answer has none."""
    return [rest[0] for _, *rest in requests_of(row) if rest and isinstance(rest[0], str)]


def _text_fields(sample: list[Row]) -> list[str]:
    """The fields that make up the question: the long ones, among those that the prompts show."""
    docs = [row.get("doc") or {} for row in sample]
    asked = [_prompt(row) + "".join(_endings(row)[:1]) for row in sample]
    answers = ["\n".join([cell_text(row.get("target")), *_endings(row)]) for row in sample]
    cells = {
        key: [cell_text(doc.get(key)).strip() for doc in docs]
        for key, value in docs[0].items()
        if isinstance(value, str)
    }

    def mostly_within(key: str, wholes: list[str]) -> bool:
        return sum(map(_is_within, cells[key], wholes)) >= 0.9 * len(sample)

    length = {key: median(map(len, texts)) for key, texts in cells.items()}
    varied = [key for key in cells if length[key] and len(set(cells[key])) > len(sample) / 20]
    longest_first = sorted(varied or cells, key=lambda key: -length[key])
    candidates = [key for key in longest_first if not mostly_within(key, answers)] or longest_first
    shown = [key for key in candidates if mostly_within(key, asked)]
    # Prompts can be absent or reworded, and the longest field is often a worked answer.
    kept = shown[:1] or sorted(candidates, key=lambda key: not _ASKING.search(key))[:1]
    for key in shown[1:]:
        repeated = any(mostly_within(key, cells[other]) for other in kept)
        if (length[key] >= _SHORTEST_FURTHER_FIELD or _ASKING.search(key)) and not repeated:
            kept.append(key)
    return sorted(kept, key=lambda key: asked[0].rfind(cells[key][0]))


def _is_within(part: str, whole: str) -> bool:
    """Near enough, since a task may tidy a field or fill in its blank."""
    if part in whole:
        return True
    pairs, held = (set(pairwise(words(text.replace("_", " ")))) for text in (part, whole))
    return len(pairs & held) >= 0.75 * len(pairs) > 0


def _item(row: Row, metric: str, fields: list[str], delimiter: str) -> LogItem:
    doc = row.get("doc") or {}
    item = LogItem(
        id=cell_text(row["doc_id"]),
        fields=tuple(cell_text(doc.get(key)) for key in fields),
        target=cell_text(row.get("target")),
        prompt=_prompt(row),
        content=row.get("doc_hash") or (json.dumps(doc, sort_keys=True) if doc else None),
        likelihoods=_logged_likelihoods(row),
    )
    if len(_endings(row)) > 1:
        return _with_choice(item, row, metric, delimiter)
    filtered = row.get("filtered_resps") or [None]
    answer, options = _first(filtered), _listed_options(doc)
    if not all(option.strip() in item.prompt for option in options):
        options = ()
    return replace(
        item,
        options=options,
        target=by_letter(item.target, options),
        response=_first(row.get("resps") or filtered),
        answer=answer and by_letter(answer, options),
    )


def _listed_options(doc: Row) -> tuple[str, ...]:
    listed = doc.get("choices") or doc.get("options")
    listed = listed.get("text") if isinstance(listed, dict) else listed
    return tuple(map(cell_text, listed)) if isinstance(listed, list) else ()


def _with_choice(item: LogItem, row: Row, metric: str, delimiter: str) -> LogItem:
    """The model's choice is the likeliest continuation, as the metric measures that."""
    endings, likelihoods = [end.removeprefix(delimiter) for end in _endings(row)], _likelihoods(row)
    half = len(endings) // 2
    if endings[:half] == endings[half:] and not any(each[0] for each in requests_of(row)[half:]):
        # A task with acc_mutual_info asks for each option again, with no prompt.
        endings, likelihoods, alone = endings[:half], likelihoods[:half], likelihoods[half:]
        if metric == "acc_mutual_info":
            likelihoods = list(map(sub, likelihoods, alone))
    if metric in ("acc_norm", "acc_bytes"):
        lengths = (len(end.encode() if metric == "acc_bytes" else end) for end in endings)
        likelihoods = [a / b if b else -math.inf for a, b in zip(likelihoods, lengths, strict=True)]
    endings = [ending.strip() for ending in endings]
    best, target = likelihoods.index(max(likelihoods)), item.target.strip()
    listed = _listed_options(row.get("doc") or {})
    options = listed if len(listed) == len(endings) else tuple(endings)
    if len(set(endings)) == 1:
        # The options lie in the prompts, and only the score shows which was right.
        options = _differing_ends([cell_text(request[0]) for request in requests_of(row)])
        value = row.get(metric)
        right = value[0] == best if is_pair(value) else number(value)
        target = options[best] if right else options[1 - best] if len(options) == 2 else ""
    elif target.isdecimal() and int(target) < len(options):
        target = options[int(target)]
    elif target in endings:
        target = options[endings.index(target)]
    chosen = options[best]
    return replace(item, options=options, target=target, response=chosen, answer=chosen)


def _differing_ends(prompts: list[str]) -> tuple[str, ...]:
    split = [prompt.split(" ") for prompt in prompts]
    shared = len(list(takewhile(lambda same: len(set(same)) == 1, zip(*split, strict=False))))
    return tuple(" ".join(prompt[shared:]) for prompt in split)


def _first(nested: Any) -> str | None:
    while isinstance(nested, list):
        nested = nested[0] if nested else None
    return None if nested is None else cell_text(nested)
