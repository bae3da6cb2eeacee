# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs gst-launch-1.0 as users do, to compare its files with NumPy and SciPy."""

import os
import shlex
import subprocess
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

Result = namedtuple("Result", "returncode stdout")


def error(actual, expected):
    """The relative RMS error."""
    assert actual.size == expected.size
    return np.linalg.norm(actual.ravel() - expected.ravel()) / np.linalg.norm(expected)


class Gst:
    def __init__(self, directory, backend):
        self.directory = directory
        self.backend = backend

    def command(self, line):
        """In `line`, "@" stands for the back end under test."""
        return ["gst-launch-1.0", *shlex.split(line.replace("@", f"backend={self.backend}"))]

    def run(self, line, preexec_fn=None, **env):
        """gst-launch 1.22 can miss an error that comes before its loop starts, and then idles."""
        with subprocess.Popen(
            self.command(line), cwd=self.directory, env=os.environ | env, preexec_fn=preexec_fn,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ) as process:
            for _ in range(40):
                try:
                    output = process.communicate(timeout=3)[0]
                    return Result(process.returncode, output.decode())
                except subprocess.TimeoutExpired as waited:
                    if b"ERROR: from element" in (waited.output or b""):
                        process.kill()
                        return Result(1, waited.output.decode())
            process.kill()
        pytest.fail(f"No end to {line}")

    def ok(self, line, **env):
        result = self.run(line, **env)
        assert result.returncode == 0, result.stdout
        assert "CRITICAL" not in result.stdout and "WARNING **" not in result.stdout
        return result.stdout

    def fails(self, line, **env):
        result = self.run(line, **env)
        assert result.returncode in (1, 255), result.stdout
        assert "CRITICAL" not in result.stdout and "Leaks detected" not in result.stdout
        return result.stdout

    def example(self, name, *arguments, **options):
        script = Path(__file__).parents[2] / "examples" / f"{name}.sh"
        subprocess.run([script, *map(str, arguments), f"backend={self.backend}"],
                       cwd=self.directory, check=True, timeout=300, **options)

    def read_image(self, name):
        return np.asarray(Image.open(self.directory / name))

    def save(self, name, values):
        np.save(self.directory / name, values)
        return name

    def write(self, name, text):
        (self.directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def read(self, line, dtype=np.float32):
        # glibc fills fresh memory with this, so a byte that nothing wrote cannot pass for a zero.
        # Smaller device buffers and huge pages make that faster.
        self.ok(f"{line} ! filesink location=out.raw", MALLOC_PERTURB_="90",
                ACCEL_CL_BUFFER_BYTES=str(128 << 20), GLIBC_TUNABLES="glibc.malloc.hugetlb=1")
        return np.fromfile(self.directory / "out.raw", dtype)

    def arrays(self, line):
        self.ok(f"{line} ! arrayfilesink location=out.npy")
        return np.load(self.directory / "out.npy")

    def array_source(self, values):
        np.save(self.directory / "in.npy", values)
        return "arrayfilesrc location=in.npy"

    def source(self, samples, rate=48000):
        """The start of a line that plays (time, channel) `samples`, real or complex."""
        channels = 1 if samples.ndim == 1 else samples.shape[1]
        iq = np.iscomplexobj(samples)
        samples.astype(np.complex64 if iq else np.float32).tofile(self.directory / "in.raw")
        if iq:
            return f"filesrc location=in.raw ! iqparse format=cf32 rate={rate} channels={channels}"
        return (
            f"filesrc location=in.raw ! rawaudioparse pcm-format=f32le sample-rate={rate}"
            f" num-channels={channels}"
        )


def pytest_collection_modifyitems(items):
    items[:] = items[::int(os.environ.get("TEST_SUBSAMPLE", 1))]


@pytest.fixture(autouse=True)
def leak_tracer(monkeypatch):
    """LeakSanitizer would report the tracer itself."""
    if "LSAN_OPTIONS" not in os.environ:
        monkeypatch.setenv("GST_TRACERS", "leaks")


@pytest.fixture(scope="session")
def has_opencl():
    line = "audiotestsrc num-buffers=1 ! gpufft @ ! fakesink"
    return "No OpenCL device" not in Gst(".", "opencl").run(line).stdout.replace(
        "no OpenCL back end", "No OpenCL device"
    )


@pytest.fixture(params=["cpu", "opencl"])
def gst(request, tmp_path, has_opencl):
    if request.param == "opencl" and not has_opencl:
        pytest.skip("no OpenCL device")
    return Gst(tmp_path, request.param)


@pytest.fixture
def cpu(tmp_path):
    return Gst(tmp_path, "cpu")


@pytest.fixture
def data():
    if not os.environ.get("ACCEL_TEST_DATA"):
        pytest.skip("ACCEL_TEST_DATA does not name the directory of public recordings")
    return Path(os.environ["ACCEL_TEST_DATA"]).resolve()


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def radio(monkeypatch):
    """The test driver, as SoapySDR's only module."""
    directory = Path(os.environ.get("BUILD_DIR", "build")).resolve() / "tests" / "elements"
    monkeypatch.setenv("SOAPY_SDR_ROOT", str(directory))
    monkeypatch.setenv("SOAPY_SDR_PLUGIN_PATH", str(directory / "libcounter.so"))
    return "device=driver=counter,time=1"
