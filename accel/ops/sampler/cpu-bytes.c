/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bilinear interpolation of unsigned bytes whose neighbors are all adjacent. Each horizontal pair
 * is loaded directly into a vector, and the arithmetic uses 16-bit lanes. */
#include "accel/ops/sampler/cpu-blend.h"

typedef guint64 Longs __attribute__ ((vector_size (sizeof (Vec))));

/* Each sample's weight, in both halves of its word. */
INLINE VecUint16
load_weights (const gint32 *fractions)
{
  VecUint weights =
      (VecUint) * (const UnalignedVecInt *) fractions >> (POSITION_BITS - 8 - WEIGHT_SHIFT);

  return (VecUint16) (weights | weights << 16);
}

#define LOAD_UNALIGNED(type, from) \
  (((const struct { type value; } __attribute__ ((packed)) *) (from))->value)

INLINE VecUint
gather_words (const guint8 *table, const guint32 *offsets)
{
#define WORD_AT(i) LOAD_UNALIGNED (guint32, table + offsets[i])
  return (VecUint){ EACH_LANE (WORD_AT) };
}

/* Gathers the first two of every four samples. */
INLINE Longs
gather_longs (const guint8 *table, const guint32 *offsets)
{
  Longs longs;

  UNROLL
  for (gsize i = 0; i < LANES / 2; i++)
    longs[i] = LOAD_UNALIGNED (guint64, table + offsets[i / 2 * 4 + i % 2]);
  return longs;
}

#define QUAD_EVEN(i) ((i) / 4 * 4 + (i) % 2 * 2 + (i) % 4 / 2 * LANES)
#define QUAD_ODD(i) (QUAD_EVEN (i) + 1)

/* Loads the left and right entries of one row. A pair of 3-byte entries is read with two extra
 * bytes, which precede it in the @bottom row and so are always within the table. */
INLINE void
fetch_row (
    gsize bytes, gboolean bottom, const guint8 *table, const guint32 *offsets, VecUint16 *entries)
{
  gsize padding = bytes == 3 && bottom ? 2 : 0;
  Longs first = gather_longs (table - padding, offsets) >> 8 * padding,
        second = gather_longs (table - padding, offsets + 2) >> 8 * padding;

  entries[0] = (VecUint16) SHUFFLE ((Vec) first, (Vec) second, QUAD_EVEN);
  entries[1] = (VecUint16) SHUFFLE (
      (Vec) (first << 8 * (4 - bytes)), (Vec) (second << 8 * (4 - bytes)), QUAD_ODD);
}

INLINE void
sample_vector (gsize bytes, const CpuBilinear *context, gsize i, guint8 *out)
{
  const guint8 *table = context->table, *below = table + context->stride;
  const guint32 *offsets = context->offsets + i;
  VecUint16 weight_x = load_weights (context->fractions[0] + i),
            weight_y = load_weights (context->fractions[1] + i);

  if (bytes > 2) {
    VecUint16 corners[4];

    fetch_row (bytes, FALSE, table, offsets, corners);
    fetch_row (bytes, TRUE, below, offsets, corners + 2);
    *(UnalignedVecInt *) out = blend_words (corners, weight_x, weight_y);
    return;
  }

  /* Both rows go through one blend: the top one in the low half of each word. */
  VecUint upper = gather_words (table, offsets),
          lower = gather_words (below - (bytes == 1 ? 2 : 0), offsets);
  VecUint left = (upper & 0xffff) | (bytes == 1 ? lower & 0xffff0000 : lower << 16);
  VecUint right = bytes == 1 ? left >> 8 : upper >> 16 | (lower & 0xffff0000);
  VecUint even =
      (VecUint) blend_halves ((VecUint16) left & 0xff, (VecUint16) right & 0xff, weight_x);
  if (bytes == 1) {
    typedef VECTOR_OF (guint8) UNALIGNED Result;

    *(Result *) out = __builtin_convertvector(
        (VecUint) blend_halves ((VecUint16) even, (VecUint16) (even >> 16), weight_y), Result);
    return;
  }

  typedef guint8 Result __attribute__ ((vector_size (2 * LANES))) UNALIGNED;
  VecUint odd = (VecUint) blend_halves ((VecUint16) left >> 8, (VecUint16) right >> 8, weight_x);
  *(Result *) out =
      __builtin_convertvector(blend_halves ((VecUint16) ((even & 0xffff) | odd << 16),
                                  (VecUint16) (even >> 16 | (odd & 0xffff0000)), weight_y),
          Result);
}

INLINE void
sample_sized (gsize bytes, CpuBilinear context)
{
  gsize slot = bytes == 3 ? 4 : bytes;

  for (gsize i = 0; i < context.count; i += LANES) {
    guint8 *out = context.out + i / PACKED_WIDTH * context.out_stride + i % PACKED_WIDTH * slot;

    /* The next tile is to the right, so its entries are probably one tile width further on. */
    __builtin_prefetch (
        context.table + context.stride + context.offsets[i] + context.prefetch_offset);
    __builtin_prefetch (out + slot * PREFETCH_TILES * PACKED_WIDTH, 1);
    sample_vector (bytes, &context, i, out);
  }
}

static void
sample (const CpuBilinear *context)
{
  UNROLL
  for (gsize bytes = 1; bytes <= 4; bytes++)
    if (context->bytes == bytes)
      sample_sized (bytes, *context);
}

const AccelByteKernels ACCEL_ISA_SYMBOL (accel_byte_kernels) = { sample };
