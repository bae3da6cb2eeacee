/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A double-precision reference for accel/ops/fft/fft.h, based on FFTW. */
#pragma once

#include "accel/accel.h"

/* Returns the outputs for @frames, whose span is host memory, and their length in values. An
 * incomplete last group is output. Phase is returned as the complex values that it is the angle of.
 */
double *reference_fft (
    const AccelFftDesc *desc, gboolean detrend, const AccelFrames *frames, gsize *length);

/* The relative RMS error of @actual against @expected, on a linear scale. */
double reference_fft_measure_error (
    const AccelFftDesc *desc, const float *actual, const double *expected, gsize length);
