/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Submits commands to the compute queue, after the transfers that they depend on. */
#include "accel/opencl/private.h"

#define MAX_SPANS ACCEL_CL_MAX_ARGS
#define DEFAULT_GROUP_SIZE 256
#define SMALL_GROUP_SIZE 64
/* Some drivers allow no more work-groups than this along the second dimension. */
#define MAX_ROWS 65535

typedef struct {
  AccelClient *client;
  const AccelClArg *args;
  guint n_args;
  cl_event waits[MAX_SPANS];
  cl_uint n_waits;
  cl_event event;
} Command;

#define EVENT_ARGS(c) (c).n_waits, (c).n_waits ? (c).waits : NULL, &(c).event

static gboolean
has_buffer (const AccelClArg *arg)
{
  return arg->kind != ACCEL_CL_ARG_VALUE && arg->span.size > 0;
}

static AccelAccess
get_access (const AccelClArg *arg)
{
  return arg->kind == ACCEL_CL_ARG_WRITE ? ACCEL_ACCESS_WRITE : ACCEL_ACCESS_READ;
}

static cl_mem
get_memory (AccelSpan span)
{
  return span.size ? ACCEL_CL_BUFFER (span.buffer)->memory : NULL;
}

static gboolean
command_prepare (Command *command, GError **error)
{
  /* A buffer may be passed twice, and its second upload replaces the event of its first. */
  for (int gather = FALSE; gather <= TRUE; gather++) {
    for (const AccelClArg *arg = command->args; arg < command->args + command->n_args; arg++) {
      cl_event wait = NULL;

      if (has_buffer (arg) &&
          !accel_cl_buffer_prepare (command->client, arg->span, get_access (arg), &wait, error))
        return FALSE;
      if (gather && wait) {
        g_assert (command->n_waits < MAX_SPANS);
        command->waits[command->n_waits++] = wait;
      }
    }
  }
  return TRUE;
}

static gboolean
command_commit (Command *command, cl_int status, const char *action, GError **error)
{
  if (!accel_cl_check (status, action, error))
    return FALSE;
  for (const AccelClArg *arg = command->args; arg < command->args + command->n_args; arg++)
    if (has_buffer (arg))
      accel_cl_buffer_commit (arg->span, get_access (arg), command->event);
  if (command->client->last_event)
    clReleaseEvent (command->client->last_event);
  command->client->last_event = command->event;
  return TRUE;
}

static cl_int
set_args (cl_kernel kernel, const AccelClArg *args, guint n_args)
{
  cl_int status = CL_SUCCESS;
  cl_uint index = 0;

  for (const AccelClArg *arg = args; arg < args + n_args && status == CL_SUCCESS; arg++) {
    if (arg->kind == ACCEL_CL_ARG_VALUE) {
      status = clSetKernelArg (kernel, index++, arg->size, arg->value);
      continue;
    }

    cl_mem memory = get_memory (arg->span);
    cl_ulong offset = memory ? arg->span.offset : 0;
    status = clSetKernelArg (kernel, index++, sizeof (cl_mem), &memory);
    if (status == CL_SUCCESS && !arg->bare)
      status = clSetKernelArg (kernel, index++, sizeof offset, &offset);
  }
  return status;
}

static gboolean
launch (AccelClient *client, cl_kernel kernel, const gsize first[2], const gsize global[2],
    gsize items, const AccelClArg *args, guint n_args, GError **error)
{
  AccelClDevice *device = ACCEL_CL_DEVICE (client->device);
  Command command = { .client = client, .args = args, .n_args = n_args };
  const gsize local[] = { items, 1 };

  if (global[0] == 0 || global[1] == 0)
    return TRUE;
  if (!accel_cl_check (set_args (kernel, args, n_args), "set a kernel's arguments", error))
    return FALSE;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);
  if (!command_prepare (&command, error))
    return FALSE;
  cl_int status = clEnqueueNDRangeKernel (device->compute, kernel, first[1] + global[1] > 1 ? 2 : 1,
      first[0] + first[1] ? first : NULL, global, items ? local : NULL, EVENT_ARGS (command));
  return command_commit (&command, status, "start a kernel", error);
}

gboolean
accel_cl_launch (AccelClient *client, cl_kernel kernel, gsize groups, gsize items,
    const AccelClArg *args, guint n_args, GError **error)
{
  return launch (
      client, kernel, (gsize[2]){ 0 }, (gsize[]){ groups * items, 1 }, items, args, n_args, error);
}

gboolean
accel_cl_launch_exact (AccelClient *client, cl_kernel kernel, gsize first, gsize count,
    const AccelClArg *args, guint n_args, GError **error)
{
  return launch (
      client, kernel, (gsize[]){ first, 0 }, (gsize[]){ count, 1 }, 0, args, n_args, error);
}

gsize
accel_cl_select_work_group_size (gsize max_size, gsize columns, gsize rows)
{
  /* Short rows get small work-groups, so that few of their work-items idle. */
  return MIN (
      max_size, rows > 1 && columns <= SMALL_GROUP_SIZE ? SMALL_GROUP_SIZE : DEFAULT_GROUP_SIZE);
}

gboolean
accel_cl_launch_grid (AccelClient *client, cl_kernel kernel, gsize columns, gsize rows,
    gsize group_size, const AccelClArg *args, guint n_args, GError **error)
{
  for (gsize row = 0; row < rows; row += MAX_ROWS)
    if (!launch (client, kernel, (gsize[]){ 0, row },
            (gsize[]){ ACCEL_ROUND_UP (columns, group_size), MIN (rows - row, MAX_ROWS) },
            group_size, args, n_args, error))
      return FALSE;
  return TRUE;
}

gboolean
accel_cl_launch_flat (AccelClient *client, cl_kernel kernel, gsize count, const AccelClArg *args,
    guint n_args, GError **error)
{
  gsize group_size = MIN (accel_cl_kernel_get_max_work_items (client, kernel), DEFAULT_GROUP_SIZE);

  return accel_cl_launch_grid (client, kernel, count, 1, group_size, args, n_args, error);
}

gboolean
accel_cl_copy (AccelClient *client, AccelSpan to, AccelSpan from, GError **error)
{
  AccelClDevice *device = ACCEL_CL_DEVICE (client->device);
  AccelClArg args[] = { ACCEL_CL_READ (from), ACCEL_CL_WRITE (to) };
  Command command = { .client = client, .args = args, .n_args = G_N_ELEMENTS (args) };
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);

  if (!command_prepare (&command, error))
    return FALSE;
  cl_int status = from.size
      ? clEnqueueCopyBuffer (device->compute, get_memory (from), get_memory (to), from.offset,
            to.offset, to.size, EVENT_ARGS (command))
      : clEnqueueFillBuffer (device->compute, get_memory (to), &(cl_uchar){ 0 }, 1, to.offset,
            to.size, EVENT_ARGS (command));
  return command_commit (&command, status, "copy a buffer", error);
}

cl_mem
accel_span_get_cl_mem (AccelSpan span, AccelAccess access, cl_event *ready, GError **error)
{
  AccelBuffer *buffer = span.buffer;

  if (!buffer || span.size == 0 || accel_client_is_cpu (buffer->owner) ||
      g_atomic_int_get (&buffer->host_write_maps)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "This memory is empty, mapped or not an OpenCL device's: set backend=opencl on what writes "
        "it");
    return NULL;
  }

  AccelClDevice *device = ACCEL_CL_DEVICE (buffer->device);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);
  AccelClArg arg = access == ACCEL_ACCESS_WRITE ? ACCEL_CL_WRITE (span) : ACCEL_CL_READ (span);
  Command command = { .client = buffer->owner, .args = &arg, .n_args = 1 };
  if (!command_prepare (&command, error) ||
      !accel_cl_check (clEnqueueMarkerWithWaitList (device->compute, EVENT_ARGS (command)),
          "export a buffer", error))
    return NULL;
  accel_cl_buffer_commit (span, access, command.event);
  clFlush (device->compute);
  *ready = command.event;
  return get_memory (span);
}
