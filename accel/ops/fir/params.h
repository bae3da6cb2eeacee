/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the FIR kernels, in C and OpenCL C. Counts and indices are in samples, each of
 * @components floats. */
#pragma once

#include "accel/core/portable.h"

/* Each of @channels outputs is the sum of @terms filtered inputs: one, or all for a matrix. */
typedef struct {
  guint32 inputs, sets, channels, terms;
} FirRouting;

INLINE guint32
get_term_input (FirRouting routing, guint32 channel, guint32 term)
{
  return term + (routing.terms > 1 ? 0 : channel % routing.inputs);
}

INLINE guint32
get_term_set (FirRouting routing, guint32 channel, guint32 term)
{
  return term * routing.channels + channel % routing.sets;
}

/* Inputs: rows of samples, and taps. Output: interleaved samples.
 *
 * Each set of taps is reversed, follows @padding zeros, and has each tap once per component. A
 * complex set is a real set and then an imaginary one. The rows must be readable for DIRECT_BLOCK
 * floats past their last sample. */
#define DIRECT_BLOCK 128
typedef struct {
  guint32 components, tap_components, length, padding, decimation;
  FirRouting routing;
  guint32 count, pitch;
} DirectParams;

/* Inputs: a ring of spectra as [slot][input][bin], and responses as [partition][set][bin]. Output:
 * [frame][channel][bin]. Partition k multiplies the spectrum from k frames earlier. */
typedef struct {
  guint32 bins, partitions, slots, first_slot, frames;
  FirRouting routing;
} MultiplyParams;

/* Input: [frame][channel][sample], where the last @hop samples of a frame are valid. Outputs:
 * interleaved samples, and a ring of sums for each channel.
 *
 * The valid samples are added to the rings from @position on. If @is_final, those sums are then
 * cleared, and every @decimation-th from index @first_output is written to the output. */
typedef struct {
  guint32 components, size, hop, channels, frames;
  guint32 ring_length, position; /* the length is a power of two, or 0 without rings */
  guint32 is_final, decimation, first_output;
} CollectParams;

#ifndef __OPENCL_VERSION__
#include "accel/cpu/cpu.h"

typedef struct {
  AccelDispatchFunc filter_direct, multiply_spectra, collect_outputs;
} AccelFirKernels;

ACCEL_ISA_DECLARE (AccelFirKernels, accel_fir_kernels);
extern const char accel_fir_source[];
#endif
