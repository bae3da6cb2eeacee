/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/design/window.h"

#include <math.h>

#define MAX_TERMS 5

/* w[n] is the sum of term[k] * cos (2 pi k n / length). */
static const double cosine_terms[][MAX_TERMS] = {
  [ACCEL_WINDOW_RECTANGULAR] = { 1 },
  [ACCEL_WINDOW_HANN] = { 0.5, -0.5 },
  [ACCEL_WINDOW_HAMMING] = { 0.54, -0.46 },
  [ACCEL_WINDOW_BLACKMAN] = { 0.42, -0.5, 0.08 },
  [ACCEL_WINDOW_BLACKMAN_HARRIS] = { 0.35875, -0.48829, 0.14128, -0.01168 },
  [ACCEL_WINDOW_FLATTOP] = { 0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368 },
};

/* Fills the first half. The samples that mirror each other about a quarter of an even length share
 * their cosines, with the odd terms negated. */
static void
fill_cosine_sum (double *weights, gsize length, const double *terms)
{
  gboolean is_even = length % 2 == 0;

  for (gsize n = 0; n <= length / (is_even ? 4 : 2); n++) {
    double phase = length == 1 ? 0.5 : (double) n / (double) length, sums[2] = { terms[0], 0 };

    for (int k = 1; k < MAX_TERMS && terms[k] != 0; k++)
      sums[k % 2] += terms[k] * cos (2 * G_PI * k * phase);
    if (is_even)
      weights[length / 2 - n] = sums[0] - sums[1];
    weights[n] = sums[0] + sums[1];
  }
}

static double
bessel_i0 (double x)
{
  double sum = 1, term = 1;

  for (int k = 1; term > 1e-17 * sum; k++) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

/* Fills the first half. */
static void
fill_kaiser (double *weights, gsize length, double beta)
{
  double peak = bessel_i0 (beta);

  for (gsize n = 0; n <= length / 2; n++) {
    double phase = length == 1 ? 0.5 : (double) n / (double) length;

    weights[n] = bessel_i0 (2 * beta * sqrt (phase * (1 - phase))) / peak;
  }
}

double *
accel_window_make (AccelWindow window, gsize length, GError **error)
{
  gboolean kaiser = window.shape == ACCEL_WINDOW_KAISER;

  g_return_val_if_fail (window.shape <= ACCEL_WINDOW_KAISER && length > 0, NULL);
  if (kaiser && !(window.beta >= 0 && window.beta <= ACCEL_WINDOW_MAX_BETA)) {
    accel_fail (error, ACCEL_ERROR_INVALID, "Kaiser beta=%g must be in [0, %g]", window.beta,
        ACCEL_WINDOW_MAX_BETA);
    return NULL;
  }

  double *weights = accel_try_alloc (length, sizeof (double), error);
  if (!weights)
    return NULL;

  if (kaiser)
    fill_kaiser (weights, length, window.beta);
  else
    fill_cosine_sum (weights, length, cosine_terms[window.shape]);
  for (gsize n = length / 2 + 1; n < length; n++)
    weights[n] = weights[length - n];
  return weights;
}
