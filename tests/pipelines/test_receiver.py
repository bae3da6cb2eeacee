# SPDX-License-Identifier: LGPL-2.1-or-later
"""iqdemod against the signals that modulate its input."""

import re

import numpy as np
import pytest
from conftest import error
from scipy import signal
from scipy.io import wavfile
from test_filters import make_noise, write_recording

CTCSS_TONES = np.array([
    67.0, 69.3, 71.9, 74.4, 77.0, 79.7, 82.5, 85.4, 88.5, 91.5, 94.8, 97.4, 100.0, 103.5, 107.2,
    110.9, 114.8, 118.8, 123.0, 127.3, 131.8, 136.5, 141.3, 146.2, 151.4, 156.7, 159.8, 162.2,
    165.5, 167.9, 171.3, 173.8, 177.3, 179.9, 183.5, 186.2, 189.9, 192.8, 196.6, 199.5, 203.5,
    206.5, 210.7, 218.1, 225.7, 229.1, 233.6, 241.8, 250.3, 254.1])


def fit_tone(audio, rate, frequency):
    """The complex amplitude of a tone, and its SINAD in dB, excluding 100 ms at each end."""
    time = (np.arange(len(audio)) / rate)[rate // 10:-rate // 10]
    audio = audio[rate // 10:-rate // 10]
    basis = np.c_[np.cos(2 * np.pi * frequency * time), -np.sin(2 * np.pi * frequency * time)]
    components = np.linalg.lstsq(basis, audio, rcond=None)[0]
    return complex(*components), -20 * np.log10(error(audio, basis @ components))


def modulate_fm(time, offset, deviation, tone):
    return np.exp(2j * np.pi * offset * time + 1j * deviation / tone
                  * np.sin(2 * np.pi * tone * time))


def test_the_fm_example_beside_a_stronger_neighbor(gst, rng):
    time = np.arange(1200000) / 2.4e6
    x = 0.05 * modulate_fm(time, 300e3, 75e3, 1000) + 0.5 * modulate_fm(time, 500e3, 75e3, 1700)
    x += 1e-3 * make_noise(rng, time.size)
    gst.example("fm-receiver", write_recording(gst, x, 2400000), 300e3)
    rate, audio = wavfile.read(gst.directory / "fm.wav")
    amplitude, sinad = fit_tone(audio, rate, 1000)
    assert (rate, audio.size) == (48000, 24000) and sinad >= 50
    assert abs(amplitude - 1 / (1 + 2j * np.pi * 1000 * 75e-6)) < 0.02


@pytest.mark.parametrize("properties,rate,audio_rate,tone,gain", [
    ("wbfm deemphasis=50", 250000, 48000, 12000, 0.2 / abs(1 + 2j * np.pi * 12000 * 50e-6)),
    ("wbfm deemphasis=0 deviation=30e3", 2048000, 48000, 5000, 0.5),
    ("nbfm audio-rate=8000", 96000, 8000, 1000, 0.6),
    ("am", 192000, 48000, 100, 0.4),
    ("am", 12000, 48000, 3000, 0.4),
    ("am audio-rate=11025", 48000, 11025, 1010, 0.4),
    ("sam audio-rate=22050", 1024000, 22050, 310, 0.4),
    ("usb", 240000, 48000, 700, 0.25),
    ("lsb", 8000, 48000, 2500, 0.125),
    ("cw", 96000, 48000, 700, 0.25),
    ("cw pitch=1000 audio-rate=8000", 1000, 8000, 1000, 0.25),
])
def test_modes(gst, properties, rate, audio_rate, tone, gain):
    time = np.arange(rate // 2) / rate
    phasor = np.exp(2j * np.pi * tone * time)
    am = 0.01j * (1 + 0.4 * phasor.real) * np.exp(2j * np.pi * 40 * time)
    x = {"wb": modulate_fm(time, 0, 15e3, tone), "nb": modulate_fm(time, 0, 3e3, tone)
         + np.exp(2j * np.pi * 25e3 * time),
         "am": am, "sa": am, "cw": 0.25 + (rate > 1000) * phasor,
         }.get(properties[:2], 0.25 * phasor + 0.125 / phasor)
    source = gst.source(np.c_[x, 0 * x], rate)
    actual = gst.read(f"{source} ! iqdemod @ mode={properties}").reshape(-1, 2)
    amplitude, sinad = fit_tone(actual[:, 0], audio_rate, tone)
    assert len(actual) == -(-audio_rate // 2) and not actual[:, 1].any()
    assert abs(abs(amplitude) / gain - 1) < 0.01 and sinad > 60


def modulate_tones(time, *tones):
    """FM by the sum of (deviation, frequency, phase) cosines, integrated exactly."""
    return np.exp(1j * sum(deviation / frequency * np.sin(2 * np.pi * frequency * time + phase)
                           for deviation, frequency, phase in tones))


def modulate_stereo(time, left, right, pilot=19000):
    """Broadcast FM of one (amplitude, frequency) tone in each channel, as ITU-R BS.450 defines it:
    the pilot and the subcarrier are sines that rise through zero together."""
    tones = [(6750, pilot, 1 - np.pi / 2)]
    for sign, (amplitude, frequency) in (1, left), (-1, right):
        deviation = 67500 * amplitude / 2
        tones += [(deviation, frequency, 0)]
        tones += [(sign * deviation / 2, 2 * pilot + offset, 2 - np.pi / 2)
                  for offset in (frequency, -frequency)]
    return modulate_tones(time, *tones)


def read_audio(gst, x, rate, properties, channels=1):
    return gst.read(f"{gst.source(x, rate)} ! iqdemod @ {properties}").reshape(-1, channels)


def test_the_stereo_example(gst, rng):
    time = np.arange(720000) / 2.4e6
    x = modulate_stereo(time, (0.5, 1000), (0.5, 2500)) * np.exp(2j * np.pi * -400e3 * time)
    gst.example("fm-stereo", write_recording(gst, x + 1e-3 * make_noise(rng, time.size), 2400000),
                -400e3, 50)
    rate, audio = wavfile.read(gst.directory / "stereo.wav")
    assert (rate, audio.shape) == (48000, (14400, 2))
    for channel, tone in enumerate([1000, 2500]):
        own, other = (abs(fit_tone(audio[:, c], rate, tone)[0]) for c in (channel, 1 - channel))
        assert own == pytest.approx(0.45 / abs(1 + 2j * np.pi * tone * 50e-6), rel=0.01)
        assert 20 * np.log10(own / other) >= 45


@pytest.mark.parametrize("rate,pilot,tone,deemphasis", [
    (240000, 19000, 1000, 0), (250000, 19004, 1000, 75), (1024000, 18996, 1000, 50),
    (2400000, 19000, 1000, 75), (384000, 19000, 10000, 50)])
def test_stereo_separation_at_full_deviation(gst, rate, pilot, tone, deemphasis):
    """The second station has no pilot, and the first must not lend it one."""
    time = np.arange(rate * 3 // 10) / rate
    x = np.c_[modulate_stereo(time, (1, tone), (0, tone), pilot),
              modulate_tones(time, (30e3, tone, 0), (10e3, 38e3 + tone, 0))]
    audio = read_audio(gst, x, rate, f"stereo=true deemphasis={deemphasis}", 4)
    left, right = (abs(fit_tone(audio[:, c], 48000, tone)[0]) for c in (0, 1))
    assert left == pytest.approx(0.9 / abs(1 + 2e-6j * np.pi * tone * deemphasis), rel=0.01)
    assert 20 * np.log10(left / right) >= 45
    assert abs(audio[:, 0] * np.hanning(14400) @ modulate_fm(np.arange(14400) / 48000, pilot, 0, 1)
               ) / 3600 < 1e-5
    assert audio[:, 2].any() and np.array_equal(audio[:, 2], audio[:, 3])


def test_stereo_follows_the_pilot(cpu):
    time = np.arange(144000) / 240000
    x = np.where(time < 0.3, modulate_stereo(time, (1, 1000), (0, 1000)),
                 modulate_tones(time, (30e3, 1000, 0)))
    audio = read_audio(cpu, x, 240000, "stereo=true", 2)
    assert len(audio) == 28800 and abs(audio[1000:13500, 1]).max() < 0.01
    assert np.array_equal(audio[15000:, 0], audio[15000:, 1])


@pytest.mark.parametrize("properties,rate,deviation,tone,low,high", [
    ("mode=nbfm audio-rate=48000", 96000, 1000, 4800, -0.3, 0),
    ("mode=nbfm audio-rate=25000", 18000, 1000, 4800, -0.3, 0.1),
    ("mode=nbfm audio-rate=25000 bandwidth=12500", 25000, 1000, 4800, -0.7, 0),
    ("mode=nbfm audio-rate=48000 audio-bandwidth=3000", 48000, 1000, 3000, -0.1, 0),
    ("mode=nbfm audio-rate=48000 audio-bandwidth=3000", 48000, 1000, 3800, -200, -80),
    ("mode=mpx audio-rate=171000", 1024000, 3000, 57000, -0.1, 0.1),
    ("mode=mpx audio-rate=240000", 240000, 3000, 57000, -0.1, 0.1),
])
def test_the_audio_response_in_db(cpu, properties, rate, deviation, tone, low, high):
    x = modulate_fm(np.arange(rate * 3 // 10) / rate, 0, deviation, tone)
    audio = read_audio(cpu, x, rate, f"{properties} deviation={deviation}")[:, 0]
    amplitude = fit_tone(audio, int(re.search(r"rate=(\d+)", properties)[1]), tone)[0]
    assert low < 20 * np.log10(abs(amplitude)) < high


@pytest.mark.parametrize("rate,elements,audio_rate", [
    (1024000, "audio-rate=22050", 22050), (2.4e6 / 7, "", 48000),
    (250000, "! audio/x-raw,rate=50000", 50000), (250000, "! audio/x-raw,rate=[1,16000]", 16000),
    (12500, "audio-rate=44100", 44100), (250000, "! audioconvert ! audio/x-raw,rate=8000", 8000),
    (250000, "mode=mpx", 192000), (250000, "stereo=true ! audio/x-raw,channels=2", 48000)])
def test_the_output_rate_is_exact(cpu, rate, elements, audio_rate):
    log = cpu.ok(f"-v {cpu.source(np.ones(100000, complex), rate)} ! iqdemod mode=nbfm {elements}"
                 " ! wavenc ! filesink location=out.wav")
    actual_rate, audio = wavfile.read(cpu.directory / "out.wav")
    assert actual_rate == audio_rate and abs(len(audio) - 100000 / rate * audio_rate) <= 1
    assert re.search(rf"iqdemod0.GstPad:src: caps.*rate=\(int\){audio_rate}\b", log)


def test_the_magnitude_is_unfiltered_at_the_input_rate(gst, rng):
    values = rng.integers(-32768, 32768, (3000, 3, 2)).astype(np.int16)
    actual = gst.read(f"filesrc location={gst.write('in.raw', values.tobytes())} ! iqparse"
                      " format=cs16 rate=2e6 channels=3"
                      " ! iqdemod @ mode=magnitude audio-rate=2000000")
    assert error(actual, np.hypot(*np.moveaxis(values / 32768, 2, 0))) < 1e-6


def test_a_band_limited_input_is_not_filtered_again(cpu):
    """A carrier outside the channel shows whether the channel filter runs."""
    x = 1 + 2 * modulate_fm(np.arange(4800) / 48000, 15000, 0, 1)
    for bandwidth, offset in (12500, 15000), (40000, 0):
        audio = cpu.read(f"{cpu.source(x)} ! capssetter"
                         f" caps=application/x-iq,bandwidth={bandwidth}.0 ! iqdemod mode=nbfm")
        assert audio[800:4000].mean() == pytest.approx(offset / 5000, abs=1e-3)


@pytest.mark.parametrize("offset", [0, 130])
def test_sam_is_linear_where_the_carrier_fades(gst, offset):
    time = np.arange(16000) / 32000
    x = (1 + 1.6 * np.cos(2 * np.pi * 600 * time)) * np.exp(2j * np.pi * offset * time + 1j)
    envelope, synchronous = (fit_tone(read_audio(gst, 0.01 * x, 32000, f"mode={mode}")[:, 0],
                                      48000, 600) for mode in ("am", "sam"))
    assert envelope[1] < 20 and synchronous[1] > 50 and abs(synchronous[0] - 1) < 0.01


@pytest.mark.parametrize("mode", ["nbfm", "am", "sam", "usb"])
def test_the_squelch_passes_only_the_transmission(gst, rng, mode):
    """Each of 18 channels has its own start, and a level from 10 to 61 dB above the threshold."""
    time = np.arange(24000)[:, None] / 48000
    starts, levels = 0.1 + 0.00313 * np.arange(18), 10 ** (np.arange(-60, -6, 3) / 20)
    cosine = np.cos(2 * np.pi * 800 * time)
    transmission = {"nbfm": modulate_fm(time, 0, 2500, 800), "usb": modulate_fm(time, 800, 0, 1)
                    }.get(mode, 1 + 0.5 * cosine)
    x = levels * transmission * (abs(time - starts - 0.1) < 0.1)
    x = x + 1e-4 * make_noise(rng, x.size).reshape(x.shape)
    audio = read_audio(gst, x, 48000, f"mode={mode} squelch=-70", 18)
    audio = audio / (2 * levels if mode == "usb" else 1)
    distance = abs(time - starts - 0.1) - 0.1
    assert abs(audio[distance > (0.025 if mode == "usb" else 0.002)]).max() < 1e-6
    assert abs(audio - 0.5 * cosine)[distance < -0.015].max() < 0.08
    assert abs(audio).max() < 0.58 and abs(audio[:, 9:]).max() < (0.55 if mode == "usb" else 0.51)


@pytest.mark.parametrize("mode", ["am", "sam"])
def test_am_needs_no_squelch_to_fade_in_and_out(cpu, mode):
    time = np.arange(24000) / 48000
    cosine = 0.5 * np.cos(2 * np.pi * 400 * time)
    is_off = abs(time - 0.25) < 0.05
    audio = read_audio(cpu, 0.1j * (1 + cosine) * ~is_off, 48000, f"mode={mode}")[:, 0]
    assert abs(audio).max() < 0.51 and abs(audio[is_off]).max() < 1e-4
    assert abs(audio - cosine)[800:8800].max() < 2e-3 and abs(audio[[0, -1]]).max() < 1e-4


@pytest.mark.parametrize("tone", [67.0, 159.8, 254.1])
def test_ctcss_opens_for_one_standard_tone(gst, rng, tone):
    """The last three channels have the tone 0.3% off, no tone, and no carrier. The SNR is 17 dB."""
    time = np.arange(16000)[:, None] / 16000
    tones = np.r_[CTCSS_TONES, 1.003 * tone, 1, 1]
    x = modulate_tones(time, (400 * (tones > 1), tones, 0), (2000, 1000, 0))
    x = x * (abs(time - 0.5) < 0.4) * (np.arange(53) < 52)
    x = x + rng.normal(0, 0.1, (16000, 106)).view(complex)
    audio = read_audio(gst, x, 16000, f"mode=nbfm audio-rate=16000 ctcss={tone}", 53)
    assert list(np.flatnonzero(audio.any(0))) == [list(CTCSS_TONES).index(tone), 50]
    for channel in np.flatnonzero(audio.any(0)):
        times = time[audio[:, channel] != 0]
        assert 0.25 < times[0] < 0.35 and 0.89 < times[-1] < 0.903
        voice, residual = (abs(fit_tone(audio[4500:15000, channel], 16000, frequency)[0])
                           for frequency in (1000, tones[channel]))
        assert voice == pytest.approx(0.4, rel=0.02) and abs(audio[:, channel]).max() < 0.9
        assert residual < 0.08 * (0.1 if channel == 50 else 0.01)


@pytest.mark.parametrize("agc,recovery", [("fast", 0.5), ("slow", 3)])
def test_the_agc_levels_each_channel_without_overshoot(gst, agc, recovery):
    time = np.arange(32000) / 8000
    tone = modulate_fm(time, 1000, 0, 1)
    x = np.c_[tone * np.where(abs(time - 0.4) < 0.1, 0.3, 0.003), 1e-4 * tone]
    audio = read_audio(gst, x, 8000, f"mode=usb agc={agc} audio-rate=8000", 2)
    envelope = abs(signal.hilbert(audio, axis=0))
    assert abs(audio).max() <= 0.5001 and envelope[2000:-2000, 1].min() > 0.4
    assert envelope[[1600, 3200], 0].min() > 0.4 and envelope[4400, 0] < 0.01
    assert time[(time > 0.55) & (envelope[:, 0] > 0.4)][0] == pytest.approx(0.5 + recovery, rel=0.1)


@pytest.mark.parametrize("properties", ["mode=sam agc=slow", "mode=nbfm squelch=-30 agc=fast"])
def test_a_sample_that_is_not_finite_has_no_lasting_effect(gst, properties):
    time = np.arange(12000) / 24000
    x = modulate_fm(time, 0, 100, 900) * (1 + 0.5 * np.cos(2 * np.pi * 500 * time))
    expected = read_audio(gst, x, 24000, properties)
    x[[3000, 4000]] = np.nan, np.inf
    actual = read_audio(gst, x, 24000, properties)
    assert np.isfinite(actual).all() and error(actual[16000:], expected[16000:]) < 0.01


def test_messages_name_the_channel_and_its_frequency(gst):
    time = np.arange(40000) / 200000
    x = 0.1 * modulate_fm(time, 25e3, 1000, 800) * (abs(time - 0.1) < 0.05)
    log = gst.ok(f"-m {gst.source(x, 200000)} center-frequency=446e6"
                 " ! iqchannelizer @ frequencies=445.95e6,446.025e6,446.05e6"
                 " ! iqdemod @ mode=nbfm squelch=-50 post-messages=true interval=0 ! fakesink")
    opened, closed = (dict(re.findall(r"([\w-]+)=\(\w+\)([^,;]+)", fields))
                      for fields in re.findall(r"iqdemod-\w+, (.*)", log))
    for fields, is_open, seconds in (opened, "true", 0.052), (closed, "false", 0.148):
        assert (fields["open"], fields["channel"]) == (is_open, "1")
        assert float(fields["frequency"]) == 446.025e6
        assert int(fields["running-time"]) / 1e9 == pytest.approx(seconds, abs=0.002)
    assert float(opened["level"]) == pytest.approx(-20, abs=0.1)


@pytest.mark.parametrize("properties,message", [
    ("ctcss=88.5", "Invalid ctcss=88.5: it needs mode=nbfm"),
    ("mode=nbfm ctcss=1750", "a tone from 60 to 300 Hz"),
    ("stereo=true", "Cannot decode stereo with bandwidth=200000 at rate=48000"),
    ("mode=cw pitch=4000 audio-rate=8000", "must be below 3600 Hz"),
    ("audio-bandwidth=1e-6", "Invalid audio-bandwidth=1e-06: it is in hertz"),
])
def test_errors(cpu, properties, message):
    source = cpu.source(np.ones(99, complex))
    assert message in cpu.fails(f"{source} ! iqdemod {properties} ! fakesink")
