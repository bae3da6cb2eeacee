# SPDX-License-Identifier: LGPL-2.1-or-later
"""The contents of waterfall's images."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

# The plot's area in an image of 1280 by 720.
LEFT, TOP, WIDTH, HEIGHT = 96, 40, 1056, 616


def read_luma(path):
    image = np.asarray(Image.open(path).convert("RGB"), float)
    assert image.shape == (720, 1280, 3)
    return image[TOP:TOP + HEIGHT, LEFT:LEFT + WIDTH] @ [0.3, 0.6, 0.1]


def draw_whole_image(gst, line):
    gst.ok(f"{line} ! waterfall whole=true ! pngenc ! filesink location=out.png")
    return read_luma(gst.directory / "out.png")


@pytest.mark.parametrize("properties", ["output=db shift=true", "output=power", "output=complex"])
def test_one_bin_of_many_stays_visible_at_its_frequency(cpu, rng, properties):
    size = 65536
    noise = 1e-3 * rng.standard_normal((4 * size, 2)).view(complex).ravel()
    tone = np.exp(-2j * np.pi * 10001 / size * np.arange(4 * size))
    plot = draw_whole_image(cpu, f"{cpu.source(noise + tone)} ! gpufft size={size} {properties}")
    assert (abs(plot.argmax(1) - (0.5 - 10001 / size) * WIDTH) <= 1).all()
    assert plot.max(1).min() > 230 and np.median(plot) < 60


def test_one_frame_of_many_stays_visible_at_its_time(cpu, rng):
    noise = 1e-4 * rng.standard_normal(16 * 50000)
    noise[16 * 12500:16 * 12501] *= 1e4
    plot = draw_whole_image(cpu, f"{cpu.source(noise)} ! gpufft size=16 output=db")
    assert abs(plot.mean(1).argmax() - HEIGHT / 4) <= 1


def test_a_retuned_recording_is_one_image_on_an_absolute_axis(cpu, rng):
    rate, length = 1e6, 100000
    centers, carriers = [100e6, 100.8e6, 99.3e6, 101.5e6], [100.4e6, 100.4e6, 99.1e6, 101.9e6]
    offsets = np.repeat(np.subtract(carriers, centers), length)
    samples = np.exp(2j * np.pi * offsets / rate * np.arange(offsets.size))
    samples += 1e-2 * rng.standard_normal(2 * offsets.size).view(complex)
    cpu.write("in.sigmf-data", samples.astype(np.complex64).tobytes())
    cpu.write("in.sigmf-meta", json.dumps({
        "global": {"core:datatype": "cf32_le", "core:sample_rate": rate},
        "captures": [{"core:sample_start": i * length, "core:frequency": center}
                     for i, center in enumerate(centers)]}))
    plot = draw_whole_image(cpu, "iqfilesrc location=in.sigmf-meta ! gpufft output=db")
    for rows, carrier in zip(np.split(plot, 4), carriers):
        expected_column = (carrier - 98.8e6) / 3.2e6 * WIDTH
        assert (abs(rows[4:-4].argmax(1) - expected_column) <= 1.5).all()


def test_adsb_image(gst, data):
    plot = draw_whole_image(
        gst,
        f"filesrc location={data}/modes1.bin ! iqparse format=cu8 rate=2e6"
        " center-frequency=1090e6 ! gpufft @ size=1024 output=db shift=true",
    )
    raw = (np.fromfile(data / "modes1.bin", np.uint8)[: 2048 * 348] - 127.5).view(complex)
    mean_db = np.log(abs(np.fft.fft(raw.reshape(-1, 1024) * np.hanning(1024))) + 1e-9).mean(0)
    assert abs(plot.mean(0).argmax() / WIDTH - np.fft.fftshift(mean_db).argmax() / 1024) < 0.005


@pytest.mark.parametrize("name", [
    None, "ao27.wav", "198-209-0000.ogg", "brahms_hungarian5.hq.ogg", "modes1.bin",
    "sigmf_logo.sigmf-meta", "sigmf_logo.sigmf-data"])
def test_demo(request, tmp_path, name):
    arguments = [request.getfixturevalue("data") / name] if name else []
    if name == "modes1.bin":
        arguments += ["format=cu8", "rate=2e6"]
    demo = Path(__file__).parents[2] / "examples" / "demo.sh"
    subprocess.run([demo, *arguments], cwd=tmp_path, check=True)
    assert read_luma(tmp_path / "waterfall.png").std() > 10


def test_demo_requests_only_missing_parameters(tmp_path, rng):
    (tmp_path / "x.cu8").write_bytes(rng.bytes(9000))
    demo = Path(__file__).parents[2] / "examples" / "demo.sh"
    result = subprocess.run([demo, "x.cu8"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1 and "x.cu8: incomplete metadata" in result.stderr
    assert "metadata: set rate (" in result.stderr


def read_trace_levels(image, color):
    """For each column, the level of the topmost pixel of a curve, in a range of -100 to 0 dB."""
    rows = (image[TOP:TOP + 187, LEFT:LEFT + WIDTH, :3] == color).all(-1)
    return np.where(rows.any(0), 12 - (rows.argmax(0) + 0.5) * 124 / 187, np.nan)


@pytest.mark.parametrize("decay,expected_peak_db", [(0, -20), (30, -50)])
def test_the_trace_is_live_and_holds_its_peaks(cpu, decay, expected_peak_db):
    time = np.arange(128 * 100)
    samples = np.where(time < time.size / 2, 0.1 * 1j ** time, 0.01 * 1j ** -time) + 1e-3
    frames = cpu.read(
        f"{cpu.source(samples, 6400)} ! gpufft size=128 output=db shift=true ! waterfall trace=true"
        f" peak-decay={decay} min-db=-100 max-db=0 ! video/x-raw,format=RGBA,framerate=5/1",
        np.uint8)
    first, *_, last = frames.reshape(10, 720, 1280, 4)
    live, peak = (96, 204, 255), (255, 150, 60)
    positive, negative = WIDTH * 3 // 4 + 4, WIDTH // 4 + 4
    assert abs(read_trace_levels(first, live)[positive] + 20) < 1
    assert abs(read_trace_levels(last, live)[negative] + 40) < 1
    assert read_trace_levels(last, live)[positive] < -100
    assert abs(read_trace_levels(last, peak)[positive] - expected_peak_db) < 1


def test_a_padded_last_frame_is_not_the_trace(cpu):
    """Padding would attenuate the tone and spread it over all bins."""
    samples = 0.1 * 1j ** np.arange(128 * 20 + 40) + 1e-3
    image = cpu.read(
        f"{cpu.source(samples, 6400)} ! gpufft size=128 output=db shift=true ! waterfall whole=true"
        " trace=true min-db=-100 max-db=0 ! video/x-raw,format=RGBA", np.uint8)
    levels = read_trace_levels(image.reshape(720, 1280, 4), (96, 204, 255))
    assert abs(levels[WIDTH * 3 // 4 + 4] + 20) < 1 and (levels[: WIDTH // 4] < -100).all()


def test_the_rtl_sdr_example(gst, data):
    with subprocess.Popen(["cat", data / "modes1.bin"], stdout=subprocess.PIPE) as radio:
        gst.example("rtl-sdr", "1090e6", "2e6", stdin=radio.stdout)
    gst.ok(f"iqfilesrc location={data}/modes1.bin format=cu8 rate=2e6 center-frequency=1090e6"
           " ! gpufft @ output=db shift=true ! waterfall whole=true trace=true ! pngenc"
           " ! filesink location=file.png")
    assert abs(gst.read_image("rtl-sdr.png") - gst.read_image("file.png").astype(int)).mean() < 0.01
    assert read_luma(gst.directory / "rtl-sdr.png").std() > 10
