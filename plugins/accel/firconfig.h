/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Derives the filter and the caps of gpufir from its properties. */
#pragma once

#include "plugins/accel/firtaps.h"

typedef enum {
  FIR_ALIGNMENT_AUTO,
  FIR_ALIGNMENT_SAME,
  FIR_ALIGNMENT_FULL,
} FirAlignment;

typedef struct {
  GstAccelFileProperty taps;
  double cutoff, transition, attenuation, frequency, gain;
  guint decimation, block_size;
  FirAlignment alignment;
} FirProperties;

/* Returns the mixer and the filter, without the gain. With @complex_output, it gives IQ even for
 * real input and taps at frequency 0. */
AccelOp *fir_config_create_filter (const FirProperties *properties, const GstAccelStreamInfo *input,
    gboolean complex_output, GError **error);

/* The transform_caps of GstAccelBaseTransformClass, for FirProperties. */
GstCaps *gst_gpu_fir_transform_caps (
    gconstpointer properties, GstPadDirection direction, GstCaps *caps);
