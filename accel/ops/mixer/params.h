/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the mixer's kernel, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

/* The CPU reads a table of the phasors for this many increments. */
#define MIX_TABLE_LENGTH 1024

/* Inputs: that table, and one row of samples unless @in_place. Output: rows of complex samples. */
typedef struct {
  guint64 phase, phase_increment; /* 2^64 is one cycle */
  guint32 count, pitch; /* samples in a row, and from row to row */
  guint32 is_real; /* the imaginary components are undefined, and read as 0 */
  guint32 in_place;
} MixParams;

#ifndef __OPENCL_VERSION__
#include "accel/cpu/cpu.h"

typedef struct {
  AccelDispatchFunc mix;
} AccelMixerKernels;

ACCEL_ISA_DECLARE (AccelMixerKernels, accel_mixer_kernels);
#endif
