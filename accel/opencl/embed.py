#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Converts an OpenCL C file, with the headers that it includes, to a C string."""

import re
import sys
from pathlib import Path

INCLUDE = re.compile(r'#include "(.+)"')


def expand(path: Path, root: Path, seen: set[Path]) -> str:
    """Returns the text of `path` with each project header inlined once."""
    if path in seen:
        return ""
    seen.add(path)
    text = path.read_text(encoding="utf-8").replace("#pragma once", "")
    return INCLUDE.sub(lambda match: expand(root / match[1], root, seen), text)


def main() -> None:
    root, source, output, depfile = map(Path, sys.argv[1:])
    seen: set[Path] = set()
    data = expand(source, root, seen).encode("ascii") + b"\0"
    symbol = f"accel_{source.stem.replace('-', '_')}_source"
    output.write_text(f"const char {symbol}[] = {{{','.join(map(str, data))}}};\n")
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in sorted(seen))
    depfile.write_text(f"{output}: {inputs}\n")


if __name__ == "__main__":
    main()
