/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/corrector/params.h"

INLINE float2
load_sample (CorrectorParams params, global const char *samples, uint index)
{
  if (params.component_size == 4)
    return vload2 (index, (global const float *) samples);

  float2 raw = params.component_size == 2
      ? convert_float2 (vload2 (index, (global const short *) samples))
      : params.is_unsigned ? convert_float2 (vload2 (index, (global const uchar *) samples))
                           : convert_float2 (vload2 (index, samples));
  return (raw - params.bias) * params.scale;
}

/* A work-group sums one segment of params.group_channels channels. Consecutive work-items read
 * consecutive samples. */
kernel void
measure_segments (CorrectorParams params, global const char *input, ulong input_offset,
    global char *sums, ulong sums_offset, global char *output, ulong output_offset)
{
  local float4 partial_moments[CORRECTOR_GROUP_SIZE];
  local float partial_products[CORRECTOR_GROUP_SIZE];
  uint id = get_local_id (0), segment = get_group_id (0), width = params.group_channels;
  uint channel = get_global_id (1) * width + id % width, step = get_local_size (0) / width;
  uint start = get_segment_start (params, segment), end = get_segment_start (params, segment + 1);
  float2 first = 0;
  float4 moments = 0;
  float product = 0;

  if (channel < params.channels) {
    first = load_sample (params, input + input_offset, start * params.channels + channel);
    for (uint frame = start + id / width; frame < end; frame += step) {
      float2 d =
          load_sample (params, input + input_offset, frame * params.channels + channel) - first;

      moments += (float4) (d.x, d.y, d.x * d.x, d.y * d.y);
      product += d.x * d.y;
    }
  }
  for (uint distance = get_local_size (0) / 2; distance >= width; distance /= 2) {
    if (id >= distance && id < 2 * distance) {
      partial_moments[id] = moments;
      partial_products[id] = product;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
    if (id < distance) {
      moments += partial_moments[id + distance];
      product += partial_products[id + distance];
    }
  }
  if (id < width && channel < params.channels) {
    SegmentSums result = { { first.x, first.y }, { moments.x, moments.y }, { moments.z, moments.w },
      product };

    ((global SegmentSums *) (sums + sums_offset))[segment * params.channels + channel] = result;
  }
}

kernel void
update_channels (CorrectorParams params, global const char *sums, ulong sums_offset,
    global char *states, ulong states_offset, global char *corrections, ulong corrections_offset)
{
  if (get_global_id (0) < params.channels)
    update_channel (params, get_global_id (0), (global const SegmentSums *) (sums + sums_offset),
        (global CorrectorState *) (states + states_offset),
        (global Correction *) (corrections + corrections_offset));
}

/* One work-item for each sample. */
kernel void
apply_corrections (CorrectorParams params, global const char *input, ulong input_offset,
    global const char *corrections, ulong corrections_offset, global char *output,
    ulong output_offset)
{
  uint index = get_global_id (0), frame = index / params.channels;

  if (frame >= params.n_frames)
    return;

  uint position = params.position + frame, shift = popcount (params.block_length - 1);
  float fraction = ldexp ((float) (position & (params.block_length - 1)), -(int) shift);
  global const Correction *from = (global const Correction *) (corrections + corrections_offset) +
      (position >> shift) * params.channels + index % params.channels;
  global const Correction *to = from + params.channels;
  float2 z = load_sample (params, input + input_offset, index);

  vstore2 (CORRECT (z, z.yx, INTERPOLATE (vload2 (0, from->own), vload2 (0, to->own), fraction),
               INTERPOLATE (from->other, to->other, fraction),
               INTERPOLATE (vload2 (0, from->offset), vload2 (0, to->offset), fraction)),
      index, (global float *) (output + output_offset));
}
