"""Finds test items among the examples of few-shot prompts."""

from audit.logs.log import LogItem
from audit.logs.passages import Passages, spaced

_SHORTEST_TELLING_TEXT = 10
_OPTION_LABEL = 10
"""Characters that a template may put before an option."""


def shown_as_examples(items: tuple[LogItem, ...]) -> list[str]:
    telling = [item for item in items if len(item.text.strip()) >= _SHORTEST_TELLING_TEXT]
    passages = Passages([max(_lines(item), key=len) for item in telling])
    found: dict[str, None] = {}
    within: dict[str, list[int]] = {}
    for asked in items:
        examples = _before_the_question(asked)
        if examples not in within:
            within[examples] = passages.within(examples)
        for item in (telling[at] for at in within[examples]):
            if item.id not in found and _is_example(item, spaced(examples), asked):
                found[item.id] = None
    return list(found)


def _lines(item: LogItem) -> list[str]:
    """A template may put its own words between an item's fields, so each line is sought alone."""
    return [line.strip() for line in item.text.splitlines() if line.strip()]


def _before_the_question(item: LogItem) -> str:
    """Nothing, where the question cannot be found: it would be taken for an example."""
    starts = [item.prompt.rfind(line) for line in _lines(item)]
    return item.prompt[: min((start for start in starts if start >= 0), default=0)]


def _is_example(item: LogItem, examples: str, asked: LogItem) -> bool:
    lines = [spaced(line) for line in _lines(item)]
    if not all(line in examples for line in lines):
        return False
    if not item.options and item.text != asked.text:
        return True
    # A stock question, or one that a template repeats, is no leak without its answer.
    after = examples.partition(lines[-1][:-1])[2]
    if item.options:
        after = after[: sum(len(spaced(option)) + _OPTION_LABEL for option in item.options)]
    return bool(item.target.strip()) and spaced(item.target) in after
