# SPDX-License-Identifier: LGPL-2.1-or-later
"""The range-Doppler chain, on mixed back ends and split across processes."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import error
from scipy.io import wavfile

EXAMPLES = Path(__file__).parents[2] / "examples"
# The range bin, Doppler bin and amplitude of each target.
TARGETS = [(40, 12, 0.3), (200, -30, 0.1), (333, 0, 0.03)]
RANGE = "filesrc location=in.cf32 ! iqparse format=cf32 rate=1e6 ! gpufft {} size=512 window=hann"
DOPPLER = "gputranspose {} rows=128 ! gpufft {} output=db shift=true"


@pytest.fixture
def expected(tmp_path, rng):
    """Writes two bursts of 128 FMCW sweeps, and returns their maps as to_magnitudes."""
    sweep, sample = np.ogrid[:256, :512]
    beats = sum(a * np.exp(2j * np.pi * (r * sample / 512 + d * sweep / 128))
                for r, d, a in TARGETS) + 0.05 * rng.standard_normal((256, 1024)).view(complex)
    beats.astype(np.complex64).tofile(tmp_path / "in.cf32")
    ranges = np.fft.fft(beats * np.hanning(513)[:-1]).reshape(2, 128, 512).swapaxes(1, 2)
    return abs(np.fft.fftshift(np.fft.fft(ranges * np.hanning(129)[:-1]), -1)) / 64


def to_magnitudes(db):
    return 10 ** (db.astype(float) / 20)


def test_targets_are_in_their_cells(gst, expected):
    maps = gst.arrays(f"{RANGE.format('@')} ! {DOPPLER.format('@', '@')}")
    assert maps.shape == (2, 1, 512, 128) and error(to_magnitudes(maps), expected) < 1e-6
    remaining = maps[1, 0].copy()
    for range_bin, doppler_bin, _ in TARGETS:
        peak = np.unravel_index(remaining.argmax(), remaining.shape)
        assert peak == (range_bin, 64 + doppler_bin)
        remaining[range_bin - 2:range_bin + 3] = -200


@pytest.mark.parametrize("backends", [("@", "backend=cpu", "@"), ("backend=cpu", "@", "")])
def test_mixed_back_ends(gst, expected, backends):
    maps = gst.arrays(f"{RANGE.format(backends[0])} ! queue ! {DOPPLER.format(*backends[1:])}")
    assert error(to_magnitudes(maps), expected) < 1e-6


def test_example(tmp_path):
    output = subprocess.check_output([EXAMPLES / "range-doppler.sh"], cwd=tmp_path, text=True)
    assert "range bin 40, Doppler bin +12" in output and "range bin 200, Doppler bin -30" in output


def run_split(gst, sender, receiver):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"host=127.0.0.1 port={probe.getsockname()[1]}"
    line = f"tcpserversrc {address} ! gdpdepay ! {receiver}"
    with subprocess.Popen(gst.command(line), cwd=gst.directory) as server:
        try:
            for _ in range(100):
                time.sleep(0.05)
                result = gst.run(f"{sender} ! gdppay ! tcpclientsink sync=false {address}")
                if result.returncode == 0:
                    break
            assert server.wait(60) == 0
        finally:
            server.kill()


def test_chain_split_over_tcp(gst, expected):
    run_split(gst, RANGE.format("@"), DOPPLER.format("@", "@") + " ! arrayfilesink location=o.npy")
    assert error(to_magnitudes(np.load(gst.directory / "o.npy")), expected) < 1e-6


@pytest.mark.parametrize("split_after_fft", [False, True])
def test_round_trip_split_over_tcp(gst, rng, split_after_fft):
    samples = rng.uniform(-1, 1, (5001, 2)).view(complex).ravel()
    stages = [gst.source(samples, 2.4e6), "gpufft @ hop=256", "gpufft @ direction=inverse",
              "filesink location=o.raw"]
    split_index = 1 + split_after_fft
    run_split(gst, " ! ".join(stages[:split_index]), " ! ".join(stages[split_index:]))
    assert error(np.fromfile(gst.directory / "o.raw", np.complex64), samples) < 1e-6


def test_the_python_example_reads_spectra_into_numpy(tmp_path):
    tone = np.float32(0.5 * np.sin(2 * np.pi * 1000 / 40960 * np.arange(3 * 4096)))
    wavfile.write(tmp_path / "a b.wav", 40960, tone)
    python = os.environ.get("GI_PYTHON", sys.executable)
    command = [python, EXAMPLES / "embed" / "spectra.py", tmp_path / "a b.wav"]
    assert subprocess.check_output(command, text=True, timeout=60) == "1000 Hz at -6.0 dBFS\n" * 3
    failed = subprocess.run([*command[:2], "absent"], capture_output=True, text=True, timeout=60)
    assert failed.returncode == 1 and "OSError" in failed.stderr
