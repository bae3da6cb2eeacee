/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/backend.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* An idle buffer is freed after this many requests that did not reuse it. */
#define MAX_IDLE_REQUESTS 1024
#define HUGE_PAGE (2 << 20)

gpointer
accel_host_alloc (gsize size, GError **error)
{
  gpointer data = NULL;

  gboolean huge = size >= HUGE_PAGE;

  if (posix_memalign (&data, huge ? HUGE_PAGE : ACCEL_ALIGNMENT, MAX (size, 1)) == 0) {
#ifdef MADV_HUGEPAGE
    /* Column-wise access would touch a new small page at every row. */
    if (huge)
      madvise (data, size, MADV_HUGEPAGE);
#endif
    return data;
  }
  accel_fail (error, ACCEL_ERROR_NO_MEMORY, "Out of memory for %" G_GSIZE_FORMAT " bytes", size);
  return NULL;
}

AccelBuffer *
accel_buffer_allocate (AccelDevice *device, AccelClient *owner, gsize capacity, GError **error)
{
  AccelBuffer *buffer = g_malloc0 (device->backend->buffer_struct_size);

  buffer->device = device;
  buffer->owner = owner;
  buffer->size = buffer->capacity = capacity;
  buffer->link.data = buffer;
  if (device->backend->allocate (buffer, error))
    return buffer;
  g_free (buffer);
  return NULL;
}

void
accel_buffer_free (AccelBuffer *buffer)
{
  buffer->device->backend->release (buffer);
  g_free (buffer);
}

/* Rounds up to four sizes per octave, so that buffers of nearly equal size are interchangeable. */
static gsize
round_up_capacity (gsize size)
{
  gsize step = MAX ((gsize) 1 << g_bit_storage (size) >> 3, 4096);

  return ACCEL_ROUND_UP (MAX (size, 1), step);
}

static AccelBuffer *
pop_idle_buffer (AccelClient *client, gsize capacity)
{
  AccelBuffer *found = NULL, *stale = NULL;

  g_mutex_lock (&client->idle_lock);
  client->requests++;
  for (GList *link = client->idle.head; link && !found; link = link->next) {
    AccelBuffer *buffer = link->data;

    if (buffer->capacity >= capacity && buffer->capacity / 2 <= capacity)
      found = buffer;
  }
  if (found)
    g_queue_unlink (&client->idle, &found->link);

  const AccelBuffer *oldest = g_queue_peek_tail (&client->idle);
  if (oldest && client->requests - oldest->idle_since > MAX_IDLE_REQUESTS)
    stale = g_queue_pop_tail_link (&client->idle)->data;
  g_mutex_unlock (&client->idle_lock);

  if (stale)
    accel_buffer_free (stale);
  return found;
}

AccelBuffer *
accel_buffer_new (AccelClient *client, gsize size, GError **error)
{
  const AccelDeviceInfo *info = &client->device->info;

  if (size > info->max_buffer) {
    accel_fail (error, ACCEL_ERROR_NO_MEMORY,
        "A buffer of %" G_GSIZE_FORMAT " bytes exceeds the maximum of %" G_GSIZE_FORMAT " on %s",
        size, info->max_buffer, info->name);
    return NULL;
  }

  gsize capacity = MIN (round_up_capacity (size), info->max_buffer);
  AccelBuffer *buffer = pop_idle_buffer (client, capacity);

  if (!buffer) {
    buffer = accel_buffer_allocate (client->device, client, capacity, error);
    if (!buffer)
      return NULL;
    ACCEL_COUNT (client, allocations, 1);
  }
  buffer->refs = 1;
  buffer->size = size;
  accel_client_ref (client);
  return buffer;
}

AccelBuffer *
accel_buffer_new_with (AccelClient *client, gconstpointer data, gsize size, GError **error)
{
  g_autoptr (AccelBuffer) buffer = accel_buffer_new (client, size, error);
  gpointer to = buffer ? accel_buffer_map (buffer, ACCEL_ACCESS_WRITE, error) : NULL;

  if (!to)
    return NULL;
  memcpy (to, data, size);
  accel_buffer_unmap (buffer, to);
  return g_steal_pointer (&buffer);
}

AccelBuffer *
accel_buffer_ref (AccelBuffer *buffer)
{
  g_atomic_int_inc (&buffer->refs);
  return buffer;
}

void
accel_buffer_unref (AccelBuffer *buffer)
{
  AccelClient *owner = buffer->owner;

  if (!g_atomic_int_dec_and_test (&buffer->refs))
    return;
  if (buffer->device->backend->discard)
    buffer->device->backend->discard (buffer);
  g_mutex_lock (&owner->idle_lock);
  buffer->idle_since = owner->requests;
  g_queue_push_head_link (&owner->idle, &buffer->link);
  g_mutex_unlock (&owner->idle_lock);
  accel_client_unref (owner);
}

AccelDevice *
accel_buffer_get_device (const AccelBuffer *buffer)
{
  return buffer->device;
}

AccelSpan
accel_buffer_span (AccelBuffer *buffer)
{
  return (AccelSpan){ .buffer = buffer, .size = buffer->size };
}

gboolean
accel_buffer_is_on_device (const AccelBuffer *buffer)
{
  return g_atomic_int_get (&buffer->on_device);
}

gpointer
accel_buffer_map (AccelBuffer *buffer, AccelAccess access, GError **error)
{
  return buffer->device->backend->map (buffer, access, error);
}

void
accel_buffer_unmap (AccelBuffer *buffer, gpointer data)
{
  if (buffer->device->backend->unmap)
    buffer->device->backend->unmap (buffer, data);
}

void
accel_buffer_publish (AccelBuffer *buffer)
{
  if (buffer->device->backend->publish)
    buffer->device->backend->publish (buffer);
}

static gboolean
bind_to_host (AccelSpan span, AccelAccess access, AccelBinding *binding, GError **error)
{
  *binding = (AccelBinding){ .span = span };
  if (!span.buffer)
    return TRUE;
  binding->span.host = accel_buffer_map (span.buffer, access, error);
  if (!binding->span.host)
    return FALSE;
  binding->mapped = g_steal_pointer (&binding->span.buffer);
  return TRUE;
}

static gboolean
bind_through_copy (AccelClient *client, AccelSpan span, AccelBinding *binding, GError **error)
{
  g_auto (AccelBinding) from = { 0 }, to = { 0 };

  binding->staging = accel_buffer_new (client, span.size, error);
  if (!binding->staging)
    return FALSE;
  binding->span = accel_buffer_span (binding->staging);
  if (!bind_to_host (span, ACCEL_ACCESS_READ, &from, error) ||
      !bind_to_host (binding->span, ACCEL_ACCESS_WRITE, &to, error))
    return FALSE;
  memcpy (accel_span_get_data (to.span), accel_span_get_data (from.span), span.size);
  accel_client_count_host_copy (client);
  return TRUE;
}

gboolean
accel_bind (
    AccelClient *client, AccelSpan span, AccelAccess access, AccelBinding *binding, GError **error)
{
  if (accel_client_is_cpu (client))
    return bind_to_host (span, access, binding, error);

  *binding = (AccelBinding){ .span = span };
  /* Decoders push frames that they keep mapped. */
  if (span.size == 0 ||
      (span.buffer && span.buffer->device == client->device &&
          !g_atomic_int_get (&span.buffer->host_write_maps)))
    return TRUE;
  if (access == ACCEL_ACCESS_WRITE)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "%s can only write to its own, unmapped buffers: use accel_buffer_new()",
        client->device->info.name);
  return bind_through_copy (client, span, binding, error);
}

void
accel_unbind (AccelBinding *binding)
{
  if (binding->mapped)
    accel_buffer_unmap (binding->mapped, binding->span.host);
  if (binding->staging)
    accel_buffer_unref (binding->staging);
  *binding = (AccelBinding){ 0 };
}

gboolean
accel_copy (AccelClient *client, AccelSpan to, AccelSpan from, GError **error)
{
  g_auto (AccelBinding) source = { 0 }, target = { 0 };

  g_return_val_if_fail (to.size >= from.size, FALSE);
  to.size = from.size;
  return from.size == 0 ||
      (accel_bind (client, from, ACCEL_ACCESS_READ, &source, error) &&
          accel_bind (client, to, ACCEL_ACCESS_WRITE, &target, error) &&
          client->device->backend->copy (client, target.span, source.span, error));
}

gboolean
accel_zero (AccelClient *client, AccelSpan span, GError **error)
{
  g_auto (AccelBinding) target = { 0 };

  return span.size == 0 ||
      (accel_bind (client, span, ACCEL_ACCESS_WRITE, &target, error) &&
          client->device->backend->copy (client, target.span, (AccelSpan){ 0 }, error));
}
