"""The test items, looked for in what a submission was trained on and in public corpora."""

from functools import cached_property

from audit.contamination.images import ComparedImages, assess_images
from audit.contamination.indexes import Indexes
from audit.contamination.open_models import public_index
from audit.contamination.result import Contamination
from audit.contamination.training_data import Disclosed, assess_scan, unscanned
from audit.findings import Checked
from harness.checks.interface import Check, Record
from harness.corpora.images import compare_training_images
from harness.corpora.named import NamedCorpus, named_corpora
from harness.ledger.cache import ScoreCache


class ContaminationCheck(Check[Contamination | None]):
    """`audited` is imported late: it loads the compiler, which audits of tables never need."""

    def validate(self) -> None:
        """Refuse unknown corpora, bad paths and wrong fields."""
        if (corpora := self._allowed()) and self.case.benchmark.text:
            from harness.corpora.audited import check_fields

            check_fields(self.case, corpora)
        self._images  # noqa: B018

    def run(self, record: Record) -> Checked[Contamination | None]:
        case, trained_on = self.case, self.case.submission.trained_on
        named = None if trained_on is None else len(trained_on)
        model, listed = case.submission.model, named_corpora(case)
        barred = [one for one in listed if one.barred]
        indexes = Indexes(
            public_index((model.name or "") if model else case.submission.name),
            private=case.benchmark.visibility == "private",
            barred=tuple(one.name for one in barred),
            barred_training=any(one.trained_on for one in barred),
        )
        disclosed = Disclosed(named, case.submission.trains, case.from_log, indexes)
        scanned, tainted, images = None, list[NamedCorpus](), self._images
        if case.benchmark.text and (corpora := self._allowed()):
            from harness.corpora.audited import scan_test_set

            scanned, tainted = scan_test_set(case, corpora)
        if not (scanned or images):
            return unscanned(disclosed, has_text=bool(case.benchmark.text))
        tainted += [one for one in listed if one.images]
        others = [
            (
                entrant.stored["test"],
                None if theirs is None else any(one.is_among(theirs) for one in tainted),
            )
            for entrant in record.board
            for theirs in [entrant.trained_on]
        ]
        own, cache = record.answers.get("test", ()), ScoreCache(case.project)
        given = (disclosed, case.rule, case.data.test, own, others, cache)
        if images:
            return assess_images(images, scanned, *given)
        assert scanned
        return assess_scan(scanned, *given)

    @cached_property
    def _images(self) -> ComparedImages | None:
        return compare_training_images(self.case, named_corpora(self.case))

    def _allowed(self) -> list[NamedCorpus]:
        return [one for one in named_corpora(self.case) if one.has_text and not one.barred]


CHECK = ContaminationCheck
