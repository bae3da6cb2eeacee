/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The overlap-add kernel, in C and OpenCL C.
 *
 * Its inputs are the frames, the weights, the previous carry (or none) and the gains; its outputs
 * are the interleaved samples and the next carry. A carry is [channel][size] partial sums. The
 * first n_frames * hop columns of a channel are complete samples, and the next size - hop are the
 * carry.
 */
#pragma once

#include "accel/core/portable.h"

typedef struct {
  guint32 size, hop; /* in floats of one channel */
  guint32 channels, components, n_frames;
  guint32 n_gains; /* leading output columns that are multiplied by a gain */
} OverlapAddParams;

/* The index of the first frame that covers @column. */
INLINE guint32
get_first_frame (OverlapAddParams params, guint32 column)
{
  return column < params.size ? 0 : (column - params.size) / params.hop + 1;
}
