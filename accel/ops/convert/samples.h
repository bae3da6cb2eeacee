/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Element-wise work on host memory. These functions are thread-safe. */
#pragma once

#include "accel/core/format.h"

G_BEGIN_DECLS

/* Converts @count values of @format to normalized floats. A complex sample is two values. */
ACCEL_API void accel_convert_to_float (
    AccelFormat format, float *to, gconstpointer from, gsize count);

/* The inverse: integers are rounded to even and saturate, and NaN becomes 0. */
ACCEL_API void accel_convert_from_float (
    AccelFormat format, gpointer to, const float *from, gsize count);

/* Converts between S32, U32 and F64 through doubles, or from S16 to S32. @count is in values. */
ACCEL_API void accel_convert_wide (
    AccelFormat to_format, gpointer to, AccelFormat from_format, gconstpointer from, gsize count);

/* Reverses, in place, the bytes of @count values of 1, 2, 4 or 8 @bytes. */
ACCEL_API void accel_convert_swap (gpointer data, guint bytes, gsize count);

/* Copies @count elements of @bytes each. The strides are in elements, and at least 1. */
ACCEL_API void accel_convert_restride (
    gpointer to, gsize to_stride, gconstpointer from, gsize from_stride, guint bytes, gsize count);

G_END_DECLS
