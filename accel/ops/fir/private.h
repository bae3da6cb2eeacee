/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of a FIR filter, which is both the operation and the installed plan. */
#pragma once

#include "accel/ops/convert/loader.h"
#include "accel/ops/fir/convolver.h"
#include "accel/ops/fir/fir-op.h"

struct AccelFir {
  AccelOp op;
  AccelFirDesc desc; /* with its defaults resolved, and without taps */
  GBytes *taps;
  AccelFirDesignFunc design;
  AccelFirLayout layout;
  gint64 advance; /* the index of the tap that has no delay */
  gsize block, sample_size, frame_size; /* the sizes are the output's, in bytes */

  AccelOp *mixer; /* writes the history if that is complex; otherwise the loader does */
  AccelLoader loader;
  AccelDispatcher *kernel; /* direct_kernel or collect_kernel */
  AccelBuffer *direct_taps;
  guint padding; /* of the direct taps */
  AccelConvolver convolvers[ACCEL_FIR_MAX_SEGMENTS];
  gint64 consumed[ACCEL_FIR_MAX_SEGMENTS]; /* the position of each convolver */
  AccelBuffer *sums;
  gsize ring_length;

  /* When the rows are full, their last @overlap samples are copied to the start. The older samples
   * remain until they are overwritten, so the last @retained are always present. */
  AccelBuffer *history;
  gsize overlap, retained, slice_length, pitch;
  gint64 origin, previous_origin; /* of a row's first sample, and the same before the last copy */
  gint64 first_stored, position; /* of the first sample since clearing, and of the next sample */
  gboolean needs_clear;
  gboolean is_truncated; /* the input before first_stored is unknown, and not zero */

  AccelDispatcher *ramp;
  gint64 fade_in_length; /* samples from first_stored that are faded in */
};
