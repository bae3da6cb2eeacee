/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "accel/core/backend.h"

void
accel_device_init (AccelDevice *device, const AccelBackend *backend)
{
  device->refs = 1;
  device->backend = backend;
  g_mutex_init (&device->scratch_lock);
}

AccelDevice *
accel_device_ref (AccelDevice *device)
{
  g_atomic_int_inc (&device->refs);
  return device;
}

void
accel_device_unref (AccelDevice *device)
{
  if (!g_atomic_int_dec_and_test (&device->refs))
    return;
  g_mutex_clear (&device->scratch_lock);
  device->backend->close (device);
}

const AccelDeviceInfo *
accel_device_get_info (const AccelDevice *device)
{
  return &device->info;
}

#ifndef HAVE_OPENCL
AccelDevice *
accel_device_open_opencl (const char *selector, gboolean allow_cpu, GError **error)
{
  accel_fail (error, ACCEL_ERROR_NO_DEVICE,
      "This build has no OpenCL back end: configure it with -Dopencl=enabled");
  return NULL;
}

guint
accel_device_count_opencl (void)
{
  return 0;
}
#endif
