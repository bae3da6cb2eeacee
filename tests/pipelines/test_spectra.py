# SPDX-License-Identifier: LGPL-2.1-or-later
"""gpufft's output values against NumPy and SciPy."""

import numpy as np
import pytest
from conftest import error
from scipy import signal

WINDOWS = {
    "rectangular": "boxcar", "hann": "hann", "hamming": "hamming", "blackman": "blackman",
    "blackman-harris": "blackmanharris", "flattop": "flattop", "kaiser": ("kaiser", 8.6),
}


def split_frames(samples, size, hop):
    """(frame, [channel,] sample), with one padded frame for the remaining samples."""
    count = 1 + -(-max(len(samples) - size, 0) // hop)
    padded = np.zeros(((count - 1) * hop + size, *samples.shape[1:]), np.result_type(samples, 1j))
    padded[: len(samples)] = samples
    return np.lib.stride_tricks.sliding_window_view(padded, size, axis=0)[::hop]


def test_adsb_capture(gst, data):
    raw = (np.fromfile(data / "modes1.bin", np.uint8) - 127.5) / 127.5
    window = signal.get_window("hann", 1024)
    spectra = np.fft.fft(split_frames(raw.view(complex), 1024, 1024) * window) / window.sum()
    db = gst.read(
        f"filesrc location={data}/modes1.bin ! iqparse format=cu8 rate=2e6"
        " center-frequency=1090e6 ! gpufft @ size=1024 output=db shift=true"
    )
    assert error(10 ** (db.astype(float) / 20), abs(np.fft.fftshift(spectra, -1))) < 1e-6


@pytest.mark.parametrize(
    "name, channels", [("198-209-0000.ogg", 1), ("brahms_hungarian5.hq.ogg", 2)]
)
def test_decoded_audio(gst, data, name, channels):
    decoded = f"filesrc location={data}/{name} ! decodebin"
    samples = gst.read(decoded).reshape(-1, channels).astype(float)
    window = signal.get_window("hann", 2048)
    expected = abs(np.fft.rfft(split_frames(samples, 2048, 512).real * window)) / window.sum()
    expected[..., 1:-1] *= 2
    actual = gst.read(f"{decoded} ! gpufft @ size=2048 hop=512 output=magnitude")
    assert error(actual, expected) < 1e-6


@pytest.mark.parametrize("window", WINDOWS)
def test_windows_match_scipy(gst, rng, window):
    samples = rng.standard_normal((1000, 2)).view(complex).ravel()
    expected = np.fft.fft(samples.reshape(-1, 100) * signal.get_window(WINDOWS[window], 100))
    actual = gst.read(f"{gst.source(samples)} ! gpufft @ size=100 window={window}", np.complex64)
    assert error(actual, expected) < 1e-6


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("convert", [np.real, np.asarray])
def test_full_scale_tone_reads_0_dbfs(gst, window, convert):
    tone = convert(np.exp(2j * np.pi * 100 / 1024 * np.arange(1024)))
    db = gst.read(f"{gst.source(tone)} ! gpufft @ output=db window={window}")
    assert db.argmax() == 100
    assert abs(db[100]) < 0.001


@pytest.mark.parametrize("frequency", [32000, -32000])
def test_iq_tones_keep_their_sign(gst, frequency):
    tone = np.exp(2j * np.pi * frequency / 256000 * np.arange(1024))
    db = gst.read(f"{gst.source(tone, 256000)} ! gpufft @ output=db shift=true")
    assert db.argmax() == 512 + frequency // 250


@pytest.mark.parametrize("convert, size", [(np.real, 256), (np.real, 255), (np.asarray, 256)])
@pytest.mark.parametrize("detrend", [False, "constant"])
def test_average_matches_welch(gst, rng, convert, size, detrend):
    noise = convert(rng.standard_normal((100001, 2)).view(complex).ravel()) + 0.3
    _, expected = signal.welch(
        noise, 48000, nperseg=size, noverlap=size - 128, detrend=detrend,
        return_onesided=convert is np.real,
    )
    db = gst.read(
        f"{gst.source(noise)} ! gpufft @ size={size} hop=128 output=db scaling=density average=0"
        f" detrend={bool(detrend)}"
    )
    np.testing.assert_allclose(db, 10 * np.log10(expected), atol=1e-4)


@pytest.mark.parametrize("length, groups", [(64 * 10 + 5, [4, 4, 2]), (64 * 4 + 5, [4, 1])])
def test_groups_and_the_padded_frame(gst, rng, length, groups):
    noise = rng.standard_normal((length, 2)).view(complex).ravel()
    power = abs(np.fft.fft(split_frames(noise, 64, 64)) / 64) ** 2
    expected = [group.mean(0) for group in np.split(power, np.cumsum(groups))[:-1]]
    line = f"{gst.source(noise)} ! gpufft @ size=64 window=rectangular output=power average=4"
    assert error(gst.read(line), np.array(expected)) < 1e-6


@pytest.mark.parametrize("mode", ["mean", "max", "exponential"])
def test_average_skips_nan(gst, rng, mode):
    noise = rng.uniform(-1, 1, 64 * 8)
    noise[70] = np.nan
    line = f"{gst.source(noise)} ! gpufft @ size=64 output=db average=8 average-mode={mode}"
    db = gst.read(line)
    assert db.size == 33 * (8 if mode == "exponential" else 1) and np.isfinite(db).all()


@pytest.mark.parametrize("length", [1, 48001])
@pytest.mark.parametrize(
    "properties",
    ["", "window=hann hop=512", "size=1001 hop=250 norm=ortho", "size=600 norm=forward"],
)
def test_audio_round_trip(gst, rng, properties, length):
    noise = rng.uniform(-1, 1, (length, 2)).astype(np.float32)
    restored = gst.read(f"{gst.source(noise)} ! gpufft @ {properties} ! gpufft @ direction=inverse")
    np.testing.assert_allclose(restored.reshape(-1, 2), noise, rtol=0, atol=1e-6)


@pytest.mark.parametrize("size", [7, 315, 1001, 1125])
def test_odd_sizes_survive_a_shifted_round_trip(gst, rng, size):
    noise = rng.uniform(-1, 1, (size * 3, 2)).view(complex).ravel()
    forward = f"{gst.source(noise)} ! gpufft @ size={size} shift=true"
    expected = np.fft.fftshift(np.fft.fft(noise.reshape(3, size)), -1)
    assert error(gst.read(forward, np.complex64), expected) < 1e-6
    assert error(gst.read(f"{forward} ! gpufft @ direction=inverse", np.complex64), noise) < 1e-6


def test_file_that_ends_inside_a_sample(gst):
    (gst.directory / "in.cs16").write_bytes(bytes(range(4 * 10 + 3)))
    output = gst.ok(
        "filesrc location=in.cs16 ! iqparse format=cs16 rate=1e3 ! gpufft @ size=4"
        " ! gpufft @ direction=inverse ! filesink location=out.raw"
    )
    assert "last 3 bytes were dropped" in output
    expected = np.frombuffer(bytes(range(40)), np.int16) / 32768
    assert error(np.fromfile(gst.directory / "out.raw", np.float32), expected) < 1e-6


def test_progressreport(cpu):
    output = cpu.ok(f"{cpu.source(np.zeros(3000, complex), 1000)} ! gpufft ! progressreport"
                    " ! fakesink")
    assert "3 / 3 seconds (100.0 %)" in output


def test_without_a_driver(cpu):
    line = "audiotestsrc num-buffers=2 ! gpufft {} ! fakesink"
    no_drivers = {"OCL_ICD_VENDORS": str(cpu.directory)}
    cpu.ok(line.format(""), **no_drivers)
    assert "OpenCL" in cpu.fails(line.format("backend=opencl"), **no_drivers)


def test_scratch_over_the_limit_is_rejected(gst):
    line = "audiotestsrc num-buffers=20 ! gpufft @ size=10007 ! fakesink"
    small_limit = {"ACCEL_CL_BUFFER_BYTES": "262144"}
    if gst.backend == "opencl":
        assert "bytes of global scratch" in gst.fails(line, **small_limit)
    else:
        gst.ok(line, **small_limit)


@pytest.mark.parametrize("size", [16, 64, 1024])
def test_the_real_bins_have_a_phase_of_0_or_pi(cpu, rng, size):
    frames = rng.standard_normal((40, size)).astype(np.float32)
    phases = cpu.arrays(f"{cpu.source(frames.ravel())} ! gpufft size={size} output=phase")
    expected = np.angle(np.fft.rfft(frames))
    assert np.allclose(phases[:, 0, 0, [0, -1]], expected[:, [0, -1]], atol=1e-6)
