from hypothesis import given
from hypothesis import strategies as st

from audit.claims.result import Verdict
from audit.claims.summary import judge_claims
from audit.claims.wording import evidence

STATUSES = st.sampled_from(["supported", "not_supported", "inconclusive", "not_assessed"])
CLAIM_OF = {
    "predictions": "reproduction",
    "same_run": "reproduction",
    "checkpoint": "reproduction",
    "training": "reproduction",
    "implementation": "replication",
    "new_data": "replication",
    "setting": "generalization",
}
REPRODUCED = Verdict(status="supported", reason="")


def rows(kinds=tuple(CLAIM_OF), origin=("measured", "declared"), synthetic=(False, True)):
    row = st.builds(
        evidence,
        st.sampled_from("abc"),
        st.sampled_from(kinds),
        STATUSES,
        st.just(""),
        origin=st.sampled_from(origin),
        synthetic=st.sampled_from(synthetic),
    )
    return st.lists(row, max_size=8)


@given(rows(), st.data(), STATUSES, STATUSES)
def test_no_amount_of_one_kind_of_evidence_moves_another_claim(before, data, status, other):
    kind = data.draw(st.sampled_from(list(CLAIM_OF)))
    added = data.draw(rows([kind]))
    old = judge_claims(Verdict(status=status, reason=""), before)
    reproduction = other if CLAIM_OF[kind] == "reproduction" else status
    new = judge_claims(Verdict(status=reproduction, reason=""), before + added)
    for claim, verdict in old:
        assert claim == CLAIM_OF[kind] or getattr(new, claim) == verdict


@given(rows(origin=["declared"]), rows(synthetic=[True]), rows(["implementation"]))
def test_only_real_measured_data_supports(declared, synthetic, same_data):
    claims = judge_claims(REPRODUCED, declared + synthetic + same_data)
    assert "supported" not in (claims.replication.status, claims.generalization.status)


@given(rows(origin=["measured"]), rows(origin=["declared"]))
def test_declaring_a_study_never_lowers_a_measured_verdict(measured, declared):
    silent, open_ = (
        judge_claims(REPRODUCED, measured),
        judge_claims(REPRODUCED, measured + declared),
    )
    for claim, verdict in silent:
        assert verdict.status == "not_assessed" or getattr(open_, claim).status == verdict.status


def test_generalization_is_the_weakest_assessed_setting_and_names_them_all():
    settings = {"north": "supported", "south": "inconclusive", "east": "not_assessed"}
    found = [evidence(name, "setting", status, "") for name, status in settings.items()]
    verdict = judge_claims(REPRODUCED, found).generalization
    assert verdict.status == "inconclusive"
    assert all(name in verdict.reason for name in settings)
