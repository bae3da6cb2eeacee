/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device is the CPU or one OpenCL device. Devices are reference-counted and thread-safe. */
#pragma once

#include "accel/core/error.h"

G_BEGIN_DECLS

typedef struct AccelDevice AccelDevice;

typedef enum {
  ACCEL_BACKEND_CPU,
  ACCEL_BACKEND_OPENCL,
} AccelBackendKind;

typedef struct {
  AccelBackendKind backend;
  const char *backend_name; /* "cpu" or "opencl" */
  const char *name; /* the driver's name for it, or the CPU's instruction set */
  gboolean is_cpu; /* also set for an OpenCL driver that runs on the host's cores */
  gboolean unified_memory; /* buffers are mapped in place */
  gboolean has_doubles;
  guint compute_units; /* for the CPU, its logical processors */
  gsize max_work_items; /* in one work-group */
  gsize fast_memory; /* bytes of local memory per work-group or thread */
  gsize max_buffer; /* maximum bytes per buffer */
  guint64 bulk_memory, constant_memory; /* bytes of global and constant memory; 0 for the CPU */
} AccelDeviceInfo;

/* Opens the CPU with its best instruction set, or with the one that ACCEL_CPU names. */
ACCEL_API AccelDevice *accel_device_open_cpu (GError **error);

/* Opens the OpenCL device that @selector names by index or by part of its name; NULL or "" selects
 * the first, and GPUs are listed first. Without @allow_cpu, drivers that run on the host's cores
 * are excluded. A device that is already open in this process is shared. */
ACCEL_API AccelDevice *accel_device_open_opencl (
    const char *selector, gboolean allow_cpu, GError **error);

/* The count of usable OpenCL devices, whose indices start at 0. This loads the drivers. */
ACCEL_API guint accel_device_count_opencl (void);

ACCEL_API AccelDevice *accel_device_ref (AccelDevice *device);
ACCEL_API void accel_device_unref (AccelDevice *device);
ACCEL_API const AccelDeviceInfo *accel_device_get_info (const AccelDevice *device);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelDevice, accel_device_unref)

G_END_DECLS
