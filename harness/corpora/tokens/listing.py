"""Finds the tokenised shards of a listing, and checks that the tokenizer is theirs."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from audit.contamination.decoding import doubt_about
from harness.corpora.account import UnreadableError
from harness.corpora.shards import Listing, Shard, list_shards
from harness.corpora.tokens.documents import blocks
from harness.corpora.tokens.layouts import COMPANIONS, read_layout
from harness.corpora.tokens.vocabulary import load_tokenizer, vocabulary_of
from harness.errors import InputError
from harness.formats.limits import extension

_TRIED_SHARDS, _PLACES, _TOKENS = 8, 4, 2000


def with_tokenizer(listing: Listing, name: str, within: Path | None = None) -> Listing:
    """The index beside a shard becomes part of it. Other files are read as they would be."""
    known = {shard.location: shard for shard in listing.shards}
    tokenised = [s for s in listing.shards if extension(PurePosixPath(s.name)) in COMPANIONS]
    if not tokenised:
        raise InputError(
            listing.shards[0].name,
            f"a tokenizer was named, but no file of the corpus ends in {', '.join(COMPANIONS)}.",
        )
    tokenizer = load_tokenizer(name)
    vocabulary = vocabulary_of(tokenizer, name)
    for shard in tokenised:
        companions = tuple(_companions(shard, known, within))
        known[shard.location] = replace(shard, vocabulary=vocabulary, companions=companions)
    for shard in tokenised[:: -(-len(tokenised) // _TRIED_SHARDS)]:
        # A shard that cannot be read is reported by the scan.
        with suppress(UnreadableError):
            if doubt := doubt_about(_sample(known[shard.location], tokenizer), tokenizer):
                raise InputError(
                    shard.name,
                    f"does not decode to text with {name}: {doubt}. Name its own tokenizer.",
                )
    return replace(listing, shards=tuple(known.values()))


def _companions(shard: Shard, known: dict[str, Shard], within: Path | None) -> list[Shard]:
    """A glob such as `*.bin` leaves them out, so those that were not listed are looked for."""
    suffix, found = PurePosixPath(shard.name).suffix, []
    for ending in COMPANIONS.get(suffix.lower(), ()):
        location = ending.join(shard.location.rsplit(suffix, 1))
        beside = known.pop(location, None)
        if beside is None and (shard.remote or Path(location).exists()):
            with suppress(InputError):
                beside = list_shards(location, within=within).shards[0]
        if beside:
            found.append(replace(beside, name=shard.name.removesuffix(suffix) + ending))
    return found


def _sample(shard: Shard, tokenizer: Any) -> list[list[int]]:
    """Runs of ordinary tokens from several places."""
    layout, runs = read_layout(shard), []
    special = [n for n, token in tokenizer.get_added_tokens_decoder().items() if token.special]
    for start in range(0, layout.count, max(_TOKENS, layout.count // _PLACES)):
        ids, _ = next(blocks(shard, layout, start, min(layout.count, start + _TOKENS)))
        parts = np.split(ids, np.flatnonzero(np.isin(ids, special)))
        runs += [part[~np.isin(part, special)].tolist() for part in parts]
    return runs
