/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/view/timeline.h"

#include <math.h>

/* A spectrum takes the next slot unless it is further from it than this many slots. At 0.5,
 * rounding errors in timestamps could leave slots empty. */
#define SLOT_HYSTERESIS 0.75
#define MAX_SLOTS 0x1p50

/* Spectra without a rate are given one per second, and labeled by index. */
static double
get_slot_rate (const Timeline *self)
{
  return self->rate > 0 ? self->rate : 1;
}

double
timeline_convert_to_slots (const Timeline *self, GstClockTime offset)
{
  return MIN ((double) offset / GST_SECOND * get_slot_rate (self), MAX_SLOTS);
}

GstClockTime
timeline_convert_to_time (const Timeline *self, guint64 n_slots)
{
  return gst_accel_frames_to_time ((gint64) n_slots, get_slot_rate (self));
}

GstClockTime
timeline_get_frame_pts (const Timeline *self, GstClockTime duration)
{
  return self->segment.rate > 0 ? self->origin + self->frame_offset
                                : self->origin - MIN (self->frame_offset + duration, self->origin);
}

PlotAxis
timeline_get_axis (const Timeline *self, const History *history)
{
  gboolean is_timed = self->rate > 0;
  PlotAxis axis = { is_timed ? "Time" : "Spectrum", is_timed ? "s" : "", is_timed, 0, 0 };
  double row_duration = (double) history->slots_per_row / get_slot_rate (self);
  guint64 start = 0;

  if (is_timed)
    row_duration *= copysign (1, self->segment.rate) * self->segment.applied_rate;
  if (is_timed && history->whole) {
    gint sign =
        gst_segment_to_stream_time_full (&self->segment, GST_FORMAT_TIME, self->origin, &start);

    axis.from = sign * (double) start / GST_SECOND;
  }
  axis.to =
      axis.from + row_duration * (history->whole ? (double) history->n_rows : -history->max_rows);
  return axis;
}

guint64
timeline_find_slot (const Timeline *self, guint64 next, GstClockTime timestamp, gboolean discont,
    GstClockTime *offset)
{
  *offset = timeline_convert_to_time (self, next);
  if (!GST_CLOCK_TIME_IS_VALID (timestamp) || self->rate <= 0)
    return next;

  GstClockTimeDiff measured =
      GST_CLOCK_DIFF (self->origin, timestamp) * (self->segment.rate > 0 ? 1 : -1);
  double position = timeline_convert_to_slots (self, MAX (measured, 0)),
         jump = position - (double) next;
  gboolean is_jitter = jump > SLOT_HYSTERESIS && !discont &&
      (GstClockTime) measured < *offset + GST_ACCEL_JITTER_THRESHOLD;

  if (measured < 0 || jump < -1 - SLOT_HYSTERESIS || is_jitter)
    return next;
  *offset = measured;
  return fabs (jump) <= SLOT_HYSTERESIS ? next : jump < 0 ? next - 1 : (guint64) round (position);
}

void
timeline_start (Timeline *self, GstClockTime timestamp)
{
  if (!GST_CLOCK_TIME_IS_VALID (timestamp))
    timestamp = self->segment.rate < 0 && GST_CLOCK_TIME_IS_VALID (self->segment.stop)
        ? self->segment.stop
        : MAX (self->segment.start, self->origin);
  *self = (Timeline){ self->segment, self->rate, timestamp };
}
