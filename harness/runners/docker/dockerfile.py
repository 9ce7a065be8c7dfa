"""Builds a stranger's Dockerfile, with every image in it held to a digest."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from harness.errors import HarnessError
from harness.hashing import digest
from harness.runners.docker.images import Images
from harness.runners.interface import Lock, Recipe, check_build, read_build_file, refusal
from harness.runners.supervision import supervise

MAX_BYTES = 256 * 1024
BASE_ARGUMENT = "BENCHVET_BASE_IMAGE"

_FROM = re.compile(r"FROM\s+(?:--\S+\s+)*(?P<image>\S+)(?:\s+AS\s+(?P<stage>\S+))?", re.I)
_FLAGS = re.compile(r"\S+(?:\s+--\S+)*")
_SOURCE = re.compile(r"(?<=\bfrom=)[^\s,]+", re.I)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))")
_WORD = re.compile(r"""(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'\\])+""")
_HEREDOC = re.compile(r"""\d*<<-?(["']?)([^\s<"']+)\1""")
_FETCHING = re.compile(r"\s*(ADD\s|ONBUILD\s|FROM\s(?!.*\simport\s))|.*[-,=]from=", re.I)
_PLAIN_PATHS = re.compile(r'[\w\s./*?,=\[\]"+-]*')
_refusal = partial(refusal, "Dockerfile")


def rewrite(text: str, base: str, network: bool, pinned: Callable[[str], str]) -> str:
    """The Dockerfile with each image that it names passed through `pinned`.

    Comments and directives are dropped, so the builder reads exactly what was checked here.
    """
    directive = re.match(r"#\s*(syntax|escape)\s*=\s*(\S+)", text, re.I)
    if directive and not re.fullmatch(r"\\|(docker\.io/)?docker/dockerfile([:@].*)?", directive[2]):
        raise _refusal(f"the directive `{directive[1]}={directive[2][:80]}` is not supported")
    arguments = {BASE_ARGUMENT: base}
    stages: list[str] = []
    lines = []

    def image(written: str) -> str:
        named = _substitute(written.strip("\"'"), arguments)
        own = named.lower() in (*stages, "scratch") or named.isdigit()
        return named if own else pinned(named)

    for line, documents in _instructions(text):
        keyword, _, rest = re.sub(r"\s+", " ", line).partition(" ")
        keyword = keyword.upper()
        if keyword == "ARG" and not stages:
            for name, _, default in (word.partition("=") for word in rest.split()):
                arguments.setdefault(name, _substitute(default.strip("\"'"), arguments))
        elif keyword == "FROM":
            if not (parsed := _FROM.fullmatch(line)):
                raise _refusal(f"{line[:80]!r} should be `FROM IMAGE` or `FROM IMAGE AS NAME`")
            stage = parsed["stage"]
            line = f"FROM {image(parsed['image'])}" + (f" AS {stage}" if stage else "")
            stages.append((stage or str(len(stages))).lower())
        elif keyword == "ONBUILD":
            raise _refusal("ONBUILD is not supported. Write the step in the stage that needs it")
        elif keyword in ("COPY", "RUN", "ADD") and (flags := _FLAGS.match(line)):
            operands = line[flags.end() :]
            if re.search(r"""["'\\]|--network=host|--security""", flags[0]):
                raise _refusal(f"the flags of {flags[0][:80]!r} hold quotes or ask for privileges")
            # The engine itself fetches what ADD names, whatever network the build has.
            if keyword == "ADD" and not network and not _PLAIN_PATHS.fullmatch(operands):
                raise _refusal("ADD takes only plain paths, as this build has no network")
            line = _SOURCE.sub(lambda source: image(source[0]), flags[0]) + operands
        lines += [line, *documents]
    if not stages:
        raise _refusal("there is no FROM")
    return "\n".join(lines) + "\n"


def lock_dockerfile(images: Images, recipe: Recipe, base: str, network: bool) -> Lock:
    text = read_build_file(recipe.code.folder, str(recipe.dockerfile), MAX_BYTES)
    named: dict[str, str] = {}
    rewrite(text, base, network, lambda reference: named.setdefault(reference, reference))
    return Lock(base_images=tuple(map(images.pin, named)))


def build_dockerfile(images: Images, recipe: Recipe, lock: Lock, base: str, network: bool) -> str:
    key = digest([recipe.code.digest, recipe.dockerfile, lock.base_images, network])
    tag = f"benchvet-build:{key}"
    api = images.engine.api
    with images.workspace.exclusive(key):
        if built := images.find(tag):
            return str(built["Id"])
        if not shutil.which("docker"):
            raise HarnessError("building a Dockerfile needs the `docker` command. Install it.")
        local = {}
        for pinned in lock.base_images:
            image = images.obtain(pinned)
            if api.inspect_image(image)["Config"].get("OnBuild"):
                raise _refusal(f"{pinned.reference} has ONBUILD steps, which are not supported")
            # BuildKit takes no bare image id, and the tag keeps the image from being pruned.
            api.tag(image, "benchvet-held", image.removeprefix("sha256:"))
            local[pinned.reference] = f"benchvet-held:{image.removeprefix('sha256:')}"
        folder = images.workspace.folder()
        text = read_build_file(recipe.code.folder, str(recipe.dockerfile), MAX_BYTES)
        (folder / "Dockerfile").write_text(rewrite(text, base, network, local.__getitem__), "utf-8")
        # Cached layers and cache mounts could have been filled by another submission.
        options = ["--file=Dockerfile", f"--tag={tag}", "--force-rm", "--no-cache"]
        options += [] if network else ["--network=none"]
        buildkit = {"DOCKER_BUILDKIT": str(int(has_buildkit(images.engine.version)))}
        ending = supervise(
            ["docker", "build", *options, recipe.code.folder],
            recipe.limits.build_timeout,
            folder,
            os.environ | buildkit | {"BUILDKIT_PROGRESS": "plain"},
        )
        if ending.status != 0:
            images.engine.confirm_alive()
        offline = "" if network else " The build has no network, unless the maintainer allows it."
        check_build(ending, recipe.limits, f"The Dockerfile did not build.{offline}")
        return str(api.inspect_image(tag)["Id"])


def has_buildkit(engine_version: str) -> bool:
    """From version 23, the `docker` command reaches BuildKit only through the buildx plugin."""
    if engine_version.startswith("Podman") or not shutil.which("docker"):
        return False
    client = subprocess.run(["docker", "--version"], capture_output=True, text=True).stdout
    if re.search(r"version (19|20)\.", client):
        return True
    return subprocess.run(["docker", "buildx", "version"], capture_output=True).returncode == 0


def _instructions(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each instruction on one line, with the lines of its here-documents."""
    lines = iter(text.split("\n"))
    line = ""
    for written in lines:
        if not written.strip() or written.lstrip().startswith("#"):
            continue
        line += written.rstrip()
        if line.endswith("\\"):
            line = line[:-1]
            continue
        documents = []
        words = _WORD.findall(line) if re.match(r"\s*(RUN|COPY|ADD)\s", line, re.I) else ()
        for end in (found[2] for found in map(_HEREDOC.fullmatch, words) if found):
            for body in lines:
                # Were the builder to see no here-document, this would be an unchecked instruction.
                if _FETCHING.match(body):
                    raise _refusal("a here-document holds a line like FROM or ADD. Use a file")
                documents.append(body)
                if body.lstrip("\t") == end:
                    break
        yield line.strip(), documents
        line = ""


def _substitute(text: str, arguments: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda use: arguments.get(use[1] or use[3]) or use[2] or "", text)
