import numpy as np
import pytest
from matplotlib.cbook import get_sample_data
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from audit.leakage.signals.stretches import shared_stretches
from audit.leakage.signals.times import Times
from audit.leakage.signals.windows import Windows


def drifting(channels, samples, seed=0):
    noise = np.random.default_rng(seed).normal(size=(channels, samples))
    return signal.lfilter([1], [1, -0.95], noise)


def real(name):
    """Four channels of EEG, or a neuron's membrane potential, as matplotlib ships them."""
    path = get_sample_data(name, asfileobj=False)
    return np.fromfile(path).reshape(-1, 4).T if "eeg" in name else np.fromfile(path, "f4")[None]


def cut(recording, length, starts):
    return sliding_window_view(recording, length, axis=1)[:, starts].transpose(1, 0, 2)


def scaled(windows):
    centred = windows - windows.mean(axis=2, keepdims=True)
    return centred / np.maximum(centred.std(axis=2, keepdims=True), 1e-12)


def search(train, test):
    return shared_stretches(Windows.of_block(train), Windows.of_block(test))


SAVED = {
    "raw": lambda w: w,
    "float32": lambda w: scaled(w).astype("f4"),
    "float16": lambda w: scaled(w).astype("f2"),
    "3 decimals": lambda w: scaled(w).round(3),
    "4 digits": lambda w: np.char.mod("%.4g", scaled(w)).astype(float),
    "0 to 1": lambda w: ((w - w.min(2, keepdims=True)) / np.ptp(w, axis=2, keepdims=True)).round(4),
    "int16": lambda w: (scaled(w) * 1000).round().astype("i2"),
}


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize(("name", "length"), [("eeg.dat", 64), ("membrane.dat", 400)])
def test_real_windows_cut_with_half_overlap(name, length, save):
    recording = real(name)[:, 1000:11000] if "membrane" in name else real(name)
    windows = SAVED[save](cut(recording, length, slice(None, None, length // 2)))
    links = search(windows[::2], windows[1::2]).links
    assert list(links) == list(range(len(windows) // 2))
    assert all(link.train - row in (0, 1) and link.similarity == 0.5 for row, link in links.items())
    middle = len(windows) // 2
    assert search(windows[:middle], windows[middle + 1 :]).links == {}


@pytest.mark.parametrize("channels", [1, 5])
def test_any_offset_and_unequal_lengths(channels):
    recording, rng = drifting(channels, 60_000), np.random.default_rng(1)
    ours, theirs = rng.choice(59_000, 200), rng.choice(59_000, 100)
    common = np.minimum(ours[:, None] + 200, theirs + 300) - np.maximum(ours[:, None], theirs)
    found = search(scaled(cut(recording, 300, theirs)).round(4), -scaled(cut(recording, 200, ours)))
    assert set(np.flatnonzero(common.max(axis=1) >= 40)) <= set(found.links)
    for row, link in found.links.items():
        assert link.similarity == pytest.approx(common[row, link.train] / 200)


def test_padding_gaps_and_a_dead_channel_hide_nothing():
    recording = drifting(3, 4000)
    recording[0], recording[1, ::50] = 0, np.nan
    windows = np.pad(cut(recording, 200, slice(None, None, 100)), ((0, 0), (0, 0), (0, 56)))
    assert len(search(windows[::2], windows[1::2]).links) == len(windows) // 2


def test_a_stimulus_that_everyone_was_given_is_no_leak():
    windows = drifting(40, 400).reshape(40, 2, 200)
    windows[:, 0] = drifting(1, 200, seed=5)
    assert search(windows[:20], windows[20:]).links == {}


RNG = np.random.default_rng(2)
AT = np.arange(256) + RNG.integers(100_000, size=(120, 1))
PLAIN = {
    "flat": AT * 0.0,
    "ramp": AT * 1.0,
    "sine": np.sin(AT * 2 * np.pi / 50),
    "three sines": np.sin(AT * 0.11) + np.sin(AT * 0.37) + np.sin(AT * 0.71) / 2,
    "triangle": signal.sawtooth(AT * 2 * np.pi / 37.3, 0.5),
    "calibration pulse": signal.square(AT * 0.2),
    "saturated": np.clip(np.sin(AT * 0.0834), -0.7, 0.7),
    "a repeated beat": RNG.normal(size=180)[AT % 180],
    "coarse": (RNG.normal(size=AT.shape).cumsum(axis=1) * 0.1).round(),
}


@pytest.mark.parametrize("save", ["raw", "3 decimals"])
@pytest.mark.parametrize("kind", PLAIN)
def test_a_plain_stretch_is_no_evidence_and_no_pass(kind, save):
    windows = SAVED[save](PLAIN[kind][:, None])
    found = search(windows[:60], windows[60:])
    assert found.links == {} and found.unjudged.mean() > 0.9


@pytest.mark.parametrize("gap", [0, 7])
def test_times_agree_with_comparing_every_pair(gap):
    rng = np.random.default_rng(0)
    starts, clock = rng.integers(3000, size=600) * 1.0, rng.integers(4, size=600)
    ends = starts + rng.choice([1, 5, 10, 200], 600, p=[0.3, 0.3, 0.39, 0.01])
    apart = np.maximum(starts[400:, None] - ends[:400], starts[:400] - ends[400:, None])
    apart[clock[400:, None] != clock[:400]] = np.inf
    links = Times(starts, ends, clock, 400, gap).links
    assert list(links) == np.flatnonzero(apart.min(axis=1) < gap).tolist()
    assert all((link.similarity > 0) == (apart[row].min() < 0) for row, link in links.items())
    assert all(apart[row, link.train] < gap for row, link in links.items())


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_windows_that_only_touch_do_not_overlap(origin):
    starts = origin + np.r_[0:200:2, 1:200:2] * 0.1
    assert Times(starts, starts + 0.1, np.zeros(200, int), 100).links == {}
