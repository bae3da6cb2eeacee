/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reconstructs a signal from windowed frames: the sum of w * frame over the sum of w squared. */
#pragma once

#include "accel/core/buffer.h"
#include "accel/design/window.h"

G_BEGIN_DECLS

typedef struct AccelOverlapAdd AccelOverlapAdd;

typedef struct {
  guint size; /* samples per frame, at least 1 */
  guint hop; /* samples from one frame to the next, 1 to @size */
  guint channels; /* at least 1 */
  gboolean is_complex; /* samples are CF32; otherwise F32 */
  AccelWindow window; /* the analysis window of the frames */
} AccelOverlapAddDesc;

/* Validates @desc without a device: the sum of w squared must be at least 1e-3 of its maximum at
 * every sample. */
ACCEL_API gboolean accel_overlap_add_desc_check (const AccelOverlapAddDesc *desc, GError **error);

ACCEL_API AccelOverlapAdd *accel_overlap_add_new (
    AccelClient *client, const AccelOverlapAddDesc *desc, GError **error);
ACCEL_API void accel_overlap_add_free (AccelOverlapAdd *plan);

/* Sets the analysis window of the following frames. Samples that frames of both windows cover are
 * still reconstructed exactly. After a failure, @plan is unchanged. */
ACCEL_API gboolean accel_overlap_add_set_window (
    AccelOverlapAdd *plan, AccelWindow window, GError **error);

/* Discards the partial sums, so the next size - hop samples are incomplete. */
ACCEL_API void accel_overlap_add_reset (AccelOverlapAdd *plan);

/* Reads @count frames as [frame][channel][sample], and writes the count * hop samples that they
 * complete, with interleaved channels. @frames holds fewer than 2^31 floats. */
ACCEL_API gboolean accel_overlap_add_run (
    AccelOverlapAdd *plan, AccelSpan frames, gsize count, AccelSpan output, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelOverlapAdd, accel_overlap_add_free)

G_END_DECLS
