"""Builds an index with infini-gram's own indexer, from any corpus that a scan reads."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from audit.contamination.batch import Batch
from harness.corpora.account import Account
from harness.corpora.pieces import Piece
from harness.corpora.reading import require_text
from harness.corpora.shards import Shard, list_corpora
from harness.corpora.tasks import search_piece
from harness.corpora.workers import processors
from harness.errors import HarnessError, InputError
from harness.indexes.files import MANIFEST, Manifest, plain_folder, read_shards, require_engine
from harness.progress import Progress

_STAGED_FILE = 64 << 20
"""The indexer reads each of its input files whole."""
_SMALLEST = 1 << 20
"""Text for each of its processes. It fails on a part of less than 100,000 bytes of tokens."""


def build_index(
    corpora: Sequence[str],
    fields: Sequence[str],
    out: Path,
    *,
    tokenizer: str | None = None,
    tokens: str | None = None,
    workers: int | None = None,
    memory: int | None = None,
    progress: Progress = Progress(),  # noqa: B008
) -> Manifest:
    """Nothing appears at `out` until the index is whole.

    `tokenizer` reads shards of ids, and `tokens` names the index's own. `memory` is in GiB.
    """
    require_engine("index")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(out, "is not an empty folder. Remove it, or choose another --out.")
    shards, out = list_corpora(corpora, tokenizer).shards, out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".benchvet-", dir=out.parent) as made:
        text, index = Path(made, "text"), Path(made, "index")
        text.mkdir()
        progress.step("Reading the corpus", sum(shard.size for shard in shards) or None)
        accounts = _stage(shards, fields, text, progress)
        name = corpora[0] if len(corpora) == 1 else "the corpora"
        require_text(name, fields, list(map(Piece, shards)), accounts)
        for shard, account in zip(shards, accounts, strict=True):
            _require_read(shard, account)
        size = sum(account.size for account in accounts)
        if size < _SMALLEST:
            filler = random.Random(0).randbytes(_SMALLEST // 8).hex()
            (text / "padding.jsonl").write_text(json.dumps({"text": filler}) + "\n")
        memory = memory or max(1, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 31)
        # A shard's tokens must fit in memory.
        parts = 1 + size // (memory << 29)
        cpus = max(1, min(workers or processors(), size // parts // _SMALLEST))
        options = {"cpus": cpus, "mem": memory, "shards": parts}
        kind = {"tokenizer": tokens} if tokens else {"token_dtype": "u8"}
        progress.step("Sorting the text")
        _run_indexer(Path(made), options | kind)
        manifest = Manifest(
            tokenizer=tokens,
            corpora=[one.partition("?")[0] for one in corpora],
            files=len(shards),
            documents=sum(account.documents for account in accounts),
            bytes=size,
            bad_records=sum(account.bad_records for account in accounts),
            shards=len(read_shards(index)),
            index_bytes=sum(path.stat().st_size for path in index.iterdir()),
        )
        (index / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
        index.replace(out)
    return manifest


def _stage(
    shards: Sequence[Shard], fields: Sequence[str], folder: Path, progress: Progress
) -> list[Account]:
    """Write the text as the indexer takes it, with the file and record that it came from."""
    written = 0

    def write(name: str, batches: Iterator[Batch], _: Account) -> None:
        nonlocal written
        for batch in batches:
            lines = msgspec.json.Encoder().encode_lines(
                [
                    {"text": text, "benchvet": (name, int(record), batch.offset)}
                    for n, record in enumerate(batch.records)
                    if (text := batch.document(n))
                ]
            )
            with (folder / f"{written // _STAGED_FILE:08}.jsonl").open("ab") as file:
                written += file.write(lines)

    accounts = []
    for shard in shards:
        accounts.append(search_piece(Piece(shard), fields, partial(write, shard.name))[0])
        _require_read(shard, accounts[-1])
        progress.advance(shard.size)
    return accounts


def _require_read(shard: Shard, account: Account) -> None:
    """An index with a gap would say `not_found` of whatever lay in it, for good."""
    for record, cause in account.unread[:1]:
        place = shard.name + ("" if record is None else f", line {record + 1:,}")
        raise HarnessError(f"no index was made. {place}: {cause}")


def _run_indexer(work: Path, options: dict[str, int | str]) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with plain_folder() as links, (work / "log").open("w+", errors="replace") as log:
        (links / "work").symlink_to(work)
        keys = options | {
            "data_dir": f"{links}/work/text",
            "save_dir": f"{links}/work/index",
            "ulimit": most_files if 0 < most_files < 1 << 20 else 1 << 20,
        }
        command = [sys.executable, "-P", "-m", "infini_gram.indexing", "--add_metadata"]
        command += [f"--{key}={value}" for key, value in keys.items()]
        with subprocess.Popen(command, stdout=log, stderr=log, process_group=0) as indexer:
            try:
                indexer.wait()
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(indexer.pid, signal.SIGKILL)
                raise
        if indexer.returncode:
            log.seek(0)
            last = " ".join(line.strip() for line in log.readlines()[-3:])[-500:]
            raise HarnessError(f"infini-gram's indexer failed, and no index was made: {last}")
