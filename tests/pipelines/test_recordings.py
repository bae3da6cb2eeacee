# SPDX-License-Identifier: LGPL-2.1-or-later
"""What iqfilesrc reads and iqfilesink writes, against files that are made and read without them."""

import io
import json
import os
import re
import resource
import signal
import socket
import struct
import subprocess
import tarfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest


def make_metadata(datatype="cu8", captures=({"sample_start": 0},), **fields):
    def add_core_prefix(entries):
        return {f"core:{key}": value for key, value in entries.items() if value is not None}

    defaults = {"datatype": datatype, "sample_rate": 1000, "version": "1.2.0"}
    return json.dumps({
        "global": add_core_prefix(defaults | fields),
        "captures": [add_core_prefix(capture) for capture in captures],
        "annotations": []}, indent=1)


def write_sigmf(gst, data, name="in", **fields):
    gst.write(f"{name}.sigmf-data", data)
    return gst.write(f"{name}.sigmf-meta", make_metadata(**fields))


def play_recording(gst, properties):
    """Returns the output bytes, and the fields of each caps event."""
    log = gst.ok(f"-v iqfilesrc location={properties} ! filesink location=out.raw")
    lines = re.findall(r"iqfilesrc0.GstPad:src: caps = ([a-z].*)", log)
    caps = [dict(re.findall(r"([\w-]+)=\(\w+\)([^,]+)", line)) for line in lines]
    return (gst.directory / "out.raw").read_bytes(), caps


def get_frequencies(caps):
    return [float(fields["center-frequency"]) for fields in caps]


TYPES = ["i8", "u8"] + [t + e for t in "f32 f64 i32 i16 u32 u16".split() for e in ("_le", "_be")]
FORMATS = {"U8": ("u1", 128, 128), "CU8": ("u1", 127.5, 127.5), "8": ("i1", 0, 128),
           "16": ("i2", 0, 2**15), "S32": ("i4", 0, 2**31), "F32": ("f4", 0, 1),
           "F64": ("f8", 0, 1)}


@pytest.mark.parametrize("datatype", [kind + name for kind in "cr" for name in TYPES])
def test_every_datatype(cpu, rng, datatype):
    kind, bits = datatype[1], int(re.sub(r"\D", "", datatype))
    dtype = np.dtype(f"{'>' if datatype.endswith('be') else '<'}{kind}{bits // 8}")
    values = rng.uniform(-1, 1, 600).astype(dtype) if kind == "f" else np.frombuffer(
        rng.bytes(75 * bits), dtype)
    scale = 1 if kind == "f" else 127.5 if datatype == "cu8" else 2.0 ** (bits - 1)
    name = write_sigmf(cpu, values.tobytes(), datatype=datatype, num_channels=3)
    data, (caps,) = play_recording(cpu, name)
    out, bias, full_scale = next(FORMATS[key] for key in [
        "CU8", "U8", "8", "16", "S32", "F32", "F64"] if key in caps["format"])
    assert caps["channels"] == "3" and ("layout" in caps) == (datatype[0] == "r")
    np.testing.assert_allclose(
        (np.frombuffer(data, out) - np.float64(bias)) / full_scale, values / scale - (kind == "u"),
        0, 1e-7 if caps["format"] == "CF32" else 1e-12)


def test_headers_trailers_and_another_dataset(cpu):
    cpu.write("raw capture.dat", b"HEADaabbccHEAD2ddeeTAIL")
    cpu.write("in.sigmf-meta", "\ufeff" + make_metadata(
        dataset="raw capture.dat", trailing_bytes=4, sample_rate=1000.25, offset=700, captures=[
            {"sample_start": 700, "header_bytes": 4, "frequency": 2.4e9},
            {"sample_start": 703, "header_bytes": 5, "frequency": 5800000000},
            {"sample_start": 9999, "frequency": 1}]).replace("\n", "\r\n"))
    data, caps = play_recording(cpu, "in.sigmf-meta")
    assert data == b"aabbccddee" and get_frequencies(caps) == [2.4e9, 5.8e9]
    assert caps[0]["rate"] == "1000.25"


@pytest.mark.parametrize("captures", [[], [{"sample_start": 2}]])
def test_no_sample_needs_a_capture(cpu, captures):
    assert play_recording(cpu, write_sigmf(cpu, b"aabbcc", captures=captures))[0] == b"aabbcc"


def write_archive(gst, members, **options):
    with tarfile.open(gst.directory / "in.sigmf", "w", **options) as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, Path):
                info.type, info.linkname, content = tarfile.SYMTYPE, str(content), b""
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return "in.sigmf"


@pytest.mark.parametrize("tar_format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_archives(cpu, rng, tar_format):
    data, meta, directory = rng.bytes(30000), make_metadata().encode(), "long" * 40
    members = {"notes.txt": b"x", f"{directory}/a.sigmf-data": data,
               f"{directory}/._a.sigmf-meta": b"\0", f"{directory}/a.sigmf-meta": meta}
    assert play_recording(cpu, write_archive(cpu, members, format=tar_format))[0] == data
    write_archive(cpu, members | {"../b.sigmf-meta": meta, "../b.sigmf-data": b"bb"},
                  format=tar_format)
    assert "set recording to one of" in cpu.fails("iqfilesrc location=in.sigmf ! fakesink")
    assert play_recording(cpu, "in.sigmf recording=b")[0] == b"bb"
    assert sorted(os.listdir(cpu.directory)) == ["in.sigmf", "out.raw"]


def test_the_logo_is_audio(cpu, data):
    samples, (caps,) = play_recording(cpu, f"{data}/sigmf_logo.sigmf-data")
    assert (caps["format"], caps["channels"], caps["rate"]) == ("S16LE", "2", "48000")
    assert samples == (data / "sigmf_logo.sigmf-data").read_bytes()


def make_chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None
                              else size) + body + bytes(len(body) % 2)


def make_wav(samples, size=None, before=b"", after=b"", riff=b"RIFF", tag=1, bits=16):
    fmt = struct.pack("<HHIIHH", tag, 2, 250000, 0, bits // 4, bits)
    chunks = make_chunk(b"fmt ", fmt) + make_chunk(b"data", samples, size)
    return riff + bytes(4) + b"WAVE" + before + chunks + after


AUXI = make_chunk(b"auxi", bytes(32) + struct.pack("<I", 3_000_000_000) + bytes(129))
XML = make_chunk(
    b"auxi", '<?xml version="1.0"?><Definition RadioCenterFreq="3000000000"/>'.encode("utf-16le"))
SAMPLES = bytes(range(200))


@pytest.mark.parametrize("file", [
    make_wav(SAMPLES, before=AUXI), make_wav(SAMPLES, before=XML),
    make_wav(SAMPLES, after=make_chunk(b"LIST", b"odd") + AUXI),
    make_wav(SAMPLES, 0, AUXI), make_wav(SAMPLES, 64, AUXI), make_wav(SAMPLES, 9999, AUXI),
    make_wav(SAMPLES, 2**32 - 1, AUXI),
    make_wav(SAMPLES, 2**32 - 1, make_chunk(b"ds64", struct.pack("<3QI", 0, 200, 50, 0)), AUXI,
             b"RF64"),
    make_wav(SAMPLES, 2**32 - 1, make_chunk(b"ds64", bytes(28)) + AUXI, riff=b"RF64"),
], ids=["auxi", "xml", "chunks after", "zero", "short", "long", "unset", "rf64", "killed rf64"])
def test_wav_loses_no_sample(cpu, file):
    data, (caps,) = play_recording(cpu, cpu.write("in.wav", file))
    assert data == SAMPLES and (caps["format"], caps["rate"]) == ("CS16", "250000")
    assert get_frequencies([caps]) == [3e9]


def test_wav_of_24_bits_with_its_frequency_in_its_name(cpu):
    name = cpu.write("SDRSharp_20240101_120000Z_7100000Hz_IQ.wav",
                     make_wav(b"\0\0\x40\0\0\x80", bits=24))
    data, caps = play_recording(cpu, name)
    assert list(np.frombuffer(data, np.float32)) == [0.5, -1] and get_frequencies(caps) == [7.1e6]


@pytest.mark.parametrize("name,expected", [
    ("g001_433.92M_250k.cu8", ("CU8", 433.92e6, 250e3)),
    ("Door 2_868MHz_1024ksps.CS16", ("CS16", 868e6, 1024e3)),
    ("gqrx_20240131_235959_145500000_1800000_fc.raw", ("CF32", 145.5e6, 1.8e6)),
    ("name-f1.000000e+08-s2.000000e+06-t20240101120000.cfile", ("CF32", 1e8, 2e6)),
    ("HackRF-20240101_120000-433_920MHz-2_5MSps-2MHz.complex16s", ("CS8", 433.92e6, 2.5e6)),
    ("USRP-868MHz-500KSps-1MHz.complex32s", ("CS16", 868e6, 5e5)),
    ("a.complex rate=5", ("CF32", 0, 5)),
    ("a.cfile rate=5", ("CF32", 0, 5)),
    ("x_433.92M_250k.cu8 format=cs16 rate=7 center-frequency=0", ("CS16", 0, 7)),
    ("lone.sigmf-data format=ci8 rate=7", ("CS8", 0, 7)),
])
def test_names(cpu, name, expected):
    file, *properties = re.split(r" (?=[\w-]+=)", name)
    data, (caps,) = play_recording(cpu, f"'{cpu.write(file, SAMPLES)}' {' '.join(properties)}")
    assert data == SAMPLES
    assert (caps["format"], *get_frequencies([caps]), float(caps["rate"])) == expected


@pytest.mark.parametrize("name,content,substring", [
    ("a.bin", "", "set format (cu8, cs8, cs16 or cf32) and rate"),
    ("a_250k.data", "", "metadata: set format"),
    ("a_250k_1024k.cu8", "", "metadata: set rate"),
    ("a.wav", "RIFF", "not a WAV file"),
    ("a.wav", make_wav(SAMPLES, tag=85), "only PCM and floats"),
    ("a.wav", make_wav(SAMPLES)[:30], "truncated"),
    ("a.sigmf", "text", "not an uncompressed tar archive"),
    ("a.sigmf.gz", "", "decompress it first"),
    ("a.sigmf-meta", make_metadata()[:-9], "not valid JSON"),
    ("a.sigmf-meta", "[" * 999999, "nested over"),
    ("a.sigmf-meta", "[]", "global is missing"),
    ("a.sigmf-meta", make_metadata(None), "core:datatype must name a format"),
    ("a.sigmf-meta", make_metadata("cf16_le"), "core:datatype must name a format"),
    ("a.sigmf-meta", make_metadata(sample_rate=None), "metadata: set rate"),
    ("a.sigmf-meta", make_metadata(sample_rate="2e6"), "core:sample_rate must be a finite number"),
    ("a.sigmf-meta", make_metadata(sample_rate=-1), "core:sample_rate must be above 0"),
    ("a.sigmf-meta", make_metadata(num_channels=0), "core:num_channels must be from 1"),
    ("a.sigmf-meta", make_metadata(trailing_bytes=999), "core:trailing_bytes=999 exceeds"),
    ("a.sigmf-meta", make_metadata(dataset="../secret"), "core:dataset must be the name"),
    ("a.sigmf-meta", make_metadata(dataset="/secret"), "core:dataset must be the name"),
    ("a.sigmf-meta", make_metadata(captures=[{"header_bytes": -4}]),
     "core:header_bytes of capture 1 must"),
    ("a.sigmf-meta", make_metadata(captures=[{"sample_start": 5}, {"sample_start": 1}]),
     "core:sample_start of capture 2 is before"),
    ("a.sigmf-meta", make_metadata(captures=[{}, {"sample_start": 1, "global_index": 2**61}]),
     "core:global_index gives a duration"),
], ids=range(23))
def test_errors_name_the_file_and_the_field(cpu, name, content, substring):
    cpu.write("a.sigmf-data", SAMPLES)
    log = cpu.fails(f"iqfilesrc location={cpu.write(name, content)} ! fakesink")
    assert re.search(rf"{name.split('-')[0]}\S*: .*{re.escape(substring)}", log), log


def test_symlinks_stay_inside_the_directory(cpu):
    (cpu.directory / "box").mkdir()
    secret = cpu.directory / cpu.write("box-secret", "kept")
    cpu.write("box/a.sigmf-meta", make_metadata())
    (cpu.directory / "box/a.sigmf-data").symlink_to(secret)
    assert "points outside" in cpu.fails("iqfilesrc location=box/a.sigmf-meta ! fakesink")
    write_archive(cpu, {"a.sigmf-meta": make_metadata().encode(), "a.sigmf-data": secret})
    assert "no regular file a.sigmf-data" in cpu.fails("iqfilesrc location=in.sigmf ! fakesink")
    assert "symbolic link" in cpu.fails("audiotestsrc num-buffers=1 ! iqfilesink location=box/a")
    assert secret.read_text() == "kept"
    assert (cpu.directory / "box/a.sigmf-meta").read_text() == make_metadata()


def test_partial_last_sample_warns(cpu):
    log = cpu.ok(f"iqfilesrc location={write_sigmf(cpu, b'aabbc')} ! filesink location=out.raw")
    assert "last 1 bytes" in log and (cpu.directory / "out.raw").read_bytes() == b"aabb"


def read_meta(gst, name="out"):
    return json.loads((gst.directory / f"{name}.sigmf-meta").read_text())


def test_retunes_gaps_and_dates_survive_a_copy(cpu, rng):
    data, text = rng.bytes(8000), 'a "quoted" \\ é'
    captures = [
        {"sample_start": 0, "global_index": 0, "frequency": 1e8,
         "datetime": "2026-05-06T07:08:09.250000Z"},
        {"sample_start": 300, "global_index": 300, "frequency": 2400000000.5},
        {"sample_start": 301, "global_index": 2**33, "frequency": 2400000000.5}]
    write_sigmf(cpu, data, datatype="ci16_le", num_channels=2, sample_rate=1e7 / 3,
                captures=captures)
    subprocess.run(["gst-launch-1.0", "-q", "iqfilesrc", "location=in.sigmf-meta",
                    "blocksize=999", "!",
                    "iqfilesink", "location=out",
                    f"description={json.dumps(text, ensure_ascii=False)}"],
                   cwd=cpu.directory, check=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    actual, expected = read_meta(cpu), read_meta(cpu, "in")
    assert (cpu.directory / "out.sigmf-data").read_bytes() == data
    assert actual["captures"] == expected["captures"] and actual["annotations"] == []
    assert actual["global"].items() > expected["global"].items()
    assert actual["global"]["core:description"] == text


@pytest.mark.parametrize("element", ["identity", "gpufir cutoff=100 ! gpufir cutoff=200"])
def test_a_jump_in_the_date_starts_a_capture(cpu, rng, element):
    dates = ["2026-05-06T07:08:09.000000Z", "2026-05-06T07:08:10.001000Z",
             "2026-05-06T08:00:00.000000Z"]
    write_sigmf(cpu, rng.bytes(6000), sample_rate=1000, captures=[
        {"sample_start": 1000 * i, "datetime": date} for i, date in enumerate(dates)])
    cpu.ok(f"iqfilesrc location=in.sigmf-meta ! {element} ! iqfilesink location=out")
    assert get_capture_fields(cpu, "sample_start", "datetime") == [(0, dates[0]), (2000, dates[2])]


def test_record_then_replay_bit_for_bit(cpu, radio):
    script = Path(__file__).parents[2] / "examples" / "record.sh"
    subprocess.run([script, "98e6", "1e6", f"{radio},overflow=25000,lost=777", "num-buffers=4"],
                   cwd=cpu.directory, check=True)
    captures = read_meta(cpu, "recording")["captures"]
    assert [(c["core:sample_start"], c["core:global_index"]) for c in captures] == [(0, 0),
                                                                                    (25000, 25777)]
    assert captures[1]["core:datetime"] > captures[0]["core:datetime"]
    data, caps = play_recording(cpu, "recording.sigmf-meta")
    sent = np.r_[:25000, 25777:65777] % 101
    assert data == np.int16(np.c_[sent, 0 * sent + 98]).tobytes()
    assert get_frequencies(caps) == [98e6]


def test_a_killed_recording_opens(cpu, radio):
    path = cpu.directory / "out.sigmf-data"
    line = f"-q soapysrc {radio} ! iqfilesink location=out.sigmf-data"
    with subprocess.Popen(cpu.command(line), cwd=cpu.directory) as recorder:
        for _ in range(1000):
            time.sleep(0.02)
            if path.exists() and path.stat().st_size > 20000:
                break
        recorder.kill()
    actual = np.frombuffer(play_recording(cpu, "out.sigmf-meta")[0], np.int16)[::2]
    assert actual.size > 5000 and (actual == np.arange(actual.size) % 101).all()


@pytest.mark.parametrize("captures,full_file", [(1, "data"), (2000, "meta")])
def test_a_full_disk_leaves_a_recording(cpu, rng, captures, full_file):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5003, 5003))

    data = rng.bytes(80000)
    write_sigmf(cpu, data, datatype="ci16_le",
                captures=[{"sample_start": i, "frequency": 1 + i} for i in range(captures)])
    result = cpu.run("iqfilesrc location=in.sigmf-meta ! iqfilesink location=out", limit_file_size)
    assert result.returncode == 1 and f"out.sigmf-{full_file}: File too large" in result.stdout
    actual = play_recording(cpu, "out.sigmf-meta")[0]
    size = 5000 if full_file == "data" else 4 * len(read_meta(cpu)["captures"])
    assert actual == data[:size] != b""


def test_sink_replaces_a_previous_recording(cpu):
    write_sigmf(cpu, SAMPLES, "out")
    cpu.fails("iqfilesrc location=missing.cu8 ! iqfilesink location=out")
    assert play_recording(cpu, "out.sigmf-meta")[0] == SAMPLES
    assert "no archive" in cpu.fails("audiotestsrc ! iqfilesink location=out.sigmf")
    cpu.ok("audiotestsrc num-buffers=1 ! audio/x-raw,format=U8 ! iqfilesink location=out")
    assert len(play_recording(cpu, "out.sigmf-meta")[0]) == 1024
    assert read_meta(cpu)["global"]["core:datatype"] == "ru8"


def get_capture_fields(gst, *fields):
    return [tuple(capture.get(f"core:{field}") for field in fields)
            for capture in read_meta(gst)["captures"]]


def test_released_recording_opens(cpu, data):
    path = data.parent / "stored" / "cca87f6" / "tone.sigmf-meta"
    if not path.exists():
        pytest.skip("there is no stored/cca87f6 beside ACCEL_TEST_DATA")
    samples, caps = play_recording(cpu, path)
    expected = np.round(8000 * np.exp(2j * np.pi * np.arange(3000) / 16)).view(float)
    np.testing.assert_array_equal(np.frombuffer(samples, np.int16), expected)
    assert (caps[0]["format"], caps[0]["rate"]) == ("CS16", "250000")
    cpu.ok(f"iqfilesrc location={path} ! iqfilesink location=out")
    assert get_capture_fields(cpu, "sample_start", "global_index", "frequency", "datetime") == [
        (0, 0, 433.92e6, "2027-01-01T00:00:00.000000Z"), (1000, 1500, 433.92e6, None),
        (2000, 2500, 868.3e6, None)]


def test_udp_outage_starts_a_capture(cpu):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    line = (f"udpsrc address=127.0.0.1 port={address[1]} num-buffers=60"
            " ! iqparse format=cs16 rate=1e4 gap-threshold=0.5 ! iqfilesink location=out")
    with (subprocess.Popen(cpu.command(line), cwd=cpu.directory,
                           stdout=subprocess.PIPE) as receiver,
          socket.socket(type=socket.SOCK_DGRAM) as sender):
        try:
            assert any(b"New clock" in text for text in receiver.stdout)
            start = time.monotonic() + 0.2
            for index in [*range(30), *range(180, 210)]:
                time.sleep(max(start + index / 100 - time.monotonic(), 0))
                sender.sendto(bytes(400), address)
            receiver.communicate(timeout=20)
        finally:
            receiver.kill()
    before, after = get_capture_fields(cpu, "sample_start", "global_index")
    assert after[0] == 3000 and after[1] - before[1] == pytest.approx(18000, abs=3000)


@pytest.mark.parametrize("source", [
    "iqfilesrc location=in.raw blocksize=1000 format=ri16_le rate=1e4",
    "filesrc location=in.raw blocksize=1000 ! queue"
    " ! rawaudioparse pcm-format=s16le sample-rate=10000 num-channels=1",
], ids=["sample offsets", "byte offsets"])
def test_cutter_gives_one_capture_per_burst(cpu, source):
    samples = np.zeros(20000, np.int16)
    for start in (2000, 9000, 15000):
        samples[start:start + 1000] = 9000 + start // 1000
    cpu.write("in.raw", samples.tobytes())
    cpu.ok(f"{source} ! cutter leaky=true run-length=0 pre-length=0"
           " ! dspconvert ! application/x-iq,format=CS16 ! iqfilesink location=out")
    recorded = np.frombuffer(play_recording(cpu, "out.sigmf-meta")[0], np.int16)[::2]
    captures = get_capture_fields(cpu, "sample_start", "global_index")
    assert len(captures) == 3 and np.count_nonzero(recorded) == 3000
    for (start, index), (end, _) in zip(captures, captures[1:] + [(recorded.size, None)]):
        np.testing.assert_array_equal(recorded[start:end], samples[index:index + end - start])


@pytest.mark.parametrize("element", ["dspconvert ! application/x-iq,format=CF32",
                                     "gpufir cutoff=5000 decimation=2", "iqdemod mode=am"])
def test_dates_survive_processing(cpu, rng, element):
    dates = ["2026-05-06T07:08:09.250000Z", "2026-05-06T07:08:10.250000Z"]
    write_sigmf(cpu, rng.bytes(96000), sample_rate=96000, captures=[
        {"sample_start": 0, "datetime": dates[0]},
        {"sample_start": 24000, "global_index": 96000, "datetime": dates[1]}])
    cpu.ok(f"iqfilesrc location=in.sigmf-meta blocksize=9999 ! {element} ! iqfilesink location=out")
    rate = read_meta(cpu)["global"]["core:sample_rate"]
    captures = get_capture_fields(cpu, "global_index", "datetime")
    assert len(captures) == 2 and captures[1][0] / rate == pytest.approx(1, abs=0.01)
    for index, date in captures:
        elapsed = datetime.fromisoformat(date[:-1]) - datetime.fromisoformat(dates[0][:-1])
        assert elapsed.total_seconds() == pytest.approx(index / rate, abs=2e-6)
