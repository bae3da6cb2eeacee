/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A client is one user of a device: it has a thread budget, recycled buffers and counters.
 *
 * Submit work through a client and its plans from one thread at a time. References, counters and
 * buffers may be used from any thread. Work on one device runs in the order it was submitted.
 */
#pragma once

#include "accel/core/device.h"

G_BEGIN_DECLS

typedef struct AccelClient AccelClient;

/* With unified memory, transfers count changes of ownership between host and device, which copy
 * nothing. */
typedef struct {
  guint64 uploads, bytes_up; /* for the work that this client submitted */
  guint64 downloads, bytes_down; /* from this client's buffers, whoever mapped them */
  guint64 host_copies; /* of memory that the device could not read in place */
  guint64 allocations; /* of host or device memory; recycling does not count */
} AccelStats;

/* Marks the completion of submitted work. A zeroed fence is complete. */
typedef struct {
  AccelDevice *device;
  gpointer handle;
} AccelFence;

/* @n_threads is the maximum thread count of CPU plans, of which at most 64 are used. 0 selects the
 * thread count from the buffer size. */
ACCEL_API AccelClient *accel_client_new (AccelDevice *device, guint n_threads);
ACCEL_API AccelClient *accel_client_ref (AccelClient *client);
ACCEL_API void accel_client_unref (AccelClient *client);
ACCEL_API AccelDevice *accel_client_get_device (const AccelClient *client);
ACCEL_API AccelStats accel_client_get_stats (const AccelClient *client);

/* Increments host_copies, for a caller that copied an input itself. */
ACCEL_API void accel_client_count_host_copy (AccelClient *client);

/* Starts everything submitted so far, and returns the fence that follows it. */
ACCEL_API AccelFence accel_client_fence (AccelClient *client);

/* Waits for @fence and zeroes it. Fails if the work did. Wait exactly once for each fence. */
ACCEL_API gboolean accel_fence_wait (AccelFence *fence, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelClient, accel_client_unref)

G_END_DECLS
