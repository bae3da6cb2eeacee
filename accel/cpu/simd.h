/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vectors as wide as the instruction set that this file is being compiled for, and the few
 * operations on them that C's operators do not cover. */
#pragma once

#include "accel/core/portable.h"
#include "accel/cpu/cpu.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* EACH_LANE (f) lists f (0), f (1)... to spell out a shuffle. */
#if defined(__AVX512F__)
#define LANES 16
#define EACH_LANE(f) \
  f (0), f (1), f (2), f (3), f (4), f (5), f (6), f (7), f (8), f (9), f (10), f (11), f (12), \
      f (13), f (14), f (15)
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define LANES 8
#define EACH_LANE(f) f (0), f (1), f (2), f (3), f (4), f (5), f (6), f (7)
#define X86(name) _mm256_##name
#else
#define LANES 4
#define EACH_LANE(f) f (0), f (1), f (2), f (3)
#ifdef __x86_64__
#define X86(name) _mm_##name
#endif
#endif

#define VECTOR_OF(type) type __attribute__ ((vector_size (LANES * sizeof (type))))
#define UNALIGNED __attribute__ ((aligned (1)))

typedef VECTOR_OF (float) Vec;
typedef VECTOR_OF (gint32) VecInt;
typedef VECTOR_OF (guint32) VecUint;
typedef guint8 VecBytes __attribute__ ((vector_size (sizeof (Vec))));
typedef guint16 VecUint16 __attribute__ ((vector_size (sizeof (Vec))));
typedef long long VecInt64 __attribute__ ((vector_size (sizeof (Vec)))); /* as intrinsics take it */
typedef Vec UNALIGNED UnalignedVec;
typedef VecInt UNALIGNED UnalignedVecInt;

/* Lane i of the result is lane index (i) of @a followed by @b. */
#define SHUFFLE(a, b, index) __builtin_shufflevector (a, b, EACH_LANE (index))

#define LANE_NUMBER(i) (i)
#define LANE_PAIR(i) 2 * (i), 2 * (i) + 1 /* numbers the lanes of VecUint16 */
#define LANE_EVEN(i) (2 * (i))
#define LANE_ODD(i) (2 * (i) + 1)
#define LANE_ZIP_LOW(i) ((i) / 2 + (i) % 2 * LANES)
#define LANE_ZIP_HIGH(i) (LANE_ZIP_LOW (i) + LANES / 2)

/* These stay within 128-bit quads or move complete ones, which is one instruction everywhere. */
#define QUAD_ZIP_LOW(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * LANES)
#define QUAD_ZIP_HIGH(i) (QUAD_ZIP_LOW (i) + 2)
#define QUAD_PAIRS_LOW(i) ((i) / 4 * 4 + (i) % 2 + (i) % 4 / 2 * LANES)
#define QUAD_PAIRS_HIGH(i) (QUAD_PAIRS_LOW (i) + 2)
#define QUADS_EVEN(i) ((i) / 4 * 8 + (i) % 4)
#define QUADS_ODD(i) (QUADS_EVEN (i) + 4)

INLINE Vec
vec_load (const float *from)
{
  return *(const UnalignedVec *) from;
}

INLINE void
vec_store (float *to, Vec value)
{
  *(UnalignedVec *) to = value;
}

/* These two are for the last vector of an array, which has @remaining floats. */
INLINE Vec
vec_load_partial (const float *from, gsize remaining)
{
  Vec value = { 0 };

  if (remaining >= LANES)
    return vec_load (from);
#if LANES == 16
  value = _mm512_maskz_loadu_ps ((1U << remaining) - 1, from);
#else
  for (gsize i = 0; i < remaining; i++)
    value[i] = from[i];
#endif
  return value;
}

INLINE void
vec_store_partial (float *to, Vec value, gsize remaining)
{
  if (remaining >= LANES) {
    vec_store (to, value);
    return;
  }
#if LANES == 16
  _mm512_mask_storeu_ps (to, (1U << remaining) - 1, value);
#else
  for (gsize i = 0; i < remaining; i++)
    to[i] = value[i];
#endif
}

/* Stores to aligned memory without reading it into the cache. vec_end_streaming() must follow. */
INLINE void
vec_stream (void *to, VecInt value)
{
#ifdef X86
  X86 (stream_ps) (to, (Vec) value);
#else
  *(VecInt *) to = value;
#endif
}

INLINE void
vec_end_streaming (void)
{
#ifdef X86
  _mm_sfence ();
#endif
}

INLINE Vec
vec_splat (float value)
{
  return value - (Vec){ 0 };
}

INLINE Vec
vec_from_int (VecInt value)
{
  return __builtin_convertvector(value, Vec);
}

/* Zero-extends LANES 16-bit words. */
INLINE VecInt
vec_load_words (const void *from)
{
#if LANES == 16
  return (VecInt) _mm512_cvtepu16_epi32 (_mm256_loadu_si256 (from));
#elif LANES == 8
  return (VecInt) _mm256_cvtepu16_epi32 (_mm_loadu_si128 (from));
#elif defined(X86)
  return (VecInt) _mm_unpacklo_epi16 (_mm_loadl_epi64 (from), _mm_setzero_si128 ());
#else
  typedef VECTOR_OF (guint16) UNALIGNED Words;
  return __builtin_convertvector(*(const Words *) from, VecInt);
#endif
}

/* @mask is the result of a comparison. */
INLINE Vec
vec_select (VecInt mask, Vec if_true, Vec if_false)
{
  return (Vec) ((mask & (VecInt) if_true) | (~mask & (VecInt) if_false));
}

/* These two give @b where either is NaN. */
INLINE Vec
vec_max (Vec a, Vec b)
{
#ifdef X86
  return X86 (max_ps) (a, b);
#else
  return vec_select (a > b, a, b);
#endif
}

INLINE Vec
vec_min (Vec a, Vec b)
{
#ifdef X86
  return X86 (min_ps) (a, b);
#else
  return vec_select (a < b, a, b);
#endif
}

INLINE Vec
vec_sqrt (Vec value)
{
#ifdef X86
  return X86 (sqrt_ps) (value);
#else
  for (int i = 0; i < LANES; i++)
    value[i] = sqrtf (value[i]);
  return value;
#endif
}

/* Takes the even and the odd lanes of @low followed by @high. For AVX2, GCC 12 makes six
 * instructions of the generic shuffles. */
INLINE void
vec_unzip (Vec low, Vec high, Vec *even, Vec *odd)
{
#if LANES == 8
  Vec first = _mm256_permute2f128_ps (low, high, 0x20),
      second = _mm256_permute2f128_ps (low, high, 0x31);

  *even = _mm256_shuffle_ps (first, second, 0x88);
  *odd = _mm256_shuffle_ps (first, second, 0xdd);
#else
  *even = SHUFFLE (low, high, LANE_EVEN);
  *odd = SHUFFLE (low, high, LANE_ODD);
#endif
}

/* Swaps the rows and columns of a square of LANES vectors. */
INLINE void
vec_transpose (Vec *rows)
{
  Vec t[LANES];

  UNROLL
  for (int i = 0; i < LANES; i += 4) {
    Vec low01 = SHUFFLE (rows[i], rows[i + 1], QUAD_ZIP_LOW);
    Vec high01 = SHUFFLE (rows[i], rows[i + 1], QUAD_ZIP_HIGH);
    Vec low23 = SHUFFLE (rows[i + 2], rows[i + 3], QUAD_ZIP_LOW);
    Vec high23 = SHUFFLE (rows[i + 2], rows[i + 3], QUAD_ZIP_HIGH);

    rows[i] = SHUFFLE (low01, low23, QUAD_PAIRS_LOW);
    rows[i + 1] = SHUFFLE (low01, low23, QUAD_PAIRS_HIGH);
    rows[i + 2] = SHUFFLE (high01, high23, QUAD_PAIRS_LOW);
    rows[i + 3] = SHUFFLE (high01, high23, QUAD_PAIRS_HIGH);
  }
  UNROLL
  for (int width = 4; width < LANES; width *= 2) {
    UNROLL
    for (int i = 0; i < LANES / 2; i++) {
      int from = QUADS_EVEN (i);

      t[i] = SHUFFLE (rows[from], rows[from + 4], QUADS_EVEN);
      t[i + LANES / 2] = SHUFFLE (rows[from], rows[from + 4], QUADS_ODD);
    }
    UNROLL
    for (int i = 0; i < LANES; i++)
      rows[i] = t[i];
  }
}

INLINE VecInt
vec_from_quads (const guint8 *const quads[LANES / 4])
{
#if LANES == 4
  return *(const UnalignedVecInt *) quads[0];
#else
#define QUAD_AT(i) _mm_loadu_si128 ((const __m128i *) quads[i])
  __m256i low = _mm256_inserti128_si256 (_mm256_castsi128_si256 (QUAD_AT (0)), QUAD_AT (1), 1);
#if LANES == 8
  return (VecInt) low;
#else
  return (VecInt) _mm512_inserti32x4 (
      _mm512_inserti32x4 (_mm512_castsi256_si512 (low), QUAD_AT (2), 2), QUAD_AT (3), 3);
#endif
#endif
}

/* Loads each 128-bit quad from its own address, @stride bytes after the one before. */
INLINE VecInt
vec_load_quads (const guint8 *from, gssize stride)
{
  const guint8 *quads[LANES / 4];

  UNROLL
  for (int i = 0; i < LANES / 4; i++)
    quads[i] = from + i * stride;
  return vec_from_quads (quads);
}

/* Loads the quads of @table that start at every @step-th of @offsets. */
INLINE Vec
vec_gather_quads (const float *table, const guint32 *offsets, gsize step)
{
  const guint8 *quads[LANES / 4];

  UNROLL
  for (gsize i = 0; i < LANES / 4; i++)
    quads[i] = (const guint8 *) (table + offsets[i * step]);
  return (Vec) vec_from_quads (quads);
}

/* Within each quad, interleaves the low or the @high halves of @a and @b in elements of @bytes. */
INLINE VecInt
vec_zip_quads (VecInt a, VecInt b, int bytes, gboolean high)
{
#ifdef X86
#define ZIP(bits) \
  (VecInt) (high ? X86 (unpackhi_epi##bits) ((VecInt64) a, (VecInt64) b) \
                 : X86 (unpacklo_epi##bits) ((VecInt64) a, (VecInt64) b))
#else

#define ZIP_BYTE(i, n, from) ((i) / (2 * (n)) * (n) + (i) % (n) + (i) / (n) % 2 * 16 + (from))
#define ZIP_FOUR(i, n, from) \
  ZIP_BYTE (i, n, from), ZIP_BYTE ((i) + 1, n, from), ZIP_BYTE ((i) + 2, n, from), \
      ZIP_BYTE ((i) + 3, n, from)
#define ZIP_FROM(n, from) \
  __builtin_shufflevector ((VecBytes) a, (VecBytes) b, ZIP_FOUR (0, n, from), \
      ZIP_FOUR (4, n, from), ZIP_FOUR (8, n, from), ZIP_FOUR (12, n, from))
#define ZIP(bits) (VecInt) (high ? ZIP_FROM ((bits) / 8, 8) : ZIP_FROM ((bits) / 8, 0))
#endif
  return bytes == 1 ? ZIP (8) : bytes == 2 ? ZIP (16) : bytes == 4 ? ZIP (32) : ZIP (64);
}
