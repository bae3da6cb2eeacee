/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Three kernels run on each slice: the sums of its segments, a recursion over those, and the
 * correction of its samples. Only the recursion is serial, at about 1000 steps a second of input.
 */
#include "accel/ops/corrector/corrector.h"

#include "accel/core/chain.h"
#include "accel/ops/corrector/params.h"

#define MIN_BLOCK_SECONDS 1e-3
#define MIN_BLOCK_LENGTH 256
#define MAX_BLOCK_LENGTH 16384
#define FADE_SECONDS 0.01

extern const char accel_corrector_source[];

static void
update_channels (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  for (gsize channel = begin; channel < end; channel++)
    update_channel (*(const CorrectorParams *) args->params, channel, args->inputs[0],
        args->outputs[0], args->outputs[1]);
}

static const AccelDispatchDesc measure_kernel = { "measure_segments", accel_corrector_source,
  ACCEL_ISA_FUNCTIONS (accel_corrector_kernels, measure), .params_size = sizeof (CorrectorParams),
  .n_inputs = 1, .n_outputs = 2, .cost = 0.2 };
static const AccelDispatchDesc update_kernel = { "update_channels", accel_corrector_source,
  .cpu_generic = update_channels, .params_size = sizeof (CorrectorParams), .n_inputs = 1,
  .n_outputs = 2, .granularity = 16, .cost = 40 };
static const AccelDispatchDesc apply_kernel = { "apply_corrections", accel_corrector_source,
  ACCEL_ISA_FUNCTIONS (accel_corrector_kernels, apply), .params_size = sizeof (CorrectorParams),
  .n_inputs = 2, .n_outputs = 1, .cost = 0.2 };

typedef struct {
  AccelOp op;
  AccelCorrectorDesc desc;
  CorrectorParams params;
  gsize max_segments; /* in a slice */
  gsize group_size; /* of the measure kernel */
  AccelDispatcher *measure, *update, *apply;
  AccelBuffer *sums, *states, *corrections;
} AccelCorrectorOp;

static gboolean
create_measure_dispatcher (AccelCorrectorOp *self, GError **error)
{
  AccelClient *client = self->op.client;

  for (self->group_size = CORRECTOR_GROUP_SIZE;; self->group_size /= 2) {
    self->measure = accel_dispatcher_new (client, &measure_kernel,
        &(AccelDispatchOptions){ &self->desc.format, .work_group_size = self->group_size }, error);
    if (!self->measure || accel_client_is_cpu (client) ||
        accel_dispatcher_get_max_work_group_size (self->measure) >= self->group_size)
      return self->measure != NULL;
    g_clear_pointer (&self->measure, accel_dispatcher_free);
  }
}

static gboolean
accel_corrector_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelCorrectorOp *self = (AccelCorrectorOp *) op;
  AccelClient *client = op->client;
  gsize channels = self->desc.channels;

  if (!create_measure_dispatcher (self, error))
    return FALSE;
  /* At least 8 work-items share each channel, so that no loop is long. */
  self->params.group_channels = 1;
  while (self->params.group_channels < MIN (channels, self->group_size / 8))
    self->params.group_channels *= 2;
  self->max_segments = ACCEL_DIV_UP (accel_chain_get_slice_size (client),
      self->params.block_length * accel_op_get_frame_size (op));

  gsize n_sums = self->max_segments * channels;
  return (self->update = accel_dispatcher_new (client, &update_kernel, NULL, error)) &&
      (self->apply = accel_dispatcher_new (client, &apply_kernel, NULL, error)) &&
      (self->sums = accel_buffer_new (client, n_sums * sizeof (SegmentSums), error)) &&
      (self->states = accel_buffer_new (client, channels * sizeof (CorrectorState), error)) &&
      (self->corrections =
              accel_buffer_new (client, (n_sums + channels) * sizeof (Correction), error));
}

static void
accel_corrector_op_finalize (AccelOp *op)
{
  AccelCorrectorOp *self = (AccelCorrectorOp *) op;

  g_clear_pointer (&self->measure, accel_dispatcher_free);
  g_clear_pointer (&self->update, accel_dispatcher_free);
  g_clear_pointer (&self->apply, accel_dispatcher_free);
  g_clear_pointer (&self->sums, accel_buffer_unref);
  g_clear_pointer (&self->states, accel_buffer_unref);
  g_clear_pointer (&self->corrections, accel_buffer_unref);
}

static gboolean
correct_slice (
    AccelCorrectorOp *self, gsize n_frames, AccelSpan input, AccelSpan output, GError **error)
{
  CorrectorParams params = self->params;
  AccelSpan sums = accel_buffer_span (self->sums),
            corrections = accel_buffer_span (self->corrections);
  gsize n_segments = ACCEL_DIV_UP (params.position + n_frames, params.block_length),
        n_samples = n_frames * params.channels;

  params.n_frames = n_frames;
  params.n_segments = n_segments;
  self->params.position = (params.position + n_frames) % params.block_length;
  self->params.is_first = FALSE;
  return accel_dispatcher_run (self->measure, &params, (AccelSpan[]){ input, sums, output },
             &(AccelGrid){ n_segments, 1, (double) n_samples, n_segments * self->group_size,
                 ACCEL_DIV_UP (params.channels, params.group_channels) },
             error) &&
      accel_dispatcher_run (self->update, &params,
          (AccelSpan[]){ sums, accel_buffer_span (self->states), corrections },
          &(AccelGrid){ params.channels, 1, (double) (n_segments * params.channels) }, error) &&
      accel_dispatcher_run (self->apply, &params, (AccelSpan[]){ input, corrections, output },
          &(AccelGrid){ n_segments, 1, (double) n_samples, n_samples }, error);
}

static gssize
accel_corrector_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelCorrectorOp *self = (AccelCorrectorOp *) op;
  g_auto (AccelBinding) in = { 0 }, out = { 0 };
  gsize n_frames = input->n_frames, output_step = accel_op_get_frame_size (op),
        input_step = (gsize) self->desc.channels * accel_format_info (self->desc.format)->bytes;

  if (n_frames == 0)
    return 0;
  if (!accel_bind (op->client, accel_span_slice (output->planes[0], 0, n_frames * output_step),
          ACCEL_ACCESS_WRITE, &out, error))
    return -1;
  if (input->missing)
    return accel_zero (op->client, out.span, error) ? (gssize) n_frames : -1;
  if (!accel_bind (op->client, accel_span_slice (input->planes[0], 0, n_frames * input_step),
          ACCEL_ACCESS_READ, &in, error))
    return -1;
  for (gsize first = 0, count = 0; first < n_frames; first += count) {
    count = MIN (
        n_frames - first, self->max_segments * self->params.block_length - self->params.position);
    if (!correct_slice (self, count,
            accel_span_slice (in.span, first * input_step, count * input_step),
            accel_span_slice (out.span, first * output_step, count * output_step), error))
      return -1;
  }
  return (gssize) n_frames;
}

static void
accel_corrector_op_reset (AccelOp *op, guint64 position)
{
  AccelCorrectorOp *self = (AccelCorrectorOp *) op;

  self->params.position = 0;
  self->params.is_first = TRUE;
}

static gboolean
accel_corrector_op_can_update (const AccelOp *op, const AccelOp *target)
{
  const AccelCorrectorDesc *a = &((const AccelCorrectorOp *) op)->desc,
                           *b = &((const AccelCorrectorOp *) target)->desc;

  return a->format == b->format && a->channels == b->channels && a->rate == b->rate;
}

static gboolean
accel_corrector_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  CorrectorParams *params = &((AccelCorrectorOp *) op)->params;
  const CorrectorParams *next = &((AccelCorrectorOp *) target)->params;

  params->max_blocks = next->max_blocks;
  params->dc = next->dc;
  params->imbalance = next->imbalance;
  return TRUE;
}

AccelOp *
accel_corrector_op_new (const AccelCorrectorDesc *desc, GError **error)
{
  static const AccelOpClass klass = { "corrector", accel_corrector_op_prepare,
    accel_corrector_op_finalize, .process = accel_corrector_op_process,
    .reset = accel_corrector_op_reset, .update = accel_corrector_op_update,
    .can_update = accel_corrector_op_can_update };
  const AccelFormatInfo *format = accel_format_info (desc->format);
  guint32 block_length = MIN_BLOCK_LENGTH;

  if (format->parts != 2 || desc->channels == 0 || desc->channels > G_MAXUINT16 ||
      !(desc->rate > 0 && desc->time_constant > 0)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Cannot correct format=%s, channels=%u, rate=%g with time-constant=%g: the format must be "
        "complex, channels in [1, 65535], and rate and time-constant positive",
        format->name, desc->channels, desc->rate, desc->time_constant);
    return NULL;
  }
  while (block_length < MIN (desc->rate * MIN_BLOCK_SECONDS, MAX_BLOCK_LENGTH))
    block_length *= 2;

  AccelCorrectorOp *self = accel_op_new (&klass, sizeof *self);
  double block_seconds = block_length / desc->rate;
  self->desc = *desc;
  self->params = (CorrectorParams){ .channels = desc->channels,
    .block_length = block_length,
    .component_size = format->bytes / 2,
    .is_unsigned = format->storage == ACCEL_FORMAT_U8,
    .bias = (float) format->bias,
    .scale = (float) (1 / format->full_scale),
    .max_blocks = (float) MAX (desc->time_constant / block_seconds, 1),
    .dc = desc->dc ? 1 : 0,
    .imbalance = desc->imbalance ? 1 : 0,
    .fade_step = (float) MIN (block_seconds / FADE_SECONDS, 1) };
  accel_op_set_info (
      &self->op, &(AccelOpInfo){ ACCEL_FORMAT_CF32, desc->channels, desc->channels / 8.0 });
  return &self->op;
}
