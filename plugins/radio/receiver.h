/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One receive channel of a SoapySDR radio. It is used by one thread at a time. */
#pragma once

#include "gst/base/gstaccelstreaminfo.h"

typedef struct {
  double frequency, rate, bandwidth; /* in Hz; 0 leaves each unchanged */
  double ppm; /* the error of the reference oscillator; positive if it is fast */
  double gain; /* in dB; -INFINITY is automatic, unless there are @gains */
  char *gains; /* "NAME=VALUE,...", applied after @gain; or NULL */
  char *antenna; /* NULL leaves it unchanged */
} ReceiverConfig;

/* The samples that are missing before a read. All zeros if there are none. */
typedef struct {
  gboolean is_discont;
  gboolean is_overflow; /* and not only a restart or a retune */
  gboolean is_estimate; /* the count is unknown, so the caller must estimate it */
  guint64 n_frames;
} ReceiverGap;

typedef enum {
  RECEIVER_OK,
  RECEIVER_GAP, /* nothing was read, because the next samples follow a gap */
  RECEIVER_ERROR,
} ReceiverStatus;

typedef struct Receiver Receiver;

Receiver *receiver_open (const char *arguments, guint channel, GError **error);
void receiver_close (Receiver *self);

/* Sets each value that differs from the previous @config, so a rejected one is not retried. @stream
 * gets what the radio is using, also after a failure. A change of rate stops the stream. */
gboolean receiver_configure (
    Receiver *self, const ReceiverConfig *config, GstAccelStreamInfo *stream, GError **error);

/* Reads up to @n_frames with a short timeout, and updates that count. If it is not 0, @gap gets
 * what precedes them. With a NULL @gap, it reads only samples that continue the previous ones. It
 * starts the stream if necessary. */
ReceiverStatus receiver_read (
    Receiver *self, gpointer data, gsize *n_frames, ReceiverGap *gap, GError **error);

/* Closes the stream and discards the driver's buffers, until the next read. */
void receiver_stop (Receiver *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Receiver, receiver_close)
