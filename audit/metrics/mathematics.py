"""Compares mathematical answers with math-verify, in a process of its own.

math-verify's time limits are alarm signals, which work only in the main thread and cannot
interrupt one long calculation. So `math_worker.py` has the kernel set the limits.
"""

import atexit
import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from audit.cells import Texts, is_blank
from audit.metrics.grading import Graded
from audit.metrics.labels import Labels

Question = tuple[str | None, str]
"""A label and an answer: are they equal? Or no label and an answer: what is its value?"""

_REMEMBERED = 500_000


class _Worker:
    """One for all threads, since importing SymPy takes longer than most benchmarks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._known: dict[Question, str | None] = {}
        atexit.register(self._stop)

    def ask(self, questions: Sequence[Question]) -> list[str | None]:
        with self._lock:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            if new := [one for one in dict.fromkeys(questions) if one not in self._known]:
                self._known.update(zip(new, self._replies(new), strict=True))
            return [self._known[one] for one in questions]

    def _replies(self, questions: list[Question]) -> list[str | None]:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("math_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(json.dumps(questions).encode() + b"\n")
            process.stdin.flush()
            if not (line := process.stdout.readline()):
                raise ChildProcessError("the process that runs math-verify stopped.")
        except BaseException:
            # Its next reply would be to these questions.
            self._stop()
            raise
        return list(json.loads(line))

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()


_WORKER = _Worker()


def grade_mathematics(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    asked = [
        (row, (label, answer))
        for row, answer in enumerate(answers)
        if answer and answer.strip()
        for label in labels.accepted[row]
    ]
    scores = np.zeros(len(answers))
    replies = _WORKER.ask([question for _, question in asked])
    scores[[row for (row, _), equal in zip(asked, replies, strict=True) if equal]] = 1
    blank = np.array([answer is None or is_blank(answer) for answer in answers])
    return Graded(np.zeros(len(scores)), scores, blank & (scores == 0))


def mathematical_values(_: Labels, answers: Texts) -> list[str | None]:
    """One text for `0.5` and `\\frac{1}{2}`, found without the label."""
    values = iter(_WORKER.ask([(None, answer) for answer in answers if answer]))
    return [next(values) if answer else None for answer in answers]
