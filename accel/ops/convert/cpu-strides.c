/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Strided gathers and scatters, for each instruction set. */
#include "accel/ops/convert/cpu.h"

#include <string.h>

#include "accel/cpu/simd.h"

#if LANES == 16
/* One contiguous vector corresponds to @stride strided vectors. Each of those takes one masked
 * permutation of 16-bit words, so scalar code is faster for longer strides. */
#define MAX_PERMUTED_STRIDE 8U
#define WORDS 32

/* Elements are 2^@bits words. */
static void
gather_vectors (guint16 *to, const guint16 *from, gsize stride, guint bits, gsize n_vectors)
{
  const VecUint16 lanes = { EACH_LANE (LANE_PAIR) };
  VecUint16 indices = lanes + (lanes >> bits << bits) * (guint16) (stride - 1);
  __mmask32 masks[MAX_PERMUTED_STRIDE];

  for (gsize v = 0; v < stride; v++)
    masks[v] = _mm512_cmpeq_epi16_mask ((__m512i) (indices / WORDS), _mm512_set1_epi16 ((short) v));
  for (; n_vectors > 0; n_vectors--, to += WORDS) {
    __m512i dense = _mm512_setzero_si512 ();

    for (gsize v = 0; v < stride; v++, from += WORDS)
      dense = _mm512_mask_permutexvar_epi16 (
          dense, masks[v], (__m512i) indices, _mm512_loadu_si512 (from));
    _mm512_storeu_si512 (to, dense);
  }
}

/* Other threads may be writing the elements between, which masked stores preserve. */
static void
scatter_vectors (guint16 *to, const guint16 *from, gsize stride, guint bits, gsize n_vectors)
{
  VecUint16 lanes = { EACH_LANE (LANE_PAIR) }, indices[MAX_PERMUTED_STRIDE];
  __m512i reciprocal = _mm512_set1_epi16 ((short) ACCEL_DIV_UP (1U << 16, stride));
  __mmask32 masks[MAX_PERMUTED_STRIDE];

  for (gsize v = 0; v < stride; v++, lanes += WORDS) {
    VecUint16 elements = lanes >> bits,
              dense = (VecUint16) _mm512_mulhi_epu16 ((__m512i) elements, reciprocal);

    masks[v] = _mm512_cmpeq_epi16_mask ((__m512i) (dense * (guint16) stride), (__m512i) elements);
    indices[v] = lanes - ((elements - dense) << bits);
  }
  for (; n_vectors > 0; n_vectors--, from += WORDS) {
    __m512i dense = _mm512_loadu_si512 (from);

    for (gsize v = 0; v < stride; v++, to += WORDS)
      _mm512_mask_storeu_epi16 (
          to, masks[v], _mm512_permutexvar_epi16 ((__m512i) indices[v], dense));
  }
}

/* Returns the count of elements copied. It excludes the last, whose vector would overrun. */
static gsize
permute (
    gpointer to, gsize to_stride, gconstpointer from, gsize from_stride, guint bytes, gsize count)
{
  gsize stride = MAX (to_stride, from_stride);
  guint bits = bytes / 4;

  if ((bytes != 2 && bytes != 4 && bytes != 8) || MIN (to_stride, from_stride) != 1 ||
      stride > MAX_PERMUTED_STRIDE >> bits / 2 || count << bits <= WORDS)
    return 0;

  gsize n_vectors = ((count - 1) << bits) / WORDS;
  (to_stride == 1 ? gather_vectors : scatter_vectors) (to, from, stride, bits, n_vectors);
  return n_vectors * WORDS >> bits;
}
#endif

INLINE void
restride (guint8 *restrict to, gsize to_stride, const guint8 *restrict from, gsize from_stride,
    guint bytes, gsize count)
{
#pragma GCC unroll 4
  for (gsize i = 0; i < count; i++)
    memcpy (to + i * to_stride * bytes, from + i * from_stride * bytes, bytes);
}

/* With constant sizes and strides, the compiler vectorizes stereo and the components of pixels. */
INLINE void
restride_sized (
    guint8 *to, gsize to_stride, const guint8 *from, gsize from_stride, guint bytes, gsize count)
{
  if (to_stride == 1 && from_stride == 2)
    restride (to, 1, from, 2, bytes, count);
  else if (to_stride == 1 && from_stride == 3)
    restride (to, 1, from, 3, bytes, count);
  else if (to_stride == 1 && from_stride == 4)
    restride (to, 1, from, 4, bytes, count);
  else if (to_stride == 1 && from_stride == 6 && bytes < 4)
    restride (to, 1, from, 6, bytes, count);
  else if (to_stride == 1 && from_stride == 8 && bytes < 4)
    restride (to, 1, from, 8, bytes, count);
  else
    restride (to, to_stride, from, from_stride, bytes, count);
}

static void
restride_any (
    gpointer to, gsize to_stride, gconstpointer from, gsize from_stride, guint bytes, gsize count)
{
  if (to_stride == 1 && from_stride == 1) {
    memcpy (to, from, count * bytes);
    return;
  }
#if LANES == 16
  gsize done = to_stride == 1 && from_stride <= 4 && bytes <= 4
      ? 0
      : permute (to, to_stride, from, from_stride, bytes, count);

  to = (guint8 *) to + done * to_stride * bytes;
  from = (const guint8 *) from + done * from_stride * bytes;
  count -= done;
#endif
  if (bytes == 1)
    restride_sized (to, to_stride, from, from_stride, 1, count);
  else if (bytes == 2)
    restride_sized (to, to_stride, from, from_stride, 2, count);
  else if (bytes == 3)
    restride (to, to_stride, from, from_stride, 3, count);
  else if (bytes == 4)
    restride_sized (to, to_stride, from, from_stride, 4, count);
  else if (bytes == 8)
    restride (to, to_stride, from, from_stride, 8, count);
  else
    restride (to, to_stride, from, from_stride, bytes, count);
}

const AccelStrideLoops ACCEL_ISA_SYMBOL (accel_stride_loops) = { restride_any };
