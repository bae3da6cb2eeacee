/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "accel/cpu/cpu.h"
#include "accel/ops/transpose/blit.h"
#include "accel/ops/transpose/transpose.h"

typedef struct {
  /* Performs output rows @begin to @end - 1 of a Blit, for the matrix with index @row. The
   * specialization is an AccelTransposeDesc. */
  AccelDispatchFunc blit;
} AccelTransposeKernels;

ACCEL_ISA_DECLARE (AccelTransposeKernels, accel_transpose_kernels);
