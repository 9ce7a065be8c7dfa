"""Engines that differ from the usual one: in their image store, their cgroups or their files."""

import json
import os
import shutil
import tarfile

import pytest

from harness.errors import HarnessError
from harness.runners.docker.capacity import engine_facts
from harness.runners.docker.engine import connect
from tests.harness.runners.engines import ALL_ONES, push

STORES = ("dockerd", "containerd-store")


@pytest.mark.parametrize(("before", "after"), [STORES, STORES[::-1]])
def test_bundles_pins_and_fingerprints_survive_a_change_of_store(
    own_engine, bench, cli, monkeypatch, before, after
):
    own_engine(before)
    first_id = os.environ["BENCHVET_BASE_IMAGE"]
    bench.configure(visibility="public")
    bench.submit(run=ALL_ONES)
    by_id = bench.rerun("docker").fingerprint
    monkeypatch.setenv("BENCHVET_BASE_IMAGE", "tiny:1")
    assert cli("export", "entry", "--json").json["fingerprint"] == by_id

    own_engine(after, base=False)
    assert cli("replay", "bundle.tar", "--json").json["identical"]
    with connect() as api:
        [loaded] = [image["Id"] for image in api.images()]
    assert loaded != first_id
    for pinned in ("tiny:1", first_id):  # The engine knows the image by neither.
        monkeypatch.setenv("BENCHVET_BASE_IMAGE", pinned)
        assert bench.rerun("docker").fingerprint == by_id

    with connect() as api:
        api.tag(loaded, "tiny", "1")
    shutil.rmtree(bench.root / ".benchvet")
    monkeypatch.setenv("BENCHVET_BASE_IMAGE", "tiny:1")
    assert bench.rerun("docker").fingerprint == by_id


def test_an_image_that_does_not_load_is_reported_with_the_engines_reason(docker_rig):
    folder = docker_rig.workspace.folder()
    absent = "sha256:" + "0" * 64
    images = {"run": absent, "keeper": absent, "python": None}
    (folder / "images.json").write_text(json.dumps(images))
    (folder / "image-0.tar").write_bytes(b"damaged" * tarfile.BLOCKSIZE)
    with pytest.raises(HarnessError, match=r"image-0\.tar.*invalid tar header"):
        docker_rig.runner.load(folder, docker_rig.recipe().limits)


@pytest.mark.parametrize("store", STORES)
def test_every_spelling_of_a_name_is_held_to_the_registrys_digest(
    registry, own_engine, open_rig, store
):
    own_engine(store, f"--registry-mirror=http://{registry}")
    pushed = push(f"{registry}/library/notes", "text")
    names = ["docker.io/library/notes:latest", "library/notes", "docker.io/notes", "notes"]
    with open_rig("docker") as rig:
        dockerfile = "".join(f"FROM {name}\n" for name in names)
        lock = rig.runner.lock(rig.recipe({"Dockerfile": dockerfile}, dockerfile="Dockerfile"))
    assert [image.digest for image in lock.base_images] == [pushed] * len(names)


def test_without_a_cpu_controller_the_run_goes_on_and_the_limit_is_unconfirmed(own_engine, bench):
    bench.write({"controllers": "cpuset io memory pids"})
    version_2 = f"mount --bind {bench.root}/controllers /sys/fs/cgroup/cgroup.controllers"
    own_engine("dockerd", mounts=f"(umount /sys/fs/cgroup/cpu || {version_2})")
    bench.submit(run=ALL_ONES)
    obtained = bench.rerun("docker")
    assert obtained.answers and bench.codes == {"limits-unconfirmed"}
    assert [limit.name for limit in obtained.record.limits if not limit.confirmed] == ["cpus"]


@pytest.mark.parametrize("kind", ["dockerd", "podman"])
def test_an_engine_that_cannot_see_our_files_is_named_as_the_cause(
    own_engine, bench, cli, monkeypatch, kind
):
    own_engine(kind, mounts=f"mount -t tmpfs none {bench.root}")
    bench.submit(run=ALL_ONES)
    audited = cli("audit", "entry")
    assert audited.status == 3 and "DOCKER_HOST" in audited.stderr
    monkeypatch.setattr("tempfile.tempdir", str(bench.root))
    assert "DOCKER_HOST" in engine_facts().problem
