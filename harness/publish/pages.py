"""Reports' pages, kept by content, since drawing their charts is most of the work of a board."""

import zlib
from contextlib import suppress
from pathlib import Path

from audit.report.documents import html_report
from audit.report.model import Report
from harness.hashing import code_digest, digest
from harness.writing import write_together

_LIBRARIES = ("jinja2", "matplotlib", "pydantic")


def report_page(report: Report, cache: Path | None) -> bytes:
    if cache is None:
        return html_report(report).encode()
    with suppress(OSError, zlib.error):
        return zlib.decompress(_path(report, cache).read_bytes())
    keep_page(report, page := html_report(report).encode(), cache)
    return page


def keep_page(report: Report, page: bytes, cache: Path) -> None:
    with suppress(OSError):  # It can be drawn again.
        write_together([(_path(report, cache), zlib.compress(page, 1))])


def _path(report: Report, cache: Path) -> Path:
    return cache / "pages" / digest([code_digest(_LIBRARIES), report.model_dump_json()])
