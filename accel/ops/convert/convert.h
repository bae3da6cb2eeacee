/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts values between formats and layouts on a device. A plan is used by one thread at a time.
 *
 * A conversion preserves the normalized value that AccelFormatInfo defines. Integers are rounded to
 * even and saturate, and NaN becomes 0. Between equal formats the bits are copied.
 */
#pragma once

#include "accel/core/buffer.h"
#include "accel/core/format.h"

G_BEGIN_DECLS

/* Dimensions of a view. An unused axis has a count of 1. */
#define ACCEL_CONVERT_AXES 5

typedef struct {
  AccelFormat from, to; /* a value is one component of a complex format */
  gboolean swap_from, swap_to; /* non-native byte order; not for S24 */
  gboolean fill; /* read nothing, and write @value */
  float value; /* normalized: 1 is full scale */
} AccelConvertDesc;

/* A strided array. The strides, in bytes, and the span's offset are multiples of the value size. */
typedef struct {
  AccelSpan span;
  gsize strides[ACCEL_CONVERT_AXES];
} AccelView;

typedef struct AccelConvert AccelConvert;

/* Between two of S32, U32 and F64, an OpenCL device needs doubles. */
ACCEL_API AccelConvert *accel_convert_new (
    AccelClient *client, const AccelConvertDesc *desc, GError **error);
ACCEL_API void accel_convert_free (AccelConvert *plan);

/* Converts @counts values along each axis, fewer than 2^31 in total. @from is unused with fill.
 * The views must not overlap. */
ACCEL_API gboolean accel_convert_run (AccelConvert *plan, const gsize counts[ACCEL_CONVERT_AXES],
    const AccelView *from, const AccelView *to, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelConvert, accel_convert_free)

G_END_DECLS
