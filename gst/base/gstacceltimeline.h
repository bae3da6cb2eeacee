/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The timestamps, offsets and metas of one input, by position: the count of frames, received or
 * lost, since the timeline started.
 *
 * Audio and IQ are timed by counting samples, so that jitter moves none of them. Video and arrays
 * keep the timestamps of their buffers.
 */
#pragma once

#include "gst/base/gstaccelstreaminfo.h"

G_BEGIN_DECLS

/* What one buffer said. Of audio and IQ, only buffers with metas or DISCONT have a mark. */
typedef struct {
  gint64 position, n_frames;
  gint64 lost_position; /* where the missing frames just before it start; else @position */
  GstClockTime pts, duration;
  guint64 offset, offset_end;
  gboolean has_offsets; /* they are the buffer's own */
  guint flags;
  GstBuffer *metas; /* a buffer without memory, or NULL */
  gboolean delivered; /* an output has had the metas */
} GstAccelMark;

typedef struct {
  double rate; /* frames per second, or 0 */
  gboolean is_signal;
  gint64 position; /* of the next frame */
  GArray *marks; /* in order */

  /*< private >*/
  GstClockTime start_time;
  gboolean continues;
  guint64 start_offset, next_offset;
  gint64 n_missing; /* frames since the last buffer */
  GstClockTime min_time; /* of the next buffer, if it has no timestamp */
  GstClockTimeDiff skew; /* of the input's timestamps, after they went backwards */
} GstAccelTimeline;

void gst_accel_timeline_init (GstAccelTimeline *self);
void gst_accel_timeline_clear (GstAccelTimeline *self);

/* Starts again at position 0, for frames of @info. The first has the timestamp of its buffer or,
 * without one, @time. If the stream @continues from @time, a signal starts no earlier. */
void gst_accel_timeline_reset (
    GstAccelTimeline *self, const GstAccelStreamInfo *info, GstClockTime time, gboolean continues);

/* How many frames later than expected @buffer starts: those that were lost or, if negative,
 * repeated. A jump counts with DISCONT, in the sample offsets, or past a threshold. @pts is the
 * buffer's timestamp, or GST_CLOCK_TIME_NONE outside a time segment. */
gint64 gst_accel_timeline_measure_jump (
    GstAccelTimeline *self, GstBuffer *buffer, GstClockTime pts, gsize n_frames);

/* Appends the frames of @buffer. Returns whether it got a mark. */
gboolean gst_accel_timeline_add_buffer (
    GstAccelTimeline *self, GstBuffer *buffer, GstClockTime pts, gsize n_frames);
void gst_accel_timeline_add_missing (GstAccelTimeline *self, gint64 n_frames);

/* For a gap that is not counted in frames: a buffer without a timestamp starts at @time or later.
 */
void gst_accel_timeline_skip_to (GstAccelTimeline *self, GstClockTime time);

/* The frames from the next one to @time, rounded. */
gint64 gst_accel_timeline_count_until (const GstAccelTimeline *self, GstClockTime time);

GstClockTime gst_accel_timeline_get_time (const GstAccelTimeline *self, gint64 position);
guint64 gst_accel_timeline_get_offset (const GstAccelTimeline *self, gint64 position);

/* The last mark at or before @position, or else the first; NULL if there is none. */
GstAccelMark *gst_accel_timeline_find_mark (const GstAccelTimeline *self, gint64 position);

/* Drops the marks that only positions before @position need. */
void gst_accel_timeline_prune (GstAccelTimeline *self, gint64 position);

G_END_DECLS
