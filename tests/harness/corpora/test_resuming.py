"""The cache, other processes and other machines all give the result of one plain pass."""

import gzip
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from harness.corpora import sweep
from harness.corpora.cache import FILE_NAME
from harness.progress import Progress

SHARDS = 24


@pytest.fixture
def shards(library, monkeypatch):
    monkeypatch.setattr(sweep, "_BUNDLE_TASKS", 1)
    for n in range(SHARDS):
        library.write(f"corpus/{n:02}.jsonl", library.lines(library.documents([n, n // 2, 30])))


def afresh(report):
    return report | {"cached_shards": 0}


def test_the_cache_goes_by_content(library, scan, shards):
    first = scan("corpus")
    assert (first["cached_shards"], afresh(second := scan("corpus"))) == (0, first)
    assert second["cached_shards"] == SHARDS
    assert scan("corpus", "--no-cache")["cached_shards"] == 0

    shard = library.folder / "corpus/23.jsonl"
    before = shard.stat()
    shard.write_text(shard.read_text().replace(library.items[23][3:], library.items[39][3:]))
    os.utime(shard, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert shard.stat().st_size == before.st_size
    (library.folder / "corpus").rename("moved")
    changed = scan("moved")
    assert changed["cached_shards"] == SHARDS - 1
    assert set(library.found(changed)) ^ set(library.found(first)) == {23, 39}
    assert changed["items"][0]["matches"][0]["shard"] == "moved/00.jsonl"


def test_another_question_is_not_answered_from_the_cache(library, scan, shards):
    scan("corpus")
    assert scan("corpus", "--rules")["cached_shards"] == 0
    library.write("items.jsonl", library.lines(library.items[::-1]))
    assert scan("corpus")["cached_shards"] == 0


def test_a_damaged_cache_is_named(library, cli, shards):
    library.write(f".cache/benchvet/{FILE_NAME}", "not a database" * 100)
    outcome = cli("scan", "items.jsonl", "corpus")
    assert outcome.status == 3 and FILE_NAME in outcome.stderr


def test_a_killed_scan_leaves_no_workers_and_resumes(library, scan):
    filler = library.lines([library.words(2000)]) * 300
    count = 8
    for n in range(count):
        library.write(f"corpus/{n:02}.jsonl", library.lines(library.documents([n])) + filler)
    arguments = ["corpus", "--rules", "--workers", "2"]
    with subprocess.Popen(
        [sys.executable, "-m", "harness", "scan", "items.jsonl", *arguments]
    ) as run:
        while not _stored(library.folder / ".cache/benchvet" / FILE_NAME):
            assert run.poll() is None
            time.sleep(0.01)
        workers = psutil.Process(run.pid).children()
        run.kill()
    assert len(workers) == 2
    deadline = time.monotonic() + 30
    while any(map(_running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    resumed = scan(*arguments)
    assert 0 < resumed["cached_shards"] < count
    assert library.found(resumed) == list(range(count))
    assert (resumed["documents"], resumed["benchmarks"][0]["rules"]["palm"]) == (
        301 * count,
        count,
    )


def _running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _stored(path):
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return database.execute("SELECT count(*) FROM readings").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def test_workers_agree_and_pass_on_bad_input(library, scan, shards):
    assert scan("corpus", "--workers", 3, "--no-cache") == scan("corpus", "--workers", 1)
    assert "It has: text" in scan("corpus", "--workers", 2, "--corpus-field", "body", status=2)


def test_a_cluster_survives_the_death_of_a_worker(library, scan, shards, monkeypatch, cli):
    from distributed import LocalCluster

    alone = scan("corpus", "--no-cache")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_one(self, units):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)

        for drawn in Progress.__subclasses__():
            monkeypatch.setattr(drawn, "advance", kill_one)
        assert scan("corpus", "--scheduler", cluster.scheduler_address) == alone
        assert not victims
        assert scan("corpus", "--scheduler", cluster.scheduler_address)["cached_shards"] == SHARDS
        on_cluster = "--out", "out", "--scheduler", cluster.scheduler_address, "--json"
        cleaned = cli("clean", "items.jsonl", "corpus", *on_cluster).json
    assert (
        cleaned["dropped"]
        == cli("clean", "items.jsonl", "corpus", "--out", "b", "--json").json["dropped"]
        > 0
    )
    for shard in (library.folder / "b").glob("[!.]*"):
        assert (library.folder / "out" / shard.name).read_bytes() == shard.read_bytes()


def test_s3(library, run_benchvet):
    import boto3
    import pandas as pd
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    env = {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "XDG_CACHE_HOME": str(library.folder / "cache"),
    }

    def scanned(pattern):
        outcome = run_benchvet(
            "scan", "items.jsonl", pattern, "--json", cwd=library.folder, env=env
        )
        return library.found(outcome.json), outcome.json["cached_shards"]

    try:
        store = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=url,
            aws_access_key_id="dummy",
            aws_secret_access_key="dummy",
        )
        store.create_bucket(Bucket="texts")
        table = pd.DataFrame({"text": library.documents([1])}).to_parquet()
        store.put_object(Bucket="texts", Key="web/b.parquet", Body=table)
        for row, pattern, cached in ((0, "s3://texts/web", 0), (2, "s3://texts/*/*", 1)):
            body = gzip.compress(json.dumps({"text": library.items[row]}).encode())
            store.put_object(Bucket="texts", Key="web/a.jsonl.gz", Body=body)
            assert scanned(pattern) == (sorted([1, row]), cached)
    finally:
        server.stop()
