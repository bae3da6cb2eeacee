#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Decodes POCSAG and DTMF with multimon-ng on several narrow FM channels of a recording. FREQUENCIES
# is a list in hertz, such as 466.025e6,466.075e6. Each channel's audio is left in FREQUENCY.s16.
# To try it on a synthesized recording:
#   examples/decode-channels.sh pagers.sigmf-meta "$(/usr/bin/python3 examples/pagers.py)"
set -euo pipefail
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"
begin_example 2 "RECORDING FREQUENCIES" "$@"
install_packages multimon-ng >&2

IFS=, read -ra frequencies <<<"$2"
branches=()
for index in "${!frequencies[@]}"; do
  branches+=(channels. ! queue ! dspconvert select="$index" "${@:3}" ! "audio/x-raw,format=S16LE"
    ! filesink location="${frequencies[index]}.s16")
done

# multimon-ng reads 16-bit samples at exactly 22050 Hz. POCSAG deviates by 4.5 kHz.
gst-launch-1.0 -q iqfilesrc location="$1" ! iqchannelizer frequencies="$2" bandwidth=16000 "${@:3}" \
  ! iqdemod mode=nbfm bandwidth=16000 deviation=5000 audio-rate=22050 squelch=-50 "${@:3}" \
  ! tee name=channels "${branches[@]}"

for frequency in "${frequencies[@]}"; do
  multimon-ng -q -c -a POCSAG512 -a POCSAG1200 -a POCSAG2400 -a DTMF -t raw "$frequency.s16" |
    sed "s/^/$frequency: /"
done
