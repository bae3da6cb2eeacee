/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters, in each of their layouts and in blocks of any length, against sums in doubles. */
#include <complex.h>
#include <math.h>

#include "tests/support/support.h"

#define CHECKED_OUTPUTS 300

static AccelDevice *device;
static AccelClient *client;

static double complex
get_sample (const AccelFirDesc *desc, gconstpointer data, gsize index)
{
  if (accel_format_info (desc->format)->parts == 1)
    return support_decode (desc->format, data, index);
  return support_decode (desc->format, data, 2 * index) +
      I * support_decode (desc->format, data, 2 * index + 1);
}

/* Returns all the outputs for @length samples and enough zeros to give @n_expected. */
static float *
run_filter (AccelFir *plan, const AccelFirDesc *desc, gconstpointer data, gsize length,
    gsize n_expected, gsize frame_size, GRand *rand)
{
  gsize bytes = accel_format_info (desc->format)->bytes, step = desc->sample_stride * bytes,
        n_written = 0;
  g_autoptr (AccelBuffer) input =
      support_buffer_new (client, data, length * desc->channels * bytes);
  g_autoptr (AccelBuffer) output = support_buffer_new (
      client, NULL, (n_expected + desc->max_block + support_limit_length (100000)) * frame_size);

  for (gsize n_read = 0; n_written < n_expected || n_read < length;) {
    gsize chunk_length = RANDOM_INDEX (support_limit_length (RANDOM_INDEX (3) ? 40000 : 20));
    AccelSignal signal = { .length = chunk_length,
      .channel_stride = desc->sample_stride == 1 ? length : 1 };

    if (n_read < length) {
      signal.span = accel_span_from (accel_buffer_span (input), n_read * step);
      signal.length = MIN (chunk_length, length - n_read);
    }

    gsize count = accel_fir_count (plan, signal.length);
    ASSERT_OK (accel_fir_run (plan, &signal,
        accel_span_slice (accel_buffer_span (output), n_written * frame_size, count * frame_size),
        &error));
    n_written += count;
    n_read += signal.length;
    g_assert_cmpuint (n_written * desc->decimation + MAX (desc->max_block, 1), >, n_read);
  }
  return support_buffer_read (output);
}

/* The frequency and the rate are integers, so the phase is exact at any @position. */
static void
check_plan (AccelFir *plan, const AccelFirDesc *desc, guint64 position, GRand *rand)
{
  gsize length = 1 + RANDOM_INDEX (support_limit_length (RANDOM_INDEX (4) ? 100000 : 50)),
        n_expected = (length + desc->length - 2) / desc->decimation + 1;
  g_autofree gpointer data = support_make_noise (rand, desc->format, length * desc->channels);
  g_autofree double complex *mixed = g_new (double complex, length * desc->channels);
  AccelFirOutput out = { 0 };
  double error_energy = 0, signal_energy = 0;

  ASSERT_OK (accel_fir_describe (desc, &out, &error));
  for (gsize i = 0; i < length * desc->channels; i++) {
    gsize n = i % length, channel = i / length;
    double cycles = (double) ((position + n) % (guint64) desc->rate) * desc->frequency / desc->rate;

    mixed[i] =
        get_sample (desc, data, desc->sample_stride == 1 ? i : n * desc->channels + channel) *
        cexp (-2 * G_PI * I * cycles);
  }
  accel_fir_reset (plan, position);

  gsize components = accel_format_info (out.format)->parts;
  g_autofree float *actual = run_filter (
      plan, desc, data, length, n_expected, out.channels * components * sizeof (float), rand);
  for (guint i = 0; i < CHECKED_OUTPUTS; i++) {
    gsize m = i < 2 ? i * (n_expected - 1) : RANDOM_INDEX (n_expected),
          channel = RANDOM_INDEX (out.channels), input_index = m * desc->decimation;
    const float *output = actual + (m * out.channels + channel) * components;
    double complex sum = 0;

    for (gsize input = 0; input < desc->channels; input++) {
      gsize set = desc->is_matrix ? input * out.channels + channel : channel % desc->sets;
      const float *taps = desc->taps + set * desc->length * (1 + desc->complex_taps);

      if (!desc->is_matrix && input != channel % desc->channels)
        continue;
      for (gsize k = input_index >= length ? input_index - length + 1 : 0;
           k < desc->length && k <= input_index; k++)
        sum += (desc->complex_taps ? taps[2 * k] + I * taps[2 * k + 1] : taps[k]) *
            mixed[input * length + input_index - k];
    }
    error_energy += pow (cabs (output[0] + I * (components == 2 ? output[1] : 0) - sum), 2);
    signal_energy += pow (cabs (sum), 2);
  }
  if (!(error_energy <= 4e-12 * signal_energy))
    g_error ("Relative error %g: %u of %s, %u sets of %u taps, decimation %u, block %u",
        sqrt (error_energy / signal_energy), desc->channels, accel_format_info (desc->format)->name,
        desc->sets, desc->length, desc->decimation, out.block);
}

static void
test_layouts (void)
{
  static const AccelFormat formats[] = { ACCEL_FORMAT_F32, ACCEL_FORMAT_CF32, ACCEL_FORMAT_S16,
    ACCEL_FORMAT_CU8, ACCEL_FORMAT_S24 };
  /* Taps, decimation and the longest block. */
  static const guint shapes[][3] = { { 1, 1, 0 }, { 33, 1, 1 }, { 101, 10, 1 }, { 30000, 3, 256 },
    { 700, 1, 50000 }, { 5, 2, 0 }, { 3, 1000, 0 }, { 4096, 7, 100 }, { 2000, 1, 1024 },
    { 9000, 5000, 1 }, { 60000, 1, 16 } };

  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < support_count_cases (165); i++) {
    const guint *shape = shapes[i % G_N_ELEMENTS (shapes)];
    AccelFirDesc desc = { formats[i % G_N_ELEMENTS (formats)], 1 + 2 * RANDOM_INDEX (2),
      .length = support_limit_length (shape[0]), .rate = 48000,
      .decimation = support_limit_length (shape[1]), .max_block = support_limit_length (shape[2]) };
    g_autoptr (AccelClient) owned_client = client =
        accel_client_new (device, 1 + 2 * RANDOM_INDEX (2));
    g_autoptr (AccelFir) plan = NULL;

    desc.is_matrix = i % 4 == 3;
    desc.sets = desc.is_matrix ? desc.channels * (1 + RANDOM_INDEX (3)) : 1 + 2 * RANDOM_INDEX (2);
    desc.sample_stride = RANDOM_INDEX (2) ? desc.channels : 1;
    desc.complex_taps = RANDOM_INDEX (4) == 0;
    desc.frequency = RANDOM_INDEX (3) ? 0 : g_rand_int_range (rand, -24000, 24001);
    g_autofree float *taps =
        support_make_noise (rand, ACCEL_FORMAT_CF32, (gsize) desc.sets * desc.length);
    desc.taps = taps;
    ASSERT_OK (plan = accel_fir_new (owned_client, &desc, &error));
    check_plan (plan, &desc, 0, rand);
    check_plan (plan, &desc, G_GUINT64_CONSTANT (1) << 38, rand);
  }
}

static void
test_designs_meet_their_specification (void)
{
  for (guint db = 20; db <= 140; db += 15) {
    for (guint i = 1; i <= 8; i++) {
      AccelLowPass spec = { 0.05 * i, 0.02 * i / (1 + i % 3), db };
      gsize half_length = (gsize) accel_low_pass_reach (&spec);
      g_autofree double *taps = accel_low_pass_make (&spec, half_length, NULL);

      for (guint step = 0; step <= 1000; step++) {
        double f = step / 2000.0, gain = 0, distance = f - spec.cutoff;

        for (gsize k = 0; k <= 2 * half_length; k++)
          gain += taps[k] * cos (2 * G_PI * f * ((double) k - (double) half_length));
        if (fabs (distance) >= spec.transition / 2)
          g_assert_cmpfloat (
              fabs (gain - (distance < 0)), <=, (distance < 0 ? 2 : 1) * pow (10, db / -20.0));
        if (step == 100 * i)
          g_assert_cmpfloat_with_epsilon (gain, 0.5, pow (10, db / -20.0));
      }
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  device = support_open_device ();
  g_test_add_func ("/fir/layouts", test_layouts);
  g_test_add_func ("/fir/designs", test_designs_meet_their_specification);

  int status = g_test_run ();
  accel_device_unref (device);
  return status;
}
