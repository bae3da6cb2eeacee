/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-iqparse
 * @title: iqparse
 *
 * Labels raw bytes as IQ samples, and gives them timestamps, a duration and seeking.
 *
 * In pull mode, the source reads large blocks directly into downstream's memory.
 * GstBaseParse would copy them through its adapter.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 fakesrc num-buffers=100 sizetype=fixed filltype=random \
 *   ! iqparse format=cu8 rate=2.4e6 ! gpufft ! fakesink
 * ]|
 */

#include "plugins/radio/gstiqparse.h"

#include "plugins/radio/elements.h"
#include "plugins/radio/timestamps.h"

GST_DEBUG_CATEGORY (gst_iq_parse_debug);

G_DEFINE_TYPE (GstIqParse, gst_iq_parse, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE (iqparse, "iqparse", GST_RANK_NONE, GST_TYPE_IQ_PARSE);

/* Copies the valid properties to @stream, and sets @error if any is invalid. Needs the lock. */
static gboolean
read_properties (GstIqParse *self, GstAccelStreamInfo *stream, GError **error)
{
  stream->rate = self->rate > 0 ? self->rate : stream->rate;
  stream->center_frequency = self->center_frequency;
  stream->channels = (gint) self->channels;
  return gst_accel_format_parse (GST_ACCEL_MEDIA_IQ, self->format, &stream->format, error) &&
      (self->rate > 0 ||
          accel_fail (error, ACCEL_ERROR_INVALID,
              "Invalid rate=0: set rate in samples per second, such as rate=2.4e6"));
}

gboolean
gst_iq_parse_convert_value (
    GstIqParse *self, GstFormat from, gint64 value, GstFormat to, gint64 *result)
{
  GST_OBJECT_LOCK (self);
  GstAccelStreamInfo stream = self->stream;
  gboolean is_valid = stream.media_type || read_properties (self, &stream, NULL);
  GstClockTimeDiff origin = self->origin;
  GST_OBJECT_UNLOCK (self);

  if (!is_valid || MIN (from, to) < GST_FORMAT_DEFAULT || MAX (from, to) > GST_FORMAT_TIME)
    return FALSE;
  *result = value;
  if (value < 0 || from == to)
    return TRUE;

  gint64 frame_size = (gint64) gst_accel_stream_info_get_frame_size (&stream);
  gint64 index = from == GST_FORMAT_BYTES ? value / frame_size : value;
  if (from == GST_FORMAT_TIME)
    index = (gint64) time_to_sample_index (value - MAX (origin, value - G_MAXINT64), stream.rate);
  *result = to == GST_FORMAT_TIME ? origin + gst_accel_frames_to_time (index, stream.rate)
      : to == GST_FORMAT_BYTES    ? MIN (index, G_MAXINT64 / frame_size) * frame_size
                                  : index;
  return TRUE;
}

static gboolean
get_duration (GstIqParse *self, GstFormat format, gint64 *duration)
{
  gint64 bytes = -1;

  return gst_pad_peer_query_duration (self->sinkpad, GST_FORMAT_BYTES, &bytes) && bytes >= 0 &&
      gst_iq_parse_convert_value (self, GST_FORMAT_BYTES, bytes, format, duration);
}

GstClockTime
gst_iq_parse_get_sample_time (const GstIqParse *self, guint64 index)
{
  return self->origin + gst_accel_frames_to_time ((gint64) index, self->stream.rate);
}

guint64
gst_iq_parse_get_sample_index (const GstIqParse *self, GstClockTime time)
{
  return time_to_sample_index (
      (GstClockTimeDiff) MIN (time, G_MAXINT64 / 2) - self->origin, self->stream.rate);
}

void
gst_iq_parse_set_position (GstIqParse *self, guint64 position)
{
  GST_OBJECT_LOCK (self);
  self->position = position;
  GST_OBJECT_UNLOCK (self);
}

static void
push_event (GstPad *pad, GstEvent *event, guint32 seqnum)
{
  if (seqnum != GST_SEQNUM_INVALID)
    gst_event_set_seqnum (event, seqnum);
  gst_pad_push_event (pad, event);
}

gboolean
gst_iq_parse_apply_properties (GstIqParse *self)
{
  GstAccelStreamInfo stream = self->stream;
  g_autoptr (GError) error = NULL;

  if (!g_atomic_int_compare_and_exchange (&self->stale, TRUE, FALSE))
    return self->stream.media_type;
  GST_OBJECT_LOCK (self);
  if (read_properties (self, &stream, &error) || stream.media_type) {
    if (stream.media_type)
      self->origin = (GstClockTimeDiff) gst_iq_parse_get_sample_time (self, self->position) -
          gst_accel_frames_to_time ((gint64) self->position, stream.rate);
    stream.media_type = GST_ACCEL_MEDIA_IQ;
    self->stream = stream;
    self->needs_caps = TRUE;
  }
  self->max_delay =
      self->gap_threshold > 0 ? (GstClockTimeDiff) (self->gap_threshold * GST_SECOND) : G_MAXINT64;
  GST_OBJECT_UNLOCK (self);

  g_autofree char *previous = self->rejection;
  self->rejection = error ? g_strdup (error->message) : NULL;
  if (!error || g_strcmp0 (previous, error->message) == 0)
    return stream.media_type;
  if (stream.media_type)
    gst_accel_warn_rejected_change (GST_ELEMENT (self), error);
  else
    gst_accel_post_error (GST_ELEMENT (self), g_steal_pointer (&error));
  return stream.media_type;
}

GstFlowReturn
gst_iq_parse_negotiate_output (GstIqParse *self)
{
  GstClockTime time = gst_segment_to_stream_time (&self->segment, GST_FORMAT_TIME,
      self->stream.media_type ? gst_iq_parse_get_sample_time (self, self->position)
                              : self->segment.start);

  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (self), time);
  if (!gst_iq_parse_apply_properties (self))
    return GST_FLOW_NOT_NEGOTIATED;
  if (self->needs_caps) {
    g_autoptr (GstCaps) caps = gst_accel_stream_info_to_caps (&self->stream);
    g_autoptr (GstCaps) current = gst_pad_get_current_caps (self->srcpad);

    GST_INFO_OBJECT (self, "Output caps: %" GST_PTR_FORMAT, caps);
    if (!(current && gst_caps_is_equal (caps, current)) && !gst_pad_set_caps (self->srcpad, caps))
      return GST_PAD_IS_FLUSHING (self->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    if (!current)
      gst_pad_mark_reconfigure (self->srcpad);
  }
  if (self->needs_segment)
    push_event (self->srcpad, gst_event_new_segment (&self->segment), self->seqnum);
  self->needs_caps = self->needs_segment = FALSE;
  return GST_FLOW_OK;
}

GstFlowReturn
gst_iq_parse_push_bytes (GstIqParse *self, GstBuffer *buffer)
{
  GstFlowReturn flow = gst_iq_parse_negotiate_output (self);
  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->stream);
  gsize skipped = MIN (self->bytes_to_skip, gst_buffer_get_size (buffer));

  buffer = gst_buffer_make_writable (buffer);
  gst_buffer_resize (buffer, (gssize) skipped, -1);
  self->bytes_to_skip -= skipped;
  buffer = gst_accel_buffer_align_to_frames (&self->partial_frame, buffer, frame_size);

  gsize n_frames = gst_buffer_get_size (buffer) / frame_size;
  if (n_frames == 0 || flow != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return flow;
  }
  set_buffer_timestamps (buffer, self->origin, self->stream.rate, self->position, n_frames);
  GST_BUFFER_DTS (buffer) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_DISCONT);
  if (self->discont)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  self->discont = FALSE;
  self->segment.position = GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer);
  gst_iq_parse_set_position (self, self->position + n_frames);
  return gst_pad_push (self->srcpad, buffer);
}

static GstFlowReturn
pull_block (GstIqParse *self)
{
  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->stream);
  guint64 stop = gst_iq_parse_get_sample_index (self, self->segment.stop);

  if (self->position >= stop)
    return GST_FLOW_EOS;
  if (gst_pad_check_reconfigure (self->srcpad)) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (self->srcpad);
    g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);

    gst_clear_object (&self->allocator);
    if (gst_pad_peer_query (self->srcpad, query))
      self->allocator = gst_accel_allocator_from_query (query);
  }

  /* GstBaseSrc does not shorten a buffer that it was given, so ours must end within the file. */
  GstBuffer *buffer = NULL;
  gsize size = MIN (MAX (self->blocksize / frame_size, 1), stop - self->position) * frame_size;
  gint64 file_size = 0;
  if (self->allocator && get_duration (self, GST_FORMAT_BYTES, &file_size) &&
      self->next_offset < (guint64) file_size) {
    size = MIN (size, file_size - self->next_offset);
    buffer = gst_buffer_new_allocate (self->allocator, size, NULL);
  }

  GstFlowReturn flow = gst_pad_pull_range (self->sinkpad, self->next_offset, size, &buffer);
  if (flow == GST_FLOW_OK && gst_buffer_get_size (buffer) > 0) {
    self->next_offset += gst_buffer_get_size (buffer);
    return gst_iq_parse_push_bytes (self, buffer);
  }
  gst_clear_buffer (&buffer);
  return flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
}

static void
gst_iq_parse_loop (gpointer data)
{
  GstIqParse *self = data;
  g_autofree char *stream_id = gst_pad_get_stream_id (self->srcpad);

  if (!stream_id) {
    stream_id = gst_pad_create_stream_id (self->srcpad, GST_ELEMENT (self), NULL);

    GstEvent *start = gst_event_new_stream_start (stream_id);
    gst_event_set_group_id (start, gst_util_group_id_next ());
    gst_pad_push_event (self->srcpad, start);
  }

  GstFlowReturn flow = gst_iq_parse_negotiate_output (self);
  if (flow == GST_FLOW_OK)
    flow = pull_block (self);
  if (flow == GST_FLOW_OK)
    return;

  gst_pad_pause_task (self->sinkpad);
  if (flow == GST_FLOW_FLUSHING)
    return;
  if (flow == GST_FLOW_EOS)
    gst_accel_warn_partial_frame (GST_ELEMENT (self), &self->partial_frame);
  else if (self->stream.media_type)
    GST_ELEMENT_FLOW_ERROR (self, flow);
  if (flow == GST_FLOW_EOS && (self->segment.flags & GST_SEGMENT_FLAG_SEGMENT)) {
    gint64 end = (gint64) self->segment.position;

    gst_element_post_message (
        GST_ELEMENT (self), gst_message_new_segment_done (GST_OBJECT (self), GST_FORMAT_TIME, end));
    push_event (self->srcpad, gst_event_new_segment_done (GST_FORMAT_TIME, end), self->seqnum);
  } else {
    push_event (self->srcpad, gst_event_new_eos (), self->seqnum);
  }
}

void
gst_iq_parse_skip_bytes (GstIqParse *self, guint64 size)
{
  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->stream);

  size += self->partial_frame ? gst_buffer_get_size (self->partial_frame) : 0;
  gst_clear_buffer (&self->partial_frame);

  guint64 n_frames = (size + frame_size - 1 - self->bytes_to_skip) / frame_size;
  self->bytes_to_skip += n_frames * frame_size - size;
  gst_iq_parse_set_position (self, self->position + n_frames);
}

void
gst_iq_parse_start_segment (GstIqParse *self, const GstSegment *segment, guint32 seqnum)
{
  self->segment = *segment;
  self->seqnum = seqnum;
  self->needs_segment = self->is_segment_start = self->discont = TRUE;
  self->next_offset = self->bytes_to_skip = 0;
  self->next_pts = GST_CLOCK_TIME_NONE;
  gst_clear_buffer (&self->partial_frame);
  GST_OBJECT_LOCK (self);
  self->position = self->origin = 0;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
handle_seek (GstIqParse *self, GstEvent *event)
{
  GstSeekType start_type = 0, stop_type = 0;
  GstSeekFlags flags = 0;
  GstFormat format = 0;
  gint64 start = 0, stop = 0, offset = 0, duration = -1;
  double rate = 1;
  guint32 seqnum = gst_event_get_seqnum (event);
  gboolean is_pull_mode = GST_PAD_MODE (self->sinkpad) == GST_PAD_MODE_PULL;

  gst_event_parse_seek (event, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
  if (rate <= 0 || flags & GST_SEEK_FLAG_INSTANT_RATE_CHANGE || start_type == GST_SEEK_TYPE_END ||
      !gst_iq_parse_convert_value (
          self, format, start, is_pull_mode ? GST_FORMAT_TIME : GST_FORMAT_BYTES, &start) ||
      !gst_iq_parse_convert_value (
          self, format, stop, is_pull_mode ? GST_FORMAT_TIME : GST_FORMAT_BYTES, &stop))
    return FALSE;
  if (!is_pull_mode) {
    GstEvent *in_bytes =
        gst_event_new_seek (rate, GST_FORMAT_BYTES, flags, start_type, start, stop_type, stop);

    gst_event_set_seqnum (in_bytes, seqnum);
    return gst_pad_push_event (self->sinkpad, in_bytes) ||
        gst_pad_push_event (self->sinkpad, gst_event_ref (event));
  }

  if (flags & GST_SEEK_FLAG_FLUSH) {
    push_event (self->srcpad, gst_event_new_flush_start (), seqnum);
    push_event (self->sinkpad, gst_event_new_flush_start (), seqnum);
  }
  gst_pad_pause_task (self->sinkpad);
  GST_PAD_STREAM_LOCK (self->sinkpad);
  GstSegment segment = self->segment;
  get_duration (self, GST_FORMAT_TIME, &duration);
  segment.duration = duration;
  gboolean ok = gst_segment_do_seek (
      &segment, rate, GST_FORMAT_TIME, flags, start_type, start, stop_type, stop, NULL);
  if (flags & GST_SEEK_FLAG_FLUSH) {
    push_event (self->srcpad, gst_event_new_flush_stop (TRUE), seqnum);
    push_event (self->sinkpad, gst_event_new_flush_stop (TRUE), seqnum);
  }
  gst_iq_parse_start_segment (self, &segment, seqnum);
  gst_iq_parse_convert_value (
      self, GST_FORMAT_TIME, (gint64) segment.position, GST_FORMAT_BYTES, &offset);
  self->next_offset = offset;
  if (gst_iq_parse_apply_properties (self))
    gst_iq_parse_skip_bytes (self, offset);
  gst_pad_start_task (self->sinkpad, gst_iq_parse_loop, self, NULL);
  GST_PAD_STREAM_UNLOCK (self->sinkpad);
  return ok;
}

static gboolean
gst_iq_parse_src_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) != GST_EVENT_SEEK)
    return gst_pad_event_default (pad, parent, event);

  gboolean ok = handle_seek (GST_IQ_PARSE (parent), event);
  gst_event_unref (event);
  return ok;
}

static gboolean
handle_seeking_query (GstIqParse *self, GstQuery *query)
{
  g_autoptr (GstQuery) in_bytes = gst_query_new_seeking (GST_FORMAT_BYTES);
  gboolean seekable = GST_PAD_MODE (self->sinkpad) == GST_PAD_MODE_PULL;
  GstFormat format = 0;
  gint64 duration = -1;

  gst_query_parse_seeking (query, &format, NULL, NULL, NULL);
  if (!seekable && gst_pad_peer_query (self->sinkpad, in_bytes))
    gst_query_parse_seeking (in_bytes, NULL, &seekable, NULL, NULL);
  get_duration (self, format, &duration);
  gst_query_set_seeking (query, format, seekable, 0, duration);
  return TRUE;
}

static gboolean
gst_iq_parse_src_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstIqParse *self = GST_IQ_PARSE (parent);
  GstFormat from = 0, to = 0;
  gint64 value = 0, result = 0;

  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_DURATION:
      gst_query_parse_duration (query, &to, NULL);
      if (!get_duration (self, to, &result))
        break;
      gst_query_set_duration (query, to, result);
      return TRUE;
    case GST_QUERY_POSITION:
      gst_query_parse_position (query, &to, NULL);
      GST_OBJECT_LOCK (self);
      value = (gint64) self->position;
      GST_OBJECT_UNLOCK (self);
      if (!gst_iq_parse_convert_value (self, GST_FORMAT_DEFAULT, value, to, &result))
        break;
      gst_query_set_position (query, to, result);
      return TRUE;
    case GST_QUERY_CONVERT:
      gst_query_parse_convert (query, &from, &value, &to, NULL);
      if (!gst_iq_parse_convert_value (self, from, value, to, &result))
        break;
      gst_query_set_convert (query, from, value, to, result);
      return TRUE;
    case GST_QUERY_SEEKING:
      return handle_seeking_query (self, query);
    case GST_QUERY_SCHEDULING:
      gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
      return TRUE;
    default:
      break;
  }
  return gst_pad_query_default (pad, parent, query);
}

static gboolean
gst_iq_parse_activate (GstPad *pad, GstObject *parent)
{
  g_autoptr (GstQuery) query = gst_query_new_scheduling ();
  gboolean pull = gst_pad_peer_query (pad, query) &&
      gst_query_has_scheduling_mode_with_flags (
          query, GST_PAD_MODE_PULL, GST_SCHEDULING_FLAG_SEEKABLE);

  return (pull && gst_pad_activate_mode (pad, GST_PAD_MODE_PULL, TRUE)) ||
      gst_pad_activate_mode (pad, GST_PAD_MODE_PUSH, TRUE);
}

static gboolean
gst_iq_parse_activate_mode (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  if (mode != GST_PAD_MODE_PULL)
    return TRUE;
  return active ? gst_pad_start_task (pad, gst_iq_parse_loop, parent, NULL)
                : gst_pad_stop_task (pad);
}

static void
reset_state (GstIqParse *self)
{
  GST_PAD_STREAM_LOCK (self->sinkpad);
  gst_segment_init (&self->input_segment, GST_FORMAT_UNDEFINED);
  gst_segment_init (&self->segment, GST_FORMAT_TIME);
  gst_iq_parse_start_segment (self, &self->segment, GST_SEQNUM_INVALID);
  outage_detector_clear (&self->outage);
  g_clear_pointer (&self->rejection, g_free);
  GST_OBJECT_LOCK (self);
  self->stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_NONE, ACCEL_FORMAT_CF32);
  GST_OBJECT_UNLOCK (self);
  gst_clear_object (&self->allocator);
  g_atomic_int_set (&self->stale, TRUE);
  GST_PAD_STREAM_UNLOCK (self->sinkpad);
}

static GstStateChangeReturn
gst_iq_parse_change_state (GstElement *element, GstStateChange transition)
{
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_iq_parse_parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    reset_state (GST_IQ_PARSE (element));
  return result;
}

static void
gst_iq_parse_property_changed (GObject *object, GParamSpec *pspec)
{
  g_atomic_int_set (&GST_IQ_PARSE (object)->stale, TRUE);
}

static void
gst_iq_parse_finalize (GObject *object)
{
  gst_accel_properties_reset (object);
  G_OBJECT_CLASS (gst_iq_parse_parent_class)->finalize (object);
}

static void
gst_iq_parse_init (GstIqParse *self)
{
  gst_accel_properties_reset (self);
  self->sinkpad =
      gst_accel_add_pad (&self->parent, "sink", gst_iq_parse_sink_event, gst_pad_query_default);
  self->srcpad =
      gst_accel_add_pad (&self->parent, "src", gst_iq_parse_src_event, gst_iq_parse_src_query);
  gst_pad_set_chain_function (self->sinkpad, gst_iq_parse_chain);
  gst_pad_set_activate_function (self->sinkpad, gst_iq_parse_activate);
  gst_pad_set_activatemode_function (self->sinkpad, gst_iq_parse_activate_mode);
  gst_pad_use_fixed_caps (self->srcpad);
  reset_state (self);
}

static void
gst_iq_parse_class_init (GstIqParseClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

#define AT(member) G_STRUCT_OFFSET (GstIqParse, member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string ("format", "Format", "The sample format: cu8, cs8, cs16 or cf32", NULL,
          GST_ACCEL_PARAM_READY),
        AT (format) },
    { g_param_spec_double ("rate", "Rate", "Samples per second", 0, 1e15, 0, GST_ACCEL_PARAM_READY),
        AT (rate) },
    { g_param_spec_double ("center-frequency", "Center frequency",
          "The frequency that was tuned to, in Hz", -1e15, 1e15, 0, GST_ACCEL_PARAM_CONTROLLABLE),
        AT (center_frequency) },
    { g_param_spec_uint (
          "channels", "Channels", "Interleaved channels", 1, 65536, 1, GST_ACCEL_PARAM_READY),
        AT (channels) },
    { g_param_spec_uint ("blocksize", "Block size", "Bytes to read at a time from a file", 1,
          1 << 30, 1 << 20, GST_ACCEL_PARAM_READY),
        AT (blocksize) },
    { g_param_spec_double ("gap-threshold", "Gap threshold",
          "Seconds by which timestamped input must stay late to count as a loss (0 = never)", 0,
          1e9, 0.04, GST_ACCEL_PARAM_PLAYING),
        AT (gap_threshold) },
  };

  GST_DEBUG_CATEGORY_INIT (GST_CAT_DEFAULT, "iqparse", 0, "IQ parser");
  gst_accel_class_add_properties (
      G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), gst_iq_parse_property_changed);

  gst_element_class_set_static_metadata (element_class, "IQ parser", "Codec/Parser",
      "Labels raw bytes as IQ samples", GST_ACCEL_AUTHOR);
  gst_accel_class_add_pads (element_class, "ANY", GST_ACCEL_IQ_CAPS);
  G_OBJECT_CLASS (klass)->finalize = gst_iq_parse_finalize;
  element_class->change_state = gst_iq_parse_change_state;
}
