"""What every log format must do. A new format adds a writer to WRITERS."""

import json

import pytest

from audit.findings import Notes
from harness.errors import InputError
from harness.formats.limits import peek
from harness.formats.logs import LogChoice, is_log, read_logs
from harness.formats.logs.folder import FORMATS

SCORES = {"a": 1, "b": 0, "c": 1, "d": 1}


def save(path, content):
    path.write_text(json.dumps(content))
    return path


def lm_eval(folder, headline):
    time = "2025-01-01T00-00-00.0"
    totals = {"model_name": "m", "results": {"t": {"acc,none": headline}}}
    save(folder / f"results_{time}.json", totals)
    rows = [
        {"doc_id": key, "doc": {"question": f"Is {key}?"}, "filtered_resps": ["y"], "acc": score}
        for key, score in SCORES.items()
    ]
    (path := folder / f"samples_t_{time}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def inspect(folder, headline):
    samples = [
        {"id": key, "input": f"Is {key}?", "scores": {"s": {"value": score}}}
        for key, score in SCORES.items()
    ]
    log = {
        "status": "success",
        "eval": {"task": "t", "model": "m", "dataset": {"samples": 4}},
        "results": {"scores": [{"name": "s", "metrics": {"accuracy": {"value": headline}}}]},
    }
    return save(folder / "log.json", log | {"samples": samples})


def helm(folder, headline):
    name = {"name": "exact_match", "split": "test"}
    save(folder / "run_spec.json", {"name": "t:model=m", "adapter_spec": {"model": "m"}})
    save(folder / "stats.json", [{"name": name, "mean": headline}])
    rows = [{"instance_id": k, "stats": [{"name": name, "mean": s}]} for k, s in SCORES.items()]
    return save(folder / "per_instance_stats.json", rows)


def swebench(folder, headline):
    report = {
        "total_instances": 4,
        "resolved_instances": round(4 * headline),
        "resolved_ids": [key for key, score in SCORES.items() if score],
        "unresolved_ids": [key for key, score in SCORES.items() if not score],
    }
    return save(folder / "m.run.json", report)


WRITERS = {"lm-eval": lm_eval, "inspect": inspect, "helm": helm, "swe-bench": swebench}


@pytest.fixture(params=FORMATS, ids=lambda tool: tool.SOURCE)
def tool(request):
    return request.param


@pytest.fixture
def log(tool, tmp_path):
    return WRITERS[tool.SOURCE](tmp_path, 0.75)


def read(path, **choice):
    notes = Notes()
    return read_logs(path, LogChoice(**choice), notes), [f.code for f in notes.findings]


def test_only_its_own_format_recognises_a_log(tool, log):
    assert [other for other in FORMATS if other.recognises(log, peek(log))] == [tool]
    assert is_log(log) and is_log(log.parent)


def test_the_items_reproduce_the_headline(tool, log):
    [run], codes = read(log)
    assert (run.source, run.model, run.task) == (tool.SOURCE, "m", tool.task_of(log))
    assert dict(zip(run.ids, run.scores, strict=True)) == SCORES
    assert (run.value, run.headline, codes) == (0.75, 0.75, [])
    assert read(log.parent)[0] == [run]


def test_a_headline_that_the_items_do_not_give_is_a_finding(tool, tmp_path):
    [run], codes = read(WRITERS[tool.SOURCE](tmp_path, 1.0))
    assert (run.value, codes) == (0.75, ["log-mismatch"])


def test_a_byte_order_mark_changes_nothing(log):
    clean = read(log)
    log.write_text("\ufeff" + log.read_text().replace("\n", "\r\n"))
    assert read(log) == clean


def test_a_log_that_is_cut_short_is_refused_by_name(log):
    log.write_text(log.read_text()[:-5])
    with pytest.raises(InputError, match=log.name):
        read(log.parent)


def test_a_task_that_is_not_there_is_refused(log):
    with pytest.raises(InputError, match="--task: it holds no 'other'"):
        read(log, task="other")
