/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Distinguishes an outage of a live source from jitter, by arrival times. A buffer's delay is its
 * arrival time minus the timestamp that the sample count gives it. After jitter or a stall the
 * source catches up and the delay falls; after a loss it persists. So late buffers are queued until
 * that is known, and the gap is marked before the first of them. */
#pragma once

#include <gst/gst.h>

/* The observation window. */
#define OUTAGE_WINDOW (200 * GST_MSECOND)

typedef struct {
  GQueue buffers;
  gsize size; /* of those, in bytes */
  GstClockTime window_start; /* an arrival time */
  GstClockTimeDiff window_delay, last_delay; /* at window_start, and of the last buffer */
  gint64 last_push_time; /* g_get_monotonic_time() */
} OutageDetector;

/* Takes over a late @buffer, whose PTS is its arrival time. */
static inline void
outage_detector_push (OutageDetector *self, GstBuffer *buffer, GstClockTimeDiff delay)
{
  if (self->buffers.length == 0 || GST_BUFFER_PTS (buffer) >= self->window_start + OUTAGE_WINDOW) {
    self->window_start = GST_BUFFER_PTS (buffer);
    self->window_delay = delay;
  }
  g_queue_push_tail (&self->buffers, buffer);
  self->size += gst_buffer_get_size (buffer);
  self->last_delay = delay;
  self->last_push_time = g_get_monotonic_time ();
}

/* Whether a buffer that arrives at @time with @delay ends a window without catching up. */
static inline gboolean
outage_detector_confirms_loss (
    const OutageDetector *self, GstClockTime time, GstClockTimeDiff delay)
{
  return self->buffers.length > 0 && time >= self->window_start + OUTAGE_WINDOW &&
      delay > self->window_delay - OUTAGE_WINDOW / 2;
}

/* The estimate when the window cannot be completed: a short delay counts as jitter. */
static inline gboolean
outage_detector_suspects_loss (const OutageDetector *self)
{
  return self->last_delay > OUTAGE_WINDOW;
}

static inline void
outage_detector_clear (OutageDetector *self)
{
  g_queue_clear_full (&self->buffers, (GDestroyNotify) gst_buffer_unref);
  self->size = 0;
}
