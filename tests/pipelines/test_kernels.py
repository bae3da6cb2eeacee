# SPDX-License-Identifier: LGPL-2.1-or-later
"""gpukernel against NumPy, and its errors for kernels that cannot run."""

import re
import subprocess

import numpy as np
import pytest
from conftest import Gst, error
from PIL import Image
from scipy import ndimage
from scipy.io import wavfile


@pytest.fixture
def cl(tmp_path, has_opencl):
    if not has_opencl:
        pytest.skip("no OpenCL device")
    return Gst(tmp_path, "opencl")


def make_kernel(cl, arguments, body="", preamble=""):
    body = f"size_t i = get_global_id (0);\n{body};"
    text = f"{preamble}\nkernel void k ({arguments})\n{{\n{body}\n}}"
    return f"gpukernel name=k location={cl.write('k.cl', text)}"


def make_args(c_type):
    return f"global const {c_type} *in, global {c_type} *out"


def test_the_correlation_example(cl, rng):
    a = rng.standard_normal((7, 2, 3, 1001))
    b = a * 1e-3 + rng.standard_normal(a.shape)
    cl.example("correlate", cl.save("a.npy", a), cl.save("b.npy", b))
    ab, aa, bb = (x.sum(-1, keepdims=True).cumsum(0) for x in (a * b, a * a, b * b))
    actual = np.load(cl.directory / "correlation.npy")
    assert actual.dtype == np.float64 and actual.shape == ab.shape
    assert abs(actual - ab / np.sqrt(aa * bb)).max() < 1e-14


def test_the_denoising_example(cl, rng):
    clean = 0.5 * np.sin(np.arange(30011) * 0.2) * np.hanning(30011)
    noisy = np.float32(clean + 0.01 * rng.standard_normal(clean.size))
    wavfile.write(cl.directory / "in.wav", 48000, noisy)
    cl.example("denoise", "in.wav", -46)
    assert error(wavfile.read(cl.directory / "denoised.wav")[1], clean) < error(noisy, clean) / 5
    cl.example("denoise", "in.wav", -300)
    assert error(wavfile.read(cl.directory / "denoised.wav")[1], noisy) < 1e-6


def test_the_low_pass_example(cl, data):
    photo = np.asarray(Image.open(data / "fisheye_front.png").convert("RGB"))[100:341, 200:523]
    Image.fromarray(photo).save(cl.directory / "in.png")
    cl.example("low-pass", "in.png", 3)
    expected = ndimage.gaussian_filter(photo / 1, (3, 3, 0), mode="wrap", truncate=6)
    assert abs(cl.read_image("low-pass.png") - expected).max() < 0.51


@pytest.mark.parametrize("c_type,dtype", [("uchar", "u1"), ("short", "i2"), ("uint", "u4"),
                                          ("double", "f8"), ("float2", "c8")])
def test_arrays_keep_their_type(cl, rng, c_type, dtype):
    x = rng.uniform(0, 100, (3, 2, 5, 257)).astype(dtype)
    element = make_kernel(cl, make_args(c_type), "out[i] = in[i] + in[i]")
    actual = cl.arrays(f"{cl.array_source(x)} ! {element}")
    assert actual.dtype == x.dtype and (actual == x + x).all()


def test_floats_are_normalized_values_of_any_format(cl):
    cl.write("in.raw", bytes(range(256)))
    line = "filesrc location=in.raw ! iqparse format=cu8 rate=1 ! "
    line += make_kernel(cl, make_args("float"), "out[i] = -2 * in[i]")
    expected = -2 * (np.arange(256) - 127.5)
    assert abs(cl.read(line, np.uint8) - (expected + 127.5).clip(0, 255)).max() <= 0.5
    actual = cl.read(f"{line} output-caps=application/x-iq,format=CF32")
    assert error(actual, expected / 127.5) < 1e-6


@pytest.mark.parametrize("caps", ["format=S24LE,layout=interleaved", "layout=non-interleaved"])
def test_audio_is_interleaved_and_complete(cl, rng, caps):
    x = np.rint(rng.uniform(-1, 1, (5000, 3)) * 2**20) / 2**23
    convert = "audioconvert dithering=none ! audio/x-raw"
    line = f"{cl.source(x)} ! {convert},{caps} ! "
    line += make_kernel(cl, make_args("float") + ", uint channels",
                        "out[i] = in[i] * (i % channels + 1)")
    actual = cl.read(f"{line} ! {convert},format=F32LE,layout=interleaved")
    assert (actual.reshape(-1, 3) == x * [1, 2, 3]).all()


@pytest.mark.parametrize("name,c_type,planes", [
    ("RGB", "uchar", [(7, 39, 40)]), ("RGBA", "uchar4", [(7, 52, 52)]),
    ("GRAY16_BE", "ushort", [(7, 26, 28)]),
    ("NV12", "uchar", [(7, 13, 16), (1, 0, 16), (4, 14, 16)]),
    ("YUY2", "uchar", [(7, 28, 28)]),
])
def test_frames_have_no_padding(cl, rng, name, c_type, planes):
    used = np.concatenate([np.tile(np.arange(pitch) < row, rows) for rows, row, pitch in planes])
    frames = rng.integers(0, 200, (2, used.size), np.uint8)
    source = (f"filesrc location={cl.write('in.raw', frames.tobytes())} blocksize={used.size}"
              f" ! video/x-raw,format={name},width=13,height=7,framerate=1/1")
    element = make_kernel(cl, make_args(c_type), f"out[i] = in[i] + ({c_type}) (i % 50)")
    actual = cl.read(f"{source} ! {element}", "u1")
    dtype, lanes = (">u2", 1) if c_type == "ushort" else ("u1", 4 if c_type == "uchar4" else 1)
    before, after = (x.reshape(2, -1)[:, used].copy().view(dtype) for x in (frames, actual))
    assert (after == before + np.arange(before.shape[1]) // lanes % 50).all()


def test_arrays_parameters_and_another_type_of_output(cl, rng):
    x, mask = rng.standard_normal((3000, 2)), rng.standard_normal(5) + 1j
    arguments = ("global const float2 *in, global float *out, constant float2 *mask,"
                 " uint mask_length, global const int *steps, ulong position, double rate,"
                 " float gain, long big")
    body = ("out[i] = dot (in[i], mask[(position + i) % mask_length]) * gain"
            " + steps[1] + rate / 48000 + (big - 9007199254740000L)")
    arrays = f"mask={cl.save('a,b.npy', mask)},steps={cl.write('s.csv', '3;4')}"
    actual = cl.arrays(f"{cl.source(x)} ! {make_kernel(cl, arguments, body)} arrays={arrays}"
                       " parameters='gain=0.5, big=9007199254740001'"
                       " output-caps=application/x-array,channels=1")
    tiled = np.tile(mask, 600)
    assert error(actual, (x[:, 0] * tiled.real + x[:, 1] * tiled.imag) / 2 + 6) < 1e-6


def test_a_signal_that_has_ended_is_silent_and_a_frame_repeats(cl, rng):
    x, y, gains = rng.standard_normal(9000), rng.standard_normal(5001), np.float32([1, 2, 3])
    np.float32(y).tofile(cl.directory / "y.raw")
    line = make_kernel(cl, "global const float *in0, global const float *in1,"
                       " global const float *in2, global float *out",
                       "out[i] = (in0[i] + in1[i]) * in2[i]")
    actual = cl.read(
        f"{cl.array_source(gains.reshape(3, 1, 1, 1))} item-rate=24 ! k.sink_2"
        f" {cl.source(x)} ! k.sink_0"
        " filesrc location=y.raw blocksize=1000 ! rawaudioparse pcm-format=f32le sample-rate=48000"
        f" num-channels=1 ! k.sink_1 {line}")
    assert error(actual, (x + np.r_[y, np.zeros(3999)])
                 * gains[np.minimum(np.arange(9000) // 2000, 2)]) < 1e-6


def test_two_spectra_align_for_any_buffer_split(cl, rng):
    x = rng.standard_normal(20011)
    both = "global const float2 *in0, global const float2 *in1, global float2 *out"
    fft = "gpufft size=512 hop=128"
    actual = cl.read(
        f"{cl.source(x)} ! tee name=t ! queue ! {fft} ! k.sink_0"
        f" t. ! queue ! audiobuffersplit output-buffer-duration=1/200 ! {fft} ! k.sink_1"
        f" {make_kernel(cl, both, 'out[i] = 3 * in0[i] - 2 * in1[i]')} ! gpufft direction=inverse")
    assert error(actual, x) < 2e-6


def test_each_kernel_of_a_file_has_its_own_declarations_also_from_the_cache(cl):
    text = "\ufeff" + "".join(
        f"#pragma accel scratch {name}[count]\r\n// #pragma accel items 0\r\n"
        f"kernel void {name}_k ({make_args('float')}, global float *{name})"
        " { size_t i = get_global_id (0);"
        f" {name}[i] = {value}; out[i] = in[i] * {name}[i]; }}\r\n" for name,
        value in [("a", 2), ("b", 3)])
    line = f"{cl.source(np.ones(9))} ! gpukernel location={cl.write('k.cl', text)}"
    assert "set kernel to one of a_k b_k" in cl.fails(f"{line} ! fakesink")
    for cached in False, True:
        output = cl.ok(f"{line} kernel=b_k ! filesink location=out.raw",
                       ACCEL_CL_CACHE=str(cl.directory / "cache"), G_MESSAGES_DEBUG="accel")
        assert ("Compiling" in output) != cached
        assert (np.fromfile(cl.directory / "out.raw", np.float32) == [3] * 9).all()


FLOATS = make_args("float")
GROUP = "__attribute__ ((reqd_work_group_size ({}, 1, 1)))"


@pytest.mark.parametrize("arguments,preamble,properties,pattern", [
    (FLOATS, "\nint broken = ;", "", r"k\.cl: .*could not build(?s:.*):2:\d+:.*expected"),
    ("global const float *in", "", "", 'no argument "global TYPE \\*out"'),
    (make_args("short"), "", "", '"out" points to short, and its stream is F32'),
    (make_args("float4"), "", "", "float4, and a frame of its stream has 1 values"),
    ("global float *in, global float *out", "", "", 'may write to "in"'),
    (FLOATS + ", float2 z", "", "", '"z" is of type float2'),
    (FLOATS + ", global const float *in1", "", "", '"in1" is unbound'),
    (FLOATS, "", "output-caps=audio/x-raw,channels=2", '"in" has 1 elements for each 2 of "out"'),
    (FLOATS, "", "output-caps=text/plain", "output-caps must be"),
    (FLOATS, "", "backend=cpu", "runs only on OpenCL"),
    (FLOATS, "", "source=x", "Set either location"),
    (FLOATS, "", "parameters=gain=1", 'no number called "gain"'),
    (FLOATS + ", float gain", "", "", 'set parameters="gain='),
    (FLOATS + ", float gain", "", "parameters='gain=1);}'", 'must be a number such as 0.5'),
    (FLOATS + ", float gain", "", "parameters=gain=0,5", 'must be a number such as 0.5'),
    (FLOATS + ", uchar n", "", "parameters=n=256", "uchar, which cannot hold 256"),
    (FLOATS + ", uint position", "", "", "must be a ulong"),
    (FLOATS + ", constant int *h", "", "arrays=h=h.txt", "int, which cannot hold 0.5"),
    (FLOATS + ", local float *t", "", "", '"t" has no size'),
    (FLOATS + ", local float *t", "#pragma accel scratch t[4]", "", "reqd_work_group_size"),
    (FLOATS + ", local float *t", "#pragma accel scratch t[1024 * 1024 * 64]\n"
     + GROUP.format(1), "",
     r"needs 2684354\d\d bytes of local scratch, and .* has \d+"),
    (FLOATS + ", global float *t", "#pragma accel scratch t[count * 1000000000000]", "",
     r"bytes of global scratch"),
    (FLOATS + ", global float *t", "#pragma accel state t[count]", "", "cannot depend on count"),
    (FLOATS, "#pragma accel scratch t(4)", "", "is none of scratch NAME"),
    (FLOATS, GROUP.format(64), "", "9 work-items are not a multiple of the work-group size 64"),
], ids=lambda value: "")
def test_errors(cl, arguments, preamble, properties, pattern):
    cl.write("h.txt", "0.5")
    element = make_kernel(cl, arguments, preamble=preamble)
    line = f"{cl.source(np.ones(9))} ! {element} {properties} ! fakesink"
    assert re.search(pattern, cl.fails(line))


def test_doubles_on_a_device_without_them(cl):
    line = f"{cl.source(np.ones(9))} ! {make_kernel(cl, make_args('double'))} ! fakesink"
    assert "the kernel uses doubles, and" in cl.fails(line, ACCEL_CL_NO_DOUBLES="1")
    line = f"{cl.source(np.ones(9))} ! {make_kernel(cl, FLOATS, '/* no double */')} ! fakesink"
    cl.ok(line, ACCEL_CL_NO_DOUBLES="1")


def test_the_device_monitor_lists_memory_and_limits(cl):
    output = subprocess.check_output(["gst-device-monitor-1.0", "Accelerator"], text=True,
                                     timeout=60)
    assert re.findall(r"backend = (\w+)", output)[:2] == ["cpu", "opencl"]
    for field in "fast-memory", "bulk-memory", "max-buffer", "max-work-items":
        assert int(re.search(rf"{field} = (\d+)", output)[1]) > 0
