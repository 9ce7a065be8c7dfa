"""One small project, audited through the real command, with synthetic labels and predictions."""

import json
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

HOSTILE_NAME = "<img src=x onerror=alert(1)> $x^$ | @all"
CORRECT = {"strong": 181, HOSTILE_NAME: 179, "weak": 110}
LABELS = ("okapi", "tapir")


def write_benchmarks(folder, **settings):
    benchmark = {"metric": "accuracy", "test": "test.csv", "id": "id", "label": "animal"}
    (folder / "benchmarks.yaml").write_text(
        json.dumps({"benchmarks": {"zoo": benchmark | settings}})
    )


@pytest.fixture(scope="session")
def audited(tmp_path_factory, run_benchvet):
    """Signed reports are in out/s0 to out/s3. `weak` overclaims, and `broken` answers nothing."""
    folder = tmp_path_factory.mktemp("zoo")
    write_benchmarks(folder, visibility="public")
    rows = [f"case-{row}x,{row},{LABELS[row % 2]}\n" for row in range(200)]
    (folder / "test.csv").write_text("id,weight,animal\n" + "".join(rows))
    for place, (name, correct) in enumerate([*CORRECT.items(), ("broken", None)]):
        entry = folder / f"s{place}"
        entry.mkdir()
        claim = "0.900" if name in ("weak", "broken") else f"{correct / 200:.3f}"
        declared = {"name": name, "team": f"team-{place}", "benchmark": "zoo", "claim": claim}
        (entry / "submission.yaml").write_text(json.dumps(declared | {"predictions": "p.csv"}))
        # Each errs on other items, and all of them on item 199.
        wrong = {199} | {(20 * place + step) for step in range(199 - (correct or 0))}
        answers = [f"case-{row}x,{LABELS[(row + (row in wrong)) % 2]}\n" for row in range(200)]
        (entry / "p.csv").write_text(
            "id,prediction\n" + "".join(answers) if correct else "a,b\n1,2"
        )
    run_benchvet("keygen", "signer.key", cwd=folder)
    done = run_benchvet(
        *("audit", "s0", "s1", "s2", "s3", "--jobs", 1, "--out", "out", "--key", "signer.key"),
        cwd=folder,
    )
    assert done.status == 1, done.stderr
    return folder


@pytest.fixture
def project(audited, tmp_path):
    """A copy in the `cli` fixture's folder. Calling it changes the benchmark's settings."""
    shutil.copytree(audited, tmp_path, dirs_exist_ok=True)
    return lambda **settings: write_benchmarks(tmp_path, **settings)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    flags = ["--disable-background-networking"] + ["--no-sandbox"] * (os.geteuid() == 0)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page asks for anything else, or logs an error."""
    pages, trouble = [], []

    def open_file(path, width=1280, height=800):
        page = browser.new_page(viewport={"width": width, "height": height})
        page.on("request", lambda sent: sent.is_navigation_request() or trouble.append(sent.url))
        page.on("console", lambda line: line.type == "error" and trouble.append(line.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_file
    for page in pages:
        page.close()
    assert not trouble
