"""`benchvet verify` and `benchvet keygen`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.terminal import AsJson, say, show_json, show_notes

commands = typer.Typer()

_SIGNATURE = {
    "verified": "signed by a key that you trust, and unchanged since",
    "altered": "ALTERED: it is not what was signed",
    "wrong_key": "signed, but not by a key that you gave",
    "untrusted": "signed, but by whom is unchecked. Give the signer's public key with --key",
    "unsigned": "unsigned, so nothing shows who wrote it or whether it was changed",
}
_INPUT = {
    "matches": "is the file that was audited",
    "differs": "DIFFERS from the file that was audited",
    "not_listed": "is NOT among the files that the report lists",
}


@commands.command()
def verify(
    report: Annotated[
        Path,
        typer.Argument(
            metavar="REPORT", help="report.html, another of its files, or their folder."
        ),
    ],
    keys: Annotated[
        list[Path] | None,
        typer.Option("--key", metavar="F", help="A public key that you trust."),
    ] = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--input",
            metavar="PATH",
            help="An input that you hold, or a folder of them.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check who signed a report, and that neither it nor its inputs have changed.

    Exits 0 only if a key that you gave signed exactly these bytes, and no input differs.
    """
    from harness.publish import verification
    from harness.publish.keys import read_trusted_key

    result = verification.verify(
        report, [read_trusted_key(key) for key in keys or ()], inputs or ()
    )
    if as_json:
        show_json(result)
        raise typer.Exit(0 if result.verified else 1)
    outcome, colour = ("Verified.", "green") if result.verified else ("Not verified.", "red")
    say(outcome, colour=colour, bold=True)
    for file in result.files:
        say(f"{file.name} is {_SIGNATURE[file.status]}.")
    if signer := result.files[0].key_id:
        say(f"{'Key' if result.status == 'verified' else 'It names the key'}: {signer}")
    for held in result.inputs:
        if held.path:
            say(f"{held.path} {_INPUT[held.status]}.")
    show_notes((), result.not_checked)
    if result.status == "verified" and result.auditor:
        if result.auditor.self_audit:
            say("This is a self-audit. An author's own signature proves origin only.")
        else:
            say("A signature proves origin only. It does not certify that a conclusion is right.")
    raise typer.Exit(0 if result.verified else 1)


@commands.command()
def keygen(
    path: Annotated[
        Path, typer.Argument(metavar="FILE", help="Where to write the private key, such as me.key.")
    ],
) -> None:
    """Make an Ed25519 key for signing reports."""
    from audit.report.attestation import key_id
    from harness.publish.keys import read_trusted_key, write_key_pair

    public = write_key_pair(path)
    say(f"Private key: {path}. Keep it secret, and out of any submission's folder.")
    say(f"Public key:  {public}. Give it to reviewers, apart from the reports.")
    say(f"Key: {key_id(read_trusted_key(public))}")
