/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decomposes an FFT into passes, and a pass into stages and work-items. */
#pragma once

#include <glib.h>

#define ACCEL_FFT_MAX_STAGES 6
#define ACCEL_FFT_MAX_SHAPES 8

typedef struct {
  gsize work_items, local_bytes;
} AccelFftLimits;

/* The specialization constants of stockham.cl. */
typedef struct {
  guint total, inner, length, span;
  guint radices[ACCEL_FFT_MAX_STAGES];
  guint threads, batch, points, pitch;
  gboolean split_components;
} AccelFftShape;

/* Fills @shapes with the passes for a smooth @size and returns their count; 0 if none fit. */
guint accel_fft_plan_passes (guint size, guint inner, AccelFftLimits limits, AccelFftShape *shapes);

static inline gsize
accel_fft_shape_get_local_bytes (const AccelFftShape *shape)
{
  return sizeof (float) * (shape->split_components ? 1 : 2) * shape->batch * shape->pitch;
}
