#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Predistorts CF32 samples for an amplifier, into predistorted.cf32. GAINS is a complex .npy, or a
# CSV of magnitude, real and imaginary part.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "SAMPLES GAINS" "$@"

gst-launch-1.0 -q filesrc location="$1" ! iqparse format=cf32 rate=1e6 \
  ! dlutsample table="$2" "${@:3}" ! filesink location=predistorted.cf32
