"""A submission's `model`, tested for having seen the test items. No label reaches its run."""

from dataclasses import replace

from jinja2 import meta

from audit.contamination.items import Item
from audit.findings import Checked
from audit.metrics.catalogue import METRICS
from audit.probe.assess import assess_probe, unprobed
from audit.probe.design import Plan, Terms
from audit.probe.result import Probe
from audit.probe.scores import TwinScores
from audit.probe.trials import Replies
from audit.statistics.summary import summarise
from audit.stored import Scoresheet
from harness.checks.interface import Check, Record
from harness.config.fields import suggestion
from harness.config.probe import ProbeSettings
from harness.config.prompt import JINJA
from harness.errors import HarnessError, InputError
from harness.execution.preparation import held_out_files
from harness.items.choices import read_choices
from harness.items.datasets import Dataset
from harness.ledger.cache import ScoreCache
from harness.models.probing import Loaded, Prober
from harness.models.questions import prompt_of
from harness.models.weights import gather_weights
from harness.runners.choice import open_runner
from harness.runners.interface import Fault
from harness.runners.workspace import open_workspace


class _OwnCodeError(Exception):
    """A private benchmark's text is not put to a model's own code."""


class ProbeCheck(Check[Probe | None]):
    def validate(self) -> None:
        case, settings = self.case, self.case.benchmark.probe
        if not (case.submission.model and settings):
            return
        benchmark = case.project.benchmark(case.submission.benchmark)
        known = [*benchmark.further, *["reserve"] * bool(benchmark.reserve)]
        known += ["train"] * bool(benchmark.train)
        if settings.control not in (None, *known):
            raise InputError(
                case.project.path,
                f"benchmarks.{case.submission.benchmark}.probe.control: it has no `further` data, "
                f"reserve or training set named {settings.control!r}. "
                + suggestion(str(settings.control), known),
            )
        if control := self._control(settings):
            self._items(control)

    def run(self, record: Record) -> Checked[Probe | None]:
        case, settings = self.case, self.case.benchmark.probe
        if case.submission.model is None:
            return Checked(None)
        if not settings:
            return unprobed("off")
        if record.receipt is None:
            return unprobed("unrecorded")
        control = self._control(settings)
        terms = Terms(
            max_items=settings.max_items,
            random_split=control is not None and control is case.data.reserve,
            shuffled_options=settings.shuffled_options,
            references=len(settings.references),
            setting="audit",
        )
        plan = Plan(self._items(case.data.test), self._items(control) if control else (), terms)
        try:
            own, references = self._replies(plan, settings, record) if plan.designs else ({}, [])
        except _OwnCodeError:
            return unprobed("own_code")
        except Fault as fault:
            return unprobed("failed", fault.reason)
        except HarnessError as error:  # The evaluation is on record, and is owed its report.
            return unprobed("failed", str(error))
        scores = self._scores(control, record) if control else None
        name = control.name if control else None
        return assess_probe(plan, own, references, control=name, scores=scores, tasks=case.tasks)

    def _control(self, settings: ProbeSettings) -> Dataset | None:
        """None too for further data that is kept for a final audit."""
        data = self.case.data
        return {**data.further, "reserve": data.reserve, "train": data.train}.get(
            settings.control or ""
        )

    def _items(self, data: Dataset) -> list[Item]:
        """The columns that the prompt shows, without its wording. One item stands for a group."""
        # It loads the scanner's readers, which other audits never need.
        from harness.corpora.items import table_items

        benchmark, prompt, table = self.case.benchmark, prompt_of(self.case), data.table
        names = meta.find_undeclared_variables(JINJA.parse(prompt.text))
        shown = set(map(table.find, (*benchmark.text, *names)))
        columns = [column for column in data.input_columns if column in shown]
        if not any(text.strip() for column in columns for text in table.text(column)):
            return []
        items = list(table_items(table, columns, data.ids, None))
        if prompt.choices:
            listed = [one.texts for one in read_choices(benchmark, data, table)]
            if len(set(listed)) > 1:  # Otherwise they are letters or classes, and no item's own.
                items = [
                    replace(item, fields=tuple(f for f in item.fields if f not in own), choices=own)
                    for item, own in zip(items, listed, strict=True)
                ]
        return list(dict(zip(data.groups or data.ids, items, strict=True)).values())

    def _replies(
        self, plan: Plan, settings: ProbeSettings, record: Record
    ) -> tuple[Replies, list[Replies]]:
        case, benchmark = self.case, self.case.benchmark
        policy, limits = benchmark.containers, benchmark.limits
        assert case.submission.model
        with (
            open_workspace(case.project.state, case.project.cache) as workspace,
            open_runner(record.runner, workspace, policy, benchmark.base_image) as runner,
        ):
            loaded: list[Loaded] = []
            for model in (case.submission.model, *settings.references):
                weights = gather_weights(
                    model,
                    policy,
                    workspace,
                    limits.assets,
                    token=case.hf_token,
                    exclusions=held_out_files(case),
                )
                loaded.append((model, weights))
            if loaded[0][1].remote_code and benchmark.visibility == "private":
                raise _OwnCodeError
            prober = Prober(runner, workspace, policy, limits, case.progress)
            return prober.replies(plan, loaded[0], loaded[1:])

    def _scores(self, control: Dataset, record: Record) -> TwinScores | None:
        """Only scores that this report shows anyway: never the reserve's, nor a withheld one."""
        case = self.case
        shown = case.benchmark.feedback == "full" and control.name in case.data.further
        if not (shown and record.answers.get(control.name)):
            return None
        latest = {(entrant.team, entrant.name): entrant.stored for entrant in record.board}
        latest.pop((case.team, case.submission.name), None)
        others = [stored for stored in latest.values() if control.name in stored]
        sets, cache = (case.data.test, control), ScoreCache(case.project)
        test, twin = (summarise(one.score(case.rule, record.answers[one.name])) for one in sets)
        old, new = (
            Scoresheet(case.rule, one, [stored[one.name] for stored in others], cache).summaries
            for one in sets
        )
        higher = METRICS[case.rule.metric].higher_is_better
        return TwinScores((test, twin), list(zip(old, new, strict=True)), higher)


CHECK = ProbeCheck
