/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/cases.h"

#include <glib/gstdio.h>
#include <math.h>

static const char *const files[] = { "curve.csv", "lens.yaml", "grade.cube", "fine.cube" };
static char *directory;

static char *
make_cube (guint size)
{
  GString *cube = g_string_new (NULL);

  g_string_printf (cube, "LUT_3D_SIZE %u\n", size);
  for (guint i = 0; i < size * size * size; i++)
    for (guint c = 0, remainder = i; c < 3; c++, remainder /= size)
      g_string_append_printf (
          cube, "%f%c", sqrt ((double) (remainder % size) / (size - 1)), c < 2 ? ' ' : '\n');
  return g_string_free (cube, FALSE);
}

void
cases_set_up (void)
{
  g_autofree char *coarse = make_cube (33), *fine = make_cube (71);
  const char *texts[] = { "0.01\n0.4\n0.7\n0.9\n0.99\n",
    "width: 640\nheight: 360\nK: [470, 0, 320, 0, 470, 180, 0, 0, 1]\nD: [-0.25, 0.08, 0, 0, 0]\n",
    coarse, fine };

  ASSERT_OK ((directory = g_dir_make_tmp ("bench-XXXXXX", &error)) && g_chdir (directory) == 0);
  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    ASSERT_OK (g_file_set_contents (files[i], texts[i], -1, &error));
}

void
cases_tear_down (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    g_unlink (files[i]);
  g_rmdir (directory);
  g_free (directory);
}

GBytes *
case_make_input (const Case *bench_case, double *values)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (bench_case->caps);
  g_autoptr (GRand) rand = g_rand_new ();
  GstAccelStreamInfo stream;

  ASSERT_OK (gst_accel_stream_info_from_caps (&stream, caps, &error));

  gsize size = bench_case->n_frames * gst_accel_stream_info_get_frame_size (&stream);
  *values = (double) bench_case->n_frames * stream.width * stream.height *
      (stream.media_type == GST_ACCEL_MEDIA_VIDEO ? 1 : stream.channels);
  return g_bytes_new_take (
      support_make_noise (rand, stream.format, size / accel_format_info (stream.format)->bytes),
      size);
}

char *
case_get_launch_line (const Case *bench_case, const char *backend)
{
  GString *line = g_string_new (bench_case->launch);

  g_string_replace (line, "@", backend, 0);
  return g_string_free (line, FALSE);
}

/* The start of the first output buffer, as normalized values. */
static GArray *
read_first_output (const Case *bench_case, GBytes *input, const char *backend)
{
  g_autofree char *launch = case_get_launch_line (bench_case, backend);
  g_autoptr (Harness) harness = harness_new (
      launch, bench_case->caps, g_bytes_get_data (input, NULL), g_bytes_get_size (input));
  GArray *values = g_array_new (FALSE, FALSE, sizeof (double));
  GstAccelStreamInfo stream;
  GstMapInfo map;

  while (harness->outputs.length == 0)
    harness_push (harness);

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sink);
  ASSERT_OK (gst_accel_stream_info_from_caps (&stream, caps, &error) &&
      gst_buffer_map (harness->outputs.head->data, &map, GST_MAP_READ));

  const AccelFormatInfo *format = accel_format_info (stream.format);
  for (gsize i = 0;
       i < MIN (map.size / format->bytes * format->parts,
               stream.media_type == GST_ACCEL_MEDIA_VIDEO ? (gsize) stream.width : 1U << 16);
       i++) {
    double value = support_decode (stream.format, map.data, i);

    value = stream.quantity == ACCEL_FFT_DB ? pow (10, value / 20) : value;
    g_array_append_val (values, value);
  }
  gst_buffer_unmap (harness->outputs.head->data, &map);
  return values;
}

void
case_check_output (const Case *bench_case, GBytes *input, const char *backend)
{
  g_autoptr (GArray) actual = read_first_output (bench_case, input, backend);
  g_autofree char *saved_isa = g_strdup (g_getenv ("ACCEL_CPU"));
  double difference = 0, power = 0;

#ifdef __x86_64__
  g_setenv ("ACCEL_CPU", "sse2", TRUE);
#endif
  g_autoptr (GArray) expected = read_first_output (bench_case, input, "backend=cpu n-threads=1");
  g_setenv ("ACCEL_CPU", saved_isa ? saved_isa : "", TRUE);
  for (guint i = 0; i < MIN (actual->len, expected->len); i++) {
    difference += pow (g_array_index (actual, double, i) - g_array_index (expected, double, i), 2);
    power += pow (g_array_index (expected, double, i), 2);
  }
  g_assert_cmpfloat (sqrt (difference / power), <, 1e-3);
}
