/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector kernels that evaluate a warp. */
#pragma once

#include "accel/cpu/cpu.h"
#include "accel/design/warp.h"

typedef struct {
  const AccelWarp *warp;
  float *map;
} CpuWarp;

typedef struct {
  /* @count is a multiple of ACCEL_MAX_LANES. */
  void (*project) (
      const AccelWarp *warp, const float *xs, const float *ys, float *pairs, gsize count);
  AccelCpuTask map_rows; /* of a CpuWarp */
} AccelWarpKernels;

ACCEL_ISA_DECLARE (AccelWarpKernels, accel_warp_kernels);
