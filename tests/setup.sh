# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the scripts that run the test suites.
# shellcheck source=examples/setup.sh
. "$(dirname "${BASH_SOURCE[0]}")/../examples/setup.sh"

install_packages "${build_packages[@]}" "${run_packages[@]}" g++ libfftw3-dev pocl-opencl-icd \
  python3-numpy python3-scipy python3-pil python3-pytest python3-pytest-xdist python3-opencv \
  python3-pyopencolorio python3-gi gir1.2-gst-plugins-base-1.0 opencv-data locales \
  gstreamer1.0-plugins-bad gstreamer1.0-opencv gstreamer1.0-plugins-base-apps multimon-ng

# test_pipelines BUILD OPTION...: the system's Python is the one that sees the packages above.
test_pipelines() {
  BUILD_DIR=$1 GST_PLUGIN_PATH=$1/plugins GST_REGISTRY=$1/tests/registry.bin \
    ACCEL_CL_CACHE=$1/tests/program-cache POCL_WORK_GROUP_SPECIALIZATION=0 \
    /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider -n "$(nproc)" "$root/tests/pipelines" \
    "${@:2}"
}

run_suites() {
  meson test -C "$build" --print-errorlogs
  test_pipelines "$build"
}
