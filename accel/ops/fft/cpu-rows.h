/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU plan for row transforms, and the per-thread state of a run. */
#pragma once

#include "accel/ops/fft/cpu.h"

/* Per pointwise operation before or after a transform. */
#define NANOSECONDS_PER_POINT 0.12

typedef struct Plan {
  const AccelFftPointwiseKernels *pointwise;
  const AccelFormatInfo *format;
  AccelFftEngine engine;
  AccelBluestein bluestein; /* unused if padded is 0 */
  gboolean paired; /* real samples are taken as complex pairs */
  guint points; /* in the complex transform of a row */
  gboolean fused; /* the engine takes a reader and a writer */
  double nanoseconds; /* for a row */

  AccelFftReader direct; /* for raw samples; valid only if reads_raw is set */
  AccelFftReader staged; /* for floats */
  gboolean reads_raw;
  gboolean accepts_row_batch; /* several rows per call, with the direct reader */
  float *window[2], *real_twiddles[2]; /* planes of the real and the imaginary component */

  /* Global scratch holds one workspace per row worker. The last members are offsets within one. */
  guint row_workers;
  gsize workspaces_offset, workspace_bytes, gathered, floats, intermediate, result, lines,
      line_bytes;

  /* The cost of a batch is independent of its row count. This plan has narrower vectors, and is
   * used when the row count is at most its lane count. */
  struct Plan *narrower_plan;
} Plan;

typedef struct {
  gint64 position; /* of its first sample in the signal */
  gsize channel;
  float *output;
  float *count; /* of its chunk; NULL if the row is not added to a total */
} Row;

/* The cached mean of the last rows_per_mean rows that a worker detrended. */
typedef struct {
  gboolean valid;
  gint64 position;
  gsize channel;
  double components[2];
} Mean;

typedef struct {
  const AccelFft *fft;
  const Plan *plan;
  const AccelFftTransformParams *params;
  guint8 *workspace;
  guint worker;
  AccelFftPrefetch input_prefetch, output_prefetch;
  Mean *mean;
} Worker;

gboolean accel_fft_rows_plan (AccelFft *fft, const double *window, GError **error);
void accel_fft_rows_free (gpointer plan);

/* Transforms up to @remaining rows from @row of @frame without staging, while they are evenly
 * spaced and free of padding. Returns the number of rows transformed. */
gsize accel_fft_rows_run_batch (const Worker *w, const Row *row, gsize frame, gsize remaining);

static inline AccelFftReader
make_real_split_reader (const Plan *self, const float *data)
{
  return (AccelFftReader){ ACCEL_FFT_READ_REAL_SPLIT, data, .table_re = self->real_twiddles[0],
    .table_im = self->real_twiddles[1], .mirror = self->points };
}
