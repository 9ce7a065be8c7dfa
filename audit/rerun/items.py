"""Pairs each item of a log with the same item of its rerun, and finds where the two part."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from audit.logs.log import EvalLog, LogItem
from audit.rerun.result import DifferingItem, Part

# Relative and absolute gaps between log-likelihoods that another machine can leave.
_IN_32_BITS = {"rel_tol": 2e-3, "abs_tol": 2e-2}
_IN_16_BITS = {"rel_tol": 5e-2, "abs_tol": 0.5}
_SAME_OPENING = 20
"""Characters. Rounding changes a greedy response at a near tie, which is seldom this early."""
_EXCERPT, _LEAD = 160, 40

_KEYS: tuple[Callable[[LogItem], Hashable], ...] = (
    lambda item: item.content,
    lambda item: item.text and (item.text, item.options),
    lambda item: item.id,
)


@dataclass(frozen=True)
class Pair:
    id: str
    logged: LogItem
    rerun: LogItem | None

    @property
    def same_score(self) -> bool:
        ours, theirs = self.logged.score, self.rerun.score if self.rerun else None
        if ours is None or theirs is None:
            return ours is theirs
        return math.isclose(ours, theirs, rel_tol=1e-3, abs_tol=1e-3)

    @property
    def part(self) -> Part | None:
        logged, rerun = self.logged, self.rerun
        if rerun is None:
            return "result" if logged.score is None else "item"
        if logged.score is None or rerun.score is None:
            return None if self.same_score else "result"
        if (logged.prompt, logged.options) != (rerun.prompt, rerun.options):
            other = logged.content != rerun.content and logged.text != rerun.text
            return "item" if other else "prompt"
        # Where options lie in the prompts, the target is known only through the choice.
        other_choice = bool(logged.likelihoods) and logged.answer != rerun.answer
        if logged.target != rerun.target and not other_choice:
            return "target"
        if not self._outputs_within(_IN_32_BITS):
            return "output"
        if self.same_score:
            return None
        # A near tie can change the chosen option, or whether a lone continuation is the greedy one.
        return "output" if other_choice or len(logged.likelihoods) == 1 else "score"

    @property
    def far(self) -> bool:
        """Whether the outputs are further apart than 16-bit arithmetic would leave them."""
        assert self.rerun
        if self.logged.likelihoods:
            return not self._outputs_within(_IN_16_BITS)
        ours, theirs = _responses(self.logged), _responses(self.rerun)
        return [one[:_SAME_OPENING] for one in ours] != [one[:_SAME_OPENING] for one in theirs]

    @property
    def tie(self) -> bool:
        return bool(self.logged.likelihoods) and self._outputs_within(_IN_32_BITS)

    def _outputs_within(self, gap: dict[str, float]) -> bool:
        assert self.rerun
        ours, theirs = self.logged.likelihoods, self.rerun.likelihoods
        if not (ours or theirs):
            return _responses(self.logged) == _responses(self.rerun)
        return len(ours) == len(theirs) and all(
            math.isclose(a, b, **gap) or (math.isnan(a) and math.isnan(b))
            for a, b in zip(ours, theirs, strict=True)
        )

    def shown(self) -> DifferingItem:
        part = self.part
        assert part
        texts = [_text(item, part) if item else "(absent)" for item in (self.logged, self.rerun)]
        start = max(len(shared_start(texts)) - _LEAD, 0) if texts[0] != texts[1] else 0
        logged, rerun = (
            "…" * bool(start) + text[start:][:_EXCERPT] + "…" * (len(text) > start + _EXCERPT)
            for text in texts
        )
        return DifferingItem(
            id=self.id[:200],
            part=part,
            logged=logged,
            rerun=rerun,
            logged_score=self.logged.score,
            rerun_score=self.rerun.score if self.rerun else None,
        )


def pair_items(log: EvalLog, rerun: EvalLog) -> list[Pair]:
    """In the log's order. Pooled tasks are paired task by task."""
    parts = zip(log.parts or (log,), rerun.parts or (rerun,), strict=True)
    found = [one for ours, theirs in parts for one in _partners(ours.items, theirs.items)]
    return [Pair(item.id, item, other) for item, other in zip(log.items, found, strict=True)]


def _partners(ours: Sequence[LogItem], theirs: Sequence[LogItem]) -> list[LogItem | None]:
    """By content where possible, since an id may be only a position."""
    partner: dict[int, int] = {}
    for key in _KEYS:
        taken, waiting = set(partner.values()), defaultdict[Hashable, deque[int]](deque)
        for at, item in enumerate(theirs):
            if at not in taken and key(item):
                waiting[key(item)].append(at)
        for at, item in enumerate(ours):
            if at not in partner and waiting[key(item)]:
                partner[at] = waiting[key(item)].popleft()
    return [theirs[partner[at]] if at in partner else None for at in range(len(ours))]


def shared_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    parting = (at for at, (a, b) in enumerate(zip(first, last, strict=False)) if a != b)
    return first[: next(parting, len(first))]


def _responses(item: LogItem) -> list[str]:
    return [epoch.response or "" for epoch in item.epochs] or [item.response or ""]


def _text(item: LogItem, part: Part) -> str:
    if part == "item":
        return item.text
    if part == "prompt":
        return "\n".join([item.prompt, *item.options])
    if part == "target":
        return item.target
    if item.score is None:
        return "(no result)"
    if item.likelihoods and part == "output":
        figures = ", ".join(f"{each:.2f}" for each in item.likelihoods)
        return f"Log-likelihoods {figures}" + f", so {item.answer}" * bool(item.options)
    return " | ".join(_responses(item))
