/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstacceltimeline.h"

#include <math.h>

#define JUMP_THRESHOLD ((double) GST_ACCEL_JITTER_THRESHOLD)
#define MAX_JUMP_FRAMES 0x1p50

#define MARK(self, index) (&g_array_index ((self)->marks, GstAccelMark, index))

static void
clear_mark (gpointer mark)
{
  gst_clear_buffer (&((GstAccelMark *) mark)->metas);
}

void
gst_accel_timeline_init (GstAccelTimeline *self)
{
  self->marks = g_array_new (FALSE, FALSE, sizeof (GstAccelMark));
  g_array_set_clear_func (self->marks, clear_mark);
}

void
gst_accel_timeline_clear (GstAccelTimeline *self)
{
  g_clear_pointer (&self->marks, g_array_unref);
}

void
gst_accel_timeline_reset (
    GstAccelTimeline *self, const GstAccelStreamInfo *info, GstClockTime time, gboolean continues)
{
  *self = (GstAccelTimeline){ info->rate, gst_accel_media_type_is_signal (info->media_type),
    .marks = g_array_set_size (self->marks, 0), .start_time = time, .continues = continues,
    .next_offset = GST_BUFFER_OFFSET_NONE };
}

static gint64
time_to_frames (const GstAccelTimeline *self, double time)
{
  return llround (CLAMP (time * self->rate / GST_SECOND, -MAX_JUMP_FRAMES, MAX_JUMP_FRAMES));
}

/* Offsets may also count bytes, or nothing. */
static gboolean
has_sample_offsets (GstBuffer *buffer, gsize n_frames)
{
  return GST_BUFFER_OFFSET_END_IS_VALID (buffer) &&
      GST_BUFFER_OFFSET_END (buffer) - GST_BUFFER_OFFSET (buffer) == n_frames;
}

static double
get_delay (const GstAccelTimeline *self, GstClockTime time)
{
  /* Every buffer of a signal comes here, and a sample's precision needs no exact division. */
  if (self->is_signal)
    return (double) (GST_CLOCK_DIFF (self->start_time, time) - self->skew) -
        (double) self->position * GST_SECOND / self->rate;
  return (double) GST_CLOCK_DIFF (gst_accel_timeline_get_time (self, self->position), time);
}

gint64
gst_accel_timeline_count_until (const GstAccelTimeline *self, GstClockTime time)
{
  return time_to_frames (self, get_delay (self, time));
}

gint64
gst_accel_timeline_measure_jump (
    GstAccelTimeline *self, GstBuffer *buffer, GstClockTime pts, gsize n_frames)
{
  gboolean timed = GST_CLOCK_TIME_IS_VALID (pts), discont = GST_BUFFER_IS_DISCONT (buffer);

  if (self->position == 0 || !(self->rate > 0))
    return 0;

  double delay = timed ? get_delay (self, pts) : 0;
  if (GST_BUFFER_OFFSET (buffer) > self->next_offset && has_sample_offsets (buffer, n_frames)) {
    double lost = MIN ((double) (GST_BUFFER_OFFSET (buffer) - self->next_offset), MAX_JUMP_FRAMES);

    if (!timed || fabs (delay - lost * GST_SECOND / self->rate) <= JUMP_THRESHOLD)
      return (gint64) lost;
  }
  if (!discont && (fabs (delay) <= JUMP_THRESHOLD || fabs (delay) * self->rate <= 1.5 * GST_SECOND))
    return 0;
  /* The count goes on, since output never goes backwards. Later jumps are measured from here. */
  if (discont && delay < -JUMP_THRESHOLD)
    self->skew += llround (delay);
  return time_to_frames (self, delay);
}

static gboolean
has_metas (GstBuffer *buffer)
{
  gpointer state = NULL;

  for (const GstMeta *meta = NULL; (meta = gst_buffer_iterate_meta (buffer, &state));)
    if (meta->info->api != GST_VIDEO_META_API_TYPE && meta->info->api != GST_AUDIO_META_API_TYPE)
      return TRUE;
  return FALSE;
}

gboolean
gst_accel_timeline_add_buffer (
    GstAccelTimeline *self, GstBuffer *buffer, GstClockTime pts, gsize n_frames)
{
  gboolean timed = GST_CLOCK_TIME_IS_VALID (pts), with_metas = has_metas (buffer);
  guint64 offset = GST_BUFFER_OFFSET (buffer), offset_end = GST_BUFFER_OFFSET_END (buffer);
  gint64 position = self->position, lost_position = position - self->n_missing;

  if (position == 0) {
    if (timed && (pts > self->start_time || !self->continues))
      self->start_time = pts;
    self->skew = timed ? GST_CLOCK_DIFF (self->start_time, pts) : 0;
    self->start_offset = timed && GST_BUFFER_OFFSET_IS_VALID (buffer) &&
            (!self->is_signal || offset_end == GST_BUFFER_OFFSET_NONE ||
                has_sample_offsets (buffer, n_frames))
        ? offset
        : (guint64) time_to_frames (self, (double) self->start_time);
  }
  self->position += (gint64) n_frames;
  self->n_missing = 0;
  if (self->is_signal) {
    self->next_offset = has_sample_offsets (buffer, n_frames) ? offset_end : GST_BUFFER_OFFSET_NONE;
    if (!with_metas && !GST_BUFFER_IS_DISCONT (buffer))
      return FALSE;
  }

  GstAccelMark mark = { position, (gint64) n_frames, lost_position, pts,
    GST_BUFFER_DURATION (buffer), offset, offset_end,
    timed && offset_end != GST_BUFFER_OFFSET_NONE && offset <= offset_end,
    GST_BUFFER_FLAGS (buffer), with_metas ? gst_buffer_new () : NULL };
  if (!timed)
    mark.pts = MAX (gst_accel_timeline_get_time (self, position), self->min_time);
  self->min_time = 0;
  if (!timed || !GST_CLOCK_TIME_IS_VALID (mark.duration))
    mark.duration = self->rate > 0 ? gst_accel_frames_to_time (self->position, self->rate) -
            gst_accel_frames_to_time (position, self->rate)
                                   : (gint64) GST_CLOCK_TIME_NONE;
  if (!mark.has_offsets) {
    mark.offset = gst_accel_timeline_get_offset (self, position);
    mark.offset_end = mark.offset + n_frames;
  }
  if (with_metas)
    gst_buffer_copy_into (mark.metas, buffer, GST_BUFFER_COPY_META, 0, -1);
  g_array_append_val (self->marks, mark);
  return TRUE;
}

void
gst_accel_timeline_add_missing (GstAccelTimeline *self, gint64 n_frames)
{
  self->position += n_frames;
  self->n_missing += n_frames;
  if (self->next_offset != GST_BUFFER_OFFSET_NONE)
    self->next_offset += n_frames;
}

void
gst_accel_timeline_skip_to (GstAccelTimeline *self, GstClockTime time)
{
  GstClockTime *earliest = self->position == 0 ? &self->start_time : &self->min_time;

  *earliest = MAX (*earliest, time);
}

GstAccelMark *
gst_accel_timeline_find_mark (const GstAccelTimeline *self, gint64 position)
{
  guint count = self->marks->len;

  while (count > 1 && MARK (self, count - 1)->position > position)
    count--;
  return count ? MARK (self, count - 1) : NULL;
}

GstClockTime
gst_accel_timeline_get_time (const GstAccelTimeline *self, gint64 position)
{
  if (self->is_signal)
    return self->start_time + gst_accel_frames_to_time (position, self->rate);

  const GstAccelMark *mark = gst_accel_timeline_find_mark (self, position);
  if (!mark)
    return self->start_time;

  gint64 index = MAX (position - mark->position, 0);
  gboolean is_after = index >= mark->n_frames && GST_CLOCK_TIME_IS_VALID (mark->duration);
  GstClockTime elapsed = self->rate > 0
      ? gst_accel_frames_to_time (is_after ? index - mark->n_frames : index, self->rate)
      : 0;
  return mark->pts + (is_after ? mark->duration + elapsed : MIN (elapsed, mark->duration));
}

guint64
gst_accel_timeline_get_offset (const GstAccelTimeline *self, gint64 position)
{
  const GstAccelMark *mark = self->is_signal ? NULL : gst_accel_timeline_find_mark (self, position);

  if (!mark)
    return self->start_offset + position;
  return mark->offset +
      gst_util_uint64_scale (
          mark->offset_end - mark->offset, MAX (position - mark->position, 0), mark->n_frames);
}

void
gst_accel_timeline_prune (GstAccelTimeline *self, gint64 position)
{
  if (self->marks->len > 1)
    g_array_remove_range (
        self->marks, 0, gst_accel_timeline_find_mark (self, position) - MARK (self, 0));
}
