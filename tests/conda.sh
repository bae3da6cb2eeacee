#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs the suite against conda-forge's current GStreamer. It needs micromamba, and run.sh's packages.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/../examples/setup.sh"

prefix=${CONDA_GSTREAMER:-$build-conda/prefix}
[ -d "$prefix" ] || micromamba create -y -q -p "$prefix" -c conda-forge gstreamer gstreamer-orc \
  gst-plugins-{base,good,bad} pkg-config glib expat zlib pango json-glib libarchive yaml fftw \
  soapysdr ocl-icd pygobject numpy

unset GST_PLUGIN_PATH
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
export LDFLAGS="-Wl,-rpath,$prefix/lib -Wl,-rpath-link,$prefix/lib"
export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors} GI_PYTHON=$prefix/bin/python3
gst-launch-1.0 --version
BUILD_DIR=$build-conda/build "$root/tests/run.sh" -Dwerror=true -Dbenchmarks=disabled
