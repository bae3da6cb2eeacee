/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads raw samples that have no native type, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

INLINE gint32
load_raw_s24 (GLOBAL const unsigned char *bytes)
{
#if defined(__OPENCL_VERSION__) || G_BYTE_ORDER == G_LITTLE_ENDIAN
  return bytes[0] + bytes[1] * 0x100 + (signed char) bytes[2] * 0x10000;
#else
  return bytes[2] + bytes[1] * 0x100 + (signed char) bytes[0] * 0x10000;
#endif
}

#ifdef __OPENCL_VERSION__
/* Devices need not have doubles. */
INLINE float
f64_bits_to_float (ulong bits)
{
  int exponent = (bits >> 52) & 0x7ff;
  ulong fraction = bits & 0xfffffffffffffUL;
  float size = exponent == 0x7ff ? (fraction ? NAN : INFINITY)
                                 : ldexp ((float) (fraction | 1UL << 52), exponent - 1075);

  return bits >> 63 ? -size : size;
}
#endif
