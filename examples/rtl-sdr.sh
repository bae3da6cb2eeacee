#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Plots the samples that rtl_sdr writes to standard input, until they end or Ctrl-C, as rtl-sdr.png:
#   rtl_sdr -f 1090e6 -s 2e6 -n 4e6 - | rtl-sdr.sh 1090e6 2e6
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "FREQUENCY RATE" "$@"

gst-launch-1.0 -q -e fdsrc blocksize=262144 ! iqparse format=cu8 center-frequency="$1" rate="$2" \
  ! gpufft output=db shift=true "${@:3}" ! waterfall whole=true trace=true \
  ! pngenc ! filesink location=rtl-sdr.png
