/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages that are fused into the transform, in seeded random combinations. */
#include "tests/core/fft-check.h"

#include <math.h>

static AccelDevice *device;

#define ONE_IN(n) (RANDOM_INDEX (n) == 0)

static AccelFftDesc
make_random_desc (GRand *rand)
{
  static const guint sizes[] = { 2, 3, 6, 13, 16, 22, 30, 64, 101, 128, 256, 315, 512, 1000, 1024,
    1028, 1125, 2048, 4096, 5103, 8192, 16384, 40000 };
  AccelFftDesc desc = {
    .size = support_limit_length (sizes[RANDOM_INDEX (G_N_ELEMENTS (sizes))]),
    .direction = ONE_IN (4),
    .shift = ONE_IN (2),
    .format = RANDOM_INDEX (ACCEL_N_FORMATS),
    .channels = 1 + RANDOM_INDEX (3),
    .output = RANDOM_INDEX (ACCEL_FFT_REAL_PART + 1),
    .norm = RANDOM_INDEX (4),
    .scaling = RANDOM_INDEX (2),
    .rate = 1000.0 * RANDOM_INDEX (3),
    .average_mode = RANDOM_INDEX (3),
  };
  gboolean real = accel_format_info (desc.format)->parts == 1;

  desc.sample_stride = ONE_IN (2) ? desc.channels : 1;
  desc.one_sided = desc.direction == ACCEL_FFT_INVERSE ? !real && ONE_IN (2) : real && !ONE_IN (4);
  if (desc.direction == ACCEL_FFT_FORWARD && !ONE_IN (3))
    desc.window = (AccelWindow){ RANDOM_INDEX (ACCEL_WINDOW_KAISER + 1), 8.6 };
  if (desc.direction == ACCEL_FFT_INVERSE && desc.one_sided)
    desc.output = ACCEL_FFT_COMPLEX;
  else if (ONE_IN (5))
    desc.length = desc.size - RANDOM_INDEX (desc.size / 2);
  if (desc.output >= ACCEL_FFT_MAGNITUDE && desc.output <= ACCEL_FFT_DB && ONE_IN (2))
    desc.average = ONE_IN (4) && desc.average_mode != ACCEL_FFT_AVERAGE_EXPONENTIAL
        ? ACCEL_FFT_AVERAGE_ALL
        : 2 + RANDOM_INDEX (ONE_IN (2) ? 5 : 100);
  return desc;
}

static void
test_combinations (void)
{
  gboolean is_cpu = accel_device_get_info (device)->backend == ACCEL_BACKEND_CPU;
  guint count = support_count_cases (is_cpu ? 2000 : 40);

  for (guint seed = 0; seed < count; seed++) {
    g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
    FftCase c = { .desc = make_random_desc (rand), .n_threads = RANDOM_INDEX (4) };

    c.detrend = c.desc.direction == ACCEL_FFT_FORWARD && c.desc.size > 6 && ONE_IN (4);
    c.frames = 3 +
        RANDOM_INDEX (
            MIN (support_limit_length (200000) / c.desc.size, support_limit_length (300)));
    c.hop = ONE_IN (2) ? 0 : 1 + RANDOM_INDEX (c.desc.size + 5);
    c.missing_before = ONE_IN (3) ? RANDOM_INDEX (c.desc.size / 2) : 0;
    c.missing_after = ONE_IN (3) ? RANDOM_INDEX (c.desc.size / 2) : 0;
    c.max_batch_frames = ONE_IN (2) ? 0 : 1 + RANDOM_INDEX (c.frames);

    /* A float holds -100 dB to 4e-6 dB, which is 1e-6 of the power. */
    double error = fft_case_measure_error (device, &c, rand);
    if (!(error < (c.desc.output == ACCEL_FFT_DB ? 4e-6 : 2e-6)))
      g_error ("Seed %u, size %u, format %d, output %d: error %g", seed, c.desc.size, c.desc.format,
          c.desc.output, error);
  }
}

static void
test_nan_is_skipped (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint mode = 0; mode <= ACCEL_FFT_AVERAGE_EXPONENTIAL; mode++) {
    for (gsize max_batch_frames = 0; max_batch_frames <= 1; max_batch_frames++) {
      FftCase c = {
        .desc = { .size = 256,
            .one_sided = TRUE,
            .format = ACCEL_FORMAT_F32,
            .output = ACCEL_FFT_POWER,
            .average = 10,
            .average_mode = mode },
        .frames = 25,
        .max_batch_frames = max_batch_frames,
        .nan_index = 256 * 3 + 7,
      };

      g_assert_cmpfloat (fft_case_measure_error (device, &c, rand), <, 1e-6);
    }
  }
}

/* Every run reads the same frames, so the overall mean equals the mean of one run. */
static void
check_long_mean (gsize max_batch_frames, gsize total_frames)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);
  AccelFftDesc desc = { .size = 16,
    .format = ACCEL_FORMAT_CF32,
    .output = ACCEL_FFT_POWER,
    .average = ACCEL_FFT_AVERAGE_ALL };
  gsize length = max_batch_frames + desc.size, values = 0;
  g_autofree gpointer samples = support_make_noise (rand, desc.format, length);
  AccelFrames frames = { { accel_host_span (samples, length * 8), length, 0 }, 0, 1,
    max_batch_frames };
  g_autofree double *expected = reference_fft (&desc, FALSE, &frames, &values);
  g_autoptr (AccelClient) client = accel_client_new (device, 0);
  g_autoptr (AccelBuffer) input = support_buffer_new (client, samples, length * 8);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, values * sizeof (float));
  g_autoptr (AccelFft) fft = NULL;

  ASSERT_OK (fft = accel_fft_new (client, &desc, &error));
  frames.signal.span = accel_buffer_span (input);
  for (gsize done = 0; done < total_frames; done += max_batch_frames)
    ASSERT_OK (accel_fft_run (fft, &frames, (AccelSpan){ 0 }, &error));
  ASSERT_OK (accel_fft_finish (fft, accel_buffer_span (output), &error));

  g_autofree float *actual = support_buffer_read (output);
  for (gsize k = 0; k < values; k++)
    g_assert_cmpfloat (fabs (actual[k] / expected[k] - 1), <, 1e-5);
}

static void
test_long_mean (void)
{
  guint frames = 1 << (24 - 2 * MIN (g_bit_storage (support_get_subsample ()) - 1, 6));

  check_long_mean (frames / 32, frames);
  check_long_mean (MIN (1024, frames), frames);
}

static void
test_silence_gives_the_db_floor (void)
{
  AccelFftDesc desc = { .size = 256, .format = ACCEL_FORMAT_CF32, .output = ACCEL_FFT_DB };
  g_autoptr (AccelClient) client = accel_client_new (device, 0);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, desc.size * sizeof (float));
  g_autoptr (AccelFft) fft = NULL;

  ASSERT_OK (fft = accel_fft_new (client, &desc, &error));
  ASSERT_OK (accel_fft_run (fft, &(AccelFrames){ .count = 1 }, accel_buffer_span (output), &error));

  g_autofree float *actual = support_buffer_read (output);
  for (gsize k = 0; k < desc.size; k++)
    g_assert_cmpfloat_with_epsilon (actual[k], -200, 1e-4);
}

static void
test_invalid_arguments (void)
{
  static const struct {
    AccelFftDesc desc;
    const char *substring;
  } cases[] = {
    { { .size = 1 }, "size=1 is out of range" },
    { { .size = ACCEL_FFT_MAX_SIZE + 1 }, "out of range" },
    { { .size = ACCEL_FFT_MAX_SIZE, .channels = 1000 }, "exceed the limit" },
    { { .size = 8, .average = 2 }, "average=2 operates on power" },
    { { .size = 8, .one_sided = TRUE, .format = ACCEL_FORMAT_CU8 }, "real signal" },
    { { .size = 8, .window = { ACCEL_WINDOW_KAISER, -1 } }, "beta" },
  };
  g_autoptr (AccelClient) client = accel_client_new (device, 0);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;

    g_assert_null (accel_fft_new (client, &cases[i].desc, &error));
    g_assert_error (error, ACCEL_ERROR, ACCEL_ERROR_INVALID);
    g_assert_nonnull (g_strrstr (error->message, cases[i].substring));
  }

  g_autoptr (AccelBuffer) buffer = support_buffer_new (client, NULL, 256 * sizeof (float));
  AccelSpan span = accel_buffer_span (buffer);
  g_autoptr (AccelFft) fft = accel_fft_new (client,
      &(AccelFftDesc){ .size = 256, .format = ACCEL_FORMAT_CF32, .output = ACCEL_FFT_DB }, NULL);
  g_assert_false (accel_fft_run (fft, &(AccelFrames){ { span, 256, 0 }, .count = 1 }, span, NULL));
  g_assert_false (accel_fft_run (fft, &(AccelFrames){ .count = 2 }, span, NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  device = support_open_device ();
  g_test_add_func ("/fft/stages/combinations", test_combinations);
  g_test_add_func ("/fft/stages/nan-is-skipped", test_nan_is_skipped);
  g_test_add_func ("/fft/stages/long-mean", test_long_mean);
  g_test_add_func ("/fft/stages/floor", test_silence_gives_the_db_floor);
  g_test_add_func ("/fft/stages/invalid-arguments", test_invalid_arguments);

  int status = g_test_run ();
  accel_device_unref (device);
  return status;
}
