#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Extracts a rectilinear view from a fisheye image, into dewarped.png. Try pan=30 tilt=-20 fov=60.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "IMAGE CALIBRATION" "$@"

gst-launch-1.0 -q filesrc location="$1" ! decodebin ! videoconvert \
  ! dlutwarp calibration="$2" model=fisheye width=1280 height=720 fov=120 "${@:3}" \
  ! videoconvert ! pngenc ! filesink location=dewarped.png
