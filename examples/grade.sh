#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Grades an image with a .cube file, into graded.png.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "IMAGE CUBE" "$@"

gst-launch-1.0 -q filesrc location="$1" ! decodebin ! videoconvert ! dlutsample table="$2" "${@:3}" \
  ! videoconvert ! pngenc ! filesink location=graded.png
