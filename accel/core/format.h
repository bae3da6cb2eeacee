/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sample formats, all in native byte order. */
#pragma once

#include "accel/core/error.h"

G_BEGIN_DECLS

typedef enum {
  ACCEL_FORMAT_U8, /* the unsigned formats read as 0 to 1, like pixels */
  ACCEL_FORMAT_U16,
  ACCEL_FORMAT_U32,
  ACCEL_FORMAT_U10_HIGH, /* in the high bits of 16, as in P010 */
  ACCEL_FORMAT_U8_CENTERED, /* 8-bit audio: (x - 128) / 128 */
  ACCEL_FORMAT_S8,
  ACCEL_FORMAT_S16,
  ACCEL_FORMAT_S24, /* three bytes */
  ACCEL_FORMAT_S32,
  ACCEL_FORMAT_F32,
  ACCEL_FORMAT_F64,
  ACCEL_FORMAT_CU8,
  ACCEL_FORMAT_CS8,
  ACCEL_FORMAT_CS16,
  ACCEL_FORMAT_CF32,
  ACCEL_N_FORMATS
} AccelFormat;

typedef struct {
  const char *name;
  guint bytes; /* per sample, including both components of a complex one */
  guint parts; /* components per sample: 1 for real, 2 for complex */
  AccelFormat storage; /* the storage type of one component */
  double bias, full_scale; /* a raw value x represents (x - bias) / full_scale */
  gint64 least, most, step; /* raw minimum, maximum and increment; 0, 0 and 1 for a float */
} AccelFormatInfo;

/* The static description of @format, which is below ACCEL_N_FORMATS. */
ACCEL_API const AccelFormatInfo *accel_format_info (AccelFormat format);

/* Whether a component has the same representation in @a and @b. */
ACCEL_API gboolean accel_formats_match (AccelFormat a, AccelFormat b);

G_END_DECLS
