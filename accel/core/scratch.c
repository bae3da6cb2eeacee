/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/scratch.h"

static gboolean
set_size_error (
    const AccelDeviceInfo *info, const char *tier, gsize needed, gsize limit, GError **error)
{
  return accel_fail (error, ACCEL_ERROR_NO_MEMORY,
      "The plan needs %" G_GSIZE_FORMAT " bytes of %s scratch, and %s has %" G_GSIZE_FORMAT
      ": use a smaller size or another device",
      needed, tier, info->name, limit);
}

gboolean
accel_scratch_reserve (AccelScratch *scratch, AccelClient *client, GError **error)
{
  AccelDevice *device = client->device;
  gsize size =
      scratch->global_size + scratch->n_workers * accel_scratch_get_pitch (scratch->local_size);

  if (scratch->local_size > device->info.fast_memory)
    return set_size_error (
        &device->info, "local", scratch->local_size, device->info.fast_memory, error);
  if (size > device->info.max_buffer)
    return set_size_error (&device->info, "global", size, device->info.max_buffer, error);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->scratch_lock);
  if (!device->scratch || device->scratch->capacity < size) {
    AccelBuffer *larger = accel_buffer_allocate (device, NULL, MAX (size, ACCEL_ALIGNMENT), error);

    if (!larger)
      return FALSE;
    ACCEL_COUNT (client, allocations, 1);
    g_clear_pointer (&device->scratch, accel_buffer_free);
    device->scratch = larger;
  }
  device->scratch_users++;
  scratch->device = accel_device_ref (device);
  return TRUE;
}

void
accel_scratch_clear (AccelScratch *scratch)
{
  AccelDevice *device = g_steal_pointer (&scratch->device);

  if (!device)
    return;
  g_mutex_lock (&device->scratch_lock);
  if (--device->scratch_users == 0)
    g_clear_pointer (&device->scratch, accel_buffer_free);
  g_mutex_unlock (&device->scratch_lock);
  accel_device_unref (device);
}

AccelSpan
accel_scratch_acquire (const AccelScratch *scratch)
{
  g_mutex_lock (&scratch->device->scratch_lock);
  return accel_span_slice (accel_buffer_span (scratch->device->scratch), 0, scratch->global_size);
}

void
accel_scratch_release (const AccelScratch *scratch)
{
  g_mutex_unlock (&scratch->device->scratch_lock);
}
