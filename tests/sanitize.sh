#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs the tests under sanitizers, on one TEST_SUBSAMPLE-th of their cases. Arguments choose among:
#   address     the core and the elements, under ASan and UBSan
#   pipelines   the gst-launch-1.0 lines, likewise
#   thread      the core on the CPU, under TSan
set -euo pipefail
# shellcheck source=tests/setup.sh
. "$(dirname "$0")/setup.sh"

export G_SLICE=always-malloc TEST_SUBSAMPLE=${TEST_SUBSAMPLE:-20}
build_options=(-Doptimization=0 -Dtests=enabled -Dbenchmarks=disabled)

# GCC 12's and Clang 14's runtimes take a thread-local block that happens to start 16 bytes into a
# page for one with an old glibc's header, and crash on the bounds that they read there. They also
# unmap a thread's signal stack after PoCL's compiler has replaced it. No test expects this status.
common=intercept_tls_get_addr=0:use_sigaltstack=0:exitcode=99
# GLib has no frame pointers, so only the slow unwinder attributes a leak to its caller.
export ASAN_OPTIONS=$common:fast_unwind_on_malloc=0:malloc_context_size=8
export LSAN_OPTIONS=suppressions=$root/tests/support/leaks.supp:print_suppressions=0
export UBSAN_OPTIONS=$common TSAN_OPTIONS=$common:halt_on_error=1

build_for_address() {
  configure "$build-address" "${build_options[@]}" -Db_sanitize=address,undefined \
    -Dc_args=-fno-sanitize-recover=all
  ninja -C "$build-address" >/dev/null
  # A first test makes the registry: its helper process cannot load these plugins, and others leak.
  ASAN_OPTIONS=detect_leaks=0 GST_REGISTRY_FORK=no meson test -C "$build-address" -q "iqparse cpu"
}

run_address() {
  local excluded=(--no-suite opencl-general --no-suite opencl-small)
  [ "$TEST_SUBSAMPLE" = 1 ] || excluded+=(--no-suite long)
  build_for_address
  meson test -C "$build-address" "${excluded[@]}" --print-errorlogs \
    --wrapper "$root/tests/support/attribute-leaks.sh"
}

# ASan must be loaded before the tools load the plugins. It cannot start under a cap on memory.
run_pipelines() {
  local tool tools=$build-address/tools
  build_for_address
  mkdir -p "$tools"
  for tool in gst-{launch,inspect,device-monitor}-1.0; do
    printf '#!/bin/sh\nLD_PRELOAD=%s exec %s "$@"\n' "$(cc -print-file-name=libasan.so)" \
      "$(command -v "$tool")" >"$tools/$tool"
    chmod +x "$tools/$tool"
  done
  PATH=$tools:$PATH test_pipelines "$build-address" -k "not test_limits and not python_example"
}

run_thread() {
  configure "$build-thread" "${build_options[@]}" -Db_sanitize=thread -Dauto_features=disabled
  # The suite builds the rest of what it needs, which leaves out the plugins.
  ninja -C "$build-thread" tests/libfor-tsan.so >/dev/null
  meson test -C "$build-thread" --suite core --no-suite sse2 --no-suite avx512 --print-errorlogs \
    --wrapper "env LD_PRELOAD=$build-thread/tests/libfor-tsan.so"
}

[ $# -gt 0 ] || set -- address pipelines thread
for checker in "$@"; do
  "run_$checker"
done
