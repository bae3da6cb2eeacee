/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/demod/equalizer.h"

#include <math.h>

#include "accel/design/low-pass.h"
#include "accel/ops/fir/fir-op.h"

#define ATTENUATION 80
/* The response is computed at a multiple of the rate, for this many time constants. */
#define OVERSAMPLING 32
#define TIME_CONSTANTS 12

static gsize
get_half_length (const AccelEqualizerSpec *spec)
{
  return (gsize) accel_low_pass_reach (&(AccelLowPass){ 0.5, 1 - 2 * spec->passband, ATTENUATION });
}

/* Applies the analog response to a band-limited impulse, and samples the result. */
static gboolean
design_taps (gconstpointer data, const AccelFirDesc *desc, float *taps, GError **error)
{
  const AccelEqualizerSpec *spec = data;
  gsize half_length = get_half_length (spec) * OVERSAMPLING;
  g_autofree double *impulse = accel_low_pass_make (
      &(AccelLowPass){ 0.5 / OVERSAMPLING, 0, ATTENUATION }, half_length, error);
  /* The second derivative gives the leading term of the series of 1 / sinc. */
  double boost = pow (spec->discriminator_interval * OVERSAMPLING, 2) / 24;
  double constant = 2 * spec->deemphasis * OVERSAMPLING, previous = 0, response = 0;

  for (gsize i = 1; impulse && i < (gsize) desc->length * OVERSAMPLING; i++) {
    double tap = i < 2 * half_length
        ? impulse[i] - boost * (impulse[i - 1] - 2 * impulse[i] + impulse[i + 1])
        : 0;

    /* One pole, by the trapezoidal rule. */
    response = constant > 0 ? (tap + previous + (constant - 1) * response) / (constant + 1) : tap;
    previous = tap;
    if (i % OVERSAMPLING == 0)
      taps[i / OVERSAMPLING] = (float) (response * OVERSAMPLING);
  }
  return impulse != NULL;
}

/* Direct convolution adds no block latency, and gives exact zeros in silence. */
AccelOp *
accel_equalizer_op_new (const AccelEqualizerSpec *spec, guint channels, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new (spec, sizeof *spec);
  gsize half_length = get_half_length (spec);
  double length = 2 * (double) half_length + 1 + ceil (TIME_CONSTANTS * spec->deemphasis);
  AccelFirDesc fir = { ACCEL_FORMAT_F32, channels, channels,
    .length = (guint) MIN (length, G_MAXINT) };

  return accel_fir_op_new (
      &(AccelFirOpDesc){ fir, bytes, design_taps, .advance = half_length, .omits_tail = TRUE },
      error);
}
