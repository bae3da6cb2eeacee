/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs row transforms on the CPU: selects readers and writers, stages the rows that those cannot
 * access in place, and distributes the work over threads. */
#include "accel/ops/fft/cpu-rows.h"

#include <string.h>

#include "accel/ops/convert/samples.h"

/* Prefetching is a net cost if all the data is cached, or if two rows exceed the cache. */
#define MIN_PREFETCHED_BYTES (16 << 20)
#define MAX_PREFETCHED_ROW 65536
/* From this size, the output doubles as the intermediate buffer, to reduce the cache footprint. */
#define MIN_IN_PLACE_SIZE (1 << 19)

static float *
get_line (const Worker *w, guint index)
{
  return (float *) (w->workspace + w->plan->lines + index * w->plan->line_bytes);
}

/* Enforces Hermitian symmetry on a one-sided spectrum, and mirrors it if the size is odd. */
static void
complete_spectrum (const Worker *w, AccelComplex *bins)
{
  gsize size = w->fft->desc.size;

  bins[0].im = 0;
  if (w->plan->paired)
    bins[size / 2].im = 0;
  for (gsize k = 1; !w->plan->paired && k <= size / 2; k++)
    bins[size - k] = (AccelComplex){ bins[k].re, -bins[k].im };
}

/* Contiguous samples @begin to @end - 1 of a row. The other samples are zero. */
typedef struct {
  const guint8 *data;
  gsize begin, end;
} RawSamples;

static inline RawSamples
find_samples (const Worker *w, gint64 position, gsize channel)
{
  const AccelFftDesc *desc = &w->fft->desc;
  const AccelSignal *signal = &w->params->frames.signal;
  guint bytes = w->plan->format->bytes;
  gint64 length = w->fft->in_length, begin = CLAMP (-position, 0, length);
  gint64 end = CLAMP ((gint64) signal->length - position, begin, length);
  const guint8 *data = accel_span_get_data (signal->span);

  if (begin < end)
    data += bytes * (channel * signal->channel_stride + (position + begin) * desc->sample_stride);
  if (desc->sample_stride > 1) {
    accel_convert_restride (
        w->workspace + w->plan->gathered, 1, data, desc->sample_stride, bytes, end - begin);
    data = w->workspace + w->plan->gathered;
  }
  return (RawSamples){ data, begin, end };
}

static float *
stage_floats (const Worker *w, RawSamples raw)
{
  const AccelFftDesc *desc = &w->fft->desc;
  float *floats = (float *) (w->workspace + w->plan->floats);
  gsize components = w->plan->format->parts;

  memset (floats, 0, raw.begin * components * sizeof (float));
  accel_convert_to_float (
      desc->format, floats + raw.begin * components, raw.data, (raw.end - raw.begin) * components);
  memset (floats + raw.end * components, 0, (desc->size - raw.end) * components * sizeof (float));
  return floats;
}

/* Stages @row and subtracts its mean. */
static float *
stage_detrended (const Worker *w, const Row *row)
{
  const AccelFft *fft = w->fft;
  guint components = w->plan->format->parts;
  gsize first = row->channel / fft->rows_per_mean * fft->rows_per_mean;
  Mean *mean = w->mean;
  float *floats = NULL;

  if (fft->rows_per_mean == 1 || !mean->valid || mean->position != row->position ||
      mean->channel != first) {
    *mean = (Mean){ TRUE, row->position, first, { 0 } };
    for (gsize channel = first; channel < first + fft->rows_per_mean; channel++) {
      floats = stage_floats (w, find_samples (w, row->position, channel));
      w->plan->pointwise->sum_components (floats, fft->in_length, components, mean->components);
    }
    for (guint component = 0; component < components; component++)
      mean->components[component] /= (double) fft->in_length * fft->rows_per_mean;
  }
  if (fft->rows_per_mean > 1)
    floats = stage_floats (w, find_samples (w, row->position, row->channel));
  w->plan->pointwise->subtract (floats, fft->in_length, components, mean->components);
  return floats;
}

/* The reader is valid until the next row is opened. */
INLINE AccelFftReader
open_row (const Worker *w, const Row *row)
{
  AccelFftReader reader = w->plan->staged;

  if (w->fft->detrend) {
    reader.data = stage_detrended (w, row);
    return reader;
  }

  RawSamples raw = find_samples (w, row->position, row->channel);
  if (w->plan->reads_raw && raw.end - raw.begin == w->fft->in_length) {
    reader = w->plan->direct;
    reader.data = raw.data;
    return reader;
  }

  float *floats = stage_floats (w, raw);
  if (w->fft->desc.one_sided && accel_fft_is_inverse (w->fft))
    complete_spectrum (w, (AccelComplex *) floats);
  reader.data = floats;
  return reader;
}

/* Rows that are accumulated, or are shorter than a vector, are written to a staging buffer. */
static AccelFftWriter
make_writer (const Worker *w, const Row *row, guint points)
{
  gboolean use_staging = row->count || points < w->plan->engine.kernels->lanes;
  gboolean as_pairs = w->plan->paired && accel_fft_is_inverse (w->fft);

  return (AccelFftWriter){ as_pairs ? ACCEL_FFT_COMPLEX : w->fft->row_output,
    use_staging ? (float *) (w->workspace + w->plan->result) : row->output };
}

static void
close_row (const Worker *w, const Row *row, const float *written)
{
  if (row->count) {
    w->plan->pointwise->add_to_chunk (
        row->output, written, w->fft->out_length, w->fft->desc.average_mode);
    *row->count += (float) power_is_finite (written[0]);
  } else if (written != row->output) {
    memcpy (row->output, written, w->fft->out_bytes);
  }
}

static gboolean
is_real_forward (const AccelFft *fft)
{
  return fft->desc.one_sided && !accel_fft_is_inverse (fft);
}

/* Writes out a row whose complex transform is in @line. */
static void
finish_line (const Worker *w, const Row *row, float *line)
{
  const Plan *plan = w->plan;
  gboolean real_forward = is_real_forward (w->fft);
  guint points = real_forward ? w->fft->out_length : plan->points;
  AccelFftReader reader = { .data = line };
  AccelFftWriter writer = make_writer (w, row, points);

  /* DC and Nyquist both come from the first point. */
  if (real_forward) {
    line[0] *= w->fft->edge_gain;
    line[1] *= w->fft->edge_gain;
  }
  if (real_forward && plan->paired) {
    memcpy (line + 2 * (gsize) plan->points, line, sizeof (AccelComplex));
    reader = make_real_split_reader (plan, line);
  }
  plan->pointwise->convert_points (&reader, &writer, points);
  close_row (w, row, writer.data);
}

typedef struct {
  const AccelScratch *scratch;
  AccelFftFourStep four_step;
  guint step;
} SharedStep;

static void
run_shared_step (gpointer data, gsize begin, gsize end, guint worker)
{
  SharedStep *shared = data;
  AccelFftBlocks blocks[2] = { 0 };

  blocks[shared->step] = (AccelFftBlocks){ begin, end };
  shared->four_step.engine->kernels->transform_four_step (&shared->four_step, blocks[0], blocks[1],
      (float *) accel_scratch_get_local (shared->scratch, worker));
}

INLINE void
run_four_step (const Worker *w, AccelFftReader reader, AccelFftWriter writer)
{
  const AccelFftEngine *engine = &w->plan->engine;
  const AccelFftKernels *kernels = engine->kernels;
  SharedStep shared = { &w->fft->scratch,
    { engine, reader, writer, (float *) (w->workspace + w->plan->intermediate), w->input_prefetch,
        w->output_prefetch, .n_extra_rows = 0 },
    0 };
  guint workers = shared.scratch->n_workers;

  if (engine->dft.size >= MIN_IN_PLACE_SIZE && writer.type == ACCEL_FFT_COMPLEX &&
      writer.data != reader.data && engine->first.length % kernels->lanes == 0 &&
      (guintptr) writer.data % ACCEL_ALIGNMENT == 0)
    shared.four_step.intermediate = writer.data;

  if (w->plan->row_workers == workers) {
    accel_fft_run_four_step (
        &shared.four_step, (float *) accel_scratch_get_local (shared.scratch, w->worker));
    return;
  }
  accel_cpu_run_parallel (workers, engine->first_blocks, run_shared_step, &shared);
  shared.step++;
  accel_cpu_run_parallel (workers, engine->second_blocks, run_shared_step, &shared);
}

static void
run_fused (const Worker *w, const Row *row)
{
  AccelFftWriter writer = make_writer (w, row, w->plan->points);

  if (is_real_forward (w->fft)) {
    run_four_step (w, open_row (w, row), (AccelFftWriter){ .data = get_line (w, 0) });
    finish_line (w, row, get_line (w, 0));
  } else {
    run_four_step (w, open_row (w, row), writer);
    close_row (w, row, writer.data);
  }
}

/* Transforms the first @count lines in place. */
static void
run_engine (const Worker *w, guint count)
{
  const AccelFftEngine *engine = &w->plan->engine;
  gssize stride = (gssize) (w->plan->line_bytes / sizeof (AccelComplex));
  AccelFftBatch batch = { { .data = get_line (w, 0) }, { .data = get_line (w, 0) }, stride, stride,
    count, engine->dft.size, .edge_gain = 1 };

  if (engine->four_step)
    run_four_step (w, batch.reader, batch.writer);
  else
    engine->kernels->transform_batch (
        engine, &batch, (float *) accel_scratch_get_local (&w->fft->scratch, w->worker));
}

static void
run_bluestein (const Worker *w, guint count)
{
  const AccelBluestein *tables = &w->plan->bluestein;
  const AccelFftPointwiseKernels *pointwise = w->plan->pointwise;
  gsize points = w->plan->points;

  for (guint i = 0; i < count; i++) {
    pointwise->modulate (get_line (w, i), tables->pre_weights, points, 1);
    memset (get_line (w, i) + 2 * points, 0, (tables->padded - points) * sizeof (AccelComplex));
  }
  run_engine (w, count);
  for (guint i = 0; i < count; i++)
    pointwise->modulate (get_line (w, i), tables->filter, tables->padded, -1);
  run_engine (w, count);
  for (guint i = 0; i < count; i++)
    pointwise->modulate (get_line (w, i), tables->post_weights, points, -1);
}

/* Stages each row in a line buffer of CF32. */
static void
run_lines (const Worker *w, const Row *rows, guint count)
{
  for (guint i = 0; i < count; i++) {
    AccelFftReader reader = open_row (w, &rows[i]);

    w->plan->pointwise->convert_points (
        &reader, &(AccelFftWriter){ .data = get_line (w, i) }, w->plan->points);
  }
  (w->plan->bluestein.padded ? run_bluestein : run_engine) (w, count);
  for (guint i = 0; i < count; i++)
    finish_line (w, &rows[i], get_line (w, i));
}

/* Targets the row after @row. An address beyond the buffer is harmless: prefetches do not fault. */
static void
set_prefetch_addresses (Worker *w, const Row *row)
{
  const AccelFrames *frames = &w->params->frames;
  gboolean same_frame = !row->count && row->channel + 1 < w->fft->desc.channels;
  gsize channel = same_frame ? row->channel + 1 : row->count ? row->channel : 0;
  gsize next =
      channel * frames->signal.channel_stride + row->position + (same_frame ? 0 : frames->hop);

  w->input_prefetch.data =
      (guint8 *) accel_span_get_data (frames->signal.span) + next * w->plan->format->bytes;
  w->output_prefetch.data = (guint8 *) row->output + w->fft->out_bytes;
}

/* An output row is one channel of one chunk. */
static void
run_output_rows (gpointer data, gsize begin, gsize end, guint worker)
{
  Worker w = *(const Worker *) data;
  const AccelFftTransformParams *params = w.params;
  guint32 channels = w.fft->desc.channels, chunk = (guint32) begin / channels;
  Row row = { .channel = (guint32) begin % channels }, batch[ACCEL_MAX_LANES];
  guint batch_count = 0;
  Mean mean = { 0 };

  w.worker = worker;
  w.mean = &mean;
  w.workspace += worker * w.plan->workspace_bytes;
  for (gsize output_row = begin; output_row < end; output_row++) {
    guint32 first = chunk, last = chunk + 1;

    row.output =
        (float *) ((guint8 *) accel_span_get_data (params->output) + output_row * w.fft->out_bytes);
    if (w.plan->accepts_row_batch && !w.fft->detrend && !params->counts.size) {
      gsize count = accel_fft_rows_run_batch (&w, &row, chunk, end - output_row);

      if (count > 0) {
        output_row += count - 1;
        chunk = (output_row + 1) / channels;
        row.channel = (output_row + 1) % channels;
        continue;
      }
    }
    if (params->counts.size) {
      first = get_chunk_begin (params->chunks, chunk);
      last = get_chunk_begin (params->chunks, chunk + 1);
      row.count = (float *) accel_span_get_data (params->counts) + output_row;
      *row.count = 0;
      memset (row.output, 0, w.fft->out_bytes);
    }
    for (gsize frame = first; frame < last; frame++) {
      row.position = params->frames.start + (gint64) (frame * params->frames.hop);
      if (w.plan->fused) {
        if (w.output_prefetch.lines)
          set_prefetch_addresses (&w, &row);
        run_fused (&w, &row);
        continue;
      }
      batch[batch_count++] = row;
      if (batch_count == w.plan->engine.batch) {
        run_lines (&w, batch, batch_count);
        batch_count = 0;
      }
    }
    if (++row.channel == channels) {
      row.channel = 0;
      chunk++;
    }
  }
  if (batch_count > 0)
    run_lines (&w, batch, batch_count);
}

static guint
select_worker_count (const AccelFft *fft, gsize frames)
{
  const Plan *self = fft->plan;

  return accel_cpu_select_worker_count (
      self->row_workers, self->nanoseconds * (double) frames * fft->desc.channels);
}

static guint
accel_fft_cpu_select_chunk_length (const AccelFft *fft, gsize frames)
{
  const Plan *self = fft->plan;
  guint workers = select_worker_count (fft, frames);
  gsize balanced = workers > 1 ? frames * fft->desc.channels / workers / 2 : frames;

  return self->accepts_row_batch && !self->fused ? 1 : CLAMP (balanced, 1, MAX_CHUNK);
}

static gboolean
accel_fft_cpu_transform (AccelFft *fft, const AccelFftTransformParams *params, GError **error)
{
  const Plan *self = fft->plan;

  while (self->narrower_plan &&
      params->frames.count * fft->desc.channels <= self->narrower_plan->engine.kernels->lanes)
    self = self->narrower_plan;

  Worker w = { fft, self, params,
    (guint8 *) accel_span_get_data (params->global_scratch) + self->workspaces_offset,
    .worker = 0 };
  gsize in_bytes = (gsize) fft->in_length * self->format->bytes;

  if (self->fused && fft->desc.size <= MAX_PREFETCHED_ROW &&
      (in_bytes + fft->out_bytes) * params->frames.count * fft->desc.channels >=
          MIN_PREFETCHED_BYTES) {
    gsize divisor =
        (gsize) self->engine.first_blocks * self->engine.second_blocks * ACCEL_ALIGNMENT;

    /* Interleaved channels are gathered sequentially, which the hardware prefetcher follows. */
    w.input_prefetch.lines = fft->desc.sample_stride > 1 ? 0 : ACCEL_DIV_UP (in_bytes, divisor);
    w.output_prefetch.lines = ACCEL_DIV_UP (fft->out_bytes, divisor);
  }
  accel_cpu_run_parallel (select_worker_count (fft, params->frames.count),
      params->output.size / fft->out_bytes, run_output_rows, &w);
  return TRUE;
}

typedef struct {
  const AccelFft *fft;
  const AccelFftReduceParams *params;
} ReduceTask;

static void
reduce_values (gpointer data, gsize begin, gsize end, guint worker)
{
  const ReduceTask *task = data;
  ACCEL_ISA_SELECT (accel_fft_pointwise_kernels, task->fft->client->device)
      ->reduce (task->params, begin, end, task->fft->desc.average_mode, task->fft->desc.output);
}

gboolean
accel_fft_cpu_reduce (AccelFft *fft, const AccelFftReduceParams *params, GError **error)
{
  ReduceTask task = { fft, params };
  double nanoseconds = NANOSECONDS_PER_POINT * (double) params->totals.size / sizeof (float);

  accel_cpu_run_parallel (accel_cpu_select_worker_count (fft->scratch.n_workers, nanoseconds),
      params->reduction.values, reduce_values, &task);
  return TRUE;
}

const AccelFftBackend accel_fft_cpu = {
  .plan = accel_fft_rows_plan,
  .free = accel_fft_rows_free,
  .select_chunk_length = accel_fft_cpu_select_chunk_length,
  .transform = accel_fft_cpu_transform,
  .reduce = accel_fft_cpu_reduce,
  .totals_bytes = 256 << 10,
};
