/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/format.h"

static const AccelFormatInfo formats[ACCEL_N_FORMATS] = {
  [ACCEL_FORMAT_U8] = { "U8", 1, 1, ACCEL_FORMAT_U8, 0, G_MAXUINT8, 0, G_MAXUINT8, 1 },
  [ACCEL_FORMAT_U16] = { "U16", 2, 1, ACCEL_FORMAT_U16, 0, G_MAXUINT16, 0, G_MAXUINT16, 1 },
  [ACCEL_FORMAT_U32] = { "U32", 4, 1, ACCEL_FORMAT_U32, 0, G_MAXUINT32, 0, G_MAXUINT32, 1 },
  [ACCEL_FORMAT_U10_HIGH] = { "U10", 2, 1, ACCEL_FORMAT_U16, 0, 0xffc0, 0, 0xffc0, 64 },
  [ACCEL_FORMAT_U8_CENTERED] = { "U8", 1, 1, ACCEL_FORMAT_U8, 128, 128, 0, G_MAXUINT8, 1 },
  [ACCEL_FORMAT_S8] = { "S8", 1, 1, ACCEL_FORMAT_S8, 0, 0x1p7, G_MININT8, G_MAXINT8, 1 },
  [ACCEL_FORMAT_S16] = { "S16", 2, 1, ACCEL_FORMAT_S16, 0, 0x1p15, G_MININT16, G_MAXINT16, 1 },
  [ACCEL_FORMAT_S24] = { "S24", 3, 1, ACCEL_FORMAT_S24, 0, 0x1p23, -0x800000, 0x7fffff, 1 },
  [ACCEL_FORMAT_S32] = { "S32", 4, 1, ACCEL_FORMAT_S32, 0, 0x1p31, G_MININT32, G_MAXINT32, 1 },
  [ACCEL_FORMAT_F32] = { "F32", 4, 1, ACCEL_FORMAT_F32, 0, 1, 0, 0, 1 },
  [ACCEL_FORMAT_F64] = { "F64", 8, 1, ACCEL_FORMAT_F64, 0, 1, 0, 0, 1 },
  [ACCEL_FORMAT_CU8] = { "CU8", 2, 2, ACCEL_FORMAT_U8, 127.5, 127.5, 0, G_MAXUINT8, 1 },
  [ACCEL_FORMAT_CS8] = { "CS8", 2, 2, ACCEL_FORMAT_S8, 0, 0x1p7, G_MININT8, G_MAXINT8, 1 },
  [ACCEL_FORMAT_CS16] = { "CS16", 4, 2, ACCEL_FORMAT_S16, 0, 0x1p15, G_MININT16, G_MAXINT16, 1 },
  [ACCEL_FORMAT_CF32] = { "CF32", 8, 2, ACCEL_FORMAT_F32, 0, 1, 0, 0, 1 },
};

const AccelFormatInfo *
accel_format_info (AccelFormat format)
{
  g_assert ((guint) format < ACCEL_N_FORMATS);
  return &formats[format];
}

gboolean
accel_formats_match (AccelFormat a, AccelFormat b)
{
  const AccelFormatInfo *first = accel_format_info (a), *second = accel_format_info (b);

  return first->storage == second->storage && first->bias == second->bias &&
      first->full_scale == second->full_scale;
}
