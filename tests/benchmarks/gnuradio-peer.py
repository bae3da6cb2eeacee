# SPDX-License-Identifier: LGPL-2.1-or-later
"""GNU Radio on the benchmarks' workloads. Prints the CPU seconds that SAMPLES of CF32 cost.

    gnuradio-peer.py spectrogram|decimator|filter|channelizer|receiver SAMPLES TAPS_OR_SIZE FACTOR

Of several implementations, the fastest counts. The cost of the source and sink is subtracted.
"""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

gr, analog, blocks, fft, filters = (
    importlib.import_module(f"gnuradio.{name}")
    for name in ["gr", "analog", "blocks", "fft", "filter"]
)

SAMPLES = 1 << 25
BUFFER_BYTES = 1 << 20  # with the default, switching threads costs as much as the work
RATE, OFFSET = 2.4e6, 250e3

Chain = Callable[[], list[Any]]


def measure_cpu_seconds(chain: Chain) -> float:
    noise = np.random.default_rng().uniform(-1, 1, 1 << 16).view(complex)
    path = [blocks.vector_source_c(noise, True), blocks.head(gr.sizeof_gr_complex, SAMPLES)]
    path += chain()
    for block in path:
        item = block.output_signature().sizeof_stream_item(0)
        block.set_min_output_buffer(BUFFER_BYTES // item)
    top = gr.top_block()

    top.connect(*path)
    outputs = path[-1].output_signature()
    sink = blocks.null_sink(outputs.sizeof_stream_item(0))
    for port in range(max(outputs.min_streams(), 1)):
        top.connect((path[-1], port), (sink, port))
    start = time.process_time()
    top.run()
    return time.process_time() - start


def make_taps(count: int) -> list[float]:
    return list(np.random.default_rng().uniform(-1, 1, count))


def make_translators(taps: list[float], decimation: int) -> list[Chain]:
    return [
        lambda: [filters.freq_xlating_fir_filter_ccf(decimation, taps, OFFSET, RATE)],
        lambda: [filters.freq_xlating_fft_filter_ccc(decimation, taps, OFFSET, RATE)],
        lambda: [blocks.rotator_cc(-2 * np.pi * OFFSET / RATE),
                 filters.fir_filter_ccf(decimation, taps)],
    ]


def append_demodulator(first: Chain, rate: float, decimation: int) -> Chain:
    return lambda: first() + [analog.wfm_rcv(rate, decimation)]


def make_chains(workload: str, size: int, factor: int) -> list[Chain]:
    if workload == "spectrogram":
        return [lambda: [
            blocks.stream_to_vector(gr.sizeof_gr_complex, size),
            fft.fft_vcc(size, True, fft.window.hann(size), True),
            blocks.complex_to_mag_squared(size),
            blocks.nlog10_ff(10, size),
        ]]
    if workload == "decimator":
        return make_translators(make_taps(size), factor)
    if workload == "filter":
        return [lambda: [filters.fft_filter_ccf(1, make_taps(size))]]
    if workload == "channelizer":
        return [lambda: [filters.pfb.channelizer_ccf(size, make_taps(size * factor))]]
    band = filters.firdes.low_pass_2(1, RATE, 110e3, 24e3, 80, fft.window.WIN_BLACKMAN)
    return [append_demodulator(first, RATE / 10, 5) for first in make_translators(band, 10)]


def main() -> float:
    gr.logging().set_default_level(gr.log_levels.off)
    samples, size, factor = map(int, sys.argv[2:])
    chains = make_chains(sys.argv[1], size, factor)
    best = min(measure_cpu_seconds(chain) for chain in 5 * chains)
    return (best - min(measure_cpu_seconds(list) for _ in range(5))) * samples / SAMPLES


if __name__ == "__main__":
    print(main())
