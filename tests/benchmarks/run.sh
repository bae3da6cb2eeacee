#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Builds the benchmarks and every peer that is available, and prints all their tables.
# Any arguments are glob patterns that select rows, such as 'CPU*1024'.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/../../examples/setup.sh"
sources=$root/tests/benchmarks

{
  install_packages g++ libfftw3-dev libvolk2-dev libavfilter-dev libsoxr-dev libvkfft-dev \
    python3-opencv gnuradio
  build_project -Dtests=enabled -Dbenchmarks=enabled
  export BENCH_OPENCV=${BENCH_OPENCV:-/usr/bin/python3 $sources/opencv-peer.py}
  export BENCH_GNURADIO=${BENCH_GNURADIO:-/usr/bin/python3 $sources/gnuradio-peer.py}
  export BENCH_WISDOM=${BENCH_WISDOM:-$build/fftw-wisdom} BENCH_OPENCL=$build/opencl-peer
  [ "$BENCH_OPENCL" -nt "$sources/opencl-peer.cpp" ] ||
    g++ -O1 -w "$sources/opencl-peer.cpp" -lOpenCL -o "$BENCH_OPENCL"
  if command -v nvidia-smi && nvcc -O3 -arch=native "$sources/cuda-peer.cu" -o "$build/cuda-peer" \
    -lcufft -lnvrtc -lnppidei -lnppig -lnppc; then
    export BENCH_CUDA=$build/cuda-peer
  fi
  if python3 -c 'import cupy' 2>/dev/null; then
    export BENCH_CUPY="python3 $sources/cupy-peer.py"
  fi
  peer=$root/../shared/peers/cpu_channelizer.c
  if [ -f "$peer" ] && cc -O3 -march=native "$peer" -lfftw3f -lvolk -lm -o "$build/channelizer-peer"; then
    export BENCH_CHANNELIZER=$build/channelizer-peer
  fi
} >&2

for name in fft filter rates transpose sample wide trip; do
  printf '\n%s\n\n' "bench-$name"
  "$build/tests/benchmarks/bench-$name" "$@"
done
if [ $# = 0 ] && grep -q avx512f /proc/cpuinfo; then
  printf '\n%s\n\n' "bench-fft, held to AVX2"
  ACCEL_CPU=avx2 "$build/tests/benchmarks/bench-fft" \
    "CPU complex FFT, "{256,512,1024,2048,4096,8192,16384,32768,65536}
fi
