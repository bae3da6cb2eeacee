/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The accuracy of the unwindowed transform, at every small length and at large ones. */
#include "tests/core/fft-check.h"

#include <math.h>

#define POWER_OF_TWO_BOUND 3e-7
#define OTHER_BOUND 1e-6

static AccelDevice *device;

static gboolean
is_cpu (void)
{
  return accel_device_get_info (device)->backend == ACCEL_BACKEND_CPU;
}

/* Bit 0 of @variant selects the inverse, and bit 1 a real signal. */
static double
check_rows (guint size, guint variant, guint rows)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (size);
  gboolean inverse = variant % 2 == 1, real = variant >> 1 != 0;
  FftCase c = {
    .desc = { .size = size,
        .direction = inverse,
        .one_sided = real,
        .format = real && !inverse ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_CF32 },
    .frames = rows,
  };
  double error = fft_case_measure_error (device, &c, rand);

  if (!(error <= ((size & (size - 1)) == 0 ? POWER_OF_TWO_BOUND : OTHER_BOUND)))
    g_error ("Size %u, variant %u, %u rows: error %g", size, variant, rows, error);
  return error;
}

/* The CPU uses narrower vectors for a small number of short rows. */
static double
check_length (guint size, guint variant)
{
  double max_error = check_rows (size, variant, CLAMP (20000 / size, 1, 35));

  for (guint rows = 4; is_cpu () && size < 512 && rows <= 8; rows *= 2)
    max_error = fmax (max_error, check_rows (size, variant, rows));
  return max_error;
}

static gboolean
is_smooth (guint size)
{
  for (guint prime = 2; prime <= 7; prime++)
    while (size % prime == 0)
      size /= prime;
  return size == 1;
}

/* Lengths with a prime factor above 7 share the OpenCL programs of their padded size, which changes
 * at powers of two and at three quarters of them. A software driver still takes 0.1 s to load
 * those, so it gets the lengths on both sides of each change, all short ones, and every eighth of
 * the rest. */
static gboolean
is_redundant (guint size)
{
  guint power = 1U << (g_bit_storage (size + 1) - 1);

  return !is_cpu () && accel_device_get_info (device)->is_cpu && !g_test_thorough () && size > 64 &&
      !is_smooth (size) && ((size + 1) & (power / 2 - 1)) > 2 && (size * 2654435761U) >> 8 & 7;
}

/* Each variant of each length is a separate OpenCL program, which takes a software driver a second
 * to build. OpenCL therefore tests one variant per length, unless run with "-m thorough". */
static void
check_lengths (const guint *sizes, guint count)
{
  double max_error = 0;

  for (guint i = 0; i < count; i++) {
    guint selected_variant = (sizes[i] * 2654435761U) >> 30, subsample = support_get_subsample ();

    if (count > 100 ? i % subsample != 0 || is_redundant (sizes[i])
                    : sizes[i] > ACCEL_FFT_MAX_SIZE / subsample / subsample)
      continue;

    for (guint variant = 0; variant < 4; variant++) {
      if (is_cpu () || g_test_thorough () || variant == selected_variant) {
        double error = check_length (sizes[i], variant);

        max_error = MAX (max_error, error);
      }
    }
  }
  g_test_message ("Maximum error: %.3g", max_error);
}

static void
test_every_small_length (void)
{
  guint sizes[1099];

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    sizes[i] = i + 2;
  check_lengths (sizes, G_N_ELEMENTS (sizes));
}

static void
test_powers_of_two (void)
{
  guint sizes[12];

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    sizes[i] = 2048 << i;
  check_lengths (sizes, G_N_ELEMENTS (sizes));
}

static void
test_large_lengths (void)
{
  static const guint sizes[] = { 1536, 2197, 2401, 3125, 6000, 19683, 44100, 48000,
    13 * 17 * 31 * 16, 1000000 };

  check_lengths (sizes, G_N_ELEMENTS (sizes));
}

static void
test_large_primes (void)
{
  static const guint sizes[] = { 2039, 10007, 2 * 10007, 65537, 1000003 };

  check_lengths (sizes, G_N_ELEMENTS (sizes));
}

static void
test_largest (void)
{
  g_test_message ("Error: %.3g", check_length (ACCEL_FFT_MAX_SIZE, 0));
  if (g_test_thorough ())
    g_test_message ("Error at the largest prime: %.3g", check_length (16777213, 0));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  device = support_open_device ();
  g_test_add_func ("/fft/lengths/small", test_every_small_length);
  g_test_add_func ("/fft/lengths/powers-of-two", test_powers_of_two);
  g_test_add_func ("/fft/lengths/large", test_large_lengths);
  g_test_add_func ("/fft/lengths/primes", test_large_primes);
  if (support_get_subsample () == 1)
    g_test_add_func ("/fft/lengths/largest", test_largest);

  int status = g_test_run ();
  accel_device_unref (device);
  return status;
}
