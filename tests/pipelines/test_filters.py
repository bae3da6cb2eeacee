# SPDX-License-Identifier: LGPL-2.1-or-later
"""gpufir and the filter bank against SciPy."""

import json

import numpy as np
import pytest
from conftest import error
from scipy import signal
from scipy.io import wavfile


def make_noise(rng, count, complex_=True):
    values = rng.uniform(-0.5, 0.5, (count, 2))
    return values.view(complex).ravel() if complex_ else values[:, 0]


def write_recording(gst, samples, rate):
    samples.astype(np.complex64).tofile(gst.directory / f"in_{rate}sps.cf32")
    return f"in_{rate}sps.cf32"


@pytest.mark.parametrize("complex_input", [False, True])
@pytest.mark.parametrize("length,complex_taps,decimation,frequency", [
    (31, False, 1, 0), (64, True, 6, 0), (4096, False, 1, 0), (900, True, 4, -7001.5)])
def test_the_full_convolution(gst, rng, complex_input, length, complex_taps, decimation, frequency):
    x, taps = make_noise(rng, 30011, complex_input), make_noise(rng, length, complex_taps)
    mixed = x * np.exp(-2j * np.pi * frequency / 48000 * np.arange(x.size)) if frequency else x
    expected = signal.fftconvolve(mixed, taps)[::decimation]
    actual = gst.read(f"{gst.source(x)} ! gpufir @ taps={gst.save('h.npy', taps)}"
                      f" decimation={decimation} frequency={frequency}",
                      np.complex64 if np.iscomplexobj(expected) else np.float32)
    assert error(actual, expected) < 1e-6


@pytest.mark.parametrize("count,length,decimation,block_size", [
    (9001, 2, 1, 0), (9001, 31, 4, 0), (9002, 64, 6, 0), (9000, 5, 1000, 0), (100, 700, 3, 0),
    (9001, 4000, 5, 0), (30001, 20000, 3, 64)])
def test_the_same_alignment(gst, rng, count, length, decimation, block_size):
    x, taps = make_noise(rng, count), make_noise(rng, length, False)
    actual = gst.read(f"{gst.source(x)} ! gpufir @ taps={gst.save('h.npy', taps)} alignment=same"
                      f" decimation={decimation} block-size={block_size}", np.complex64)
    expected = signal.convolve(x, taps, "same")[::decimation]
    assert actual.shape == expected.shape and error(actual, expected) < 1e-6


def test_a_designed_filter_neither_delays_nor_lengthens(cpu):
    time = np.arange(24000) / 48000
    passband = np.sin(2 * np.pi * 100 * time) * np.hanning(time.size)
    stopband = np.sin(2 * np.pi * 1000 * time) * np.hanning(time.size)
    actual = cpu.read(f"{cpu.source(passband + stopband)} ! gpufir cutoff=250 transition=50")
    assert actual.shape == passband.shape and abs(actual - passband).max() < 1e-4


@pytest.mark.parametrize("length,block_size", [(9, 0), (300, 4096), (20000, 128)])
def test_four_sets_on_stereo_are_a_matrix(gst, rng, length, block_size):
    x, taps = rng.standard_normal((9000, 2)), rng.standard_normal((length, 4))
    actual = gst.read(f"{gst.source(x)} ! gpufir @ taps={gst.save('h.npy', taps)}"
                      f" block-size={block_size} ! audio/x-raw,channels=2")
    from_left = signal.fftconvolve(x[:, :1], taps[:, :2], axes=0)
    from_right = signal.fftconvolve(x[:, 1:], taps[:, 2:], axes=0)
    assert error(actual, from_left + from_right) < 1e-6


@pytest.mark.parametrize("text,taps", [
    ("0.5\n-0.25\n1e-1\n", [.5, -.25, .1]),
    ("0.5, -0.25, 0.1", [.5, -.25, .1]),
    ("\ufeff# low-pass\r\ntap\r\n0,5\r\n-0,25\r\n\r\n0,1", [.5, -.25, .1]),
    ("real;imag\n0,5;1\n-0,25;0\n0;2\n", [.5 + 1j, -.25, 2j]),
], ids=range(4))
def test_taps_as_text(cpu, text, taps):
    line = f"{cpu.source(np.array([1 + 0j]))} ! gpufir taps={cpu.write('h.txt', text)} gain=2"
    assert np.allclose(cpu.read(line, np.complex64), 2 * np.array(taps))


def test_taps_for_each_channel(gst, rng):
    x, taps = rng.standard_normal((5000, 3)), rng.standard_normal((3, 200))
    for matrix in taps, taps.T:
        path = gst.save("h.npy", matrix)
        actual = gst.read(f"{gst.source(x)} ! gputranspose ! gpufir @ taps={path}")
        assert error(actual, signal.fftconvolve(x, taps.T, axes=0)) < 1e-6


@pytest.mark.parametrize("properties,cutoff,width,stop", [
    ("cutoff=6000", 6000, 2400, -80), ("cutoff=23000", 23000, 2000, -80),
    ("cutoff=1000 transition=100 attenuation=100", 1000, 100, -100)])
def test_a_designed_low_pass(cpu, properties, cutoff, width, stop):
    taps = cpu.read(f"{cpu.source(np.array([1.0]))} ! gpufir {properties} alignment=full")
    frequencies = np.arange(0, 24001, 10.0)
    gain_db = 20 * np.log10(abs(signal.freqz(taps.astype(float), worN=frequencies, fs=48000)[1])
                            + 1e-30)
    assert abs(gain_db[cutoff // 10] + 6.02) < 0.01
    assert abs(gain_db[frequencies <= cutoff - width / 2]).max() < 0.002
    assert gain_db[frequencies >= cutoff + width / 2].max() < stop


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize("decimation,properties,cutoff,width,stop", [
    (50, "", 432, 96, -80), (16, "cutoff=1000 transition=50 attenuation=100", 1000, 50, -100),
    (3, "cutoff=50 attenuation=60", 50, 20, -60), (25, "cutoff=950 transition=40", 950, 40, -80)])
def test_the_response_of_a_decimator(cpu, dtype, decimation, properties, cutoff, width, stop):
    """An impulse at each phase of the decimation gives one phase of the impulse response."""
    period = 12000
    x = np.zeros((decimation, period), dtype)
    x[np.arange(decimation), period // 2 - np.arange(decimation)] = 1
    actual = cpu.read(f"{cpu.source(x.ravel())} ! gpufir decimation={decimation} {properties}",
                      dtype)
    taps = actual.astype(complex).reshape(decimation, -1).T.ravel()
    frequencies = abs(np.fft.fftfreq(48000, 1 / 48000))
    response = np.fft.fft(np.roll(np.r_[taps, np.zeros(48000 - period)], -period // 2))
    assert abs(response[cutoff] - 0.5) < 10 ** (stop / 20)
    assert abs(response[frequencies <= cutoff - width / 2] - 1).max() < 2 * 10 ** (stop / 20)
    assert abs(response[frequencies >= cutoff + width / 2]).max() < 10 ** (stop / 20)


@pytest.mark.parametrize("layout,frequency", [("identity", 0), ("gputranspose", 3000)])
def test_stages_keep_channels_apart(gst, layout, frequency):
    time = np.arange(24000)[:, None] / 48000
    tones, envelope = np.array([50, 130, 210]), np.hanning(time.size)[:, None]
    x = np.cos(2 * np.pi * (tones + frequency) * time) * envelope
    expected = np.exp(2j * np.pi * tones * time) * envelope / 2 if frequency else x
    actual = gst.read(f"{gst.source(x)} ! {layout} ! gpufir @ decimation=50 transition=50"
                      f" frequency={frequency}", np.complex64 if frequency else np.float32)
    assert abs(actual.reshape(-1, 3) - expected[::50]).max() < 1e-4


def test_stages_exceed_the_tap_limit_of_one_filter(cpu):
    line = f"{cpu.source(np.ones(1000, complex))} ! gpufir decimation=400000"
    assert cpu.read(line, np.complex64) == pytest.approx([1000 * 0.9 / 400000], 1e-3)
    assert "exceeds the maximum" in cpu.fails(f"{line} alignment=full ! fakesink")


def test_decimation_alone_does_not_alias(cpu):
    tones = np.exp(2j * np.pi * np.arange(48000)[:, None] * np.array([2000, 3000]) / 48000).sum(1)
    actual = cpu.read(f"{cpu.source(tones)} ! gpufir decimation=8", np.complex64)
    assert abs(abs(actual[200:-200]) - 1).max() < 2e-4


@pytest.mark.parametrize("channels", [1, 2])
def test_the_reverb_example(gst, rng, channels):
    dry = np.int16(rng.uniform(-9000, 9000, (96000, channels)))
    response = rng.standard_normal((240000, 2)) * np.exp(-np.arange(240000) / 48000)[:, None] / 100
    wavfile.write(gst.directory / "dry.wav", 48000, dry)
    wavfile.write(gst.directory / "hall.wav", 48000, np.float32(response))
    gst.example("reverb", "dry.wav", "hall.wav")
    actual = wavfile.read(gst.directory / "reverb.wav")[1]
    expected = signal.fftconvolve(dry / 32768, response, axes=0)
    assert actual.shape == expected.shape and abs(actual - expected).max() < 1e-5
    assert error(actual, expected) < 1e-6 and error(actual[-9600:], expected[-9600:]) < 1e-5


@pytest.mark.parametrize("file_rate,rate,channels,alignment", [
    (44100, 48000, 4, "full"), (96000, 44100, 1, "full"), (44101, 96000, 2, "same"),
    (192000, 8000, 2, "full")])
def test_a_response_at_another_rate(cpu, rng, file_rate, rate, channels, alignment):
    """The response starts with its direct sound, and the comparison includes the phase."""
    taps = rng.standard_normal((2000, channels)) * np.exp(-np.arange(2000) / 900)[:, None] / 40
    taps[0] = 1
    wavfile.write(cpu.directory / "ir.wav", file_rate, np.float32(taps))
    impulse = np.eye(1, 6000, 3000).ravel()
    actual = cpu.read(f"{cpu.source(impulse, rate)} ! gpufir taps=ir.wav alignment={alignment}")
    actual = actual.reshape(-1, channels)
    frequencies = np.linspace(0, 0.455 * min(file_rate, rate), 101)

    def get_response(values, origin, sample_rate):
        time = (np.arange(len(values)) - origin) / sample_rate
        return np.exp(-2j * np.pi * np.outer(frequencies, time)) @ values

    expected = get_response(taps, 999 if alignment == "same" else 0, file_rate)
    assert abs(get_response(actual, 3000, rate) - expected).max() < 1e-4
    tail_seconds = (len(actual) - impulse.size) / rate
    assert tail_seconds == 0 if alignment == "same" else 0 < tail_seconds - 2000 / file_rate < 0.02


@pytest.mark.parametrize("complex_input", [False, True])
def test_the_welch_example(gst, rng, complex_input):
    x = make_noise(rng, 100000, complex_input) + np.cos(np.arange(100000)) + 0.3
    if complex_input:
        name = write_recording(gst, x, 250000)
    else:
        wavfile.write(gst.directory / (name := "in.wav"), 250000, np.float32(x))
    gst.example("welch", name)
    actual = np.loadtxt(gst.directory / "psd.csv", delimiter=",", skiprows=1)
    frequencies, density = signal.welch(x, 250000, nperseg=1024, return_onesided=not complex_input)
    order = np.argsort(frequencies)
    assert np.allclose(actual[:, 1], frequencies[order])
    assert np.allclose(actual[:, 2], density[order], 1e-4, 0)


def make_prototype(size, taps):
    return signal.get_window("hann", size * taps) * np.sinc(np.arange(size * taps) / size
                                                            - taps / 2)


@pytest.mark.parametrize("size,hop,complex_input",
                         [(64, 64, True), (50, 21, True), (128, 300, False)])
def test_each_bin_of_a_bank_is_a_mixer_and_a_filter(gst, rng, size, hop, complex_input):
    x = np.stack([make_noise(rng, 40 * hop + 4 * size + 1, complex_input) for _ in range(2)], 1)
    actual = gst.arrays(f"{gst.source(x)} ! gpufft @ size={size} hop={hop} taps-per-bin=4")
    assert actual.shape == (41 + (hop <= 4 * size), 2, 1, size if complex_input else size // 2 + 1)
    prototype = make_prototype(size, 4)
    for k in 0, 7, size // 2:
        mixed = x[:, 1] * np.exp(-2j * np.pi * k * np.arange(len(x)) / size)
        expected = np.correlate(np.r_[mixed, np.zeros(hop)], prototype / prototype.sum())[::hop]
        assert error(actual[:, 1, 0, k], expected[:len(actual)]) < 1e-6


@pytest.mark.parametrize("window, norm, gain", [
    ("hann", "auto", 1), ("rectangular scaling=density", "auto", 1), ("flattop", "unity", 1),
    ("hann", "backward", make_prototype(16, 2).sum()),
    ("hann", "forward", make_prototype(16, 2).sum() / 16)])
def test_the_gain_of_a_bank(cpu, window, norm, gain):
    source = cpu.source(np.exp(2j * np.pi * 3 / 16 * np.arange(64)))
    bins = cpu.arrays(f"{source} ! gpufft @ size=16 taps-per-bin=2 window={window} norm={norm}")
    np.testing.assert_allclose(bins[:, 0, 0, 3], gain, 1e-6)


def test_a_bank_leaks_little_and_keeps_its_scales(gst, rng):
    source = gst.source(np.exp(2j * np.pi * 10.3 / 256 * np.arange(25600)))
    bins_db = gst.arrays(f"{source} ! gpufft @ size=256 taps-per-bin=8 output=db average=0").ravel()
    assert abs(bins_db[10]) < 0.5 and np.delete(bins_db, [10, 11]).max() < -75
    source = gst.source(rng.standard_normal(1 << 19), 1000)
    density = gst.arrays(f"{source} ! gpufft @ size=256 taps-per-bin=8 output=power average=0"
                         " scaling=density")
    assert abs(density.ravel()[1:-1].mean() / 0.002 - 1) < 0.01


def test_the_channelizer_example(gst):
    time = np.arange(64 * 500) / 640000
    x = 0.5 * np.exp(2j * np.pi * -119000 * time) + 0.01 * np.exp(2j * np.pi * 50500 * time)
    gst.example("channelise", write_recording(gst, x, 640000))
    meta = json.loads((gst.directory / "channels.sigmf-meta").read_text())["global"]
    assert (meta["core:num_channels"], meta["core:sample_rate"]) == (64, 10000)
    actual = np.fromfile(gst.directory / "channels.sigmf-data", np.complex64).reshape(-1, 64)
    for channel, amplitude, offset in (20, 0.5, 1000), (37, 0.01, 500):
        expected = amplitude * np.exp(2j * np.pi * offset * (np.arange(len(actual)) + 6) / 10000)
        assert error(actual[:, channel], expected) < 2e-3
    assert abs(np.delete(actual, [20, 37], 1)).max() < 0.5e-3


@pytest.mark.parametrize("properties", ["", "frequency=0"])
@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_the_defaults_copy_the_input(cpu, rng, properties, dtype):
    x = make_noise(rng, 1000, dtype == np.complex64).astype(dtype)
    assert np.array_equal(cpu.read(f"{cpu.source(x)} ! gpufir {properties}", dtype), x)


@pytest.mark.parametrize("elements,caps,value_count", [
    ("gpufir cutoff=2000", "audio/x-raw,rate=48000", None),
    ("gpufir decimation=4", "audio/x-raw,rate=8000,channels=2", None),
    ("gpufir", "audio/x-raw,channels=3,rate={12000,16000}", 3000),
    ("gpufir taps=stereo.txt", "audio/x-raw,channels=2", 2004),
    ("audio/x-raw,channels=1 ! gpufir taps=stereo.txt", "audio/x-raw,channels=2", 2004),
    ("audio/x-raw,rate=44100 ! audioresample ! gpufir", "audio/x-raw,rate=48000", None),
    ("gpufir frequency=10 decimation=2", "application/x-iq,rate=48e3,channels=2", None),
    ("gpufir frequency=0 ! iqdemod mode=usb", "audio/x-raw,rate=48000,channels=2", 2000),
])
def test_downstream_caps_reach_the_source(cpu, elements, caps, value_count):
    cpu.write("stereo.txt", "1 0\n0 1\n1 1\n")
    actual = cpu.read(f"audiotestsrc num-buffers=1 samplesperbuffer=1000 ! {elements} ! {caps}")
    assert actual.any() and value_count in (None, actual.size)


@pytest.mark.parametrize("elements", [
    "iqdemod", "gpufir frequency=1 ! iqdemod ! audio/x-raw,rate=48000",
    "gpufir taps=taps.txt ! iqdemod ! audio/x-raw,channels=1",
    "gpufir ! application/x-iq,channels=[1,2]", "iqdemod ! audio/x-raw,channels={1,2}"])
def test_iq_caps_need_no_channel_count(cpu, elements):
    cpu.write("taps.txt", "1")
    assert cpu.read("fakesrc num-buffers=1 sizetype=fixed sizemax=8000 filltype=zero"
                    f" ! application/x-iq,format=CF32,rate=48e3 ! {elements}").size in (1000, 2000)


@pytest.mark.parametrize("element,message", [
    ("gpufir cutoff=30000", "below half the rate, 24000 Hz"),
    ("gpufir cutoff=0.001", "exceeds the maximum of 16777216: increase transition"),
    ("gpufir frequency=100e6", "Invalid frequency=100000000: it is an offset"),
    ("gpufir decimation=7", "decimation must divide 48000"),
    ("gpufir taps=slow.wav", "slow.wav: resampled from rate=20 to rate=48000, it has"),
    ("gpufir taps=ir.wav cutoff=5", "either taps or cutoff"),
    ("gpufir taps=nan.txt", "nan.txt: tap 2 is not a finite number"),
    ("gpufir taps=numbered.csv", 'the header says "n,h"'),
    ("gpufft taps-per-bin=4 ! gpufft direction=inverse", "cannot be inverted"),
    ("gpufft norm=unity", "norm=unity is for a filter bank"),
    ("gpufft taps-per-bin=4 detrend=true", "without detrend"),
    ("gpufft taps-per-bin=1024 size=1000000", "at most 2^26 taps"),
    ("gpufir frequency=1 ! iqdemod mode=usb bandwidth=0.001", "bandwidth=0.001 at rate=48000"),
])
def test_errors(cpu, element, message):
    wavfile.write(cpu.directory / "ir.wav", 44100, np.ones(9, np.int16))
    wavfile.write(cpu.directory / "slow.wav", 20, np.ones(8000, np.int16))
    cpu.write("nan.txt", "1\nnan\n")
    cpu.write("numbered.csv", "n,h\n0,0.5\n1,0.5\n")
    assert message in cpu.fails(f"{cpu.source(np.zeros(9999))} ! {element} ! fakesink")
