"""What `benchvet clean` does."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from audit.cells import listed
from audit.contamination.holders import Cleaned, CleanedBenchmark
from audit.contamination.items import ItemSet
from audit.contamination.search import Search
from audit.values import NotChecked
from harness.corpora.account import Account
from harness.corpora.cache import question
from harness.corpora.cleaning.folder import open_folder, output_names, refuse_overlap
from harness.corpora.cleaning.tasks import Task, is_done, outcome_of, run_tasks
from harness.corpora.cleaning.writers import TITLE
from harness.corpora.pieces import Piece
from harness.corpora.reading import require_text
from harness.corpora.scan import index_items
from harness.corpora.shards import Shard, list_corpora
from harness.corpora.sweep import Resources, coverage_of, share_out
from harness.corpora.tasks import version_of
from harness.errors import HarnessError
from harness.progress import Progress


def clean_corpora(
    benchmarks: Sequence[ItemSet],
    corpora: Sequence[str],
    fields: Sequence[str],
    out: Path,
    *,
    resources: Resources,
    paraphrase_model: str | None,
    tokenizer: str | None,
    progress: Progress,
) -> Cleaned:
    listing = list_corpora(corpora, tokenizer)
    inputs = [file.location for shard in listing.shards for file in (shard, *shard.companions)]
    refuse_overlap(out, corpora, [*inputs, *(benchmark.name for benchmark in benchmarks)])
    names = output_names(corpora, listing.shards)
    with open_folder(out, names) as folder:
        search = index_items(benchmarks, listing, paraphrase_model, progress)
        asked = hashlib.sha256(question(search) + ascii(fields).encode()).digest()
        tasks = [
            Task(shard, tuple(fields), folder, own, _key(asked, shard))
            for shard, own in zip(listing.shards, names, strict=True)
        ]
        left = [task for task in tasks if not is_done(task)]
        for task in left:
            # What an earlier run wrote for other items must not outlast a failure of this one.
            for stale in (folder.marker(task.names[0]), *map(folder.path.joinpath, task.names)):
                stale.unlink(missing_ok=True)
        pieces = [Piece(task.shard) for task in left]
        progress.step("Cleaning", sum(piece.size for piece in pieces) or None)
        with closing(share_out(run_tasks, search, left, pieces, resources, progress)) as results:
            for size in results:
                progress.advance(size)

        totals, draft = _Totals(search), folder.drafts / "manifest"
        with draft.open("wb") as file:
            for task in tasks:
                file.writelines(msgspec.json.encode(line) + b"\n" for line in totals.add(task))
            file.flush()
            os.fsync(file.fileno())
        pieces = [Piece(shard) for shard in listing.shards]
        name = corpora[0] if len(corpora) == 1 else "the corpora"
        require_text(name, fields, pieces, totals.accounts)
        draft.replace(folder.manifest)
    return Cleaned(
        **dict(coverage_of(listing, pieces, totals.accounts, [0] * len(pieces))),
        dropped=totals.dropped,
        changed_shards=totals.changed,
        resumed_shards=len(tasks) - len(left),
        out=str(out),
        manifest=str(out / folder.manifest.relative_to(folder.path)),
        benchmarks=tuple(totals.benchmarks()),
        not_checked=tuple(_not_checked(search, totals.items, listing.aliases)),
    )


def _key(asked: bytes, shard: Shard) -> str | None:
    etags = [file.etag for file in (shard, *shard.companions) if file.remote]
    with suppress(OSError):
        how = shard.incidental, shard.vocabulary and shard.vocabulary.identity
        state = ascii((shard.location, version_of(shard), etags, how)).encode()
        return hashlib.sha256(asked + state).hexdigest() if all(etags) else None
    return None


class _Totals:
    """Reads the markers one at a time, so that memory does not grow with the matches."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._by_benchmark = Counter[int]()
        self.accounts: list[Account] = []
        self.items: set[int] = set()
        self.dropped = self.changed = 0

    def add(self, task: Task) -> Iterator[dict[str, Any]]:
        """The shard's lines of the manifest. They quote no item, which may be private."""
        if (outcome := outcome_of(task)) is None:
            raise HarnessError(
                f"a worker's files are not in {task.folder.path}. Use shared storage."
            )
        search, name = self._search, task.names[0].encode(errors="replace").decode()
        self.accounts.append(outcome.account)
        self.changed += bool(outcome.holders)
        for _, cause in outcome.account.unread[:1]:
            yield {"shard": name, "record": None, "reason": "not_scanned", "cause": cause}
        for record, group in groupby(outcome.holders, lambda holder: holder.record):
            held = [(holder, int(search.benchmark_of[holder.item])) for holder in group]
            self.dropped += 1
            self.items.update(holder.item for holder, _ in held)
            self._by_benchmark.update({place for _, place in held})
            matches = [
                {
                    "benchmark": search.benchmarks[place].name,
                    "id": search.items[holder.item].id,
                    "verdict": holder.verdict,
                    "overlap": holder.overlap,
                    "passage_only": holder.passage_only,
                }
                for holder, place in held
            ]
            number = None if record == TITLE else record
            yield {"shard": name, "record": number, "reason": "holds_items", "items": matches}

    def benchmarks(self) -> Iterator[CleanedBenchmark]:
        found = Counter(self._search.benchmark_of[list(self.items)].tolist())
        for place, one in enumerate(self._search.benchmarks):
            dropped = self._by_benchmark[place]
            yield CleanedBenchmark(
                name=one.name, n_items=len(one.items), found=found[place], dropped=dropped
            )


def _not_checked(search: Search, found: set[int], aliases: Sequence[str]) -> Iterator[NotChecked]:
    if aliases:
        yield NotChecked(
            check="shards",
            reason="What links give a second name was written only under the first, and not as "
            f"{listed(list(aliases), 3)}.",
            supply="Make those links again in the output, if the trainer reads them.",
        )
    if short := int((~search.decidable).sum() - (~search.decidable[list(found)]).sum()):
        yield NotChecked(
            check="dropped",
            reason=f"{short:,} items are too short or generic to tell, so they may remain.",
            supply="Add their choices with another --item-field, or give --answer-field.",
        )
    if not search.paraphrases:
        reason = "Items in other words were not looked for."
        yield NotChecked(check="dropped", reason=reason, supply="Add --paraphrase.")
