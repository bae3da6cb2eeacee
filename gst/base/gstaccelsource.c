/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelsource.h"

#define GET_CLASS(self) ((GstAccelSourceClass *) G_OBJECT_GET_CLASS (self))

G_DEFINE_ABSTRACT_TYPE (GstAccelSource, gst_accel_source, GST_TYPE_PUSH_SRC)

static void
set_stream (GstAccelSource *self, const GstAccelStreamInfo *stream)
{
  GST_OBJECT_LOCK (self);
  self->stream = *stream;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
gst_accel_source_stop (GstBaseSrc *base)
{
  set_stream (GST_ACCEL_SOURCE (base), &(GstAccelStreamInfo){ GST_ACCEL_MEDIA_NONE });
  GET_CLASS (base)->close (GST_ACCEL_SOURCE (base));
  return TRUE;
}

static gboolean
gst_accel_source_start (GstBaseSrc *base)
{
  GstAccelSource *self = GST_ACCEL_SOURCE (base);
  GstAccelStreamInfo stream;
  GError *error = NULL;

  if (!GET_CLASS (self)->open (self, &stream, &error)) {
    gst_accel_post_error (GST_ELEMENT (self), error);
    GET_CLASS (self)->close (self);
    return FALSE;
  }
  set_stream (self, &stream);
  return TRUE;
}

/* Drops the generic error that GstBaseSrc adds when start() has failed. */
static gboolean
gst_accel_source_post_message (GstElement *element, GstMessage *message)
{
  g_autoptr (GError) error = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  if (!g_error_matches (error, GST_CORE_ERROR, GST_CORE_ERROR_STATE_CHANGE))
    return GST_ELEMENT_CLASS (gst_accel_source_parent_class)->post_message (element, message);
  gst_message_unref (message);
  return TRUE;
}

static GstCaps *
gst_accel_source_get_caps (GstBaseSrc *base, GstCaps *filter)
{
  const GstAccelStreamInfo *stream = &GST_ACCEL_SOURCE (base)->stream;

  GST_OBJECT_LOCK (base);
  g_autoptr (GstCaps) caps = stream->media_type ? gst_accel_stream_info_to_caps (stream)
                                                : gst_pad_get_pad_template_caps (base->srcpad);
  GST_OBJECT_UNLOCK (base);
  return filter ? gst_caps_intersect_full (filter, caps, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer (&caps);
}

static gboolean
gst_accel_source_negotiate (GstBaseSrc *base)
{
  g_autoptr (GstCaps) caps = gst_accel_source_get_caps (base, NULL);

  GST_CAT_INFO_OBJECT (GET_CLASS (base)->debug, base, "Output caps: %" GST_PTR_FORMAT, caps);
  return gst_base_src_set_caps (base, caps);
}

GstFlowReturn
gst_accel_source_update_stream (GstAccelSource *self, const GstAccelStreamInfo *stream)
{
  GstBaseSrc *base = GST_BASE_SRC (self);

  if (!self->needs_caps && stream->rate == self->stream.rate &&
      gst_accel_stream_info_has_same_tuning (stream, &self->stream))
    return GST_FLOW_OK;
  set_stream (self, stream);
  self->needs_caps = !gst_accel_source_negotiate (base);
  if (!self->needs_caps)
    return GST_FLOW_OK;
  return GST_PAD_IS_FLUSHING (base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

GstFlowReturn
gst_accel_source_update_caps (GstAccelSource *self, double rate, double center_frequency)
{
  GstAccelStreamInfo stream = self->stream;

  stream.rate = rate;
  stream.center_frequency = center_frequency;
  return gst_accel_source_update_stream (self, &stream);
}

GstFlowReturn
gst_accel_source_allocate (
    GstAccelSource *self, gsize *n_frames, GstBuffer **buffer, GstMapInfo *map)
{
  gsize frame_size = gst_accel_stream_info_get_frame_size (&self->stream);
  gsize size = *n_frames * frame_size;

  if (!gst_accel_can_allocate (GST_ELEMENT (self), size))
    return GST_ACCEL_FLOW_ERROR_POSTED;

  GstFlowReturn flow = GST_BASE_SRC_GET_CLASS (self)->alloc (
      GST_BASE_SRC (self), GST_BUFFER_OFFSET_NONE, size, buffer);
  if (flow != GST_FLOW_OK)
    return flow;
  if (gst_buffer_get_size (*buffer) < frame_size)
    gst_buffer_replace_all_memory (*buffer, gst_allocator_alloc (NULL, size, NULL));
  *n_frames = MIN (*n_frames, gst_buffer_get_size (*buffer) / frame_size);
  gst_buffer_set_size (*buffer, (gssize) (*n_frames * frame_size));
  return gst_buffer_map (*buffer, map, GST_MAP_WRITE) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

/* do_seek() is too late to reject a seek: the stream has been flushed by then. */
static gboolean
gst_accel_source_event (GstBaseSrc *base, GstEvent *event)
{
  GstSeekFlags flags = 0;
  double rate = 1;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    gst_event_parse_seek (event, &rate, NULL, &flags, NULL, NULL, NULL, NULL);
  return rate > 0 && !(flags & GST_SEEK_FLAG_INSTANT_RATE_CHANGE) &&
      GST_BASE_SRC_CLASS (gst_accel_source_parent_class)->event (base, event);
}

static void
gst_accel_source_constructed (GObject *object)
{
  gst_accel_properties_reset (object);
  G_OBJECT_CLASS (gst_accel_source_parent_class)->constructed (object);
}

static void
gst_accel_source_finalize (GObject *object)
{
  gst_accel_properties_reset (object);
  G_OBJECT_CLASS (gst_accel_source_parent_class)->finalize (object);
}

static void
gst_accel_source_init (GstAccelSource *self)
{
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
}

static void
gst_accel_source_class_init (GstAccelSourceClass *klass)
{
  GstBaseSrcClass *src_class = GST_BASE_SRC_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = gst_accel_source_constructed;
  G_OBJECT_CLASS (klass)->finalize = gst_accel_source_finalize;
  GST_ELEMENT_CLASS (klass)->post_message = gst_accel_source_post_message;
  src_class->start = gst_accel_source_start;
  src_class->stop = gst_accel_source_stop;
  src_class->get_caps = gst_accel_source_get_caps;
  src_class->negotiate = gst_accel_source_negotiate;
  src_class->event = gst_accel_source_event;
}
