/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* iqchannelizer and gpuresample while they play: retunes, fades, gaps and latency. */
#include <complex.h>
#include <math.h>

#include "tests/elements/common.h"

#define RATE 400000
#define OUTPUT_RATE 25000
#define DECIMATION (RATE / OUTPUT_RATE)
#define BUFFER_LENGTH 2003
#define N_BUFFERS 120
#define LENGTH ((gsize) N_BUFFERS * BUFFER_LENGTH)
#define CAPS "application/x-iq,format=CF32,rate=(double)" G_STRINGIFY (RATE)
#define LAUNCH "iqchannelizer name=e @ rate=" G_STRINGIFY (OUTPUT_RATE) " frequencies="
/* Outputs at each end that the filter's step response affects. */
#define SETTLING 50

static const double carriers[] = { 51234.5, -120001, 130000 };

static double complex
compute_phasor (double cycles)
{
  return cexp (2 * G_PI * I * cycles);
}

/* Pushes buffer @index of the carriers, as a radio at @center receives them. */
static void
push_carriers (GstHarness *h, gsize index, double center)
{
  float complex *samples = g_new0 (float complex, BUFFER_LENGTH);
  GstBuffer *buffer = gst_buffer_new_wrapped (samples, BUFFER_LENGTH * sizeof *samples);
  gsize first = index * BUFFER_LENGTH;

  for (gsize i = 0; i < BUFFER_LENGTH; i++)
    for (gsize c = 0; c < G_N_ELEMENTS (carriers); c++)
      samples[i] +=
          (float complex) compute_phasor ((carriers[c] - center) * (double) (first + i) / RATE);
  GST_BUFFER_PTS (buffer) = gst_util_uint64_scale (first, GST_SECOND, RATE);
  GST_BUFFER_OFFSET (buffer) = first;
  GST_BUFFER_OFFSET_END (buffer) = first + BUFFER_LENGTH;
  push_ok (h, buffer);
}

/* The first channel's frequency during buffer @index. It crosses many bins of the forward FFT. */
static double
get_swept_frequency (gsize index)
{
  return carriers[0] + round (3000 * sin ((double) index / 9));
}

static void
set_frequencies (GstHarness *h, double first, guint n_channels)
{
  g_autofree char *text = n_channels == 1
      ? g_strdup_printf ("%.1f", first)
      : g_strdup_printf ("%.1f,%.1f,%.1f", first, carriers[1] - 100, carriers[2]);

  set_element_property (h, "e", "frequencies", text);
}

/* 200 retunes a second, and with @fades also new filters, against the ideal mixer. One channel is
 * mixed before its filter, which rounds each corner of the phase by a fraction of a sample. */
static void
check_sweep (guint n_channels, gboolean fades, double tolerance)
{
  g_autoptr (GstHarness) h = harness_new (LAUNCH "0", CAPS);
  g_autofree double *cycles = g_new0 (double, LENGTH + 1);

  for (gsize index = 0; index < N_BUFFERS; index++) {
    set_frequencies (h, get_swept_frequency (index), n_channels);
    if (fades && index % 17 == 16)
      set_element_property (h, "e", "bandwidth", index % 2 ? "12500" : "9000");
    push_carriers (h, index, 0);
    for (gsize n = index * BUFFER_LENGTH; n < (index + 1) * BUFFER_LENGTH; n++)
      cycles[n + 1] = cycles[n] + (carriers[0] - get_swept_frequency (index)) / RATE;
  }

  g_autoptr (GByteArray) bytes = pull_until_eos (h);
  const float complex *output = (const float complex *) bytes->data;
  gsize count = bytes->len / sizeof *output / n_channels;
  g_assert_cmpuint (count, ==, (LENGTH + DECIMATION - 1) / DECIMATION);
  for (gsize m = SETTLING; m < count - SETTLING; m++) {
    double complex expected[] = { compute_phasor (cycles[m * DECIMATION]),
      compute_phasor (100.0 * (double) m / OUTPUT_RATE), 1 };

    for (gsize c = 0; c < n_channels; c++)
      g_assert_cmpfloat (cabs (output[m * n_channels + c] - expected[c]), <, tolerance);
  }
  fail_if (gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), GST_MESSAGE_WARNING));
}

GST_START_TEST (test_retunes_are_phase_continuous)
{
  check_sweep (3, FALSE, 3e-4);
  check_sweep (3, TRUE, 3e-4);
  check_sweep (1, TRUE, 0.02);
}
GST_END_TEST

GST_START_TEST (test_a_retune_leaves_other_channels_identical)
{
  g_autoptr (GstHarness) fixed = harness_new (LAUNCH "0", CAPS),
                         tuned = harness_new (LAUNCH "0", CAPS);

  set_frequencies (fixed, carriers[0], 3);
  for (gsize index = 0; index < 20; index++) {
    set_frequencies (tuned, carriers[index / 4 % 3], 3);
    push_carriers (fixed, index, 0);
    push_carriers (tuned, index, 0);
  }

  g_autoptr (GByteArray) expected = pull_until_eos (fixed), actual = pull_until_eos (tuned);
  const float complex *a = (float complex *) actual->data, *b = (float complex *) expected->data;
  g_assert_cmpuint (actual->len, ==, expected->len);
  for (gsize i = 0; i < actual->len / sizeof *a; i++)
    if (i % 3 > 0)
      g_assert_cmpfloat (cabsf (a[i] - b[i]), <, 1e-6);
  expect_caps (tuned, "application/x-iq,channel-frequencies=<-120001.0,-120101.0,130000.0>");
}
GST_END_TEST

static void
push_center_frequency (GstHarness *h, double center)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);

  gst_caps_set_simple (caps, "center-frequency", G_TYPE_DOUBLE, center, NULL);
  gst_harness_push_event (h, gst_event_new_caps (caps));
}

GST_START_TEST (test_channels_stay_on_their_frequencies_when_the_source_is_retuned)
{
  g_autoptr (GstHarness) h = harness_new (LAUNCH "51234.5,130000", CAPS);

  for (gsize index = 0; index < 20; index++) {
    if (index == 10)
      push_center_frequency (h, 33333);
    push_carriers (h, index, index < 10 ? 0 : 33333);
  }

  g_autoptr (GByteArray) bytes = pull_until_eos (h);
  const float complex *output = (const float complex *) bytes->data;
  g_assert_cmpuint (bytes->len / sizeof *output / 2, ==, 20 * BUFFER_LENGTH / DECIMATION + 1);
  for (gsize i = (gsize) 2 * (10 * BUFFER_LENGTH / DECIMATION + SETTLING);
       i < bytes->len / sizeof *output - (gsize) 2 * SETTLING; i++) {
    g_assert_cmpfloat_with_epsilon (cabsf (output[i]), 1, 3e-4);
    g_assert_cmpfloat (cabsf (output[i] - output[i - 2]), <, 3e-4);
  }
  expect_caps (h, "application/x-iq,channel-frequencies=<51234.5,130000.0>");
}
GST_END_TEST

GST_START_TEST (test_frequencies_outside_the_band_wait_for_the_retune)
{
  g_autoptr (GstHarness) h = harness_new (LAUNCH "0,1000", CAPS);

  push_carriers (h, 0, 0);
  set_element_property (h, "e", "frequencies", "5e6,5.1e6");
  push_carriers (h, 1, 0);
  expect_message (h, GST_MESSAGE_WARNING, "band of -200000 to 200000 Hz");
  push_center_frequency (h, 5e6);
  for (gsize index = 2; index < 8; index++)
    push_carriers (h, index, 0);
  expect_caps (h, "application/x-iq,channel-frequencies=<5e6,5.1e6>");
  push_center_frequency (h, 0);
  expect_message (h, GST_MESSAGE_ERROR, "outside the input's band");
}
GST_END_TEST

GST_START_TEST (test_default_latency)
{
  static const char *const launches[] = { "iqchannelizer", "iqchannelizer frequencies=-6e3:6e3:12",
    "iqchannelizer frequencies=0,1e3 rate=22050", "gpuresample rate=48000",
    "iqchannelizer frequencies=-6e3:6e3:500 ! iqdemod mode=nbfm audio-rate=22050" };
  static const double rates[] = { 44100, 250e3, 2.048e6, 2000003, 20e6, 61.44e6 };

  for (gsize i = 0; i < G_N_ELEMENTS (launches) * G_N_ELEMENTS (rates); i++) {
    g_autofree char *caps = g_strdup_printf (
        "application/x-iq,format=CU8,rate=(double)%.0f", rates[i % G_N_ELEMENTS (rates)]);
    g_autoptr (GstHarness) h = harness_new (launches[i / G_N_ELEMENTS (rates)], caps);

    g_assert_cmpuint (gst_harness_query_latency (h), >, 0);
    g_assert_cmpuint (gst_harness_query_latency (h), <=, 40 * GST_MSECOND);
  }
}
GST_END_TEST

/* 2^32 samples are lost between two buffers, which costs no time. */
GST_START_TEST (test_resampled_timestamps_do_not_drift)
{
  static const double rates[] = { 48000, 31415.926535 };
  const gsize late_index = ((gsize) 1 << 32) / BUFFER_LENGTH + 1;

  for (gsize i = 0; i < G_N_ELEMENTS (rates); i++) {
    g_autofree char *launch = g_strdup_printf ("gpuresample @ rate=%.6f", rates[i]);
    g_autoptr (GstHarness) h = harness_new (launch, CAPS);
    g_autoptr (GstBuffer) last = NULL;

    push_carriers (h, 0, 0);
    push_carriers (h, late_index, 0);
    gst_harness_push_event (h, gst_event_new_eos ());
    while (gst_harness_buffers_in_queue (h) > 0) {
      gst_clear_buffer (&last);
      last = gst_harness_pull (h);
    }
    g_assert (last);
    g_assert_cmpuint (GST_BUFFER_OFFSET_END (last), ==,
        (guint64) ceill ((long double) (late_index + 1) * BUFFER_LENGTH * rates[i] / RATE));
    g_assert_cmpfloat_with_epsilon ((double) GST_BUFFER_PTS (last),
        (double) GST_BUFFER_OFFSET (last) / rates[i] * GST_SECOND, 1);
  }
}
GST_END_TEST

int
main (void)
{
  static const Test tests[] = { TEST (test_retunes_are_phase_continuous),
    TEST (test_a_retune_leaves_other_channels_identical),
    TEST (test_channels_stay_on_their_frequencies_when_the_source_is_retuned),
    TEST (test_frequencies_outside_the_band_wait_for_the_retune), TEST (test_default_latency),
    TEST (test_resampled_timestamps_do_not_drift) };

  return run_tests ("iqchannelizer", tests, G_N_ELEMENTS (tests));
}
