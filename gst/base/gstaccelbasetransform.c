/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelbasetransform.h"

#include <math.h>

#include "gst/accel/gstaccelcontext.h"
#include "gst/base/gstaccelrunner.h"

typedef struct {
  GstAccelProcessor processor;
  GstAccelRunner runner;
  GstCaps *caps; /* of the sink pad */
  GstAccelStreamInfo info; /* the runner's is this, after any crop meta */
  GstSegment segment; /* of the sink pad */
  gboolean clips_input; /* the output's segment is longer, so downstream does not */
  GstBuffer *partial_frame;
} GstAccelBaseTransformPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstAccelBaseTransform, gst_accel_base_transform, GST_TYPE_BASE_TRANSFORM)

#define PRIV(self) \
  ((GstAccelBaseTransformPrivate *) gst_accel_base_transform_get_instance_private ( \
      (GstAccelBaseTransform *) (self)))
#define PARENT GST_BASE_TRANSFORM_CLASS (gst_accel_base_transform_parent_class)

void
gst_accel_base_transform_reconfigure (GstAccelBaseTransform *self)
{
  g_atomic_int_set (&PRIV (self)->processor.stale, TRUE);
}

GstClockTime
gst_accel_base_transform_get_reset_time (GstAccelBaseTransform *self)
{
  return PRIV (self)->runner.queue.start_time;
}

GstClockTime
gst_accel_base_transform_get_input_time (GstAccelBaseTransform *self)
{
  return gst_accel_runner_get_time (&PRIV (self)->runner, 0);
}

/* Follows control bindings, properties, downstream's requests, and the crop meta of @buffer. */
static GstFlowReturn
update_config (GstBaseTransform *base, GstBuffer **buffer)
{
  GstAccelBaseTransformPrivate *priv = PRIV (base);
  const GstAccelStreamInfo *info = &priv->info, *current = &priv->runner.info;
  GstAccelStreamInfo cropped;
  GError *error = NULL;

  if (g_atomic_pointer_get (&GST_OBJECT_CAST (base)->control_bindings) && base->have_segment) {
    GstClockTime time = gst_segment_to_stream_time (&base->segment, GST_FORMAT_TIME,
        priv->segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID (*buffer)
            ? GST_BUFFER_PTS (*buffer)
            : gst_accel_runner_get_time (&priv->runner, 0));

    if (GST_CLOCK_TIME_IS_VALID (time))
      gst_object_sync_values (GST_OBJECT_CAST (base), time);
  }
  if (!priv->caps)
    accel_fail (&error, ACCEL_ERROR_INVALID,
        "The input has no caps: put iqparse, a decoder or a caps filter before this element");
  else if (info->media_type == GST_ACCEL_MEDIA_VIDEO &&
      gst_accel_buffer_prepare_crop (buffer, info, &cropped, &error))
    info = &cropped;
  if (error) {
    gst_accel_post_error (GST_ELEMENT (base), error);
    return GST_FLOW_NOT_NEGOTIATED;
  }
  /* The pad's flag is read without its lock, which would cost small buffers too much. */
  if (info->width != current->width || info->height != current->height ||
      g_atomic_int_get (&priv->processor.stale) ||
      (g_atomic_int_get (&GST_OBJECT_FLAGS (base->srcpad)) & GST_PAD_FLAG_NEED_RECONFIGURE))
    return gst_accel_runner_configure (&priv->runner, info, priv->caps, &priv->segment);
  return priv->processor.config.op ? GST_FLOW_OK : GST_FLOW_NOT_NEGOTIATED;
}

static GstFlowReturn
gst_accel_base_transform_submit_input_buffer (
    GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstAccelBaseTransformPrivate *priv = PRIV (base);
  GstFlowReturn flow = update_config (base, &buffer);

  priv->runner.forces_discont = is_discont;
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return flow;
  }
  /* The parent skips late frames. Skipping samples would be audible. */
  if (priv->info.media_type == GST_ACCEL_MEDIA_VIDEO) {
    flow = PARENT->submit_input_buffer (base, is_discont, buffer);
    priv->runner.queue.discont |= flow == GST_BASE_TRANSFORM_FLOW_DROPPED;
    if (flow != GST_FLOW_OK)
      return flow;
    buffer = g_steal_pointer (&base->queued_buf);
  }

  gsize n_frames = gst_accel_buffer_align_frames (&buffer, &priv->partial_frame, &priv->info);
  if (priv->clips_input && GST_BUFFER_PTS_IS_VALID (buffer)) {
    double left = (double) GST_CLOCK_DIFF (GST_BUFFER_PTS (buffer), priv->segment.stop);

    n_frames = (gsize) CLAMP (round (left * priv->info.rate / GST_SECOND), 0, (double) n_frames);
  }
  return gst_accel_runner_submit (&priv->runner, buffer, n_frames, &priv->segment);
}

static GstFlowReturn
gst_accel_base_transform_generate_output (GstBaseTransform *base, GstBuffer **buffer)
{
  return gst_accel_runner_generate (&PRIV (base)->runner, buffer);
}

/* New output caps wait until the output reaches them, so the parent does not see this event. */
static gboolean
handle_caps (GstBaseTransform *base, GstCaps *caps)
{
  GstAccelBaseTransformPrivate *priv = PRIV (base);
  GstAccelStreamInfo info;
  GError *error = NULL;

  /* Upstream repeats an event that failed. */
  if (priv->caps && gst_caps_is_equal (caps, priv->caps) &&
      (priv->processor.config.op || !g_atomic_int_get (&priv->processor.stale)))
    return priv->processor.config.op != NULL;
  gst_caps_replace (&priv->caps, caps);
  if (!gst_accel_stream_info_from_caps (&info, caps, &error)) {
    /* The previous info no longer has the caps that it borrowed from. */
    gst_accel_stream_info_borrow_frequencies (&priv->info, NULL);
    gst_accel_runner_drain (&priv->runner, 0);
    gst_accel_processor_commit (&priv->processor);
    g_atomic_int_set (&priv->processor.stale, FALSE);
    gst_accel_post_error (GST_ELEMENT (base), error);
    return FALSE;
  }
  if (!gst_accel_stream_info_has_same_shape (&info, &priv->info))
    gst_clear_buffer (&priv->partial_frame);
  priv->info = info;
  gst_accel_runner_configure (&priv->runner, &info, caps, &priv->segment);
  return priv->processor.config.op != NULL;
}

static void
reset_stream (GstAccelBaseTransformPrivate *priv, const GstSegment *segment)
{
  priv->segment = *segment;
  priv->clips_input = FALSE;
  priv->runner.queue.discont = TRUE;
  gst_accel_runner_reset (
      &priv->runner, segment->format == GST_FORMAT_TIME ? segment->start : 0, FALSE);
  gst_clear_buffer (&priv->partial_frame);
}

static gint64
get_tail (const GstAccelBaseTransformPrivate *priv)
{
  return priv->processor.config.op && priv->segment.rate > 0 ? priv->processor.config.op->info.tail
                                                             : 0;
}

/* Returns the output's segment event: one in time, whose stop leaves room for the tail. */
static GstEvent *
handle_segment (GstAccelBaseTransformPrivate *priv, GstEvent *event)
{
  GstSegment segment;

  gst_event_copy_segment (event, &segment);
  if (!gst_accel_segment_continues (&segment, &priv->segment)) {
    gst_accel_runner_drain (&priv->runner, 0);
    reset_stream (priv, &segment);
  }
  priv->segment = segment;
  priv->clips_input = segment.format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID (segment.stop) &&
      !(segment.flags & GST_SEGMENT_FLAG_SEGMENT) && get_tail (priv) > 0;
  if (priv->clips_input)
    segment.stop += gst_accel_frames_to_time (get_tail (priv) + 1, priv->info.rate);
  return gst_accel_event_replace_segment (event, &segment);
}

/* Clips @event at the segment's stop, which leaves a heartbeat of one that starts after it. */
static gboolean
handle_gap (GstAccelBaseTransformPrivate *priv, GstEvent *event)
{
  GstClockTime time = 0, duration = 0, stop = priv->segment.stop;

  gst_event_parse_gap (event, &time, &duration);
  if (priv->segment.format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID (duration) &&
      time + duration > stop) {
    gst_event_unref (event);
    event = gst_event_new_gap (MIN (time, stop), stop - MIN (time, stop));
  }
  return gst_accel_runner_handle_gap (&priv->runner, event, &priv->segment) == GST_FLOW_OK;
}

static void
handle_eos (GstBaseTransform *base, GstEvent *eos)
{
  GstAccelBaseTransformPrivate *priv = PRIV (base);
  GstClockTime end = gst_accel_runner_get_time (&priv->runner, get_tail (priv));
  GstSegment segment = base->segment;

  gst_accel_warn_partial_frame (GST_ELEMENT (base), &priv->partial_frame);
  /* The tail has grown since the segment started. */
  if (priv->runner.is_running && get_tail (priv) > 0 && end > segment.stop) {
    segment.stop = end;
    PARENT->sink_event (base, gst_accel_event_replace_segment (gst_event_ref (eos), &segment));
  }
  gst_accel_runner_drain (&priv->runner, get_tail (priv));
  /* A stream that follows has its own timestamps, even in an equal segment. */
  reset_stream (priv, &priv->segment);
}

static gboolean
gst_accel_base_transform_sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstAccelBaseTransformPrivate *priv = PRIV (base);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS: {
      g_autoptr (GstEvent) owned = event;
      GstCaps *caps = NULL;

      gst_event_parse_caps (owned, &caps);
      return handle_caps (base, caps);
    }
    case GST_EVENT_GAP:
      return handle_gap (priv, event);
    case GST_EVENT_SEGMENT:
      event = handle_segment (priv, event);
      break;
    case GST_EVENT_EOS:
      handle_eos (base, event);
      break;
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_STREAM_START:
      gst_accel_runner_drain (&priv->runner, 0);
      priv->runner.queue.discont = TRUE;
      break;
    case GST_EVENT_FLUSH_STOP:
      reset_stream (priv, &(GstSegment){ .rate = 1 });
      break;
    default:
      break;
  }
  return PARENT->sink_event (base, event);
}

/* In the order of @first. A subset test is much cheaper than the copies of an intersection. */
static GstCaps *
intersect_caps (GstCaps *first, GstCaps *second)
{
  return gst_caps_is_subset (first, second)
      ? gst_caps_ref (first)
      : gst_caps_intersect_full (first, second, GST_CAPS_INTERSECT_FIRST);
}

static GstCaps *
gst_accel_base_transform_transform_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstAccelBaseTransformClass *klass = GST_ACCEL_BASE_TRANSFORM_GET_CLASS (base);
  GstAccelProcessor *processor = &PRIV (base)->processor;
  GstCaps *result =
      gst_pad_get_pad_template_caps (direction == GST_PAD_SINK ? base->srcpad : base->sinkpad);

  if (klass->transform_caps && !gst_caps_is_any (caps)) {
    g_autoptr (GBytes) properties = gst_accel_processor_get_properties (processor);
    g_autoptr (GstCaps) possible =
        klass->transform_caps (g_bytes_get_data (properties, NULL), direction, caps);

    gst_caps_take (&result, intersect_caps (possible, result));
  }
  if (filter)
    gst_caps_take (&result, intersect_caps (filter, result));
  GST_CAT_LOG_OBJECT (
      processor->debug, base, "Transformed %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, caps, result);
  return result;
}

/* The caps that the peer of @pad allows within the pad's template, or ANY if it allows all of that
 * without a preference. */
static GstCaps *
query_peer_constraints (GstPad *pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);
  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (pad, NULL);
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (pad);
  g_autoptr (GstCaps) peer_template = peer ? gst_pad_get_pad_template_caps (peer) : NULL;

  if (gst_caps_is_any (caps) || (caps == peer_template && gst_caps_is_subset (template, caps)))
    return gst_caps_ref (GST_CAPS_ANY);
  return intersect_caps (caps, template);
}

/* Caps that need no conversion come first. The parent gives the same answer, but its copies of our
 * long templates take as long as all the rest of starting an element. */
static gboolean
handle_caps_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  GstPad *other = direction == GST_PAD_SINK ? base->srcpad : base->sinkpad;
  g_autoptr (GstCaps) allowed = query_peer_constraints (other);
  GstCaps *filter = NULL;

  gst_query_parse_caps (query, &filter);

  g_autoptr (GstCaps) result = gst_caps_is_empty (allowed)
      ? gst_caps_ref (allowed)
      : gst_accel_base_transform_transform_caps (base, GST_PAD_DIRECTION (other), allowed, filter);
  if (!gst_caps_is_any (allowed))
    result = gst_caps_merge (intersect_caps (allowed, result), result);
  /* Among formats that need no conversion, the asking element's order counts: an encoder may list
   * its worst one first. */
  if (!gst_caps_is_any (allowed) && filter)
    gst_caps_take (&result, gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST));
  gst_query_set_caps_result (query, result);
  return TRUE;
}

/* The parent negotiates only if a reconfigure event arrives just after update_config(). */
static GstCaps *
gst_accel_base_transform_fixate_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *possible)
{
  GstAccelProcessor *processor = &PRIV (base)->processor;

  gst_caps_unref (possible);
  gst_accel_output_allocator_reset (&processor->allocator);
  g_atomic_int_set (&processor->stale, TRUE);
  return gst_caps_ref (processor->config.caps);
}

/* Anything within the template is accepted, so that create_op can say what is wrong with it. */
static gboolean
gst_accel_base_transform_accept_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps)
{
  g_autoptr (GstCaps) template =
      gst_pad_get_pad_template_caps (direction == GST_PAD_SINK ? base->sinkpad : base->srcpad);

  return gst_caps_is_subset (caps, template);
}

static gboolean
gst_accel_base_transform_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  GstAccelProcessor *processor = &PRIV (base)->processor;
  const GstAccelConfig *config = &processor->config;

  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS)
    return handle_caps_query (base, direction, query);
  if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION) {
    /* Buffers that are passed on untouched must suit downstream, strides and all. */
    if (config->op && config->output.is_zero_copy &&
        gst_accel_stream_info_is_equal (&PRIV (base)->info, &config->output.stream))
      return gst_pad_peer_query (base->srcpad, query);
    return gst_accel_device_selector_propose (&processor->selector, query);
  }
  /* The parent's own position misses the buffers that a drain pushes. */
  if (GST_QUERY_TYPE (query) == GST_QUERY_POSITION && direction == GST_PAD_SRC)
    return gst_pad_peer_query (base->sinkpad, query);
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY) {
    GST_OBJECT_LOCK (base);
    GstClockTime latency = processor->latency;
    GST_OBJECT_UNLOCK (base);
    return gst_accel_handle_latency_query (base->sinkpad, query, latency);
  }
  return gst_accel_context_answer (GST_ELEMENT (base), query) ||
      PARENT->query (base, direction, query);
}

static gboolean
set_started (GstBaseTransform *base, gboolean started)
{
  GstAccelBaseTransformPrivate *priv = PRIV (base);

  priv->info = priv->runner.info = (GstAccelStreamInfo){ 0 };
  reset_stream (priv, &(GstSegment){ .rate = 1 });
  gst_clear_caps (&priv->caps);
  return gst_accel_processor_set_started (&priv->processor, started);
}

static gboolean
gst_accel_base_transform_start (GstBaseTransform *base)
{
  return set_started (base, TRUE);
}

static gboolean
gst_accel_base_transform_stop (GstBaseTransform *base)
{
  return set_started (base, FALSE);
}

static void
gst_accel_base_transform_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  gst_accel_device_selector_set_property (&PRIV (object)->processor.selector, id, value, pspec);
}

static void
gst_accel_base_transform_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  gst_accel_device_selector_get_property (&PRIV (object)->processor.selector, id, value);
}

static void
gst_accel_base_transform_notify (GObject *object, GParamSpec *pspec)
{
  gst_accel_base_transform_reconfigure ((GstAccelBaseTransform *) object);
}

static void
gst_accel_base_transform_constructed (GObject *object)
{
  GstAccelBaseTransformPrivate *priv = PRIV (object);
  GstBaseTransform *base = GST_BASE_TRANSFORM (object);

  G_OBJECT_CLASS (gst_accel_base_transform_parent_class)->constructed (object);
  gst_accel_processor_init (&priv->processor, GST_ELEMENT (object), base->srcpad);
  gst_accel_runner_init (&priv->runner, &priv->processor, base->sinkpad);
}

static void
gst_accel_base_transform_finalize (GObject *object)
{
  gst_accel_runner_clear (&PRIV (object)->runner);
  gst_accel_processor_clear (&PRIV (object)->processor);
  G_OBJECT_CLASS (gst_accel_base_transform_parent_class)->finalize (object);
}

static void
gst_accel_base_transform_init (GstAccelBaseTransform *self)
{
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
  /* This only keeps the parent from querying for memory: that depends on the device, which the
   * first buffer decides. */
  gst_base_transform_set_in_place (GST_BASE_TRANSFORM (self), TRUE);
}

static void
gst_accel_base_transform_class_init (GstAccelBaseTransformClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_accel_base_transform_set_property;
  object_class->get_property = gst_accel_base_transform_get_property;
  object_class->notify = gst_accel_base_transform_notify;
  object_class->constructed = gst_accel_base_transform_constructed;
  object_class->finalize = gst_accel_base_transform_finalize;
  transform_class->start = gst_accel_base_transform_start;
  transform_class->stop = gst_accel_base_transform_stop;
  transform_class->transform_caps = gst_accel_base_transform_transform_caps;
  transform_class->fixate_caps = gst_accel_base_transform_fixate_caps;
  transform_class->accept_caps = gst_accel_base_transform_accept_caps;
  transform_class->query = gst_accel_base_transform_query;
  transform_class->sink_event = gst_accel_base_transform_sink_event;
  transform_class->submit_input_buffer = gst_accel_base_transform_submit_input_buffer;
  transform_class->generate_output = gst_accel_base_transform_generate_output;

  gst_accel_device_selector_install (object_class);
  gst_type_mark_as_plugin_api (GST_TYPE_ACCEL_BASE_TRANSFORM, 0);
}
