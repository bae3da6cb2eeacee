/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters and shared arithmetic of the corrector's kernels, in C and OpenCL C.
 *
 * A segment is the part of one block that lies in one run. Tables are indexed [segment][channel],
 * and arrays of two floats hold I and Q. */
#pragma once

#include "accel/core/portable.h"

#define CORRECTOR_GROUP_SIZE 256

/* No receiver has an image above -14 dB, so such a signal is itself correlated with its conjugate,
 * as a real one is. The correction fades out between these magnitudes of w. */
#define MAX_IMBALANCE 0.2F
#define UNCORRECTED_IMBALANCE 0.4F
/* The range of powers, relative to full scale, that the estimates accept. */
#define MIN_BLOCK_POWER 1e-30F
#define MAX_BLOCK_POWER 1e18F

typedef struct {
  guint32 n_frames, n_segments, channels;
  guint32 block_length; /* a power of two */
  guint32 position; /* of the first frame, within its block */
  guint32 is_first; /* the states are undefined */

  guint32 component_size, is_unsigned; /* of the input; 4 bytes are a float */
  float bias, scale; /* a raw value x represents (x - bias) * scale */
  guint32 group_channels; /* OpenCL: the channels that a work-group sums, a power of two */

  float max_blocks; /* the time constant */
  float dc, imbalance; /* 1 to remove it, or 0 */
  float fade_step; /* per block */
} CorrectorParams;

/* Of d, the samples minus the segment's first. That keeps a large offset out of the squares. */
typedef struct {
  float first[2];
  float sum[2], squares[2], product; /* of d, of each component squared, and of d.i * d.q */
} SegmentSums;

typedef struct {
  float mean[2], variance[2], covariance;
} Moments;

/* What is subtracted from component k of z: own[k] * z[k] + other * z[1 - k] + offset[k]. */
typedef struct {
  float own[2], other, offset[2];
} Correction;

typedef struct {
  Moments block, average;
  float n_blocks; /* in the average */
  float dc, imbalance; /* follow those of the parameters */
  Correction from, to; /* at the two ends of the current block */
} CorrectorState;

/* These two take floats or vectors. */
#define INTERPOLATE(from, to, fraction) ((from) + ((to) - (from)) * (fraction))
#define CORRECT(z, swapped, own, other, offset) ((z) - (offset) - (own) * (z) - (other) * (swapped))

/* The first frame of @segment; or, after the last, the frame count. */
INLINE guint32
get_segment_start (CorrectorParams params, guint32 segment)
{
  return segment ? MIN (segment * params.block_length - params.position, params.n_frames) : 0;
}

/* The moments of the union, of which @b is this @fraction. */
INLINE Moments
merge_moments (Moments a, Moments b, float fraction)
{
  float i = b.mean[0] - a.mean[0], q = b.mean[1] - a.mean[1], spread = 1 - fraction;
  Moments result = { { a.mean[0] + fraction * i, a.mean[1] + fraction * q },
    { INTERPOLATE (a.variance[0], b.variance[0] + spread * i * i, fraction),
        INTERPOLATE (a.variance[1], b.variance[1] + spread * q * q, fraction) },
    INTERPOLATE (a.covariance, b.covariance + spread * i * q, fraction) };

  return fraction < 1 ? result : b;
}

INLINE Moments
compute_moments (SegmentSums sums, guint32 count)
{
  float scale = 1.0F / (float) count, i = sums.sum[0] * scale, q = sums.sum[1] * scale;
  Moments result = { { sums.first[0] + i, sums.first[1] + q },
    { sums.squares[0] * scale - i * i, sums.squares[1] * scale - q * q },
    sums.product * scale - i * q };

  return result;
}

/* With c = E[z^2] / E[|z|^2], the solution is w = c / (1 + sqrt (1 - |c|^2)). */
INLINE Correction
compute_correction (Moments moments, float dc, float imbalance)
{
  float scale = 1 / MAX (moments.variance[0] + moments.variance[1], MIN_BLOCK_POWER);
  float re = (moments.variance[0] - moments.variance[1]) * scale,
        im = 2 * moments.covariance * scale, norm = MIN (re * re + im * im, 1);
  float factor = 1 / (1 + MATH (sqrt) (1 - norm));
  float weight = (UNCORRECTED_IMBALANCE - factor * MATH (sqrt) (norm)) /
      (UNCORRECTED_IMBALANCE - MAX_IMBALANCE);

  factor *= imbalance * MIN (MAX (weight, 0), 1);
  re *= factor;
  im *= factor;

  Correction result = { { re, -re }, im,
    { (dc - re) * moments.mean[0] - im * moments.mean[1],
        (dc + re) * moments.mean[1] - im * moments.mean[0] } };
  return result;
}

INLINE float
fade_toward (float value, float target, float step)
{
  return MIN (MAX (target, value - step), value + step);
}

INLINE CorrectorState
complete_block (CorrectorParams params, CorrectorState state)
{
  Moments block = state.block;
  float power = block.variance[0] + block.variance[1] + block.mean[0] * block.mean[0] +
      block.mean[1] * block.mean[1];

  if (power > MIN_BLOCK_POWER && power < MAX_BLOCK_POWER) {
    state.n_blocks = MIN (state.n_blocks + 1, params.max_blocks);
    state.average = merge_moments (state.average, block, 1 / state.n_blocks);
  }
  state.dc = fade_toward (state.dc, params.dc, params.fade_step);
  state.imbalance = fade_toward (state.imbalance, params.imbalance, params.fade_step);
  state.from = state.to;
  state.to = compute_correction (state.average, state.dc, state.imbalance);
  /* Digital silence has no offset to remove. */
  if (power <= MIN_BLOCK_POWER)
    state.to.offset[0] = state.to.offset[1] = 0;
  return state;
}

/* The recursion of one channel. Rows s and s + 1 of @corrections get the two ends of the block that
 * segment s is in. */
INLINE void
update_channel (CorrectorParams params, guint32 channel, GLOBAL const SegmentSums *sums,
    GLOBAL CorrectorState *states, GLOBAL Correction *corrections)
{
  CorrectorState state = { .dc = params.dc, .imbalance = params.imbalance };

  if (!params.is_first)
    state = states[channel];
  corrections[channel] = state.from;
  for (guint32 s = 0, index = channel; s < params.n_segments; s++, index += params.channels) {
    guint32 count = get_segment_start (params, s + 1) - get_segment_start (params, s);
    guint32 filled = count + (s ? 0 : params.position);

    corrections[index + params.channels] = state.to;
    state.block = merge_moments (state.block, compute_moments (sums[index], count),
        count < filled ? (float) count / (float) filled : 1);
    if (filled == params.block_length)
      state = complete_block (params, state);
  }
  states[channel] = state;
}

#ifndef __OPENCL_VERSION__
#include "accel/cpu/cpu.h"

/* A column is a segment, and the specialization is the input's AccelFormat. Where that is not CF32,
 * measure converts the samples into the output, and apply corrects them there. */
typedef struct {
  AccelDispatchFunc measure; /* input: samples; outputs: sums, samples */
  AccelDispatchFunc apply; /* inputs: samples, corrections; output: samples */
} AccelCorrectorKernels;

ACCEL_ISA_DECLARE (AccelCorrectorKernels, accel_corrector_kernels);
#endif
