"""Writes a board as a static site."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from audit.report.board import Board, page_address
from audit.report.documents import board_page, on_a_board
from audit.report.model import Report
from harness.progress import Progress
from harness.publish.files import signed_page
from harness.publish.pages import report_page
from harness.writing import write_together

INDEX = "index.html"

_OUR_PAGE = re.compile(r"[0-9a-f]{16}\.html")


def write_site(
    board: Board,
    reports: Sequence[Report],
    folder: Path,
    key: Ed25519PrivateKey | None,
    progress: Progress,
    cache: Path | None = None,
) -> None:
    pages = {folder / page_address(report): report for report in reports}
    progress.step("Writing reports", len(pages))

    def files() -> Iterator[tuple[Path, bytes]]:
        for path, report in pages.items():
            page = on_a_board(report_page(report, cache), f"../{INDEX}")
            yield path, signed_page(page, report, key) if key else page
            progress.advance(1)
        yield folder / INDEX, board_page(board).encode()
        yield folder / "board.json", board.model_dump_json(indent=2).encode() + b"\n"

    # A page from an earlier build may show what is withheld today.
    earlier = [path for path in folder.glob("reports/*.html") if _OUR_PAGE.fullmatch(path.name)]
    write_together(files(), remove=earlier)
