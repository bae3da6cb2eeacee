/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpufir as a streaming element: phase, time, buffer sizes, latency and caps. */
#include <math.h>

#include "tests/elements/signals.h"

#define IQ "application/x-iq,format=CF32,rate=2.4e6,center-frequency=100e6"
#define RATE 2400000

/* 1 + 0i for @count samples from index @offset. */
static GstBuffer *
make_carrier (guint64 offset, gsize count)
{
  float *samples = g_new0 (float, 2 * count);

  for (gsize i = 0; i < count; i++)
    samples[2 * i] = 1;

  GstBuffer *buffer = gst_buffer_new_wrapped (samples, 2 * count * sizeof (float));
  GST_BUFFER_PTS (buffer) = gst_util_uint64_scale_round (offset, GST_SECOND, RATE);
  GST_BUFFER_OFFSET (buffer) = offset;
  return buffer;
}

GST_START_TEST (test_phase_and_time_are_exact_after_ten_hours)
{
  const guint64 start = G_GUINT64_CONSTANT (36000) * RATE + 12, frequency = 123457;
  g_autoptr (GstHarness) h = harness_new ("gpufir @ frequency=123457", IQ);

  expect_caps (h, "application/x-iq,center-frequency=(double)100123457");
  for (guint64 offset = start; offset < start + 30000; offset += 6000) {
    g_autoptr (GstBuffer) buffer = gst_harness_push_and_pull (h, make_carrier (offset, 6000));
    double angle = -2 * G_PI * (double) ((offset + 5999) % RATE * frequency % RATE) / RATE;
    float last[2];

    gst_buffer_extract (buffer, 5999 * sizeof last, last, sizeof last);
    g_assert_cmpfloat (hypot (last[0] - cos (angle), last[1] - sin (angle)), <, 1e-6);
    fail_unless_equals_uint64 (GST_BUFFER_OFFSET (buffer), offset);
    fail_unless_equals_uint64 (
        GST_BUFFER_PTS (buffer), gst_util_uint64_scale_round (offset, GST_SECOND, RATE));
  }
}
GST_END_TEST

static GByteArray *
run_in_chunks (const char *launch, const float *samples, gsize size, gsize max_size)
{
  g_autoptr (GstHarness) h = harness_new (launch, IQ);
  g_autoptr (GRand) rand = g_rand_new_with_seed (max_size);

  push_random_chunks (h, rand, samples, size, 1, max_size);
  return pull_until_eos (h);
}

GST_START_TEST (test_buffer_sizes_do_not_change_the_output)
{
  static const char *const launches[] = { "gpufir @ cutoff=1e5 frequency=-3e5 decimation=7",
    "gpufir @ cutoff=1e4 block-size=300", "gpufft @ size=48 hop=20 taps-per-bin=5",
    "iqdemod @ mode=usb" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree float *noise = support_make_noise (rand, ACCEL_FORMAT_CF32, 50000);

  for (guint i = 0; i < G_N_ELEMENTS (launches); i++) {
    g_autoptr (GByteArray) single = run_in_chunks (launches[i], noise, 400000, 4000000);
    g_autoptr (GByteArray) split = run_in_chunks (launches[i], noise, 400000, 3000);

    fail_unless (single->len > 0 && split->len == single->len);
    for (gsize v = 0; v < single->len / sizeof (float); v++)
      g_assert_cmpfloat_with_epsilon (
          ((float *) split->data)[v], ((float *) single->data)[v], 1e-5);
  }
}
GST_END_TEST

GST_START_TEST (test_discont_preserves_history_and_flush_clears_it)
{
  static const float impulse[] = { 1 }, expected[] = { 1, 3, 5, 3 };
  g_autoptr (GstHarness) h = harness_new ("gpufir @ taps=taps.txt", F32_MONO);
  GstBuffer *second = make_buffer (impulse, sizeof impulse);
  GstSegment segment;

  push_ok (h, make_buffer (impulse, sizeof impulse));
  gst_buffer_unref (gst_harness_pull (h));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (h, gst_event_new_flush_start ());
  gst_harness_push_event (h, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (h, gst_event_new_segment (&segment));
  push_ok (h, make_buffer (impulse, sizeof impulse));
  GST_BUFFER_FLAG_SET (second, GST_BUFFER_FLAG_DISCONT);
  push_ok (h, second);

  g_autoptr (GByteArray) bytes = pull_until_eos (h);
  g_assert_cmpmem (bytes->data, bytes->len, expected, sizeof expected);
}
GST_END_TEST

GST_START_TEST (test_invalid_taps_while_playing_are_rejected)
{
  static const float impulse[] = { 1 }, expected[] = { 1, 3, 5, 3 };
  g_autoptr (GstHarness) h = harness_new ("gpufir @ name=e taps=taps.txt", F32_MONO);

  push_ok (h, make_buffer (impulse, sizeof impulse));
  set_element_property (h, "e", "taps", "missing.txt");
  push_ok (h, make_buffer (impulse, sizeof impulse));
  expect_message (h, GST_MESSAGE_WARNING, "missing.txt");

  g_autoptr (GByteArray) bytes = pull_until_eos (h);
  g_assert_cmpmem (bytes->data, bytes->len, expected, sizeof expected);
}
GST_END_TEST

/* gpufir has a block of up to 25 ms, and its stages look ahead by less than 10 ms. */
GST_START_TEST (test_reported_latency_is_sufficient)
{
  static const char *const launches[] = { "gpufir @ cutoff=1e3 decimation=50",
    "iqdemod @ mode=am" };

  for (guint i = 0; i < G_N_ELEMENTS (launches); i++) {
    g_autoptr (GstHarness) h = harness_new (launches[i], IQ);
    GstClockTime latency = gst_harness_query_latency (h), end_time = 0;

    fail_unless (latency > 0 && latency <= (i ? 60 : 25 + 10) * GST_MSECOND);
    for (guint64 offset = 0; offset < RATE / 4; offset += 2400) {
      push_ok (h, make_carrier (offset, 2400));
      while (gst_harness_buffers_in_queue (h) > 0) {
        g_autoptr (GstBuffer) buffer = gst_harness_pull (h);

        fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), end_time);
        end_time += GST_BUFFER_DURATION (buffer);
      }
      fail_unless (end_time + latency >= (offset + 2400) * GST_SECOND / RATE);
    }
  }
}
GST_END_TEST

GST_START_TEST (test_a_receiver_stays_on_the_device)
{
  g_autoptr (GstHarness) h = harness_new (
      "gpufir @ name=a frequency=1e4 decimation=10 ! iqdemod @ name=b squelch=-30", IQ);
  guint64 uploads = 0, allocations = 0;

  for (guint64 i = 0; i < 40; i++) {
    push_ok (h, make_carrier (i * 48000, 48000));
    set_element_property (h, "b", "squelch", i % 2 ? "-20" : "-30");
    while (gst_harness_buffers_in_queue (h) > 0) {
      g_autoptr (GstBuffer) buffer = gst_harness_pull (h);

      fail_if (GST_BUFFER_OFFSET (buffer) > 0 && GST_BUFFER_IS_DISCONT (buffer));
    }
    uploads = i == 20 ? get_stat (h, "b", "uploads") : uploads;
    allocations = i == 20 ? get_stat (h, "b", "allocations") : allocations;
  }
  fail_unless_equals_uint64 (get_stat (h, "b", "uploads"), uploads);
  fail_unless_equals_uint64 (get_stat (h, "b", "allocations"), allocations);
  fail_unless_equals_uint64 (get_stat (h, "a", "downloads"), 0);
}
GST_END_TEST

/* Processing the gap's 2 * 10^12 samples would exceed the test's timeout. */
GST_START_TEST (test_the_mixer_advances_over_a_gap_of_ten_days)
{
  const guint64 start = G_GUINT64_CONSTANT (864000) * RATE + 12, frequency = 123457;
  g_autoptr (GstHarness) h = harness_new ("gpufir @ frequency=123457 taps=taps.txt", IQ);
  GstBuffer *resumed = make_carrier (start, 10);
  float sample[2];

  gst_buffer_unref (gst_harness_push_and_pull (h, make_carrier (0, 100)));
  GST_BUFFER_FLAG_SET (resumed, GST_BUFFER_FLAG_DISCONT);

  g_autoptr (GstBuffer) buffer = gst_harness_push_and_pull (h, resumed);
  double angle = -2 * G_PI * (double) (start % RATE * frequency % RATE) / RATE;
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (buffer), start);
  gst_buffer_extract (buffer, 0, sample, sizeof sample);
  g_assert_cmpfloat (hypot (sample[0] - cos (angle), sample[1] - sin (angle)), <, 2e-6);
}
GST_END_TEST

GST_START_TEST (test_audio_input_after_iq_input_gives_audio)
{
  g_autoptr (GstHarness) h = harness_new ("gpufir @", IQ);

  push_ok (h, make_carrier (0, 10));
  gst_harness_set_src_caps_str (h, F32_MONO);
  push_ok (h, make_zero_buffer (40));
  expect_caps (h, F32_MONO);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_phase_and_time_are_exact_after_ten_hours),
    TEST (test_buffer_sizes_do_not_change_the_output),
    TEST (test_discont_preserves_history_and_flush_clears_it),
    TEST (test_invalid_taps_while_playing_are_rejected),
    TEST (test_reported_latency_is_sufficient),
    TEST (test_a_receiver_stays_on_the_device),
    TEST (test_the_mixer_advances_over_a_gap_of_ten_days),
    TEST (test_audio_input_after_iq_input_gives_audio),
  };
  char *directory = enter_temporary_directory ();

  write_file ("taps.txt", "1 2 3");

  int status = run_tests ("gpufir", tests, G_N_ELEMENTS (tests));
  remove_directory (directory);
  return status;
}
