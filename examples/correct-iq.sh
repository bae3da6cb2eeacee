#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Removes the DC spike and the mirror images from a recording, into corrected.sigmf-meta. Compare
# the two with demo.sh.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 1 "RECORDING" "$@"

gst-launch-1.0 -q iqfilesrc location="$1" ! iqcorrect "${@:2}" \
  ! iqfilesink location=corrected.sigmf-meta
