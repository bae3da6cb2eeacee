/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens a radio and reads its stream. */
#include <math.h>

#include "plugins/radio/receiverprivate.h"

#define READ_TIMEOUT_US 50000
#define MIN_IDLE_US 100
/* The queue of a driver that ignores a timeout of 0 never appears to be empty. */
#define MAX_QUEUE_DISCARD_US 250000
/* Drivers with a larger MTU hold samples for tens of milliseconds. */
#define MAX_SHORT_TRANSFER_FRAMES 16384

gboolean
receiver_set_error (GError **error, GstResourceError code, const char *format, ...)
{
  g_autofree char *cause = g_utf8_make_valid (SoapySDRDevice_lastError (), -1);
  va_list args;

  va_start (args, format);
  g_autofree char *message = g_strdup_vprintf (format, args);
  va_end (args);
  g_set_error (error, GST_RESOURCE_ERROR, code, "%s%s%s", message, *cause ? ": " : "", cause);
  return FALSE;
}

/* Packed formats, such as CS12, are unpacked to CS16 by the driver. */
static void
select_format (Receiver *self)
{
  double full_scale = 0;
  gsize count = 0;
  char *native = SoapySDRDevice_getNativeStreamFormat (RX (self), &full_scale);
  char **formats = SoapySDRDevice_getStreamFormats (RX (self), &count);
  gboolean packed = native && (g_str_equal (native, "CS12") || g_str_equal (native, "CU12"));

  self->format = ACCEL_FORMAT_CF32;
  for (gsize i = 0; native && i < count; i++)
    if (g_str_equal (formats[i], packed ? "CS16" : native))
      gst_accel_format_parse (GST_ACCEL_MEDIA_IQ, formats[i], &self->format, NULL);
  while (!packed && self->format == ACCEL_FORMAT_CS16 && full_scale >= 128 &&
      ldexp (full_scale, (int) self->shift + 1) <= 32768)
    self->shift++;
  /* RTL-SDR's CS8 is the converter's byte minus 128, but those bytes are centered near 127.4. */
  self->driver_format = self->format;
  if (self->is_rtl_sdr && self->format == ACCEL_FORMAT_CS8)
    self->format = ACCEL_FORMAT_CU8;
  SoapySDRStrings_clear (&formats, count);
  SoapySDR_free (native);
}

Receiver *
receiver_open (const char *arguments, guint channel, GError **error)
{
  g_autoptr (Receiver) self = g_new0 (Receiver, 1);

  self->channel = channel;
  self->config.gain = NAN;
  self->held = g_byte_array_new ();
  self->device = SoapySDRDevice_makeStrArgs (arguments);
  if (!self->device) {
    FAIL (error, GST_RESOURCE_ERROR_NOT_FOUND,
        "Cannot open device=\"%s\": check that the radio is connected and that its SoapySDR module "
        "is installed",
        arguments);
    return NULL;
  }

  gsize channels = SoapySDRDevice_getNumChannels (self->device, SOAPY_SDR_RX);
  if (channel >= channels) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid channel=%u: the radio has %" G_GSIZE_FORMAT " receive channels", channel,
        channels);
    return NULL;
  }

  char *driver = SoapySDRDevice_getDriverKey (self->device);
  self->is_rtl_sdr = driver && g_ascii_strcasecmp (driver, "rtlsdr") == 0;
  SoapySDR_free (driver);
  select_format (self);
  return g_steal_pointer (&self);
}

/* Deactivating is not enough: SDRplay's driver continues to stream until the stream is closed. */
void
receiver_stop (Receiver *self)
{
  if (!self->stream)
    return;
  SoapySDRDevice_deactivateStream (self->device, self->stream, 0, 0);
  SoapySDRDevice_closeStream (self->device, g_steal_pointer (&self->stream));
  g_byte_array_set_size (self->held, 0);
  self->gap = (ReceiverGap){ .is_discont = TRUE, .is_estimate = TRUE };
}

void
receiver_close (Receiver *self)
{
  receiver_stop (self);
  if (self->device)
    SoapySDRDevice_unmake (self->device);
  g_byte_array_unref (self->held);
  g_free (self->config.antenna);
  g_free (self->config.gains);
  g_free (self->gains);
  g_free (self);
}

static gboolean
start_stream (Receiver *self, GError **error)
{
  self->stream = SoapySDRDevice_setupStream (self->device, SOAPY_SDR_RX,
      accel_format_info (self->driver_format)->name, &self->channel, 1, NULL);
  if (!self->stream || SoapySDRDevice_activateStream (self->device, self->stream, 0, 0, 0) != 0) {
    FAIL (error, GST_RESOURCE_ERROR_OPEN_READ, "Cannot start the radio's stream");
    receiver_stop (self);
    return FALSE;
  }
  self->mtu = SoapySDRDevice_getStreamMTU (self->device, self->stream);
  /* RTL-SDR's timestamps count the bytes of its transfers as samples, so each would be a jump. */
  self->ignores_time = self->is_rtl_sdr;
  self->next_time = GST_CLOCK_STIME_NONE;
  self->queue_deadline = 0;
  self->n_stale = 0;
  return TRUE;
}

void
receiver_discard_captured (Receiver *self)
{
  if (!self->stream || self->mtu <= MAX_SHORT_TRANSFER_FRAMES)
    return;
  self->queue_deadline = g_get_monotonic_time () + MAX_QUEUE_DISCARD_US;
  self->n_stale = self->mtu;
  self->gap.is_discont = TRUE;
  self->gap.n_frames += self->held->len / accel_format_info (self->format)->bytes;
  g_byte_array_set_size (self->held, 0);
}

/* A stopped Airspy returns 0 at once. The wait starts short, because a working driver may too. */
static void
wait_if_idle (Receiver *self, gboolean is_idle, gint64 start_time)
{
  self->idle_us = is_idle ? CLAMP (2 * self->idle_us, MIN_IDLE_US, READ_TIMEOUT_US) : 0;

  gint64 remaining = start_time + self->idle_us - g_get_monotonic_time ();
  if (remaining > 0)
    g_usleep (remaining);
}

/* Adds a jump in the timestamps to the gap: LimeSDR shows an overflow in no other way. */
static void
check_time (Receiver *self, GstClockTimeDiff time, gsize n_frames)
{
  if (GST_CLOCK_STIME_IS_VALID (time) && GST_CLOCK_STIME_IS_VALID (self->next_time)) {
    double jump = round ((double) (time - self->next_time) / GST_SECOND * self->rate);

    /* A clock that steps backward does not count samples. */
    self->ignores_time = jump < 0;
    if (jump > 0)
      self->gap = (ReceiverGap){ TRUE, TRUE, FALSE, self->gap.n_frames + (guint64) jump };
  }
  self->next_time = GST_CLOCK_STIME_IS_VALID (time) && !self->ignores_time
      ? time + gst_accel_frames_to_time ((gint64) n_frames, self->rate)
      : GST_CLOCK_STIME_NONE;
}

static void
convert_samples (const Receiver *self, gpointer data, gsize n_frames)
{
  gint16 *words = data;
  guint8 *bytes = data;
  gint scale = 1 << self->shift;

  if (self->format != self->driver_format)
    for (gsize i = 0; i < 2 * n_frames; i++)
      bytes[i] ^= 0x80;
  for (gsize i = 0; scale > 1 && i < 2 * n_frames; i++)
    words[i] = (gint16) CLAMP (words[i] * scale, G_MININT16, G_MAXINT16);
}

/* Reads once, and updates the gap before the samples. Returns the count of those that are not
 * stale, or -1. @overflowed says that samples were lost after them. */
static gssize
read_stream (Receiver *self, gpointer data, gsize capacity, gboolean *overflowed, GError **error)
{
  gint64 start_time = g_get_monotonic_time ();
  gboolean is_queued = start_time < self->queue_deadline;
  long long nanoseconds = 0;
  int flags = 0;

  /* A read has one timestamp, which cannot show a loss between its packets. */
  if (GST_CLOCK_STIME_IS_VALID (self->next_time) && self->mtu > 0)
    capacity = MIN (capacity, self->mtu);

  int result = SoapySDRDevice_readStream (self->device, self->stream, &data, capacity, &flags,
      &nanoseconds, is_queued ? 0 : READ_TIMEOUT_US);
  gsize count = CLAMP (result, 0, (gssize) capacity);
  *overflowed = result == SOAPY_SDR_OVERFLOW || result == SOAPY_SDR_CORRUPTION ||
      (result >= 0 && flags & SOAPY_SDR_END_ABRUPT);
  if (result < 0 && result != SOAPY_SDR_TIMEOUT && !*overflowed) {
    FAIL (error, GST_RESOURCE_ERROR_READ, "The radio failed with %s, and may have been unplugged",
        SoapySDR_errToStr (result));
    return -1;
  }
  wait_if_idle (self, count == 0, start_time);
  if (count == 0 && !*overflowed)
    self->queue_deadline = 0;
  if (count == 0)
    return 0;

  check_time (self,
      flags & SOAPY_SDR_HAS_TIME && !self->ignores_time ? nanoseconds : GST_CLOCK_STIME_NONE,
      count);
  if (self->n_stale == 0) {
    convert_samples (self, data, count);
    return (gssize) count;
  }

  gboolean ends_transfer = count < capacity && !(flags & SOAPY_SDR_MORE_FRAGMENTS);
  if (!is_queued)
    self->n_stale -= ends_transfer ? self->n_stale : MIN (count, self->n_stale);
  self->gap.n_frames += count;
  return 0;
}

ReceiverStatus
receiver_read (Receiver *self, gpointer data, gsize *n_frames, ReceiverGap *gap, GError **error)
{
  gsize frame_size = accel_format_info (self->format)->bytes, capacity = *n_frames;
  gssize count = (gssize) MIN (capacity, self->held->len / frame_size);
  gboolean overflowed = FALSE;

  *n_frames = 0;
  if (self->gap.is_discont && !gap)
    return RECEIVER_GAP;
  if (!self->stream && !start_stream (self, error))
    return RECEIVER_ERROR;
  if (count > 0) {
    memcpy (data, self->held->data, count * frame_size);
    g_byte_array_remove_range (self->held, 0, count * frame_size);
  } else if ((count = read_stream (self, data, capacity, &overflowed, error)) < 0) {
    return RECEIVER_ERROR;
  }

  if (self->gap.is_discont && !gap) {
    g_byte_array_append (self->held, data, count * frame_size);
  } else if (count > 0) {
    *n_frames = count;
    if (gap)
      *gap = self->gap;
    self->gap = (ReceiverGap){ 0 };
  }
  if (overflowed)
    self->gap = (ReceiverGap){ TRUE, TRUE, TRUE, self->gap.n_frames };
  return RECEIVER_OK;
}
