/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The source side of both base classes: where output buffers come from, and how far the device may
 * run ahead of the stream. */
#pragma once

#include "gst/base/gstacceldeviceselector.h"
#include "gst/base/gstaccelmappedbuffer.h"

/* Uploading, computing and downloading can each work on one buffer. */
#define GST_ACCEL_IN_FLIGHT 3

typedef struct {
  GstPad *pad;
  GstAccelDeviceSelector *selector;
  gboolean has_queried; /* downstream, for its memory */
  GstAllocator *allocator; /* downstream's proposals, where they are usable */
  GstBufferPool *pool;
  GstAudioInfo audio; /* for the meta of planar audio */

  /* Memory that submitted work reads is held, so that it is not refilled and waited for at once. */
  struct {
    AccelFence fence;
    AccelBuffer *input;
  } pending[GST_ACCEL_IN_FLIGHT];
  guint oldest;
} GstAccelOutputAllocator;

/* Opens a new buffer for writing, in a zeroed @output. Several frames follow each other in it. */
GstFlowReturn gst_accel_output_allocator_acquire (GstAccelOutputAllocator *self,
    const GstAccelStreamInfo *info, gsize n_frames, GstAccelMappedBuffer *output, GError **error);

/* Starts the work submitted so far, which completes @output and reads @input; either may be NULL.
 * Waits for the oldest work if too much is in flight, and fails if that work did. */
gboolean gst_accel_output_allocator_submit (
    GstAccelOutputAllocator *self, GstBuffer *output, AccelBuffer *input, GError **error);

/* Waits for all work. */
gboolean gst_accel_output_allocator_wait_idle (GstAccelOutputAllocator *self, GError **error);

void gst_accel_output_allocator_reset (GstAccelOutputAllocator *self);
