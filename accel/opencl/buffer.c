/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the host's and the device's copies of a buffer coherent.
 *
 * With unified memory there is one allocation, which a map hands to the host. A discrete card has a
 * pinned copy on the host, and transfers run on their own queues so that they overlap with kernels.
 * Nothing here waits while the device is locked.
 */
#include "accel/opencl/private.h"

typedef struct {
  cl_event events[2];
  cl_uint count;
} WaitList;

/* Also starts the compute queue: a driver need not, for a command that waits on another queue. */
static WaitList
make_wait_list (AccelClDevice *device, cl_event compute, cl_event transfer)
{
  WaitList list = { 0 };

  if (compute) {
    list.events[list.count++] = compute;
    clFlush (device->compute);
  }
  if (transfer)
    list.events[list.count++] = transfer;
  return list;
}

#define WAIT_ARGS(list) (list).count, (list).count ? (list).events : NULL

static gsize
get_range_size (AccelClRange range)
{
  return range.end - range.begin;
}

static void
set_transfer (AccelClBuffer *self, cl_command_queue queue, cl_event event)
{
  g_clear_pointer (&self->transfer, clReleaseEvent);
  self->transfer = event;
  clFlush (queue);
}

gboolean
accel_cl_buffer_allocate (AccelBuffer *buffer, GError **error)
{
  cl_mem_flags flags = buffer->device->info.unified_memory ? CL_MEM_ALLOC_HOST_PTR : 0;
  cl_int status = CL_SUCCESS;

  ACCEL_CL_BUFFER (buffer)->memory = clCreateBuffer (ACCEL_CL_DEVICE (buffer->device)->context,
      CL_MEM_READ_WRITE | flags, buffer->capacity, NULL, &status);
  return accel_cl_check (status, "allocate device memory", error);
}

void
accel_cl_buffer_release (AccelBuffer *buffer)
{
  AccelClBuffer *self = ACCEL_CL_BUFFER (buffer);

  /* The driver keeps a cl_mem alive for pending commands, but not the host memory they use. */
  accel_cl_wait (self->transfer, NULL);
  if (self->pinned) {
    cl_command_queue queue = ACCEL_CL_DEVICE (buffer->device)->download;

    clEnqueueUnmapMemObject (queue, self->pinned, buffer->host, 0, NULL, NULL);
    clFlush (queue);
    clReleaseMemObject (self->pinned);
  }
  accel_cl_set_event (&self->written, NULL);
  accel_cl_set_event (&self->used, NULL);
  accel_cl_set_event (&self->transfer, NULL);
  clReleaseMemObject (self->memory);
}

/* Called with the device unlocked, because pinning blocks. */
static gboolean
ensure_pinned (AccelClBuffer *self, GError **error)
{
  AccelBuffer *buffer = &self->parent;
  AccelClDevice *device = ACCEL_CL_DEVICE (buffer->device);
  cl_int status = CL_SUCCESS;
  gpointer host = NULL;

  if (g_atomic_pointer_get (&buffer->host))
    return TRUE;

  cl_mem pinned = clCreateBuffer (
      device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, buffer->capacity, NULL, &status);
  if (pinned)
    host = clEnqueueMapBuffer (device->download, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
        buffer->capacity, 0, NULL, NULL, &status);
  if (host && g_atomic_pointer_compare_and_exchange (&buffer->host, NULL, host)) {
    self->pinned = pinned;
    ACCEL_COUNT (buffer->owner, allocations, 1);
    return TRUE;
  }
  if (host)
    clEnqueueUnmapMemObject (device->download, pinned, host, 0, NULL, NULL);
  g_clear_pointer (&pinned, clReleaseMemObject);
  return accel_cl_check (status, "pin host memory", error);
}

static gboolean
download (AccelClBuffer *self, GError **error)
{
  AccelBuffer *buffer = &self->parent;
  AccelClDevice *device = ACCEL_CL_DEVICE (buffer->device);
  AccelClRange range = self->device_dirty;

  if (get_range_size (range) == 0)
    return TRUE;
  if (!device->parent.info.unified_memory) {
    WaitList list = make_wait_list (device, self->written, self->transfer);
    cl_event event = NULL;

    if (!accel_cl_check (
            clEnqueueReadBuffer (device->download, self->memory, CL_FALSE, range.begin,
                get_range_size (range), buffer->host + range.begin, WAIT_ARGS (list), &event),
            "download a buffer", error))
      return FALSE;
    set_transfer (self, device->download, event);
  }
  self->device_dirty = (AccelClRange){ 0 };
  ACCEL_COUNT (buffer->owner, downloads, 1);
  ACCEL_COUNT (buffer->owner, bytes_down, get_range_size (range));
  return TRUE;
}

/* Uploads the dirty bytes below @end, so that the remainder is still one range. */
static gboolean
upload (AccelClient *client, AccelClBuffer *self, gsize end, GError **error)
{
  AccelClDevice *device = ACCEL_CL_DEVICE (client->device);
  AccelClRange range = { self->host_dirty.begin, MIN (self->host_dirty.end, end) };

  if (range.begin >= range.end)
    return TRUE;
  if (!device->parent.info.unified_memory) {
    WaitList list = make_wait_list (device, self->used, self->transfer);
    cl_event event = NULL;

    if (!accel_cl_check (
            clEnqueueWriteBuffer (device->upload, self->memory, CL_FALSE, range.begin,
                get_range_size (range), self->parent.host + range.begin, WAIT_ARGS (list), &event),
            "upload a buffer", error))
      return FALSE;
    set_transfer (self, device->upload, event);
  }
  self->host_dirty.begin = range.end;
  ACCEL_COUNT (client, uploads, 1);
  ACCEL_COUNT (client, bytes_up, get_range_size (range));
  return TRUE;
}

/* Starts a map, and gives the event after which the host may use it. */
static gpointer
begin_map (AccelClBuffer *self, AccelAccess access, cl_event *ready, GError **error)
{
  AccelBuffer *buffer = &self->parent;
  AccelClDevice *device = ACCEL_CL_DEVICE (buffer->device);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);
  gboolean write = access == ACCEL_ACCESS_WRITE;

  if (buffer->host_write_maps) {
    g_atomic_int_inc (&buffer->host_write_maps);
    return self->write_map;
  }
  if (get_range_size (self->device_dirty) > 0)
    g_atomic_int_set (&buffer->owner->host_reads, TRUE);
  self->prefetched = FALSE;
  if (!download (self, error))
    return NULL;
  if (write) {
    self->host_dirty = (AccelClRange){ 0, buffer->size };
    g_atomic_int_set (&buffer->on_device, FALSE);
  }
  if (!device->parent.info.unified_memory) {
    accel_cl_set_event (ready, self->transfer);
    return buffer->host;
  }

  WaitList list = make_wait_list (device, write ? self->used : self->written, self->transfer);
  cl_int status = CL_SUCCESS;
  gpointer data = clEnqueueMapBuffer (device->download, self->memory, CL_FALSE,
      CL_MAP_READ | (write ? CL_MAP_WRITE : 0), 0, MAX (buffer->size, 1), WAIT_ARGS (list), ready,
      &status);
  if (!accel_cl_check (status, "map a buffer", error))
    return NULL;
  if (write) {
    self->write_map = data;
    g_atomic_int_set (&buffer->host_write_maps, 1);
  }
  return data;
}

gpointer
accel_cl_buffer_map (AccelBuffer *buffer, AccelAccess access, GError **error)
{
  AccelClBuffer *self = ACCEL_CL_BUFFER (buffer);
  cl_event ready = NULL;

  if (!buffer->device->info.unified_memory && !ensure_pinned (self, error))
    return NULL;

  gpointer data = begin_map (self, access, &ready, error);
  if (data && !accel_cl_wait (ready, error))
    accel_cl_buffer_unmap (buffer, g_steal_pointer (&data));
  accel_cl_set_event (&ready, NULL);
  return data;
}

void
accel_cl_buffer_unmap (AccelBuffer *buffer, gpointer data)
{
  AccelClBuffer *self = ACCEL_CL_BUFFER (buffer);
  AccelClDevice *device = ACCEL_CL_DEVICE (buffer->device);
  cl_event event = NULL;

  if (!device->parent.info.unified_memory)
    return;
  g_mutex_lock (&device->lock);
  if ((!buffer->host_write_maps || g_atomic_int_dec_and_test (&buffer->host_write_maps)) &&
      clEnqueueUnmapMemObject (device->upload, self->memory, data, 0, NULL, &event) == CL_SUCCESS)
    set_transfer (self, device->upload, event);
  g_mutex_unlock (&device->lock);
}

void
accel_cl_buffer_publish (AccelBuffer *buffer)
{
  AccelClBuffer *self = ACCEL_CL_BUFFER (buffer);
  AccelClDevice *device = ACCEL_CL_DEVICE (buffer->device);

  /* A failure here recurs, and is reported, when the host maps the buffer. */
  if (device->parent.info.unified_memory || !g_atomic_int_get (&buffer->owner->host_reads) ||
      !ensure_pinned (self, NULL))
    return;
  g_mutex_lock (&device->lock);
  self->prefetched = download (self, NULL);
  g_mutex_unlock (&device->lock);
}

void
accel_cl_buffer_discard (AccelBuffer *buffer)
{
  AccelClBuffer *self = ACCEL_CL_BUFFER (buffer);

  if (self->prefetched)
    g_atomic_int_set (&buffer->owner->host_reads, FALSE);
  self->prefetched = FALSE;
  self->host_dirty = self->device_dirty = (AccelClRange){ 0 };
  g_atomic_int_set (&buffer->on_device, FALSE);
}

gboolean
accel_cl_buffer_prepare (
    AccelClient *client, AccelSpan span, AccelAccess access, cl_event *wait, GError **error)
{
  AccelClBuffer *self = ACCEL_CL_BUFFER (span.buffer);
  gsize end = access == ACCEL_ACCESS_WRITE ? G_MAXSIZE : span.offset + span.size;

  if (!upload (client, self, end, error))
    return FALSE;
  *wait = self->transfer;
  return TRUE;
}

void
accel_cl_buffer_commit (AccelSpan span, AccelAccess access, cl_event command)
{
  AccelClBuffer *self = ACCEL_CL_BUFFER (span.buffer);
  AccelClRange *dirty = &self->device_dirty;

  accel_cl_set_event (&self->used, command);
  if (access != ACCEL_ACCESS_WRITE)
    return;
  accel_cl_set_event (&self->written, command);
  dirty->begin = get_range_size (*dirty) ? MIN (dirty->begin, span.offset) : span.offset;
  dirty->end = MAX (dirty->end, span.offset + span.size);
  g_atomic_int_set (&span.buffer->on_device, TRUE);
}
