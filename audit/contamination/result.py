"""What a scan for benchmark items found."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal

from audit.leakage.images.result import ImagePair, Images
from audit.values import Interval, ItemLevel, NotChecked, Value

Verdict = Literal[
    "verbatim", "edited", "partial", "paraphrase", "not_found", "undecidable", "unchecked"
]
FOUND: tuple[Verdict, ...] = ("verbatim", "edited", "partial", "paraphrase")
"""The verdicts that mean an item is in the text, strongest first."""
INDEX_MISSES = (
    "An index matches exact phrases, and is case-sensitive. It misses a copy whose case, "
    "punctuation or line breaks differ throughout, and some that are heavily edited."
)


class Counts(Value):
    """Items by verdict."""

    verbatim: int = 0
    edited: int = 0
    partial: int = 0
    paraphrase: int = 0
    not_found: int = 0
    """Not in the text that was scanned, which is not the same as clean."""
    undecidable: int = 0
    """Too short or generic to tell."""
    unchecked: int = 0
    """Their queries to an index failed, so nothing is known of them."""

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> "Counts":
        return cls.model_validate(Counter(verdicts))

    @property
    def found(self) -> int:
        return self.verbatim + self.edited + self.partial + self.paraphrase


class Match(Value):
    """One place where an item was found."""

    shard: str
    record: int
    """The line, row or record of the shard, from 0."""
    start: int
    end: int
    """Character offsets into the record's text, with several fields joined by line breaks."""
    in_excerpt: bool = False
    """An index gave only a part of a long record, and the offsets count from that part's start."""
    verdict: Verdict
    overlap: float
    """The share of the item's own tokens that align with the text, in order."""
    minhash: float
    """The share of the item's sketch that lies in this stretch: an estimate of containment."""
    similarity: float | None = None
    """The cosine between the embeddings, for a paraphrase."""
    answer_beside: bool | None = None
    """Whether the item's answer stands near it. Null where no answer was given."""
    passage_only: bool = False
    """It holds only text that the item quotes, without the question. That shows no leak."""
    text: str
    """The stretch itself, cut short if it is very long."""


class Segment(Value):
    """A piece of an item beside the piece of the source that aligns with it."""

    same: bool
    """Equal after normalising. Otherwise the two differ, and either may be empty."""
    item: str
    source: str


class Example(Value):
    """An item and its best match, side by side."""

    id: str
    corpus: str
    match: Match
    documents: int
    """How many documents hold the item."""
    segments: tuple[Segment, ...]
    """Joined in order, they give the item and the source."""


class ItemVerdict(Value):
    id: str
    verdict: Verdict
    overlap: float
    """That of the best match, and 0 without one."""
    passage_only: bool = False
    """Its verdict is `partial`, and only a passage that it quotes was found."""


class Problem(Value):
    """A part of a shard that could not be read as it should."""

    shard: str
    line: int | None
    """The line, row or record, from 1."""
    cause: str
    scanned: bool
    """True for a bad line, which is searched as plain text. False leaves the scan incomplete."""


class IndexLookup(Value):
    """An index that was asked for phrases of each item, in place of reading its text."""

    name: str
    remote: bool
    tokens: int | None
    """Its size. Null if it never answered."""
    requests: int
    """Retries included."""
    cached_items: int = 0
    """Items answered from an earlier lookup."""


class Coverage(Value):
    """How much text was read. For an index, that is only the passages that it gave."""

    complete: bool
    """Whether every byte of every shard was searched, or every item looked up."""
    shards: int
    documents: int
    bytes: int
    """Of text, after decompression and parsing."""
    bad_records: int
    """Lines that do not parse or lack the text field. They are searched as plain text."""
    incomplete_shards: int
    skipped_files: int = 0
    """Hidden files and folders, media and compiled code that a folder holds beside its text."""
    problems: tuple[Problem, ...] = ()
    """The first hundred, those that leave text unread first."""
    index: IndexLookup | None = None


class CorpusScan(Coverage):
    """One corpus of an audit."""

    name: str
    trained_on: bool
    """False for a corpus that only shows public exposure, and is no evidence against this model."""
    stage: Literal["pretraining", "finetuning"]
    covers: Literal["sample", "all"]
    counts: Counts
    passage_only: int = 0
    """Of the `partial` items, those of which only a quoted passage was found."""


class Subset(Value):
    """The score on some of the items."""

    n: int
    value: float
    interval: Interval | None


class Effect(Value):
    """How the score differs on the items found in the training data. It depends on the labels."""

    found: Subset
    not_found: Subset
    """Without the undecidable or unchecked items, or those of which only a passage was found."""
    without_found: Subset
    """Every item but the found and the unchecked ones: the score to quote."""
    gap: float
    """`found` less `not_found`."""
    interval: Interval | None
    controls: int = 0
    """Other submissions, not known to be trained on these corpora, that gauge item difficulty."""
    adjusted_gap: float | None = None
    """The gap less the controls' gap. Null without controls."""
    adjusted_interval: Interval | None = None
    shown: bool
    """Whether it does better on the found items than chance, and the controls if any, explain."""


class TrainingImages(Value):
    """A benchmark's test images, looked for among those that a submission was trained on."""

    corpora: tuple[str, ...]
    found: int
    """Test images that are there, or whose DICOM patient, study or series is."""
    counts: Images
    pairs: Annotated[tuple[ImagePair, ...], ItemLevel] = ()


class Contamination(Value):
    """A benchmark's items, looked for in a submission's training data and in public corpora."""

    complete: bool
    documents: int
    bytes: int
    n_items: int
    counts: Counts
    """Each item's strongest verdict over all the corpora, trained on or not."""
    found: int | None
    """Items found in what the submission was trained on. Null if it names no corpus."""
    passage_only: int = 0
    """Items of which that text holds only a quoted passage. They do not count as `found`."""
    exposed: int | None
    """Items found in the benchmark's public corpora. Null if it names none."""
    unchecked: int = 0
    """Items that `found` or `exposed` may lack, since their queries to an index failed."""
    provenance_known: bool
    """Whether all of the pretraining data was named and scanned."""
    corpora: tuple[CorpusScan, ...]
    images: TrainingImages | None = None
    effect: Effect | None = None
    examples: Annotated[tuple[Example, ...], ItemLevel] = ()
    """A dozen at most, covering each kind of verdict."""
    items: Annotated[tuple[ItemVerdict, ...], ItemLevel] = ()
    """In the benchmark's order. Past 20,000 items, those not found are the first to be left out."""


class RuleVerdicts(Value):
    """One item under the published rules."""

    gpt3: bool
    gpt4: bool
    palm: bool
    llama3: bool
    llama3_share: float
    """The share of its tokens inside 8-grams that the corpus has too."""


class RuleCounts(Value):
    """How many items each published rule flags."""

    gpt3: int
    gpt3_n: int
    """The length of N-gram that the rule chose for this benchmark."""
    gpt4: int
    palm: int
    llama3: int
    llama3_threshold: float


class ScannedItem(ItemVerdict):
    benchmark: str
    documents: int
    """How many documents hold it."""
    matches: tuple[Match, ...]
    """The best three, from different documents."""
    twins: tuple[str, ...] = ()
    """Found items of the same benchmark that hold this one, so that their leak may be its match."""
    rules: RuleVerdicts | None = None


class ScannedBenchmark(Value):
    name: str
    n_items: int
    counts: Counts
    passage_only: int = 0
    """Of the `partial` items, those of which only a quoted passage was found."""
    rules: RuleCounts | None = None


class Scan(Coverage):
    """What `benchvet scan` reports."""

    cached_shards: int
    """Shards answered wholly from an earlier scan of the same content."""
    counts: Counts
    benchmarks: tuple[ScannedBenchmark, ...]
    items: tuple[ScannedItem, ...]
    not_checked: tuple[NotChecked, ...] = ()
