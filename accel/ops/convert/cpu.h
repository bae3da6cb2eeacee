/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The functions of accel/ops/convert/samples.h, for one instruction set. */
#pragma once

#include "accel/cpu/cpu.h"
#include "accel/ops/convert/samples.h"

typedef struct {
  __typeof__ (accel_convert_to_float) *to_float;
  __typeof__ (accel_convert_from_float) *from_float;
  __typeof__ (accel_convert_wide) *high_precision;
} AccelSampleLoops;

typedef struct {
  __typeof__ (accel_convert_restride) *restride;
} AccelStrideLoops;

ACCEL_ISA_DECLARE (AccelSampleLoops, accel_sample_loops);
ACCEL_ISA_DECLARE (AccelStrideLoops, accel_stride_loops);
