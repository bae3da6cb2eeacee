/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters and shared arithmetic of the resampler's kernels, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

/* Frames of up to this many floats are vectorized along time, and wider ones across the frame. */
#define MAX_NARROW_WIDTH 2

/* Inputs: frames that are @pitch floats apart, and a row of taps for each phase. Output: @count
 * frames of @width floats. A row of a narrow filter holds each tap @width times. Both inputs must
 * be readable for a vector past their end. */
typedef struct {
  guint64 fraction, step_fraction; /* of a frame, where 2^64 is one */
  guint32 step; /* output i starts at frame fraction + i * (step + step_fraction) */
  guint32 count, width, pitch;
  guint32 length, row_pitch; /* taps in a row, and floats from row to row */
  guint32 phases;
  guint32 interpolates; /* linearly between two rows; there is then one more row than phases */
  guint32 split_bits; /* 2 to this power OpenCL work-items share each sum */
} PolyphaseParams;

#define POLYPHASE_WORK_ITEMS 64

typedef struct {
  guint32 sample_offset, tap_offset; /* in floats */
  float weight; /* of the following row */
} PolyphaseWindow;

INLINE PolyphaseWindow
get_polyphase_window (PolyphaseParams params, guint32 index)
{
  guint64 low = (guint32) params.fraction + (guint64) index * (guint32) params.step_fraction;
  guint64 high = (params.fraction >> 32) + index * (params.step_fraction >> 32) + (low >> 32);
  guint64 phase = (guint64) (guint32) high * params.phases;
  PolyphaseWindow window = { (index * params.step + (guint32) (high >> 32)) * params.pitch,
    (guint32) (phase >> 32) * params.row_pitch, (float) (guint32) phase * 0x1p-32F };

  return window;
}

/* How one output channel is taken from the spectrum. Its output i of block b is rotated back by
 * phase + b * block_increment + i * increment, where 2^64 is one cycle. */
typedef struct {
  guint64 phase, block_increment, increment;
  guint64 center; /* the bin that becomes 0 Hz */
} SubbandTuning;

/* Inputs: spectra as [block][input][bin], the response for each output bin, and a SubbandTuning for
 * each channel if @is_tuned. Output: [block][channel][bin], for @channels from @first_channel. */
typedef struct {
  guint32 input_size, output_size; /* of the transforms */
  guint32 input_bins, output_bins; /* fewer than the size if the spectrum is one-sided */
  guint32 inputs, first_channel, channels;
  guint32 is_tuned; /* there is one input; otherwise, one for each channel */
} ExtractParams;

/* Upsampling has output bins beyond the input's, which are zero. They start at this bin and end at
 * its mirror image. */
INLINE guint32
get_first_zero_bin (ExtractParams params)
{
  return (MIN (params.input_size, params.output_size) + 1) / 2;
}

INLINE gboolean
is_zero_bin (ExtractParams params, guint32 bin)
{
  return MIN (bin, params.output_size - bin) >= get_first_zero_bin (params);
}

/* The bin of a two-sided input spectrum that any other output @bin takes. */
INLINE guint32
get_source_bin (ExtractParams params, guint32 center, guint32 bin)
{
  guint32 size = params.input_size;
  guint32 source =
      center + (bin < get_first_zero_bin (params) ? bin : size - (params.output_size - bin));

  return source >= size ? source - size : source;
}

/* Inputs: [block][channel][sample] for @channels from @first_channel, where the first @hop samples
 * of a row are valid, and the tunings. Output: interleaved frames of @total_channels. Of the
 * valid samples of all blocks, only those from @begin to @end - 1 are written. */
typedef struct {
  guint64 first_block; /* its index in the stream */
  guint32 size, hop, begin, end;
  guint32 first_channel, channels, total_channels;
} RotateParams;

/* An OpenCL work-item reads this many consecutive samples, which fill a memory transaction. */
#define ROTATE_RUN_LENGTH 4

INLINE guint32
get_output_phase (SubbandTuning tuning, guint64 block, guint32 index)
{
  return (
      guint32) ((tuning.phase + block * tuning.block_increment + index * tuning.increment) >> 32);
}

#ifndef __OPENCL_VERSION__
#include "accel/cpu/cpu.h"

/* Enough independent sums to hide the latency of an addition, and the floats that they hold. */
#define POLYPHASE_SUMS 8
#define POLYPHASE_COLUMNS ((gsize) POLYPHASE_SUMS * ACCEL_MAX_LANES)

typedef struct {
  AccelDispatchFunc extract_bins, rotate_outputs;
} AccelSubbandKernels;

ACCEL_ISA_DECLARE (AccelCpuKernel, accel_polyphase_kernel);
ACCEL_ISA_DECLARE (AccelSubbandKernels, accel_subband_kernels);
#endif
