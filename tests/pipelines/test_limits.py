# SPDX-License-Identifier: LGPL-2.1-or-later
"""Input past a limit is rejected under a memory limit, and memory is proportional to frame size."""

import io
import json
import os
import resource
import subprocess
import sys

import numpy as np
import pytest

MIB = 1 << 20
TONE = "audiotestsrc num-buffers=2"
IMAGE = "videotestsrc num-buffers=1 ! video/x-raw,format=RGBA"


def limit_resources():
    resource.setrlimit(resource.RLIMIT_DATA, (300 * MIB, 300 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def make_npy_header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return file.getvalue()


def make_sigmf(**fields):
    fields = {"datatype": "cu8", "sample_rate": 1000} | fields
    return json.dumps({"global": {f"core:{key}": value for key, value in fields.items()}})


READERS = {
    "npy": "arrayfilesrc location={}",
    "csv": "arrayfilesrc location={}",
    "pgm": TONE + " ! dlutsample table={}",
    "cube": IMAGE + " ! dlutsample table={}",
    "yaml": IMAGE + " ! dlutwarp calibration={}",
    "sigmf-meta": "iqfilesrc location={}",
}


# A number stands for a sparse file of that many bytes.
@pytest.mark.parametrize("extension, contents, expected_text", [
    ("npy", lambda: make_npy_header((1 << 40, 1 << 40)), "2 GiB"),
    ("npy", lambda: make_npy_header((1 << 62, 4, 4, 4)), "truncated"),
    ("npy", lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff", "header"),
    ("csv", lambda: 257 * MIB, "at most 256 MiB"),
    ("csv", lambda: "1," * (40 * MIB), "memory"),
    ("csv", lambda: "1" + "," * (60 * MIB) + "x", "not a number"),
    ("pgm", lambda: "P5 2000000000 2000000000 255 ", "truncated"),
    ("cube", lambda: 769 * MIB, "at most 768 MiB"),
    ("cube", lambda: 700 * MIB, "allocate"),
    ("cube", lambda: "LUT_3D_SIZE 4294967298", "from 2 to 256"),
    ("cube", lambda: "LUT_3D_SIZE 256\n0 0 0", "rows"),
    ("yaml", lambda: 17 * MIB, "at most 16 MiB"),
    ("yaml", lambda: "K: " + "[" * 100000, "maximum depth"),
    ("yaml", lambda: "<a>" * 100000, "maximum depth"),
    ("yaml", lambda: "K: [" + "1," * (7 * MIB) + "1]", "in.yaml"),
    ("yaml", lambda: "a0: &a0 [1, 1]\n" + "".join(
        f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)), "in.yaml"),
    ("sigmf-meta", lambda: 257 * MIB, "at most 256 MiB"),
    ("sigmf-meta", lambda: "[" * 100000, "deep"),
    ("sigmf-meta", lambda: "[" + "{}," * (10 * MIB) + "{}]", "over 10000000 values"),
    ("sigmf-meta", lambda: "[" + "{}," * MIB + "{}]", "memory"),
    ("sigmf-meta", lambda: "[" + '{"a": "b"},' * 400000 + "{}]", "global"),
    ("sigmf-meta", lambda: make_sigmf(num_channels=1 << 40), "core:num_channels"),
    ("sigmf-meta", lambda: make_sigmf(trailing_bytes=1 << 61), "core:trailing_bytes"),
])
def test_files_past_a_limit(cpu, extension, contents, expected_text):
    contents = contents()
    name = cpu.write(f"in.{extension}", "" if isinstance(contents, int) else contents)
    if isinstance(contents, int):
        os.truncate(cpu.directory / name, contents)
    cpu.write("in.sigmf-data", "ab")
    line = READERS[extension].format(name) + " ! fakesink"
    assert expected_text in cpu.fails(line, preexec_fn=limit_resources)


@pytest.mark.parametrize("line, expected_text", [
    (TONE + " ! gpufft size=16777216", "memory"),
    (TONE + " ! gpufft size=16777213", "memory"),
    (TONE + " ! gpufft size=1048576 taps-per-bin=64", "memory"),
    (TONE + " ! audio/x-raw,channels=64,channel-mask=(bitmask)0 ! gpufft size=16777216", "limit"),
    (TONE + " ! gpufir cutoff=0.001", "maximum of 16777216"),
    (TONE + " ! gpufir cutoff=0.05", "memory"),
    (TONE + " ! gpufft size=256 ! gputranspose rows=3000000", "2 GiB"),
    (TONE + " ! gpufft size=256 ! gputranspose rows=1000000", "memory"),
    (TONE + " ! gpufft ! waterfall ! video/x-raw,width=8192,height=8192", "memory"),
    (IMAGE + " ! dlutwarp matrix=1,0,0,0,1,0 width=16000 height=16000", "memory"),
    (IMAGE + " ! dlutwarp matrix=1,0,0,0,1,0 width=1000000 height=1000000", "limit"),
])
def test_properties_past_a_limit_or_the_memory(cpu, line, expected_text):
    assert expected_text in cpu.fails(line + " ! fakesink", preexec_fn=limit_resources)


# A process inherits ru_maxrss from the one that starts it, so a parent much smaller than pytest
# starts gst-launch-1.0. It prints the exit status, the child's peak and its own, in KiB.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, usage.ru_maxrss, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def measure_peak_memory(gst, line):
    """The peak resident size of gst-launch-1.0, in bytes."""
    # An outdated registry would add the plugin scanner to the peak.
    subprocess.check_output(["gst-inspect-1.0", "gpufft"])
    command = gst.command(f"{line} ! fakesink enable-last-sample=false")
    output = subprocess.check_output(
        [sys.executable, "-I", "-S", "-c", LAUNCHER, *command], cwd=gst.directory, timeout=300)
    status, peak, inherited_peak = map(int, output.split()[-3:])
    assert status == 0 and peak > inherited_peak
    return peak * 1024


def test_the_measurement_detects_a_few_mebibytes(cpu):
    line = "fakesrc sizetype=fixed sizemax={} filltype=pattern num-buffers=1"
    small, large = (measure_peak_memory(cpu, line.format(size)) for size in (2, 3 * MIB))
    assert 2 * MIB < large - small < 4 * MIB


def make_video_line(scale, element):
    """For a static pattern, videotestsrc would keep a frame of its own."""
    return (f"videotestsrc pattern=blink num-buffers=3 ! video/x-raw,format=RGBA,width=1920,"
            f"height={1080 * scale} ! {element}")


def make_fft_line(scale):
    return (f"fakesrc sizetype=fixed sizemax=1000000 filltype=zero num-buffers={10 * scale} "
            f"! iqparse format=cu8 rate=1e6 ! gpufft size={1000000 * scale}")


BYTE_SOURCE = "fakesrc sizetype=fixed sizemax=2048 filltype=pattern num-buffers={}"
IQ_SOURCE = BYTE_SOURCE + " ! iqparse format=cu8 rate=240e3"


@pytest.mark.parametrize("line", [
    "audiotestsrc num-buffers={} ! gpufir cutoff=1000 ! gpufft output=db average=0",
    "audiotestsrc num-buffers={} ! gpufft size=256 ! gputranspose rows=8 ! dspconvert",
    IQ_SOURCE + " ! iqdemod mode=am",
    IQ_SOURCE + " ! gpufft output=db ! waterfall whole=true ! video/x-raw,width=160,height=120",
    IQ_SOURCE + " ! gpufft ! waterfall ! video/x-raw,width=160,height=120,framerate=2/1",
    "videotestsrc num-buffers={} ! video/x-raw,width=16,height=16 ! dlutwarp matrix=1,0.1,0,0,1,0",
])
def test_a_longer_stream_takes_no_more_memory(cpu, line):
    short, long = (measure_peak_memory(cpu, line.format(count)) for count in (1000, 30000))
    assert long < short + 2 * MIB


# The last number is the limit in bytes for scale=1.
@pytest.mark.parametrize("make_line, max_bytes", [
    (lambda scale: make_video_line(scale, "gputranspose"), 3 * 4 * 1920 * 1080),
    (lambda scale: make_video_line(scale, "dlutwarp matrix=1,0.1,0,0,1,0"), 6 * 4 * 1920 * 1080),
    (make_fft_line, 8 * 8 * 1000000),
    (lambda scale: f"{TONE} ! gpufir taps=taps{scale}.npy", 16 * 4 * 250000),
    (lambda scale: f"{TONE} ! dlutsample table=taps{scale}.npy", 16 * 4 * 250000),
])
def test_ten_times_the_size_takes_proportional_memory(cpu, rng, make_line, max_bytes):
    for scale in (1, 10):
        cpu.save(f"taps{scale}.npy", rng.uniform(-1, 1, 250000 * scale).astype(np.float32))
    small, large = (measure_peak_memory(cpu, make_line(scale)) for scale in (1, 10))
    assert large - small < 9 * max_bytes


def test_text_stays_text_in_json(cpu):
    text = '=1+1 "}, \\ <b>&amp; %n \t\u00e9'
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    subprocess.run(["gst-launch-1.0", *TONE.split(), "!", "iqfilesink", "location=out",
                    f'description="{quoted}"'], cwd=cpu.directory, check=True, timeout=60)
    meta = json.loads((cpu.directory / "out.sigmf-meta").read_text())
    assert meta["global"]["core:description"] == text


def test_markup_stays_text_in_a_title(cpu):
    """As markup, the two would be the same."""
    images = [
        cpu.read(f"{TONE} ! gpufft output=db ! waterfall whole=true title='{title}'", np.uint8)
        for title in ("<span>a</span>", "a")]
    assert images[0].size == images[1].size and (images[0] != images[1]).any()


def test_no_text_of_an_input_reaches_a_csv(cpu):
    cpu.write("in.csv", "=cmd(),@b\n1,2\n")
    cpu.ok("arrayfilesrc location=in.csv ! arrayfilesink location=out.csv")
    assert (cpu.directory / "out.csv").read_text() == "1,2\n"


def test_a_frame_that_does_not_fit_in_memory(cpu):
    cpu.write("in.npy", make_npy_header((10000, 10000)))
    os.truncate(cpu.directory / "in.npy", 500 * MIB)
    line = "arrayfilesrc location=in.npy ! fakesink"
    assert "memory" in cpu.fails(line, preexec_fn=limit_resources)
    line = f"{TONE} ! gpufft size=8000000 output=db ! arrayfilesink location=out.csv"
    assert "memory" in cpu.fails(line, preexec_fn=limit_resources)
