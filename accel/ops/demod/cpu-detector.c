/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detector's CPU kernel, compiled once for each instruction set. */
#include "accel/cpu/simd-math.h"

#include "accel/ops/demod/params.h"

/* Deinterleaving within each 128-bit quad is the cheapest shuffle. It permutes pairs of samples,
 * and QUAD_SAMPLE_ORDER or an interleave within each quad restores their order. */
#define QUAD_REAL(i) ((i) / 4 * 4 + (i) % 2 * 2 + (i) % 4 / 2 * LANES)
#define QUAD_IMAGINARY(i) (QUAD_REAL (i) + 1)
#define QUAD_SAMPLE_ORDER(i) ((i) % (LANES / 2) / 2 * 4 + (i) / (LANES / 2) * 2 + (i) % 2)

INLINE void
load_components (const float *samples, gsize count, Vec *re, Vec *im)
{
  Vec low = vec_load_partial (samples, 2 * count),
      high = vec_load_partial (samples + LANES, MAX (2 * count, LANES) - LANES);

  *re = SHUFFLE (low, high, QUAD_REAL);
  *im = SHUFFLE (low, high, QUAD_IMAGINARY);
}

/* A phase difference is offset + slope * atan (ratio). */
typedef struct {
  Vec ratio, slope, offset;
} ReducedPhase;

/* Measures from the diagonal of the quadrant, which needs none of the selections of vec_atan2().
 * The error is 4e-7 radians even for a small phase. */
INLINE ReducedPhase
reduce_phase (const float *input, const float *previous, gsize count, float scale)
{
  Vec re, im, previous_re, previous_im;

  load_components (input, count, &re, &im);
  load_components (previous, count, &previous_re, &previous_im);

  Vec x = re * previous_re + im * previous_im, y = im * previous_re - re * previous_im;
  Vec sum = vec_abs (x) + vec_abs (y);
  Vec factor =
      vec_select (sum > MIN_SIGNAL_POWER, vec_multiply_sign (vec_splat (scale), y), (Vec){ 0 });
  Vec slope = vec_multiply_sign (factor, x);
  /* The maximum also replaces NaN. */
  return (ReducedPhase){ vec_max ((vec_abs (y) - vec_abs (x)) / sum, vec_splat (-1)), slope,
    factor * (float) G_PI_2 - slope * (float) G_PI_4 };
}

INLINE Vec
compute_phase (ReducedPhase phase)
{
  return phase.offset + phase.slope * vec_atan (phase.ratio);
}

/* Overlaps the division for each vector with the polynomial for the one before, because a CPU does
 * not reorder that far. Returns the count of samples, which is a multiple of LANES. */
static gsize
detect_frequency (
    const float *input, const float *previous, float *output, gsize count, float scale)
{
  ReducedPhase phase = reduce_phase (input, previous, count, scale);
  gsize i = 0;

  for (; i + LANES + LANES <= count; i += LANES) {
    ReducedPhase next =
        reduce_phase (input + 2 * (i + LANES), previous + 2 * (i + LANES), LANES, scale);
    Vec audio = compute_phase (phase);

    vec_store (output + i, SHUFFLE (audio, audio, QUAD_SAMPLE_ORDER));
    phase = next;
  }
  return i;
}

static void
detect_range (
    DetectParams params, const float *input, const float *previous, float *output, gsize count)
{
  gsize i = params.type == DETECT_FREQUENCY && !params.with_magnitude
      ? detect_frequency (input, previous, output, count, params.scale)
      : 0;

  for (Vec re, im; i < count; i += LANES) {
    gsize remaining = count - i;

    load_components (input + 2 * i, remaining, &re, &im);

    Vec magnitude = vec_sqrt (re * re + im * im);
    Vec audio = params.type == DETECT_ENVELOPE ? magnitude : re;
    if (params.type == DETECT_FREQUENCY)
      audio =
          compute_phase (reduce_phase (input + 2 * i, previous + 2 * i, remaining, params.scale));
    if (params.with_magnitude) {
      vec_store_partial (output + 2 * i, SHUFFLE (audio, magnitude, QUAD_ZIP_LOW), 2 * remaining);
      vec_store_partial (output + 2 * i + LANES, SHUFFLE (audio, magnitude, QUAD_ZIP_HIGH),
          MAX (2 * remaining, LANES) - LANES);
    } else {
      vec_store_partial (output + i, SHUFFLE (audio, audio, QUAD_SAMPLE_ORDER), remaining);
    }
  }
}

static void
detect_samples (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const DetectParams params = *(const DetectParams *) args->params;
  const float *input = args->inputs[0], *previous = args->inputs[1];
  float *output = args->outputs[0];
  gsize channels = params.channels, components = params.with_magnitude ? 2 : 1;
  gsize middle = CLAMP (channels, begin, end);

  if (params.type == DETECT_REAL_PART && channels > 1) {
    for (guint32 i = begin; i < end; i++) {
      const float *z =
          input + 2 * ((gsize) (i % params.channels) * params.channel_stride + i / params.channels);

      output[components * i] = z[0];
      if (params.with_magnitude)
        output[components * i + 1] = sqrtf (z[0] * z[0] + z[1] * z[1]);
    }
    return;
  }
  if (begin < middle)
    detect_range (params, input + 2 * begin, previous + 2 * begin, output + components * begin,
        middle - begin);
  if (middle < end)
    detect_range (params, input + 2 * middle, input + 2 * (middle - channels),
        output + components * middle, end - middle);
}

const AccelDetectorKernels ACCEL_ISA_SYMBOL (accel_detector_kernels) = { detect_samples };
