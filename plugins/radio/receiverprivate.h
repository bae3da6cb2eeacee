/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What receiver.c, which streams, shares with receiverconfig.c, which applies the settings. */
#pragma once

#include <SoapySDR/Device.h>

#include "plugins/radio/receiver.h"

#define RX(self) (self)->device, SOAPY_SDR_RX, (self)->channel

struct Receiver {
  SoapySDRDevice *device;
  gsize channel;
  gboolean is_rtl_sdr;
  AccelFormat driver_format, format;
  guint shift; /* scales samples of fewer than 16 bits to full scale */

  ReceiverConfig config; /* as last requested */
  char *gains; /* the last valid ones */
  double rate, frequency; /* in use, in Hz */
  double target_frequency; /* the last that was accepted, in Hz */
  double tuning_error; /* the relative error of the oscillator that the driver does not correct */

  SoapySDRStream *stream; /* active, or NULL */
  gsize mtu; /* in frames */
  ReceiverGap gap; /* before the next sample */
  GByteArray *held; /* samples whose timestamp revealed that gap */
  gboolean ignores_time;
  GstClockTimeDiff next_time; /* on the radio's clock, or GST_CLOCK_STIME_NONE */
  gint64 idle_us; /* the minimum duration of the last read, if it gave no samples */

  /* After a retune, the driver's queue is discarded and then the transfer that was in progress. */
  gint64 queue_deadline; /* monotonic time; 0 once the queue is empty */
  gsize n_stale; /* the most frames that remain of that transfer */
};

/* Sets @error to the message and the driver's last error. Returns FALSE. */
gboolean receiver_set_error (GError **error, GstResourceError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

#define FAIL(...) (ACCEL_SET_ERROR_ORIGIN (), receiver_set_error (__VA_ARGS__))

/* Makes the next reads discard what a driver with long transfers has captured until now. */
void receiver_discard_captured (Receiver *self);
