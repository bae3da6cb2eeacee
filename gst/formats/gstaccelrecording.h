/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recording of samples in any file format: their location in the file, and their metadata. */
#pragma once

#include "gst/formats/gstaccelsampleformat.h"

/* A range of samples that is contiguous in the file and in time. */
typedef struct {
  guint64 start; /* the count of samples before it in the file */
  guint64 header_bytes; /* immediately before it */
  gint64 jump; /* samples lost since the previous capture */
  double frequency, bandwidth; /* in Hz, or 0 */
  const GValue *channel_frequencies; /* one of the recording's frequency_arrays, or NULL */
  GstClockTime date; /* since 1970, or GST_CLOCK_TIME_NONE */

  /* Computed by gst_accel_recording_open(). */
  guint64 offset, length; /* in bytes from the start of the file, and in samples */
  guint64 index; /* of its first sample, counting lost ones */
} GstAccelCapture;

typedef struct {
  GstAccelFile file; /* with the samples */
  guint64 offset, size; /* of the samples and their headers, in bytes */
  GstAccelSampleFormat sample_format;
  guint channels;
  double rate;
  GArray *captures; /* in order. After the open, none is empty unless it is the only one */
  GPtrArray *frequency_arrays; /* GValues, each a GST_TYPE_ARRAY of doubles */
  GPtrArray *warnings; /* strings */
} GstAccelRecording;

/* Properties that replace the file's metadata, unless they are NULL or 0. */
typedef struct {
  char *format;
  char *member; /* the name of one recording in an archive */
  double rate;
  guint channels;
} GstAccelRecordingOverrides;

/* Every error names the file, and the field or the property to set. */
GstAccelRecording *gst_accel_recording_open (
    const char *path, const GstAccelRecordingOverrides *overrides, GError **error);
void gst_accel_recording_free (GstAccelRecording *self);

/* Bytes of one sample of all channels, in the file. */
static inline gsize
gst_accel_recording_get_frame_size (const GstAccelRecording *self)
{
  return (gsize) self->sample_format.bytes * (self->sample_format.is_complex ? 2 : 1) *
      self->channels;
}

static inline GstAccelCapture *
gst_accel_recording_get_capture (const GstAccelRecording *self, guint index)
{
  return &g_array_index (self->captures, GstAccelCapture, index);
}

/* The reader of each file format sets the fields that it knows, in a zeroed recording. */
gboolean gst_accel_recording_read_sigmf (
    GstAccelRecording *self, const char *path, const char *member, GError **error);
void gst_accel_recording_parse_file_name (GstAccelRecording *self, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstAccelRecording, gst_accel_recording_free)
