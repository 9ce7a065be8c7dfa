"""Interruptions, and engines and users other than the usual ones."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from harness.config.rebuild import Limits
from harness.runners.interface import Fault
from tests.harness.runners.engines import ALL_ONES, wait_for

LINGER = "import time; time.sleep(600)"


@contextmanager
def lingering(bench, *options):
    command = [sys.executable, "-m", "harness", "audit", "entry", "--out", "out", *options]
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, cwd=bench.root, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    ) as audit:
        try:
            yield audit
        finally:
            audit.kill()


def is_running(owned):
    return any(one.get("State") == "running" and "predict" in one["Command"] for one in owned())


def test_ctrl_c_leaves_nothing(engine, bench, owned):
    bench.submit(before=LINGER)
    with lingering(bench) as audit:
        wait_for(lambda: is_running(owned))
        audit.send_signal(signal.SIGINT)
        assert audit.wait() == 130
    assert owned() == []


def processes_with(text, part="cmdline"):
    found = []
    for path in Path("/proc").glob(f"[0-9]*/{part}"):
        with suppress(OSError):
            found += [int(path.parent.name)] * (text.encode() in path.read_bytes())
    return found


def test_a_killed_audit_takes_its_run_with_it_whatever_the_run_does(engine, bench, owned):
    bench.submit(run="trap '' HUP TERM; kill -STOP -1; sleep 601; echo predict")
    with lingering(bench):
        wait_for(lambda: processes_with("sleep\x00601"))
    wait_for(lambda: owned() == [])


def test_a_killed_audit_takes_its_build_with_it(engine, bench):
    dockerfile = "ARG BENCHVET_BASE_IMAGE\nFROM $BENCHVET_BASE_IMAGE\nRUN trap '' TERM; sleep 602"
    bench.submit(files={"Dockerfile": dockerfile}, dockerfile="Dockerfile")
    with lingering(bench):
        wait_for(lambda: processes_with("sleep\x00602"))
    wait_for(lambda: not processes_with("sleep\x00602"))


def test_the_time_limit_holds_when_the_watchdog_is_killed_too(own_engine, bench, owned):
    # On a shared engine, any other test's audit would sweep this run away.
    own_engine("dockerd")
    bench.configure(limits={"timeout": 8})
    bench.submit(run="sleep 600; echo predict")
    with lingering(bench):
        wait_for(lambda: is_running(owned))
        [lease] = (bench.root / ".benchvet/cache/scratch").glob("*.lease")
        [watchdog] = processes_with(f"LEASE={lease}", "environ")
        os.kill(watchdog, signal.SIGKILL)
    wait_for(lambda: not any(one.get("State") == "running" for one in owned()))
    assert owned()
    bench.submit(at="quick", run=ALL_ONES)
    assert bench.rerun("docker", "quick").answers
    assert owned() == []
    assert not list((bench.root / ".benchvet/cache/scratch").iterdir())


def test_an_audit_spares_another_that_is_alive(engine, bench, owned):
    bench.submit(before=LINGER)
    bench.submit(at="quick")
    with lingering(bench):
        wait_for(lambda: is_running(owned))
        assert bench.rerun("docker", "quick").answers
        assert is_running(owned)


def test_a_local_run_dies_with_its_harness(bench):
    os.mkfifo(pipe := bench.root / "pipe")
    tidy = "import signal; signal.signal(15, signal.SIG_IGN); os.kill(0, 15)"
    hold = f"held = open({str(pipe)!r}, 'w')"
    bench.submit(run="exec python predict.py", before=f"{tidy}; {hold}; {LINGER}")
    with lingering(bench, "--runner", "local") as audit, pipe.open() as held:
        audit.kill()
        os.set_blocking(held.fileno(), False)
        wait_for(lambda: os.read(held.fileno(), 1) == b"")


def test_an_engine_that_restarts_is_our_fault_and_costs_no_look(own_engine, bench, owned, cli):
    daemon = own_engine("dockerd")
    bench.configure(budget=1)
    bench.submit(run="sleep 600; echo predict")
    with lingering(bench) as audit:
        wait_for(lambda: is_running(owned))
        daemon.stop()
        assert audit.wait() == 3
        assert "engine" in audit.stderr.read()
    daemon.start()
    bench.submit(run=ALL_ONES)
    assert cli("audit", "entry", "--json").json["reuse"]["consultations"] == 1
    assert owned() == []


AS_ANOTHER_USER = """
import encodings.idna, os, pathlib, tempfile
from harness.config.rebuild import Containers, Limits
from harness.runners import choice, interface, staging, workspace
os.setgroups([]); os.setgid(4242); os.setuid(4242); os.umask(0o077)
with tempfile.TemporaryDirectory(dir="/tmp") as home:
    home = pathlib.Path(os.environ.setdefault("DOCKER_CONFIG", home))
    with (
        workspace.open_workspace(home, home) as space,
        choice.open_runner("docker", space, Containers()) as runner,
    ):
        (source := space.folder() / "note").write_text("read")
        code = staging.stage(source, space.folder(), staging.Exclusions(), 100)
        recipe = interface.Recipe(code, Limits())
        command = "umask 777; mkdir locked; cat $BENCHVET_INPUT/* note > $BENCHVET_OUTPUT/o"
        job = interface.Job(command, code.folder, code.folder, Limits(), output="o")
        runner.run(runner.build(recipe, runner.lock(recipe)), job, home / "out")
    print((home / "out").read_text(), list((home / "scratch").iterdir()))
"""


def test_a_host_user_who_is_not_root(own_engine):
    own_engine("dockerd")
    done = subprocess.run([sys.executable, "-c", AS_ANOTHER_USER], capture_output=True, text=True)
    assert done.stdout == "readread []\n", done.stderr


def test_podmans_socket(own_engine, open_rig, owned):
    own_engine("podman")
    with open_rig("docker") as rig:
        assert rig.runner.hardware().engine.startswith("Podman")
        assert all(limit.confirmed for limit in rig.runner.limits(Limits(cpus=1)))
        written, ending = rig.run("cat note > $OUT; id -u; : > note", {"note": "hello"})
        assert (written, ending.log) == ("hello", "65534\n")
        for command, code in (("ln -s /etc/passwd $OUT", "invalid-output"), ("yes", "timeout")):
            with pytest.raises(Fault) as raised:
                rig.run(command, limits={"timeout": 3})
            assert raised.value.code == code
    assert owned() == []
