/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/mixer/params.h"

kernel void
mix_samples (MixParams params, global const char *phasors, ulong phasors_offset,
    global const char *input, ulong input_offset, global char *output, ulong output_offset)
{
  uint i = get_global_id (0);
  global float2 *sample =
      (global float2 *) (output + output_offset) + get_global_id (1) * params.pitch + i;
  float half_cycles = (float) (int) ((params.phase + i * params.phase_increment) >> 32) * -0x1p-31F;

  if (i >= params.count)
    return;

  float2 z = params.in_place ? *sample : ((global const float2 *) (input + input_offset))[i];
  float re = cospi (half_cycles), im = sinpi (half_cycles);
  z.y = params.is_real ? 0 : z.y;
  *sample = (float2) (z.x * re - z.y * im, z.x * im + z.y * re);
}
