/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs your own OpenCL C kernel. A plan is used by one thread at a time. It is only in builds that
 * have the OpenCL back end.
 *
 * Arguments are set by name, and keep their values from run to run. Pragmas in the source declare
 * the others, where SIZE is a sum of products of integers and names of scalars:
 *
 *   #pragma accel scratch NAME[SIZE]   a local or global pointer, to elements that last for one run
 *   #pragma accel state NAME[SIZE]     a global pointer, to persistent elements, initially zero
 *   #pragma accel items SIZE           the work-item count
 */
#pragma once

#include "accel/core/buffer.h"
#include "accel/core/format.h"

G_BEGIN_DECLS

#define ACCEL_KERNEL_MAX_ARGS 64

typedef enum {
  ACCEL_ARG_NUMBER, /* a scalar argument, or a name that only sizes use */
  ACCEL_ARG_INPUT, /* a pointer to const or constant memory */
  ACCEL_ARG_OUTPUT, /* a pointer to writable global memory */
  ACCEL_ARG_OWN, /* scratch, state, or the number `items`: the plan provides it */
} AccelArgKind;

typedef struct {
  const char *name, *type; /* the type is that of one element, such as "float2" */
  AccelArgKind kind;
  AccelFormat format; /* of one lane; ACCEL_N_FORMATS for 64-bit integers */
  guint lanes; /* the vector width: 1, 2, 4, 8 or 16 */
  gboolean sizes_state; /* a change of this number between two runs resets the state */
} AccelArg;

typedef struct AccelKernel AccelKernel;

/* Builds the kernel @name of @source, or its only one if that is NULL. Error messages start with
 * @origin, such as a file name, and include the compiler's log. */
ACCEL_API AccelKernel *accel_kernel_new (
    AccelClient *client, const char *source, const char *origin, const char *name, GError **error);
ACCEL_API void accel_kernel_free (AccelKernel *plan);

/* The argument at @index, from 0, or NULL past the last. */
ACCEL_API const AccelArg *accel_kernel_get_arg (const AccelKernel *plan, guint index);

/* Sets the scalar @name. Fails if there is none, or if its type cannot hold @value. */
ACCEL_API gboolean accel_kernel_set_number (
    AccelKernel *plan, const char *name, double value, GError **error);

/* Sets the input @name to a copy of @values in its type. @count is a multiple of its lanes. */
ACCEL_API gboolean accel_kernel_set_array (
    AccelKernel *plan, const char *name, const double *values, gsize count, GError **error);

/* Sets the input or output @name to @span, for the next run only. */
ACCEL_API gboolean accel_kernel_set_span (
    AccelKernel *plan, const char *name, AccelSpan span, GError **error);

/* Fails if, with the current scalars, the scratch, the state or the work-item count of a run of
 * @items exceeds the device's limits. If the run @is_exact, and not only the smallest, it also
 * fails for a count that the kernel's work-groups cannot cover. */
ACCEL_API gboolean accel_kernel_check_sizes (
    AccelKernel *plan, gsize items, gboolean is_exact, GError **error);

/* Submits @items work-items (below 2^32) along one dimension, unless the source declares the count.
 * With reqd_work_group_size, they are rounded up to complete work-groups. */
ACCEL_API gboolean accel_kernel_run (AccelKernel *plan, gsize items, GError **error);

/* Zeroes the state for the next run. */
ACCEL_API void accel_kernel_reset (AccelKernel *plan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelKernel, accel_kernel_free)

G_END_DECLS
