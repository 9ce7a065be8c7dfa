"""A program that answers each line of questions with a line of replies. See `mathematics.py`.

The answers are a stranger's. A forked copy reads them, under limits that end it however it is
stuck, and a new copy takes up at the next answer.
"""

import hashlib
import json
import logging
import os
import re
import resource
import signal
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any, NoReturn

SECONDS = 5.0
"""Of processor time for one answer, so that a busy machine gives the same result."""
PATIENCE, THEN_SECONDS = 5, 0.5
"""After that many overruns in one set of answers, the limit for the rest."""
MEMORY = 2 * 1024**3
CHARACTERS = 20_000
"""Read from the end of an answer."""

_HARMLESS = re.compile(r"[\d\s.+\-*/()eE]*|[A-Za-z]+")
"""Arithmetic, or a lone name such as SymPy's own modules ask for."""
_MARKED = re.compile(r"(?<!\\)\$|\\[(\[]|\\boxed|\\fbox")
_THOUSANDS = re.compile(r"-?\d{1,3}([ ,]\d{3})+(\.\d+)?")
_COMMAND = re.compile(r"\\(?:text|math|mbox|operatorname|begin|end)\w*\{[^{}]*\}|\\[a-zA-Z]+")
_FUNCTION = re.compile(r"\b(?:sqrt|sin|cos|tan|log|exp)\b")
_PROSE = re.compile(r"[^\W\d_]{3}|\b(?:is|so)\s|[a-zA-Z]:\s|##")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    logging.disable()
    _evaluate_only_arithmetic()
    # The parser learns as it goes, and each copy starts from what it has learned here.
    for text in ("1", r"\frac{\sqrt{2}}{3}x^2-1", r"(1,2\pi]", "The answer is 1/2."):
        _reply("x", text)
    for line in sys.stdin:
        print(json.dumps(_replies(json.loads(line))), flush=True)


def _evaluate_only_arithmetic() -> None:
    """SymPy gives any text to `eval`. math-verify means to hand it only digits and operators."""
    from sympy.parsing import sympy_parser

    to_python = sympy_parser.stringify_expr

    def guarded(text: str, *rest: Any) -> Any:
        if not _HARMLESS.fullmatch(text):
            raise ValueError("not arithmetic")
        return to_python(text, *rest)

    sympy_parser.stringify_expr = guarded


def _replies(questions: list[list[Any]]) -> list[str | None]:
    replies: list[str | None] = []
    overruns = 0
    while len(replies) < len(questions):
        reading, writing = os.pipe()
        if not (copy := os.fork()):
            os.close(reading)
            seconds = SECONDS if overruns < PATIENCE else THEN_SECONDS
            _work(questions[len(replies) :], writing, seconds)
        os.close(writing)
        with os.fdopen(reading) as lines:
            replies += map(json.loads, lines)
        os.waitpid(copy, 0)
        if len(replies) < len(questions):
            replies.append(None)
            overruns += 1
    return replies


def _work(questions: list[list[Any]], pipe: int, seconds: float) -> NoReturn:
    try:
        with suppress(ValueError, OSError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(1, 2)
        for label, answer in questions:
            # Nothing handles this timer's signal, so the kernel ends the process.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            os.write(pipe, json.dumps(_reply(label, answer)).encode() + b"\n")
    finally:
        os._exit(0)


def _reply(label: str | None, answer: str) -> str | None:
    from math_verify import verify

    if label is None:
        return _value(found[0]) if (found := _parsed(answer)) else None
    same = label == answer.strip() or verify(_parsed(label), _parsed(answer), timeout_seconds=None)
    return "equal" if same else None


@lru_cache(maxsize=4096)
def _parsed(text: str) -> list[Any]:
    """math-verify looks for mathematics in prose, and would find only the 2 in a bare `2\\pi`."""
    from math_verify import parse

    text = text.strip()[-CHARACTERS:]
    if bold := re.fullmatch(r"\*\*([^*]+)\*\*\.?", text):
        text = bold[1]
    if len(text) > 2 and text.isalpha():
        text = f"\\text{{{text}}}"  # As a product, it would equal its anagrams.
    prose = _PROSE.search(_FUNCTION.sub("", _COMMAND.sub(" ", text)))
    bare = not (prose or _MARKED.search(text) or _THOUSANDS.fullmatch(text))
    found = [] if bare else parse(text, parsing_timeout=None)
    if bare or (not found and len(text.split()) == 1):
        found = parse(f"\\boxed{{{text.removesuffix('.')}}}", parsing_timeout=None)
    return list(found)


def _value(expression: Any) -> str:
    text = expression
    with suppress(Exception):
        text = expression.doit()
        text = text.evalf(12, chop=True) if text.is_number else text.expand()
    with suppress(Exception):
        return hashlib.sha256(str(text).encode()).hexdigest()[:32]
    return "too long to write"


if __name__ == "__main__":
    main()
