/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* iqdemod as a streaming element: property changes and gaps against the modulating signals. */
#include <math.h>

#include "tests/elements/signals.h"

#define RATE 240000
#define DECIMATION 5
#define AUDIO_RATE 48000
#define LENGTH 144000
#define FM_TONE 200.0
#define FM_DEVIATION 1000.0
#define AM_TONE 300.0
#define AM_DEPTH 0.4
#define CARRIER 0.1

/* The carrier is modulated in both frequency and amplitude, so that the modes give other audio. */
static double complex *
make_station (void)
{
  double complex *signal = g_new (double complex, LENGTH);

  for (gsize n = 0; n < LENGTH; n++) {
    double angle = 2 * G_PI * (double) n / RATE;

    signal[n] = CARRIER * (1 + AM_DEPTH * cos (AM_TONE * angle)) *
        cexp (I * FM_DEVIATION / FM_TONE * sin (FM_TONE * angle));
  }
  return signal;
}

typedef struct {
  const char *property, *value; /* the change that leads to this output */
  double deviation, deemphasis; /* of the FM output, or 0 */
  double detector_rate; /* its phase difference is half a sample late */
  double am_depth;
} Audio;

static double
get_ideal_audio (const Audio *audio, gsize index)
{
  double time = (double) index / AUDIO_RATE, omega = 2 * G_PI * FM_TONE;

  if (audio->deviation == 0)
    return audio->am_depth * cos (2 * G_PI * AM_TONE * time);
  return FM_DEVIATION / audio->deviation *
      creal (cexp (I * omega * (time - 0.5 / audio->detector_rate)) /
          (1 + I * omega * audio->deemphasis));
}

GST_START_TEST (test_a_change_fades_between_aligned_outputs)
{
  static const struct {
    const char *properties;
    Audio before, after;
  } cases[] = {
    { "mode=nbfm", { NULL, NULL, 5e3, 0, 48e3 }, { "mode", "am", .am_depth = AM_DEPTH } },
    { "mode=am", { .am_depth = AM_DEPTH }, { "mode", "wbfm", 75e3, 75e-6, 240e3 } },
    { "mode=nbfm", { NULL, NULL, 5e3, 0, 48e3 }, { "bandwidth", "100e3", 5e3, 0, 240e3 } },
    { "mode=nbfm", { NULL, NULL, 5e3, 0, 48e3 }, { "deviation", "1250", 1250, 0, 48e3 } },
    { "mode=nbfm", { NULL, NULL, 5e3, 0, 48e3 }, { "deemphasis", "750", 5e3, 750e-6, 48e3 } },
    { "mode=nbfm", { NULL, NULL, 5e3, 0, 48e3 }, { "squelch", "-40", 5e3, 0, 48e3 } },
    { "mode=nbfm", { NULL, NULL, 5e3, 0, 48e3 }, { "squelch", "0" } },
    { "mode=nbfm squelch=0", { NULL }, { "squelch", "-40", 5e3, 0, 48e3 } },
    { "mode=nbfm squelch=0", { NULL }, { "squelch", "-inf", 5e3, 0, 48e3 } },
  };
  const gsize change = LENGTH / 2 + 3, margin = AUDIO_RATE / 20;
  g_autofree double complex *input = make_station ();

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *launch = g_strconcat ("iqdemod @ name=e ", cases[i].properties, NULL);
    g_autoptr (SignalStream) stream = signal_stream_new (launch, RATE, TRUE);

    signal_stream_push (stream, input, change);

    gsize n_unchanged = stream->n_samples;
    set_element_property (stream->harness, "e", cases[i].after.property, cases[i].after.value);
    signal_stream_push (stream, input, LENGTH);
    signal_stream_pull (stream, TRUE);
    fail_unless_equals_uint64 (stream->n_samples, LENGTH / DECIMATION);
    fail_unless_equals_uint64 (stream->n_discontinuities, 0);

    /* Some fade of 10 ms that starts within 50 ms must explain every sample. */
    gboolean matches = FALSE;
    for (gsize start = n_unchanged; !matches && start < change / DECIMATION + margin; start++) {
      matches = TRUE;
      for (gsize m = n_unchanged - 500; matches && m < stream->n_samples - margin; m++) {
        double weight = CLAMP (((double) m - (double) start) / 480, 0, 1);
        double expected = (1 - weight) * get_ideal_audio (&cases[i].before, m) +
            weight * get_ideal_audio (&cases[i].after, m);

        matches = cabs (signal_stream_get (stream, m) - expected) < 5e-4;
      }
    }
    fail_unless (matches, "%s, then %s=%s", cases[i].properties, cases[i].after.property,
        cases[i].after.value);
  }
}
GST_END_TEST

GST_START_TEST (test_200_mode_changes_per_second_are_smooth)
{
  static const char *const modes[] = { "usb", "wbfm", "lsb", "am", "nbfm" };
  const Audio last = { NULL, NULL, 5e3, 0, 48e3 };
  g_autoptr (SignalStream) stream = signal_stream_new ("iqdemod @ name=e mode=nbfm", RATE, TRUE);
  g_autofree double complex *input = make_station ();

  signal_stream_push (stream, input, RATE / 20);
  for (guint i = 0; i < 12 * G_N_ELEMENTS (modes); i++) {
    set_element_property (stream->harness, "e", "mode", modes[i % G_N_ELEMENTS (modes)]);
    signal_stream_push (stream, input, stream->position + RATE / 200);
  }
  signal_stream_push (stream, input, LENGTH);
  signal_stream_pull (stream, TRUE);
  fail_unless_equals_uint64 (stream->n_samples, LENGTH / DECIMATION);
  fail_unless_equals_uint64 (stream->n_discontinuities, 0);
  for (gsize m = 1000; m < stream->n_samples - 1000; m++) {
    double complex sample = signal_stream_get (stream, m);

    g_assert_cmpfloat (cabs (sample - signal_stream_get (stream, m - 1)), <, 0.025);
    if (m > stream->n_samples - 2000)
      g_assert_cmpfloat (cabs (sample - get_ideal_audio (&last, m)), <, 5e-4);
  }
}
GST_END_TEST

/* The output has the same gap, and at its edges stays near the amplitude of the tone. */
GST_START_TEST (test_fm_has_no_noise_at_a_gap)
{
  static const gsize gap_lengths[] = { 40, 700, 30000 };
  const Audio audio = { NULL, NULL, 5e3, 0, 48e3 };
  const gsize begin = 50003;
  g_autofree double complex *input = make_station ();

  for (guint i = 0; i < 4 * G_N_ELEMENTS (gap_lengths); i++) {
    /* The squelch fades in for 12 ms more. */
    gsize end = begin + gap_lengths[i / 4], margin = i & 1 ? 200 + 12 * AUDIO_RATE / 1000 : 200;
    g_autoptr (SignalStream) stream = signal_stream_new (
        i & 1 ? "iqdemod @ mode=nbfm squelch=-60" : "iqdemod @ mode=nbfm", RATE, TRUE);

    signal_stream_push (stream, input, begin);
    if (i & 2)
      signal_stream_push_gap (stream, end);
    stream->position = end;
    signal_stream_push (stream, input, LENGTH);
    signal_stream_pull (stream, TRUE);
    fail_unless_equals_uint64 (stream->output->len, LENGTH / DECIMATION);
    for (gsize m = 0; m < stream->output->len; m++) {
      double sample = creal (signal_stream_get (stream, m));
      gboolean is_missing = m * DECIMATION >= begin && m * DECIMATION < end;

      fail_unless_equals_int (isnan (sample) != 0, is_missing);
      if (!is_missing)
        g_assert_cmpfloat (fabs (sample), <, 1.2 * FM_DEVIATION / audio.deviation);
      if (m > end / DECIMATION + margin && m < stream->output->len - margin)
        g_assert_cmpfloat_with_epsilon (sample, get_ideal_audio (&audio, m), 5e-4);
    }
  }
}
GST_END_TEST

GST_START_TEST (test_fm_ignores_a_decimators_ringing_after_a_gap)
{
  const gsize begin = 50000, end = 80000;
  g_autoptr (SignalStream) stream =
      signal_stream_new ("gpufir @ decimation=5 ! iqdemod @ mode=nbfm", RATE, TRUE);
  g_autofree double complex *input = make_station ();

  signal_stream_push (stream, input, begin);
  stream->position = end;
  signal_stream_push (stream, input, LENGTH);
  for (gsize m = end / DECIMATION; m < end / DECIMATION + 1000; m++)
    g_assert_cmpfloat (cabs (signal_stream_get (stream, m)), <, 1.2 * FM_DEVIATION / 5e3);
}
GST_END_TEST

/* This channel filter uses FFTs, whose output for zeros is rounding noise until a block ends. */
GST_START_TEST (test_fm_of_zeros_is_silent)
{
  g_autoptr (SignalStream) stream =
      signal_stream_new ("iqdemod @ mode=nbfm audio-rate=240000", RATE, TRUE);
  g_autofree double complex *input = make_station ();
  const gsize begin = 50003;

  memset (input + begin, 0, (LENGTH - begin) * sizeof *input);
  signal_stream_push (stream, input, begin + 10000);
  for (gsize m = begin + 1000; m < stream->n_samples; m++)
    g_assert_cmpfloat (cabs (signal_stream_get (stream, m)), <, 1e-5);
}
GST_END_TEST

typedef struct {
  gboolean is_open;
  double time, frequency, level; /* in seconds, Hz and dBFS */
} Event;

/* Removes all messages from the bus, and returns those called @name. */
static GArray *
pop_events (GstHarness *h, const char *name, GstClockTimeDiff running_time_offset)
{
  GArray *events = g_array_new (FALSE, FALSE, sizeof (Event));
  GstBus *bus = GST_ELEMENT_BUS (h->element);

  for (GstMessage *message; (message = gst_bus_pop (bus)); gst_message_unref (message)) {
    guint64 timestamp = 0, running_time = 0;
    guint channel = 1;
    Event event;

    if (!gst_message_has_name (message, name))
      continue;
    fail_unless (gst_structure_get (gst_message_get_structure (message), "open", G_TYPE_BOOLEAN,
        &event.is_open, "channel", G_TYPE_UINT, &channel, "frequency", G_TYPE_DOUBLE,
        &event.frequency, "level", G_TYPE_DOUBLE, &event.level, "timestamp", G_TYPE_UINT64,
        &timestamp, "running-time", G_TYPE_UINT64, &running_time, NULL));
    fail_unless_equals_int (channel, 0);
    fail_unless_equals_uint64 (running_time, timestamp + running_time_offset);
    event.time = (double) timestamp / GST_SECOND;
    g_array_append_val (events, event);
  }
  return events;
}

static void
expect_events (GArray *events, const Event *expected, guint count)
{
  fail_unless_equals_int (events->len, count);
  for (guint i = 0; i < count; i++) {
    const Event *event = &g_array_index (events, Event, i);

    fail_unless_equals_int (event->is_open, expected[i].is_open);
    g_assert_cmpfloat_with_epsilon (event->time, expected[i].time, 0.004);
    g_assert_cmpfloat (event->frequency, ==, expected[i].frequency);
    if (!isnan (expected[i].level))
      g_assert_cmpfloat_with_epsilon (event->level, expected[i].level, 0.1);
  }
  g_array_unref (events);
}

/* A carrier at -20 dBFS from 0.1 to 0.4 s, and at -60 dBFS otherwise. */
static double complex *
make_transmission (void)
{
  double complex *signal = make_tone (1e-3, LENGTH);

  for (gsize n = 0; n < LENGTH; n++)
    signal[n] *= n >= RATE / 10 && n < 4 * RATE / 10 ? 0.1 : 0.001;
  return signal;
}

static void
push_retune (SignalStream *stream, double frequency)
{
  g_autoptr (GstCaps) caps =
      gst_caps_make_writable (gst_pad_get_current_caps (stream->harness->srcpad));

  gst_caps_set_simple (caps, "center-frequency", G_TYPE_DOUBLE, frequency, NULL);
  fail_unless (gst_harness_push_event (stream->harness, gst_event_new_caps (caps)));
}

/* The retune arrives before the element has output the end of the transmission. */
GST_START_TEST (test_squelch_messages_follow_changes_gaps_retunes_and_seeks)
{
  static const Event first[] = { { TRUE, 0.102, 1e6, -20 }, { FALSE, 0.298, 1e6, NAN },
    { TRUE, 0.353, 1e6, -20 }, { FALSE, 0.399, 1e6, -60 } };
  static const Event second[] = { { TRUE, 0.203, 2e6, -20 }, { FALSE, 0.298, 2e6, NAN } };
  g_autoptr (SignalStream) stream =
      signal_stream_new ("iqdemod @ name=e mode=nbfm squelch=-40 post-messages=true", RATE, TRUE);
  g_autofree double complex *input = make_transmission ();
  GstSegment segment;

  push_retune (stream, 1e6);
  signal_stream_push (stream, input, 15 * RATE / 100);
  set_element_property (stream->harness, "e", "mode", "am");
  signal_stream_push (stream, input, 30 * RATE / 100);
  stream->position = 35 * RATE / 100;
  signal_stream_push (stream, input, 405 * RATE / 1000);
  push_retune (stream, 2e6);
  signal_stream_push (stream, input, LENGTH);
  expect_events (pop_events (stream->harness, "iqdemod-squelch", 0), first, G_N_ELEMENTS (first));

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.time = 200 * GST_MSECOND;
  gst_harness_push_event (stream->harness, gst_event_new_flush_start ());
  gst_harness_push_event (stream->harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (stream->harness, gst_event_new_segment (&segment));
  g_array_set_size (stream->output, 0);
  stream->position = 20 * RATE / 100;
  signal_stream_push (stream, input, 30 * RATE / 100);
  signal_stream_pull (stream, TRUE);
  expect_events (pop_events (stream->harness, "iqdemod-squelch", -200 * GST_MSECOND), second,
      G_N_ELEMENTS (second));
}
GST_END_TEST

GST_START_TEST (test_level_messages_do_not_change_the_audio)
{
  static const Event expected[] = { { TRUE, 0, 0, -23.01 }, { TRUE, 0.2, 0, -20 } };
  g_autoptr (SignalStream) plain = signal_stream_new ("iqdemod @ mode=usb", RATE, TRUE);
  g_autoptr (SignalStream) stream =
      signal_stream_new ("iqdemod @ mode=usb post-messages=true interval=200000000", RATE, TRUE);
  g_autofree double complex *input = make_transmission (), *shift = make_tone (5e-3, LENGTH);

  for (gsize n = 0; n < LENGTH; n++)
    input[n] *= shift[n];
  signal_stream_push (plain, input, RATE / 2);
  signal_stream_push (stream, input, RATE / 2);
  for (gsize m = 0; m < stream->n_samples; m++)
    g_assert_cmpfloat (
        cabs (signal_stream_get (stream, m) - signal_stream_get (plain, m)), <, 1e-3);
  expect_events (
      pop_events (stream->harness, "iqdemod-level", 0), expected, G_N_ELEMENTS (expected));
  expect_events (pop_events (plain->harness, "iqdemod-level", 0), NULL, 0);
}
GST_END_TEST

/* The magnitudes around a gap must neither click nor disturb the measurement of the carrier. */
GST_START_TEST (test_am_has_no_overshoot_at_a_gap)
{
  static const gsize gap_lengths[] = { 3, 700, 50000 };
  const gsize begin = 50003;
  g_autofree double complex *input = make_station ();

  for (guint i = 0; i < G_N_ELEMENTS (gap_lengths); i++) {
    g_autoptr (SignalStream) stream = signal_stream_new ("iqdemod @ mode=am", RATE, TRUE);
    gsize end = begin + gap_lengths[i];

    signal_stream_push (stream, input, begin);
    stream->position = end;
    signal_stream_push (stream, input, LENGTH);
    signal_stream_pull (stream, TRUE);
    for (gsize m = 0; m < stream->output->len; m++) {
      double sample = creal (signal_stream_get (stream, m));

      fail_if (fabs (sample) > 1.02 * AM_DEPTH, "gap %u: %g at %zu", i, sample, m);
      if (m > end / DECIMATION + 1500 && m < stream->output->len - 1500)
        g_assert_cmpfloat_with_epsilon (
            sample, get_ideal_audio (&(Audio){ .am_depth = AM_DEPTH }, m), 5e-4);
    }
  }
}
GST_END_TEST

/* iqchannelizer may add 6 ms, for a total of 40. */
GST_START_TEST (test_every_mode_has_a_low_latency)
{
  static const char *const modes[] = { "wbfm stereo=true", "nbfm ctcss=100", "am", "sam", "usb",
    "cw", "mpx", "magnitude" };

  for (guint i = 0; i < G_N_ELEMENTS (modes); i++) {
    g_autofree char *launch = g_strconcat ("iqdemod @ mode=", modes[i], NULL);
    g_autoptr (SignalStream) stream = signal_stream_new (launch, RATE, TRUE);

    g_assert_cmpuint (gst_harness_query_latency (stream->harness), <=, 34 * GST_MSECOND);
  }
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_a_change_fades_between_aligned_outputs),
    TEST (test_200_mode_changes_per_second_are_smooth),
    TEST (test_fm_has_no_noise_at_a_gap),
    TEST (test_fm_ignores_a_decimators_ringing_after_a_gap),
    TEST (test_fm_of_zeros_is_silent),
    TEST (test_squelch_messages_follow_changes_gaps_retunes_and_seeks),
    TEST (test_level_messages_do_not_change_the_audio),
    TEST (test_am_has_no_overshoot_at_a_gap),
    TEST (test_every_mode_has_a_low_latency),
  };

  return run_tests ("iqdemod", tests, G_N_ELEMENTS (tests));
}
