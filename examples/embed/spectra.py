# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the spectra of an audio file into NumPy, and prints the strongest frequency of each.

    python3 spectra.py FILE

It needs python3-gi, gir1.2-gst-plugins-base-1.0 and python3-numpy.
"""

import importlib
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

importlib.import_module("gi").require_version("Gst", "1.0")
Gst = importlib.import_module("gi.repository.Gst")


def read_spectra(path: str) -> Iterator[tuple[float, NDArray[np.float32]]]:
    """Yields the bin spacing in Hz, and the spectrum in dBFS as (channels, bins)."""
    pipeline = Gst.parse_launch(
        "filesrc name=in ! decodebin ! audioconvert ! gpufft size=4096 output=db"
        " ! appsink name=out sync=false max-buffers=4"
    )
    pipeline.get_by_name("in").set_property("location", path)
    sink = pipeline.get_by_name("out")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            sample = sink.emit("try-pull-sample", Gst.SECOND // 10)
            if failure := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                raise OSError(failure.parse_error().gerror.message)
            if sample:
                caps, buffer = sample.get_caps().get_structure(0), sample.get_buffer()
                frames = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.float32)
                shape = (-1, caps.get_value("channels"), caps.get_value("width"))
                for frame in frames.reshape(shape):
                    yield caps.get_value("x-step"), frame
            elif sink.get_property("eos"):
                return
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    Gst.init(None)
    for bin_spacing, spectrum_db in read_spectra(sys.argv[1]):
        print(f"{spectrum_db[0].argmax() * bin_spacing:.0f} Hz at {spectrum_db[0].max():.1f} dBFS")
