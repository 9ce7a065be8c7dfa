"""What a board says first: whether its leader really beats the runner-up."""

from audit.report.board import Board
from audit.report.caveats import FLATTER_THE_SCORE, as_clauses, standing
from audit.report.overview import metric_words
from audit.report.scale import Scale, count


def scale_of(board: Board) -> Scale:
    return Scale(board.percent, 3 if board.digits is None else board.digits)


def ranked_by(board: Board) -> str:
    if board.tasks:
        return f"the average of {count(len(board.tasks), 'task')}"
    return metric_words(board.metric_name or board.metric, board.right_or_wrong)


def first_against_second(board: Board) -> str:
    ranked = [(name, e) for name, e in zip(board.names, board.entries, strict=True) if e.rank]
    if len(ranked) < 2:
        return (
            f"{ranked[0][0]} is the only submission with a score." if ranked else "No scores yet."
        )
    (first, top), (second, runner_up) = ranked[:2]
    if runner_up.rank == 1:
        return f"{first} and {second} are tied for first place."
    gap = scale_of(board).size(abs((top.score or 0) - (runner_up.score or 0)))
    leads, pairs = f"{first} leads {second} by {gap}", board.head_to_head
    if pairs is None or pairs.top_interval is None:
        return f"{leads}, and this board cannot tell whether that is more than chance."
    if not pairs.top_is_clear:
        return f"{leads}, which could be chance: the test set cannot tell the two apart."
    if runner_up.rank_range and runner_up.rank_range[0] == 1:
        return (
            f"{leads}, which is more than chance for one pair, but not for the best of "
            f"{len(ranked):,}: among so many, some gaps are large by luck."
        )
    return f"{first} really beats {second}: its lead of {gap} is more than chance."


def against_the_lead(board: Board) -> str:
    """A lead that is more than chance may still be owed to a leak."""
    said = [one.seen for one in standing(board.findings) if one.code in FLATTER_THE_SCORE]
    flags = next((entry.flags for entry in board.entries if entry.rank), ())
    shared = {one.code for one in board.findings}
    warnings = [one for one in flags if one.code in FLATTER_THE_SCORE and one.code not in shared]
    if errors := [one for one in flags if one.severity == "error"]:
        said.insert(0, f"The leader's audit found an error: {as_clauses(errors, len(errors))}.")
    elif warnings:
        said.insert(0, f"The leader's audit warns that {as_clauses(warnings)}.")
    return " ".join(said)
