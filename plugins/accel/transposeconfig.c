/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/transposeconfig.h"

#include <string.h>

#include "accel/ops/transpose/transpose-op.h"
#include "gst/base/gstaccelvideo.h"

static const AccelTurn orientations[] = {
  [GST_VIDEO_ORIENTATION_IDENTITY] = { 0 },
  [GST_VIDEO_ORIENTATION_90R] = { .transpose = TRUE, .flip_x = TRUE },
  [GST_VIDEO_ORIENTATION_180] = { .flip_x = TRUE, .flip_y = TRUE },
  [GST_VIDEO_ORIENTATION_90L] = { .transpose = TRUE, .flip_y = TRUE },
  [GST_VIDEO_ORIENTATION_HORIZ] = { .flip_x = TRUE },
  [GST_VIDEO_ORIENTATION_VERT] = { .flip_y = TRUE },
  [GST_VIDEO_ORIENTATION_UL_LR] = { .transpose = TRUE },
  [GST_VIDEO_ORIENTATION_UR_LL] = { .transpose = TRUE, .flip_x = TRUE, .flip_y = TRUE },
};

static AccelSampling
get_sampling (const GstVideoInfo *info, guint plane)
{
  switch (GST_VIDEO_INFO_FORMAT (info)) {
    case GST_VIDEO_FORMAT_YUY2:
      return ACCEL_SAMPLING_YUY2;
    case GST_VIDEO_FORMAT_UYVY:
      return ACCEL_SAMPLING_UYVY;
    case GST_VIDEO_FORMAT_Y42B:
      return plane > 0 ? ACCEL_SAMPLING_422_CHROMA : ACCEL_SAMPLING_FULL;
    default:
      return ACCEL_SAMPLING_FULL;
  }
}

/* Gives each plane its dimensions, its element size, and opaque black to pad with. */
static void
describe_planes (AccelTransposeOpDesc *desc, const GstVideoInfo *in, const GstVideoInfo *out,
    AccelTurn orientation)
{
  const GstVideoFormatInfo *format = in->finfo;
  double black[GST_VIDEO_MAX_COMPONENTS];

  gst_accel_video_get_code_values (in, GST_ACCEL_BLACK, black);
  desc->n_planes = format->n_planes;
  desc->in_frame_size = in->size;
  desc->out_frame_size = out->size;
  memset (desc->planes, 0, sizeof desc->planes);
  for (guint c = 0; c < format->n_components; c++) {
    AccelTransposePlane *plane = &desc->planes[format->plane[c]];
    AccelSampling sampling = get_sampling (in, format->plane[c]);
    guint sized_like = sampling ? 0 : c; /* 4:2:2 planes are measured in luma pixels */

    *plane = (AccelTransposePlane){
      { orientation, MAX (plane->desc.entry_bytes, (guint) format->pixel_stride[c]), sampling },
      GST_VIDEO_INFO_COMP_WIDTH (in, sized_like), GST_VIDEO_INFO_COMP_HEIGHT (in, sized_like),
      GST_VIDEO_INFO_COMP_WIDTH (out, sized_like), GST_VIDEO_INFO_COMP_HEIGHT (out, sized_like)
    };
    gst_accel_video_get_fill (in, format->plane[c], black, plane->desc.fill);
  }
}

/* Chroma that is cosited with the first pixel of its block is cosited with the last after a flip.
 * Caps cannot express that, and centered is the nearest siting. */
static GstVideoChromaSite
transform_chroma_site (const GstVideoInfo *info, AccelTurn orientation)
{
  gboolean left = (info->chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0;
  gboolean top = (info->chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
  gboolean averaged = orientation.transpose && info->finfo->h_sub[1] == 0;
  GstVideoChromaSite site = 0;

  if (info->chroma_site == GST_VIDEO_CHROMA_SITE_UNKNOWN ||
      (!orientation.transpose && !orientation.flip_x && !orientation.flip_y))
    return info->chroma_site;
  if ((orientation.transpose ? top : left) && !orientation.flip_x && !averaged)
    site |= GST_VIDEO_CHROMA_SITE_H_COSITED;
  if ((orientation.transpose ? left : top) && !orientation.flip_y && !averaged)
    site |= GST_VIDEO_CHROMA_SITE_V_COSITED;
  return site ? site : GST_VIDEO_CHROMA_SITE_NONE;
}

/* Flips the interval at @start within @size pixels, and clips it to the first @output_size. */
static gboolean
map_interval (double *start, double *length, gboolean flip, guint size, guint output_size)
{
  double begin = flip ? size - *start - *length : *start;
  double end = MIN (begin + *length, MIN (size, output_size));

  *start = MAX (begin, 0);
  *length = end - *start;
  return *length > 0;
}

static gboolean
gst_gpu_transpose_map_region (const AccelOp *op, GstAccelRegion *region)
{
  const AccelTransposePlane *luma = accel_transpose_op_get_desc (op)->planes;
  AccelTurn orientation = luma->desc.turn;

  if (orientation.transpose)
    *region = (GstAccelRegion){ region->y, region->x, region->height, region->width };
  return map_interval (&region->x, &region->width, orientation.flip_x,
             orientation.transpose ? luma->in_height : luma->in_width, luma->out_width) &&
      map_interval (&region->y, &region->height, orientation.flip_y,
          orientation.transpose ? luma->in_width : luma->in_height, luma->out_height);
}

static void
describe_fields (GstAccelOutputInfo *output, const GstVideoInfo *in, AccelTurn orientation)
{
  GstVideoInfo *out = &output->stream.video;

  if (orientation.transpose) {
    out->interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
    GST_VIDEO_INFO_FIELD_ORDER (out) = GST_VIDEO_FIELD_ORDER_UNKNOWN;
  } else if (orientation.flip_y && in->height % 2 == 0) {
    /* Row y moves to height - 1 - y, which keeps its parity if the height is odd. */
    gst_accel_output_info_swap_fields (output);
  }
}

static void
describe_video (GstAccelOutputInfo *output, const GstVideoInfo *in, AccelTurn orientation)
{
  GstVideoInfo *out = &output->stream.video;

  out->chroma_site = transform_chroma_site (in, orientation);
  if (orientation.transpose) {
    out->par_n = in->par_d;
    out->par_d = in->par_n;
  }
  if (GST_VIDEO_INFO_IS_INTERLACED (in))
    describe_fields (output, in, orientation);
  output->changes_geometry = orientation.transpose || orientation.flip_x || orientation.flip_y ||
      out->width != in->width || out->height != in->height;
  output->map_region = gst_gpu_transpose_map_region;
}

/* An axis of @length after a flip, and a crop or pad to @output_length. A wrapped axis becomes
 * unknown after either. */
static GstAccelAxis
transform_axis (GstAccelAxis axis, gint length, gboolean flip, gint output_length)
{
  if (axis.wraps && (flip || output_length != length))
    return (GstAccelAxis){ 0 };
  if (flip)
    return (GstAccelAxis){ axis.unit, axis.start + (length - 1) * axis.step, -axis.step, FALSE };
  return axis;
}

static void
describe_arrays (
    GstAccelStreamInfo *out, const GstAccelStreamInfo *in, guint rows, AccelTurn orientation)
{
  GstAccelAxis x = in->x, y = rows > 1 ? (GstAccelAxis){ 0 } : in->y;
  gint width = in->width, height = in->height * (gint) rows;

  if (rows > 1 && in->height == 1 && in->rate > 0)
    y = (GstAccelAxis){ .unit = GST_ACCEL_AXIS_UNIT_SECONDS, .step = 1 / in->rate };
  out->x = transform_axis (orientation.transpose ? y : x, orientation.transpose ? height : width,
      orientation.flip_x, out->width);
  out->y = transform_axis (orientation.transpose ? x : y, orientation.transpose ? width : height,
      orientation.flip_y, out->height);
  out->rate = in->rate / rows;
  out->spectrum.origin = GST_ACCEL_MEDIA_NONE;
}

static gboolean
check_properties (const GstGpuTransposeProperties *properties, GstVideoOrientationMethod method,
    GstAccelMediaType media_type, GError **error)
{
  if (method >= G_N_ELEMENTS (orientations))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Unsupported video-direction=custom: set video-direction to a rotation, a flip or auto");
  if (properties->rows > 1 && media_type != GST_ACCEL_MEDIA_ARRAY)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "rows=%u needs array input: put gpufft or dspconvert first, or set rows=1",
        properties->rows);
  if (media_type == GST_ACCEL_MEDIA_AUDIO &&
      (method != GST_VIDEO_ORIENTATION_UL_LR || properties->width || properties->height))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Unsupported video-direction=%s, width=%u, height=%u for audio, which only changes its "
        "layout: leave all three unset",
        gst_accel_enum_get_nick (GST_TYPE_VIDEO_ORIENTATION_METHOD, properties->direction),
        properties->width, properties->height);
  return TRUE;
}

AccelOp *
gst_gpu_transpose_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const GstGpuTransposeProperties *properties = request->properties;
  const GstAccelStreamInfo *in = request->inputs;
  GstAccelStreamInfo *out = &output->stream;
  GstVideoOrientationMethod method = properties->direction == GST_VIDEO_ORIENTATION_AUTO
      ? properties->tag_direction
      : properties->direction;

  if (!check_properties (properties, method, in->media_type, error))
    return NULL;

  AccelTurn orientation = orientations[method];
  guint bytes = accel_format_info (in->format)->bytes;
  double stacked_height = (double) in->height * properties->rows;
  double width = orientation.transpose ? stacked_height : in->width;
  double height = orientation.transpose ? in->width : stacked_height;
  width = properties->width ? properties->width : width;
  height = properties->height ? properties->height : height;
  if (MAX (width * height, stacked_height * in->width) * in->channels * bytes >
      GST_ACCEL_MAX_FRAME_SIZE) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "A frame with rows=%u, width=%.0f, height=%.0f exceeds the maximum of 2 GiB: lower rows, "
        "width or height",
        properties->rows, width, height);
    return NULL;
  }
  if (!gst_accel_stream_info_resize (out, (gsize) width, (gsize) height, error))
    return NULL;

  AccelTransposeOpDesc desc = { ACCEL_TRANSPOSE_ARRAYS, in->format, in->channels, properties->rows,
    1, { { { orientation, bytes }, in->width, in->height, out->width, out->height } } };
  if (in->media_type == GST_ACCEL_MEDIA_VIDEO) {
    desc.mode = ACCEL_TRANSPOSE_VIDEO;
    describe_planes (&desc, &in->video, &out->video, orientation);
    describe_video (output, &in->video, orientation);
  } else if (in->media_type == GST_ACCEL_MEDIA_AUDIO) {
    desc.mode = in->planar ? ACCEL_TRANSPOSE_INTERLEAVE : ACCEL_TRANSPOSE_DEINTERLEAVE;
    out->planar = !in->planar;
  } else {
    describe_arrays (out, in, properties->rows, orientation);
  }
  return accel_transpose_op_new (&desc);
}

/* Sets the width and height of @to, the opposite pad's structure, where @from determines them. */
static void
transform_size (GstStructure *to, const GstStructure *from,
    const GstGpuTransposeProperties *properties, GstPadDirection direction)
{
  static const char *const names[] = { "width", "height" };
  const guint sizes[] = { properties->width, properties->height };
  gboolean is_known = properties->direction < G_N_ELEMENTS (orientations);

  gst_structure_remove_fields (to, "width", "height", NULL);
  for (guint out = 0; out < G_N_ELEMENTS (names); out++) {
    guint in = is_known && orientations[properties->direction].transpose ? 1 - out : out;
    /* An array's height is optional in caps, and is multiplied by rows. */
    gboolean is_copied =
        is_known && !sizes[out] && (in == 0 || gst_structure_has_name (from, "video/x-raw"));

    if (direction == GST_PAD_SINK && sizes[out])
      gst_structure_set (to, names[out], G_TYPE_INT, sizes[out], NULL);
    else if (is_copied && direction == GST_PAD_SINK)
      gst_accel_copy_caps_field (to, names[out], from, names[in]);
    else if (is_copied)
      gst_accel_copy_caps_field (to, names[in], from, names[out]);
  }
}

/* Updates or removes the fields other than the size that @method can change. */
static void
transform_video_fields (GstStructure *structure, GstVideoOrientationMethod method)
{
  gboolean is_known = method < G_N_ELEMENTS (orientations);
  gint par_n = 0, par_d = 0;

  gst_structure_remove_fields (structure, "chroma-site", "field-order", NULL);
  if (is_known && !orientations[method].transpose)
    return;
  gst_structure_get_fraction (structure, "pixel-aspect-ratio", &par_n, &par_d);
  gst_structure_remove_fields (structure, "pixel-aspect-ratio", "interlace-mode", NULL);
  if (is_known && par_n > 0)
    gst_structure_set (structure, "pixel-aspect-ratio", GST_TYPE_FRACTION, par_d, par_n, NULL);
}

GstCaps *
gst_gpu_transpose_transform_caps (gconstpointer snapshot, GstPadDirection direction, GstCaps *caps)
{
  const GstGpuTransposeProperties *properties = snapshot;
  GstCaps *result = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *from = gst_caps_get_structure (caps, i);
    gboolean is_array = gst_structure_has_name (from, "application/x-array");
    GstStructure *to =
        is_array ? gst_structure_new_empty ("application/x-array") : gst_structure_copy (from);
    const char *layout = gst_structure_get_string (from, "layout");

    if (is_array) {
      gst_accel_copy_caps_field (to, "format", from, "format");
      gst_accel_copy_caps_field (to, "channels", from, "channels");
    } else if (gst_structure_has_name (from, "video/x-raw")) {
      transform_video_fields (to, properties->direction);
    } else if (layout) {
      gst_structure_set (to, "layout", G_TYPE_STRING,
          g_str_equal (layout, "interleaved") ? "non-interleaved" : "interleaved", NULL);
    }
    if (!gst_structure_has_name (from, "audio/x-raw"))
      transform_size (to, from, properties, direction);
    result = gst_caps_merge_structure (result, to);
  }
  return result;
}
