/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Grades video, or arrays with R, G and B as channels, with the tables of a cube. */
#include <math.h>

#include "plugins/accel/sample/ops.h"

typedef struct {
  AccelOp parent;
  GstAccelStreamInfo input;
  AccelCubeDesc desc;
  GstAccelCube *cube;
  AccelCubeTable tables[2]; /* the cube's, with the input range from the properties */
  AccelCube *plan;
} Lut3dOp;

static gboolean
lut3d_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  Lut3dOp *self = (Lut3dOp *) op;

  self->plan = accel_cube_new (op->client, &self->desc, &self->tables[0], &self->tables[1], error);
  return self->plan != NULL;
}

static void
lut3d_op_finalize (AccelOp *op)
{
  g_clear_pointer (&((Lut3dOp *) op)->plan, accel_cube_free);
  g_clear_pointer (&((Lut3dOp *) op)->cube, gst_accel_cube_unref);
}

static void
get_planes (const Lut3dOp *self, const AccelChunk *chunk, AccelMatrix planes[3])
{
  const GstAccelStreamInfo *info = &self->input;
  gsize row_size = (gsize) info->width * accel_format_info (info->format)->bytes;
  gsize plane_size = row_size * info->height;

  for (guint c = 0; c < self->desc.n_components; c++)
    planes[self->desc.components[c].plane] = info->media_type == GST_ACCEL_MEDIA_VIDEO
        ? gst_accel_video_get_plane (chunk, &info->video, c)
        : (AccelMatrix){ accel_span_from (chunk->planes[0], c * plane_size), info->width,
            info->height, row_size, plane_size * info->channels };
  planes[0].width = info->width;
}

static gssize
lut3d_op_process (AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  Lut3dOp *self = (Lut3dOp *) op;
  AccelMatrix from[3] = { 0 }, to[3] = { 0 };

  get_planes (self, input, from);
  get_planes (self, output, to);
  return accel_cube_run (self->plan, from, to, input->n_frames, error) ? (gssize) input->n_frames
                                                                       : -1;
}

AccelCubeDesc
lut3d_get_video_desc (const GstAccelStreamInfo *info)
{
  const GstVideoFormatInfo *format = info->video.finfo;
  AccelCubeDesc desc = { info->format, gst_accel_stream_info_is_swapped (info),
    MIN (format->n_components, 3), .halved = { format->w_sub[1] > 0, format->h_sub[1] > 0 },
    .border = ACCEL_BORDER_CLAMP };

  for (guint c = 0; c < desc.n_components; c++)
    desc.components[c] = (AccelComponent){ format->plane[c],
      gst_accel_video_get_component_offset (format, c), format->pixel_stride[c] };
  gst_accel_video_get_matrices (&info->video, desc.to_rgb, desc.from_rgb);
  return desc;
}

static gboolean
init_desc (AccelCubeDesc *desc, const GstAccelStreamInfo *input, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (input->format);

  if (input->media_type == GST_ACCEL_MEDIA_VIDEO) {
    *desc = lut3d_get_video_desc (input);
    return TRUE;
  }
  *desc = (AccelCubeDesc){ input->format, .n_components = 3 };
  for (guint c = 0; c < 3; c++) {
    desc->components[c] = (AccelComponent){ c, 0, format->bytes };
    desc->from_rgb[c][c] = (float) format->full_scale;
    desc->to_rgb[c][c] = 1 / desc->from_rgb[c][c];
  }
  return (input->media_type == GST_ACCEL_MEDIA_ARRAY && input->channels == 3 &&
             (input->format == ACCEL_FORMAT_U8 || input->format == ACCEL_FORMAT_U16 ||
                 input->format == ACCEL_FORMAT_F32)) ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "A cube needs video, or U8, U16 or F32 arrays with 3 channels, but the input has "
          "format=%s, "
          "channels=%d: set table to a .csv or .npy curve",
          format->name, input->channels);
}

AccelOp *
lut3d_op_new (const GstAccelOpRequest *request, const LutProperties *properties,
    const GstAccelCube *cube, GstAccelOutputInfo *output, GError **error)
{
  static const AccelOpClass klass = { "lut3d", lut3d_op_prepare, lut3d_op_finalize,
    .process = lut3d_op_process };
  g_autoptr (AccelOp) op = accel_op_new (&klass, sizeof (Lut3dOp));
  Lut3dOp *self = (Lut3dOp *) op;
  const GstAccelStreamInfo *input = request->inputs;
  const SamplingProperties *sampling = &properties->sampling;
  AccelCubeTable *first = &self->tables[cube->tables[0].size == 0];

  if (!init_desc (&self->desc, input, error))
    return NULL;
  if (properties->auto_range) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "auto-range=true is invalid for a cube, which defines its domain: set input-min and "
        "input-max");
    return NULL;
  }
  self->input = *input;
  self->desc.fraction = sampling->fraction;
  self->desc.border = sampling_get_border (sampling, 0, ACCEL_BORDER_CLAMP);
  self->cube = gst_accel_cube_ref (cube);
  self->tables[0] = cube->tables[0];
  self->tables[1] = cube->tables[1];
  for (guint c = 0; c < 3; c++) {
    first->low[c] =
        isfinite (properties->input_min) ? (float) properties->input_min : first->low[c];
    first->high[c] =
        isfinite (properties->input_max) ? (float) properties->input_max : first->high[c];
    if (!curve_check_range (first->low[c], first->high[c], error))
      return NULL;
    self->desc.fill[c] = isfinite (sampling->border_value)
        ? ((float) sampling->border_value - self->desc.from_rgb[0][3]) * self->desc.to_rgb[0][0]
        : (float) (sampling->border_color >> (16 - 8 * c) & G_MAXUINT8) / G_MAXUINT8;
  }
  accel_op_set_info (
      op, &(AccelOpInfo){ input->format, input->channels, (double) input->width * input->height });
  return g_steal_pointer (&op);
}
