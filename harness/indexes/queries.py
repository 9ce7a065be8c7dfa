"""infini-gram's queries and replies, the same for a server and for a folder."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Annotated, Any, Protocol, TypeVar

import msgspec

from audit.contamination.lookup import MOST_READS, Excerpt, Hits, Place, QueryError
from audit.contamination.phrases import Phrase

MOST_TERMS = 4
MOST_PLACES = 2000
"""Past this the engine samples, and still keeps a place of each phrase in each shard."""
_TRIAL = "benchvet index"
_SPACES = ("Ġ", "▁")
_ESCAPED = re.compile(r"\\x([0189a-f][0-9a-f])")

Reply = TypeVar("Reply", bound="Answer")
Natural = Annotated[int, msgspec.Meta(ge=0, lt=1 << 47)]


class Answer(msgspec.Struct, kw_only=True):
    token_ids: list[Any] = []
    tokens: list[Any] = []


class Count(Answer):
    count: Natural


class Ranks(Answer):
    segment_by_shard: Annotated[list[tuple[Natural, Natural]], msgspec.Meta(min_length=1)]


class Pointers(Answer):
    cnt: Natural
    ptrs_by_shard: list[list[Natural]]


class Document(Answer):
    doc_ix: Natural
    doc_len: Natural
    disp_len: Natural
    spans: list[tuple[str, str | None]]
    needle_offset: int = 0
    metadata: str | dict[str, Any] | None = None
    characters_before: Natural | None = None
    """Only a folder can tell."""


class Engine(Protocol):
    name: str
    longest_excerpt: int
    """In tokens."""
    escapes_bytes: bool
    """In an index of bytes, control characters and the halves of a cut one come as `\\x0d`."""

    def ask(self, reply: type[Reply], query_type: str, **keys: Any) -> Reply:
        """Raises QueryError."""


class InfiniGram:
    """Opening it asks a few queries that hold nothing of any item."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.tokens = engine.ask(Count, "count", query="").count
        trial = engine.ask(Ranks, "find", query=_TRIAL)
        self._bytes = trial.token_ids == list(_TRIAL.encode())
        self._adds_space = any(str(token).startswith(_SPACES) for token in trial.tokens[:1])
        self.terms = MOST_TERMS
        try:
            self.locate([Phrase(_TRIAL)] * MOST_TERMS)
        except QueryError:
            # A server that still answers a plain query is up, and takes one phrase at a time.
            engine.ask(Ranks, "find", query=_TRIAL)
            self.terms = 1

    def locate(self, phrases: Sequence[Phrase]) -> Hits:
        query: dict[str, Any] = {"query": " OR ".join(phrase.text for phrase in phrases)}
        if self._adds_space and any(phrase.ragged for phrase in phrases):
            query = {"query_ids": self._inner_tokens(phrases, query["query"])}
        if len(phrases) == 1:
            segments = self._engine.ask(Ranks, "find", **query).segment_by_shard
            return Hits(_sample(segments), sum(max(0, high - low) for low, high in segments))
        found = self._engine.ask(Pointers, "find_cnf", max_clause_freq=MOST_PLACES, **query)
        places = [Place(s, at) for s, shard in enumerate(found.ptrs_by_shard) for at in shard]
        if found.cnt and not places:
            raise QueryError("the index counted matches and did not say where they are")
        # The count is rounded down, and a sample of more than half is not marked as one.
        share = MOST_PLACES // max(1, len(found.ptrs_by_shard))
        sampled = any(len(shard) >= share for shard in found.ptrs_by_shard)
        return Hits(places, max(found.cnt, len(places) + sampled))

    def read(self, place: Place, reach: int) -> Excerpt:
        # Two bytes a token is far under the four of English, and about that of Chinese.
        wanted = 2 * reach if self._bytes else reach
        length = min(wanted, self._engine.longest_excerpt)
        # Release 2.6.0 of the engine takes only even pointers, even into single bytes.
        pointer = place.at + place.at % 2
        kind, at = ("rank", place.at) if place.by_rank else ("ptr", pointer)
        # With a query the text comes in pieces, and SentencePiece drops each one's first space.
        keys = {"query": "", "s": place.shard, kind: at, "max_disp_len": length}
        document = self._engine.ask(Document, f"get_doc_by_{kind}", **keys)
        text = "".join(span for span, _ in document.spans)
        if self._bytes and self._engine.escapes_bytes:
            text = _ESCAPED.sub(lambda byte: chr(int(byte[1], 16)) if byte[1] < "20" else "", text)
        if not text:
            raise QueryError("the index withholds a document that holds a phrase of the item")
        source, record, before = _origin(document, self._engine.name)
        needle, after = document.needle_offset, document.disp_len - document.needle_offset
        is_part = document.disp_len < document.doc_len
        late, cut = is_part and needle >= length // 2, is_part and after >= length // 2
        skipped = document.characters_before if late else 0
        width = 1 if self._bytes else 2
        covers = place.shard, pointer - needle * width, pointer + after * width
        return Excerpt(
            source,
            record,
            text,
            offset=None if skipped is None else before + skipped,
            cut=cut,
            whole_reach=length == wanted or not is_part,
            covers=(0, 0, 0) if place.by_rank else covers,
        )

    def _inner_tokens(self, phrases: Sequence[Phrase], query: str) -> list[Any]:
        """The server puts a space before each phrase, which changes the tokens at its start."""
        given = self._engine.ask(Count, "count", query=query).token_ids
        try:
            terms = [
                (ids[2:-1] or ids) if phrase.ragged else ids
                for phrase, ids in zip(phrases, given[0] if phrases[1:] else [given], strict=True)
            ]
        except (LookupError, TypeError, ValueError):
            raise QueryError("the index did not say how it reads a phrase") from None
        return [terms] if phrases[1:] else terms[0]


def _sample(segments: Sequence[tuple[int, int]]) -> list[Place]:
    """From several shards, and far apart in each: neighbouring ranks are often copies."""
    by_shard = [
        [Place(shard, rank, True) for rank in range(low, high, max(1, (high - low) // MOST_READS))]
        for shard, (low, high) in enumerate(segments)
    ]
    mixed = (place for row in zip_longest(*by_shard) for place in row if place)
    return list(islice(mixed, MOST_READS))


def _origin(document: Document, name: str) -> tuple[str, int, int]:
    """The file, the record, and the characters of a long record that earlier parts hold."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        about: Any = document.metadata
        about = json.loads(about) if isinstance(about, str) else about
        with suppress(ValueError, LookupError, TypeError):
            return msgspec.convert(about["metadata"]["benchvet"], tuple[str, Natural, Natural])
        return (*msgspec.convert([about["path"], about["linenum"]], tuple[str, Natural]), 0)
    return name, document.doc_ix, 0
