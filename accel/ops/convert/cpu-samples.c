/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scalar loops over samples, which the compiler vectorizes for each instruction set. */
#include "accel/ops/convert/cpu.h"

#include <string.h>

#include "accel/ops/convert/raw.h"

static void
to_float (AccelFormat format, float *restrict to, gconstpointer restrict from, gsize count)
{
  const AccelFormatInfo *info = accel_format_info (format);
  float bias = (float) info->bias, scale = (float) (1 / info->full_scale);

#define CASE(storage, value) \
  case storage: \
    for (gsize i = 0; i < count; i++) \
      to[i] = ((float) (value) -bias) * scale; \
    break
  switch (info->storage) {
    CASE (ACCEL_FORMAT_U8, ((const guint8 *) from)[i]);
    CASE (ACCEL_FORMAT_S8, ((const gint8 *) from)[i]);
    CASE (ACCEL_FORMAT_U16, ((const guint16 *) from)[i]);
    CASE (ACCEL_FORMAT_S16, ((const gint16 *) from)[i]);
    CASE (ACCEL_FORMAT_S24, load_raw_s24 ((const guint8 *) from + 3 * i));
    CASE (ACCEL_FORMAT_U32, ((const guint32 *) from)[i]);
    CASE (ACCEL_FORMAT_S32, ((const gint32 *) from)[i]);
    CASE (ACCEL_FORMAT_F64, ((const double *) from)[i]);
    default:
      if (count > 0)
        memcpy (to, from, count * sizeof (float));
  }
#undef CASE
}

/* Adding 1.5 * 2^52 leaves the rounded value in the low bits of a double. Unlike llrint(), this
 * vectorizes. */
INLINE guint32
round_double (double x, double scale, double min_value, double max_value)
{
  guint64 bits = 0;

  x = isnan (x) ? 0 : x * scale;
  x = x > min_value ? x : min_value;
  x = (x < max_value ? x : max_value) + 0x1.8p52;
  memcpy (&bits, &x, sizeof bits);
  return (guint32) bits;
}

INLINE void
store_s24 (guint8 *to, guint32 word)
{
  for (guint byte = 0; byte < 3; byte++)
    to[G_BYTE_ORDER == G_BIG_ENDIAN ? 2 - byte : byte] = word >> 8 * byte;
}

INLINE double
load_value (AccelFormat from_format, gconstpointer from, gsize i)
{
  if (from_format == ACCEL_FORMAT_S32)
    return ((const gint32 *) from)[i] * 0x1p-31;
  if (from_format == ACCEL_FORMAT_U32)
    return ((const guint32 *) from)[i] * (1.0 / G_MAXUINT32);
  return from_format == ACCEL_FORMAT_F32 ? ((const float *) from)[i] : ((const double *) from)[i];
}

/* For the formats whose precision exceeds float rounding. @from holds values of @from_format. */
INLINE void
store_values (const AccelFormatInfo *info, guint8 *restrict to, AccelFormat from_format,
    gconstpointer from, gsize count)
{
  double scale = info->full_scale, min_value = (double) info->least,
         max_value = (double) info->most;
  guint32 bytes = info->bytes;

  for (gsize i = 0; bytes == 8 && i < count; i++)
    ((double *) to)[i] = load_value (from_format, from, i);
  for (gsize i = 0; bytes == 4 && i < count; i++)
    ((guint32 *) to)[i] =
        round_double (load_value (from_format, from, i), scale, min_value, max_value);
  for (gsize i = 0; bytes == 3 && i < count; i++)
    store_s24 (
        to + 3 * i, round_double (load_value (from_format, from, i), scale, min_value, max_value));
}

/* The same in a float, with 1.5 * 2^23. */
INLINE guint32
round_float (float x, float scale, float bias, float min_value, float max_value)
{
  x = (isnan (x) ? 0 : x) * scale + bias;
  x = x > min_value ? x : min_value;
  return float_to_bits ((x < max_value ? x : max_value) + 0x1.8p23F);
}

static void
from_float (AccelFormat format, gpointer restrict to, const float *restrict from, gsize count)
{
  const AccelFormatInfo *info = accel_format_info (format);
  guint32 bytes = info->bytes / info->parts, step = MAX (info->step, 1);
  float scale = (float) (info->full_scale / step), bias = (float) info->bias;
  float min_value = (float) info->least, max_value = (float) info->most / (float) step;

  for (gsize i = 0; bytes == 1 && i < count; i++)
    ((guint8 *) to)[i] = round_float (from[i], scale, bias, min_value, max_value);
  for (gsize i = 0; bytes == 2 && i < count; i++)
    ((guint16 *) to)[i] = round_float (from[i], scale, bias, min_value, max_value) * step;
  if (info->storage == ACCEL_FORMAT_F32)
    memcpy (to, from, count * sizeof (float));
  else if (bytes > 2)
    store_values (info, to, ACCEL_FORMAT_F32, from, count);
}

static void
convert_high_precision (
    AccelFormat to_format, gpointer to, AccelFormat from_format, gconstpointer from, gsize count)
{
  const AccelFormatInfo *info = accel_format_info (to_format);

  if (from_format == ACCEL_FORMAT_S16)
    for (gsize i = 0; i < count; i++)
      ((gint32 *) to)[i] = ((const gint16 *) from)[i] * 0x10000;
  else if (from_format == ACCEL_FORMAT_F64)
    store_values (info, to, ACCEL_FORMAT_F64, from, count);
  else if (from_format == ACCEL_FORMAT_S32)
    store_values (info, to, ACCEL_FORMAT_S32, from, count);
  else
    store_values (info, to, ACCEL_FORMAT_U32, from, count);
}

const AccelSampleLoops ACCEL_ISA_SYMBOL (
    accel_sample_loops) = { to_float, from_float, convert_high_precision };
