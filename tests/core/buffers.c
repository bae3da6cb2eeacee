/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers, transfers, scratch and the program cache. */
#include <glib/gstdio.h>
#include <string.h>

#include "tests/core/fft-check.h"

#define SIZE 100000

static AccelDevice *device;

static gboolean
is_opencl_backend (void)
{
  return accel_device_get_info (device)->backend == ACCEL_BACKEND_OPENCL;
}

static void
test_partial_writes_preserve_other_bytes (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (AccelClient) client = accel_client_new (device, 0);
  g_autofree guint8 *expected = support_make_noise (rand, ACCEL_FORMAT_U8, SIZE);
  g_autoptr (AccelBuffer) buffer = support_buffer_new (client, expected, SIZE);

  for (guint iteration = 0; iteration < 200; iteration++) {
    gsize offset = g_rand_int_range (rand, 0, SIZE),
          size = g_rand_int_range (rand, 0, (gint32) (SIZE - offset));
    g_autofree guint8 *patch = support_make_noise (rand, ACCEL_FORMAT_U8, size);

    memcpy (expected + offset, patch, size);
    if (g_rand_boolean (rand)) {
      ASSERT_OK (accel_copy (client, accel_span_from (accel_buffer_span (buffer), offset),
          accel_host_span (patch, size), &error));
      accel_buffer_publish (buffer);
    } else {
      guint8 *data = accel_buffer_map (buffer, ACCEL_ACCESS_WRITE, NULL);

      memcpy (data + offset, patch, size);
      accel_buffer_unmap (buffer, data);
    }
    if (iteration % 7 == 0) {
      g_autofree guint8 *actual = support_buffer_read (buffer);

      g_assert_cmpmem (actual, SIZE, expected, SIZE);
    }
  }
}

static void
test_bytes_are_transferred_once (void)
{
  g_autoptr (AccelClient) client = accel_client_new (device, 0);
  g_autoptr (AccelBuffer) from = support_buffer_new (client, NULL, SIZE);
  g_autoptr (AccelBuffer) to = accel_buffer_new (client, SIZE, NULL);

  for (guint i = 0; i < 2; i++)
    ASSERT_OK (accel_copy (client, accel_buffer_span (to),
        accel_span_slice (accel_buffer_span (from), 0, SIZE / 2), &error));

  AccelFence fence = accel_client_fence (client);
  ASSERT_OK (accel_fence_wait (&fence, &error));
  g_assert_cmpuint (accel_client_get_stats (client).bytes_down, ==, 0);
  for (guint i = 0; i < 2; i++)
    g_free (support_buffer_read (to));

  AccelStats stats = accel_client_get_stats (client);
  g_assert_cmpuint (stats.bytes_up, ==, is_opencl_backend () ? SIZE / 2 : 0);
  g_assert_cmpuint (stats.bytes_down, ==, is_opencl_backend () ? SIZE / 2 : 0);
  g_assert_cmpuint (stats.host_copies, ==, 0);
}

static void
test_copy_from_mapped_buffer (void)
{
  const AccelDeviceInfo *info = accel_device_get_info (device);
  g_autoptr (AccelClient) client = accel_client_new (device, 0);
  g_autoptr (AccelBuffer) from = accel_buffer_new (client, 4, NULL);
  g_autoptr (AccelBuffer) to = accel_buffer_new (client, 4, NULL);
  char *data = accel_buffer_map (from, ACCEL_ACCESS_WRITE, NULL);

  memcpy (data, "abc", 4);
  ASSERT_OK (accel_copy (client, accel_buffer_span (to), accel_buffer_span (from), &error));
  g_autofree char *copy = support_buffer_read (to);
  accel_buffer_unmap (from, data);
  g_assert_cmpstr (copy, ==, "abc");
  g_assert_cmpuint (accel_client_get_stats (client).host_copies, ==,
      is_opencl_backend () && info->unified_memory);
}

static void
test_buffers_are_recycled (void)
{
  g_autoptr (AccelClient) client = accel_client_new (device, 0);

  accel_buffer_unref (support_buffer_new (client, NULL, SIZE));

  guint64 n_allocations = accel_client_get_stats (client).allocations;
  for (gsize reduction = 0; reduction < 1000; reduction += 10)
    accel_buffer_unref (support_buffer_new (client, NULL, SIZE - reduction));
  g_assert_cmpuint (accel_client_get_stats (client).allocations, ==, n_allocations);
}

static void
test_oversized_buffer_is_rejected (void)
{
  g_autoptr (AccelClient) client = accel_client_new (device, 0);
  g_autoptr (GError) error = NULL;

  g_assert_null (accel_buffer_new (client, G_MAXSIZE - 1, &error));
  g_assert_error (error, ACCEL_ERROR, ACCEL_ERROR_NO_MEMORY);
}

static guint n_compilations;

static void
handle_debug_message (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
  n_compilations += g_str_has_prefix (message, "Compiling");
}

static guint
count_plan_compilations (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  FftCase c = { .desc = { .size = 8, .format = ACCEL_FORMAT_CF32 }, .frames = 10 };
  /* A device caches its last program, so each plan gets a new one. */
  g_autoptr (AccelDevice) new_device = support_open_device ();

  n_compilations = 0;
  g_assert_cmpfloat (fft_case_measure_error (new_device, &c, rand), <, 3e-7);
  return n_compilations;
}

static void
test_program_cache (void)
{
  g_autofree char *cache_directory = g_dir_make_tmp (NULL, NULL);

  g_clear_pointer (&device, accel_device_unref);
  g_log_set_handler ("accel", G_LOG_LEVEL_DEBUG, handle_debug_message, NULL);
  g_setenv ("ACCEL_CL_CACHE", cache_directory, TRUE);
  g_assert_cmpuint (count_plan_compilations (), ==, 1);
  g_assert_cmpuint (count_plan_compilations (), ==, 0);

  g_autoptr (GDir) dir = g_dir_open (cache_directory, 0, NULL);
  g_autofree char *path = g_build_filename (cache_directory, g_dir_read_name (dir), NULL);
  g_autofree char *entry = NULL;
  gsize size = 0;
  ASSERT_OK (g_file_get_contents (path, &entry, &size, &error));
  entry[size / 2] ^= 1;
  ASSERT_OK (g_file_set_contents (path, entry, (gssize) size, &error));
  g_assert_cmpuint (count_plan_compilations (), ==, 1);
  g_assert_cmpuint (count_plan_compilations (), ==, 0);

  g_setenv ("ACCEL_CL_CACHE", "", TRUE);
  device = support_open_device ();
  g_unlink (path);
  g_assert_cmpint (g_rmdir (cache_directory), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  device = support_open_device ();
  g_test_add_func ("/buffers/partial-writes", test_partial_writes_preserve_other_bytes);
  g_test_add_func ("/buffers/transferred-once", test_bytes_are_transferred_once);
  g_test_add_func ("/buffers/still-mapped", test_copy_from_mapped_buffer);
  g_test_add_func ("/buffers/recycled", test_buffers_are_recycled);
  g_test_add_func ("/buffers/too-large", test_oversized_buffer_is_rejected);
  if (is_opencl_backend ())
    g_test_add_func ("/buffers/program-cache", test_program_cache);

  int status = g_test_run ();
  accel_device_unref (device);
  return status;
}
