"""Pins and Dockerfiles, on a real engine and a real registry on loopback."""

import hashlib
import io
import json
import os
import shutil
import socket
import subprocess
import tarfile

import pytest

from harness.errors import HarnessError
from harness.runners.docker.dockerfile import rewrite
from harness.runners.docker.engine import connect
from harness.runners.interface import Fault, Job

BASE = "ARG BENCHVET_BASE_IMAGE\nFROM $BENCHVET_BASE_IMAGE\n"


@pytest.fixture
def registry(engine, tmp_path):
    if not shutil.which("docker-registry"):
        pytest.skip("docker-registry is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = tmp_path / "registry.yml"
    settings.write_text(
        f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {tmp_path}/registry}}}}\n"
        f"http: {{addr: '127.0.0.1:{port}'}}\n"
    )
    with subprocess.Popen(["docker-registry", "serve", settings], stderr=subprocess.PIPE) as server:
        next(line for line in server.stderr if b"listening on" in line)
        yield f"127.0.0.1:{port}"
        server.kill()


def packed(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


def push(repository, note):
    """Make `repository:latest` an image of one file, which only the registry has."""
    with connect() as api:
        api.import_image_from_data(packed({"note": note.encode()}), repository, "latest")
        events = list(api.push(repository, "latest", stream=True, decode=True))
        api.remove_image(f"{repository}:latest")
    return events[-1]["aux"]["Digest"]


def build_and_run(rig, dockerfile, command, files=None, **options):
    files = {"Dockerfile": dockerfile, **(files or {})}
    return rig.run(command, files, dockerfile="Dockerfile", **options)[0]


def test_every_image_is_named_once_and_stages_are_left_alone():
    text = (
        "# syntax=docker/dockerfile:1\nARG V=3\nARG NAME=tool:${V}\n"
        "from --platform=$BUILDPLATFORM $NAME as Make\n"
        "RUN --mount=type=bind,from=mounted,target=/m \\\n  # why\n  make --from=here\n"
        "RUN <<END\n# kept\nfrom os import path\nEND\n"
        "FROM ${BENCHVET_BASE_IMAGE}\nCOPY --from=make a b\nCOPY --from=other a b\nFROM scratch\n"
    )
    assert rewrite(text, "base", False, lambda name: f"<{name}>").splitlines()[2:] == [
        "FROM <tool:3> AS Make",
        "RUN --mount=type=bind,from=<mounted>,target=/m   make --from=here",
        *("RUN <<END", "# kept", "from os import path", "END"),
        *("FROM <base>", "COPY --from=make a b", "COPY --from=<other> a b", "FROM scratch"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "# syntax=someone/frontend\nFROM a",
        "FROM a\nADD https://files.example/x /x",
        "FROM a\nADD $WHERE /x",
        "FROM a\nRUN --network=host true",
        'FROM a\nCOPY --fr"om"=b x y',
        "FROM a\nONBUILD ADD x y",
        'FROM a\nRUN echo " <<END "\nADD https://files.example/x /x\nEND',
        "FROM a\nRUN cat <<END\nfrom b\nEND",
        "RUN true",
    ],
)
def test_what_would_escape_the_pins_or_the_network_rule_is_refused(text):
    with pytest.raises(Fault, match="Dockerfile: "):
        rewrite(text, "base", False, str)


def test_a_tag_that_moves_is_held_to_its_first_digest(docker_rig, registry):
    first = push(f"{registry}/notes", "first")
    dockerfile = f"FROM {registry}/notes AS notes\n{BASE}COPY --from=notes /note /note\n"
    recipe = docker_rig.recipe({"Dockerfile": dockerfile}, dockerfile="Dockerfile")
    assert docker_rig.runner.lock(recipe).base_images[0].digest == first
    with connect() as api:
        api.remove_image(f"{registry}/notes")
    assert push(f"{registry}/notes", "second") != first
    assert build_and_run(docker_rig, dockerfile, "cat /note > $OUT") == "first"
    with pytest.raises(Fault, match="no image"):
        build_and_run(docker_rig, f"FROM {registry}/absent\n", "true")


def test_buildkit_syntax_and_the_images_own_folder(docker_rig):
    dockerfile = (
        f'# syntax=docker/dockerfile:1\n{BASE}WORKDIR /app\nVOLUME /data\nENTRYPOINT ["false"]\n'
        "RUN --mount=type=bind,source=source,target=/s tr a-z A-Z < /s > built; "
        "grep -c eth /proc/net/dev >> built; true\n"
    )
    command = "echo more >> built; cat built source > $OUT; pwd >> $OUT; stat -fc %T /data >> $OUT"
    written = build_and_run(docker_rig, dockerfile, command, {"source": "text\n"})
    assert written.split() == ["TEXT", "0", "more", "text", "/app", "tmpfs"]


def test_an_image_needs_no_shell(docker_rig):
    dockerfile = f"{BASE}RUN rm /bin/sh\n"
    recipe = docker_rig.recipe({"Dockerfile": dockerfile}, dockerfile="Dockerfile")
    runner, folder = docker_rig.runner, docker_rig.workspace.folder()
    image = runner.build(recipe, runner.lock(recipe))

    def run(command):
        runner.run(image, Job(command, recipe.code.folder, folder, recipe.limits), folder / "out")

    run("cp Dockerfile /benchvet/output/predictions.csv")
    assert (folder / "out").read_text() == dockerfile
    with pytest.raises(Fault, match="status 127"):
        run("absent-program")


@pytest.mark.parametrize(
    ("step", "seconds", "code"), [("exit 4", 600, "build-failed"), ("sleep 600", 2, "timeout")]
)
def test_a_build_that_fails_or_lingers(docker_rig, step, seconds, code):
    with pytest.raises(Fault) as raised:
        build_and_run(docker_rig, f"{BASE}RUN {step}\n", "true", limits={"build_timeout": seconds})
    assert raised.value.code == code


def test_an_image_for_another_processor_is_named_as_such(docker_rig):
    layer = packed({"note": b""})
    layers = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}
    config = json.dumps({"os": "linux", "architecture": "s390x", "rootfs": layers}).encode()
    manifest = json.dumps([{"Config": "config", "Layers": ["layer"], "RepoTags": ["foreign:1"]}])
    with connect() as api:
        saved = packed({"manifest.json": manifest.encode(), "config": config, "layer": layer})
        list(api.load_image(saved))
    with pytest.raises(HarnessError, match="is for linux/s390x, and this engine runs linux/"):
        docker_rig.run("true", base_image="foreign:1")


def test_the_report_shows_the_dockerfiles_base_and_network(engine, bench):
    bench.configure(containers={"build_network": True})
    bench.submit(files={"Dockerfile": f"{BASE}ENV X=1\n"}, dockerfile="Dockerfile")
    obtained = bench.rerun("docker")
    assert bench.codes == {"build-network"}
    assert obtained.record.build_network
    [base] = obtained.manifest.base_images
    assert base.reference == os.environ["BENCHVET_BASE_IMAGE"]
    assert base.digest.startswith("sha256:")


def test_a_base_image_of_its_own_needs_the_maintainers_leave(bench):
    bench.submit(base_image="other")
    assert "own_base_image" in bench.rerun().record.failure.reason
