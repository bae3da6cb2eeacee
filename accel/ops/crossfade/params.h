/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the ramp kernel, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

/* @count floats, in frames of @frame_length. Frame f has the weight @start + f * @increment. */
typedef struct {
  guint32 count, frame_length;
  float start, increment;
} RampParams;

INLINE float
get_ramp_weight (RampParams params, guint32 index)
{
  guint32 frame = index / params.frame_length;

  return params.start + (float) frame * params.increment;
}
