/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernel dispatch: one description of a kernel, run on whichever back end the client has.
 *
 * An operation describes each of its kernels in a static AccelDispatchDesc, creates an
 * AccelDispatcher from it when planning, and runs that on a grid of elements:
 *
 *   extern const char accel_gain_source[];  // gain.cl, listed in accel_kernels in meson.build
 *
 *   static const AccelDispatchDesc gain_kernel = {
 *     .name = "gain", .source = accel_gain_source,
 *     .cpu = ACCEL_ISA_FUNCTIONS (accel_gain_kernels, gain),
 *     .params_size = sizeof (GainParams), .n_inputs = 1, .n_outputs = 1,
 *     .granularity = 1024, .cost = 0.1,
 *   };
 *
 *   self->gain = accel_dispatcher_new (client, &gain_kernel, NULL, error);
 *   accel_dispatcher_run (self->gain, &params, (AccelSpan[]){ in.span, out.span },
 *       &(AccelGrid){ .columns = n_frames, .rows = n_channels }, error);
 *
 * The OpenCL kernel takes the parameters by value, then a pointer and a byte offset for each input
 * and each output. get_global_id (0) is the column and get_global_id (1) the row. Columns are
 * rounded up to complete work-groups, so the kernel checks that bound itself:
 *
 *   kernel void gain (GainParams params, global const uchar *in, ulong in_offset,
 *       global uchar *out, ulong out_offset)
 *
 * The CPU function is an AccelDispatchFunc, and processes a range of columns in one row.
 */
#pragma once

#include "accel/core/backend.h"
#include "accel/core/format.h"

/* The limit of n_inputs, and of n_outputs. */
#define ACCEL_DISPATCH_MAX_SPANS 8
/* The most instruction sets that any architecture has. */
#define ACCEL_DISPATCH_MAX_ISAS 3

/* The arguments of a CPU function. The pointer of an empty span is NULL. */
typedef struct {
  gconstpointer specialization; /* from AccelDispatchOptions */
  gconstpointer params;
  gconstpointer inputs[ACCEL_DISPATCH_MAX_SPANS];
  gpointer outputs[ACCEL_DISPATCH_MAX_SPANS];
} AccelDispatchArgs;

/* Processes columns @begin to @end - 1 of @row. @begin is a multiple of the granularity, and so is
 * @end unless it ends the row. Several threads call this at once, with disjoint ranges. */
typedef void (*AccelDispatchFunc) (
    const AccelDispatchArgs *args, gsize row, gsize begin, gsize end);

/* A kernel. One that only one back end uses leaves the other's members unset. */
typedef struct {
  const char *name, *source; /* the OpenCL kernel function, and its program */
  const AccelDispatchFunc *cpu[ACCEL_DISPATCH_MAX_ISAS]; /* set with ACCEL_ISA_FUNCTIONS() */
  AccelDispatchFunc cpu_generic; /* instead of @cpu: one function for all instruction sets */
  gsize params_size; /* bytes; the struct is declared in a header that C and OpenCL C share */
  guint n_inputs, n_outputs; /* spans; an output may also be read */
  gsize granularity; /* threads divide a row at multiples of this many columns; 0 means 1 */
  double cost; /* nanoseconds per unit of AccelGrid.work on one thread; sets the thread count */
} AccelDispatchDesc;

/* What one plan fixes about a kernel. Every member is optional. */
struct AccelDispatchOptions {
  /* Constants, which must outlive the dispatcher. The CPU function receives the pointer. With a
   * @specialization_size, they are a struct of 32-bit integers, and the OpenCL program is compiled
   * with the macro SPECIALIZATION defined as its initializer. */
  gconstpointer specialization;
  gsize specialization_size;

  /* OpenCL only. A kernel declares its local memory itself, with sizes from these macros. */
  const char *defines; /* from accel_cl_define() */
  gsize work_group_size; /* the exact size along the columns; 0 selects it at each run */
  guint max_registers; /* per work-item, for drivers that accept the hint */
};

/* The extent of one run. */
struct AccelGrid {
  gsize columns, rows; /* elements; nothing runs if either is 0 */
  double work; /* in the unit of AccelDispatchDesc.cost; 0 means columns * rows */
  /* The OpenCL grid, where a work-item is not one element. 0 means @columns and @rows. */
  gsize work_item_columns, work_item_rows;
};

struct AccelDispatcher {
  /*< private >*/
  AccelClient *client;
  const AccelDispatchDesc *desc;
  gsize max_work_group_size;
};

/* Builds or loads the OpenCL program, or selects the CPU function. @desc must outlive the
 * dispatcher, and @options may be NULL. */
AccelDispatcher *accel_dispatcher_new (AccelClient *client, const AccelDispatchDesc *desc,
    const AccelDispatchOptions *options, GError **error);
void accel_dispatcher_free (AccelDispatcher *dispatcher);

/* The largest work-group that the compiled kernel supports, which may be below the device's limit.
 * If it is below the requested work_group_size, create another dispatcher with a smaller one. */
static inline gsize
accel_dispatcher_get_max_work_group_size (const AccelDispatcher *dispatcher)
{
  return dispatcher->max_work_group_size;
}

/* Runs the kernel on @grid: to completion on the CPU, and asynchronously on OpenCL, which copies
 * @params. @spans are the inputs and then the outputs. Each is empty, the result of accel_bind(),
 * or part of an unmapped buffer of the client's device. One thread runs a dispatcher at a time. */
static inline gboolean
accel_dispatcher_run (AccelDispatcher *dispatcher, gconstpointer params, const AccelSpan *spans,
    const AccelGrid *grid, GError **error)
{
  return grid->columns == 0 || grid->rows == 0 ||
      dispatcher->client->device->backend->dispatch (dispatcher, params, spans, grid, error);
}

/* Appends " -DNAME=value" to @defines. */
void accel_cl_define (GString *defines, const char *name, gint64 value);

/* Defines @name as the OpenCL C type of one component of @format, and a flag such as NAME_S16. S24
 * and F64 are declared as int and ulong, for accel/ops/convert/raw.h. */
void accel_cl_define_type (GString *defines, const char *name, AccelFormat format);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelDispatcher, accel_dispatcher_free)
