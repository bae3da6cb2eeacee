/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shares one OpenCL device among the elements of a pipeline, through GstContext. */
#pragma once

#include <gst/gst.h>

#include "accel/accel.h"

G_BEGIN_DECLS

#define GST_ACCEL_CONTEXT_TYPE "gst.accel.device"

/* Returns a new context that references the OpenCL @device. On a pipeline, it selects the device
 * of every element whose `device` is not set. */
ACCEL_API GstContext *gst_accel_context_new (AccelDevice *device);

/* Returns a new reference to the device of the context that @element has been given, or NULL. */
ACCEL_API AccelDevice *gst_accel_context_get_device (GstElement *element);

/* Queries the peers of @element, then the application, for a device, and returns a new reference.
 * If none has one, opens the default device and posts its context. @allow_cpu is as for
 * accel_device_open_opencl(). */
ACCEL_API AccelDevice *gst_accel_context_find_device (
    GstElement *element, gboolean allow_cpu, GError **error);

/* Handles @query and returns TRUE if it is for our context type and @element has that context. */
ACCEL_API gboolean gst_accel_context_answer (GstElement *element, GstQuery *query);

G_END_DECLS
