/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/demod/params.h"

kernel void
detect_samples (DetectParams params, global const char *input, ulong input_offset,
    global const char *previous, ulong previous_offset, global char *output, ulong output_offset)
{
  global const float *samples = (global const float *) (input + input_offset);
  uint i = get_global_id (0), channels = params.channels;

  if (i >= params.count)
    return;

  float2 z = vload2 (
      params.type == DETECT_REAL_PART ? i % channels * params.channel_stride + i / channels : i,
      samples);
  float magnitude = sqrt (dot (z, z)), audio = params.type == DETECT_ENVELOPE ? magnitude : z.x;
  if (params.type == DETECT_FREQUENCY) {
    float2 w = i < channels ? vload2 (i, (global const float *) (previous + previous_offset))
                            : vload2 (i - channels, samples);
    float x = z.x * w.x + z.y * w.y, y = z.y * w.x - z.x * w.y;

    audio = fabs (x) + fabs (y) > MIN_SIGNAL_POWER ? atan2 (y, x) * params.scale : 0;
  }
  if (params.with_magnitude)
    ((global float2 *) (output + output_offset))[i] = (float2) (audio, magnitude);
  else
    ((global float *) (output + output_offset))[i] = audio;
}
