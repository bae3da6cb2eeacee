/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Block loads and stores for the FFT sources that are compiled per instruction set. */
#pragma once

#include "accel/cpu/simd.h"
#include "accel/ops/fft/cpu.h"

typedef Vec Real;
#include "accel/ops/fft/butterflies.h"

/* Loads LANES points of CF32. */
INLINE Complex
complex_load (const float *from)
{
  Complex z;

  vec_unzip (vec_load (from), vec_load (from + LANES), &z.re, &z.im);
  return z;
}

INLINE void
complex_store (float *to, Complex z)
{
  vec_store (to, SHUFFLE (z.re, z.im, LANE_ZIP_LOW));
  vec_store (to + LANES, SHUFFLE (z.re, z.im, LANE_ZIP_HIGH));
}

/* The same load and store, with point LANE_TO_POINT (i) in lane i. */
#define LANE_TO_POINT(lane) ACCEL_FFT_LANE_TO_POINT (lane, LANES)
#define POINT_TO_LANE(point) \
  ((point) % (LANES / 2) / 2 * 4 + (point) % 2 + (point) / (LANES / 2) * 2)
#define QUAD_EVEN(i) (2 * LANE_TO_POINT (i))
#define QUAD_ODD(i) (2 * LANE_TO_POINT (i) + 1)

INLINE Complex
load_deinterleaved (const float *from)
{
  Vec low = vec_load (from), high = vec_load (from + LANES);

  return complex_make (SHUFFLE (low, high, QUAD_EVEN), SHUFFLE (low, high, QUAD_ODD));
}

INLINE void
store_interleaved (float *to, Complex z)
{
  vec_store (to, SHUFFLE (z.re, z.im, QUAD_ZIP_LOW));
  vec_store (to + LANES, SHUFFLE (z.re, z.im, QUAD_ZIP_HIGH));
}

/* Element i of @block is the LANES points from index @first + i * @stride. */
#define read_block ACCEL_ISA_SYMBOL (accel_fft_read_block)
void read_block (
    const AccelFftReader *reader, gssize first, gssize stride, gsize count, Complex *block);

#define write_block ACCEL_ISA_SYMBOL (accel_fft_write_block)
void write_block (
    const AccelFftWriter *writer, gssize first, gssize stride, gsize count, const Complex *block);
