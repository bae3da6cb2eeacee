/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the frames that an operation writes into timestamped buffers and events.
 *
 * An operation's output lags its input, so what happens at an input position (a gap, DISCONT, new
 * caps) waits here until the output reaches it, and splits the buffer there. A run is the stream
 * between two resets of the operation.
 */
#pragma once

#include <gst/base/gstqueuearray.h>

#include "gst/base/gstaccelprocessor.h"
#include "gst/base/gstacceltimeline.h"

typedef struct {
  GstAccelProcessor *processor;
  GstAccelTimeline *timeline;
  GstQueueArray *items; /* buffers and events to push */
  gboolean discont; /* for the next buffer */
  gsize frame_size; /* of the output */
  GstClockTime previous_end; /* of the output that the last run pushed before its input ended */
  gint64 fan_out_position; /* of the input frame, for an operation that fans out */

  /*< private >*/
  gint64 origin, end; /* timeline positions of the run; the second only once it has ended */
  gint64 index, limit; /* of the next output, negative in the delay; and of the first to discard */
  GstClockTime start_time, end_time; /* of a signal's output */
  guint64 start_offset;
  GArray *holes, *boundaries;
} GstAccelOutputQueue;

void gst_accel_output_queue_init (
    GstAccelOutputQueue *self, GstAccelProcessor *processor, GstAccelTimeline *timeline);
void gst_accel_output_queue_clear (GstAccelOutputQueue *self);

/* Discards everything. */
void gst_accel_output_queue_flush (GstAccelOutputQueue *self);

/* Starts a run at @position, which is the start of the timeline's last buffer. */
void gst_accel_output_queue_start_run (GstAccelOutputQueue *self, gint64 position);

/* For a synthesis: whether the @n_frames of @buffer start another analysis than the run's. */
gboolean gst_accel_output_queue_is_new_analysis (
    const GstAccelOutputQueue *self, GstBuffer *buffer, gsize n_frames);

/* Ends the input at the timeline's position. The output goes on for @tail input frames. */
void gst_accel_output_queue_end_input (GstAccelOutputQueue *self, gint64 tail);

/* Says that the next @n_frames of the timeline are lost or, if @is_silence, in a GAP event. With
 * no frames, the outputs that straddle the position are flagged as incomplete. */
void gst_accel_output_queue_add_hole (
    GstAccelOutputQueue *self, gint64 n_frames, gboolean is_silence);

/* From the timeline's position on, the output has @caps or, if that is NULL, starts with DISCONT.
 */
void gst_accel_output_queue_add_boundary (GstAccelOutputQueue *self, GstCaps *caps);

/* Discards the caps that the output has not reached yet. */
void gst_accel_output_queue_cancel_caps (GstAccelOutputQueue *self);

/* After the timeline got a mark: drops the one before it, if no output starts there. */
void gst_accel_output_queue_prune_marks (GstAccelOutputQueue *self);

/* Takes over the operation's next @n_frames. Without a @buffer, they were skipped. */
void gst_accel_output_queue_add_frames (
    GstAccelOutputQueue *self, GstBuffer *buffer, gsize n_frames);

/* Whether the run has had all its output. */
static inline gboolean
gst_accel_output_queue_is_complete (const GstAccelOutputQueue *self)
{
  return self->index >= self->limit;
}

/* The timestamp of the next output frame. */
GstClockTime gst_accel_output_queue_get_time (const GstAccelOutputQueue *self);
