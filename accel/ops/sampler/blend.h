/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Interpolation, in C and OpenCL C. A weight with fewer bits gives the same result after it is
 * shifted left to the precision that a function takes. */
#pragma once

#include "accel/ops/sampler/position.h"

#define EVEN_BYTES 0x00ff00ffU

/* Interpolates between the raw bits of two values by a @fraction of POSITION_BITS. A float with
 * zero weight has no effect, even if it is not finite. */
INLINE guint32
blend_value (gint32 type, gint32 bytes, guint32 a, guint32 b, gint32 fraction)
{
  guint32 weight = (guint32) fraction >> (POSITION_BITS - 16);
  /* Signed values are biased by half their range, which preserves their differences. */
  guint32 sign = type == TYPE_SIGNED ? 1U << (8 * bytes - 1) : 0;

  if (type == TYPE_FLOAT) {
    float from = float_from_bits (a), to = float_from_bits (b);
    guint32 mixed = float_to_bits (
        from + (to - from) * ((float) fraction * (1.0F / (float) (1 << POSITION_BITS))));

    return a ^ ((a ^ mixed) & -(guint32) (fraction != 0));
  }
  a ^= sign;
  b ^= sign;
  if (bytes == 4)
    return (guint32) (((guint64) a * (0x10000 - weight) + (guint64) b * weight + 0x8000) >> 16) ^
        sign;
  /* The sum fits 32 bits, though its terms may not. */
  return (((a << 16) + (b - a) * weight + 0x8000) >> 16) ^ sign;
}

/* Moves the odd bytes of a word to the even ones, and clears the rest. */
INLINE guint32
get_odd_bytes (guint32 word)
{
  return word >> 8 & EVEN_BYTES;
}

/* Interpolates the even bytes of two words whose odd bytes are 0, with an 8-bit weight. */
INLINE guint32
blend_even_bytes (guint32 a, guint32 b, guint32 weight)
{
  return get_odd_bytes (a * (0x100 - weight) + 0x00800080 + b * weight);
}

INLINE guint32
blend_bilinear_even (guint32 a, guint32 b, guint32 c, guint32 d, guint32 weight_x, guint32 weight_y)
{
  return blend_even_bytes (
      blend_even_bytes (a, b, weight_x), blend_even_bytes (c, d, weight_x), weight_y);
}

/* Interpolates between entries @a and @b and the entries @c and @d below them, each of up to four
 * unsigned @bytes. With fewer than three, one multiplication handles both rows. */
INLINE guint32
blend_8bit (
    gint32 bytes, guint32 a, guint32 b, guint32 c, guint32 d, guint32 weight_x, guint32 weight_y)
{
  guint32 left = a | c << 16, right = b | d << 16;

  if (bytes > 2)
    return blend_bilinear_even (
               a & EVEN_BYTES, b & EVEN_BYTES, c & EVEN_BYTES, d & EVEN_BYTES, weight_x, weight_y) +
        blend_bilinear_even (get_odd_bytes (a), get_odd_bytes (b), get_odd_bytes (c),
            get_odd_bytes (d), weight_x, weight_y) *
        0x100;

  guint32 first = blend_even_bytes (left & EVEN_BYTES, right & EVEN_BYTES, weight_x);
  /* One multiplication sums both rows in the high half. */
  if (bytes == 1)
    return (first * (((0x100 - weight_y) << 16) + weight_y) + 0x800000) >> 24;

  guint32 second = blend_even_bytes (get_odd_bytes (left), get_odd_bytes (right), weight_x);
  guint32 both =
      blend_even_bytes ((first & 0xff) | second << 16, first >> 16 | (second & 0xff0000), weight_y);
  return (both | both >> 8) & 0xffff;
}
