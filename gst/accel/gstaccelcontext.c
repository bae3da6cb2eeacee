/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/accel/gstaccelcontext.h"

static GType gst_accel_device_get_type (void);
G_DEFINE_BOXED_TYPE (AccelDevice, gst_accel_device, accel_device_ref, accel_device_unref)

GstContext *
gst_accel_context_new (AccelDevice *device)
{
  GstContext *context = gst_context_new (GST_ACCEL_CONTEXT_TYPE, FALSE);

  gst_structure_set (gst_context_writable_structure (context), "device",
      gst_accel_device_get_type (), device, NULL);
  return context;
}

AccelDevice *
gst_accel_context_get_device (GstElement *element)
{
  g_autoptr (GstContext) context = gst_element_get_context (element, GST_ACCEL_CONTEXT_TYPE);
  AccelDevice *device = NULL;

  if (context)
    gst_structure_get (
        gst_context_get_structure (context), "device", gst_accel_device_get_type (), &device, NULL);
  return device;
}

/* Returns whether to continue with the next pad. */
static gboolean
query_peer_context (GstElement *element, GstPad *pad, gpointer data)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_ACCEL_CONTEXT_TYPE);
  GstContext *context = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);
  if (context)
    gst_element_set_context (element, context);
  return context == NULL;
}

AccelDevice *
gst_accel_context_find_device (GstElement *element, gboolean allow_cpu, GError **error)
{
  AccelDevice *device = gst_accel_context_get_device (element);

  if (device)
    return device;
  if (gst_element_foreach_pad (element, query_peer_context, NULL))
    gst_element_post_message (
        element, gst_message_new_need_context (GST_OBJECT (element), GST_ACCEL_CONTEXT_TYPE));
  device = gst_accel_context_get_device (element);
  if (device)
    return device;

  device = accel_device_open_opencl (NULL, allow_cpu, error);
  if (device) {
    GstContext *context = gst_accel_context_new (device);

    gst_element_set_context (element, context);
    gst_element_post_message (
        element, gst_message_new_have_context (GST_OBJECT (element), context));
  }
  return device;
}

gboolean
gst_accel_context_answer (GstElement *element, GstQuery *query)
{
  const char *type = NULL;

  if (GST_QUERY_TYPE (query) != GST_QUERY_CONTEXT || !gst_query_parse_context_type (query, &type) ||
      !g_str_equal (type, GST_ACCEL_CONTEXT_TYPE))
    return FALSE;

  g_autoptr (GstContext) context = gst_element_get_context (element, type);
  if (context)
    gst_query_set_context (query, context);
  return context != NULL;
}
