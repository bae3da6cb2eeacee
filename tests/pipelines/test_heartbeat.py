# SPDX-License-Identifier: LGPL-2.1-or-later
"""An accumulating branch of a tee stalls no other branch, whatever is downstream of it."""

import subprocess

import pytest

# Longer than a queue holds.
SOURCE = "audiotestsrc num-buffers=300 ! audio/x-raw,rate=48000,channels=1"
IMAGE = "gpufft output=db ! waterfall whole=true ! video/x-raw,width=160,height=120 ! videoconvert"
# The first output needs more input than a queue holds.
AUDIO = "gpufft size=131072 ! gpufft direction=inverse ! audioconvert"


def skip_unless_installed(*elements):
    for element in elements:
        if subprocess.run(["gst-inspect-1.0", "--exists", element]).returncode:
            pytest.skip(f"{element} is not installed")


@pytest.mark.parametrize("accumulator, encoders", [
    (IMAGE, "pngenc"),
    (IMAGE, "jpegenc ! queue ! avimux"),
    (IMAGE, "vp8enc ! matroskamux"),
    (IMAGE, "jpegenc ! qtmux"),
    (AUDIO, "wavenc"),
    (AUDIO, "flacenc"),
    (AUDIO, "vorbisenc ! oggmux"),
    (AUDIO, "opusenc ! mp4mux"),
    (AUDIO, "avimux"),
])
def test_encoders_and_muxers_write_the_same_data_in_a_tee(cpu, accumulator, encoders):
    skip_unless_installed(*encoders.split(" ! "))
    branch = f"{accumulator} ! {encoders} ! filesink"
    cpu.ok(f"{SOURCE} ! {branch} async=false location=expected")
    cpu.ok(f"{SOURCE} ! tee name=t ! queue ! fakesink t. ! queue ! {branch} location=actual")
    # Containers hold dates and random identifiers.
    actual, expected = (cpu.directory / name for name in ("actual", "expected"))
    assert actual.stat().st_size == expected.stat().st_size > 1000


def test_a_queue_after_the_encoder_decouples_the_branch(cpu):
    cpu.ok(f"{SOURCE} ! tee name=t ! {IMAGE} ! pngenc ! queue ! filesink location=out.png"
           " t. ! queue ! fakesink")
    assert cpu.read_image("out.png").shape[:2] == (120, 160)


@pytest.mark.parametrize("accumulator, elements", [
    (AUDIO, "audioresample ! fakeaudiosink"),
    (AUDIO, "audiomixer ! fakesink"),
    (AUDIO, "adder ! fakesink"),
    (AUDIO, "audiorate ! fakesink"),
    (AUDIO, "gdppay ! fakesink"),
    (AUDIO, "interleave ! fakesink"),
    (IMAGE, "compositor ! fakevideosink"),
    (IMAGE, "videorate ! fakesink"),
])
def test_other_sinks_preroll(cpu, accumulator, elements):
    skip_unless_installed(*elements.split(" ! "))
    cpu.ok(f"{SOURCE} ! tee name=t ! queue ! fakesink"
           f" t. ! queue ! {accumulator} ! {elements} sync=false")


@pytest.mark.parametrize("element", ["gpufft size=2048", "gpufir cutoff=1000"])
def test_a_short_latency_does_not_block_small_queues(cpu, element):
    queue = "queue max-size-buffers=1"
    cpu.ok(f"audiotestsrc num-buffers=50 samplesperbuffer=64 ! tee name=t ! {queue} ! fakesink"
           f" t. ! {queue} ! ( identity ! {element} ) ! fakesink")
