#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Blurs an image by SIGMA pixels through its 2-D spectrum, into low-pass.png.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "IMAGE SIGMA" "$@"

gst-launch-1.0 -q filesrc location="$1" ! decodebin ! videoconvert ! video/x-raw,format=RGB \
  ! gpufft backend=opencl "${@:3}" \
  ! gpukernel location="$root/examples/kernels/low-pass.cl" parameters=sigma="$2" "${@:3}" \
  ! gpufft direction=inverse backend=opencl "${@:3}" ! pngenc ! filesink location=low-pass.png
