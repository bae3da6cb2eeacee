/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Helpers for pads, errors, events and queries that all elements share. */
#pragma once

#include <gst/gst.h>

#include "accel/accel.h"
#include "gst/base/gstaccelproperties.h"

G_BEGIN_DECLS

#define GST_ACCEL_AUTHOR "The gst-accel maintainers"

/* Adds an always-present pad template. Either of the caps may be NULL. */
ACCEL_API void gst_accel_class_add_pads (
    GstElementClass *klass, const char *sink_caps, const char *src_caps);

/* Adds the pad of the template @name, and returns it without a reference. */
ACCEL_API GstPad *gst_accel_add_pad (
    GstElement *element, const char *name, GstPadEventFunction event, GstPadQueryFunction query);

/* Posts @error, whose message is written for users, on the bus, and frees it. Its debug text names
 * the line that set it or, for another library's error, the caller's. */
ACCEL_API void gst_accel_post_error_from (
    GstElement *element, GError *error, AccelErrorOrigin caller);
#define gst_accel_post_error(element, error) \
  gst_accel_post_error_from (element, error, (AccelErrorOrigin){ __FILE__, G_STRFUNC, __LINE__ })

/* Posts @error as a warning that a change of properties has had no effect. */
ACCEL_API void gst_accel_warn_rejected_change (GstElement *element, const GError *error);

/* Sets @error to "path: cause" and returns FALSE. */
ACCEL_API gboolean gst_accel_file_fail (GError **error, GQuark domain, gint code, const char *path,
    const char *format, ...) G_GNUC_PRINTF (5, 6);
#define gst_accel_file_fail(...) (ACCEL_SET_ERROR_ORIGIN (), gst_accel_file_fail (__VA_ARGS__))

/* Whether @path ends, in any letter case, with a period and the regular expression @extensions. */
ACCEL_API gboolean gst_accel_path_has_extension (const char *path, const char *extensions);

/* Maps @buffer for reading, or posts an error: the work that was to write it has failed. */
ACCEL_API gboolean gst_accel_map_for_host (GstElement *element, GstBuffer *buffer, GstMapInfo *map);

/* Whether @segment only updates the position, duration or end of @previous, as a filter does for
 * its tail, so that the stream goes on. */
ACCEL_API gboolean gst_accel_segment_continues (
    const GstSegment *segment, const GstSegment *previous);

/* Takes over @event, and returns a segment event with its sequence number, for @segment or, if that
 * is not in time, for one that is and starts at 0. */
ACCEL_API GstEvent *gst_accel_event_replace_segment (GstEvent *event, const GstSegment *segment);

/* Answers a latency query with that upstream of @sinkpad, plus @latency. */
ACCEL_API gboolean gst_accel_handle_latency_query (
    GstPad *sinkpad, GstQuery *query, GstClockTime latency);

/* A sink that prerolls on a heartbeat has no preroll buffer. So an element below this latency may
 * take this many input buffers before its first heartbeat. */
#define GST_ACCEL_MAX_PREROLL_LATENCY (50 * GST_MSECOND)
#define GST_ACCEL_MAX_DEFERRED_HEARTBEATS 8

/* Pushes a GAP event of duration 0 at @timestamp, the PTS of the next output, if a sink may be
 * waiting to preroll. An element that accumulates calls it from its streaming thread for every
 * input buffer that gives no output, and for every heartbeat that it receives. It does nothing
 * before @srcpad has caps and a segment. */
ACCEL_API void gst_accel_push_heartbeat (GstPad *srcpad, GstClockTime timestamp);

/* Whether @sinkpad is in one of several branches of a tee, so that another can block its input. */
gboolean gst_accel_has_upstream_tee (GstPad *sinkpad);

/* Gives the field @name of @to the value of @old_name in @from, if there is one. */
ACCEL_API void gst_accel_copy_caps_field (
    GstStructure *to, const char *name, const GstStructure *from, const char *old_name);

/* GStreamer's allocator and GLib's abort without memory. So this tries a large @size first, and
 * posts an error if it cannot be had. */
ACCEL_API gboolean gst_accel_can_allocate (GstElement *element, gsize size);

/* Whether the top-level bin of @object is PLAYING, with no change in progress. It takes no lock, so
 * the answer may be stale. */
static inline gboolean
gst_accel_is_playing (GstObject *object)
{
  for (GstObject *parent = NULL; (parent = GST_OBJECT_PARENT (object));)
    object = parent;
  return GST_STATE (object) == GST_STATE_PLAYING &&
      GST_STATE_PENDING (object) == GST_STATE_VOID_PENDING;
}

G_END_DECLS
