/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The column pass of a 2-D transform on the CPU, one block of columns at a time. */
#include "accel/ops/fft/cpu.h"

#include <stdlib.h>
#include <string.h>

#define NANOSECONDS_PER_POINT 0.7

typedef struct {
  const AccelFftKernels *kernels;
  AccelFftColumnDft column_dft;
  AccelBluestein bluestein;
  AccelComplex *weights;
  gsize edge_block; /* offset in local scratch of a one-block matrix, for a partial last block */
} Plan;

typedef struct {
  const AccelFft *fft;
  const AccelFftTransformParams *params;
  gsize blocks; /* in each matrix */
} Task;

static gboolean
accel_fft_cpu_columns_plan (AccelFft *fft, const double *window, GError **error)
{
  Plan *self = fft->plan = g_new0 (Plan, 1);
  AccelDft dft = accel_fft_get_dft (fft, FALSE);
  guint length = dft.size;

  self->kernels = ACCEL_ISA_SELECT (accel_fft_kernels, fft->client->device);
  if (!accel_fft_is_smooth (length, ACCEL_FFT_CPU_PRIME)) {
    for (length = 2 * dft.size; !accel_fft_is_smooth (length, ACCEL_FFT_FAST_PRIME);)
      length += 2;
    if (!accel_bluestein_init (&self->bluestein, dft, length, error))
      return FALSE;
    self->weights = g_steal_pointer (&self->bluestein.pre_weights);
    self->column_dft.bluestein = &self->bluestein;
    dft.inverse = dft.shift = FALSE;
  } else if (window) {
    self->weights = accel_fft_table_new (length, sizeof (AccelComplex), error);
    if (!self->weights)
      return FALSE;
    for (gsize n = 0; n < length; n++)
      self->weights[n].re = 1;
  }
  for (gsize n = 0; window && n < dft.size; n++)
    self->weights[n] = (AccelComplex){ self->weights[n].re * (float) window[n],
      self->weights[n].im * (float) window[n] };
  self->column_dft.weights = self->weights;
  self->column_dft.dft = dft;

  gsize block = sizeof (AccelComplex) * self->kernels->lanes * length;
  fft->scratch.n_workers = accel_cpu_get_max_workers (fft->client);
  accel_scratch_add (&fft->scratch.local_size, 2 * block);
  self->edge_block = accel_scratch_add (&fft->scratch.local_size, block);
  return accel_fft_columns_init (&self->column_dft.columns, length, error);
}

static void
accel_fft_cpu_columns_free (gpointer plan)
{
  Plan *self = plan;

  accel_fft_columns_clear (&self->column_dft.columns);
  accel_bluestein_clear (&self->bluestein);
  free (self->weights);
  g_free (self);
}

static void
copy_rows (
    guint8 *to, gsize to_stride, const guint8 *from, gsize from_stride, gsize bytes, gsize rows)
{
  for (gsize row = 0; row < rows; row++)
    memcpy (to + row * to_stride, from + row * from_stride, bytes);
}

static void
run_blocks (gpointer data, gsize begin, gsize end, guint worker)
{
  const Task *task = data;
  const AccelFft *fft = task->fft;
  const Plan *self = fft->plan;
  gsize lanes = self->kernels->lanes, width = fft->inner, height = fft->desc.size;
  gsize in_bytes = sizeof (AccelComplex), out_bytes = fft->out_bytes / height / width;
  guint8 *work = accel_scratch_get_local (&fft->scratch, worker),
         *edge_block = work + self->edge_block;

  for (gsize block = begin; block < end; block++) {
    gsize column = block % task->blocks * lanes, columns = MIN (width - column, lanes);
    gsize first = block / task->blocks * height * width + column;
    const guint8 *in = (guint8 *) accel_span_get_data (task->params->frames.signal.span) +
        (task->params->frames.start * width + first) * in_bytes;
    guint8 *out = (guint8 *) accel_span_get_data (task->params->output) + first * out_bytes;
    AccelFftWriter writer = { fft->row_output, (float *) (columns == lanes ? out : edge_block) };

    if (columns == lanes) {
      self->kernels->transform_matrix (
          &self->column_dft, (const float *) in, &writer, (gssize) width, (float *) work);
      continue;
    }
    memset (edge_block, 0, height * lanes * in_bytes);
    copy_rows (edge_block, lanes * in_bytes, in, width * in_bytes, columns * in_bytes, height);
    self->kernels->transform_matrix (
        &self->column_dft, (const float *) edge_block, &writer, (gssize) lanes, (float *) work);
    copy_rows (out, width * out_bytes, edge_block, lanes * out_bytes, columns * out_bytes, height);
  }
}

static gboolean
accel_fft_cpu_columns_transform (
    AccelFft *fft, const AccelFftTransformParams *params, GError **error)
{
  const Plan *self = fft->plan;
  Task task = { fft, params, ACCEL_DIV_UP (fft->inner, self->kernels->lanes) };
  gsize matrices = params->output.size / fft->out_bytes;
  double points = (double) matrices * fft->inner * fft->desc.size;

  accel_cpu_run_parallel (
      accel_cpu_select_worker_count (fft->scratch.n_workers, NANOSECONDS_PER_POINT * points),
      matrices * task.blocks, run_blocks, &task);
  return TRUE;
}

const AccelFftBackend accel_fft_cpu_columns = {
  .plan = accel_fft_cpu_columns_plan,
  .free = accel_fft_cpu_columns_free,
  .transform = accel_fft_cpu_columns_transform,
  .reduce = accel_fft_cpu_reduce,
};
