# SPDX-License-Identifier: LGPL-2.1-or-later
"""The file sinks replace a file only with data, and never one that their pipeline reads."""

import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest

ARRAY = "application/x-array,format=U8,width=2 ! arrayfilesink"
IQ = "iqparse format=cu8 rate=1e6 ! iqfilesink"
SINKS = [(ARRAY, "out.npy"), (ARRAY, "out.csv"), (IQ, "out.sigmf-data")]
for_each_sink = pytest.mark.parametrize("sink, name", SINKS, ids=[name for _, name in SINKS])


def make_source(buffer_count, size=1000):
    return f"fakesrc num-buffers={buffer_count} sizetype=fixed sizemax={size} filltype=pattern"


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@for_each_sink
@pytest.mark.parametrize("source", ["filesrc location={}", "filesrc location=sub/../symlink",
                                    "filesrc location=hardlink", "fdsrc"])
def test_input_is_not_overwritten(cpu, tmp_path, rng, sink, name, source):
    content = rng.bytes(3 << 20)
    path = tmp_path / cpu.write(name, content)
    (tmp_path / "sub").mkdir()
    (tmp_path / "symlink").symlink_to(name)
    os.link(path, tmp_path / "hardlink")
    log = cpu.fails(f"{source.format(name)} ! queue ! {sink} location={name}",
                    preexec_fn=lambda: os.dup2(os.open(path, os.O_RDONLY), 0))
    assert f"{name}: cannot overwrite the input of {source.split()[0]}0" in log
    assert path.read_bytes() == content and len(os.listdir(tmp_path)) == 4


@pytest.mark.parametrize("line", [
    "arrayfilesrc location=a.csv ! gputranspose ! arrayfilesink location=./a.csv",
    "iqfilesrc location=a.sigmf-meta ! iqfilesink location=a",
    "iqfilesrc location=a.sigmf-meta ! iqfilesink location=link.sigmf-data",
])
def test_input_of_file_sources_is_not_overwritten(cpu, tmp_path, line):
    cpu.write("a.csv", "1,2\n")
    cpu.ok(f"{make_source(1)} ! {IQ} location=a")
    (tmp_path / "link.sigmf-data").symlink_to("a.sigmf-data")
    previous = read_directory(tmp_path)
    assert cpu.fails(line).count("cannot overwrite the input") == 1
    assert read_directory(tmp_path) == previous


def test_reader_in_another_process_gets_the_complete_file(cpu, tmp_path, rng):
    content = rng.bytes(3 << 20)
    path = tmp_path / cpu.write("out.sigmf-data", content)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as reader:
        cpu.ok(f"fdsrc ! {IQ} location=out", preexec_fn=lambda: os.dup2(reader.stdout.fileno(), 0))
    assert path.read_bytes() == content


@for_each_sink
def test_previous_file_survives_until_data_is_written(cpu, tmp_path, sink, name):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    cpu.ok(f"{make_source(1)} ! {sink} location={name}")
    previous = read_directory(tmp_path)
    assert "was not replaced" in cpu.ok(f"{make_source(1, 1)} ! {sink} location={name}")
    cpu.fails(f"{make_source(1)} ! identity error-after=1 ! {sink} location={name}",
              GST_TRACERS="")  # identity leaks the buffer.
    log = cpu.fails(f"{make_source(1, 9000)} ! {sink} location={name}", preexec_fn=limit_file_size)
    assert log.count("File too large") == 1
    assert read_directory(tmp_path) == previous


def test_interrupted_average_leaves_the_previous_result(cpu, tmp_path):
    cpu.write("psd.csv", "1,2\n")
    line = ("-v audiotestsrc is-live=true ! gpufft output=db average=0"
            " ! arrayfilesink location=psd.csv")
    with subprocess.Popen(cpu.command(line), cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert any(b"arrayfilesink0.GstPad:sink: caps" in text for text in process.stdout)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert read_directory(tmp_path) == {"psd.csv": b"1,2\n"}


@for_each_sink
def test_replacement_preserves_symlink_and_mode(cpu, tmp_path, sink, name):
    cpu.ok(f"{make_source(2)} ! {sink} location={name}")
    expected = read_directory(tmp_path)
    (tmp_path / name).unlink()
    target = tmp_path / cpu.write("target", bytes(99999))
    target.chmod(0o640)
    (tmp_path / name).symlink_to(target)
    cpu.ok(f"{make_source(2)} ! {sink} location={name}")
    assert (tmp_path / name).is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert read_directory(tmp_path) == expected | {"target": expected[name]}


@for_each_sink
def test_special_files_are_not_replaced(cpu, tmp_path, sink, name):
    path = tmp_path / name
    os.mkfifo(path)
    assert "a pipe is not seekable" in cpu.fails(f"{make_source(1)} ! {sink} location={name}")
    assert path.is_fifo() and os.listdir(tmp_path) == [name]
    path.unlink()
    path.symlink_to(os.devnull)
    cpu.ok(f"{make_source(1)} ! {sink} location={name}")
    assert path.is_char_device()


def test_missing_directory_fails_before_any_data(cpu):
    log = cpu.fails("audiotestsrc ! gpufft average=0 ! arrayfilesink location=missing/out.npy")
    assert "missing/out.npy: No such file" in log and log.count("ERROR: from element") == 1


def test_empty_stream_creates_an_empty_file(cpu, tmp_path):
    cpu.ok(f"{make_source(1, 1)} ! {ARRAY} location=out.npy")
    assert np.load(tmp_path / "out.npy").shape == (0, 1, 1, 2)
    cpu.ok(f"{make_source(1, 1)} ! {IQ} location=out")
    assert cpu.read("iqfilesrc location=out.sigmf-meta").size == 0
