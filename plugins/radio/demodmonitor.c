/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/radio/demodmonitor.h"

#include <math.h>

#define MIN_LEVEL (-200.0)

typedef struct {
  GstClockTime time; /* from which the caps apply */
  GstCaps *caps;
  GstAccelStreamInfo stream;
} Tuning;

typedef struct {
  gboolean is_open;
  double power_sum; /* in the current interval */
  guint64 n_powers;
} Channel;

struct DemodMonitor {
  GstAccelBaseTransform *element;
  GQueue tunings; /* the current one, and those that the reports have not reached */
  GArray *channels;
  GstClockTime interval_start, end; /* of the levels so far; the first may be NONE */
};

static void
free_tuning (gpointer tuning)
{
  gst_caps_unref (((Tuning *) tuning)->caps);
  g_free (tuning);
}

DemodMonitor *
demod_monitor_new (GstAccelBaseTransform *element)
{
  DemodMonitor monitor = { element, G_QUEUE_INIT, g_array_new (FALSE, TRUE, sizeof (Channel)),
    GST_CLOCK_TIME_NONE };

  return g_memdup2 (&monitor, sizeof monitor);
}

void
demod_monitor_free (DemodMonitor *self)
{
  g_queue_clear_full (&self->tunings, free_tuning);
  g_array_unref (self->channels);
  g_free (self);
}

/* Whether the second tuning applies at @time. One that is later than the input precedes a seek. */
static gboolean
is_retune_due (DemodMonitor *self, GstClockTime time)
{
  const Tuning *next = g_queue_peek_nth (&self->tunings, 1);

  return next &&
      (next->time <= time || next->time > gst_accel_base_transform_get_input_time (self->element));
}

void
demod_monitor_add_caps (DemodMonitor *self, GstCaps *caps)
{
  Tuning tuning = { gst_accel_base_transform_get_input_time (self->element), caps };

  /* Without reports, nothing else removes tunings. No report is a second behind the input. */
  while (is_retune_due (self, MAX (tuning.time, GST_SECOND) - GST_SECOND))
    free_tuning (g_queue_pop_head (&self->tunings));
  if (gst_accel_stream_info_from_caps (&tuning.stream, caps, NULL)) {
    gst_caps_ref (caps);
    g_queue_push_tail (&self->tunings, g_memdup2 (&tuning, sizeof tuning));
  }
}

/* Takes over @structure, and adds the fields that all messages have. */
static void
post_message (
    DemodMonitor *self, GstStructure *structure, guint channel, double power, GstClockTime time)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM (self->element)->segment;
  const Tuning *tuning = g_queue_peek_head (&self->tunings);
  GstClockTime clipped = CLAMP (time, segment->start, segment->stop);

  gst_structure_set (structure, "channel", G_TYPE_UINT, channel, "frequency", G_TYPE_DOUBLE,
      gst_accel_stream_info_get_channel_frequency (
          &tuning->stream, MIN ((gint) channel, tuning->stream.channels - 1)),
      "level", G_TYPE_DOUBLE, MAX (10 * log10 (power), MIN_LEVEL), "timestamp", G_TYPE_UINT64, time,
      "stream-time", G_TYPE_UINT64, gst_segment_to_stream_time (segment, GST_FORMAT_TIME, clipped),
      "running-time", G_TYPE_UINT64,
      gst_segment_to_running_time (segment, GST_FORMAT_TIME, clipped), NULL);
  gst_element_post_message (
      GST_ELEMENT (self->element), gst_message_new_element (GST_OBJECT (self->element), structure));
}

/* Posts the level of each channel that had samples in the interval. */
static void
close_interval (DemodMonitor *self, gboolean posts_levels)
{
  for (guint c = 0; c < self->channels->len; c++) {
    Channel *channel = &g_array_index (self->channels, Channel, c);

    if (posts_levels && channel->n_powers > 0)
      post_message (self,
          gst_structure_new ("iqdemod-level", "open", G_TYPE_BOOLEAN, channel->is_open, "duration",
              G_TYPE_UINT64, self->end - self->interval_start, NULL),
          c, channel->power_sum / (double) channel->n_powers, self->interval_start);
    *channel = (Channel){ channel->is_open };
  }
  self->interval_start = GST_CLOCK_TIME_NONE;
}

static void
add_levels (DemodMonitor *self, const AccelDemodLevel *levels, GstClockTime time)
{
  for (guint c = 0; c < self->channels->len; c++) {
    Channel *channel = &g_array_index (self->channels, Channel, c);

    channel->power_sum += levels[c].power;
    channel->n_powers += levels[c].power > 0;
    if (channel->is_open == levels[c].is_open)
      continue;
    channel->is_open = levels[c].is_open;
    post_message (self,
        gst_structure_new ("iqdemod-squelch", "open", G_TYPE_BOOLEAN, channel->is_open, NULL), c,
        levels[c].next_power, time);
  }
}

void
demod_monitor_add_report (DemodMonitor *self, const AccelDemodReport *report, GstClockTime interval)
{
  GstClockTime origin = gst_accel_base_transform_get_reset_time (self->element);
  GstClockTime duration = llround (report->interval * GST_SECOND);

  if (report->is_first || self->end > gst_accel_base_transform_get_input_time (self->element)) {
    close_interval (self, FALSE);
    self->end = 0;
  }
  g_array_set_size (self->channels, report->channels);
  for (gsize i = 0; i < report->count; i++) {
    GstClockTime time =
        origin + llround ((report->time + (double) i * report->interval) * GST_SECOND);
    GstClockTime middle = time + duration / 2;

    /* The other operation of a crossfade has reported this time. */
    if (middle < self->end)
      continue;
    /* An interval ends early at a retune, and before a gap that lasts beyond it. */
    if (GST_CLOCK_TIME_IS_VALID (self->interval_start) && interval > 0 &&
        (is_retune_due (self, middle) || middle - self->interval_start >= interval))
      close_interval (self, TRUE);
    while (is_retune_due (self, middle))
      free_tuning (g_queue_pop_head (&self->tunings));
    self->interval_start = MIN (self->interval_start, time);
    self->end = time + duration;
    add_levels (self, report->levels + i * report->channels, time);
    if (interval == 0 || self->end + duration / 2 - self->interval_start > interval)
      close_interval (self, interval > 0);
  }
}
