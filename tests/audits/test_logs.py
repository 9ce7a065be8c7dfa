import json
import random

import pytest


@pytest.fixture
def audit_log(cli, write):
    """Audit a generated log of these records, against training texts."""

    def run(docs, texts, *options):
        rows = (
            {"doc_id": n, "doc": doc, "target": "A", "filtered_resps": ["A"], "acc": n % 2}
            | {"arguments": [[" ".join(map(str, doc.values())), {}]]}
            for n, doc in enumerate(docs)
        )
        write("logs/samples_quiz_2026-01-01T00-00-00.0.jsonl", "\n".join(map(json.dumps, rows)))
        write("sft.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts))
        return cli("audit", "logs", "--trained-on", "sft.jsonl", *options)

    return run


def made_up(count, seed):
    rng = random.Random(str(seed))
    return " ".join("".join(rng.choices("bcdfghjklmnp", k=6)) for _ in range(count))


def test_a_short_question_is_found_with_its_options(audit_log):
    docs = [
        {"question": made_up(3, n), "choices": [made_up(3, (n, k)) for k in range(4)]}
        for n in range(40)
    ]
    texts = ["\n".join([doc["question"], *doc["choices"]]) for doc in docs[:10]]
    counts = audit_log(docs, texts, "--json").json["contamination"]["counts"]
    assert (counts["verbatim"], counts["not_found"]) == (10, 30)


@pytest.mark.parametrize(
    ("leaked", "said"),
    [("passage", "passages-in-training"), ("question", "Only part of the item was found for 10")],
)
def test_one_field_is_found_alone_and_called_what_it_is(audit_log, leaked, said):
    docs = [{"passage": made_up(90, n), "question": made_up(12, -n - 1)} for n in range(40)]
    done = audit_log(docs, [doc[leaked] for doc in docs[:10]])
    assert said in done.stdout and ("contaminated" in done.stdout) == (leaked == "question")


def test_items_that_cannot_be_decided_are_not_shown_as_absent(audit_log, tmp_path):
    done = audit_log([{"question": f"{n} + 1?"} for n in range(40)], ["5 + 1?"], "--out", "out")
    assert "40 are too short" in done.stdout
    assert "40 short or generic items, no scan" in (tmp_path / "out/report.md").read_text()


def test_a_log_that_dropped_an_errored_item_is_recomputed(cli, codes, data):
    done = cli("audit", data / "logs/inspect/toy_one_error.json", "--json")
    assert (done.json["submission"]["claim"]["score"], done.json["score"]["value"]) == (0.5, 0.375)
    assert "log-mismatch" in codes(done.json)
    assert done.json["claims"]["reproduction"]["status"] == "not_supported"


def test_a_log_of_part_of_a_run_is_not_called_a_false_claim(cli, codes, data):
    done = cli("audit", data / "logs/lm_eval", "--task", "math_perturbed_full", "--json")
    assert done.status == 0 and "incomplete-run" in codes(done.json)
    assert done.json["claims"]["reproduction"]["status"] == "inconclusive"


def test_a_task_that_the_logs_lack_is_answered_with_those_they_hold(cli, data):
    done = cli("audit", data / "logs/lm_eval", "--task", "other")
    assert done.status == 2
    assert all(word in done.stderr for word in ("toy_gen", "toy_mc", "--task"))


def test_the_leader_of_a_results_table_is_audited_against_its_board(cli, data, tmp_path):
    report = cli("audit", data / "boards/swebench_verified.csv.gz", "--json").json
    assert report["score"]["value"] == pytest.approx(0.788)
    assert (report["reuse"]["consultations"], report["reuse"]["board_consultations"]) == (1, 123)
    assert report["saturation"]["unsolved_items"] == 37
    assert not (tmp_path / ".benchvet").exists()
