"""The ledger, and what was added to it, as a terminal shows them."""

from audit.report.scale import count
from harness.cli.terminal import say, show_table
from harness.ledger.outside import Recorded
from harness.ledger.summary import LookLine, Summary, TeamCount

_TEAMS = ("team", "evaluations", "recorded", "declared", "budget left")
_LOOKS = ("entry", "time (UTC)", "team", "candidate", "source", "revealed", "count", "shown")


def show_summary(summary: Summary) -> None:
    for data in summary.data:
        title = f"{data.benchmark}, {data.split} ({data.n:,} items)"
        say(f"{title}: {count(data.consultations, 'evaluation')}", bold=True)
        if data.teams:
            show_table(_TEAMS, map(_team_row, data.teams))
        if sum(team.consultations for team in data.teams) > data.consultations:
            say("Large declarations count only in part towards the total.", colour="yellow")
        if data.latest:
            say()
            show_table(_LOOKS, map(_look_row, data.latest))
        say()
    say(f"Head: entry {summary.ledger.entries}, {summary.ledger.head}")


def show_recorded(recorded: Recorded) -> None:
    added = count(recorded.added, "line" if recorded.source == "ledger" else "evaluation")
    known = f"; {recorded.already_recorded:,} already on record" * bool(recorded.already_recorded)
    say(f"Added {added} ({recorded.source}){known}.", bold=True)
    for team, looks in list(recorded.consultations.items())[:20]:
        say(f"{team}: {count(looks, 'evaluation')}{', a lower bound' * recorded.lower_bound}")
    for remark in recorded.remarks:
        say(remark, colour="yellow")


def _team_row(team: TeamCount) -> list[str]:
    return [
        team.team,
        f"{team.consultations:,}{' or more' * team.lower_bound}",
        f"{team.recorded:,}",
        "unknown" if team.declared is None else f"{team.declared:,}",
        "" if team.remaining is None else f"{team.remaining:,}",
    ]


def _look_row(look: LookLine) -> list[str]:
    return [
        str(look.number),
        look.time[:16].replace("T", " "),
        *map(str, (look.team, look.candidate, look.source, look.revealed, look.looks)),
        "" if look.score is None else f"{look.score:.4g}",
    ]
