/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parser of SigMF metadata. */
#pragma once

#include "gst/formats/gstaccelrecording.h"

/* The extension namespace, and its fields in a capture. */
#define GST_ACCEL_SIGMF_EXTENSION "accel"
#define GST_ACCEL_SIGMF_CHANNEL_FREQUENCIES GST_ACCEL_SIGMF_EXTENSION ":channel_frequencies"
#define GST_ACCEL_SIGMF_BANDWIDTH GST_ACCEL_SIGMF_EXTENSION ":bandwidth"

#define GST_ACCEL_SIGMF_MAX_META_MEBIBYTES 256

typedef struct {
  char *name; /* core:dataset, a file name without a directory; or NULL */
  guint64 trailing_bytes;
} GstAccelSigmfDataset;

/* Fills in @self, except for its file. Errors start with @name. */
gboolean gst_accel_sigmf_parse_meta (GstAccelRecording *self, const char *name, const char *text,
    GstAccelSigmfDataset *dataset, GError **error);
