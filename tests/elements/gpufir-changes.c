/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpufir while it plays: property changes and gaps against convolution in doubles. */
#include <gst/controller/controller.h>
#include <math.h>

#include "tests/elements/signals.h"

#define AUDIO_RATE 48000
/* At the audio rate: 10 ms, and the input between two changes at 200 per second. */
#define FADE_LENGTH 480
#define CHANGE_INTERVAL 240

typedef struct {
  const char *path;
  guint length;
  float *values;
} Taps;

static Taps short_taps = { "short.txt", 31 }, medium_taps = { "medium.txt", 3000 },
            long_taps = { "long.txt", 40000 }, other_long_taps = { "other-long.txt", 39000 },
            reverb_taps = { "reverb.txt", 96000 };

/* Noise with a power gain of about 1/3. */
static void
write_taps (Taps *taps)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (taps->length);
  g_autoptr (GString) text = g_string_new (NULL);

  taps->values = g_new (float, taps->length);
  for (guint k = 0; k < taps->length; k++) {
    taps->values[k] = (float) (g_rand_double_range (rand, -1, 1) / sqrt (taps->length));
    g_string_append_printf (text, "%.9g\n", taps->values[k]);
  }
  write_file (taps->path, text->str);
}

/* Its values are exact as floats. */
static double complex *
make_noise (gsize length, gboolean is_iq)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (length);
  double complex *noise = g_new (double complex, length);

  for (gsize n = 0; n < length; n++) {
    noise[n] = g_rand_int_range (rand, -4096, 4096) / 4096.0;
    noise[n] += is_iq ? I * g_rand_int_range (rand, -4096, 4096) / 4096.0 : 0;
  }
  return noise;
}

static double complex
convolve_at (const Taps *taps, const double complex *signal, gsize length, gsize index)
{
  double complex sum = 0;

  for (gsize k = index < length ? 0 : index - length + 1; k < taps->length && k <= index; k++)
    sum += taps->values[k] * signal[index - k];
  return sum;
}

static void
expect_sample (const SignalStream *stream, gsize index, double complex expected)
{
  double complex actual = signal_stream_get (stream, index);

  fail_unless (cabs (actual - expected) < 3e-6, "Sample %zu is %g%+gi, expected %g%+gi", index,
      creal (actual), cimag (actual), creal (expected), cimag (expected));
}

static void
expect_continuous_output (const SignalStream *stream, gsize n_samples)
{
  fail_unless_equals_uint64 (stream->n_samples, n_samples);
  fail_unless_equals_uint64 (stream->output->len, n_samples);
  fail_unless_equals_uint64 (stream->n_discontinuities, 0);
}

static double
get_fade_weight (gsize index, gsize start, gsize length)
{
  return CLAMP (((double) index - (double) start) / (double) length, 0, 1);
}

/* It passes through 0 at change 100, and also starts there if @starts_at_zero. */
static double
get_doppler_frequency (guint change, gboolean starts_at_zero)
{
  return change == 0 && starts_at_zero ? 0 : 37.25 * (100 - (double) change);
}

static void
bind_doppler_frequency (GstElement *element)
{
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();

  for (guint i = 0; i < 200; i++)
    gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source),
        5 * GST_MSECOND * i, get_doppler_frequency (i, TRUE));
  gst_object_add_control_binding (GST_OBJECT (element),
      gst_direct_control_binding_new_absolute (GST_OBJECT (element), "frequency", source));
}

GST_START_TEST (test_200_retunes_per_second_are_phase_continuous)
{
  /* An OpenCL driver on the CPU is slow, so it runs only the first and the last variant. */
  for (guint variant = 0; variant < 8; variant += is_opencl_backend () ? 7 : 1) {
    gboolean is_iq = (variant & 1) != 0, uses_binding = (variant & 2) != 0,
             fades = (variant & 4) != 0;
    g_autoptr (SignalStream) stream = signal_stream_new (
        "gpufir @ name=e taps=medium.txt decimation=3 frequency=1", AUDIO_RATE, is_iq);
    g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (stream->harness->element), "e");
    g_autofree double complex *input = make_noise (AUDIO_RATE, is_iq);
    g_autofree double complex *mixed = g_new (double complex, AUDIO_RATE);
    double cycles = 0;

    if (uses_binding)
      bind_doppler_frequency (element);
    for (guint i = 0; i < 200; i++) {
      double frequency = get_doppler_frequency (i, uses_binding);

      if (!uses_binding)
        g_object_set (element, "frequency", frequency, NULL);
      /* Another FFT layout gives the same samples, but is cross-faded during the retunes. */
      if (fades)
        g_object_set (element, "block-size", i % 2 ? 0 : 2048, NULL);
      for (gsize n = stream->position; n < stream->position + CHANGE_INTERVAL; n++) {
        mixed[n] = input[n] * cexp (-2 * G_PI * I * cycles);
        cycles += frequency / AUDIO_RATE;
      }
      signal_stream_push (stream, input, stream->position + CHANGE_INTERVAL);
    }
    signal_stream_pull (stream, TRUE);
    expect_caps (stream->harness, "application/x-iq,center-frequency=(double)-3687.75");
    expect_continuous_output (stream, (AUDIO_RATE + medium_taps.length + 1) / 3);
    for (gsize m = 0; m < stream->n_samples; m += 7)
      expect_sample (stream, m, convolve_at (&medium_taps, mixed, AUDIO_RATE, 3 * m));
  }
}
GST_END_TEST

GST_START_TEST (test_gain_ramps_at_once_without_a_new_plan)
{
  const gsize length = 12000, first_change = 6001, second_change = first_change + FADE_LENGTH / 2;
  g_autoptr (SignalStream) stream =
      signal_stream_new ("gpufir @ name=e taps=reverb.txt gain=0", AUDIO_RATE, FALSE);
  g_autofree double complex *input = make_noise (length, FALSE);

  signal_stream_push (stream, input, first_change);

  guint64 allocations = get_stat (stream->harness, "e", "allocations");
  set_element_property (stream->harness, "e", "gain", "2");
  signal_stream_push (stream, input, second_change);
  set_element_property (stream->harness, "e", "gain", "-3");
  signal_stream_push (stream, input, length);
  fail_unless_equals_uint64 (get_stat (stream->harness, "e", "allocations"), allocations);
  signal_stream_pull (stream, TRUE);
  expect_continuous_output (stream, length + reverb_taps.length - 1);
  for (gsize n = 0; n < length; n += 5) {
    double gain = n < second_change ? 2 * get_fade_weight (n, first_change, FADE_LENGTH)
                                    : 1 - 4 * get_fade_weight (n, second_change, FADE_LENGTH);

    expect_sample (stream, n, gain * convolve_at (&reverb_taps, input, length, n));
  }
}
GST_END_TEST

GST_START_TEST (test_taps_crossfade_between_both_exact_outputs)
{
  static const struct {
    const Taps *before, *after;
    guint decimation;
    gboolean is_iq;
    const char *block_size;
  } cases[] = {
    { &short_taps, &medium_taps, 1, FALSE, "0" },
    { &short_taps, &medium_taps, 4, TRUE, "1" },
    { &medium_taps, &short_taps, 3, TRUE, "0" },
    { &long_taps, &other_long_taps, 2, FALSE, "64" },
    { &long_taps, &long_taps, 1, TRUE, "8192" },
  };
  const gsize length = 90000, change = 70001;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    gsize decimation = cases[i].decimation, fade_start = (change + decimation - 1) / decimation;
    g_autofree char *launch = g_strdup_printf (
        "gpufir @ name=e taps=%s decimation=%u", cases[i].before->path, cases[i].decimation);
    g_autoptr (SignalStream) stream = signal_stream_new (launch, AUDIO_RATE, cases[i].is_iq);
    g_autofree double complex *input = make_noise (length, cases[i].is_iq);

    signal_stream_push (stream, input, change);
    set_element_property (stream->harness, "e", "taps", cases[i].after->path);
    set_element_property (stream->harness, "e", "block-size", cases[i].block_size);
    signal_stream_push (stream, input, length);
    signal_stream_pull (stream, TRUE);
    expect_continuous_output (stream, (length + cases[i].after->length - 2) / decimation + 1);
    for (gsize m = fade_start - 1500; m < stream->n_samples; m += m < fade_start + 600 ? 11 : 307) {
      double weight = get_fade_weight (m, fade_start, FADE_LENGTH / decimation);

      expect_sample (stream, m,
          (1 - weight) * convolve_at (cases[i].before, input, length, m * decimation) +
              weight * convolve_at (cases[i].after, input, length, m * decimation));
    }
  }
}
GST_END_TEST

static double
get_max_step (const SignalStream *stream, gsize first, gsize end)
{
  double max_step = 0;

  for (gsize n = first; n < end; n++)
    max_step =
        fmax (max_step, cabs (signal_stream_get (stream, n) - signal_stream_get (stream, n - 1)));
  return max_step;
}

/* The new filter is a delay by more than the history that the previous one has retained. */
GST_START_TEST (test_a_much_longer_filter_starts_without_a_click)
{
  const gsize length = 72000, change = 36000, delay = 20000;
  g_autoptr (SignalStream) stream = signal_stream_new ("gpufir @ name=e", AUDIO_RATE, TRUE);
  g_autofree double complex *input = make_tone (0.001, length);
  g_autoptr (GString) text = g_string_new (NULL);

  for (gsize k = 0; k <= delay; k++)
    g_string_append (text, k < delay ? "0\n" : "1\n");
  write_file ("delay.txt", text->str);
  signal_stream_push (stream, input, change);
  set_element_property (stream->harness, "e", "taps", "delay.txt");
  signal_stream_push (stream, input, length);
  signal_stream_pull (stream, TRUE);
  expect_continuous_output (stream, length + delay);
  g_assert_cmpfloat (get_max_step (stream, 1, length), <, 2 * G_PI * 0.001 + 1.0 / FADE_LENGTH);
  for (gsize n = change + delay; n < length + delay; n++)
    expect_sample (stream, n, input[n - delay]);
}
GST_END_TEST

GST_START_TEST (test_200_filter_changes_per_second_are_smooth_and_settle)
{
  static const char *const changes[][2] = { { "cutoff", "900" }, { "transition", "150" },
    { "attenuation", "100" }, { "cutoff", "5000" }, { "block-size", "32" }, { "transition", "0" },
    { "attenuation", "60" }, { "block-size", "0" }, { "cutoff", "2000" } };
  const gsize length = 60000, n_changes = 22 * G_N_ELEMENTS (changes);
  g_autoptr (SignalStream) stream =
      signal_stream_new ("gpufir @ name=e cutoff=2000", AUDIO_RATE, TRUE);
  g_autoptr (SignalStream) reference =
      signal_stream_new ("gpufir @ cutoff=2000 attenuation=60", AUDIO_RATE, TRUE);
  g_autofree double complex *input = make_tone (0.002, length);
  guint64 allocations = 0;

  signal_stream_push (stream, input, 4800);
  for (gsize i = 0; i < n_changes; i++) {
    const char *const *change = changes[i % G_N_ELEMENTS (changes)];

    set_element_property (stream->harness, "e", change[0], change[1]);
    signal_stream_push (stream, input, stream->position + CHANGE_INTERVAL);
    if (i == n_changes / 2)
      allocations = get_stat (stream->harness, "e", "allocations");
  }
  /* Buffers are recycled. On OpenCL, the counter also includes the tables of each FFT plan. */
  if (!is_opencl_backend ())
    g_assert_cmpuint (get_stat (stream->harness, "e", "allocations"), <=, allocations + 8);
  signal_stream_push (stream, input, length);
  signal_stream_push (reference, input, length);
  signal_stream_pull (stream, TRUE);
  signal_stream_pull (reference, TRUE);
  expect_continuous_output (stream, reference->n_samples);
  /* The last samples have the response to the tone's end. */
  g_assert_cmpfloat (
      get_max_step (stream, 4000, length - 200), <, 2 * G_PI * 0.002 + 2.0 / FADE_LENGTH);
  for (gsize n = length - 3000; n < stream->n_samples; n++)
    expect_sample (stream, n, signal_stream_get (reference, n));
}
GST_END_TEST

/* The lengths of the filters differ, and some exceed the history that their predecessor retains. */
GST_START_TEST (test_a_cutoff_sweep_preserves_a_passband_tone)
{
  static const char *const cutoffs[] = { "6000", "700", "3000", "25", "2500", "30", "20", "900" };
  const gsize length = 110000, margin = 18000;
  g_autoptr (SignalStream) stream =
      signal_stream_new ("gpufir @ name=e cutoff=2000", AUDIO_RATE, TRUE);
  g_autofree double complex *input = make_tone (10.0 / AUDIO_RATE, length);

  for (guint i = 0; i < G_N_ELEMENTS (cutoffs); i++) {
    signal_stream_push (stream, input, margin + (gsize) 9001 * i);
    set_element_property (stream->harness, "e", "cutoff", cutoffs[i]);
  }
  signal_stream_push (stream, input, length);
  signal_stream_pull (stream, TRUE);
  expect_continuous_output (stream, length);
  for (gsize n = margin - 1000; n < length - margin; n++)
    g_assert_cmpfloat (cabs (signal_stream_get (stream, n) - input[n]), <, 2e-4);
}
GST_END_TEST

/* A cutoff above half the output rate needs a single stage, and the narrow transitions need
 * several. The input follows the mixer, so any error in its phase or in the time of a retune is
 * visible. */
GST_START_TEST (test_retunes_and_fades_between_staged_and_single_filters)
{
  static const double filters[][2] = { { 600, 300 }, { 400, 50 }, { 300, 40 }, { 500, 200 },
    { 350, 40 } };
  const gsize decimation = 50, n_changes = 320, length = n_changes * (CHANGE_INTERVAL + 1),
              margin = 80;
  const double tone = 2 * G_PI * 30 / AUDIO_RATE;
  g_autoptr (SignalStream) stream = signal_stream_new (
      "gpufir @ name=e decimation=50 cutoff=350 transition=40", AUDIO_RATE, TRUE);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (stream->harness->element), "e");
  g_autofree double complex *input = g_new (double complex, length);
  double angle = 0;

  for (guint i = 0; i < n_changes; i++) {
    const double *filter = filters[(i + 205) / 45 % G_N_ELEMENTS (filters)];
    double frequency = 2 * get_doppler_frequency (i, FALSE);
    gsize end = stream->position + CHANGE_INTERVAL + 1;

    g_object_set (
        element, "frequency", frequency, "cutoff", filter[0], "transition", filter[1], NULL);
    for (gsize n = stream->position; n < end; n++) {
      input[n] = cexp (I * angle);
      angle += tone + 2 * G_PI * frequency / AUDIO_RATE;
    }
    signal_stream_push (stream, input, end);
  }
  signal_stream_pull (stream, TRUE);
  expect_continuous_output (stream, (length + decimation - 1) / decimation);
  for (gsize m = margin; m < stream->n_samples - margin; m++)
    g_assert_cmpfloat (
        cabs (signal_stream_get (stream, m) - cexp (I * tone * (double) (m * decimation))), <,
        2e-4);
}
GST_END_TEST

GST_START_TEST (test_a_change_of_alignment_crossfades)
{
  const gsize length = 20000, change = 9001, decimation = 4, fade_start = change / decimation + 1;

  for (guint to_same = 0; to_same < 2; to_same++) {
    g_autoptr (SignalStream) stream =
        signal_stream_new ("gpufir @ name=e taps=medium.txt decimation=4", AUDIO_RATE, FALSE);
    g_autofree double complex *input = make_noise (length, FALSE);

    set_element_property (stream->harness, "e", "alignment", to_same ? "full" : "same");
    signal_stream_push (stream, input, change);
    set_element_property (stream->harness, "e", "alignment", to_same ? "same" : "full");
    signal_stream_push (stream, input, length);
    signal_stream_pull (stream, TRUE);
    expect_continuous_output (stream, (length + (to_same ? 0 : medium_taps.length)) / decimation);
    for (gsize m = 0; m < stream->n_samples; m += 7) {
      double weight = get_fade_weight (m, fade_start, FADE_LENGTH / decimation);
      double complex full = convolve_at (&medium_taps, input, length, m * decimation),
                     same = convolve_at (&medium_taps, input, length,
                         m * decimation + (medium_taps.length - 1) / 2);

      expect_sample (stream, m, full + (to_same ? weight : 1 - weight) * (same - full));
    }
  }
}
GST_END_TEST

/* Lost samples give no output. In a GAP event, the filter's tail is output. */
GST_START_TEST (test_missing_samples_are_zeros)
{
  static const gsize gap_lengths[] = { 2, 1001, 3500, 20000 };
  const gsize length = 36000, begin = 7001;

  for (guint i = 0; i < 4 * G_N_ELEMENTS (gap_lengths); i += is_opencl_backend () ? 5 : 1) {
    gboolean is_event = (i & 1) != 0, fades = (i & 2) != 0;
    gsize end = begin + gap_lengths[i / 4];
    gsize first_dropped = begin + (is_event ? medium_taps.length - 1 : 0);
    g_autoptr (SignalStream) stream = signal_stream_new (
        "gpufir @ name=e taps=medium.txt frequency=1000 decimation=2", AUDIO_RATE, TRUE);
    g_autofree double complex *input = make_noise (length, TRUE);
    g_autofree double complex *mixed = make_tone (-1000.0 / AUDIO_RATE, length);

    for (gsize n = 0; n < length; n++)
      mixed[n] *= n < begin || n >= end ? input[n] : 0;
    signal_stream_push (stream, input, begin - 10);
    if (fades)
      set_element_property (stream->harness, "e", "block-size", "4096");
    signal_stream_push (stream, input, begin);
    if (is_event)
      signal_stream_push_gap (stream, end);
    stream->position = end;
    signal_stream_push (stream, input, length);
    signal_stream_pull (stream, TRUE);
    fail_unless_equals_uint64 (stream->output->len, (length + medium_taps.length) / 2);
    for (gsize m = 0; m < stream->output->len; m++) {
      gboolean is_dropped = 2 * m >= first_dropped && 2 * m < end;

      fail_unless_equals_int (isnan (creal (signal_stream_get (stream, m))) != 0, is_dropped);
      if (!is_dropped && m % 13 == 0)
        expect_sample (stream, m, convolve_at (&medium_taps, mixed, length, 2 * m));
    }
  }
}
GST_END_TEST

GST_START_TEST (test_the_tail_extends_the_segment)
{
  const gsize length = 4800;
  g_autoptr (SignalStream) stream = signal_stream_new ("gpufir @ taps=long.txt", AUDIO_RATE, FALSE);
  g_autofree double complex *input = make_noise (length, FALSE);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.stop = 100 * GST_MSECOND;
  gst_harness_push_event (stream->harness, gst_event_new_segment (&segment));
  signal_stream_push (stream, input, length);
  signal_stream_pull (stream, TRUE);
  expect_continuous_output (stream, length + long_taps.length - 1);

  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (stream->harness->sinkpad, GST_EVENT_SEGMENT, 0);
  gst_event_copy_segment (event, &segment);
  g_assert_cmpuint (segment.stop, >=, stream->n_samples * GST_SECOND / AUDIO_RATE);
}
GST_END_TEST

GST_START_TEST (test_a_flush_applies_the_last_change_without_a_fade)
{
  const gsize length = 4000;
  g_autoptr (SignalStream) stream =
      signal_stream_new ("gpufir @ name=e taps=long.txt", AUDIO_RATE, FALSE);
  g_autofree double complex *input = make_noise (length, FALSE);
  GstSegment segment;

  signal_stream_push (stream, input, 100);
  set_element_property (stream->harness, "e", "taps", "medium.txt");
  signal_stream_push (stream, input, 110);
  set_element_property (stream->harness, "e", "taps", "short.txt");
  set_element_property (stream->harness, "e", "gain", "2");
  signal_stream_push (stream, input, 120);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (stream->harness, gst_event_new_flush_start ());
  gst_harness_push_event (stream->harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (stream->harness, gst_event_new_segment (&segment));
  stream->position = 0;
  signal_stream_push (stream, input, length);
  for (gsize n = 0; n < length; n++)
    expect_sample (stream, n, 2 * convolve_at (&short_taps, input, length, n));
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_200_retunes_per_second_are_phase_continuous),
    TEST (test_gain_ramps_at_once_without_a_new_plan),
    TEST (test_taps_crossfade_between_both_exact_outputs),
    TEST (test_a_much_longer_filter_starts_without_a_click),
    TEST (test_200_filter_changes_per_second_are_smooth_and_settle),
    TEST (test_a_cutoff_sweep_preserves_a_passband_tone),
    TEST (test_retunes_and_fades_between_staged_and_single_filters),
    TEST (test_a_change_of_alignment_crossfades),
    TEST (test_missing_samples_are_zeros),
    TEST (test_the_tail_extends_the_segment),
    TEST (test_a_flush_applies_the_last_change_without_a_fade),
  };
  Taps *all_taps[] = { &short_taps, &medium_taps, &long_taps, &other_long_taps, &reverb_taps };
  char *directory = enter_temporary_directory ();

  for (guint i = 0; i < G_N_ELEMENTS (all_taps); i++)
    write_taps (all_taps[i]);

  int status = run_tests ("gpufir-changes", tests, G_N_ELEMENTS (tests));
  for (guint i = 0; i < G_N_ELEMENTS (all_taps); i++)
    g_free (all_taps[i]->values);
  remove_directory (directory);
  return status;
}
