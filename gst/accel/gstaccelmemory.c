/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/accel/gstaccelmemory.h"

GST_DEBUG_CATEGORY_STATIC (gst_accel_memory_debug);
#define GST_CAT_DEFAULT gst_accel_memory_debug

struct _GstAccelAllocator {
  GstAllocator parent;
  AccelClient *client;
};

/* A shared memory has the same buffer as its parent, and its own offset and size. */
typedef struct {
  GstMemory parent;
  AccelBuffer *buffer;
} GstAccelMemory;

G_DEFINE_TYPE (GstAccelAllocator, gst_accel_allocator, GST_TYPE_ALLOCATOR)

static AccelBuffer *
get_buffer (GstMemory *memory)
{
  return ((GstAccelMemory *) memory)->buffer;
}

static GstMemory *
gst_accel_memory_new (
    GstAllocator *allocator, GstMemoryFlags flags, GstMemory *parent, AccelSpan span)
{
  GstAccelMemory *memory = g_new (GstAccelMemory, 1);

  gst_memory_init (&memory->parent, flags, allocator, parent, accel_buffer_span (span.buffer).size,
      ACCEL_ALIGNMENT - 1, span.offset, span.size);
  memory->buffer = accel_buffer_ref (span.buffer);
  return &memory->parent;
}

GstMemory *
gst_accel_allocator_alloc (GstAllocator *allocator, gsize size, GError **error)
{
  g_autoptr (AccelBuffer) buffer =
      accel_buffer_new (GST_ACCEL_ALLOCATOR (allocator)->client, size, error);

  return buffer ? gst_accel_memory_new (allocator, 0, NULL, accel_buffer_span (buffer)) : NULL;
}

static GstMemory *
gst_accel_allocator_alloc_with_params (
    GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  g_autoptr (GError) error = NULL;

  if (params->align >= ACCEL_ALIGNMENT || params->prefix || params->padding)
    return gst_allocator_alloc (NULL, size, params);

  GstMemory *memory = gst_accel_allocator_alloc (allocator, size, &error);
  if (memory)
    GST_MINI_OBJECT_FLAG_SET (memory, params->flags);
  else
    GST_ERROR_OBJECT (allocator, "%s", error->message);
  return memory;
}

static void
gst_accel_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  accel_buffer_unref (get_buffer (memory));
  g_free (memory);
}

static gpointer
gst_accel_memory_map (GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
  g_autoptr (GError) error = NULL;

  info->user_data[0] = accel_buffer_map (get_buffer (memory),
      info->flags & GST_MAP_WRITE ? ACCEL_ACCESS_WRITE : ACCEL_ACCESS_READ, &error);
  if (error)
    GST_ERROR_OBJECT (memory->allocator, "%s", error->message);
  return info->user_data[0];
}

static void
gst_accel_memory_unmap (GstMemory *memory, GstMapInfo *info)
{
  accel_buffer_unmap (get_buffer (memory), info->user_data[0]);
}

static GstMemory *
gst_accel_memory_share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *parent = memory->parent ? memory->parent : memory;
  AccelSpan span = accel_span_slice (accel_buffer_span (get_buffer (memory)),
      memory->offset + offset, size < 0 ? memory->size - offset : (gsize) size);

  return gst_accel_memory_new (memory->allocator,
      GST_MINI_OBJECT_FLAGS (parent) | GST_MINI_OBJECT_FLAG_LOCK_READONLY, parent, span);
}

static gboolean
gst_accel_memory_is_span (GstMemory *first, GstMemory *second, gsize *offset)
{
  if (offset)
    *offset = first->offset - first->parent->offset;
  return first->offset + first->size == second->offset;
}

gboolean
gst_accel_memory_get_span (GstMemory *memory, AccelSpan *span)
{
  if (!memory->allocator || memory->allocator->mem_share != gst_accel_memory_share)
    return FALSE;
  *span = accel_span_slice (accel_buffer_span (get_buffer (memory)), memory->offset, memory->size);
  return TRUE;
}

static void
gst_accel_allocator_finalize (GObject *object)
{
  accel_client_unref (GST_ACCEL_ALLOCATOR (object)->client);
  G_OBJECT_CLASS (gst_accel_allocator_parent_class)->finalize (object);
}

static void
gst_accel_allocator_class_init (GstAccelAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_accel_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = gst_accel_allocator_alloc_with_params;
  GST_ALLOCATOR_CLASS (klass)->free = gst_accel_allocator_free;
  GST_DEBUG_CATEGORY_INIT (gst_accel_memory_debug, "accelmemory", 0, "Accelerator memory");
}

/* GstAllocator's own mem_copy maps the source and allocates here, offsets included. */
static void
gst_accel_allocator_init (GstAccelAllocator *self)
{
  self->parent.mem_type = GST_ACCEL_MEMORY_TYPE;
  self->parent.mem_map_full = gst_accel_memory_map;
  self->parent.mem_unmap_full = gst_accel_memory_unmap;
  self->parent.mem_share = gst_accel_memory_share;
  self->parent.mem_is_span = gst_accel_memory_is_span;
}

GstAllocator *
gst_accel_allocator_new (AccelClient *client)
{
  GstAccelAllocator *self = g_object_new (GST_TYPE_ACCEL_ALLOCATOR, NULL);

  self->client = accel_client_ref (client);
  return gst_object_ref_sink (self);
}

GstAllocator *
gst_accel_allocator_from_query (GstQuery *query)
{
  for (guint i = 0; i < gst_query_get_n_allocation_params (query); i++) {
    g_autoptr (GstAllocator) allocator = NULL;

    gst_query_parse_nth_allocation_param (query, i, &allocator, NULL);
    if (allocator && GST_IS_ACCEL_ALLOCATOR (allocator))
      return g_steal_pointer (&allocator);
  }
  return NULL;
}
