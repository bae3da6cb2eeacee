/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/overlap-add/params.h"

#define FLOATS(name) ((global float *) (name + name##_offset))

/* One work-item per float, with interleaved channels so that the output stores coalesce. */
kernel void
overlap_add (OverlapAddParams params, global const char *frames, ulong frames_offset,
    global const char *weights, ulong weights_offset, global const char *carry_in,
    ulong carry_in_offset, global const char *gains, ulong gains_offset, global char *output,
    ulong output_offset, global char *carry_out, ulong carry_out_offset)
{
  uint size = params.size, hop = params.hop, components = params.components;
  uint id = get_global_id (0), channel = id / components % params.channels;
  uint column = id / components / params.channels * components + id % components;
  uint n_complete = params.n_frames * hop;
  float sum = 0;

  if (column >= n_complete + size - hop)
    return;
  if (carry_in && column < size - hop)
    sum = FLOATS (carry_in)[channel * size + column];
  for (uint f = get_first_frame (params, column); f < params.n_frames && f * hop <= column; f++)
    sum += FLOATS (frames)[((size_t) f * params.channels + channel) * size + column - f * hop] *
        FLOATS (weights)[column - f * hop];
  if (column < n_complete)
    FLOATS (output)[id] = column < params.n_gains ? sum * FLOATS (gains)[column] : sum;
  else
    FLOATS (carry_out)[channel * size + column - n_complete] = sum;
}
