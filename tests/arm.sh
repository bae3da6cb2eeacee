#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Cross-builds for aarch64 with every optional feature off, checks the size, and runs the core's
# tests under qemu-user: one TEST_SUBSAMPLE-th of their cases, since all of them take five minutes.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/../examples/setup.sh"

install_packages "${build_packages[@]}"
paths=$("$root/.dist/make-sysroot" "$build-sysroot")
configure "$build-arm" --cross-file "$paths" --cross-file "$root/.dist/aarch64.ini" \
  -Dwerror=true -Dauto_features=disabled -Dtests=enabled -Dstrip=true -Ddebug=false
meson install -C "$build-arm" --destdir installed --quiet

bytes=$(find "$build-arm/installed" -type f -name '*.so*' -exec cat {} + | wc -c)
echo "The libraries and the accel plugin take $bytes bytes"
[ "$bytes" -lt 2000000 ]
TEST_SUBSAMPLE=${TEST_SUBSAMPLE:-20} meson test -C "$build-arm" --suite core --print-errorlogs
