# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's launch lines run, its links resolve, and its tables match gst-inspect-1.0."""

import re
import socket
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"```\w*\n(.*?)```", page.read_text(), re.DOTALL))
    if re.search("gst-launch|gst-device", block)
}
# The properties that elements inherit from GStreamer's own classes.
INHERITED = """name parent blocksize num-buffers typefind do-timestamp automatic-eos async sync qos
    enable-last-sample last-sample max-bitrate max-lateness processing-deadline render-delay
    throttle-time ts-offset emit-signals latency min-upstream-latency start-time
    start-time-selection""".split()


def run_inspect(name):
    return subprocess.check_output(["gst-inspect-1.0", name], text=True)


ELEMENTS = re.findall(r"^accel\w*: +(\w+): ", run_inspect("--no-colors"), re.MULTILINE)


@pytest.mark.parametrize("name", BLOCKS)
def test_launch_lines(tmp_path, radio, rng, name):
    (tmp_path / "modes1.bin").write_bytes(rng.bytes(700000))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        block = BLOCKS[name].replace("port=5000", f"port={probe.getsockname()[1]}")
    output = subprocess.check_output(["bash", "-e", "-c", block], cwd=tmp_path, timeout=60,
                                     stderr=subprocess.STDOUT, text=True)
    assert output.count("Got EOS") == block.count("gst-launch-1.0")
    assert "WARNING" not in output


def read_sections(page):
    parts = re.split(r"^#+ (.*)\n", page.read_text(), flags=re.MULTILINE)[1:]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"): text
            for title, text in zip(parts[::2], parts[1::2])}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^#)]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in read_sections(target)), path


def parse_value(value):
    value = value.strip('`" ')
    try:
        return int(value, 16) if value.startswith("0x") else float(value)
    except ValueError:
        return {"null": "none", "": "none"}.get(value, value)


def read_documented_defaults(element):
    page = ROOT / "docs" / f"{element}.md"
    text = page.read_text()
    assert re.search(rf"```sh\n[^`]*\b{element}\b", text)
    for path, anchor in re.findall(r"properties\]\((\S+\.md)#(\S+)\)", text):
        text += read_sections(page.parent / path)[anchor]
    documented = {}
    for table in re.findall(r"\| Property \| Default \|.*\n.*\n((?:\|.*\n)+)", text):
        for row in table.splitlines():
            names, defaults = (cell.split(",") for cell in row.split("|")[1:3])
            values = map(parse_value, defaults * len(names))
            documented |= dict(zip(map(parse_value, names), values))
    return documented


@pytest.mark.parametrize("element", ELEMENTS)
def test_property_tables(element):
    listing = re.split(r"\n(?=\S)", run_inspect(element).split("Element Properties:")[1])[0]
    parts = re.split(r"^  ([a-z][\w-]*) *: ", listing, flags=re.MULTILINE)[1:]
    actual, expected = {}, read_documented_defaults(element)
    for name, text in zip(parts[::2], parts[1::2]):
        default = re.search(r'Default: +(?:-?\d+, )?("[^"]*"|\S+)', text)
        if name in expected or not (name in INHERITED or "Sink Statistics" in text):
            actual[name] = parse_value(default[1] if default else "")
    assert len(ELEMENTS) > 1 and actual == expected
