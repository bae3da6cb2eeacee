/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface between the FFT front end and its back ends. */
#pragma once

#include "accel/core/scratch.h"
#include "accel/ops/fft/average.h"
#include "accel/ops/fft/band.h"
#include "accel/ops/fft/filter-bank.h"
#include "accel/ops/fft/tables.h"

/* The maximum rows (frames times channels) per dispatch, unless a single frame has more. */
#define ACCEL_FFT_MAX_DISPATCH_ROWS (1 << 18)

/* One dispatch of the transform. Every span is bound. The output has a row per chunk and channel.
 */
typedef struct {
  AccelFrames frames;
  Chunks chunks;
  AccelSpan output;
  AccelSpan counts; /* the finite frames per output row, as floats; unused if chunk is 1 */
  AccelSpan global_scratch;
} AccelFftTransformParams;

typedef struct {
  Reduction reduction;
  AccelSpan totals, counts; /* the output of the transform */
  AccelSpan state_in, state_out; /* an Average per value, in the back end's layout */
  AccelSpan output;
} AccelFftReduceParams;

typedef struct {
  /* Sets fft->plan, and adds what it needs to fft->scratch. @window is NULL if rectangular. */
  gboolean (*plan) (AccelFft *fft, const double *window, GError **error);
  void (*free) (gpointer plan);
  gboolean (*prepare_detrend) (AccelFft *fft, GError **error); /* optional */
  /* Optional: the best chunk length for a dispatch of @frames. */
  guint (*select_chunk_length) (const AccelFft *fft, gsize frames);
  gboolean (*transform) (AccelFft *fft, const AccelFftTransformParams *params, GError **error);
  gboolean (*reduce) (AccelFft *fft, const AccelFftReduceParams *params, GError **error);
  gsize totals_bytes; /* the size of the chunk totals per reduction */
} AccelFftBackend;

struct AccelFft {
  AccelClient *client;
  AccelFftDesc desc; /* with its defaults filled in */
  const AccelFftBackend *backend;
  gpointer plan;
  AccelScratch scratch;

  /* A 2-D plan is the column pass, which follows @rows. Its channels are matrices of @inner
   * interleaved transforms, and @rows applies all the gain. */
  AccelFft *rows;
  guint inner; /* else 1 */
  guint rows_per_mean; /* consecutive channels that share one mean */

  const AccelFftBand *band; /* while planning, or NULL */
  AccelFilterBank *bank; /* precedes the transform; @desc describes its output */

  guint in_length, out_length; /* of a row */
  gsize out_bytes; /* of a channel */
  AccelFftOutput row_output; /* what the transform stores: power, if it is to be averaged */
  double gain; /* on amplitude */
  float edge_gain; /* an extra factor for DC and Nyquist in a one-sided spectrum */
  gboolean detrend;

  gsize totals_offset, counts_offset, max_chunks; /* in global scratch */
  AccelBuffer *state[2]; /* the first is current */
  guint32 position; /* frames so far in the current group */
  gboolean averaging; /* the state holds frames */
};

/* Checks a new OpenCL plan of @desc against the CPU. */
gboolean accel_fft_self_test (AccelFft *fft, const AccelFftDesc *desc, GError **error);

extern const AccelFftBackend accel_fft_cpu, accel_fft_cpu_columns, accel_fft_opencl;

static inline gboolean
accel_fft_is_inverse (const AccelFft *fft)
{
  return fft->desc.direction == ACCEL_FFT_INVERSE;
}

/* The transform of a row; or, if @paired, of its samples taken as complex pairs. */
static inline AccelDft
accel_fft_get_dft (const AccelFft *fft, gboolean paired)
{
  gboolean inverse = accel_fft_is_inverse (fft);

  return (AccelDft){ fft->desc.size / (paired ? 2 : 1), inverse, fft->desc.shift,
    fft->gain / (paired && !inverse ? 2 : 1) };
}

/* The size of the intermediate buffer between two OpenCL passes. With slices that fit the device's
 * cache, the launch overhead exceeds the gain. */
static inline gsize
accel_fft_get_slice_bytes (const AccelFft *fft)
{
  return MIN (256 << 20, fft->client->device->info.max_buffer / 64);
}
