import pytest

from audit.probe.result import ProbeTest
from audit.probe.wording import seen


@pytest.mark.parametrize(("expected", "explained"), [(0.26, False), (0.5, False), (1, True)])
def test_hits_that_are_only_ties_do_not_read_as_recall(expected, explained):
    test = ProbeTest(name="recital_names", trials=46, observed=1, expected=expected)
    assert ("a tie counts as a hit" in seen(test)) == explained
