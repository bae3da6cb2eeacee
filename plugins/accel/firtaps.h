/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The taps that gpufir loads from a file or a sample, and adapts to its stream. */
#pragma once

#include "accel/ops/fir/fir-op.h"
#include "gst/base/gstaccelproperties.h"
#include "gst/base/gstaccelstreaminfo.h"

/* Taps at another rate, as [tap][set]. */
typedef struct {
  double rate;
  guint source_advance; /* the index of the original tap that has no delay */
  GBytes *values; /* NULL until the first conversion */
  guint length, advance;
} FirResampledTaps;

typedef struct {
  char *name;
  GBytes *values; /* floats, in the order of the file */
  guint length, sets;
  gboolean is_complex, is_text, sets_are_columns;
  double rate; /* of a WAV file, or 0 */
  FirResampledTaps *resampled; /* caches the last conversion, under the stream lock */
} FirTaps;

/* Its values are FirTaps. */
extern const GstAccelFileLoader fir_taps_loader;

/* Sets the members of @desc that describe the taps, which are centered if desc->omits_tail. The
 * caller unrefs desc->taps. Only the first call for a rate has a cost that depends on the tap
 * count.
 */
gboolean fir_taps_fill_desc (
    const FirTaps *taps, const GstAccelStreamInfo *input, AccelFirOpDesc *desc, GError **error);
