#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Records a radio as recording.sigmf-meta until Ctrl-C; num-buffers=50 records one second. Read it
# with demo.sh, or any of the other examples.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "FREQUENCY RATE" "$@"

gst-launch-1.0 -q -e soapysrc center-frequency="$1" rate="$2" "${@:3}" \
  ! queue max-size-bytes=268435456 max-size-buffers=0 max-size-time=0 \
  ! iqfilesink location=recording.sigmf-meta
