"""What `saturation` and `compare` print."""

from collections import defaultdict
from collections.abc import Iterator

from audit.findings import Finding
from audit.report.outline import WORDS
from audit.report.overview import metric_title
from audit.report.scale import Scale
from audit.saturation.result import VERDICT_CODES, Comparison, Saturation, Standing
from audit.values import NotChecked
from harness.cli.terminal import say, show_notes, show_table

_ROWS = 10


class SaturationAnswer(Saturation):
    findings: tuple[Finding, ...]
    not_checked: tuple[NotChecked, ...]


class ComparisonAnswer(Comparison):
    n_items: int | None
    findings: tuple[Finding, ...]
    not_checked: tuple[NotChecked, ...]


def show_saturation(found: SaturationAnswer) -> None:
    verdict = found.verdict
    say(verdict.title, bold=True)
    for line in (verdict.summary, *verdict.advice):
        say(line)
    say()
    headers = ["Rank", "Submission", "Score", "95% interval", "Could rank"]
    shown = found.standings[:_ROWS]
    rows = [_row(standing, Scale(found.unit_range)) for standing in shown]
    if any(remarks := [_remarks(standing, found) for standing in shown]):
        headers.append("Run with")
        rows = [[*row, remark] for row, remark in zip(rows, remarks, strict=True)]
    show_table(headers, rows)
    if found.n_submissions > _ROWS:
        say(f"These are {_ROWS} of {found.n_submissions:,}. --json lists them all.")
    say()
    show_table(None, _measures(found))
    say()
    others = [finding for finding in found.findings if finding.code not in VERDICT_CODES]
    show_notes(others, _by_reason(found.not_checked))


def show_comparison(found: ComparisonAnswer, unit_range: bool, higher_is_better: bool) -> None:
    scale = Scale(unit_range)
    ahead = (found.difference > 0) == higher_is_better
    winner, loser = (found.a, found.b) if ahead else (found.b, found.a)
    if found.p_value is None:
        say("The difference could not be tested.", bold=True)
    elif found.significant:
        say(f"{winner} is better than {loser} by more than noise.", bold=True)
        if found.loser_could_be_best:
            say(f"Yet the board says that {loser} could be the best. {WORDS['many_comparisons']}")
    else:
        say(f"These items cannot tell {found.a} from {found.b}.", bold=True)
    rows = [
        (found.a, scale.score(found.score_a)),
        (found.b, scale.score(found.score_b)),
        ("Difference", scale.size(found.difference)),
    ]
    if found.interval:
        rows.append(("95% interval", " to ".join(scale.size(x) for x in found.interval)))
    if found.p_value is not None:
        method = "exact sign test" if found.method == "sign_test" else "paired jackknife"
        rows.append(("p-value", f"{found.p_value:.3g} ({method})"))
    if found.a_better is not None:
        rows.append(("Items won", f"{found.a_better:,} to {found.b_better:,} of {found.n_items:,}"))
    show_table(None, rows)
    show_notes(found.findings, _by_reason(found.not_checked))


def _row(standing: Standing, scale: Scale) -> list[str]:
    return [
        str(standing.rank),
        standing.name,
        scale.score(standing.score),
        " to ".join(scale.score(end) for end in standing.interval or ()) or "-",
        " to ".join(map(str, dict.fromkeys(standing.rank_range or ()))) or "-",
    ]


def _remarks(standing: Standing, found: Saturation) -> str:
    """What sets this row's run apart: part of the items, or a setting that others do not share."""
    said = ["only {:,} of {:,} items".format(*standing.coverage)] if standing.coverage else []
    shared = _shared_terms(found)
    said += [f"{term} {value}" for term, value in standing.terms.items() if term not in shared]
    return ", ".join(said)


def _shared_terms(found: Saturation) -> dict[str, str]:
    first, *others = (standing.terms for standing in found.standings)
    return {k: value for k, value in first.items() if all(t.get(k) == value for t in others)}


def _measures(found: Saturation) -> Iterator[tuple[str, str]]:
    scale = Scale(found.unit_range)
    yield "Metric", metric_title(found.metric)
    if shared := _shared_terms(found):
        yield "All run with", ", ".join(map(" ".join, shared.items()))
    if found.headroom is not None and found.ceiling is not None:
        yield (
            "Headroom",
            f"{found.headroom:.1%} of the way to {scale.score(found.ceiling)} is still to go",
        )
    if (bound := found.headroom_bound) is not None:
        yield "Allowing for luck", f"at most {bound:.1%}" if bound < 1 else "perhaps all of it"
    if found.min_detectable_difference is not None:
        yield "Detectable difference", scale.size(found.min_detectable_difference)
    if found.fragility is not None:
        yield "Flips that end the lead", f"{found.fragility:,}"
    if found.unsolved_items is not None:
        yield "Solved by none", f"{found.unsolved_items:,} of {found.n_items:,} items"
        yield "Solved by all", f"{found.solved_by_all:,}"
    if found.suspect_items is not None:
        yield "Suspect labels", f"{found.suspect_items:,}"
    if trend := found.trend:
        yield "Record set", trend.records[-1].date[:10]
        if trend.last_gain:
            since = f"{trend.days_since_gain:,} days before the latest submission"
            yield "Last gain beyond noise", f"{trend.last_gain[:10]}, {since}"
    for challenge in found.challenges:
        outcome = "first place holds" if challenge.survives else f"{challenge.leader} leads"
        yield f"Without {challenge.name}", outcome
    if found.saturation_index is not None:
        yield "Saturation index", f"{found.saturation_index:.3f}"


def _by_reason(skipped: tuple[NotChecked, ...]) -> list[NotChecked]:
    """One line for all the measures that lack the same thing."""
    checks: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for each in skipped:
        checks[each.reason, each.supply].append(each.check.removeprefix("saturation."))
    return [
        NotChecked(check=", ".join(names), reason=reason, supply=supply)
        for (reason, supply), names in checks.items()
    ]
