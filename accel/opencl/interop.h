/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shares a context and memory with an application's own OpenCL code. These functions are
 * thread-safe, and only in builds that have the OpenCL back end. */
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include "accel/core/buffer.h"

G_BEGIN_DECLS

/* Creates a device for @id, a member of @context. It retains @context, and has its own queues. */
ACCEL_API AccelDevice *accel_device_wrap_opencl (
    cl_context context, cl_device_id id, GError **error);

/* Borrowed, and NULL for the CPU. */
ACCEL_API cl_context accel_device_get_cl_context (const AccelDevice *device);
ACCEL_API cl_device_id accel_device_get_cl_id (const AccelDevice *device);

/* Returns the borrowed cl_mem in which @span starts at byte span.offset, without a download and
 * without blocking. @span is in an unmapped OpenCL buffer, and @access is what the caller's
 * commands do. They must wait for @ready, which the caller releases, and must finish before the
 * buffer is unreferenced or, if they write, used in any other way. */
ACCEL_API cl_mem accel_span_get_cl_mem (
    AccelSpan span, AccelAccess access, cl_event *ready, GError **error);

G_END_DECLS
