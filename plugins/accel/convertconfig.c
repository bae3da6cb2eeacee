/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/convertconfig.h"

#include <math.h>

#define DEFAULT_FRAME_RATE 25

static gboolean
is_complex (AccelFormat format)
{
  return accel_format_info (format)->parts == 2;
}

/* @value has the syntax of caps. */
static gboolean
allows_value (const GstStructure *allowed, const char *field, const char *value)
{
  g_autofree char *text =
      g_strdup_printf ("%s, %s=%s", gst_structure_get_name (allowed), field, value);
  g_autoptr (GstStructure) requested = gst_structure_from_string (text, NULL);

  return gst_structure_can_intersect (requested, allowed);
}

/* The allowed value of @field that is nearest to @requested. */
static gint
get_nearest_int (const GstStructure *allowed, const char *field, gint requested)
{
  g_autoptr (GstStructure) copy = gst_structure_copy (allowed);

  if (gst_structure_has_field (copy, field))
    gst_structure_fixate_field_nearest_int (copy, field, requested);
  gst_structure_get_int (copy, field, &requested);
  return requested;
}

/* Prefers the same complexity, then the same name, then the same bits, then the least loss. */
static gboolean
select_format (const GstAccelStreamInfo *in, const GstStructure *allowed, GstAccelStreamInfo *out)
{
  static const AccelFormat fallbacks[] = { ACCEL_FORMAT_F32, ACCEL_FORMAT_CF32, ACCEL_FORMAT_F64,
    ACCEL_FORMAT_S32, ACCEL_FORMAT_U32, ACCEL_FORMAT_S24, ACCEL_FORMAT_S16, ACCEL_FORMAT_CS16,
    ACCEL_FORMAT_U16, ACCEL_FORMAT_S8, ACCEL_FORMAT_CS8, ACCEL_FORMAT_U8, ACCEL_FORMAT_CU8 };
  gboolean prefers_complex = out->media_type == GST_ACCEL_MEDIA_IQ ||
      (out->media_type == GST_ACCEL_MEDIA_ARRAY && is_complex (in->format));
  const char *input_name =
      accel_format_info (in->format == ACCEL_FORMAT_U10_HIGH ? ACCEL_FORMAT_U16 : in->format)->name;
  gint best = -1;

  for (gint i = G_N_ELEMENTS (fallbacks) - 1; i >= 0; i--) {
    const char *name = accel_format_info (fallbacks[i])->name;
    g_autofree char *caps_name =
        out->media_type == GST_ACCEL_MEDIA_AUDIO && accel_format_info (fallbacks[i])->bytes > 1
        ? g_strconcat (name, GST_AUDIO_NE (), NULL)
        : g_strdup (name);
    gint score = 4 * (is_complex (fallbacks[i]) == prefers_complex) +
        2 * g_str_equal (name, input_name) + accel_formats_match (fallbacks[i], in->format);

    if (score >= best && allows_value (allowed, "format", caps_name) &&
        gst_accel_format_parse (out->media_type, name, &out->format, NULL))
      best = score;
  }
  return best >= 0;
}

static void
select_channels (const GstAccelStreamInfo *in, const GstStructure *allowed, GstAccelStreamInfo *out)
{
  gint channels = in->media_type == GST_ACCEL_MEDIA_VIDEO
      ? (gint) GST_VIDEO_INFO_N_COMPONENTS (&in->video)
      : in->channels;

  if (is_complex (in->format) && !is_complex (out->format))
    channels *= 2;
  else if (out->media_type == GST_ACCEL_MEDIA_IQ && !is_complex (in->format) && channels % 2 == 0)
    channels /= 2;
  out->channels = get_nearest_int (allowed, "channels", channels);
  out->channel_mask = out->channels == in->channels ? in->channel_mask : 0;
  if (out->media_type != GST_ACCEL_MEDIA_AUDIO)
    return;
  out->planar = in->planar ? allows_value (allowed, "layout", "non-interleaved")
                           : !allows_value (allowed, "layout", "interleaved");
  if (!out->channel_mask)
    gst_structure_get (allowed, "channel-mask", GST_TYPE_BITMASK, &out->channel_mask, NULL);
}

static gboolean
select_signal (const GstAccelStreamInfo *in, const GstStructure *allowed, GstAccelStreamInfo *out,
    GError **error)
{
  gint integer_rate = 0;

  out->rate = in->rate * in->height * in->width;
  if (!(out->rate > 0) && gst_structure_get_int (allowed, "rate", &integer_rate) &&
      out->media_type == GST_ACCEL_MEDIA_AUDIO)
    out->rate = integer_rate;
  if (!(out->rate > 0) && !gst_structure_get_double (allowed, "rate", &out->rate))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "The arrays have no rate: set item-rate on their source, or a rate in a caps filter after "
        "dspconvert (a (double) for IQ)");
  if (out->media_type == GST_ACCEL_MEDIA_AUDIO)
    out->rate = CLAMP (round (out->rate), 1, G_MAXINT);
  /* The bins of a spectrum are not the signal that had this bandwidth. */
  if (in->quantity != GST_ACCEL_QUANTITY_NONE)
    out->bandwidth = 0;
  gst_structure_get_double (allowed, "center-frequency", &out->center_frequency);
  return TRUE;
}

static void
select_array (const GstAccelStreamInfo *in, const GstStructure *allowed, GstAccelStreamInfo *out)
{
  out->height = in->media_type == GST_ACCEL_MEDIA_VIDEO
      ? in->height
      : get_nearest_int (allowed, "height", in->height);
  out->width = in->media_type == GST_ACCEL_MEDIA_VIDEO
      ? in->width
      : get_nearest_int (allowed, "width", in->width);
  out->rate = in->rate;
  if (gst_accel_media_type_is_signal (in->media_type)) {
    out->rate /= (double) out->height * out->width;
    if (out->width > 1)
      out->x = (GstAccelAxis){ .unit = GST_ACCEL_AXIS_UNIT_SECONDS, .step = 1 / in->rate };
    if (out->height > 1)
      out->y = (GstAccelAxis){ .unit = GST_ACCEL_AXIS_UNIT_SECONDS, .step = out->width / in->rate };
  }
  if (!(out->rate > 0))
    gst_structure_get_double (allowed, "item-rate", &out->rate);
}

/* Color channels are RGB, unless downstream allows only one format. */
static gboolean
select_video (const GstAccelStreamInfo *in, const GstStructure *allowed, GstAccelStreamInfo *out,
    GError **error)
{
  static const GstVideoFormat formats[] = {
    G_BYTE_ORDER == G_LITTLE_ENDIAN ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY16_BE,
    GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_RGBx,
    GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_xBGR, GST_VIDEO_FORMAT_RGBA,
    GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_ABGR
  };
  /* The first format that holds the channels: gray, color, or color with alpha. */
  guint first = in->channels == 4                  ? 8
      : in->channels > 1                           ? 2
      : accel_format_info (in->format)->bytes == 2 ? 0
                                                   : 1;
  g_autoptr (GstCaps) caps = gst_caps_new_full (gst_structure_copy (allowed), NULL);
  GstStructure *s = gst_caps_get_structure (caps, 0);
  gint numerator = DEFAULT_FRAME_RATE, denominator = 1;

  while (first < G_N_ELEMENTS (formats) &&
      !allows_value (allowed, "format", gst_video_format_to_string (formats[first])))
    first++;
  if (first < G_N_ELEMENTS (formats))
    gst_structure_set (
        s, "format", G_TYPE_STRING, gst_video_format_to_string (formats[first]), NULL);
  else if (in->channels > 1 && !gst_structure_get_string (s, "format"))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Arrays with channels=%d become RGB, which downstream does not accept: add videoconvert",
        in->channels);
  gst_structure_set (s, "width", G_TYPE_INT, in->width, "height", G_TYPE_INT, in->height, NULL);
  if (in->rate > 0) {
    gst_util_double_to_fraction (MIN (in->rate, G_MAXINT), &numerator, &denominator);
    gst_structure_set (s, "framerate", GST_TYPE_FRACTION, numerator, denominator, NULL);
  }
  gst_structure_fixate_field_nearest_fraction (s, "framerate", numerator, denominator);
  if (gst_structure_has_field (s, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction (s, "pixel-aspect-ratio", 1, 1);
  caps = gst_caps_fixate (caps);
  return gst_accel_stream_info_from_caps (out, caps, error);
}

GstAccelStreamInfo
convert_reshape_input (const GstAccelStreamInfo *input, const GstAccelStreamInfo *output)
{
  GstAccelStreamInfo view = *input;

  if (input->media_type == GST_ACCEL_MEDIA_ARRAY &&
      gst_accel_media_type_is_signal (output->media_type) && input->channels * input->height == 1 &&
      output->channels == input->width &&
      is_complex (input->format) == (output->media_type == GST_ACCEL_MEDIA_IQ)) {
    view.channels = input->width;
    view.width = 1;
  }
  return view;
}

static gboolean
select_for_structure (const GstAccelStreamInfo *in, const GstStructure *allowed,
    GstAccelStreamInfo *out, GError **error)
{
  GstAccelMediaType media_type = gst_accel_media_type_from_structure (allowed);

  *out = media_type == in->media_type ? *in : gst_accel_stream_info_make (media_type, 0);
  gst_accel_stream_info_copy_tuning (out, in);
  if (media_type == GST_ACCEL_MEDIA_VIDEO)
    return select_video (in, allowed, out, error);
  if (!select_format (in, allowed, out))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Downstream accepts no supported sample format of %s: add a converter such as audioconvert",
        gst_structure_get_name (allowed));
  select_channels (in, allowed, out);
  if (media_type != GST_ACCEL_MEDIA_ARRAY)
    return select_signal (in, allowed, out, error);
  select_array (in, allowed, out);
  return in->media_type != media_type || (out->height == in->height && out->width == in->width) ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Cannot convert arrays of width=%d, height=%d to width=%d, height=%d: crop or pad them "
          "with gputranspose",
          in->width, in->height, out->width, out->height);
}

static gboolean
is_allowed (const GstAccelStreamInfo *stream, GstCaps *allowed, GError **error)
{
  g_autoptr (GstCaps) caps = gst_accel_stream_info_to_caps (stream);
  g_autofree char *text = gst_accel_caps_to_message (caps);
  GstAccelStreamInfo checked;

  return gst_accel_stream_info_from_caps (&checked, caps, error) &&
      (gst_caps_can_intersect (caps, allowed) ||
          accel_fail (error, ACCEL_ERROR_INVALID,
              "Downstream does not accept %s, and dspconvert changes neither rates nor sizes",
              text));
}

gboolean
convert_select_output (
    const GstAccelStreamInfo *input, GstCaps *allowed, GstAccelStreamInfo *output, GError **error)
{
  g_autoptr (GError) first_error = NULL;

  *output = *input;
  if (is_allowed (output, allowed, NULL))
    return TRUE;

  /* The input's media type comes first, then the others in downstream's order. */
  for (int same_type = TRUE; same_type >= FALSE; same_type--) {
    for (guint i = 0; i < gst_caps_get_size (allowed); i++) {
      const GstStructure *s = gst_caps_get_structure (allowed, i);
      GError **error_target = first_error ? NULL : &first_error;
      GstAccelStreamInfo requested =
          gst_accel_stream_info_make (gst_accel_media_type_from_structure (s), 0);

      gst_structure_get_int (s, "channels", &requested.channels);

      GstAccelStreamInfo view = convert_reshape_input (input, &requested);
      if ((requested.media_type == input->media_type) == same_type &&
          select_for_structure (&view, s, output, error_target) &&
          gst_accel_layout_converter_check (&view, output, error_target) &&
          is_allowed (output, allowed, error_target))
        return TRUE;
    }
  }
  return accel_fail (error, ACCEL_ERROR_INVALID, "%s",
      first_error ? first_error->message
                  : "Downstream accepts none of audio, IQ, raw video and arrays");
}
