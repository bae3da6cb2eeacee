/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelvideo.h"

#include <math.h>
#include <string.h>

/* The luma weights of BT.709, for caps without a color matrix. */
#define DEFAULT_KR 0.2126
#define DEFAULT_KB 0.0722

gboolean
gst_accel_stream_info_resize (GstAccelStreamInfo *stream, gsize width, gsize height, GError **error)
{
  gboolean is_video = stream->media_type == GST_ACCEL_MEDIA_VIDEO;
  double frame_size = (double) width * (double) height * stream->channels *
      accel_format_info (stream->format)->bytes;
  GstVideoInfo resized = { 0 };

  if (frame_size > GST_ACCEL_MAX_FRAME_SIZE ||
      (is_video &&
          !gst_video_info_set_format (
              &resized, GST_VIDEO_INFO_FORMAT (&stream->video), width, height)) ||
      resized.size > GST_ACCEL_MAX_FRAME_SIZE)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "An output frame of %zux%zu exceeds the maximum of 2 GiB: reduce its width or height",
        width, height);
  stream->width = (gint) width;
  stream->height = (gint) height;
  if (!is_video)
    return TRUE;
  stream->video.width = resized.width;
  stream->video.height = resized.height;
  stream->video.size = resized.size;
  memcpy (stream->video.stride, resized.stride, sizeof resized.stride);
  memcpy (stream->video.offset, resized.offset, sizeof resized.offset);
  return TRUE;
}

AccelMatrix
gst_accel_video_get_plane (const AccelChunk *chunk, const GstVideoInfo *info, guint c)
{
  guint plane = GST_VIDEO_INFO_COMP_PLANE (info, c);

  return (AccelMatrix){ chunk->planes[plane], GST_VIDEO_INFO_COMP_WIDTH (info, c),
    GST_VIDEO_INFO_COMP_HEIGHT (info, c), chunk->strides[plane],
    chunk->n_frames > 1 ? info->size : 0 };
}

void
gst_accel_video_get_matrices (const GstVideoInfo *info, float to_rgb[3][4], float from_rgb[3][4])
{
  gint offsets[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];
  gboolean is_rgb = GST_VIDEO_INFO_IS_RGB (info);
  double kr = 0, kb = 0;

  if (!gst_video_color_matrix_get_Kr_Kb (info->colorimetry.matrix, &kr, &kb)) {
    kr = DEFAULT_KR;
    kb = DEFAULT_KB;
  }

  const double kg = 1 - kr - kb, cb = 2 * (1 - kb), cr = 2 * (1 - kr);
  const double to[3][3] = { { 1, 0, cr }, { 1, -cb * kb / kg, -cr * kr / kg }, { 1, cb, 0 } };
  const double from[3][3] = { { kr, kg, kb }, { -kr / cb, -kg / cb, 0.5 },
    { 0.5, -kg / cr, -kb / cr } };
  gst_video_color_range_offsets (info->colorimetry.range, info->finfo, offsets, scales);
  memset (to_rgb, 0, sizeof (float[3][4]));
  memset (from_rgb, 0, sizeof (float[3][4]));
  for (guint c = 0; c < MIN (GST_VIDEO_INFO_N_COMPONENTS (info), 3); c++) {
    for (guint i = 0; i < 3; i++) {
      double weight = (is_rgb ? i == c : to[i][c]) / scales[c];

      to_rgb[i][c] = (float) weight;
      to_rgb[i][3] -= (float) (weight * offsets[c]);
      from_rgb[c][i] = (float) ((is_rgb ? i == c : from[c][i]) * scales[c]);
    }
    from_rgb[c][3] = (float) offsets[c];
  }
}

void
gst_accel_video_get_code_values (
    const GstVideoInfo *info, guint32 argb, double code_values[GST_VIDEO_MAX_COMPONENTS])
{
  float unused[3][4], from_rgb[3][4];

  gst_accel_video_get_matrices (info, unused, from_rgb);
  for (guint c = 0; c < 3; c++) {
    code_values[c] = from_rgb[c][3];
    for (guint i = 0; i < 3; i++)
      code_values[c] += from_rgb[c][i] * (double) (argb >> (16 - 8 * i) & G_MAXUINT8) / G_MAXUINT8;
  }
  code_values[GST_VIDEO_COMP_A] = argb >> 24;
}

void
gst_accel_video_get_fill (const GstVideoInfo *info, guint plane,
    const double code_values[GST_VIDEO_MAX_COMPONENTS], guint8 fill[GST_ACCEL_FILL_BYTES])
{
  const GstVideoFormatInfo *format = info->finfo;

  memset (fill, 0, GST_ACCEL_FILL_BYTES);
  for (guint c = 0; c < format->n_components; c++) {
    guint value = lround (CLAMP (code_values[c], 0, (1 << format->depth[c]) - 1))
        << format->shift[c];

    for (guint offset = gst_accel_video_get_component_offset (format, c);
         format->plane[c] == plane && offset < GST_ACCEL_FILL_BYTES;
         offset += format->pixel_stride[c]) {
      if (format->depth[c] <= 8)
        fill[offset] = value;
      else if (GST_VIDEO_FORMAT_INFO_IS_LE (format))
        GST_WRITE_UINT16_LE (fill + offset, value);
      else
        GST_WRITE_UINT16_BE (fill + offset, value);
    }
  }
}

GstVideoRegionOfInterestMeta *
gst_accel_buffer_add_region (
    GstBuffer *buffer, const GstVideoRegionOfInterestMeta *meta, const GstAccelRegion *region)
{
  glong x = lround (region->x), y = lround (region->y);
  GstVideoRegionOfInterestMeta *copy =
      gst_buffer_add_video_region_of_interest_meta_id (buffer, meta->roi_type, x, y,
          lround (region->x + region->width) - x, lround (region->y + region->height) - y);

  copy->id = meta->id;
  copy->parent_id = meta->parent_id;
  for (const GList *param = meta->params; param; param = param->next)
    gst_video_region_of_interest_meta_add_param (copy, gst_structure_copy (param->data));
  return copy;
}

static gboolean
is_progressive_video (const GstAccelStreamInfo *stream)
{
  return stream->media_type == GST_ACCEL_MEDIA_VIDEO &&
      !GST_VIDEO_INFO_IS_INTERLACED (&stream->video);
}

guint
gst_accel_get_obsolete_flags (const GstAccelStreamInfo *input, const GstAccelStreamInfo *output)
{
  return is_progressive_video (output) && !is_progressive_video (input)
      ? GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF |
          GST_VIDEO_BUFFER_FLAG_ONEFIELD
      : 0;
}

static void
clear_tff_flag (const AccelOp *op, GstBuffer *output, gsize first, gsize n_frames)
{
  GST_BUFFER_FLAG_UNSET (output, GST_VIDEO_BUFFER_FLAG_TFF);
}

static void
toggle_tff_flag (const AccelOp *op, GstBuffer *output, gsize first, gsize n_frames)
{
  GST_BUFFER_FLAGS (output) ^= GST_VIDEO_BUFFER_FLAG_TFF;
}

/* In a mixed stream, progressive frames have no field order. */
static void
toggle_tff_flag_if_interlaced (const AccelOp *op, GstBuffer *output, gsize first, gsize n_frames)
{
  if (GST_BUFFER_FLAG_IS_SET (output, GST_VIDEO_BUFFER_FLAG_INTERLACED))
    toggle_tff_flag (op, output, first, n_frames);
}

void
gst_accel_output_info_swap_fields (GstAccelOutputInfo *output)
{
  GstVideoInfo *info = &output->stream.video;

  output->write_metas = info->interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED
      ? toggle_tff_flag_if_interlaced
      : toggle_tff_flag;
  if (GST_VIDEO_INFO_FIELD_ORDER (info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST) {
    GST_VIDEO_INFO_FIELD_ORDER (info) = GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
    output->write_metas = clear_tff_flag; /* these caps make the flag optional on the input */
  } else if (GST_VIDEO_INFO_FIELD_ORDER (info) == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST) {
    GST_VIDEO_INFO_FIELD_ORDER (info) = GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  }
}
