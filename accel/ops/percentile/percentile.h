/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the 1st and 99th percentiles of matrices, on the device. Not installed. */
#pragma once

#include "accel/core/matrix.h"
#include "accel/ops/percentile/search.h"

typedef struct AccelPercentile AccelPercentile;

AccelPercentile *accel_percentile_new (
    AccelClient *client, const PercentileVariant *variant, GError **error);
void accel_percentile_free (AccelPercentile *self);

/* Writes two floats to @ranges for each of @count matrices: its percentiles by nearest rank, which
 * for integers are code values. Floats that are not finite are excluded. */
gboolean accel_percentile_run (
    AccelPercentile *self, const AccelMatrix *input, gsize count, AccelSpan ranges, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelPercentile, accel_percentile_free)
