"""Pins and Dockerfiles, on a real engine and a real registry on loopback."""

import hashlib
import json
import os
from urllib.request import Request, urlopen

import pytest

from harness.errors import HarnessError
from harness.runners.docker.dockerfile import rewrite
from harness.runners.docker.engine import connect
from harness.runners.interface import Fault, Job
from tests.harness.runners.engines import packed, push

BASE = "ARG BENCHVET_BASE_IMAGE\nFROM $BENCHVET_BASE_IMAGE\n"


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


def test_a_tag_with_no_image_for_this_platform_is_not_the_submitters_fault(docker_rig, registry):
    pushed = push(f"{registry}/notes", "any")
    manifests = f"http://{registry}/v2/notes/manifests"
    accepted = (
        "application/vnd.docker.distribution.manifest.v2+json,"
        "application/vnd.oci.image.manifest.v1+json"
    )
    with urlopen(Request(f"{manifests}/latest", headers={"Accept": accepted})) as reply:
        only = {"mediaType": reply.headers["Content-Type"], "size": len(reply.read())}
    only |= {"digest": pushed, "platform": {"os": "linux", "architecture": "s390x"}}
    kind = "application/vnd.docker.distribution.manifest.list.v2+json"
    listing = json.dumps({"schemaVersion": 2, "mediaType": kind, "manifests": [only]}).encode()
    urlopen(Request(f"{manifests}/foreign", listing, {"Content-Type": kind}, method="PUT")).close()
    with pytest.raises(HarnessError, match="is for another platform, and this engine runs linux/"):
        docker_rig.run("true", base_image=f"{registry}/notes:foreign")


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
