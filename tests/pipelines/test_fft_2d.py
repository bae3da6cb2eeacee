# SPDX-License-Identifier: LGPL-2.1-or-later
"""gpufft on arrays and video, against NumPy."""

import numpy as np
import pytest
import video
from conftest import error
from scipy import signal


def make_noise(rng, *shape):
    return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


@pytest.mark.parametrize("shape", [(1080, 1920), (2, 2), (1, 9), (31, 17), (2, 3, 64, 100),
                                   (5000, 6), (101, 256), (143, 52)])
def test_fft2_round_trip(gst, rng, shape):
    values = make_noise(rng, *shape)
    forward = f"{gst.array_source(values)} ! gpufft @ dimensions=2 shift=true"
    assert error(gst.arrays(forward), np.fft.fftshift(np.fft.fft2(values), (-2, -1))) < 1e-6
    assert error(gst.arrays(f"{forward} ! gpufft @ direction=inverse"), values) < 1e-6


def test_inverse_of_arrays_without_spectrum_caps(gst, rng):
    values = make_noise(rng, 30, 45)
    line = f"{gst.array_source(values)} ! gpufft @ direction=inverse dimensions=2 norm=ortho"
    assert error(gst.arrays(line), np.fft.ifft2(values, norm="ortho")) < 1e-6


@pytest.mark.parametrize("size", [32, 100])
def test_size_crops_or_pads_rows(gst, rng, size):
    values = rng.standard_normal((4, 2, 3, 50))
    actual = gst.arrays(f"{gst.array_source(values)} ! gpufft @ size={size}")
    assert actual.shape == (4, 2, 3, size) and error(actual, np.fft.fft(values, size)) < 1e-6


@pytest.mark.parametrize("rows", [22, 37])
def test_averaged_windowed_power_in_two_dimensions(gst, rng, rows):
    values = rng.standard_normal((6, 2, rows, 40)) + 3
    window = np.outer(signal.get_window("hann", rows), signal.get_window("hann", 40))
    centered = values - values.mean((-2, -1), keepdims=True)
    power = abs(np.fft.fft2(centered * window) / window.sum()) ** 2
    line = f"{gst.array_source(values)} ! gpufft @ dimensions=2 output=power average=3 detrend=true"
    assert error(gst.arrays(line), power.reshape(2, 3, 2, rows, 40).mean(1)) < 2e-6


@pytest.mark.parametrize(
    "name, decode",
    [
        ("GRAY8", lambda p: p[..., 0] / 255),
        ("GRAY16_BE", lambda p: p.view(">u2")[..., 0] / 65535),
        ("NV12", lambda p: p[..., 0] / 255),
        ("UYVY", lambda p: p[..., 1::2].reshape(len(p), -1) / 255),
        ("P010_10LE", lambda p: p.view("<u2")[..., 0] / 64 / 1023),
        ("xBGR", lambda p: p.transpose(2, 0, 1)[:0:-1] / 255),
    ],
)
def test_video_gives_luma_or_rgb(gst, rng, name, decode):
    planes = video.make_random_planes(rng, name, 36, 20)
    actual = gst.arrays(f"{video.make_source(gst, name, 36, 20, planes, padding=6)} ! gpufft @")
    assert error(actual, np.fft.fft2(decode(planes[0]))) < 1e-6


@pytest.mark.parametrize("name", ["RGB", "GRAY8", "BGRA"])
def test_photo_survives_the_round_trip(gst, data, name):
    photo = (f"filesrc location={data}/fisheye_front.png ! pngdec ! videoconvert"
             f" ! video/x-raw,format={name}")
    restored = gst.read(f"{photo} ! gpufft @ ! gpufft @ direction=inverse", np.uint8)
    np.testing.assert_array_equal(restored, gst.read(photo, np.uint8))


def test_yuv_round_trip_is_gray(gst, rng):
    planes = video.make_random_planes(rng, "I420", 35, 21)
    source = video.make_source(gst, "I420", 35, 21, planes)
    line = f"{source} ! gpufft @ ! gpufft @ direction=inverse"
    luma, u, v = video.read_planes(gst, line, "I420", 35, 21)
    assert (luma == planes[0]).all() and (u == 128).all() and (v == 128).all()
