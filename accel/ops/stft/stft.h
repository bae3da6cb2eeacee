/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Fourier transforms of streams, as operations. Unstable API.
 *
 * Missing input counts as zeros, and the frame grid and the averaging groups continue across it. An
 * average omits the frames that have missing samples, unless its group has no others.
 */
#pragma once

#include "accel/core/op.h"
#include "accel/ops/fft/fft.h"

G_BEGIN_DECLS

typedef enum {
  ACCEL_STFT_ANALYSIS, /* divides a signal into frames, and transforms them */
  ACCEL_STFT_PER_FRAME, /* transforms each input frame, which is fft.channels rows */
  ACCEL_STFT_SYNTHESIS, /* inverts each spectrum, and overlap-adds the results into a signal */
} AccelStftMode;

typedef struct {
  AccelStftMode mode;
  AccelFftDesc fft; /* with channels and average of at least 1 */
  gboolean detrend;
  guint hop; /* samples of the signal from one frame to the next; 1 per frame */
  guint lead; /* zeros before and after the signal, below fft.size */
  guint row_length; /* except in analysis: samples per input row, packed unless it has a stride */
  AccelWindow synthesis_window; /* the window that the spectra were computed with */
  double center_frequency; /* in Hz; an update cannot continue an average across a change */
  guint64 frequency_hash; /* of the channels' frequencies, with the same effect */
} AccelStftDesc;

ACCEL_API AccelOp *accel_stft_op_new (const AccelStftDesc *desc, GError **error);

/* For a per-frame transform: whether the following frames were computed from missing samples. */
ACCEL_API void accel_stft_op_set_partial (AccelOp *op, gboolean is_partial);

G_END_DECLS
