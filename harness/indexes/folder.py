"""An index on this machine, asked in the terms of infini-gram's server."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from audit.contamination.lookup import QueryError
from harness.errors import InputError
from harness.indexes.address import Stored
from harness.indexes.files import plain_folder, read_manifest, read_shards, require_engine
from harness.indexes.queries import Reply
from harness.indexes.vocabulary import find_vocabulary


class Folder:
    longest_excerpt = 1 << 30
    escapes_bytes = False

    def __init__(self, address: Stored) -> None:
        require_engine("--index")
        from infini_gram.engine import InfiniGramEngine

        self.name, self.requests, folder = address.name, 0, address.folder
        self._shards, manifest = read_shards(folder), read_manifest(folder)
        widths = {shard.tokens.itemsize for shard in self._shards}
        if len(widths) > 1:
            raise InputError(folder, "holds shards of different indexes.")
        self._width = widths.pop()
        named = address.tokenizer or (manifest.tokenizer if manifest else None)
        self._vocabulary = find_vocabulary(folder, self._shards[0], named)
        with plain_folder() as links:
            for shard in self._shards:
                for path in shard.files:
                    (links / path.name).symlink_to(Path(path).absolute())
            self._engine = InfiniGramEngine(
                str(links),
                eos_token_id=0,
                vocab_size=(1 << 8 * self._width) - 1,
                token_dtype=f"u{8 * self._width}",
                ds_prefetch_depth=0,
                sa_prefetch_depth=0,
                od_prefetch_depth=0,
            )
        self._require_sorted(folder)

    def ask(self, reply: type[Reply], query_type: str, **keys: Any) -> Reply:
        self.requests += 1
        ids = keys.pop("query_ids", None) or self._encode(keys.pop("query"))
        if query_type.startswith("get_doc"):
            answer = getattr(self._engine, query_type)(**keys)
        elif ids and isinstance(ids[0], list):
            cnf = getattr(self._engine, f"{query_type.removesuffix('_cnf')}_cnf")
            answer = cnf(ids, **keys) | {"token_ids": ids}
        else:
            answer = getattr(self._engine, query_type)(ids)
            answer |= {"token_ids": ids, "tokens": self._vocabulary.first_token(ids)}
        if "error" in answer:
            raise QueryError(f"the engine refused a query: {answer['error']}")
        if query_type.startswith("get_doc"):
            answer["spans"] = [(self._vocabulary.decode(answer.pop("token_ids")), None)]
            answer["characters_before"] = self._characters_before(keys, answer["needle_offset"])
        return msgspec.convert(answer, reply)

    def close(self) -> None:
        """The engine unmaps its files when it is dropped."""

    def _encode(self, query: str) -> list[Any]:
        terms = [self._vocabulary.encode(term) for term in query.split(" OR ")]
        return [terms] if terms[1:] else terms[0]

    def _characters_before(self, keys: dict[str, Any], needle: int) -> int | None:
        if "ptr" not in keys or self._width > 1:
            return None
        shard = self._shards[keys["s"]]
        start = shard.starts[np.searchsorted(shard.starts, np.uint64(keys["ptr"]), "right") - 1]
        return int(np.count_nonzero(shard.tokens[int(start) + 1 : keys["ptr"] - needle] >> 6 != 2))

    def _require_sorted(self, folder: Path) -> None:
        """A table that was cut short and padded, or made in reverse, would find nothing."""
        for number, shard in enumerate(self._shards):
            for at in np.linspace(0, len(shard.tokens) - 1, 8, dtype=np.int64).tolist():
                found = self._engine.find(shard.tokens[at : at + 8].tolist())
                low, high = found["segment_by_shard"][number]
                if low == high and at + 8 <= len(shard.tokens):
                    raise InputError(folder, "does not find its own text. Build the index again.")
