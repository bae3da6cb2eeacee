/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a SigMF recording whose two files are valid after every call. The first samples replace a
 * previous recording. Every error names the file. */
#pragma once

#include "gst/base/gstaccelstreaminfo.h"

typedef struct GstAccelSigmfWriter GstAccelSigmfWriter;

/* @location is the path of either file, with or without its extension. No file is opened yet. */
GstAccelSigmfWriter *gst_accel_sigmf_writer_new (
    GstElement *sink, const char *location, GError **error);
void gst_accel_sigmf_writer_free (GstAccelSigmfWriter *self);

/* Opens the files and writes the global metadata. @description may be NULL. */
gboolean gst_accel_sigmf_writer_open (GstAccelSigmfWriter *self, const GstAccelStreamInfo *stream,
    const char *description, GError **error);

/* Starts a capture at the next sample, which has @global_index in the original stream, with the
 * tuning of @stream. @date is in nanoseconds since 1970, or GST_CLOCK_TIME_NONE. */
gboolean gst_accel_sigmf_writer_add_capture (GstAccelSigmfWriter *self, guint64 global_index,
    const GstAccelStreamInfo *stream, GstClockTime date, GError **error);

/* After a failure, the complete samples that were written remain. */
gboolean gst_accel_sigmf_writer_add_samples (
    GstAccelSigmfWriter *self, gconstpointer data, gsize size, GError **error);

/* Commits the files, and waits until they are on the disk. */
gboolean gst_accel_sigmf_writer_sync (GstAccelSigmfWriter *self, GError **error);

/* gst_accel_output_file_warn_if_exists() for either file. */
gboolean gst_accel_sigmf_writer_warn_if_exists (const GstAccelSigmfWriter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstAccelSigmfWriter, gst_accel_sigmf_writer_free)
