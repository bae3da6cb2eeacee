/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Divides a stream that arrives in blocks of any length into frames.
 *
 * Frames within a block are read in place. Only the samples of frames that cross a block boundary
 * are copied, on the client's device.
 *  */
#pragma once

#include "accel/core/signal.h"

G_BEGIN_DECLS

typedef struct AccelFramer AccelFramer;

typedef struct {
  gsize size, hop; /* samples per frame, and from one frame to the next; at least 1 */
  gsize lead; /* zeros before the stream, below @size: frame k starts at k * hop - lead */
  guint sample_bytes; /* bytes per sample of one channel */
  guint channels; /* at least 1 */
  gboolean planar; /* sample_stride is 1; otherwise it is @channels, and channel_stride is 1 */
} AccelFramerDesc;

/* Receives consecutive frames. Their memory is valid until the function returns. */
typedef gboolean (*AccelFramesFunc) (const AccelFrames *frames, gpointer data, GError **error);

ACCEL_API AccelFramer *accel_framer_new (
    AccelClient *client, const AccelFramerDesc *desc, GError **error);
ACCEL_API void accel_framer_free (AccelFramer *framer);

/* Discards the buffered samples, and restarts at frame 0. */
ACCEL_API void accel_framer_reset (AccelFramer *framer);

/* The number of frames that @length more samples complete. */
ACCEL_API gsize accel_framer_count (const AccelFramer *framer, gsize length);

/* Passes every frame that @block completes to @func, in at most two calls. A block with an empty
 * span is block->length zeros. */
ACCEL_API gboolean accel_framer_push (AccelFramer *framer, const AccelSignal *block,
    AccelFramesFunc func, gpointer data, GError **error);

/* Advances over @length zeros in constant time, and returns the number of frames that they
 * complete. The buffered samples are replaced by zeros. */
ACCEL_API gsize accel_framer_skip (AccelFramer *framer, gsize length);

/* At the end of the stream: the number of zero-padded frames that cover the remaining samples and
 * @lead zeros after them. */
ACCEL_API gsize accel_framer_count_tail (const AccelFramer *framer);

/* Passes the next @count of those frames to @func. After the last, reset the framer. */
ACCEL_API gboolean accel_framer_push_tail (
    AccelFramer *framer, gsize count, AccelFramesFunc func, gpointer data, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelFramer, accel_framer_free)

G_END_DECLS
