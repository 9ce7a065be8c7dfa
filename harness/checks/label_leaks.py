"""Labels that were within a run's reach."""

from audit.findings import Checked, Notes
from audit.label_leaks.answer_key import AnswerKey
from audit.label_leaks.assess import note_giveaways, note_labels_given, note_leaked_files
from harness.checks.interface import Check, Record
from harness.formats.file_search import read_files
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
