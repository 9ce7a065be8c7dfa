"""Windows and events, through the command and through an audit."""

import json
import sys

import edfio
import numpy as np
import pandas as pd
import pytest
import wfdb
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import detrend, lfilter

from harness.config.project import Project
from harness.items.blinding import Blinder
from harness.items.datasets import load_splits


def recording(seed, samples=1312):
    return lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=(2, samples)))


@pytest.fixture(scope="module")
def cut():
    """Six subjects' windows of 64 samples, a split at random, and the test windows that overlap."""
    parts = [sliding_window_view(recording(n), 64, axis=1)[:, ::32] for n in range(6)]
    windows = np.concatenate(parts, axis=1).transpose(1, 0, 2)
    windows = (windows - windows.mean(2, keepdims=True)) / windows.std(2, keepdims=True)
    rows = pd.DataFrame({"subject": np.repeat(list("ABCDEF"), 40), "t0": np.tile(range(40), 6)})
    rows = rows.assign(t1=rows.t0 + 2, label=rows.t0 // 5 % 2)
    test = np.random.default_rng(0).random(240) < 0.5
    joined = (test[1:] != test[:-1]) & (rows.t0[1:] > 0).to_numpy()
    return windows, rows, test, (np.r_[joined, False] | np.r_[False, joined])[test]


def wide(windows, names="{channel}_{at}"):
    columns = [names.format(channel=c, at=at) for c in ("ax", "ay") for at in range(64)]
    return pd.DataFrame(windows.reshape(len(windows), -1).round(4), columns=columns)


@pytest.fixture
def split(write):
    def put(frame, test):
        return write("train.csv", frame[~test]), write("test.csv", frame[test])

    return put


def stamped(seconds, unit):
    times = pd.Timestamp("2024-03-01 23:59:40") + pd.to_timedelta(seconds, "s")
    return {"number": seconds / 10, "date": times, "clock": "00:00:" + seconds.map("{:02}".format)}[
        unit
    ]


@pytest.mark.parametrize("unit", ["number", "date", "clock"])
def test_times_in_any_form(cli, cut, split, unit):
    _, rows, test, truth = cut
    files = split(rows.assign(t0=stamped(rows.t0, unit), t1=stamped(rows.t1, unit)), test)
    for end in (["--end", "t1"], ["--ignore", "t1", "--window", 0.2 if unit == "number" else 2]):
        found = cli("leakage", *files, "--start", "t0", *end, "--group", "subject", "--json").json
        assert (found["overlapping_windows"], found["duplicates"] or 0) == (truth.sum(), 0)


def test_a_split_in_time_needs_a_gap(cli, cut, split):
    rows = cut[1][cut[1].t0 != 20]
    options = [*split(rows, rows.t0 > 20), "--start", "t0", "--end", "t1", "--group", "subject"]
    assert cli("leakage", *options, "--json").json["overlapping_windows"] == 0
    assert "0 overlap a training window, and another 18 lie" in " ".join(
        cli("leakage", *options, "--gap", 3).stdout.split()
    )


def test_times_that_restart_accuse_nobody(cli, cut, split):
    rows, options = cut[1], ["--start", "t0", "--end", "t1", "--json"]
    files = split(rows.rename(columns={"subject": "who"}), rows.subject > "C")
    found = cli("leakage", *files, *options).json
    assert found["overlapping_windows"] is None and not found["findings"]
    assert "--recording" in str(found["not_checked"])
    assert cli("leakage", *files, *options, "--recording", "who").json["overlapping_windows"] == 0
    files = split(rows.rename(columns={"subject": "session"}), rows.subject > "C")
    assert cli("leakage", *files, *options).json["overlapping_windows"] == 0


def bracketed(frame):
    return frame.map(lambda value: f"({-value})" if value < 0 else str(value))


WRITERS = {
    "a.npy": lambda path, w: np.save(path, w.astype("f4")),
    "last.npy": lambda path, w: np.save(path, w.transpose(0, 2, 1)),
    "one.npy": lambda path, w: np.save(path, w[:, 0]),
    "a.npz": lambda path, w: np.savez(
        path, **{f"X_{path.name[:2]}": w, "y": np.arange(len(w)) % 2}
    ),
    "bare.csv": lambda path, w: np.savetxt(path, w[:, 0], "%.5f", ","),
    "bare.txt": lambda path, w: np.savetxt(path, w[:, 0]),
    "pandas.csv": lambda path, w: pd.DataFrame(w[:, 0]).to_csv(path),
    "a.csv": lambda path, w: wide(w).to_csv(path, index=False, sep=";", decimal=","),
    "a.parquet": lambda path, w: wide(w, "t{at}_{channel}").sort_index(axis=1).to_parquet(path),
    "r.csv": lambda path, w: pd.DataFrame(w[:, 0]).add_prefix("V").to_csv(path, index=False),
    "brackets.csv": lambda path, w: bracketed(wide(w)).to_csv(path, index=False),
    "named.csv": lambda path, w: bracketed(wide(w)).to_csv(path, index=False),
    "lists.parquet": lambda path, w: pd.DataFrame({"x": list(w[:, 0])}).to_parquet(path),
    "lists.csv": lambda path, w: pd.DataFrame({"x": w.tolist()}).to_csv(path, index=False),
    "named.jsonl": lambda path, w: pd.DataFrame({"acc": w.tolist()}).to_json(
        path, orient="records", lines=True
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_shared_stretches_in_every_format(cli, cut, tmp_path, name):
    windows, rows, test, truth = cut
    options = ["--samples", "a[cx]*"] * name.startswith("named")
    for tested, expected in ((test, truth.sum()), ((rows.subject > "D").to_numpy(), 0)):
        WRITERS[name](tmp_path / f"tr{name}", windows[~tested])
        WRITERS[name](tmp_path / f"te{name}", windows[tested])
        found = cli("leakage", f"tr{name}", f"te{name}", *options, "--json").json
        assert (found["overlapping_windows"], found["leaked_rows"]) == (expected, expected)


def reasons(found):
    return " ".join(f"{one['reason']} {one['supply']}" for one in found["not_checked"])


def test_features_and_token_ids_are_not_taken_for_samples(cli, cut, split):
    noise = np.random.default_rng(0).normal(size=(240, 64))
    frame = pd.DataFrame(noise).add_prefix("V")
    frame = frame.assign(vector=noise.tolist(), input_ids=cut[0][:, 0].tolist())
    assert cli("leakage", *split(frame, cut[2]), "--json").json["overlapping_windows"] is None


def test_a_missing_list_is_one_unjudged_window(cli, cut, split):
    cells, test = pd.Series(cut[0][:, 0].tolist()), cut[2]
    cells[test.argmax()] = None
    found = cli("leakage", *split(cut[1][["t0"]].assign(x=cells), test), "--json").json
    assert found["windows"]["unjudged"] == 1 and found["overlapping_windows"] > 80


def test_a_count_of_none_says_what_it_could_have_missed(cli, cut, split, tmp_path):
    windows, rows, test, _ = cut
    for array, cause in ((detrend(windows), "one by one"), (windows[:, 0, :9], "one recording")):
        np.save(tmp_path / "train.npy", array[~test])
        np.save(tmp_path / "test.npy", array[test])
        assert cause in reasons(cli("leakage", "train.npy", "test.npy", "--json").json)
    options = [*split(rows.assign(t0=rows.t0 * 1000), test), "--start", "t0", "--group", "subject"]
    for length, doubted in ((2, True), (1000, False)):
        found = cli("leakage", *options, "--window", length, "--json").json
        assert ("Give --window in the unit of --start" in reasons(found)) == doubted


def test_flat_windows_are_neither_a_leak_nor_a_pass(cli, tmp_path):
    np.save(tmp_path / "flat.npy", np.zeros((30, 100)))
    found = cli("leakage", "flat.npy", "flat.npy", "--json").json
    assert (found["overlapping_windows"], found["leaked_rows"]) == (None, 0)


def test_an_archive_of_arrays_is_a_benchmarks_data(audit, cut, tmp_path):
    windows, rows, test, truth = cut
    for name, part in {"train": ~test, "test": test}.items():
        np.savez(tmp_path / name, X=windows[part, 0].astype("f4"), label=rows.label[part])
    report = audit("m", rows.label[test].tolist(), train="train.npz", test="test.npz")
    assert (report["score"]["value"], report["leakage"]["overlapping_windows"]) == (1, truth.sum())


def write_record(folder, name, samples, form):
    folder.mkdir(exist_ok=True)
    if form == "edf":
        edfio.Edf([edfio.EdfSignal(one, 100) for one in samples]).write(folder / f"{name}.edf")
    else:
        about = {"units": ["mV"] * 2, "sig_name": ["I", "II"], "comments": ["zqdiagnosis"]}
        wfdb.wrsamp(name, 100, p_signal=samples.T, fmt=["16"] * 2, write_dir=folder, **about)


def test_records_that_hold_part_of_another(cli, tmp_path):
    whole = recording(0, 9000)
    write_record(tmp_path / "train", "a", whole[:, :6000], "wfdb")
    write_record(tmp_path / "test", "b", whole[:, 5000:], "edf")
    write_record(tmp_path / "test", "c", recording(1, 3000), "wfdb")
    [pair] = cli("leakage", "train", "test", "--json").json["windows"]["pairs"]
    assert (pair["test_id"], pair["train_id"], pair["share"]) == ("b.edf", "a.hea", 0.25)
    assert cli("leakage", "train/a", "test/c.dat", "--json").json["overlapping_windows"] == 0


def test_a_run_gets_a_whole_record_without_its_name_or_comments(write, tmp_path):
    for n in range(2):
        write_record(tmp_path / "records", f"zqname{n}", recording(n), "wfdb")
    write("test.csv", "record,label\nzqname0,a\nzqname1.hea,b\n")
    keys = {"metric": "accuracy", "test": "test.csv", "label": "label", "keep_order": True}
    keys["files"] = {"column": "record", "folder": "records"}
    benchmark = Project.open(write("benchmarks.yaml", {"benchmarks": {"b": keys}})).benchmark("b")
    (staged := tmp_path / "staged").mkdir()
    Blinder(benchmark, "key", as_json=False).write_test(load_splits(benchmark).test, staged)
    for n, cell in enumerate(pd.read_csv(staged / "test.csv").record):
        read = wfdb.rdrecord(str(staged / cell).removesuffix(".hea")).p_signal.T
        assert read == pytest.approx(recording(n), abs=1e-3)
    assert not any(b"zq" in p.name.encode() + p.read_bytes()[:300] for p in staged.rglob("*.*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("t.csv t.csv --start t0", "needs --end, or --window"),
        ("t.csv t.csv --gap 3", "--start is needed"),
        ("t.csv t.csv --start t0 --window 0", "--window"),
        ("t.csv t.csv --start t1 --end t0", "data row 1: the window does not end after"),
        ("t.csv t.csv --start t0 --end day", "Write all times in one way"),
        ("t.csv t.csv --start shown --window 2", "lacks its hours or its seconds"),
        ("t.csv t.csv --samples x*", "no column matches"),
        ("ragged.npy ragged.npy", "pickled objects"),
        ("short.npy short.npy", "cut short"),
        ("both.npz both.npz", "more than one split"),
        ("r/a.hea r/a.hea", "a.dat"),
        ("r/b.edf r/b.edf", "cannot be read as an EDF record"),
    ],
)
def test_bad_input_is_named(cli, write, tmp_path, arguments, cause):
    write("t.csv", "t0,t1,day,shown\n0,2,2024-01-31,12:34.5\n")
    np.save(tmp_path / "ragged.npy", np.array([[1], [1, 2]], dtype=object))
    np.savez(tmp_path / "both.npz", X_train=np.ones((4, 40)), X_test=np.ones((4, 40)))
    np.save(short := tmp_path / "short.npy", np.ones((40, 40)))
    write_record(tmp_path / "r", "a", recording(0, 400), "wfdb")
    write_record(tmp_path / "r", "b", recording(0, 400), "edf")
    (tmp_path / "r/a.dat").unlink()
    for path in (short, tmp_path / "r/b.edf"):
        path.write_bytes(path.read_bytes()[:-50])
    done = cli("leakage", *arguments.split())
    assert done.status == 2 and cause in " ".join(done.stderr.split())


def test_a_missing_library_gives_the_install_command(cli, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "edfio", None)
    done = cli("leakage", write("a.edf", "0"), "a.edf")
    assert done.status == 2 and "benchvet[signals]" in done.stderr


@pytest.fixture
def audit(cli, write, tmp_path):
    def run(name, answers, claim=None, **keys):
        benchmark = {"metric": "accuracy", "test": "test.csv", "label": "label", **keys}
        write("benchmarks.yaml", {"benchmarks": {"b": benchmark}})
        write(f"{name}/p.csv", pd.DataFrame({"id": range(len(answers)), "prediction": answers}))
        entry = {"name": name, "team": name, "benchmark": "b", "predictions": "p.csv"}
        write(f"{name}/submission.yaml", entry | ({"claim": claim} if claim else {}))
        done = cli("audit", name, "--out", f"{name}-report")
        assert done.status in (0, 1), done.stderr
        return json.loads((tmp_path / f"{name}-report/report.json").read_text())

    return run


@pytest.mark.parametrize("given", ["times", "columns", "files"])
def test_an_audit_gives_the_score_with_and_without_leaked_windows(
    audit, cut, split, tmp_path, given
):
    windows, rows, test, truth = cut
    keys, frame = {"group": "subject", "window": {"start": "t0", "end": "t1"}}, rows
    if given == "columns":
        keys, frame = {}, wide(windows).assign(label=rows.label)
    elif given == "files":
        for n, window in enumerate(windows):
            np.save(tmp_path / f"w{n}.npy", window)
        keys = {"files": {"column": "file", "folder": "."}}
        frame = rows[["label"]].assign(file=[f"w{n}.npy" for n in range(240)])
    split(frame, test)
    labels = rows.label[test].to_numpy()
    report = audit("m", np.where(truth, labels, 1 - labels), train="train.csv", **keys)
    leakage, worth = report["leakage"], report["leakage"]["worth"]
    assert leakage["overlapping_windows"] == worth["n_with"] == truth.sum()
    assert (worth["with_leak"], worth["without_leak"]) == (1, 0)
    assert worth["method"] == ("windows" if given == "times" else "rows")
    assert leakage["windows"]["pairs"] == []  # The benchmark is private.
    [seen] = [one["seen"] for one in report["findings"] if one["code"] == "split-leakage"]
    assert f"{truth.sum()} overlap a training window" in seen
    page = (tmp_path / "m-report/report.html").read_text()
    assert f"{truth.sum()} of {test.sum()} test windows overlap" in page


@pytest.mark.parametrize(
    ("metric", "value"), [("event_f1", 0.8), ("event_sensitivity", 1), ("false_alarms_per_hour", 1)]
)
def test_events_are_scored_compared_and_ranked(audit, cli, write, tmp_path, metric, value):
    events = [[[100.0 * k, 100.0 * k + 20] for k in range(1, 1 + n % 5)] for n in range(40)]
    write(
        "test.csv", pd.DataFrame({"night": range(40), "label": map(json.dumps, events), "s": 3600})
    )
    good = [
        json.dumps([at - 3 for at, _ in own] + [3000] * (n % 3 if n else 1))
        for n, own in enumerate(events)
    ]
    poor = [json.dumps([at for at, _ in own[:1]] + [2000, 2500, 3000]) for own in events]
    write("poor.csv", pd.DataFrame({"id": range(40), "prediction": poor}))
    keys = {"metric": metric, "also": "false_alarms_per_hour", "baselines": {"old": "poor.csv"}}
    keys["events"] = {"tolerance": [5, 10], "duration": "s"}
    audit("poor", poor, **keys)
    report = audit("good", good, {"score": f"{value:.2f}"}, **keys)
    score, (low, high) = report["score"], report["score"]["interval"]
    assert score["value"] == pytest.approx(value) and low < value <= high
    assert score["also"][0]["value"] == pytest.approx(1)
    assert score["comparisons"][0]["outcome"] == "better" and report["reuse"]["consultations"]
    assert "score-mismatch" not in [finding["code"] for finding in report["findings"]]
    assert cli("board", "b", "--out", "site").status == 0
    entries = json.loads((tmp_path / "site/board.json").read_text())["entries"]
    assert [entry["name"] for entry in entries] == ["good", "poor"]
