/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For OpenCL kernels: the two arguments that the dispatch passes for a span, and complex products.
 */
#include "accel/core/portable.h"

#define INPUT(name) global const char *name, ulong name##_offset
#define OUTPUT(name) global char *name, ulong name##_offset
#define READ(Type, name) ((global const Type *) (name + name##_offset))
#define WRITE(Type, name) ((global Type *) (name + name##_offset))

INLINE float2
multiply_complex (float2 a, float2 b)
{
  return (float2) (a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
