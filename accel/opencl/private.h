/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Declarations shared by the files of the OpenCL back end. */
#pragma once

#include "accel/opencl/interop.h"
#include "accel/opencl/opencl.h"

typedef struct {
  AccelDevice parent;
  cl_device_id id;
  cl_context context;
  cl_command_queue compute, upload, download; /* each in order */
  char *name;
  char *identity; /* of the hardware and the driver, for the program cache */
  gboolean has_register_option; /* as a build option */
  GMutex lock; /* guards every buffer's state, and so the order of commands that depend on it */

  /* The program that was built last, which the next plane or kernel often shares. Under the lock.
   */
  char *last_key;
  cl_program last_program;
} AccelClDevice;

/* Bytes @begin to @end - 1. */
typedef struct {
  gsize begin, end;
} AccelClRange;

typedef struct {
  AccelBuffer parent;
  cl_mem memory;
  cl_mem pinned; /* behind parent.host on a discrete card; made when the host first needs it */

  /* The dirty range of each side. At most one of the two is not empty. */
  AccelClRange host_dirty, device_dirty;
  cl_event written, used; /* the last commands on the compute queue to write it and to touch it */
  cl_event transfer; /* the last upload, download or unmap */
  gpointer write_map; /* of unified memory, shared by all of parent.host_write_maps */
  gboolean prefetched; /* downloaded speculatively, and not mapped since */
} AccelClBuffer;

typedef struct {
  AccelDispatcher parent;
  cl_kernel kernel;
  gsize work_group_size; /* 0 selects it at each run */
} AccelClDispatcher;

#define ACCEL_CL_DEVICE(device) ((AccelClDevice *) (device))
#define ACCEL_CL_BUFFER(buffer) ((AccelClBuffer *) (buffer))

/* Converts a status other than CL_SUCCESS to an error: "OpenCL failed to @action". */
gboolean accel_cl_check (cl_int status, const char *action, GError **error);

/* Stores a new reference to @event, or NULL, in @slot. */
void accel_cl_set_event (cl_event *slot, cl_event event);
gboolean accel_cl_wait (gpointer event, GError **error);

/* Around a command on the compute queue, with the device locked. The first uploads @span to the
 * device, and gives an event that the command must wait for, or NULL. */
gboolean accel_cl_buffer_prepare (
    AccelClient *client, AccelSpan span, AccelAccess access, cl_event *wait, GError **error);
void accel_cl_buffer_commit (AccelSpan span, AccelAccess access, cl_event command);

gboolean accel_cl_buffer_allocate (AccelBuffer *buffer, GError **error);
void accel_cl_buffer_release (AccelBuffer *buffer);
gpointer accel_cl_buffer_map (AccelBuffer *buffer, AccelAccess access, GError **error);
void accel_cl_buffer_unmap (AccelBuffer *buffer, gpointer data);
void accel_cl_buffer_publish (AccelBuffer *buffer);
void accel_cl_buffer_discard (AccelBuffer *buffer);
gboolean accel_cl_copy (AccelClient *client, AccelSpan to, AccelSpan from, GError **error);

gboolean accel_cl_init_dispatcher (
    AccelDispatcher *dispatcher, const AccelDispatchOptions *options, GError **error);
void accel_cl_clear_dispatcher (AccelDispatcher *dispatcher);
gboolean accel_cl_dispatch (AccelDispatcher *dispatcher, gconstpointer params,
    const AccelSpan *spans, const AccelGrid *grid, GError **error);

/* The work-group size, up to @max_size, for a kernel that accepts any. */
gsize accel_cl_select_work_group_size (gsize max_size, gsize columns, gsize rows);

/* Submits @rows of @columns work-items, with @columns rounded up to a multiple of @group_size. */
gboolean accel_cl_launch_grid (AccelClient *client, cl_kernel kernel, gsize columns, gsize rows,
    gsize group_size, const AccelClArg *args, guint n_args, GError **error);

/* Built programs on disk, under a key of hex digits. A miss or a damaged entry gives NULL. */
GBytes *accel_cl_cache_load (const char *key);
void accel_cl_cache_store (const char *key, gconstpointer data, gsize size);
gboolean accel_cl_cache_is_enabled (void);
