#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Corrects the lens of an image, directly on NV12, into undistorted.png. Try fit=all or fit=valid.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "IMAGE CALIBRATION" "$@"

gst-launch-1.0 -q filesrc location="$1" ! decodebin ! videoconvert ! video/x-raw,format=NV12 \
  ! dlutwarp calibration="$2" "${@:3}" ! videoconvert ! pngenc ! filesink location=undistorted.png
