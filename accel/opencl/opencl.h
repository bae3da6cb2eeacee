/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL back end, for the FFT and user kernels. Other operations use accel/core/dispatch.h. */
#pragma once

#include "accel/core/dispatch.h"

#include <CL/cl.h>

#define ACCEL_CL_MAX_ARGS 64

typedef enum {
  ACCEL_CL_ARG_VALUE,
  ACCEL_CL_ARG_READ,
  ACCEL_CL_ARG_WRITE,
} AccelClArgType;

/* A span becomes two kernel arguments: its buffer, and its offset in bytes as a ulong. An empty
 * span passes NULL. */
typedef struct {
  AccelClArgType kind;
  gboolean bare; /* a span without its offset, which is 0 */
  AccelSpan span;
  gconstpointer value;
  gsize size;
} AccelClArg;

#define ACCEL_CL_READ(s) ((AccelClArg){ .kind = ACCEL_CL_ARG_READ, .span = (s) })
#define ACCEL_CL_WRITE(s) ((AccelClArg){ .kind = ACCEL_CL_ARG_WRITE, .span = (s) })
#define ACCEL_CL_VALUE(v) ((AccelClArg){ .value = &(v), .size = sizeof (v) })
#define ACCEL_CL_TABLE(t) ((AccelClArg){ .value = &(t), .size = sizeof (cl_mem) })

/* Builds @source with @defines, or loads that from the cache on disk, and returns the kernel @name.
 * Each plan has its own kernels, because setting arguments is not thread-safe. */
cl_kernel accel_cl_kernel_new (
    AccelClient *client, const char *source, const char *defines, const char *name, GError **error);

/* The same for a user's source, whose only kernel is taken if @name is NULL. @arguments gets lines:
 * the kernel's name, and for each argument its space (private, local, global, const or constant),
 * type and name. */
cl_kernel accel_cl_kernel_new_with_arg_info (AccelClient *client, const char *source,
    const char *name, gboolean use_cache, char **arguments, GError **error);

/* The work-group that @kernel requires, or zeros, and the bytes of its local variables. */
void accel_cl_kernel_get_requirements (
    AccelClient *client, cl_kernel kernel, gsize group[3], gsize *local_size);

/* Between these two, the programs that @client compiles are unverified: they are neither cached
 * nor shared with other plans unless the self-test is a @pass. */
void accel_cl_self_test_begin (AccelClient *client);
gboolean accel_cl_has_unverified_programs (const AccelClient *client);
void accel_cl_self_test_end (AccelClient *client, gboolean pass);

/* The largest work-group that @kernel can be launched with. */
gsize accel_cl_kernel_get_max_work_items (AccelClient *client, cl_kernel kernel);

/* A read-only copy of @data on the device, which kernels take as a value. */
cl_mem accel_cl_table_new (AccelClient *client, gconstpointer data, gsize size, GError **error);

/* Submits @groups work-groups of @items work-items, after whatever the spans in @args wait for. */
gboolean accel_cl_launch (AccelClient *client, cl_kernel kernel, gsize groups, gsize items,
    const AccelClArg *args, guint n_args, GError **error);

/* The same for exactly @count work-items from index @first, in work-groups of the driver's choice.
 */
gboolean accel_cl_launch_exact (AccelClient *client, cl_kernel kernel, gsize first, gsize count,
    const AccelClArg *args, guint n_args, GError **error);

/* The same for kernels without local memory: submits at least @count work-items. */
gboolean accel_cl_launch_flat (AccelClient *client, cl_kernel kernel, gsize count,
    const AccelClArg *args, guint n_args, GError **error);
