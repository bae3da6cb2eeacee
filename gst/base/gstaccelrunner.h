/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data path of GstAccelBaseTransform: takes buffers, gaps and the end of a stream through the
 * processor's operation. Each function posts its own errors. */
#pragma once

#include "gst/base/gstacceloutputqueue.h"

typedef struct {
  GstAccelProcessor *processor;
  GstPad *sinkpad, *srcpad;
  GstAccelStreamInfo info; /* of the input */
  gsize frame_size;
  GstAccelTimeline timeline;
  GstAccelOutputQueue queue;
  gboolean is_running; /* the operation has had input since its reset */
  gboolean forces_discont; /* the caller will flag the next buffer that it gets as DISCONT */

  /*< private >*/
  GstAccelMappedBuffer input;
  gboolean is_zero_copy, has_output;
  gsize n_consumed;
  gsize n_fan_out; /* output frames still to come of the current input frame */
  gboolean has_heartbeat; /* in this run */
  guint n_buffers_without_output; /* before that */
} GstAccelRunner;

void gst_accel_runner_init (GstAccelRunner *self, GstAccelProcessor *processor, GstPad *sinkpad);
void gst_accel_runner_clear (GstAccelRunner *self);

/* Discards the stream. The next starts as gst_accel_timeline_reset() says. */
void gst_accel_runner_reset (GstAccelRunner *self, GstClockTime time, gboolean continues);

/* Applies the properties, downstream's caps, and input of @info and @caps. */
GstFlowReturn gst_accel_runner_configure (
    GstAccelRunner *self, const GstAccelStreamInfo *info, GstCaps *caps, const GstSegment *segment);

/* Takes over @buffer, of which @n_frames count. Call gst_accel_runner_generate() next. */
GstFlowReturn gst_accel_runner_submit (
    GstAccelRunner *self, GstBuffer *buffer, gsize n_frames, const GstSegment *segment);

/* Sets @buffer to the next output to push, or leaves it NULL when the input is used up. */
GstFlowReturn gst_accel_runner_generate (GstAccelRunner *self, GstBuffer **buffer);

/* Takes over a GAP event, and pushes what comes of it. */
GstFlowReturn gst_accel_runner_handle_gap (
    GstAccelRunner *self, GstEvent *event, const GstSegment *segment);

/* Ends the run: pushes the output for the input so far, and for @tail more frames. */
GstFlowReturn gst_accel_runner_drain (GstAccelRunner *self, gint64 tail);

/* The timestamp that is expected of the input @n_frames after the next frame. */
static inline GstClockTime
gst_accel_runner_get_time (const GstAccelRunner *self, gint64 n_frames)
{
  return gst_accel_timeline_get_time (&self->timeline, self->timeline.position + n_frames);
}
