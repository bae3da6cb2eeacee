/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Output indices here exclude an operation's delay, so they are the same for all operations. */
#include "accel/ops/crossfade/crossfade.h"

#include <math.h>

#include "accel/core/chain.h"
#include "accel/core/ratio.h"
#include "accel/ops/crossfade/ramp.h"

#define FADE_SECONDS 0.01
#define MIN_SLICE_LENGTH 4096

/* The gain is linear between such points, and constant after the last one. */
typedef struct {
  gint64 index;
  double gain;
} GainPoint;

typedef struct {
  AccelOp op;
  AccelCrossfadeDesc desc;
  gint64 fade_length; /* output frames */
  gsize frame_size, slice_length; /* output bytes; input frames at a time during a fade */
  guint64 position; /* of the last reset */
  AccelDispatcher *ramp;
  GArray *gain_points;
  GError *error; /* from a reset or a skip, for the next process to report */

  AccelOp *current, *next; /* next is NULL except during a fade */
  AccelOp *pending; /* unprepared; NULL except during a fade */
  gint64 fade_start;
  /* The outputs of current and next from queue_start on, since either may be ahead of the other. */
  AccelBuffer *queues[2];
  gint64 queue_start;
} AccelCrossfadeOp;

static gint64
to_output_frames (const AccelOp *op, gint64 n_frames)
{
  return accel_scale_up (n_frames, op->info.rate_n, op->info.rate_d, 0);
}

/* The index after the last output of @op, once it has had @n_frames more input frames. */
static gint64
get_op_end (const AccelOp *op, gsize n_frames)
{
  return op->n_output - op->info.delay + (n_frames ? (gint64) accel_op_count (op, n_frames) : 0);
}

/* The same for the combined output. */
static gint64
get_output_end (const AccelCrossfadeOp *self, gsize n_frames)
{
  gint64 current_end = get_op_end (self->current, n_frames);

  if (!self->next)
    return current_end;

  gint64 next_end = get_op_end (self->next, n_frames);
  next_end = MAX (next_end, self->fade_start);
  return current_end >= self->fade_start + self->fade_length ? next_end
                                                             : MIN (current_end, next_end);
}

/* The caller has discarded the initial delay, so that stays until the next reset. */
static void
update_info (AccelCrossfadeOp *self)
{
  const AccelOp *ops[] = { self->current, self->next, self->pending };
  AccelOpInfo info = self->op.info;
  gint64 history = 0;

  for (guint i = 0; i < G_N_ELEMENTS (ops) && ops[i]; i++) {
    info = ops[i]->info;
    history = MAX (history, info.history);
  }
  info.history = history;
  info.delay = self->op.info.delay;
  accel_op_set_info (&self->op, &info);
}

/* Starts to fade to *@replacement, and takes it unless that fails. */
static gboolean
start_fade (AccelCrossfadeOp *self, AccelOp **replacement, GError **error)
{
  AccelOp *current = self->current, *next = *replacement;
  gint64 warm_up = MAX (next->info.history - next->info.latency, 0);
  gint64 fade_length = self->fade_length * next->info.rate_d / next->info.rate_n;

  if (!accel_op_prepare (next, self->op.client, error))
    return FALSE;
  accel_op_reset (next, self->position);
  accel_op_skip (next, current->n_input);
  if (self->desc.carries_state) {
    accel_op_copy_oscillators (next, current, next);
    if (next->klass->inherit && !next->klass->inherit (next, current, fade_length, &warm_up, error))
      return FALSE;
  }
  self->fade_start = to_output_frames (next, current->n_input + warm_up);
  self->queue_start = MIN (get_op_end (current, 0), get_op_end (next, 0));

  gint64 max_lead = MAX (current->info.latency, next->info.latency) + (gint64) self->slice_length;
  gsize capacity = self->fade_start + self->fade_length - self->queue_start +
      to_output_frames (next, max_lead + 1);
  for (guint i = 0; i < G_N_ELEMENTS (self->queues); i++) {
    g_clear_pointer (&self->queues[i], accel_buffer_unref);
    self->queues[i] = accel_buffer_new (self->op.client, capacity * self->frame_size, error);
    /* A skip leaves its outputs unwritten. */
    if (!self->queues[i] ||
        !accel_zero (self->op.client, accel_buffer_span (self->queues[i]), error))
      return FALSE;
  }
  self->next = g_steal_pointer (replacement);
  return TRUE;
}

static void
finish_fade (AccelCrossfadeOp *self)
{
  accel_op_free (self->current);
  self->current = g_steal_pointer (&self->next);
  for (guint i = 0; i < G_N_ELEMENTS (self->queues); i++)
    g_clear_pointer (&self->queues[i], accel_buffer_unref);
}

/* Called only between input chunks, because a fade changes the count of outputs. */
static void
start_pending_fade (AccelCrossfadeOp *self)
{
  if (self->pending && !self->next && !self->error)
    start_fade (self, &self->pending, &self->error);
  if (!self->next)
    g_clear_pointer (&self->pending, accel_op_free);
  update_info (self);
}

/* Frames @first to @end - 1 of @span, whose first frame has the index @start. */
static AccelSpan
get_frames (const AccelCrossfadeOp *self, AccelSpan span, gint64 start, gint64 first, gint64 end)
{
  return first < end ? accel_span_slice (span, (first - start) * self->frame_size,
                           (end - first) * self->frame_size)
                     : (AccelSpan){ 0 };
}

static AccelSpan
get_queued_frames (const AccelCrossfadeOp *self, guint queue, gint64 first, gint64 end)
{
  return get_frames (self, accel_buffer_span (self->queues[queue]), self->queue_start, first, end);
}

/* Runs both operations on @input, and writes the frames that this completes to @output. */
static gboolean
process_fade (AccelCrossfadeOp *self, const AccelChunk *input, AccelSpan output, GError **error)
{
  AccelOp *ops[] = { self->current, self->next };
  gint64 first = get_output_end (self, 0), end = get_output_end (self, input->n_frames);
  gint64 blend_start = CLAMP (self->fade_start, first, end),
         blend_end = CLAMP (self->fade_start + self->fade_length, first, end);
  double increment = 1 / (double) self->fade_length;

  for (guint i = 0; i < G_N_ELEMENTS (ops); i++) {
    AccelSpan span =
        get_queued_frames (self, i, get_op_end (ops[i], 0), get_op_end (ops[i], input->n_frames));
    AccelChunk queue = { span.size / self->frame_size, { span }, .channel_stride = 1 };

    if (accel_op_process (ops[i], input, &queue, error) < 0)
      return FALSE;
  }
  return accel_copy (
             self->op.client, output, get_queued_frames (self, 0, first, blend_start), error) &&
      accel_copy (self->op.client, get_frames (self, output, first, blend_start, end),
          get_queued_frames (self, 1, blend_start, end), error) &&
      accel_ramp_run (self->ramp, get_frames (self, output, first, blend_start, blend_end),
          get_queued_frames (self, 0, blend_start, blend_end), self->frame_size,
          (double) (blend_start - self->fade_start) * increment, increment, error);
}

/* Removes the gain points that no output from @index on needs, and returns the others. */
static GainPoint *
prune_gain_points (AccelCrossfadeOp *self, gint64 index)
{
  while (
      self->gain_points->len > 1 && g_array_index (self->gain_points, GainPoint, 1).index <= index)
    g_array_remove_index (self->gain_points, 0);
  return &g_array_index (self->gain_points, GainPoint, 0);
}

/* The gain at @index, which is between point @i and the following one, and its slope. */
static double
interpolate_gain (const AccelCrossfadeOp *self, guint i, gint64 index, double *slope)
{
  const GainPoint *point = &g_array_index (self->gain_points, GainPoint, i);

  *slope = i + 1 < self->gain_points->len
      ? (point[1].gain - point[0].gain) / (double) (point[1].index - point[0].index)
      : 0;
  return point->gain + *slope * (double) (index - point->index);
}

/* Ramps to @gain from the output that stands for the next input frame. */
static void
set_gain (AccelCrossfadeOp *self, double gain)
{
  const GainPoint *points = prune_gain_points (self, get_output_end (self, 0));
  gint64 index = to_output_frames (&self->op, self->op.n_input);
  guint n_kept = self->gain_points->len;
  double slope = 0;

  while (n_kept > 1 && points[n_kept - 1].index > index)
    n_kept--;

  GainPoint ramp[] = { { index, interpolate_gain (self, n_kept - 1, index, &slope) },
    { index + self->fade_length, gain } };
  g_array_set_size (self->gain_points, n_kept);
  g_array_append_vals (self->gain_points, ramp, G_N_ELEMENTS (ramp));
  self->desc.gain = gain;
}

/* @output holds frames @start to @end - 1. */
static gboolean
apply_gain (AccelCrossfadeOp *self, AccelSpan output, gint64 start, gint64 end, GError **error)
{
  for (gint64 first = start, stop = 0; first < end; first = stop) {
    const GainPoint *points = prune_gain_points (self, first);
    double slope = 0, gain = interpolate_gain (self, 0, first, &slope);

    stop = self->gain_points->len > 1 ? MIN (end, points[1].index) : end;
    if ((gain != 1 || slope != 0) &&
        !accel_ramp_run (self->ramp, get_frames (self, output, start, first, stop),
            (AccelSpan){ 0 }, self->frame_size, gain, slope, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
accel_crossfade_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelCrossfadeOp *self = (AccelCrossfadeOp *) op;

  self->ramp = accel_dispatcher_new (op->client, &accel_ramp_kernel, NULL, error);
  return self->ramp && accel_op_prepare (self->current, op->client, error);
}

static void
accel_crossfade_op_finalize (AccelOp *op)
{
  AccelCrossfadeOp *self = (AccelCrossfadeOp *) op;

  g_clear_pointer (&self->current, accel_op_free);
  g_clear_pointer (&self->next, accel_op_free);
  g_clear_pointer (&self->pending, accel_op_free);
  for (guint i = 0; i < G_N_ELEMENTS (self->queues); i++)
    g_clear_pointer (&self->queues[i], accel_buffer_unref);
  g_clear_pointer (&self->ramp, accel_dispatcher_free);
  g_array_unref (self->gain_points);
  g_clear_error (&self->error);
}

static gsize
accel_crossfade_op_count (const AccelOp *op, gsize n_frames)
{
  const AccelCrossfadeOp *self = (const AccelCrossfadeOp *) op;

  return get_output_end (self, n_frames) - get_output_end (self, 0);
}

/* Processes @input in slices while a fade lasts, and the remainder with one operation. */
static gboolean
process_transition (
    AccelCrossfadeOp *self, AccelChunk input, const AccelChunk *output, GError **error)
{
  g_auto (AccelBinding) binding = { 0 };
  gint64 start = get_output_end (self, 0);

  if (!accel_bind (self->op.client, input.planes[0], ACCEL_ACCESS_READ, &binding, error))
    return FALSE;
  input.planes[0] = binding.span;
  for (gsize n_read = 0; n_read < input.n_frames;) {
    gsize n_written = get_output_end (self, 0) - start;
    AccelChunk source = accel_chunk_slice (&input, self->desc.input_frame_step, n_read,
        MIN (input.n_frames - n_read, self->next ? self->slice_length : G_MAXSIZE));
    AccelChunk destination =
        accel_chunk_slice (output, self->frame_size, n_written, output->n_frames - n_written);

    if (self->next ? !process_fade (self, &source, destination.planes[0], error)
                   : accel_op_process (self->current, &source, &destination, error) < 0)
      return FALSE;
    if (self->next && get_output_end (self, 0) >= self->fade_start + self->fade_length)
      finish_fade (self);
    n_read += source.n_frames;
  }
  start_pending_fade (self);
  return TRUE;
}

static gssize
accel_crossfade_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelCrossfadeOp *self = (AccelCrossfadeOp *) op;
  gint64 start = get_output_end (self, 0);

  if (self->next ? !process_transition (self, *input, output, error)
                 : accel_op_process (self->current, input, output, error) < 0)
    return -1;
  if (self->error) {
    g_propagate_error (error, g_steal_pointer (&self->error));
    return -1;
  }

  gint64 end = get_output_end (self, 0);
  return apply_gain (self, output->planes[0], start, end, error) ? end - start : -1;
}

static void
accel_crossfade_op_skip (AccelOp *op, gsize n_frames)
{
  AccelCrossfadeOp *self = (AccelCrossfadeOp *) op;

  accel_op_skip (self->current, n_frames);
  if (!self->next)
    return;
  accel_op_skip (self->next, n_frames);
  if (get_output_end (self, 0) >= self->fade_start + self->fade_length)
    finish_fade (self);
  start_pending_fade (self);
}

/* A new stream starts with the newest parameters, and without a fade. */
static void
accel_crossfade_op_reset (AccelOp *op, guint64 position)
{
  AccelCrossfadeOp *self = (AccelCrossfadeOp *) op;

  while (self->next) {
    finish_fade (self);
    start_pending_fade (self);
  }
  self->position = position;
  accel_op_reset (self->current, position);
  accel_op_set_info (op, &self->current->info);
  g_array_set_size (self->gain_points, 1);
  g_array_index (self->gain_points, GainPoint, 0) = (GainPoint){ 0, self->desc.gain };
}

static gboolean
accel_crossfade_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  AccelCrossfadeOp *self = (AccelCrossfadeOp *) op, *other = (AccelCrossfadeOp *) target;
  AccelOp **newest = self->next ? &self->next : &self->current;

  if (accel_op_can_update (*newest, other->current)) {
    if (!accel_op_update (newest, &other->current, error))
      return FALSE;
    g_clear_pointer (&self->pending, accel_op_free);
  } else if (self->next) {
    g_clear_pointer (&self->pending, accel_op_free);
    self->pending = g_steal_pointer (&other->current);
  } else if (!start_fade (self, &other->current, error)) {
    return FALSE;
  }
  if (self->desc.carries_state && self->next) {
    accel_op_copy_oscillators (self->next, self->next, self->pending ? self->pending : self->next);
    accel_op_copy_oscillators (self->current, self->current, self->next);
  }
  if (self->desc.gain != other->desc.gain)
    set_gain (self, other->desc.gain);
  update_info (self);
  if (op->n_input == 0)
    accel_crossfade_op_reset (op, self->position);
  return TRUE;
}

AccelOp *
accel_crossfade_op_new (AccelOp *inner, const AccelCrossfadeDesc *desc)
{
  static const AccelOpClass klass = { "crossfade", accel_crossfade_op_prepare,
    accel_crossfade_op_finalize, accel_crossfade_op_count, accel_crossfade_op_process,
    .skip = accel_crossfade_op_skip, .reset = accel_crossfade_op_reset,
    .update = accel_crossfade_op_update };
  AccelCrossfadeOp *self = accel_op_new (&klass, sizeof *self);

  self->desc = *desc;
  self->current = inner;
  self->fade_length = llrint (CLAMP (FADE_SECONDS * desc->output_rate, 1, 1 << 20));
  self->frame_size = accel_op_get_frame_size (inner);
  self->slice_length =
      MAX (self->fade_length * inner->info.rate_d / inner->info.rate_n, MIN_SLICE_LENGTH);
  self->gain_points = g_array_new (FALSE, FALSE, sizeof (GainPoint));
  accel_op_set_info (&self->op, &inner->info);
  return &self->op;
}
