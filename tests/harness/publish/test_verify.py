import base64
import hashlib
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from audit.report.attestation import pre_authentication
from harness.errors import InputError
from harness.publish.files import read_report, write_report
from harness.publish.keys import read_signing_key

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def page(cli, project):
    """The page alone, under another name, as a reviewer receives it."""
    return Path(shutil.copy("out/s0/report.html", "received.html"))


def outcome(cli, *arguments):
    done = cli("verify", *arguments, "--json")
    assert done.status == (0 if done.json["verified"] else 1)
    return done.json["status"], done.json["verified"]


def test_the_page_alone_verifies(cli, page):
    done = cli("verify", page, "--key", "signer.pub")
    assert done.status == 0
    assert "proves origin only" in done.stdout
    assert "Not at hand: test.csv" in done.stdout


@pytest.mark.parametrize(
    "change",
    [
        lambda page: page.replace(b">0.905<", b">0.995<", 1),
        lambda page: page + b"<p>Also replicated.</p>",
        lambda page: page.replace(b" -->\n", b"--><p>Replicated.</p><!-- -->\n"),
        lambda page: page[:-40],
        lambda page: page.replace(b"\n", b"\r\n"),
    ],
)
def test_any_change_fails(cli, page, change):
    page.write_bytes(change(page.read_bytes()))
    assert outcome(cli, page, "--key", "signer.pub") == ("altered", False)


def test_a_digest_rewritten_to_fit_fails(cli, page):
    body, opening, line = page.read_bytes().rpartition(b"<!-- benchvet-attestation ")
    edited, envelope = body.replace(b"0.905", b"0.995"), json.loads(base64.b64decode(line[:-5]))
    digests = [hashlib.sha256(content).hexdigest().encode() for content in (body, edited)]
    payload = base64.b64decode(envelope["payload"]).replace(*digests)
    envelope["payload"] = base64.b64encode(payload).decode()
    page.write_bytes(edited + opening + base64.b64encode(json.dumps(envelope).encode()) + b" -->\n")
    assert outcome(cli, page, "--key", "signer.pub") == ("altered", False)


def test_only_a_key_that_the_reviewer_gives_is_trusted(cli, page):
    cli("keygen", "other.key")
    assert outcome(cli, page) == ("untrusted", False)
    assert outcome(cli, page, "--key", "other.pub") == ("wrong_key", False)
    assert outcome(cli, page, "--key", "other.pub", "--key", "signer.pub") == ("verified", True)


def test_writing_again_without_a_key_is_unsigned(cli):
    write_report(read_report(Path("out/s0")), Path("out/s0"))
    assert outcome(cli, "out/s0", "--key", "signer.pub") == ("unsigned", False)
    assert "unsigned" in cli("verify", "out/s0/report.html").stdout


def test_a_folder_is_checked_file_by_file(cli):
    assert outcome(cli, "out/s0", "--key", "signer.pub") == ("verified", True)
    shutil.copy("out/s0/model-card.md", "out/s0/report.md")
    files = cli("verify", "out/s0", "--key", "signer.pub", "--json").json["files"]
    assert [file["name"] for file in files if file["status"] != "verified"] == ["report.md"]


def test_a_page_from_another_audit_does_not_pass_in_a_folder(cli):
    shutil.copy("out/s0/report.html", "out/s2/report.html")
    assert outcome(cli, "out/s2", "--key", "signer.pub") == ("altered", False)


def test_inputs_at_hand_are_hashed(cli, page):
    def inputs(*paths):
        flags = [part for path in paths for part in ("--input", path)]
        done = cli("verify", page, "--key", "signer.pub", *flags, "--json")
        return done.status, {file["name"]: file["status"] for file in done.json["inputs"]}

    matching = dict.fromkeys(["test.csv", "submission.yaml", "p.csv"], "matches")
    assert inputs("test.csv", "s0") == (0, matching)
    assert inputs("s1/p.csv") == (
        1,
        {"test.csv": "not_at_hand", "submission.yaml": "not_at_hand", "p.csv": "differs"},
    )
    assert inputs("benchmarks.yaml")[1]["benchmarks.yaml"] == "not_listed"


def test_the_attestation_is_standard(cli):
    # The example in the DSSE specification.
    assert pre_authentication("http://example.com/HelloWorld", b"hello world") == (
        b"DSSEv1 29 http://example.com/HelloWorld 11 hello world"
    )
    envelope = json.loads(Path("out/s0/report.intoto.json").read_text())
    payload = base64.b64decode(envelope["payload"])
    load_pem_public_key(Path("signer.pub").read_bytes()).verify(
        base64.b64decode(envelope["signatures"][0]["sig"]),
        pre_authentication(envelope["payloadType"], payload),
    )
    statement = json.loads(payload)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert {subject["name"]: subject["digest"]["sha256"] for subject in statement["subject"]} == {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in Path("out/s0").iterdir()
        if path.name != "report.intoto.json"
    }


@pytest.mark.parametrize("padding", ["", "="], ids=["padded", "unpadded"])
def test_url_safe_base64_verifies(cli, padding):
    path = Path("out/s0/report.intoto.json")
    envelope = json.loads(path.read_text())
    statement = json.loads(base64.b64decode(envelope["payload"]))
    # These give both of the characters in which the alphabets differ.
    payload = json.dumps(statement | {"note": "???>>>"}).encode()
    signature = read_signing_key(Path("signer.key")).sign(
        pre_authentication(envelope["payloadType"], payload)
    )
    envelope["payload"], envelope["signatures"][0]["sig"] = (
        base64.urlsafe_b64encode(part).decode().rstrip(padding) for part in (payload, signature)
    )
    assert {"-", "_"} <= set(envelope["payload"])
    path.write_text(json.dumps(envelope))
    assert outcome(cli, "out/s0", "--key", "signer.pub") == ("verified", True)
    envelope["signatures"][0]["sig"] = "*" + envelope["signatures"][0]["sig"]
    path.write_text(json.dumps(envelope))
    assert outcome(cli, "out/s0", "--key", "signer.pub") == ("altered", False)


def test_junit_names_are_unique(cli):
    report = read_report(Path("out/s2"))
    twice = {"findings": report.findings * 2, "not_checked": report.not_checked * 2}
    write_report(report.model_copy(update=twice), Path("twice"))
    names = [case.get("name") for case in ElementTree.parse("twice/junit.xml").iter("testcase")]
    assert len(names) == len(set(names))
    assert {"score-mismatch", "score-mismatch (2)"} <= set(names)


def test_every_file_is_a_function_of_the_json(cli):
    report = read_report(Path("out/s1/report.json"))
    assert read_report(Path("out/s1/report.html")) == report
    write_report(report, Path("again"), read_signing_key(Path("signer.key")))
    for path in Path("out/s1").iterdir():
        assert path.read_bytes() == Path("again", path.name).read_bytes()


def test_keygen_keeps_the_key_private_and_overwrites_nothing(cli):
    before = Path("signer.key").read_bytes()
    assert Path("signer.key").stat().st_mode & 0o777 == 0o600
    assert cli("keygen", "signer.key").status == 2
    assert Path("signer.key").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["test.csv"], "is not a benchvet report"),
        (["s0"], "holds no report"),
        (["absent.html"], "No such file"),
        (["out/s0", "--key", "signer.key"], "not an Ed25519 public key"),
        (["out/s0", "--input", "absent.csv"], "No such file"),
    ],
)
def test_bad_input_is_named(cli, arguments, message):
    done = cli("verify", *arguments)
    assert done.status == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"schema_version": 2}', "Upgrade benchvet"),
        ('{"schema_version": 1}', "benchvet_version: Field required"),
        ("[" * 100_000, "not a benchvet report"),
    ],
    ids=["newer", "damaged", "nested"],
)
def test_an_unreadable_report_says_why(tmp_path, content, message):
    (tmp_path / "report.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_report(tmp_path)
