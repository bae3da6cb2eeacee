#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Simulates an FMCW radar, makes range-doppler.npy in the current directory, and lists its targets.
# Any arguments, such as backend=opencl, go to each computing element.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

install_packages python3-numpy
build_project

/usr/bin/python3 "$root/examples/radar.py" simulate |
  gst-launch-1.0 -q fdsrc ! iqparse format=cf32 rate=10e6 \
    ! gpufft "$@" size=512 window=hann ! gputranspose "$@" rows=128 \
    ! gpufft "$@" output=db shift=true ! arrayfilesink location=range-doppler.npy
/usr/bin/python3 "$root/examples/radar.py" detect range-doppler.npy
