#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Gates the spectrum of some audio at THRESHOLD dBFS, such as -50, into denoised.wav.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "AUDIO THRESHOLD" "$@"

gst-launch-1.0 -q filesrc location="$1" ! decodebin ! audioconvert \
  ! gpufft size=1024 hop=256 backend=opencl "${@:3}" \
  ! gpukernel location="$root/examples/kernels/gate.cl" parameters=threshold="$2" "${@:3}" \
  ! gpufft direction=inverse backend=opencl "${@:3}" ! wavenc ! filesink location=denoised.wav
