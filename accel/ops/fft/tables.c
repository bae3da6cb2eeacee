/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/fft/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "accel/ops/fft/cpu.h"

gboolean
accel_fft_is_smooth (guint size, guint prime)
{
  for (guint factor = 2; factor <= prime; factor++)
    while (size % factor == 0)
      size /= factor;
  return size == 1;
}

AccelComplex
accel_fft_compute_root (gint64 k, gint64 n, double gain)
{
  /* Reduction to the first quadrant makes multiples of pi / 2 exact. */
  gint64 quarters = 4 * (k % n < 0 ? k % n + n : k % n), quadrant = quarters / n;
  double angle = G_PI_2 * (double) (quarters % n) / (double) n;
  float c = (float) (gain * cos (angle)), s = (float) (gain * sin (angle));

  if (quadrant < 2)
    return quadrant == 0 ? (AccelComplex){ c, -s } : (AccelComplex){ -s, -c };
  return quadrant == 2 ? (AccelComplex){ -c, s } : (AccelComplex){ s, c };
}

gpointer
accel_fft_table_new (gsize count, gsize element_size, GError **error)
{
  gsize size = (count + ACCEL_MAX_LANES) * element_size;
  gpointer table = accel_host_alloc (size, error);

  return table ? memset (table, 0, size) : NULL;
}

AccelComplex *
accel_fft_real_twiddles_new (guint size, gboolean inverse, GError **error)
{
  AccelComplex *table = accel_fft_table_new (size / 2 + 1, sizeof (AccelComplex), error);

  /* With an even size, the second half is the conjugate of the first, mirrored. */
  for (gint64 k = 0; table && k <= size / 2; k++)
    table[k] = size % 2 == 0 && k > size / 4
        ? (AccelComplex){ table[size / 2 - k].re, -table[size / 2 - k].im }
        : accel_fft_compute_root ((4 * k + size) * (inverse ? -1 : 1), 4 * (gint64) size, 1);
  return table;
}

gboolean
accel_bluestein_init (AccelBluestein *self, AccelDft dft, guint padded, GError **error)
{
  gint64 n = dft.size, sign = dft.inverse ? -1 : 1, shift = dft.shift ? n / 2 : 0;

  self->padded = padded;
  self->pre_weights = accel_fft_table_new (n, sizeof (AccelComplex), error);
  self->post_weights =
      self->pre_weights ? accel_fft_table_new (n, sizeof (AccelComplex), error) : NULL;
  self->filter =
      self->post_weights ? accel_fft_table_new (padded, sizeof (AccelComplex), error) : NULL;
  if (!self->filter)
    return FALSE;

  /* A circular shift in one domain is a linear phase in the other. */
  for (gint64 k = 0; k < n; k++) {
    gint64 chirp = sign * k * k, ramp = 2 * k * shift;

    self->pre_weights[k] = accel_fft_compute_root (dft.inverse ? chirp : chirp - ramp, 2 * n, 1);
    self->post_weights[k] = accel_fft_compute_root (dft.inverse ? -chirp - ramp : -chirp, 2 * n, 1);
    self->filter[k] = self->filter[(padded - k) % padded] =
        accel_fft_compute_root (-chirp, 2 * n, 1);
  }
  return accel_fft_engine_run_once (
      (AccelDft){ .size = padded, .gain = dft.gain / padded }, self->filter, error);
}

void
accel_bluestein_clear (AccelBluestein *self)
{
  g_clear_pointer (&self->pre_weights, free);
  g_clear_pointer (&self->filter, free);
  g_clear_pointer (&self->post_weights, free);
}
