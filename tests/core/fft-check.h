/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a plan on noise and compares it with the reference. */
#pragma once

#include "tests/support/reference-fft.h"
#include "tests/support/support.h"

typedef struct {
  AccelFftDesc desc;
  gboolean detrend;
  gsize frames, hop; /* a hop of 0 is the size */
  gsize missing_before, missing_after; /* samples of the frames that lie outside the signal */
  gsize max_batch_frames; /* frames per accel_fft_run(); 0 for all */
  guint n_threads;
  gsize nan_index; /* if not 0, this float of the input is NaN */
} FftCase;

/* Returns the relative RMS error. Rows are planar unless the description has a sample stride. */
double fft_case_measure_error (AccelDevice *device, const FftCase *c, GRand *rand);
