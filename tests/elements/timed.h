/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pushes and checks short timestamped streams. Times are in milliseconds. */
#pragma once

#include "tests/elements/common.h"

#define FLOATS(...) (const float[]){ __VA_ARGS__ }, sizeof ((const float[]){ __VA_ARGS__ })
#define BYTES(text) text, sizeof (text) - 1

static inline GstBuffer *
make_timed_buffer (guint time, GstBufferFlags flags, gconstpointer data, gsize size)
{
  GstBuffer *buffer = make_buffer (data, size);

  GST_BUFFER_PTS (buffer) = time * GST_MSECOND;
  GST_BUFFER_FLAG_SET (buffer, flags);
  return buffer;
}

static inline void
push_timed (GstHarness *h, guint time, gconstpointer data, gsize size)
{
  push_ok (h, make_timed_buffer (time, 0, data, size));
}

static inline void
push_gap_event (GstHarness *h, guint time, guint duration)
{
  gst_harness_push_event (h, gst_event_new_gap (time * GST_MSECOND, duration * GST_MSECOND));
}

static inline void
push_caps_event (GstHarness *h, const char *text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  gst_harness_push_event (h, gst_event_new_caps (caps));
}

/* Pulls a buffer, checks it, and returns it. */
static inline GstBuffer *
pull_timed (GstHarness *h, guint time, gboolean discont, gconstpointer data, gsize size)
{
  GstBuffer *buffer = gst_harness_pull (h);
  g_autofree guint8 *actual = NULL;
  gsize actual_size = 0;

  g_assert_nonnull (buffer);
  gst_buffer_extract_dup (buffer, 0, G_MAXSIZE, (gpointer *) &actual, &actual_size);
  g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, time * GST_MSECOND);
  g_assert_cmpmem (actual, actual_size, data, size);
  g_assert_cmpint (GST_BUFFER_IS_DISCONT (buffer), ==, discont);
  return buffer;
}

#define expect_timed(...) gst_buffer_unref (pull_timed (__VA_ARGS__))

/* Discards the events before the next one of @type. */
static inline GstEvent *
pull_event_of_type (GstHarness *h, GstEventType type)
{
  GstEvent *event = NULL;

  while ((event = gst_harness_pull_event (h)) && GST_EVENT_TYPE (event) != type)
    gst_event_unref (event);
  g_assert_nonnull (event);
  return event;
}

static inline void
expect_gap_event (GstHarness *h, guint time, guint duration)
{
  g_autoptr (GstEvent) event = pull_event_of_type (h, GST_EVENT_GAP);
  GstClockTime actual_time = 0, actual_duration = 0;

  gst_event_parse_gap (event, &actual_time, &actual_duration);
  g_assert_cmpuint (actual_time, ==, time * GST_MSECOND);
  g_assert_cmpuint (actual_duration, ==, duration * GST_MSECOND);
}

static inline void
expect_no_message_of_type (GstHarness *h, GstMessageType type)
{
  g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), type));
}

static inline GstBuffer *
add_reference_time (GstBuffer *buffer, guint time)
{
  g_autoptr (GstCaps) caps = gst_caps_new_empty_simple ("timestamp/x-unix");

  gst_buffer_add_reference_timestamp_meta (buffer, caps, time * GST_MSECOND, GST_CLOCK_TIME_NONE);
  return buffer;
}

static inline void
expect_reference_time (GstBuffer *buffer, guint time)
{
  const GstReferenceTimestampMeta *meta = gst_buffer_get_reference_timestamp_meta (buffer, NULL);

  g_assert_nonnull (meta);
  g_assert_cmpuint (meta->timestamp, ==, time * GST_MSECOND);
}

static inline GstBuffer *
add_crop_meta (GstBuffer *buffer, guint x, guint y, guint width, guint height)
{
  GstVideoCropMeta *meta = gst_buffer_add_video_crop_meta (buffer);

  *meta = (GstVideoCropMeta){ meta->meta, x, y, width, height };
  return buffer;
}

/* A harness on @pad and, if @has_output, the source pad of an element with several inputs. Its
 * latency lets the pads queue a second of data. */
static inline GstHarness *
attach_harness (GstElement *element, const char *pad, gboolean has_output, const char *caps)
{
  g_object_set (element, "latency", GST_SECOND, NULL);

  GstHarness *h = gst_harness_new_with_element (element, pad, has_output ? "src" : NULL);
  gst_harness_set_src_caps_str (h, caps);
  return h;
}
