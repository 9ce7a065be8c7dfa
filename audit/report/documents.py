"""A report as a page, a summary, a model card and a datasheet, and a board as a page."""

import json
import re
from html import escape
from typing import Any, get_args

import yaml

from audit.claims.result import Change
from audit.report import leaders
from audit.report.board import Board
from audit.report.model import Report
from audit.report.outline import Gap, gaps
from audit.report.overview import metric_title, scale_of
from audit.report.quote import quote
from audit.report.rendering import render_markdown, render_page
from audit.report.text import printable

_BOARD_LINK = "<!--board-->"
_EMBEDDED = re.compile(rb'<script type="application/json" id="report">([^<]*)</script>')


def html_report(report: Report) -> str:
    """One file that loads nothing, and holds the report's JSON."""
    # With no `<` in it, the JSON can neither end its element nor pass for an attestation.
    embedded = json.dumps(report.model_dump(mode="json"), separators=(",", ":")).replace(
        "<", "\\u003c"
    )
    return render_page(
        "report.html",
        embedded=embedded,
        changes=get_args(Change),
        board_link=_BOARD_LINK,
        **_facts(report),
    )


def on_a_board(page: bytes, address: str) -> bytes:
    """A report's page with a link back to its board, without drawing the page again."""
    notice = (
        '<p class="notice">This report describes the leaderboard on the day of the audit. '
        f'<a href="{escape(address)}">See it as it stands now</a>.</p>'
    )
    return page.replace(_BOARD_LINK.encode(), notice.encode(), 1)


def embedded_json(page: bytes) -> bytes | None:
    found = _EMBEDDED.search(page)
    return found[1] if found else None


def markdown_summary(report: Report) -> str:
    return render_markdown("report.md", **_facts(report))


def model_card(report: Report) -> str:
    """A Hugging Face model card. Its `model-index` holds measured scores, never claimed ones."""
    header = yaml.safe_dump(_card_metadata(report), sort_keys=False, width=2**20)
    return f"---\n{header}---\n\n{render_markdown('model-card.md', **_facts(report))}"


def datasheet(report: Report) -> str:
    return render_markdown("datasheet.md", **_facts(report))


def board_page(board: Board) -> str:
    skipped = [Gap(each.check, each.reason, each.supply) for each in board.not_checked]
    return render_page(
        "board.html",
        "board.js",
        board=board,
        scale=leaders.scale_of(board),
        gaps=skipped,
        opening=leaders.first_against_second(board),
        caveat=leaders.against_the_lead(board),
        ranked_by=leaders.ranked_by(board),
    )


def _facts(report: Report) -> dict[str, Any]:
    return {
        "report": report,
        "scale": scale_of(report),
        "gaps": gaps(report),
        "quote": quote(report),
    }


def _card_metadata(report: Report) -> dict[str, Any]:
    benchmark, score = report.benchmark, report.score
    splits: dict[str, list[tuple[str, float | None]]] = {}
    # The Ladder's figure may be an earlier candidate's, so it is not this model's result.
    if score and not (benchmark.feedback == "ladder" and "score.interval" in report.withheld):
        splits["test"] = [
            (benchmark.metric_name or score.metric, score.value),
            *((f.metric, f.value) for f in score.also),
        ]
    splits |= {
        task.name: [(task.score.metric, task.score.value)] for task in report.tasks if task.score
    }
    for piece in report.claims.replication.evidence + report.claims.generalization.evidence:
        own = piece.origin == "measured" and piece.repeated in ("new_data", "setting")
        if own and piece.score is not None:
            splits[piece.name] = [
                (benchmark.metric, piece.score),
                *((f.metric, f.value) for f in piece.also),
            ]
    results = [
        {
            "task": {"type": _line(benchmark.about.get("task", "other"))},
            "dataset": {
                "type": _line(benchmark.name),
                "name": _line(benchmark.name),
                "split": _line(split),
            },
            "metrics": [
                {"type": metric, "name": metric_title(metric), "value": value}
                for metric, value in scores
                if value is not None
            ],
        }
        for split, scores in splits.items()
    ]
    metadata: dict[str, Any] = {"tags": ["benchvet"]}
    if results:
        metadata["model-index"] = [{"name": _line(report.submission.name), "results": results}]
    return metadata


def _line(text: object) -> str:
    return " ".join(printable(str(text)).split())
