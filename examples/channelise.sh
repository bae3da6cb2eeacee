#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Splits an IQ recording into 64 channels, from the lowest frequency up, as channels.sigmf-meta.
# The channels have unity gain, and the metadata has the frequency of each.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 1 "RECORDING" "$@"

gst-launch-1.0 -q iqfilesrc location="$1" ! gpufft size=64 taps-per-bin=12 shift=true "${@:2}" \
  ! dspconvert ! iqfilesink location=channels.sigmf-meta
