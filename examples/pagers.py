# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes pagers.sigmf-meta and its data: POCSAG and DTMF transmissions, for decode-channels.sh.

Prints the frequencies of the channels. POCSAG follows Recommendation ITU-R M.584, Annex 1.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE, CENTER_FREQUENCY, SECONDS = 250_000, 466_100_000, 2.4
# The frequency, amplitude, bit rate, address and text of each page. The frequencies are on no grid.
PAGES = [(466_024_370, 0.3, 1200, 1234567, "Call the front desk"),
         (466_049_910, 0.01, 512, 200008, "Gate 4"),
         (466_171_033, 0.1, 2400, 77, "The quick brown fox jumps over the lazy dog")]
# The frequency, amplitude and keys of each DTMF transmission.
CALLS = [(466_103_219, 0.03, "0123456789"), (466_196_841, 0.2, "*ABCD#42")]

SYNC_CODEWORD, IDLE_CODEWORD = 0x7CD215D8, 0x7A89C197
BCH_GENERATOR = 0b111_0110_1001  # x^10 + x^9 + x^8 + x^6 + x^5 + x^3 + 1
PREAMBLE_BITS, BATCH_CODEWORDS, ALPHANUMERIC_FUNCTION = 576, 16, 3
POCSAG_DEVIATION, DTMF_DEVIATION = 4500, 3000
DTMF_ROWS, DTMF_COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477, 1633)
DTMF_KEYS, KEY_SECONDS = "123A456B789C*0#D", 0.1


def encode_codeword(information: int) -> int:
    """Appends 10 BCH check bits and an even parity bit to 21 `information` bits."""
    remainder = information << 10
    for bit in range(30, 9, -1):
        if remainder >> bit & 1:
            remainder ^= BCH_GENERATOR << (bit - 10)
    codeword = information << 10 | remainder
    return codeword << 1 | bin(codeword).count("1") % 2


def encode_page(address: int, text: str) -> str:
    """Returns the bits of a transmission. The address's low 3 bits select its frame in a batch."""
    payload = "".join(f"{ord(character):07b}"[::-1] for character in text)
    codewords = [IDLE_CODEWORD] * (2 * (address % 8))
    codewords.append(encode_codeword(address // 8 << 2 | ALPHANUMERIC_FUNCTION))
    codewords += [encode_codeword(1 << 20 | int(payload[start:start + 20].ljust(20, "0"), 2))
                  for start in range(0, len(payload), 20)]
    # At least one idle codeword ends the message.
    codewords += [IDLE_CODEWORD] * (BATCH_CODEWORDS - len(codewords) % BATCH_CODEWORDS)
    return "10" * (PREAMBLE_BITS // 2) + "".join(
        f"{codeword:032b}" for start in range(0, len(codewords), BATCH_CODEWORDS)
        for codeword in [SYNC_CODEWORD, *codewords[start:start + BATCH_CODEWORDS]])


def make_page_deviation(bit_rate: int, address: int, text: str) -> NDArray[np.float64]:
    """Returns each sample's frequency offset in Hz. A 1 is the lower frequency."""
    levels = np.array([1.0 - 2 * int(bit) for bit in encode_page(address, text)])
    bit_indices = np.arange(len(levels) * RATE // bit_rate) * bit_rate // RATE
    # Smooth transitions keep a strong transmission out of the adjacent channel.
    window = np.hanning(RATE // 4000)
    return np.convolve(POCSAG_DEVIATION * levels[bit_indices], window / window.sum())


def make_call_deviation(keys: str) -> NDArray[np.float64]:
    """Returns each sample's frequency offset in Hz, with a pause before each key."""
    phase = 2 * np.pi * np.arange(round(KEY_SECONDS * RATE)) / RATE
    pause = np.zeros(len(phase))
    segments = []
    for key in keys:
        row, column = divmod(DTMF_KEYS.index(key), 4)
        tones = np.sin(DTMF_ROWS[row] * phase) + np.sin(DTMF_COLUMNS[column] * phase)
        segments += [pause, DTMF_DEVIATION / 2 * tones]
    return np.concatenate([*segments, pause], dtype=np.float64)


def write_recording() -> None:
    transmissions = [(frequency, amplitude, make_page_deviation(bit_rate, address, text))
                     for frequency, amplitude, bit_rate, address, text in PAGES]
    transmissions += [(frequency, amplitude, make_call_deviation(keys))
                      for frequency, amplitude, keys in CALLS]
    noise = np.random.default_rng(1).standard_normal(2 * round(SECONDS * RATE))
    samples = 0.001 * noise.view(complex)
    for index, (frequency, amplitude, deviation) in enumerate(transmissions):
        start = (index + 1) * RATE // 25
        cycles = np.cumsum(frequency - CENTER_FREQUENCY + deviation) / RATE
        samples[start:start + len(cycles)] += amplitude * np.exp(2j * np.pi * cycles)
    samples.astype("<c8").tofile("pagers.sigmf-data")
    Path("pagers.sigmf-meta").write_text(json.dumps({
        "global": {"core:datatype": "cf32_le", "core:sample_rate": RATE, "core:version": "1.2.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": CENTER_FREQUENCY}],
        "annotations": []}))
    print(",".join(str(frequency) for frequency, _, _ in transmissions))


if __name__ == "__main__":
    write_recording()
