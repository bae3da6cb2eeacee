/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Interpolates unsigned bytes in 16-bit vector lanes. */
#pragma once

#include "accel/cpu/simd.h"
#include "accel/ops/sampler/cpu.h"

/* With this shift, a rounding Q15 multiplication matches the scalar arithmetic exactly. */
#define WEIGHT_SHIFT 7

INLINE VecUint16
blend_halves (VecUint16 a, VecUint16 b, VecUint16 weights)
{
#if LANES > 4
  return a + (VecUint16) X86 (mulhrs_epi16) ((VecInt64) (b - a), (VecInt64) weights);
#else
  return ((a << 8) + (b - a) * (weights >> WEIGHT_SHIFT) + 0x80) >> 8;
#endif
}

/* Interpolates four vectors of 4-byte entries: top left, top right, bottom left, bottom right. */
INLINE VecInt
blend_words (const VecUint16 corners[4], VecUint16 weight_x, VecUint16 weight_y)
{
  VecUint16 even = blend_halves (blend_halves (corners[0] & 0xff, corners[1] & 0xff, weight_x),
      blend_halves (corners[2] & 0xff, corners[3] & 0xff, weight_x), weight_y);
  VecUint16 odd = blend_halves (blend_halves (corners[0] >> 8, corners[1] >> 8, weight_x),
      blend_halves (corners[2] >> 8, corners[3] >> 8, weight_x), weight_y);

  return (VecInt) (even | odd << 8);
}
