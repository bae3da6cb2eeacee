/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts between timestamps, the slots of a history, and offsets: times from the start of an
 * image, in the direction of playback. */
#pragma once

#include "plugins/view/history.h"
#include "plugins/view/plot.h"

typedef struct {
  GstSegment segment;
  double rate; /* spectra per second; 0 if unknown, and timestamps are then ignored */
  GstClockTime origin; /* the timestamp of offset 0; before an image, the end of any gap */
  GstClockTime input_offset; /* of the end of the input */
  GstClockTime frame_offset; /* of the next frame */
  GstClockTime rendered_offset; /* of the end of the last frame that was not skipped */
} Timeline;

/* Starts an image at @timestamp or, if that is invalid, where the segment starts playing or a gap
 * has ended. */
void timeline_start (Timeline *self, GstClockTime timestamp);

double timeline_convert_to_slots (const Timeline *self, GstClockTime offset);
GstClockTime timeline_convert_to_time (const Timeline *self, guint64 n_slots);

/* Returns the slot for a spectrum that starts playing at @timestamp, and sets its @offset. That is
 * the slot @next if the timestamp is invalid or further back than an incomplete average explains.
 */
guint64 timeline_find_slot (const Timeline *self, guint64 next, GstClockTime timestamp,
    gboolean discont, GstClockTime *offset);

/* Of the next frame, if it lasts for @duration. */
GstClockTime timeline_get_frame_pts (const Timeline *self, GstClockTime duration);

PlotAxis timeline_get_axis (const Timeline *self, const History *history);
