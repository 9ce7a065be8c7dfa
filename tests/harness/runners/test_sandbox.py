"""What a container holds a run to, on a real engine."""

import json
from dataclasses import replace

import pytest

from harness.config.rebuild import Limits
from harness.errors import HarnessError
from harness.runners.docker.capacity import audits_at_once, engine_facts, read_limits
from harness.runners.docker.engine import Engine, connect
from harness.runners.interface import Fault

LOOK_AROUND = """
import json, os, socket
status = dict(line.rstrip("\\n").split(":\\t") for line in open("/proc/self/status"))
print(json.dumps({
    "root": os.getuid() == 0,
    "interfaces": [name for _, name in socket.if_nameindex() if name.startswith(("lo", "eth"))],
    "capabilities": int(status["CapBnd"], 16),
    "can_gain_privileges": status["NoNewPrivs"] != "1",
    "read_only": [
        bool(os.statvfs(path).f_flag & os.ST_RDONLY) for path in ("/", os.environ["BENCHVET_INPUT"])
    ],
}))
"""


def test_a_run_has_no_network_root_or_privileges(docker_rig, owned):
    written, _ = docker_rig.run("python look.py > $OUT", {"look.py": LOOK_AROUND})
    assert json.loads(written) == {
        "root": False,
        "interfaces": ["lo"],
        "capabilities": 0,
        "can_gain_privileges": False,
        "read_only": [True, True],
    }
    assert owned() == []


def test_the_memory_limit_holds(docker_rig):
    with pytest.raises(Fault, match="64 MiB") as raised:
        docker_rig.run("python -c 'b\"x\" * 300_000_000'", limits={"memory": "64m"})
    assert raised.value.code == "out-of-memory"


def test_code_that_chooses_the_status_of_a_kill_has_only_failed(rig):
    with pytest.raises(Fault, match="status 137") as raised:
        rig.run("python -c 'print(1); raise SystemExit(137)'")
    assert (raised.value.code, raised.value.log) == ("run-failed", "1\n")


def test_a_memory_kill_is_known_without_the_engines_notice(docker_rig, monkeypatch):
    supervise = Engine.supervise
    monkeypatch.setattr(
        Engine, "supervise", lambda *given: replace(supervise(*given), out_of_memory=False)
    )
    quiet = "exec 2>/dev/null; python -c 'b\"x\" * 300_000_000'; exit 1"
    with pytest.raises(Fault, match="killed at the memory limit"):
        docker_rig.run(quiet, limits={"memory": "64m"})


def test_the_process_limit_holds(docker_rig):
    with pytest.raises(Fault) as raised:
        docker_rig.run("for i in $(seq 40); do sleep 9 & done; : > $OUT", limits={"processes": 16})
    assert "fork" in raised.value.log


def test_other_output_files_are_capped_too(docker_rig):
    with pytest.raises(Fault) as raised:
        docker_rig.run("head -c 9000000 /dev/zero > $BENCHVET_OUTPUT/x", limits={"output": "1m"})
    assert "No space left" in raised.value.log


def test_limits_are_confirmed_from_inside_a_container(docker_rig):
    limits = docker_rig.runner.limits(Limits(memory="128m", cpus=0.5, processes=64))
    assert all(limit.confirmed == limit.requested for limit in limits)


@pytest.mark.parametrize(
    ("cgroup", "expected"),
    [
        ("memory 2147483648\ncpus 200000 100000\nprocesses 256\n", [2 * 1024**3, 2, 256]),
        ("memory max\ncpus max 100000\nprocesses\n", [None] * 3),
        ("memory 9223372036854771712\ncpus -1 100000\nprocesses 4096\n", [None] * 3),
    ],
)
def test_a_limit_that_is_accepted_and_ignored_is_not_confirmed(cgroup, expected):
    assert list(read_limits(cgroup, Limits()).values()) == expected


@pytest.mark.parametrize("policy", [{"runtime": "absent"}, {"gpus": "device=99"}])
def test_what_the_engine_lacks_is_not_the_submissions_fault(engine, open_rig, owned, policy):
    with pytest.raises(HarnessError, match="says nothing"), open_rig("docker", **policy) as rig:
        rig.run("true")
    assert owned() == []


def test_facts_and_capacity(engine):
    facts = engine_facts()
    assert facts.reachable and facts.base_image_present and facts.buildkit
    assert facts.limits_enforced == {"memory": True, "cpus": True, "processes": True}
    with connect() as api:
        cpus = api.info()["NCPU"]
    assert audits_at_once(Limits(cpus=1, memory="16m", output="1m")) == cpus
    assert audits_at_once(Limits(cpus=1, memory="100t")) == 1


def test_no_engine_is_said_plainly_and_nothing_falls_back(bench, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{bench.root}/none")
    bench.submit(before=f"open({str(bench.root / 'ran')!r}, 'w')")
    with pytest.raises(HarnessError, match="--runner local"):
        bench.rerun("docker")
    assert not (bench.root / "ran").exists()
    assert not engine_facts().reachable
