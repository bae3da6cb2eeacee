/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exact arithmetic on stream positions and rate ratios. */
#pragma once

#include <glib.h>

static inline gint64
accel_compute_gcd (gint64 a, gint64 b)
{
  while (b != 0) {
    gint64 remainder = a % b;

    a = b;
    b = remainder;
  }
  return ABS (a);
}

/* floor ((value * n + addend) / d), for positive @n and @d. Only n * d and the result must fit 63
 * bits, so a position can be scaled however long the stream is. */
static inline gint64
accel_scale_down (gint64 value, gint64 n, gint64 d, gint64 addend)
{
  gint64 quotient = 0, product = 0;

  if (__builtin_mul_overflow (value, n, &product) || ABS (product) > G_MAXINT64 / 2) {
    quotient = value / d * n;
    product = value % d * n;
  }
  product += addend;
  return quotient + (d == 1 ? product : product / d - (product % d < 0));
}

/* The same, rounded up. */
static inline gint64
accel_scale_up (gint64 value, gint64 n, gint64 d, gint64 addend)
{
  return accel_scale_down (value, n, d, addend + d - 1);
}
