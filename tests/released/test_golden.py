"""Whole results, held to stored ones. After an intended change, set BENCHVET_WRITE_GOLDEN=1."""

import json
import os
import random
from pathlib import Path

import pandas as pd
import pytest
import yaml

GOLDEN = Path(__file__).parent / "golden"

# These depend on the clock, the machine or a project's random key.
VOLATILE = {
    *("created", "time", "date", "first_date", "last_date", "last_gain", "registered"),
    *("benchvet_version", "build_seconds", "seconds", "limits", "manifest"),
    *("fingerprint", "ledger", "report", "recent_share"),
}


def stable(part):
    if isinstance(part, float):
        return float(f"{part:.7g}")
    if isinstance(part, list):
        return list(map(stable, part))
    if not isinstance(part, dict):
        return part
    kept = {key: stable(inner) for key, inner in part.items() if key not in VOLATILE}
    if "not_checked" in kept:
        kept["not_checked"].sort(key=lambda skipped: (skipped["check"], skipped["reason"]))
    return kept


def flat(part, path=""):
    if not isinstance(part, dict | list):
        return {path: part}
    inner = part.items() if isinstance(part, dict) else enumerate(part)
    leaves = {k: v for key, value in inner for k, v in flat(value, f"{path}/{key}").items()}
    return leaves or {path: "empty"}


def assert_golden(name, result):
    path, result = GOLDEN / f"{name}.json", stable(result)
    if os.environ.get("BENCHVET_WRITE_GOLDEN"):
        path.write_text(json.dumps(result, indent=1) + "\n")
    assert flat(result) == {
        key: pytest.approx(value, rel=1e-5, abs=1e-9) if isinstance(value, float) else value
        for key, value in flat(stable(json.loads(path.read_text()))).items()
    }


def test_the_demo(cli, engine):
    for report in cli("demo", "--out", "out", "--json").json:
        assert_golden(f"demo-{report['submission']['name']}", report)


def test_an_audit_of_logs(cli, tmp_path):
    rng = random.Random(0)

    def word():
        return "".join(rng.choices("bcdfghjklmnp", k=6))

    questions = [" ".join(word() for _ in range(16)) for _ in range(60)]
    for model, skill in (("small", 0.4), ("medium", 0.55), ("large", 0.6)):
        samples = [
            {"doc_id": n, "doc": {"question": question}, "target": "A", "filtered_resps": [answer]}
            | {"arguments": [[question, {}]], "exact_match": float(answer == "A")}
            for n, question in enumerate(questions)
            for answer in ["A" if rng.random() < skill or (model == "large" and n < 12) else "B"]
        ]
        path = tmp_path / "logs" / model / "samples_quiz_2026-01-01T00-00-00.0.jsonl"
        path.parent.mkdir(parents=True)
        path.write_text("".join(json.dumps(sample) + "\n" for sample in samples))
    seen = (json.dumps({"text": question}) + "\n" for question in questions[:12])
    (tmp_path / "sft.jsonl").write_text("".join(seen))
    done = cli("audit", "logs", "--trained-on", "sft.jsonl", "--consultations", 8, "--json")
    assert_golden("logs", done.json)


def test_a_board_of_audited_submissions(cli, tmp_path):
    rng = random.Random(1)

    def patients(name, first, count):
        rows = pd.DataFrame(
            {"id": f"{name}-{n}", "patient": first + n // 2, "ward": rng.choice("ab"), "sick": sick}
            | {f"x{k}": round(rng.gauss(sick, 1), 3) for k in range(5)}
            for n in range(count)
            for sick in [int(rng.random() < 0.4)]
        )
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
        return rows

    def predict(folder, noise):
        (tmp_path / folder).mkdir()
        for name, rows in sets.items():
            risks = [round(min(max(rng.gauss(0.3 + 0.4 * y, noise), 0), 1), 3) for y in rows.sick]
            answers = pd.DataFrame({"id": rows.id, "prediction": risks})
            answers.iloc[2:].to_csv(tmp_path / folder / f"{name}.csv", index=False)

    def save(path, **keys):
        (tmp_path / path).write_text(yaml.safe_dump(keys))

    patients("train", 0, 200)
    sets = {"test": patients("test", 85, 160), "abroad": patients("abroad", 500, 120)}
    clinic = {"metric": "auroc", "also": ["brier", "sensitivity"], "threshold": 0.5}
    clinic |= {"test": "test.csv", "train": "train.csv", "id": "id", "label": "sick"}
    clinic |= {"group": "patient", "subgroups": ["ward"], "baselines": {"rule": "rule/test.csv"}}
    clinic |= {"further": {"abroad": {"data": "abroad.csv", "kind": "generalization"}}}
    clinic |= {"conventions": {"ranked": {"metric": "auprc"}}, "disputed": ["test-7"]}
    save("benchmarks.yaml", benchmarks={"clinic": clinic})
    predict("rule", 0.6)
    for number, noise in enumerate((0.45, 0.3, 0.35, 0.2)):
        predict(name := f"model-{number}", noise)
        files = {split: f"{split}.csv" for split in sets}
        claim = {"score": "0.90", "beats": "rule", "at_least": 0.8}
        keys = {"name": name, "team": f"team-{number % 2}", "benchmark": "clinic", "claim": claim}
        save(f"{name}/submission.yaml", **keys, predictions=files)
        report = cli("audit", name, "--full", "--json").json
    assert_golden("board-report", report)
    assert_golden("board", cli("board", "clinic", "--out", "site", "--json").json)
