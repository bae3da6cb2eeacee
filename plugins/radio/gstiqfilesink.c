/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-iqfilesink
 * @title: iqfilesink
 *
 * Records IQ or audio as SigMF, with a capture for each retune or gap. What was written still opens
 * after a kill or a full disk.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -e soapysrc center-frequency=100e6 rate=2.4e6 ! queue \
 *   ! iqfilesink location=fm.sigmf-meta
 * ]|
 */
#include <gst/base/gstbasesink.h>
#include <math.h>

#include "gst/base/gstaccelelement.h"
#include "gst/base/gstaccelmappedbuffer.h"
#include "gst/formats/gstaccelsigmfwriter.h"
#include "plugins/radio/elements.h"
#include "plugins/radio/timestamps.h"

GST_DEBUG_CATEGORY_STATIC (gst_iq_file_sink_debug);
#define GST_CAT_DEFAULT gst_iq_file_sink_debug

#define GST_TYPE_IQ_FILE_SINK (gst_iq_file_sink_get_type ())
G_DECLARE_FINAL_TYPE (GstIqFileSink, gst_iq_file_sink, GST, IQ_FILE_SINK, GstBaseSink)

struct _GstIqFileSink {
  GstBaseSink parent;
  char *location, *description;

  char *path; /* the location of the writer */
  GstAccelSigmfWriter *writer;
  GstAccelStreamInfo stream;
  GstCaps *caps; /* that the stream borrows from */
  GstBuffer *partial_frame;
  gboolean is_open, failed;
  gboolean after_gap; /* a GAP event followed the last buffer */
  gboolean needs_capture; /* at the next sample */
  guint64 global_index; /* of the next sample, counting lost ones */
  double end_time; /* of the last buffer, in seconds of running time; NaN if unknown */
  guint64 end_offset;
  double date_origin; /* of global index 0 by the last capture, in seconds; NaN without a date */
};

G_DEFINE_TYPE (GstIqFileSink, gst_iq_file_sink, GST_TYPE_BASE_SINK)
GST_ELEMENT_REGISTER_DEFINE (iqfilesink, "iqfilesink", GST_RANK_NONE, GST_TYPE_IQ_FILE_SINK);

/* Posts @error unless it is NULL. Returns whether the sink can continue. */
static gboolean
report_error (GstIqFileSink *self, GError *error)
{
  self->failed |= error != NULL;
  if (error)
    gst_accel_post_error (GST_ELEMENT (self), error);
  return !self->failed;
}

static void
reset_timeline (GstIqFileSink *self)
{
  gst_clear_buffer (&self->partial_frame);
  self->needs_capture = TRUE;
  self->end_time = NAN;
  self->end_offset = GST_BUFFER_OFFSET_NONE;
}

static gboolean
gst_iq_file_sink_stop (GstBaseSink *base)
{
  GstIqFileSink *self = GST_IQ_FILE_SINK (base);

  g_clear_pointer (&self->writer, gst_accel_sigmf_writer_free);
  g_clear_pointer (&self->path, g_free);
  reset_timeline (self);
  self->stream.media_type = GST_ACCEL_MEDIA_NONE;
  gst_clear_caps (&self->caps);
  self->is_open = self->failed = FALSE;
  self->global_index = 0;
  return TRUE;
}

/* Like filesink, the sink continues its recording after READY, unless location has changed. */
static gboolean
apply_location (GstIqFileSink *self)
{
  g_autofree char *location = NULL;
  GError *error = NULL;

  g_object_get (self, "location", &location, NULL);
  reset_timeline (self);
  if (self->is_open && !self->failed && g_strcmp0 (location, self->path) == 0)
    return TRUE;
  gst_iq_file_sink_stop (&self->parent);
  if (!location || !*location || gst_accel_path_has_extension (location, "sigmf|wav"))
    accel_fail (&error, ACCEL_ERROR_INVALID,
        "Invalid location=\"%s\": iqfilesink writes no archive or WAV; set it to NAME.sigmf-meta",
        location ? location : "");
  else
    self->writer = gst_accel_sigmf_writer_new (GST_ELEMENT (self), location, &error);
  self->path = g_steal_pointer (&location);
  return report_error (self, error);
}

static gboolean
gst_iq_file_sink_set_caps (GstBaseSink *base, GstCaps *caps)
{
  GstIqFileSink *self = GST_IQ_FILE_SINK (base);
  const GstAccelStreamInfo *current = &self->stream;
  GstAccelStreamInfo stream;
  GError *error = NULL;

  GST_INFO_OBJECT (self, "Input caps: %" GST_PTR_FORMAT, caps);
  if (self->failed || !gst_accel_stream_info_from_caps (&stream, caps, &error))
    return report_error (self, error);
  if (self->is_open &&
      (stream.format != current->format || stream.rate != current->rate ||
          stream.channels != current->channels))
    accel_fail (&error, ACCEL_ERROR_INVALID,
        "The caps changed to format=%s, rate=%g, channels=%d, and a SigMF recording has one of "
        "each: record to a new file",
        accel_format_info (stream.format)->name, stream.rate, stream.channels);
  self->needs_capture |= !gst_accel_stream_info_has_same_tuning (&stream, current);
  self->stream = stream;
  gst_caps_replace (&self->caps, caps);
  return report_error (self, error);
}

static gboolean
open_writer (GstIqFileSink *self, GError **error)
{
  g_autofree char *description = NULL;

  g_object_get (self, "description", &description, NULL);
  self->is_open = gst_accel_sigmf_writer_open (self->writer, &self->stream, description, error);
  return self->is_open;
}

/* The stream time of @buffer in samples. It is 0 for a live source, whose time starts earlier than
 * its first sample. */
static guint64
get_stream_position (GstIqFileSink *self, GstBuffer *buffer)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean is_live = TRUE;

  if (self->parent.segment.format == GST_FORMAT_TIME &&
      gst_pad_peer_query (self->parent.sinkpad, query))
    gst_query_parse_latency (query, &is_live, NULL, NULL);

  GstClockTime time = is_live
      ? 0
      : gst_segment_to_stream_time (&self->parent.segment, GST_FORMAT_TIME, buffer->pts);
  return time <= G_MAXINT64 ? time_to_sample_index ((GstClockTimeDiff) time, self->stream.rate) : 0;
}

/* Requests a capture if @buffer does not continue the previous one, and counts the lost samples.
 * Offsets are preferred to timestamps, which have jitter; they may count samples or bytes. */
static void
detect_jump (GstIqFileSink *self, GstBuffer *buffer)
{
  const GstSegment *segment = &self->parent.segment;
  GstClockTime running_time = segment->format == GST_FORMAT_TIME && segment->rate > 0
      ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer))
      : GST_CLOCK_TIME_NONE;
  double time = GST_CLOCK_TIME_IS_VALID (running_time) ? (double) running_time / GST_SECOND : NAN;
  double rate = self->stream.rate * fabs (segment->rate);
  double n_frames = (double) gst_buffer_get_size (buffer) /
      (double) gst_accel_stream_info_get_frame_size (&self->stream);
  guint64 offset = GST_BUFFER_OFFSET (buffer), end_offset = GST_BUFFER_OFFSET_END (buffer);
  gboolean has_offsets = GST_BUFFER_OFFSET_END_IS_VALID (buffer) && offset < end_offset;
  gboolean discont = GST_BUFFER_IS_DISCONT (buffer) || self->after_gap;

  /* In samples; NaN if unknown. */
  double time_jump = round ((time - self->end_time) * rate);
  double jump = has_offsets && self->end_offset != GST_BUFFER_OFFSET_NONE
      ? (double) (gint64) (offset - self->end_offset) * n_frames / (double) (end_offset - offset)
      : NAN;
  if (!(jump > 0) && !isnan (time_jump) &&
      (discont || jump < 0 || fabs (time_jump) > JITTER_THRESHOLD_SECONDS * rate))
    jump = time_jump;
  if (isnan (jump) ? discont : jump != 0) {
    GST_DEBUG_OBJECT (self, "Jump of %.0f samples", jump);
    self->global_index += jump > 0 ? (guint64) MIN (round (jump), 0x1p60) : 0;
    self->needs_capture = TRUE;
    gst_clear_buffer (&self->partial_frame);
  }
  if (!self->is_open && !self->partial_frame)
    self->global_index = has_offsets && offset > 0 && (double) (end_offset - offset) == n_frames
        ? MIN (offset, G_MAXINT64 / 4)
        : get_stream_position (self, buffer);
  self->end_time = (isnan (time) ? self->end_time : time) + n_frames / rate;
  self->end_offset = end_offset;
  self->after_gap = FALSE;
}

/* Requests a capture if the date of @buffer contradicts that of the current capture. */
static void
detect_date_jump (GstIqFileSink *self, GstBuffer *buffer)
{
  GstClockTime date = get_buffer_date (buffer);
  double origin = GST_CLOCK_TIME_IS_VALID (date)
      ? (double) date / GST_SECOND - (double) self->global_index / self->stream.rate
      : NAN;

  self->needs_capture |= fabs (origin - self->date_origin) > JITTER_THRESHOLD_SECONDS;
  if (self->needs_capture)
    self->date_origin = origin;
}

static GstFlowReturn
gst_iq_file_sink_render (GstBaseSink *base, GstBuffer *input)
{
  GstIqFileSink *self = GST_IQ_FILE_SINK (base);
  GError *error = NULL;
  GstMapInfo map;

  if (!self->failed && !self->stream.media_type)
    accel_fail (
        &error, ACCEL_ERROR_INVALID, "The input has no caps: put iqparse before iqfilesink");
  if (!report_error (self, error))
    return GST_FLOW_ERROR;
  detect_jump (self, input);

  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->stream);
  g_autoptr (GstBuffer) buffer =
      gst_accel_buffer_align_to_frames (&self->partial_frame, gst_buffer_ref (input), frame_size);
  detect_date_jump (self, buffer);
  if (!gst_accel_map_for_host (GST_ELEMENT (self), buffer, &map))
    return GST_FLOW_ERROR;
  if (map.size > 0 && (self->is_open || open_writer (self, &error)) &&
      (!self->needs_capture ||
          gst_accel_sigmf_writer_add_capture (
              self->writer, self->global_index, &self->stream, get_buffer_date (buffer), &error)) &&
      gst_accel_sigmf_writer_add_samples (self->writer, map.data, map.size, &error)) {
    self->global_index += map.size / frame_size;
    self->needs_capture = FALSE;
  }
  gst_buffer_unmap (buffer, &map);
  return report_error (self, error) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static gboolean
finish_recording (GstIqFileSink *self)
{
  GError *error = NULL;

  gst_accel_warn_partial_frame (GST_ELEMENT (self), &self->partial_frame);
  if (self->is_open ||
      (!gst_accel_sigmf_writer_warn_if_exists (self->writer) && self->stream.media_type &&
          open_writer (self, &error)))
    gst_accel_sigmf_writer_sync (self->writer, &error);
  return report_error (self, error);
}

static gboolean
gst_iq_file_sink_event (GstBaseSink *base, GstEvent *event)
{
  GstIqFileSink *self = GST_IQ_FILE_SINK (base);
  GstClockTime gap_duration = 0;

  /* A GAP event of duration 0 is a heartbeat. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_GAP)
    gst_event_parse_gap (event, NULL, &gap_duration);
  if (gap_duration > 0)
    self->after_gap = TRUE;
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    reset_timeline (self);
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS && !self->failed && !finish_recording (self)) {
    gst_event_unref (event);
    return FALSE;
  }
  return GST_BASE_SINK_CLASS (gst_iq_file_sink_parent_class)->event (base, event);
}

/* GstBaseSink calls start() before READY, in which location can still change. */
static GstStateChangeReturn
gst_iq_file_sink_change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED &&
      !apply_location (GST_IQ_FILE_SINK (element)))
    return GST_STATE_CHANGE_FAILURE;
  return GST_ELEMENT_CLASS (gst_iq_file_sink_parent_class)->change_state (element, transition);
}

static void
gst_iq_file_sink_finalize (GObject *object)
{
  gst_accel_properties_reset (object);
  G_OBJECT_CLASS (gst_iq_file_sink_parent_class)->finalize (object);
}

static void
gst_iq_file_sink_init (GstIqFileSink *self)
{
  gst_base_sink_set_sync (&self->parent, FALSE);
  gst_base_sink_set_last_sample_enabled (&self->parent, FALSE);
  gst_base_sink_set_drop_out_of_segment (&self->parent, FALSE);
}

static void
gst_iq_file_sink_class_init (GstIqFileSinkClass *klass)
{
  GstBaseSinkClass *sink_class = GST_BASE_SINK_CLASS (klass);
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string ("location", "Location",
          "The .sigmf-meta or .sigmf-data file, or their name without the extension", NULL,
          GST_ACCEL_PARAM_READY),
        G_STRUCT_OFFSET (GstIqFileSink, location) },
    { g_param_spec_string (
          "description", "Description", "Text for the metadata", NULL, GST_ACCEL_PARAM_READY),
        G_STRUCT_OFFSET (GstIqFileSink, description) },
  };

  GST_DEBUG_CATEGORY_INIT (GST_CAT_DEFAULT, "iqfilesink", 0, "IQ file sink");
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "IQ file sink", "Sink/File",
      "Records IQ and audio as SigMF", GST_ACCEL_AUTHOR);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass),
      GST_ACCEL_IQ_CAPS
      "; " GST_AUDIO_CAPS_MAKE ("{ " GST_AUDIO_NE (F32) ", " GST_AUDIO_NE (S16) ", " GST_AUDIO_NE (
          S32) ", " GST_AUDIO_NE (F64) ", S8, U8 }") ", layout = (string) interleaved",
      NULL);
  G_OBJECT_CLASS (klass)->finalize = gst_iq_file_sink_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_iq_file_sink_change_state;
  sink_class->stop = gst_iq_file_sink_stop;
  sink_class->set_caps = gst_iq_file_sink_set_caps;
  sink_class->render = gst_iq_file_sink_render;
  sink_class->event = gst_iq_file_sink_event;
}
