/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccellayoutconverter.h"

enum {
  AXIS_COMPONENT, /* of a complex value */
  AXIS_X,
  AXIS_Y,
  AXIS_CHANNEL,
  AXIS_FRAME
};

/* The values of one frame. Only video has more than one plane or row. */
typedef struct {
  guint n_planes;
  gsize rows[ACCEL_MAX_PLANES], columns[ACCEL_MAX_PLANES], n_values;
} PlaneLayout;

struct GstAccelLayoutConverter {
  AccelClient *client;
  GstAccelStreamInfo from, to;
  AccelConvertDesc desc;
  AccelConvert *values;
  /* Fill in the imaginary components or silence, chroma and alpha that the input lacks. */
  AccelConvert *zero, *neutral, *opaque;

  PlaneLayout layout; /* set if both sides have the same planes */
  gboolean is_output;
  AccelBuffer *staging; /* the packed frames, unless the chunk itself holds them */
  AccelChunk packed;
};

static gint
count_components (const GstAccelStreamInfo *stream)
{
  return (gint) accel_format_info (stream->format)->parts;
}

static gsize
get_value_size (const GstAccelStreamInfo *stream)
{
  return accel_format_info (stream->format)->bytes / count_components (stream);
}

static gboolean
is_video (const GstAccelStreamInfo *stream)
{
  return stream->media_type == GST_ACCEL_MEDIA_VIDEO;
}

/* Includes the padding byte of formats such as RGBx, which is written like alpha. */
static gint
count_written_components (const GstVideoInfo *info)
{
  return GST_VIDEO_INFO_IS_RGB (info) ? GST_VIDEO_INFO_COMP_PSTRIDE (info, 0)
                                      : (gint) GST_VIDEO_INFO_N_COMPONENTS (info);
}

static PlaneLayout
get_plane_layout (const GstAccelStreamInfo *stream)
{
  const GstVideoInfo *info = &stream->video;
  gsize value_size = get_value_size (stream);
  PlaneLayout layout = { 1, { 1 }, { gst_accel_stream_info_get_frame_size (stream) / value_size } };

  for (guint c = 0; is_video (stream) && c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
    guint plane = GST_VIDEO_INFO_COMP_PLANE (info, c);

    layout.n_planes = GST_VIDEO_INFO_N_PLANES (info);
    layout.rows[plane] = GST_VIDEO_INFO_COMP_HEIGHT (info, c);
    layout.columns[plane] = (gsize) GST_VIDEO_INFO_COMP_WIDTH (info, c) *
        GST_VIDEO_INFO_COMP_PSTRIDE (info, c) / value_size;
  }
  for (guint p = 0; p < layout.n_planes; p++)
    layout.n_values += layout.rows[p] * layout.columns[p];
  return layout;
}

gboolean
gst_accel_layout_converter_check (
    const GstAccelStreamInfo *from, const GstAccelStreamInfo *to, GError **error)
{
  const GstAccelStreamInfo *video = is_video (from) ? from : to,
                           *other = is_video (from) ? to : from;
  gint n_input = from->channels * count_components (from),
       n_output = to->channels * count_components (to);

  if (!is_video (video))
    return n_input == n_output || (from->channels == to->channels && n_output > n_input) ||
        accel_fail (error, ACCEL_ERROR_INVALID,
            "Cannot convert channels=%d of %s to channels=%d of %s: a complex channel is two real "
            "ones, and channels are not mixed; select of dspconvert picks channels",
            from->channels, accel_format_info (from->format)->name, to->channels,
            accel_format_info (to->format)->name);
  if (other->media_type != GST_ACCEL_MEDIA_ARRAY)
    return gst_accel_stream_info_is_equal (from, to) ||
        accel_fail (error, ACCEL_ERROR_INVALID,
            "%s video converts only to and from arrays: convert by way of application/x-array, or "
            "use videoconvert",
            GST_VIDEO_INFO_NAME (&video->video));
  if (count_components (from) == 2)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Cannot convert complex format=%s to video: set output to magnitude or db on gpufft",
        accel_format_info (from->format)->name);

  gint components = (gint) GST_VIDEO_INFO_N_COMPONENTS (&video->video);
  gboolean gray = other->channels == 1 && (video == to || !GST_VIDEO_INFO_IS_RGB (&video->video));
  return gray || other->channels == components || (other->channels == 3 && components == 4) ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "%s video has %d components, and the arrays have channels=%d: make them equal",
          GST_VIDEO_INFO_NAME (&video->video), components, other->channels);
}

static AccelConvertDesc
get_convert_desc (const GstAccelStreamInfo *from, const GstAccelStreamInfo *to)
{
  /* U8 audio and U8 arrays have the same format name, so they keep their bytes. */
  gboolean same_name =
      g_str_equal (accel_format_info (from->format)->name, accel_format_info (to->format)->name);

  return (AccelConvertDesc){ same_name ? to->format : from->format, to->format,
    .swap_from = gst_accel_stream_info_is_swapped (from),
    .swap_to = gst_accel_stream_info_is_swapped (to) };
}

static gboolean
copies_bits (AccelConvertDesc desc)
{
  return accel_formats_match (desc.from, desc.to) && !desc.swap_from && !desc.swap_to;
}

static gboolean
lacks_imaginary_component (const GstAccelStreamInfo *from, const GstAccelStreamInfo *to)
{
  return count_components (to) == 2 &&
      (is_video (from) || (count_components (from) == 1 && from->channels == to->channels));
}

static gboolean
has_channel_planes (const GstAccelStreamInfo *stream)
{
  return stream->channels > 1 && (stream->planar || stream->height * stream->width > 1);
}

gboolean
gst_accel_layout_is_zero_copy (const GstAccelStreamInfo *from, const GstAccelStreamInfo *to)
{
  const GstAccelStreamInfo *video = is_video (from) ? from : to;

  if (!copies_bits (get_convert_desc (from, to)) || lacks_imaginary_component (from, to))
    return FALSE;
  if (is_video (video))
    return GST_VIDEO_INFO_IS_GRAY (&video->video) &&
        gst_accel_stream_info_get_frame_size (from) == gst_accel_stream_info_get_frame_size (to);
  if (has_channel_planes (from) || has_channel_planes (to))
    return from->media_type == to->media_type && from->planar == to->planar &&
        count_components (from) == count_components (to);
  return TRUE;
}

static gboolean
create_fill_plan (GstAccelLayoutConverter *self, AccelConvert **plan, double value, GError **error)
{
  AccelConvertDesc desc = { self->to.format, self->to.format, .swap_to = self->desc.swap_to,
    .fill = TRUE, .value = (float) value };

  *plan = accel_convert_new (self->client, &desc, error);
  return *plan != NULL;
}

static gboolean
create_plans (GstAccelLayoutConverter *self, GError **error)
{
  const GstAccelStreamInfo *from = &self->from, *to = &self->to;
  const AccelFormatInfo *format = accel_format_info (to->format);

  self->values = accel_convert_new (self->client, &self->desc, error);
  if (!self->values)
    return FALSE;
  if (!is_video (to))
    return !lacks_imaginary_component (from, to) || create_fill_plan (self, &self->zero, 0, error);
  if (GST_VIDEO_INFO_IS_YUV (&to->video))
    return from->channels > 1 ||
        create_fill_plan (
            self, &self->neutral, 0.5 + 0.5 * (double) format->step / format->full_scale, error);
  return count_written_components (&to->video) < 4 || from->channels == 4 ||
      create_fill_plan (self, &self->opaque, 1, error);
}

GstAccelLayoutConverter *
gst_accel_layout_converter_new (AccelClient *client, const GstAccelStreamInfo *from,
    const GstAccelStreamInfo *to, GError **error)
{
  if (!gst_accel_layout_converter_check (from, to, error))
    return NULL;

  GstAccelLayoutConverter *self = g_new (GstAccelLayoutConverter, 1);
  *self = (GstAccelLayoutConverter){ client, *from, *to, get_convert_desc (from, to) };
  if (is_video (from) && is_video (to))
    self->layout = get_plane_layout (from);
  else if (!create_plans (self, error))
    g_clear_pointer (&self, gst_accel_layout_converter_free);
  return self;
}

void
gst_accel_layout_converter_free (GstAccelLayoutConverter *self)
{
  g_clear_pointer (&self->values, accel_convert_free);
  g_clear_pointer (&self->zero, accel_convert_free);
  g_clear_pointer (&self->neutral, accel_convert_free);
  g_clear_pointer (&self->opaque, accel_convert_free);
  g_clear_pointer (&self->staging, accel_buffer_unref);
  g_free (self);
}

/* For arrays, audio and IQ. A frame has @n_values in each channel. */
static AccelView
get_sample_view (const GstAccelStreamInfo *stream, const AccelChunk *chunk, gsize n_values)
{
  gsize bytes = accel_format_info (stream->format)->bytes;
  gsize plane_size = bytes * stream->height * stream->width,
        sample_stride = stream->planar ? bytes : bytes * stream->channels;

  if (stream->media_type == GST_ACCEL_MEDIA_ARRAY)
    return (AccelView){ chunk->planes[0],
      { get_value_size (stream), bytes, bytes * stream->width, plane_size,
          plane_size * stream->channels } };
  return (AccelView){ chunk->planes[0],
    { get_value_size (stream), sample_stride, 0, bytes * chunk->channel_stride,
        sample_stride * n_values } };
}

static gboolean
convert_samples (GstAccelLayoutConverter *self, const AccelChunk *from, const AccelChunk *to,
    gsize n_frames, gsize n_values, GError **error)
{
  AccelView in = get_sample_view (&self->from, from, n_values),
            out = get_sample_view (&self->to, to, n_values);
  gint components =
      self->zero ? 1 : MAX (count_components (&self->from), count_components (&self->to));
  gsize counts[] = { components, n_values, 1, MIN (self->from.channels, self->to.channels),
    n_frames };

  if (self->from.channels != self->to.channels) {
    gsize *paired = self->from.channels > self->to.channels ? in.strides : out.strides;

    paired[AXIS_COMPONENT] = paired[AXIS_CHANNEL];
    paired[AXIS_CHANNEL] *= 2;
  }
  if (!accel_convert_run (self->values, counts, &in, &out, error))
    return FALSE;
  if (!self->zero)
    return TRUE;
  out.span = accel_span_from (out.span, out.strides[AXIS_COMPONENT]);
  return accel_convert_run (self->zero, counts, NULL, &out, error);
}

static AccelView
get_component_view (const GstVideoInfo *info, const AccelChunk *chunk, gint c)
{
  gboolean is_padding = c >= (gint) GST_VIDEO_INFO_N_COMPONENTS (info);
  guint plane = GST_VIDEO_INFO_COMP_PLANE (info, is_padding ? 0 : c);
  /* The padding byte of four is at the end that is further from green. */
  gsize offset = !is_padding ? gst_accel_video_get_component_offset (info->finfo, c)
      : GST_VIDEO_INFO_COMP_POFFSET (info, 1) == 1 ? 3
                                                   : 0;

  return (AccelView){ accel_span_from (chunk->planes[plane], offset),
    { [AXIS_X] = GST_VIDEO_INFO_COMP_PSTRIDE (info, is_padding ? 0 : c),
        [AXIS_Y] = chunk->strides[plane],
        [AXIS_FRAME] = info->size } };
}

/* Converts between component @c and the array elements at (@dx, @dy) in each subsampling block. */
static gboolean
convert_component (GstAccelLayoutConverter *self, const AccelChunk *from, const AccelChunk *to,
    gsize n_frames, gint c, guint dx, guint dy, GError **error)
{
  gboolean reading = is_video (&self->from);
  const GstAccelStreamInfo *array = reading ? &self->to : &self->from;
  const GstVideoInfo *info = reading ? &self->from.video : &self->to.video;
  guint x_step = 1U << info->finfo->w_sub[c], y_step = 1U << info->finfo->h_sub[c];
  AccelView pixels = get_component_view (info, reading ? from : to, c),
            values = get_sample_view (array, reading ? to : from, 0);
  gsize counts[] = { 1, (info->width - dx + x_step - 1) / x_step,
    (info->height - dy + y_step - 1) / y_step, 1, n_frames };
  AccelConvert *plan = c == 3 && self->opaque ? self->opaque
      : c > 0 && self->neutral                ? self->neutral
                                              : self->values;

  if (counts[AXIS_X] == 0 || counts[AXIS_Y] == 0)
    return TRUE;
  values.span = accel_span_from (values.span,
      (c < array->channels ? c : 0) * values.strides[AXIS_CHANNEL] + dx * values.strides[AXIS_X] +
          dy * values.strides[AXIS_Y]);
  values.strides[AXIS_X] *= x_step;
  values.strides[AXIS_Y] *= y_step;
  return accel_convert_run (
      plan, counts, reading ? &pixels : &values, reading ? &values : &pixels, error);
}

static gboolean
read_video (GstAccelLayoutConverter *self, const AccelChunk *from, const AccelChunk *to,
    gsize n_frames, GError **error)
{
  const GstVideoFormatInfo *format = self->from.video.finfo;
  gsize size = n_frames * gst_accel_stream_info_get_frame_size (&self->to);

  if (self->zero && !accel_zero (self->client, accel_span_slice (to->planes[0], 0, size), error))
    return FALSE;
  for (gint c = 0; c < self->to.channels; c++)
    for (guint dy = 0; dy < 1U << format->h_sub[c]; dy++)
      for (guint dx = 0; dx < 1U << format->w_sub[c]; dx++)
        if (!convert_component (self, from, to, n_frames, c, dx, dy, error))
          return FALSE;
  return TRUE;
}

static AccelView
get_plane_view (const GstAccelStreamInfo *stream, const AccelChunk *chunk, guint plane)
{
  gsize size = get_value_size (stream);
  gsize frame_stride = stream->planar ? size : gst_accel_stream_info_get_frame_size (stream);

  return (AccelView){ chunk->planes[plane],
    { [AXIS_X] = stream->planar ? size * chunk->channel_stride : size,
        [AXIS_Y] = chunk->strides[plane],
        [AXIS_FRAME] = chunk->repeated ? 0 : frame_stride } };
}

/* Most streams with the same planes are used in place, so the plan is created on first use. */
static gboolean
convert_planes (GstAccelLayoutConverter *self, const AccelChunk *from, const AccelChunk *to,
    gsize n_frames, GError **error)
{
  if (!self->values)
    self->values = accel_convert_new (self->client, &self->desc, error);

  gboolean ok = self->values != NULL;
  for (guint p = 0; ok && p < self->layout.n_planes; p++) {
    AccelView in = get_plane_view (&self->from, from, p), out = get_plane_view (&self->to, to, p);
    gsize counts[] = { 1, self->layout.columns[p], self->layout.rows[p], 1, n_frames };

    ok = accel_convert_run (self->values, counts, &in, &out, error);
  }
  return ok;
}

gboolean
gst_accel_layout_converter_run (GstAccelLayoutConverter *self, const AccelChunk *from,
    const AccelChunk *to, gsize n_frames, gsize n_values, GError **error)
{
  if (self->layout.n_planes > 0)
    return convert_planes (self, from, to, n_frames, error);
  if (is_video (&self->from))
    return read_video (self, from, to, n_frames, error);
  if (!is_video (&self->to))
    return convert_samples (self, from, to, n_frames, n_values, error);
  for (gint c = 0; c < count_written_components (&self->to.video); c++)
    if (!convert_component (self, from, to, n_frames, c, 0, 0, error))
      return FALSE;
  return TRUE;
}

gsize
gst_accel_layout_count_packed_values (const GstAccelStreamInfo *stream)
{
  return get_plane_layout (stream).n_values;
}

GstAccelLayoutConverter *
gst_accel_layout_converter_new_packed (
    AccelClient *client, const GstAccelStreamInfo *stream, AccelFormat format, gboolean is_output)
{
  GstAccelLayoutConverter *self = g_new (GstAccelLayoutConverter, 1);
  GstAccelStreamInfo packed = gst_accel_stream_info_make (GST_ACCEL_MEDIA_ARRAY, format);
  PlaneLayout layout = get_plane_layout (stream);

  /* Raw values keep the bias and the scale of the stream's format. */
  if (format == accel_format_info (stream->format)->storage)
    packed.format = stream->format;
  packed.width = (gint) (layout.n_values / count_components (&packed));

  const GstAccelStreamInfo *from = is_output ? &packed : stream, *to = is_output ? stream : &packed;
  *self = (GstAccelLayoutConverter){ client, *from, *to, get_convert_desc (from, to),
    .layout = layout, .is_output = is_output };
  return self;
}

gboolean
gst_accel_layout_converter_map_packed (
    GstAccelLayoutConverter *self, const AccelChunk *chunk, AccelSpan *span, GError **error)
{
  const GstAccelStreamInfo *stream = self->is_output ? &self->to : &self->from;
  const PlaneLayout *layout = &self->layout;
  gsize value_size = get_value_size (self->is_output ? &self->from : &self->to);
  gsize n_values = chunk->n_frames * layout->n_values, offsets[ACCEL_MAX_PLANES + 1] = { 0 };
  gboolean silent = chunk->missing && gst_accel_media_type_is_signal (stream->media_type);
  gboolean in_place = !silent && (!chunk->repeated || chunk->n_frames == 1) &&
      copies_bits (self->desc) && (!stream->planar || stream->channels == 1);

  for (guint p = 0; p < layout->n_planes; p++) {
    self->packed.strides[p] = layout->columns[p] * value_size;
    offsets[p + 1] = offsets[p] + layout->rows[p] * self->packed.strides[p];
    in_place &= (!is_video (stream) || chunk->strides[p] == self->packed.strides[p]) &&
        chunk->planes[p].buffer == chunk->planes[0].buffer &&
        chunk->planes[p].offset == chunk->planes[0].offset + offsets[p];
  }
  g_clear_pointer (&self->staging, accel_buffer_unref);
  if (in_place) {
    *span = accel_span_slice (chunk->planes[0], 0, n_values * value_size);
    return TRUE;
  }
  self->staging = accel_buffer_new (self->client, n_values * value_size, error);
  if (!self->staging)
    return FALSE;
  *span = accel_buffer_span (self->staging);
  for (guint p = 0; p < layout->n_planes; p++)
    self->packed.planes[p] = accel_span_from (*span, offsets[p]);
  if (!silent)
    return self->is_output || convert_planes (self, chunk, &self->packed, chunk->n_frames, error);
  return (self->zero || create_fill_plan (self, &self->zero, 0, error)) &&
      accel_convert_run (self->zero, (gsize[]){ 1, n_values, 1, 1, 1 }, NULL,
          &(AccelView){ *span, { [AXIS_X] = value_size } }, error);
}

gboolean
gst_accel_layout_converter_unpack (
    GstAccelLayoutConverter *self, const AccelChunk *chunk, GError **error)
{
  /* Row padding is cleared, so that it exposes nothing of an earlier buffer. */
  return !self->staging ||
      ((!is_video (&self->to) || accel_zero (self->client, chunk->planes[0], error)) &&
          convert_planes (self, &self->packed, chunk, chunk->n_frames, error));
}
