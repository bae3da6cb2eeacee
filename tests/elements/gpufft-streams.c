/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpufft across gaps, retunes and property changes. The references are computed with FFTW. */
#include <math.h>

#include "tests/elements/common.h"
#include "tests/support/reference-fft.h"

#define SIZE 16
#define LENGTH 600
#define FRAME_SIZE (SIZE * sizeof (float))
#define IQ_CAPS "application/x-iq,format=CF32,rate=1000.0"
#define ARRAY_CAPS "application/x-array,format=CF32,width=16,item-rate=1000.0"
#define HANN_POWER "gpufft @ name=f size=16 window=hann output=power "

static const AccelFftDesc hann_power = { SIZE, .format = ACCEL_FORMAT_CF32,
  .window = { ACCEL_WINDOW_HANN, 0 }, .output = ACCEL_FFT_POWER };

/* LENGTH input frames of up to SIZE samples. */
static float *
make_samples (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  return support_make_noise (rand, ACCEL_FORMAT_CF32, (gsize) LENGTH * SIZE);
}

/* Pushes input frames @begin to @end - 1, of @width samples each, @delay frames late. */
static void
push_delayed (
    GstHarness *h, const float *samples, gsize width, gsize begin, gsize end, guint64 delay)
{
  GstBuffer *buffer =
      make_buffer (samples + 2 * width * begin, 2 * width * (end - begin) * sizeof (float));

  GST_BUFFER_PTS (buffer) = (begin + delay) * GST_MSECOND;
  GST_BUFFER_OFFSET (buffer) = begin + delay;
  GST_BUFFER_OFFSET_END (buffer) = end + delay;
  /* Only the offsets of a signal count samples. A DISCONT without a jump in time has no effect. */
  if (width > 1)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  push_ok (h, buffer);
}

static void
push_range (GstHarness *h, const float *samples, gsize begin, gsize end)
{
  push_delayed (h, samples, 1, begin, end, 0);
}

/* Adds @weight times the output of @desc for the frame at sample @start to @sums. */
static void
add_reference (double *sums, const AccelFftDesc *desc, gboolean detrend, const float *samples,
    gsize start, double weight)
{
  gsize length = (gsize) LENGTH * SIZE, n_values = 0;
  AccelFrames frames = { { accel_host_span (samples, 8 * length), length, 0 }, (gint64) start, 1,
    1 };
  g_autofree double *values = reference_fft (desc, detrend, &frames, &n_values);

  for (gsize k = 0; k < SIZE; k++)
    sums[k] += weight * values[k];
}

static void
expect_frame (GstBuffer *buffer, gsize index, const AccelFftDesc *desc, const double *expected)
{
  float actual[SIZE];

  g_assert_nonnull (buffer);
  g_assert_cmpuint (
      gst_buffer_extract (buffer, index * FRAME_SIZE, actual, FRAME_SIZE), ==, FRAME_SIZE);
  g_assert_cmpfloat (reference_fft_measure_error (desc, actual, expected, SIZE), <, 4e-6);
}

typedef struct {
  gsize hop, average; /* a hop of 0 stands for array input */
  AccelFftAverageMode mode;
  gsize gap_begin, gap_end;
} GapCase;

/* The average of frames @first to @last: of the complete ones, or else of those with any sample. */
static void
compute_average (const GapCase *c, const float *samples, gsize first, gsize last, double *average)
{
  gsize hop = MAX (c->hop, 1), length = c->hop ? SIZE : 1, count = 0;

  for (guint pass = 0; pass < 2 && count == 0; pass++) {
    for (gsize start = first * hop; start <= last * hop; start += hop) {
      gboolean is_complete = start + length <= c->gap_begin || start >= c->gap_end;
      gboolean is_empty = start >= c->gap_begin && start + length <= c->gap_end;
      double power[SIZE] = { 0 };

      if (pass == 0 ? !is_complete : is_empty)
        continue;
      add_reference (power, &hann_power, FALSE, samples, start * (SIZE / length), 1);
      count++;

      gsize divisor = c->mode == ACCEL_FFT_AVERAGE_EXPONENTIAL && count > 1 ? c->average : count;
      for (gsize k = 0; k < SIZE; k++)
        average[k] = c->mode == ACCEL_FFT_AVERAGE_MAX
            ? MAX (average[k], power[k])
            : average[k] + (power[k] - average[k]) / (double) divisor;
    }
  }
}

/* The gap is lengthened by @delay, a multiple of every group's stride. */
static void
check_gap (const GapCase *c, gboolean use_event, guint64 delay)
{
  static const char *const modes[] = { "mean", "max", "exponential" };
  gsize hop = MAX (c->hop, 1), length = c->hop ? SIZE : 1, width = SIZE / length;
  gsize n_frames = 360 / hop, end = (n_frames - 1) * hop + length, next = 0;
  gboolean is_exponential = c->mode == ACCEL_FFT_AVERAGE_EXPONENTIAL;
  gsize group = is_exponential ? 1 : c->average ? c->average : n_frames;
  g_autofree char *launch = g_strdup_printf (
      HANN_POWER "hop=%zu average=%zu average-mode=%s", c->hop, c->average, modes[c->mode]);
  g_autoptr (GstHarness) h = harness_new (launch, c->hop ? IQ_CAPS : ARRAY_CAPS);
  g_autofree float *samples = make_samples ();

  GST_INFO ("%s with a gap from %zu to %zu", launch, c->gap_begin, c->gap_end);
  push_delayed (h, samples, width, 0, c->gap_begin, 0);
  if (use_event)
    gst_harness_push_event (h,
        gst_event_new_gap (
            c->gap_begin * GST_MSECOND, (c->gap_end + delay - c->gap_begin) * GST_MSECOND));
  push_delayed (h, samples, width, c->gap_end, c->gap_end + 3, delay);
  push_delayed (h, samples, width, c->gap_end + 3, end, delay);
  gst_harness_push_event (h, gst_event_new_eos ());
  memset (samples + 2 * width * c->gap_begin, 0, 8 * width * (c->gap_end - c->gap_begin));

  g_autoptr (GstBuffer) buffer = NULL;
  for (gsize first = 0; first < n_frames; first += group) {
    gsize start = first * hop, last = MIN (first + group, n_frames) - 1;
    double expected[SIZE] = { 0 };

    if (start >= c->gap_begin && last * hop + length <= c->gap_end)
      continue;
    if (!buffer || next * FRAME_SIZE == gst_buffer_get_size (buffer)) {
      gst_clear_buffer (&buffer);
      buffer = gst_harness_try_pull (h);
      next = 0;
    }
    compute_average (c, samples, is_exponential ? 0 : first, last, expected);
    expect_frame (buffer, next, &hann_power, expected);
    g_assert_cmpuint (GST_BUFFER_PTS (buffer) / GST_MSECOND + next++ * group * hop, ==,
        start + (start >= c->gap_begin ? delay : 0));
  }
  g_assert_cmpuint (gst_buffer_get_size (buffer), ==, next * FRAME_SIZE);
  g_assert_cmpuint (gst_harness_buffers_in_queue (h), ==, 0);
}

GST_START_TEST (test_frames_and_groups_continue_across_gaps)
{
  static const gsize hops[] = { 0, 6, 20 }, gaps[][2] = { { 3, 5 }, { 50, 53 }, { 45, 250 } };
  static const GapCase averages[] = { { .average = 1 }, { .average = 2 }, { .average = 0 },
    { .average = 3, .mode = ACCEL_FFT_AVERAGE_MAX },
    { .average = 4, .mode = ACCEL_FFT_AVERAGE_EXPONENTIAL } };

  for (guint i = 0; i < G_N_ELEMENTS (averages) * G_N_ELEMENTS (hops) * G_N_ELEMENTS (gaps); i++) {
    GapCase c = averages[i / 9];

    c.hop = hops[i / 3 % 3];
    c.gap_begin = gaps[i % 3][0];
    c.gap_end = gaps[i % 3][1];
    /* Processing the 36 billion missing samples would exceed the timeout. */
    for (gboolean use_event = 0; use_event < 2; use_event++)
      check_gap (&c, use_event, i % 3 == 2 ? 36000000000 : 0);
  }
}
GST_END_TEST

/* An upstream element flags the arrays that it computed from missing samples. */
GST_START_TEST (test_average_omits_corrupted_arrays)
{
  static const gboolean is_corrupted[] = { TRUE, FALSE, FALSE, TRUE, TRUE, TRUE };
  static const double weights[] = { 0, 1, 1, 0, 0.5, 0.5 };
  g_autoptr (GstHarness) h = harness_new (HANN_POWER "average=2", ARRAY_CAPS);
  g_autofree float *samples = make_samples ();
  double expected[3][SIZE] = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (weights); i++) {
    GstBuffer *buffer = make_buffer (samples + 2 * i * SIZE, 2 * FRAME_SIZE);

    GST_BUFFER_FLAG_SET (buffer, is_corrupted[i] ? GST_BUFFER_FLAG_CORRUPTED : 0);
    push_ok (h, buffer);
    add_reference (expected[i / 2], &hann_power, FALSE, samples, i * SIZE, weights[i]);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (expected); i++) {
    g_autoptr (GstBuffer) buffer = gst_harness_try_pull (h);

    expect_frame (buffer, 0, &hann_power, expected[i]);
  }
}
GST_END_TEST

/* A tone at a bin center is constant in that bin only if the phase follows the sample position. */
GST_START_TEST (test_filter_bank_keeps_its_phase)
{
  g_autoptr (GstHarness) h =
      harness_new ("gpufft @ name=f size=16 hop=5 taps-per-bin=2 norm=none", IQ_CAPS);
  float samples[2 * LENGTH];
  gsize n_checked = 0;

  for (gsize n = 0; n < LENGTH; n++) {
    samples[2 * n] = (float) cos (2 * G_PI * 3 * (double) n / SIZE);
    samples[2 * n + 1] = (float) sin (2 * G_PI * 3 * (double) n / SIZE);
  }
  push_range (h, samples, 0, 100);
  push_range (h, samples, 307, 400);
  set_element_property (h, "f", "window", "hamming");
  push_range (h, samples, 400, 502);
  while (gst_harness_buffers_in_queue (h) > 0) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);
    float bins[SIZE][2];

    for (gsize offset = 0; !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_CORRUPTED) &&
         offset < gst_buffer_get_size (buffer);
         offset += sizeof bins, n_checked++) {
      gst_buffer_extract (buffer, offset, bins, sizeof bins);
      g_assert_cmpfloat (fabsf (atan2f (bins[3][1], bins[3][0])), <, 1e-5);
    }
  }
  g_assert_cmpuint (n_checked, ==, 14 + 33);
}
GST_END_TEST

/* The frame that straddles a change has the new settings and the new caps. */
GST_START_TEST (test_changes_keep_the_frames)
{
  static const char *const changes[][3] = { { "window", "kaiser", "window=kaiser" },
    { "kaiser-beta", "3", "kaiser-beta=3.0" }, { "output", "db", "quantity=db" },
    { "scaling", "density", "scaling=density" }, { "shift", "true", "shift=true" },
    { "detrend", "true", "size=16" }, { "average-mode", "max", "size=16" } };
  g_autoptr (GstHarness) h = harness_new (HANN_POWER "hop=10", IQ_CAPS);
  g_autofree float *samples = make_samples ();

  push_range (h, samples, 0, 9);
  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++) {
    AccelFftDesc desc = { SIZE, .shift = i >= 4, .format = ACCEL_FORMAT_CF32,
      .window = { ACCEL_WINDOW_KAISER, i >= 1 ? 3 : 8.6 },
      .output = i >= 2 ? ACCEL_FFT_DB : ACCEL_FFT_POWER, .scaling = i >= 3, .rate = 1000 };
    g_autofree char *caps = g_strconcat ("application/x-array,", changes[i][2], NULL);
    double expected[SIZE] = { 0 };

    set_element_property (h, "f", changes[i][0], changes[i][1]);
    push_range (h, samples, 9 + 10 * i, 19 + 10 * i);
    expect_caps (h, caps);
    g_assert_cmpuint (gst_harness_buffers_in_queue (h), ==, 1);

    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);
    add_reference (expected, &desc, i >= 5, samples, 10 * i, 1);
    expect_frame (buffer, 0, &desc, expected);
    g_assert_cmpuint (GST_BUFFER_OFFSET (buffer), ==, 10 * i);
    g_assert_true (i == 0 || !GST_BUFFER_IS_DISCONT (buffer));
  }
}
GST_END_TEST

/* An average continues if its bins keep their meaning, and otherwise restarts within its group. */
GST_START_TEST (test_changes_keep_the_groups)
{
  g_autoptr (GstHarness) h = harness_new (HANN_POWER "average=3", IQ_CAPS);
  g_autofree float *samples = make_samples ();
  AccelFftDesc desc = hann_power;
  double expected[2][SIZE] = { 0 };

  push_range (h, samples, 0, 20);
  set_element_property (h, "f", "window", "hamming");
  push_range (h, samples, 20, 70);
  set_element_property (h, "f", "shift", "true");
  push_range (h, samples, 70, 96);
  for (gsize frame = 0; frame < 6; frame++) {
    desc.window.shape = frame >= 1 ? ACCEL_WINDOW_HAMMING : ACCEL_WINDOW_HANN;
    desc.shift = frame >= 4;
    add_reference (expected[frame / 3], &desc, FALSE, samples, frame * SIZE,
        frame < 3 ? 1 / 3.0 : desc.shift / 2.0);
  }
  g_assert_cmpuint (gst_harness_buffers_in_queue (h), ==, 2);
  for (gsize i = 0; i < 2; i++) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);

    expect_frame (buffer, 0, &desc, expected[i]);
  }
}
GST_END_TEST

GST_START_TEST (test_invalid_change_is_one_warning)
{
  g_autoptr (GstHarness) h = harness_new (HANN_POWER "average=2", IQ_CAPS);
  g_autofree float *samples = make_samples ();
  double expected[SIZE] = { 0 };

  push_range (h, samples, 0, 20);
  set_element_property (h, "f", "output", "complex");
  push_range (h, samples, 20, 25);
  push_range (h, samples, 25, 32);
  expect_message (h, GST_MESSAGE_WARNING, "average=2");
  g_assert_null (
      gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), GST_MESSAGE_WARNING | GST_MESSAGE_ERROR));

  g_autoptr (GstBuffer) buffer = gst_harness_try_pull (h);
  add_reference (expected, &hann_power, FALSE, samples, 0, 0.5);
  add_reference (expected, &hann_power, FALSE, samples, SIZE, 0.5);
  expect_frame (buffer, 0, &hann_power, expected);
}
GST_END_TEST

/* The retune is at sample 40. It leaves the frame grid as it is, but closes an average. */
GST_START_TEST (test_retune)
{
  static const struct {
    const char *launch;
    gsize n_outputs, starts[5], n_frames[5];
  } cases[] = {
    { HANN_POWER, 5, { 0, 16, 32, 48, 64 }, { 1, 1, 1, 1, 1 } },
    { HANN_POWER "average=4", 2, { 0, 40 }, { 2, 2 } },
    { HANN_POWER "average=0", 2, { 0, 40 }, { 2, 2 } },
  };
  g_autofree float *samples = make_samples ();
  g_autoptr (GstCaps) caps = gst_caps_from_string (IQ_CAPS ",center-frequency=500.0");

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) h = harness_new (cases[i].launch, IQ_CAPS);

    push_range (h, samples, 0, 40);
    gst_harness_push_event (h, gst_event_new_caps (caps));
    push_range (h, samples, 40, 80);

    g_autoptr (GByteArray) bytes = pull_until_eos (h);
    g_autoptr (GstBuffer) buffer = make_buffer (bytes->data, bytes->len);
    expect_caps (h, "application/x-array,x-start=500.0");
    g_assert_cmpuint (bytes->len, ==, cases[i].n_outputs * FRAME_SIZE);
    for (gsize n = 0; n < cases[i].n_outputs; n++) {
      double expected[SIZE] = { 0 };

      for (gsize frame = 0; frame < cases[i].n_frames[n]; frame++)
        add_reference (expected, &hann_power, FALSE, samples, cases[i].starts[n] + frame * SIZE,
            1 / (double) cases[i].n_frames[n]);
      expect_frame (buffer, n, &hann_power, expected);
    }
  }
}
GST_END_TEST

/* Every sample comes back at its own offset, whatever changes. Those in the gap are zero. */
GST_START_TEST (test_round_trip_across_changes_and_a_gap)
{
  static const char *const changes[][2] = { { "window", "rectangular" }, { "norm", "ortho" },
    { "window", "blackman" }, { "shift", "true" }, { "window", "hann" }, { "shift", "false" } };
  const gsize step = 7, gap_begin = 30 * step, gap_end = 50 * step, length = 70 * step;
  g_autoptr (GstHarness) h =
      harness_new ("gpufft @ name=f size=16 hop=4 ! gpufft @ direction=inverse", IQ_CAPS);
  g_autofree float *samples = make_samples ();
  float actual[2 * LENGTH] = { 0 };
  guint64 end = 0;

  memset (samples + 2 * gap_begin, 0, 8 * (gap_end - gap_begin));
  for (gsize begin = 0; begin < length; begin += step) {
    const char *const *change = changes[begin / step % G_N_ELEMENTS (changes)];

    if (begin >= gap_begin && begin < gap_end)
      continue;
    set_element_property (h, "f", change[0], change[1]);
    push_range (h, samples, begin, begin + step);
  }
  gst_harness_push_event (h, gst_event_new_eos ());
  while (gst_harness_buffers_in_queue (h) > 0) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);
    guint64 offset = GST_BUFFER_OFFSET (buffer);

    g_assert_true (offset == end || (end >= gap_begin && offset > end && offset <= gap_end));
    g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, offset * GST_MSECOND);
    end = offset + gst_buffer_get_size (buffer) / 8;
    g_assert_cmpuint (end, <=, length);
    gst_buffer_extract (buffer, 0, actual + 2 * offset, 8 * (end - offset));
  }
  g_assert_cmpuint (end, ==, length);
  for (gsize i = 0; i < 2 * length; i++)
    g_assert_cmpfloat_with_epsilon (actual[i], samples[i], 2e-6);
}
GST_END_TEST

GST_START_TEST (test_caps_are_transformed)
{
  static const char *const cases[][3] = {
    { "audiotestsrc", "audio/x-raw,rate=8000,channels=2", "audio/x-raw,rate=8000,channels=2" },
    { "audiotestsrc", "audio/x-raw,rate=[8000,16000]", "audio/x-raw,rate=16000" },
    { "audiotestsrc", "audio/x-raw,rate={8000,12000}", "audio/x-raw,rate=12000" },
    { "videotestsrc", "video/x-raw,width=16,height=16,framerate=30000/1001",
        "video/x-raw,framerate=30000/1001" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *launch =
        g_strdup_printf ("%s num-buffers=2 ! gpufft backend=cpu ! gpufft backend=cpu "
                         "direction=inverse ! capsfilter caps=\"%s\"",
            cases[i][0], cases[i][1]);
    g_autoptr (GstHarness) h = gst_harness_new_parse (launch);

    gst_harness_play (h);

    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);
    g_assert_nonnull (buffer);
    expect_caps (h, cases[i][2]);
  }
}
GST_END_TEST

GST_START_TEST (test_spectrum_of_video_drops_regions)
{
  g_autoptr (GstHarness) h =
      harness_new ("gpufft @", "video/x-raw,format=GRAY8,width=16,height=16,framerate=25/1");
  GstBuffer *input = make_zero_buffer (256);

  gst_buffer_add_video_region_of_interest_meta (input, "face", 1, 2, 3, 4);
  push_ok (h, input);

  g_autoptr (GstBuffer) output = gst_harness_pull (h);
  g_assert_null (gst_buffer_get_video_region_of_interest_meta (output));
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_frames_and_groups_continue_across_gaps),
    TEST (test_average_omits_corrupted_arrays),
    TEST (test_filter_bank_keeps_its_phase),
    TEST (test_changes_keep_the_frames),
    TEST (test_changes_keep_the_groups),
    TEST (test_invalid_change_is_one_warning),
    TEST (test_retune),
    TEST (test_round_trip_across_changes_and_a_gap),
    TEST (test_caps_are_transformed),
    TEST (test_spectrum_of_video_drops_regions),
  };

  return run_tests ("gpufft-streams", tests, G_N_ELEMENTS (tests));
}
