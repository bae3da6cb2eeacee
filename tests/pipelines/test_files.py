# SPDX-License-Identifier: LGPL-2.1-or-later
"""arrayfilesrc and arrayfilesink."""

import io
import json
import resource
import signal
import subprocess
import time

import numpy as np
import pytest

LOADED_DTYPES = {"i8": "i4", "u8": "u4", "c16": "c8", "b1": "u1"}


def serialize_npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def load_file(gst, name, content):
    (gst.directory / name).write_bytes(content)
    return gst.arrays(f"arrayfilesrc location={name}")


@pytest.mark.parametrize("code", "u1 i1 u2 i2 u4 i4 f4 f8 c8 i8 u8 c16 b1".split())
@pytest.mark.parametrize("order, layout, version",
                         [("<", "C", (1, 0)), (">", "F", (2, 0)), (">", "C", (3, 0))])
def test_npy_as_numpy_writes_it(cpu, rng, code, order, layout, version):
    values = rng.integers(-99 * (code[0] not in "ub"), 100, (5, 2, 3, 4))
    values = (values * (1 + 2j) if code[0] == "c" else values).astype(order + code, order=layout)
    actual = load_file(cpu, "in.npy", serialize_npy(values, version))
    assert actual.dtype == LOADED_DTYPES.get(code, code)
    np.testing.assert_array_equal(actual, values)


@pytest.mark.parametrize("shape", [(), (7,), (3, 7), (2, 3, 7), (1, 4, 2, 3, 7), (0, 2, 3, 7),
                                   (3000, 1, 1, 100)])
def test_missing_axes_are_leading_ones(cpu, rng, shape):
    values = np.array(rng.random(shape), order="F")
    np.testing.assert_array_equal(load_file(cpu, "in.npy", serialize_npy(values)),
                                  values.reshape(((1,) * 4 + shape)[-4:]), strict=True)


VALID_NPY = serialize_npy(np.zeros((4, 1, 1, 8)))


@pytest.mark.parametrize(
    "content, cause",
    [
        (VALID_NPY[:-1], "truncated"), (VALID_NPY[:40], "truncated"), (VALID_NPY[:7], "truncated"),
        (b"", "empty"), (b"1,2,3\n" * 9, "not a .npy file"), (b"PK\3\4" + VALID_NPY, ".npz"),
        (VALID_NPY[:6] + b"\4" + VALID_NPY[7:], "version 4"),
        (VALID_NPY.replace(b"(4, 1, 1, 8)", b"(4, 1, 1,-8)"), "shape"),
        (VALID_NPY.replace(b"1, 1, 8), }" + b" " * 30, b"9" * 30 + b",8),      }"), "2 GiB"),
        (serialize_npy(np.zeros(3, "f2")), "dtype <f2"),
        (serialize_npy(np.array(["a"])), "dtype <U1"),
        (serialize_npy(np.array([None])), "dtype |O"),
        (serialize_npy(np.zeros(3, "f4,i2")), "records"),
        (serialize_npy(np.zeros((2,) * 5)), "more axes"),
        (serialize_npy(np.zeros((3, 0))), "empty"),
        (serialize_npy(np.array([2**31])), "2147483648 does not fit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npy_names_the_file_and_cause(cpu, content, cause):
    (cpu.directory / "bad.npy").write_bytes(content)
    output = cpu.fails("arrayfilesrc location=bad.npy ! fakesink")
    assert "bad.npy: " in output and cause in output and output.count("ERROR: from element") == 1


INFINITE_PIPELINE = "audiotestsrc ! gpufft output=db ! arrayfilesink location=out.npy"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_stopped_sink_leaves_a_file_that_opens(cpu, signal_number):
    path = cpu.directory / "out.npy"
    with subprocess.Popen(cpu.command(INFINITE_PIPELINE), cwd=cpu.directory) as process:
        while process.poll() is None and not (path.exists() and path.stat().st_size > 100000):
            time.sleep(0.005)
        process.send_signal(signal_number)
    spectra = np.load(path)
    assert len(spectra) > 40 and (spectra.argmax(-1) == 10).all()


def test_full_disk_leaves_complete_frames(cpu):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000000, 5000000))

    assert "out.npy: File too large" in cpu.fails(INFINITE_PIPELINE, preexec_fn=limit_file_size)
    assert np.load(cpu.directory / "out.npy").shape == ((5000000 - 128) // 2052, 1, 1, 513)


def test_failed_start_preserves_the_previous_file(cpu):
    (cpu.directory / "out.npy").write_bytes(VALID_NPY)
    cpu.fails("arrayfilesrc location=missing.npy ! arrayfilesink location=out.npy")
    assert (cpu.directory / "out.npy").read_bytes() == VALID_NPY


def test_spectra_as_csv(cpu, rng):
    samples = rng.standard_normal((16, 4)).view(complex)
    line = f"{cpu.source(samples, 8000)} center-frequency=1e6 ! gpufft size=8 output=db"
    spectra = np.fft.fftshift(cpu.arrays(line), -1)
    cpu.ok(f"{line} ! arrayfilesink location=out.csv")
    table = np.genfromtxt(cpu.directory / "out.csv", delimiter=",", names=True)
    assert table.dtype.names == ("time_s", "frequency_hz", "db_0", "db_1")
    assert table["time_s"].tolist() == [0] * 8 + [0.001] * 8
    assert table["frequency_hz"].tolist() == list(range(996000, 1004000, 1000)) * 2
    np.testing.assert_array_equal(table["db_1"].astype(np.float32), spectra[:, 1].ravel())


def test_csv_round_trip(cpu, rng):
    grid = rng.standard_normal((5, 7))
    cpu.ok(f"{cpu.array_source(grid)} ! arrayfilesink location=grid.CSV")
    np.testing.assert_array_equal(np.loadtxt(cpu.directory / "grid.CSV", delimiter=","), grid)
    np.testing.assert_array_equal(cpu.arrays("arrayfilesrc location=grid.CSV")[0, 0], grid)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n-3,4e1", "\ufeff1.5,2\r\n-3,40\r\n", "1.5,2\r-3,40\r", "1,5;2\n-3;40\n",
        "My run, day two\n\na,b\n1.5,2,\n,,\n-3,40,\n", 'sep=;\n"1,5";"2"\n"-3";"40"\n',
        "# note\n1.5\t2 # first\n-3\t40\n", "Run 5\n  1.5   2\n -3  40\n", '"1,5",2\n-3,40\n',
    ],
)
def test_csv_dialects(cpu, text):
    assert load_file(cpu, "in.csv", text.encode())[0, 0].tolist() == [[1.5, 2], [-3, 40]]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"1,2\n3\n4,5\n", "line 2: there are 1 values"),
        (b"1,x\n3,4\n", 'line 1: "x" in column 2'),
        (b"x\nn/a\n2\n", "line 2"), (b"#DIV/0!\n2\n", "line 1"), ("\uff11\n2".encode(), "line 1"),
        (b"1,2\n,4\n", "line 2"), (b"1\n#N/A\n3\n", "line 2"), (b"a,b\n", "without a row"),
        (b"1.234;2,5\n", "thousands"), ("1,2".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_csv_names_the_line_and_cause(cpu, content, cause):
    (cpu.directory / "bad.csv").write_bytes(content)
    output = cpu.fails("arrayfilesrc location=bad.csv ! fakesink")
    assert "bad.csv: " in output and cause in output


def test_spectra_from_numpy_are_inverted(cpu, rng):
    samples = rng.uniform(-1, 1, (5, 1, 1, 64))
    line = (f"{cpu.array_source(np.fft.rfft(samples))} item-rate=125"
            " ! application/x-array,origin=audio,rate=8e3,size=64 ! gpufft direction=inverse")
    np.testing.assert_allclose(cpu.read(line), samples.ravel(), atol=1e-6)


@pytest.mark.parametrize("name", ["out.npy", "out.csv"])
def test_retune_continues_the_file(cpu, tmp_path, name):
    cpu.write("in.sigmf-data", np.ones(16, np.complex64).tobytes())
    cpu.write("in.sigmf-meta", json.dumps({
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 8000},
        "captures": [{"core:sample_start": 0, "core:frequency": 1e6},
                     {"core:sample_start": 8, "core:frequency": 2e6}]}))
    cpu.ok("iqfilesrc location=in.sigmf-meta ! gpufft size=8 output=power"
           f" ! arrayfilesink location={name}")
    if name == "out.npy":
        assert np.load(tmp_path / name).shape == (2, 1, 1, 8)
    else:
        table = np.loadtxt(tmp_path / name, delimiter=",", skiprows=1)
        assert table[:, 1].tolist() == [*range(996000, 1004000, 1000),
                                        *range(1996000, 2004000, 1000)]


def test_released_files_open(cpu, data):
    directory = data.parent / "stored" / "cca87f6"
    if not directory.is_dir():
        pytest.skip("there is no stored/cca87f6 beside ACCEL_TEST_DATA")
    for name in ["grid.npy", "grid.csv"]:
        np.testing.assert_array_equal(cpu.arrays(f"arrayfilesrc location={directory / name}"),
                                      np.arange(12).reshape(1, 1, 3, 4) / 8)
    spectrum = cpu.arrays(f"arrayfilesrc location={directory}/spectrum.csv")
    assert spectrum.shape == (1, 1, 9, 3)
    np.testing.assert_array_equal(
        spectrum[0, 0], np.loadtxt(directory / "spectrum.csv", delimiter=",", skiprows=1))
