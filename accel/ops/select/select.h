/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies selected channels of a stream into packed frames, in any order. Unstable API. */
#pragma once

#include "accel/core/buffer.h"

G_BEGIN_DECLS

typedef struct AccelSelector AccelSelector;

/* Output channel i is input channel @indices[i]. A channel has @element_size bytes in each frame.
 * @client must outlive the plan. */
ACCEL_API AccelSelector *accel_selector_new (AccelClient *client, const guint32 *indices,
    guint n_indices, gsize element_size, GError **error);
ACCEL_API void accel_selector_free (AccelSelector *self);

/* The strides are those of @input, in bytes. The spans must not overlap. */
ACCEL_API gboolean accel_selector_run (AccelSelector *self, AccelSpan input, gsize frame_stride,
    gsize channel_stride, gsize n_frames, AccelSpan output, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelSelector, accel_selector_free)

G_END_DECLS
