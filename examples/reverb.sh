#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Convolves audio with an impulse response of any rate, into reverb.wav. A response of four
# channels on stereo audio is a true-stereo matrix. Try gain=0.1.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "AUDIO RESPONSE.wav" "$@"

gst-launch-1.0 -q filesrc location="$1" ! decodebin ! audioconvert ! gpufir taps="$2" "${@:3}" \
  ! wavenc ! filesink location=reverb.wav
