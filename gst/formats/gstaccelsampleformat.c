/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelsampleformat.h"

#include <stdlib.h>

gboolean
gst_accel_sample_format_parse (GstAccelSampleFormat *self, const char *name)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);

  if (!g_regex_match_simple ("^[cr](f32|f64|[isu](8|16|32))(_le|_be)?$", lower,
          G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
    return FALSE;
  *self = (GstAccelSampleFormat){ lower[1], strtoul (lower + 2, NULL, 10) / 8,
    g_str_has_suffix (lower, "_be"), lower[0] == 'c' };
  if (self->type == 's')
    self->type = 'i';
  return TRUE;
}

char *
gst_accel_format_get_sigmf_datatype (AccelFormat format)
{
  const AccelFormatInfo *info = accel_format_info (format);
  guint bytes = info->bytes / info->parts;

  if (bytes == 3)
    return NULL;
  return g_strdup_printf ("%s%s%u%s", info->parts == 2 ? "c" : "r",
      info->most == 0       ? "f"
          : info->least < 0 ? "i"
                            : "u",
      8 * bytes,
      bytes == 1                         ? ""
          : G_BYTE_ORDER == G_BIG_ENDIAN ? "_be"
                                         : "_le");
}

/* The format of one value, after its conversion to the host's byte order and, if it has more than
 * one byte, to a signed type. */
static AccelFormat
get_component_format (const GstAccelSampleFormat *self)
{
  static const AccelFormat integers[] = { ACCEL_FORMAT_S8, ACCEL_FORMAT_S16, ACCEL_FORMAT_S24,
    ACCEL_FORMAT_S32 };

  if (self->type == 'f')
    return self->bytes == 4 ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_F64;
  return self->type == 'u' && self->bytes == 1 ? ACCEL_FORMAT_U8_CENTERED
                                               : integers[self->bytes - 1];
}

AccelFormat
gst_accel_sample_format_get_stream_format (const GstAccelSampleFormat *self)
{
  if (!self->is_complex)
    return get_component_format (self);
  return self->bytes > 2  ? ACCEL_FORMAT_CF32
      : self->bytes == 2  ? ACCEL_FORMAT_CS16
      : self->type == 'u' ? ACCEL_FORMAT_CU8
                          : ACCEL_FORMAT_CS8;
}

gboolean
gst_accel_sample_format_read (const GstAccelSampleFormat *self, const GstAccelFile *file,
    guint64 offset, gsize count, gpointer data, GError **error)
{
  gsize bytes = self->bytes;
  gboolean needs_conversion =
      self->is_complex && bytes > 2 && get_component_format (self) != ACCEL_FORMAT_F32;
  g_autofree guint8 *scratch = needs_conversion ? accel_try_alloc (count, bytes, error) : NULL;
  guint8 *values = needs_conversion ? scratch : data;

  if (!values || !gst_accel_file_read_at (file, values, count * bytes, offset, error))
    return FALSE;
  for (gsize i = self->big_endian ? 0 : bytes - 1;
       self->type == 'u' && bytes > 1 && i < count * bytes; i += bytes)
    values[i] ^= 0x80;
  if (self->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN))
    accel_convert_swap (values, bytes, count);
  if (needs_conversion)
    accel_convert_to_float (get_component_format (self), data, values, count);
  return TRUE;
}
