/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Timestamps, offsets and dates of sample buffers. */
#pragma once

#include "gst/base/gstaccelstreaminfo.h"

/* Without DISCONT, a smaller timestamp jump is jitter. This is GstAudioStreamAlign's threshold. */
#define JITTER_THRESHOLD_SECONDS ((double) GST_ACCEL_JITTER_THRESHOLD / GST_SECOND)

/* Sets the timestamps and offsets of @n_frames from sample @index, where sample 0 is at @start. */
void set_buffer_timestamps (
    GstBuffer *buffer, GstClockTimeDiff start, double rate, guint64 index, gsize n_frames);

/* The acquisition time of the first sample, in nanoseconds since 1970, as a timestamp/x-unix
 * reference timestamp. It is GST_CLOCK_TIME_NONE if there is none. */
void set_buffer_date (GstBuffer *buffer, GstClockTime date);
GstClockTime get_buffer_date (GstBuffer *buffer);

/* The index of the first sample that is not before @time. */
guint64 time_to_sample_index (GstClockTimeDiff time, double rate);
