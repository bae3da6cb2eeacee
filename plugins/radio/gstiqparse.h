/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state and functions that iqparse's pull and push modes share. */
#pragma once

#include "gst/base/gstaccelelement.h"
#include "gst/base/gstaccelmappedbuffer.h"
#include "plugins/radio/outagedetector.h"

GST_DEBUG_CATEGORY_EXTERN (gst_iq_parse_debug);
#define GST_CAT_DEFAULT gst_iq_parse_debug

#define GST_TYPE_IQ_PARSE (gst_iq_parse_get_type ())
G_DECLARE_FINAL_TYPE (GstIqParse, gst_iq_parse, GST, IQ_PARSE, GstElement)

struct _GstIqParse {
  GstElement parent;
  GstPad *sinkpad, *srcpad;

  char *format;
  double rate, center_frequency, gap_threshold;
  guint channels, blocksize;
  gint stale; /* atomic: a property was set */
  char *rejection; /* the message about the invalid properties, which is posted once */

  /* Written under the object lock. */
  GstAccelStreamInfo stream; /* GST_ACCEL_MEDIA_NONE before the first valid properties */
  guint64 position; /* the index of the next output sample */
  GstClockTimeDiff origin; /* the time of sample 0, which a change of rate moves */

  GstClockTimeDiff max_delay; /* gap-threshold, in nanoseconds */
  GstSegment input_segment, segment;
  guint32 seqnum; /* of the seek that began the segment */
  gboolean needs_caps, needs_segment, is_segment_start, discont;
  guint64 next_offset; /* of the next input byte, or GST_BUFFER_OFFSET_NONE */
  GstClockTime next_pts; /* the end of the last input buffer, if it had a duration */
  GstBuffer *partial_frame;
  gsize bytes_to_skip; /* the remainder of a sample whose start was lost */
  OutageDetector outage;
  gboolean has_timer;
  GstAllocator *allocator;
};

/* Returns whether the stream is valid. Invalid properties are an error at the start, and later a
 * warning. */
gboolean gst_iq_parse_apply_properties (GstIqParse *self);

/* Applies the properties at the current position, and sends pending caps and segment events. */
GstFlowReturn gst_iq_parse_negotiate_output (GstIqParse *self);

GstFlowReturn gst_iq_parse_push_bytes (GstIqParse *self, GstBuffer *buffer);

/* Converts between bytes, samples (the default format) and time. A time gives the first sample that
 * is not before it, and -1 stays -1. */
gboolean gst_iq_parse_convert_value (
    GstIqParse *self, GstFormat from, gint64 value, GstFormat to, gint64 *result);

GstClockTime gst_iq_parse_get_sample_time (const GstIqParse *self, guint64 index);
guint64 gst_iq_parse_get_sample_index (const GstIqParse *self, GstClockTime time);
void gst_iq_parse_set_position (GstIqParse *self, guint64 position);

/* Advances over @size lost bytes, to the start of the next complete sample. */
void gst_iq_parse_skip_bytes (GstIqParse *self, guint64 size);

void gst_iq_parse_start_segment (GstIqParse *self, const GstSegment *segment, guint32 seqnum);

/* Push mode, in gstiqparsepush.c. */
GstFlowReturn gst_iq_parse_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer);
gboolean gst_iq_parse_sink_event (GstPad *pad, GstObject *parent, GstEvent *event);
