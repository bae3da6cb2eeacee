/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* iqcorrect on streams with changes, gaps and unusable samples. */
#include <math.h>

#include "tests/elements/signals.h"

#define RATE 250000
#define MILLISECOND ((gsize) RATE / 1000)
#define LENGTH (300 * MILLISECOND)
#define FREQUENCY (21000.0 / RATE)
#define OFFSET (0.1 - 0.05 * I)

/* A tone through a receiver with an offset and an imbalance of 1 dB and 5 degrees. */
static double complex *
make_input (void)
{
  double complex *signal = make_tone (FREQUENCY, LENGTH);

  for (gsize n = 0; n < LENGTH; n++)
    signal[n] = OFFSET + creal (signal[n]) +
        I * pow (10, 0.05) * cimag (signal[n] * cexp (I * 5 * G_PI / 180));
  return signal;
}

/* In dB relative to the tone, over the 10 ms from @first. That is a whole number of periods. */
static double
measure_level (const SignalStream *stream, double frequency, gsize first)
{
  double complex sum = 0, tone = 0;

  for (gsize n = first; n < first + 10 * MILLISECOND; n++) {
    sum += signal_stream_get (stream, n) * cexp (-2 * G_PI * I * frequency * (double) n);
    tone += signal_stream_get (stream, n) * cexp (-2 * G_PI * I * FREQUENCY * (double) n);
  }
  return 20 * log10 (cabs (sum / tone));
}

static void
expect_corrected (const SignalStream *stream, gsize first)
{
  g_assert_cmpfloat (measure_level (stream, -FREQUENCY, first), <, -60);
  g_assert_cmpfloat (measure_level (stream, 0, first), <, -60);
}

GST_START_TEST (test_a_switch_fades)
{
  static const char *const properties[] = { "dc", "imbalance" };
  g_autofree double complex *input = make_input ();

  for (guint p = 0; p < G_N_ELEMENTS (properties); p++) {
    g_autoptr (SignalStream) stream = signal_stream_new ("iqcorrect name=e @", RATE, TRUE);
    double removed = p ? -FREQUENCY : 0, other = p ? 0 : -FREQUENCY;

    signal_stream_push (stream, input, 100 * MILLISECOND + 77);
    set_element_property (stream->harness, "e", properties[p], "false");
    signal_stream_push (stream, input, 200 * MILLISECOND + 3);
    set_element_property (stream->harness, "e", properties[p], "true");
    signal_stream_push (stream, input, LENGTH);

    fail_unless (stream->n_samples == LENGTH && stream->n_discontinuities == 0);
    g_assert_cmpfloat (measure_level (stream, removed, 115 * MILLISECOND), >, -24);
    g_assert_cmpfloat (measure_level (stream, other, 115 * MILLISECOND), <, -60);
    expect_corrected (stream, 215 * MILLISECOND);

    /* This filter has zeros at the tone, its image and 0 Hz. A step would leave 0.07 or more. */
    for (gsize n = 50 * MILLISECOND; n < LENGTH; n++)
      g_assert_cmpfloat (
          cabs (signal_stream_get (stream, n) - signal_stream_get (stream, n - 3) -
              (1 + 2 * cos (2 * G_PI * FREQUENCY)) *
                  (signal_stream_get (stream, n - 1) - signal_stream_get (stream, n - 2))),
          <, 1e-4);
  }
}
GST_END_TEST

GST_START_TEST (test_gaps_are_left_out_of_the_estimates)
{
  g_autofree double complex *input = make_input ();

  for (gboolean is_event = FALSE; is_event <= TRUE; is_event++) {
    g_autoptr (SignalStream) stream = signal_stream_new ("iqcorrect name=e @", RATE, TRUE);

    signal_stream_push (stream, input, 50 * MILLISECOND + 11);
    if (is_event)
      signal_stream_push_gap (stream, 250 * MILLISECOND);
    stream->position = 250 * MILLISECOND;
    signal_stream_push (stream, input, LENGTH);
    fail_unless_equals_uint64 (stream->n_samples, 100 * MILLISECOND + 11);
    expect_corrected (stream, 250 * MILLISECOND);
  }
}
GST_END_TEST

GST_START_TEST (test_unusable_samples_leave_the_estimates_intact)
{
  static const double values[] = { NAN, INFINITY, 1e30, 1e15 };
  g_autofree double complex *input = make_input ();
  g_autoptr (SignalStream) stream = signal_stream_new ("iqcorrect name=e @", RATE, TRUE);

  /* The first is also the first sample of the stream. */
  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    input[i * 50 * MILLISECOND] = values[i];
  signal_stream_push (stream, input, LENGTH);
  for (gsize n = 0; n < LENGTH; n++)
    fail_unless (!isfinite (cabs (input[n])) || isfinite (cabs (signal_stream_get (stream, n))));
  for (gsize i = 1; i < G_N_ELEMENTS (values); i++)
    expect_corrected (stream, i * 50 * MILLISECOND + 1);
}
GST_END_TEST

GST_START_TEST (test_silence_stays_silent)
{
  g_autofree double complex *input = make_input ();
  g_autoptr (SignalStream) stream = signal_stream_new ("iqcorrect name=e @", RATE, TRUE);
  gsize block = 256;

  memset (input, 0, 20 * block * sizeof *input);
  memset (input + 100 * block, 0, 150 * block * sizeof *input);
  signal_stream_push (stream, input, LENGTH);
  for (gsize n = 0; n < 250 * block; n++)
    fail_unless (signal_stream_get (stream, n) == 0 || (n >= 20 * block && n < 102 * block));
  expect_corrected (stream, 252 * block);
}
GST_END_TEST

GST_START_TEST (test_caps_fields_pass_through)
{
#define FIELDS \
  "rate=25e3,channels=2,center-frequency=1e6,bandwidth=12.5e3,channel-frequencies=(double)<1e6," \
  "2e6>"
  g_autoptr (GstHarness) h = harness_new ("iqcorrect @", "application/x-iq,format=CS16," FIELDS);

  push_ok (h, make_zero_buffer (80));
  expect_caps (h, "application/x-iq,format=CF32," FIELDS);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_a_switch_fades),
    TEST (test_gaps_are_left_out_of_the_estimates),
    TEST (test_unusable_samples_leave_the_estimates_intact),
    TEST (test_silence_stays_silent),
    TEST (test_caps_fields_pass_through),
  };

  return run_tests ("iqcorrect", tests, G_N_ELEMENTS (tests));
}
