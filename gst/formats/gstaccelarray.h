/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A constant array, such as a table, a map or filter taps. It is reference-counted. */
#pragma once

#include "gst/base/gstaccelelement.h"
#include "gst/base/gstaccelstreaminfo.h"

G_BEGIN_DECLS

typedef struct {
  char *name; /* of the file or the property, for messages */
  AccelFormat format;
  gsize items, channels, height, width; /* the shape; missing axes are leading ones */
  gsize count; /* of elements: at least 1, in less than 2 GiB */
  gpointer data;
  char *header; /* of a text file, as gst_accel_csv_read() gives it; or NULL */
  double rate; /* of a WAV file, or 0 */
} GstAccelArray;

/* Reads CSV, PGM, WAV or otherwise .npy, by the extension. Every error names the file. */
ACCEL_API GstAccelArray *gst_accel_array_load (const char *path, GError **error);

/* Copies the frames of a sample with application/x-array caps. */
ACCEL_API GstAccelArray *gst_accel_array_from_sample (
    const char *name, GstSample *sample, GError **error);

ACCEL_API GstAccelArray *gst_accel_array_ref (const GstAccelArray *self);
ACCEL_API void gst_accel_array_unref (GstAccelArray *self);

/* The value as it is stored. A complex element is two values. */
ACCEL_API double gst_accel_array_get_value (const GstAccelArray *self, gsize index);

/* The same values as F32, or as S32 if they are integers, for g_free(). */
ACCEL_API gpointer gst_accel_array_convert (
    const GstAccelArray *self, AccelFormat format, GError **error);

/* Columns are identified by index. This fails, naming the @expected columns, if the header matches
 * the regular expression @rejected_pattern. */
ACCEL_API gboolean gst_accel_array_check_header (
    const GstAccelArray *self, const char *rejected_pattern, const char *expected, GError **error);

/* Sets @error to a message with the name, format and shape, followed by @expected, and returns
 * FALSE. */
ACCEL_API gboolean gst_accel_array_reject_shape (
    const GstAccelArray *self, const char *expected, GError **error);

#define GST_ACCEL_ARRAY_FAIL(array, error, ...) \
  gst_accel_file_fail (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, (array)->name, __VA_ARGS__)

/* Whether at most one axis is longer than 1. */
static inline gboolean
gst_accel_array_is_list (const GstAccelArray *self)
{
  return self->count == MAX (MAX (self->items, self->channels), MAX (self->height, self->width));
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstAccelArray, gst_accel_array_unref)

G_END_DECLS
