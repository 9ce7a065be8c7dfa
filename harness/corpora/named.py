"""The corpora that an audit has to scan, found on disk."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.case import Case
from harness.config.corpus import Corpus
from harness.config.fields import suggestion
from harness.config.submission import FILE_NAME
from harness.corpora.shards import Listing, is_url, list_shards, local_matches, tokenised
from harness.errors import InputError
from harness.formats.images import is_image
from harness.indexes.address import Served, parse_address
from harness.items.images.folders import image_files
from harness.items.kinds.image import Image


@dataclass(frozen=True)
class NamedCorpus:
    name: str
    corpus: Corpus
    listing: Listing
    trained_on: bool
    public: bool
    """The benchmark lists it, for every submission."""
    barred: bool = False
    """It is an index on a server, which this private benchmark's text may not be sent to."""
    images: tuple[tuple[str, Path], ...] = ()
    """Each with its name, where a submission was trained on them and the benchmark has images."""

    @property
    def has_text(self) -> bool:
        return bool(self.listing.shards or not self.images)

    def is_among(self, trained_on: Iterable[str | Corpus]) -> bool:
        """Another submission's own corpus may be gone, so one of the same name counts."""
        return any(
            entry == self.name if isinstance(entry, str) else entry.name == self.corpus.name
            for entry in trained_on
        )


def named_corpora(case: Case) -> list[NamedCorpus]:
    known, declared = case.project.config.corpora, case.submission.trained_on or ()
    corpora = []
    for entry in dict.fromkeys([*declared, *case.benchmark.corpora]):
        if isinstance(entry, Corpus):
            name, corpus = entry.name, entry
            base = case.folder.absolute()
            # The auditor may add corpora from anywhere. A submission's own were located in it.
            within = base if not case.from_log and _lies_in(entry.path, base) else None
        elif entry in known:
            name, corpus, base, within = entry, known[entry], case.project.path.parent, None
        else:
            problem = f"no corpus is named {entry!r}. {suggestion(entry, list(known))}"
            raise InputError(case.folder / FILE_NAME, f"trained_on: {problem}")
        listing, barred = Listing((), 0), False
        images = _images(case, corpus, within) if entry in declared else ()
        if corpus.index:
            secret = case.benchmark.visibility == "private" and not case.send_private_items
            barred = secret and isinstance(parse_address(corpus.index), Served)
        elif images:
            # Captions or questions may lie beside them.
            with suppress(InputError):
                listing = list_shards(corpus.path, within=within, base=base)
            own = {str(path.absolute()) for _, path in images}
            texts = tuple(shard for shard in listing.shards if shard.location not in own)
            listing = Listing(texts, listing.skipped)
        else:
            listing = list_shards(corpus.path, within=within, base=base)
            listing = tokenised(listing, corpus.tokenizer, within)
        public = entry in case.benchmark.corpora
        corpora.append(
            NamedCorpus(name, corpus, listing, entry in declared, public, barred, images)
        )
    return corpora


def _images(case: Case, corpus: Corpus, within: Path | None) -> tuple[tuple[str, Path], ...]:
    compared = any(isinstance(kind, Image) for kind in case.data.test.kinds.values())
    if not compared or corpus.index or is_url(corpus.path):
        return ()
    matches = local_matches(corpus.path, within)
    files = [file for match in matches if match.exists() for file in image_files(match)]
    if not any(map(is_image, files)):
        return ()
    root = Path(os.path.commonpath([one if one.is_dir() else one.parent for one in matches]))
    return tuple((file.relative_to(root).as_posix(), file) for file in dict.fromkeys(files))


def _lies_in(pattern: str, folder: Path) -> bool:
    written, real = Path(pattern), Path(os.path.realpath(pattern))
    inside = written.is_relative_to(folder) or real.is_relative_to(folder.resolve())
    return inside and not is_url(pattern)
