# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the scripts here and in tests/: installs what a Debian or Ubuntu machine lacks, builds
# the project in $BUILD_DIR (build/ by default), and points GStreamer at the plugins.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${BUILD_DIR:-$root/build}

build_packages=(gcc libc6-dev meson ninja-build pkg-config python3
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev liborc-0.4-dev ocl-icd-opencl-dev
  libyaml-dev libjson-glib-dev libarchive-dev libsoapysdr-dev libpango1.0-dev)
run_packages=(gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good
  fonts-dejavu-core)

install_packages() {
  local package missing=() as_root=()
  command -v apt-get >/dev/null || return 0
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | head -n 1)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure DIRECTORY OPTION...: configures a build of $source_directory or this project, and prints
# meson's output only on failure.
configure() {
  local log reconfigure=()
  [ ! -f "$1/build.ninja" ] || reconfigure=(--reconfigure)
  log=$(meson setup "${reconfigure[@]}" "$1" "${source_directory:-$root}" "${@:2}") || { echo "$log" >&2 && return 1; }
}

# Any arguments are options for meson.
# shellcheck disable=SC2120
build_project() {
  install_packages "${build_packages[@]}" "${run_packages[@]}"
  if [ ! -f "$build/build.ninja" ] || [ $# -gt 0 ]; then
    configure "$build" "$@"
  fi
  ninja -C "$build"
  export GST_PLUGIN_PATH=$build/plugins${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
}

# begin_example COUNT USAGE ARGUMENT...: builds, or prints USAGE if there are fewer than COUNT.
begin_example() {
  if [ $(($# - 2)) -lt "$1" ]; then
    echo "Usage: $(basename "$0") $2 [PROPERTY=VALUE...]" >&2
    exit 1
  fi
  build_project >&2 </dev/null
}
