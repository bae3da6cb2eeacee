/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes sampled signals in memory. Strides count samples. */
#pragma once

#include "accel/core/buffer.h"

G_BEGIN_DECLS

/* Sample p of channel c is element c * channel_stride + p * sample_stride of the span, where the
 * plan that reads it states the format, the channel count and sample_stride. Samples before 0 and
 * from
 * @length on read as zero. */
typedef struct {
  AccelSpan span;
  gsize length; /* samples per channel */
  gsize channel_stride;
} AccelSignal;

/* Frame f, for f below @count, begins at sample start + f * hop. */
typedef struct {
  AccelSignal signal;
  gint64 start; /* may be negative */
  gsize hop;
  gsize count;
} AccelFrames;

G_END_DECLS
