/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a file stores each value of its samples, and their conversion to a stream's format. */
#pragma once

#include "gst/base/gstaccelstreaminfo.h"
#include "gst/formats/gstaccelfile.h"

G_BEGIN_DECLS

typedef struct {
  char type; /* 'f' for floats, 'i' for signed integers or 'u' for unsigned ones; 0 if unknown */
  guint bytes;
  gboolean big_endian, is_complex;
} GstAccelSampleFormat;

/* Takes SigMF's names, such as ci16_le and ru8, and our own, such as CS16, in any letter case.
 * Those without a byte order are little-endian. */
ACCEL_API gboolean gst_accel_sample_format_parse (GstAccelSampleFormat *self, const char *name);

/* SigMF's name for @format in the host's byte order, for g_free(); or NULL if it has none. */
ACCEL_API char *gst_accel_format_get_sigmf_datatype (AccelFormat format);

/* The audio or IQ format that the values are converted to. It is lossless, except that complex
 * values of more than 16 bits are CF32. */
ACCEL_API AccelFormat gst_accel_sample_format_get_stream_format (const GstAccelSampleFormat *self);

/* Reads @count values from @offset, in that format. */
ACCEL_API gboolean gst_accel_sample_format_read (const GstAccelSampleFormat *self,
    const GstAccelFile *file, guint64 offset, gsize count, gpointer data, GError **error);

G_END_DECLS
