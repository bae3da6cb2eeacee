/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/chain.h"

#include <math.h>

#include "accel/core/backend.h"
#include "accel/core/ratio.h"

#define CPU_SLICE_SIZE ((gsize) 64 << 10)
#define THREAD_SLICE_SIZE ((gsize) 512 << 10)
#define DEVICE_SLICE_SIZE ((gsize) 64 << 20)
/* A position that precedes the stream by more than any delay. */
#define BEFORE_STREAM (-((gint64) 1 << 40))

/* Input frames @begin to @end - 1 of the chain were missing. */
typedef struct {
  gint64 begin, end;
} Gap;

typedef struct {
  AccelOp op;
  AccelChainStage *stages;
  guint n_stages;
  gsize input_frame_step, slice_length;
  AccelBuffer **buffers; /* the output of each stage except the last */
  GArray *gaps; /* that the last stage has not passed yet, in ascending order */
} AccelChain;

gsize
accel_chain_get_slice_size (const AccelClient *client)
{
  const AccelDeviceInfo *info = &client->device->info;
  guint n_threads = client->n_threads ? client->n_threads : info->compute_units;

  if (!accel_client_is_cpu (client))
    return MIN (DEVICE_SLICE_SIZE, info->max_buffer / 16);
  return n_threads == 1 ? CPU_SLICE_SIZE : THREAD_SLICE_SIZE * MIN (n_threads, 64);
}

gboolean
accel_chain_reserve (AccelBuffer **buffer, AccelClient *client, gsize size, GError **error)
{
  if (*buffer && (*buffer)->size >= size)
    return TRUE;
  /* The margin keeps a slightly longer chunk from allocating again. */
  size = MAX (size, *buffer ? MIN (size + size / 4, client->device->info.max_buffer) : 0);
  g_clear_pointer (buffer, accel_buffer_unref);
  *buffer = accel_buffer_new (client, size, error);
  return *buffer != NULL;
}

gboolean
accel_op_process_signal (AccelOp *op, const AccelSignal *signal, gsize input_frame_step,
    AccelSpan output, GError **error)
{
  gsize count = accel_op_count (op, signal->length), frame_size = accel_op_get_frame_size (op);
  gsize alignment = accel_format_info (op->info.format)->bytes, input_size = signal->span.size;

  if (input_size > 0 && signal->length > ACCEL_DIV_UP (input_size, input_frame_step))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Input span of %" G_GSIZE_FORMAT " bytes is too small for length=%" G_GSIZE_FORMAT,
        input_size, signal->length);
  if (count > output.size / frame_size || (output.buffer && output.offset % alignment != 0))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid output span: size=%" G_GSIZE_FORMAT ", offset=%" G_GSIZE_FORMAT
        "; it needs %" G_GSIZE_FORMAT " bytes at a multiple of %" G_GSIZE_FORMAT,
        output.size, output.offset, count * frame_size, alignment);

  AccelChunk source = { signal->length, { signal->span }, .channel_stride = signal->channel_stride,
    .missing = input_size == 0 };
  AccelChunk destination = { count, { accel_span_slice (output, 0, count * frame_size) },
    .channel_stride = 1 };
  return accel_op_process (op, &source, &destination, error) >= 0;
}

/* Describes @a followed by @b. */
static AccelOpInfo
compose_info (const AccelOpInfo *a, const AccelOpInfo *b)
{
  gint64 rate_n = a->rate_n * b->rate_n, rate_d = a->rate_d * b->rate_d;
  /* The first delay in output frames. The origin accounts for rounding it up. */
  gint64 delay = ACCEL_DIV_UP (a->delay * b->rate_n, b->rate_d);
  gint64 origin =
      (b->origin - a->delay * b->rate_n) * a->rate_d + a->origin * b->rate_n + delay * rate_d;
  gint64 divisor = accel_compute_gcd (accel_compute_gcd (rate_n, rate_d), origin);

#define TO_INPUT_FRAMES(n_frames) ACCEL_DIV_UP ((n_frames) *a->rate_d, a->rate_n)
  return (AccelOpInfo){ b->format, b->channels,
    a->cost + b->cost * (double) a->rate_n / (double) a->rate_d, .rate_n = rate_n / divisor,
    .rate_d = rate_d / divisor, .origin = origin / divisor, .delay = delay + b->delay,
    .span = a->span + TO_INPUT_FRAMES (b->span - 1),
    .min_valid = MAX (a->min_valid, TO_INPUT_FRAMES (b->min_valid)),
    .latency = a->latency + TO_INPUT_FRAMES (b->latency),
    .tail = a->tail + TO_INPUT_FRAMES (b->tail),
    .history = a->history + TO_INPUT_FRAMES (b->history) };
}

static void
update_info (AccelChain *self)
{
  AccelOpInfo info = self->stages[0].op->info;

  for (guint i = 1; i < self->n_stages; i++) {
    AccelOpInfo stage = self->stages[i].op->info;

    stage.history += self->stages[i].guard_length;
    info = compose_info (&info, &stage);
  }
  accel_op_set_info (&self->op, &info);
}

static gboolean
reserve_output (AccelChain *self, guint index, gsize n_frames, GError **error)
{
  return accel_chain_reserve (&self->buffers[index], self->op.client,
      MAX (n_frames, 1) * accel_op_get_frame_size (self->stages[index].op), error);
}

static gboolean
accel_chain_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelChain *self = (AccelChain *) op;
  double ratio = 1, max_size = 0; /* between stages, for each input frame */

  for (guint i = 0; i + 1 < self->n_stages; i++) {
    const AccelOp *stage = self->stages[i].op;

    ratio *= (double) stage->info.rate_n / (double) stage->info.rate_d;
    max_size = MAX (max_size, ratio * (double) accel_op_get_frame_size (stage));
  }
  self->slice_length = max_size > 0
      ? (gsize) ceil ((double) accel_chain_get_slice_size (op->client) / max_size)
      : G_MAXSIZE;

  gsize n_frames = max_size > 0
      ? MIN (self->slice_length, (gsize) ceil (ACCEL_CHAIN_INITIAL_SIZE / max_size))
      : 0;
  for (guint i = 0; i < self->n_stages; i++) {
    AccelOp *stage = self->stages[i].op;

    n_frames =
        ACCEL_DIV_UP ((n_frames + stage->info.latency) * stage->info.rate_n, stage->info.rate_d);
    if (!accel_op_prepare (stage, op->client, error) ||
        (i + 1 < self->n_stages && !reserve_output (self, i, n_frames, error)))
      return FALSE;
  }
  return TRUE;
}

static void
accel_chain_finalize (AccelOp *op)
{
  AccelChain *self = (AccelChain *) op;

  for (guint i = 0; i < self->n_stages; i++) {
    accel_op_free (self->stages[i].op);
    g_clear_pointer (&self->buffers[i], accel_buffer_unref);
  }
  g_array_unref (self->gaps);
  g_free (self->buffers);
  g_free (self->stages);
}

static gsize
accel_chain_count (const AccelOp *op, gsize n_frames)
{
  const AccelChain *self = (const AccelChain *) op;

  for (guint i = 0; i < self->n_stages; i++)
    n_frames = accel_op_count (self->stages[i].op, n_frames);
  return n_frames;
}

/* The first input frame of stage @index that stands for the chain's input at or after @position. */
static gint64
map_position (const AccelChain *self, guint index, gint64 position)
{
  for (guint i = 0; i < index; i++) {
    const AccelOpInfo *info = &self->stages[i].op->info;

    position = accel_scale_up (position, info->rate_n, info->rate_d, -info->origin) + info->delay;
  }
  return position;
}

/* Records that the next @n_frames are missing, and removes the gaps that all stages have passed. */
static void
add_gap (AccelChain *self, gsize n_frames)
{
  GArray *gaps = self->gaps;
  guint last = self->n_stages - 1;
  Gap gap = { self->op.n_input, self->op.n_input + (gint64) n_frames };

  while (gaps->len > 0 &&
      map_position (self, last, g_array_index (gaps, Gap, 0).end) <= self->stages[last].op->n_input)
    g_array_remove_index (gaps, 0);
  if (gaps->len > 0 && g_array_index (gaps, Gap, gaps->len - 1).end == gap.begin)
    g_array_index (gaps, Gap, gaps->len - 1).end = gap.end;
  else
    g_array_append_val (gaps, gap);
}

/* Shortens @chunk, the next input of stage @index, to the next edge of a gap. Inside a gap, it
 * becomes a missing chunk. */
static void
mask_gap (const AccelChain *self, guint index, AccelChunk *chunk)
{
  gint64 position = self->stages[index].op->n_input;

  for (guint i = 0; i < self->gaps->len; i++) {
    const Gap *gap = &g_array_index (self->gaps, Gap, i);
    gint64 begin = map_position (self, index, gap->begin),
           end = map_position (self, index, gap->end);

    end += gap->end > 0 ? self->stages[index].guard_length : 0;
    if (end <= position)
      continue;
    chunk->n_frames = MIN (chunk->n_frames, (gsize) ((position < begin ? begin : end) - position));
    if (position >= begin)
      *chunk = (AccelChunk){ chunk->n_frames, .missing = TRUE };
    return;
  }
}

static gsize
get_output_frame_step (const AccelChainStage *stage)
{
  return accel_op_get_frame_size (stage->op) /
      (stage->planar_output ? stage->op->info.channels : 1);
}

/* Sets output->n_frames to the count that stage @index produced. */
static gboolean
run_stage (
    AccelChain *self, guint index, const AccelChunk *input, AccelChunk *output, GError **error)
{
  const AccelChainStage *stage = &self->stages[index];
  gsize input_step = index > 0 ? get_output_frame_step (stage - 1) : self->input_frame_step;
  gsize n_written = 0;

  for (gsize n_read = 0; n_read < input->n_frames;) {
    AccelChunk source = accel_chunk_slice (input, input_step, n_read, input->n_frames - n_read);
    AccelChunk destination = accel_chunk_slice (
        output, get_output_frame_step (stage), n_written, output->n_frames - n_written);

    if (stage->masks_gaps)
      mask_gap (self, index, &source);

    gssize count = accel_op_process (stage->op, &source, &destination, error);
    if (count < 0)
      return FALSE;
    n_read += source.n_frames;
    n_written += count;
  }
  output->n_frames = n_written;
  return TRUE;
}

static gssize
run_slice (AccelChain *self, AccelChunk input, AccelChunk output, GError **error)
{
  guint last = self->n_stages - 1;

  for (guint i = 0; i < last; i++) {
    gsize count = accel_op_count (self->stages[i].op, input.n_frames);

    if (!reserve_output (self, i, count, error))
      return -1;

    AccelChunk result = { count, { accel_buffer_span (self->buffers[i]) },
      .channel_stride = self->stages[i].planar_output ? count : 1 };
    if (!run_stage (self, i, &input, &result, error))
      return -1;
    input = result;
  }
  return run_stage (self, last, &input, &output, error) ? (gssize) output.n_frames : -1;
}

static gssize
accel_chain_process (AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelChain *self = (AccelChain *) op;
  g_auto (AccelBinding) binding = { 0 };
  AccelChunk bound = *input;
  gsize output_step = get_output_frame_step (&self->stages[self->n_stages - 1]), n_written = 0;

  if (!accel_bind (op->client, input->planes[0], ACCEL_ACCESS_READ, &binding, error))
    return -1;
  bound.planes[0] = binding.span;
  if (input->missing)
    add_gap (self, input->n_frames);
  for (gsize n_read = 0; n_read < input->n_frames; n_read += self->slice_length) {
    gssize count = run_slice (self,
        accel_chunk_slice (&bound, self->input_frame_step, n_read,
            MIN (self->slice_length, input->n_frames - n_read)),
        accel_chunk_slice (output, output_step, n_written, output->n_frames - n_written), error);

    if (count < 0)
      return -1;
    n_written += count;
  }
  return (gssize) n_written;
}

static void
accel_chain_skip (AccelOp *op, gsize n_frames)
{
  AccelChain *self = (AccelChain *) op;

  add_gap (self, n_frames);
  for (guint i = 0; i < self->n_stages; i++)
    n_frames = accel_op_skip (self->stages[i].op, n_frames);
}

static void
accel_chain_reset (AccelOp *op, guint64 position)
{
  AccelChain *self = (AccelChain *) op;

  g_array_set_size (self->gaps, 1);
  g_array_index (self->gaps, Gap, 0) = (Gap){ BEFORE_STREAM, 0 };
  for (guint i = 0; i < self->n_stages; i++) {
    AccelOp *stage = self->stages[i].op;

    accel_op_reset (stage, position);
    /* An oscillator's phase is defined modulo 2^64, so the delay may wrap the position around. */
    position = accel_scale_down ((gint64) position, stage->info.rate_n, stage->info.rate_d, 0) -
        stage->info.delay;
  }
  update_info (self);
}

static gboolean
accel_chain_can_update (const AccelOp *op, const AccelOp *target)
{
  const AccelChain *self = (const AccelChain *) op, *other = (const AccelChain *) target;

  for (guint i = 0; i < MIN (self->n_stages, other->n_stages); i++) {
    const AccelChainStage *a = &self->stages[i], *b = &other->stages[i];

    if (a->op->info.format != b->op->info.format || a->op->info.channels != b->op->info.channels ||
        a->planar_output != b->planar_output || a->masks_gaps != b->masks_gaps ||
        a->guard_length != b->guard_length || !accel_op_can_update (a->op, b->op))
      return FALSE;
  }
  return self->n_stages == other->n_stages;
}

static gboolean
accel_chain_update (AccelOp *op, AccelOp *target, GError **error)
{
  AccelChain *self = (AccelChain *) op;

  for (guint i = 0; i < self->n_stages; i++)
    if (!accel_op_update (&self->stages[i].op, &((AccelChain *) target)->stages[i].op, error))
      return FALSE;
  update_info (self);
  return TRUE;
}

static guint
accel_chain_get_oscillators (const AccelOp *op, AccelOscillator *oscillators)
{
  return accel_op_get_oscillators (((const AccelChain *) op)->stages[0].op, oscillators);
}

static void
accel_chain_set_oscillators (AccelOp *op, const AccelOscillator *oscillators)
{
  AccelOp *first = ((AccelChain *) op)->stages[0].op;

  first->klass->set_oscillators (first, oscillators);
}

AccelOp *
accel_chain_new (const AccelChainStage *stages, guint n_stages, gsize input_frame_step)
{
  static const AccelOpClass klass = { "chain", accel_chain_prepare, accel_chain_finalize,
    accel_chain_count, accel_chain_process, .skip = accel_chain_skip, .reset = accel_chain_reset,
    .update = accel_chain_update, .can_update = accel_chain_can_update,
    .get_oscillators = accel_chain_get_oscillators,
    .set_oscillators = accel_chain_set_oscillators };

  g_assert (n_stages > 0);
  for (guint i = 0; i < n_stages; i++)
    g_assert (!stages[i].op->info.fans_out && !stages[i].op->klass->drain);

  AccelChain *self = accel_op_new (&klass, sizeof *self);
  self->stages = g_memdup2 (stages, n_stages * sizeof *stages);
  self->n_stages = n_stages;
  self->input_frame_step = input_frame_step;
  self->buffers = g_new0 (AccelBuffer *, n_stages);
  self->gaps = g_array_new (FALSE, FALSE, sizeof (Gap));
  update_info (self);
  return &self->op;
}
