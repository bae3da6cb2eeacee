/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The FFT on OpenCL: specializes stockham.cl for each pass of a plan, and launches the passes. */
#include "accel/ops/fft/private.h"

#include <stdlib.h>

#include "accel/opencl/opencl.h"
#include "accel/ops/fft/opencl-params.h"
#include "accel/ops/fft/opencl-planner.h"

/* The work-items per compute unit that saturate it. */
#define SATURATING_WORK_ITEMS 4096
/* Devices report a higher limit, but drivers restrict this kernel to this work-group size. */
#define MAX_WORK_ITEMS 256
#define MEAN_WORK_ITEMS 256

G_STATIC_ASSERT (OUTPUT_COMPLEX == ACCEL_FFT_COMPLEX && OUTPUT_MAGNITUDE == ACCEL_FFT_MAGNITUDE &&
    OUTPUT_POWER == ACCEL_FFT_POWER && OUTPUT_DB == ACCEL_FFT_DB &&
    OUTPUT_PHASE == ACCEL_FFT_PHASE && OUTPUT_REAL_PART == ACCEL_FFT_REAL_PART);

extern const char accel_stockham_source[], accel_average_source[], accel_detrend_source[];

typedef struct {
  AccelFftShape shape;
  cl_kernel kernel;
  cl_mem twiddles, post_weights;
} Pass;

typedef struct {
  gboolean paired; /* real samples are taken as complex pairs */
  gboolean bluestein; /* the passes run twice, on a padded size */
  gboolean chunked; /* the single pass sums chunks */
  Pass passes[2 * ACCEL_FFT_MAX_SHAPES];
  guint n_passes;
  cl_mem pre_weights, real_twiddles;
  PassParams pass_params; /* the members that are constant for the plan */

  gsize slice_rows, intermediate[2]; /* intermediate rows, and their scratch offsets */
  cl_kernel reduce, mean;
  AccelBuffer *means;
} Plan;

static void
define_format (GString *options, const AccelFft *fft)
{
  accel_cl_define_type (options, "STORED", fft->desc.format);
  accel_cl_define (options, "PARTS", accel_format_info (fft->desc.format)->parts);
  accel_cl_define (options, "SAMPLE_STRIDE", fft->desc.sample_stride);
}

static void
define_shape (GString *options, const AccelFftShape *shape)
{
  accel_cl_define (options, "TOTAL", shape->total);
  accel_cl_define (options, "LENGTH", shape->length);
  accel_cl_define (options, "SPAN", shape->span);
  accel_cl_define (options, "INNER", shape->inner);
  for (guint s = 0; s < ACCEL_FFT_MAX_STAGES; s++)
    g_string_append_printf (options, " -DRADIX%u=%u", s, shape->radices[s]);
  accel_cl_define (options, "THREADS", shape->threads);
  accel_cl_define (options, "BATCH", shape->batch);
  accel_cl_define (options, "POINTS", shape->points);
  accel_cl_define (options, "PITCH", shape->pitch);
  accel_cl_define (options, "SPLIT_COMPONENTS", shape->split_components);
}

static gboolean
is_last_pass (const AccelFftShape *shape)
{
  return shape->span * shape->length == shape->total;
}

static void
define_load_store (
    GString *options, const Plan *self, const AccelFft *fft, guint index, gboolean windowed)
{
  gboolean first = index == 0, last = index + 1 == self->n_passes;
  gboolean inverse = accel_fft_is_inverse (fft), real_forward = fft->desc.one_sided && !inverse;
  guint rotate = fft->desc.shift && !self->bluestein ? fft->desc.size / 2 : 0;
  int load = self->paired ? LOAD_PAIRS : LOAD_SAMPLES;
  int store = self->paired && real_forward ? STORE_POSTPROCESS : STORE_RESULT;

  if (fft->desc.one_sided && inverse)
    load = self->paired ? LOAD_PREPROCESS : LOAD_MIRRORED;
  if (fft->band)
    load = LOAD_BAND;
  if (first)
    define_format (options, fft);
  accel_cl_define (options, "LOAD", first ? load : LOAD_SCRATCH);
  accel_cl_define (options, "WINDOW", first && windowed && !self->bluestein);
  accel_cl_define (options, "CHIRP", first && self->bluestein);
  accel_cl_define (options, "ROTATE_IN", first && inverse ? rotate : 0);

  accel_cl_define (options, "STORE", last ? store : STORE_SCRATCH);
  accel_cl_define (options, "FILTER", self->bluestein && is_last_pass (&self->passes[index].shape));
  accel_cl_define (options, "ROTATE_OUT", last && !inverse ? rotate : 0);
  accel_cl_define (options, "TRUNCATE", last && (real_forward || fft->band));
  accel_cl_define (options, "ONE_SIDED", last && real_forward);
  accel_cl_define (
      options, "OUTPUT", last && !(self->paired && inverse) ? fft->row_output : OUTPUT_COMPLEX);
  if (self->chunked)
    accel_cl_define (options, "MODE", fft->desc.average_mode);
}

/* Bluestein's size: a power of two, or three quarters of one, so that few programs serve all. */
static guint
get_padded_size (guint size)
{
  guint power = 1U << g_bit_storage (2 * size - 2);

  return power / 4 * 3 >= 2 * size - 1 ? power / 4 * 3 : power;
}

static gboolean
select_passes (Plan *self, const AccelFft *fft, AccelFftLimits limits, GError **error)
{
  AccelFftShape shapes[ACCEL_FFT_MAX_SHAPES];
  guint size = fft->desc.size, count = 1;

  self->bluestein = !accel_fft_is_smooth (size, ACCEL_FFT_FAST_PRIME);
  self->paired = fft->desc.one_sided && size % 2 == 0 && size > 2 && !self->bluestein &&
      accel_fft_plan_passes (size / 2, 1, limits, shapes) == 1 && !shapes[0].split_components;
  if (!self->paired)
    count = accel_fft_plan_passes (
        self->bluestein ? get_padded_size (size) : size, fft->inner, limits, shapes);

  self->n_passes = self->bluestein ? 2 * count : count;
  for (guint i = 0; i < self->n_passes; i++)
    self->passes[i].shape = shapes[i % count];
  self->chunked = self->n_passes == 1 && fft->inner == 1 && fft->desc.average > 1 &&
      fft->desc.average_mode != ACCEL_FFT_AVERAGE_EXPONENTIAL;
  return count > 0 ||
      accel_fail (error, ACCEL_ERROR_NO_MEMORY,
          "The work-group limits of %s are too low for FFT size=%u: use backend=cpu",
          fft->client->device->info.name, size);
}

/* A kernel with high register pressure may support fewer work-items than its device. Planning then
 * restarts with that limit. */
static gboolean
plan_kernels (Plan *self, const AccelFft *fft, gboolean windowed, GError **error)
{
  const AccelDeviceInfo *info = &fft->client->device->info;
  AccelFftLimits limits = { MIN (info->max_work_items, MAX_WORK_ITEMS), info->fast_memory };

  for (guint built = 0; built == 0 || built < self->n_passes;) {
    g_autoptr (GString) options = g_string_new (NULL);
    Pass *pass = &self->passes[built];

    if (built == 0 && !select_passes (self, fft, limits, error))
      return FALSE;
    define_shape (options, &pass->shape);
    define_load_store (options, self, fft, built, windowed);
    g_clear_pointer (&pass->kernel, clReleaseKernel);
    pass->kernel = accel_cl_kernel_new (
        fft->client, accel_stockham_source, options->str, "transform_pass", error);
    if (!pass->kernel)
      return FALSE;

    gsize allowed = accel_cl_kernel_get_max_work_items (fft->client, pass->kernel);
    built++;
    if (allowed < (gsize) pass->shape.threads * pass->shape.batch) {
      limits.work_items = allowed;
      built = 0;
    }
  }
  return TRUE;
}

/* Uploads and frees @data, from accel_fft_table_new(). Fails if it is NULL. */
static gboolean
store_table (const AccelFft *fft, cl_mem *table, gpointer data, gsize size, GError **error)
{
  *table = data ? accel_cl_table_new (fft->client, data, size, error) : NULL;
  free (data);
  return *table != NULL;
}

static gboolean
plan_twiddles (Pass *pass, const AccelFft *fft, GError **error)
{
  const AccelFftShape *shape = &pass->shape;
  gint64 radix = shape->radices[0], span = shape->span;
  gsize count = shape->length + (span > 1 ? (radix + shape->threads) * span : 0);
  AccelComplex *table = accel_fft_table_new (count, sizeof (AccelComplex), error);

  for (gint64 s = 1, joined = radix; table && s < ACCEL_FFT_MAX_STAGES;
       joined *= shape->radices[s++])
    for (gint64 i = joined; i < joined * shape->radices[s]; i++)
      table[i] = accel_fft_compute_root (i / joined * (i % joined), joined * shape->radices[s], 1);
  for (gint64 i = 0; table && i < (gint64) count - shape->length; i++) {
    gint64 row = i / span, point = row < radix ? row * shape->threads : row - radix;

    table[shape->length + i] = accel_fft_compute_root (point * (i % span), span * shape->length, 1);
  }
  return store_table (fft, &pass->twiddles, table, count * sizeof (AccelComplex), error);
}

static gboolean
plan_bluestein (Plan *self, const AccelFft *fft, AccelDft dft, const double *window, GError **error)
{
  g_auto (AccelBluestein) tables = { 0 };
  gsize bytes = dft.size * sizeof (AccelComplex);

  if (!accel_bluestein_init (&tables, dft, self->passes[0].shape.total, error))
    return FALSE;
  for (gsize n = 0; window && n < fft->in_length; n++) {
    tables.pre_weights[n].re *= (float) window[n];
    tables.pre_weights[n].im *= (float) window[n];
  }
  return store_table (
             fft, &self->pre_weights, g_steal_pointer (&tables.pre_weights), bytes, error) &&
      store_table (fft, &self->passes[self->n_passes / 2 - 1].post_weights,
          g_steal_pointer (&tables.filter), tables.padded * sizeof (AccelComplex), error) &&
      store_table (fft, &self->passes[self->n_passes - 1].post_weights,
          g_steal_pointer (&tables.post_weights), bytes, error);
}

static gboolean
plan_tables (Plan *self, const AccelFft *fft, const double *window, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (fft->desc.format);
  AccelDft dft = accel_fft_get_dft (fft, self->paired);
  gsize size = fft->desc.size;

  dft.gain /= format->full_scale;
  self->pass_params = (PassParams){
    .channels = fft->desc.channels,
    .rows_per_mean = fft->rows_per_mean,
    .size = size,
    .in_length = fft->in_length,
    .out_length = self->paired && dft.inverse ? dft.size : fft->out_length,
    .bias = (float) format->bias,
    .gain = (float) dft.gain,
    .sign = dft.inverse && !self->bluestein ? -1 : 1,
    .edge_gain = fft->edge_gain,
  };
  for (guint i = 0; i < self->n_passes; i++)
    if (!plan_twiddles (&self->passes[i], fft, error))
      return FALSE;
  if (self->bluestein)
    return plan_bluestein (self, fft, dft, window, error);
  if (fft->band) {
    self->pre_weights =
        accel_cl_table_new (fft->client, fft->band->response, size * sizeof (AccelComplex), error);
    return self->pre_weights != NULL;
  }
  if (self->paired &&
      !store_table (fft, &self->real_twiddles,
          accel_fft_real_twiddles_new (size, dft.inverse, error),
          (size / 2 + 1) * sizeof (AccelComplex), error))
    return FALSE;
  if (!window)
    return TRUE;

  float *weights = accel_fft_table_new (size, sizeof (float), error);
  for (gsize n = 0; weights && n < fft->in_length; n++)
    weights[n] = (float) (window[n] * dft.gain);
  return store_table (fft, &self->pre_weights, weights, size * sizeof (float), error);
}

static void
plan_scratch (Plan *self, AccelFft *fft)
{
  gsize row = sizeof (AccelComplex) * self->passes[0].shape.total * fft->inner;
  gsize budget = accel_fft_get_slice_bytes (fft);

  self->slice_rows = self->n_passes > 1 ? MAX (budget / row, 1) : G_MAXUINT32;
  for (guint i = 0; i < MIN (self->n_passes - 1, 2); i++)
    self->intermediate[i] = accel_scratch_add (&fft->scratch.global_size, self->slice_rows * row);
  for (guint i = 0; i < self->n_passes; i++)
    fft->scratch.local_size =
        MAX (fft->scratch.local_size, accel_fft_shape_get_local_bytes (&self->passes[i].shape));
}

static gboolean
accel_fft_opencl_plan (AccelFft *fft, const double *window, GError **error)
{
  Plan *self = fft->plan = g_new0 (Plan, 1);
  g_autoptr (GString) options = g_string_new (NULL);

  if (!plan_kernels (self, fft, window != NULL, error) || !plan_tables (self, fft, window, error))
    return FALSE;
  plan_scratch (self, fft);
  if (fft->desc.average == 1)
    return TRUE;
  accel_cl_define (options, "MODE", fft->desc.average_mode);
  accel_cl_define (options, "OUTPUT", fft->desc.output);
  self->reduce =
      accel_cl_kernel_new (fft->client, accel_average_source, options->str, "reduce_chunks", error);
  return self->reduce != NULL;
}

static void
accel_fft_opencl_free (gpointer plan)
{
  Plan *self = plan;

  for (guint i = 0; i < G_N_ELEMENTS (self->passes); i++) {
    g_clear_pointer (&self->passes[i].kernel, clReleaseKernel);
    g_clear_pointer (&self->passes[i].twiddles, clReleaseMemObject);
    g_clear_pointer (&self->passes[i].post_weights, clReleaseMemObject);
  }
  g_clear_pointer (&self->pre_weights, clReleaseMemObject);
  g_clear_pointer (&self->real_twiddles, clReleaseMemObject);
  g_clear_pointer (&self->reduce, clReleaseKernel);
  g_clear_pointer (&self->mean, clReleaseKernel);
  g_clear_pointer (&self->means, accel_buffer_unref);
  g_free (self);
}

static gsize
count_mean_work_items (const AccelFft *fft)
{
  gsize limit = MIN (fft->client->device->info.max_work_items,
      CLAMP ((gsize) fft->in_length * fft->rows_per_mean / 16, 16, MEAN_WORK_ITEMS));

  return (gsize) 1 << (g_bit_storage (limit) - 1);
}

static gboolean
accel_fft_opencl_prepare_detrend (AccelFft *fft, GError **error)
{
  Plan *self = fft->plan;
  g_autoptr (GString) options = g_string_new (NULL);

  if (self->means)
    return TRUE;
  define_format (options, fft);
  accel_cl_define (options, "WORK_ITEMS", (gint64) count_mean_work_items (fft));
  if (!self->mean)
    self->mean = accel_cl_kernel_new (
        fft->client, accel_detrend_source, options->str, "compute_mean", error);
  if (self->mean)
    self->means = accel_buffer_new (fft->client,
        ACCEL_ROUND_UP (ACCEL_FFT_MAX_DISPATCH_ROWS, (gsize) fft->desc.channels) *
            sizeof (AccelComplex),
        error);
  return self->means != NULL;
}

static guint
accel_fft_opencl_select_chunk_length (const AccelFft *fft, gsize frames)
{
  const Plan *self = fft->plan;
  gsize work_items = frames * fft->desc.channels * self->passes[0].shape.threads;
  gsize oversubscription =
      work_items / SATURATING_WORK_ITEMS / fft->client->device->info.compute_units;
  gsize group = fft->desc.average;

  if (!self->chunked)
    return 1;
  /* A partial chunk costs as much as a full one, so the chunks of a group get equal lengths. */
  return ACCEL_DIV_UP (group, ACCEL_DIV_UP (group, CLAMP (oversubscription, 1, MAX_CHUNK)));
}

static gboolean
launch_pass (AccelFft *fft, const AccelFftTransformParams *params, PassParams pass_params,
    AccelSpan means, guint index, GError **error)
{
  Plan *self = fft->plan;
  Pass *pass = &self->passes[index];
  gsize bytes = sizeof (AccelComplex) * pass_params.n_rows * pass->shape.total * fft->inner;
  gsize transforms =
      (gsize) pass_params.n_rows * fft->inner * (pass->shape.total / pass->shape.length);
  AccelClArg args[] = {
    ACCEL_CL_VALUE (pass_params),
    ACCEL_CL_READ (index == 0 ? params->frames.signal.span
                              : accel_span_slice (params->global_scratch,
                                    self->intermediate[(index - 1) % 2], bytes)),
    ACCEL_CL_WRITE (index + 1 == self->n_passes
            ? params->output
            : accel_span_slice (params->global_scratch, self->intermediate[index % 2], bytes)),
    ACCEL_CL_READ (means),
    ACCEL_CL_WRITE (params->counts),
    ACCEL_CL_TABLE (pass->twiddles),
    ACCEL_CL_TABLE (self->pre_weights),
    ACCEL_CL_TABLE (pass->post_weights),
    ACCEL_CL_TABLE (self->real_twiddles),
  };

  return accel_cl_launch (fft->client, pass->kernel, ACCEL_DIV_UP (transforms, pass->shape.batch),
      (gsize) pass->shape.threads * pass->shape.batch, args, G_N_ELEMENTS (args), error);
}

static gboolean
accel_fft_opencl_transform (AccelFft *fft, const AccelFftTransformParams *params, GError **error)
{
  Plan *self = fft->plan;
  PassParams pass_params = self->pass_params;
  gsize n_rows = params->output.size / fft->out_bytes;
  AccelSpan means = fft->detrend ? accel_buffer_span (self->means) : (AccelSpan){ 0 };

  pass_params.start = params->frames.start;
  pass_params.hop = (gint64) params->frames.hop;
  pass_params.length = (gint64) params->frames.signal.length;
  pass_params.channel_stride = (gint64) params->frames.signal.channel_stride;
  pass_params.chunks = params->chunks;

  AccelClArg args[] = { ACCEL_CL_VALUE (pass_params), ACCEL_CL_READ (params->frames.signal.span),
    ACCEL_CL_WRITE (means) };
  if (fft->detrend &&
      !accel_cl_launch (fft->client, self->mean,
          params->frames.count * fft->desc.channels / fft->rows_per_mean,
          count_mean_work_items (fft), args, G_N_ELEMENTS (args), error))
    return FALSE;

  for (; pass_params.first_row < n_rows; pass_params.first_row += pass_params.n_rows) {
    pass_params.n_rows = MIN (n_rows - pass_params.first_row, self->slice_rows);
    for (guint i = 0; i < self->n_passes; i++)
      if (!launch_pass (fft, params, pass_params, means, i, error))
        return FALSE;
  }
  return TRUE;
}

static gboolean
accel_fft_opencl_reduce (AccelFft *fft, const AccelFftReduceParams *params, GError **error)
{
  Plan *self = fft->plan;
  AccelClArg args[] = { ACCEL_CL_VALUE (params->reduction), ACCEL_CL_READ (params->totals),
    ACCEL_CL_READ (params->counts), ACCEL_CL_READ (params->state_in),
    ACCEL_CL_WRITE (params->state_out), ACCEL_CL_WRITE (params->output) };

  return accel_cl_launch_flat (fft->client, self->reduce,
      (gsize) params->reduction.values * reduction_count_groups (params->reduction), args,
      G_N_ELEMENTS (args), error);
}

const AccelFftBackend accel_fft_opencl = {
  .plan = accel_fft_opencl_plan,
  .free = accel_fft_opencl_free,
  .prepare_detrend = accel_fft_opencl_prepare_detrend,
  .select_chunk_length = accel_fft_opencl_select_chunk_length,
  .transform = accel_fft_opencl_transform,
  .reduce = accel_fft_opencl_reduce,
  .totals_bytes = 16 << 20,
};
