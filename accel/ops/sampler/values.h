/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Access to raw values of 1, 2 or 4 bytes, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

INLINE guint32
load_value (size_t bytes, GLOBAL const guint8 *values, size_t i)
{
  return bytes == 1 ? values[i]
      : bytes == 2  ? ((GLOBAL const guint16 *) values)[i]
                    : ((GLOBAL const guint32 *) values)[i];
}

INLINE void
store_value (size_t bytes, GLOBAL guint8 *values, size_t i, guint32 value)
{
  if (bytes == 1)
    values[i] = value;
  else if (bytes == 2)
    ((GLOBAL guint16 *) values)[i] = value;
  else
    ((GLOBAL guint32 *) values)[i] = value;
}

/* For 16-bit values that are byte-swapped, or use only their high bits. */
INLINE guint32
decode_value (gboolean swapped, gint32 shift, guint32 raw)
{
  return (swapped ? (raw >> 8 | raw << 8) & 0xffff : raw) >> shift;
}

INLINE guint32
encode_value (gboolean swapped, gint32 shift, guint32 value)
{
  value <<= shift;
  return swapped ? (value >> 8 | value << 8) & 0xffff : value;
}

/* Whether @mask, which has one bit for each of every four columns, selects @column. */
INLINE gboolean
is_masked (gint32 mask, guint32 column)
{
  return mask >> (column & 3) & 1;
}

#ifndef __OPENCL_VERSION__
#include <string.h>

/* Keeps the compiler from turning a loop of loads at this index into gather instructions. */
INLINE gsize
prevent_gather (gsize index)
{
  __asm__("" : "+r"(index));
  return index;
}

/* Copies 3-byte entries from 4-byte @words, or to them if @is_load. Each 4-byte copy writes one
 * extra byte, which the next entry overwrites. */
INLINE void
copy_3byte_entries (guint8 *triples, guint8 *words, gsize count, gboolean is_load)
{
#pragma GCC unroll 8
  for (gsize i = 1; i < count; i++, triples += 3, words += 4)
    memcpy (is_load ? words : triples, is_load ? triples : words, 4);
  memcpy (is_load ? words : triples, is_load ? triples : words, 3);
}
#endif
