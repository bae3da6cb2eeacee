#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Draws waterfall.png in the current directory.
#
#   demo.sh                                   from a generated signal
#   demo.sh song.ogg                          from an audio file
#   demo.sh capture.sigmf-meta                from SigMF, IQ WAV or raw IQ with its format in its name
#   demo.sh capture.bin format=cu8 rate=2e6   from other raw IQ; center-frequency=HZ labels the axis
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

fail() {
  echo "demo.sh: $*" >&2
  exit 1
}

# Raw samples can match any type, so the file name is checked too. An IQ WAV file has an auxi chunk,
# or a frequency in its name.
is_audio() {
  local name=${1,,}

  [[ $name != *.@(sigmf*|raw|c[sufi][0-9]*|cfile|complex*) && ${name##*/} != *[0-9]?([kmg])hz* ]] &&
    [[ $(gst-typefind-1.0 -- "$1" 2>/dev/null) =~ \ -\ (audio/|video/|application/(ogg|x-id3|x-ape)) ]] &&
    ! grep -qa auxi <(head -c 512 -- "$1")
}

[ $# -eq 0 ] || [ -r "$1" ] || fail "cannot read $1"
build_project

if [ $# -eq 0 ]; then
  tone=(audiotestsrc num-buffers=480 samplesperbuffer=1000)
  pipeline=("${tone[@]}" wave=pink-noise volume=0.01 ! mix.
    "${tone[@]}" wave=square freq=1900 volume=0.05 ! mix.
    "${tone[@]}" wave=ticks freq=14000 sine-periods-per-tick=3000 apply-tick-ramp=true ! mix.
    audiomixer name=mix ! "audio/x-raw,format=F32LE,rate=48000,channels=1"
    ! gpufft size=2048 hop=512 output=db)
elif [ $# -eq 1 ] && is_audio "$1"; then
  pipeline=(filesrc "location=$1" ! decodebin ! audioconvert ! gpufft size=2048 hop=512 output=db)
else
  pipeline=(iqfilesrc "location=$1" "${@:2}" ! gpufft size=1024 output=db shift=true)
fi

gst-launch-1.0 -q "${pipeline[@]}" ! waterfall whole=true ! pngenc ! filesink location=waterfall.png ||
  fail "no image was written. Properties go after the file: demo.sh FILE format=cu8 rate=2e6"
echo "Wrote waterfall.png"
