/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-soapysrc
 * @title: soapysrc
 *
 * Receives IQ from any radio that SoapySDR has a module for, in the radio's native sample format.
 * It can be retuned while playing.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 soapysrc device=driver=rtlsdr center-frequency=100e6 rate=2.4e6 ! queue \
 *   ! gpufft output=db shift=true ! waterfall trace=true ! videoconvert ! autovideosink
 * ]|
 */
#include <math.h>

#include "gst/base/gstaccelsource.h"
#include "plugins/radio/elements.h"
#include "plugins/radio/receiver.h"
#include "plugins/radio/timestamps.h"

#define BUFFER_SECONDS 0.02
#define MAX_BUFFER_SAMPLES (1 << 22)
#define WARNING_INTERVAL_US G_USEC_PER_SEC

#define GST_TYPE_SOAPY_SRC (gst_soapy_src_get_type ())
G_DECLARE_FINAL_TYPE (GstSoapySrc, gst_soapy_src, GST, SOAPY_SRC, GstAccelSource)

struct _GstSoapySrc {
  GstAccelSource parent;
  char *device;
  guint channel;
  double timeout;
  ReceiverConfig config;
  gint stale, unlocked, is_paused; /* atomic; stale: a property was set */

  GMutex receiver_lock; /* a pause stops the receiver from outside the streaming thread */
  Receiver *receiver;
  GstAccelStreamInfo stream; /* as the radio reports it */
  GstClockTime start; /* the running time of sample 0, or GST_CLOCK_TIME_NONE before it */
  GstClockTime date; /* of sample 0, estimated at the last discontinuity or retune */
  guint64 index; /* of the next sample, counting lost ones */
  GError *pending_error;
  guint n_overflows;
  gint64 last_warning_time;
};

G_DEFINE_TYPE (GstSoapySrc, gst_soapy_src, GST_TYPE_ACCEL_SOURCE)
GST_ELEMENT_REGISTER_DEFINE (soapysrc, "soapysrc", GST_RANK_NONE, GST_TYPE_SOAPY_SRC);

static GstClockTime
get_next_pts (const GstSoapySrc *self)
{
  return self->start + gst_accel_frames_to_time ((gint64) self->index, self->stream.rate);
}

static gboolean
configure_receiver (GstSoapySrc *self, GError **error)
{
  GstAccelStreamInfo stream = self->stream;

  GST_OBJECT_LOCK (self);
  ReceiverConfig config = self->config;
  g_autofree char *antenna = g_strdup (config.antenna);
  g_autofree char *gains = g_strdup (config.gains);
  GST_OBJECT_UNLOCK (self);

  config.antenna = antenna;
  config.gains = gains;
  g_mutex_lock (&self->receiver_lock);
  gboolean ok = receiver_configure (self->receiver, &config, &stream, error);
  g_mutex_unlock (&self->receiver_lock);
  if (stream.rate != self->stream.rate && GST_CLOCK_TIME_IS_VALID (self->start)) {
    self->start = get_next_pts (self);
    self->index = 0;
  }
  if (stream.center_frequency != self->stream.center_frequency)
    self->date = GST_CLOCK_TIME_NONE;
  self->stream = stream;
  return ok;
}

static gboolean
gst_soapy_src_open (GstAccelSource *source, GstAccelStreamInfo *stream, GError **error)
{
  GstSoapySrc *self = GST_SOAPY_SRC (source);
  g_autofree char *device = NULL;
  guint channel = 0;

  g_object_get (self, "device", &device, "channel", &channel, NULL);
  g_atomic_int_set (&self->stale, FALSE);
  self->start = self->date = GST_CLOCK_TIME_NONE;
  self->index = self->n_overflows = self->last_warning_time = 0;
  self->receiver = receiver_open (device ? device : "", channel, error);
  if (!self->receiver || !configure_receiver (self, error))
    return FALSE;
  *stream = self->stream;
  return TRUE;
}

static void
gst_soapy_src_close (GstAccelSource *source)
{
  g_clear_pointer (&GST_SOAPY_SRC (source)->receiver, receiver_close);
  g_clear_error (&GST_SOAPY_SRC (source)->pending_error);
}

static gsize
get_buffer_frame_count (double rate)
{
  return (gsize) CLAMP (round (rate * BUFFER_SECONDS), 1, MAX_BUFFER_SAMPLES);
}

static gboolean
gst_soapy_src_query (GstBaseSrc *base, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return GST_BASE_SRC_CLASS (gst_soapy_src_parent_class)->query (base, query);
  GST_OBJECT_LOCK (base);
  double rate = GST_ACCEL_SOURCE (base)->stream.rate;
  GST_OBJECT_UNLOCK (base);
  if (rate > 0)
    gst_query_set_latency (query, TRUE,
        gst_accel_frames_to_time ((gint64) get_buffer_frame_count (rate), rate),
        GST_CLOCK_TIME_NONE);
  return rate > 0;
}

static gboolean
gst_soapy_src_unlock (GstBaseSrc *base)
{
  g_atomic_int_set (&GST_SOAPY_SRC (base)->unlocked, TRUE);
  return TRUE;
}

static gboolean
gst_soapy_src_unlock_stop (GstBaseSrc *base)
{
  g_atomic_int_set (&GST_SOAPY_SRC (base)->unlocked, FALSE);
  return TRUE;
}

/* Reads up to @capacity samples, and returns their count. @gap gets what precedes them. An error, a
 * pause or the next gap ends it early. */
static gsize
read_samples (GstSoapySrc *self, guint8 *data, gsize capacity, ReceiverGap *gap, GError **error)
{
  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->stream), n_read = 0;
  gint64 last_read_time = g_get_monotonic_time ();
  double timeout = 0;

  g_mutex_lock (&self->receiver_lock);
  while (n_read < capacity && !g_atomic_int_get (&self->unlocked) &&
      !g_atomic_int_get (&self->is_paused)) {
    gsize count = capacity - n_read;

    if (receiver_read (self->receiver, data + n_read * frame_size, &count, n_read ? NULL : gap,
            error) != RECEIVER_OK)
      break;
    n_read += count;
    last_read_time = count > 0 ? g_get_monotonic_time () : last_read_time;
    if (count == 0)
      g_object_get (self, "timeout", &timeout, NULL);
    if (timeout > 0 &&
        (double) (g_get_monotonic_time () - last_read_time) > timeout * G_USEC_PER_SEC) {
      ACCEL_SET_ERROR_ORIGIN ();
      g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
          "The radio sent no samples within timeout=%g s, and may have been unplugged", timeout);
      break;
    }
  }
  g_mutex_unlock (&self->receiver_lock);
  return n_read;
}

static void
warn_overflow (GstSoapySrc *self, guint64 n_lost, gboolean is_exact)
{
  gint64 now = g_get_monotonic_time ();

  self->n_overflows++;
  if (self->last_warning_time && now - self->last_warning_time < WARNING_INTERVAL_US)
    return;
  self->last_warning_time = now;
  GST_ELEMENT_WARNING (self, RESOURCE, READ,
      ("The radio overflowed (%u times so far), and %s%" G_GUINT64_FORMAT
       " samples were lost. Put a queue after soapysrc, or lower its rate.",
          self->n_overflows, is_exact ? "" : "about ", n_lost),
      (NULL));
}

/* Timestamps follow the sample count. The pipeline's clock gives the length of a gap that the
 * receiver could not count. */
static void
set_timestamps (GstSoapySrc *self, GstBuffer *buffer, gsize n_frames, const ReceiverGap *gap)
{
  double rate = self->stream.rate;
  GstClockTime now = gst_element_get_current_running_time (GST_ELEMENT (self));
  GstClockTime duration = gst_accel_frames_to_time ((gint64) n_frames, rate);
  GstClockTime capture_time = GST_CLOCK_TIME_IS_VALID (now) && now > duration ? now - duration : 0;

  if (!GST_CLOCK_TIME_IS_VALID (self->start)) {
    self->start = capture_time;
  } else if (gap->is_discont) {
    double estimate =
        round ((double) GST_CLOCK_DIFF (get_next_pts (self), capture_time) / GST_SECOND * rate);
    guint64 n_lost =
        gap->is_estimate ? (guint64) CLAMP (estimate, gap->is_overflow, 0x1p50) : gap->n_frames;

    if (gap->is_overflow)
      warn_overflow (self, n_lost, !gap->is_estimate);
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
    self->index += n_lost;
    self->date = GST_CLOCK_TIME_NONE;
  }
  set_buffer_timestamps (buffer, (GstClockTimeDiff) self->start, rate, self->index, n_frames);

  GstClockTime elapsed = GST_BUFFER_PTS (buffer) - self->start;
  if (!GST_CLOCK_TIME_IS_VALID (self->date))
    self->date = g_get_real_time () * GST_USECOND - duration - elapsed;
  set_buffer_date (buffer, self->date + elapsed);
  self->index += n_frames;
}

static GstFlowReturn
apply_properties (GstSoapySrc *self)
{
  g_autoptr (GError) error = NULL;

  gst_object_sync_values (
      GST_OBJECT (self), GST_CLOCK_TIME_IS_VALID (self->start) ? get_next_pts (self) : 0);
  if (g_atomic_int_compare_and_exchange (&self->stale, TRUE, FALSE) &&
      !configure_receiver (self, &error))
    gst_accel_warn_rejected_change (GST_ELEMENT (self), error);
  return gst_accel_source_update_caps (
      &self->parent, self->stream.rate, self->stream.center_frequency);
}

/* Samples that precede a failure are pushed first, and the next call posts the error. There is no
 * @result if a pause or a flush came before any sample. */
static GstFlowReturn
read_buffer (GstSoapySrc *self, GstBuffer **result)
{
  GstFlowReturn flow = self->pending_error ? GST_FLOW_OK : apply_properties (self);
  gsize n_frames = get_buffer_frame_count (self->stream.rate);
  g_autoptr (GstBuffer) buffer = NULL;
  ReceiverGap gap = { 0 };
  GstMapInfo map;

  if (flow == GST_FLOW_OK)
    flow = gst_accel_source_allocate (&self->parent, &n_frames, &buffer, &map);
  if (flow != GST_FLOW_OK)
    return flow;
  n_frames =
      read_samples (self, map.data, self->pending_error ? 0 : n_frames, &gap, &self->pending_error);
  gst_buffer_unmap (buffer, &map);
  if (n_frames == 0 && self->pending_error) {
    gst_accel_post_error (GST_ELEMENT (self), g_steal_pointer (&self->pending_error));
    return GST_ACCEL_FLOW_ERROR_POSTED;
  }
  if (n_frames == 0)
    return g_atomic_int_get (&self->unlocked) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
  gst_buffer_set_size (
      buffer, (gssize) (n_frames * gst_accel_stream_info_get_frame_size (&self->stream)));
  set_timestamps (self, buffer, n_frames, &gap);
  *result = g_steal_pointer (&buffer);
  return GST_FLOW_OK;
}

static GstFlowReturn
gst_soapy_src_create (GstPushSrc *base, GstBuffer **result)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (*result = NULL; flow == GST_FLOW_OK && !*result;)
    if ((flow = read_buffer (GST_SOAPY_SRC (base), result)) == GST_FLOW_OK && !*result)
      flow = gst_base_src_wait_playing (GST_BASE_SRC (base));
  return flow;
}

static GstStateChangeReturn
gst_soapy_src_change_state (GstElement *element, GstStateChange transition)
{
  GstSoapySrc *self = GST_SOAPY_SRC (element);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
    g_atomic_int_set (&self->is_paused, FALSE);

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_soapy_src_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED) {
    g_atomic_int_set (&self->is_paused, TRUE);
    g_mutex_lock (&self->receiver_lock);
    if (self->receiver)
      receiver_stop (self->receiver);
    g_mutex_unlock (&self->receiver_lock);
  }
  return result;
}

static void
gst_soapy_src_property_changed (GObject *object, GParamSpec *pspec)
{
  g_atomic_int_set (&GST_SOAPY_SRC (object)->stale, TRUE);
}

static void
gst_soapy_src_finalize (GObject *object)
{
  g_mutex_clear (&GST_SOAPY_SRC (object)->receiver_lock);
  G_OBJECT_CLASS (gst_soapy_src_parent_class)->finalize (object);
}

static void
gst_soapy_src_init (GstSoapySrc *self)
{
  g_mutex_init (&self->receiver_lock);
  gst_base_src_set_live (GST_BASE_SRC (self), TRUE);
}

static void
gst_soapy_src_class_init (GstSoapySrcClass *klass)
{
  GstAccelSourceClass *source_class = (GstAccelSourceClass *) klass;
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING, controllable = GST_ACCEL_PARAM_CONTROLLABLE;

#define AT(member) G_STRUCT_OFFSET (GstSoapySrc, member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_string ("device", "Device",
          "SoapySDR's arguments, such as driver=rtlsdr (none = the first radio)", NULL,
          GST_ACCEL_PARAM_READY),
        AT (device) },
    { g_param_spec_uint ("channel", "Channel", "The radio's receive channel", 0, G_MAXINT, 0,
          GST_ACCEL_PARAM_READY),
        AT (channel) },
    { g_param_spec_double ("center-frequency", "Center frequency", "In Hz (0 = unchanged)", 0, 1e15,
          0, controllable),
        AT (config.frequency) },
    { g_param_spec_double ("rate", "Rate", "Samples per second (0 = unchanged)", 0, 1e15, 0, flags),
        AT (config.rate) },
    { g_param_spec_double ("gain", "Gain", "In dB (-inf = automatic, if supported)", -INFINITY,
          1000, -INFINITY, controllable),
        AT (config.gain) },
    { g_param_spec_string ("gains", "Gains",
          "Values of the driver's gain elements, such as LNA=20,VGA=10; they override gain", NULL,
          flags),
        AT (config.gains) },
    { g_param_spec_double ("ppm", "Frequency error",
          "Of the radio's oscillator, in parts per million (positive = fast)", -1000, 1000, 0,
          flags),
        AT (config.ppm) },
    { g_param_spec_string ("antenna", "Antenna", "Its name (none = unchanged)", NULL, flags),
        AT (config.antenna) },
    { g_param_spec_double ("bandwidth", "Bandwidth", "Of the radio's filter, in Hz (0 = unchanged)",
          0, 1e15, 0, controllable),
        AT (config.bandwidth) },
    { g_param_spec_double ("timeout", "Timeout",
          "Seconds without samples before an error (0 = never)", 0, 1e9, 3, flags),
        AT (timeout) },
  };
  gst_accel_class_add_properties (
      G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), gst_soapy_src_property_changed);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "SoapySDR source",
      "Source/Hardware", "Receives IQ from a software-defined radio", GST_ACCEL_AUTHOR);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), NULL, GST_ACCEL_IQ_CAPS);

  GST_DEBUG_CATEGORY_INIT (source_class->debug, "soapysrc", 0, "SoapySDR source");
  G_OBJECT_CLASS (klass)->finalize = gst_soapy_src_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_soapy_src_change_state;
  source_class->open = gst_soapy_src_open;
  source_class->close = gst_soapy_src_close;
  GST_BASE_SRC_CLASS (klass)->query = gst_soapy_src_query;
  GST_BASE_SRC_CLASS (klass)->unlock = gst_soapy_src_unlock;
  GST_BASE_SRC_CLASS (klass)->unlock_stop = gst_soapy_src_unlock_stop;
  GST_PUSH_SRC_CLASS (klass)->create = gst_soapy_src_create;
}
