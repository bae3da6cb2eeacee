/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface between the front end and the back ends. Not installed. */
#pragma once

#include "accel/core/buffer.h"

/* Defined in dispatch.h. */
typedef struct AccelDispatcher AccelDispatcher;
typedef struct AccelDispatchOptions AccelDispatchOptions;
typedef struct AccelGrid AccelGrid;

typedef struct {
  gsize buffer_struct_size, dispatcher_struct_size;
  void (*close) (AccelDevice *device);
  gboolean (*allocate) (AccelBuffer *buffer, GError **error);
  void (*release) (AccelBuffer *buffer);
  gpointer (*map) (AccelBuffer *buffer, AccelAccess access, GError **error);
  /* The spans are bound. Without @from, this writes zeros. */
  gboolean (*copy) (AccelClient *client, AccelSpan to, AccelSpan from, GError **error);
  gboolean (*init_dispatcher) (
      AccelDispatcher *dispatcher, const AccelDispatchOptions *options, GError **error);
  void (*clear_dispatcher) (AccelDispatcher *dispatcher); /* optional */
  gboolean (*dispatch) (AccelDispatcher *dispatcher, gconstpointer params, const AccelSpan *spans,
      const AccelGrid *grid, GError **error);

  /* Only for asynchronous back ends. */
  void (*unmap) (AccelBuffer *buffer, gpointer data);
  void (*publish) (AccelBuffer *buffer);
  void (*discard) (AccelBuffer *buffer); /* the contents no longer matter */
  void (*flush) (AccelDevice *device);
  gboolean (*wait) (gpointer event, GError **error);
  void (*release_event) (gpointer event);
} AccelBackend;

struct AccelDevice {
  gint refs;
  const AccelBackend *backend;
  AccelDeviceInfo info;

  GMutex scratch_lock; /* held while a run uses the scratch */
  AccelBuffer *scratch;
  guint scratch_users;
};

struct AccelClient {
  gint refs;
  AccelDevice *device;
  guint n_threads;
  AccelStats stats; /* atomic */
  GHashTable *unverified_programs; /* OpenCL programs by their keys, during a self-test */
  gpointer last_event; /* the event for the next fence */
  gint host_reads; /* atomic: the host maps what the device writes for this client */

  GMutex idle_lock;
  GQueue idle; /* buffers to recycle, the most recently used first */
  guint64 requests;
};

struct AccelBuffer {
  gint refs;
  AccelDevice *device;
  AccelClient *owner; /* NULL for scratch; holds a reference unless the buffer is idle */
  gsize size, capacity;
  guint8 *host;
  gint on_device; /* atomic */
  gint host_write_maps; /* atomic: while nonzero, the device must not read the buffer */

  GList link; /* in owner->idle */
  guint64 idle_since; /* in owner->requests */
};

#define ACCEL_COUNT(client, counter, n) \
  __atomic_fetch_add (&(client)->stats.counter, (n), __ATOMIC_RELAXED)

#define ACCEL_DIV_UP(n, d) (((n) + (d) -1) / (d))
#define ACCEL_ROUND_UP(n, d) (ACCEL_DIV_UP (n, d) * (d))
/* Rows that are an odd count of cache lines apart are distributed over the cache sets. */
#define ACCEL_ROUND_UP_ODD(n, d) ((ACCEL_DIV_UP (n, d) | 1) * (d))

void accel_device_init (AccelDevice *device, const AccelBackend *backend);

/* Allocates and frees buffers without recycling. */
AccelBuffer *accel_buffer_allocate (
    AccelDevice *device, AccelClient *owner, gsize capacity, GError **error);
void accel_buffer_free (AccelBuffer *buffer);

/* Aligned host memory, for free(). Unlike GLib's, a failure is an error and not an abort. */
gpointer accel_host_alloc (gsize size, GError **error);

static inline gboolean
accel_client_is_cpu (const AccelClient *client)
{
  return client->device->info.backend == ACCEL_BACKEND_CPU;
}

/* The first byte of a span that is bound to the CPU. */
static inline gpointer
accel_span_get_data (AccelSpan span)
{
  return (span.buffer ? span.buffer->host : span.host) + span.offset;
}
