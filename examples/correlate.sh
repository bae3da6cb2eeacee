#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Correlates two .npy files of doubles, row by row, with a custom kernel, into correlation.npy.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "A.npy B.npy" "$@"

gst-launch-1.0 -q gpukernel name=k location="$root/examples/kernels/correlate.cl" "${@:3}" \
  output-caps=application/x-array,width=1 ! arrayfilesink location=correlation.npy \
  arrayfilesrc location="$1" ! k.sink_0 arrayfilesrc location="$2" ! k.sink_1
