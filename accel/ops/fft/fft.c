/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs FFT plans: divides a run into dispatches, and keeps the running average. */
#include "accel/ops/fft/private.h"

#include "accel/ops/fft/streaming.h"

/* The length of a group that never completes. The position within it is not counted. */
#define UNBOUNDED_GROUP 0x80000000U
/* The size per thread of the buffer between the row and column passes of a 2-D transform. */
#define CPU_INTERMEDIATE_BYTES ((gsize) 256 << 10)

G_STATIC_ASSERT (AVERAGE_MEAN == ACCEL_FFT_AVERAGE_MEAN && AVERAGE_MAX == ACCEL_FFT_AVERAGE_MAX &&
    AVERAGE_EXPONENTIAL == ACCEL_FFT_AVERAGE_EXPONENTIAL);

static gboolean
is_exponential (const AccelFftDesc *desc)
{
  return desc->average_mode == ACCEL_FFT_AVERAGE_EXPONENTIAL;
}

static gboolean
is_unbounded (const AccelFftDesc *desc)
{
  return is_exponential (desc) || desc->average == ACCEL_FFT_AVERAGE_ALL;
}

gsize
accel_fft_get_item_size (const AccelFft *fft)
{
  return fft->out_bytes * fft->desc.channels;
}

gsize
accel_fft_count_items (const AccelFft *fft, gsize frames)
{
  if (fft->desc.average <= 1 || is_exponential (&fft->desc))
    return frames;
  return fft->desc.average == ACCEL_FFT_AVERAGE_ALL ? 0
                                                    : (fft->position + frames) / fft->desc.average;
}

gboolean
accel_fft_is_averaging (const AccelFft *fft)
{
  return fft->averaging;
}

void
accel_fft_seek (AccelFft *fft, guint64 frame_index, gsize hop)
{
  fft->position = is_unbounded (&fft->desc) ? 0 : frame_index % fft->desc.average;
  if (fft->bank)
    accel_filter_bank_set_position (fft->bank, frame_index * hop);
}

void
accel_fft_reset (AccelFft *fft)
{
  fft->averaging = FALSE;
  accel_fft_seek (fft, 0, 0);
}

void
accel_fft_take_average (AccelFft *fft, AccelFft *previous)
{
  AccelBuffer *state = fft->state[0];

  fft->state[0] = previous->state[0];
  previous->state[0] = state;
  fft->averaging = previous->averaging;
}

static Chunks
plan_chunks (const AccelFft *self, gsize frames)
{
  const AccelFftDesc *desc = &self->desc;

  g_assert (desc->average > 0);
  Chunks chunks = {
    .frames = MIN (frames, ACCEL_DIV_UP (ACCEL_FFT_MAX_DISPATCH_ROWS, desc->channels)),
    .chunk = 1,
    .group = is_unbounded (desc) ? UNBOUNDED_GROUP : desc->average,
    .position = self->position,
  };

  if (desc->average == 1)
    return chunks;
  if (!is_exponential (desc) && self->backend->select_chunk_length)
    chunks.chunk = MIN (self->backend->select_chunk_length (self, chunks.frames), chunks.group);
  if (count_chunks (chunks) > self->max_chunks)
    chunks.frames = get_chunk_begin (chunks, self->max_chunks);
  return chunks;
}

/* Adds the chunk totals of @params to the running average or, with @finish, only outputs it. */
static gboolean
reduce (AccelFft *self, const AccelFftTransformParams *params, gboolean finish, AccelSpan output,
    GError **error)
{
  AccelBuffer *state_in = self->state[0], *state_out = self->state[1];
  AccelFftReduceParams reduce_params = {
    .reduction = { params->chunks, self->desc.channels * self->out_length * self->inner,
        self->out_length * self->inner, self->averaging, finish,
        1.0F / (float) self->desc.average },
    .totals = params->output,
    .counts = params->counts,
    .state_in = accel_buffer_span (state_in),
    .state_out = accel_buffer_span (state_out),
    .output = output,
  };
  gboolean unbounded = is_unbounded (&self->desc);

  if (finish)
    return self->backend->reduce (self, &reduce_params, error);
  self->state[0] = state_out;
  self->state[1] = state_in;
  self->position = unbounded ? 0 : (self->position + params->chunks.frames) % params->chunks.group;
  self->averaging = unbounded || self->position > 0;
  return self->backend->reduce (self, &reduce_params, error);
}

static gboolean
run_dispatches (
    AccelFft *self, AccelFrames frames, AccelSpan output, AccelSpan global_scratch, GError **error)
{
  gsize item_size = accel_fft_get_item_size (self);

  while (frames.count > 0) {
    AccelFftTransformParams params = { frames, plan_chunks (self, frames.count),
      .global_scratch = global_scratch };
    gsize written = accel_fft_count_items (self, params.chunks.frames) * item_size;

    params.frames.count = params.chunks.frames;
    params.output = accel_span_slice (output, 0, written);
    if (self->desc.average > 1) {
      gsize chunks = count_chunks (params.chunks);

      params.output = accel_span_slice (global_scratch, self->totals_offset, chunks * item_size);
      if (params.chunks.chunk > 1)
        params.counts = accel_span_slice (
            global_scratch, self->counts_offset, chunks * self->desc.channels * sizeof (float));
    }
    if (!self->backend->transform (self, &params, error) ||
        (self->desc.average > 1 &&
            !reduce (self, &params, FALSE, accel_span_slice (output, 0, written), error)))
      return FALSE;
    output = accel_span_from (output, written);
    frames.start += (gint64) (params.frames.count * frames.hop);
    frames.count -= params.frames.count;
  }
  return TRUE;
}

static gboolean
check_signal (const AccelFft *self, const AccelSignal *signal, GError **error)
{
  gsize bytes = accel_format_info (self->desc.format)->bytes;
  gsize n_samples = signal->span.size / bytes, sample_extent = 0, channel_extent = 0;

  if (signal->length > 0 &&
      (!g_size_checked_mul (&sample_extent, signal->length - 1, self->desc.sample_stride) ||
          !g_size_checked_mul (&channel_extent, self->desc.channels - 1, signal->channel_stride) ||
          sample_extent >= n_samples || channel_extent >= n_samples - sample_extent))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "A signal of length=%zu and channel_stride=%zu exceeds its span of %zu bytes",
        signal->length, signal->channel_stride, signal->span.size);
  if (signal->span.buffer && bytes != 3 && signal->span.offset % bytes != 0)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "The signal's offset=%zu is not a multiple of the sample size, %zu bytes",
        signal->span.offset, bytes);
  return TRUE;
}

static gboolean
bind_output (
    AccelFft *self, AccelSpan output, gsize n_outputs, AccelBinding *binding, GError **error)
{
  gsize item_size = accel_fft_get_item_size (self);

  if (n_outputs > output.size / item_size ||
      (output.buffer && output.offset % (self->out_bytes / self->out_length / self->inner) != 0))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "The output span (offset=%zu, size=%zu) is misaligned, or too small for %zu outputs",
        output.offset, output.size, n_outputs);
  output.size = n_outputs * item_size;
  return accel_bind (self->client, output, ACCEL_ACCESS_WRITE, binding, error);
}

static gboolean
run_axis (AccelFft *self, AccelFrames frames, AccelSpan output, GError **error)
{
  gboolean ok =
      run_dispatches (self, frames, output, accel_scratch_acquire (&self->scratch), error);

  accel_scratch_release (&self->scratch);
  return ok;
}

/* The CPU processes few frames at a time, so that the column pass finds them in the cache. For
 * complex output, the column pass is in place. */
static gboolean
run_both_axes (AccelFft *self, AccelFrames frames, AccelSpan output, GError **error)
{
  gboolean cpu = accel_client_is_cpu (self->client);
  gboolean in_place = cpu && self->desc.output == ACCEL_FFT_COMPLEX;
  gsize item_size = accel_fft_get_item_size (self->rows), rows = self->rows->desc.channels;
  gsize budget =
      cpu ? CPU_INTERMEDIATE_BYTES * self->scratch.n_workers : accel_fft_get_slice_bytes (self);
  gsize slice = CLAMP (budget / item_size, 1, MAX (frames.count, 1));
  g_autoptr (AccelBuffer) buffer =
      in_place ? NULL : accel_buffer_new (self->client, slice * item_size, error);

  if (!in_place && !buffer)
    return FALSE;
  for (gsize remaining = frames.count; remaining > 0; remaining -= frames.count) {
    frames.count = MIN (remaining, slice);

    AccelSpan intermediate = in_place ? output : accel_buffer_span (buffer);
    AccelFrames columns = { { intermediate, frames.count * rows,
                                (gsize) self->desc.size * self->inner },
      0, rows, frames.count };
    gsize written = accel_fft_count_items (self, frames.count) * accel_fft_get_item_size (self);
    if (!run_axis (self->rows, frames, intermediate, error) ||
        !run_axis (self, columns, output, error))
      return FALSE;
    output = accel_span_from (output, written);
    frames.start += (gint64) (frames.count * frames.hop);
  }
  return TRUE;
}

static gboolean
run_bank (AccelFft *self, AccelFrames frames, AccelSpan output, GError **error)
{
  for (AccelFrames summed = { 0 }; frames.count > 0; frames.count -= summed.count) {
    if (!accel_filter_bank_run (self->bank, &frames, &summed, error))
      return FALSE;

    gsize written = accel_fft_count_items (self, summed.count) * accel_fft_get_item_size (self);
    if (!run_axis (self, summed, output, error))
      return FALSE;
    output = accel_span_from (output, written);
    frames.start += (gint64) (summed.count * frames.hop);
  }
  return TRUE;
}

gboolean
accel_fft_run (AccelFft *fft, const AccelFrames *frames, AccelSpan output, GError **error)
{
  g_auto (AccelBinding) in = { 0 }, out = { 0 };
  AccelFrames bound = *frames;

  if ((!fft->bank && !check_signal (fft->rows ? fft->rows : fft, &frames->signal, error)) ||
      !bind_output (fft, output, accel_fft_count_items (fft, frames->count), &out, error) ||
      !accel_bind (fft->client, frames->signal.span, ACCEL_ACCESS_READ, &in, error))
    return FALSE;
  bound.signal.span = in.span;
  return (fft->rows   ? run_both_axes
          : fft->bank ? run_bank
                      : run_axis) (fft, bound, out.span, error);
}

gboolean
accel_fft_read_average (AccelFft *fft, AccelSpan output, GError **error)
{
  g_auto (AccelBinding) out = { 0 };
  AccelFftTransformParams empty = { .chunks = plan_chunks (fft, 0) };

  return bind_output (fft, output, 1, &out, error) && reduce (fft, &empty, TRUE, out.span, error);
}

gboolean
accel_fft_finish (AccelFft *fft, AccelSpan output, GError **error)
{
  g_return_val_if_fail (fft->averaging && !is_exponential (&fft->desc), FALSE);

  gboolean ok = accel_fft_read_average (fft, output, error);
  accel_fft_reset (fft);
  return ok;
}
