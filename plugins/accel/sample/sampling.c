/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/sample/sampling.h"

/* clang-format off */
static GST_ACCEL_DEFINE_ENUM (interpolation_get_type, "GstDlutInterpolation",
    { ACCEL_FRACTION_LINEAR, "Linear, bilinear or tetrahedral", "linear" },
    { ACCEL_FRACTION_ROUND, "The nearest entry", "round" },
    { ACCEL_FRACTION_TRUNCATE, "The entry at or below the position", "truncate" });

static GST_ACCEL_DEFINE_ENUM (border_get_type, "GstDlutBorder",
    { BORDER_AUTO, "The operation's default", "auto" },
    { ACCEL_BORDER_CONSTANT, "Output border-value or border-color", "constant" },
    { ACCEL_BORDER_KEEP, "Pass the input through", "keep" },
    { ACCEL_BORDER_CLAMP, "Use the nearest entry", "clamp" },
    { ACCEL_BORDER_WRAP, "Wrap around to the opposite edge", "wrap" });
/* clang-format on */

#define OFFSET(member) (offset + G_STRUCT_OFFSET (SamplingProperties, member))

void
sampling_add_properties (GObjectClass *klass, gsize offset)
{
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;
  GstAccelPropertySpec specs[] = {
    { g_param_spec_enum ("interpolation", "Interpolation",
          "The result for a position between entries", interpolation_get_type (),
          ACCEL_FRACTION_LINEAR, flags),
        OFFSET (fraction) },
    { g_param_spec_enum ("border", "Border",
          "The result for a position out of range (auto = clamp for table and roi, else constant)",
          border_get_type (), BORDER_AUTO, flags),
        OFFSET (border) },
    { g_param_spec_enum ("border-y", "Vertical border", "The same for y (auto = as border)",
          border_get_type (), BORDER_AUTO, flags),
        OFFSET (border_y) },
    { g_param_spec_double ("border-value", "Border value",
          "The constant, as a raw value; a gray level for video (-inf = black, silence or zero)",
          -INFINITY, G_MAXDOUBLE, -INFINITY, flags),
        OFFSET (border_value) },
    { g_param_spec_uint ("border-color", "Border color", "The constant for video, as 0xAARRGGBB", 0,
          G_MAXUINT32, GST_ACCEL_BLACK, flags),
        OFFSET (border_color) },
    { g_param_spec_boolean (
          "transpose", "Transpose", "Swap the output's rows and columns", FALSE, flags),
        OFFSET (transpose) },
  };

  gst_accel_class_add_properties (klass, specs, G_N_ELEMENTS (specs), NULL);
}

void
sampling_add_index_properties (GObjectClass *klass, gsize offset)
{
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;
  GstAccelPropertySpec specs[] = {
    { g_param_spec_uint ("fraction-bits", "Fraction bits",
          "A position is (index + offset) / 2^fraction-bits", 0, ACCEL_SAMPLER_MAX_FRACTION_BITS, 0,
          flags),
        OFFSET (fraction_bits) },
    { g_param_spec_int ("offset-x", "Horizontal offset", "Added to each x index", G_MININT32,
          G_MAXINT32, 0, flags),
        OFFSET (offsets[0]) },
    { g_param_spec_int (
          "offset-y", "Vertical offset", "Added to each y index", G_MININT32, G_MAXINT32, 0, flags),
        OFFSET (offsets[1]) },
  };

  gst_accel_class_add_properties (klass, specs, G_N_ELEMENTS (specs), NULL);
}

AccelBorder
sampling_get_border (const SamplingProperties *self, guint axis, AccelBorder default_border)
{
  gint border = axis == 1 && self->border_y != BORDER_AUTO ? self->border_y : self->border;

  return border == BORDER_AUTO ? default_border : (AccelBorder) border;
}

void
sampling_get_border_code_values (const SamplingProperties *self, const GstVideoInfo *info,
    double code_values[GST_VIDEO_MAX_COMPONENTS])
{
  gboolean is_gray = isfinite (self->border_value);

  gst_accel_video_get_code_values (
      info, self->border_color & (is_gray ? GST_ACCEL_BLACK : G_MAXUINT32), code_values);
  for (guint c = 0; is_gray && c < (GST_VIDEO_INFO_IS_RGB (info) ? 3 : 1); c++)
    code_values[c] = self->border_value;
}

double
sampling_get_border_value (const SamplingProperties *self, const GstAccelStreamInfo *stream)
{
  const AccelFormatInfo *format = accel_format_info (stream->format);

  if (isfinite (self->border_value) || (stream->quantity == ACCEL_FFT_DB && format->most == 0))
    return self->border_value;
  return format->bias;
}

GstCaps *
sampling_transform_caps (GstPadDirection direction, GstCaps *caps, CapsChanges changes)
{
  static const char *const shape[] = { "channels", "height", "width" };
  GstCaps *result = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *from = gst_caps_get_structure (caps, i);
    GstAccelMediaType type = gst_accel_media_type_from_structure (from);
    gboolean is_array = type == GST_ACCEL_MEDIA_ARRAY, is_video = type == GST_ACCEL_MEDIA_VIDEO;
    GstStructure *to = is_array ? gst_structure_new_empty (gst_structure_get_name (from))
                                : gst_structure_copy (from);

    for (guint f = 0; is_array && f < G_N_ELEMENTS (shape); f++)
      gst_accel_copy_caps_field (to, shape[f], from, shape[f]);
    if (changes & CAPS_CHANGES_SIZE)
      gst_structure_remove_fields (to, "width", "height", "field-order", NULL);
    if (changes & CAPS_CHANGES_ASPECT)
      gst_structure_remove_field (to, "pixel-aspect-ratio");
    if (changes & CAPS_CHANGES_RATE)
      gst_structure_remove_field (to, "framerate");
    if (changes & CAPS_CHANGES_COLOR && is_video)
      gst_structure_remove_fields (to, "format", "colorimetry", "chroma-site", NULL);
    result = gst_caps_merge_structure (result, to);
    if ((is_array || is_video) &&
        changes &
            (is_video == (direction == GST_PAD_SINK) ? CAPS_VIDEO_TO_ARRAY : CAPS_ARRAY_TO_VIDEO))
      result = gst_caps_merge_structure (
          result, gst_structure_new_empty (is_video ? "application/x-array" : "video/x-raw"));
  }
  return result;
}
