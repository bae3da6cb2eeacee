/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Some drivers miscompile FFT kernels. A plan with unverified programs therefore transforms noise
 * first, and must match the CPU. */
#include <math.h>

#include "accel/cpu/cpu.h"
#include "accel/ops/convert/samples.h"
#include "accel/ops/fft/private.h"

#define FRAMES 3
#define MAX_POINTS (1 << 16)
#define TOLERANCE 1e-3

/* Returns the outputs for @frames in a buffer of @owner, to which the transfers are accounted. */
static AccelBuffer *
run_transform (AccelFft *fft, AccelClient *owner, AccelFrames frames, GError **error)
{
  gsize item_size = accel_fft_get_item_size (fft),
        n_outputs = accel_fft_count_items (fft, frames.count);
  g_autoptr (AccelBuffer) input = accel_buffer_new (owner, frames.signal.span.size, error);
  g_autoptr (AccelBuffer) output =
      input ? accel_buffer_new (owner, MAX (n_outputs, 1) * item_size, error) : NULL;

  if (!output || !accel_copy (owner, accel_buffer_span (input), frames.signal.span, error))
    return NULL;
  frames.signal.span = accel_buffer_span (input);

  gboolean ok = accel_fft_run (fft, &frames, accel_buffer_span (output), error) &&
      (n_outputs > 0 || accel_fft_finish (fft, accel_buffer_span (output), error));
  accel_fft_reset (fft);
  return ok ? g_steal_pointer (&output) : NULL;
}

static gboolean
results_match (AccelFftOutput type, const float *actual, const float *expected, gsize count)
{
  double difference = 0, power = 0;

  for (gsize i = 0; i < count; i++) {
    double a = type == ACCEL_FFT_DB ? exp (actual[i] * G_LN10 / 20) : actual[i];
    double b = type == ACCEL_FFT_DB ? exp (expected[i] * G_LN10 / 20) : expected[i];

    difference += pow (type == ACCEL_FFT_PHASE ? sin ((a - b) / 2) : a - b, 2);
    power += type == ACCEL_FFT_PHASE ? 100 : b * b; /* weak bins have a less accurate phase */
  }
  return difference <= TOLERANCE * TOLERANCE * power;
}

static gpointer
make_noise (AccelFormat format, gsize samples, GError **error)
{
  const AccelFormatInfo *info = accel_format_info (format);
  g_autofree float *values = accel_try_alloc (samples * info->parts, sizeof (float), error);
  gpointer raw = values ? accel_try_alloc (samples, info->bytes, error) : NULL;
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (gsize i = 0; raw && i < samples * info->parts; i++)
    values[i] = (float) (gint32) g_rand_int (rand) * 0x1p-31F;
  if (raw)
    accel_convert_from_float (format, raw, values, samples * info->parts);
  return raw;
}

gboolean
accel_fft_self_test (AccelFft *fft, const AccelFftDesc *desc, GError **error)
{
  gsize channels = MAX (desc->channels, 1), stride = MAX (desc->sample_stride, 1);
  gsize count = (gsize) desc->size * channels > MAX_POINTS ? 1 : FRAMES;
  gsize length = (gsize) desc->size * MAX (desc->taps_per_bin, 1) + count - 1,
        channel_stride = stride >= channels ? 1 : length * stride;
  gsize samples = (channels - 1) * channel_stride + length * stride;
  g_autoptr (AccelClient) cpu = accel_cpu_get_client (fft->client, error);
  g_autoptr (AccelClient) owner = accel_client_new (fft->client->device, 1);
  g_autoptr (AccelFft) reference = cpu ? accel_fft_new (cpu, desc, error) : NULL;
  g_autofree gpointer noise = reference ? make_noise (desc->format, samples, error) : NULL;
  AccelFrames frames = { { accel_host_span (
                               noise, samples * accel_format_info (desc->format)->bytes),
                             length, channel_stride },
    0, 1, count };
  g_autoptr (AccelBuffer) expected = noise ? run_transform (reference, cpu, frames, error) : NULL;
  g_autoptr (AccelBuffer) actual = expected ? run_transform (fft, owner, frames, error) : NULL;
  float *values = actual ? accel_buffer_map (actual, ACCEL_ACCESS_READ, error) : NULL;

  if (!values)
    return FALSE;

  gboolean passed = results_match (
      fft->desc.output, values, (float *) expected->host, actual->size / sizeof (float));
  accel_buffer_unmap (actual, values);
  return passed ||
      accel_fail (error, ACCEL_ERROR_DEVICE,
          "The driver of %s failed the self-test for FFT size=%u: update it, or use backend=cpu",
          fft->client->device->info.name, desc->size);
}
