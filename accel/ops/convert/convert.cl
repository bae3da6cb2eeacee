/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One work-item for each value. FROM and TO are the storage types: a name ending in _S24 or _F64 is
 * defined for those. The scales and biases are those of AccelFormatInfo, and TO_STEP is the
 * distance between an integer's values. */
#include "accel/ops/convert/loop-nest.h"
#include "accel/ops/convert/raw.h"

#pragma OPENCL FP_CONTRACT OFF

#if USE_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
#define FROM_BITS as_double
#define TO_BITS as_ulong
#else
typedef float Real;
#define FROM_BITS f64_bits_to_float
#define TO_BITS float_to_f64_bits

INLINE ulong
float_to_f64_bits (float x)
{
  ulong sign = as_uint (x) >> 31;

  if (!isfinite (x))
    return sign << 63 | 0x7ffUL << 52 | (ulong) isnan (x) << 51;
  if (x == 0)
    return sign << 63;

  int exponent = ilogb (x);
  ulong fraction = as_uint (ldexp (x, -exponent)) & 0x7fffff;
  return sign << 63 | (ulong) (exponent + 1023) << 52 | fraction << 29;
}
#endif

typedef union {
  FROM from;
  TO to;
  uchar bytes[8];
  ulong bits;
} Value;

INLINE Value
swap_bytes (Value value, int size)
{
  Value result = value;

  UNROLL
  for (int i = 0; i < size; i++)
    result.bytes[i] = value.bytes[size - 1 - i];
  return result;
}

kernel void
convert (
    LoopNest nest, global const uchar *in, ulong in_offset, global uchar *out, ulong out_offset)
{
  Value value = { 0 };
  Real x = nest.fill;

  if (loop_nest_add_offsets (&nest, 0, get_global_id (0), &in_offset, &out_offset))
    return;
#if !FILL
#ifdef FROM_S24
  value.from = load_raw_s24 (in + in_offset);
#else
  value.from = *(global const FROM *) (in + in_offset);
#endif
  if (SWAP_FROM)
    value = swap_bytes (value, sizeof (FROM));
#ifdef FROM_F64
  x = FROM_BITS (value.bits);
#else
  x = ((Real) value.from - FROM_BIAS) * FROM_SCALE;
#endif
#endif

#if COPY_BITS
#elif defined(TO_F64)
  value.bits = TO_BITS (x);
#elif TO_MAX
  value.to = clamp (convert_long_sat (rint ((isnan (x) ? 0 : x) * TO_SCALE + TO_BIAS)),
                 (long) TO_MIN, (long) TO_MAX) *
      TO_STEP;
#else
  value.to = x;
#endif
  if (SWAP_TO)
    value = swap_bytes (value, sizeof (TO));
#ifdef TO_S24
  vstore3 ((uchar3) (value.bytes[0], value.bytes[1], value.bytes[2]), 0, out + out_offset);
#else
  *(global TO *) (out + out_offset) = value.to;
#endif
}
