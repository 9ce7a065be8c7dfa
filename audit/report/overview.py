"""The first screen of a report, which the page, the summary and the cards all tell alike."""

from collections import Counter
from statistics import fmean

from audit.claims.claimed import Claimed
from audit.claims.printed import as_shown
from audit.contamination.result import Contamination
from audit.findings import SEVERITIES
from audit.metrics.catalogue import METRICS
from audit.report.charts.intervals import Row
from audit.report.model import Report
from audit.report.quote import quote
from audit.report.scale import Scale, byte_size, count
from audit.suite.result import Task

_PLAIN_ACCURACY = ("mean_score", "score", "acc", "correct", "is_correct")


def scale_of(report: Report) -> Scale:
    """Three places, unless fewer are shown, or a mismatch with the claim takes more to see."""
    if report.benchmark.digits is not None and "score.interval" in report.withheld:
        return Scale(decimals=report.benchmark.digits)
    claim = Claimed.stated(report.submission.claim)
    return Scale(decimals=claim.places(report.score.value) if claim and report.score else 3)


def claimed(report: Report) -> str | None:
    """The claimed score, written as the report's other scores are."""
    claim = Claimed.stated(report.submission.claim)
    obtained = report.score.value if report.score else None
    if report.run and report.run.printed:
        obtained = Claimed.parse(report.run.printed.scores[0]).value
    return claim.beside(obtained) if claim else None


def metric_title(name: str) -> str:
    return next((metric.title for key, metric in METRICS.items() if key == name), name)


def main_metric(report: Report) -> str:
    benchmark = report.benchmark
    return metric_words(benchmark.metric_name or benchmark.metric, benchmark.right_or_wrong)


def metric_words(name: str, right_or_wrong: bool) -> str:
    """A log's or a column's name for a share of right answers does not say that it is one."""
    title = metric_title(name)
    if not right_or_wrong or "accuracy" in title.lower():
        return title
    return "accuracy" if name in _PLAIN_ACCURACY else f"accuracy (“{title}”)"


def about_the_score(report: Report) -> str:
    benchmark, metric = report.benchmark, main_metric(report)
    if report.tasks:
        metric = f"the average of {count(len(report.tasks), 'task')}"
    items = f", on {count(report.score.n, 'item')}" if report.score else ""
    better = "Higher" if benchmark.higher_is_better else "Lower"
    return f"The score is {metric}{items} of a {benchmark.visibility} test set. {better} is better."


def claim_sentence(report: Report) -> str:
    submission, benchmark = report.submission, report.benchmark
    claim, parts = submission.claim, []
    if report.regrouped:
        return f"“{submission.name}” on {benchmark.name}: {report.regrouped.headline}."
    if claim.score is not None:
        parts.append(f"to score {claimed(report)}")
    if claim.at_least is not None:
        line = scale_of(report).score(claim.at_least)
        parts.append(
            f"to stay at {line} or better elsewhere" if parts else f"to score {line} or better"
        )
    if claim.beats:
        parts.append(f"to beat {claim.beats}")
    if not parts and report.score:
        scored = scale_of(report).score(report.score.value)
        return f"“{submission.name}” scores {scored} on {benchmark.name}."
    if not parts:
        return f"“{submission.name}” was submitted to {benchmark.name}, and claims no score."
    parts[0] += f" on {benchmark.name}"
    return f"“{submission.name}” claims {', and '.join(parts)}."


def score_origin(report: Report) -> str:
    if report.benchmark.feedback == "ladder" and "score.interval" in report.withheld:
        return "Team's best so far (Ladder)"
    if report.run and report.run.rerun:
        return "Obtained by the rerun"
    return "From the submitted results"


def headline_scores(report: Report) -> list[Row]:
    """Claimed, obtained and adjusted. The worst case is so wide that only adaptation earns it."""
    scale, claim, score = scale_of(report), report.submission.claim, report.score
    rows, value = [], claim.at_least if claim.score is None else claim.score
    if value is not None:
        stated = claimed(report) or f"{scale.score(value)} or better"
        rows.append(Row("Claimed", stated, value, mark="claimed"))
    if report.run and (printed := report.run.printed):
        value = fmean(Claimed.parse(text).value for text in printed.scores)
        stated_claim = Claimed.stated(report.submission.claim)
        figure = (
            scale.score(value) if printed.scores[1:] else as_shown(printed.scores[0], stated_claim)
        )
        rows.append(Row("Printed by the code", figure, value, mark="claimed"))
        return [*rows, Row("Scored by benchvet", "not scored")]
    if score is None:
        return [*rows, Row(score_origin(report), "no score")]
    rows.append(Row(score_origin(report), scale.score(score.value), score.value, score.interval))
    reuse = report.reuse
    if report.regrouped:
        again, name = report.regrouped.score, f"On {report.regrouped.on}"
        rows.append(Row(name, scale.score(again.value), again.value, again.interval, "adjusted"))
    elif reuse is None or (chosen := reuse.applicable).estimate is None:
        absent = "withheld" if "reuse.estimate" in report.withheld else "not checked"
        rows.append(Row("Adjusted for test-set reuse", absent))
    elif chosen.consultations > 1:
        name = f"Adjusted for {chosen.consultations:,} evaluations"
        rows.append(Row(name, scale.score(chosen.estimate), chosen.estimate, mark="adjusted"))
    if reuse and reuse.adaptivity and reuse.adaptivity.status == "adaptive":
        worst = reuse.worst_case_bound
        figure = "no bound" if worst is None else scale.score(worst)
        rows.append(Row("Worst case, as scores steered it", figure, worst, mark="bound"))
    if report.contamination and report.contamination.effect:
        rest = report.contamination.effect.without_found
        name = "Without the items in its training data"
        rows.append(Row(name, scale.score(rest.value), rest.value, rest.interval, "adjusted"))
    if (chosen_quote := quote(report)).basis == "without_leak":
        figure = scale.score(chosen_quote.value)
        rows.append(
            Row(
                "Without the leaked items",
                figure,
                chosen_quote.value,
                chosen_quote.interval,
                "adjusted",
            )
        )
    constant = score.constant_score
    if (
        constant is not None
        and (constant - score.value) * (1 if score.higher_is_better else -1) >= 0
    ):
        name = f"A constant answer does {'as well' if constant == score.value else 'better'}"
        rows.append(Row(name, scale.score(constant), constant, mark="reference"))
    return rows


def findings_tally(report: Report) -> str:
    levels = Counter(finding.severity for finding in report.findings if finding.waived is None)
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    parts = [count(levels[level], nouns[level]) for level in SEVERITIES if levels[level]]
    if waived := len(report.findings) - levels.total():
        parts.append(f"{waived} waived")
    return ", ".join(parts)


def improvement(report: Report) -> str:
    """Its kind. None shows when feedback is withheld, which must not read as there being none."""
    kind = report.closing.improvement if report.closing else "none"
    withheld = kind == "none" and report.claims.reproduction.status == "withheld"
    return "withheld" if withheld else kind


def text_scanned(report: Report) -> str:
    scan = report.contamination
    if scanned := sum(task.found is not None for task in report.tasks):
        return f"Training text was scanned for {scanned} of {count(len(report.tasks), 'task')}."
    if scan is None or not scan.corpora:
        return "No training text was scanned for the test items."
    unknown = f" For {count(scan.counts.undecidable, 'short or generic item')}, no scan can tell."
    return _coverage(scan) + unknown * bool(scan.counts.undecidable)


def found_in(task: Task) -> str:
    if task.found is None:
        return "Not checked"
    doubts = [f"{task.undecidable:,} too short to tell"] if task.undecidable else []
    doubts += [f"{task.unchecked:,} not checked"] * bool(task.unchecked)
    return ", ".join(
        [count(task.found, "item"), *doubts, *["scan incomplete"] * (not task.complete)]
    )


def health_of(report: Report, task: Task) -> str:
    return task.saturation or ("Withheld" if "saturation" in report.withheld else "Not checked")


def _coverage(scan: Contamination) -> str:
    amount = f"{byte_size(scan.bytes)} of text in {count(scan.documents, 'document')} was scanned"
    if names := ", ".join(corpus.name for corpus in scan.corpora if corpus.index):
        asked = f"phrases of the items were looked up in the index of {names}"
        amount = f"{amount}, and {asked}" if scan.documents else asked[0].upper() + asked[1:]
    if scan.unchecked:
        return f"{amount}. That failed for {count(scan.unchecked, 'item')}, which may be in it."
    if not scan.complete:
        return f"{amount}, and part of a corpus could not be read."
    if scan.found is None:
        return f"{amount}, none of it named as this model's training text."
    if scan.provenance_known:
        return f"{amount}. The authors say that this is all of its training text."
    return f"{amount}. That is all the text that was named, but the model may have seen more."


def audited_by(report: Report) -> str:
    auditor = report.auditor
    if auditor.self_audit and (auditor.name or report.submission.given_as != "results"):
        return "Self-audit: the model's own authors ran it."
    if auditor.name is None:
        return "The auditor gave no name, so this may be a self-audit."
    return f"Audited by {auditor.name}."
