/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:provider-acceldeviceprovider
 * @title: acceldeviceprovider
 *
 * Lists the CPU and each OpenCL device, with its memory tiers and limits.
 *
 * ## Example launch line
 * |[
 * gst-device-monitor-1.0 Accelerator
 * ]|
 */
#include "gst/base/gstaccelelement.h"
#include "gst/base/gstaccelenums.h"
#include "plugins/accel/elements.h"

#define DEVICE_CLASS "Accelerator"

G_DECLARE_FINAL_TYPE (GstAccelDevice, gst_accel_device, GST, ACCEL_DEVICE, GstDevice)
G_DECLARE_FINAL_TYPE (GstAccelDeviceProvider, gst_accel_device_provider, GST, ACCEL_DEVICE_PROVIDER,
    GstDeviceProvider)

struct _GstAccelDevice {
  GstDevice parent;
  gint index; /* -1 for the CPU */
};

struct _GstAccelDeviceProvider {
  GstDeviceProvider parent;
};

G_DEFINE_TYPE (GstAccelDevice, gst_accel_device, GST_TYPE_DEVICE)
G_DEFINE_TYPE (GstAccelDeviceProvider, gst_accel_device_provider, GST_TYPE_DEVICE_PROVIDER)
GST_DEVICE_PROVIDER_REGISTER_DEFINE (acceldeviceprovider, "acceldeviceprovider", GST_RANK_MARGINAL,
    gst_accel_device_provider_get_type ());

static gboolean
gst_accel_device_reconfigure_element (GstDevice *device, GstElement *element)
{
  const GParamSpec *backend =
      g_object_class_find_property (G_OBJECT_GET_CLASS (element), "backend");
  gint index = GST_ACCEL_DEVICE (device)->index;
  g_autofree char *selector = index < 0 ? NULL : g_strdup_printf ("%d", index);

  if (!backend || backend->value_type != gst_accel_backend_get_type () ||
      GST_STATE (element) > GST_STATE_READY)
    return FALSE;
  g_object_set (element, "backend", index < 0 ? GST_ACCEL_BACKEND_CPU : GST_ACCEL_BACKEND_OPENCL,
      "device", selector, NULL);
  return TRUE;
}

/* Every element can run on every device, so gpufft serves as the representative. */
static GstElement *
gst_accel_device_create_element (GstDevice *device, const char *name)
{
  GstElement *element = gst_element_factory_make ("gpufft", name);

  if (element)
    gst_accel_device_reconfigure_element (device, element);
  return element;
}

static GstDevice *
gst_accel_device_new (const AccelDeviceInfo *info, gint index)
{
  g_autofree char *name =
      index < 0 ? g_strdup_printf ("CPU (%s)", info->name) : g_strdup (info->name);
  g_autoptr (GstCaps) caps =
      gst_caps_from_string ("audio/x-raw; application/x-iq; video/x-raw; application/x-array");
  /* clang-format off */
  g_autoptr (GstStructure) properties = gst_structure_new ("accel-device",
      "backend", G_TYPE_STRING, info->backend_name,
      "compute-units", G_TYPE_UINT, info->compute_units,
      "is-cpu", G_TYPE_BOOLEAN, info->is_cpu,
      "doubles", G_TYPE_BOOLEAN, info->has_doubles,
      "unified-memory", G_TYPE_BOOLEAN, info->unified_memory, NULL);
  if (index >= 0)
    gst_structure_set (properties,
        "device", G_TYPE_INT, index,
        "fast-memory", G_TYPE_UINT64, (guint64) info->fast_memory,
        "constant-memory", G_TYPE_UINT64, info->constant_memory,
        "bulk-memory", G_TYPE_UINT64, info->bulk_memory,
        "max-buffer", G_TYPE_UINT64, (guint64) info->max_buffer,
        "max-work-items", G_TYPE_UINT64, (guint64) info->max_work_items, NULL);
  /* clang-format on */

  GstAccelDevice *device = g_object_new (gst_accel_device_get_type (), "display-name", name,
      "device-class", DEVICE_CLASS, "caps", caps, "properties", properties, NULL);
  device->index = index;
  return &device->parent;
}

static GList *
gst_accel_device_provider_probe (GstDeviceProvider *provider)
{
  GList *devices = NULL;

  for (gint index = (gint) accel_device_count_opencl () - 1; index >= -1; index--) {
    g_autofree char *selector = g_strdup_printf ("%d", index);
    g_autoptr (AccelDevice) device =
        index < 0 ? accel_device_open_cpu (NULL) : accel_device_open_opencl (selector, TRUE, NULL);

    if (device)
      devices =
          g_list_prepend (devices, gst_accel_device_new (accel_device_get_info (device), index));
  }
  return devices;
}

static void
gst_accel_device_init (GstAccelDevice *self)
{
}

static void
gst_accel_device_class_init (GstAccelDeviceClass *klass)
{
  GST_DEVICE_CLASS (klass)->create_element = gst_accel_device_create_element;
  GST_DEVICE_CLASS (klass)->reconfigure_element = gst_accel_device_reconfigure_element;
}

static void
gst_accel_device_provider_init (GstAccelDeviceProvider *self)
{
}

static void
gst_accel_device_provider_class_init (GstAccelDeviceProviderClass *klass)
{
  GST_DEVICE_PROVIDER_CLASS (klass)->probe = gst_accel_device_provider_probe;
  gst_device_provider_class_set_static_metadata (GST_DEVICE_PROVIDER_CLASS (klass), "Accelerators",
      DEVICE_CLASS, "Lists the CPU and the OpenCL devices that the accel elements can compute on",
      GST_ACCEL_AUTHOR);
}
