/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/design/low-pass.h"

#include <math.h>

#include "accel/design/sinc.h"
#include "accel/design/window.h"

/* Kaiser's formulas underestimate the ripple, especially at low attenuation, so this adds a
 * margin. Near half the rate, the mirrored band edge can double the ripple. */
static double
get_design_attenuation (const AccelLowPass *spec)
{
  return MAX (spec->attenuation * 1.03, 40) + (spec->cutoff + spec->transition > 0.5 ? 6 : 2);
}

double
accel_low_pass_reach (const AccelLowPass *spec)
{
  return ceil (
      (get_design_attenuation (spec) * 1.03 - 7.95) / (2.285 * 2 * G_PI * spec->transition) / 2);
}

double *
accel_low_pass_make (const AccelLowPass *spec, gsize half_length, GError **error)
{
  double db = get_design_attenuation (spec), sum = 0;
  double beta = db > 50 ? 0.1102 * (db - 8.7) : 0.5842 * pow (db - 21, 0.4) + 0.07886 * (db - 21);
  /* A periodic window lacks only the last weight of a symmetric one. */
  g_autofree double *window = accel_window_make (
      (AccelWindow){ ACCEL_WINDOW_KAISER, beta }, MAX (2 * half_length, 1), error);
  double *taps = window ? accel_try_alloc (2 * half_length + 1, sizeof (double), error) : NULL;

  if (!taps)
    return NULL;
  for (gsize i = 0; i <= 2 * half_length; i++) {
    taps[i] = window[i < 2 * half_length ? i : 0] *
        accel_sinc (2 * spec->cutoff * ((double) i - (double) half_length));
    sum += taps[i];
  }
  for (gsize i = 0; i <= 2 * half_length; i++)
    taps[i] /= sum;
  return taps;
}
