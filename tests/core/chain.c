/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain of a mixer and two filters against sums in doubles, and the demodulator's plan. */
#include "accel/core/chain.h"

#include <complex.h>
#include <math.h>

#include "accel/ops/fir/fir-op.h"
#include "accel/ops/mixer/mixer.h"
#include "tests/support/support.h"

#define CHANNELS 2
#define FRAME_SIZE (CHANNELS * sizeof (float complex))
#define FIRST_LENGTH 500
#define SECOND_LENGTH 7
#define RATE 1000

static AccelClient *client;

static float
get_tap (gsize index, gsize length)
{
  return (float) (sin ((double) (index * index + 1)) / sqrt ((double) length));
}

static AccelOp *
create_filter (gsize length, guint sample_stride, guint decimation, guint delay)
{
  float *taps = g_new (float, length);

  for (gsize k = 0; k < length; k++)
    taps[k] = get_tap (k, length);

  g_autoptr (GBytes) bytes = g_bytes_new_take (taps, length * sizeof *taps);
  AccelFirDesc desc = { ACCEL_FORMAT_CF32, CHANNELS, sample_stride, .length = length,
    .decimation = decimation, .max_block = 256 };
  return accel_fir_op_new (&(AccelFirOpDesc){ desc, bytes, .delay = delay }, NULL);
}

static AccelOp *
create_chain (double frequency, gsize second_length, guint first_delay, guint second_delay)
{
  AccelMixerDesc mixer = { ACCEL_FORMAT_CF32, CHANNELS, CHANNELS, frequency, RATE };
  AccelChainStage stages[] = { { accel_mixer_op_new (&mixer, NULL), .planar_output = TRUE },
    { create_filter (FIRST_LENGTH, 1, 2, first_delay) },
    { create_filter (second_length, CHANNELS, 3, second_delay) } };

  return accel_chain_new (stages, G_N_ELEMENTS (stages), FRAME_SIZE);
}

static void
test_info_is_composed (void)
{
  g_autoptr (AccelOp) full = create_chain (1, SECOND_LENGTH, 0, 0);
  g_autoptr (AccelOp) delayed = create_chain (1, SECOND_LENGTH, 7, 1);

  g_assert_cmpint (full->info.rate_n, ==, 1);
  g_assert_cmpint (full->info.rate_d, ==, 6);
  g_assert_cmpint (full->info.tail, ==, FIRST_LENGTH - 1 + 2 * (SECOND_LENGTH - 1));
  g_assert_cmpint (full->info.history, ==, full->info.tail + full->info.latency);
  /* Output j stands for the input at 6 * (j - 1) - 2 * 7, which is 4 for j = 4. */
  g_assert_cmpint (delayed->info.delay, ==, 4);
  g_assert_cmpint (delayed->info.origin, ==, 4);
  g_assert_cmpint (delayed->info.latency, ==, full->info.latency + 20);
}

/* Processes the input up to frame @end - 1 or, without @input, missing frames. */
static void
process_until (AccelOp *op, AccelBuffer *input, gint64 end, AccelBuffer *output)
{
  AccelChunk source = { end - op->n_input, .channel_stride = 1, .missing = !input };
  AccelChunk destination = { accel_op_count (op, source.n_frames),
    { accel_span_from (accel_buffer_span (output), op->n_output * FRAME_SIZE) },
    .channel_stride = 1 };

  if (input)
    source.planes[0] = accel_span_from (accel_buffer_span (input), op->n_input * FRAME_SIZE);
  g_assert_cmpint (accel_op_process (op, &source, &destination, NULL), ==, destination.n_frames);
}

static void
test_updates_and_gaps_reach_every_stage (void)
{
  const gint64 length = 24000, position = 123, retune = 9001, gap_begin = 12000, gap_end = 14501;
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree float complex *samples =
      support_make_noise (rand, ACCEL_FORMAT_CF32, CHANNELS * length);
  g_autoptr (AccelBuffer) input = support_buffer_new (client, samples, length * FRAME_SIZE);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, length / 6 * FRAME_SIZE);
  g_autoptr (AccelOp) op = create_chain (100, SECOND_LENGTH, 0, 0);
  g_autoptr (AccelOp) retuned = create_chain (-31, SECOND_LENGTH, 0, 0);
  g_autoptr (AccelOp) rejected = create_chain (250, SECOND_LENGTH + 1, 0, 0);

  ASSERT_OK (accel_op_prepare (op, client, &error));
  ASSERT_OK (accel_zero (client, accel_buffer_span (output), &error));
  process_until (op, input, 1000, output);
  accel_op_reset (op, position);

  guint64 allocations = accel_client_get_stats (client).allocations;
  process_until (op, input, 5, output);
  /* The last stage cannot take this, so the mixer must not either. */
  g_assert_false (accel_op_update (&op, &rejected, NULL));
  process_until (op, input, retune, output);
  ASSERT_OK (accel_op_update (&op, &retuned, &error));
  process_until (op, input, gap_begin, output);
  process_until (op, NULL, gap_begin + op->info.history, output);
  accel_op_skip (op, gap_end - op->n_input);
  process_until (op, input, length, output);
  g_assert_cmpuint (accel_client_get_stats (client).allocations, ==, allocations);
  g_assert_cmpint (6 * op->n_output + op->info.latency, >=, length);

  g_autofree float complex *actual = support_buffer_read (output);
  for (gint64 m = 0; m < op->n_output; m += 13) {
    double complex expected = 0;

    for (gint64 j = 0; j < SECOND_LENGTH; j++) {
      for (gint64 k = 0, n = 6 * m - 2 * j; k < FIRST_LENGTH && n >= 0; k++, n--) {
        gint64 phase = 100 * (position + MIN (n, retune)) - 31 * MAX (n - retune, 0);

        if (n < gap_begin || n >= gap_end)
          expected += cexp (-2 * G_PI * I * (double) phase / RATE) * get_tap (j, SECOND_LENGTH) *
              get_tap (k, FIRST_LENGTH) * samples[n * CHANNELS + m % CHANNELS];
      }
    }
    g_assert_cmpfloat (cabs (actual[m * CHANNELS + m % CHANNELS] - expected), <, 2e-6);
  }
}

/* A carrier at 1 kHz gives the constant 1 kHz / deviation. */
static void
test_demodulator_plan (void)
{
  const gsize length = 9600, count = length / 2;
  AccelDemodDesc desc = { ACCEL_FORMAT_CF32, 1, 96000, ACCEL_DEMOD_NBFM, 48000, .squelch = 0.1 };
  AccelDemodOutput info = { 0 };
  g_autofree float complex *samples = g_new (float complex, length);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, count * sizeof (float) * 2);
  g_autoptr (AccelDemod) plan = NULL;
  AccelSignal signal = { accel_host_span (samples, length * sizeof *samples), length };

  for (gsize n = 0; n < length; n++)
    samples[n] = (float complex) cexp (2 * G_PI * I * (double) n / 96);
  ASSERT_OK (accel_demod_describe (&desc, &info, &error));
  ASSERT_OK (plan = accel_demod_new (client, &desc, &error));
  g_assert_cmpuint (info.decimation, ==, 2);
  g_assert_false (accel_demod_set_squelch (plan, 0));
  g_assert_false (accel_demod_run (plan, &signal, (AccelSpan){ 0 }, NULL));
  g_assert_false (accel_demod_run (
      plan, &(AccelSignal){ accel_host_span (samples, 12), 2 }, accel_buffer_span (output), NULL));
  for (guint is_muted = 0; is_muted < 2; is_muted++) {
    gsize n_outputs = accel_demod_count (plan, length);

    g_assert_cmpuint (2 * (n_outputs - info.delay) + info.latency, >=, length);
    g_assert_true (accel_demod_set_squelch (plan, is_muted ? 2 : 0.2));
    ASSERT_OK (accel_demod_run (plan, &signal, accel_buffer_span (output), &error));

    g_autofree float *audio = support_buffer_read (output);
    for (gsize m = 1000; m < n_outputs; m++)
      g_assert_cmpfloat_with_epsilon (audio[m], is_muted ? 0 : 0.2, 1e-4);
    accel_demod_reset (plan);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  AccelDevice *device = support_open_device ();
  client = accel_client_new (device, 1);
  g_test_add_func ("/chain/info", test_info_is_composed);
  g_test_add_func ("/chain/updates-and-gaps", test_updates_and_gaps_reach_every_stage);
  g_test_add_func ("/chain/demodulator-plan", test_demodulator_plan);

  int status = g_test_run ();
  accel_client_unref (client);
  accel_device_unref (device);
  return status;
}
