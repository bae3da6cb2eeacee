/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Declarations shared by the files of the CPU back end. */
#pragma once

#include "accel/cpu/cpu.h"

typedef struct {
  AccelDispatcher parent;
  AccelDispatchFunc function;
  gconstpointer specialization;
  guint max_workers;
} AccelCpuDispatcher;

gboolean accel_cpu_init_dispatcher (
    AccelDispatcher *dispatcher, const AccelDispatchOptions *options, GError **error);
gboolean accel_cpu_dispatch (AccelDispatcher *dispatcher, gconstpointer params,
    const AccelSpan *spans, const AccelGrid *grid, GError **error);
