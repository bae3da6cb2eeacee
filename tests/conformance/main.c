/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs every operation case, and every element that derives from one of the two base classes. */
#include "gst/base/gstaccelaggregator.h"
#include "gst/base/gstaccelbasetransform.h"
#include "tests/conformance/checks.h"
#include "tests/conformance/recorder.h"

static gboolean
is_computing_element (GstPluginFeature *feature)
{
  if (!g_str_has_prefix (gst_plugin_feature_get_plugin_name (feature), "accel"))
    return FALSE;

  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_create (GST_ELEMENT_FACTORY (feature), NULL));
  return GST_IS_ACCEL_BASE_TRANSFORM (element) || GST_IS_ACCEL_AGGREGATOR (element);
}

static void
add_element_case (const char *name, guint index, const ElementCase *config)
{
  g_autofree char *path = g_strdup_printf ("/elements/%s/%u", name, index);

  if ((is_opencl_backend () || !(config->flags & CASE_NEEDS_OPENCL)) &&
      index % MIN (support_get_subsample (), 3) == 0)
    g_test_add_data_func (path, config, check_element);
}

/* An element without a row runs with its defaults, on each type of input that it takes. */
static void
add_element (GstElementFactory *factory, GPtrArray *allocations)
{
  const char *name = GST_OBJECT_NAME (factory);
  g_autofree char *words = g_strconcat (name, " name=subject", NULL);
  guint count = 0;

  for (guint i = 0; i < n_element_cases; i++)
    if (strstr (element_cases[i].launch, words))
      add_element_case (name, count++, &element_cases[i]);
  if (count > 0)
    return;
  for (const char *const *text = default_caps; *text; text++) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (*text);
    ElementCase *config = g_new0 (ElementCase, 1);

    *config = (ElementCase){ g_strconcat (words, " @", NULL), *text };
    g_ptr_array_add (allocations, (char *) config->launch);
    g_ptr_array_add (allocations, config);
    if (gst_element_factory_can_sink_any_caps (factory, caps))
      add_element_case (name, count++, config);
  }
  if (count == 0)
    g_error ("%s needs a row in element_cases", name);
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) allocations = g_ptr_array_new_with_free_func (g_free);

  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  accel_device_unref (support_open_device ());

  char *directory = enter_temporary_directory ();
  write_case_files ();
  for (guint i = 0; i < n_op_cases; i++) {
    g_autofree char *path = g_strconcat ("/ops/", op_cases[i].name, NULL);

    g_test_add_data_func (path, &op_cases[i], check_op);
  }

  GList *features = gst_registry_get_feature_list (gst_registry_get (), GST_TYPE_ELEMENT_FACTORY);
  for (const GList *feature = features; feature; feature = feature->next)
    if (is_computing_element (feature->data))
      add_element (feature->data, allocations);
  gst_plugin_feature_list_free (features);

  int status = g_test_run ();
  remove_directory (directory);
  gst_deinit ();
  return status;
}
