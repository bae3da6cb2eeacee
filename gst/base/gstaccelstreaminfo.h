/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One description for the four media types, and its conversion to and from caps. */
#pragma once

#include <gst/audio/audio.h>
#include <gst/video/video.h>

#include "gst/base/gstaccelenums.h"

G_BEGIN_DECLS

#define GST_ACCEL_CHANNEL_FREQUENCIES "channel-frequencies"

#define GST_ACCEL_AUDIO_CAPS \
  GST_AUDIO_CAPS_MAKE ("{ " GST_AUDIO_NE (F32) ", " GST_AUDIO_NE (S16) ", " GST_AUDIO_NE ( \
      S32) ", " GST_AUDIO_NE (S24) ", " GST_AUDIO_NE (F64) ", S8, U8 }") \
  ", layout = (string) { interleaved, non-interleaved }"
#define GST_ACCEL_F32_AUDIO_CAPS \
  GST_AUDIO_CAPS_MAKE (GST_AUDIO_NE (F32)) ", layout = (string) interleaved"
/* Doubles stay out of templates: a mistyped one is to be an error that says so, not a failed link.
 */
#define GST_ACCEL_IQ_CAPS "application/x-iq, format = (string) { CF32, CS16, CS8, CU8 }"
#define GST_ACCEL_ARRAY_CAPS \
  "application/x-array, format = (string) { F32, CF32, F64, S32, U32, S16, U16, S8, U8 }"
#define GST_ACCEL_VIDEO_CAPS \
  GST_VIDEO_CAPS_MAKE ( \
      "{ I420, YV12, NV12, NV21, Y42B, Y444, YUY2, UYVY, P010_10LE, RGBA, BGRA, " \
      "ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGB, BGR, GRAY8, GRAY16_LE, GRAY16_BE }")

/* Without DISCONT, a shorter jump in time is jitter. This is the default of GStreamer's audio
 * sinks. */
#define GST_ACCEL_JITTER_THRESHOLD (40 * GST_MSECOND)

/* In bytes, of one array or video frame. */
#define GST_ACCEL_MAX_FRAME_SIZE ((gsize) G_MAXINT32)

/* Element i of an axis of n is at start + i * step. If it wraps, as an unshifted spectrum does,
 * elements from (n + 1) / 2 on are n steps lower. */
typedef struct {
  GstAccelAxisUnit unit;
  double start, step;
  gboolean wraps;
} GstAccelAxis;

/* How a spectrum was made, so that it can be inverted. */
typedef struct {
  GstAccelMediaType origin; /* GST_ACCEL_MEDIA_NONE if the array is no spectrum, or no longer one */
  double rate; /* of the origin's samples; 0 if unknown */
  gint dimensions, size, hop, average, taps_per_bin;
  gint window; /* an AccelWindowShape */
  double kaiser_beta;
  gboolean shift;
  AccelFftNorm norm;
  AccelFftAverageMode average_mode;
} GstAccelSpectrum;

/* The channel-frequencies of caps. @array is borrowed, from the caps that the stream info was read
 * from or from whoever set it. A copy that outlives them can be compared, but neither converted to
 * caps nor asked for a frequency. */
typedef struct {
  const GValue *array; /* a GST_TYPE_ARRAY of doubles, in Hz */
  gint length; /* the array is ignored unless this is the channel count */
  guint64 hash;
} GstAccelFrequencies;

/* A stream is a sequence of frames: samples of every channel, video frames or arrays. */
typedef struct {
  GstAccelMediaType media_type;
  AccelFormat format; /* for video, of one component */
  gint channels, height, width; /* for video, 3 channels if RGB and else 1 */
  gboolean planar; /* audio */
  double rate; /* frames per second; 0 if unknown */

  /* IQ, and arrays made of it */
  double center_frequency; /* in Hz, of the first channel; changing it shifts every channel */
  GstAccelFrequencies frequencies;
  double bandwidth; /* in Hz, that each channel is limited to around its frequency; 0 if unknown */

  guint64 channel_mask; /* audio, and spectra of it */
  GstVideoInfo video; /* video, and spectra of it */

  /* Arrays */
  GstAccelAxis x, y;
  gint quantity; /* an AccelFftOutput, or GST_ACCEL_QUANTITY_NONE */
  AccelFftScaling scaling;
  GstAccelSpectrum spectrum;
} GstAccelStreamInfo;

/* A stream of one channel and one element, with nothing else known. */
ACCEL_API GstAccelStreamInfo gst_accel_stream_info_make (
    GstAccelMediaType media_type, AccelFormat format);

/* By the name alone; GST_ACCEL_MEDIA_NONE if it is not supported. */
ACCEL_API GstAccelMediaType gst_accel_media_type_from_structure (const GstStructure *structure);

/* Whether any structure of @caps has @media_type. */
ACCEL_API gboolean gst_accel_caps_has_media_type (
    const GstCaps *caps, GstAccelMediaType media_type);

/* @stream borrows the frequencies of @caps. The error names the field that is wrong, and how to
 * write it. */
ACCEL_API gboolean gst_accel_stream_info_from_caps (
    GstAccelStreamInfo *stream, const GstCaps *caps, GError **error);
ACCEL_API GstCaps *gst_accel_stream_info_to_caps (const GstAccelStreamInfo *stream);

/* In Hz. Without channel-frequencies, every channel is at the center frequency. */
ACCEL_API double gst_accel_stream_info_get_channel_frequency (
    const GstAccelStreamInfo *stream, gint channel);

/* Makes @stream borrow @array, a GST_TYPE_ARRAY of doubles, whose first value becomes the center
 * frequency. NULL leaves only the center frequency. */
ACCEL_API void gst_accel_stream_info_borrow_frequencies (
    GstAccelStreamInfo *stream, const GValue *array);

/* Appends @count @frequencies to @array, a GST_TYPE_ARRAY. */
ACCEL_API void gst_accel_array_append_frequencies (
    GValue *array, const double *frequencies, gint count);

/* Whether the two have the same caps. */
ACCEL_API gboolean gst_accel_stream_info_is_equal (
    const GstAccelStreamInfo *a, const GstAccelStreamInfo *b);

/* Whether the two have the same format, dimensions and rate, whatever else their caps say. */
ACCEL_API gboolean gst_accel_stream_info_has_same_shape (
    const GstAccelStreamInfo *a, const GstAccelStreamInfo *b);

/* Gives the writable @caps the fields of @from that a GstAccelStreamInfo does not hold. */
ACCEL_API void gst_accel_caps_copy_unknown_fields (GstCaps *caps, const GstCaps *from);

/* The fixed @caps as text for g_free(), without channel-frequencies, which can be long. */
ACCEL_API char *gst_accel_caps_to_message (const GstCaps *caps);

/* Finds the format that streams of @media_type call @name, in any letter case. */
ACCEL_API gboolean gst_accel_format_parse (
    GstAccelMediaType media_type, const char *name, AccelFormat *format, GError **error);

/* For video, with default strides. */
ACCEL_API gsize gst_accel_stream_info_get_frame_size (const GstAccelStreamInfo *stream);

/* The duration of @count frames at @rate per second, to the nearest nanosecond. */
ACCEL_API GstClockTimeDiff gst_accel_frames_to_time (gint64 count, double rate);

static inline gboolean
gst_accel_stream_info_has_channel_frequencies (const GstAccelStreamInfo *stream)
{
  return stream->frequencies.array && stream->frequencies.length == stream->channels;
}

/* Identifies the channels' frequencies, together with center_frequency. */
static inline guint64
gst_accel_stream_info_get_frequency_hash (const GstAccelStreamInfo *stream)
{
  return gst_accel_stream_info_has_channel_frequencies (stream) ? stream->frequencies.hash : 0;
}

/* Whether the channels of the two have the same frequencies and bandwidth. */
static inline gboolean
gst_accel_stream_info_has_same_tuning (const GstAccelStreamInfo *a, const GstAccelStreamInfo *b)
{
  return a->center_frequency == b->center_frequency && a->bandwidth == b->bandwidth &&
      gst_accel_stream_info_get_frequency_hash (a) == gst_accel_stream_info_get_frequency_hash (b);
}

/* Gives @stream the frequencies and the bandwidth of @from. */
static inline void
gst_accel_stream_info_copy_tuning (GstAccelStreamInfo *stream, const GstAccelStreamInfo *from)
{
  stream->center_frequency = from->center_frequency;
  stream->frequencies = from->frequencies;
  stream->bandwidth = from->bandwidth;
}

static inline gboolean
gst_accel_media_type_is_signal (GstAccelMediaType media_type)
{
  return media_type == GST_ACCEL_MEDIA_AUDIO || media_type == GST_ACCEL_MEDIA_IQ;
}

/* Whether values are in the other byte order than the host's, which only video's can be. */
static inline gboolean
gst_accel_stream_info_is_swapped (const GstAccelStreamInfo *stream)
{
  return stream->media_type == GST_ACCEL_MEDIA_VIDEO &&
      accel_format_info (stream->format)->bytes > 1 &&
      GST_VIDEO_FORMAT_INFO_IS_LE (stream->video.finfo) != (G_BYTE_ORDER == G_LITTLE_ENDIAN);
}

/* Bytes from a pixel to its component @c. GStreamer 1.22 gives 1 and not 2 for the V of P010. */
static inline guint
gst_accel_video_get_component_offset (const GstVideoFormatInfo *format, guint c)
{
  return format->depth[c] > 8 ? GST_ROUND_UP_2 (format->poffset[c]) : format->poffset[c];
}

static inline double
gst_accel_axis_get_value (const GstAccelAxis *axis, gint index, gint length)
{
  return axis->start +
      axis->step * (axis->wraps && index >= (length + 1) / 2 ? index - length : index);
}

G_END_DECLS
