# SPDX-License-Identifier: LGPL-2.1-or-later
"""dspconvert between formats and media types."""

import re

import numpy as np
import pytest
import video


def test_cu8_to_floats_and_back(gst):
    raw = np.arange(256, dtype=np.uint8)
    raw.tofile(gst.directory / "in.raw")
    line = ("filesrc location=in.raw ! iqparse format=cu8 rate=1e3 ! dspconvert @"
            " ! application/x-iq,format=CF32")
    np.testing.assert_allclose(gst.read(line), (raw - 127.5) / 127.5, rtol=2e-7)
    back = gst.read(f"{line} ! dspconvert @ ! application/x-iq,format=CU8", np.uint8)
    np.testing.assert_array_equal(back, raw)


def test_floats_round_and_saturate(gst):
    values = np.array([0.5, 1.5, 2.5, -0.5, 1e9, -1e9, np.nan, 100.4]) / 32768
    line = f"{gst.source(values)} ! dspconvert @ ! audio/x-raw,format=S16LE"
    assert gst.read(line, np.int16).tolist() == [0, 2, 2, 0, 32767, -32768, 0, 100]


@pytest.mark.parametrize("layout", ["", "! gputranspose @"])
def test_stereo_is_iq(gst, rng, layout):
    samples = rng.random((1000, 2), np.float32)
    line = f"{gst.source(samples)} {layout} ! dspconvert @ ! application/x-iq"
    np.testing.assert_array_equal(gst.read(line), samples.ravel())


def test_mono_becomes_iq_with_no_imaginary_part(gst, rng):
    samples = rng.random(1000, np.float32)
    line = f"{gst.source(samples)} ! dspconvert @ ! application/x-iq"
    np.testing.assert_array_equal(gst.read(line, np.complex64), samples)


def test_signals_reach_numpy_complete(gst, rng):
    samples = rng.random((5003, 3), np.float32)
    np.testing.assert_array_equal(gst.arrays(f"{gst.source(samples)} ! dspconvert @")[..., 0, 0],
                                  samples)


@pytest.mark.parametrize("channels", [1, 3])
def test_signals_in_rows_and_back(gst, rng, channels):
    samples = rng.random((5003, channels), np.float32)
    padded = np.pad(samples, ((0, 117), (0, 0)))
    line = f"{gst.source(samples)} ! dspconvert @ ! application/x-array,width=64,height=2"
    np.testing.assert_array_equal(gst.arrays(line),
                                  padded.reshape(-1, 2, 64, channels).transpose(0, 3, 1, 2))
    np.testing.assert_array_equal(gst.read(f"{line} ! dspconvert @ ! audio/x-raw,rate=48000"),
                                  padded.ravel())


def test_numpy_to_wav(gst, rng):
    samples = rng.integers(-32768, 32768, (2, 1, 700)).astype(np.int16)
    line = f"{gst.array_source(samples)} ! dspconvert @ ! audio/x-raw,rate=8000 ! wavenc"
    np.testing.assert_array_equal(gst.read(line, np.int16)[22:22 + 1400], samples[:, 0].T.ravel())


@pytest.mark.parametrize("name", ["I420", "NV21", "YUY2", "BGR", "ARGB", "GRAY16_BE", "GRAY8",
                                  "P010_10LE"])
def test_video_reaches_numpy_and_comes_back(gst, rng, name):
    planes = video.make_random_planes(rng, name, 38, 21)
    if name == "P010_10LE":
        for plane in planes:
            plane[..., ::2] &= 0xC0
    values = gst.arrays(f"{video.make_source(gst, name, 38, 21, planes, padding=4)} ! dspconvert @")
    first = {"BGR": planes[0][..., -1], "ARGB": planes[0][..., 1 % planes[0].shape[2]]}
    if name in first:
        np.testing.assert_array_equal(values[0, 0], first[name])
    line = f"{gst.array_source(values)} ! dspconvert @ ! video/x-raw,format={name}"
    for actual, expected in zip(video.read_planes(gst, line, name, 38, 21), planes, strict=True):
        np.testing.assert_array_equal(actual, expected)


def test_floats_become_gray_pixels(gst):
    line = f"{gst.array_source(np.array([[0, 0.2, 1, 5.0]]))} ! dspconvert @ ! video/x-raw"
    assert gst.read(line, np.uint8).tolist() == [0, 51, 255, 255]
    pixels = gst.read(f"{line},format=RGBA", np.uint8).reshape(4, 4)
    assert pixels[1].tolist() == [51, 51, 51, 255]


@pytest.mark.parametrize("before, after, dtype", [
    ("", "", np.float32), ("! gputranspose @", "! audio/x-raw,layout=interleaved", np.float32),
    ("! gputranspose @", "! gputranspose @ ! audio/x-raw,layout=interleaved", np.float32),
    ("", "! audio/x-raw,format=S16LE", np.int16),
    ("! audioconvert dithering=none ! audio/x-raw,format=S24LE", "! audio/x-raw,format=F32LE",
     np.float32)])
def test_select_picks_audio_channels(gst, rng, before, after, dtype):
    samples = rng.integers(-32768, 32768, (3001, 7))
    line = f"{gst.source(samples / 32768)} {before} ! dspconvert @ select='3, 0,6:1:2,3' {after}"
    np.testing.assert_array_equal(gst.read(line, dtype) * (32768 if dtype == np.float32 else 1),
                                  samples[:, [3, 0, 6, 4, 2, 3]].ravel())


def test_select_picks_channels_of_arrays(gst, rng):
    values = rng.integers(0, 256, (4, 5, 3, 7)).astype(np.uint8)
    np.testing.assert_array_equal(
        gst.arrays(f"{gst.array_source(values)} ! dspconvert @ select=4,1:2"), values[:, [4, 1, 2]])


@pytest.mark.parametrize("select, mask", [
    ("0,1", 0x3), ("2:5", 0xc0c), ("4", None), ("1,0", None), ("2,1,0", 0), ("0,0,1", 0)])
def test_select_keeps_speaker_positions(cpu, select, mask):
    log = cpu.ok("-v audiotestsrc num-buffers=1 ! audio/x-raw,channels=6,"
                 f"channel-mask=(bitmask)0xc0f ! dspconvert @ select={select} ! wavenc ! fakesink")
    masks = re.findall(r"wavenc0.GstPad:sink: caps = .*bitmask\)(\w+)", log)
    assert [int(text, 16) for text in masks] == ([] if mask is None else [mask])


@pytest.mark.parametrize("select, message", [
    ("2", "channels=2 and no channel 2: use indices from 0 to 1"), ("0:9", "no channel 9"),
    ("-1", '"-1" is neither'), ("0,,1", '"" is neither'), ("0:1:0", "step of 1 or more"),
    ("0:1:1:1", "is neither"), ("0.5", "is neither")])
def test_invalid_select(cpu, select, message):
    log = cpu.fails(f"{cpu.source(np.zeros((4, 2)))} ! dspconvert @ select={select} ! fakesink")
    assert f'Invalid select="{select}"' in log and message in log


@pytest.mark.parametrize("upstream, caps, values_per_frame", [
    ("iqchannelizer @ frequencies=0,9e3", "application/x-iq,format=CS16,rate=16e3", 2),
    ("iqchannelizer @ frequencies=0,9e3 ! iqdemod @ mode=nbfm",
     "audio/x-raw,format=S16LE,channels=1,rate=16000", 1),
    ("dspconvert @ ! audio/x-raw ! gpuresample @", "audio/x-raw,format=S16LE,rate=16000", 1)])
def test_upstream_follows_the_rate_of_downstream(cpu, upstream, caps, values_per_frame):
    line = f"{cpu.source(np.ones(4800, complex))} ! {upstream} ! dspconvert @ select=1 ! {caps}"
    assert len(cpu.read(line, np.int16)) == 1600 * values_per_frame


@pytest.mark.parametrize("source,element,sink", [
    ("audiotestsrc", "dspconvert", "wavenc"),
    ("audiotestsrc", "dspconvert", "audio/x-raw,format={S8,S16LE}"),
    ("videotestsrc", "dspconvert", "video/x-raw,format={NV12,RGBA}"),
    ("videotestsrc", "gputranspose", "video/x-raw,format={I420,Y444}")])
def test_a_source_picks_the_format_that_it_would_without_the_element(cpu, source, element, sink):
    logs = [cpu.ok(f"-v {source} num-buffers=1 ! {name} ! {sink} ! fakesink")
            for name in ("identity", element)]
    expected, actual = (re.search(r"testsrc0.GstPad:src: .*?format=(\S*)", log)[1] for log in logs)
    assert actual.rstrip(",") == expected.rstrip(",")
