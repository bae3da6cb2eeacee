/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelcsv.h"

#include <math.h>

static gboolean
has_bin_rows (const GstAccelStreamInfo *stream)
{
  return stream->height == 1 && stream->x.unit != GST_ACCEL_AXIS_UNIT_NONE;
}

static void
append_number (GString *text, const char *format, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (
      text, isnan (value) ? "nan" : g_ascii_formatd (digits, sizeof digits, format, value));
}

/* Integers are written as they are stored, and floats with all their digits. */
static void
append_element (GString *text, AccelFormat format, gconstpointer frame, gsize index)
{
  const float *floats = frame;

#define INTEGER(name, Type) \
  case ACCEL_FORMAT_##name: \
    g_string_append_printf (text, "%" G_GINT64_FORMAT, (gint64) ((const Type *) frame)[index]); \
    break
  switch (format) {
    INTEGER (U8, guint8);
    INTEGER (S8, gint8);
    INTEGER (U16, guint16);
    INTEGER (S16, gint16);
    INTEGER (U32, guint32);
    INTEGER (S32, gint32);
    case ACCEL_FORMAT_F64:
      append_number (text, "%.17g", ((const double *) frame)[index]);
      break;
    case ACCEL_FORMAT_CF32:
      append_number (text, "%.9g", floats[2 * index]);
      g_string_append_c (text, ',');
      append_number (text, "%.9g", floats[2 * index + 1]);
      break;
    default:
      append_number (text, "%.9g", floats[index]);
  }
#undef INTEGER
}

void
gst_accel_csv_append_header (GString *text, const GstAccelStreamInfo *stream)
{
  static const char *const axes[] = {
    [GST_ACCEL_AXIS_UNIT_SECONDS] = "delay_s",
    [GST_ACCEL_AXIS_UNIT_HERTZ] = "frequency_hz",
    [GST_ACCEL_AXIS_UNIT_CYCLES] = "frequency_cycles",
  };
  const char *quantity = gst_accel_enum_get_nick (gst_accel_output_get_type (), stream->quantity);
  const char *components[] = { quantity ? quantity : "value", "real", "imag", NULL };
  gboolean is_complex = stream->format == ACCEL_FORMAT_CF32;

  if (!has_bin_rows (stream))
    return;
  g_string_append_printf (text, "time_s,%s", axes[stream->x.unit]);
  for (gint channel = 0; channel < stream->channels; channel++) {
    for (gint component = is_complex; component <= 2 * is_complex; component++) {
      g_string_append_printf (text, ",%s", components[component]);
      if (stream->channels > 1)
        g_string_append_printf (text, "_%d", channel);
    }
  }
  g_string_append_c (text, '\n');
}

void
gst_accel_csv_append_frame (
    GString *text, const GstAccelStreamInfo *stream, gconstpointer frame, double seconds)
{
  gsize width = stream->width, n_elements = width * stream->height * stream->channels;

  for (gsize i = 0; !has_bin_rows (stream) && i < n_elements; i++) {
    append_element (text, stream->format, frame, i);
    g_string_append_c (text, (i + 1) % width ? ',' : '\n');
  }
  for (gsize i = 0; has_bin_rows (stream) && i < width; i++) {
    gsize bin =
        stream->x.wraps ? (i + (width + 1) / 2) % width : i; /* the lowest frequency first */

    append_number (text, "%.9f", seconds);
    g_string_append_c (text, ',');
    append_number (text, "%.15g", gst_accel_axis_get_value (&stream->x, (gint) bin, stream->width));
    for (gsize index = bin; index < n_elements; index += width) {
      g_string_append_c (text, ',');
      append_element (text, stream->format, frame, index);
    }
    g_string_append_c (text, '\n');
  }
}
