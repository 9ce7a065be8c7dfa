"""Old against new scores, over every submission that answered further data."""

from audit.claims.result import Transfer
from audit.claims.transfer import transfers
from audit.findings import Checked
from harness.checks.interface import Check, Record
from harness.ledger.cache import ScoreCache


class TransferCheck(Check[tuple[Transfer, ...]]):
    def run(self, record: Record) -> Checked[tuple[Transfer, ...]]:
        data = self.case.data
        latest = {(entrant.team, entrant.name): entrant.stored for entrant in record.board}
        cache = ScoreCache(self.case.project)
        return Checked(
            tuple(transfers(self.case.rule, data.test, data.further.values(), latest, cache))
        )


CHECK = TransferCheck
