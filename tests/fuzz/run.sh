#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Fuzzes the parsers for SECONDS each, with libFuzzer, ASan and UBSan: all at once, or those for the
# EXTENSIONs. An input that fails is saved in findings/, where the tests run it.
#   run.sh SECONDS [EXTENSION...]
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/../../examples/setup.sh"
fuzz_directory=$root/tests/fuzz work=$build-fuzz seconds=${1:?Usage: run.sh SECONDS [EXTENSION...]}
shift
[ $# -gt 0 ] || set -- npy csv pgm wav cube yaml sigmf-meta sigmf name signature

install_packages "${build_packages[@]}" libfftw3-dev clang libclang-rt-dev
CC=clang configure "$work" -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=0 \
  -Dc_args="-fsanitize=fuzzer-no-link -fno-sanitize-recover=all" -Dbenchmarks=disabled -Dsoapy=disabled
ninja -C "$work" tests/fuzz/fuzz-parsers

# json-glib's own leak is known only by its stack, which is too slow to record while fuzzing.
# So leaks are looked for afterwards, in a run of every input that was kept.
run_fuzzer() (
  export FUZZ_EXTENSION=$1 TMPDIR=$work G_SLICE=always-malloc
  export LSAN_OPTIONS=suppressions=$root/tests/support/leaks.supp
  run=("$work/tests/fuzz/fuzz-parsers" "$work/corpus/$1" -max_len=4096 -timeout=20
    -malloc_limit_mb=256 -exact_artifact_path="$fuzz_directory/findings/$(date +%s).$1")
  mkdir -p "$work/corpus/$1"
  cp "$fuzz_directory"/seeds/*."$1" "$work/corpus/$1"
  {
    ASAN_OPTIONS=detect_leaks=0:handle_sigtrap=1 "${run[@]}" -max_total_time="$seconds" &&
      ASAN_OPTIONS=fast_unwind_on_malloc=0:intercept_tls_get_addr=0 "${run[@]}" -runs=0
  } >"$work/$1.log" 2>&1 || { tail -n 40 "$work/$1.log" && return 1; }
  echo "$1: $(grep -m 1 '^Done' "$work/$1.log")"
)

jobs=()
for extension in "$@"; do
  run_fuzzer "$extension" &
  jobs+=($!)
done
for job in "${jobs[@]}"; do
  wait "$job" || failed=1
done
exit "${failed:-0}"
