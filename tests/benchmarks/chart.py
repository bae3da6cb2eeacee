# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws docs/speed.svg from the ratios in the README's table of speeds."""

import math
import re
from html import escape
from pathlib import Path

ROOT = Path(__file__).parents[2]
COLORS = {"One CPU thread": "#2a6fb0", "GPU, data resident": "#d9822b"}
LEFT, OCTAVE, ROW = 250, 70, 20


def read_bars() -> list[tuple[str, str, float, str]]:
    """The workload, color, ratio and text of each cell that starts with a ratio."""
    section = (ROOT / "README.md").read_text().split("## Speed")[1].split("\n## ")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("|")]
    return [
        (row[0].strip(), color, float(match[1]), cell.strip().replace("`", ""))
        for row in rows
        for cell, color in zip(row[1:], COLORS.values())
        if (match := re.match(r" *([\d.]+)×", cell))
    ]


def get_x(ratio: float) -> float:
    return round(LEFT + OCTAVE * (1 + math.log2(ratio)), 1)


def make_text(x: float, y: float, label: str, anchor: str = "start", fill: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{fill}">{escape(label)}</text>'


def render_svg(bars: list[tuple[str, str, float, str]]) -> str:
    bottom = ROW * (len(bars) + 2)
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="860" height="{bottom + 2 * ROW + 4}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        make_text(get_x(8), bottom + 2 * ROW - 4, "Times the peer's speed", "middle"),
    ]
    for i, (name, color) in enumerate(COLORS.items()):
        elements.append(make_text(LEFT + 160 * i, ROW, f"■ {name}", fill=color))
    for ratio in (1, 2, 4, 8, 16, 32, 64):
        elements.append(f'<path d="M{get_x(ratio)} {1.5 * ROW}V{bottom}" '
                        f'stroke="{"#ddd" if ratio > 1 else "#222"}"/>')
        elements.append(make_text(get_x(ratio), bottom + 16, f"{ratio}×", "middle"))
    for i, (workload, color, speedup, label) in enumerate(bars):
        y, end = ROW * (i + 2), get_x(speedup)
        if i == 0 or workload != bars[i - 1][0]:
            elements.append(make_text(get_x(1) - 12, y + 9, workload, "end"))
        elements.append(f'<path d="M{get_x(1) - 2} {y + 4}H{end}" stroke="{color}" '
                        'stroke-width="14"/>')
        elements.append(make_text(max(end, get_x(1)) + 6, y + 9, label))
    return "\n".join([*elements, "</svg>\n"])


if __name__ == "__main__":
    (ROOT / "docs" / "speed.svg").write_text(render_svg(read_bars()))
