/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps every value through a 1-D LUT, and preserves the stream's format. */
#include <math.h>
#include <string.h>

#include "plugins/accel/sample/ops.h"

typedef struct {
  AccelOp parent;
  GstAccelStreamInfo input;
  AccelCurveDesc desc;
  float *entries;

  AccelCurve *curve;
  AccelConvert *copy; /* for chroma planes */
} Lut1dOp;

static gboolean
lut1d_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  Lut1dOp *self = (Lut1dOp *) op;

  self->curve = accel_curve_new (op->client, &self->desc, error);
  if (!self->curve || !self->desc.pictures || GST_VIDEO_INFO_N_PLANES (&self->input.video) == 1)
    return self->curve != NULL;
  self->copy = accel_convert_new (
      op->client, &(AccelConvertDesc){ .from = ACCEL_FORMAT_U8, .to = ACCEL_FORMAT_U8 }, error);
  return self->copy != NULL;
}

static void
lut1d_op_finalize (AccelOp *op)
{
  Lut1dOp *self = (Lut1dOp *) op;

  g_clear_pointer (&self->curve, accel_curve_free);
  g_clear_pointer (&self->copy, accel_convert_free);
  g_free (self->entries);
}

static gboolean
process_video (
    const Lut1dOp *self, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  const GstVideoInfo *info = &self->input.video;
  guint n_planes = GST_VIDEO_INFO_N_PLANES (info);

  for (guint p = 0; p < n_planes; p++) {
    guint c = n_planes == 1 && GST_VIDEO_INFO_IS_YUV (info) ? 1 : p;
    AccelMatrix from = gst_accel_video_get_plane (input, info, c),
                to = gst_accel_video_get_plane (output, info, c);
    guint row_size = from.width * GST_VIDEO_INFO_COMP_PSTRIDE (info, c);

    from.width = row_size / accel_format_info (self->desc.format)->bytes;
    if (p == 0 ? !accel_curve_run (self->curve, &from, &to, 1, error)
               : !accel_convert_run (self->copy, (gsize[]){ 1, 1, 1, from.height, row_size },
                     &(AccelView){ from.span, { 0, 0, 0, from.stride, 1 } },
                     &(AccelView){ to.span, { 0, 0, 0, to.stride, 1 } }, error))
      return FALSE;
  }
  return TRUE;
}

/* Each array is one matrix, and so is a chunk of samples. */
static AccelMatrix
get_matrix (const AccelChunk *chunk, const GstAccelStreamInfo *info)
{
  gsize value_size = accel_format_info (info->format)->bytes;
  gsize frame_size = gst_accel_stream_info_get_frame_size (info);

  if (info->media_type == GST_ACCEL_MEDIA_ARRAY)
    return (AccelMatrix){ chunk->planes[0], frame_size / value_size, 1, frame_size, frame_size };
  if (info->planar)
    return (AccelMatrix){ chunk->planes[0], chunk->n_frames, info->channels,
      chunk->channel_stride * value_size, 0 };
  return (AccelMatrix){ chunk->planes[0], chunk->n_frames * info->channels, 1,
    chunk->n_frames * frame_size, 0 };
}

static gssize
lut1d_op_process (AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  Lut1dOp *self = (Lut1dOp *) op;

  if (self->desc.pictures)
    return process_video (self, input, output, error) ? 1 : -1;

  AccelMatrix from = get_matrix (input, &self->input), to = get_matrix (output, &self->input);
  gboolean ok = accel_curve_run (self->curve, &from, &to, from.step ? input->n_frames : 1, error);
  return ok ? (gssize) input->n_frames : -1;
}

/* A bit for each of four bytes in the first plane that is neither luma nor red, green or blue. */
static guint
get_passthrough_mask (const GstVideoInfo *info)
{
  guint pixel_stride = GST_VIDEO_INFO_COMP_PSTRIDE (info, 0), mask = 0xf;

  if (GST_VIDEO_INFO_COMP_DEPTH (info, 0) > 8 || pixel_stride % 2 != 0)
    return 0;
  for (guint c = 0; c < (GST_VIDEO_INFO_IS_RGB (info) ? 3 : 1); c++)
    for (guint offset = GST_VIDEO_INFO_COMP_POFFSET (info, c); offset < 4; offset += pixel_stride)
      mask &= ~(1U << offset);
  return mask;
}

AccelOp *
lut1d_op_new (const GstAccelOpRequest *request, const LutProperties *properties,
    const GstAccelArray *table, GstAccelOutputInfo *output, GError **error)
{
  static const AccelOpClass klass = { "lut1d", lut1d_op_prepare, lut1d_op_finalize,
    .process = lut1d_op_process };
  g_autoptr (AccelOp) op = accel_op_new (&klass, sizeof (Lut1dOp));
  Lut1dOp *self = (Lut1dOp *) op;
  const GstAccelStreamInfo *input = request->inputs;
  const SamplingProperties *sampling = &properties->sampling;
  double border[GST_VIDEO_MAX_COMPONENTS] = { sampling_get_border_value (sampling, input) };

  if (!curve_init_desc (&self->desc, input, properties, error))
    return NULL;
  self->entries = curve_read_values (&self->desc, properties, table, input->media_type, error);
  if (!self->entries)
    return NULL;
  if (self->desc.pictures) {
    self->desc.pass = get_passthrough_mask (&input->video);
    sampling_get_border_code_values (sampling, &input->video, border);
  }

  gboolean is_gain = accel_format_info (input->format)->parts == 2;
  float fill = (float) (is_gain && isfinite (sampling->border_value)
          ? border[0]
          : normalize_code_value (input->format, border[0]));
  memcpy (self->desc.fill, &fill, sizeof fill);
  /* The output of a curve has no known quantity, but a spectrum times a gain remains invertible. */
  if (!is_gain) {
    output->stream.quantity = GST_ACCEL_QUANTITY_NONE;
    output->stream.spectrum.origin = GST_ACCEL_MEDIA_NONE;
  }
  output->stream.bandwidth = 0; /* a curve is not linear */
  self->input = *input;
  accel_op_set_info (op, &(AccelOpInfo){ input->format, input->channels });
  return g_steal_pointer (&op);
}
