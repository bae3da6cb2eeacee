/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/crossfade/params.h"

kernel void
apply_ramp (RampParams params, global const char *other, ulong other_offset, global char *data,
    ulong data_offset)
{
  uint i = get_global_id (0);
  global float *value = (global float *) (data + data_offset) + i;
  float weight = get_ramp_weight (params, i);

  if (i < params.count)
    *value = *value * weight +
        (other ? ((global const float *) (other + other_offset))[i] * (1 - weight) : 0);
}
