/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of one conversion, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

#define LOOP_NEST_AXES 5

/* The axes that remain after merging, innermost first. Strides are in bytes. */
typedef struct {
  guint64 from[LOOP_NEST_AXES], to[LOOP_NEST_AXES];
  guint32 counts[LOOP_NEST_AXES], n_axes;
  float fill; /* the value to write if there is no input */
} LoopNest;

/* Adds the byte offsets of linear @index, counted over the axes from @first on. Returns nonzero if
 * @index is out of range. */
INLINE guint32
loop_nest_add_offsets (const LoopNest *nest, int first, guint32 index, guint64 *from, guint64 *to)
{
  UNROLL
  for (int axis = first; axis < LOOP_NEST_AXES; axis++) {
    if (axis < (int) nest->n_axes) {
      *from += index % nest->counts[axis] * nest->from[axis];
      *to += index % nest->counts[axis] * nest->to[axis];
      index /= nest->counts[axis];
    }
  }
  return index;
}
