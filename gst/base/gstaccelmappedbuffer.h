/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The complete frames of a GstBuffer, as spans that a device can use. */
#pragma once

#include <string.h>

#include "accel/core/op.h"
#include "gst/accel/gstaccelmemory.h"
#include "gst/base/gstaccelstreaminfo.h"

G_BEGIN_DECLS

typedef struct {
  GstBuffer *buffer; /* owned */
  AccelChunk chunk;

  /*< private >*/
  AccelBuffer *gathered;
  guint bound_memories; /* a bit for each element of the next two that is initialized */
  GstMapInfo maps[GST_VIDEO_MAX_PLANES];
  AccelBinding bindings[GST_VIDEO_MAX_PLANES];
} GstAccelMappedBuffer;

/* Opens @buffer, which it takes over, for @client. Our own memory is used where it is. Other memory
 * is read in place by the CPU, and through one copy by OpenCL. The buffer must hold complete
 * frames. */
ACCEL_API gboolean gst_accel_mapped_buffer_open (GstAccelMappedBuffer *self, GstBuffer *buffer,
    const GstAccelStreamInfo *stream, AccelClient *client, AccelAccess access, GError **error);

/* @n_frames of @chunk from frame @first. */
static inline AccelChunk
gst_accel_chunk_slice (
    const AccelChunk *chunk, const GstAccelStreamInfo *info, gsize first, gsize n_frames)
{
  return accel_chunk_slice (chunk,
      info->planar ? accel_format_info (info->format)->bytes
                   : gst_accel_stream_info_get_frame_size (info),
      first, n_frames);
}

/* Makes @self empty, as zeroing it does, at a tenth of the cost. */
static inline void
gst_accel_mapped_buffer_init (GstAccelMappedBuffer *self)
{
  memset (self, 0, G_STRUCT_OFFSET (GstAccelMappedBuffer, maps));
}

/* Ends all access, and returns the buffer. */
ACCEL_API GstBuffer *gst_accel_mapped_buffer_close (GstAccelMappedBuffer *self);
ACCEL_API void gst_accel_mapped_buffer_clear (GstAccelMappedBuffer *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstAccelMappedBuffer, gst_accel_mapped_buffer_clear)

/* Returns the count of complete frames in @buffer. Where a stream of @info can be split anywhere,
 * it first prepends @partial_frame, and leaves there the bytes after the last frame, with no copy.
 */
ACCEL_API gsize gst_accel_buffer_align_frames (
    GstBuffer **buffer, GstBuffer **partial_frame, const GstAccelStreamInfo *info);

/* A buffer with the memory of @buffer and the metas that describe its layout. */
GstBuffer *gst_accel_buffer_share_frames (GstBuffer *buffer);

/* Sets @cropped to the part of a video frame of @info that a GstVideoCropMeta shows, which is what
 * gst_accel_mapped_buffer_open() maps, and makes regions of interest relative to it. */
gboolean gst_accel_buffer_prepare_crop (GstBuffer **buffer, const GstAccelStreamInfo *info,
    GstAccelStreamInfo *cropped, GError **error);

/* Cuts a byte stream at complete frames: prepends the bytes in @partial_frame to @buffer, which it
 * takes over, and leaves there those after the last complete unit. Nothing is copied. */
ACCEL_API GstBuffer *gst_accel_buffer_align_to_frames (
    GstBuffer **partial_frame, GstBuffer *buffer, gsize frame_size);

/* Posts the warning for bytes that were left over at the end of a stream, and drops them. */
ACCEL_API void gst_accel_warn_partial_frame (GstElement *element, GstBuffer **partial_frame);

/* The parameter of a region of interest that the whole frame was extracted from. The region's
 * coordinates are in the source frame, so no later operation changes them. */
#define GST_ACCEL_PATCH_PARAM "accel-patch"

static inline gboolean
gst_accel_region_is_patch_source (GstVideoRegionOfInterestMeta *region)
{
  return gst_video_region_of_interest_meta_get_param (region, GST_ACCEL_PATCH_PARAM) != NULL;
}

G_END_DECLS
