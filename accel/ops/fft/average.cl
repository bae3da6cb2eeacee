/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reduces chunks to averages, with one work-item per value of each group. MODE is an AVERAGE_
 * value. */
#include "accel/ops/fft/common.cl"

kernel void
reduce_chunks (Reduction params, global const char *restrict totals_base, ulong totals_offset,
    global const char *restrict counts_base, ulong counts_offset, global const char *state_in,
    ulong state_in_offset, global char *state_out, ulong state_out_offset,
    global char *restrict output_base, ulong output_offset)
{
  uint value = get_global_id (0) % params.values, group = get_global_id (0) / params.values;
  uint channels = params.values / params.bins, channel = value / params.bins;
  global const float *totals = (global const float *) (totals_base + totals_offset) + value;
  global const float *counts = (global const float *) (counts_base + counts_offset) + channel;
  global float *output = (global float *) (output_base + output_offset) + value;
  Average a = { 0, 0, 0, 0 };

  if (group >= reduction_count_groups (params))
    return;
  if (group == 0 && params.resume)
    a = ((global const Average *) (state_in + state_in_offset))[value];

  uint end = reduction_get_first_chunk (params, group + 1);
#pragma unroll 8
  for (uint chunk = reduction_get_first_chunk (params, group); chunk < end; chunk++) {
    size_t index = (size_t) chunk * params.values;

    a = average_add (
        a, totals[index], counts_base ? counts[chunk * channels] : 1, MODE, params.weight);
    if (MODE == AVERAGE_EXPONENTIAL)
      output[index] = convert_power (average_get_power (a, MODE), OUTPUT);
  }
  if (reduction_completes_group (params, group))
    output[(size_t) group * params.values] = convert_power (average_get_power (a, MODE), OUTPUT);
  else
    ((global Average *) (state_out + state_out_offset))[value] = a;
}
