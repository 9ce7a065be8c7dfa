"""Checks a report's bytes against its attestation, and the inputs at hand against the report."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from audit.report.attestation import Envelope, enclosed, key_id
from audit.report.model import Auditor, InputFile
from audit.values import NotChecked, Value
from harness.errors import InputError
from harness.hashing import file_digest
from harness.publish.files import (
    ATTESTATION,
    JSON,
    PAGE,
    RENDERINGS,
    parse_report,
    read_file,
    read_report,
)

Status = Literal["verified", "altered", "wrong_key", "untrusted", "unsigned"]

# The first of these that any file has is that of the whole.
_WORST_FIRST: tuple[Status, ...] = ("altered", "wrong_key", "unsigned", "untrusted", "verified")


class CheckedFile(Value):
    name: str
    status: Status
    key_id: str | None = None
    """The trusted key that signed it, or else the key that the attestation names."""


class CheckedInput(Value):
    name: str
    status: Literal["matches", "differs", "not_listed", "not_at_hand"]
    path: str | None = None


class Verification(Value):
    """What `benchvet verify` reports."""

    verified: bool
    """A trusted key signed these exact bytes, and no input at hand contradicts the report."""
    status: Status
    """Of the signature. `untrusted` means that no key was given to check it with."""
    files: tuple[CheckedFile, ...]
    auditor: Auditor | None = None
    """As the report states it. Null for an altered report, whose statements are worth nothing."""
    inputs: tuple[CheckedInput, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


class _Stated(Value):
    auditor: Auditor
    inputs: tuple[InputFile, ...]


def verify(path: Path, keys: Sequence[Ed25519PublicKey], at_hand: Sequence[Path]) -> Verification:
    """`path` is one of a report's files, or their folder. Nothing is rendered again."""
    checked = [_check(file, keys) for file in (_files_in(path) if path.is_dir() else [path])]
    files = tuple(file for file, _ in checked)
    if path.is_dir() and all(file.status != "altered" for file in files):
        files += tuple(_of_tasks(path, keys))
    status = min((file.status for file in files), key=_WORST_FIRST.index)
    stated = checked[0][1]
    if stated is None or status == "altered":
        skipped = NotChecked(
            check="inputs",
            reason="An altered report's list of inputs cannot be trusted.",
            supply="Get the original from its signer.",
        )
        return Verification(verified=False, status=status, files=files, not_checked=(skipped,))
    inputs = tuple(_compare(stated.inputs, at_hand))
    absent = [file.name for file in inputs if file.status == "not_at_hand"]
    skipped = NotChecked(
        check="inputs",
        reason=f"Not at hand: {', '.join(absent)}.",
        supply="Name the files or their folders with --input.",
    )
    return Verification(
        verified=status == "verified"
        and all(file.status in ("matches", "not_at_hand") for file in inputs),
        status=status,
        files=files,
        auditor=stated.auditor,
        inputs=inputs,
        not_checked=(skipped,) if absent else (),
    )


def _of_tasks(folder: Path, keys: Sequence[Ed25519PublicKey]) -> Iterator[CheckedFile]:
    """A suite's folder holds a report for each task too."""
    inner = [path for path in sorted(folder.glob("tasks/*")) if path.is_dir()]
    for task in inner if inner and read_report(folder).tasks else ():
        for file in _files_in(task):
            name = file.relative_to(folder).as_posix()
            yield _check(file, keys)[0].model_copy(update={"name": name})


def _files_in(folder: Path) -> list[Path]:
    names = RENDERINGS if (folder / ATTESTATION).is_file() else (PAGE, JSON)
    files = [folder / name for name in names if (folder / name).is_file()]
    if not files:
        raise InputError(folder, f"holds no {PAGE} or {JSON}. Name the folder of one audit.")
    return files


def _check(path: Path, keys: Sequence[Ed25519PublicKey]) -> tuple[CheckedFile, _Stated | None]:
    content = read_file(path)
    try:
        signed = _attestation(path, content)
        if signed:
            subject, attested, envelope = signed
            statement = envelope.statement()
            stated = _Stated.model_validate(statement.predicate)
    except ValueError:
        return CheckedFile(name=path.name, status="altered"), None
    if not signed:
        report = parse_report(content, path)
        stated = _Stated(auditor=report.auditor, inputs=report.inputs)
        return CheckedFile(name=path.name, status="unsigned"), stated

    signer = next((key_id(key) for key in keys if envelope.signed_by(key)), None)
    named = envelope.signatures[0].keyid
    status: Status = "verified" if signer else "wrong_key" if keys else "untrusted"
    if not statement.covers(subject, attested) or (not signer and named in map(key_id, keys)):
        status = "altered"
    return CheckedFile(name=path.name, status=status, key_id=signer or named), stated


def _attestation(path: Path, content: bytes) -> tuple[str, bytes, Envelope] | None:
    """The subject's name and bytes, with the folder's envelope or else the page's own."""
    beside = path.with_name(ATTESTATION)
    if beside.is_file() and path.name in RENDERINGS:
        return path.name, content, Envelope.model_validate_json(read_file(beside))
    # A report's JSON may quote anything, an attestation's opening words included.
    own = None if content.startswith(b"{") else enclosed(content)
    return own and (PAGE, *own)


def _compare(listed: Sequence[InputFile], at_hand: Sequence[Path]) -> Iterator[CheckedInput]:
    names = {file.name for file in listed}
    named = [path for path in at_hand if not path.is_dir()]
    inside = [
        path
        for folder in at_hand
        for path in sorted(folder.rglob("*"))
        if path.name in names and path.is_file()
    ]
    digests = {path: file_digest(path) for path in named + inside}
    expected = {file.sha256 for file in listed}
    strangers = [path for path, digest in digests.items() if digest not in expected]
    told = set()
    for file in listed:
        same = [path for path, digest in digests.items() if digest == file.sha256]
        namesakes = [path for path in strangers if path.name == file.name]
        if same:
            yield CheckedInput(name=file.name, status="matches", path=str(same[0]))
        elif namesakes:
            told.add(namesakes[0])
            yield CheckedInput(name=file.name, status="differs", path=str(namesakes[0]))
        else:
            yield CheckedInput(name=file.name, status="not_at_hand")
    for path in named:
        if path in strangers and path not in told:
            yield CheckedInput(name=path.name, status="not_listed", path=str(path))
