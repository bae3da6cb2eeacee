/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/formats/gstaccelrecording.h"

#include <math.h>
#include <string.h>

#include "gst/formats/gstaccelwav.h"

#define MAX_CHANNELS 65536
/* Keeps every timestamp within 64 bits. */
#define MAX_SECONDS 4e9

void
gst_accel_recording_free (GstAccelRecording *self)
{
  gst_accel_file_clear (&self->file);
  g_array_unref (self->captures);
  g_ptr_array_unref (self->frequency_arrays);
  g_ptr_array_unref (self->warnings);
  g_free (self);
}

/* Channels pair up as I and Q. An odd number of them is real. */
static gboolean
read_wav (GstAccelRecording *self, GError **error)
{
  GstAccelCapture *capture = gst_accel_recording_get_capture (self, 0);
  GstAccelWav wav;

  if (!gst_accel_wav_read (&wav, &self->file, error))
    return FALSE;
  self->sample_format = wav.sample_format;
  self->sample_format.is_complex = wav.channels % 2 == 0;
  self->channels = wav.channels / (self->sample_format.is_complex ? 2 : 1);
  self->rate = wav.rate;
  self->offset = wav.offset;
  self->size = wav.size;
  if (wav.center_frequency > 0 && isfinite (wav.center_frequency))
    capture->frequency = wav.center_frequency;
  return TRUE;
}

static gboolean
read_file (GstAccelRecording *self, const char *path, const GstAccelRecordingOverrides *overrides,
    GError **error)
{
  gboolean is_specified = overrides->format && overrides->rate > 0;
  g_autofree char *meta = g_strdup_printf ("%.*s-meta", (int) MAX (strlen (path), 5) - 5, path);
  gboolean is_raw = gst_accel_path_has_extension (path, "sigmf-data") && is_specified &&
      !g_file_test (meta, G_FILE_TEST_EXISTS);

  if (gst_accel_path_has_extension (path, "sigmf\\.(gz|xz|zip|bz2)"))
    return gst_accel_file_fail (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, path,
        "compressed archives are not supported: decompress it first");
  if (gst_accel_path_has_extension (path, "sigmf(-meta|-data)?") && !is_raw)
    return gst_accel_recording_read_sigmf (self, path, overrides->member, error);
  g_array_append_vals (self->captures, &(GstAccelCapture){ .date = GST_CLOCK_TIME_NONE }, 1);
  if (!gst_accel_file_open (&self->file, path, error))
    return FALSE;
  self->size = self->file.size;
  gst_accel_recording_parse_file_name (self, path);
  return (!gst_accel_wav_detect (&self->file) &&
             !gst_accel_path_has_extension (path, "wav|rf64")) ||
      read_wav (self, error);
}

static gboolean
apply_overrides (GstAccelRecording *self, const char *path,
    const GstAccelRecordingOverrides *overrides, GError **error)
{
  if (overrides->format && !gst_accel_sample_format_parse (&self->sample_format, overrides->format))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Unknown format \"%s\": set format to cu8, cs8, cs16, cf32, or a SigMF datatype such as "
        "ri16_be",
        overrides->format);
  self->rate = overrides->rate > 0 ? overrides->rate : self->rate;
  self->channels = overrides->channels ? overrides->channels : MAX (self->channels, 1);

  const char *format = "format (cu8, cs8, cs16 or cf32)", *rate = "rate (in samples per second)";
  if (!self->sample_format.type || !(self->rate > 0))
    return gst_accel_file_fail (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, path,
        "incomplete metadata: set %s%s%s", self->sample_format.type ? "" : format,
        self->sample_format.type || self->rate > 0 ? "" : " and ", self->rate > 0 ? "" : rate);
  if (self->channels > MAX_CHANNELS ||
      (!self->sample_format.is_complex && !(self->rate >= 0.5 && self->rate <= G_MAXINT)))
    return gst_accel_file_fail (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, path,
        "unsupported channels=%u or rate=%g: the limits are %d channels and, for real samples, a "
        "rate "
        "from 1 to 2^31 - 1",
        self->channels, self->rate, MAX_CHANNELS);
  return TRUE;
}

/* Captures beyond the end of a truncated file are dropped. */
static gboolean
locate_captures (GstAccelRecording *self, GError **error)
{
  guint64 frame_size = gst_accel_recording_get_frame_size (self), offset = self->offset,
          remaining = self->size, index = 0;
  gboolean has_jump = FALSE;
  guint n_captures = 0;

  for (guint i = 0; i < self->captures->len; i++) {
    GstAccelCapture capture = *gst_accel_recording_get_capture (self, i);
    guint64 header_size = MIN (capture.header_bytes, remaining);
    guint64 declared_length = i + 1 < self->captures->len
        ? gst_accel_recording_get_capture (self, i + 1)->start - capture.start
        : G_MAXUINT64;

    if (((double) index + (double) MAX (capture.jump, 0) +
            (double) remaining / (double) frame_size) > MIN (MAX_SECONDS * self->rate, 0x1p62))
      return GST_ACCEL_FILE_FAIL (&self->file, error,
          "rate=%g or core:global_index gives a duration of over %g s", self->rate, MAX_SECONDS);
    capture.offset = offset + header_size;
    capture.length = MIN (declared_length, (remaining - header_size) / frame_size);
    capture.index = index += n_captures > 0 ? MAX (capture.jump, 0) : 0;
    capture.jump = has_jump |= capture.jump != 0;
    index += capture.length;
    offset += header_size + capture.length * frame_size;
    remaining -= header_size + capture.length * frame_size;
    if (capture.length > 0 || (n_captures == 0 && i + 1 == self->captures->len)) {
      *gst_accel_recording_get_capture (self, n_captures++) = capture;
      has_jump = FALSE;
    }
  }
  g_array_set_size (self->captures, n_captures);
  if (remaining > 0)
    g_ptr_array_add (self->warnings,
        g_strdup_printf ("The recording ends inside a sample, so its last %" G_GUINT64_FORMAT
                         " bytes are ignored. It is truncated, or its format is wrong.",
            remaining));
  return TRUE;
}

static void
free_value (gpointer value)
{
  g_value_unset (value);
  g_free (value);
}

GstAccelRecording *
gst_accel_recording_open (
    const char *path, const GstAccelRecordingOverrides *overrides, GError **error)
{
  g_autoptr (GstAccelRecording) self = g_new0 (GstAccelRecording, 1);

  self->captures = g_array_new (FALSE, FALSE, sizeof (GstAccelCapture));
  self->frequency_arrays = g_ptr_array_new_with_free_func (free_value);
  self->warnings = g_ptr_array_new_with_free_func (g_free);
  return read_file (self, path, overrides, error) &&
          apply_overrides (self, path, overrides, error) && locate_captures (self, error)
      ? g_steal_pointer (&self)
      : NULL;
}
