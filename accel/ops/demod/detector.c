/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/demod/detector.h"

#include "accel/core/chain.h"

extern const char accel_detector_source[];

static const AccelDispatchDesc detect_kernel = { "detect_samples", accel_detector_source,
  ACCEL_ISA_FUNCTIONS (accel_detector_kernels, detect), .params_size = sizeof (DetectParams),
  .n_inputs = 2, .n_outputs = 1, .granularity = 1024, .cost = 0.4 };

typedef struct {
  AccelOp op;
  DetectParams params;
  gsize input_frame_size;
  AccelDispatcher *detect;
  AccelBuffer *last_frame; /* of the previous chunk, for FM */
  gboolean has_last_frame;
} AccelDetectorOp;

static gboolean
accel_detector_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelDetectorOp *self = (AccelDetectorOp *) op;

  self->detect = accel_dispatcher_new (op->client, &detect_kernel, NULL, error);
  if (!self->detect || self->params.type != DETECT_FREQUENCY)
    return self->detect != NULL;
  self->last_frame = accel_buffer_new (op->client, self->input_frame_size, error);
  return self->last_frame != NULL;
}

static void
accel_detector_op_finalize (AccelOp *op)
{
  AccelDetectorOp *self = (AccelDetectorOp *) op;

  g_clear_pointer (&self->detect, accel_dispatcher_free);
  g_clear_pointer (&self->last_frame, accel_buffer_unref);
}

/* After a gap, the first frame is its own predecessor, so its phase difference is 0. */
static gboolean
detect_frames (AccelDetectorOp *self, const AccelChunk *input, AccelSpan output, GError **error)
{
  AccelSpan samples = input->planes[0];
  AccelSpan last_frame = self->last_frame ? accel_buffer_span (self->last_frame) : samples;
  gsize step = self->input_frame_size;

  self->params.count = input->n_frames * self->params.channels;
  self->params.channel_stride = input->channel_stride;
  return accel_dispatcher_run (self->detect, &self->params,
             (AccelSpan[]){ samples, self->has_last_frame ? last_frame : samples, output },
             &(AccelGrid){ self->params.count, 1 }, error) &&
      (!self->last_frame ||
          accel_copy (self->op.client, last_frame,
              accel_span_slice (samples, (input->n_frames - 1) * step, step), error));
}

static gssize
accel_detector_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelDetectorOp *self = (AccelDetectorOp *) op;
  g_auto (AccelBinding) out = { 0 };

  if (input->n_frames == 0)
    return 0;
  if (!accel_bind (op->client,
          accel_span_slice (output->planes[0], 0, input->n_frames * accel_op_get_frame_size (op)),
          ACCEL_ACCESS_WRITE, &out, error) ||
      !(input->missing ? accel_zero (op->client, out.span, error)
                       : detect_frames (self, input, out.span, error)))
    return -1;
  self->has_last_frame = !input->missing;
  return (gssize) input->n_frames;
}

static void
accel_detector_op_reset (AccelOp *op, guint64 position)
{
  ((AccelDetectorOp *) op)->has_last_frame = FALSE;
}

static gboolean
accel_detector_op_can_update (const AccelOp *op, const AccelOp *target)
{
  const DetectParams *a = &((const AccelDetectorOp *) op)->params,
                     *b = &((const AccelDetectorOp *) target)->params;

  return a->type == b->type && a->with_magnitude == b->with_magnitude && a->scale == b->scale &&
      a->is_lower_sideband == b->is_lower_sideband;
}

/* Any change of the parameters would click, so it is left to a crossfade. */
static gboolean
accel_detector_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  return accel_detector_op_can_update (op, target);
}

AccelOp *
accel_detector_op_new (const DetectParams *params)
{
  static const AccelOpClass klass = { "detector", accel_detector_op_prepare,
    accel_detector_op_finalize, .process = accel_detector_op_process,
    .reset = accel_detector_op_reset, .update = accel_detector_op_update,
    .can_update = accel_detector_op_can_update };
  AccelDetectorOp *self = accel_op_new (&klass, sizeof *self);
  guint channels = params->channels;

  self->params = *params;
  self->input_frame_size = 2 * sizeof (float) * channels;
  accel_op_set_info (&self->op,
      &(AccelOpInfo){ ACCEL_FORMAT_F32, channels * (params->with_magnitude ? 2 : 1), channels / 4.0,
          .history = params->type == DETECT_FREQUENCY });
  return &self->op;
}
