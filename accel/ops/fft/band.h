/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An inverse transform for OpenCL with resampling fused into its loads and stores. Not installed.
 */
#pragma once

#include "accel/ops/fft/fft.h"

/* An input row is a spectrum of @source_size bins. The transform takes the bins around 0 Hz, and
 * multiplies them by @response, which has a CF32 for each of its points and must be zero beyond the
 * input's bins. An output row is the first @n_outputs samples. */
typedef struct {
  guint source_size, n_outputs;
  const float *response;
} AccelFftBand;

/* @client is an OpenCL client, and @size has no prime factor above 7. The gain is 1. */
AccelFft *accel_fft_new_band (
    AccelClient *client, guint size, const AccelFftBand *band, GError **error);
