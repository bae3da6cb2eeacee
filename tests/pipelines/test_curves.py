# SPDX-License-Identifier: LGPL-2.1-or-later
"""Curves, gains and color maps against NumPy, and the patches of a face detector."""

import subprocess
import wave

import cv2
import numpy as np
import pytest
import video
from PIL import Image

W, H = 67, 45


def look_up(values, table, low, high):
    return np.interp(values, np.linspace(low, high, len(table)), table)


@pytest.mark.parametrize("name,dtype,scale,bias", [
    ("u8", "u1", 128, 128), ("s8", "i1", 128, 0), ("s16le", "i2", 2**15, 0),
    ("s32le", "i4", 2**31, 0), ("f32le", "f4", 1, 0), ("f64le", "f8", 1, 0)])
@pytest.mark.parametrize("interleaved", [True, False])
def test_audio_format_is_preserved(gst, rng, name, dtype, scale, bias, interleaved):
    table = np.sin(np.linspace(-2, 2, 33)) * 1.1
    limits = (-1, 1) if scale == 1 else (bias - scale, bias + scale - 1)
    samples = (rng.uniform(*limits, 6000) * (1.2 if scale == 1 else 1)).astype(dtype)
    samples.tofile(gst.directory / "in.raw")
    gst.save("t.npy", table)
    transpose = "" if interleaved else "! gputranspose"
    actual = gst.read(f"filesrc location=in.raw ! rawaudioparse pcm-format={name} num-channels=2"
                      f" {transpose} ! dlutsample @ table=t.npy {transpose}", dtype)
    expected = look_up(samples, table, *limits) * scale + bias
    expected = expected if scale == 1 else expected.clip(*limits)
    assert abs(actual - expected).max() <= 1e-6 * scale + 0.5 * (scale > 1)


CURVE = np.interp(np.linspace(-1, 1, 11), [-1, -0.2, 0.2, 1], [-0.5, -0.4, 0.4, 0.5])


@pytest.mark.parametrize("text", [
    "in,out\n-1,-0.5\n-0.2,-0.4\n0.2,0.4\n1,0.5\n",
    "\ufeffMy curve\r\nin;out\r\n-1;-0,5\r\n\r\n-0,2;-0,4\r\n0,2;0,4 # knee\r\n1;0,5",
    "\n".join(map(str, CURVE)),
    "gain\n" + "\n".join(f"{value:.4f}" for value in CURVE).replace(".", ","),
    "\t".join(map(str, CURVE)).replace("-", "−"),
    ",y\n" + "".join(f"{i},{value}\n" for i, value in enumerate(CURVE)),
], ids=["points", "saved", "column", "decimal commas", "row", "pandas"])
def test_curve_text_formats(cpu, rng, text):
    samples = rng.uniform(-1.1, 1.1, 4000)
    actual = cpu.read(f"{cpu.source(samples)} ! dlutsample table={cpu.write('t.csv', text)}")
    assert abs(actual - look_up(samples, CURVE, -1, 1)).max() < 2e-5


@pytest.mark.parametrize("border,expected", [
    ("clamp", [1, 2, 5]), ("constant border-value=9", [9, 2, 9]), ("keep", [-3, 2, 12.5]),
    ("wrap", [3.4, 2, 3])])
def test_borders_and_range(gst, border, expected):
    actual = gst.arrays(f"{gst.array_source(np.float32([-3, 2.5, 12.5]))} ! dlutsample @"
                        f" border={border} table={gst.save('t.npy', [1., 3, 5])}"
                        " input-min=0 input-max=10")
    assert np.allclose(actual.ravel(), expected)


@pytest.mark.parametrize("name", ["GRAY8", "GRAY16_BE", "ARGB", "BGR", "I420", "UYVY", "P010_10LE"])
@pytest.mark.parametrize("units", ["codes", "unit"])
def test_video_curves_preserve_alpha_and_chroma(gst, rng, name, units):
    planes = video.make_random_planes(rng, name, W, H)
    inputs = video.get_components(name, planes)
    max_value, step = (1023, 64) if "P010" in name else (65535 if "16" in name else 255, 1)
    table = np.linspace(0, 1, 20) ** 0.45
    gst.save("t.npy", table * (max_value if units == "codes" else 1))
    actual = video.process_frame(gst, "dlutsample @ table=t.npy", name, W, H, planes)
    for letter, component in inputs.items():
        shaped = look_up(component // step, table * max_value, 0, max_value) * step
        expected = shaped if letter in "YRGB" else component
        assert abs(actual[letter] - expected.astype(float))[:, :W].max() <= 0.52 * step


@pytest.mark.parametrize("name", ["viridis", "inferno", "turbo", "gray"])
def test_color_maps(gst, name):
    ramp = np.arange(256, dtype=np.uint8)[None]
    actual = video.process_frame(gst, f"dlutsample @ colormap={name}", "GRAY8", 256, 1,
                                 [ramp[..., None]], out="RGBA")
    code = getattr(cv2, f"COLORMAP_{name.upper()}", None)
    expected = cv2.applyColorMap(ramp, code) if code else np.stack([ramp] * 3, -1)
    assert abs(np.stack([actual[c] for c in "BGR"], -1) - expected.astype(int)).max() <= 1
    assert (actual["A"] == 255).all()


@pytest.mark.parametrize("name", ["NV12", "UYVY", "P010_10LE", "xBGR", "RGB"])
def test_color_table_reads_luma(gst, rng, name):
    planes = video.make_random_planes(rng, name, W, H)
    inputs = video.get_components(name, planes)
    luma = (inputs["Y"][:, :W] // 64 / 1023 if "P010" in name else inputs["Y"][:, :W] / 255
            ) if "Y" in inputs else np.stack([inputs[c] for c in "RGB"], -1) @ [.2126, .7152,
                                                                                .0722] / 255
    gst.write("t.csv", "r,g,b,a\n0,255,7,0\n255,0,7,255\n")
    actual = video.process_frame(gst, "dlutsample @ table=t.csv ! video/x-raw,format=ABGR", name, W,
                                 H, planes, out="ABGR")
    for letter, expected in zip("RGBA", [255 * luma, 255 - 255 * luma, 7, 255 * luma]):
        assert abs(actual[letter] - np.float64(expected)).max() <= 1.01


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "f4", "f8"])
def test_auto_range_is_per_frame(gst, rng, dtype):
    frames = (rng.uniform(0, 50, (2, 1, H, W)) * [[[[1]]], [[[4]]]] + 20).astype(dtype)
    if dtype[0] == "f":
        frames[:, 0, 0, :3] = np.nan, np.inf, -np.inf
    actual = gst.read(f"{gst.array_source(frames)} ! dlutsample @ colormap=gray auto-range=true",
                      np.uint8)
    for frame, image in zip(frames[:, 0], actual.reshape(2, H, W, 4)):
        low, high = np.percentile(frame[np.isfinite(frame)], [1, 99], method="nearest")
        expected = look_up(np.nan_to_num(frame), [0, 255], low, high)
        assert abs(image[..., 0] - expected).max() <= 1


def test_auto_range_is_the_default_for_decibels(cpu, rng):
    line = (f"{cpu.source(1e-3 * rng.standard_normal(4096))} ! gpufft size=4096 output=db"
            " ! dlutsample colormap=gray")
    assert np.ptp(cpu.read(line, np.uint8)[::4]) == 255
    assert cpu.read(f"{line} auto-range=false", np.uint8)[::4].max() == 0
    assert 50 < np.median(cpu.read(f"{line} input-min=-200 input-max=0", np.uint8)[::4]) < 200


def test_thermal_example_preserves_contrast(gst, data):
    counts = np.asarray(Image.open(data / "flir_radiometric.tiff")).astype(np.uint16)
    cv2.imwrite(str(gst.directory / "flir.png"), counts)
    gst.example("thermal", "flir.png", "colormap=gray")
    low, high = np.percentile(counts, [1, 99], method="nearest")
    image = gst.read_image("thermal.png")
    assert abs(image[..., 0] - look_up(counts, [0, 255], low, high)).max() <= 1
    gst.example("thermal", "flir.png")
    image = gst.read_image("thermal.png")
    assert len(np.unique(image.reshape(-1, 4), axis=0)) > 0.95 * (high - low)


def test_waveshaping_example(gst):
    tone = np.int16(20000 * np.sin(np.arange(4800) / 7))
    with wave.open(str(gst.directory / "in.wav"), "wb") as file:
        file.setparams((1, 2, 48000, 0, "NONE", ""))
        file.writeframes(tone.tobytes())
    gst.example("waveshape", "in.wav")
    with wave.open(str(gst.directory / "shaped.wav")) as file:
        actual = np.frombuffer(file.readframes(9999), np.int16)
    assert abs(actual / 32768 - np.tanh(3 * (tone / 32768)) / np.tanh(3)).max() < 0.004


def amplify(x):
    return x * (1 - 0.15 * abs(x) ** 2) * np.exp(0.3j * abs(x) ** 2)


@pytest.mark.parametrize("name", ["gains.npy", "gains.csv"])
def test_predistortion_makes_an_amplifier_linear(gst, rng, name):
    drive, desired = np.linspace(1e-6, 1.4, 9999), np.linspace(1e-6, 0.9 if "csv" in name else 1,
                                                               257)
    required_drive = np.interp(desired, abs(amplify(drive)), drive)
    gains = required_drive / amplify(required_drive)
    gst.save("gains.npy", gains)
    np.savetxt(gst.directory / "gains.csv", np.c_[desired, gains.real, gains.imag], delimiter=",")
    x = (rng.uniform(0, 0.85, 5000) * np.exp(7j * rng.random(5000))).astype(np.complex64)
    x.tofile(gst.directory / "in.cf32")
    gst.example("predistort", "in.cf32", name)
    assert abs(amplify(x) - x).max() > 0.1
    assert abs(amplify(np.fromfile(gst.directory / "predistorted.cf32", np.complex64))
               - x).max() < 1e-4


@pytest.mark.parametrize("name,dtype,scale,bias",
                         [("cu8", "u1", 127.5, 127.5), ("cs16", "i2", 32768, 0)])
def test_integer_iq(gst, rng, name, dtype, scale, bias):
    raw = (rng.uniform(-0.7, 0.7, 4000) * scale + bias).astype(dtype)
    gst.write("t.csv", "1,0\n0,0.5")
    raw.tofile(gst.directory / "in.raw")
    actual = gst.read(f"filesrc location=in.raw ! iqparse format={name} rate=1e6"
                      f" ! dlutsample @ table=t.csv", dtype)
    x = ((raw - bias) / np.float64(scale)).view(complex)
    expected = (x * look_up(abs(x), [1, 0.5j], 0, 1)).view(float) * scale + bias
    assert abs(actual - expected).max() < 0.51


def test_patches_example(gst):
    if subprocess.run(["gst-inspect-1.0", "--exists", "facedetect"]).returncode:
        pytest.skip("this GStreamer has no facedetect")

    image = np.full((300, 400, 3), 90, np.uint8)
    cv2.ellipse(image, (250, 150), (52, 68), 0, 0, 360, (170, 190, 230), -1)
    for x, y, radius_x, radius_y in [(228, 136, 11, 6), (272, 136, 11, 6), (228, 123, 15, 3),
                                     (272, 123, 15, 3), (250, 166, 9, 3), (250, 186, 19, 4)]:
        cv2.ellipse(image, (x, y), (radius_x, radius_y), 0, 0, 360, (50, 50, 70), -1)
    cv2.imwrite(str(gst.directory / "in.png"), cv2.GaussianBlur(image, (0, 0), 2.5))
    gst.example("patches", "in.png")
    patch = gst.read_image("face-0.png")
    assert patch.shape == (112, 112, 3) and abs(patch[56, 56]
                                                - np.array([230, 190, 170])).max() < 20
    assert not (gst.directory / "face-1.png").exists()


@pytest.mark.parametrize("source,text,properties,message", [
    ("audiotestsrc", "0\n1\nx\n", "", 't.csv: line 3: "x" in column 1 is not a number'),
    ("audiotestsrc", "0\ninf\n", "", "t.csv: value 2 is not a finite number"),
    ("audiotestsrc", "0.5;0\n1;1\n0.7;1\n", "", "must increase, but data row 3 has 0.7"),
    ("audiotestsrc", "1;2;3;4;5\n1;2;3;4;5\n", "", "shape (2, 5)"),
    ("audiotestsrc", "1;2;3\n1;2;3\n", "", "color map needs video or real arrays"),
    ("audiotestsrc", "0\n1\n", "auto-range=true", "auto-range=true needs video"),
    ("audiotestsrc", "0\n1\n", "input-min=1 input-max=1", "must differ; both are 1"),
    ("videotestsrc", "0;0\n1;200\n2;255\n", "", "may be a row index"),
    ("videotestsrc", "1;2;3\n1;2;3\n", "border=keep", "border=keep is invalid"),
    ("audiotestsrc", "Output;Input\n0;0\n0.5;1\n", "", 'header says "output,input"'),
    ("audiotestsrc", "(1);(1)\n0;0\n1;1\n", "", 'line 1: "(1)" in column 1'),
], ids=range(11))
def test_errors(cpu, source, text, properties, message):
    line = f"{source} ! dlutsample table={cpu.write('t.csv', text)} {properties} ! fakesink"
    assert message in cpu.fails(line)
