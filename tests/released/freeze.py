"""Has a release write the files that later ones must open, from made-up data.

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/released/freeze.py 1.0.0

The folder that it writes is never edited or written again. `test_stored.py` and
`test_interface.py` find it by themselves.
"""

import contextlib
import io
import json
import os
import random
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import interface
import pandas as pd
import yaml

import benchvet
from harness.cli.app import main

RNG = random.Random(0)

MODEL = """import csv, os
with open(os.environ["BENCHVET_INPUT"] + "/test.csv") as test:
    lines = [f"{row['id']},{int(float(row['x']) > 0.5)}" for row in csv.DictReader(test)]
with open(os.environ["BENCHVET_OUTPUT"] + "/predictions.csv", "w") as out:
    print("id,prediction", *lines, sep="\\n", file=out)
"""

# In an order in which they can be run on the stored files.
JSON_COMMANDS = (
    "agreement readings.csv --device cuff --reference line",
    "board clinic --out site",
    "check submissions/code --runner local",
    "compare results.csv a b",
    "diff report report",
    "doctor",
    "export submissions/code --runner local --out again.tar",
    "field field.csv",
    "inputs clinic --out given",
    "leakage train.csv clinic.csv --label sick",
    "ledger import ledger.jsonl --config elsewhere/benchmarks.yaml",
    "ledger record clinic --team lab-z",
    "ledger show",
    "ledger verify report",
    "register plan.yaml",
    "replay bundle.tar --runner local",
    "reuse results.csv",
    "saturation results.csv",
    "scan questions.csv corpus.txt",
    "unseal clinic",
    "verify report --key signer.pub",
)


def run(line):
    sys.argv = ["benchvet", *line.split()]
    printed = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(printed):
        try:
            main()
        except SystemExit as stopped:
            if stopped.code not in (0, 1, None):
                raise RuntimeError(f"{line}: exit status {stopped.code}") from None
    return json.loads(printed.buffer.getvalue()) if "--json" in line else None


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))


def flips(n):
    return [RNG.randrange(2) for _ in range(n)]


def patients(name, n):
    rows = pd.DataFrame({"id": [f"{name}-{row}" for row in range(n)], "sick": flips(n)})
    rows["patient"] = [f"{name}-p{row // 2}" for row in range(n)]
    rows["x"] = [round(RNG.gauss(sick, 0.6), 4) for sick in rows.sick]
    write(f"{name}.csv", rows)
    return rows


def submit(name, team, benchmark, answers, **keys):
    """`answers` holds ids and labels for each data set. A fifth of the predictions are wrong."""
    for split, (ids, labels) in answers.items():
        guesses = [label if RNG.random() < 0.8 else 1 - label for label in labels]
        write(f"submissions/{name}/{split}.csv", pd.DataFrame({"id": ids, "prediction": guesses}))
    keys |= {"predictions": {split: f"{split}.csv" for split in answers}} if answers else {}
    keys |= {"name": name, "team": team, "benchmark": benchmark}
    write(f"submissions/{name}/submission.yaml", keys)
    return name


def write_project():
    """Returns the submissions, in the order in which they are audited."""
    common = {"metric": "accuracy", "id": "id"}
    patients("train", 40)
    sets = {"test": patients("clinic", 80), "abroad": patients("abroad", 30)}
    clinic = {split: (rows.id, rows.sick) for split, rows in sets.items()}
    benchmarks = {
        "clinic": common
        | {"test": "clinic.csv", "train": "train.csv", "label": "sick", "group": "patient"}
        | {"further": {"abroad": {"data": "abroad.csv", "kind": "generalization"}}}
        | {"budget": 2, "reserve": 0.25}
    }
    write("plan.yaml", {"benchmark": "clinic", "metric": "accuracy", "ship_if": {"at_least": 0.5}})
    names = [
        submit("first", "lab-a", "clinic", clinic, consultations=3),
        submit("second", "lab-a", "clinic", clinic),
        submit("rival", "lab-b", "clinic", clinic),
    ]

    rows = patients("open", 30)
    benchmarks["open"] = common | {"test": "open.csv", "train": "train.csv", "label": "sick"}
    benchmarks["open"] |= {"visibility": "public"}
    write("submissions/code/predict.py", MODEL)
    names.append(submit("code", "lab-c", "open", {}, run="python predict.py"))
    names.append(submit("sent", "lab-a", "open", {"test": (rows.id, rows.sick)}))

    rows = patients("steps", 40)
    benchmarks["steps"] = common | {"test": "steps.csv", "label": "sick", "feedback": "ladder"}
    names += [submit(f"step-{n}", "lab-a", "steps", {"test": (rows.id, rows.sick)}) for n in (1, 2)]

    # Two tasks on one table, and two sets of files with the same names.
    rows = patients("swabs", 40).rename(columns={"sick": "flu"}).assign(covid=flips(40))
    write("swabs.csv", rows)
    for task, other in (("flu", "covid"), ("covid", "flu")):
        benchmarks[task] = common | {"test": "swabs.csv", "label": task, "hidden": [other]}
        names.append(submit(task, "lab-a", task, {"test": (rows.id, rows[task])}))
    for kind in ("cats", "moles"):
        rows = pd.DataFrame({"id": range(12), "image": [f"{n}.pgm" for n in range(12)]})
        write(f"{kind}.csv", rows := rows.assign(label=flips(12)))
        for image in rows.image:
            pixels = " ".join(str(RNG.randrange(256)) for _ in range(16))
            write(f"{kind}/{image}", f"P2 4 4 255\n{pixels}\n")
        benchmarks[kind] = common | {"test": f"{kind}.csv", "label": "label"}
        benchmarks[kind] |= {"files": {"column": "image", "folder": kind}}
        names.append(submit(kind, "lab-a", kind, {"test": (rows.id, rows.label)}))
    write("benchmarks.yaml", {"benchmarks": benchmarks})
    write("elsewhere/benchmarks.yaml", {"benchmarks": {"open": benchmarks["open"]}})
    return names


def write_other_inputs():
    results = [(name, item, right) for name in "abc" for item, right in enumerate(flips(20))]
    write("results.csv", pd.DataFrame(results, columns=["submission", "item", "score"]))
    write("field.csv", pd.DataFrame({"prediction": flips(20), "reference": flips(20)}))
    readings = {name: [RNG.randrange(100, 140) for _ in range(12)] for name in ("cuff", "line")}
    write("readings.csv", pd.DataFrame(readings))
    words = ["".join(RNG.choices("bcdfghjk", k=5)) for _ in range(48)]
    questions = [" ".join(words[start : start + 16]) for start in (0, 16, 32)]
    write("questions.csv", pd.DataFrame({"id": range(3), "text": questions}))
    write("corpus.txt", questions[0])
    write("history.csv", "candidate,score,date\nold,0.6,2024-01-31\nolder,0.5,2023-01-31\n")


def use_project(submissions):
    """Returns what the release said, for later ones to agree with."""
    run("keygen signer.key")
    run("register plan.yaml")
    audits = {}
    for name in submissions:
        out = "report" if name == "rival" else "discarded"
        options = f"--runner local --auditor maintainer --key signer.key --out {out} --json"
        report = run(f"audit submissions/{name} {options}")
        audits[name] = {
            "benchmark": report["benchmark"]["name"],
            "team": report["submission"]["team"],
            "score": report["score"]["value"],
            "fingerprint": report["fingerprint"],
            "parts": report["manifest"]["parts"],
            "python": report["manifest"]["python"],
        }
    tracker = benchvet.Tracker("open", team="lab-t")
    tracker.record(0.5, candidate="zeros", predictions=[0] * 30)
    tracker.record(0.6)
    run("ledger record clinic --team lab-b --looks 4 --score 0.7 --date 2024-01-31")
    run("ledger import history.csv --benchmark open --team lab-h")
    run("export submissions/code --runner local --out bundle.tar")
    run("ledger export --out ledger.jsonl")
    for folder in ("discarded", ".benchvet/cache"):
        shutil.rmtree(folder)
    Path("signer.key").unlink()
    return {"audits": audits, "ledger": run("ledger show --last 0 --json")}


def ownerless(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def freeze(folder):
    folder.mkdir()
    write_other_inputs()
    said = use_project(write_project())
    # An archive keeps signed bytes from git's line endings, and the state from its own .gitignore.
    with tarfile.open(folder / "project.tar.xz", "w:xz") as archive:
        archive.add(".", filter=ownerless)
    lists = interface.listed() | {"json": {}}
    for line in JSON_COMMANDS:
        with interface.printed_keys() as keys:
            said_now = run(f"{line} --json")
        lists["json"][line] = keys
        if line.startswith("unseal"):
            said["unseal"] = said_now
    for name, content in (("interface", lists), ("results", said)):
        (folder / f"{name}.json").write_text(json.dumps(content, indent=0) + "\n")


if __name__ == "__main__":
    release = Path(__file__).resolve().parent / sys.argv[1]
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
        os.environ["XDG_CACHE_HOME"] = str(Path(home, ".benchvet", "cache"))
        freeze(release)
