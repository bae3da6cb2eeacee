/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/core/fft-check.h"

#include <math.h>

static void
run_in_batches (AccelFft *fft, const FftCase *c, AccelFrames frames, AccelSpan output)
{
  for (gsize remaining = c->frames; remaining > 0; remaining -= frames.count) {
    frames.count = c->max_batch_frames ? MIN (remaining, c->max_batch_frames) : remaining;

    gsize written = accel_fft_count_items (fft, frames.count) * accel_fft_get_item_size (fft);
    ASSERT_OK (accel_fft_run (fft, &frames, output, &error));
    output = accel_span_from (output, written);
    frames.start += (gint64) (frames.count * frames.hop);
  }
  if (accel_fft_is_averaging (fft) && c->desc.average_mode != ACCEL_FFT_AVERAGE_EXPONENTIAL) {
    ASSERT_OK (accel_fft_finish (fft, output, &error));
    output = accel_span_from (output, accel_fft_get_item_size (fft));
  }
  g_assert_cmpuint (output.size, ==, 0);
}

double
fft_case_measure_error (AccelDevice *device, const FftCase *c, GRand *rand)
{
  const AccelFftDesc *desc = &c->desc;
  gsize hop = c->hop ? c->hop : desc->size, channels = MAX (desc->channels, 1);
  gsize length = (c->frames - 1) * hop + desc->size - c->missing_before - c->missing_after;
  gsize bytes = length * channels * accel_format_info (desc->format)->bytes, values = 0;
  g_autofree float *samples = support_make_noise (rand, desc->format, length * channels);
  AccelFrames frames = { { accel_host_span (samples, bytes), length,
                             desc->sample_stride > 1 ? 1 : length },
    -(gint64) c->missing_before, hop, c->frames };

  if (c->nan_index)
    samples[c->nan_index] = NAN;

  g_autofree double *expected = reference_fft (desc, c->detrend, &frames, &values);
  g_autoptr (AccelClient) client = accel_client_new (device, c->n_threads);
  g_autoptr (AccelBuffer) output = support_buffer_new (client, NULL, values * sizeof (float));
  g_autoptr (AccelFft) fft = NULL;
  ASSERT_OK (fft = accel_fft_new (client, desc, &error));
  ASSERT_OK (accel_fft_set_detrend (fft, c->detrend, &error));
  run_in_batches (fft, c, frames, accel_buffer_span (output));

  g_autofree float *actual = support_buffer_read (output);
  return reference_fft_measure_error (desc, actual, expected, values);
}
