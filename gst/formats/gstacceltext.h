/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Functions for the readers of text files. Numbers do not depend on the locale. */
#pragma once

#include "gst/base/gstaccelelement.h"

G_BEGIN_DECLS

/* Sets @error to "path: line N: cause" and returns FALSE. */
#define GST_ACCEL_TEXT_FAIL(error, path, line, format, ...) \
  gst_accel_file_fail (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, path, "line %u: " format, \
      (guint) (line), ##__VA_ARGS__)

/* The bytes of a regular file of at most @max_mebibytes, NUL-terminated, for g_free(). */
ACCEL_API char *gst_accel_file_read (
    const char *path, guint max_mebibytes, gsize *size, GError **error);

/* The same for text, without its byte-order mark. */
ACCEL_API char *gst_accel_text_read (const char *path, guint max_mebibytes, GError **error);

/* The length of a byte-order mark at the start of @text, or 0. */
ACCEL_API gsize gst_accel_text_mark_length (const char *text);

/* Terminates and returns the next line, and advances @remainder. Lines end with
 * LF, CRLF or CR. */
ACCEL_API char *gst_accel_text_next_line (char **remainder);

/* Whether all of @text is a number. A comma in it is a decimal mark. */
ACCEL_API gboolean gst_accel_text_number (const char *text, double *value);

/* The start of @text as valid UTF-8, to quote in a message, for g_free(). */
ACCEL_API char *gst_accel_text_excerpt (const char *text);

G_END_DECLS
