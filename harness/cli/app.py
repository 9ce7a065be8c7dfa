"""The `benchvet` command, and its exit statuses."""

import atexit
import gc
import io
import signal
import sys
import traceback
from typing import Annotated

import typer

from harness.cli import (
    audit,
    board,
    clean,
    field,
    index,
    leakage,
    ledger,
    probe,
    rebuild,
    reuse,
    saturation,
    scan,
    start,
    verify,
)
from harness.cli.help import lay_out
from harness.cli.terminal import say
from harness.errors import HarnessError, InputError

app = typer.Typer(
    help="What does this benchmark number establish?",
    epilog="Exit status: 0 done; 1 an error finding; 2 bad input; 3 could not be completed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (
    start,
    audit,
    rebuild,
    scan,
    clean,
    index,
    probe,
    leakage,
    reuse,
    saturation,
    field,
    board,
    ledger,
    verify,
):
    app.add_typer(group.commands)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"benchvet {version('benchvet')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


lay_out(app)


def main() -> None:
    # Looking for cycles among the libraries' objects, as they load and at exit, is slow.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Unwinding on SIGTERM lets containers and reservations be released, as on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="benchvet")
    except InputError as error:
        _stop(2, str(error))
    except (FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError) as error:
        _stop(2, f"{error.filename}: {error.strerror}.")
    except (HarnessError, OSError) as error:
        _stop(3, str(error))
    except Exception:
        # Python's own status for a crash is 1, which would read as a finding against someone.
        traceback.print_exc()
        _stop(3, "benchvet failed. This is its own fault, and says nothing about your input.")


def _stop(status: int, message: str) -> None:
    say(f"error: {message}", colour="red", err=True)
    sys.exit(status)
