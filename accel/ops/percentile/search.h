/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A radix search for the 1st and 99th percentiles, in C and OpenCL C.
 *
 * Each value has an integer key that sorts as it does. A pass builds the histogram of the next
 * 8-bit digit among the keys that have the percentile's known prefix, and that histogram selects
 * the digit. */
#pragma once

#include "accel/ops/sampler/values.h"

#define RADIX 256
/* One histogram for the low percentile, and one for the high once their prefixes differ. */
#define N_BINS (2 * RADIX)

typedef struct {
  gint32 bytes; /* of a value: 1 or 2 for unsigned integers, 4 for floats */
  gint32 swapped, shift; /* as for decode_value() */
  gint32 step, exclude_mask; /* for bytes: every step-th is read, unless is_masked() */
} PercentileVariant;

typedef struct {
  guint64 stride, step; /* bytes */
  guint32 width, height, n_matrices;
  gint32 digit; /* 0 is the most significant */
} PercentileParams;

typedef struct {
  guint32 keys[2]; /* the known prefixes of the two percentiles */
  guint32 ranks[2]; /* among the values with that prefix */
  guint32 counts[N_BINS];
} Search;

/* The bin of @raw in the pass for @digit, or N_BINS if it is not counted. */
INLINE guint32
get_bin (const PercentileVariant *variant, guint32 raw, gint32 digit, guint32 low, guint32 high)
{
  guint32 key = variant->bytes == 4
      ? raw ^ ((guint32) ((gint32) raw >> 31) | 0x80000000)
      : decode_value (variant->swapped, 0, raw) << (32 - 8 * variant->bytes);
  guint32 prefix = key & ~(0xffffffffU >> 8 * digit), next = key >> (24 - 8 * digit) & 0xff;
  guint32 bin = prefix == high ? RADIX + next : N_BINS;

  bin = prefix == low ? next : bin;
  return variant->bytes == 4 && (raw & 0x7f800000) == 0x7f800000 ? N_BINS : bin;
}

/* Selects @digit from the counts, and clears them. After the last digit, @range holds the result.
 */
INLINE void
select_digit (
    const PercentileVariant *variant, GLOBAL Search *search, gint32 digit, GLOBAL float *range)
{
  gboolean has_diverged = search->keys[0] != search->keys[1];
  guint32 total = 0;

  for (gint32 i = 0; digit == 0 && i < RADIX; i++)
    total += search->counts[i];
  if (total > 0) {
    search->ranks[0] = (total - 1 + 49) / 100;
    search->ranks[1] = total - 1 - search->ranks[0];
  }
  for (gint32 end = 0; end < 2; end++) {
    GLOBAL const guint32 *counts = search->counts + (end && has_diverged ? RADIX : 0);
    guint32 rank = search->ranks[end], next = 0;

    for (; next < RADIX - 1 && rank >= counts[next]; next++)
      rank -= counts[next];
    search->ranks[end] = rank;

    guint32 key = search->keys[end] |= next << (24 - 8 * digit);
    range[end] = variant->bytes == 4 ? float_from_bits (key >> 31 ? key ^ 0x80000000 : ~key)
                                     : (float) (key >> (32 - 8 * variant->bytes) >> variant->shift);
  }
  for (gint32 i = 0; i < N_BINS; i++)
    search->counts[i] = 0;
}
