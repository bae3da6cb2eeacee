/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The FIR filter as an operation. An update changes only its frequency; a crossfade with
 * carries_state around it changes everything else. Unstable API. */
#pragma once

#include "accel/ops/crossfade/crossfade.h"
#include "accel/ops/fir/fir.h"

G_BEGIN_DECLS

/* Writes the taps for @desc to @taps, which is zeroed. */
typedef gboolean (*AccelFirDesignFunc) (
    gconstpointer spec, const AccelFirDesc *desc, float *taps, GError **error);

typedef struct {
  AccelFirDesc fir; /* its taps are not used */
  /* The taps or, with @design, the specification that it receives. The operation takes a reference.
   * It designs when it is prepared, so constructing and comparing operations is cheap. */
  GBytes *taps;
  AccelFirDesignFunc design;
  gboolean complex_output; /* even for real input and taps at frequency 0 */
  /* Output frames to discard at the start. Unless this is 0, the output has no tail either. */
  guint delay;
  /* The index of the tap that has no delay: output m is the full convolution at
   * (m + delay) * decimation + advance. */
  guint advance;
  gboolean omits_tail; /* the output ends with the input */
} AccelFirOpDesc;

ACCEL_API AccelOp *accel_fir_op_new (const AccelFirOpDesc *desc, GError **error);

/* The cost of the FIR operation @op on the CPU, for comparison with a resampler's info.cost. Its
 * own info.cost, which selects a device, is coarser. */
ACCEL_API double accel_fir_op_estimate_cost (const AccelOp *op);

G_END_DECLS
