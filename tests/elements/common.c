/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/elements/common.h"

#include <glib/gstdio.h>

int
run_tests (const char *name, const Test *tests, guint count)
{
  Suite *suite = suite_create (name);
  TCase *all = tcase_create ("all");

  /* OpenCL drivers do not survive a fork. */
  g_setenv ("CK_FORK", "no", TRUE);
  gst_check_init (NULL, NULL);
  accel_device_unref (support_open_device ());
  suite_add_tcase (suite, all);
  for (guint i = 0; i < count; i++)
    if (_gst_check_run_test_func (tests[i].name))
      _tcase_add_test (all, tests[i].run, tests[i].name, 0, 0, 0, 1);
  return gst_check_run_suite (suite, name, name);
}

gboolean
is_opencl_backend (void)
{
  return g_str_equal (support_get_backend (), "opencl");
}

/* Unread messages hold their elements, which hold the bus. */
static void
drop_bus (gpointer bus)
{
  gst_bus_set_flushing (bus, TRUE);
  gst_object_unref (bus);
}

GstHarness *
harness_new (const char *launch, const char *caps)
{
  g_autoptr (GString) line = g_string_new (launch);
  g_autofree char *backend = g_strconcat ("backend=", support_get_backend (), NULL);
  GstBus *bus = gst_bus_new ();

  g_string_replace (line, "@", backend, 0);
  GstHarness *h = gst_harness_new_parse (line->str);
  gst_element_set_bus (h->element, bus);
  g_object_set_data_full (G_OBJECT (h->srcpad), "bus", bus, drop_bus);
  if (caps) {
    g_autoptr (GstCaps) parsed = gst_caps_from_string (caps);
    GstSegment segment;

    gst_segment_init (&segment, GST_FORMAT_TIME);
    gst_harness_push_event (h, gst_event_new_caps (parsed));
    gst_harness_push_event (h, gst_event_new_segment (&segment));
  }
  return h;
}

GstBuffer *
make_buffer (gconstpointer data, gsize size)
{
  return size ? gst_buffer_new_memdup (data, size) : gst_buffer_new ();
}

void
push_ok (GstHarness *h, GstBuffer *buffer)
{
  g_assert_cmpint (gst_harness_push (h, buffer), ==, GST_FLOW_OK);
}

void
push_random_chunks (
    GstHarness *h, GRand *rand, gconstpointer data, gsize size, gsize granularity, gsize max_size)
{
  for (gsize done = 0; done < size;) {
    gsize chunk_size =
        granularity * g_rand_int_range (rand, 0, (gint32) (max_size / granularity + 1));

    chunk_size = MIN (chunk_size, size - done);
    push_ok (h, make_buffer ((const guint8 *) data + done, chunk_size));
    done += chunk_size;
  }
}

GByteArray *
pull_until_eos (GstHarness *h)
{
  GByteArray *bytes = g_byte_array_new ();

  gst_harness_push_event (h, gst_event_new_eos ());
  for (GstEventType type = 0; type != GST_EVENT_EOS;) {
    g_autoptr (GstEvent) event = gst_harness_pull_event (h);

    g_assert_nonnull (event);
    type = GST_EVENT_TYPE (event);
  }
  while (gst_harness_buffers_in_queue (h) > 0) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);
    gsize offset = bytes->len, size = gst_buffer_get_size (buffer);

    g_byte_array_set_size (bytes, offset + size);
    fail_unless_equals_uint64 (gst_buffer_extract (buffer, 0, bytes->data + offset, size), size);
  }
  return bytes;
}

void
expect_message (GstHarness *h, GstMessageType type, const char *substring)
{
  expect_message_on (GST_ELEMENT_BUS (h->element), type, 0, substring);
}

void
expect_message_on (GstBus *bus, GstMessageType type, GstClockTime timeout, const char *substring)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (bus, timeout, type);
  g_autoptr (GError) error = NULL;

  fail_unless (message, "No message about \"%s\"", substring);
  (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning) (
      message, &error, NULL);
  fail_unless (
      strstr (error->message, substring), "\"%s\" lacks \"%s\"", error->message, substring);
}

guint64
get_stat (GstHarness *h, const char *name, const char *counter)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (h->element), name);
  g_autoptr (GstStructure) stats = NULL;
  guint64 value = 0;

  g_object_get (element, "stats", &stats, NULL);
  fail_unless_equals_string (gst_structure_get_string (stats, "backend"), support_get_backend ());
  fail_unless (gst_structure_get_uint64 (stats, counter, &value));
  return value;
}

void
set_element_property (GstHarness *h, const char *name, const char *property, const char *value)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (h->element), name);

  gst_util_set_object_arg (G_OBJECT (element), property, value);
}

void
expect_caps (GstHarness *h, const char *text)
{
  g_autoptr (GstCaps) actual = gst_pad_get_current_caps (h->sinkpad);
  g_autoptr (GstCaps) expected = gst_caps_from_string (text);

  fail_unless (
      gst_caps_is_subset (actual, expected), "%s is not %s", gst_caps_to_string (actual), text);
}

GstBuffer *
make_zero_buffer (gsize size)
{
  return gst_buffer_new_wrapped (g_malloc0 (size), size);
}

char *
enter_temporary_directory (void)
{
  char *directory = g_dir_make_tmp ("gst-accel-XXXXXX", NULL);

  g_assert_true (directory && g_chdir (directory) == 0);
  return directory;
}

void
remove_directory (char *directory)
{
  const char *arguments[] = { "rm", "-r", directory, NULL };

  g_spawn_sync (
      "/", (char **) arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
  g_free (directory);
}

void
write_file (const char *name, const char *text)
{
  g_assert_true (g_file_set_contents (name, text, -1, NULL));
}
