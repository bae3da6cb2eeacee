/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/view/visualizer.h"

#include <math.h>

#include "gst/base/gstaccelelement.h"
#include "gst/base/gstaccelmappedbuffer.h"

/* A longer jump in time gives one long frame instead of frames at the frame rate. */
#define MAX_FILLED_GAP (10 * GST_SECOND)

#define GST_CAT_DEFAULT gst_waterfall_debug

/* The complete spectra of one input buffer. */
typedef struct {
  GstBuffer *buffer;
  GstClockTime pts, duration;
  GstBufferFlags flags;
  double x_start;
} Batch;

static const WaterfallProperties *
get_properties (const Visualizer *self)
{
  return g_bytes_get_data (self->snapshot, NULL);
}

static GstClockTime
get_frame_duration (const GstVideoInfo *video)
{
  return video->fps_n > 0 ? gst_util_uint64_scale_int (GST_SECOND, video->fps_d, video->fps_n) : 0;
}

static GstFlowReturn
post_error (Visualizer *self, GError *error)
{
  self->has_error = TRUE;
  gst_accel_post_error (self->element, error);
  return GST_FLOW_ERROR;
}

/* The start of the selected channel's axis. The caps give that of the first channel. */
static double
get_axis_start (const Visualizer *self)
{
  const GstAccelStreamInfo *stream = &self->stream;

  if (self->channel <= 0 || self->channel >= stream->channels ||
      stream->spectrum.origin != GST_ACCEL_MEDIA_IQ)
    return stream->x.start;
  return stream->x.start +
      (gst_accel_stream_info_get_channel_frequency (stream, self->channel) -
          stream->center_frequency);
}

/* Creates the history for the current size and properties, with the contents of the previous one.
 */
static GstFlowReturn
configure_history (Visualizer *self)
{
  const WaterfallProperties *properties = get_properties (self);
  History *previous = self->history;
  PlotArea area = plot_get_area (self->video.width, self->video.height, properties->trace);
  gboolean whole = previous ? previous->whole : properties->whole;
  double n_visible_slots = timeline_convert_to_slots (
      &self->timeline, (GstClockTime) (properties->duration * GST_SECOND));
  GstAccelStreamInfo stream = self->stream;
  GError *error = NULL;

  stream.x.start = get_axis_start (self);
  self->history = history_new (previous ? &previous->stream : &stream, area.width, area.height,
      whole ? 0 : MAX (n_visible_slots, 2), &error);
  if (self->history && previous)
    history_copy (self->history, previous);
  g_clear_pointer (&previous, history_free);
  return error ? post_error (self, error) : GST_FLOW_OK;
}

static gboolean
validate_channel (gint channel, const GstAccelStreamInfo *stream, GError **error)
{
  return channel < stream->channels ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid channel=%d for input with channels=%d; set channel to a value in [-1, %d]",
          channel, stream->channels, stream->channels - 1);
}

static GstFlowReturn
apply_properties (Visualizer *self)
{
  if (!g_atomic_int_compare_and_exchange (&self->properties_changed, TRUE, FALSE))
    return GST_FLOW_OK;

  g_autoptr (GBytes) snapshot = self->snapshot;
  self->snapshot = gst_accel_properties_snapshot (self->element,
      (guint8 *) &self->properties - (guint8 *) self->element, sizeof self->properties);

  const WaterfallProperties *current = get_properties (self);
  const WaterfallProperties *previous = snapshot ? g_bytes_get_data (snapshot, NULL) : current;
  g_autoptr (GError) error = NULL;

  if (!self->stream.media_type || validate_channel (current->channel, &self->stream, &error))
    self->channel = current->channel;
  else if (current->channel != previous->channel)
    gst_accel_warn_rejected_change (self->element, error);
  if (self->history &&
      (current->trace != previous->trace || current->duration != previous->duration))
    return configure_history (self);
  return GST_FLOW_OK;
}

static GstFlowReturn
negotiate_video (Visualizer *self)
{
  GstCaps *allowed = gst_pad_get_allowed_caps (self->srcpad);
  g_autoptr (GstCaps) caps = allowed ? allowed : gst_pad_get_pad_template_caps (self->srcpad);
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (self->srcpad);
  GstVideoInfo video, previous = self->video;

  GST_DEBUG_OBJECT (self->element, "Downstream allows %" GST_PTR_FORMAT, caps);
  if (!gst_caps_is_empty (caps)) {
    caps = gst_caps_make_writable (gst_caps_truncate (caps));

    GstStructure *structure = gst_caps_get_structure (caps, 0);
    gst_structure_fixate_field_nearest_int (structure, "width", 1280);
    gst_structure_fixate_field_nearest_int (structure, "height", 720);
    gst_structure_fixate_field_nearest_fraction (structure, "framerate", 25, 1);
    if (gst_structure_has_field (structure, "pixel-aspect-ratio"))
      gst_structure_fixate_field_nearest_fraction (structure, "pixel-aspect-ratio", 1, 1);
    caps = gst_caps_fixate (caps);
  }
  if (current && gst_caps_is_equal (caps, current))
    return GST_FLOW_OK;
  if (gst_caps_is_empty (caps) || !gst_video_info_from_caps (&video, caps) ||
      !gst_pad_set_caps (self->srcpad, caps)) {
    gst_pad_mark_reconfigure (self->srcpad);
    return GST_PAD_IS_FLUSHING (self->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  }
  GST_INFO_OBJECT (self->element, "Output caps: %" GST_PTR_FORMAT, caps);
  GST_OBJECT_LOCK (self->element);
  self->video = video;
  GST_OBJECT_UNLOCK (self->element);
  if (get_frame_duration (&video) != get_frame_duration (&previous))
    gst_element_post_message (self->element, gst_message_new_latency (GST_OBJECT (self->element)));
  if (self->history && (video.width != previous.width || video.height != previous.height))
    return configure_history (self);
  return GST_FLOW_OK;
}

/* Applies new properties and downstream's new caps. */
static GstFlowReturn
reconfigure (Visualizer *self)
{
  GstFlowReturn flow = self->has_error ? GST_FLOW_ERROR : apply_properties (self);

  if (flow == GST_FLOW_OK && !self->stream.media_type)
    return GST_FLOW_NOT_NEGOTIATED;
  if (flow == GST_FLOW_OK && gst_pad_check_reconfigure (self->srcpad))
    flow = negotiate_video (self);
  return flow;
}

static GstFlowReturn
push_frame (Visualizer *self, GstClockTime duration)
{
  Timeline *timeline = &self->timeline;
  GstClockTime end = timeline->frame_offset + duration;
  GError *error = NULL;
  GstVideoFrame frame;

  self->has_error = !gst_accel_can_allocate (self->element, self->video.size);
  if (self->has_error)
    return GST_FLOW_ERROR;

  g_autoptr (GstBuffer) buffer = gst_buffer_new_allocate (NULL, self->video.size, NULL);
  gst_video_frame_map (&frame, &self->video, buffer, GST_MAP_WRITE);
  renderer_draw_frame (&self->renderer, self->history, &self->stream.spectrum,
      get_properties (self), timeline_get_axis (&self->timeline, self->history),
      (double) (end - timeline->rendered_offset) / GST_SECOND, &frame, &error);
  gst_video_frame_unmap (&frame);
  if (error)
    return post_error (self, error);

  GST_BUFFER_PTS (buffer) = timeline_get_frame_pts (&self->timeline, duration);
  GST_BUFFER_DURATION (buffer) = duration;
  if (timeline->rendered_offset != timeline->frame_offset)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  timeline->rendered_offset = end;
  self->has_new_spectra = FALSE;
  self->n_rendered++;

  GstFlowReturn flow = gst_pad_push (self->srcpad, g_steal_pointer (&buffer));
  /* Downstream changed its caps while this frame was drawn. */
  return flow == GST_FLOW_NOT_NEGOTIATED && gst_pad_needs_reconfigure (self->srcpad) ? GST_FLOW_OK
                                                                                     : flow;
}

/* Returns TRUE, and posts a QoS message, if the next frame would arrive too late. */
static gboolean
skip_late_frame (Visualizer *self, GstClockTime duration)
{
  GstClockTime pts = timeline_get_frame_pts (&self->timeline, duration);
  GstClockTime running_time =
      gst_segment_to_running_time (&self->timeline.segment, GST_FORMAT_TIME, pts);

  GST_OBJECT_LOCK (self->element);
  gboolean is_late = GST_CLOCK_TIME_IS_VALID (running_time) &&
      running_time + duration < self->earliest_time && self->properties.qos;
  GST_OBJECT_UNLOCK (self->element);
  if (!is_late)
    return FALSE;

  GstMessage *message = gst_message_new_qos (GST_OBJECT (self->element), FALSE, running_time,
      gst_segment_to_stream_time (&self->timeline.segment, GST_FORMAT_TIME, pts), pts, duration);
  gst_message_set_qos_stats (message, GST_FORMAT_BUFFERS, self->n_rendered, ++self->n_skipped);
  gst_element_post_message (self->element, message);
  return TRUE;
}

/* Advances the input to @offset and the history to @n_slots, and pushes the scrolling frames that
 * end by then. With no frame rate, that is one frame. */
static GstFlowReturn
advance_input (Visualizer *self, GstClockTime offset, guint64 n_slots)
{
  Timeline *timeline = &self->timeline;
  GstFlowReturn flow = GST_FLOW_OK;

  timeline->input_offset = MAX (timeline->input_offset, offset);
  while (flow == GST_FLOW_OK && !self->history->whole && timeline->frame_offset < offset) {
    GstClockTime duration = get_frame_duration (&self->video);
    GstClockTime available = offset - timeline->frame_offset;

    if (duration == 0 || available > MAX_FILLED_GAP + duration)
      duration = available;
    /* Timestamps are rounded, so they may fall short of the frame's end. */
    if (duration > available + GST_USECOND)
      break;
    history_advance (self->history,
        MIN (n_slots,
            (guint64) round (
                timeline_convert_to_slots (&self->timeline, timeline->frame_offset + duration))));
    if (!skip_late_frame (self, duration))
      flow = push_frame (self, duration);
    timeline->frame_offset += duration;
    if (flow == GST_FLOW_OK)
      flow = reconfigure (self);
  }
  if (flow == GST_FLOW_OK)
    history_advance (self->history, n_slots);
  return flow;
}

static GstFlowReturn
add_batch (Visualizer *self, const Batch *batch)
{
  gboolean reverse = self->timeline.segment.rate < 0;
  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->stream);
  gsize n_frames = gst_buffer_get_size (batch->buffer) / frame_size;
  /* The duration is shorter if the last spectrum is an incomplete average. */
  GstClockTime duration = MIN (timeline_convert_to_time (&self->timeline, n_frames),
      self->stream.rate > 0 ? batch->duration : GST_CLOCK_TIME_NONE);
  GstClockTime start = batch->pts, offset = 0;
  GstMapInfo map;

  if (reverse && GST_CLOCK_TIME_IS_VALID (start))
    start += duration;
  if (!self->history) {
    timeline_start (&self->timeline, start);
    if (configure_history (self) != GST_FLOW_OK)
      return GST_FLOW_ERROR;
  }
  self->has_error = !gst_accel_map_for_host (self->element, batch->buffer, &map);
  if (self->has_error)
    return GST_FLOW_ERROR;

  guint64 slot = timeline_find_slot (&self->timeline, self->history->n_slots, start,
      reverse || batch->flags & GST_BUFFER_FLAG_DISCONT, &offset);
  GstFlowReturn flow =
      slot > self->history->n_slots ? advance_input (self, offset, slot) : GST_FLOW_OK;

  for (gsize i = 0; i < n_frames && flow == GST_FLOW_OK; i++) {
    const guint8 *spectra = map.data + (reverse ? n_frames - 1 - i : i) * frame_size +
        MAX (self->channel, 0) * (frame_size / self->stream.channels);

    history_advance (self->history, ++slot);
    history_add_spectra (self->history, (const float *) spectra,
        self->channel < 0 ? self->stream.channels : 1, batch->x_start,
        batch->flags & GST_BUFFER_FLAG_CORRUPTED ? QUALITY_CORRUPTED : QUALITY_VALID);
    self->has_new_spectra = TRUE;
    if (!self->history->whole || i + 1 == n_frames)
      flow = advance_input (
          self, offset + MIN (timeline_convert_to_time (&self->timeline, i + 1), duration), slot);
  }
  gst_buffer_unmap (batch->buffer, &map);
  return flow;
}

/* Adds the queued batches, last first. */
static GstFlowReturn
add_queued_batches (Visualizer *self)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (guint i = self->batches->len; i > 0 && flow == GST_FLOW_OK; i--)
    flow = add_batch (self, &g_array_index (self->batches, Batch, i - 1));
  g_array_set_size (self->batches, 0);
  return flow;
}

static void
clear_batch (gpointer batch)
{
  gst_buffer_unref (((Batch *) batch)->buffer);
}

static void
reset_image (Visualizer *self)
{
  g_clear_pointer (&self->history, history_free);
  self->timeline.origin = 0;
  self->has_new_spectra = FALSE;
  self->n_deferred_heartbeats = 0;
  renderer_clear (&self->renderer);
  gst_clear_buffer (&self->partial_frame);
  g_array_set_size (self->batches, 0);
}

/* Pushes the spectra that no frame has shown. Only at EOS may that frame outlast the input. */
static void
drain_image (Visualizer *self, gboolean is_eos)
{
  const Timeline *timeline = &self->timeline;

  if ((self->history || self->batches->len > 0) && reconfigure (self) == GST_FLOW_OK &&
      add_queued_batches (self) == GST_FLOW_OK && self->has_new_spectra) {
    GstClockTime duration =
        timeline->input_offset - MIN (timeline->frame_offset, timeline->input_offset);

    if (is_eos && !self->history->whole && self->timeline.segment.rate > 0)
      duration = MAX (duration, get_frame_duration (&self->video));
    push_frame (self, duration);
  }
  reset_image (self);
}

static void
push_heartbeat (Visualizer *self, GstClockTime input_timestamp)
{
  gst_accel_push_heartbeat (
      self->srcpad, self->history ? timeline_get_frame_pts (&self->timeline, 0) : input_timestamp);
}

static gboolean
defer_heartbeat (Visualizer *self)
{
  return self->history && !self->history->whole && self->timeline.frame_offset == 0 &&
      get_frame_duration (&self->video) < GST_ACCEL_MAX_PREROLL_LATENCY &&
      self->n_deferred_heartbeats++ < GST_ACCEL_MAX_DEFERRED_HEARTBEATS;
}

GstFlowReturn
visualizer_add_buffer (Visualizer *self, GstBuffer *input)
{
  Batch batch = { input, GST_BUFFER_PTS (input), GST_BUFFER_DURATION (input),
    GST_BUFFER_FLAGS (input) };
  guint64 n_rendered = self->n_rendered;
  GstFlowReturn flow = reconfigure (self);

  if (flow != GST_FLOW_OK) {
    gst_buffer_unref (input);
    return flow;
  }
  batch.x_start = get_axis_start (self);
  if (self->partial_frame)
    batch.pts = batch.duration = GST_CLOCK_TIME_NONE;
  batch.buffer = gst_accel_buffer_align_to_frames (
      &self->partial_frame, input, gst_accel_stream_info_get_frame_size (&self->stream));

  /* Reverse playback delivers runs of ascending buffers, each run earlier than the previous one. */
  if (self->batches->len > 0 &&
      (batch.flags & GST_BUFFER_FLAG_DISCONT ||
          batch.pts < g_array_index (self->batches, Batch, 0).pts))
    flow = add_queued_batches (self);
  g_array_append_val (self->batches, batch);
  if (self->timeline.segment.rate > 0)
    flow = add_queued_batches (self);
  if (flow == GST_FLOW_OK && self->n_rendered == n_rendered && !defer_heartbeat (self))
    push_heartbeat (self, batch.pts);
  return flow;
}

static gboolean
set_input_caps (Visualizer *self, GstCaps *caps)
{
  GstAccelStreamInfo stream = { 0 };
  GError *error = NULL;

  GST_INFO_OBJECT (self->element, "Input caps: %" GST_PTR_FORMAT, caps);
  if (!self->stream.media_type) {
    apply_properties (self);
    if (negotiate_video (self) != GST_FLOW_OK)
      return FALSE;
  }
  if (gst_accel_stream_info_from_caps (&stream, caps, &error) && stream.height != 1)
    accel_fail (&error, ACCEL_ERROR_INVALID,
        "Unsupported input height %d; waterfall requires spectra, which have height=1",
        stream.height);
  if (error || !history_is_retune (&self->stream, &stream))
    drain_image (self, FALSE);

  self->stream = stream;
  self->timeline.rate = stream.rate;
  self->has_error = FALSE;
  /* A value of channel that was rejected may be valid now. */
  g_atomic_int_set (&self->properties_changed, TRUE);
  if (!error && apply_properties (self) == GST_FLOW_OK)
    validate_channel (self->channel, &stream, &error);
  /* The buffers fail instead of the event, which upstream would send again. */
  if (error)
    post_error (self, error);
  return TRUE;
}

/* Within an image, a gap becomes empty rows. Returns FALSE if @event is to be forwarded. */
static gboolean
handle_gap (Visualizer *self, GstEvent *event)
{
  GstClockTime timestamp = 0, duration = 0, offset = 0;
  guint64 n_rendered = self->n_rendered;

  gst_event_parse_gap (event, &timestamp, &duration);

  gboolean advances =
      duration > 0 && GST_CLOCK_TIME_IS_VALID (duration) && self->timeline.segment.rate > 0;
  if (advances && !self->history) {
    self->timeline.origin = timestamp + duration;
  } else if (advances && reconfigure (self) == GST_FLOW_OK) {
    guint64 slot = timeline_find_slot (
        &self->timeline, self->history->n_slots, timestamp + duration, TRUE, &offset);

    if (slot > self->history->n_slots)
      advance_input (self, offset, slot);
  }
  if (self->n_rendered == n_rendered)
    push_heartbeat (self, timestamp);
  return self->history || self->batches->len > 0 || duration == 0;
}

gboolean
visualizer_handle_event (Visualizer *self, GstPad *sinkpad, GstEvent *event)
{
  g_autoptr (GstEvent) owned = event;
  GstCaps *caps = NULL;
  GstSegment segment;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      return set_input_caps (self, caps);
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment (event, &segment);
      owned = gst_accel_event_replace_segment (owned, &segment);
      gst_event_copy_segment (owned, &segment);
      if (!gst_accel_segment_continues (&segment, &self->timeline.segment))
        drain_image (self, FALSE);
      self->timeline.segment = segment;
      break;
    case GST_EVENT_GAP:
      if (handle_gap (self, event))
        return TRUE;
      break;
    case GST_EVENT_EOS:
      gst_accel_warn_partial_frame (self->element, &self->partial_frame);
      drain_image (self, TRUE);
      break;
    case GST_EVENT_FLUSH_STOP:
      reset_image (self);
      visualizer_set_earliest_time (self, 0);
      break;
    default:
      break;
  }
  return gst_pad_event_default (sinkpad, GST_OBJECT (self->element), g_steal_pointer (&owned));
}

void
visualizer_set_earliest_time (Visualizer *self, GstClockTime running_time)
{
  GST_OBJECT_LOCK (self->element);
  self->earliest_time = running_time;
  GST_OBJECT_UNLOCK (self->element);
}

GstClockTime
visualizer_get_latency (Visualizer *self)
{
  GST_OBJECT_LOCK (self->element);
  GstClockTime latency = get_frame_duration (&self->video);
  GST_OBJECT_UNLOCK (self->element);
  return latency;
}

void
visualizer_stop (Visualizer *self)
{
  reset_image (self);
  visualizer_set_earliest_time (self, 0);
  self->stream.media_type = GST_ACCEL_MEDIA_NONE;
  self->has_error = FALSE;
  self->n_rendered = self->n_skipped = 0;
  g_atomic_int_set (&self->properties_changed, TRUE);
}

void
visualizer_init (Visualizer *self, GstElement *element, GstPad *srcpad)
{
  self->element = element;
  self->srcpad = srcpad;
  self->properties_changed = TRUE;
  gst_segment_init (&self->timeline.segment, GST_FORMAT_TIME);
  self->batches = g_array_new (FALSE, FALSE, sizeof (Batch));
  g_array_set_clear_func (self->batches, clear_batch);
}

void
visualizer_clear (Visualizer *self)
{
  g_clear_pointer (&self->snapshot, g_bytes_unref);
  g_array_unref (self->batches);
}
