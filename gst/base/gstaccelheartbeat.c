/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Heartbeats: GAP events of duration 0, which let sinks preroll while an element accumulates.
 *
 * GstVideoEncoder and GstAudioEncoder hold serialized events until their next frame, and muxers,
 * mixers and some other elements consume GAP events. A sink downstream of these receives its
 * heartbeat directly on its pad. */
#include <gst/audio/audio.h>
#include <gst/base/gstaggregator.h>
#include <string.h>

#include "gst/base/gstaccelelement.h"

/* Bounds the search in a pipeline that has a cycle. */
#define MAX_SEARCH_DEPTH 128

/* The types that do not forward a GAP event, other than encoders, muxers and aggregators. */
static const char *const gap_consumers[] = { "GstAdder", "GstAudioRate", "GstGDPPay",
  "GstInterleave", "GstVideoRate", NULL };

typedef struct {
  GstClockTime timestamp;
  guint depth;
  gboolean is_encoded; /* the current path contains an encoder or a muxer */
  gboolean is_blocked; /* it contains those, or another element that may consume the event */
  gboolean has_direct_sink, has_waiting_direct_sink; /* on paths that are not encoded */
} SinkSearch;

/* On a source pad: the segment event of its last heartbeat. On a sink pad: non-NULL while a
 * heartbeat is being delivered to it. */
static GQuark heartbeat_quark (void);
G_DEFINE_QUARK (gst - accel - heartbeat, heartbeat)

/* A sink ignores a GAP event outside its segment. @segment_event may be NULL. */
static GstEvent *
create_heartbeat (GstEvent *segment_event, GstClockTime timestamp)
{
  const GstSegment *segment = NULL;

  if (!segment_event)
    return gst_event_new_gap (0, 0);
  gst_event_parse_segment (segment_event, &segment);
  if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (timestamp))
    timestamp = segment->start;
  return gst_event_new_gap (MAX (MIN (timestamp, segment->stop - 1), segment->start), 0);
}

typedef struct {
  GstPad *sinkpad;
  GstEvent *event;
} Delivery;

/* Blocks until the sink plays, flushes or stops. */
static void
deliver_heartbeat (GstElement *sink, gpointer data)
{
  g_autofree Delivery *delivery = data;

  gst_pad_send_event (delivery->sinkpad, delivery->event);
  g_object_set_qdata (G_OBJECT (delivery->sinkpad), heartbeat_quark (), NULL);
  gst_object_unref (delivery->sinkpad);
}

/* Uses another thread, because a queue on the bypassed path may be what keeps this one from
 * blocking. An audio sink posts an error for a GAP event before caps. */
static void
schedule_delivery (GstElement *sink, GstPad *sinkpad, GstClockTime timestamp)
{
  g_autoptr (GstEvent) segment = gst_pad_get_sticky_event (sinkpad, GST_EVENT_SEGMENT, 0);

  if ((GST_IS_AUDIO_BASE_SINK (sink) && !gst_pad_has_current_caps (sinkpad)) ||
      !g_object_replace_qdata (G_OBJECT (sinkpad), heartbeat_quark (), NULL, sink, NULL, NULL))
    return;

  Delivery delivery = { gst_object_ref (sinkpad), create_heartbeat (segment, timestamp) };
  gst_element_call_async (sink, deliver_heartbeat, g_memdup2 (&delivery, sizeof delivery), NULL);
}

/* A GstPadForwardFunction that visits every sink downstream of @srcpad. */
static gboolean
search_sinks (GstPad *srcpad, gpointer data)
{
  SinkSearch *search = data;
  g_autoptr (GstPad) peer = gst_pad_get_peer (srcpad);
  g_autoptr (GstObject) parent = peer ? gst_pad_get_parent (peer) : NULL;
  /* Ghost pads and their proxies only lead to the next pad. */
  GstElement *element = parent && !GST_IS_PROXY_PAD (peer) ? GST_ELEMENT (parent) : NULL;

  if (element && GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_SINK)) {
    gboolean is_waiting = GST_STATE_RETURN (element) == GST_STATE_CHANGE_ASYNC;

    if (search->is_blocked && is_waiting)
      schedule_delivery (element, peer, search->timestamp);
    search->has_direct_sink |= !search->is_encoded;
    search->has_waiting_direct_sink |= !search->is_encoded && is_waiting;
  } else if (parent && search->depth < MAX_SEARCH_DEPTH) {
    const char *klass =
        element ? gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS) : NULL;
    gboolean was_encoded = search->is_encoded, was_blocked = search->is_blocked;

    search->is_encoded |= klass && (strstr (klass, "Encoder") || strstr (klass, "Muxer"));
    search->is_blocked |= search->is_encoded || GST_IS_AGGREGATOR (parent) ||
        g_strv_contains (gap_consumers, G_OBJECT_TYPE_NAME (parent));
    search->depth++;
    gst_pad_forward (peer, search_sinks, search);
    search->depth--;
    search->is_encoded = was_encoded;
    search->is_blocked = was_blocked;
  }
  return FALSE;
}

/* A GstPadForwardFunction whose data is the depth of the search. */
static gboolean
search_tee (GstPad *sinkpad, gpointer data)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (sinkpad);
  g_autoptr (GstObject) parent = peer ? gst_pad_get_parent (peer) : NULL;
  guint depth = GPOINTER_TO_UINT (data);

  return parent && depth < MAX_SEARCH_DEPTH &&
      ((g_str_equal (G_OBJECT_TYPE_NAME (parent), "GstTee") &&
           GST_ELEMENT (parent)->numsrcpads > 1) ||
          gst_pad_forward (peer, search_tee, GUINT_TO_POINTER (depth + 1)));
}

gboolean
gst_accel_has_upstream_tee (GstPad *sinkpad)
{
  return search_tee (sinkpad, NULL);
}

/* States are read without locks: a stale value only defers the heartbeat to the next call. */
void
gst_accel_push_heartbeat (GstPad *srcpad, GstClockTime timestamp)
{
  g_autoptr (GstEvent) segment = gst_pad_get_sticky_event (srcpad, GST_EVENT_SEGMENT, 0);
  gboolean is_new_segment = segment != g_object_get_qdata (G_OBJECT (srcpad), heartbeat_quark ());
  GstObject *root = GST_OBJECT_CAST (srcpad);
  SinkSearch search = { timestamp };

  for (GstObject *parent = NULL; (parent = GST_OBJECT_PARENT (root));)
    root = parent;

  gboolean has_pipeline = GST_IS_PIPELINE (root);
  if (has_pipeline && !is_new_segment && gst_accel_is_playing (root))
    return;
  if (!segment || !gst_pad_has_current_caps (srcpad))
    return;

  if (is_new_segment)
    g_object_set_qdata_full (G_OBJECT (srcpad), heartbeat_quark (), gst_event_ref (segment),
        (GDestroyNotify) gst_mini_object_unref);
  search_sinks (srcpad, &search);
  if (!has_pipeline || search.has_waiting_direct_sink || (is_new_segment && search.has_direct_sink))
    gst_pad_push_event (srcpad, create_heartbeat (segment, timestamp));
}
