/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that a plan needs only while it runs.
 *
 * A device has one block of scratch, as large as its most demanding plan needs, which one run uses
 * at a time. Runs execute in the order they were submitted, so OpenCL plans hold it only while they
 * submit.
 */
#pragma once

#include "accel/core/backend.h"

typedef struct {
  gsize local_size; /* bytes for each work-group (local memory) or CPU thread */
  guint n_workers; /* CPU threads that may run at once */
  gsize global_size; /* bytes shared by the whole run */

  /*< private >*/
  AccelDevice *device;
} AccelScratch;

/* Adds @size bytes to the total in @tier, and returns their aligned offset. */
static inline gsize
accel_scratch_add (gsize *tier, gsize size)
{
  gsize offset = *tier;

  *tier += ACCEL_ROUND_UP (size, ACCEL_ALIGNMENT);
  return offset;
}

/* The distance between two threads' blocks of @size bytes. Without the gap, hardware prefetchers
 * would read past one block into cache lines that the next thread is writing. */
static inline gsize
accel_scratch_get_pitch (gsize size)
{
  return size + 16384;
}

/* When planning: reserves the sizes in @scratch, or reports which exceeds the limit. */
gboolean accel_scratch_reserve (AccelScratch *scratch, AccelClient *client, GError **error);
void accel_scratch_clear (AccelScratch *scratch);

/* Around a run. Returns the global tier. */
AccelSpan accel_scratch_acquire (const AccelScratch *scratch);
void accel_scratch_release (const AccelScratch *scratch);

/* The local tier of one CPU thread, while acquired. */
static inline guint8 *
accel_scratch_get_local (const AccelScratch *scratch, guint worker)
{
  return scratch->device->scratch->host + scratch->global_size +
      worker * accel_scratch_get_pitch (scratch->local_size);
}
