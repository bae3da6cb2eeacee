/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/opencl/common.cl"
#include "accel/ops/fir/params.h"

#define TAPS_PER_SUM 256

/* Output @i of one input channel through one set of taps. */
INLINE float2
filter_term (DirectParams params, global const char *samples, global const float *table, uint i,
    uint input, uint set)
{
  uint padded_length = params.padding + params.length;
  size_t first = (size_t) input * params.pitch + (size_t) i * params.decimation + params.padding;
  global const float *taps =
      table + (set * params.tap_components * padded_length + params.padding) * params.components;
  global const float *real_samples = (global const float *) samples + first;
  global const float2 *complex_samples = (global const float2 *) samples + first;

  /* A separate sum for each group of taps limits the rounding error of a long filter. */
  float2 total = 0;
  for (uint begin = 0; begin < params.length; begin += TAPS_PER_SUM) {
    uint end = min (begin + TAPS_PER_SUM, params.length);
    float2 by_real = 0, by_imaginary = 0;

#pragma unroll 8
    for (uint k = begin; k < (params.components == 1 ? end : 0); k++)
      by_real.x += taps[k] * real_samples[k];
#pragma unroll 8
    for (uint k = begin; k < (params.components == 2 ? end : 0); k++)
      by_real += taps[2 * k] * complex_samples[k];
#pragma unroll 8
    for (uint k = begin; k < (params.tap_components == 2 ? end : 0); k++)
      by_imaginary += taps[2 * (padded_length + k)] * complex_samples[k];
    total += (float2) (by_real.x - by_imaginary.y, by_real.y + by_imaginary.x);
  }
  return total;
}

kernel void
filter_direct (DirectParams params, INPUT (samples), INPUT (table), OUTPUT (output))
{
  FirRouting routing = params.routing;
  uint i = get_global_id (0), channel = get_global_id (1);
  float2 total = 0;

  if (i >= params.count)
    return;
  for (uint term = 0; term < routing.terms; term++)
    total += filter_term (params, READ (char, samples), READ (float, table), i,
        get_term_input (routing, channel, term), get_term_set (routing, channel, term));
  if (params.components == 1)
    WRITE (float, output)[i * routing.channels + channel] = total.x;
  else
    WRITE (float2, output)[i * routing.channels + channel] = total;
}

kernel void
multiply_spectra (MultiplyParams params, INPUT (spectra), INPUT (responses), OUTPUT (output))
{
  FirRouting routing = params.routing;
  uint bin = get_global_id (0), row = get_global_id (1), channel = row % routing.channels;
  float2 sum = 0;

  if (bin >= params.bins)
    return;
  for (uint term = 0; term < routing.terms; term++) {
    uint input = get_term_input (routing, channel, term),
         set = get_term_set (routing, channel, term);
    uint slot = params.first_slot + row / routing.channels;

    for (uint k = 0; k < params.partitions; k++, slot = (slot ? slot : params.slots) - 1)
      sum += multiply_complex (
          READ (float2, spectra)[(slot * routing.inputs + input) * params.bins + bin],
          READ (float2, responses)[(k * routing.sets + set) * params.bins + bin]);
  }
  WRITE (float2, output)[row * params.bins + bin] = sum;
}

kernel void
collect_outputs (CollectParams params, INPUT (frames), OUTPUT (output), OUTPUT (sums))
{
  uint i = get_global_id (0), row = get_global_id (1), channel = row % params.channels;
  uint offset = row / params.channels * params.hop + i,
       output_index = (offset - params.first_output) / params.decimation;

  for (uint component = 0; component < params.components && i < params.hop; component++) {
    float value = READ (
        float, frames)[((row + 1) * params.size - params.hop + i) * params.components + component];

    if (params.ring_length) {
      global float *sum = WRITE (float, sums) +
          (channel * params.ring_length + ((params.position + offset) & (params.ring_length - 1))) *
              params.components +
          component;

      value += *sum;
      *sum = params.is_final ? 0 : value;
    }
    if (params.is_final && offset >= params.first_output &&
        output_index * params.decimation == offset - params.first_output)
      *(WRITE (float, output) + (output_index * params.channels + channel) * params.components +
          component) = value;
  }
}
