/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The file that a sink writes. A previous file of that name is intact until the commit, and an
 * input of the sink's pipeline is never opened. Every error names the file. */
#pragma once

#include "gst/base/gstaccelelement.h"

G_BEGIN_DECLS

typedef struct {
  GstElement *sink;
  char *path; /* NULL before gst_accel_output_file_init() */
  int fd; /* -1 before gst_accel_output_file_open() */
  guint64 size; /* in bytes */
  gboolean has_previous; /* the open found a non-empty file, which the commit replaces */

  /*< private >*/
  char *target; /* the path without symbolic links */
  char *uncommitted; /* a file that the open created, which is deleted unless it is committed */
} GstAccelOutputFile;

/* Checks that @path is writable and is not an input, without creating it. Clear @self after a
 * failure too. */
gboolean gst_accel_output_file_init (
    GstAccelOutputFile *self, GstElement *sink, const char *path, GError **error);

/* Closes the file, and posts an error if that reports a delayed write failure. */
void gst_accel_output_file_clear (GstAccelOutputFile *self);

gboolean gst_accel_output_file_open (
    GstAccelOutputFile *self, gboolean follow_symlink, GError **error);

/* Writes @size bytes at @offset. After a failure, the file has grown by a multiple of @frame_size
 * bytes, or not at all if that is 0. */
gboolean gst_accel_output_file_write (GstAccelOutputFile *self, guint64 offset, gconstpointer data,
    gsize size, gsize frame_size, GError **error);

/* Replaces the previous files with what was written to @files. Later writes go to the same files,
 * and later commits do nothing. */
gboolean gst_accel_output_file_commit (GstAccelOutputFile *files, guint n_files, GError **error);

/* Waits until the data is on the disk. */
gboolean gst_accel_output_file_sync (const GstAccelOutputFile *self, GError **error);

/* For a stream that ended without data: if a non-empty file exists, warns that it was not replaced
 * and returns TRUE. */
gboolean gst_accel_output_file_warn_if_exists (const GstAccelOutputFile *self);

G_END_DECLS
