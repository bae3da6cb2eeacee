# SPDX-License-Identifier: LGPL-2.1-or-later
"""The caps fields channel-frequencies and bandwidth, through the elements and SigMF."""

import json
import re

import numpy as np
import pytest

FREQUENCIES = [446006250.125, 433.92e6, 0.1]
RETUNED = [446006250.125, 434e6, 0.1]


def write_recording(gst, *tunings, samples=None):
    """One capture of 256 samples for each list of frequencies."""
    channels = len(tunings[0])
    samples = np.ones((256 * len(tunings), channels)) if samples is None else samples
    gst.write("in.sigmf-data", samples.astype(np.complex64).tobytes())
    gst.write("in.sigmf-meta", json.dumps({
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 16000,
                   "core:num_channels": channels},
        "captures": [{"core:sample_start": 256 * i, "accel:channel_frequencies": frequencies,
                      "accel:bandwidth": 6000} for i, frequencies in enumerate(tunings)]}))
    return "iqfilesrc location=in.sigmf-meta"


def record_metadata(gst, line):
    gst.ok(f"{line} ! iqfilesink location=out")
    return json.loads((gst.directory / "out.sigmf-meta").read_text())


def get_tunings(metadata):
    return [(capture["core:sample_start"], capture.get("accel:channel_frequencies"),
             capture.get("accel:bandwidth")) for capture in metadata["captures"]]


@pytest.mark.parametrize("elements", [
    "identity", "gpufft size=64 hop=32 @ ! gpufft direction=inverse @",
    "dspconvert @ ! application/x-iq,format=CS16",
    "dspconvert @ ! application/x-array,width=64 ! dspconvert @ ! application/x-iq"])
def test_a_retune_of_one_channel_reaches_the_recording(cpu, elements):
    metadata = record_metadata(cpu, f"{write_recording(cpu, FREQUENCIES, RETUNED)} ! {elements}")
    assert get_tunings(metadata) == [(0, FREQUENCIES, 6000), (256, RETUNED, 6000)]
    assert [capture["core:frequency"] for capture in metadata["captures"]] == FREQUENCIES[:1] * 2
    assert metadata["global"]["core:extensions"] == [
        {"name": "accel", "version": "1.0.0", "optional": True}]


def test_a_single_channel_declares_no_extension(cpu):
    metadata = record_metadata(cpu, cpu.source(np.ones(8, complex)))
    assert "core:extensions" not in metadata["global"]


@pytest.mark.parametrize("elements, shift, bandwidth", [
    ("! gpufir cutoff=2000 @", 0, 6000), ("! gpufir cutoff=2000 frequency=500 @", 500, None),
    ("! gpufir decimation=4 @", 0, None), ("center-frequency=446006000.125", -250, 6000),
    ("! dlutsample table=gain.npy @", 0, None)])
def test_shifts_and_bandwidth(cpu, elements, shift, bandwidth):
    cpu.save("gain.npy", np.array([1, 0.5], np.complex64))
    (tuning,) = get_tunings(record_metadata(cpu, f"{write_recording(cpu, FREQUENCIES)} {elements}"))
    np.testing.assert_allclose(tuning[1], np.add(FREQUENCIES, shift), 0, 1e-6)
    assert tuning[2] == bandwidth


def test_a_change_of_the_channel_count_removes_the_frequencies(cpu):
    log = cpu.ok(f"-v {write_recording(cpu, FREQUENCIES)} ! dspconvert @"
                 " ! application/x-array,format=F32 ! fakesink")
    (caps,) = re.findall(r"fakesink0.GstPad:sink: caps = (app.*)", log)
    assert "channels=(int)6" in caps and "channel-frequencies" not in caps


def test_a_retune_of_one_channel_closes_an_average(cpu):
    samples = np.repeat([[1, 1, 1], [2, 2, 2]], 256, axis=0)
    source = write_recording(cpu, FREQUENCIES, RETUNED, samples=samples)
    spectra = cpu.arrays(f"{source} ! gpufft size=64 output=magnitude average=0 @")
    np.testing.assert_allclose(spectra[:, 1, 0, 0], [1, 2], 1e-6)


@pytest.mark.parametrize("fields, message", [
    ("channel-frequencies=<1e6>", "a finite double for each of channels=2"),
    ("channel-frequencies=<1,2>", "a finite double for each of channels=2"),
    ("channel-frequencies=<1e6,2e6>,center-frequency=3e6", "center-frequency=3000000 in the caps"),
    ("bandwidth=-1.0", "bandwidth=-1 in the caps is negative")])
def test_invalid_caps(cpu, fields, message):
    assert message in cpu.fails("fakesrc num-buffers=1 ! application/x-iq,format=CF32,rate=1e3,"
                                f"channels=2,{fields} ! gpufft @ ! fakesink")


@pytest.mark.parametrize("frequencies", [[1, 2], [1, "2", 3], [1, None, 3], 5])
def test_invalid_metadata(cpu, frequencies):
    assert "accel:channel_frequencies of capture 2 must have a finite number" in cpu.fails(
        f"{write_recording(cpu, FREQUENCIES, frequencies)} ! fakesink")


def test_select_ignores_a_retune_of_another_channel(cpu):
    source = write_recording(cpu, FREQUENCIES, RETUNED)
    metadata = record_metadata(cpu, f"{source} ! dspconvert @ select=2,0")
    assert get_tunings(metadata) == [(0, [FREQUENCIES[2], FREQUENCIES[0]], 6000)]


def test_select_moves_the_axis_of_a_spectrum(cpu):
    cpu.ok(f"{write_recording(cpu, FREQUENCIES)} ! gpufft size=4 output=power average=0 shift=true"
           " @ ! dspconvert @ select=1 ! arrayfilesink location=out.csv")
    table = np.loadtxt(cpu.directory / "out.csv", delimiter=",", skiprows=1)
    assert table[:, 1].tolist() == [433.92e6 + offset for offset in (-8000, -4000, 0, 4000)]


@pytest.mark.parametrize("shift, select, channels", [
    (False, "", slice(None)), (True, "", slice(None)), (True, "select=9,2", [9, 2])])
def test_the_bins_of_a_bank_become_channels(gst, rng, shift, select, channels):
    source = write_recording(gst, [100e6, 200e6], samples=rng.standard_normal((256, 2)))
    bank = f"{source} ! gpufft @ size=8 hop=4 taps-per-bin=4 shift={shift}"
    metadata = record_metadata(gst, f"{bank} ! dspconvert @ {select}")
    offsets = np.fft.fftfreq(8, 1 / 16000)
    frequencies = np.add.outer([100e6, 200e6], np.fft.fftshift(offsets) if shift else offsets)
    assert get_tunings(metadata) == [(0, frequencies.ravel()[channels].tolist(), None)]
    assert metadata["global"]["core:sample_rate"] == 4000
    np.testing.assert_array_equal(np.fromfile(gst.directory / "out.sigmf-data", np.complex64),
                                  gst.arrays(bank).reshape(-1, 16)[:, channels].ravel())


def test_the_bins_of_a_bank_are_never_flattened(cpu):
    assert "select of dspconvert picks channels" in cpu.fails(
        f"{write_recording(cpu, [1e6])} ! gpufft @ size=8 taps-per-bin=4 ! dspconvert @"
        " ! application/x-iq,channels=1 ! fakesink")


def test_waterfall_shows_a_channel_at_its_own_frequencies(cpu, rng):
    source = write_recording(cpu, [1e6, 2e6], [1e6, 2.008e6], samples=rng.random((512, 2)))
    line = f"{source} ! gpufft @ size=64 output=db ! dspconvert @"
    np.testing.assert_array_equal(cpu.read(f"{line} ! waterfall whole=true channel=1", np.uint8),
                                  cpu.read(f"{line} select=1 ! waterfall whole=true", np.uint8))


@pytest.mark.parametrize("fields, frequencies, bandwidth", [
    ("", [1e6, 2e6], None), (",center-frequency=5e6", [5e6, 6e6], None),
    (",channel-frequencies=<7e6,3e6>,bandwidth=1e3", [7e6, 3e6], 1000)])
def test_the_output_caps_of_a_kernel(cpu, has_opencl, fields, frequencies, bandwidth):
    if not has_opencl:
        pytest.skip("no OpenCL device")
    cpu.write("k.cl", "kernel void k (global const float *in, global float *out)"
                      "{ out[get_global_id (0)] = in[get_global_id (0)]; }")
    metadata = record_metadata(cpu, f"{write_recording(cpu, [1e6, 2e6])} ! gpukernel location=k.cl"
                                    f" output-caps=application/x-iq{fields}")
    assert get_tunings(metadata) == [(0, frequencies, bandwidth)]
