# SPDX-License-Identifier: LGPL-2.1-or-later
"""Helpers for range-doppler.sh: `simulate` writes CF32 samples, `detect FILE` reads maps."""

import sys

import numpy as np

SAMPLES, SWEEPS = 512, 128
# The range bin, Doppler bin and amplitude of each target.
TARGETS = [(40, 12, 0.3), (200, -30, 0.1), (333, 0, 0.03)]
THRESHOLD_DB = 20


def simulate_samples() -> None:
    """Each target's beat tone gives its range, and its phase from sweep to sweep its speed."""
    sweep, sample = np.arange(SWEEPS)[:, None] / SWEEPS, np.arange(SAMPLES) / SAMPLES
    beats = 0.05 * np.random.default_rng(1).standard_normal((SWEEPS, 2 * SAMPLES)).view(complex)
    for range_bin, doppler_bin, amplitude in TARGETS:
        beats += amplitude * np.exp(2j * np.pi * (range_bin * sample + doppler_bin * sweep))
    sys.stdout.buffer.write(beats.astype(np.complex64).tobytes())


def detect_targets(path: str) -> None:
    power_db = np.load(path)[0, 0]
    peaks = power_db > np.median(power_db) + THRESHOLD_DB
    for axis in (0, 1):
        peaks &= power_db > np.maximum(np.roll(power_db, 1, axis), np.roll(power_db, -1, axis))
    for row, column in np.argwhere(peaks):
        snr = power_db[row, column] - np.median(power_db)
        print(f"range bin {row}, Doppler bin {column - SWEEPS // 2:+d}: {snr:.0f} dB over noise")


if __name__ == "__main__":
    if sys.argv[1] == "simulate":
        simulate_samples()
    else:
        detect_targets(sys.argv[2])
