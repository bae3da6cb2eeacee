/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans row transforms on the CPU: the engine, the readers and the staging workspace. */
#include "accel/ops/fft/cpu-rows.h"

#include <math.h>
#include <stdlib.h>

#include "accel/ops/convert/samples.h"

/* From this size, all threads cooperate on one row, so that only one workspace is needed. */
#define MIN_SHARED_ROW (1 << 18)
/* Above this size, batching rows in one call gives no speedup. */
#define MAX_FOUR_STEP_BATCH_SIZE 4096

static gboolean
plan_engine (Plan *self, const AccelFftKernels *kernels, AccelDft dft, GError **error)
{
  AccelDft padded = { .gain = 1 };
  double cost = accel_fft_engine_estimate_cost (kernels, dft);

  if (isfinite (cost)) {
    self->nanoseconds = cost;
    return accel_fft_engine_init (&self->engine, kernels, dft, error);
  }

  for (guint size = 2 * dft.size - 1; size < 3 * dft.size || !padded.size; size++) {
    if (size % 4 != 0 || !accel_fft_is_smooth (size, ACCEL_FFT_FAST_PRIME))
      continue;

    double candidate = accel_fft_engine_estimate_cost (kernels, (AccelDft){ .size = size });
    if (candidate < cost) {
      cost = candidate;
      padded.size = size;
    }
  }
  self->nanoseconds = 2.5 * cost;
  return accel_bluestein_init (&self->bluestein, dft, padded.size, error) &&
      accel_fft_engine_init (&self->engine, kernels, padded, error);
}

static gboolean
plan_tables (Plan *self, const AccelFft *fft, const double *window, GError **error)
{
  for (guint component = 0; window && component <= (guint) self->paired; component++) {
    self->window[component] = accel_fft_table_new (self->points, sizeof (float), error);
    if (!self->window[component])
      return FALSE;
    for (gsize n = component; n < fft->in_length; n += 1 + self->paired)
      self->window[component][n >> self->paired] = (float) window[n];
  }
  if (!self->paired)
    return TRUE;

  AccelComplex *real_twiddles =
      accel_fft_real_twiddles_new (fft->desc.size, accel_fft_is_inverse (fft), error);
  for (guint component = 0; real_twiddles && component < 2; component++) {
    self->real_twiddles[component] = accel_fft_table_new (self->points + 1, sizeof (float), error);
    if (!self->real_twiddles[component])
      break;
    accel_convert_restride (self->real_twiddles[component], 1, &real_twiddles->re + component, 2,
        sizeof (float), self->points + 1);
  }
  free (real_twiddles);
  return self->real_twiddles[1] != NULL;
}

static void
plan_readers (Plan *self, const AccelFft *fft)
{
  const AccelFormatInfo *format = self->format;
  gboolean reads_pairs = format->parts == 2 || self->paired;

  self->staged = (AccelFftReader){
    .type = !reads_pairs  ? ACCEL_FFT_READ_REAL
        : self->window[0] ? ACCEL_FFT_READ_F32
                          : ACCEL_FFT_READ_CF32,
    .scale = (float) (1 / format->full_scale),
    .offset = (float) (-format->bias / format->full_scale),
    .table_re = self->window[0],
    .table_im = self->window[self->paired],
  };
  self->direct = self->staged;
  if (reads_pairs && format->storage == ACCEL_FORMAT_U8)
    self->direct.type = ACCEL_FFT_READ_U8;
  else if (reads_pairs && format->storage == ACCEL_FORMAT_S8)
    self->direct.type = ACCEL_FFT_READ_S8;
  else if (reads_pairs && format->storage == ACCEL_FORMAT_S16)
    self->direct.type = ACCEL_FFT_READ_S16;

  gboolean readable =
      (self->direct.type != self->staged.type || format->storage == ACCEL_FORMAT_F32) &&
      fft->in_length == fft->desc.size && !(fft->desc.one_sided && accel_fft_is_inverse (fft));
  self->reads_raw = readable && self->points >= self->engine.kernels->lanes;
  self->accepts_row_batch = readable && !self->bluestein.padded && fft->desc.sample_stride == 1 &&
      (!self->engine.four_step ||
          (!fft->desc.one_sided && self->points <= MAX_FOUR_STEP_BATCH_SIZE));
  if (self->paired && accel_fft_is_inverse (fft))
    self->staged = make_real_split_reader (self, NULL);
}

static void
plan_scratch (Plan *self, AccelFft *fft)
{
  gsize padding = ACCEL_MAX_LANES * sizeof (AccelComplex);
  gsize row_bytes = fft->desc.size * sizeof (AccelComplex) + padding;

  /* Every region is padded on both sides, for vector accesses beyond the end of a short row. */
  self->line_bytes =
      ACCEL_ROUND_UP (self->engine.dft.size * sizeof (AccelComplex) + 2 * padding, ACCEL_ALIGNMENT);
  self->workspace_bytes = padding;
  self->intermediate =
      accel_scratch_add (&self->workspace_bytes, self->engine.intermediate_bytes + padding);
  self->lines = accel_scratch_add (&self->workspace_bytes, self->line_bytes * self->engine.batch);
  self->result = accel_scratch_add (&self->workspace_bytes, fft->out_bytes + padding);
  self->floats = accel_scratch_add (&self->workspace_bytes, row_bytes);
  self->gathered =
      accel_scratch_add (&self->workspace_bytes, fft->desc.sample_stride > 1 ? row_bytes : 0);
  self->workspace_bytes = accel_scratch_get_pitch (self->workspace_bytes);

  fft->scratch.n_workers = accel_cpu_get_max_workers (fft->client);
  self->row_workers = self->engine.dft.size < MIN_SHARED_ROW ? fft->scratch.n_workers : 1;
  self->workspaces_offset =
      accel_scratch_add (&fft->scratch.global_size, self->workspace_bytes * self->row_workers);
  accel_scratch_add (&fft->scratch.local_size, self->engine.work_bytes);
}

static gboolean
plan_isa (Plan *self, AccelIsa isa, AccelFft *fft, const double *window, GError **error)
{
  const AccelFftKernels *kernels = ACCEL_ISA_TABLE (accel_fft_kernels, isa);

  self->pointwise = ACCEL_ISA_TABLE (accel_fft_pointwise_kernels, isa);
  self->format = accel_format_info (fft->desc.format);
  self->paired = fft->desc.one_sided && fft->desc.size % 2 == 0;

  AccelDft dft = accel_fft_get_dft (fft, self->paired);
  self->points = dft.size;
  if (!plan_engine (self, kernels, dft, error) || !plan_tables (self, fft, window, error))
    return FALSE;
  self->nanoseconds += NANOSECONDS_PER_POINT * fft->desc.size;
  self->fused = self->engine.four_step && !self->bluestein.padded;
  plan_readers (self, fft);
  plan_scratch (self, fft);
  if (self->engine.four_step || isa == ACCEL_ISA_BASE)
    return TRUE;
  self->narrower_plan = g_new0 (Plan, 1);
  return plan_isa (self->narrower_plan, isa - 1, fft, window, error);
}

gboolean
accel_fft_rows_plan (AccelFft *fft, const double *window, GError **error)
{
  fft->plan = g_new0 (Plan, 1);
  return plan_isa (fft->plan, accel_cpu_get_isa (fft->client->device), fft, window, error);
}

void
accel_fft_rows_free (gpointer plan)
{
  Plan *self = plan;

  g_clear_pointer (&self->narrower_plan, accel_fft_rows_free);
  accel_fft_engine_clear (&self->engine);
  accel_bluestein_clear (&self->bluestein);
  for (guint component = 0; component < 2; component++) {
    free (self->window[component]);
    free (self->real_twiddles[component]);
  }
  g_free (self);
}
