"""Checks the adjusted score on real boards, and on real searches over seeds and settings.

python -m perf.split_half_reuse [--data FOLDER] [--splits 200] [--calibration] [BOARD ...]

The winner is chosen on a random half of the items, and its score on the other half is the truth.
A BOARD is a table of per-item results that `benchvet reuse` reads. FOLDER holds `boards/` and
`clinical/`. The exit status is 1 if a set of boards misses a target.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from audit.findings import Notes
from audit.reuse.pool import Pool
from audit.reuse.selection import Looks, adjust
from harness.cli.results import Reading
from perf import searches
from perf.coverage_reuse import item_bound

BASES = ("items", "scores", "count")
MAX_BIAS = 1.0


def split_half(table, splits, rng) -> pd.DataFrame:
    """For each split: each figure's error in points, and whether each bound held."""
    rows, looks = [], Looks.fixed(len(table))
    for _ in range(splits):
        seen, unseen = np.array_split(rng.permutation(table.shape[1]), 2)
        # Shuffled, so that the order of a file breaks no ties.
        order = rng.permutation(len(table))
        pool = Pool.of_items(table[order][:, seen])
        best = int(pool.scores.argmax())
        top, truth = pool.measured(best), table[order[best], unseen].mean()
        evidence = {"items": {"pool": pool}, "scores": {"scores": pool.scores}, "count": {}}
        row = {"reported": 100 * (top.value - truth)}
        for basis in BASES:
            found = adjust(None, top, looks, rng, **evidence[basis])
            row[basis] = 100 * (found.estimate - truth)
            row[f"{basis} bound"] = found.selection_bound <= truth
        row["range low"] = 100 * (found.estimate_range[0] - truth)
        row["range held"] = row["range low"] <= 0
        rows.append(row)
    return pd.DataFrame(rows).astype(float)


def coverage(table, samples, rng) -> float:
    """How often the per-item bound holds where the truth is exact: the board is the population."""
    held = 0
    for _ in range(samples):
        pool = Pool.of_items(table[:, rng.integers(table.shape[1], size=table.shape[1] // 2)])
        held += item_bound(pool, rng) <= table[pool.scores.argmax()].mean()
    return held / samples


def read_board(path: Path):
    results = Reading().read(path, Notes())
    if results.item_scores is None or not results.higher_is_better:
        sys.exit(f"{path}: per-item results are needed, with higher scores better.")
    return results.item_scores


def data_boards(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    yield "SWE-bench Verified", read_board(folder / "swebench_verified.csv.gz")
    for name, file in (("CIFAR-10", "cifar10"), ("CIFAR-10.1", "cifar10_1")):
        answers = pd.read_csv(folder / f"{file}_predictions.csv.gz", index_col="item")
        labels = answers.pop("label")
        yield name, answers.eq(labels, axis=0).to_numpy(float).T


def missed(errors: pd.DataFrame) -> list[str]:
    bias, size = errors.mean(), errors.abs().mean()
    return [f"{basis} bias" for basis in BASES if abs(bias[basis]) >= MAX_BIAS] + [
        f"{basis} error" for basis in BASES if size[basis] > size["reported"]
    ]


def show(name: str, errors: pd.DataFrame) -> None:
    bias, size = errors.mean(), errors.abs().mean()
    figures = "".join(f"{bias[key]:+8.2f}{size[key]:6.2f}" for key in ("reported", *BASES))
    held = "".join(
        f"{bias[key]:7.1%}" for key in ("range held", "items bound", "count bound", "exact")
    )
    print(f"{name:<44}{figures}{bias['range low']:+8.2f}{held}  {', '.join(missed(errors))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("boards", nargs="*", type=Path, metavar="BOARD")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--splits", type=int, default=200)
    parser.add_argument(
        "--calibration", action="store_true", help="run the searches that fixed the constants"
    )
    options = parser.parse_args()
    data = options.data
    sets = {"boards given": [(path.name, read_board(path)) for path in options.boards]}
    if options.calibration:
        sets["searches"] = searches.searched(searches.calibration_tasks())
    else:
        sets["boards in FOLDER"] = data_boards(data / "boards") if data else ()
        sets["searches"] = searches.searched(searches.held_out_tasks(data and data / "clinical"))
    print("In points: each figure's bias and mean absolute error, and the bias of the range's low")
    print("end. Then how often that end and the bounds held, and the bound against an exact truth.")
    headings = "".join(f"{key:>14}" for key in ("reported", *BASES))
    print(f"{'':<44}{headings}     low  range  items  count  exact  missed")
    misses = 0
    for title, tables in sets.items():
        errors = []
        for name, table in tables:
            rng = np.random.default_rng(0)
            halves = split_half(table, options.splits, rng)
            errors.append(halves.assign(exact=coverage(table, options.splits, rng)))
            show(f"  {name} ({len(table)} × {table.shape[1]})", errors[-1])
        if errors:
            show(f"All {len(errors)} {title}", pd.concat(errors))
            misses += len(missed(pd.concat(errors)))
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
