/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that both the host and a device can use.
 *
 * A buffer tracks which side has its current contents, and transfers them on demand.
 * Only a map blocks. Buffers are thread-safe, but a writer must be the only user of its bytes.
 */
#pragma once

#include "accel/core/client.h"

G_BEGIN_DECLS

/* The host alignment of every buffer, in bytes. */
#define ACCEL_ALIGNMENT 64

typedef struct AccelBuffer AccelBuffer;

typedef enum {
  ACCEL_ACCESS_READ,
  ACCEL_ACCESS_WRITE, /* may also read; bytes that are not written keep their values */
} AccelAccess;

/* A borrowed range: @size bytes at byte @offset in @buffer or, if that is NULL, in @host. */
typedef struct {
  AccelBuffer *buffer;
  guint8 *host;
  gsize offset, size;
} AccelSpan;

/* A span that one device can access, until accel_unbind(). */
typedef struct {
  AccelSpan span; /* host memory for the CPU; a buffer of the device for OpenCL */
  /*< private >*/
  AccelBuffer *mapped, *staging;
} AccelBinding;

/* Allocates @size bytes, up to the device's max_buffer, with undefined contents. The last unref
 * returns the memory to @client for reuse. */
ACCEL_API AccelBuffer *accel_buffer_new (AccelClient *client, gsize size, GError **error);
/* The same, with a copy of the @size bytes at @data. */
ACCEL_API AccelBuffer *accel_buffer_new_with (
    AccelClient *client, gconstpointer data, gsize size, GError **error);
ACCEL_API AccelBuffer *accel_buffer_ref (AccelBuffer *buffer);
ACCEL_API void accel_buffer_unref (AccelBuffer *buffer);
ACCEL_API AccelDevice *accel_buffer_get_device (const AccelBuffer *buffer);
/* The span of all bytes of @buffer. It holds no reference. */
ACCEL_API AccelSpan accel_buffer_span (AccelBuffer *buffer);

/* Whether an OpenCL device wrote the contents. */
ACCEL_API gboolean accel_buffer_is_on_device (const AccelBuffer *buffer);

/* Waits for the work that writes @buffer, and returns its first byte. Fails if that work did. */
ACCEL_API gpointer accel_buffer_map (AccelBuffer *buffer, AccelAccess access, GError **error);
/* @data is the pointer that the map returned. */
ACCEL_API void accel_buffer_unmap (AccelBuffer *buffer, gpointer data);

/* Declares that all work on @buffer is submitted. If the host has been reading this client's
 * results, the download starts now and overlaps with later work. */
ACCEL_API void accel_buffer_publish (AccelBuffer *buffer);

/* Makes @span accessible to the device of @client, and stores the result in @binding.
 * Plans bind their own arguments; binding first makes several runs share one map or one copy.
 * OpenCL reads foreign memory through one copy, and cannot write it. */
ACCEL_API gboolean accel_bind (
    AccelClient *client, AccelSpan span, AccelAccess access, AccelBinding *binding, GError **error);
ACCEL_API void accel_unbind (AccelBinding *binding);

/* Copies @from to the start of @to on the device. @to is at least as large, and does not overlap.
 */
ACCEL_API gboolean accel_copy (AccelClient *client, AccelSpan to, AccelSpan from, GError **error);

/* Sets the bytes of @span to zero on the device. */
ACCEL_API gboolean accel_zero (AccelClient *client, AccelSpan span, GError **error);

/* The span of @size bytes of the caller's memory at @data. */
static inline AccelSpan
accel_host_span (gconstpointer data, gsize size)
{
  return (AccelSpan){ .host = (guint8 *) data, .size = size };
}

/* @size bytes of @span from byte @offset. The range must lie within @span. */
static inline AccelSpan
accel_span_slice (AccelSpan span, gsize offset, gsize size)
{
  g_assert (offset <= span.size && size <= span.size - offset);
  return (AccelSpan){ span.buffer, span.host, span.offset + offset, size };
}

/* The bytes of @span from byte @offset, which is at most its size. */
static inline AccelSpan
accel_span_from (AccelSpan span, gsize offset)
{
  return accel_span_slice (span, offset, span.size - offset);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelBuffer, accel_buffer_unref)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AccelBinding, accel_unbind)

G_END_DECLS
