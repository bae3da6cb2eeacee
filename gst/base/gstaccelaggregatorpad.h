/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One sink pad of GstAccelAggregator: its next frame, and the time of that frame.
 *
 * Frames are consumed in order of running time, so in reverse playback from the end of a buffer.
 */
#pragma once

#include "gst/base/gstaccelaggregator.h"
#include "gst/base/gstacceltimeline.h"

/* The frames of a buffer or a GAP event that are not yet consumed. */
typedef struct {
  GstBuffer *buffer; /* NULL if there are none */
  GstCaps *caps;
  GstAccelStreamInfo stream; /* cropped */
  gboolean is_gap;
  gboolean is_start; /* of the timeline, and nothing is consumed yet */
  gsize first, n_frames;
  gint64 position; /* of the buffer's first frame in the timeline */
  GstClockTime pts; /* of that frame */
} GstAccelCursor;

#define GST_TYPE_ACCEL_AGGREGATOR_PAD (gst_accel_aggregator_pad_get_type ())
G_DECLARE_FINAL_TYPE (
    GstAccelAggregatorPad, gst_accel_aggregator_pad, GST, ACCEL_AGGREGATOR_PAD, GstAggregatorPad)

struct _GstAccelAggregatorPad {
  GstAggregatorPad parent;
  guint index;
  GstCaps *caps; /* of the buffers to come; NULL if there are none or they are invalid */
  GstAccelStreamInfo stream;
  GstSegment segment; /* always in time */
  gboolean is_timed; /* the input has timestamps */
  gboolean discont; /* before the next frame */
  GstAccelCursor next; /* in the buffer at the head of the pad's queue */
  GstAccelCursor last; /* the frame that was consumed last */

  /*< private >*/
  GstAccelTimeline timeline;
  GstClockTime start_time; /* of position 0 */
  GstBuffer *partial_frame;
  gint is_flushed, has_last; /* atomic */
};

typedef enum {
  GST_ACCEL_PAD_READY, /* it has a next frame, or has ended */
  GST_ACCEL_PAD_EMPTY,
  GST_ACCEL_PAD_HEARTBEAT, /* or a buffer that completes no frame; it is dropped */
  GST_ACCEL_PAD_ERROR,
} GstAccelPadStatus;

/* Sees each serialized event before GstAggregator does. Fails on invalid caps. */
gboolean gst_accel_aggregator_pad_handle_event (
    GstAccelAggregatorPad *self, GstEvent *event, GError **error);

/* Fills in self->next, if it is empty. */
GstAccelPadStatus gst_accel_aggregator_pad_fill (GstAccelAggregatorPad *self, GError **error);

/* From any thread: whether upstream has sent EOS, and there is a last frame to repeat. */
gboolean gst_accel_aggregator_pad_is_constant (GstAccelAggregatorPad *self);

/* Consumes @n_frames of self->next. */
void gst_accel_aggregator_pad_advance (GstAccelAggregatorPad *self, gsize n_frames);

/* The index, in their buffer, of the first of the next @n_frames. */
static inline gsize
gst_accel_aggregator_pad_get_first (const GstAccelAggregatorPad *self, gsize n_frames)
{
  return self->next.first + (self->segment.rate < 0 ? self->next.n_frames - n_frames : 0);
}

/* The running time after @n_frames more frames. It is negative before the segment. */
GstClockTimeDiff gst_accel_aggregator_pad_get_running_time (
    const GstAccelAggregatorPad *self, gsize n_frames);

/* The running time, from the output's @end on, at which the queued frame is due. G_MAXINT64 if
 * there is none, or if it can only be paired in order. */
GstClockTimeDiff gst_accel_aggregator_pad_get_due_time (
    GstAccelAggregatorPad *self, GstClockTimeDiff end);

/* The timestamp and @offset of frame @index of the next buffer, or of its end. */
GstClockTime gst_accel_aggregator_pad_get_timestamp (
    const GstAccelAggregatorPad *self, gsize index, guint64 *offset);
