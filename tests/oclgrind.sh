#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs every OpenCL kernel on Oclgrind's simulated device, with 64 work-items and 16 KiB of local
# memory. Any race, uninitialized read, bad access or misuse of the API fails. TEST_DEPTH
# multiplies the number of cases.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/../examples/setup.sh"

install_packages libfftw3-dev oclgrind
build_project >/dev/null
export GST_REGISTRY=$build/tests/registry.bin SHIM=$build/tests/libfor-oclgrind.so
export TEST_BACKEND=opencl TEST_SMALL=1 ACCEL_CL_CACHE='' ACCEL_CL_MEMORY=discrete
export ACCEL_CL_BUFFER_BYTES=2097152
core=$build/tests/core/test depth=${TEST_DEPTH:-1}

# The simulator lacks some of what the optimizer and the inliner leave in a program. It reports on
# stderr, and its exit status does not reflect that.
simulate() {
  local log
  # shellcheck disable=SC2016
  if ! log=$(oclgrind --data-races --uninitialized --check-api --num-threads 1 --max-errors 5 \
    --max-wgsize 64 --local-mem-size 16384 --build-options "-O0 -Dalways_inline=unused" \
    bash -c 'export LD_PRELOAD=$SHIM:$LD_PRELOAD && eval "$0"' "$1" 2>&1 >/dev/null) ||
    grep -qv 'warnings\? generated\|^$' <<<"$log"; then
    printf 'Not clean: %s\n%s\n' "$1" "$log"
    return 1
  fi
}
export -f simulate

# These seeds of the lifecycle test have the demodulator, averaging, overlap-add and the filter bank.
lifecycle="GST_CHECKS=test_random_lifecycles TEST_CASES=1 $build/tests/elements/test-lifecycle"

# launch LINE: the command that runs noise through LINE, in which each "@" is the back end.
launch() {
  echo "head -c 1600 /dev/urandom | GST_PLUGIN_PATH=$build/plugins gst-launch-1.0 -f fdsrc blocksize=1000" \
    "! iqparse format=cu8 rate=16e3 ! ${1//@/backend=opencl} ! fakesink"
}

# shellcheck disable=SC2016
xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'simulate "$0"' <<END
TEST_SEED=12 $lifecycle
TEST_CASES=$((6 * depth)) $core-fft-stages -p /fft/stages/combinations
TEST_CASES=$((4 * depth)) $core-fir -p /fir/layouts
TEST_CASES=$((12 * depth)) $core-sampler -p /sampler/combinations
TEST_CASES=$((9 * depth)) $core-lut3d
TEST_CASES=$((2 * depth)) $core-lut1d
TEST_SUBSAMPLE=$((20 / depth + 1)) $core-transpose
$core-convert
$(launch 'iqcorrect @ ! iqchannelizer @ frequencies=-3e3,200,5e3 bandwidth=2800 ! dspconvert @ select=2,0')
$(launch 'gpuresample @ rate=8e3 passband=0.5 ! gpuresample @ rate=1501 block-size=1 passband=0.3')
$(launch 'iqdemod @ mode=sam agc=fast squelch=-30 audio-rate=8000 post-messages=true')
TEST_SEED=5 $lifecycle
TEST_SEED=6 $lifecycle
TEST_SEED=7 $lifecycle
END
echo "The kernels are clean under Oclgrind"
