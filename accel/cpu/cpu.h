/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end: instruction sets and threads.
 *
 * A file of kernels is compiled once for each instruction set, and ends in a table of functions
 * named with ACCEL_ISA_SYMBOL(). ACCEL_ISA_FUNCTIONS() lists one member of every such table for an
 * AccelDispatchDesc, and ACCEL_ISA_SELECT() returns the table for a device.
 */
#pragma once

#include "accel/core/dispatch.h"

typedef enum {
  ACCEL_ISA_BASE, /* SSE2 on x86-64, NEON on aarch64 */
  ACCEL_ISA_AVX2,
  ACCEL_ISA_AVX512,
} AccelIsa;

/* Floats in the widest vector of any instruction set. */
#define ACCEL_MAX_LANES 16

/* The table of a file that has a single kernel. */
typedef struct {
  AccelDispatchFunc run;
} AccelCpuKernel;

#define ACCEL_ISA_SYMBOL(name) G_PASTE (G_PASTE (name, _), ACCEL_ISA)

#ifdef __x86_64__
#define ACCEL_ISA_DECLARE(Type, name) extern const Type name##_base, name##_avx2, name##_avx512
#define ACCEL_ISA_TABLE(name, isa) \
  ((const __typeof__ (name##_base) *[]){ &name##_base, &name##_avx2, &name##_avx512 }[isa])
#define ACCEL_ISA_FUNCTIONS(name, member) \
  { \
    &name##_base.member, &name##_avx2.member, &name##_avx512.member \
  }
#else
#define ACCEL_ISA_DECLARE(Type, name) extern const Type name##_base
#define ACCEL_ISA_TABLE(name, isa) ((void) (isa), &name##_base)
#define ACCEL_ISA_FUNCTIONS(name, member) \
  { \
    &name##_base.member \
  }
#endif
#define ACCEL_ISA_SELECT(name, device) ACCEL_ISA_TABLE (name, accel_cpu_get_isa (device))

AccelIsa accel_cpu_get_isa (const AccelDevice *device);

/* A reference to @client if it is the CPU's, or else a client of the CPU with as many threads: for
 * what is prepared on the host, whichever device will use it. */
AccelClient *accel_cpu_get_client (AccelClient *client, GError **error);

/* The maximum thread count of a run for @client. */
guint accel_cpu_get_max_workers (const AccelClient *client);

/* The thread count, up to @max_workers, for a job that takes one thread about @nanoseconds. */
static inline guint
accel_cpu_select_worker_count (guint max_workers, double nanoseconds)
{
  /* Less work per thread does not amortize moving its data to another core. */
  const double min_nanoseconds = 6000;

  return nanoseconds < 2 * min_nanoseconds
      ? 1
      : (guint) MIN (nanoseconds / min_nanoseconds, max_workers);
}

/* Processes items @begin to @end - 1. @worker is below the run's worker count, and no two threads
 * have the same one at once. */
typedef void (*AccelCpuTask) (gpointer data, gsize begin, gsize end, guint worker);

/* Processes @count items on up to @workers threads, the caller's among them, and waits. */
void accel_cpu_run_parallel (guint workers, gsize count, AccelCpuTask task, gpointer data);
