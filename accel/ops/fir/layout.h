/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses how a filter is computed: directly, or in segments of taps with an FFT size for each. */
#pragma once

#include "accel/ops/fir/fir.h"
#include "accel/ops/fir/params.h"

#define ACCEL_FIR_MAX_SEGMENTS 5

/* Every @hop samples, a segment transforms the last @size, and gives @hop outputs for the taps from
 * @offset. It has @partitions of @length taps. With several partitions or segments, the hop and the
 * length are half the size. The offset of a later segment hides the latency of its longer hop. */
typedef struct {
  guint size, hop, offset, length, partitions;
} AccelFirSegment;

typedef struct {
  guint components; /* of a sample: 1 if real, 2 if complex */
  guint terms; /* see FirRouting */
  guint n_segments; /* 0 is direct convolution */
  AccelFirSegment segments[ACCEL_FIR_MAX_SEGMENTS];
  double cost; /* estimated nanoseconds per input sample and channel, on one CPU thread */
} AccelFirLayout;

/* Here and below, @desc has its defaults resolved. */
static inline FirRouting
accel_fir_get_routing (const AccelFirDesc *desc)
{
  guint terms = desc->is_matrix ? desc->channels : 1;

  return (
      FirRouting){ desc->channels, desc->sets, MAX (desc->channels, desc->sets) / terms, terms };
}

/* The layout does not depend on the device, so the latency is known before one is selected. */
AccelFirLayout accel_fir_choose_layout (const AccelFirDesc *desc, guint components);
