/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Selects the input frames of GstAccelAggregator's next output buffer.
 *
 * The reference is the input with the highest rate, and determines the output timestamps. Each of
 * its frames is paired with the other inputs' frames at the same running time or, without rates
 * and timestamps, with their next ones. An input that has no frame there repeats the nearest one,
 * marked as missing.
 */
#pragma once

#include "gst/base/gstaccelaggregatorpad.h"

typedef struct {
  const GstAccelCursor *cursor; /* NULL if the input has had no frame */
  gboolean is_repeated, is_missing; /* as in AccelChunk */
  gboolean is_consumed; /* the pad advances with the reference */
} GstAccelInputSlice;

typedef struct {
  GstAccelAggregatorPad *reference; /* NULL if no input has a frame */
  gsize n_frames; /* the caller may lower it */
  GstAccelInputSlice slices[GST_ACCEL_MAX_INPUTS];
} GstAccelSyncPlan;

/* Plans from the filled @pads. The last output had the reference @previous, which may be NULL, and
 * ended at the running time @end. Returns FALSE if late frames were discarded instead. */
gboolean gst_accel_sync_plan_init (GstAccelSyncPlan *self, GstAccelAggregatorPad **pads,
    guint n_pads, const GstAccelAggregatorPad *previous, GstClockTimeDiff end);
