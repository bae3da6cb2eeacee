#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Scan-converts a .npy of shape (angles, ranges) to scan.png. For an ultrasound sector, try
# angle-start=220 angle-span=-80 inner-radius=40.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 1 "SCAN" "$@"

gst-launch-1.0 -q arrayfilesrc location="$1" ! dlutwarp polar=true "${@:2}" \
  ! dlutsample colormap=viridis auto-range=true ! pngenc ! filesink location=scan.png
