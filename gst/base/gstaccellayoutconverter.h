/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts the values of one stream to the format and memory layout of another.
 *
 * Complex channels correspond to twice as many real ones, I first; real channels can also become as
 * many complex ones. The channels of video are its components: chroma is replicated when it is read
 * and subsampled when it is written. A single channel is gray or luma.
 */
#pragma once

#include "gst/base/gstaccelmappedbuffer.h"

G_BEGIN_DECLS

typedef struct GstAccelLayoutConverter GstAccelLayoutConverter;

/* Fails if @from cannot be converted to @to. The caller matches sizes and rates. */
ACCEL_API gboolean gst_accel_layout_converter_check (
    const GstAccelStreamInfo *from, const GstAccelStreamInfo *to, GError **error);

/* @client must outlive the converter. */
ACCEL_API GstAccelLayoutConverter *gst_accel_layout_converter_new (AccelClient *client,
    const GstAccelStreamInfo *from, const GstAccelStreamInfo *to, GError **error);
ACCEL_API void gst_accel_layout_converter_free (GstAccelLayoutConverter *self);

/* Whether the bytes of @from, with default strides, already are those of @to. */
ACCEL_API gboolean gst_accel_layout_is_zero_copy (
    const GstAccelStreamInfo *from, const GstAccelStreamInfo *to);

/* Converts @n_frames of @n_values in each channel: height * width, or fewer if one side is audio or
 * IQ. Only the planes and strides of the chunks are used. */
ACCEL_API gboolean gst_accel_layout_converter_run (GstAccelLayoutConverter *self,
    const AccelChunk *from, const AccelChunk *to, gsize n_frames, gsize n_values, GError **error);

/* The packed layout of a stream has the host's byte order and no padding. Audio is interleaved, the
 * planes of a video frame are consecutive, and a complex sample is two values. */
ACCEL_API gsize gst_accel_layout_count_packed_values (const GstAccelStreamInfo *stream);

/* Converts @stream to its packed layout in @format or, with @is_output, from it. A floating-point
 * @format holds the normalized values, and an integer one the raw values. */
ACCEL_API GstAccelLayoutConverter *gst_accel_layout_converter_new_packed (
    AccelClient *client, const GstAccelStreamInfo *stream, AccelFormat format, gboolean is_output);

/* Sets @span to the packed frames of @chunk until the next call: its own memory if that is packed.
 * A repeated frame is replicated, and missing audio or IQ is silence. */
ACCEL_API gboolean gst_accel_layout_converter_map_packed (
    GstAccelLayoutConverter *self, const AccelChunk *chunk, AccelSpan *span, GError **error);

/* For an output, after its span is written: completes @chunk. */
ACCEL_API gboolean gst_accel_layout_converter_unpack (
    GstAccelLayoutConverter *self, const AccelChunk *chunk, GError **error);

G_END_DECLS
