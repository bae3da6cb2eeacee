/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Creates FFT plans: validation, scaling, and the axes that a back end plans. */
#include "config.h"

#include "accel/ops/fft/private.h"

#include <math.h>

#ifdef HAVE_OPENCL
#include "accel/opencl/opencl.h"
#endif

#define REQUIRE(condition, ...) \
  if (!(condition)) \
  return accel_fail (error, ACCEL_ERROR_INVALID, __VA_ARGS__)

static gboolean
check_shape (const AccelFftDesc *desc, GError **error)
{
  guint64 points = (guint64) desc->size * MAX (desc->channels, 1);

  REQUIRE (desc->size >= 2 && desc->size <= ACCEL_FFT_MAX_SIZE,
      "FFT size=%u is out of range: set size to a length from 2 to %d", desc->size,
      ACCEL_FFT_MAX_SIZE);
  REQUIRE (points <= ACCEL_FFT_MAX_POINTS,
      "%u rows of size=%u exceed the limit of %d points per frame: use a smaller size",
      desc->channels, desc->size, ACCEL_FFT_MAX_POINTS);
  REQUIRE (desc->length <= desc->size, "Frame length=%u exceeds size=%u", desc->length, desc->size);
  REQUIRE (desc->height <= ACCEL_FFT_MAX_HEIGHT,
      "A 2-D transform of height=%u exceeds the limit of %d rows", desc->height,
      ACCEL_FFT_MAX_HEIGHT);
  REQUIRE (desc->height <= 1 ||
          (!desc->one_sided && desc->channels > 0 && desc->channels % desc->height == 0),
      "A 2-D transform must be two-sided, and channels=%u must be a multiple of height=%u",
      desc->channels, desc->height);
  REQUIRE (desc->norm != ACCEL_FFT_NORM_UNITY || desc->taps_per_bin > 1,
      "norm=unity is for a filter bank: set taps-per-bin above 1, or norm to forward");
  if (desc->taps_per_bin <= 1)
    return TRUE;
  REQUIRE (desc->direction == ACCEL_FFT_FORWARD && desc->height <= 1 && !desc->length,
      "taps-per-bin=%u requires a forward 1-D transform without zero-padding: set it to 1",
      desc->taps_per_bin);
  REQUIRE (points * desc->taps_per_bin <= ACCEL_FFT_MAX_POINTS / 4,
      "A filter bank has at most 2^26 taps over all channels: lower size=%u or taps-per-bin=%u",
      desc->size, desc->taps_per_bin);
  return TRUE;
}

gboolean
accel_fft_desc_check (const AccelFftDesc *desc, GError **error)
{
  gboolean inverse = desc->direction == ACCEL_FFT_INVERSE;
  gboolean unbounded = desc->average == ACCEL_FFT_AVERAGE_ALL;

  REQUIRE ((guint) desc->format < ACCEL_N_FORMATS && desc->output <= ACCEL_FFT_REAL_PART,
      "Unknown format=%d or output=%d", desc->format, desc->output);
  REQUIRE (desc->average <= 1 || accel_fft_output_is_level (desc->output),
      "average=%u operates on power: set output to magnitude, power or db, or average to 1",
      unbounded ? 0 : desc->average);
  REQUIRE (desc->average <= G_MAXINT32 || unbounded, "average=%u exceeds the limit of %d frames",
      desc->average, G_MAXINT32);
  REQUIRE (!unbounded || desc->average_mode != ACCEL_FFT_AVERAGE_EXPONENTIAL,
      "average-mode=exponential needs a time constant: set average to a frame count above 0");
  REQUIRE (desc->rate >= 0 && isfinite (desc->rate), "rate=%g must be finite and not negative",
      desc->rate);
  REQUIRE (!inverse || desc->window.shape == ACCEL_WINDOW_RECTANGULAR,
      "An inverse transform requires the rectangular window, not window shape %d",
      desc->window.shape);
  REQUIRE (!desc->one_sided || accel_format_info (desc->format)->parts == (inverse ? 2 : 1),
      "A one-sided transform is between a real signal and a complex spectrum: it cannot read "
      "format=%s",
      accel_format_info (desc->format)->name);
  REQUIRE (!desc->one_sided || !inverse || (desc->output == ACCEL_FFT_COMPLEX && !desc->length),
      "A one-sided inverse requires ACCEL_FFT_COMPLEX and length=0, not output=%d and length=%u",
      desc->output, desc->length);
  return check_shape (desc, error);
}

static void
set_shape (AccelFft *self)
{
  AccelFftDesc *desc = &self->desc;
  gboolean inverse = desc->direction == ACCEL_FFT_INVERSE;
  guint bins = desc->one_sided ? desc->size / 2 + 1 : desc->size;

  desc->channels = MAX (desc->channels, 1);
  desc->sample_stride = MAX (desc->sample_stride, 1);
  desc->average = MAX (desc->average, 1);
  desc->shift = desc->shift && !desc->one_sided;
  if (desc->one_sided && inverse)
    desc->output = ACCEL_FFT_REAL_PART;

  self->in_length = desc->length ? desc->length : inverse ? bins : desc->size;
  self->out_length = inverse ? desc->size : bins;
  if (self->band) {
    self->in_length = self->band->source_size;
    self->out_length = self->band->n_outputs;
  }
  self->out_bytes =
      sizeof (float) * self->out_length * self->inner * (desc->output == ACCEL_FFT_COMPLEX ? 2 : 1);
  self->row_output = desc->average > 1 ? ACCEL_FFT_POWER : desc->output;
}

/* The gain of a transform along one axis, of @size with @window over @length. */
static double
compute_gain (const AccelFftDesc *desc, guint size, const double *window, guint length)
{
  gboolean inverse = desc->direction == ACCEL_FFT_INVERSE;
  gboolean is_level = !inverse && accel_fft_output_is_level (desc->output);
  gboolean density = is_level && desc->scaling == ACCEL_FFT_SCALING_DENSITY;
  double sum = window ? 0 : length;

  if (!is_level && desc->norm != ACCEL_FFT_NORM_UNITY) {
    if (desc->norm == ACCEL_FFT_NORM_ORTHO)
      return 1 / sqrt (size);
    return desc->norm == (inverse ? ACCEL_FFT_NORM_BACKWARD : ACCEL_FFT_NORM_FORWARD) ? 1.0 / size
                                                                                      : 1;
  }
  for (gsize n = 0; window && n < length; n++)
    sum += density ? window[n] * window[n] : window[n];
  return 1 / (density ? sqrt (sum) : sum);
}

/* Applies the one-sided and density factors of forward magnitude, power and dB output. */
static void
scale_levels (AccelFft *self, const AccelFftDesc *desc)
{
  gboolean density = desc->scaling == ACCEL_FFT_SCALING_DENSITY;
  double one_sided_gain = !desc->one_sided ? 1 : density ? G_SQRT2 : 2;

  if (desc->direction == ACCEL_FFT_INVERSE || !accel_fft_output_is_level (desc->output))
    return;
  self->gain *= one_sided_gain / (density && desc->rate > 0 ? sqrt (desc->rate) : 1);
  self->edge_gain = (float) (1 / one_sided_gain);
}

static gboolean
plan_average (AccelFft *self, GError **error)
{
  gsize item_size = accel_fft_get_item_size (self);
  gsize budget = MIN (self->backend->totals_bytes * MAX (self->scratch.n_workers, 1),
      self->client->device->info.max_buffer / 4);

  self->max_chunks = CLAMP (
      budget / item_size, 1, ACCEL_DIV_UP (ACCEL_FFT_MAX_DISPATCH_ROWS, self->desc.channels));
  self->totals_offset =
      accel_scratch_add (&self->scratch.global_size, self->max_chunks * item_size);
  self->counts_offset = accel_scratch_add (
      &self->scratch.global_size, self->max_chunks * self->desc.channels * sizeof (float));
  for (guint i = 0; i < G_N_ELEMENTS (self->state); i++) {
    self->state[i] =
        accel_buffer_new (self->client, item_size / sizeof (float) * sizeof (Average), error);
    if (!self->state[i])
      return FALSE;
  }
  return TRUE;
}

static gboolean
plan_bank (AccelFft *self, double *gain, GError **error)
{
  AccelFftDesc *desc = &self->desc;
  g_autofree double *weights = accel_filter_bank_make_weights (desc, error);

  self->bank = weights ? accel_filter_bank_new (self->client, desc, weights, error) : NULL;
  if (!self->bank)
    return FALSE;
  *gain *= compute_gain (desc, desc->size, weights, desc->size * desc->taps_per_bin);
  desc->format =
      accel_format_info (desc->format)->parts == 2 ? ACCEL_FORMAT_CF32 : ACCEL_FORMAT_F32;
  desc->sample_stride = 1;
  desc->window = (AccelWindow){ 0 };
  return TRUE;
}

/* Plans one axis of @full_desc. The column axis (@inner above 1) only multiplies its gain into
 * *@gain, which the row axis applies. */
static AccelFft *
plan_axis (AccelClient *client, const AccelFftDesc *full_desc, const AccelFftDesc *desc,
    guint inner, const AccelFftBand *band, double *gain, GError **error)
{
  g_autoptr (AccelFft) self = g_new0 (AccelFft, 1);
  g_autofree double *window = NULL;

  self->client = accel_client_ref (client);
  self->desc = *desc;
  if (desc->taps_per_bin > 1 && !plan_bank (self, gain, error))
    return NULL;
  self->inner = inner;
  self->band = band;
  self->rows_per_mean = MAX (full_desc->height, 1);
  self->backend = inner > 1 ? &accel_fft_cpu_columns : &accel_fft_cpu;
#ifdef HAVE_OPENCL
  if (!accel_client_is_cpu (client))
    self->backend = &accel_fft_opencl;
#endif
  set_shape (self);
  if (self->desc.window.shape != ACCEL_WINDOW_RECTANGULAR) {
    window = accel_window_make (desc->window, self->in_length, error);
    if (!window)
      return NULL;
  }
  if (!self->bank)
    *gain *= compute_gain (full_desc, desc->size, window, self->in_length);
  self->gain = inner > 1 ? 1 : *gain;
  self->edge_gain = 1;
  if (inner == 1)
    scale_levels (self, full_desc);

  if (!self->backend->plan (self, window, error) ||
      (self->desc.average > 1 && !plan_average (self, error)) ||
      !accel_scratch_reserve (&self->scratch, client, error))
    return NULL;
  self->band = NULL;
  return g_steal_pointer (&self);
}

static AccelFft *
plan_axes (AccelClient *client, const AccelFftDesc *desc, const AccelFftBand *band, GError **error)
{
  AccelFftDesc rows = *desc, columns = *desc;
  double gain = 1;

  if (desc->height <= 1)
    return plan_axis (client, desc, desc, 1, band, &gain, error);

  rows.output = ACCEL_FFT_COMPLEX;
  rows.average = 1;
  columns.size = desc->height;
  columns.length = 0;
  columns.format = ACCEL_FORMAT_CF32;
  columns.channels = desc->channels / desc->height;
  columns.sample_stride = desc->size;

  g_autoptr (AccelFft) self = plan_axis (client, desc, &columns, desc->size, NULL, &gain, error);
  if (self)
    self->rows = plan_axis (client, desc, &rows, 1, NULL, &gain, error);
  return self && self->rows ? g_steal_pointer (&self) : NULL;
}

#ifdef HAVE_OPENCL
/* A band that changes nothing has the same programs as any other, and can be compared with @desc.
 */
static gboolean
test_band_programs (AccelClient *client, const AccelFftDesc *desc, GError **error)
{
  g_autofree AccelComplex *ones = accel_try_alloc (desc->size, sizeof (AccelComplex), error);

  for (gsize i = 0; ones && i < desc->size; i++)
    ones[i].re = 1;

  g_autoptr (AccelFft) fft = ones
      ? plan_axes (client, desc, &(AccelFftBand){ desc->size, desc->size, &ones->re }, error)
      : NULL;
  return fft && accel_fft_self_test (fft, desc, error);
}
#endif

static AccelFft *
plan_and_test (
    AccelClient *client, const AccelFftDesc *desc, const AccelFftBand *band, GError **error)
{
  if (!accel_fft_desc_check (desc, error))
    return NULL;
#ifdef HAVE_OPENCL
  if (!accel_client_is_cpu (client)) {
    accel_cl_self_test_begin (client);

    g_autoptr (AccelFft) self = plan_axes (client, desc, band, error);
    gboolean passed = self &&
        (!accel_cl_has_unverified_programs (client) ||
            (band ? test_band_programs (client, desc, error)
                  : accel_fft_self_test (self, desc, error)));
    accel_cl_self_test_end (client, passed);
    return passed ? g_steal_pointer (&self) : NULL;
  }
#endif
  return plan_axes (client, desc, band, error);
}

AccelFft *
accel_fft_new (AccelClient *client, const AccelFftDesc *desc, GError **error)
{
  return plan_and_test (client, desc, NULL, error);
}

AccelFft *
accel_fft_new_band (AccelClient *client, guint size, const AccelFftBand *band, GError **error)
{
  g_assert (!accel_client_is_cpu (client) && accel_fft_is_smooth (size, ACCEL_FFT_FAST_PRIME));
  return plan_and_test (client,
      &(AccelFftDesc){
          size, ACCEL_FFT_INVERSE, .format = ACCEL_FORMAT_CF32, .norm = ACCEL_FFT_NORM_NONE },
      band, error);
}

void
accel_fft_free (AccelFft *fft)
{
  g_clear_pointer (&fft->rows, accel_fft_free);
  g_clear_pointer (&fft->bank, accel_filter_bank_free);
  if (fft->plan)
    fft->backend->free (fft->plan);
  for (guint i = 0; i < G_N_ELEMENTS (fft->state); i++)
    g_clear_pointer (&fft->state[i], accel_buffer_unref);
  accel_scratch_clear (&fft->scratch);
  accel_client_unref (fft->client);
  g_free (fft);
}

gboolean
accel_fft_set_detrend (AccelFft *fft, gboolean detrend, GError **error)
{
  g_return_val_if_fail (
      !detrend || (fft->desc.direction == ACCEL_FFT_FORWARD && !fft->bank), FALSE);

  if (fft->rows)
    fft = fft->rows;
  if (detrend && fft->backend->prepare_detrend && !fft->backend->prepare_detrend (fft, error))
    return FALSE;
  fft->detrend = detrend;
  return TRUE;
}
