/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parameters of the kernel that looks up precomputed results by raw value, in C and OpenCL C. */
#pragma once

#include "accel/ops/sampler/values.h"

#define VALUES_PER_WORK_ITEM 4
/* The CPU divides each row into slices of this many values. */
#define SLICE_LENGTH 16384

typedef struct {
  gint32 bytes, out_bytes; /* of a value */
  gint32 step, passthrough_mask; /* step and pass of AccelCurveDesc */
} Lut1dVariant;

typedef struct {
  guint64 strides[2], steps[2]; /* bytes; of the input, then the output */
  guint32 width, height;
  gint32 aligned, padding; /* aligned: every output row is, to VALUES_PER_WORK_ITEM values */
} Lut1dParams;
