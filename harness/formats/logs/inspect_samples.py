"""Finds the question, the response and the scores in one epoch of an Inspect sample."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from audit.cells import cell_text
from audit.logs.log import LogItem
from harness.formats.logs.format import by_letter


@dataclass(frozen=True)
class Sample:
    item: LogItem
    """With the whole response for its answer."""
    values: Mapping[str, Any]
    """By metric, as the scorers gave them."""
    answers: Mapping[str, str]
    """By metric, what its scorer took from the response."""


def named_values(scorer: str, score: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(score["value"], dict):
        yield from ((f"{scorer}/{key}", value) for key, value in score["value"].items())
    else:
        yield scorer, score["value"]


def read_sample(sample: Any) -> Sample:
    def text(content: Any) -> str:
        if isinstance(content, list):
            return "\n".join(text(part["text"]) for part in content if "text" in part)
        plain = cell_text(content)
        attached = (sample.get("attachments") or {}).get(plain.removeprefix("attachment://"))
        return cell_text(attached) if attached else plain

    asked = sample["input"]
    if isinstance(asked, list):
        asked = next((m["content"] for m in reversed(asked) if m["role"] == "user"), "")
    messages = sample.get("messages") or []
    replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
    generated = [at for at in replies if messages[at].get("source") == "generate"]
    before = messages[: next(iter(generated or replies[-1:]), len(messages))]
    outputs = (sample.get("output") or {}).get("choices") or []
    response = text(outputs[0]["message"]["content"]) if outputs else None
    target = sample.get("target")
    target = cell_text(target[0] if isinstance(target, list) and target else target)
    options = tuple(map(cell_text, sample.get("choices") or ()))
    values, answers = {}, {}
    for scorer, score in (sample.get("scores") or {}).items():
        for name, value in named_values(scorer, score):
            values[name] = value
            if score.get("answer") is not None:
                answers[name] = by_letter(text(score["answer"]), options)
    item = LogItem(
        id=cell_text(sample["id"]),
        fields=(text(asked),),
        target=by_letter(target, options),
        response=response,
        answer=response and by_letter(response, options),
        options=options,
        prompt="\n".join(text(message["content"]) for message in before),
        content="\n".join([text(asked), *sorted(options)]),
    )
    return Sample(item, values, answers)
