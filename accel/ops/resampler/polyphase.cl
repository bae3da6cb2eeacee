/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/opencl/common.cl"
#include "accel/ops/resampler/params.h"

#define TAPS_PER_SUM 256

/* A sum is two floats of one frame, or the last one of an odd width. In a decimator, adjacent
 * work-items take alternate taps of a sum, so that they read adjacent samples. */
kernel __attribute__ ((reqd_work_group_size (POLYPHASE_WORK_ITEMS, 1, 1))) void
filter_polyphase (PolyphaseParams params, INPUT (samples), INPUT (taps), OUTPUT (output))
{
  local float2 totals[POLYPHASE_WORK_ITEMS];
  uint split = 1U << params.split_bits, first_tap = get_global_id (0) & (split - 1);
  uint pairs = (params.width + 1) / 2, sum_index = get_global_id (0) >> params.split_bits;
  uint index = sum_index / pairs, column = sum_index % pairs * 2;
  uint tap_step = params.width <= MAX_NARROW_WIDTH ? params.width : 1;
  PolyphaseWindow window = get_polyphase_window (params, min (index, params.count - 1));
  global const float *input = READ (float, samples) + window.sample_offset + column;
  global const float *row = READ (float, taps) + window.tap_offset;

  /* A separate sum for each group of taps limits the rounding error of a long filter. */
  float2 total = 0;
  for (uint begin = first_tap; begin < params.length; begin += TAPS_PER_SUM * split) {
    uint end = min (begin + TAPS_PER_SUM * split, params.length);
    float2 sum = 0;

#pragma unroll 4
    for (uint k = begin; k < end; k += split) {
      float tap = row[k * tap_step];

      if (params.interpolates)
        tap += (row[k * tap_step + params.row_pitch] - tap) * window.weight;
      if (params.width == 1)
        sum.x += tap * input[k];
      else
        sum += tap * *(global const float2 *) (input + k * params.pitch);
    }
    total += sum;
  }
  totals[get_local_id (0)] = total;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (first_tap > 0 || index >= params.count)
    return;
  for (uint i = 1; i < split; i++)
    total += totals[get_local_id (0) + i];

  global float *result = WRITE (float, output) + index * params.width + column;
  result[0] = total.x;
  if (column + 1 < params.width)
    result[1] = total.y;
}
