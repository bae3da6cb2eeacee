#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Scales each face in an image or a video to 112 by 112, into face-0.png, face-1.png and so on.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 1 "FILE" "$@"
install_packages gstreamer1.0-opencv opencv-data

gst-launch-1.0 -q filesrc location="$1" ! decodebin ! videoconvert ! facedetect display=false \
  ! dlutsample tiles=roi tile-width=112 tile-height=112 "${@:2}" \
  ! pngenc ! multifilesink location=face-%d.png
