"""The saturation verdict and `could_be_best`, tried on real boards.

python perf/boards.py replay RESULTS... [--metric M] [--n N]
python perf/boards.py cut RESULTS... [--items N]
python perf/boards.py halves RESULTS...
python perf/boards.py weak RESULTS...
"""

import argparse
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from audit.findings import Notes
from audit.saturation.assess import assess
from audit.saturation.pairs import compare
from audit.saturation.results import Entry
from audit.saturation.trend import measure_trend
from harness.formats.logs import LogChoice
from harness.formats.results import Columns, read_results


def with_entries(board, rows):
    cells = board.item_scores[rows] if board.per_item else None
    entries = tuple(board.entries[row] for row in rows)
    return replace(
        board, entries=entries, scores=board.scores[rows], item_scores=cells, wrong_answers=None
    )


def with_items(board, columns):
    cells = board.item_scores[:, columns]
    return replace(
        board,
        scores=cells.mean(axis=1),
        n_items=len(columns),
        items=tuple(board.items[column] for column in columns),
        item_scores=cells,
        wrong_answers=None,
    )


def contenders(found):
    return [standing.position for standing in found.standings if standing.rank_range[0] == 1]


def later_gain(board, then):
    """Whether any later record beats that day's by more than noise."""
    names, records = board.names, measure_trend(board).records
    later = [record for record in records if record.date > then.trend.last_date]
    if board.per_item:
        tests = (compare(board, names.index(r.name), names.index(then.leader)) for r in later)
        return any(test.p_value < 0.05 for test in tests)
    pairs = (np.array([record.score, then.top_score]) for record in later)
    return any(np.ptp(s) > 1.96 * np.sqrt((s * (1 - s)).sum() / board.n_items) for s in pairs)


def replay(board, options, generator):
    """Judge the board as it stood on each date. A later gain beyond noise refutes `saturated`."""
    dates = np.array([entry.date or "~" for entry in board.entries])
    days = sorted(set(dates) - {"~"})
    boards = [assess(with_entries(board, np.flatnonzero(dates <= day)), Notes()) for day in days]
    judged = [found.verdict for found in boards if found.verdict.status != "too_few"]
    calls = [found for found in boards if found.verdict.saturated]
    refuted = [found for found in calls if later_gain(board, found)]
    return {
        "dates": len(judged),
        "changes of status": sum(a.status != b.status for a, b in pairwise(judged)),
        "called saturated": len(calls),
        "refuted": len(refuted),
        "largest later gain": round(boards[-1].top_score - calls[0].top_score, 3) if calls else 0,
    }


def cut(board, options, generator):
    """Random subsets of the items have the whole board's headroom, and less resolution."""
    size = min(options.items, board.n_items)
    draws = (generator.choice(board.n_items, size, replace=False) for _ in range(options.repeats))
    verdicts = [assess(with_items(board, columns), Notes()).verdict for columns in draws]
    return {
        "headroom": round(assess(board, Notes()).headroom, 2),
        "cuts": len(verdicts),
        "saturated": sum(bool(verdict.saturated) for verdict in verdicts),
        "enlarge": sum("enlarge" in verdict.remedies for verdict in verdicts),
    }


def halves(board, options, generator):
    """Whether the set from half the items holds the best on all items, and on the other half.

    The other half's best is itself noisy, so that count errs low.
    """
    sizes, whole, other = [], 0, 0
    for _ in range(options.repeats):
        parts = np.array_split(generator.permutation(board.n_items), 2)
        seen, unseen = (with_items(board, columns) for columns in parts)
        kept = contenders(assess(seen, Notes()))
        sizes.append(len(kept))
        whole += board.order[0] in kept
        other += bool(unseen.merits[kept].max() == unseen.merits.max())
    return {
        "splits": len(sizes),
        "mean size": round(float(np.mean(sizes)), 1),
        "holds the whole's best": whole,
        "holds the other half's best": other,
    }


def weak(board, options, generator):
    """Add 200 synthetic entries: the board's own, with half of their results turned to failures."""
    cells = board.item_scores[generator.integers(len(board.entries), size=200)]
    cells = np.vstack([board.item_scores, cells * (generator.random(cells.shape) < 0.5)])
    entries = (*board.entries, *(Entry(f"weak {at}") for at in range(200)))
    padded = replace(
        board, entries=entries, scores=cells.mean(axis=1), item_scores=cells, wrong_answers=None
    )
    before, after = (contenders(assess(each, Notes())) for each in (board, padded))
    return {
        "could be best": len(before),
        "beside weak entries": sum(at < len(board.entries) for at in after),
        "weak entries kept": sum(at >= len(board.entries) for at in after),
        "scored zero": int((padded.scores[after] == 0).sum()),
    }


if __name__ == "__main__":
    trials = {trial.__name__: trial for trial in (replay, cut, halves, weak)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trial", choices=trials)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--metric")
    parser.add_argument("--n", type=int, help="The items behind each score, for scores alone.")
    parser.add_argument("--items", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    for path in options.results:
        columns = Columns(score=options.metric, n_items=options.n)
        board = read_results(path, columns, LogChoice(), Notes())
        figures = trials[options.trial](board, options, np.random.default_rng(0))
        print(f"{path.name:28}", ", ".join(f"{name} {value}" for name, value in figures.items()))
