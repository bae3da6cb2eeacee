/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Regular files that are read at given offsets. Every error names the file. */
#pragma once

#include "gst/base/gstaccelelement.h"

G_BEGIN_DECLS

typedef struct {
  char *path; /* NULL if it is not open */
  int fd;
  guint64 size;
} GstAccelFile;

#define GST_ACCEL_FILE_FAIL(file, error, ...) \
  gst_accel_file_fail (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, (file)->path, __VA_ARGS__)

/* Clear @self after a failure too. */
ACCEL_API gboolean gst_accel_file_open (GstAccelFile *self, const char *path, GError **error);
ACCEL_API void gst_accel_file_clear (GstAccelFile *self);

/* Fails unless the file has @size bytes at @offset. */
ACCEL_API gboolean gst_accel_file_read_at (
    const GstAccelFile *self, gpointer data, gsize size, guint64 offset, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstAccelFile, gst_accel_file_clear)

G_END_DECLS
