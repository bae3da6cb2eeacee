/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The FFT stage's CPU kernels, compiled once for each instruction set. */
#include "accel/cpu/simd-math.h"

#include <string.h>

#include "accel/ops/resampler/params.h"

/* A phasor is computed anew after this many rotations, which limits its rounding error. */
#define MAX_ROTATIONS 128

static void
extract_bins (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const ExtractParams params = *(const ExtractParams *) args->params;
  gsize block = row / params.channels, channel = params.first_channel + row % params.channels;
  const float *response = args->inputs[1],
              *spectrum = (const float *) args->inputs[0] +
      2 * (params.is_tuned ? block : block * params.inputs + channel) * params.input_bins;
  guint32 center = params.is_tuned ? ((const SubbandTuning *) args->inputs[2])[channel].center : 0;
  float *output = (float *) args->outputs[0] + 2 * row * params.output_bins;
  gsize first_zero = get_first_zero_bin (params),
        first_negative = params.output_size - first_zero + 1;

  for (gsize count = 0; begin < end; begin += count) {
    count = MIN (end,
                begin < first_zero           ? first_zero
                    : begin < first_negative ? first_negative
                                             : end) -
        begin;
    if (is_zero_bin (params, begin)) {
      memset (output + 2 * begin, 0, 2 * count * sizeof (float));
      continue;
    }

    gsize source = get_source_bin (params, center, begin);
    if (source >= params.input_bins) {
      Vec z =
          vec_load (spectrum + 2 * (params.input_size - source)) * -(Vec){ EACH_LANE (PAIR_SIGN) };

      count = 1;
      vec_store_partial (
          output + 2 * begin, vec_complex_multiply (z, vec_load (response + 2 * begin)), 2);
      continue;
    }
    /* A complete vector is faster to store than a partial one, and the next range overwrites it. */
    count = MIN (count, params.input_bins - source);
    for (gsize i = 0; i < 2 * count; i += LANES)
      vec_store_partial (output + 2 * begin + i,
          vec_complex_multiply (
              vec_load (spectrum + 2 * source + i), vec_load (response + 2 * begin + i)),
          2 * (end - begin) - i);
  }
}

/* Rotates samples @begin to @end - 1 of the @count rows at @rows, with one row in each lane. */
INLINE void
rotate_rows (const RotateParams *params, const float *rows, gsize count,
    const SubbandTuning *tunings, guint64 block, gsize begin, gsize end, float *output)
{
  for (; begin < end; begin += MAX_ROTATIONS) {
    VecUint phase = { 0 }, increment = { 0 };
    Vec re, im, step_re, step_im;

    for (gsize lane = 0; lane < count; lane++) {
      phase[lane] = get_output_phase (tunings[lane], block, begin);
      increment[lane] = (tunings[lane].increment + (1U << 31)) >> 32;
    }
    vec_sincos (-phase, &im, &re);
    vec_sincos (-increment, &step_im, &step_re);
    /* The step is small, so its cosine minus 1 has far more precision than its cosine. */
    step_re = -step_im * step_im / (1 + step_re);
    for (gsize first = begin; first < MIN (begin + MAX_ROTATIONS, end); first += LANES / 2) {
      Vec tile[LANES];

      UNROLL
      for (gsize lane = 0; lane < LANES; lane++)
        tile[lane] = vec_load (rows + 2 * (MIN (lane, count - 1) * params->size + first));
      vec_transpose (tile);
      UNROLL
      for (gsize i = 0; i < LANES / 2; i++) {
        float *frame = output + 2 * (first + i) * params->total_channels;
        Vec x = tile[2 * i] * re - tile[2 * i + 1] * im,
            y = tile[2 * i] * im + tile[2 * i + 1] * re;
        Vec next_re = re + (re * step_re - im * step_im);

        if (first + i >= end)
          break;
        vec_store_partial (frame, SHUFFLE (x, y, LANE_ZIP_LOW), 2 * count);
        vec_store_partial (
            frame + LANES, SHUFFLE (x, y, LANE_ZIP_HIGH), MAX (2 * count, LANES) - LANES);
        im += re * step_im + im * step_re;
        re = next_re;
      }
    }
  }
}

/* A column of the grid is a channel. */
static void
rotate_outputs (const AccelDispatchArgs *args, gsize block, gsize begin, gsize end)
{
  const RotateParams params = *(const RotateParams *) args->params;
  const SubbandTuning *tunings = (const SubbandTuning *) args->inputs[1] + params.first_channel;
  gsize start = block * params.hop, first = MAX (params.begin, start) - start,
        last = MIN (params.end - start, params.hop);

  for (; begin < end; begin += LANES) {
    const float *rows =
        (const float *) args->inputs[0] + 2 * (block * params.channels + begin) * params.size;
    float *output = (float *) args->outputs[0] +
        2 * (start * params.total_channels + params.first_channel + begin);

    if (end - begin >= LANES)
      rotate_rows (
          &params, rows, LANES, tunings + begin, params.first_block + block, first, last, output);
    else
      rotate_rows (&params, rows, end - begin, tunings + begin, params.first_block + block, first,
          last, output);
  }
}

const AccelSubbandKernels ACCEL_ISA_SYMBOL (
    accel_subband_kernels) = { extract_bins, rotate_outputs };
