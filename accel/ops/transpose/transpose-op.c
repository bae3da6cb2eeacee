/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/transpose/transpose-op.h"

#include <string.h>

typedef struct {
  AccelOp parent;
  AccelTransposeOpDesc desc;
  AccelTranspose *plans[ACCEL_MAX_PLANES];

  AccelBuffer *stack; /* the frames of an incomplete matrix */
  gsize n_stored; /* frames written to the stack; later ones that were missing are not yet zeroed */
  /* With several channels and several rows per frame, a channel's rows are not evenly spaced, so
   * this plan first copies them to @gathered. */
  AccelTranspose *gather;
  AccelBuffer *gathered;
} AccelTransposeOp;

static gsize
get_array_size (const AccelTransposeOp *self, guint width, guint height)
{
  return (gsize) self->desc.planes->desc.entry_bytes * width * height * self->desc.channels;
}

static gboolean
accel_transpose_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelTransposeOp *self = (AccelTransposeOp *) op, *old = (AccelTransposeOp *) previous;
  const AccelTransposePlane *planes = self->desc.planes;

  if (old && memcmp (old->desc.planes, planes, sizeof self->desc.planes) == 0) {
    for (guint p = 0; p < self->desc.n_planes; p++)
      self->plans[p] = g_steal_pointer (&old->plans[p]);
    return TRUE;
  }
  for (guint p = 0; p < self->desc.n_planes; p++)
    if (!(self->plans[p] = accel_transpose_new (op->client, &planes[p].desc, error)))
      return FALSE;
  if (self->desc.stack_size == 1)
    return TRUE;

  gsize size = self->desc.stack_size * get_array_size (self, planes->in_width, planes->in_height);
  self->stack = accel_buffer_new (op->client, size, error);
  if (!self->stack || self->desc.channels == 1 || planes->in_height == 1)
    return self->stack != NULL;
  self->gather = accel_transpose_new (
      op->client, &(AccelTransposeDesc){ .entry_bytes = planes->desc.entry_bytes }, error);
  self->gathered = self->gather ? accel_buffer_new (op->client, size, error) : NULL;
  return self->gathered != NULL;
}

static void
accel_transpose_op_finalize (AccelOp *op)
{
  AccelTransposeOp *self = (AccelTransposeOp *) op;

  for (guint p = 0; p < ACCEL_MAX_PLANES; p++)
    g_clear_pointer (&self->plans[p], accel_transpose_free);
  g_clear_pointer (&self->gather, accel_transpose_free);
  g_clear_pointer (&self->gathered, accel_buffer_unref);
  g_clear_pointer (&self->stack, accel_buffer_unref);
}

static gboolean
transpose_video (
    const AccelTransposeOp *self, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  for (guint p = 0; p < self->desc.n_planes; p++) {
    const AccelTransposePlane *plane = &self->desc.planes[p];
    AccelMatrix from = { input->planes[p], plane->in_width, plane->in_height, input->strides[p],
      input->n_frames > 1 ? self->desc.in_frame_size : 0 };
    AccelMatrix to = { output->planes[p], plane->out_width, plane->out_height, output->strides[p],
      input->n_frames > 1 ? self->desc.out_frame_size : 0 };

    if (!accel_transpose_run (self->plans[p], &from, &to, input->n_frames, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
transpose_audio (
    const AccelTransposeOp *self, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  gboolean interleaves = self->desc.mode == ACCEL_TRANSPOSE_INTERLEAVE;
  const AccelChunk *planar = interleaves ? input : output;
  gsize bytes = self->desc.planes->desc.entry_bytes;
  guint channels = self->desc.channels;
  AccelMatrix matrices[] = {
    { (interleaves ? output : input)->planes[0], channels, input->n_frames, channels * bytes, 0 },
    { planar->planes[0], input->n_frames, channels, planar->channel_stride * bytes, 0 },
  };

  return input->n_frames == 0 ||
      accel_transpose_run (
          self->plans[0], &matrices[interleaves], &matrices[!interleaves], 1, error);
}

/* Writes @count output frames, each from stack_size consecutive frames of @frames. */
static gboolean
transpose_arrays (
    const AccelTransposeOp *self, AccelSpan frames, gsize count, AccelSpan output, GError **error)
{
  const AccelTransposePlane *plane = self->desc.planes;
  gsize bytes = plane->desc.entry_bytes, n_stacked = self->desc.stack_size,
        channels = self->desc.channels;
  gsize row_size = bytes * plane->in_width, channel_size = row_size * plane->in_height,
        frame_size = channel_size * channels;
  AccelMatrix from = { frames, plane->in_width, n_stacked * plane->in_height, row_size,
    n_stacked * channel_size };
  AccelMatrix to = { output, plane->out_width, plane->out_height, bytes * plane->out_width,
    bytes * plane->out_width * plane->out_height };

  if (n_stacked == 1 || channels == 1)
    return accel_transpose_run (self->plans[0], &from, &to, count * channels, error);

  for (gsize i = 0; i < count; i++) {
    /* One matrix per channel, with one row per frame. */
    AccelMatrix strided = { accel_span_from (frames, i * n_stacked * frame_size),
      plane->in_width * plane->in_height, n_stacked, frame_size, channel_size };

    to.span = accel_span_from (output, i * channels * to.step);
    if (self->gather) {
      from.span = accel_buffer_span (self->gathered);
      if (!accel_transpose_run (self->gather, &strided,
              &(AccelMatrix){ from.span, strided.width, n_stacked, channel_size, from.step },
              channels, error))
        return FALSE;
    }
    if (!accel_transpose_run (
            self->plans[0], self->gather ? &from : &strided, &to, channels, error))
      return FALSE;
  }
  return TRUE;
}

static gssize
accel_transpose_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  const AccelTransposeOp *self = (const AccelTransposeOp *) op;
  gboolean ok = TRUE;

  if (input->missing)
    for (guint p = 0; ok && p < self->desc.n_planes; p++)
      ok = accel_zero (op->client, output->planes[p], error);
  else if (self->desc.mode == ACCEL_TRANSPOSE_VIDEO)
    ok = transpose_video (self, input, output, error);
  else if (self->desc.mode == ACCEL_TRANSPOSE_ARRAYS)
    ok = transpose_arrays (self, input->planes[0], input->n_frames, output->planes[0], error);
  else
    ok = transpose_audio (self, input, output, error);
  return ok ? (gssize) input->n_frames : -1;
}

/* Writes @frames to the stack at @index, and zeros for the missing frames before it. */
static gboolean
store_frames (
    AccelTransposeOp *self, gsize index, AccelSpan frames, gsize frame_size, GError **error)
{
  AccelSpan stack = accel_buffer_span (self->stack);
  AccelSpan missing =
      accel_span_slice (stack, self->n_stored * frame_size, (index - self->n_stored) * frame_size);

  self->n_stored = index + frames.size / frame_size;
  return accel_zero (self->parent.client, missing, error) &&
      accel_copy (self->parent.client, accel_span_from (stack, index * frame_size), frames, error);
}

/* Complete matrices are read in place. Only those that span chunks are copied to the stack. */
static gssize
accel_transpose_op_process_stacked (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelTransposeOp *self = (AccelTransposeOp *) op;
  const AccelTransposePlane *plane = self->desc.planes;
  gsize in_size = get_array_size (self, plane->in_width, plane->in_height);
  gsize out_size = get_array_size (self, plane->out_width, plane->out_height);
  gsize stack_size = self->desc.stack_size, n_written = 0;

  for (gsize done = 0, n_frames = 0; done < input->n_frames; done += n_frames) {
    gsize index = ((gsize) op->n_input + done) % stack_size;
    gsize count = index == 0 && !input->missing ? (input->n_frames - done) / stack_size : 0;
    AccelSpan frames = { 0 };

    n_frames = count ? count * stack_size : MIN (stack_size - index, input->n_frames - done);
    if (!input->missing)
      frames = accel_span_slice (input->planes[0], done * in_size, n_frames * in_size);
    if (count == 0) {
      if (!input->missing && !store_frames (self, index, frames, in_size, error))
        return -1;
      if (index + n_frames < stack_size)
        break;
      if (!store_frames (self, stack_size, (AccelSpan){ 0 }, in_size, error))
        return -1;
      frames = accel_buffer_span (self->stack);
      self->n_stored = 0;
      count = 1;
    }
    if (!transpose_arrays (
            self, frames, count, accel_span_from (output->planes[0], n_written * out_size), error))
      return -1;
    n_written += count;
  }
  return (gssize) n_written;
}

static void
accel_transpose_op_reset (AccelOp *op, guint64 position)
{
  ((AccelTransposeOp *) op)->n_stored = 0;
}

/* A new orientation keeps the frames of an incomplete matrix. */
static gboolean
accel_transpose_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  AccelTransposeOp *self = (AccelTransposeOp *) op;
  const AccelTransposeDesc *desc = &((AccelTransposeOp *) target)->desc.planes->desc;

  if (memcmp (desc, &self->desc.planes->desc, sizeof *desc) == 0)
    return TRUE;

  AccelTranspose *plan = accel_transpose_new (op->client, desc, error);
  if (!plan)
    return FALSE;
  accel_transpose_free (self->plans[0]);
  self->plans[0] = plan;
  self->desc.planes->desc = *desc;
  return TRUE;
}

AccelOp *
accel_transpose_op_new (const AccelTransposeOpDesc *desc)
{
  static const AccelOpClass stateless_class = {
    .name = "transpose",
    .prepare = accel_transpose_op_prepare,
    .finalize = accel_transpose_op_finalize,
    .process = accel_transpose_op_process,
  };
  /* The position in the matrix follows from n_input, so a skip has nothing to do. */
  static const AccelOpClass stacking_class = {
    .name = "stack-transpose",
    .prepare = accel_transpose_op_prepare,
    .finalize = accel_transpose_op_finalize,
    .process = accel_transpose_op_process_stacked,
    .reset = accel_transpose_op_reset,
    .update = accel_transpose_op_update,
  };
  gint64 size = desc->stack_size;
  AccelTransposeOp *self =
      accel_op_new (size > 1 ? &stacking_class : &stateless_class, sizeof *self);

  self->desc = *desc;
  /* The cost stays 0: a copy never amortizes a transfer to a device. */
  accel_op_set_info (&self->parent,
      &(AccelOpInfo){ desc->format, desc->channels, .rate_d = size, .span = size,
          .min_valid = size > 1 ? size : 0, .latency = size - 1, .history = size - 1 });
  return &self->parent;
}

const AccelTransposeOpDesc *
accel_transpose_op_get_desc (const AccelOp *op)
{
  return &((const AccelTransposeOp *) op)->desc;
}
