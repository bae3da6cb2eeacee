/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mixer: shifts a real or complex signal in frequency. Unstable API.
 *
 * Output n is x[n] * exp(-2 pi i * phase[n]), as CF32. The phase is a 64-bit fraction of a cycle,
 * so it does not drift. A reset derives it from the stream position, a skip advances it, and an
 * update changes only its increment.
 *
 * The output is planar: the rows of the channels are output->channel_stride samples apart. A filter
 * can therefore have the mixer write directly into its history.
 */
#pragma once

#include "accel/core/op.h"

G_BEGIN_DECLS

typedef struct {
  AccelFormat format; /* of the input */
  guint channels, sample_stride; /* see AccelSignal; at least 1 */
  double frequency; /* the offset that is shifted to 0 Hz, from -rate / 2 to rate / 2 */
  double rate; /* the sample rate, in the same unit; unused if frequency is 0 */
} AccelMixerDesc;

ACCEL_API AccelOp *accel_mixer_op_new (const AccelMixerDesc *desc, GError **error);

/* @frequency / @rate, which is from -0.5 to 0.5, as a fraction of 2^64. */
guint64 accel_compute_phase_increment (double frequency, double rate);

G_END_DECLS
