#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Overdrives audio with the curve in soft-clip.csv, into shaped.wav. Try table=YOURS.csv.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 1 "AUDIO" "$@"

gst-launch-1.0 -q filesrc location="$1" ! decodebin ! audioconvert \
  ! dlutsample table="$root/examples/soft-clip.csv" "${@:2}" ! wavenc ! filesink location=shaped.wav
