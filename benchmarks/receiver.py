"""The receiver on one core: detection, frequency offset, header and keyed channel estimate."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from plsbench.radio import make_bursts, receive_probes, search_probes, unlock
from plsbench.radio.keystream import probe_secret

from timing import best_seconds

PREAMBLE = 160


def noisy_windows(count, margin):
    secret = probe_secret(bytes(32), 0, range(count), 2)
    windows = np.pad(make_bursts(0, np.arange(count), secret=secret), ((0, 0), (margin, margin)))
    noise = np.random.default_rng(0).standard_normal((count, 2 * windows.shape[1]), np.float32)
    return windows + 0.03 * noise.view(np.complex64), secret


def windowed(count, margin):
    windows, secret = noisy_windows(count, margin)
    assert len(receive_probes(windows, is_keyed=True).window) == count
    return windows.size / best_seconds(lambda: unlock(receive_probes(windows, is_keyed=True), secret), 30)


def gnuradio(windows, margin):
    """It only correlates and tags, and estimates no frequency offset or channel."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("samples", "preamble")]
        windows.tofile(paths[0])
        windows[0, margin : margin + PREAMBLE].tofile(paths[1])
        script = Path(__file__).with_name("external") / "corr_est.py"
        done = subprocess.run(["/usr/bin/python3", script, *paths], capture_output=True, check=False)
    return None if done.returncode else float(done.stdout.split()[-1])


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for margin in (16, 384):
        rates = {count: windowed(count, margin) for count in (8, 400, 4000)}
        ours = ", ".join(f"{rate / 1e6:.0f} MS/s for {count}" for count, rate in rates.items())
        peer = gnuradio(noisy_windows(400, margin)[0], margin)
        theirs = f"makes {peer / 1e6:.0f}, a ratio of {rates[400] / peer:.1f}" if peer else "needs gnuradio"
        print(f"windows of {400 + 2 * margin} samples: {ours}; corr_est_cc {theirs}")
    stretch = noisy_windows(400, 1000)[0].ravel()
    rate = len(stretch) / best_seconds(lambda: search_probes(stretch))
    print(f"a search without a schedule: {rate / 1e6:.0f} MS/s")
