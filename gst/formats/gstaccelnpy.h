/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NumPy's .npy files, as arrays of shape (frames, channels, height, width). */
#pragma once

#include "gst/base/gstaccelstreaminfo.h"

G_BEGIN_DECLS

/* Written headers have a fixed size, so that they can be updated in place. */
#define GST_ACCEL_NPY_HEADER_SIZE 128

typedef struct GstAccelNpy GstAccelNpy;

/* Reads the header, and checks that the file has the size that it declares. Missing axes are
 * leading ones. Every error names the file. */
ACCEL_API GstAccelNpy *gst_accel_npy_open (
    const char *path, GstAccelStreamInfo *stream, guint64 *n_frames, GError **error);
ACCEL_API void gst_accel_npy_free (GstAccelNpy *self);

/* Reads @count frames from index @first, in the stream's format. A 64-bit integer that does not fit
 * 32 bits is an error. */
ACCEL_API gboolean gst_accel_npy_read (
    GstAccelNpy *self, guint64 first, gsize count, gpointer data, GError **error);

ACCEL_API void gst_accel_npy_make_header (
    const GstAccelStreamInfo *stream, guint64 n_frames, char header[GST_ACCEL_NPY_HEADER_SIZE]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstAccelNpy, gst_accel_npy_free)

G_END_DECLS
