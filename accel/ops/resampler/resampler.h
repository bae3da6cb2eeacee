/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Low-pass filtering and resampling at any ratio, with optional mixers before. Unstable API.
 *
 * The operation selects the fastest stages that meet the specification. The output is interleaved
 * F32 or CF32, with unity gain. Output k stands for the input at k * input_rate / output_rate
 * exactly: there is no delay to discard and no tail. An update changes only the frequencies; a
 * crossfade around the operation changes everything else.
 */
#pragma once

#include "accel/core/op.h"

G_BEGIN_DECLS

#define ACCEL_RESAMPLER_MAX_FREQUENCIES 65536
#define ACCEL_RESAMPLER_MAX_DECIMATION (1 << 24)
#define ACCEL_RESAMPLER_MAX_INTERPOLATION 4096

/* Rates and frequencies are in Hz. */
typedef struct {
  AccelFormat format; /* of the input */
  guint channels, sample_stride; /* see AccelSignal; at least 1 */
  double input_rate, output_rate; /* they may be equal */

  /* The gain is at most -@attenuation dB from @stopband on, and deviates from 1 by about as little
   * up to @passband: 0.01 dB at 70 dB. Their sum is at most the lower rate, so that no alias
   * reaches the passband. If the rates are equal, a @stopband of 0 means no filter. */
  double passband, stopband;
  double attenuation; /* from 20 to 140 dB */
  double max_block; /* seconds of latency that block processing may add to the filter's own */

  double frequency; /* the offset that the mixer shifts to 0 Hz; unused without @has_mixer */
  gboolean has_mixer; /* the output is then complex */
  /* Instead of those two: a mixer and an output channel for each offset, from one input channel. */
  guint n_frequencies;
  const double *frequencies;
} AccelResamplerDesc;

ACCEL_API AccelOp *accel_resampler_op_new (const AccelResamplerDesc *desc, GError **error);

/* The lowest rate of at least @min_rate that one FFT stage gives from @input_rate, or an integer
 * rate slightly above that. It is @input_rate if that is lower. */
ACCEL_API double accel_resampler_get_cheapest_rate (double input_rate, double min_rate);

G_END_DECLS
