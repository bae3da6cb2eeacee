/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The streaming operation that transposes, flips, crops and pads frames. Unstable API. */
#pragma once

#include "accel/core/op.h"
#include "accel/ops/transpose/transpose.h"

G_BEGIN_DECLS

typedef enum {
  ACCEL_TRANSPOSE_VIDEO, /* each plane is a matrix, with the chunk's strides */
  ACCEL_TRANSPOSE_ARRAYS, /* each channel of a frame is a packed matrix */
  ACCEL_TRANSPOSE_INTERLEAVE, /* planar audio to interleaved: the whole chunk is one matrix */
  ACCEL_TRANSPOSE_DEINTERLEAVE,
} AccelTransposeMode;

typedef struct {
  AccelTransposeDesc desc;
  guint in_width, in_height, out_width, out_height; /* of one frame, in elements or 4:2:2 pixels */
} AccelTransposePlane;

typedef struct {
  AccelTransposeMode mode;
  AccelFormat format;
  guint channels;
  /* Arrays: this many consecutive frames are first stacked vertically into one matrix, in which
   * missing frames are zeros. 1 in the other modes. */
  guint stack_size;
  guint n_planes;
  AccelTransposePlane planes[ACCEL_MAX_PLANES];
  gsize in_frame_size, out_frame_size; /* video: bytes from frame to frame */
} AccelTransposeOpDesc;

ACCEL_API AccelOp *accel_transpose_op_new (const AccelTransposeOpDesc *desc);
ACCEL_API const AccelTransposeOpDesc *accel_transpose_op_get_desc (const AccelOp *op);

G_END_DECLS
