"""Labels that were within a run's reach."""

from audit.findings import Checked, Notes
from audit.label_leaks.answer_key import AnswerKey
from audit.label_leaks.assess import note_giveaways, note_labels_given, note_leaked_files
from audit.masks.copies import note_copied_masks
from harness.checks.interface import Check, Record
from harness.formats.file_search import read_files
from harness.formats.masks import masks_among
from harness.items.blinding import asked_sets, visible_columns
from harness.items.datasets import each_label


class LabelLeakCheck(Check[None]):
    def run(self, record: Record) -> Checked[None]:
        case, notes = self.case, Notes()
        pattern, test = case.benchmark.extract.label, case.data.test
        for data in each_label(case.benchmark, test):
            note_giveaways(data, visible_columns(case.benchmark, test), pattern, notes)
        if record.files and case.submission.prints:
            note_labels_given(notes)
        elif record.files and case.benchmark.label_files:
            case.progress.step("Searching the submission for reference masks")
            held_out = list(asked_sets(case.data).values())
            note_copied_masks(*masks_among(record.files), held_out, case.data.train, notes)
        elif record.files:
            case.progress.step("Searching the submission for answers")
            keys = [
                AnswerKey(data, case.data.train, pattern, case.benchmark.group)
                for dataset in asked_sets(case.data).values()
                for data in each_label(case.benchmark, dataset)
            ]
            note_leaked_files(read_files(record.files), keys, notes)
        return notes.checked(None)


CHECK = LabelLeakCheck
