/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstacceltext.h"

#include <glib/gstdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MINUS_SIGN "\xe2\x88\x92"
#define MAX_EXCERPT_LENGTH 40
#define MAX_NUMBER_LENGTH 1024

char *
gst_accel_file_read (const char *path, guint max_mebibytes, gsize *size, GError **error)
{
  char *contents = NULL;
  GStatBuf status;

  if (g_stat (path, &status) == 0 &&
      (!S_ISREG (status.st_mode) || status.st_size > (gint64) max_mebibytes << 20))
    gst_accel_file_fail (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, path,
        "not a regular file of at most %u MiB", max_mebibytes);
  else
    g_file_get_contents (path, &contents, size, error);
  return contents;
}

gsize
gst_accel_text_mark_length (const char *text)
{
  return g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0;
}

char *
gst_accel_text_read (const char *path, guint max_mebibytes, GError **error)
{
  gsize size = 0;
  g_autofree char *text = gst_accel_file_read (path, max_mebibytes, &size, error);

  if (text && strlen (text) != size) {
    gst_accel_file_fail (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, path,
        "contains NUL bytes, so it is UTF-16 or binary: save it in UTF-8");
    return NULL;
  }

  gsize mark_length = text ? gst_accel_text_mark_length (text) : 0;
  if (mark_length > 0)
    memmove (text, text + mark_length, size - mark_length + 1);
  return g_steal_pointer (&text);
}

char *
gst_accel_text_next_line (char **remainder)
{
  char *line = *remainder, *end = line + strcspn (line, "\r\n");

  *remainder = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
  *end = '\0';
  return line;
}

gboolean
gst_accel_text_number (const char *text, double *value)
{
  gboolean is_negative = g_str_has_prefix (text, MINUS_SIGN);
  const char *digits = text + (is_negative ? strlen (MINUS_SIGN) : 0);
  char copy[MAX_NUMBER_LENGTH], *end = NULL;

  if (strchr (digits, ',') && g_strlcpy (copy, digits, sizeof copy) < sizeof copy)
    digits = g_strdelimit (copy, ",", '.');

  *value = (is_negative ? -1 : 1) * g_ascii_strtod (digits, &end);
  return *digits && !*end;
}

char *
gst_accel_text_excerpt (const char *text)
{
  return g_utf8_make_valid (text, (gssize) strnlen (text, MAX_EXCERPT_LENGTH));
}
