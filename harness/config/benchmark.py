"""The keys of one benchmark in `benchmarks.yaml`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    model_validator,
)

from audit.cells import canonical
from audit.findings import CATALOGUE, Severity
from audit.metrics.catalogue import METRICS, MetricName
from audit.metrics.rule import MAX_SAMPLES, SPECIFICITY, Rule, Sampling, any_text
from harness.config.clinical import Edges, OneOrMore, check_bands, check_labels
from harness.config.evidence import Further
from harness.config.fields import (
    About,
    Data,
    DataFile,
    FilePath,
    Many,
    Name,
    Names,
    Number,
    Section,
    shorthand,
    suggestion,
)
from harness.config.folds import Folds, check_folds, with_roles
from harness.config.looks import BudgetEntry, ReserveEntry
from harness.config.masks import Masks, check_masks, with_usual_conventions
from harness.config.probe import ProbeSettings, Probing
from harness.config.program import Program, first_test
from harness.config.prompt import Prompt
from harness.config.rebuild import Containers, Files, Limits, Scorer
from harness.config.samples import check_samples
from harness.config.signals import Events, Window, check_events

RESERVED_SPLITS = ("test", "train", "reserve")


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}.") from None
    return pattern


def _named(label: str | tuple[str, ...]) -> str | tuple[str, ...]:
    if not label:
        raise ValueError("this key is required, unless a `program` has a column of hidden tests.")
    return label[0] if isinstance(label, tuple) and len(label) == 1 else label


def _with_raters(hidden: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    return (*hidden, *(name for name in info.data.get("raters", ()) if name not in hidden))


def _known_code(code: str) -> str:
    if code not in CATALOGUE:
        raise ValueError(f"no finding has the code {code!r}. {suggestion(code, list(CATALOGUE))}")
    return code


Regex = Annotated[str, AfterValidator(_regex)]
Code = Annotated[str, AfterValidator(_known_code)]


class Extract(Section):
    """Patterns whose last match is the answer. A prediction with no match is wrong."""

    label: Regex | None = None
    prediction: Regex | None = None


class Convention(Section):
    """Another defensible way to score. Keys left out are the benchmark's own."""

    metric: MetricName | None = None
    threshold: Number | None = None
    extract: Extract | None = None
    samples: Sampling | None = None
    k: PositiveInt | None = None
    masks: Masks | None = None


class Benchmark(Section):
    """A test set, how it is scored, and the terms on which it may be consulted."""

    metric: MetricName
    also: Many[MetricName] = ()
    """Secondary metrics."""
    positive: OneOrMore | None = None
    """The positive class, or a list of them, where the labels are not 0 and 1."""
    specificity: Annotated[Number, Field(gt=0, lt=1)] = SPECIFICITY
    """Where `sensitivity_at_specificity` is read off the ROC curve."""
    events: Events | None = None
    """For labels that list events in time: how alarms are matched to them."""
    calibration: bool = True
    """Report how well probabilities match the rates observed."""
    threshold: Number | None = None
    """Turns a probability into a class."""
    score_by: Literal["row", "group"] = "row"
    """`group` pools each group's rows, so that every patient counts once."""
    extract: Extract = Extract()
    scorer: Scorer | None = None
    samples: Sampling | None = None
    """Allows several rows for an id, and says how they become one result."""
    k: PositiveInt = 1
    """The k of pass@k."""
    max_samples: PositiveInt = MAX_SAMPLES
    """The most samples that an item may have."""
    program: Annotated[Program, shorthand("text", Program)] | None = None
    """For `pass_at_k`: the Python that tests a sample of generated code."""
    masks: Masks = Masks()
    conventions: dict[Name, Convention] = {}

    test: Data
    train: Data | None = None
    folds: Folds | None = None
    """Makes it a cross-validation, in which `test` is all the data."""
    further: dict[Name, Further] = {}
    files: Files | None = None
    id: str | None = None
    """The column of ids. The default is the row number, from 0."""
    label: Annotated[OneOrMore, AfterValidator(_named), Field(validate_default=True)] = ""
    """The column of right answers, or several. Required, unless the tests of a `program` serve."""
    uncertain: Names = ()
    """Values that leave a row out for one of several labels. The default is -1 beside 0 and 1."""
    event: str | None = None
    """For `c_index`: the column that is 1 if the event came at the label's time, 0 if censored."""
    label_files: FilePath | None = None
    """The folder of reference masks, which the label's column names."""
    raters: Names = ()
    """Columns of further raters' labels, which give the ceiling. They are hidden too."""
    hidden: Annotated[Names, AfterValidator(_with_raters), Field(validate_default=True)] = ()
    """Other columns that would give the label away."""
    group: str | None = None
    """The unit of resampling, such as the patient. Write null if no column holds one."""
    group_pattern: Regex | None = None
    """Picks the subject out of that column."""
    site: str | None = None
    device: str | None = None
    time: str | None = None
    clock_drift: Annotated[Number, Field(ge=0)] = 0
    """Seconds by which a training row may follow a test row without counting as later."""
    window: Window | None = None
    """For windows of signal. Write null if numbered columns or `files` hold no signal."""
    subgroups: Names = ()
    bands: dict[str, Edges] = {}
    """For a numeric column of `subgroups`: the values at which a new band starts."""
    unavailable: Names = ()
    """Inputs that would not be known at decision time."""
    keep_order: bool = False
    """Give a run the test rows in their own order, as a time series needs."""

    prompt: Annotated[Prompt, shorthand("text", Prompt)] | None = None
    """How to ask a submission that is only a model."""
    probe: Probing = ProbeSettings()
    """How such a model is tested for having been trained on the items."""

    text: Names = ()
    """The fields to look for in corpora."""
    corpora: Names = ()
    """Corpora scanned for every submission, as public exposure."""

    visibility: Literal["private", "public"] = "private"
    feedback: Literal["full", "score", "rounded", "ladder"] = "full"
    digits: Annotated[NonNegativeInt, Field(le=10)] = 2
    """Decimal places shown under `feedback: rounded`."""
    budget: BudgetEntry | None = None
    reserve: ReserveEntry | None = None
    plan: FilePath | None = None

    margin: Annotated[Number, Field(ge=0)] | None = None
    """The smallest difference that matters. Metrics that run from 0 to 1 default to 0.05."""
    tolerance: Annotated[Number, Field(ge=0)] = 0
    """How far a rerun may lie from the claim, for hardware noise."""
    reproduce: Literal["score", "predictions"] = "score"
    """`predictions` asks a rerun to give the authors' predictions exactly."""
    baselines: dict[Name, FilePath] = {}
    """Comparators: a submission folder, a predictions file or a log."""
    ceiling: Number | None = None
    """The best attainable score: 1 less the rate of label errors."""
    disputed: Names = ()
    """Ids of items whose labels are in doubt."""

    base_image: str | None = None
    limits: Limits = Limits()
    containers: Containers = Containers()

    severity: dict[Code, Severity] = {}
    waive: dict[Code, Annotated[str, Field(min_length=1)]] = {}
    """The reason for which a finding does not count."""
    about: About = {}
    """For the datasheet."""

    @model_validator(mode="before")
    @classmethod
    def _tests_as_label(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "label" in given or not given.get("program"):
            return given
        return {**given, "label": first_test(given["program"], given.get("prompt"))}

    @model_validator(mode="before")
    @classmethod
    def _roles_of_folds(cls, given: Any) -> Any:
        return with_roles(given)

    @model_validator(mode="before")
    @classmethod
    def _conventions_of_masks(cls, given: Any) -> Any:
        return with_usual_conventions(given)

    @model_validator(mode="after")
    def _can_score_masks(self) -> Self:
        sections: tuple[Section, ...] = (self, *self.conventions.values())
        given = {key for one in sections for key in one.model_dump(exclude_defaults=True)}
        check_masks(self.metrics, given)
        if (self.label_files or self.raters) and len(self.label_columns) > 1:
            raise ValueError("`label_files` and `raters` need a single `label` column.")
        if {self.id, self.group, self.label}.intersection(self.raters):
            raise ValueError("`raters` are columns other than the `label`, `id` and `group`.")
        if self.raters and (self.scorer or self.program or METRICS[self.metric].reads == "score"):
            raise ValueError("`raters` need a metric that benchvet computes. Give `ceiling`.")
        return self

    @model_validator(mode="after")
    def _can_score_samples(self) -> Self:
        check_samples(self)
        return self

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.folds:
            check_folds(self)
        if taken := [name for name in self.further if name in RESERVED_SPLITS]:
            raise ValueError(f"further: the name {taken[0]!r} is taken. Choose another.")
        if self.score_by == "group" and self.group is None:
            raise ValueError("`score_by: group` needs `group`, the column that names the subject.")
        if self.group_pattern is not None and self.group is None:
            raise ValueError("`group_pattern` needs `group`, the column to search.")
        if {self.id, self.group}.intersection(self.label_columns):
            raise ValueError("`label` cannot also be the `id` or `group` column.")
        check_labels(self)
        check_events(self.events, self.metrics, by_group=self.score_by == "group")
        check_bands(self.bands, self.subgroups)
        return self

    @property
    def label_columns(self) -> tuple[str, ...]:
        """Every column that holds part of the right answer. A run sees none of them."""
        named = (self.label,) if isinstance(self.label, str) else self.label
        return (*named, self.event) if self.event else named

    @property
    def label_name(self) -> str:
        """The label's column, where there is one. Several are listed, for a reader."""
        return ", ".join(self.label_columns)

    @property
    def metrics(self) -> tuple[str, ...]:
        """Every metric that it uses, its own first."""
        others = (other.metric for other in self.conventions.values() if other.metric)
        return (self.metric, *self.also, *others)

    @property
    def training(self) -> DataFile | None:
        """The file that a run's training rows come from."""
        return self.test if self.folds else self.train

    def unsaid(self, key: str) -> bool:
        """Whether the key was left out, which a null says that it was not."""
        return key not in self.model_fields_set

    def rule(self, convention: Convention = Convention()) -> Rule:  # noqa: B008
        extract = convention.extract or self.extract
        metric = METRICS[convention.metric or self.metric]
        usual = METRICS[self.metric].samples or self.samples
        return Rule(
            metric=metric.name,
            positive=self.positive,
            threshold=self.threshold if convention.threshold is None else convention.threshold,
            label_pattern=extract.label,
            prediction_pattern=extract.prediction,
            by_group=self.score_by == "group",
            samples=convention.samples or metric.samples or usual,
            k=convention.k or self.k,
            max_samples=self.max_samples,
            labels=() if isinstance(self.label, str) else self.label,
            uncertain=tuple(canonical(value).casefold() for value in self.uncertain),
            specificity=self.specificity,
            timing=self.events.timing if self.events else None,
            masks=self.masks.changed(convention.masks).rule() if self.label_files else None,
        )

    def reading_rule(self, rule: Rule) -> Rule | None:
        """What is wanted of predictions. A scorer of its own takes any text, as it was written."""
        if self.scorer is None or rule.labels:
            return rule
        return any_text(rule.max_samples) if rule.samples else None
