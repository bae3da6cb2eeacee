/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables that both back ends use. All are computed in double precision and rounded once. */
#pragma once

#include "accel/core/error.h"

typedef struct {
  float re, im;
} AccelComplex;

/* A complex transform of one row, as the back ends see it. */
typedef struct {
  guint size;
  gboolean inverse;
  gboolean shift; /* a circular shift of the spectrum, output or input, by size / 2 */
  double gain;
} AccelDft;

/* Bluestein's algorithm computes a transform of any size from two forward transforms of a larger
 * size: conj (post_weights * F (conj (filter * F (pre_weights * x)))), where x is zero-padded. */
typedef struct {
  guint padded;
  AccelComplex *pre_weights, *filter, *post_weights; /* each is padded to a full vector */
} AccelBluestein;

/* The largest prime radix of both back ends. Larger ones are too slow to be a padding target. */
#define ACCEL_FFT_FAST_PRIME 7

/* Whether @size has no prime factor above @prime. */
gboolean accel_fft_is_smooth (guint size, guint prime);

/* @gain * exp (-2 pi i @k / @n) */
AccelComplex accel_fft_compute_root (gint64 k, gint64 n, double gain);

/* @count zeroed elements and one vector of padding, for free(). */
gpointer accel_fft_table_new (gsize count, gsize element_size, GError **error);

/* The size / 2 + 1 twiddles of complex_real_split(), for a real signal of even @size. */
AccelComplex *accel_fft_real_twiddles_new (guint size, gboolean inverse, GError **error);

/* @padded is smooth and at least 2 * size - 1. */
gboolean accel_bluestein_init (AccelBluestein *self, AccelDft dft, guint padded, GError **error);
void accel_bluestein_clear (AccelBluestein *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AccelBluestein, accel_bluestein_clear)
