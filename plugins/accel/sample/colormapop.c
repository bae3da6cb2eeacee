/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps the luma of video, or the values of arrays, to RGBA video through a color map. */
#include <string.h>

#include "plugins/accel/sample/ops.h"

typedef struct {
  AccelOp parent;
  GstAccelStreamInfo input;
  GstVideoInfo output;
  AccelCurveDesc desc;
  guint8 *colors;

  AccelCurve *curve;
  AccelCube *to_luma; /* for RGB input; writes luma into the red component */
} ColormapOp;

static gboolean
colormap_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  ColormapOp *self = (ColormapOp *) op;
  GstVideoInfo gray;
  float unused[3][4];

  self->curve = accel_curve_new (op->client, &self->desc, error);
  if (!self->curve || !self->desc.pictures || !GST_VIDEO_INFO_IS_RGB (&self->input.video))
    return self->curve != NULL;

  AccelCubeDesc desc = lut3d_get_video_desc (&self->input);
  gst_video_info_set_format (&gray, GST_VIDEO_FORMAT_GRAY8, 1, 1);
  gray.colorimetry = (GstVideoColorimetry){ .range = GST_VIDEO_COLOR_RANGE_0_255 };
  gst_accel_video_get_matrices (&gray, unused, desc.from_rgb);
  self->to_luma =
      accel_cube_new (op->client, &desc, &(AccelCubeTable){ 0 }, &(AccelCubeTable){ 0 }, error);
  return self->to_luma != NULL;
}

static void
colormap_op_finalize (AccelOp *op)
{
  ColormapOp *self = (ColormapOp *) op;

  g_clear_pointer (&self->curve, accel_curve_free);
  g_clear_pointer (&self->to_luma, accel_cube_free);
  g_free (self->colors);
}

static gssize
colormap_op_process (AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  ColormapOp *self = (ColormapOp *) op;
  const GstVideoInfo *info = &self->input.video;
  AccelMatrix to = gst_accel_video_get_plane (output, &self->output, 0);
  gsize row_size = (gsize) to.width * accel_format_info (self->input.format)->bytes;
  AccelMatrix from = self->desc.pictures
      ? gst_accel_video_get_plane (input, info, 0)
      : (AccelMatrix){ input->planes[0], to.width, to.height, row_size, row_size * to.height };
  g_autoptr (AccelBuffer) luma = NULL;

  if (self->to_luma) {
    AccelMatrix rgb = from;

    luma = accel_buffer_new (op->client, from.stride * from.height, error);
    if (!luma)
      return -1;
    from.span = accel_buffer_span (luma);
    if (!accel_cube_run (self->to_luma, &rgb, &from, 1, error))
      return -1;
  }
  if (self->desc.pictures)
    from.span = accel_span_from (from.span, GST_VIDEO_INFO_COMP_POFFSET (info, 0));
  return accel_curve_run (self->curve, &from, &to, input->n_frames, error)
      ? (gssize) input->n_frames
      : -1;
}

static GstVideoFormat
select_format (GstCaps *allowed)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_BGRA,
    GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_ABGR, GST_VIDEO_FORMAT_RGBx, GST_VIDEO_FORMAT_BGRx,
    GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_xBGR };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (GstCaps) caps = gst_video_make_raw_caps (&formats[i], 1);

    if (gst_caps_can_intersect (caps, allowed))
      return formats[i];
  }
  return GST_VIDEO_FORMAT_UNKNOWN;
}

/* The channels of an array are stacked vertically. */
static gboolean
get_output_info (const GstAccelOpRequest *request, GstAccelStreamInfo *out, GError **error)
{
  const GstAccelStreamInfo *in = request->inputs;
  gboolean is_video = in->media_type == GST_ACCEL_MEDIA_VIDEO;
  GstVideoFormat format = select_format (request->allowed);

  if (gst_accel_media_type_is_signal (in->media_type) || in->format == ACCEL_FORMAT_CF32)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "A color map needs video or real arrays, such as those of gpufft output=db");
  if (format == GST_VIDEO_FORMAT_UNKNOWN)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "A color map outputs RGBA, which downstream does not accept: add videoconvert");
  *out = gst_accel_stream_info_make (GST_ACCEL_MEDIA_VIDEO, ACCEL_FORMAT_U8);
  out->channels = 3;
  out->rate = in->rate;
  gst_video_info_set_format (&out->video, format, 1, 1);
  if (is_video) {
    out->video.fps_n = in->video.fps_n;
    out->video.fps_d = in->video.fps_d;
    out->video.par_n = in->video.par_n;
    out->video.par_d = in->video.par_d;
    out->video.interlace_mode = in->video.interlace_mode;
    GST_VIDEO_INFO_FIELD_ORDER (&out->video) = GST_VIDEO_INFO_FIELD_ORDER (&in->video);
  } else {
    gst_util_double_to_fraction (MIN (in->rate, G_MAXINT), &out->video.fps_n, &out->video.fps_d);
  }
  return gst_accel_stream_info_resize (
      out, in->width, (gsize) in->height * (is_video ? 1 : in->channels), error);
}

/* Reorders the entries from RGBA to the component order of the output. */
static void
swizzle_colors (ColormapOp *self)
{
  const guint *rgb = self->output.finfo->poffset;
  const guint offsets[] = { rgb[0], rgb[1], rgb[2], 6 - rgb[0] - rgb[1] - rgb[2] };

  for (gsize i = 0; i < self->desc.size; i++) {
    guint8 *entry = self->colors + 4 * i, rgba[4];

    memcpy (rgba, entry, sizeof rgba);
    for (guint c = 0; c < 4; c++)
      entry[offsets[c]] = rgba[c];
  }
}

AccelOp *
colormap_op_new (const GstAccelOpRequest *request, const LutProperties *properties,
    const GstAccelArray *table, AccelColormap colormap, GstAccelOutputInfo *output, GError **error)
{
  static const AccelOpClass klass = { "colormap", colormap_op_prepare, colormap_op_finalize,
    .process = colormap_op_process };
  g_autoptr (AccelOp) op = accel_op_new (&klass, sizeof (ColormapOp));
  ColormapOp *self = (ColormapOp *) op;
  const GstAccelStreamInfo *input = request->inputs;
  double border[GST_VIDEO_MAX_COMPONENTS];

  if (!get_output_info (request, &output->stream, error) ||
      !curve_init_desc (&self->desc, input, properties, error))
    return NULL;
  if (self->desc.border == ACCEL_BORDER_KEEP) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "border=keep is invalid for a color map, which changes the format: use clamp or constant");
    return NULL;
  }
  self->colors = table ? curve_read_colors (table, properties->table_units, error)
                       : g_malloc0_n (ACCEL_COLORMAP_SIZE, 4);
  if (!self->colors)
    return NULL;
  if (!table)
    accel_colormap_fill (colormap, (gpointer) self->colors);
  self->input = *input;
  self->output = output->stream.video;
  self->desc.kind = ACCEL_CURVE_COLOURS;
  self->desc.entries = self->colors;
  self->desc.size = table ? table->count / table->width : ACCEL_COLORMAP_SIZE;
  if (self->desc.pictures)
    self->desc.step =
        GST_VIDEO_INFO_COMP_PSTRIDE (&input->video, 0) / accel_format_info (input->format)->bytes;
  swizzle_colors (self);
  sampling_get_border_code_values (&properties->sampling, &self->output, border);
  gst_accel_video_get_fill (&self->output, 0, border, self->desc.fill);
  accel_op_set_info (op, &(AccelOpInfo){ ACCEL_FORMAT_U8, output->stream.channels });
  return g_steal_pointer (&op);
}
