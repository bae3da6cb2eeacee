/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The streaming half of GstAccelAggregator: takes the frames that are queued on its pads through
 * the operation, and pushes buffers and GAP events. */
#pragma once

#include "gst/base/gstaccelaggregatorpad.h"

/* A live input that is this much later than its latency allows has stalled. */
#define GST_ACCEL_STALL_TIMEOUT (40 * GST_MSECOND)

typedef struct {
  GstAggregator *base;
  GstAccelProcessor processor;
  GstAccelAggregatorPad *pads[GST_ACCEL_MAX_INPUTS]; /* the streaming thread's references */
  guint n_pads;
  guint32 pads_cookie;
  GstCaps *input_caps[GST_ACCEL_MAX_INPUTS]; /* at the last configuration */
  gboolean has_failed; /* an error was posted since the last output */

  GstSegment segment; /* of the output; undefined before the first */
  gboolean is_segment_pending, discont;
  const GstAccelAggregatorPad *reference; /* of the last output, or NULL */
  gint64 position; /* in the reference's timeline, after the last output */
  GstClockTimeDiff end; /* the running time there */
  gint64 n_skipped; /* frames that the operation has yet to skip */
  GstClockTimeDiff min_next_time; /* so that an input is awaited even if the output is late */

  /* Guarded by the object lock. */
  gboolean qos;
  GstClockTimeDiff earliest_time;
} GstAccelMerger;

/* Catches up with pads that were requested or released. */
gboolean gst_accel_merger_update_pads (GstAccelMerger *self, GError **error);
void gst_accel_merger_clear_pads (GstAccelMerger *self);

/* Pushes at most one buffer or event. After a @timeout, empty inputs are missing. */
GstFlowReturn gst_accel_merger_aggregate (GstAccelMerger *self, gboolean timeout, GError **error);
