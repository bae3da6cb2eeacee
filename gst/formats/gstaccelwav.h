/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layout of a WAV or RF64 file. */
#pragma once

#include "gst/formats/gstaccelsampleformat.h"

G_BEGIN_DECLS

typedef struct {
  GstAccelSampleFormat sample_format; /* real */
  guint channels, rate;
  guint64 offset, size; /* of the samples */
  double center_frequency; /* from an auxi chunk, or 0 */
} GstAccelWav;

/* Whether @file starts with a WAV header. */
ACCEL_API gboolean gst_accel_wav_detect (const GstAccelFile *file);

/* Recorders that are killed, or that exceed 4 GiB, leave a wrong length. So the samples extend to
 * the end of the file, unless complete chunks follow at that length, modulo 2^32.
 */
ACCEL_API gboolean gst_accel_wav_read (GstAccelWav *self, const GstAccelFile *file, GError **error);

G_END_DECLS
