# SPDX-License-Identifier: LGPL-2.1-or-later
"""gpuresample and iqchannelizer against SciPy and exact signals, in double precision."""

import re
from fractions import Fraction

import numpy as np
import pytest
from conftest import error
from scipy import signal

PEER_RATES = [(2400000, 250000), (2048000, 48000), (2400000, 2000000), (44100, 48000)]


def to_decibels(values):
    return 20 * np.log10(abs(values) + 1e-30)


def make_tones(frequencies, rate, count):
    return np.exp(2j * np.pi * np.outer(np.arange(count) / rate, frequencies))


def measure_tones(samples, frequencies, rate):
    """The complex amplitude of one tone in each column, and the RMS of everything else."""
    middle = slice(len(samples) // 4, 3 * len(samples) // 4)
    tones = make_tones(frequencies, rate, len(samples))[middle]
    gains = (samples[middle] * tones.conj()).mean(0)
    return gains, np.sqrt((abs(samples[middle] - gains * tones) ** 2).mean(0))


@pytest.mark.parametrize("input_rate,rate", [*PEER_RATES, (48000, 48001), (1e6, 1e5 / 3)])
def test_the_resampler_is_flat_and_free_of_aliases(cpu, input_rate, rate):
    nyquist = min(input_rate, rate) / 2
    passband = np.linspace(-0.9, 0.9, 21) * nyquist
    stopband = nyquist + np.linspace(0, 1, 20) ** 4 * (input_rate / 2 - nyquist)
    frequencies = np.concatenate([passband, stopband] if rate < input_rate else [passband])
    count = round(400 * input_rate / nyquist)
    actual = cpu.read(f"{cpu.source(make_tones(frequencies, input_rate, count), input_rate)}"
                      f" ! gpuresample rate={rate}", np.complex64).reshape(-1, frequencies.size)
    gains, residuals = measure_tones(actual[:, :21], passband, rate)
    assert abs(to_decibels(gains)).max() < 0.01 and abs(np.angle(gains)).max() < 1e-5
    assert to_decibels(residuals).max() < -96
    assert to_decibels(actual[len(actual) // 4:-len(actual) // 4, 21:]).max(initial=-300) < -96


@pytest.mark.parametrize("is_iq", [False, True])
@pytest.mark.parametrize("input_rate,rate", [(2048000, 48000), (44100, 48000), (8000, 8009)])
def test_the_duration_and_an_impulse_keep_their_times(gst, input_rate, rate, is_iq):
    count = input_rate // 10 + 7
    samples = np.zeros(count, complex if is_iq else float)
    samples[count // 3] = 1
    actual = gst.read(f"{gst.source(samples, input_rate)} ! gpuresample @ rate={rate}",
                      np.complex64 if is_iq else np.float32).real
    assert actual.size == -(-count * rate // input_rate)
    energy = actual.astype(float) ** 2
    assert abs(np.average(np.arange(actual.size), weights=energy)
               - count // 3 * rate / input_rate) < 0.02
    assert abs(np.average(np.arange(actual.size), weights=actual)
               - count // 3 * rate / input_rate) < 1e-3
    assert actual.sum() == pytest.approx(rate / input_rate, 1e-4)


@pytest.mark.parametrize("source_caps", [
    "format=S16LE,channels=2", "format=F64LE,channels=3,layout=non-interleaved",
    "format=S24LE,channels=20"])
def test_any_audio_layout_gives_the_same_tone(cpu, source_caps):
    channels = int(re.search(r"channels=(\d+)", source_caps)[1])
    actual = cpu.read("audiotestsrc num-buffers=9 samplesperbuffer=441 freq=5000 volume=0.5"
                      f" ! audio/x-raw,rate=44100,{source_caps} ! gpuresample"
                      " ! audio/x-raw,rate=16000").reshape(1440, channels)
    # The source's first sample is one step into the sine.
    expected = 0.5 * np.sin(2 * np.pi * 5000 * (np.arange(1440) / 16000 + 1 / 44100))
    assert abs(actual - expected[:, None])[80:-80].max() < 1e-4


@pytest.mark.parametrize("downstream,rate", [
    ("audio/x-raw", 44100), ("audio/x-raw,rate=[8000,22050]", 22050),
    ("audio/x-raw,rate={8000,48000,96000}", 48000)])
def test_the_rate_is_the_nearest_that_downstream_accepts(cpu, rng, downstream, rate):
    samples = rng.standard_normal(4410).astype(np.float32)
    actual = cpu.read(f"{cpu.source(samples, 44100)} ! gpuresample ! {downstream}")
    assert actual.size == rate // 10 and (rate != 44100 or np.array_equal(actual, samples))


def select_channels(samples, frequencies, input_rate, rate):
    """Mixes, filters and resamples in doubles, with a filter sharper than the element's."""
    ratio = Fraction(rate, input_rate)
    filter_rate = input_rate * ratio.numerator
    length, beta = signal.kaiserord(100, 2 * 4000 / filter_rate)
    taps = signal.firwin(length | 1, 8500, window=("kaiser", beta), fs=filter_rate)
    for frequency in frequencies:
        mixed = samples * np.exp(-2j * np.pi * frequency / input_rate * np.arange(samples.size))
        yield signal.resample_poly(mixed, ratio.numerator, ratio.denominator, window=taps)


def make_band(rng, frequencies, input_rate, count, is_iq):
    """Noise that fills the 12.5 kHz around each frequency, and fades in and out."""
    bins = np.fft.fftfreq(count, 1 / input_rate)
    spectrum = np.zeros(count, complex)
    for frequency in frequencies:
        inside = abs(bins - frequency) < 6000
        spectrum[inside] = np.exp(2j * np.pi * rng.random(inside.sum()))
    samples = np.fft.ifft(spectrum) * signal.windows.blackmanharris(count)
    return (samples if is_iq else samples.real) / abs(samples).max()


@pytest.mark.parametrize("input_rate,rate,channel_count,is_iq", [
    (6000000, 25000, 256, True), (2048000, 22050, 5, True), (2400000, 48000, 1, True),
    (192000, 24000, 3, False)])
def test_channels_match_a_reference(gst, rng, input_rate, rate, channel_count, is_iq):
    low, high = -input_rate / 2 * is_iq + 15000, input_rate / 2 - 15000
    slack = high - low - 20000 * (channel_count - 1)
    frequencies = rng.permutation(
        low + np.sort(rng.uniform(0, slack, channel_count)) + 20000 * np.arange(channel_count))
    samples = make_band(rng, frequencies, input_rate, input_rate // 70, is_iq)
    actual = gst.read(f"{gst.source(samples, input_rate)} ! iqchannelizer @ rate={rate}"
                      f" frequencies={','.join(map(str, frequencies))}",
                      np.complex64).reshape(-1, channel_count)
    step = 1 if gst.backend == "cpu" else 7
    references = select_channels(samples, frequencies[::step], input_rate, rate)
    for channel, expected in zip(actual.T[::step], references, strict=True):
        gain = np.vdot(expected, channel) / np.vdot(expected, expected)
        assert abs(to_decibels(gain)) < 0.01 and error(channel, expected) < 5e-4


@pytest.mark.parametrize("input_rate,rate,channel_count", [
    (20e6, 20000, 256), (2.4e6, 18750, 32), (2.048e6, 20480, 1)])
@pytest.mark.parametrize("offset", [-12500, 12500, 8750, -6250, 6250])
def test_band_edges_and_adjacent_channels(cpu, rng, input_rate, rate, channel_count, offset):
    count = round(input_rate / 50)
    spacing = input_rate / channel_count
    slots = np.arange(channel_count) - channel_count / 2 + rng.uniform(0.4, 0.6, channel_count)
    # The tones are on a grid of 50 Hz, so that one inverse FFT makes them all.
    tones = np.round(slots * spacing / 50) * 50
    spectrum = np.zeros(count, complex)
    spectrum[(tones / 50).astype(int)] = np.exp(2j * np.pi * rng.random(channel_count))
    actual = cpu.read(f"{cpu.source(np.fft.ifft(spectrum, norm='forward'), input_rate)}"
                      f" ! iqchannelizer frequencies={','.join(map(str, tones - offset))}",
                      np.complex64).reshape(-1, channel_count)
    gains, _ = measure_tones(actual, [offset] * channel_count, rate)
    assert len(actual) == np.ceil(rate / 50)
    if abs(offset) == 6250:
        assert abs(to_decibels(gains)).max() < 0.01
    else:
        assert to_decibels(actual[len(actual) // 4:-len(actual) // 4]).max() < -80


def test_an_adjacent_fm_transmission_is_rejected(cpu):
    time = np.arange(25600) / 256000
    samples = np.exp(2j * np.pi * 12500 * time + 2.5j * np.sin(2 * np.pi * 1000 * time))
    actual = cpu.read(f"{cpu.source(samples, 256000)} ! iqchannelizer frequencies=0,25000",
                      np.complex64).reshape(-1, 2)
    assert to_decibels(actual[100:-100].std(0)).max() < -38


IQ_SOURCE = ("fakesrc num-buffers=2 sizetype=fixed sizemax=40000 filltype=zero"
             " ! iqparse format=cs8 rate=2.048e6 center-frequency=446e6")


@pytest.mark.parametrize("text,expected", [
    ("", [446e6]), ("446.1e6", [446.1e6]), (" 446100000 , 4.459E8,", [446.1e6, 445.9e6]),
    ("446e6;446.1e6\r\n446.2e6", [446e6, 446.1e6, 446.2e6]),
    ("446.00625e6:446.19375e6:12.5e3", 446.00625e6 + 12500 * np.arange(16)),
    ("446e6:446.025e6:8333.3333333334", 446e6 + 25000 / 3 * np.arange(4)),
    ("446.02e6:446e6:15e3,445e6", [446.02e6, 446.005e6, 445e6])])
def test_frequency_lists(cpu, text, expected):
    log = cpu.ok(f"-v {IQ_SOURCE} ! iqchannelizer frequencies='\"{text}\"' ! fakesink")
    caps = re.search(r"iqchannelizer0.GstPad:src: caps = (.*)", log)[1]
    listed = re.search(r"channel-frequencies=\(double\)<(.*?)>", caps)
    listed = listed or re.search(r"center-frequency=\(double\)([^,]*)", caps)
    assert [float(value) for value in listed[1].split(",")] == pytest.approx(expected, abs=1e-3)
    assert "rate=(double)20480" in caps and "bandwidth=(double)12500" in caps


@pytest.mark.parametrize("element,message", [
    ("iqchannelizer frequencies=446e6,447.1e6",
     "447100000 Hz, is outside the input's band of 444976000 to 447024000 Hz"),
    ("iqchannelizer frequencies=446.1MHz", 'Invalid entry "446.1MHz" in frequencies'),
    ("iqchannelizer frequencies=446e6:447e6", "first:last:step"),
    ("iqchannelizer frequencies=446e6:447e6:0", "a step above 0"),
    ("iqchannelizer frequencies=nan", "Invalid entry"),
    ("iqchannelizer frequencies=446e6:447e6:1e-9", "exceeds the maximum of 65536"),
    ("iqchannelizer rate=12500", "a rate of at least 13750 Hz, but the output has rate=12500"),
    ("iqchannelizer bandwidth=2e6", "but the input has rate=2048000"),
    ("iqchannelizer frequencies=446e6,446.1e6 block-size=1", "allow longer blocks"),
    ("iqchannelizer frequencies=446e6,446.1e6 ! iqchannelizer", "dspconvert select=0"),
    ("gpuresample rate=1e12", "their ratio must be")])
def test_invalid_settings_are_named(cpu, element, message):
    assert message in cpu.fails(f"{IQ_SOURCE} ! {element} ! fakesink")
