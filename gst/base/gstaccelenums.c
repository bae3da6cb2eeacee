/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelenums.h"

/* clang-format off */
GST_ACCEL_DEFINE_ENUM (gst_accel_backend_get_type, "GstAccelBackend",
    { GST_ACCEL_BACKEND_AUTO, "OpenCL where it is faster, else the CPU", "auto" },
    { GST_ACCEL_BACKEND_CPU, "The CPU", "cpu" },
    { GST_ACCEL_BACKEND_OPENCL, "An OpenCL device", "opencl" })

GST_ACCEL_DEFINE_ENUM (gst_accel_media_type_get_type, "GstAccelMediaType",
    { GST_ACCEL_MEDIA_AUDIO, "Audio", "audio" },
    { GST_ACCEL_MEDIA_IQ, "IQ", "iq" },
    { GST_ACCEL_MEDIA_VIDEO, "Video", "video" },
    { GST_ACCEL_MEDIA_ARRAY, "Arrays", "array" })

GST_ACCEL_DEFINE_ENUM (gst_accel_axis_unit_get_type, "GstAccelAxisUnit",
    { GST_ACCEL_AXIS_UNIT_SECONDS, "Seconds", "s" },
    { GST_ACCEL_AXIS_UNIT_HERTZ, "Hertz", "Hz" },
    { GST_ACCEL_AXIS_UNIT_CYCLES, "Cycles per element", "cycles" })

GST_ACCEL_DEFINE_ENUM (gst_accel_direction_get_type, "GstAccelDirection",
    { ACCEL_FFT_FORWARD, "Signal to spectrum", "forward" },
    { ACCEL_FFT_INVERSE, "Spectrum to signal", "inverse" })

GST_ACCEL_DEFINE_ENUM (gst_accel_output_get_type, "GstAccelOutput",
    { ACCEL_FFT_COMPLEX, "Complex values", "complex" },
    { ACCEL_FFT_MAGNITUDE, "Magnitude", "magnitude" },
    { ACCEL_FFT_POWER, "Magnitude squared", "power" },
    { ACCEL_FFT_DB, "Power in decibels, down to -200", "db" },
    { ACCEL_FFT_PHASE, "Phase in radians", "phase" })

GST_ACCEL_DEFINE_ENUM (gst_accel_window_get_type, "GstAccelWindow",
    { GST_ACCEL_WINDOW_AUTO, "Hann for levels and overlapping frames, else rectangular", "auto" },
    { ACCEL_WINDOW_RECTANGULAR, "Rectangular", "rectangular" },
    { ACCEL_WINDOW_HANN, "Hann", "hann" },
    { ACCEL_WINDOW_HAMMING, "Hamming", "hamming" },
    { ACCEL_WINDOW_BLACKMAN, "Blackman", "blackman" },
    { ACCEL_WINDOW_BLACKMAN_HARRIS, "Four-term Blackman-Harris", "blackman-harris" },
    { ACCEL_WINDOW_FLATTOP, "Flat top", "flattop" },
    { ACCEL_WINDOW_KAISER, "Kaiser", "kaiser" })

GST_ACCEL_DEFINE_ENUM (gst_accel_norm_get_type, "GstAccelNorm",
    { GST_ACCEL_NORM_AUTO, "Unity for a filter bank, and otherwise backward", "auto" },
    { ACCEL_FFT_NORM_BACKWARD, "The inverse divides by the size", "backward" },
    { ACCEL_FFT_NORM_ORTHO, "Both directions divide by its square root", "ortho" },
    { ACCEL_FFT_NORM_FORWARD, "The forward transform divides by the size", "forward" },
    { ACCEL_FFT_NORM_NONE, "Neither direction is scaled", "none" },
    { ACCEL_FFT_NORM_UNITY, "The channels of a filter bank have a gain of 1", "unity" })

GST_ACCEL_DEFINE_ENUM (gst_accel_scaling_get_type, "GstAccelScaling",
    { ACCEL_FFT_SCALING_TONE, "A full-scale tone reads 0 dBFS", "tone" },
    { ACCEL_FFT_SCALING_DENSITY, "Power per hertz", "density" })

GST_ACCEL_DEFINE_ENUM (gst_accel_average_mode_get_type, "GstAccelAverageMode",
    { ACCEL_FFT_AVERAGE_MEAN, "The mean of each group of frames", "mean" },
    { ACCEL_FFT_AVERAGE_MAX, "The maximum of each group of frames", "max" },
    { ACCEL_FFT_AVERAGE_EXPONENTIAL, "A running average, output for every frame", "exponential" })

GST_ACCEL_DEFINE_ENUM (gst_accel_colormap_get_type, "GstAccelColormap",
    { GST_ACCEL_COLORMAP_NONE, "No color map", "none" },
    { ACCEL_COLORMAP_VIRIDIS, "Violet through green to yellow", "viridis" },
    { ACCEL_COLORMAP_INFERNO, "Black through red to pale yellow", "inferno" },
    { ACCEL_COLORMAP_TURBO, "A rainbow from blue to red", "turbo" },
    { ACCEL_COLORMAP_GRAY, "Black to white", "gray" })
/* clang-format on */

const char *
gst_accel_enum_get_nick (GType type, gint value)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (type);
  const GEnumValue *found = g_enum_get_value (values, value);

  return found ? found->value_nick : NULL;
}
