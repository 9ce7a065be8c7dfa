"""Runs code that only prints its own score, and reads that score."""

import json
import subprocess
import sys

from audit.cells import figure
from audit.data import Answers
from audit.metrics.catalogue import METRICS
from audit.report.run import Printed, Timing
from harness.execution.outputs import Outputs, outputs_of
from harness.execution.runs import Runs
from harness.runners.interface import Fault

CONTROL = "placeholders"
"""What the test set is called when placeholders stand for its labels."""
MATCH_SECONDS = 20

# The pattern and the text are both a stranger's, and only a process can be stopped mid-match.
_LAST_MATCH = r"""
import json, re, sys
text = open(sys.argv[1], encoding="utf-8", errors="replace").read()
text, found = re.sub(r"\x1b\[[\d;]{0,20}m", "", text), ""
for match in re.finditer(json.load(sys.stdin), text, re.MULTILINE):
    if match.lastindex:
        end = match.end(next(n for n, part in enumerate(match.groups(), 1) if part is not None))
        found = next(part for part in match.groups() if part is not None).strip()[:100]
        found += "%" * text[end : end + 2].lstrip(" ").startswith("%")
print(json.dumps(found))
"""


def read_printed(left: Outputs, pattern: str, *, bounded: bool) -> str:
    """The last match. Where the metric cannot pass 1, a larger figure is a percentage."""
    command = [sys.executable, "-I", "-S", "-c", _LAST_MATCH, str(left.folder / left.name)]
    try:
        asked = json.dumps(pattern).encode()
        done = subprocess.run(command, input=asked, capture_output=True, timeout=MATCH_SECONDS)
        text = str(json.loads(done.stdout)).removesuffix(".")
        value = figure(text)
    except subprocess.TimeoutExpired:
        reason = f"`prints` took over {MATCH_SECONDS} s to match. Simplify the pattern."
    except ValueError:
        reason = "Nothing that the run printed matches `prints` with a number in its brackets."
    else:
        if not bounded or abs(value) <= 1:
            return text
        if abs(value) <= 100 and not text.endswith("%"):
            return f"{text}%"
        reason = "The number that `prints` matches lies outside the metric's range."
    raise Fault("invalid-output", reason, left.ending.log)


class PrintingRuns(Runs):
    def answer_all(self) -> tuple[Answers, dict[str, object]]:
        """Each seed, the first again, and the first with placeholders. There are no answers."""
        case, seeds = self.prepared.case, self.prepared.case.submission.seeds
        case.progress.step("Running the submission", len(seeds) + 2)
        facts: dict[str, object] = {}
        try:
            scores = []
            for seed in seeds:
                scores.append(self._score("test", seed))
            repeat = self._score("test", seed := seeds[0], repeat=True)
        except Fault as fault:
            facts["failure"] = self.failed(fault, "test", seed)
        else:
            try:
                control = self._score(CONTROL, seed)
            except Fault:
                control = None
            facts["printed"] = Printed(scores=scores, repeat=repeat, with_placeholders=control)
        return {}, facts | self.facts()

    def _score(self, data: str, seed: int, *, repeat: bool = False) -> str:
        prepared, case = self.prepared, self.prepared.case
        job = prepared.job(data, seed)
        with outputs_of(prepared.runner, prepared.environment, job, prepared.workspace) as left:
            seconds = round(left.ending.seconds, 2)
            self.timings.append(Timing(data=data, seed=seed, repeat=repeat, seconds=seconds))
            self.log = self.log or left.ending.log
            case.progress.advance(1)
            bounded = METRICS[case.benchmark.metric].bounded
            return read_printed(left, str(case.submission.prints), bounded=bounded)
