#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Receives the broadcast FM station OFFSET hertz from the center of a recording, into fm.wav.
# To listen live, pass -e, start with soapysrc and a queue, and end with autoaudiosink.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "RECORDING OFFSET" "$@"

gst-launch-1.0 -q iqfilesrc location="$1" ! gpufir frequency="$2" "${@:3}" \
  ! iqdemod mode=wbfm "${@:3}" ! wavenc ! filesink location=fm.wav
