/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The FIR kernels for the CPU, compiled once for each instruction set. Complex samples stay
 * interleaved. */
#include "accel/cpu/simd-math.h"

#include <string.h>

#include "accel/ops/convert/samples.h"
#include "accel/ops/fir/params.h"

/* Enough independent sums to hide the latency of an addition. */
#define SUMS 4
#define DIRECT_SUMS 8
#define TAPS_PER_LOAD 4

/* Taps that are one vector apart multiply the same samples, so @count of them share each load. */
INLINE void
accumulate_taps (gsize count, const float *samples, const float *taps, Vec *sums)
{
  UNROLL
  for (gsize v = 0; v < DIRECT_SUMS + count - 1; v++) {
    Vec x = vec_load (samples + v * LANES);

    UNROLL
    for (gsize t = 0; t < count; t++)
      if (v >= t && v - t < DIRECT_SUMS)
        sums[v - t] += x * taps[t * LANES];
  }
}

/* Without decimation, each lane is one float of the output. */
static void
filter_contiguous (
    const DirectParams *params, const float *samples, const float *taps, gsize count, float *output)
{
  gsize step = params->components, first = params->padding * step,
        end = first + params->length * step;

  for (gsize offset = 0; offset < count * step; offset += (gsize) DIRECT_SUMS * LANES) {
    Vec sums[DIRECT_SUMS] = { 0 };

    for (gsize lane = first; lane < MIN (first + LANES, end); lane += step) {
      gsize k = lane;

      for (; k + (gsize) (TAPS_PER_LOAD - 1) * LANES < end; k += (gsize) TAPS_PER_LOAD * LANES)
        accumulate_taps (TAPS_PER_LOAD, samples + offset + k, taps + k, sums);
      for (; k + LANES < end; k += (gsize) 2 * LANES)
        accumulate_taps (2, samples + offset + k, taps + k, sums);
      if (k < end)
        accumulate_taps (1, samples + offset + k, taps + k, sums);
    }
    UNROLL
    for (gsize s = 0; s < DIRECT_SUMS; s++)
      vec_store (output + offset + s * LANES, sums[s]);
  }
}

/* Computes a vector of partial sums for each output whose samples start at one of @inputs, and
 * stores those vectors @spacing apart. Loads start @shift floats early, and the lanes before the
 * first sample take the last samples instead. @wrapped_taps has the last vector of taps and then
 * the first. */
INLINE void
sum_products (const float *const *inputs, gsize shift, const float *taps, gsize n_floats,
    const float *wrapped_taps, Vec *output, gsize spacing)
{
  VecInt is_wrapped = (VecInt){ EACH_LANE (LANE_NUMBER) } < (gint32) shift;
  Vec sums[DIRECT_SUMS];

  UNROLL
  for (gsize s = 0; s < DIRECT_SUMS; s++)
    sums[s] = vec_load (wrapped_taps + LANES - shift) *
        vec_select (
            is_wrapped, vec_load (inputs[s] + n_floats - shift), vec_load (inputs[s] - shift));
  for (gsize k = LANES - shift; k < n_floats - shift; k += LANES) {
    UNROLL
    for (gsize s = 0; s < DIRECT_SUMS; s++)
      sums[s] += vec_load (inputs[s] + k) * vec_load (taps + k);
  }
  UNROLL
  for (gsize s = 0; s < DIRECT_SUMS; s++)
    output[s * spacing] = sums[s];
}

/* With decimation, outputs are summed a tile at a time. Those that are one vector apart have the
 * same alignment, so in a complete tile no load of samples straddles two cache lines. */
INLINE void
filter_decimated (gsize components, const DirectParams *params, const float *samples,
    const float *taps, gsize count, float *output)
{
  gsize n_floats = (gsize) (params->padding + params->length) * components,
        step = params->decimation * components, vector_length = LANES / components,
        tile = vector_length * DIRECT_SUMS;
  float wrapped_taps[2 * LANES];

  vec_store (wrapped_taps, vec_load (taps + n_floats - LANES));
  vec_store (wrapped_taps + LANES, vec_load (taps));
  for (gsize first = 0; first < count; first += tile, samples += tile * step) {
    gsize remaining = MIN (count - first, tile);
    const float *inputs[DIRECT_SUMS];
    Vec sums[LANES * DIRECT_SUMS];

    for (gsize column = 0; remaining == tile && column < vector_length; column++) {
      UNROLL
      for (gsize s = 0; s < DIRECT_SUMS; s++)
        inputs[s] = samples + (column + s * vector_length) * step;
      sum_products (inputs, (guintptr) *inputs / sizeof (float) % LANES, taps, n_floats,
          wrapped_taps, sums + column, vector_length);
    }
    for (gsize group = 0; remaining < tile && group < ACCEL_ROUND_UP (remaining, vector_length);
         group += DIRECT_SUMS) {
      UNROLL
      for (gsize s = 0; s < DIRECT_SUMS; s++)
        inputs[s] = samples + MIN (group + s, remaining - 1) * step;
      sum_products (inputs, 0, taps, n_floats, wrapped_taps, sums + group, 1);
    }
    for (gsize i = 0; i < remaining; i += vector_length)
      vec_store (output + (first + i) * components, vec_add_lanes (components, sums + i));
  }
}

/* Writes @count outputs of one row through one set of taps; at most a block for complex taps. */
static void
filter_term (
    const DirectParams *params, const float *samples, const float *taps, gsize count, float *output)
{
  gsize n_floats = (gsize) (params->padding + params->length) * params->components;
  _Alignas(ACCEL_ALIGNMENT) float by_imaginary[DIRECT_BLOCK];
  float *results[] = { output, by_imaginary };

  for (gsize i = 0; i < MIN (params->tap_components, 2); i++) {
    if (params->decimation == 1)
      filter_contiguous (params, samples, taps + i * n_floats, count, results[i]);
    else if (params->components == 1)
      filter_decimated (1, params, samples, taps, count, results[i]);
    else
      filter_decimated (2, params, samples, taps + i * n_floats, count, results[i]);
  }
  for (gsize i = 0; params->tap_components == 2 && i < 2 * count; i += LANES)
    vec_store (output + i, vec_load (output + i) + vec_multiply_by_i (vec_load (by_imaginary + i)));
}

static void
filter_direct (const AccelDispatchArgs *args, gsize channel, gsize begin, gsize end)
{
  const DirectParams params = *(const DirectParams *) args->params;
  const FirRouting routing = params.routing;
  gsize components = params.components, block = DIRECT_BLOCK / components,
        set_size = (gsize) (params.padding + params.length) * components * params.tap_components;
  const float *row = (const float *) args->inputs[0] +
      get_term_input (routing, channel, 0) * components * params.pitch;
  const float *taps =
      (const float *) args->inputs[1] + get_term_set (routing, channel, 0) * set_size;
  gboolean needs_scratch = routing.channels > 1 || routing.terms > 1 || params.tap_components > 1;
  _Alignas(ACCEL_ALIGNMENT) float scratch[2][DIRECT_BLOCK];

  for (gsize count = 0; begin < end; begin += count) {
    count = !needs_scratch && end - begin > block ? (end - begin) / block * block
                                                  : MIN (end - begin, block);

    float *output = (float *) args->outputs[0] + (begin * routing.channels + channel) * components;
    float *sums = routing.channels == 1 && count >= block ? output : scratch[0];

    for (gsize term = 0; term < routing.terms; term++) {
      filter_term (&params, row + (term * params.pitch + begin * params.decimation) * components,
          taps + term * routing.channels * set_size, count, term == 0 ? sums : scratch[1]);
      for (gsize i = 0; term > 0 && i < count * components; i += LANES)
        vec_store (sums + i, vec_load (sums + i) + vec_load (scratch[1] + i));
    }
    if (sums != output)
      accel_convert_restride (
          output, routing.channels, sums, 1, components * sizeof (float), count);
  }
}

/* Multiplies @vectors vectors of the spectra from @slot back, and stores the sum in @products or,
 * if it @accumulates, adds it. The last vector may have only @remaining floats. */
INLINE void
multiply_vectors (gsize vectors, const MultiplyParams *params, const float *spectra, gsize slot,
    const float *response, float *products, gboolean accumulates, gsize remaining)
{
  gsize slot_size = (gsize) 2 * params->bins * params->routing.inputs,
        partition_size = (gsize) 2 * params->bins * params->routing.sets;
  Vec by_real[SUMS] = { 0 }, by_imaginary[SUMS] = { 0 };

  for (gsize k = params->partitions, offset = slot * slot_size; k > 0; k--,
             response += partition_size,
             offset = (offset ? offset : params->slots * slot_size) - slot_size) {
    UNROLL
    for (gsize v = 0; v < vectors; v++) {
      Vec x = vec_load_partial (spectra + offset + v * LANES, remaining),
          h = vec_load_partial (response + v * LANES, remaining);

      by_real[v] += x * SHUFFLE (h, h, PAIR_FIRST);
      by_imaginary[v] += x * SHUFFLE (h, h, PAIR_SECOND);
    }
  }
  UNROLL
  for (gsize v = 0; v < vectors; v++) {
    Vec sum = by_real[v] + vec_multiply_by_i (by_imaginary[v]);

    vec_store_partial (products + v * LANES,
        accumulates ? sum + vec_load_partial (products + v * LANES, remaining) : sum, remaining);
  }
}

INLINE void
multiply_term (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end, guint term,
    gboolean accumulates)
{
  const MultiplyParams params = *(const MultiplyParams *) args->params;
  const FirRouting routing = params.routing;
  gsize n_floats = (gsize) 2 * params.bins, channel = row % routing.channels,
        slot = params.first_slot + row / routing.channels, i = 2 * begin;
  const float *spectra =
      (const float *) args->inputs[0] + get_term_input (routing, channel, term) * n_floats;
  const float *response =
      (const float *) args->inputs[1] + get_term_set (routing, channel, term) * n_floats;
  float *products = (float *) args->outputs[0] + row * n_floats;

  for (; i + (gsize) SUMS * LANES <= 2 * end; i += (gsize) SUMS * LANES)
    multiply_vectors (
        SUMS, &params, spectra + i, slot, response + i, products + i, accumulates, LANES);
  for (; i < 2 * end; i += LANES)
    multiply_vectors (
        1, &params, spectra + i, slot, response + i, products + i, accumulates, 2 * end - i);
}

static void
multiply_spectra (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  multiply_term (args, row, begin, end, 0, FALSE);
  for (guint term = 1; term < ((const MultiplyParams *) args->params)->routing.terms; term++)
    multiply_term (args, row, begin, end, term, TRUE);
}

static void
collect_outputs (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const CollectParams params = *(const CollectParams *) args->params;
  gsize components = params.components, channel = row % params.channels;

  for (gsize count = 0; begin < end; begin += count) {
    gsize offset = row / params.channels * params.hop + begin,
          ring_index = (params.position + offset) & (params.ring_length - 1);
    const float *values = (const float *) args->inputs[0] +
        ((row + 1) * params.size - params.hop + begin) * components;
    float *restrict sums = params.ring_length
        ? (float *) args->outputs[1] + (channel * params.ring_length + ring_index) * components
        : NULL;

    count = params.ring_length ? MIN (end - begin, params.ring_length - ring_index) : end - begin;
    for (gsize i = 0; sums && i < count * components; i++)
      sums[i] += values[i];
    if (!params.is_final)
      continue;

    gsize output_index =
        ACCEL_DIV_UP (MAX (offset, params.first_output) - params.first_output, params.decimation);
    gsize skipped = params.first_output + output_index * params.decimation - offset;
    if (skipped < count)
      accel_convert_restride (
          (float *) args->outputs[0] + (output_index * params.channels + channel) * components,
          params.channels, (sums ? sums : values) + skipped * components, params.decimation,
          components * sizeof (float), ACCEL_DIV_UP (count - skipped, params.decimation));
    if (sums)
      memset (sums, 0, count * components * sizeof (float));
  }
}

const AccelFirKernels ACCEL_ISA_SYMBOL (
    accel_fir_kernels) = { filter_direct, multiply_spectra, collect_outputs };
