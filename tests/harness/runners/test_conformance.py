"""The contract that every runner keeps."""

import pytest

from harness.runners.interface import Fault
from harness.runners.supervision import LOG_BYTES


def test_a_job_sees_its_code_inputs_and_seed_and_nothing_of_our_environment(rig, monkeypatch):
    monkeypatch.setenv("MAINTAINERS_TOKEN", "secret")
    written, ending = rig.run(
        "cat deep/note $BENCHVET_INPUT/test.csv > $OUT; echo $BENCHVET_SEED $MAINTAINERS_TOKEN "
        ">> $OUT; python -c 'print(6 * 7)'; echo trouble >&2",
        {"deep/note": "hello\n"},
        seed=7,
    )
    assert written == "hello\nid\na\n7\n"
    assert sorted(ending.log.split()) == ["42", "trouble"]


def test_each_run_has_fresh_writable_folders(rig):
    command = (
        "echo again >> deep/note; echo x >> $HOME/kept; echo y >> $BENCHVET_OUTPUT/kept; "
        "cat deep/note $HOME/kept $BENCHVET_OUTPUT/kept > $OUT; chmod 400 $OUT"
    )
    for _ in range(2):
        assert rig.run(command, {"deep/note": "once\n"})[0] == "once\nagain\nx\ny\n"


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("echo id > $OUT; exit 3", "run-failed", "status 3"),
        ("true", "invalid-output", "did not write"),
        ("ln -s $BENCHVET_INPUT/test.csv $OUT", "invalid-output", "link"),
        ("mkfifo $OUT", "invalid-output", "pipe"),
        ("mkdir $OUT", "invalid-output", "folder"),
        ("head -c 5000000 /dev/zero > $OUT", "invalid-output", "over the limit of 64 KiB"),
        ("truncate -s 100G $OUT", "invalid-output", "over the limit"),
        ("sh -c 'kill -9 $$'; exit $?", "out-of-memory", "most likely"),
    ],
)
def test_faults(rig, command, code, said):
    with pytest.raises(Fault, match=said) as raised:
        rig.run(command, limits={"output": "64k"})
    assert raised.value.code == code


def test_an_endless_loud_run_is_stopped_and_its_log_is_capped(rig):
    with pytest.raises(Fault) as raised:
        rig.run("trap '' TERM; echo first; yes", limits={"timeout": 1})
    assert raised.value.code == "timeout"
    assert raised.value.log.startswith("first\n")
    assert "bytes left out" in raised.value.log
    assert len(raised.value.log) < 2 * LOG_BYTES + 100


def test_a_process_left_in_the_background_does_not_hold_the_run_open(rig):
    assert rig.run("sleep 600 & echo done > $OUT", limits={"timeout": 60})[0] == "done\n"


def test_only_the_requirements_are_installed(rig, index):
    index.publish("leaf", "1.0")
    index.publish("stem", "2.0", ["leaf"])
    script = "import leaf, stem, importlib.util as u; print(stem.version, u.find_spec('pandas'))"
    files = {"r.txt": "stem==2.0\n", "p.py": script}
    assert rig.run("python p.py > $OUT", files, requirements="r.txt")[0] == "2.0 None\n"
