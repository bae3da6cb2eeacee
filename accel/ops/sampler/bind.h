/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "accel/core/matrix.h"

/* accel_bind_matrices(), for rows of values that must be aligned to their size, a power of two. */
static inline gboolean
accel_bind_values (AccelClient *client, const AccelMatrix *matrix, gsize row_bytes, gsize count,
    gsize value_bytes, AccelAccess access, AccelBinding *binding, GError **error)
{
  if ((matrix->span.offset | matrix->stride | matrix->step) & (value_bytes - 1))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Misaligned matrix: offset=%zu, stride=%zu, step=%zu; each must be a multiple of %zu bytes",
        matrix->span.offset, matrix->stride, matrix->step, value_bytes);
  return accel_bind_matrices (client, matrix, row_bytes, count, access, binding, error);
}
