# SPDX-License-Identifier: LGPL-2.1-or-later
"""OpenCV on the benchmarks' workloads, with one thread. Prints the seconds for one run.

    opencv-peer.py transpose|colormap|ranged-colormap WIDTH HEIGHT BYTES_PER_PIXEL
    opencv-peer.py remap|remap-nv12 MAP.npy WIDTH HEIGHT BYTES_PER_PIXEL
"""

import importlib
import sys
import timeit
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

cv2 = importlib.import_module("cv2")


def measure_seconds(workload: Callable[[], object]) -> float:
    timer = timeit.Timer(workload)
    runs = 1 + int(0.02 / min(timer.repeat(4, 1)))
    return min(timer.repeat(9, runs)) / runs


def make_noise(height: int, width: int, channels: int) -> NDArray[np.uint8]:
    return np.random.default_rng().integers(0, 256, (height, width, channels), np.uint8)


def time_remap(image: NDArray[np.uint8], positions: NDArray[np.float32]) -> float:
    """Returns the seconds for the fastest of the three map formats."""
    out = image.copy()
    return min(
        measure_seconds(lambda: cv2.remap(image, *maps, cv2.INTER_LINEAR, out))
        for maps in [
            cv2.convertMaps(positions, None, cv2.CV_16SC2), (positions, None), cv2.split(positions)
        ]
    )


def apply_ranged_colormap(image: NDArray[np.uint16], out: NDArray[np.uint8]) -> None:
    counts = cv2.calcHist([image], [0], None, [65536], [0, 65536]).cumsum()
    low, high = np.searchsorted(counts, [0.01 * image.size, 0.99 * image.size])
    gray = cv2.convertScaleAbs(cv2.subtract(image, float(low)), alpha=255 / (high - low))
    cv2.applyColorMap(gray, cv2.COLORMAP_INFERNO, out)


def main() -> float:
    workload = sys.argv[1]
    width, height, channels = map(int, sys.argv[-3:])
    image, colors = make_noise(height, width, channels), make_noise(height, width, 3)
    cv2.setNumThreads(1)
    if workload == "transpose":
        transposed = cv2.transpose(image)
        return measure_seconds(lambda: cv2.transpose(image, transposed))
    if workload == "colormap":
        return measure_seconds(lambda: cv2.applyColorMap(image, cv2.COLORMAP_INFERNO, colors))
    if workload == "ranged-colormap":
        return measure_seconds(lambda: apply_ranged_colormap(image.view(np.uint16), colors))

    positions = np.load(sys.argv[2]).reshape(height, width, 2)
    seconds = time_remap(image, positions)
    if workload == "remap-nv12":
        seconds += time_remap(make_noise(height // 2, width // 2, 2), positions[::2, ::2] / 2)
    return seconds


if __name__ == "__main__":
    print(main())
