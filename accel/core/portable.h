/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets one header compile as C and as OpenCL C. */
#pragma once

#ifdef __OPENCL_VERSION__
typedef uchar guint8;
typedef char gint8;
typedef ushort guint16;
typedef short gint16;
typedef int gint32;
typedef uint guint32;
typedef long gint64;
typedef ulong guint64;
typedef int gboolean;
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MATH(function) function
#define CONSTANT constant
#define GLOBAL global
#define UNROLL _Pragma ("unroll")
#else
#include <glib.h>
#include <math.h>
#define MATH(function) function##f /* the version for floats */
#define CONSTANT static const
#define GLOBAL
#ifdef __clang__
#define UNROLL _Pragma ("unroll")
#else
#define UNROLL _Pragma ("GCC unroll 32")
#endif
#endif

/* For functions whose arguments are constants at every call, so that their loops and switches fold
 * away and their arrays live in registers. Unoptimized C folds nothing, and would take minutes to
 * compile. */
#if defined(__OPTIMIZE__) || defined(__OPENCL_VERSION__)
#define INLINE static inline __attribute__ ((always_inline))
#else
#define INLINE static inline
#endif

typedef union {
  guint32 bits;
  float number;
} FloatBits;

INLINE float
float_from_bits (guint32 bits)
{
  FloatBits value = { .bits = bits };

  return value.number;
}

INLINE guint32
float_to_bits (float number)
{
  FloatBits value = { .number = number };

  return value.bits;
}
