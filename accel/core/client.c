/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/backend.h"

AccelClient *
accel_client_new (AccelDevice *device, guint n_threads)
{
  AccelClient *client = g_new0 (AccelClient, 1);

  client->refs = 1;
  client->device = accel_device_ref (device);
  client->n_threads = n_threads;
  g_mutex_init (&client->idle_lock);
  return client;
}

AccelClient *
accel_client_ref (AccelClient *client)
{
  g_atomic_int_inc (&client->refs);
  return client;
}

void
accel_client_unref (AccelClient *client)
{
  if (!g_atomic_int_dec_and_test (&client->refs))
    return;
  while (client->idle.head)
    accel_buffer_free (g_queue_pop_head_link (&client->idle)->data);
  if (client->last_event)
    client->device->backend->release_event (client->last_event);
  g_mutex_clear (&client->idle_lock);
  accel_device_unref (client->device);
  g_free (client);
}

AccelDevice *
accel_client_get_device (const AccelClient *client)
{
  return client->device;
}

AccelStats
accel_client_get_stats (const AccelClient *client)
{
#define LOAD(counter) .counter = __atomic_load_n (&client->stats.counter, __ATOMIC_RELAXED)
  return (AccelStats){ LOAD (uploads), LOAD (bytes_up), LOAD (downloads), LOAD (bytes_down),
    LOAD (host_copies), LOAD (allocations) };
#undef LOAD
}

void
accel_client_count_host_copy (AccelClient *client)
{
  ACCEL_COUNT (client, host_copies, 1);
}

AccelFence
accel_client_fence (AccelClient *client)
{
  if (!client->last_event)
    return (AccelFence){ 0 };
  client->device->backend->flush (client->device);
  return (AccelFence){ accel_device_ref (client->device), g_steal_pointer (&client->last_event) };
}

gboolean
accel_fence_wait (AccelFence *fence, GError **error)
{
  if (!fence->handle)
    return TRUE;

  const AccelBackend *backend = fence->device->backend;
  gboolean ok = backend->wait (fence->handle, error);

  backend->release_event (g_steal_pointer (&fence->handle));
  g_clear_pointer (&fence->device, accel_device_unref);
  return ok;
}
