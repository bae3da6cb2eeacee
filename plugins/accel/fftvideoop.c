/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adapts a per-frame transform of arrays to video input or output, one frame per call. */
#include "gst/base/gstaccellayoutconverter.h"
#include "plugins/accel/fftconfig.h"

typedef struct {
  AccelOp op;
  AccelOp *transform;
  GstAccelStreamInfo video, arrays;
  gboolean is_output;
  GstAccelLayoutConverter *converter;
  AccelBuffer *intermediate; /* one frame of @arrays */
} FftVideoOp;

#define TRANSFORM(op) (((const FftVideoOp *) (op))->transform)

static gboolean
fft_video_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  FftVideoOp *self = (FftVideoOp *) op;

  if (self->arrays.media_type != GST_ACCEL_MEDIA_NONE) {
    self->converter = self->is_output
        ? gst_accel_layout_converter_new (op->client, &self->arrays, &self->video, error)
        : gst_accel_layout_converter_new (op->client, &self->video, &self->arrays, error);
    if (!self->converter ||
        !(self->intermediate = accel_buffer_new (
              op->client, gst_accel_stream_info_get_frame_size (&self->arrays), error)))
      return FALSE;
  }
  return accel_op_prepare (self->transform, op->client, error);
}

static void
fft_video_op_finalize (AccelOp *op)
{
  FftVideoOp *self = (FftVideoOp *) op;

  accel_op_free (self->transform);
  g_clear_pointer (&self->converter, gst_accel_layout_converter_free);
  g_clear_pointer (&self->intermediate, accel_buffer_unref);
}

static gssize
fft_video_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  FftVideoOp *self = (FftVideoOp *) op;
  AccelChunk rows = *input;

  if (self->converter)
    rows = (AccelChunk){ 1, .planes = { accel_buffer_span (self->intermediate) } };
  else if (!input->missing)
    rows.planes[0] =
        accel_span_from (rows.planes[0], GST_VIDEO_INFO_COMP_POFFSET (&self->video.video, 0));

  if (self->is_output) {
    gboolean ok = accel_op_process (self->transform, input, &rows, error) >= 0 &&
        gst_accel_layout_converter_run (self->converter, &rows, output, 1, 0, error);

    return ok ? 1 : -1;
  }
  if (self->converter && !input->missing &&
      !gst_accel_layout_converter_run (self->converter, input, &rows, 1, 0, error))
    return -1;
  return accel_op_process (self->transform, input->missing ? input : &rows, output, error);
}

static gsize
fft_video_op_count (const AccelOp *op, gsize n_frames)
{
  return accel_op_count (TRANSFORM (op), n_frames);
}

static gsize
fft_video_op_count_drain (const AccelOp *op)
{
  return accel_op_count_drain (TRANSFORM (op), G_MAXSIZE);
}

static gssize
fft_video_op_drain (AccelOp *op, const AccelChunk *output, GError **error)
{
  return accel_op_drain (TRANSFORM (op), output->n_frames, output, error);
}

static void
fft_video_op_skip (AccelOp *op, gsize n_frames)
{
  accel_op_skip (TRANSFORM (op), n_frames);
}

static void
fft_video_op_reset (AccelOp *op, guint64 position)
{
  accel_op_reset (TRANSFORM (op), position);
}

static gboolean
fft_video_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  return accel_op_update (
      &((FftVideoOp *) op)->transform, &((FftVideoOp *) target)->transform, error);
}

AccelOp *
gst_gpu_fft_video_op_new (AccelOp *transform, const GstAccelStreamInfo *video,
    const GstAccelStreamInfo *arrays, gboolean is_output)
{
  static const AccelOpClass stateless_class = { "video-fft", fft_video_op_prepare,
    fft_video_op_finalize, .process = fft_video_op_process, .update = fft_video_op_update };
  static const AccelOpClass averaging_class = { "averaged-video-fft", fft_video_op_prepare,
    fft_video_op_finalize, fft_video_op_count, fft_video_op_process, fft_video_op_count_drain,
    fft_video_op_drain, fft_video_op_skip, fft_video_op_reset, .update = fft_video_op_update };
  FftVideoOp *self = accel_op_new (
      accel_op_is_stateless (transform) ? &stateless_class : &averaging_class, sizeof *self);

  accel_op_set_info (&self->op, &transform->info);
  self->transform = transform;
  self->video = *video;
  if (arrays)
    self->arrays = *arrays;
  self->is_output = is_output;
  return &self->op;
}
