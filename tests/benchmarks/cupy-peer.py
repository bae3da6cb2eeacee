# SPDX-License-Identifier: LGPL-2.1-or-later
"""CuPy on the benchmarks' workloads. Prints the seconds that SAMPLES of resident CF32 take.

    cupy-peer.py resampler SAMPLES OUTPUT_RATE INPUT_RATE

The filter has the length that resample_poly gives it, about a seventh of gpuresample's.
"""

import importlib
import sys
from fractions import Fraction

cupy, signal = map(importlib.import_module, ["cupy", "cupyx.scipy.signal"])


def main() -> None:
    sample_count, output_rate, input_rate = map(int, sys.argv[2:])
    up, down = Fraction(output_rate, input_rate).as_integer_ratio()
    samples = cupy.random.standard_normal(2 * sample_count, cupy.float32).view(cupy.complex64)
    taps = cupy.random.standard_normal(20 * max(up, down) + 1, cupy.float32).astype(cupy.complex64)
    milliseconds = []
    for _ in range(12):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        signal.upfirdn(taps, samples, up, down)
        end.record()
        end.synchronize()
        milliseconds.append(cupy.cuda.get_elapsed_time(start, end))
    print(min(milliseconds) / 1e3)


if __name__ == "__main__":
    main()
