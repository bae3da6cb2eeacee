/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the FFT kernels, in C and OpenCL C. */
#pragma once

#include "accel/ops/fft/average.h"

/* -DLOAD: what a pass reads. */
#define LOAD_SCRATCH 0 /* the output of the previous pass */
#define LOAD_SAMPLES 1 /* complex or real samples, one for each point */
#define LOAD_PAIRS 2 /* two real samples for each point */
#define LOAD_PREPROCESS 3 /* a one-sided spectrum, converted to that of sample pairs */
#define LOAD_MIRRORED 4 /* a one-sided spectrum and its mirror image */
#define LOAD_BAND 5 /* the bins of an AccelFftBand, weighted by pre_weights */

/* -DSTORE: what a pass writes. */
#define STORE_SCRATCH 0
#define STORE_RESULT 1
#define STORE_POSTPROCESS 2 /* the one-sided spectrum of pairs */

/* -DOUTPUT: the values of AccelFftOutput. */
#define OUTPUT_COMPLEX 0
#define OUTPUT_MAGNITUDE 1
#define OUTPUT_POWER 2
#define OUTPUT_DB 3
#define OUTPUT_PHASE 4
#define OUTPUT_REAL_PART 5

/* An output row is one channel of one chunk. Scratch holds only the rows of one launch. The 64-bit
 * members come first, so that the layout is the same for every compiler. */
typedef struct {
  gint64 start, hop, length, channel_stride; /* see AccelFrames */
  Chunks chunks;
  guint32 channels, first_row, n_rows;
  guint32 rows_per_mean; /* consecutive rows that share one mean */
  guint32 size, in_length, out_length; /* of a row */
  float bias; /* of raw samples */
  float gain; /* used if there is no window, which otherwise includes it */
  float sign; /* of the imaginary components of input and output: -1 selects the inverse */
  float edge_gain;
} PassParams;
