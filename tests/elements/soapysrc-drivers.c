/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* soapysrc against the models of real drivers in tests/support/soapy-driver.cpp. */
#include <SoapySDR/Device.h>
#include <math.h>

#include "tests/elements/radio.h"

/* The most buffers that may precede the effect of a change: 10 s. */
#define MAX_BLOCKS 500

/* SoapySDR returns the open device for the same arguments. */
static double
get_hardware_state (const Radio *radio, const char *key)
{
  g_autofree char *arguments = NULL;

  g_object_get (radio->source, "device", &arguments, NULL);

  SoapySDRDevice *device = SoapySDRDevice_makeStrArgs (arguments);
  char *text = SoapySDRDevice_readSetting (device, key);
  double value = g_ascii_strtod (text, NULL);
  SoapySDR_free (text);
  SoapySDRDevice_unmake (device);
  return value;
}

static void
wait_for_state (const Radio *radio, const char *key, double expected)
{
  for (guint i = 0; i < MAX_BLOCKS && get_hardware_state (radio, key) != expected; i++)
    fail_unless (pull_block (radio).end > 0);
  g_assert_cmpfloat (get_hardware_state (radio, key), ==, expected);
}

static void
expect_no_warning (const Radio *radio)
{
  g_assert_null (gst_bus_pop_filtered (
      GST_ELEMENT_BUS (radio->pipeline), GST_MESSAGE_WARNING | GST_MESSAGE_ERROR));
}

/* Pulls up to the first buffer with the caps of @frequency, and returns its discontinuity flag. */
static gboolean
pull_until_frequency (const Radio *radio, double frequency)
{
  for (guint i = 0; i < MAX_BLOCKS; i++) {
    Block block = pull_block (radio);
    double bias = block.stream.format == ACCEL_FORMAT_CU8 ? 128 : 0;

    fail_unless (block.end > 0);
    g_assert_cmpfloat_with_epsilon (
        block.q - bias, floor (block.stream.center_frequency / 1e6), 1e-3);
    g_assert_cmpfloat_with_epsilon (block.i - bias, block.offset % PERIOD, 1e-3);
    if (block.stream.center_frequency == frequency)
      return block.discont;
    fail_if (block.discont && block.offset > 0);
  }
  g_assert_not_reached ();
}

GST_START_TEST (test_a_timestamp_jump_is_an_overflow)
{
  /* Within a buffer, between two buffers, and of a single sample. */
  static const guint losses[][2] = { { 3000, 1500 }, { 4000, 1500 }, { 2500, 1 } };

  for (guint i = 0; i < G_N_ELEMENTS (losses); i++) {
    guint position = losses[i][0], count = losses[i][1];
    g_autofree char *properties =
        g_strdup_printf (",model=lime,overflow=%u,lost=%u", position, count);
    g_autofree char *warning = g_strdup_printf ("and %u samples were lost", count);
    g_auto (Radio) radio = start_radio (properties);
    Block initial = pull_block (&radio), before = pull_block (&radio), after = pull_block (&radio),
          last = pull_block (&radio);

    fail_unless_equals_uint64 (before.end, position);
    fail_unless_equals_uint64 (after.offset, position + count);
    fail_unless_equals_uint64 (after.time, initial.time + after.offset * 10 * GST_USECOND);
    fail_unless (!before.discont && after.discont && !last.discont && last.offset == after.end);
    g_assert_cmpfloat (after.i, ==, after.offset % PERIOD);
    g_assert_cmpfloat (last.i, ==, last.offset % PERIOD);
    expect_radio_message (&radio, GST_MESSAGE_WARNING, warning);
  }
}
GST_END_TEST

GST_START_TEST (test_a_clock_that_does_not_count_samples_is_ignored)
{
  static const char *const radios[] = { ",model=rtlsdr", ",time=1,jitter=50000" };

  for (guint r = 0; r < G_N_ELEMENTS (radios); r++) {
    g_auto (Radio) radio = start_radio (radios[r]);

    for (guint64 i = 0, end = pull_block (&radio).end; i < 8; i++) {
      Block block = pull_block (&radio);

      fail_unless (block.offset == end && !block.discont);
      end = block.end;
    }
    expect_no_warning (&radio);
  }
}
GST_END_TEST

GST_START_TEST (test_more_gain_is_less_reduction)
{
  static const double expected[][3] = { { -5, 59, 9 }, { 16, 46, 6 }, { 32, 33, 3 },
    { 60, 20, 0 } };
  g_auto (Radio) radio = start_radio (",model=sdrplay");

  for (guint i = 0; i < G_N_ELEMENTS (expected); i++) {
    g_object_set (radio.source, "gain", expected[i][0], NULL);
    wait_for_state (&radio, "IFGR", expected[i][1]);
    wait_for_state (&radio, "RFGR", expected[i][2]);
  }
}
GST_END_TEST

GST_START_TEST (test_a_pause_closes_the_stream)
{
  g_auto (Radio) radio = start_radio (",model=sdrplay");

  for (guint i = 0; i < 3; i++) {
    wait_for_state (&radio, "streaming", TRUE);
    gst_element_set_state (radio.pipeline, GST_STATE_PAUSED);
    g_assert_cmpfloat (get_hardware_state (&radio, "streaming"), ==, FALSE);
    gst_element_set_state (radio.pipeline, GST_STATE_PLAYING);
  }
  expect_no_warning (&radio);
}
GST_END_TEST

GST_START_TEST (test_a_new_rate_closes_the_stream)
{
  g_auto (Radio) radio = start_radio (",model=sdrplay");
  Block block = pull_block (&radio);

  g_object_set (radio.source, "rate", 3e6, NULL);
  for (guint i = 0; i < MAX_BLOCKS && block.stream.rate == 2e6; i++)
    block = pull_block (&radio);
  fail_unless (block.stream.rate == 3e6 && block.discont);
}
GST_END_TEST

GST_START_TEST (test_a_rejected_value_stays_out_of_the_caps)
{
  static const struct {
    const char *properties, *property;
    double value;
    const char *warning;
    gboolean restarts;
  } cases[] = {
    { ",model=rtlsdr rate=2.5e6", "rate", 5e5, "225001 to 300000, 900001 to 3200000" },
    { ",model=rtlsdr,fail_rate=1e6 rate=2.5e6", "rate", 1e6, "rejected rate=1e+06", TRUE },
    { ",model=airspy rate=2.5e6", "rate", 2.4e6, "rate=2400000: the radio supports 10000000, 25" },
    { ",model=airspy rate=2.5e6", "center-frequency", 7e6, "supports 24000000 to 1764000000" },
  };

  for (guint c = 0; c < G_N_ELEMENTS (cases); c++) {
    g_auto (Radio) radio = start_radio (cases[c].properties);

    pull_block (&radio);
    g_object_set (radio.source, cases[c].property, cases[c].value, NULL);
    expect_radio_message (&radio, GST_MESSAGE_WARNING, cases[c].warning);
    /* This marks the buffers that follow the rejection. The step is too small to lose any. */
    g_object_set (radio.source, "center-frequency", 100e6 + 1, NULL);
    for (double i = 0, frequency = 100e6; frequency == 100e6; i++) {
      Block block = pull_block (&radio);

      fail_unless (i < MAX_BLOCKS && (cases[c].restarts || !block.discont));
      g_assert_cmpfloat (block.stream.rate, ==, 2.5e6);
      frequency = block.stream.center_frequency;
      g_assert_cmpfloat_with_epsilon (frequency, 100e6, 2);
    }
    expect_no_warning (&radio);
  }
}
GST_END_TEST

GST_START_TEST (test_an_unsupported_default_rate_is_replaced)
{
  g_auto (Radio) radio = start_radio (",model=airspy");

  g_assert_cmpfloat (pull_block (&radio).stream.rate, ==, 2.5e6);
}
GST_END_TEST

GST_START_TEST (test_rtl_sdr_samples_are_centered)
{
  g_auto (Radio) radio = start_radio (",model=rtlsdr,idle=1");
  g_autoptr (GstSample) sample = NULL;
  GstAccelStreamInfo stream;
  gint8 raw[2000];
  double sum = 0;

  g_signal_emit_by_name (radio.sink, "try-pull-sample", 5 * GST_SECOND, &sample);
  fail_unless (gst_accel_stream_info_from_caps (&stream, gst_sample_get_caps (sample), NULL));
  gst_buffer_extract (gst_sample_get_buffer (sample), 0, raw, sizeof raw);
  for (gsize i = 0; i < sizeof raw; i++)
    sum += support_decode (stream.format, raw, i);
  g_assert_cmpfloat (20 * log10 (G_SQRT2 * fabs (sum) / sizeof raw), <, -59);
}
GST_END_TEST

GST_START_TEST (test_a_retune_discards_the_previous_frequency)
{
  static const char *const radios[] = { ",model=rtlsdr rate=2.4e6", ",model=airspy rate=2.5e6",
    ",model=sdrplay" };

  for (guint r = 0; r < G_N_ELEMENTS (radios); r++) {
    g_auto (Radio) radio = start_radio (radios[r]);

    pull_block (&radio);
    for (guint i = 1; i <= 2; i++) {
      g_object_set (radio.source, "center-frequency", 100e6 + i * 5e6, NULL);
      fail_unless (pull_until_frequency (&radio, 100e6 + i * 5e6));
    }
    /* A Doppler correction loses no sample. */
    g_object_set (radio.source, "center-frequency", 110e6 + 100, NULL);
    fail_if (pull_until_frequency (&radio, 110e6 + 100));
    expect_no_warning (&radio);
  }
}
GST_END_TEST

GST_START_TEST (test_a_stopped_radio_is_not_polled_in_a_busy_loop)
{
  g_auto (Radio) radio = start_radio (",model=airspy,unplug=0 rate=2.5e6 timeout=0.3");

  expect_radio_message (&radio, GST_MESSAGE_ERROR, "may have been unplugged");
  g_assert_cmpfloat (get_hardware_state (&radio, "reads"), >, 0);
  g_assert_cmpfloat (get_hardware_state (&radio, "reads"), <, 30);
}
GST_END_TEST

GST_START_TEST (test_gains_override_the_overall_gain)
{
  g_auto (Radio) radio = start_radio (",model=airspy gains=\"lna=12, VGA=7\"");

  pull_block (&radio);
  fail_unless (get_hardware_state (&radio, "LNA") == 12 &&
      get_hardware_state (&radio, "VGA") == 7 && !get_hardware_state (&radio, "agc"));

  g_object_set (radio.source, "gains", "LNA=1,VGA=16", NULL);
  expect_radio_message (&radio, GST_MESSAGE_WARNING, "\"VGA=16\"");
  g_object_set (radio.source, "gain", 20.0, NULL);
  wait_for_state (&radio, "MIX", 5);
  wait_for_state (&radio, "LNA", 12);
  wait_for_state (&radio, "VGA", 7);

  g_object_set (radio.source, "gains", NULL, NULL);
  wait_for_state (&radio, "LNA", 15);
  g_object_set (radio.source, "gain", -INFINITY, NULL);
  wait_for_state (&radio, "agc", TRUE);
  expect_no_warning (&radio);
}
GST_END_TEST

/* The driver corrects what it can, and the tuning corrects the remainder. */
GST_START_TEST (test_ppm_survives_a_retune)
{
  static const struct {
    const char *properties;
    double correction, tuned;
  } cases[] = { { ",model=rtlsdr ppm=50", 50, 110e6 }, { ",model=rtlsdr ppm=-2.5", -2, 110000055 },
    { ",model=airspy ppm=50", 0, 109994500 } };

  for (guint c = 0; c < G_N_ELEMENTS (cases); c++) {
    g_autofree char *properties = g_strconcat (cases[c].properties, " center-frequency=9e7", NULL);
    g_auto (Radio) radio = start_radio (properties);
    Block block = pull_block (&radio);

    g_object_set (radio.source, "center-frequency", 110e6, NULL);
    g_assert_cmpfloat (block.stream.center_frequency, ==, 90e6);
    for (guint i = 0; i < MAX_BLOCKS && block.stream.center_frequency == 90e6; i++)
      block = pull_block (&radio);
    g_assert_cmpfloat (block.stream.center_frequency, ==, 110e6);
    g_assert_cmpfloat (get_hardware_state (&radio, "CORR"), ==, cases[c].correction);
    g_assert_cmpfloat (get_hardware_state (&radio, "frequency"), ==, cases[c].tuned);

    g_object_set (radio.source, "ppm", 0.0, NULL);
    wait_for_state (&radio, "CORR", 0);
    wait_for_state (&radio, "frequency", 110e6);
  }
}
GST_END_TEST

GST_START_TEST (test_invalid_values_list_the_valid_ones)
{
  static const char *const cases[][2] = { { ",model=airspy rate=2.4e6",
                                              "the radio supports 10000000, 2500000" },
    { ",model=airspy gains=AMP=3", "LNA (0 to 15), MIX (0 to 15), VGA (0 to 15)" },
    { ",model=airspy gains=LNA", "\"LNA\"" }, { ",model=airspy gains=LNA=", "\"LNA=\"" },
    { ",model=airspy gains=LNA=3dB", "\"LNA=3dB\"" },
    { ",model=airspy gains=LNA=nan", "\"LNA=nan\"" }, { " gains=LNA=3", "elements are: none" } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (Radio) radio = start_radio (cases[i][0]);

    expect_radio_message (&radio, GST_MESSAGE_ERROR, cases[i][1]);
  }
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_a_timestamp_jump_is_an_overflow),
    TEST (test_a_clock_that_does_not_count_samples_is_ignored),
    TEST (test_more_gain_is_less_reduction),
    TEST (test_a_pause_closes_the_stream),
    TEST (test_a_new_rate_closes_the_stream),
    TEST (test_a_rejected_value_stays_out_of_the_caps),
    TEST (test_an_unsupported_default_rate_is_replaced),
    TEST (test_rtl_sdr_samples_are_centered),
    TEST (test_a_retune_discards_the_previous_frequency),
    TEST (test_a_stopped_radio_is_not_polled_in_a_busy_loop),
    TEST (test_gains_override_the_overall_gain),
    TEST (test_ppm_survives_a_retune),
    TEST (test_invalid_values_list_the_valid_ones),
  };

  return run_radio_tests ("soapysrc-drivers", tests, G_N_ELEMENTS (tests));
}
