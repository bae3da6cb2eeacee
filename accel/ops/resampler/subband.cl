/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/opencl/common.cl"
#include "accel/ops/resampler/params.h"

kernel void
extract_bins (
    ExtractParams params, INPUT (spectra), INPUT (response), INPUT (tunings), OUTPUT (output))
{
  uint bin = get_global_id (0), row = get_global_id (1);
  uint block = row / params.channels, channel = params.first_channel + row % params.channels;
  global float2 *result = WRITE (float2, output) + row * params.output_bins + bin;

  if (bin >= params.output_bins)
    return;
  if (is_zero_bin (params, bin)) {
    *result = 0;
    return;
  }

  uint source = get_source_bin (
      params, params.is_tuned ? READ (SubbandTuning, tunings)[channel].center : 0, bin);
  bool is_mirrored = source >= params.input_bins;
  float2 value = READ (float2,
      spectra)[(params.is_tuned ? block : block * params.inputs + channel) * params.input_bins +
      (is_mirrored ? params.input_size - source : source)];

  value.y = is_mirrored ? -value.y : value.y;
  *result = multiply_complex (value, READ (float2, response)[bin]);
}

kernel void
rotate_outputs (RotateParams params, INPUT (rows), INPUT (tunings), OUTPUT (output))
{
  uint row = get_global_id (0) % params.channels, block = get_global_id (1);
  uint first = get_global_id (0) / params.channels * ROTATE_RUN_LENGTH;
  SubbandTuning tuning = READ (SubbandTuning, tunings)[params.first_channel + row];
  global const float2 *samples =
      READ (float2, rows) + (block * params.channels + row) * params.size;
  global float2 *results = WRITE (float2, output) + params.first_channel + row;

  for (uint i = first; i < min (first + ROTATE_RUN_LENGTH, params.hop); i++) {
    uint index = block * params.hop + i;
    int phase = get_output_phase (tuning, params.first_block + block, i);
    float2 phasor = (float2) (cospi (phase * -0x1p-31F), sinpi (phase * -0x1p-31F));

    if (index >= params.begin && index < params.end)
      results[(size_t) index * params.total_channels] = multiply_complex (samples[i], phasor);
  }
}
