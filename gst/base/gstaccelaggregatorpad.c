/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelaggregatorpad.h"

#include <math.h>

G_DEFINE_TYPE (GstAccelAggregatorPad, gst_accel_aggregator_pad, GST_TYPE_AGGREGATOR_PAD)

static void
clear_cursor (GstAccelCursor *cursor)
{
  gst_clear_buffer (&cursor->buffer);
  gst_clear_caps (&cursor->caps);
}

static void
restart_timeline (GstAccelAggregatorPad *self, GstClockTime time, gboolean continues)
{
  gst_accel_timeline_reset (&self->timeline, &self->stream, time, continues);
  gst_clear_buffer (&self->partial_frame);
  self->is_timed = FALSE;
}

/* A flush arrives on the upstream thread, so the aggregator's thread applies it later. */
static void
apply_flush (GstAccelAggregatorPad *self)
{
  if (!g_atomic_int_compare_and_exchange (&self->is_flushed, TRUE, FALSE))
    return;
  clear_cursor (&self->next);
  clear_cursor (&self->last);
  gst_segment_init (&self->segment, GST_FORMAT_TIME);
  restart_timeline (self, 0, FALSE);
}

static gboolean
set_caps (GstAccelAggregatorPad *self, GstCaps *caps, GError **error)
{
  GstAccelStreamInfo previous = self->stream;
  gint64 position = self->timeline.position;

  gst_clear_caps (&self->caps);
  if (!gst_accel_stream_info_from_caps (&self->stream, caps, error)) {
    self->stream = previous;
    return FALSE;
  }
  self->caps = gst_caps_ref (caps);
  if (!gst_accel_stream_info_has_same_shape (&previous, &self->stream))
    restart_timeline (self, gst_accel_timeline_get_time (&self->timeline, position),
        self->segment.rate > 0 && position > 0);
  return TRUE;
}

gboolean
gst_accel_aggregator_pad_handle_event (GstAccelAggregatorPad *self, GstEvent *event, GError **error)
{
  GstCaps *caps = NULL;
  GstSegment segment;

  apply_flush (self);
  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    gst_event_parse_caps (event, &caps);
    return set_caps (self, caps, error);
  }
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    gst_accel_warn_partial_frame (GST_PAD_PARENT (self), &self->partial_frame);
  if (GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT)
    return TRUE;
  gst_event_copy_segment (event, &segment);
  if (segment.format != GST_FORMAT_TIME)
    gst_segment_init (&segment, GST_FORMAT_TIME);
  if (!gst_accel_segment_continues (&segment, &self->segment))
    restart_timeline (self, segment.start, FALSE);
  self->segment = segment;
  return TRUE;
}

/* Accounts for lost frames before @buffer or, in reverse playback, for the step back to it. */
static void
apply_jump (GstAccelAggregatorPad *self, GstBuffer *buffer, GstClockTime pts, gsize n_frames)
{
  GstAccelTimeline *timeline = &self->timeline;

  if (self->segment.rate > 0) {
    gint64 jump = gst_accel_timeline_measure_jump (timeline, buffer, pts, n_frames);

    gst_accel_timeline_add_missing (timeline, MAX (jump, 0));
  } else if (timeline->is_signal && GST_CLOCK_TIME_IS_VALID (pts) &&
      gst_accel_timeline_count_until (timeline, pts) <= -(gint64) n_frames) {
    gst_accel_timeline_reset (timeline, &self->stream, pts, FALSE);
  }
}

/* A gap in video or arrays counts as at least one frame. */
static gsize
count_gap_frames (const GstAccelAggregatorPad *self, GstBuffer *gap)
{
  const GstAccelTimeline *timeline = &self->timeline;
  GstClockTime duration = GST_BUFFER_DURATION_IS_VALID (gap) ? GST_BUFFER_DURATION (gap) : 0;
  gint64 count = timeline->is_signal && timeline->position > 0 && self->segment.rate > 0
      ? gst_accel_timeline_count_until (timeline, GST_BUFFER_PTS (gap) + duration)
      : llround (MIN ((double) duration / GST_SECOND * timeline->rate, G_MAXINT32));

  return duration == 0 ? 0 : MAX (count, !timeline->is_signal);
}

static GstAccelPadStatus
discard_buffer (GstAccelAggregatorPad *self)
{
  gst_aggregator_pad_drop_buffer (&self->parent);
  return GST_ACCEL_PAD_HEARTBEAT;
}

GstAccelPadStatus
gst_accel_aggregator_pad_fill (GstAccelAggregatorPad *self, GError **error)
{
  GstAccelTimeline *timeline = &self->timeline;

  apply_flush (self);
  if (self->next.buffer)
    return GST_ACCEL_PAD_READY;

  /* The events that are queued before a buffer have been handled once it is visible. */
  g_autoptr (GstBuffer) buffer = gst_aggregator_pad_peek_buffer (&self->parent);
  if (!buffer)
    return gst_aggregator_pad_is_eos (&self->parent) ? GST_ACCEL_PAD_READY : GST_ACCEL_PAD_EMPTY;

  gboolean is_empty = gst_buffer_get_size (buffer) == 0;
  gboolean is_gap = is_empty && GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP);
  self->discont |= GST_BUFFER_IS_DISCONT (buffer);
  if (is_empty && !is_gap && self->discont)
    gst_clear_buffer (&self->partial_frame);
  if (is_empty && !(is_gap && self->caps))
    return discard_buffer (self);
  if (!self->caps) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "The pad %s has no caps: put a source or a caps filter before it", GST_PAD_NAME (self));
    return GST_ACCEL_PAD_ERROR;
  }
  if (is_gap && count_gap_frames (self, buffer) == 0)
    return discard_buffer (self);
  if (is_gap)
    gst_clear_buffer (&self->partial_frame);

  GstAccelStreamInfo stream = self->stream;
  if (stream.media_type == GST_ACCEL_MEDIA_VIDEO &&
      !gst_accel_buffer_prepare_crop (&buffer, &self->stream, &stream, error))
    return GST_ACCEL_PAD_ERROR;

  gsize n_frames = is_gap ? count_gap_frames (self, buffer)
                          : gst_accel_buffer_align_frames (&buffer, &self->partial_frame, &stream);
  GstClockTime pts = self->parent.segment.format == GST_FORMAT_TIME ? GST_BUFFER_PTS (buffer)
                                                                    : GST_CLOCK_TIME_NONE;
  if (n_frames > 0)
    apply_jump (self, buffer, pts, n_frames);
  n_frames = is_gap ? count_gap_frames (self, buffer) : n_frames;
  if (n_frames == 0)
    return discard_buffer (self);

  gint64 position = timeline->position;
  gst_accel_timeline_add_buffer (timeline, buffer, pts, n_frames);
  gst_accel_timeline_prune (timeline, position);
  self->next =
      (GstAccelCursor){ g_steal_pointer (&buffer), gst_caps_ref (self->caps), stream, is_gap,
        position == 0, 0, n_frames, position, gst_accel_timeline_get_time (timeline, position) };
  self->start_time = position == 0 ? self->next.pts : self->start_time;
  self->is_timed |= GST_CLOCK_TIME_IS_VALID (pts);
  return GST_ACCEL_PAD_READY;
}

void
gst_accel_aggregator_pad_advance (GstAccelAggregatorPad *self, gsize n_frames)
{
  GstAccelCursor *next = &self->next;
  gboolean is_reverse = self->segment.rate < 0;

  if (!next->is_gap) {
    clear_cursor (&self->last);
    self->last = *next;
    self->last.first += is_reverse ? next->n_frames - n_frames : n_frames - 1;
    self->last.n_frames = 1;
    gst_buffer_ref (next->buffer);
    gst_caps_ref (next->caps);
    g_atomic_int_set (&self->has_last, TRUE);
  }
  next->is_start = self->discont = FALSE;
  next->first += is_reverse ? 0 : n_frames;
  next->n_frames -= n_frames;
  if (next->n_frames > 0)
    return;
  clear_cursor (next);
  if (!g_atomic_int_get (&self->is_flushed))
    gst_aggregator_pad_drop_buffer (&self->parent);
}

/* The frames of a signal's spectrum are counted like its samples, because those of the lead-in all
 * have the same timestamp. */
static gboolean
is_signal_spectrum (const GstAccelAggregatorPad *self)
{
  const GstAccelStreamInfo *stream = &self->stream;

  return gst_accel_media_type_is_signal (stream->spectrum.origin) &&
      stream->spectrum.average == 1 && stream->rate > 0 && self->segment.rate > 0;
}

GstClockTimeDiff
gst_accel_aggregator_pad_get_running_time (const GstAccelAggregatorPad *self, gsize n_frames)
{
  const GstAccelCursor *next = &self->next;
  gint64 position = next->position +
      (gint64) (next->first + (self->segment.rate < 0 ? next->n_frames - n_frames : n_frames));
  GstClockTime time = is_signal_spectrum (self)
      ? self->start_time + gst_accel_frames_to_time (position, self->stream.rate)
      : gst_accel_timeline_get_time (&self->timeline, position);
  gint sign = gst_segment_to_running_time_full (&self->segment, GST_FORMAT_TIME, time, &time);

  return sign * (GstClockTimeDiff) time;
}

GstClockTimeDiff
gst_accel_aggregator_pad_get_due_time (GstAccelAggregatorPad *self, GstClockTimeDiff end)
{
  apply_flush (self);

  g_autoptr (GstBuffer) buffer = gst_aggregator_pad_peek_buffer (&self->parent);
  if (!buffer || self->parent.segment.format != GST_FORMAT_TIME ||
      !(self->is_timed || GST_BUFFER_PTS_IS_VALID (buffer)))
    return G_MAXINT64;

  /* GST_CLOCK_TIME_NONE becomes -1, which is due at once. */
  GstClockTimeDiff time = self->next.buffer ? gst_accel_aggregator_pad_get_running_time (self, 0)
                                            : (gint64) gst_segment_to_running_time (&self->segment,
                                                  GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));
  gboolean advances = self->stream.rate > 0 || GST_BUFFER_DURATION_IS_VALID (buffer) || time > end;
  return advances ? MAX (time, end) : G_MAXINT64;
}

GstClockTime
gst_accel_aggregator_pad_get_timestamp (
    const GstAccelAggregatorPad *self, gsize index, guint64 *offset)
{
  const GstAccelSpectrum *spectrum = &self->stream.spectrum;
  gint64 position = self->next.position + (gint64) index;
  const GstAccelMark *mark = gst_accel_timeline_find_mark (&self->timeline, position);

  *offset = gst_accel_timeline_get_offset (&self->timeline, position);
  if (!is_signal_spectrum (self) || !mark->has_offsets || (gint64) index == mark->n_frames ||
      !(spectrum->rate > 0))
    return gst_accel_timeline_get_time (&self->timeline, position);

  /* The offsets count the signal's samples, without the padding at its start and end. */
  gint64 length = (gint64) (mark->offset_end - mark->offset), hop = spectrum->hop;
  gint64 padding = MIN (spectrum->size - (mark->position + 1) * hop, mark->n_frames * hop - length);
  gint64 n_samples = CLAMP ((gint64) index * hop - MAX (padding, 0), 0, length);
  *offset = mark->offset + n_samples;
  return mark->pts + gst_accel_frames_to_time (n_samples, spectrum->rate);
}

gboolean
gst_accel_aggregator_pad_is_constant (GstAccelAggregatorPad *self)
{
  GST_OBJECT_LOCK (self);
  gboolean has_ended = GST_PAD_IS_EOS (self) && GST_PAD_IS_ACTIVE (self);
  GST_OBJECT_UNLOCK (self);
  return has_ended && g_atomic_int_get (&self->has_last);
}

static GstFlowReturn
gst_accel_aggregator_pad_flush (GstAggregatorPad *pad, GstAggregator *aggregator)
{
  GstAccelAggregatorPad *self = GST_ACCEL_AGGREGATOR_PAD (pad);

  /* A flush from upstream clears the pad's EOS flag first. */
  if (gst_accel_aggregator_pad_is_constant (self))
    return GST_FLOW_OK;
  g_atomic_int_set (&self->has_last, FALSE);
  g_atomic_int_set (&self->is_flushed, TRUE);
  if (!gst_pad_is_active (GST_PAD (pad))) {
    apply_flush (self);
    gst_clear_caps (&self->caps);
  }
  return GST_FLOW_OK;
}

static void
gst_accel_aggregator_pad_finalize (GObject *object)
{
  GstAccelAggregatorPad *self = GST_ACCEL_AGGREGATOR_PAD (object);

  self->is_flushed = TRUE;
  apply_flush (self);
  gst_clear_caps (&self->caps);
  gst_accel_timeline_clear (&self->timeline);
  G_OBJECT_CLASS (gst_accel_aggregator_pad_parent_class)->finalize (object);
}

static void
gst_accel_aggregator_pad_init (GstAccelAggregatorPad *self)
{
  GST_PAD_SET_ACCEPT_TEMPLATE (self);
  gst_accel_timeline_init (&self->timeline);
  self->is_flushed = TRUE;
}

static void
gst_accel_aggregator_pad_class_init (GstAccelAggregatorPadClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_accel_aggregator_pad_finalize;
  GST_AGGREGATOR_PAD_CLASS (klass)->flush = gst_accel_aggregator_pad_flush;
  gst_type_mark_as_plugin_api (GST_TYPE_ACCEL_AGGREGATOR_PAD, 0);
}
