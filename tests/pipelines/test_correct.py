# SPDX-License-Identifier: LGPL-2.1-or-later
"""iqcorrect, on signals that pass through a simulated receiver."""

import json

import numpy as np
import pytest

FORMATS = {"cu8": (np.uint8, 127.5, 127.5), "cs8": (np.int8, 128, 0), "cs16": (np.int16, 32768, 0),
           "cf32": (np.float32, 1, 0)}


def distort(signal, gain_db=1, degrees=5, offset=0.05 - 0.03j):
    quadrature = 10 ** (gain_db / 20) * (signal * np.exp(1j * np.radians(degrees))).imag
    return signal.real + 1j * quadrature + offset


def make_tone(frequency, length, rate):
    return np.exp(2j * np.pi * frequency / rate * np.arange(length))


def make_noise(rng, *shape):
    return rng.standard_normal((*shape, 2)).view(complex)[..., 0] / np.sqrt(2)


def make_band(rng, length, rate):
    """FM, AM, a carrier and two noise-like signals, one of which overlaps the FM's image."""
    time = np.arange(length) / rate
    fm = np.exp(2j * np.pi * (200e3 * time + 10 * np.sin(2 * np.pi * 997 * time)))
    am = (1 + 0.8 * np.sin(2 * np.pi * 440 * time)) * make_tone(-37e3, length, rate)
    bins = np.fft.fftfreq(length, 1 / rate)
    shape = 0.01 + 0.3 * (abs(bins + 350e3) < 50e3) + 0.03 * (abs(bins + 210e3) < 25e3)
    return (0.25 * fm + 0.08 * am + 0.01 * make_tone(411e3, length, rate)
            + np.fft.ifft(np.fft.fft(make_noise(rng, length)) * shape))


def measure_residuals(output, clean):
    """The image and the offset in dB relative to the signal, by least squares."""
    basis = np.c_[clean, clean.conj(), np.full(clean.size, np.std(clean))]
    gains = abs(np.linalg.solve(basis.conj().T @ basis, basis.conj().T @ output))
    return 20 * np.log10(gains[1:] / gains[0])


def encode(signal, name):
    """Returns the raw values and the samples that they represent."""
    dtype, scale, bias = FORMATS[name]
    values = np.ascontiguousarray(signal).view(float) * scale + bias
    raw = (values if name == "cf32" else values.round()).astype(dtype)
    return raw, ((raw.astype(float) - bias) / scale).view(complex)


def correct(gst, signal, rate, properties="", name="cf32", blocksize=1 << 18):
    encode(signal, name)[0].tofile(gst.directory / "in.raw")
    return gst.read(
        f"filesrc location=in.raw blocksize={blocksize} ! iqparse format={name} rate={rate}"
        f" channels={signal[0].size} ! iqcorrect @ {properties}", np.complex64
    ).reshape(signal.shape)


def compute_reference(samples, block, max_blocks):
    """The documented algorithm, from raw moments in double precision."""
    output = samples.copy()
    moments = previous = current = np.zeros((3, samples.shape[1]), complex)
    for index, start in enumerate(range(0, len(samples), block)):
        z = samples[start:start + block]
        fraction = np.arange(len(z))[:, None] / block
        w, offset = (previous[k] + fraction * (current[k] - previous[k]) for k in range(2))
        output[start:start + block] = z - w * z.conj() - offset
        measured = np.mean([z, z * z, abs(z) ** 2], axis=1)
        moments = moments + (measured - moments) / min(index + 1, max_blocks)
        mean = moments[0]
        c = (moments[1] - mean ** 2) / (moments[2] - abs(mean) ** 2)
        w = c / (1 + np.sqrt(1 - np.minimum(abs(c), 1) ** 2))
        w *= np.clip(2 - abs(w) / 0.2, 0, 1)
        previous, current = current, (w, mean - w * mean.conj())
    return output


@pytest.mark.parametrize("name,channels,rate,block,blocksize", [
    ("cu8", 1, 2.4e6, 4096, 10002), ("cs8", 2, 1e6, 1024, 1 << 20), ("cs16", 3, 48e3, 256, 1236),
    ("cf32", 1, 20e6, 16384, 1 << 20), ("cf32", 37, 25e3, 256, 29600),
])
def test_formats_and_channels_match_the_reference(gst, rng, name, channels, rate, block, blocksize):
    signal = distort(0.15 * make_noise(rng, 12 * block + 5, channels), rng.uniform(-2, 2, channels),
                     rng.uniform(-15, 15, channels), 0.05 * make_noise(rng, channels))
    output = correct(gst, signal, rate, f"time-constant={4 * block / rate}", name, blocksize)
    assert abs(output - compute_reference(encode(signal, name)[1], block, 4)).max() < 2e-6


@pytest.mark.parametrize("rate,frequency,start", [(2.4e6, 100.3e3, 0.004), (48e3, -1001, 0.1)])
def test_a_tone_is_corrected_soon_after_the_start(gst, rate, frequency, start):
    first = int(start * rate)
    clean = 0.5 * make_tone(frequency, 3 * first, rate)
    output = correct(gst, distort(clean), rate)
    assert measure_residuals(distort(clean), clean)[0] > -23
    assert max(measure_residuals(output[first:], clean[first:])) < -60


def test_the_example_corrects_a_band(gst, rng):
    rate, length = 1.024e6, 1 << 18
    clean = make_band(rng, length, rate)
    encode(distort(clean), "cu8")[0].tofile(gst.directory / "band.sigmf-data")
    gst.write("band.sigmf-meta", json.dumps({
        "global": {"core:datatype": "cu8", "core:sample_rate": rate, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": 100e6}], "annotations": []}))
    gst.example("correct-iq", "band.sigmf-meta")
    output = np.fromfile(gst.directory / "corrected.sigmf-data", np.complex64)
    assert output.size == length
    for first in range(length // 4, length, length // 4):
        part = slice(first, first + length // 4)
        assert max(measure_residuals(output[part], clean[part])) < -60


def test_a_weak_carrier_near_the_center_is_kept(gst):
    rate = 16000
    carrier = 1e-4 * make_tone(20, 3 * rate, rate)
    output = correct(gst, distort(carrier + 0.1 * make_tone(3100, 3 * rate, rate)), rate)
    gain = np.vdot(carrier[rate:], output[rate:]) / np.vdot(carrier[rate:], carrier[rate:])
    tone = make_tone(3100, 3 * rate, rate)[rate:]
    assert abs(gain / (np.vdot(tone, output[rate:]) / tone.size / 0.1) - 1) < 0.01


def test_a_weak_signal_under_a_large_offset(gst):
    clean = 1e-4 * make_tone(21e3, 50000, 250e3)
    output = correct(gst, distort(clean, offset=0.3 + 0.2j), 250e3)
    assert measure_residuals(output[25000:], clean[25000:])[0] < -60


@pytest.mark.parametrize("degrees", [0, 30])
def test_a_real_signal_loses_only_its_offset(gst, degrees):
    clean = 0.5 * make_tone(21e3, 50000, 250e3).real * np.exp(1j * np.radians(degrees))
    assert abs(correct(gst, clean + 0.1, 250e3) - clean)[25000:].max() < 1e-3


def test_with_both_disabled_the_samples_are_unchanged(gst, rng):
    signal = distort(make_noise(rng, 5000))
    output = correct(gst, signal, 48000, "dc=false imbalance=false")
    assert (output == signal.astype(np.complex64)).all()
