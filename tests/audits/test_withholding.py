import json
import re

import pytest

FRESH = {"fresh": {"data": "fresh.csv", "kind": "replication"}}


def leak(quiz, items=60):
    rows = quiz.sets["test"][:items]
    texts = (
        json.dumps({"text": f"{q} {a}"}) for q, a in zip(rows.question, rows.label, strict=True)
    )
    quiz.write("web.jsonl", "\n".join(texts))
    return {"corpora_entries": {"web": {"path": "web.jsonl"}}, "text": "question"}


def test_a_private_benchmarks_items_are_in_no_shareable_file(cli, quiz, tmp_path):
    quiz.write("train.csv", quiz.sets["test"][100:150])
    quiz.configure(further=FRESH, subgroups="ward", train="train.csv", **leak(quiz))
    for number in range(4):
        cli("audit", quiz.submit(f"earlier{number}", 0.5 + number / 20, 0.5))
    quiz.submit("s", 0.8, 0.7, trained_on="web")
    quiz.write("s/test.csv", quiz.answers(0.8).iloc[[0, 0, *range(2, 400)]])

    shown = cli("audit", "s", "--out", "shared")
    assert cli("board", "quiz", "--out", "shared/board").status == 0
    files = [path for path in (tmp_path / "shared").rglob("*") if path.is_file()]
    assert len(files) > 6
    for text in (shown.stdout, shown.stderr, *(path.read_text() for path in files)):
        assert not re.findall(r"zq(?:id|word|label)\S*", text)
    shared = json.loads((tmp_path / "shared/report.json").read_text())
    assert shared["contamination"]["found"] == 60
    # The smallest ward is withheld, and with it one more, or subtraction would give its score.
    assert len(shared["score"]["subgroups"]) == 2

    full = cli("audit", "s", "--full", "--json")
    assert "zqword" in full.stdout and "zqid" in full.stdout
    assert len(full.json["score"]["subgroups"]) == 4


@pytest.mark.parametrize("feedback", ["score", "rounded", "ladder"])
def test_limited_feedback_does_not_depend_on_the_labels_beyond_the_score(
    cli, quiz, tmp_path, feedback
):
    """Two sets of labels under which a submission is shown one score give it the same report."""
    settings = {"further": FRESH, "subgroups": "ward", "feedback": feedback, **leak(quiz)}
    quiz.submit("s", 0.75, 0.7, claim={"score": "0.90"}, trained_on="web")
    answers, seen = quiz.answers(0.75).prediction, []
    for world, wrong in enumerate([range(300, 400), range(100)]):
        labels = answers.copy()
        labels[list(wrong)] = labels[list(wrong)].map(lambda a: a[:-1] + "ab"[a.endswith("a")])
        quiz.write("test.csv", quiz.sets["test"].assign(label=labels))
        if world:
            quiz.write("fresh.csv", quiz.sets["fresh"].assign(label=labels))
            (tmp_path / ".benchvet").rename(tmp_path / "first-world")
        quiz.configure(**settings)
        done = cli("audit", "s", "--json")
        hashes = ("created", "fingerprint", "manifest", "ledger")
        seen.append((done.status, {k: v for k, v in done.json.items() if k not in hashes}))

    assert seen[0] == seen[1]
    status, report = seen[0]
    assert (status, report["score"]["value"], report["score"]["interval"]) == (0, 0.75, None)
    assert report["claims"]["reproduction"]["status"] == "withheld"
    assert report["claims"]["replication"]["status"] == "withheld"
    assert cli("audit", "s", "--full").status == 1


def test_rounding_shows_in_no_file_what_it_rounded(cli, quiz, tmp_path):
    quiz.configure(feedback="rounded")
    shown = cli("audit", quiz.submit("s", 0.7725, claim={"score": "0.7"}), "--out", "out")
    for text in (shown.stdout, *(path.read_text() for path in (tmp_path / "out").iterdir())):
        assert not re.search(r"0\.772|0\.773|77\.[23]\d* ?%", text)
    assert "0.77" in shown.stdout
