/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/reference-fft.h"

#include <complex.h>
#include <fftw3.h>
#include <math.h>

#include "tests/support/support.h"

typedef struct {
  AccelFftDesc desc;
  gboolean inverse, is_level;
  gsize in_length, out_length;
  double *window;
  double complex *row;
} Reference;

static void
load_row (
    const Reference *r, const AccelSignal *signal, gint64 start, gsize channel, gboolean detrend)
{
  gsize size = r->desc.size, components = accel_format_info (r->desc.format)->parts;
  gsize rotation = r->inverse && r->desc.shift ? size - size / 2 : 0;
  double complex mean = 0;

  for (gsize n = 0; n < size; n++) {
    gint64 position = start + (gint64) n;
    gsize index =
        (channel * signal->channel_stride + position * r->desc.sample_stride) * components;
    double complex x = 0;

    if (n < r->in_length && position >= 0 && position < (gint64) signal->length) {
      x = support_decode (r->desc.format, signal->span.host, index);
      if (components == 2)
        x += I * support_decode (r->desc.format, signal->span.host, index + 1);
    }
    r->row[(n + rotation) % size] = x;
    mean += detrend ? x / (double) r->in_length : 0;
  }
  for (gsize n = 0; n < r->in_length; n++)
    r->row[n] = (r->row[n] - mean) * r->window[n];
  for (gsize k = r->in_length; r->inverse && r->desc.one_sided && k < size; k++)
    r->row[k] = conj (r->row[size - k]);
}

/* The gain on amplitude. */
static double
compute_gain (const Reference *r)
{
  double sum = 0, squares = 0;

  if (r->inverse || !r->is_level) {
    if (r->desc.norm == ACCEL_FFT_NORM_ORTHO)
      return 1 / sqrt (r->desc.size);
    return r->desc.norm == (r->inverse ? ACCEL_FFT_NORM_BACKWARD : ACCEL_FFT_NORM_FORWARD)
        ? 1.0 / r->desc.size
        : 1;
  }
  for (gsize n = 0; n < r->in_length; n++) {
    sum += r->window[n];
    squares += r->window[n] * r->window[n];
  }
  if (r->desc.scaling == ACCEL_FFT_SCALING_TONE)
    return 1 / sum;
  return 1 / sqrt (squares * (r->desc.rate > 0 ? r->desc.rate : 1));
}

static double *
store_row (const Reference *r, double gain, double *out)
{
  gsize size = r->desc.size, rotation = !r->inverse && r->desc.shift ? size - size / 2 : 0;

  for (gsize k = 0; k < r->out_length; k++) {
    double complex z = r->row[(k + rotation) % size] * gain;
    double power = creal (z) * creal (z) + cimag (z) * cimag (z);

    if (r->desc.one_sided && k != 0 && 2 * k != size)
      power *= r->desc.scaling == ACCEL_FFT_SCALING_TONE ? 4 : 2;
    *out++ = r->is_level ? power : creal (z);
    if (!r->is_level && r->desc.output != ACCEL_FFT_REAL_PART)
      *out++ = cimag (z);
  }
  return out;
}

/* Averages in place, and returns the number of outputs. */
static gsize
average_in_place (const AccelFftDesc *desc, double *power, gsize frames, gsize values)
{
  gboolean is_exponential = desc->average_mode == ACCEL_FFT_AVERAGE_EXPONENTIAL;

  for (gsize v = 0; v < values; v++) {
    double y = 0, count = 0;

    for (gsize f = 0; f < frames; f++) {
      double p = power[f * values + v];

      if (!is_exponential && f % desc->average == 0)
        count = 0;
      if (isfinite (p) && ++count == 1)
        y = p;
      else if (isfinite (p) && desc->average_mode == ACCEL_FFT_AVERAGE_MAX)
        y = MAX (y, p);
      else if (isfinite (p))
        y += (p - y) / (is_exponential ? desc->average : count);
      power[(is_exponential ? f : f / desc->average) * values + v] = count > 0 ? y : NAN;
    }
  }
  return is_exponential ? frames : (frames - 1) / desc->average + 1;
}

double *
reference_fft (const AccelFftDesc *desc, gboolean detrend, const AccelFrames *frames, gsize *length)
{
  Reference r = { .desc = *desc, .inverse = desc->direction == ACCEL_FFT_INVERSE };
  gsize channels = MAX (desc->channels, 1),
        bins = desc->one_sided ? desc->size / 2 + 1 : desc->size;

  r.desc.sample_stride = MAX (desc->sample_stride, 1);
  r.desc.shift = desc->shift && !desc->one_sided;
  r.desc.output = r.inverse && desc->one_sided ? ACCEL_FFT_REAL_PART : desc->output;
  r.is_level = desc->output >= ACCEL_FFT_MAGNITUDE && desc->output <= ACCEL_FFT_DB;
  r.in_length = desc->length ? desc->length : r.inverse ? bins : desc->size;
  r.out_length = r.inverse ? desc->size : bins;
  r.window = accel_window_make (desc->window, r.in_length, NULL);
  r.row = fftw_alloc_complex (desc->size);

  fftw_plan plan = fftw_plan_dft_1d (
      (int) desc->size, r.row, r.row, r.inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
  double *result = g_new (double, 2 * frames->count * channels * r.out_length), *out = result;
  double gain = compute_gain (&r);
  for (gsize row = 0; row < frames->count * channels; row++) {
    load_row (&r, &frames->signal, frames->start + (gint64) (row / channels * frames->hop),
        row % channels, detrend);
    fftw_execute (plan);
    out = store_row (&r, gain, out);
  }
  *length = out - result;
  if (desc->average > 1)
    *length = average_in_place (desc, result, frames->count, channels * r.out_length) * channels *
        r.out_length;
  if (desc->output == ACCEL_FFT_PHASE)
    *length /= 2;

  fftw_destroy_plan (plan);
  fftw_free (r.row);
  g_free (r.window);
  return result;
}

double
reference_fft_measure_error (
    const AccelFftDesc *desc, const float *actual, const double *expected, gsize length)
{
  gsize components = desc->output == ACCEL_FFT_PHASE ? 2 : 1;
  g_autofree float *linear = g_new (float, components *length);

  for (gsize i = 0; i < length; i++) {
    double x = actual[i];

    if (desc->output == ACCEL_FFT_PHASE) {
      double size = hypot (expected[2 * i], expected[2 * i + 1]);

      linear[2 * i] = (float) (size * cos (x));
      linear[2 * i + 1] = (float) (size * sin (x));
    } else if (desc->output == ACCEL_FFT_DB) {
      linear[i] = x < ACCEL_FFT_MIN_DB + 1e-3 ? 0 : (float) pow (10, x / 10);
    } else {
      linear[i] = (float) (desc->output == ACCEL_FFT_MAGNITUDE ? x * x : x);
    }
  }
  return support_get_relative_error (linear, expected, components * length);
}
