/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/matrix.h"

gboolean
accel_bind_matrices (AccelClient *client, const AccelMatrix *matrix, gsize row_bytes, gsize count,
    AccelAccess access, AccelBinding *binding, GError **error)
{
  double size = (double) row_bytes + (double) matrix->stride * (matrix->height - 1) +
      (double) matrix->step * (double) (count - 1);

  if (matrix->width == 0 || matrix->height == 0 || size > (double) matrix->span.size ||
      (double) matrix->width * matrix->height * (double) count > G_MAXINT32)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid matrices: width=%u, height=%u, count=%" G_GSIZE_FORMAT
        " cover %.0f bytes of a span of %" G_GSIZE_FORMAT
        "; width * height * count must be in [1, %d]",
        matrix->width, matrix->height, count, size, matrix->span.size, G_MAXINT32);
  return accel_bind (
      client, accel_span_slice (matrix->span, 0, (gsize) size), access, binding, error);
}
