# SPDX-License-Identifier: LGPL-2.1-or-later
"""gputranspose against NumPy, bit for bit."""

import numpy as np
import pytest
import video

ORIENTATIONS = {
    "identity": lambda a: a,
    "90r": lambda a: np.rot90(a, -1),
    "180": lambda a: np.rot90(a, 2),
    "90l": np.rot90,
    "horiz": np.fliplr,
    "vert": np.flipud,
    "ul-lr": lambda a: a.swapaxes(0, 1),
    "ur-ll": lambda a: np.rot90(a, 2).swapaxes(0, 1),
}


def orient_422_chroma(chroma, width, orient):
    full = orient(chroma.repeat(2, 1)[:, :width]).astype(int)
    full = np.concatenate([full, full[:, -1:]], 1)
    pairs = full.shape[1] // 2 * 2
    return ((full[:, 0:pairs:2] + full[:, 1:pairs:2] + 1) >> 1).astype(np.uint8)


def split_components(name, planes, width):
    """Packed 4:2:2 becomes luma and chroma planes."""
    if name not in ("YUY2", "UYVY"):
        return planes
    luma = int(name == "UYVY")
    return [planes[0][..., luma::2].reshape(len(planes[0]), -1, 1)[:, :width],
            planes[0][..., 1 - luma::2]]


def check_video(gst, rng, name, width, height, direction, **layout):
    planes, orient = video.make_random_planes(rng, name, width, height), ORIENTATIONS[direction]
    luma, *chroma = split_components(name, planes, width)
    is_422 = name in ("YUY2", "UYVY", "Y42B")
    expected = [orient(luma)] + [orient_422_chroma(c, width, orient) if is_422 else orient(c)
                                 for c in chroma]
    new_height, new_width, _ = expected[0].shape
    line = f"{video.make_source(gst, name, width, height, planes, **layout)}"
    line += f" ! gputranspose @ video-direction={direction}"
    actual = split_components(name, video.read_planes(gst, line, name, new_width, new_height),
                              new_width)
    for actual_plane, expected_plane in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(actual_plane, expected_plane)


@pytest.mark.parametrize("name", video.PLANES)
def test_every_format(gst, rng, name):
    check_video(gst, rng, name, 1, 1, "ul-lr")
    check_video(gst, rng, name, 131, 77, "ul-lr")
    check_video(gst, rng, name, 130, 75, "90r", padding=22)


@pytest.mark.parametrize("direction", ORIENTATIONS)
@pytest.mark.parametrize("name", ["NV12", "YUY2"])
def test_every_direction(gst, rng, name, direction):
    check_video(gst, rng, name, 69, 35, direction)


@pytest.mark.parametrize("name", ["I420", "NV12", "RGBA"])
def test_extreme_and_coded_sizes(gst, rng, name):
    check_video(gst, rng, name, 40000, 2, "ul-lr")
    check_video(gst, rng, name, 1920, 1080, "ul-lr", padding=128, coded_height=16)


@pytest.mark.parametrize(
    "name, black",
    [("NV12", [[16], [128, 128]]), ("ARGB", [[255, 0, 0, 0]]), ("UYVY", [[128, 16, 128, 16]]),
     ("P010_10LE", [[0, 16], [0, 128, 0, 128]])],
)
def test_video_is_padded_with_black(gst, rng, name, black):
    planes = video.make_random_planes(rng, name, 8, 6)
    line = f"{video.make_source(gst, name, 8, 6, planes)} ! gputranspose @ width=12 height=4"
    for plane, element in zip(video.read_planes(gst, line, name, 12, 4), black):
        assert (plane[:, plane.shape[1] // 2:] == element).all()


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c8"])
@pytest.mark.parametrize("channels, height", [(1, 1), (3, 1), (1, 2), (3, 2)])
def test_rows_of_arrays(gst, rng, dtype, channels, height):
    frames = rng.integers(1, 100, (45, channels, height, 37)).astype(dtype)
    padded = np.concatenate([frames, np.zeros_like(frames[:15])])
    expected = padded.reshape(3, 20, channels, height, 37).transpose(0, 2, 4, 1, 3)
    actual = gst.arrays(f"{gst.array_source(frames)} ! gputranspose @ rows=20")
    np.testing.assert_array_equal(actual, expected.reshape(3, channels, 37, 20 * height))


def test_arrays_are_cropped_and_padded(gst, rng):
    matrix = rng.random((5, 9), np.float32)
    actual = gst.arrays(f"{gst.array_source(matrix)} ! gputranspose @ width=7 height=4")
    np.testing.assert_array_equal(actual[0, 0], np.pad(matrix.T[:4], ((0, 0), (0, 2))))


@pytest.mark.parametrize("name, size", [("u8", 1), ("s16le", 2), ("s24le", 3), ("f64le", 8)])
def test_audio_layouts(gst, rng, name, size):
    samples = rng.integers(0, 256, (500, 6, size), np.uint8)
    samples.tofile(gst.directory / "in.raw")
    line = (f"filesrc location=in.raw ! rawaudioparse pcm-format={name} num-channels=6"
            " sample-rate=48000 ! gputranspose @")
    np.testing.assert_array_equal(gst.read(line, np.uint8), samples.swapaxes(0, 1).ravel())
    np.testing.assert_array_equal(gst.read(f"{line} ! gputranspose @", np.uint8), samples.ravel())


@pytest.mark.parametrize("name", ["RGB", "I420", "NV12", "YUY2", "UYVY"])
def test_odd_videocrop_gives_the_same_pixels_as_before_videoflip(cpu, name):
    source = (
        f"videotestsrc num-buffers=1 pattern=colors ! video/x-raw,format={name},width=64,height=48"
        " ! videocrop left=3 top=5 right=1 bottom=3"
    )
    unpack = "videoconvert ! video/x-raw,format=AYUV"
    expected = cpu.read(f"{source} ! videoflip ! {unpack}", np.uint8)
    actual = cpu.read(f"{source} ! gputranspose @ video-direction=identity ! {unpack}", np.uint8)
    assert np.array_equal(actual, expected)
