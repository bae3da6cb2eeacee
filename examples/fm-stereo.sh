#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Receives the broadcast FM station OFFSET hertz from the center of a recording, into stereo.wav.
# DEEMPHASIS is in microseconds: 75 in the Americas, and 50 in Europe.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 3 "RECORDING OFFSET DEEMPHASIS" "$@"

gst-launch-1.0 -q iqfilesrc location="$1" ! gpufir frequency="$2" "${@:4}" \
  ! iqdemod mode=wbfm stereo=true deemphasis="$3" "${@:4}" ! wavenc ! filesink location=stereo.wav
