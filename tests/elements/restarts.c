/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Signals across a drain: after a change of format or rate, a new stream, or EOS. */
#include "tests/elements/timed.h"

#define S16_MONO "audio/x-raw,format=" GST_AUDIO_NE (S16) ",layout=interleaved,channels=1,rate=1000"

/* Exact in both formats. */
static gint16
get_sample (gsize index)
{
  return (gint16) (index * index * 31 % 30011);
}

/* Pushes samples @begin to @end - 1 without offsets. A sample lasts 1 ms. */
static void
push_samples (GstHarness *h, guint begin, guint end, gboolean is_s16)
{
  g_autofree gint16 *integers = g_new (gint16, end - begin);
  g_autofree float *floats = g_new (float, end - begin);

  for (guint i = begin; i < end; i++) {
    integers[i - begin] = get_sample (i);
    floats[i - begin] = (float) get_sample (i) / 32768;
  }
  push_timed (h, begin, is_s16 ? (gpointer) integers : floats,
      (end - begin) * (is_s16 ? sizeof *integers : sizeof *floats));
}

/* Asserts that each pending buffer starts where the last ended, from @start ms to @end ms. */
static void
expect_contiguous_output (GstHarness *h, guint start, guint end)
{
  GstClockTime time = start * GST_MSECOND;

  while (gst_harness_buffers_in_queue (h) > 0) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);

    g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, time);
    time += GST_BUFFER_DURATION (buffer);
  }
  g_assert_cmpuint (time, ==, end * GST_MSECOND);
}

/* The spectrum's caps stay equal, so only its offsets show that the analysis has restarted. */
GST_START_TEST (test_round_trip_is_exact_across_format_changes)
{
  static const guint hops[] = { 4, 12, 16 }, ends[] = { 96, 192, 301, 304, 400, 450 };

  for (guint i = 0; i < G_N_ELEMENTS (hops); i++) {
    g_autofree char *launch = g_strdup_printf (
        "gpufft @ size=16 hop=%u window=hamming ! gpufft @ direction=inverse", hops[i]);
    g_autoptr (GstHarness) h = harness_new (launch, F32_MONO);
    guint position = 0;

    for (guint part = 0; part < G_N_ELEMENTS (ends); position = ends[part++]) {
      push_caps_event (h, part % 2 ? S16_MONO : F32_MONO);
      push_samples (h, position, ends[part], part % 2 != 0);
    }
    gst_harness_push_event (h, gst_event_new_eos ());

    g_autoptr (GByteArray) output = pull_until_eos (h);
    g_assert_cmpuint (output->len, ==, position * sizeof (float));
    for (gsize n = 0; n < position; n++)
      g_assert_cmpfloat_with_epsilon (((float *) output->data)[n], get_sample (n) / 32768.0, 1e-5);
  }
}
GST_END_TEST

GST_START_TEST (test_timestamps_do_not_overlap_after_a_change_of_decimation)
{
  g_autoptr (GstHarness) h = harness_new ("gpufir @ name=e decimation=5 block-size=1", F32_MONO);

  push_samples (h, 0, 101, FALSE);
  set_element_property (h, "e", "decimation", "1");
  push_samples (h, 101, 200, FALSE);
  gst_harness_push_event (h, gst_event_new_stream_start ("second"));
  expect_contiguous_output (h, 0, 200);
}
GST_END_TEST

GST_START_TEST (test_a_short_gap_after_a_drain_delays_the_output)
{
  g_autoptr (GstHarness) h = harness_new ("gpufir @ cutoff=100", F32_MONO);

  push_samples (h, 0, 100, FALSE);
  gst_harness_push_event (h, gst_event_new_stream_start ("second"));
  expect_contiguous_output (h, 0, 100);
  push_gap_event (h, 100, 20);
  push_samples (h, 120, 200, FALSE);
  gst_harness_push_event (h, gst_event_new_stream_start ("third"));
  expect_contiguous_output (h, 120, 200);
}
GST_END_TEST

GST_START_TEST (test_a_stream_after_eos_keeps_its_timestamps)
{
  g_autoptr (GstHarness) h = harness_new ("gpufir @ cutoff=100", F32_MONO);
  GstSegment segment;

  push_samples (h, 0, 100, FALSE);
  gst_harness_push_event (h, gst_event_new_eos ());
  g_byte_array_unref (pull_until_eos (h));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (h, gst_event_new_stream_start ("second"));
  gst_harness_push_event (h, gst_event_new_segment (&segment));
  push_samples (h, 0, 100, FALSE);
  gst_harness_push_event (h, gst_event_new_stream_start ("third"));
  expect_contiguous_output (h, 0, 100);
}
GST_END_TEST

GST_START_TEST (test_each_warning_names_the_property_that_was_rejected)
{
  g_autoptr (GstHarness) h = harness_new ("gpufir @ name=e cutoff=100", F32_MONO);

  push_samples (h, 0, 100, FALSE);
  set_element_property (h, "e", "cutoff", "9999");
  push_samples (h, 100, 200, FALSE);
  expect_message (h, GST_MESSAGE_WARNING, "cutoff=9999");
  set_element_property (h, "e", "decimation", "3");
  push_samples (h, 200, 300, FALSE);
  expect_message (h, GST_MESSAGE_WARNING, "decimation=3");
  expect_no_message_of_type (h, GST_MESSAGE_WARNING);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_round_trip_is_exact_across_format_changes),
    TEST (test_timestamps_do_not_overlap_after_a_change_of_decimation),
    TEST (test_a_short_gap_after_a_drain_delays_the_output),
    TEST (test_a_stream_after_eos_keeps_its_timestamps),
    TEST (test_each_warning_names_the_property_that_was_rejected),
  };

  return run_tests ("restarts", tests, G_N_ELEMENTS (tests));
}
