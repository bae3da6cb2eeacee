/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-iqfilesrc
 * @title: iqfilesrc
 *
 * Plays a recording of radio samples: SigMF, IQ WAV, or a raw capture whose name gives its
 * format. Real samples are output as audio.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 iqfilesrc location=g001_433.92M_250k.cu8 ! gpufft output=db shift=true \
 *   ! waterfall whole=true ! pngenc ! filesink location=waterfall.png
 * ]|
 */
#include <math.h>

#include "gst/base/gstaccelsource.h"
#include "gst/formats/gstaccelrecording.h"
#include "plugins/radio/elements.h"
#include "plugins/radio/timestamps.h"

#define DEFAULT_BLOCKSIZE (1 << 20)
#define MAX_BLOCKSIZE (1 << 28)

typedef struct {
  char *location;
  double center_frequency;
  GstAccelRecordingOverrides overrides;
} Properties;

#define GST_TYPE_IQ_FILE_SRC (gst_iq_file_src_get_type ())
G_DECLARE_FINAL_TYPE (GstIqFileSrc, gst_iq_file_src, GST, IQ_FILE_SRC, GstAccelSource)

struct _GstIqFileSrc {
  GstAccelSource parent;
  Properties properties;

  GstAccelRecording *recording; /* set under the object lock */
  guint capture_index;
  guint64 index, stop; /* of the next sample and the segment's end, counting lost samples */
};

G_DEFINE_TYPE (GstIqFileSrc, gst_iq_file_src, GST_TYPE_ACCEL_SOURCE)
GST_ELEMENT_REGISTER_DEFINE (iqfilesrc, "iqfilesrc", GST_RANK_NONE, GST_TYPE_IQ_FILE_SRC);

static void
apply_tuning (GstIqFileSrc *self, const GstAccelCapture *capture, GstAccelStreamInfo *stream)
{
  GST_OBJECT_LOCK (self);
  double frequency = self->properties.center_frequency;
  GST_OBJECT_UNLOCK (self);
  gst_accel_stream_info_borrow_frequencies (stream, capture->channel_frequencies);
  stream->center_frequency = isfinite (frequency) ? frequency : capture->frequency;
  stream->bandwidth = capture->bandwidth;
}

static gboolean
gst_iq_file_src_open (GstAccelSource *source, GstAccelStreamInfo *stream, GError **error)
{
  GstIqFileSrc *self = GST_IQ_FILE_SRC (source);
  g_autoptr (GBytes) snapshot = gst_accel_properties_snapshot (
      self, G_STRUCT_OFFSET (GstIqFileSrc, properties), sizeof (Properties));
  const Properties *properties = g_bytes_get_data (snapshot, NULL);

  if (!properties->location)
    return accel_fail (error, ACCEL_ERROR_INVALID, "location is not set: set it to a recording");

  GstAccelRecording *recording =
      gst_accel_recording_open (properties->location, &properties->overrides, error);
  if (!recording)
    return FALSE;
  for (guint i = 0; i < recording->warnings->len; i++)
    GST_ELEMENT_WARNING (
        self, STREAM, FORMAT, ("%s", (char *) recording->warnings->pdata[i]), (NULL));
  *stream = gst_accel_stream_info_make (
      recording->sample_format.is_complex ? GST_ACCEL_MEDIA_IQ : GST_ACCEL_MEDIA_AUDIO,
      gst_accel_sample_format_get_stream_format (&recording->sample_format));
  stream->channels = (gint) recording->channels;
  stream->rate = recording->rate;
  apply_tuning (self, gst_accel_recording_get_capture (recording, 0), stream);
  GST_OBJECT_LOCK (self);
  self->recording = recording;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static void
gst_iq_file_src_close (GstAccelSource *source)
{
  GST_OBJECT_LOCK (source);
  g_clear_pointer (&GST_IQ_FILE_SRC (source)->recording, gst_accel_recording_free);
  GST_OBJECT_UNLOCK (source);
}

static gboolean
gst_iq_file_src_is_seekable (GstBaseSrc *base)
{
  return TRUE;
}

static gboolean
gst_iq_file_src_do_seek (GstBaseSrc *base, GstSegment *segment)
{
  GstIqFileSrc *self = GST_IQ_FILE_SRC (base);
  double rate = self->recording->rate;

  segment->time = segment->start;
  self->index = time_to_sample_index ((GstClockTimeDiff) segment->position, rate);
  self->stop = time_to_sample_index ((GstClockTimeDiff) MIN (segment->stop, G_MAXINT64), rate);
  self->capture_index = 0;
  return segment->rate > 0;
}

/* Advances to the next recorded sample, and returns its capture or, at the end, NULL. */
static const GstAccelCapture *
find_capture (GstIqFileSrc *self)
{
  for (; self->capture_index < self->recording->captures->len; self->capture_index++) {
    const GstAccelCapture *capture =
        gst_accel_recording_get_capture (self->recording, self->capture_index);

    self->index = MAX (self->index, capture->index);
    if (self->index < capture->index + capture->length)
      return self->index < self->stop ? capture : NULL;
  }
  return NULL;
}

/* Whether the date of @capture, the current one, contradicts that of the capture before it. */
static gboolean
has_date_jump (const GstIqFileSrc *self, const GstAccelCapture *capture)
{
  const GstAccelCapture *previous =
      gst_accel_recording_get_capture (self->recording, MAX (self->capture_index, 1) - 1);
  double elapsed = (double) (capture->index - previous->index) / self->recording->rate;

  return GST_CLOCK_TIME_IS_VALID (capture->date) && GST_CLOCK_TIME_IS_VALID (previous->date) &&
      fabs ((double) GST_CLOCK_DIFF (previous->date, capture->date) / GST_SECOND - elapsed) >
      JITTER_THRESHOLD_SECONDS;
}

static GstFlowReturn
gst_iq_file_src_create (GstPushSrc *base, GstBuffer **result)
{
  GstIqFileSrc *self = GST_IQ_FILE_SRC (base);
  const GstAccelRecording *recording = self->recording;
  const GstAccelCapture *capture = find_capture (self);
  g_autoptr (GstBuffer) buffer = NULL;
  GError *error = NULL;
  GstMapInfo map;

  if (!capture)
    return GST_FLOW_EOS;
  gst_object_sync_values (
      GST_OBJECT (self), gst_accel_frames_to_time ((gint64) self->index, recording->rate));

  gsize blocksize = gst_base_src_get_blocksize (GST_BASE_SRC (self));
  gsize n_frames =
      MIN (blocksize, MAX_BLOCKSIZE) / gst_accel_stream_info_get_frame_size (&self->parent.stream);
  n_frames =
      MIN (MAX (n_frames, 1), MIN (capture->index + capture->length, self->stop) - self->index);

  GstAccelStreamInfo stream = self->parent.stream;
  apply_tuning (self, capture, &stream);

  GstFlowReturn flow = gst_accel_source_update_stream (&self->parent, &stream);
  if (flow == GST_FLOW_OK)
    flow = gst_accel_source_allocate (&self->parent, &n_frames, &buffer, &map);
  if (flow != GST_FLOW_OK)
    return flow;

  guint64 first = self->index - capture->index;
  gsize file_frame_size = gst_accel_recording_get_frame_size (recording);
  gst_accel_sample_format_read (&recording->sample_format, &recording->file,
      capture->offset + first * file_frame_size,
      n_frames * file_frame_size / recording->sample_format.bytes, map.data, &error);
  gst_buffer_unmap (buffer, &map);
  if (error) {
    gst_accel_post_error (GST_ELEMENT (self), error);
    return GST_ACCEL_FLOW_ERROR_POSTED;
  }
  set_buffer_timestamps (buffer, 0, recording->rate, self->index, n_frames);
  if (first == 0 && (capture->jump || has_date_jump (self, capture)))
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  if (GST_CLOCK_TIME_IS_VALID (capture->date))
    set_buffer_date (
        buffer, capture->date + gst_accel_frames_to_time ((gint64) first, recording->rate));
  self->index += n_frames;
  *result = g_steal_pointer (&buffer);
  return GST_FLOW_OK;
}

/* Converts between time and samples, which are the default format. */
static gboolean
convert_value (double rate, GstFormat from, gint64 value, GstFormat to, gint64 *result)
{
  *result = value < 0 || from == to ? value
      : to == GST_FORMAT_TIME       ? gst_accel_frames_to_time (value, rate)
                                    : (gint64) time_to_sample_index (value, rate);
  return rate > 0 && (from == GST_FORMAT_TIME || from == GST_FORMAT_DEFAULT) &&
      (to == GST_FORMAT_TIME || to == GST_FORMAT_DEFAULT);
}

static gboolean
gst_iq_file_src_query (GstBaseSrc *base, GstQuery *query)
{
  GstIqFileSrc *self = GST_IQ_FILE_SRC (base);
  GstFormat from = GST_FORMAT_DEFAULT, to = GST_FORMAT_UNDEFINED;
  gint64 value = 0, result = 0;
  g_autofree char *uri = NULL;
  double rate = 0;

  GST_OBJECT_LOCK (self);
  if (self->recording) {
    const GstAccelCapture *last =
        gst_accel_recording_get_capture (self->recording, self->recording->captures->len - 1);

    value = (gint64) (last->index + last->length);
    rate = self->recording->rate;
    if (GST_QUERY_TYPE (query) == GST_QUERY_URI)
      uri = gst_filename_to_uri (self->recording->file.path, NULL);
  }
  GST_OBJECT_UNLOCK (self);
  if (uri) {
    gst_query_set_uri (query, uri);
    return TRUE;
  }
  if (GST_QUERY_TYPE (query) == GST_QUERY_DURATION)
    gst_query_parse_duration (query, &to, NULL);
  else if (GST_QUERY_TYPE (query) == GST_QUERY_CONVERT)
    gst_query_parse_convert (query, &from, &value, &to, NULL);
  if (!(rate > 0) || !convert_value (rate, from, value, to, &result))
    return GST_BASE_SRC_CLASS (gst_iq_file_src_parent_class)->query (base, query);
  if (GST_QUERY_TYPE (query) == GST_QUERY_DURATION)
    gst_query_set_duration (query, to, result);
  else
    gst_query_set_convert (query, from, value, to, result);
  return TRUE;
}

static void
gst_iq_file_src_init (GstIqFileSrc *self)
{
  gst_base_src_set_blocksize (GST_BASE_SRC (self), DEFAULT_BLOCKSIZE);
}

static void
gst_iq_file_src_class_init (GstIqFileSrcClass *klass)
{
  GstAccelSourceClass *source_class = (GstAccelSourceClass *) klass;
  GParamFlags flags = GST_ACCEL_PARAM_READY;

#define AT(member) G_STRUCT_OFFSET (GstIqFileSrc, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string ("location", "Location", "A SigMF, WAV or raw file", NULL, flags),
        AT (location) },
    { g_param_spec_string ("recording", "Recording",
          "The name of one recording in an archive that has several", NULL, flags),
        AT (overrides.member) },
    { g_param_spec_string ("format", "Format",
          "cu8, cs8, cs16, cf32 or a SigMF datatype, instead of the file's", NULL, flags),
        AT (overrides.format) },
    { g_param_spec_double (
          "rate", "Rate", "Samples per second (0 = the file's)", 0, 1e15, 0, flags),
        AT (overrides.rate) },
    { g_param_spec_double ("center-frequency", "Center frequency",
          "In Hz (-inf = the file's, or else 0)", -INFINITY, 1e15, -INFINITY,
          GST_ACCEL_PARAM_CONTROLLABLE),
        AT (center_frequency) },
    { g_param_spec_uint ("channels", "Channels", "Interleaved channels (0 = the file's, or else 1)",
          0, 65536, 0, flags),
        AT (overrides.channels) },
  };
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "IQ file source", "Source/File",
      "Plays SigMF, IQ WAV and raw recordings", GST_ACCEL_AUTHOR);
  gst_accel_class_add_pads (
      GST_ELEMENT_CLASS (klass), NULL, GST_ACCEL_IQ_CAPS "; " GST_ACCEL_AUDIO_CAPS);

  GST_DEBUG_CATEGORY_INIT (source_class->debug, "iqfilesrc", 0, "IQ file source");
  source_class->open = gst_iq_file_src_open;
  source_class->close = gst_iq_file_src_close;
  GST_BASE_SRC_CLASS (klass)->is_seekable = gst_iq_file_src_is_seekable;
  GST_BASE_SRC_CLASS (klass)->do_seek = gst_iq_file_src_do_seek;
  GST_BASE_SRC_CLASS (klass)->query = gst_iq_file_src_query;
  GST_PUSH_SRC_CLASS (klass)->create = gst_iq_file_src_create;
}
