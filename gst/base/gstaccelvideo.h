/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The planes, colors and fields of video. */
#pragma once

#include "gst/base/gstaccelmappedbuffer.h"
#include "gst/base/gstaccelprocessor.h"

G_BEGIN_DECLS

#define GST_ACCEL_BLACK 0xff000000U
#define GST_ACCEL_FILL_BYTES 8

/* Sets the size of video or arrays. Fails if a frame exceeds GST_ACCEL_MAX_FRAME_SIZE. */
ACCEL_API gboolean gst_accel_stream_info_resize (
    GstAccelStreamInfo *stream, gsize width, gsize height, GError **error);

/* The plane that holds component @c of the frames in @chunk, with that component's size. */
ACCEL_API AccelMatrix gst_accel_video_get_plane (
    const AccelChunk *chunk, const GstVideoInfo *info, guint c);

/* The matrices between the code values of the first three components, or of gray, and R'G'B' from 0
 * to 1. The last column is an offset. */
ACCEL_API void gst_accel_video_get_matrices (
    const GstVideoInfo *info, float to_rgb[3][4], float from_rgb[3][4]);

/* The code value of each component for the color @argb. */
ACCEL_API void gst_accel_video_get_code_values (
    const GstVideoInfo *info, guint32 argb, double code_values[GST_VIDEO_MAX_COMPONENTS]);

/* The first bytes of a row of @plane whose pixels all have @code_values. */
ACCEL_API void gst_accel_video_get_fill (const GstVideoInfo *info, guint plane,
    const double code_values[GST_VIDEO_MAX_COMPONENTS], guint8 fill[GST_ACCEL_FILL_BYTES]);

/* Adds to @buffer, and returns, a copy of @meta with the coordinates of @region. */
ACCEL_API GstVideoRegionOfInterestMeta *gst_accel_buffer_add_region (
    GstBuffer *buffer, const GstVideoRegionOfInterestMeta *meta, const GstAccelRegion *region);

/* For an operation that exchanges the even and the odd rows of interlaced video: reverses the field
 * order in the caps of @output and, as its write_metas, in the buffer flags. */
ACCEL_API void gst_accel_output_info_swap_fields (GstAccelOutputInfo *output);

/* The buffer flags of @input that do not hold for @output: those of fields, if it becomes
 * progressive video. Arrays keep them, for video that is interlaced again. */
guint gst_accel_get_obsolete_flags (
    const GstAccelStreamInfo *input, const GstAccelStreamInfo *output);

G_END_DECLS
