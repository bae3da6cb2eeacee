/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelelement.h"

#define LARGE_BYTES (16 << 20)

void
gst_accel_class_add_pads (GstElementClass *klass, const char *sink_caps, const char *src_caps)
{
  for (int sink = TRUE; sink >= FALSE; sink--) {
    const char *text = sink ? sink_caps : src_caps;
    g_autoptr (GstCaps) caps = text ? gst_caps_from_string (text) : NULL;

    if (!caps)
      continue;
    GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template (klass,
        gst_pad_template_new (
            sink ? "sink" : "src", sink ? GST_PAD_SINK : GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  }
}

GstPad *
gst_accel_add_pad (
    GstElement *element, const char *name, GstPadEventFunction event, GstPadQueryFunction query)
{
  GstPad *pad = gst_pad_new_from_template (gst_element_get_pad_template (element, name), name);

  gst_pad_set_event_function (pad, event);
  gst_pad_set_query_function (pad, query);
  gst_element_add_pad (element, pad);
  return pad;
}

void
gst_accel_post_error_from (GstElement *element, GError *error, AccelErrorOrigin caller)
{
  static const GstResourceError codes[] = {
    [ACCEL_ERROR_INVALID] = GST_RESOURCE_ERROR_SETTINGS,
    [ACCEL_ERROR_NO_DEVICE] = GST_RESOURCE_ERROR_NOT_FOUND,
    [ACCEL_ERROR_NO_MEMORY] = GST_RESOURCE_ERROR_NO_SPACE_LEFT,
    [ACCEL_ERROR_DEVICE] = GST_RESOURCE_ERROR_FAILED,
  };
  gboolean is_core_error = error->domain == ACCEL_ERROR;
  AccelErrorOrigin *last = accel_error_get_origin ();
  AccelErrorOrigin origin = last->file &&
          (is_core_error || error->domain == GST_RESOURCE_ERROR ||
              error->domain == GST_STREAM_ERROR)
      ? *last
      : caller;

  gst_element_message_full (element, GST_MESSAGE_ERROR,
      is_core_error ? GST_RESOURCE_ERROR : error->domain,
      is_core_error ? (gint) codes[error->code] : error->code, g_strdup (error->message), NULL,
      origin.file, origin.function, origin.line);
  last->file = NULL;
  g_error_free (error);
}

void
gst_accel_warn_rejected_change (GstElement *element, const GError *error)
{
  GST_ELEMENT_WARNING (element, RESOURCE, SETTINGS,
      ("%s. The previous settings stay in force.", error->message), (NULL));
}

gboolean (gst_accel_file_fail) (
    GError **error, GQuark domain, gint code, const char *path, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree char *cause = g_strdup_vprintf (format, args);
  va_end (args);

  /* The cause may quote the file. */
  g_autofree char *name = g_filename_display_name (path), *text = g_utf8_make_valid (cause, -1);
  g_set_error (error, domain, code, "%s: %s", name, text);
  return FALSE;
}

gboolean
gst_accel_can_allocate (GstElement *element, gsize size)
{
  GError *error = NULL;

  if (size >= LARGE_BYTES)
    g_free (accel_try_alloc (size, 1, &error));
  if (error)
    gst_accel_post_error (element, error);
  return !error;
}

gboolean
gst_accel_path_has_extension (const char *path, const char *extensions)
{
  g_autofree char *pattern = g_strdup_printf ("\\.(%s)$", extensions);

  return g_regex_match_simple (pattern, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean
gst_accel_map_for_host (GstElement *element, GstBuffer *buffer, GstMapInfo *map)
{
  if (gst_buffer_map (buffer, map, GST_MAP_READ))
    return TRUE;
  GST_ELEMENT_ERROR (
      element, RESOURCE, READ, ("A buffer could not be read from its device"), (NULL));
  return FALSE;
}

GstEvent *
gst_accel_event_replace_segment (GstEvent *event, const GstSegment *segment)
{
  GstSegment in_time;

  gst_segment_init (&in_time, GST_FORMAT_TIME);
  GstEvent *replacement =
      gst_event_new_segment (segment->format == GST_FORMAT_TIME ? segment : &in_time);
  gst_event_set_seqnum (replacement, gst_event_get_seqnum (event));
  gst_event_unref (event);
  return replacement;
}

gboolean
gst_accel_segment_continues (const GstSegment *segment, const GstSegment *previous)
{
  GstSegment updated = *previous;

  updated.position = segment->position;
  updated.duration = segment->duration;
  updated.stop = segment->rate > 0 ? segment->stop : updated.stop;
  return gst_segment_is_equal (segment, &updated);
}

gboolean
gst_accel_handle_latency_query (GstPad *sinkpad, GstQuery *query, GstClockTime latency)
{
  GstClockTime min = 0, max = 0;
  gboolean live = FALSE;

  if (!gst_pad_peer_query (sinkpad, query))
    return FALSE;
  gst_query_parse_latency (query, &live, &min, &max);
  gst_query_set_latency (
      query, live, min + latency, GST_CLOCK_TIME_IS_VALID (max) ? max + latency : max);
  return TRUE;
}

void
gst_accel_copy_caps_field (
    GstStructure *to, const char *name, const GstStructure *from, const char *old_name)
{
  const GValue *value = gst_structure_get_value (from, old_name);

  if (value)
    gst_structure_set_value (to, name, value);
}
