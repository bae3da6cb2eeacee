/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wraps an operation on sampled signals so that it accepts every update without a click, and
 * applies a gain to its output. Unstable API.
 *
 * If the inner operation cannot apply an update itself, its replacement runs beside it, and the
 * output fades from one to the other. Their delays and latencies may differ: output k stands for
 * the same input in both. At most two run at once. Of the updates that arrive during a fade, the
 * last one starts when that fade is complete.
 */
#pragma once

#include "accel/core/op.h"

G_BEGIN_DECLS

typedef struct {
  gsize input_frame_step; /* bytes between the frames of an input chunk */
  double output_rate; /* in Hz; a fade or a change of gain takes 10 ms */
  double gain; /* a linear factor */
  /* A replacement continues the oscillators' phases and inherits what history it can, and a new
   * frequency applies at once, even to the operation that fades out. With or without this, a fade
   * starts at the first output for which the replacement has all the input. */
  gboolean carries_state;
} AccelCrossfadeDesc;

/* Takes ownership of @inner, which is unprepared, has one input, gives interleaved F32 or CF32, has
 * an origin of 0, and uses the default drain. */
ACCEL_API AccelOp *accel_crossfade_op_new (AccelOp *inner, const AccelCrossfadeDesc *desc);

G_END_DECLS
