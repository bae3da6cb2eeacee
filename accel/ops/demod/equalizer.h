/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stage of a demodulator that shapes the audio's frequency response. */
#pragma once

#include "accel/core/op.h"

/* It is compared as bytes. */
typedef struct {
  double passband; /* in cycles per sample, below 0.5; the response is defined up to here */
  double deemphasis; /* the time constant of one pole in samples, or 0 */
  /* The interval in samples of a discriminator's phase difference, or 0. That difference is a mean
   * over the interval, and the resulting loss of high frequencies is compensated. */
  double discriminator_interval;
} AccelEqualizerSpec;

/* The input and the output are interleaved F32. */
AccelOp *accel_equalizer_op_new (const AccelEqualizerSpec *spec, guint channels, GError **error);
