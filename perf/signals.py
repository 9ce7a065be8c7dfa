"""How well shared stretches are found in real recordings, and how fast.

    python perf/signals.py FOLDER [recall|speed]

FOLDER holds the public files that docs/measurements.md lists.
"""

import io
import pickle
import resource
import sys
import time
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from audit.leakage.signals.stretches import shared_stretches
from audit.leakage.signals.windows import Windows
from harness.formats.signals import read_recording

ARRAY_PARTS = ("_reconstruct", "ndarray", "dtype", "scalar", "encode")


class ArraysOnly(pickle.Unpickler):
    def find_class(self, module, name):
        if module.split(".")[0] not in ("numpy", "_codecs") or name not in ARRAY_PARTS:
            raise pickle.UnpicklingError(f"{module}.{name}")
        return super().find_class(module, name)


def watch(path):
    with path.open("rb") as stream:
        np.lib.format.read_magic(stream)
        np.lib.format.read_array_header_1_0(stream)
        return ArraysOnly(io.BytesIO(stream.read()), encoding="latin1").load().item()["X"]


def kinds(folder):
    """For each kind, its recordings as channels by samples, and the length of a window."""

    def record(name, *channels):
        return read_recording(folder / name)[list(channels)].astype(float)

    def text(name):
        return np.loadtxt(folder / name)[None]

    ecg = [record(f"{name}.hea", 0) for name in ("100", "a103l", "v102s", "03700181", "s0010_re")]
    pulse = [record("a103l.hea", 2), record("v102s.hea", 2), record("03700181.hea", 1)]
    eeg = [record(name, 0, 1, 2, 3) for name in ("test.edf", "test.bdf")]
    eeg.append(np.fromfile(folder / "test.eeg", "<i2").reshape(-1, 32).T[:4].astype(float))
    return {
        "ECG, 1 lead": ([*ecg, text("ecg.txt")], 256),
        "Accelerometer, 3 axes": ([one.T[:3] for one in watch(folder / "watch_dataset.npy")], 128),
        "EEG, 1 channel": ([text("eeg_ec.txt"), text("eeg_eo.txt")], 256),
        "EEG, 4 channels": (eeg, 128),
        "EMG": ([text("emg.txt"), text("emg_1.txt")], 200),
        "Pulse and blood pressure": (pulse, 512),
        "ECG, short windows": ([one[:, :50_000] for one in ecg], 64),
        "Pulse, very short windows": ([one[:, :50_000] for one in pulse], 32),
        "Breathing": ([record("v102s.hea", 3), record("03700181.hea", 2)], 2048),
    }


def standardised(windows):
    centred = windows - np.nanmean(windows, axis=2, keepdims=True)
    return centred / np.maximum(np.nanstd(windows, axis=2, keepdims=True), 1e-12)


SAVED = {
    "as recorded": lambda windows: windows,
    "scaled, float32": lambda windows: standardised(windows).astype(np.float32),
    "scaled, 4 decimals": lambda windows: standardised(windows).round(4),
    "scaled, 2 decimals": lambda windows: standardised(windows).round(2),
}


def cut(recordings, length, step):
    """The windows, and each one's recording and start."""
    parts = [sliding_window_view(one, length, axis=1)[:, ::step] for one in recordings]
    source = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    starts = np.concatenate([np.arange(part.shape[1]) * step for part in parts])
    return np.concatenate(parts, axis=1).transpose(1, 0, 2), source, starts


def flagged(windows, train, test):
    found = shared_stretches(Windows.of_block(windows[train]), Windows.of_block(windows[test]))
    return np.isin(np.arange(test.sum()), list(found.links))


def recall(folder):
    print("| Signal | Saved | Overlapping, found | Others flagged | By recording | By time |")
    for kind, (recordings, length) in kinds(folder).items():
        raw, source, starts = cut(recordings, length, length // 2)
        test = np.random.default_rng(0).random(len(raw)) < 0.3
        joined = (source[1:] == source[:-1]) & (test[1:] != test[:-1])
        truth = (np.append(joined, False) | np.append(False, joined))[test]
        middle = np.array([one.shape[1] // 2 for one in recordings])[source]
        early, late, odd = starts + length <= middle, starts >= middle, source % 2 == 1
        for name, save in SAVED.items():
            windows = save(raw)
            found = flagged(windows, ~test, test)
            apart = found[~truth], flagged(windows, ~odd, odd), flagged(windows, early, late)
            cells = [f"{one.sum():,} of {len(one):,}" for one in (found[truth], *apart)]
            print(f"| {kind} | {name} | {' | '.join(cells)} |", flush=True)


def speed():
    """Simulated: noise with a memory, in 3 channels, standardised window by window."""
    rng = np.random.default_rng(0)
    for count in (100, 10_000, 100_000):
        signal = lfilter([1], [1, -0.95], rng.normal(size=(3, 64 * (count + 1))))
        windows = standardised(cut([signal], 128, 64)[0]).astype(np.float32)
        rows = np.arange(count)
        for split, test in {
            "at random": rng.random(count) < 0.2,
            "by time": rows >= 0.8 * count,
        }.items():
            began = time.process_time()
            found = flagged(windows, ~test, test)
            spent = time.process_time() - began
            print(f"{count:,} windows, split {split}: {found.sum():,} found in {spent:.1f} CPU s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB")


if __name__ == "__main__":
    if sys.argv[2:] != ["speed"]:
        recall(Path(sys.argv[1]))
    if sys.argv[2:] != ["recall"]:
        speed()
