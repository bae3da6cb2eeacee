/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* iqparse in push mode: follows upstream's segments, and marks the samples that it lost. */
#include "plugins/radio/gstiqparse.h"

/* Within a forward segment, the position never decreases. */
static void
skip_to_time (GstIqParse *self, GstClockTime time)
{
  guint64 index = gst_iq_parse_get_sample_index (self, time);

  if (index > self->position || self->is_segment_start || self->segment.rate < 0)
    gst_iq_parse_set_position (self, index);
}

static GstFlowReturn
push_late_buffers (GstIqParse *self, gboolean after_loss)
{
  GstBuffer *buffer = g_queue_peek_head (&self->outage.buffers);
  GstFlowReturn flow = GST_FLOW_OK;

  if (buffer && after_loss) {
    GST_DEBUG_OBJECT (self, "Outage until %" GST_TIME_FORMAT, GST_TIME_ARGS (buffer->pts));
    skip_to_time (self, GST_BUFFER_PTS (buffer));
    self->discont = TRUE;
  }
  while (flow == GST_FLOW_OK && (buffer = g_queue_pop_head (&self->outage.buffers)))
    flow = gst_iq_parse_push_bytes (self, buffer);
  outage_detector_clear (&self->outage);
  return flow;
}

static GstFlowReturn
drain_late_buffers (GstIqParse *self)
{
  return push_late_buffers (self, outage_detector_suspects_loss (&self->outage));
}

/* Runs in its own thread while buffers are queued, in case no further input arrives. */
static void
drain_after_timeout (GstElement *element, gpointer unused)
{
  GstIqParse *self = GST_IQ_PARSE (element);
  const gint64 timeout = OUTAGE_WINDOW / GST_USECOND;

  for (gboolean is_waiting = TRUE; is_waiting;) {
    g_usleep (timeout / 4);
    GST_PAD_STREAM_LOCK (self->sinkpad);
    if (g_get_monotonic_time () - self->outage.last_push_time >= timeout)
      drain_late_buffers (self);
    is_waiting = self->has_timer = self->outage.buffers.length > 0;
    GST_PAD_STREAM_UNLOCK (self->sinkpad);
  }
}

static GstClockTimeDiff
get_delay (const GstIqParse *self, GstBuffer *buffer)
{
  gsize n_queued = self->outage.size / gst_accel_stream_info_get_frame_size (&self->stream);

  return GST_CLOCK_DIFF (
      gst_iq_parse_get_sample_time (self, self->position + n_queued), GST_BUFFER_PTS (buffer));
}

/* Pushes @buffer, whose PTS is an arrival time, or queues it if it is late. */
static GstFlowReturn
push_or_queue (GstIqParse *self, GstBuffer *buffer)
{
  GstFlowReturn flow = GST_FLOW_OK;
  GstClockTimeDiff delay = get_delay (self, buffer);

  if (delay <= self->max_delay) {
    flow = push_late_buffers (self, FALSE);
  } else if (outage_detector_confirms_loss (&self->outage, GST_BUFFER_PTS (buffer), delay)) {
    flow = push_late_buffers (self, TRUE);
    delay = get_delay (self, buffer);
  }
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return flow;
  }
  if (delay <= self->max_delay)
    return gst_iq_parse_push_bytes (self, buffer);
  outage_detector_push (&self->outage, buffer, delay);
  if (!self->has_timer)
    gst_element_call_async (GST_ELEMENT (self), drain_after_timeout, NULL, NULL);
  self->has_timer = TRUE;
  return GST_FLOW_OK;
}

/* Byte offsets give the exact size of a loss. Without them, timestamps give its duration. */
GstFlowReturn
gst_iq_parse_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstIqParse *self = GST_IQ_PARSE (parent);
  guint64 offset = GST_BUFFER_OFFSET (buffer), end_offset = offset + gst_buffer_get_size (buffer);
  gboolean has_byte_offset = offset <= G_MAXINT64 &&
      (!GST_BUFFER_OFFSET_END_IS_VALID (buffer) || GST_BUFFER_OFFSET_END (buffer) == end_offset);
  gboolean has_loss = has_byte_offset && offset > self->next_offset;
  GstClockTime pts =
      self->input_segment.format == GST_FORMAT_TIME ? GST_BUFFER_PTS (buffer) : GST_CLOCK_TIME_NONE;

  if (!self->stream.media_type && !gst_iq_parse_apply_properties (self)) {
    gst_buffer_unref (buffer);
    return GST_FLOW_NOT_NEGOTIATED;
  }
  if (has_loss || GST_BUFFER_IS_DISCONT (buffer) || !GST_CLOCK_TIME_IS_VALID (pts))
    drain_late_buffers (self);
  if (has_loss) {
    GST_DEBUG_OBJECT (self, "Lost %" G_GUINT64_FORMAT " bytes", offset - self->next_offset);
    gst_iq_parse_skip_bytes (self, offset - self->next_offset);
  } else if (GST_BUFFER_IS_DISCONT (buffer) || self->is_segment_start) {
    if (!self->is_segment_start && (!has_byte_offset || offset != self->next_offset)) {
      gst_iq_parse_skip_bytes (self, 0);
      self->bytes_to_skip = 0;
    }
    if (GST_CLOCK_TIME_IS_VALID (pts))
      skip_to_time (self, pts);
  }
  self->discont |= has_loss || GST_BUFFER_IS_DISCONT (buffer);
  self->is_segment_start = FALSE;
  self->next_offset = has_byte_offset ? end_offset : GST_BUFFER_OFFSET_NONE;

  /* A buffer that continues upstream's timeline is not late, even if that has another rate. */
  gboolean is_contiguous = GST_CLOCK_TIME_IS_VALID (self->next_pts) &&
      pts <= self->next_pts + GST_MSECOND && self->outage.buffers.length == 0;
  gboolean has_duration = GST_CLOCK_TIME_IS_VALID (pts) && GST_BUFFER_DURATION_IS_VALID (buffer);
  self->next_pts = has_duration ? pts + GST_BUFFER_DURATION (buffer) : GST_CLOCK_TIME_NONE;
  if (!GST_CLOCK_TIME_IS_VALID (pts) || is_contiguous || has_loss)
    return gst_iq_parse_push_bytes (self, buffer);
  return push_or_queue (self, buffer);
}

static void
handle_segment (GstIqParse *self, GstEvent *event)
{
  const GstSegment *input = NULL;
  GstSegment *output = &self->segment;
  gint64 start = 0, stop = -1, base = 0;

  gst_event_parse_segment (event, &input);
  if (!gst_iq_parse_apply_properties (self) || gst_segment_is_equal (input, &self->input_segment))
    return;
  self->input_segment = *input;
  gst_iq_parse_start_segment (self, input, gst_event_get_seqnum (event));
  if (input->format != GST_FORMAT_TIME) {
    gst_iq_parse_convert_value (
        self, input->format, (gint64) input->start, GST_FORMAT_TIME, &start);
    gst_iq_parse_convert_value (self, input->format, (gint64) input->stop, GST_FORMAT_TIME, &stop);
    gst_iq_parse_convert_value (self, input->format, (gint64) input->base, GST_FORMAT_TIME, &base);
    gst_segment_init (output, GST_FORMAT_TIME);
    output->rate = input->rate;
    output->start = output->time = output->position = start;
    output->stop = stop;
    output->base = base;
  }
  self->next_offset = input->format == GST_FORMAT_BYTES ? input->start : GST_BUFFER_OFFSET_NONE;
  if (input->format == GST_FORMAT_BYTES)
    gst_iq_parse_skip_bytes (self, input->start);
  else
    skip_to_time (self, output->start);
}

/* Advances over a GAP event, and returns it on the output's timeline. A heartbeat is unchanged. */
static GstEvent *
handle_gap (GstIqParse *self, GstEvent *event)
{
  GstClockTime start = 0, duration = 0;

  gst_event_parse_gap (event, &start, &duration);
  if (duration == 0 || !GST_CLOCK_TIME_IS_VALID (duration) || !self->stream.media_type)
    return event;
  if (self->input_segment.format != GST_FORMAT_TIME)
    start = gst_iq_parse_get_sample_time (self, self->position);
  skip_to_time (self, start);

  GstClockTime output_start = gst_iq_parse_get_sample_time (self, self->position);
  skip_to_time (self, start + duration);
  self->is_segment_start = FALSE;
  self->next_offset = GST_BUFFER_OFFSET_NONE;
  gst_event_unref (event);
  return gst_event_new_gap (
      output_start, gst_iq_parse_get_sample_time (self, self->position) - output_start);
}

gboolean
gst_iq_parse_sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstIqParse *self = GST_IQ_PARSE (parent);
  GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_FLUSH_STOP) {
    outage_detector_clear (&self->outage);
    gst_clear_buffer (&self->partial_frame);
    self->needs_segment = self->is_segment_start = self->discont = TRUE;
  }
  if (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START)
    self->input_segment.position = GST_CLOCK_TIME_NONE; /* the next segment is not a repetition */
  if (GST_EVENT_IS_SERIALIZED (event))
    drain_late_buffers (self);
  if (type == GST_EVENT_SEGMENT)
    handle_segment (self, event);
  if (type == GST_EVENT_SEGMENT || type == GST_EVENT_CAPS) {
    gst_event_unref (event);
    return TRUE;
  }
  if (type == GST_EVENT_EOS)
    gst_accel_warn_partial_frame (GST_ELEMENT (self), &self->partial_frame);
  /* These must come after our caps and segment. */
  if (GST_EVENT_IS_SERIALIZED (event) && type > GST_EVENT_SEGMENT)
    gst_iq_parse_negotiate_output (self);
  return gst_pad_event_default (
      pad, parent, type == GST_EVENT_GAP ? handle_gap (self, event) : event);
}
