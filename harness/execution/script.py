"""The shell around a command that knows nothing of benchvet. It all happens inside the run."""

import posixpath
from collections.abc import Mapping, Sequence
from shlex import quote

UNREAD = "benchvet: the test data was never read"
PRINTED = "printed.txt"

_OLD = "touch -a -t 200001010000 --"


def around(
    command: str,
    placed: Mapping[str, str],
    watched: Sequence[str],
    files: str | None,
    written: str | None,
    output: str,
    *,
    masks: str | None = None,
    beside: Sequence[str] = (),
) -> str:
    """`placed` gives each path's name among the inputs. One of the `watched` must be read.

    `masks` is where the training masks go. `beside` are the suffixes of the files that `written`
    may name, which are handed over with it.
    """
    steps = []
    for path in (*placed, *filter(None, (files, masks, written))):
        folder = posixpath.dirname(path) or "."
        steps.append(f"mkdir -p -- {quote(folder)} && rm -rf -- {quote(path)}")
    steps += [f'cp "$BENCHVET_INPUT"/{quote(placed[path])} {_here(path)}' for path in placed]
    if files:
        steps.append(f'ln -s "$BENCHVET_INPUT/files" {_here(files)}')
    if masks:
        steps.append(f'ln -s "$BENCHVET_INPUT/masks" {_here(masks)}')
    lines = [f"{step} || exit" for step in steps]

    # Code that read a copy of its own would have its answers set against the wrong rows. Access
    # times show that, where the file system keeps them, which a trial beforehand tells.
    paths = " ".join(map(_here, watched))
    unread = f'[ "$(find {paths} -atime +365 -exec echo x \\; 2>/dev/null | tr -d "\\n")" = '
    unread += f"{'x' * len(watched)} ]"
    if watched:
        lines += [
            f"kept=; {{ {_OLD} {paths} && head -c 1 {paths} && ! {unread} && kept=1",
            f"{_OLD} {paths} || kept=; }} >/dev/null 2>&1",
        ]
    run = f"/bin/sh -c {quote(command)}"
    if output == PRINTED:
        status = '"$BENCHVET_OUTPUT/status"'
        lines += [
            f'{{ {run} 2>&1; echo $? >{status}; }} | tee "$BENCHVET_OUTPUT/{PRINTED}"',
            f'read status <{status}; [ "$status" = 0 ] || exit "${{status:-1}}"',
        ]
    else:
        lines.append(f"{run} || exit")
    if watched:
        lines.append(f'if [ -n "$kept" ] && {unread}; then echo; echo {quote(UNREAD)}; exit 1; fi')
    if written and beside:
        named = " -o ".join(f"-iname {quote('*' + suffix)}" for suffix in beside)
        copy = 'for f; do mkdir -p "$0/${f%/*}" && cp "$f" "$0/$f" || exit; done'
        lines.append(
            f"(cd {_here(posixpath.dirname(written))} && find . -type f \\( {named} \\) "
            f'-exec /bin/sh -c {quote(copy)} "$BENCHVET_OUTPUT" {{}} +) || exit'
        )
    if written:
        lines.append(
            f'[ ! -e {_here(written)} ] || mv {_here(written)} "$BENCHVET_OUTPUT/{output}"'
        )
    return "\n".join(lines)


def _here(path: str) -> str:
    return quote(f"./{path}")
