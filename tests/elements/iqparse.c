/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* iqparse, in pull mode and in push mode. */
#include <glib/gstdio.h>
#include <gst/base/gstbasesink.h>
#include <gst/controller/controller.h>

#include "tests/elements/common.h"

/* Sample n of the file holds n. */
#define SAMPLES 10000

static char *
write_capture (void)
{
  g_autofree guint32 *samples = g_new (guint32, SAMPLES);
  char *path = NULL;

  for (guint32 n = 0; n < SAMPLES; n++)
    samples[n] = n;
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  ASSERT_OK (g_file_set_contents (path, (char *) samples, SAMPLES * sizeof (guint32), &error));
  return path;
}

/* Pulls until EOS, and expects the samples from @begin to @end with their timestamps. */
static void
expect_samples (GstElement *sink, guint32 begin, guint32 end)
{
  for (;;) {
    g_autoptr (GstSample) sample = NULL;
    guint32 first_sample = 0;

    g_signal_emit_by_name (sink, "try-pull-sample", 20 * GST_SECOND, &sample);
    if (!sample)
      break;

    GstBuffer *buffer = gst_sample_get_buffer (sample);
    gst_buffer_extract (buffer, 0, &first_sample, sizeof first_sample);
    fail_unless_equals_uint64 (first_sample, begin);
    fail_unless_equals_uint64 (GST_BUFFER_OFFSET (buffer), begin);
    fail_unless_equals_uint64 (
        GST_BUFFER_PTS (buffer), gst_util_uint64_scale_round (begin, GST_SECOND, 3000));
    begin += gst_buffer_get_size (buffer) / sizeof first_sample;
  }
  fail_unless_equals_uint64 (begin, end);
}

static void
check_seeking (const char *upstream)
{
  g_autofree char *path = write_capture ();
  g_autofree char *launch =
      g_strdup_printf ("filesrc location=%s blocksize=999 ! %s iqparse format=CS16 rate=3000 "
                       "blocksize=5000 ! appsink name=sink sync=false",
          path, upstream);
  g_autoptr (GstElement) pipeline = gst_parse_launch (launch, NULL);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  gint64 duration = 0;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  expect_samples (sink, 0, SAMPLES);
  fail_unless (gst_element_query_duration (pipeline, GST_FORMAT_TIME, &duration));
  fail_unless_equals_uint64 (duration, 3333333333);

  fail_if (gst_element_seek (pipeline, -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
      0, GST_SEEK_TYPE_SET, GST_SECOND));
  fail_unless (gst_element_seek (pipeline, 2, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
      GST_SEEK_TYPE_SET, GST_SECOND + 1000, GST_SEEK_TYPE_SET, 2 * GST_SECOND));
  expect_samples (sink, 3001, 6000);
  fail_unless_equals_float (GST_BASE_SINK_CAST (sink)->segment.rate, 2);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_unlink (path);
}

GST_START_TEST (test_seeking_in_pull_mode)
{
  check_seeking ("");
}
GST_END_TEST

GST_START_TEST (test_seeking_in_push_mode)
{
  check_seeking ("queue !");
}
GST_END_TEST

GST_START_TEST (test_split_samples_are_joined)
{
  g_autoptr (GstHarness) h =
      harness_new ("iqparse format=cf32 rate=1e3", "application/octet-stream");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree gpointer bytes = support_make_noise (rand, ACCEL_FORMAT_U8, 803);

  push_random_chunks (h, rand, bytes, 803, 1, 20);
  g_autoptr (GByteArray) actual = pull_until_eos (h);
  g_assert_cmpmem (actual->data, actual->len, bytes, 800);
  expect_message (h, GST_MESSAGE_WARNING, "last 3 bytes");
}
GST_END_TEST

GST_START_TEST (test_error_is_posted_once_and_names_the_remedy)
{
  static const char *const cases[][2] = {
    { "iqparse format=cu8", "set rate" },
    { "iqparse rate=1e6", "format is missing" },
    { "iqparse format=cu12 rate=1e6", "\"cu12\": set format to one of CU8, CS8, CS16, CF32" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) h = harness_new (cases[i][0], "application/octet-stream");

    fail_if (gst_harness_push (h, make_buffer ("ab", 2)) == GST_FLOW_OK);
    gst_harness_push_event (h, gst_event_new_eos ());
    expect_message (h, GST_MESSAGE_ERROR, cases[i][1]);
    g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

/* A sample has 4 bytes and lasts 1 ms. */
static GstHarness *
create_harness (const char *properties)
{
  g_autofree char *line =
      g_strconcat ("iqparse name=parser format=cs16 rate=1e3 ", properties, NULL);

  return harness_new (line, "application/octet-stream");
}

/* The bytes from @offset to @end of a stream in which sample n holds n. */
static GstBuffer *
make_byte_range (guint offset, guint end)
{
  guint32 samples[256];

  for (guint i = 0; i < G_N_ELEMENTS (samples); i++)
    samples[i] = offset / 4 + i;

  GstBuffer *buffer = make_buffer ((guint8 *) samples + offset % 4, end - offset);
  GST_BUFFER_OFFSET (buffer) = offset;
  GST_BUFFER_OFFSET_END (buffer) = end;
  return buffer;
}

/* Pushes 10 samples that arrive at @milliseconds, as udpsrc does. */
static void
push_packet (GstHarness *h, guint milliseconds)
{
  GstBuffer *buffer = make_zero_buffer (40);

  GST_BUFFER_PTS (buffer) = milliseconds * GST_MSECOND;
  push_ok (h, buffer);
}

static void
expect_buffer (GstHarness *h, guint offset, guint end, gboolean discont)
{
  g_autoptr (GstBuffer) buffer = gst_harness_pull (h);

  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (buffer), offset);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET_END (buffer), end);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), offset * GST_MSECOND);
  fail_unless_equals_int (GST_BUFFER_IS_DISCONT (buffer), discont);
}

static void
expect_packets (GstHarness *h, guint offset, guint end, gboolean discont)
{
  for (guint i = offset; i < end; i += 10)
    expect_buffer (h, i, i + 10, discont && i == offset);
}

GST_START_TEST (test_byte_offsets_give_the_loss_and_the_alignment)
{
  for (guint seed = 0; seed < 50; seed++) {
    g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
    g_autoptr (GstHarness) h = create_harness ("");
    guint range_start = 0, next = 0;

    for (guint offset = 0, end = 0; offset < 400; offset = end) {
      end = offset + g_rand_int_range (rand, 1, 14);
      if (offset > 0 && g_rand_int_range (rand, 0, 4) == 0) {
        range_start = end;
        continue;
      }

      GstBuffer *input = make_byte_range (offset, end);
      if (seed % 2 && offset == range_start)
        GST_BUFFER_FLAG_SET (input, GST_BUFFER_FLAG_DISCONT);
      push_ok (h, input);

      /* The complete samples of this contiguous range that have not been output yet. */
      guint32 start = MAX (next, (range_start + 3) / 4);
      g_autoptr (GstBuffer) output = gst_harness_try_pull (h);
      fail_unless_equals_int (output != NULL, end / 4 > start);
      if (!output)
        continue;
      fail_unless (
          GST_BUFFER_OFFSET (output) == start && GST_BUFFER_OFFSET_END (output) == end / 4);
      fail_unless_equals_uint64 (GST_BUFFER_PTS (output), start * GST_MSECOND);
      fail_unless_equals_int (GST_BUFFER_IS_DISCONT (output), start != next || next == 0);
      fail_unless_equals_int (gst_buffer_memcmp (output, 0, &start, sizeof start), 0);
      next = end / 4;
    }
  }
}
GST_END_TEST

GST_START_TEST (test_discont_without_loss_passes_its_flag_and_date)
{
  g_autoptr (GstHarness) h = create_harness ("");
  g_autoptr (GstCaps) reference = gst_caps_new_empty_simple ("timestamp/x-unix");
  GstBuffer *input = make_byte_range (6, 12);

  push_ok (h, make_byte_range (0, 6));
  GST_BUFFER_FLAG_SET (input, GST_BUFFER_FLAG_DISCONT);
  gst_buffer_add_reference_timestamp_meta (input, reference, 77, GST_CLOCK_TIME_NONE);
  push_ok (h, input);
  expect_buffer (h, 0, 1, TRUE);

  g_autoptr (GstBuffer) output = gst_harness_pull (h);
  gst_check_buffer_data (output, (guint32[]){ 1, 2 }, 8);
  fail_unless (GST_BUFFER_IS_DISCONT (output) && GST_BUFFER_OFFSET (output) == 1);
  fail_unless_equals_uint64 (
      gst_buffer_get_reference_timestamp_meta (output, reference)->timestamp, 77);
}
GST_END_TEST

GST_START_TEST (test_outage_is_marked_at_its_first_packet)
{
  g_autoptr (GstHarness) h = create_harness ("");

  for (guint time = 100; time < 2000; time += 10)
    if (time < 500 || (time >= 600 && time < 1000) || time >= 1700)
      push_packet (h, time);
  expect_packets (h, 100, 500, TRUE);
  expect_packets (h, 600, 1000, TRUE);
  expect_packets (h, 1700, 2000, TRUE);

  /* No further input arrives, so a timeout releases this one. */
  push_packet (h, 5000);
  expect_packets (h, 5000, 5010, TRUE);
}
GST_END_TEST

GST_START_TEST (test_jitter_bursts_and_stalls_are_not_outages)
{
  for (guint pattern = 0; pattern < 4; pattern++) {
    g_autoptr (GRand) rand = g_rand_new_with_seed (1);
    g_autoptr (GstHarness) h = create_harness (pattern == 3 ? "gap-threshold=0" : "");

    for (guint time = 0, arrival = 0; time < 3000; time += 10) {
      const guint arrivals[] = {
        time ? time + g_rand_int_range (rand, 0, 70) : 0,
        time / 500 * 500,
        time < 500 ? time
                   : MAX (time, 1500 + (time - 500) / 4), /* catches up at 4 times the rate */
        2 * time,
      };

      arrival = MAX (arrival, arrivals[pattern]);
      push_packet (h, arrival);
    }
    gst_harness_push_event (h, gst_event_new_eos ());
    expect_packets (h, 0, 3000, TRUE);
  }
}
GST_END_TEST

GST_START_TEST (test_timestamps_never_go_backwards)
{
  g_autoptr (GstHarness) h = create_harness ("");
  GstBuffer *input = make_zero_buffer (40);

  push_packet (h, 100);
  GST_BUFFER_PTS (input) = 105 * GST_MSECOND;
  GST_BUFFER_FLAG_SET (input, GST_BUFFER_FLAG_DISCONT);
  push_ok (h, input);
  expect_buffer (h, 100, 110, TRUE);
  expect_buffer (h, 110, 120, TRUE);
}
GST_END_TEST

GST_START_TEST (test_contiguous_input_at_another_rate_has_no_gaps)
{
  g_autoptr (GstHarness) h = create_harness ("");

  for (guint i = 0; i < 5; i++) {
    GstBuffer *input = make_zero_buffer (40);

    GST_BUFFER_PTS (input) = i * GST_SECOND;
    GST_BUFFER_DURATION (input) = GST_SECOND;
    push_ok (h, input);
  }
  expect_packets (h, 0, 50, TRUE);
}
GST_END_TEST

GST_START_TEST (test_gap_advances_and_heartbeat_does_not)
{
  g_autoptr (GstHarness) h = create_harness ("");
  GstClockTime durations[] = { 0, 20 * GST_MSECOND };
  guint n_gaps = 0;

  push_packet (h, 0);
  gst_harness_push_event (h, gst_event_new_gap (GST_SECOND, 0));
  push_packet (h, 10);
  gst_harness_push_event (h, gst_event_new_gap (20 * GST_MSECOND, durations[1]));
  push_packet (h, 40);
  expect_packets (h, 0, 20, TRUE);
  expect_packets (h, 40, 50, FALSE);
  for (GstEvent *event = NULL; (event = gst_harness_try_pull_event (h)); gst_event_unref (event)) {
    GstClockTime duration = 0;

    if (GST_EVENT_TYPE (event) != GST_EVENT_GAP)
      continue;
    gst_event_parse_gap (event, NULL, &duration);
    fail_unless (n_gaps < 2 && duration == durations[n_gaps++]);
  }
  fail_unless_equals_int (n_gaps, 2);
}
GST_END_TEST

GST_START_TEST (test_property_changes_keep_the_stream_continuous)
{
  g_autoptr (GstHarness) h = create_harness ("");

  push_ok (h, make_byte_range (0, 6));
  set_element_property (h, "parser", "center-frequency", "5e6");
  push_ok (h, make_byte_range (6, 14));
  expect_caps (h, "application/x-iq,center-frequency=5e6");

  guint n_events = gst_harness_events_received (h);
  set_element_property (h, "parser", "center-frequency", "5e6");
  set_element_property (h, "parser", "format", "cu12");
  push_ok (h, make_byte_range (14, 18));
  fail_unless_equals_int (gst_harness_events_received (h), n_events);
  set_element_property (h, "parser", "center-frequency", "6e6");
  set_element_property (h, "parser", "rate", "2e3");
  push_ok (h, make_byte_range (18, 24));
  expect_caps (h, "application/x-iq,format=CS16,center-frequency=6e6,rate=2e3");
  expect_message (h, GST_MESSAGE_WARNING, "\"cu12\"");
  g_assert_null (
      gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), GST_MESSAGE_WARNING | GST_MESSAGE_ERROR));
  expect_buffer (h, 0, 1, TRUE);
  expect_buffer (h, 1, 3, FALSE);
  expect_buffer (h, 3, 4, FALSE);
  expect_buffer (h, 4, 6, FALSE);
}
GST_END_TEST

GST_START_TEST (test_center_frequency_follows_a_control_binding)
{
  g_autoptr (GstHarness) h = create_harness ("");
  g_autoptr (GstElement) parser = gst_bin_get_by_name (GST_BIN (h->element), "parser");
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();

  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 0, 1e6);
  gst_timed_value_control_source_set (
      GST_TIMED_VALUE_CONTROL_SOURCE (source), 10 * GST_MSECOND, 2e6);
  gst_object_add_control_binding (GST_OBJECT (parser),
      gst_direct_control_binding_new_absolute (GST_OBJECT (parser), "center-frequency", source));
  push_packet (h, 0);
  expect_caps (h, "application/x-iq,center-frequency=1e6");
  push_packet (h, 10);
  expect_caps (h, "application/x-iq,center-frequency=2e6");
  expect_packets (h, 0, 20, TRUE);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_seeking_in_pull_mode),
    TEST (test_seeking_in_push_mode),
    TEST (test_split_samples_are_joined),
    TEST (test_error_is_posted_once_and_names_the_remedy),
    TEST (test_byte_offsets_give_the_loss_and_the_alignment),
    TEST (test_discont_without_loss_passes_its_flag_and_date),
    TEST (test_outage_is_marked_at_its_first_packet),
    TEST (test_jitter_bursts_and_stalls_are_not_outages),
    TEST (test_timestamps_never_go_backwards),
    TEST (test_contiguous_input_at_another_rate_has_no_gaps),
    TEST (test_gap_advances_and_heartbeat_does_not),
    TEST (test_property_changes_keep_the_stream_continuous),
    TEST (test_center_frequency_follows_a_control_binding),
  };

  return run_tests ("iqparse", tests, G_N_ELEMENTS (tests));
}
