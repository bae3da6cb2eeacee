/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* soapysrc, through the SoapySDR library and tests/support/soapy-driver.cpp. */
#include <gst/controller/controller.h>

#include "tests/elements/radio.h"

GST_START_TEST (test_native_formats_are_contiguous)
{
  static const struct {
    const char *properties;
    AccelFormat format;
    double gain;
  } radios[] = { { ",format=CU8", ACCEL_FORMAT_CU8, 1 },
    { ",format=CS8,scale=128", ACCEL_FORMAT_CS8, 1 }, { ",format=CS12", ACCEL_FORMAT_CS16, 1 },
    { ",scale=2048", ACCEL_FORMAT_CS16, 16 }, { ",format=CF64", ACCEL_FORMAT_CF32, 1 } };

  for (guint r = 0; r < G_N_ELEMENTS (radios); r++) {
    g_autofree char *properties =
        g_strconcat (radios[r].properties, " rate=250400 center-frequency=90e6", NULL);
    g_auto (Radio) radio = start_radio (properties);
    Block last = pull_block (&radio), block = pull_block (&radio);

    fail_unless (block.stream.format == radios[r].format && block.stream.rate == 250e3 &&
        block.stream.center_frequency == 90e6);
    fail_unless (
        block.offset == 5000 && block.time == last.time + 20 * GST_MSECOND && !block.discont);
    g_assert_cmpfloat_with_epsilon (block.i, 5000 % PERIOD * radios[r].gain, 1e-6);
    g_assert_cmpfloat_with_epsilon (block.q, 90 * radios[r].gain, 1e-6);
  }
}
GST_END_TEST

GST_START_TEST (test_latency_is_one_buffer)
{
  g_auto (Radio) radio = start_radio ("");
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency = 0;
  gboolean live = FALSE;

  pull_block (&radio);
  fail_unless (gst_element_query (radio.source, query));
  gst_query_parse_latency (query, &live, &latency, NULL);
  fail_unless (live && latency == 20 * GST_MSECOND);
}
GST_END_TEST

GST_START_TEST (test_properties_apply_while_playing)
{
  static const struct {
    const char *device, *property, *value;
    double before, after;
  } changes[] = { { "", "center-frequency", "105e6", 100, 105 },
    { ",q=gain", "gain", "20", 99, 20 }, { ",q=antenna", "antenna", "loop", 0, 1 },
    { ",q=bandwidth", "bandwidth", "5e6", 0, 5 } };

  for (guint c = 0; c < G_N_ELEMENTS (changes); c++) {
    g_auto (Radio) radio = start_radio (changes[c].device);
    Block block = pull_block (&radio);

    g_assert_cmpfloat (block.q, ==, changes[c].before);
    gst_util_set_object_arg (G_OBJECT (radio.source), changes[c].property, changes[c].value);
    while (block.end > 0 && block.offset < 500000 && block.q == changes[c].before) {
      g_assert_cmpfloat (block.stream.center_frequency, ==, 100e6);
      block = pull_block (&radio);
    }
    g_assert_cmpfloat (block.q, ==, changes[c].after);
    g_assert_cmpfloat (block.stream.center_frequency, ==, c == 0 ? 105e6 : 100e6);
    g_assert_cmpfloat (block.i, ==, block.offset % PERIOD);
    fail_if (block.discont);
  }
}
GST_END_TEST

GST_START_TEST (test_rejected_retune_is_one_warning)
{
  g_auto (Radio) radio = start_radio (",q=bandwidth");

  pull_block (&radio);
  g_object_set (radio.source, "center-frequency", 2e9, NULL);
  expect_radio_message (
      &radio, GST_MESSAGE_WARNING, "rejected center-frequency=2e+09: tunes up to 120 MHz");
  g_object_set (radio.source, "bandwidth", 5e6, NULL);

  Block block = pull_block (&radio);
  while (block.q != 5) {
    block = pull_block (&radio);
    fail_unless (block.end > 0 && block.offset < 500000 && !block.discont);
  }
  g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (radio.pipeline), GST_MESSAGE_WARNING));
  for (guint i = 0; i < 5; i++)
    g_assert_cmpfloat (pull_block (&radio).stream.center_frequency, ==, 100e6);
}
GST_END_TEST

GST_START_TEST (test_an_overflow_is_marked)
{
  for (gint variant = 0; variant < 4; variant++) {
    gboolean timed = variant % 2;
    g_autofree char *properties =
        g_strdup_printf (",overflow=3000,lost=30000,time=%d,abrupt=%d", timed, variant / 2);
    g_auto (Radio) radio = start_radio (properties);
    Block before = pull_block (&radio), short_block = pull_block (&radio),
          after = pull_block (&radio);

    fail_unless (short_block.end == 3000 && !short_block.discont && after.discont &&
        !pull_block (&radio).discont);
    fail_unless (timed ? after.offset == 33000 : after.offset > 3000);
    fail_unless_equals_uint64 (after.time, before.time + after.offset * 10 * GST_USECOND);
    g_assert_cmpfloat (after.i, ==, 33000 % PERIOD);
    expect_radio_message (
        &radio, GST_MESSAGE_WARNING, timed ? "and 30000 samples were lost" : "and about ");
  }
}
GST_END_TEST

GST_START_TEST (test_a_pause_or_a_new_rate_is_a_discontinuity)
{
  g_auto (Radio) radio = start_radio (",time=1");
  Block block = pull_block (&radio);

  for (guint change = 0; change < 2; change++) {
    GstClockTime end = 0;

    if (change == 0)
      gst_element_set_state (radio.pipeline, GST_STATE_PAUSED);
    else
      g_object_set (radio.source, "rate", 2e5, NULL);
    gst_element_set_state (radio.pipeline, GST_STATE_PLAYING);
    do {
      end = block.time + block.duration;
      block = pull_block (&radio);
    } while (!block.discont && block.end > 0 && block.offset < 500000);
    fail_unless (block.discont && block.time >= end && block.stream.rate == (change ? 2e5 : 1e5));
  }
}
GST_END_TEST

GST_START_TEST (test_an_unplugged_radio_is_an_error_after_its_last_sample)
{
  for (gboolean silent = FALSE; silent <= TRUE; silent++) {
    g_auto (Radio) radio = start_radio (silent ? ",silence=2500 timeout=0.3" : ",unplug=2500");

    fail_unless (pull_block (&radio).end == 2000);
    fail_unless (pull_block (&radio).end == 2500);
    expect_radio_message (&radio, GST_MESSAGE_ERROR, "may have been unplugged");
    fail_unless (pull_block (&radio).end == 0);
    g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (radio.pipeline), GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST (test_a_stream_that_does_not_start_gives_no_samples)
{
  g_auto (Radio) radio = start_radio (",fail_start=1");

  expect_radio_message (&radio, GST_MESSAGE_ERROR, "Cannot start");
  fail_unless_equals_uint64 (pull_block (&radio).end, 0);
}
GST_END_TEST

static gpointer
retune_repeatedly (gpointer source)
{
  for (guint i = 0; i < 20; i++) {
    g_object_set (source, "center-frequency", 1e6 * (90 + i), "rate", 1e5 * (1 + i % 3), NULL);
    g_usleep (2000);
  }
  return NULL;
}

/* Whatever happens to the radio, each buffer's samples are of the frequency that its caps give. */
GST_START_TEST (test_random_lifecycles)
{
  static const GstState states[] = { GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED,
    GST_STATE_PLAYING };

  for (guint seed = 0; seed < support_count_cases (10); seed++) {
    g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
    g_auto (Radio) radio = start_radio (seed % 2 ? ",time=1,overflow=2500,lost=100" : "");
    GThread *thread = g_thread_new ("retuner", retune_repeatedly, radio.source);

    for (guint step = 0; step < 5; step++) {
      gst_element_set_state (radio.pipeline, states[g_rand_int_range (rand, 0, 4)]);
      gst_element_set_state (radio.pipeline, GST_STATE_PLAYING);

      Block block = pull_block (&radio);
      g_assert_cmpuint (block.end, >, block.offset);
      g_assert_cmpfloat (block.q * 1e6, ==, block.stream.center_frequency);
    }
    g_thread_join (thread);
    g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (radio.pipeline), GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST (test_errors_at_the_start_name_the_cause)
{
  static const char *const cases[][2] = { { "x", "Cannot open device=\"driver=counterx\"" },
    { " antenna=dish", "one of RX, LOOP" }, { " channel=1", "has 1 receive channels" },
    { " center-frequency=1e9", "tunes up to 120 MHz" } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (Radio) radio = start_radio (cases[i][0]);

    expect_radio_message (&radio, GST_MESSAGE_ERROR, cases[i][1]);
    g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (radio.pipeline), GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST (test_center_frequency_follows_a_control_binding)
{
  g_auto (Radio) radio = start_radio ("");
  g_autoptr (GstControlSource) values = gst_interpolation_control_source_new ();
  Block block = pull_block (&radio);

  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (values), 0, 90e6);
  gst_object_add_control_binding (GST_OBJECT (radio.source),
      gst_direct_control_binding_new_absolute (
          GST_OBJECT (radio.source), "center-frequency", values));
  while (block.q != 90) {
    block = pull_block (&radio);
    fail_unless (block.end > 0 && block.offset < 500000 && !block.discont);
  }
  g_assert_cmpfloat (block.stream.center_frequency, ==, 90e6);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_native_formats_are_contiguous),
    TEST (test_latency_is_one_buffer),
    TEST (test_properties_apply_while_playing),
    TEST (test_rejected_retune_is_one_warning),
    TEST (test_an_overflow_is_marked),
    TEST (test_a_pause_or_a_new_rate_is_a_discontinuity),
    TEST (test_an_unplugged_radio_is_an_error_after_its_last_sample),
    TEST (test_a_stream_that_does_not_start_gives_no_samples),
    TEST (test_random_lifecycles),
    TEST (test_errors_at_the_start_name_the_cause),
    TEST (test_center_frequency_follows_a_control_binding),
  };

  return run_radio_tests ("soapysrc", tests, G_N_ELEMENTS (tests));
}
