/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelaggregator.h"

#include <string.h>

#include "gst/accel/gstaccelcontext.h"
#include "gst/base/gstaccelmerger.h"

#define PROP_QOS 100 /* above the device selector's */

typedef GstAccelMerger GstAccelAggregatorPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstAccelAggregator, gst_accel_aggregator, GST_TYPE_AGGREGATOR)

#define PRIV(self) \
  ((GstAccelAggregatorPrivate *) gst_accel_aggregator_get_instance_private ( \
      (GstAccelAggregator *) (self)))
#define CLASS(self) GST_ACCEL_AGGREGATOR_GET_CLASS (self)
#define PARENT GST_AGGREGATOR_CLASS (gst_accel_aggregator_parent_class)

void
gst_accel_aggregator_set_output_rate (const GstAccelOpRequest *request, GstAccelStreamInfo *output)
{
  const GstAccelStreamInfo *fastest = request->inputs;

  for (guint i = 1; i < request->n_inputs; i++)
    fastest = request->inputs[i].rate > fastest->rate ? &request->inputs[i] : fastest;
  output->rate = fastest->rate;
  if (output->media_type != GST_ACCEL_MEDIA_VIDEO)
    return;
  output->video.fps_n = fastest->video.fps_n;
  output->video.fps_d = fastest->video.fps_d;
  if (fastest->media_type != GST_ACCEL_MEDIA_VIDEO)
    gst_util_double_to_fraction (
        MIN (output->rate, G_MAXINT), &output->video.fps_n, &output->video.fps_d);
}

/* Takes over @error. Every input may run into the same one, so only the first is posted. */
static void
post_error (GstAccelAggregatorPrivate *priv, GError *error)
{
  if (priv->has_failed)
    g_error_free (error);
  else
    gst_accel_post_error (GST_ELEMENT (priv->base), error);
  priv->has_failed = TRUE;
}

static GstFlowReturn
gst_accel_aggregator_aggregate (GstAggregator *base, gboolean timeout)
{
  GstAccelAggregatorPrivate *priv = PRIV (base);
  GError *error = NULL;
  GstFlowReturn flow = gst_accel_merger_aggregate (priv, timeout, &error);
  GstClockTime latency =
      priv->n_pads > 1 && !timeout ? gst_aggregator_get_latency (base) : GST_CLOCK_TIME_NONE;
  GstClockTime now = GST_CLOCK_TIME_IS_VALID (latency)
      ? gst_element_get_current_running_time (GST_ELEMENT_CAST (base))
      : GST_CLOCK_TIME_NONE;

  if (GST_CLOCK_TIME_IS_VALID (now))
    priv->min_next_time = GST_CLOCK_DIFF (latency, now + GST_ACCEL_STALL_TIMEOUT);
  if (error)
    post_error (priv, error);
  return flow;
}

/* The running time of the earliest queued frame. After it and the latency, aggregation goes on
 * without the inputs that are empty. */
static GstClockTime
gst_accel_aggregator_get_next_time (GstAggregator *base)
{
  GstAccelAggregatorPrivate *priv = PRIV (base);
  GstClockTimeDiff earliest = G_MAXINT64;

  if (!gst_accel_merger_update_pads (priv, NULL) || priv->n_pads < 2)
    return GST_CLOCK_TIME_NONE;
  for (guint i = 0; i < priv->n_pads; i++)
    earliest = MIN (earliest, gst_accel_aggregator_pad_get_due_time (priv->pads[i], priv->end));
  return earliest == G_MAXINT64 ? GST_CLOCK_TIME_NONE
                                : (GstClockTime) MAX (MAX (earliest, priv->min_next_time), 0);
}

static gboolean
gst_accel_aggregator_sink_event (GstAggregator *base, GstAggregatorPad *pad, GstEvent *event)
{
  GError *error = NULL;

  if (!GST_EVENT_IS_SERIALIZED (event) || GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
      gst_accel_aggregator_pad_handle_event (GST_ACCEL_AGGREGATOR_PAD (pad), event, &error))
    return PARENT->sink_event (base, pad, event);
  post_error (PRIV (base), error);
  gst_event_unref (event);
  return FALSE;
}

static gboolean
collect_unseekable_pad (GstElement *element, GstPad *pad, gpointer pads)
{
  g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_TIME);
  gboolean is_seekable = TRUE;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_seeking (query, NULL, &is_seekable, NULL, NULL);
  if (!is_seekable)
    g_ptr_array_add (pads, gst_object_ref (pad));
  return TRUE;
}

/* GstAggregator resumes only after every pad has been flushed, which an input that cannot seek
 * never does. If that input has ended, its last frame applies at any position; otherwise the seek
 * fails. */
static gboolean
handle_flushing_seek (GstAggregator *base, GstEvent *seek)
{
  g_autoptr (GstEvent) owned = seek;
  g_autoptr (GPtrArray) pads = g_ptr_array_new_with_free_func (gst_object_unref);

  gst_element_foreach_sink_pad (GST_ELEMENT (base), collect_unseekable_pad, pads);
  GST_OBJECT_LOCK (base);
  if (pads->len == GST_ELEMENT (base)->numsinkpads)
    g_ptr_array_set_size (pads, 0); /* upstream decides */
  GST_OBJECT_UNLOCK (base);
  for (guint i = 0; i < pads->len; i++)
    if (!gst_accel_aggregator_pad_is_constant (pads->pdata[i]))
      return FALSE;
  if (!PARENT->src_event (base, gst_event_ref (owned)))
    return FALSE;
  for (guint i = 0; i < pads->len; i++) {
    GstEvent *flush = gst_event_new_flush_stop (TRUE), *eos = gst_event_new_eos ();

    gst_event_set_seqnum (flush, gst_event_get_seqnum (owned));
    gst_event_set_seqnum (eos, gst_event_get_seqnum (owned));
    PARENT->sink_event (base, pads->pdata[i], flush);
    PARENT->sink_event (base, pads->pdata[i], eos);
  }
  return TRUE;
}

static gboolean
gst_accel_aggregator_src_event (GstAggregator *base, GstEvent *event)
{
  GstClockTimeDiff lateness = 0;
  GstClockTime time = GST_CLOCK_TIME_NONE;
  GstFormat format = GST_FORMAT_UNDEFINED;
  GstSeekFlags flags = 0;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    gst_event_parse_seek (event, NULL, &format, &flags, NULL, NULL, NULL, NULL);
  if (format == GST_FORMAT_TIME && flags & GST_SEEK_FLAG_FLUSH)
    return handle_flushing_seek (base, event);
  /* GstAggregator would drop this event. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE)
    return gst_pad_event_default (base->srcpad, GST_OBJECT (base), event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    gst_event_parse_qos (event, NULL, NULL, &lateness, &time);
  if (GST_CLOCK_TIME_IS_VALID (time)) {
    GST_OBJECT_LOCK (base);
    PRIV (base)->earliest_time = (GstClockTimeDiff) time + lateness;
    GST_OBJECT_UNLOCK (base);
  }
  return PARENT->src_event (base, event);
}

/* Caps at downstream's frame rate are preferred, but a slower input is repeated. */
static void
handle_caps_query (GstAggregator *base, GstAccelAggregatorPad *pad, GstQuery *query)
{
  g_autoptr (GBytes) properties = gst_accel_processor_get_properties (&PRIV (base)->processor);
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (GST_PAD (pad));
  g_autoptr (GstCaps) src_template = gst_pad_get_pad_template_caps (base->srcpad);
  g_autoptr (GstCaps) allowed = gst_pad_peer_query_caps (base->srcpad, src_template);
  g_autoptr (GstCaps) possible = gst_caps_new_empty ();
  GstCaps *filter = NULL;

  for (guint i = 0, count = gst_caps_get_size (allowed); i < 2 * count; i++) {
    g_autoptr (GstStructure) output =
        gst_structure_copy (gst_caps_get_structure (allowed, i < count ? i : i - count));

    if (i >= count)
      gst_structure_remove_fields (output, "framerate", "item-rate", NULL);
    possible = gst_caps_merge (possible,
        CLASS (base)->get_input_caps (
            g_bytes_get_data (properties, NULL), pad->index, output, template));
  }
  gst_caps_take (&possible, gst_caps_intersect_full (template, possible, GST_CAPS_INTERSECT_FIRST));
  gst_query_parse_caps (query, &filter);
  if (filter)
    gst_caps_take (&possible, gst_caps_intersect_full (filter, possible, GST_CAPS_INTERSECT_FIRST));
  gst_query_set_caps_result (query, possible);
}

static gboolean
gst_accel_aggregator_sink_query (GstAggregator *base, GstAggregatorPad *pad, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS) {
    handle_caps_query (base, GST_ACCEL_AGGREGATOR_PAD (pad), query);
    return TRUE;
  }
  if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION)
    return gst_accel_device_selector_propose (&PRIV (base)->processor.selector, query);
  return gst_accel_context_answer (GST_ELEMENT (base), query) ||
      PARENT->sink_query (base, pad, query);
}

static gboolean
gst_accel_aggregator_src_query (GstAggregator *base, GstQuery *query)
{
  return gst_accel_context_answer (GST_ELEMENT (base), query) || PARENT->src_query (base, query);
}

/* The output caps follow from the inputs, which receive the reconfigure event too. */
static gboolean
gst_accel_aggregator_negotiate (GstAggregator *base)
{
  gst_accel_output_allocator_reset (&PRIV (base)->processor.allocator);
  return TRUE;
}

static GstFlowReturn
gst_accel_aggregator_flush (GstAggregator *base)
{
  GstAccelAggregatorPrivate *priv = PRIV (base);

  gst_segment_init (&priv->segment, GST_FORMAT_UNDEFINED);
  priv->reference = NULL;
  priv->end = priv->min_next_time = 0;
  priv->has_failed = FALSE;
  GST_OBJECT_LOCK (base);
  priv->earliest_time = 0;
  GST_OBJECT_UNLOCK (base);
  return GST_FLOW_OK;
}

static GstAggregatorPad *
create_pad (GstAggregator *base, GstPadTemplate *template, const char *name, guint index)
{
  GstPad *pad = gst_pad_new_from_template (template, name);

  GST_ACCEL_AGGREGATOR_PAD (pad)->index = index;
  if (index > 0)
    gst_aggregator_set_latency (base, GST_ACCEL_STALL_TIMEOUT, GST_ACCEL_STALL_TIMEOUT);
  return GST_AGGREGATOR_PAD (pad);
}

/* Without a name, the pad gets the lowest unused number. */
static GstAggregatorPad *
gst_accel_aggregator_create_new_pad (
    GstAggregator *base, GstPadTemplate *template, const char *requested, const GstCaps *caps)
{
  for (guint index = 0; index < GST_ACCEL_MAX_INPUTS; index++) {
    g_autofree char *name = g_strdup_printf ("sink_%u", index);
    g_autoptr (GstPad) existing = gst_element_get_static_pad (GST_ELEMENT (base), name);

    if (!existing && (!requested || strchr (requested, '%') || g_str_equal (requested, name)))
      return create_pad (base, template, name, index);
  }
  return NULL;
}

static gboolean
gst_accel_aggregator_start (GstAggregator *base)
{
  gst_accel_aggregator_flush (base);
  return gst_accel_processor_set_started (&PRIV (base)->processor, TRUE);
}

static gboolean
gst_accel_aggregator_stop (GstAggregator *base)
{
  gst_accel_merger_clear_pads (PRIV (base));
  return gst_accel_processor_set_started (&PRIV (base)->processor, FALSE);
}

static void
gst_accel_aggregator_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (id != PROP_QOS) {
    gst_accel_device_selector_set_property (&PRIV (object)->processor.selector, id, value, pspec);
    return;
  }
  GST_OBJECT_LOCK (object);
  PRIV (object)->qos = g_value_get_boolean (value);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_accel_aggregator_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id != PROP_QOS) {
    gst_accel_device_selector_get_property (&PRIV (object)->processor.selector, id, value);
    return;
  }
  GST_OBJECT_LOCK (object);
  g_value_set_boolean (value, PRIV (object)->qos);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_accel_aggregator_notify (GObject *object, GParamSpec *pspec)
{
  g_atomic_int_set (&PRIV (object)->processor.stale, TRUE);
}

static void
gst_accel_aggregator_constructed (GObject *object)
{
  G_OBJECT_CLASS (gst_accel_aggregator_parent_class)->constructed (object);
  gst_accel_processor_init (
      &PRIV (object)->processor, GST_ELEMENT (object), GST_AGGREGATOR_SRC_PAD (object));
}

static void
gst_accel_aggregator_finalize (GObject *object)
{
  gst_accel_processor_clear (&PRIV (object)->processor);
  G_OBJECT_CLASS (gst_accel_aggregator_parent_class)->finalize (object);
}

void
gst_accel_aggregator_class_add_pad (
    GstElementClass *klass, const char *name, GstPadDirection direction, const char *text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (klass,
      gst_pad_template_new_with_gtype (name, direction,
          strchr (name, '%') ? GST_PAD_REQUEST : GST_PAD_ALWAYS, caps,
          direction == GST_PAD_SINK ? GST_TYPE_ACCEL_AGGREGATOR_PAD : GST_TYPE_AGGREGATOR_PAD));
}

void
gst_accel_aggregator_add_input (GstAccelAggregator *self, const char *name)
{
  GstElement *element = GST_ELEMENT (self);

  g_return_if_fail (element->numsinkpads < GST_ACCEL_MAX_INPUTS);
  gst_element_add_pad (element,
      GST_PAD (create_pad (GST_AGGREGATOR (self), gst_element_get_pad_template (element, name),
          name, element->numsinkpads)));
}

static void
gst_accel_aggregator_init (GstAccelAggregator *self)
{
  PRIV (self)->base = GST_AGGREGATOR (self);
  PRIV (self)->qos = TRUE;
}

static void
gst_accel_aggregator_class_init (GstAccelAggregatorClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);

  object_class->set_property = gst_accel_aggregator_set_property;
  object_class->get_property = gst_accel_aggregator_get_property;
  object_class->notify = gst_accel_aggregator_notify;
  object_class->constructed = gst_accel_aggregator_constructed;
  object_class->finalize = gst_accel_aggregator_finalize;
  aggregator_class->aggregate = gst_accel_aggregator_aggregate;
  aggregator_class->get_next_time = gst_accel_aggregator_get_next_time;
  aggregator_class->create_new_pad = gst_accel_aggregator_create_new_pad;
  aggregator_class->sink_event = gst_accel_aggregator_sink_event;
  aggregator_class->src_event = gst_accel_aggregator_src_event;
  aggregator_class->sink_query = gst_accel_aggregator_sink_query;
  aggregator_class->src_query = gst_accel_aggregator_src_query;
  aggregator_class->negotiate = gst_accel_aggregator_negotiate;
  aggregator_class->flush = gst_accel_aggregator_flush;
  aggregator_class->start = gst_accel_aggregator_start;
  aggregator_class->stop = gst_accel_aggregator_stop;

  gst_accel_device_selector_install (object_class);
  g_object_class_install_property (object_class, PROP_QOS,
      g_param_spec_boolean ("qos", "QoS", "Skip video frames that would reach the sink too late",
          TRUE, GST_ACCEL_PARAM_PLAYING));
  gst_type_mark_as_plugin_api (GST_TYPE_ACCEL_AGGREGATOR, 0);
}
