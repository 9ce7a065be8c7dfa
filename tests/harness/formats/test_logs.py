import json
import struct
import zlib

import pytest

from audit.findings import Notes
from audit.metrics.rule import Rule
from harness.errors import InputError
from harness.formats.limits import zipfile, zstd
from harness.formats.logs import LogChoice, is_log, read_logs
from harness.formats.predictions import read_predictions
from harness.formats.table import read_table
from harness.items.datasets import Dataset

TIME = "2025-01-01T00-00-00.000000"
QUESTIONS = [f"How many legs do {count} spiders have in all?" for count in range(1, 5)]


def read(path, **choice):
    notes = Notes()
    return read_logs(path, LogChoice(**choice), notes), {f.code: f for f in notes.findings}


def write_samples(folder, order=(0, 1, 2, 3), right=(0, 1), shots="", task="legs"):
    folder.mkdir(exist_ok=True)
    rows = [
        {
            "doc_id": position,
            "doc": {"question": QUESTIONS[item], "answer": str(8 * item + 8), "topic": "spiders"},
            "target": str(8 * item + 8),
            "arguments": [[f"On spiders.\n{shots}Q: {QUESTIONS[item]}\nA:", {}]],
            "resps": [[f"So the total is {8 * item + 8 if item in right else 0}"]],
            "filtered_resps": [str(8 * item + 8 if item in right else 0)],
            "doc_hash": f"hash{item}",
            "exact_match": float(item in right),
        }
        for position, item in enumerate(order)
    ]
    path = folder / f"samples_{task}_{TIME}.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize(("field", "whole_answer"), [("question", False), ("body", True)])
def test_without_prompts_a_worked_answer_is_not_taken_for_the_item(tmp_path, field, whole_answer):
    rows = []
    for number, question in enumerate(QUESTIONS):
        worked = f"{'Each spider has eight legs, so we multiply. ' * 3}That makes {8 * number + 8}."
        rows.append(
            {"doc_id": number, "doc": {field: question, "solution": worked}, "acc": 1}
            | {"target": worked if whole_answer else str(8 * number + 8), "filtered_resps": ["8"]}
        )
    (path := tmp_path / f"samples_legs_{TIME}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    [log], _ = read(path)
    assert list(log.texts) == QUESTIONS


def dataset(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    table = read_table(path)
    inputs = tuple(header for header in table.frame if header not in ("id", "label"))
    return Dataset("test", table, tuple(table.text("id")), tuple(table.text("label")), None, inputs)


@pytest.mark.parametrize(
    ("name", "choice", "value", "items", "codes"),
    [
        ("inspect/toy_one_error.json", {}, 0.375, 4, {"log-mismatch"}),
        ("inspect/toy_zstd_one_error.eval", {}, 0.375, 4, {"log-mismatch"}),
        ("inspect/data_arc_qwen.json", {}, 1 / 3, 3, {"incomplete-run"}),
        ("inspect/log_formats.eval", {}, 0, 1, {"incomplete-run"}),
        ("lm_eval", {"task": "toy_gen", "filter": "flexible-extract"}, 0.5, 4, set()),
        ("lm_eval", {"task": "toy_gen", "filter": "strict-match"}, 0, 4, set()),
        ("lm_eval", {"task": "toy_mc", "metric": "acc"}, 0.25, 4, set()),
        ("lm_eval/results_2026-01-21T03-44-18.458309.json", {}, 0, 10, {"incomplete-run"}),
        ("helm", {"metric": "exact_match"}, 1 / 9, 9, {"incomplete-run"}),
        ("helm", {"metric": "exact_match", "filter": "valid"}, 0, 1, {"incomplete-run"}),
        ("swebench/gold.validate-gold.json", {}, 1, 1, set()),
    ],
)
def test_real_logs_are_recomputed(data, name, choice, value, items, codes):
    assert is_log(data / "logs" / name)
    [log], found = read(data / "logs" / name, **choice)
    assert (log.value, len(log.ids), set(found)) == (pytest.approx(value), items, codes)
    assert log.headline == pytest.approx(0.5 if "log-mismatch" in codes else value)


@pytest.mark.parametrize(
    ("name", "choice", "message"),
    [
        ("lm_eval", {}, "'toy_gen', 'toy_mc'.*--task"),
        ("lm_eval", {"task": "toy_gen"}, "'strict-match', 'flexible-extract'.*--filter"),
        ("lm_eval", {"task": "toy_mc"}, "'acc', 'acc_norm'.*--metric"),
        ("helm", {"metric": "f1"}, "no 'f1', only 'exact_match'"),
        ("inspect/popularity_deflate.eval", {}, "Score the run first"),
        ("mlflow", {}, "holds no lm-evaluation-harness"),
    ],
)
def test_a_choice_is_asked_for(data, name, choice, message):
    with pytest.raises(InputError, match=message):
        read(data / "logs" / name, **choice)


def test_texts_are_the_items_without_the_template(data):
    [math], _ = read(data / "logs/lm_eval", task="math_perturbed_full")
    assert math.items[0].prompt == f"Problem: {math.texts[0]}\n\nSolution:"
    [helm], _ = read(data / "logs/helm", scored=False)
    assert helm.texts[0] == "What does the notion of “meaning in life” refer to?"
    [unscored], _ = read(data / "logs/inspect/popularity_deflate.eval", scored=False)
    assert len(set(unscored.texts)) == 10


def test_shuffled_runs_are_joined_by_content(tmp_path):
    write_samples(tmp_path / "a")
    write_samples(tmp_path / "b", order=(3, 2, 1, 0))
    (a, b), _ = read(tmp_path)
    assert (a.model, b.model, a.texts) == ("a", "b", tuple(QUESTIONS))
    assert dict(zip(a.ids, a.scores, strict=True)) == dict(zip(b.ids, b.scores, strict=True))


def test_a_group_of_tasks_is_pooled(tmp_path):
    write_samples(tmp_path, task="zoo_a")
    write_samples(tmp_path, task="zoo_b", right=(0,))
    write_samples(tmp_path, task="other")
    [log], _ = read(tmp_path, task="zoo")
    assert (log.value, log.ids[0], log.ids[-1]) == (3 / 8, "zoo_a/0", "zoo_b/3")


def test_a_pool_is_one_run_of_the_group_that_the_totals_list(tmp_path):
    earlier = write_samples(tmp_path, task="zoo_a", right=())
    earlier.rename(earlier.with_name(earlier.name.replace("2025", "2024")))
    for task in ("zoo_a", "zoo_b", "zoo_pro_a"):
        write_samples(tmp_path, task=task)
    groups = {"zoo": ["zoo_land"], "zoo_land": ["zoo_a", "zoo_b"], "zoo_pro": ["zoo_pro_a"]}
    (tmp_path / f"results_{TIME}.json").write_text(json.dumps({"group_subtasks": groups}))
    logs, _ = read(tmp_path, task="zoo")
    assert [(log.value, log.subtasks) for log in logs] == [
        (0, ("zoo_a",)),
        (0.5, ("zoo_a", "zoo_b")),
    ]


def test_options_that_fill_a_blank_are_read_from_the_prompts(tmp_path):
    rows = [
        {
            "doc_id": number,
            "doc": {"sentence": f"{start} _ {end}", "option1": one, "option2": other},
            "target": end,
            "arguments": [[f"{start} {option}", f" {end}"] for option in (one, other)],
            "filtered_resps": [[-1, False], [-5, False]],
            "acc": 1 - number,
        }
        for number, (start, end, one, other) in enumerate(
            [
                ("The vase fell off the shelf since the", "was round.", "vase", "shelf"),
                ("The key would not turn in the lock since the", "was bent.", "lock", "key"),
            ]
        )
    ]
    (path := tmp_path / f"samples_blanks_{TIME}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    [log], _ = read(path)
    assert list(log.texts) == [row["doc"]["sentence"] for row in rows]
    assert [(item.answer, item.target) for item in log.items] == [("vase", "vase"), ("lock", "key")]


def test_old_samples_take_their_filters_from_the_totals(tmp_path):
    strict = write_samples(tmp_path, right=()).read_text()
    path = write_samples(tmp_path)
    path.write_text(f"{strict}\n{path.read_text()}")
    totals = {"results": {"legs": {"exact_match,strict": 0, "exact_match,loose": 0.75}}}
    (tmp_path / f"results_{TIME}.json").write_text(json.dumps(totals))
    [log], found = read(path, filter="loose")
    assert (log.value, log.headline, set(found)) == (0.5, 0.75, {"log-mismatch"})


def test_only_test_items_in_the_examples_are_a_leak(tmp_path):
    _, found = read(write_samples(tmp_path, shots="Q: How many legs do 9 spiders have in all?\n"))
    assert not found
    _, found = read(write_samples(tmp_path, shots=f"Q: {QUESTIONS[2]}\nA: 24\n\n"))
    assert "1 of 4" in found["few-shot-leak"].seen
    assert found["few-shot-leak"].detail == "Items: '2'."


def test_a_question_that_the_template_trims_is_not_its_own_example(tmp_path):
    path = write_samples(tmp_path)
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    for row in rows:
        row["doc"]["question"] = f"  {row['doc']['question']} "
        row["arguments"][0][0] += f" (a) {row['target']} (b) 7"
    path.write_text("\n".join(map(json.dumps, rows)))
    assert not read(path)[1]


def inspect_log(values, reducer="mean"):
    run = {"task": "t", "model": "m", "dataset": {"samples": 1, "sample_ids": [1]}}
    samples = [
        {"id": 1, "epoch": epoch, "input": "q", "scores": {"s": {"value": value}}}
        for epoch, value in enumerate(values, 1)
    ]
    config = {"epochs": len(values), "epochs_reducer": [reducer]}
    return {"status": "success", "eval": {**run, "config": config}, "samples": samples}


@pytest.mark.parametrize(
    ("values", "reducer", "score"),
    [
        (["C", "P", "I", "N"], "mean", 0.375),
        ([True, "no", "0.5", 0.5], "mean", 0.5),
        ([{"k": "C"}, {"k": "I"}], "max", 1),
        (["C", "I", "I", "I"], "pass_at_2", 0.5),
        (["C", "I", "I"], "at_least_2", 0),
        (["C", "C", "I"], "mode", 1),
    ],
)
def test_inspect_epochs_are_reduced(tmp_path, values, reducer, score):
    (tmp_path / "log.json").write_text(json.dumps(inspect_log(values, reducer)))
    [log], _ = read(tmp_path / "log.json")
    assert log.scores == (score,)


def test_an_unreadable_score_is_not_zero(tmp_path):
    (tmp_path / "log.json").write_text(json.dumps(inspect_log(["excellent"])))
    with pytest.raises(InputError, match="'excellent' is no number"):
        read(tmp_path / "log.json")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_killed_run_with_a_repeated_member_of_several_frames(tmp_path):
    log = inspect_log(["I", "C"])
    stale, final = (json.dumps({**sample, "epoch": 1}).encode() for sample in log["samples"])
    path = tmp_path / "log.eval"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        archive.writestr("samples/1_epoch_1.json", stale)
        frames = zstd.compress(final[:20]) + zstd.compress(final[20:])
        archive.writestr("samples/1_epoch_1.json", frames)
        member = archive.infolist()[-1]
        member.compress_type, member.file_size, member.CRC = 93, len(final), zlib.crc32(final)
    with path.open("r+b") as file:
        file.seek(member.header_offset + 8)
        file.write(struct.pack("<H", 93))
    [read_back], found = read(path)
    assert (read_back.scores, set(found)) == ((1,), {"incomplete-run"})


def test_swebench_denominators(tmp_path):
    report = tmp_path / "agent.run.json"
    report.write_text(json.dumps({"total_instances": 4, "resolved_ids": ["a"], "error_ids": ["b"]}))
    assert read(report)[0][0].value == 0.25
    board = tmp_path / "20250131_agent/results/results.json"
    board.parent.mkdir(parents=True)
    board.write_text(json.dumps({"resolved": ["a"], "no_generation": ["b"], "no_logs": []}))
    with pytest.raises(InputError, match="--items"):
        read(board)
    [log], _ = read(board, items=tuple("abcde"))
    assert (log.model, log.date[:10], log.value) == ("20250131_agent", "2025-01-31", 0.2)


def test_a_damaged_log_in_a_folder_is_not_passed_over(tmp_path):
    write_samples(tmp_path / "a")
    path = write_samples(tmp_path / "b")
    path.write_text(path.read_text()[:-30])
    with pytest.raises(InputError, match="line 4"):
        read(tmp_path)
    path.write_text('{"doc_id": 0, "resps": [], "doc": [3], "acc": 1}')
    with pytest.raises(InputError, match="not laid out as lm-eval"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("rule", "values"),
    [
        (Rule("numeric_match"), ("8", "16", "0", None)),
        (Rule("mean_score"), ("1.0", "1.0", "0.0", None)),
        (
            Rule("numeric_match", prediction_pattern="is (.*)"),
            ("So the total is 8", "So the total is 16", "So the total is 0", None),
        ),
    ],
)
def test_a_log_answers_by_text_and_not_by_position(tmp_path, rule, values):
    rows = [{"id": at, "q": text, "label": 8 * at + 8} for at, text in enumerate(QUESTIONS)]
    test = dataset(tmp_path / "test.jsonl", rows)
    log = write_samples(tmp_path, order=(2, 0, 1))
    assert read_predictions(log, test, Notes(), rule=rule)[0].values == values


def test_a_log_of_other_items_is_refused(tmp_path):
    rows = [{"id": at, "q": f"What is {at} squared, exactly?", "label": 0} for at in range(4)]
    with pytest.raises(InputError, match="none of its items"):
        read_predictions(write_samples(tmp_path), dataset(tmp_path / "t.jsonl", rows), Notes())


@pytest.mark.parametrize("spell", [int, "ABCD".__getitem__])
def test_choices_are_spelt_as_the_labels_are(tmp_path, data, spell):
    path = data / "logs/inspect/data_arc_qwen.json"
    rows = [
        {"id": f"q{s['id']}", "q": s["input"], "label": spell("ABCD".index(s["target"]))}
        for s in json.loads(path.read_text())["samples"]
    ]
    test = dataset(tmp_path / "test.jsonl", rows)
    answers = read_predictions(path, test, Notes(), rule=Rule("accuracy"))[0].values
    assert [a == label for a, label in zip(answers, test.labels, strict=True)] == [1, 0, 0]
