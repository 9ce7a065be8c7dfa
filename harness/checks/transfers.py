"""Old against new scores, over every submission that answered further data."""

from audit.claims.result import Transfer
from audit.claims.transfer import transfers
from audit.findings import Checked
from harness.checks.interface import Check, Record


class TransferCheck(Check[tuple[Transfer, ...]]):
    def run(self, record: Record) -> Checked[tuple[Transfer, ...]]:
        data = self.case.data
        latest = {(entrant.team, entrant.name): entrant.answers for entrant in record.board}
        return Checked(tuple(transfers(self.case.rule, data.test, data.further.values(), latest)))


CHECK = TransferCheck
