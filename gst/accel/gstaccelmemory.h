/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstMemory on an accelerator. It can always be mapped, so caps need no feature for it.
 * A map waits for the device and downloads what it wrote; device access goes through
 * gst_accel_memory_get_span(). */
#pragma once

#include <gst/gst.h>

#include "accel/accel.h"

G_BEGIN_DECLS

#define GST_ACCEL_MEMORY_TYPE "AccelMemory"

#define GST_TYPE_ACCEL_ALLOCATOR (gst_accel_allocator_get_type ())
ACCEL_API
G_DECLARE_FINAL_TYPE (GstAccelAllocator, gst_accel_allocator, GST, ACCEL_ALLOCATOR, GstAllocator)

/* Allocates on the device of @client. Freed memory returns to @client for reuse, whichever buffer
 * or pool held it. */
ACCEL_API GstAllocator *gst_accel_allocator_new (AccelClient *client);

/* A new reference to the first GstAccelAllocator in the allocation @query, or NULL. */
ACCEL_API GstAllocator *gst_accel_allocator_from_query (GstQuery *query);

/* Like gst_allocator_alloc() for @size bytes of a GstAccelAllocator, but sets @error on failure. */
ACCEL_API GstMemory *gst_accel_allocator_alloc (
    GstAllocator *allocator, gsize size, GError **error);

/* If @memory is from a GstAccelAllocator, sets @span to its bytes without mapping it, and returns
 * TRUE. The span is valid as long as @memory. */
ACCEL_API gboolean gst_accel_memory_get_span (GstMemory *memory, AccelSpan *span);

G_END_DECLS
