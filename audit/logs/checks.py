"""Holds a log to its own headline, its benchmark's size and its prompts."""

import math

from audit.cells import listed
from audit.findings import Notes
from audit.logs.log import EvalLog, LogItem
from audit.logs.passages import Passages, spaced

_SHORTEST_TELLING_TEXT = 10
_OPTION_LABEL = 10
"""Characters that a template may put before an option."""


def check_log(log: EvalLog, notes: Notes, *, scored: bool = True) -> None:
    """`scored` is false where the log was read for its items alone."""
    run, held = f"{log.model} on {log.task}", len(log.items)
    if scored:
        _check_headline(log, run, notes)
    if log.size and held < log.size:
        share = f"{held:,} of the benchmark's {log.size:,} items"
        notes.flag("incomplete-run", f"{run}: the log holds {share}.")
    elif log.cut_short:
        notes.flag("incomplete-run", f"{run}: {log.cut_short}.")
    if shown := _shown_as_examples(log.items):
        seen = f"{run}: {len(shown):,} of {held:,} test items appear as examples in the prompts."
        notes.flag("few-shot-leak", seen, detail=f"Items: {listed(shown)}.")


def _check_headline(log: EvalLog, run: str, notes: Notes) -> None:
    unscored = [item.id for item in log.items if item.score is None]
    detail = f"Without a result: {listed(unscored)}." if unscored else None
    lost = f"{len(unscored):,} of its {len(log.items):,} items have no result and count as failures"
    if log.headline is not None and not math.isclose(log.headline, log.value, abs_tol=1e-6):
        seen = f"{run}: the log reports {log.headline:.6g}, and its items give {log.value:.6g}."
        notes.flag("log-mismatch", f"{seen} {lost}." if unscored else seen, detail=detail)
    elif unscored and not log.cut_short:
        notes.flag("missing-predictions", f"{run}: {lost}.", detail=detail)


def _shown_as_examples(items: tuple[LogItem, ...]) -> list[str]:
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


def note_unmatched(items: int, notes: Notes) -> None:
    if items > 0:
        notes.flag("unknown-ids", f"{items:,} items in the log match none of the benchmark's.")
