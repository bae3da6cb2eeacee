/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolves with one segment of a filter, by overlap-save with a ring of earlier spectra. */
#pragma once

#include "accel/ops/fft/fft.h"
#include "accel/ops/fir/layout.h"

typedef struct {
  AccelFirSegment segment;
  MultiplyParams params; /* first_slot is the next slot to write */
  gsize max_frames; /* in one run */
  AccelFft *forward, *inverse;
  AccelDispatcher *multiply;
  AccelBuffer *responses, *spectra, *products, *frames;
} AccelConvolver;

/* @desc has its defaults resolved. */
gboolean accel_convolver_init (AccelConvolver *self, AccelClient *client, const AccelFirDesc *desc,
    const AccelFirSegment *segment, guint components, gsize slice_length, GError **error);
void accel_convolver_clear (AccelConvolver *self);

gboolean accel_convolver_reset (AccelConvolver *self, AccelClient *client, GError **error);

/* Filters up to max_frames of @frames, and sets frames->count to the number filtered. The results
 * are in self->frames, in the layout that CollectParams describes. */
gboolean accel_convolver_run (AccelConvolver *self, AccelFrames *frames, GError **error);
