/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gpufft
 * @title: gpufft
 *
 * Fourier transforms of audio, IQ, video and arrays, on the CPU or an OpenCL device. The inverse
 * restores the media type that the spectrum came from.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 audiotestsrc num-buffers=100 ! gpufft size=2048 hop=512 output=db \
 *   ! fakesink
 * ]|
 */
#include "gst/base/gstaccelbasetransform.h"
#include "plugins/accel/elements.h"
#include "plugins/accel/fftconfig.h"

#define GST_TYPE_GPU_FFT (gst_gpu_fft_get_type ())
G_DECLARE_FINAL_TYPE (GstGpuFft, gst_gpu_fft, GST, GPU_FFT, GstAccelBaseTransform)

struct _GstGpuFft {
  GstAccelBaseTransform parent;
  GstGpuFftProperties properties;
};

G_DEFINE_TYPE (GstGpuFft, gst_gpu_fft, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (gpufft, "gpufft", GST_RANK_NONE, GST_TYPE_GPU_FFT);

/* Sets @result to @value, which is a rate or a range or list of rates, as @type. It stays unset
 * if @value has no such form. */
static void
convert_rate (GValue *result, const GValue *value, GType type)
{
  if (GST_VALUE_HOLDS_LIST (value)) {
    g_value_init (result, GST_TYPE_LIST);
    for (guint i = 0; i < gst_value_list_get_size (value); i++) {
      GValue element = G_VALUE_INIT;

      convert_rate (&element, gst_value_list_get_value (value, i), type);
      if (!G_IS_VALUE (&element)) {
        g_value_unset (result);
        return;
      }
      gst_value_list_append_and_take_value (result, &element);
    }
  } else if (GST_VALUE_HOLDS_INT_RANGE (value) && gst_value_get_int_range_max (value) < G_MAXINT) {
    gst_value_set_double_range (g_value_init (result, GST_TYPE_DOUBLE_RANGE),
        gst_value_get_int_range_min (value), gst_value_get_int_range_max (value));
  } else if (GST_VALUE_HOLDS_DOUBLE_RANGE (value) && type == G_TYPE_INT) {
    gint min = (gint) CLAMP (gst_value_get_double_range_min (value), 1, G_MAXINT - 1);

    gst_value_set_int_range (g_value_init (result, GST_TYPE_INT_RANGE), min,
        (gint) CLAMP (gst_value_get_double_range_max (value), min + 1, G_MAXINT));
  } else if (GST_VALUE_HOLDS_DOUBLE_RANGE (value) && type == G_TYPE_DOUBLE) {
    gst_value_init_and_copy (result, value);
  } else if (g_value_type_transformable (G_VALUE_TYPE (value), type)) {
    g_value_transform (value, g_value_init (result, type));
  }
}

/* Returns a structure of @name with the constraints of @from that the transform preserves. One of
 * the two is an array. */
static GstStructure *
transform_structure (
    const GstGpuFftProperties *properties, const GstStructure *from, const char *name)
{
  GstStructure *to = gst_structure_new_empty (name);
  GstAccelMediaType from_type = gst_accel_media_type_from_structure (from);
  GstAccelMediaType to_type = gst_accel_media_type_from_structure (to);
  GstAccelMediaType type = from_type == GST_ACCEL_MEDIA_ARRAY ? to_type : from_type;
  gboolean is_video = type == GST_ACCEL_MEDIA_VIDEO, to_array = to_type == GST_ACCEL_MEDIA_ARRAY;
  const char *from_rate = "rate", *to_rate = "rate";
  GType rate_type = to_type == GST_ACCEL_MEDIA_AUDIO ? G_TYPE_INT : G_TYPE_DOUBLE;
  GValue rate = G_VALUE_INIT;

  if (!is_video)
    gst_accel_copy_caps_field (to, "channels", from, "channels");
  if (!gst_accel_media_type_is_signal (type)) {
    gst_accel_copy_caps_field (to, "height", from, "height");
    if (!properties->size_is_set)
      gst_accel_copy_caps_field (to, "width", from, "width");
    if (gst_gpu_fft_get_group_length (properties) != 1)
      return to;
    from_rate = is_video && to_array ? "framerate" : "item-rate";
    to_rate = to_array ? "item-rate" : "framerate";
    rate_type = to_array ? G_TYPE_DOUBLE : GST_TYPE_FRACTION;
  }
  if (gst_structure_has_field (from, from_rate))
    convert_rate (&rate, gst_structure_get_value (from, from_rate), rate_type);
  if (G_IS_VALUE (&rate))
    gst_structure_take_value (to, to_rate, &rate);
  return to;
}

/* The result does not depend on the direction property, which may be set after linking. */
static GstCaps *
gst_gpu_fft_transform_caps (gconstpointer properties, GstPadDirection direction, GstCaps *caps)
{
  static const char *const names[] = { "audio/x-raw", "application/x-iq", "application/x-array",
    "video/x-raw" };
  GstCaps *result = gst_caps_is_any (caps) ? gst_caps_new_any () : gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *from = gst_caps_get_structure (caps, i);

    for (guint n = 0; n < G_N_ELEMENTS (names); n++)
      if (gst_structure_has_name (from, "application/x-array") ||
          g_str_equal (names[n], "application/x-array"))
        result =
            gst_caps_merge_structure (result, transform_structure (properties, from, names[n]));
  }
  return result;
}

static void
gst_gpu_fft_init (GstGpuFft *self)
{
}

static void
gst_gpu_fft_class_init (GstGpuFftClass *klass)
{
  static const GstAccelElementDesc desc = { "gpufft", "Fourier transform",
    "Filter/Analyzer/Audio/Video", "Spectra of audio, IQ, video and arrays, and their inverse",
    GST_ACCEL_PROPERTIES (GstGpuFft), .create_op = gst_gpu_fft_create_op };
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;

#define OFFSET(member) G_STRUCT_OFFSET (GstGpuFft, properties.member)
  /* The range of size is unrestricted so that an invalid value is reported on the bus. */
  GstAccelPropertySpec specs[] = {
    { g_param_spec_uint ("size", "Size",
          "Points per transform, 2 to 16777216. If not set, arrays and video use their width", 0,
          G_MAXUINT, 1024, flags),
        OFFSET (size), OFFSET (size_is_set) },
    { g_param_spec_uint (
          "hop", "Hop", "Samples from one frame to the next (0 = size)", 0, G_MAXINT, 0, flags),
        OFFSET (hop) },
    { g_param_spec_uint ("taps-per-bin", "Taps per bin",
          "Above 1, a polyphase filter bank with frames of this many times the size", 1, 1024, 1,
          flags),
        OFFSET (taps_per_bin) },
    { g_param_spec_enum ("direction", "Direction", "Direction of the transform",
          gst_accel_direction_get_type (), ACCEL_FFT_FORWARD, flags),
        OFFSET (direction) },
    { g_param_spec_uint ("dimensions", "Dimensions",
          "1 transforms each row, 2 each matrix (0 = 2 for video, else 1)", 0, 2, 0, flags),
        OFFSET (dimensions) },
    { g_param_spec_enum ("output", "Output", "Quantity to output for each bin",
          gst_accel_output_get_type (), ACCEL_FFT_COMPLEX, flags),
        OFFSET (output) },
    { g_param_spec_enum ("window", "Window", "The window of a forward transform",
          gst_accel_window_get_type (), GST_ACCEL_WINDOW_AUTO, flags),
        OFFSET (window) },
    { g_param_spec_double ("kaiser-beta", "Kaiser beta", "The shape of the Kaiser window", 0,
          ACCEL_WINDOW_MAX_BETA, 8.6, flags),
        OFFSET (kaiser_beta) },
    { g_param_spec_enum ("norm", "Norm", "The scaling of complex output",
          gst_accel_norm_get_type (), GST_ACCEL_NORM_AUTO, flags),
        OFFSET (norm) },
    { g_param_spec_enum ("scaling", "Scaling", "The scaling of magnitude, power and dB",
          gst_accel_scaling_get_type (), ACCEL_FFT_SCALING_TONE, flags),
        OFFSET (scaling) },
    { g_param_spec_boolean (
          "shift", "Shift", "Put 0 Hz in the middle of a two-sided spectrum", FALSE, flags),
        OFFSET (shift) },
    { g_param_spec_boolean ("detrend", "Detrend", "Remove each frame's mean", FALSE, flags),
        OFFSET (detrend) },
    { g_param_spec_uint (
          "average", "Average", "Frames per output (0 = one output at EOS)", 0, G_MAXINT, 1, flags),
        OFFSET (average) },
    { g_param_spec_enum ("average-mode", "Average mode",
          "How frames are averaged, always on linear power", gst_accel_average_mode_get_type (),
          ACCEL_FFT_AVERAGE_MEAN, flags),
        OFFSET (average_mode) },
  };

  gst_accel_class_set_desc (element_class, &desc);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_accel_class_add_pads (element_class,
      GST_ACCEL_AUDIO_CAPS "; " GST_ACCEL_IQ_CAPS "; " GST_ACCEL_ARRAY_CAPS
                           "; " GST_ACCEL_VIDEO_CAPS,
      "application/x-array, format = (string) { CF32, F32 }; application/x-iq, format = (string) "
      "CF32; " GST_ACCEL_F32_AUDIO_CAPS "; " GST_ACCEL_VIDEO_CAPS);
  GST_ACCEL_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_gpu_fft_transform_caps;
}
