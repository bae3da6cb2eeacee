/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the detector's kernel, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

enum {
  DETECT_FREQUENCY,
  DETECT_ENVELOPE,
  DETECT_REAL_PART, /* its input is planar */
};

/* -120 dBFS. Below it, a signal may be only the rounding noise that an FFT filter leaves. */
#define MIN_SIGNAL_POWER 1e-12F

/* Inputs: complex samples and, for DETECT_FREQUENCY, the frame before them. Output: @count
 * interleaved floats or, @with_magnitude, pairs of that float and the sample's magnitude. */
typedef struct {
  guint32 type, with_magnitude;
  float scale; /* output per radian, for DETECT_FREQUENCY */
  guint32 channels, count;
  guint32 channel_stride; /* in samples, for DETECT_REAL_PART */
  /* Only compared: the mixers would accept the other sideband as a retune, without a crossfade. */
  guint32 is_lower_sideband;
} DetectParams;

#ifndef __OPENCL_VERSION__
#include "accel/cpu/cpu.h"

typedef struct {
  AccelDispatchFunc detect;
} AccelDetectorKernels;

ACCEL_ISA_DECLARE (AccelDetectorKernels, accel_detector_kernels);
#endif
