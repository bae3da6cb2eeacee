/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The corrector: removes the DC offset and the IQ imbalance of each channel. Unstable API.
 *
 * An imbalance adds a multiple of the conjugate to the signal. The output is z - w * conj (z),
 * where z is the input without its mean, and w makes the output uncorrelated with its own
 * conjugate.
 *
 * The mean and the covariance are updated after each block of 1 to 2 ms, and the correction moves
 * linearly to its new value over the next block. There is no delay. Missing input is no part of any
 * block, and a block that is all zeros or has a non-finite sample is left out of the estimates.
 */
#pragma once

#include "accel/core/op.h"

G_BEGIN_DECLS

typedef struct {
  AccelFormat format; /* of the input, which is complex and interleaved; the output is CF32 */
  guint channels;
  double rate; /* in Hz */
  gboolean dc, imbalance; /* what to remove; both are always estimated, and a change fades */
  double time_constant; /* of the estimates, in seconds; until then they are plain averages */
} AccelCorrectorDesc;

ACCEL_API AccelOp *accel_corrector_op_new (const AccelCorrectorDesc *desc, GError **error);

G_END_DECLS
