"""The exposure that a test could have detected, as `perf/probe_rates.py` measured it."""

from audit.probe.result import ProbeTest

# By test and odds allowed: the trials at which it found so many passes nine times in ten, on every
# benchmark tried. `order` never did.
_TRIALS_NEEDED: dict[tuple[str, float | None], dict[int, int]] = {
    ("option_order", 1): {1: 100, 3: 50},
    ("option_order", 2): {3: 50},
    ("recital", 1): {10: 50},
    ("recital", 2): {10: 150},
    ("recital_names", 1.5): {10: 85},
    ("twin", 1): {1: 50},
    ("twin", 3): {3: 50},
}


def passes_detected(test: ProbeTest, *, with_reference: bool) -> int | None:
    """`twin` was measured only with a reference model."""
    if test.name == "twin" and not with_reference:
        return None
    trials = min(test.trials, test.control_trials or test.trials)
    needed = _TRIALS_NEEDED.get((test.name, test.odds_allowed), {})
    return min((passes for passes, size in needed.items() if trials >= size), default=None)
