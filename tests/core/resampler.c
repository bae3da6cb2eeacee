/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resampler against tones that are computed in long doubles at the output's own times. */
#include "accel/ops/resampler/resampler.h"

#include <complex.h>
#include <math.h>

#include "accel/core/chain.h"
#include "tests/support/support.h"

#define MAX_CHANNELS 160
#define CHECKED_FRAMES 300

static AccelClient *client;

static double complex
compute_phasor (double frequency, long double seconds)
{
  return cexp (2 * G_PI * I * (double) fmodl (frequency * seconds, 1));
}

static guint
count_components (AccelFormat format)
{
  return accel_format_info (format)->parts;
}

/* Processes @n_frames of @values in chunks of random lengths, and returns the output's floats. */
static float *
process_values (AccelOp *op, const AccelResamplerDesc *desc, const float *values, gsize n_frames,
    GRand *rand, gsize *n_outputs)
{
  gsize sample_size = accel_format_info (desc->format)->bytes, n_written = 0;
  gsize frame_size = accel_op_get_frame_size (op);
  g_autoptr (AccelBuffer) input =
      support_buffer_new (client, values, n_frames * desc->channels * sample_size);
  g_autoptr (AccelBuffer) output =
      support_buffer_new (client, NULL, MAX (accel_op_count (op, n_frames), 1) * frame_size);

  *n_outputs = accel_op_count (op, n_frames);
  for (gsize n_read = 0, length = 0; n_read < n_frames; n_read += length) {
    length = 1 + RANDOM_INDEX (g_rand_boolean (rand) ? n_frames : 40);
    length = MIN (length, n_frames - n_read);

    gsize count = accel_op_count (op, length), step = desc->sample_stride * sample_size;
    AccelChunk source = { length, { accel_span_from (accel_buffer_span (input), n_read * step) },
      .channel_stride = desc->sample_stride == 1 ? n_frames : 1 };
    AccelChunk destination = { count,
      { accel_span_slice (accel_buffer_span (output), n_written * frame_size, count * frame_size) },
      .channel_stride = 1 };
    ASSERT_OK (accel_op_process (op, &source, &destination, &error) == (gssize) count);
    n_written += count;
  }
  g_assert_cmpuint (n_written, ==, *n_outputs);
  return support_buffer_read (output);
}

/* A tone for each input channel, from frame @first of the stream. */
static float *
make_tones (const AccelResamplerDesc *desc, const double *tones, gint64 first, gsize n_frames)
{
  guint components = count_components (desc->format);
  float *values = g_new (float, n_frames * desc->channels * components);

  for (gsize i = 0; i < n_frames * desc->channels; i++) {
    gsize frame = desc->sample_stride == 1 ? i % n_frames : i / desc->channels;
    gsize channel = desc->sample_stride == 1 ? i / n_frames : i % desc->channels;
    double complex z =
        compute_phasor (tones[channel], (long double) (first + frame) / desc->input_rate);

    for (guint k = 0; k < components; k++)
      values[i * components + k] = (float) (k ? cimag (z) : creal (z));
  }
  return values;
}

/* The gain that a component at @offset from a channel's frequency must have; NAN if it is free. */
static double
get_expected_gain (const AccelResamplerDesc *desc, double offset)
{
  offset = fabs (remainder (offset, desc->input_rate));
  return offset <= desc->passband ? 1 : offset >= desc->stopband ? 0 : NAN;
}

/* Checks the last frames of @channel, whose last has the index @end - 1 in the stream. */
static void
check_channel (const AccelResamplerDesc *desc, const AccelOp *op, const float *frames_end,
    guint channel, double tone)
{
  guint components = count_components (op->info.format);
  double mixer =
      desc->n_frequencies ? desc->frequencies[channel] : desc->has_mixer * desc->frequency;
  gboolean is_real = count_components (desc->format) == 1;
  double offsets[] = { remainder (tone - mixer, desc->input_rate),
    remainder (-tone - mixer, desc->input_rate) };
  double gains[] = { get_expected_gain (desc, offsets[0]) / (1 + is_real),
    is_real ? get_expected_gain (desc, offsets[1]) / 2 : 0 };
  double complex actual[CHECKED_FRAMES], expected[CHECKED_FRAMES], product = 0;
  double energy = 0, residual = 0;

  /* Both components of a real tone can pass a mixer's filter, each with its own ripple. */
  if (isnan (gains[0] + gains[1]) || (components == 2 && gains[0] * gains[1] > 0))
    return;
  for (gint64 i = 0; i < CHECKED_FRAMES; i++) {
    const float *value =
        frames_end + ((i - CHECKED_FRAMES) * op->info.channels + channel) * components;
    long double seconds = (long double) (op->n_output - CHECKED_FRAMES + i) / desc->output_rate;

    actual[i] = value[0] + (components == 2 ? value[1] * I : 0);
    expected[i] = gains[0] * compute_phasor (offsets[0], seconds) +
        gains[1] * compute_phasor (offsets[1], seconds);
    product += actual[i] * conj (expected[i]);
    energy += pow (cabs (expected[i]), 2);
  }

  /* Passband ripple is a real gain. All else is an alias, an image or an error in time. */
  double gain = energy > 0 ? creal (product) / energy : 1;
  for (gsize i = 0; i < CHECKED_FRAMES; i++)
    residual += pow (cabs (actual[i] - gain * expected[i]), 2) / CHECKED_FRAMES;
  g_assert_cmpfloat (fabs (20 * log10 (gain)), <, 0.01);
  g_assert_cmpfloat (10 * log10 (residual * (1 + is_real) + 1e-30), <, -desc->attenuation);
}

/* The stream starts with @n_skipped missing frames. */
static void
check_tones (const AccelResamplerDesc *desc, GRand *rand, gint64 n_skipped)
{
  g_autoptr (AccelOp) op = NULL;
  double tones[MAX_CHANNELS];
  gsize n_outputs = 0;

  ASSERT_OK (op = accel_resampler_op_new (desc, &error));
  ASSERT_OK (accel_op_prepare (op, client, &error));
  accel_op_skip (op, n_skipped);

  /* Most tones are near an edge of a band, where the errors are largest. */
  for (guint c = 0; c < desc->channels; c++) {
    double offsets[] = { desc->passband * g_rand_double (rand),
      desc->passband * (1 - 0.02 * g_rand_double (rand)),
      desc->stopband * (1 + 0.02 * g_rand_double (rand)), desc->input_rate * g_rand_double (rand) };

    tones[c] = (desc->n_frequencies ? desc->frequencies[RANDOM_INDEX (desc->n_frequencies)]
                                    : desc->has_mixer * desc->frequency) +
        (g_rand_boolean (rand) ? 1 : -1) * offsets[RANDOM_INDEX (G_N_ELEMENTS (offsets))];
  }

  gsize n_frames = op->info.history + op->info.latency +
      (gsize) ((CHECKED_FRAMES + 1) * desc->input_rate / desc->output_rate) + 1;
  g_autofree float *input = make_tones (desc, tones, n_skipped, n_frames);
  g_autofree float *output = process_values (op, desc, input, n_frames, rand, &n_outputs);
  double due = (double) (op->n_input - op->info.latency) * desc->output_rate / desc->input_rate;

  g_assert_cmpuint (n_outputs, >=, CHECKED_FRAMES);
  g_assert_cmpfloat ((double) op->n_output, >=, floor (due) - 1);
  for (guint c = 0; c < op->info.channels; c++)
    check_channel (desc, op, output + n_outputs * accel_op_get_frame_size (op) / sizeof (float), c,
        tones[desc->n_frequencies ? 0 : c]);
}

static AccelResamplerDesc
make_desc (AccelFormat format, guint channels, double input_rate, double output_rate)
{
  double nyquist = MIN (input_rate, output_rate) / 2;

  return (AccelResamplerDesc){ format, channels, channels, input_rate, output_rate, 0.9 * nyquist,
    nyquist, 96, 0.025 };
}

static void
test_random_specifications (void)
{
  static const double rates[] = { 8000, 11025, 22050, 25000, 44100, 48000, 48001, 96000, 250e3,
    1e6 / 3, 31415.926535, 2.048e6, 2.4e6 };
  static const guint channel_counts[] = { 1, 1, 1, 2, 2, 3, 7, 18, 37, MAX_CHANNELS };

  for (guint i = 0; i < support_count_cases (300); i++) {
    g_autoptr (GRand) rand = g_rand_new_with_seed (i);
    double input_rate = rates[RANDOM_INDEX (G_N_ELEMENTS (rates))],
           output_rate = rates[RANDOM_INDEX (G_N_ELEMENTS (rates))];
    guint channels = channel_counts[RANDOM_INDEX (G_N_ELEMENTS (channel_counts))];
    double frequencies[MAX_CHANNELS] = { 0 },
           ratio = MAX (input_rate / output_rate, output_rate / input_rate);
    AccelResamplerDesc desc =
        make_desc (g_rand_boolean (rand) ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_CF32,
            ratio > 8 ? MIN (channels, 3) : channels, input_rate, output_rate);

    if (g_rand_boolean (rand)) {
      desc.passband *= g_rand_double_range (rand, 0.1, 0.9);
      desc.stopband = fmin (
          desc.passband * g_rand_double_range (rand, 1.2, 3), 2 * desc.stopband - desc.passband);
      desc.attenuation = g_rand_double_range (rand, 70, 115);
    }
    for (guint c = 0; c < channels; c++)
      frequencies[c] = input_rate * g_rand_double_range (rand, -0.5, 0.5);
    desc.sample_stride = RANDOM_INDEX (4) ? desc.channels : 1;
    desc.max_block *= RANDOM_INDEX (4) > 0;
    desc.has_mixer = RANDOM_INDEX (4) == 0;
    desc.frequency = frequencies[0];
    if (RANDOM_INDEX (4) == 0) {
      desc.channels = desc.sample_stride = 1;
      desc.stopband = MIN (desc.stopband, MIN (input_rate, output_rate) / 2);
      desc.max_block = 0.1;
      desc.frequencies = frequencies;
      desc.n_frequencies = channels;
    }
    g_test_message ("Case %u: %g to %g Hz, band edges %g and %g, channels=%u, n_frequencies=%u", i,
        input_rate, output_rate, desc.passband, desc.stopband, desc.channels, desc.n_frequencies);
    check_tones (&desc, rand, RANDOM_INDEX (2) ? RANDOM_INDEX (100000) : 0);
  }
}

/* An error of 1e-5 samples in time would fail. The products of the last two cases exceed 2^63. */
static void
test_no_drift (void)
{
  static const struct {
    double input_rate, output_rate;
    gint64 position;
  } cases[] = { { 44100, 48000, (gint64) 1 << 32 }, { 48000, 48001, (gint64) 1 << 32 },
    { 48000, 31415.926535, (gint64) 1 << 32 }, { 2000000011, 1999999973, (gint64) 1 << 36 } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    AccelResamplerDesc desc =
        make_desc (ACCEL_FORMAT_CF32, 8, cases[i].input_rate, cases[i].output_rate);

    check_tones (&desc, rand, cases[i].position + 12345);
  }
}

/* Each stage's output begins before the stream does, and the next stage needs that part. */
static void
test_start_equals_later_response (void)
{
  static const double rates[][2] = { { 2.048e6, 8000 }, { 96000, 1009 }, { 1000, 1009 } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < G_N_ELEMENTS (rates); i++) {
    AccelResamplerDesc desc = make_desc (ACCEL_FORMAT_F32, 1, rates[i][0], rates[i][1]);
    g_autoptr (AccelOp) op = NULL;
    gsize n_outputs = 0;

    desc.passband /= 2;
    desc.max_block = 0.2;
    ASSERT_OK (op = accel_resampler_op_new (&desc, &error));
    ASSERT_OK (accel_op_prepare (op, client, &error));

    gsize periods = 2 * op->info.history / op->info.rate_d + 1, later = periods * op->info.rate_d;
    g_autofree float *input = g_new0 (float, later + 2 * op->info.history);
    input[0] = input[later] = (float) MAX (rates[i][0] / rates[i][1], 1);

    g_autofree float *output =
        process_values (op, &desc, input, later + 2 * op->info.history, rand, &n_outputs);
    const float *response = output + periods * op->info.rate_n;
    g_assert_cmpfloat_with_epsilon (response[0], 0.725, 0.01);
    for (gssize k = 0; k < 8; k++) {
      g_assert_cmpfloat_with_epsilon (output[k], response[k], 2e-5);
      g_assert_cmpfloat_with_epsilon (response[-k], response[k], 2e-5);
    }
  }
}

/* A GPU's buffers grow between the two chunks, and must keep the history. */
static void
test_long_chunk_after_short_one (void)
{
  AccelResamplerDesc desc = make_desc (ACCEL_FORMAT_CF32, 2, 2.048e6, 48000);
  const double tones[] = { 1000, -21000 };
  const gsize lengths[] = { 30000, 300000 };
  g_autoptr (AccelOp) op = NULL;

  ASSERT_OK (op = accel_resampler_op_new (&desc, &error));
  ASSERT_OK (accel_op_prepare (op, client, &error));
  for (guint i = 0; i < G_N_ELEMENTS (lengths); i++) {
    gsize count = accel_op_count (op, lengths[i]), first = op->n_output;
    g_autofree float *input = make_tones (&desc, tones, op->n_input, lengths[i]);
    g_autoptr (AccelBuffer) output =
        support_buffer_new (client, NULL, MAX (count, 1) * 2 * sizeof (float complex));
    AccelChunk source = { lengths[i],
      { accel_host_span (input, lengths[i] * 2 * sizeof (float complex)) }, .channel_stride = 1 };
    AccelChunk destination = { count, { accel_buffer_span (output) }, .channel_stride = 1 };

    ASSERT_OK (accel_op_process (op, &source, &destination, &error) >= 0);

    g_autofree float complex *actual = support_buffer_read (output);
    for (gsize k = 2 * (MAX (first, 100) - first); k < 2 * count; k++) {
      gsize index = first + k / 2;

      g_assert_cmpfloat (
          cabs (actual[k] - compute_phasor (tones[k % 2], (long double) index / 48000)), <, 1e-4);
    }
  }
}

static void
test_invalid_specifications (void)
{
  static const double outside[] = { 0, 24001 };
  AccelResamplerDesc descs[5];
  const char *const causes[] = { "ratio", "passband=", "attenuation=", "frequencies[1]=24001",
    "transition band" };

  for (guint i = 0; i < G_N_ELEMENTS (descs); i++)
    descs[i] = make_desc (ACCEL_FORMAT_CF32, 1, 48000, 44100);
  descs[0].output_rate = 1e9;
  descs[1].stopband = 30000;
  descs[2].attenuation = NAN;
  descs[3].frequencies = outside;
  descs[3].n_frequencies = G_N_ELEMENTS (outside);
  descs[4].passband = descs[4].stopband - 1e-6;
  for (guint i = 0; i < G_N_ELEMENTS (descs); i++) {
    g_autoptr (GError) error = NULL;

    g_assert_null (accel_resampler_op_new (&descs[i], &error));
    g_assert_nonnull (strstr (error->message, causes[i]));
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  AccelDevice *device = support_open_device ();
  client = accel_client_new (device, 1);
  g_test_add_func ("/resampler/random", test_random_specifications);
  g_test_add_func ("/resampler/drift", test_no_drift);
  g_test_add_func ("/resampler/start", test_start_equals_later_response);
  g_test_add_func ("/resampler/growth", test_long_chunk_after_short_one);
  g_test_add_func ("/resampler/invalid", test_invalid_specifications);

  int status = g_test_run ();
  accel_client_unref (client);
  accel_device_unref (device);
  return status;
}
