"""Does a rerun of what a log records give the log's number, and for the same reasons?"""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from statistics import fmean

from audit.claims.result import Status
from audit.claims.wording import figure, places_apart
from audit.findings import Notes
from audit.logs.log import EvalLog, same_figure
from audit.metrics.predictions import Predictions
from audit.rerun.causes import FEW, Explanation, explain, favouring_the_log
from audit.rerun.conditions import Conditions
from audit.rerun.items import Pair, pair_items
from audit.rerun.result import LogRerun

EXAMPLES = 5
_WORDING = tomllib.loads(files("audit.rerun").joinpath("wording.toml").read_text("utf-8"))


def not_rerun(why: str, supply: str, notes: Notes) -> LogRerun:
    notes.skip("run", why, supply)
    return LogRerun(status="not_assessed", reason=why)


def compare(
    log: EvalLog, rerun: EvalLog, given: Conditions, notes: Notes
) -> tuple[LogRerun, Predictions | None]:
    """With the rerun's answers to the log's items, if it has them all."""
    pairs = pair_items(log, rerun)
    claimed, obtained, is_headline = _figures(log, rerun, given)
    matches = math.isclose(claimed, obtained, rel_tol=1e-4, abs_tol=1e-6)
    scores = sum(not pair.same_score for pair in pairs)
    why = explain(pairs, given)
    if why is None or why.cause == "rounding":
        why = _of_the_whole(log, rerun, given, unexplained=not (matches or why)) or why
    by_chance = why is not None and why.cause in ("sampling", "rounding", "dtype", "versions")
    one_sided = by_chance and favouring_the_log(pairs, higher_is_better=log.higher_is_better)

    status: Status = "inconclusive"
    if not matches:
        own_fault = is_headline and _contradicts_itself(log, rerun)
        if why is None or not why.innocent or one_sided or own_fault:
            status = "not_supported"
    elif is_headline and (why is None or (why.cause == "rounding" and scores <= FEW * len(pairs))):
        status = "supported"

    differing = [pair for pair in pairs if pair.part]
    places = 3 if matches else places_apart(claimed, obtained)
    figures = {"claimed": figure(claimed, places), "obtained": figure(obtained, places)}
    facts = {**figures, "items": len(pairs)}
    opening = "differs" if not matches else "same" if not differing else "same_number"
    said = [_say("number", opening, scores=scores, differing=len(differing), **facts)]
    said += [_because(why, log, rerun, given)] if why else []
    said += [_say("notes", "one_sided", better=one_sided[0], of=one_sided[1])] if one_sided else []
    said += [] if is_headline else [_say("notes", "not_the_headline")]
    said += [_say("notes", given.taken_from_log[-1])] if given.taken_from_log else []
    said += [_say("notes", "own_code")] if given.own_code else []
    said += [_say("notes", "folder", name=given.weights_folder)] if given.weights_folder else []
    first = sorted(why.pairs, key=lambda pair: pair.same_score)[:EXAMPLES] if why else []
    result = LogRerun(
        status=status,
        reason=" ".join(said),
        recorded=dict(given.recorded),
        assumed=dict(given.assumed),
        taken_from_log=given.taken_from_log,
        leaves_open=_leaves_open(given),
        claimed=claimed,
        obtained=obtained,
        items=len(pairs),
        differing=len(differing),
        differing_scores=scores,
        cause=why.cause if why else None,
        changed=dict(given.changed),
        examples=tuple(pair.shown() for pair in first),
    )
    _note(result, given, notes)
    return result, _answers(rerun, pairs)


def _figures(log: EvalLog, rerun: EvalLog, given: Conditions) -> tuple[float, float, bool]:
    """The log's figure and the rerun's like it, and whether it is the one that is claimed."""
    if log.headline is None or given.partial:
        return log.value, rerun.value, not given.partial
    if log.aggregation is None:
        return log.headline, rerun.value, True
    if log.parts and same_figure(log.headline, fmean(part.value for part in log.parts)):
        return log.headline, fmean(part.value for part in rerun.parts), True
    if rerun.aggregation == log.aggregation and rerun.headline is not None:
        return log.headline, rerun.headline, True
    return log.value, rerun.value, False


def _contradicts_itself(log: EvalLog, rerun: EvalLog) -> bool:
    """Then nothing that the rerun had to assume excuses the headline."""
    comparable = not log.aggregation and len(rerun.items) <= len(log.items)
    return comparable and log.headline is not None and not same_figure(log.headline, log.value)


def _of_the_whole(
    log: EvalLog, rerun: EvalLog, given: Conditions, *, unexplained: bool
) -> Explanation | None:
    """What can differ though the log's own items agree."""
    sizes = zip(log.parts or (log,), rerun.parts or (rerun,), strict=True)
    if not given.taken_from_log and any(a.size and a.size != b.size for a, b in sizes):
        return Explanation("size", innocent=True)
    if not unexplained:
        return None
    if len(rerun.items) > len(log.items):
        return Explanation("subset", innocent=True)
    # Scores that are not whole numbers carry the last digits of the likelihoods.
    honest = log.headline is None or same_figure(log.headline, log.value)
    return Explanation("rounding", innocent=True) if honest else Explanation("headline")


def _because(why: Explanation, log: EvalLog, rerun: EvalLog, given: Conditions) -> str:
    more = abs(why.more_shots)
    said = _say(
        "causes",
        why.cause,
        count=len(why.pairs),
        items=len(log.items),
        held=len(rerun.items),
        size=log.size or 0,
        real_size=rerun.size or 0,
        shots=f"{more} {'more' if why.more_shots > 0 else 'fewer'} example{'s' * (more > 1)}",
    )
    if why.cause == "model" and "parameters" in given.changed:
        logged, real = given.changed["parameters"]
        return f"{said} {_say('notes', 'parameters', logged=logged, real=real)}"
    if why.cause == "targets" and "data revision" in given.assumed:
        return f"{said} {_say('notes', 'no_data_revision')}"
    if why.cause in ("model", "outputs") and "model revision" in given.assumed:
        return f"{said} {_say('notes', 'no_revision')}"
    if why.cause in ("prompts", "targets", "scoring") and given.other_tool:
        return f"{said} {_say('notes', 'other_tool')}"
    return said


def _leaves_open(given: Conditions) -> str:
    keys = ["always", *given.taken_from_log, *["own_code"] * given.own_code]
    return " ".join(_say("leaves_open", key) for key in keys)


def _note(result: LogRerun, given: Conditions, notes: Notes) -> None:
    if given.taken_from_log:
        unshown = " ".join(_say("leaves_open", key) for key in given.taken_from_log)
        reason = _say("notes", "no_data", lacking=given.lacking, unshown=unshown)
        notes.skip("run.data", reason, _say("notes", "give_data"))
    if result.status == "supported" or result.cause is None:
        return
    lines = (_say("notes", "example", **one.model_dump()) for one in result.examples)
    detail = "\n".join(lines) or None
    if result.status == "not_supported":
        notes.flag("score-mismatch", result.reason, detail=detail)
    else:
        expected = result.cause in ("sampling", "rounding")
        notes.flag(
            "rerun-differs", result.reason, detail=detail, severity="info" if expected else None
        )


def _answers(rerun: EvalLog, pairs: Sequence[Pair]) -> Predictions | None:
    if any(pair.part in ("item", "result") and pair.logged.score is not None for pair in pairs):
        return None
    items = tuple(replace(pair.rerun, id=pair.id) for pair in pairs if pair.rerun)
    return replace(rerun, items=items).predictions([pair.id for pair in pairs])


def _say(table: str, key: str, **facts: object) -> str:
    return str(_WORDING[table][key]).format(**facts)
