/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Derives the operation and the output of gpufft from its properties and its input. */
#pragma once

#include "gst/base/gstaccelprocessor.h"

typedef struct {
  guint size, hop, taps_per_bin;
  gboolean size_is_set;
  AccelFftDirection direction;
  guint dimensions;
  AccelFftOutput output;
  gint window; /* an AccelWindowShape, or GST_ACCEL_WINDOW_AUTO */
  double kaiser_beta;
  gint norm; /* an AccelFftNorm, or GST_ACCEL_NORM_AUTO */
  AccelFftScaling scaling;
  gboolean shift, detrend;
  guint average;
  AccelFftAverageMode average_mode;
} GstGpuFftProperties;

/* The number of frames per output; 0 for all frames of the stream. */
static inline guint
gst_gpu_fft_get_group_length (const GstGpuFftProperties *properties)
{
  return properties->average_mode == ACCEL_FFT_AVERAGE_EXPONENTIAL ? 1 : properties->average;
}

AccelOp *gst_gpu_fft_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error);

/* Takes ownership of @transform, a per-frame transform of @arrays or, with @is_output, to @arrays,
 * and returns an operation that has @video on that side. Without @arrays, @transform reads the luma
 * of @video in place. */
AccelOp *gst_gpu_fft_video_op_new (AccelOp *transform, const GstAccelStreamInfo *video,
    const GstAccelStreamInfo *arrays, gboolean is_output);
