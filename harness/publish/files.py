"""Writes a report's files, and reads a report back."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import ValidationError

from audit.report import documents
from audit.report.attestation import attest, enclose
from audit.report.junit import junit
from audit.report.model import SCHEMA_VERSION, Report
from harness.errors import InputError
from harness.publish.pages import report_page
from harness.writing import write_together

PAGE = "report.html"
JSON = "report.json"
ATTESTATION = "report.intoto.json"
LARGEST_REPORT = 64 * 2**20

RENDERINGS: dict[str, Callable[[Report], str]] = {
    PAGE: documents.html_report,
    JSON: lambda report: report.model_dump_json(indent=2) + "\n",
    "report.md": documents.markdown_summary,
    "model-card.md": documents.model_card,
    "datasheet.md": documents.datasheet,
    "junit.xml": junit,
}

_ATTESTED_FACTS: dict[str, bool | set[str]] = {
    "benchvet_version": True,
    "created": True,
    "audience": True,
    "auditor": True,
    "submission": {"name", "team"},
    "benchmark": {"name"},
    "fingerprint": True,
    "ledger": True,
    "inputs": True,
}


def write_report(
    report: Report,
    folder: Path,
    key: Ed25519PrivateKey | None = None,
    cache: Path | None = None,
    board: str | None = None,
) -> None:
    """Write every rendering into the folder. `board` is the address of one that lists it."""
    contents = {
        name: report_page(report, cache) if name == PAGE else render(report).encode()
        for name, render in RENDERINGS.items()
    }
    if board:
        contents[PAGE] = documents.on_a_board(contents[PAGE], board)
    if key:
        contents[PAGE] = signed_page(contents[PAGE], report, key)
        contents[ATTESTATION] = attest(contents, _predicate(report), key).encoded() + b"\n"
    # An attestation left by an earlier audit would make these files look altered.
    files = [(folder / name, content) for name, content in contents.items()]
    write_together(files, remove=[folder / ATTESTATION])


def signed_page(page: bytes, report: Report, key: Ed25519PrivateKey) -> bytes:
    return enclose(page, attest({PAGE: page}, _predicate(report), key))


def read_report(path: Path) -> Report:
    """Read a `report.json`, a `report.html`, or the folder that holds either."""
    if path.is_dir():
        held = [path / name for name in (JSON, PAGE) if (path / name).is_file()]
        if not held:
            raise InputError(path, f"holds no {JSON} or {PAGE}. Name the folder of one audit.")
        path = held[0]
    return parse_report(read_file(path), path)


def read_file(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(LARGEST_REPORT + 1)
    if len(content) > LARGEST_REPORT:
        raise InputError(path, f"is over {LARGEST_REPORT >> 20} MB, which no report is.")
    return content


def parse_report(content: bytes, path: Path) -> Report:
    try:
        fields = json.loads(documents.embedded_json(content) or content)
        version = fields["schema_version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            path, f"is not a benchvet report. Name the {JSON} or {PAGE} that an audit wrote."
        ) from None
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise InputError(
            path,
            f"schema_version: {version} is newer than this benchvet reads ({SCHEMA_VERSION}). "
            "Upgrade benchvet.",
        )
    try:
        return Report.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(
            path, f"{field}: {first['msg']}. The report is damaged: get a fresh copy."
        ) from None


def _predicate(report: Report) -> dict[str, object]:
    return report.model_dump(mode="json", include=_ATTESTED_FACTS)


def folder_names(wanted: Iterable[str]) -> list[str]:
    """Safe on any file system, and all different."""
    names: list[str] = []
    for text in wanted:
        base = name = re.sub(r"[^\w.-]+", "-", text).strip(".-")[:60] or "submission"
        copies = 1
        while name.casefold() in map(str.casefold, names):
            copies += 1
            name = f"{base}-{copies}"
        names.append(name)
    return names
