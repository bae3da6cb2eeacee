/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stage that convolves directly, with a row of taps for each position between two input frames.
 * It stores its input as interleaved floats. Positions count input frames since the reset. */
#include "accel/ops/resampler/stage.h"

#include "accel/core/chain.h"
#include "accel/ops/convert/convert.h"
#include "accel/ops/resampler/params.h"

#define MIN_SLICE_LENGTH 16
#define MAX_SPLIT_BITS 4U
/* Output floats in one dispatch, which keeps the kernel's indices within 32 bits. */
#define MAX_DISPATCH_FLOATS ((gint64) 1 << 28)

extern const char accel_polyphase_source[];

static const AccelDispatchDesc polyphase_kernel = { "filter_polyphase", accel_polyphase_source,
  ACCEL_ISA_FUNCTIONS (accel_polyphase_kernel, run), .params_size = sizeof (PolyphaseParams),
  .n_inputs = 2, .n_outputs = 1, .granularity = ACCEL_MAX_LANES, .cost = 0.025 };

typedef struct {
  AccelOp op;
  AccelResamplerStage stage;
  AccelFormat format; /* of the input */
  gsize sample_stride;
  PolyphaseParams params;
  AccelConvert *convert;
  AccelDispatcher *filter;
  AccelBuffer *taps;

  /* When the history is full, its last params.length frames are copied to the start. */
  AccelBuffer *history;
  gsize slice_length, reserved_length, capacity; /* frames */
  gint64 origin; /* the position of its first frame */
  gboolean needs_clear;
} AccelPolyphaseOp;

/* @n / @d, which is below 1, as a fraction of 2^64 that is rounded up. */
static guint64
compute_fraction (guint64 n, guint64 d)
{
  return ((n << 32) / d << 32) + ACCEL_DIV_UP ((n << 32) % d << 32, d);
}

/* Row p is the filter for an output that is p / phases after an input frame. */
static gboolean
prepare_taps (AccelPolyphaseOp *self, GError **error)
{
  const PolyphaseParams *params = &self->params;
  gsize phases = params->phases, rows = phases + params->interpolates;
  gsize copies = params->width <= MAX_NARROW_WIDTH ? params->width : 1;
  gsize half_length = self->stage.half_length * phases;
  AccelLowPass spec = self->stage.low_pass;

  spec.cutoff /= (double) phases;
  spec.transition /= (double) phases;

  g_autofree double *prototype = accel_low_pass_make (&spec, half_length, error);
  gsize n_floats = rows * params->row_pitch + ACCEL_MAX_LANES;
  g_autofree float *table = prototype ? accel_try_alloc (n_floats, sizeof (float), error) : NULL;
  if (!table)
    return FALSE;
  for (gsize row = 0; row < rows; row++)
    for (gsize i = row > 0 ? copies : 0; i < params->length * copies; i++)
      table[row * params->row_pitch + i] =
          (float) ((double) phases * prototype[i / copies * phases - row]);
  self->taps = accel_buffer_new_with (self->op.client, table, n_floats * sizeof (float), error);
  return self->taps != NULL;
}

/* @count frames of the history from @position; 0 means all. */
static AccelSpan
get_history (const AccelPolyphaseOp *self, gint64 position, gsize count)
{
  gsize frame_size = self->params.pitch * sizeof (float);
  AccelSpan span =
      accel_span_from (accel_buffer_span (self->history), (position - self->origin) * frame_size);

  return count ? accel_span_slice (span, 0, count * frame_size) : span;
}

/* Replaces the history with one for slices of @n_frames, which keeps the frames before @position.
 */
static gboolean
allocate_history (AccelPolyphaseOp *self, gsize n_frames, gint64 position, GError **error)
{
  gsize length = self->params.length, capacity = length + MAX (length, n_frames) + n_frames;
  g_autoptr (AccelBuffer) history = accel_buffer_new (
      self->op.client, (capacity * self->params.pitch + ACCEL_MAX_LANES) * sizeof (float), error);

  if (!history ||
      (self->history && !self->needs_clear &&
          !accel_copy (self->op.client, accel_buffer_span (history),
              get_history (self, position - (gint64) length, length), error)))
    return FALSE;
  g_clear_pointer (&self->history, accel_buffer_unref);
  self->history = g_steal_pointer (&history);
  self->capacity = capacity;
  self->reserved_length = n_frames;
  self->origin = position - (gint64) length;
  return TRUE;
}

static gboolean
accel_polyphase_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelPolyphaseOp *self = (AccelPolyphaseOp *) op;
  const PolyphaseParams *params = &self->params;
  gsize frame_size = params->pitch * sizeof (float);
  gint64 max_length =
      accel_scale_up (MAX_DISPATCH_FLOATS / params->width, op->info.rate_d, op->info.rate_n, 0);

  self->slice_length = CLAMP (accel_chain_get_slice_size (op->client) / frame_size,
      MIN_SLICE_LENGTH, (gsize) MAX (max_length, MIN_SLICE_LENGTH));
  if (!allocate_history (
          self, CLAMP (ACCEL_CHAIN_INITIAL_SIZE / frame_size, 1, self->slice_length), 0, error))
    return FALSE;
  self->convert =
      accel_convert_new (op->client, &(AccelConvertDesc){ self->format, ACCEL_FORMAT_F32 }, error);
  self->filter = self->convert
      ? accel_dispatcher_new (op->client, &polyphase_kernel,
            &(AccelDispatchOptions){ .work_group_size = POLYPHASE_WORK_ITEMS }, error)
      : NULL;
  return self->filter && prepare_taps (self, error);
}

static void
accel_polyphase_op_finalize (AccelOp *op)
{
  AccelPolyphaseOp *self = (AccelPolyphaseOp *) op;

  g_clear_pointer (&self->convert, accel_convert_free);
  g_clear_pointer (&self->filter, accel_dispatcher_free);
  g_clear_pointer (&self->taps, accel_buffer_unref);
  g_clear_pointer (&self->history, accel_buffer_unref);
}

/* The number of outputs that the input before @position completes. */
static gint64
count_outputs (const AccelPolyphaseOp *self, gint64 position)
{
  gint64 count = accel_resampler_stage_get_index (&self->stage, position - self->stage.half_length);

  return MAX (count, 0);
}

static gsize
accel_polyphase_op_count (const AccelOp *op, gsize n_frames)
{
  return count_outputs ((const AccelPolyphaseOp *) op, op->n_input + (gint64) n_frames) -
      op->n_output;
}

/* Appends @input, which starts at @position, to the history. */
static gboolean
store_input (AccelPolyphaseOp *self, const AccelChunk *input, gint64 position, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (self->format);
  AccelClient *client = self->op.client;
  gsize length = self->params.length;

  if (input->n_frames > self->reserved_length &&
      !allocate_history (
          self, MIN (input->n_frames + input->n_frames / 4, self->slice_length), position, error))
    return FALSE;
  if (self->needs_clear || position - self->origin + input->n_frames > self->capacity) {
    AccelSpan start = get_history (self, self->origin, length);

    if (self->needs_clear ? !accel_zero (client, start, error)
                          : !accel_copy (client, start,
                                get_history (self, position - (gint64) length, length), error))
      return FALSE;
    self->origin = position - (gint64) length;
    self->needs_clear = FALSE;
  }

  AccelSpan frames = get_history (self, position, input->n_frames);
  if (input->missing)
    return accel_zero (client, frames, error);
  return accel_convert_run (self->convert,
      (gsize[]){ 1, 1, input->n_frames, self->op.info.channels, format->parts },
      &(AccelView){ input->planes[0],
          { 0, 0, self->sample_stride * format->bytes, input->channel_stride * format->bytes,
              format->bytes / format->parts } },
      &(AccelView){ frames,
          { 0, 0, self->params.pitch * sizeof (float), format->parts * sizeof (float),
              sizeof (float) } },
      error);
}

static gboolean
filter_history (AccelPolyphaseOp *self, gint64 first, gsize count, AccelSpan output, GError **error)
{
  PolyphaseParams *params = &self->params;
  gint64 remainder = 0;
  gint64 position = accel_resampler_stage_get_position (&self->stage, first, &remainder);

  /* The kernel truncates the fraction to 32 bits, which must not select the previous phase. */
  params->fraction = compute_fraction (remainder, self->stage.rate_n) + G_MAXUINT32;
  params->count = count;
  return accel_dispatcher_run (self->filter, params,
      (AccelSpan[]){ get_history (self, position - self->stage.half_length, 0),
          accel_buffer_span (self->taps), output },
      &(AccelGrid){ count, ACCEL_DIV_UP (params->width, POLYPHASE_COLUMNS),
          (double) (count * params->width) * params->length,
          count * ACCEL_DIV_UP (params->width, 2) << params->split_bits, 1 },
      error);
}

static gssize
accel_polyphase_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelPolyphaseOp *self = (AccelPolyphaseOp *) op;
  g_auto (AccelBinding) in = { 0 }, out = { 0 };
  gsize input_step = self->sample_stride * accel_format_info (self->format)->bytes;
  AccelChunk bound = *input;
  gint64 n_written = 0;

  if (!accel_bind (op->client, input->planes[0], ACCEL_ACCESS_READ, &in, error) ||
      !accel_bind (op->client, output->planes[0], ACCEL_ACCESS_WRITE, &out, error))
    return -1;
  bound.planes[0] = in.span;
  for (gsize n_read = 0; n_read < input->n_frames; n_read += self->slice_length) {
    AccelChunk slice = accel_chunk_slice (
        &bound, input_step, n_read, MIN (self->slice_length, input->n_frames - n_read));
    gint64 position = op->n_input + (gint64) n_read, first = op->n_output + n_written;
    gint64 count = count_outputs (self, position + (gint64) slice.n_frames) - first;

    if (!store_input (self, &slice, position, error) ||
        (count > 0 &&
            !filter_history (self, first, count,
                accel_span_from (out.span, n_written * accel_op_get_frame_size (op)), error)))
      return -1;
    n_written += count;
  }
  return n_written;
}

static void
accel_polyphase_op_skip (AccelOp *op, gsize n_frames)
{
  ((AccelPolyphaseOp *) op)->needs_clear |= n_frames > 0;
}

static void
accel_polyphase_op_reset (AccelOp *op, guint64 position)
{
  ((AccelPolyphaseOp *) op)->needs_clear = TRUE;
}

static gboolean
accel_polyphase_op_can_update (const AccelOp *op, const AccelOp *target)
{
  const AccelPolyphaseOp *a = (const AccelPolyphaseOp *) op, *b = (const AccelPolyphaseOp *) target;

  return accel_resampler_stage_is_equal (&a->stage, &b->stage);
}

AccelOp *
accel_polyphase_op_new (const AccelResamplerDesc *desc, const AccelResamplerStage *stage)
{
  static const AccelOpClass klass = { "polyphase", accel_polyphase_op_prepare,
    accel_polyphase_op_finalize, accel_polyphase_op_count, accel_polyphase_op_process,
    .skip = accel_polyphase_op_skip, .reset = accel_polyphase_op_reset,
    .update = accel_op_update_frequencies, .can_update = accel_polyphase_op_can_update };
  AccelPolyphaseOp *self = accel_op_new (&klass, sizeof *self);
  guint components = accel_format_info (desc->format)->parts, width = components * desc->channels;
  guint length = 2 * stage->half_length + 1;
  gboolean is_narrow = width <= MAX_NARROW_WIDTH;
  guint pitch = width < ACCEL_MAX_LANES ? ACCEL_ROUND_UP (width, is_narrow ? 1 : 2)
                                        : ACCEL_ROUND_UP_ODD (width, ACCEL_MAX_LANES);

  self->stage = *stage;
  self->format = desc->format;
  self->sample_stride = desc->sample_stride;
  self->params = (PolyphaseParams){ 0,
    compute_fraction (stage->rate_d % stage->rate_n, stage->rate_n), stage->rate_d / stage->rate_n,
    0, width, pitch, length, is_narrow ? ACCEL_ROUND_UP (length * width, ACCEL_MAX_LANES) : length,
    stage->phases, stage->phases != stage->rate_n };
  if (is_narrow && self->params.step > 1)
    self->params.split_bits = MIN (g_bit_storage (self->params.step) - 1, MAX_SPLIT_BITS);
  accel_op_set_info (&self->op,
      &(AccelOpInfo){ components == 2 ? ACCEL_FORMAT_CF32 : ACCEL_FORMAT_F32, desc->channels,
          stage->cost * POINTS_PER_NANOSECOND, stage->rate_n, stage->rate_d,
          .latency = accel_resampler_stage_get_latency (stage), .history = length });
  return &self->op;
}
