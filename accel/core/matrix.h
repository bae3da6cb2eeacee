/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Row-major matrices in a span. */
#pragma once

#include "accel/core/buffer.h"

G_BEGIN_DECLS

typedef struct {
  AccelSpan span;
  guint width, height; /* in elements or pixels, at least 1 */
  gsize stride, step; /* bytes from row to row, and from matrix to matrix */
} AccelMatrix;

/* Binds the bytes that @count matrices with rows of @row_bytes cover. Fails if they are empty, do
 * not fit the span, or have 2^31 or more elements in total. */
ACCEL_API gboolean accel_bind_matrices (AccelClient *client, const AccelMatrix *matrix,
    gsize row_bytes, gsize count, AccelAccess access, AccelBinding *binding, GError **error);

G_END_DECLS
