#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Installs the last commit by each supported method, without its checkout, and tests the result.
# Arguments choose among prefix, package and subproject. Nothing is installed on this system.
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/../examples/setup.sh"

install_packages "${build_packages[@]}" "${run_packages[@]}" git pocl-opencl-icd
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
cd "$work_directory"
cp -r "$root/examples/embed" .
unset GST_PLUGIN_PATH

# check_prefix PREFIX
check_prefix() (
  libraries=$(dirname "$(find "$1" -name pkgconfig)")
  export GST_PLUGIN_PATH=$libraries/gstreamer-1.0 GST_REGISTRY=$1/registry.bin
  export PKG_CONFIG_PATH=$libraries/pkgconfig
  sed -i "s|^prefix=.*|prefix=$1|" "$PKG_CONFIG_PATH"/*.pc

  gst-launch-1.0 -q audiotestsrc num-buffers=3 ! gpufft ! arrayfilesink location=spectra.npy
  [ -s spectra.npy ]

  head -c 700000 /dev/urandom >modes1.bin
  sed -n '/^gst-launch/,/^```/p' "$root/README.md" | grep -v '```' | bash -e
  [ -s adsb.png ] && rm adsb.png

  # shellcheck disable=SC2046
  cc -Wall -Werror embed/core.c -o core $(pkg-config --cflags --libs accel-0.1) -lm
  # shellcheck disable=SC2046
  cc -Wall -Werror embed/app.c -o app \
    $(pkg-config --cflags --libs gstaccel-0.1 gstreamer-app-1.0 OpenCL) -lm
  export LD_LIBRARY_PATH=$libraries
  diff <(./core && ./core opencl && ./app) - <<END
440 Hz at -6.02 dBFS on cpu
440 Hz at -6.02 dBFS on opencl
-20.0 dBFS
-40.0 dBFS
-60.0 dBFS
0 downloads
END

  # The libraries export what their headers declare, and nothing else.
  for symbol in $(nm -D --defined-only -j "$libraries"/lib{,gst}accel-0.1.so | grep -v :); do
    grep -qrw "$symbol" "$1/include" || { echo "No header has $symbol" && exit 1; }
  done
)

test_prefix() {
  git clone -q "$root" clone
  source_directory=clone configure clone/build --prefix "$work_directory/prefix" \
    -Dtests=disabled -Doptimization=0
  meson install -C clone/build --quiet >/dev/null
  rm -rf clone
  check_prefix "$work_directory/prefix"
}

test_package() {
  "$root/.dist/make-deb" >deb.log 2>&1 || { cat deb.log && exit 1; }
  for deb in ./*.deb; do
    dpkg-deb -x "$deb" unpacked
  done
  check_prefix "$work_directory/unpacked/usr"
}

test_subproject() {
  mkdir embed/subprojects
  cat >embed/subprojects/gst-accel.wrap <<END
[wrap-git]
url = file://$root
revision = $(git -C "$root" rev-parse HEAD)
[provide]
dependency_names = accel-0.1, gstaccel-0.1
END
  source_directory=embed configure embedded --force-fallback-for=gst-accel -Dauto_features=disabled \
    -Doptimization=0
  ninja -C embedded >/dev/null
  [ "$(embedded/core)" = "440 Hz at -6.02 dBFS on cpu" ]
  GST_PLUGIN_PATH=embedded/subprojects/gst-accel/plugins GST_REGISTRY=registry.bin \
    gst-launch-1.0 -q audiotestsrc num-buffers=3 ! gpufft ! fakesink
}

[ $# -gt 0 ] || set -- prefix package subproject
for method in "$@"; do
  "test_$method"
  echo "Installed and tested: $method"
done
