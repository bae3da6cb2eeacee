/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/radio/timestamps.h"

#include <math.h>

static GstStaticCaps unix_time = GST_STATIC_CAPS ("timestamp/x-unix");

void
set_buffer_timestamps (
    GstBuffer *buffer, GstClockTimeDiff start, double rate, guint64 index, gsize n_frames)
{
  GstClockTimeDiff time = gst_accel_frames_to_time ((gint64) index, rate);

  GST_BUFFER_PTS (buffer) = start + time;
  GST_BUFFER_DURATION (buffer) =
      gst_accel_frames_to_time ((gint64) (index + n_frames), rate) - time;
  GST_BUFFER_OFFSET (buffer) = index;
  GST_BUFFER_OFFSET_END (buffer) = index + n_frames;
}

void
set_buffer_date (GstBuffer *buffer, GstClockTime date)
{
  g_autoptr (GstCaps) reference = gst_static_caps_get (&unix_time);

  gst_buffer_add_reference_timestamp_meta (buffer, reference, date, GST_CLOCK_TIME_NONE);
}

GstClockTime
get_buffer_date (GstBuffer *buffer)
{
  g_autoptr (GstCaps) reference = gst_static_caps_get (&unix_time);
  const GstReferenceTimestampMeta *meta =
      gst_buffer_get_reference_timestamp_meta (buffer, reference);

  return meta ? meta->timestamp : GST_CLOCK_TIME_NONE;
}

guint64
time_to_sample_index (GstClockTimeDiff time, double rate)
{
  return (guint64) CLAMP (ceill ((time - 0.5L) * rate / GST_SECOND), 0, 0x1p62L);
}
