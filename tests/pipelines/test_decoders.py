# SPDX-License-Identifier: LGPL-2.1-or-later
"""Many channels of one capture, through iqchannelizer and iqdemod, into other programs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_multimon_ng_decodes_pocsag_and_dtmf(gst):
    frequencies = subprocess.check_output([sys.executable, EXAMPLES / "pagers.py"],
                                          cwd=gst.directory, text=True).strip()
    with open(gst.directory / "decoded.txt", "w") as output:
        gst.example("decode-channels", "pagers.sigmf-meta", frequencies, stdout=output)
    text = (gst.directory / "decoded.txt").read_text().replace("<NUL>", "")
    assert re.findall(r"(\d+): POCSAG(\d+): Address: +(\d+) +Function: 3 +Alpha: +(.*)", text) == [
        ("466024370", "1200", "1234567", "Call the front desk"),
        ("466049910", "512", "200008", "Gate 4"),
        ("466171033", "2400", "77", "The quick brown fox jumps over the lazy dog")]
    assert re.findall(r"(\d+): DTMF: (.)", text) == [
        *(("466103219", key) for key in "0123456789"), *(("466196841", key) for key in "*ABCD#42")]
    assert len(text.splitlines()) == 3 + 18
    for frequency in frequencies.split(","):
        assert (gst.directory / f"{frequency}.s16").stat().st_size == 2 * round(2.4 * 22050)


# At full deviation, the outer sidebands of adjacent channels overlap the passband.
@pytest.mark.parametrize("deviation,max_residual", [(1250, 0.01), (2500, 0.03)])
def test_sixteen_channels_reach_one_wav_file(gst, rng, deviation, max_residual):
    """Channel c has a tone of 400 + 100 c Hz, except every third, which has only noise."""
    rate, center, n_samples = 256000, 446.1e6, 128000
    time = np.arange(n_samples) / rate
    samples = 1e-4 * rng.standard_normal(2 * n_samples).view(complex)
    tones = {channel: 400 + 100 * channel for channel in range(16) if channel % 3 != 2}
    for channel, tone in tones.items():
        offset = 446.00625e6 + 12.5e3 * channel - center
        samples += 0.05 * np.exp(2j * np.pi * offset * time
                                 + 1j * deviation / tone * np.sin(2 * np.pi * tone * time))
    gst.write("band.sigmf-data", samples.astype(np.complex64).tobytes())
    gst.write("band.sigmf-meta", json.dumps({
        "global": {"core:datatype": "cf32_le", "core:sample_rate": rate},
        "captures": [{"core:sample_start": 0, "core:frequency": center}]}))
    gst.ok("iqfilesrc location=band.sigmf-meta"
           " ! iqchannelizer @ frequencies=446.00625e6:446.19375e6:12.5e3"
           " ! iqdemod @ mode=nbfm squelch=-50 ! wavenc ! filesink location=sixteen.wav")
    audio_rate, audio = wavfile.read(gst.directory / "sixteen.wav")
    assert audio.shape == (audio_rate // 2, 16)
    indices = np.arange(audio_rate // 5, 2 * audio_rate // 5)
    for channel in range(16):
        if channel in tones:
            phasors = np.exp(2j * np.pi * tones[channel] * indices / audio_rate)
            amplitude = 2 * np.mean(audio[indices, channel] * phasors.conj())
            residual = audio[indices, channel] - (amplitude * phasors).real
            assert abs(abs(amplitude) / deviation * 5000 - 1) < 0.02, channel
            assert residual.std() < max_residual, channel
        else:
            assert not audio[:, channel].any(), channel
