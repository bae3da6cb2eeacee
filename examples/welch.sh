#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Writes a recording's power spectral density to psd.csv, as scipy.signal.welch gives it.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 1 "RECORDING" "$@"

gst-launch-1.0 -q iqfilesrc location="$1" \
  ! gpufft size=1024 hop=512 output=power scaling=density detrend=true average=0 "${@:2}" \
  ! arrayfilesink location=psd.csv
