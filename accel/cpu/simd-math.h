/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Complex products and elementary functions of vectors. The polynomials are minimax fits. */
#pragma once

#include "accel/cpu/simd.h"

#define SIGN_BIT G_MININT32

/* Complex numbers, with their components interleaved. */
#define PAIR_FIRST(i) ((i) / 2 * 2)
#define PAIR_SECOND(i) ((i) | 1)
#define PAIR_SWAPPED(i) ((i) ^ 1)
#define PAIR_SIGN(i) ((i) % 2 ? 1.0F : -1.0F)
#define PAIRS_EVEN(i) ((i) / 2 * 4 + (i) % 2)
#define PAIRS_ODD(i) (PAIRS_EVEN (i) + 2)

INLINE Vec
vec_multiply_by_i (Vec z)
{
  return SHUFFLE (z, z, PAIR_SWAPPED) * (Vec){ EACH_LANE (PAIR_SIGN) };
}

INLINE Vec
vec_complex_multiply (Vec a, Vec b)
{
  return a * SHUFFLE (b, b, PAIR_FIRST) + vec_multiply_by_i (a * SHUFFLE (b, b, PAIR_SECOND));
}

/* Reduces LANES / @components vectors of partial sums to one vector of real or complex totals. */
INLINE Vec
vec_add_lanes (gsize components, const Vec *sums)
{
  Vec partial[LANES];

  UNROLL
  for (gsize i = 0; i < LANES / components; i++)
    partial[i] = sums[i];
  UNROLL
  for (gsize remaining = LANES / components / 2; remaining > 0; remaining /= 2) {
    UNROLL
    for (gsize i = 0; i < remaining; i++) {
      Vec a = partial[2 * i], b = partial[2 * i + 1];

      partial[i] = components == 1 ? SHUFFLE (a, b, LANE_EVEN) + SHUFFLE (a, b, LANE_ODD)
                                   : SHUFFLE (a, b, PAIRS_EVEN) + SHUFFLE (a, b, PAIRS_ODD);
    }
  }
  return partial[0];
}

INLINE Vec
vec_polynomial (Vec x, const float *coefficients, int count)
{
  Vec sum = vec_splat (coefficients[count - 1]);

  UNROLL
  for (int i = count - 2; i >= 0; i--)
    sum = sum * x + coefficients[i];
  return sum;
}

/* 10 log10 (max (power, @min_power)), within 1e-5 dB and rounding. NaN and infinity give NaN. */
INLINE Vec
vec_decibels (Vec power, float min_power)
{
#if LANES == 16
  /* Tables over 32 intervals of the mantissa reduce the polynomial to degree 2. */
#define LOW_RECIPROCAL(i) (32.0F / (32 + (i)))
#define HIGH_RECIPROCAL(i) LOW_RECIPROCAL (LANES + (i))
  static const float db_table[2 * LANES] = { 0, 0.133639616F, 0.263289387F, 0.38918066F,
    0.511525224F, 0.630517457F, 0.746336183F, 0.859146287F, 0.96910013F, 1.07633878F, 1.18099312F,
    1.28318477F, 1.38302698F, 1.48062535F, 1.57607853F, 1.6694788F, 1.76091259F, 1.85046102F,
    1.93820026F, 2.02420198F, 2.10853365F, 2.19125891F, 2.27243782F, 2.35212711F, 2.43038049F,
    2.50724877F, 2.58278015F, 2.65702033F, 2.73001272F, 2.80179857F, 2.87241711F, 2.94190571F };
  Vec floored = vec_max (vec_splat (min_power), power),
      mantissa = _mm512_getmant_ps (floored, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero);
  __m512i interval = (__m512i) ((VecUint) floored >> 18);
  Vec base_db = _mm512_permutex2var_ps (vec_load (db_table), interval, vec_load (db_table + LANES));
  Vec x = mantissa *
          _mm512_permutex2var_ps (
              (Vec){ EACH_LANE (LOW_RECIPROCAL) }, interval, (Vec){ EACH_LANE (HIGH_RECIPROCAL) }) -
      1;

  return _mm512_getexp_ps (floored) * 3.01029996F +
      (x * (x * -2.11015064F + 4.34235789F) + (base_db + power * 0));
#else
  static const float coefficients[] = { 4.34300033F, -2.1708232F, 1.44298133F, -1.10625511F,
    0.969782506F, -0.621902799F };
  const gint32 root_half = 0x3f3504f3;
  VecInt bits = (VecInt) vec_max (power, vec_splat (min_power));
  VecInt octaves = (bits - root_half) >> 23;
  Vec x = (Vec) (bits - (VecInt) ((VecUint) octaves << 23)) - 1;
  Vec db = vec_from_int (octaves) * 3.01029996F +
      x * vec_polynomial (x, coefficients, G_N_ELEMENTS (coefficients));

  return db + power * 0;
#endif
}

INLINE Vec
vec_abs (Vec x)
{
  return (Vec) ((VecInt) x & ~SIGN_BIT);
}

/* For @x from -1 to 1, within 2e-7 radians. */
INLINE Vec
vec_atan (Vec x)
{
  static const float low[] = { 0.999999336F, -0.333298608F, 0.199465655F, -0.139086288F },
                     high[] = { 0.0964219535F, -0.0559123006F, 0.0218629402F, -0.00405456245F };
  Vec square = x * x, fourth = square * square;

  /* Two halves of the polynomial have a shorter dependency chain than the whole. */
  return x *
      (vec_polynomial (square, low, G_N_ELEMENTS (low)) +
          fourth * fourth * vec_polynomial (square, high, G_N_ELEMENTS (high)));
}

/* @x, with its sign inverted where that of @sign is negative. */
INLINE Vec
vec_multiply_sign (Vec x, Vec sign)
{
  return (Vec) ((VecInt) x ^ ((VecInt) sign & SIGN_BIT));
}

/* Within 4e-7 radians. */
INLINE Vec
vec_atan2 (Vec y, Vec x)
{
  Vec abs_x = vec_abs (x), abs_y = vec_abs (y);
  VecInt steep = abs_y > abs_x;
  Vec small = vec_select (steep, abs_x, abs_y), large = vec_select (steep, abs_y, abs_x);
  Vec ratio = vec_select (large == 0, small, small / large);
  Vec angle = vec_atan (ratio);

  angle = vec_select (steep, (float) G_PI_2 - angle, angle);
  angle = vec_select (x < 0, (float) G_PI - angle, angle);
  return vec_multiply_sign (angle, y);
}

/* Of @phase, where 2^32 is one cycle; within 3e-7. These polynomials are Taylor series. */
INLINE void
vec_sincos (VecUint phase, Vec *sine, Vec *cosine)
{
  static const float odd[] = { 1, -1 / 6.0F, 1 / 120.0F, -1 / 5040.0F, 1 / 362880.0F },
                     even[] = { 1, -1 / 2.0F, 1 / 24.0F, -1 / 720.0F, 1 / 40320.0F };
  VecUint quadrant = (phase + (1U << 29)) >> 30;
  Vec x = vec_from_int ((VecInt) (phase - (quadrant << 30))) * (float) (2 * G_PI * 0x1p-32);
  Vec s = x * vec_polynomial (x * x, odd, G_N_ELEMENTS (odd)),
      c = vec_polynomial (x * x, even, G_N_ELEMENTS (even));
  VecInt is_odd = (quadrant & 1) != 0;

  *sine = (Vec) ((VecUint) vec_select (is_odd, c, s) ^ (quadrant >> 1 << 31));
  *cosine = (Vec) ((VecUint) vec_select (is_odd, s, c) ^ ((quadrant + 1) >> 1 << 31));
}
