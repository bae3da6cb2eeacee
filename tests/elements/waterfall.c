/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* waterfall under the stream rules. Images of real spectra are tested in pipelines/. */
#include <math.h>

#include "tests/elements/common.h"

/* The plot area of a 320x240 frame. Spectra have one bin for each of its columns. */
#define LEFT 48
#define TOP 20
#define WIDTH 208
#define HEIGHT 188
#define TRACE_HEIGHT 54

#define SPECTRA \
  "application/x-array,format=F32,width=208,item-rate=100.0,quantity=db,x-unit=Hz,x-step=1.0"
#define VIDEO "video/x-raw,format=RGBA,width=320,height=240,framerate=10/1"
#define SLOT (GST_SECOND / 100)
#define FRAME (GST_SECOND / 10)
#define FLOOR_DB (-80)

/* Scrolling, each row is one spectrum. Gray is 0 for an empty row, 51 for the floor, 255 for 0 dB.
 */
static GstHarness *
create_harness (const char *properties)
{
  g_autofree char *launch = g_strdup_printf ("waterfall name=it duration=1.88 colormap=gray "
                                             "min-db=-100 %s ! capsfilter name=filter caps=" VIDEO,
      properties);

  return harness_new (launch, SPECTRA ",x-start=0.0");
}

/* @count spectra from slot @first, with 0 dB in @bin. */
static GstBuffer *
create_spectra (double first, gsize count, gint bin, GstBufferFlags flags)
{
  float *levels = g_new (float, count *WIDTH);
  GstBuffer *buffer = gst_buffer_new_wrapped (levels, count * WIDTH * sizeof (float));

  for (gsize i = 0; i < count * WIDTH; i++)
    levels[i] = (gint) (i % WIDTH) == bin ? 0 : FLOOR_DB;
  GST_BUFFER_PTS (buffer) = (GstClockTime) (first * GST_SECOND / 100);
  GST_BUFFER_FLAG_SET (buffer, flags);
  return buffer;
}

static void
push_spectra (GstHarness *h, double first, gsize count, gint bin, GstBufferFlags flags)
{
  push_ok (h, create_spectra (first, count, bin, flags));
}

static void
push_retune (GstHarness *h, double frequency)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (SPECTRA);

  gst_caps_set_simple (caps, "x-start", G_TYPE_DOUBLE, frequency, NULL);
  g_assert_true (gst_harness_push_event (h, gst_event_new_caps (caps)));
}

static void
push_segment (GstHarness *h, double rate, GstClockTime stop)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = rate;
  segment.stop = stop;
  g_assert_true (gst_harness_push_event (h, gst_event_new_segment (&segment)));
}

/* Asserts that there are @count frames, one frame period apart from @first, and returns the last.
 */
static GstBuffer *
pull_frames (GstHarness *h, guint count, GstClockTime first)
{
  GstBuffer *frame = NULL;

  g_assert_cmpuint (gst_harness_buffers_in_queue (h), ==, count);
  for (guint i = 0; i < count; i++) {
    gst_clear_buffer (&frame);
    frame = gst_harness_pull (h);
    g_assert_cmpuint (GST_BUFFER_PTS (frame), ==, first + i * FRAME);
  }
  return frame;
}

static GstBuffer *
pull_whole_image (GstHarness *h)
{
  gst_harness_push_event (h, gst_event_new_eos ());
  return pull_frames (h, 1, 0);
}

/* Asserts the gray value of a rectangle of the plot area. */
#define expect_gray(frame, x, y, width, height, gray) \
  g_assert_cmpint (count_pixels (frame, x, y, width, height, gray), ==, (gint64) (width) * (height))

static gint
count_pixels (GstBuffer *frame, gint x, gint y, gint width, gint height, guint8 red)
{
  gint count = 0;

  for (gint i = 0; i < width * height; i++)
    count += !gst_buffer_memcmp (
        frame, ((gsize) (TOP + y + i / width) * 320 + LEFT + x + i % width) * 4, &red, 1);
  return count;
}

/* The number of pixels of the live trace in the top quarter of column @x. */
static gint
count_trace_pixels (GstBuffer *frame, gint x)
{
  return count_pixels (frame, x, 0, 1, TRACE_HEIGHT / 4, 96);
}

static guint
count_messages (GstHarness *h, GstMessageType type)
{
  guint count = 0;

  for (GstMessage *message = NULL;
       (message = gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), type)); count++)
    gst_message_unref (message);
  return count;
}

/* Asserts that all GAP events are heartbeats at @timestamp, and returns their number. */
static guint
count_heartbeats (GstHarness *h, GstClockTime timestamp)
{
  guint count = 0;

  while (gst_harness_events_in_queue (h) > 0) {
    g_autoptr (GstEvent) event = gst_harness_pull_event (h);
    GstClockTime start = 0, duration = 0;

    if (GST_EVENT_TYPE (event) != GST_EVENT_GAP)
      continue;
    gst_event_parse_gap (event, &start, &duration);
    g_assert_cmpuint (start, ==, timestamp);
    g_assert_cmpuint (duration, ==, 0);
    count++;
  }
  return count;
}

GST_START_TEST (test_scrolls_at_the_frame_rate)
{
  g_autoptr (GstHarness) h = create_harness ("");

  push_spectra (h, 0, 35, 7, 0);
  gst_buffer_unref (pull_frames (h, 3, 0));
  gst_harness_push_event (h, gst_event_new_eos ());

  g_autoptr (GstBuffer) frame = pull_frames (h, 1, 3 * FRAME);
  expect_gray (frame, 7, 0, 1, 35, 255);
  expect_gray (frame, 8, 0, WIDTH - 8, 35, 51);
  expect_gray (frame, 0, 35, WIDTH, HEIGHT - 35, 0);
  g_assert_cmpuint (gst_harness_query_latency (h), ==, FRAME);
}
GST_END_TEST

GST_START_TEST (test_whole_gives_one_image)
{
  g_autoptr (GstHarness) h = harness_new ("waterfall whole=true", SPECTRA);

  push_spectra (h, 0, 10000, 7, 0);
  /* As a filter sends before its tail. */
  push_segment (h, 1, 200 * GST_SECOND);
  push_spectra (h, 10000, 10, 7, 0);

  g_autoptr (GstBuffer) frame = pull_whole_image (h);
  g_assert_cmpuint (gst_buffer_get_size (frame), ==, 1280UL * 720 * 4);
  g_assert_cmpuint (GST_BUFFER_DURATION (frame), ==, 10010 * SLOT);
}
GST_END_TEST

GST_START_TEST (test_gaps_leave_empty_rows)
{
  enum {
    DISCONT_FLAG,
    TIMESTAMP_ONLY,
    GAP_EVENT,
    N_SIGNALS
  };

  for (gint signal = 0; signal < N_SIGNALS; signal++) {
    g_autoptr (GstHarness) h = create_harness ("");

    push_spectra (h, 0, 20, 7, 0);
    if (signal == GAP_EVENT) {
      gst_harness_push_event (h, gst_event_new_gap (20 * SLOT, 30 * SLOT));
      g_assert_cmpuint (gst_harness_buffers_in_queue (h), ==, 5);
    }
    push_spectra (h, 50, 1, 9, signal == DISCONT_FLAG ? GST_BUFFER_FLAG_DISCONT : 0);

    g_autoptr (GstBuffer) in_gap = pull_frames (h, 5, 0);
    expect_gray (in_gap, 0, 0, WIDTH, 30, 0);
    expect_gray (in_gap, 7, 30, 1, 20, 255);
    push_spectra (h, 51, 9, 9, 0);

    g_autoptr (GstBuffer) after_gap = pull_frames (h, 1, 5 * FRAME);
    expect_gray (after_gap, 9, 0, 1, 10, 255);
    expect_gray (after_gap, 0, 10, WIDTH, 30, 0);
    expect_gray (after_gap, 7, 40, 1, 20, 255);
  }
}
GST_END_TEST

GST_START_TEST (test_untimed_spectra_follow_an_initial_gap)
{
  g_autoptr (GstHarness) h = create_harness ("");
  GstBuffer *spectra = create_spectra (0, 10, 7, 0);

  GST_BUFFER_PTS (spectra) = GST_CLOCK_TIME_NONE;
  gst_harness_push_event (h, gst_event_new_gap (0, 3 * FRAME));
  push_ok (h, spectra);
  gst_buffer_unref (pull_frames (h, 1, 3 * FRAME));
}
GST_END_TEST

GST_START_TEST (test_a_long_gap_is_one_frame)
{
  g_autoptr (GstHarness) h = create_harness ("");

  push_spectra (h, 0, 10, 7, 0);
  push_spectra (h, 1e9, 1, 7, GST_BUFFER_FLAG_DISCONT);

  g_autoptr (GstBuffer) frame = pull_frames (h, 2, 0);
  g_assert_cmpuint (GST_BUFFER_DURATION (frame), ==, 1000000000 * SLOT - FRAME);
}
GST_END_TEST

GST_START_TEST (test_jitter_and_incomplete_averages_keep_time)
{
  g_autoptr (GstHarness) h = create_harness ("");

  for (gint i = 0; i < 40; i += 5)
    push_spectra (h, i + (i % 10 ? 2 : 0), 5, 7, 0);
  for (gint i = 0; i < 80; i++) {
    GstBuffer *buffer = create_spectra (40 + i / 4.0, 1, 9, GST_BUFFER_FLAG_DISCONT);

    GST_BUFFER_DURATION (buffer) = SLOT / 4;
    push_ok (h, buffer);
  }

  g_autoptr (GstBuffer) frame = pull_frames (h, 6, 0);
  expect_gray (frame, 9, 0, 1, 20, 255);
  expect_gray (frame, 7, 21, 1, 39, 255);
  expect_gray (frame, 0, 61, WIDTH, HEIGHT - 61, 0);
}
GST_END_TEST

GST_START_TEST (test_heartbeats_are_sent_and_forwarded)
{
  g_autoptr (GstHarness) h = create_harness (""), whole = create_harness ("whole=true");

  gst_harness_push_event (h, gst_event_new_gap (5 * SLOT, 0));
  g_assert_cmpuint (count_heartbeats (h, 5 * SLOT), ==, 1);
  push_spectra (h, 5, 12, 7, 0);
  g_assert_cmpuint (count_heartbeats (h, 0), ==, 0);
  push_spectra (h, 17, 1, 7, 0);
  /* It is no gap, whatever its timestamp. */
  gst_harness_push_event (h, gst_event_new_gap (90 * SLOT, 0));
  g_assert_cmpuint (count_heartbeats (h, 15 * SLOT), ==, 2);
  gst_buffer_unref (pull_frames (h, 1, 5 * SLOT));

  push_spectra (whole, 5, 50, 7, 0);
  gst_harness_push_event (whole, gst_event_new_gap (55 * SLOT, GST_SECOND));
  g_assert_cmpuint (count_heartbeats (whole, 5 * SLOT), ==, 2);
}
GST_END_TEST

GST_START_TEST (test_an_early_first_frame_prerolls_the_sink)
{
  g_autoptr (GstHarness) h = harness_new ("waterfall", SPECTRA);
  g_autoptr (GstHarness) small_buffers = harness_new ("waterfall", SPECTRA ",item-rate=1000.0");

  for (gint i = 0; i < 4; i++)
    push_spectra (h, i, 1, 7, 0);
  g_assert_cmpuint (count_heartbeats (h, 0), ==, 0);
  gst_buffer_unref (pull_frames (h, 1, 0));
  for (gint i = 0; i < 10; i++)
    push_spectra (small_buffers, i / 10.0, 1, 7, 0);
  g_assert_cmpuint (count_heartbeats (small_buffers, 0), ==, 2);
}
GST_END_TEST

GST_START_TEST (test_downstream_caps_change_keeps_the_history)
{
  for (gint whole = FALSE; whole <= TRUE; whole++) {
    g_autoptr (GstHarness) h = create_harness (whole ? "whole=true" : "");

    set_element_property (h, "filter", "caps", "video/x-raw,width=528,height=240,framerate=5/1");
    push_spectra (h, 0, 180, 7, 0);
    expect_caps (h, "video/x-raw,width=528,framerate=5/1");
    if (!whole)
      g_assert_cmpuint (gst_harness_buffers_in_queue (h), ==, 9);
    while (gst_harness_buffers_in_queue (h) > 0)
      gst_buffer_unref (gst_harness_pull (h));
    set_element_property (h, "filter", "caps", VIDEO);
    push_spectra (h, 180, 8, 9, 0);
    gst_harness_push_event (h, gst_event_new_eos ());
    expect_caps (h, VIDEO);

    g_autoptr (GstBuffer) frame = pull_frames (h, 1, whole ? 0 : 18 * FRAME);
    expect_gray (frame, 7, whole ? 0 : 8, 1, 180, 255);
    expect_gray (frame, 9, whole ? 180 : 0, 1, 8, 255);
    g_assert_cmpint (count_pixels (frame, 0, 0, WIDTH, HEIGHT, 255), ==, HEIGHT);
  }
}
GST_END_TEST

GST_START_TEST (test_property_changes_keep_the_history)
{
  g_autoptr (GstHarness) h = create_harness ("");

  push_spectra (h, 0, 60, 7, 0);
  set_element_property (h, "it", "duration", "3.76");
  set_element_property (h, "it", "min-db", "-160");
  push_spectra (h, 60, 20, 9, 0);

  g_autoptr (GstBuffer) frame = pull_frames (h, 8, 0);
  expect_gray (frame, 9, 0, 1, 10, 255);
  expect_gray (frame, 7, 10, 1, 30, 255);
  expect_gray (frame, 20, 0, 1, 40, 128);
  expect_gray (frame, 0, 40, WIDTH, HEIGHT - 40, 0);

  set_element_property (h, "it", "trace", "true");
  push_spectra (h, 80, 10, 9, 0);

  g_autoptr (GstBuffer) with_trace = pull_frames (h, 1, 8 * FRAME);
  g_assert_cmpint (count_trace_pixels (with_trace, 9), >, 0);
  /* 126 rows of 3 spectra start at row 62. */
  expect_gray (with_trace, 7, 62 + 10, 1, 20, 255);
}
GST_END_TEST

GST_START_TEST (test_an_invalid_channel_is_one_warning)
{
  g_autoptr (GstHarness) h = create_harness ("channel=0");
  g_autoptr (GstCaps) stereo = gst_caps_from_string (SPECTRA ",channels=2");

  gst_harness_push_event (h, gst_event_new_caps (stereo));
  for (gint i = 0; i < 10; i++) {
    if (i == 2)
      set_element_property (h, "it", "channel", "2");
    if (i == 4)
      set_element_property (h, "it", "title", "another change");
    push_ok (h, gst_buffer_append (create_spectra (i, 1, 7, 0), create_spectra (i, 1, 9, 0)));
  }
  expect_message (h, GST_MESSAGE_WARNING, "channel=2");
  g_assert_cmpuint (count_messages (h, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR), ==, 0);

  g_autoptr (GstBuffer) frame = pull_frames (h, 1, 0);
  expect_gray (frame, 7, 0, 1, 10, 255);
  expect_gray (frame, 9, 0, 1, 10, 51);
}
GST_END_TEST

GST_START_TEST (test_a_retune_shifts_the_scrolling_history)
{
  g_autoptr (GstHarness) h = create_harness ("");

  push_spectra (h, 0, 15, 100, 0);
  push_retune (h, 30);
  push_spectra (h, 15, 15, 70, 0);

  g_autoptr (GstBuffer) frame = pull_frames (h, 3, 0);
  expect_gray (frame, 70, 0, 1, 30, 255);
  expect_gray (frame, WIDTH - 30, 0, 30, 15, 51);
  expect_gray (frame, WIDTH - 30, 15, 30, 15, 0);
}
GST_END_TEST

GST_START_TEST (test_whole_has_an_absolute_frequency_axis)
{
  static const gint bands[] = { 0, 3, -4, 1 };
  g_autoptr (GstHarness) h = create_harness ("whole=true");

  for (gint i = 0; i < 4; i++) {
    push_retune (h, bands[i] * WIDTH);
    push_spectra (h, i * 47, 47, 100, 0);
  }

  /* Bands -4 to 3 take 26 columns each. */
  g_autoptr (GstBuffer) frame = pull_whole_image (h);
  for (gint i = 0; i < 4; i++) {
    expect_gray (frame, (bands[i] + 4) * 26 + 100 / 8, i * 47, 1, 47, 255);
    g_assert_cmpint (count_pixels (frame, 0, i * 47, WIDTH, 47, 51), ==, 25L * 47);
  }
}
GST_END_TEST

/* A fixed carrier stays in one place while the tuning drifts by three spans. */
GST_START_TEST (test_whole_follows_doppler_tracking)
{
  const gint count = 200 * HEIGHT;
  g_autoptr (GstHarness) h = create_harness ("whole=true");

  for (gint i = 0; i < count; i++) {
    double frequency = 3.0 * WIDTH * i / count;

    push_retune (h, frequency);
    push_spectra (h, i, 1, (gint) round (402 - frequency), 0);
  }

  g_autoptr (GstBuffer) frame = pull_whole_image (h);
  gint n_carrier_pixels = count_pixels (frame, 99, 0, 3, HEIGHT, 255);
  g_assert_cmpint (n_carrier_pixels, >=, HEIGHT / 3);
  g_assert_cmpint (n_carrier_pixels, ==, count_pixels (frame, 0, 0, WIDTH, HEIGHT, 255));
}
GST_END_TEST

GST_START_TEST (test_corrupted_spectra_are_a_last_resort)
{
  g_autoptr (GstHarness) mixed = create_harness ("whole=true trace=true");
  g_autoptr (GstHarness) only = create_harness ("whole=true trace=true");
  g_autoptr (GstHarness) scrolling = create_harness ("trace=true");

  push_spectra (mixed, 0, 1, 100, GST_BUFFER_FLAG_CORRUPTED);
  push_spectra (mixed, 1, 1023, 7, 0);
  push_spectra (mixed, 1024, 1, 100, GST_BUFFER_FLAG_CORRUPTED);

  g_autoptr (GstBuffer) frame = pull_whole_image (mixed);
  g_assert_cmpint (count_trace_pixels (frame, 7), >, 0);
  g_assert_cmpint (count_trace_pixels (frame, 100), ==, 0);
  /* Both the peaks and the rows would have a red value of 255. */
  g_assert_cmpint (count_pixels (frame, 100, 0, 1, HEIGHT, 255), ==, 0);

  push_spectra (only, 0, 1, 100, GST_BUFFER_FLAG_CORRUPTED);
  g_autoptr (GstBuffer) padded = pull_whole_image (only);
  g_assert_cmpint (count_trace_pixels (padded, 100), >, 0);
  expect_gray (padded, 100, 62, 1, HEIGHT - 62, 255);

  push_spectra (scrolling, 0, 10, 7, 0);
  push_spectra (scrolling, 10, 90, 100, GST_BUFFER_FLAG_CORRUPTED);
  g_autoptr (GstBuffer) before_timeout = pull_frames (scrolling, 10, 0);
  push_spectra (scrolling, 100, 20, 100, GST_BUFFER_FLAG_CORRUPTED);
  g_autoptr (GstBuffer) after_timeout = pull_frames (scrolling, 2, 10 * FRAME);
  g_assert_cmpint (count_trace_pixels (before_timeout, 100), ==, 0);
  g_assert_cmpint (count_trace_pixels (after_timeout, 100), >, 0);
}
GST_END_TEST

GST_START_TEST (test_new_spectrum_format_does_not_overlap_frames)
{
  g_autoptr (GstHarness) h = create_harness ("");
  g_autoptr (GstCaps) caps = gst_caps_from_string (SPECTRA ",item-rate=50.0");

  push_spectra (h, 0, 14, 7, 0);
  gst_harness_push_event (h, gst_event_new_caps (caps));

  g_autoptr (GstBuffer) drained = pull_frames (h, 2, 0);
  g_assert_cmpuint (GST_BUFFER_DURATION (drained), ==, 4 * SLOT);
  push_spectra (h, 14, 5, 7, 0);
  gst_buffer_unref (pull_frames (h, 1, 14 * SLOT));
}
GST_END_TEST

GST_START_TEST (test_segment_rates)
{
  g_autoptr (GstHarness) fast = create_harness (""), reverse = create_harness ("");
  GstBuffer *frame = NULL;

  push_segment (fast, 2, GST_CLOCK_TIME_NONE);
  push_spectra (fast, 0, 30, 7, 0);
  gst_buffer_unref (pull_frames (fast, 3, 0));

  /* Runs of two buffers. Each buffer has its carrier in the bin of its first slot. */
  push_segment (reverse, -1, 60 * SLOT);
  for (gint first = 40; first >= 0; first -= 20) {
    push_spectra (reverse, first, 10, first, GST_BUFFER_FLAG_DISCONT);
    push_spectra (reverse, first + 10, 10, first + 10, 0);
  }
  gst_harness_push_event (reverse, gst_event_new_eos ());
  g_assert_cmpuint (gst_harness_buffers_in_queue (reverse), ==, 6);
  for (gint first = 50; first >= 0; first -= 10, gst_buffer_unref (frame)) {
    frame = gst_harness_pull (reverse);
    g_assert_cmpuint (GST_BUFFER_PTS (frame), ==, first * SLOT);
    g_assert_cmpuint (GST_BUFFER_DURATION (frame), ==, FRAME);
    for (gint bin = first; bin < 60; bin += 10)
      expect_gray (frame, bin, bin - first, 1, 10, 255);
  }
}
GST_END_TEST

GST_START_TEST (test_late_frames_are_skipped)
{
  for (gint qos = FALSE; qos <= TRUE; qos++) {
    g_autoptr (GstHarness) h = create_harness (qos ? "" : "qos=false");

    gst_harness_push_upstream_event (
        h, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, 35 * SLOT, 0));
    push_spectra (h, 0, 40, 7, 0);

    g_autoptr (GstBuffer) frame = pull_frames (h, qos ? 1 : 4, qos ? 3 * FRAME : 0);
    expect_gray (frame, 7, 0, 1, 40, 255);
    g_assert_cmpuint (count_messages (h, GST_MESSAGE_QOS), ==, qos ? 3 : 0);

    gst_harness_push_event (h, gst_event_new_flush_start ());
    gst_harness_push_event (h, gst_event_new_flush_stop (TRUE));
    push_segment (h, 1, GST_CLOCK_TIME_NONE);
    push_spectra (h, 0, 10, 9, 0);

    g_autoptr (GstBuffer) after_flush = pull_frames (h, 1, 0);
    expect_gray (after_flush, 0, 10, WIDTH, HEIGHT - 10, 0);
  }
}
GST_END_TEST

GST_START_TEST (test_an_error_is_posted_once)
{
  static const char *const cases[][3] = {
    { "waterfall", SPECTRA ",height=2", "height 2" },
    { "waterfall channel=1", SPECTRA, "channel=1" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) h = harness_new (cases[i][0], cases[i][1]);

    for (gint slot = 0; slot < 6; slot += 2)
      g_assert_cmpint (gst_harness_push (h, create_spectra (slot, 2, 7, 0)), ==, GST_FLOW_ERROR);
    gst_harness_push_event (h, gst_event_new_eos ());
    expect_message (h, GST_MESSAGE_ERROR, cases[i][2]);
    g_assert_cmpuint (count_messages (h, GST_MESSAGE_ERROR), ==, 0);
  }
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_scrolls_at_the_frame_rate),
    TEST (test_whole_gives_one_image),
    TEST (test_gaps_leave_empty_rows),
    TEST (test_untimed_spectra_follow_an_initial_gap),
    TEST (test_a_long_gap_is_one_frame),
    TEST (test_jitter_and_incomplete_averages_keep_time),
    TEST (test_heartbeats_are_sent_and_forwarded),
    TEST (test_an_early_first_frame_prerolls_the_sink),
    TEST (test_downstream_caps_change_keeps_the_history),
    TEST (test_property_changes_keep_the_history),
    TEST (test_an_invalid_channel_is_one_warning),
    TEST (test_a_retune_shifts_the_scrolling_history),
    TEST (test_whole_has_an_absolute_frequency_axis),
    TEST (test_whole_follows_doppler_tracking),
    TEST (test_corrupted_spectra_are_a_last_resort),
    TEST (test_new_spectrum_format_does_not_overlap_frames),
    TEST (test_segment_rates),
    TEST (test_late_frames_are_skipped),
    TEST (test_an_error_is_posted_once),
  };

  return run_tests ("waterfall", tests, G_N_ELEMENTS (tests));
}
