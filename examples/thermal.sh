#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Applies a color map to a 16-bit PNG from a thermal camera, into thermal.png.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 1 "PNG" "$@"

gst-launch-1.0 -q filesrc location="$1" ! pngdec \
  ! dlutsample colormap=inferno auto-range=true "${@:2}" ! pngenc ! filesink location=thermal.png
