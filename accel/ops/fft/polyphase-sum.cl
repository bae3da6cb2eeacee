/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/fft/polyphase-sum.h"

kernel void
polyphase_sum (PolyphaseSumParams params, global const char *restrict rows, ulong rows_offset,
    global const char *restrict table, ulong table_offset, global char *restrict output,
    ulong output_offset)
{
  uint n_floats = params.size * params.components, channel = get_global_id (1);
  uint frame = (uint) get_global_id (0) / n_floats, i = (uint) get_global_id (0) % n_floats;
  uint start = frame * params.hop;
  global const float *samples = (global const float *) (rows + rows_offset) +
      (channel * params.pitch + start) * params.components + i;
  global const float *weights = (global const float *) (table + table_offset);
  global float *sums = (global float *) (output + output_offset);
  float sum = 0;

  if (frame >= params.frames)
    return;
  for (uint tap = 0; tap < params.taps; tap++)
    sum += samples[tap * n_floats] * weights[tap * n_floats + i];

  uint index = ((params.circular_shift + start) % params.size * params.components + i) % n_floats;
  sums[(frame * params.channels + channel) * n_floats + index] = sum;
}
