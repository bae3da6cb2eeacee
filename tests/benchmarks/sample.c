/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dlutsample against OpenCV and FFmpeg on one CPU thread, and against NPP on a GPU. */
#include <glib/gstdio.h>
#include <math.h>

#include "gst/formats/gstaccelnpy.h"
#include "tests/benchmarks/ffmpeg.h"

#define CUBE_SIZE 33
#define CHECK_STEP 7

typedef enum {
  MAP_LENS,
  MAP_ROTATION,
  MAP_RANDOM,
} MapType;

/* A video frame of noise, and the element that processes it. */
typedef struct {
  gboolean gpu;
  GstVideoInfo info;
  guint8 *noise, *output;
  Harness *harness;
  Candidate candidates[6];
} Row;

static char *directory;

static void
row_open (Row *row, const char *format, int width, int height, const char *properties)
{
  g_autofree char *caps = g_strdup_printf (
      "video/x-raw,format=%s,width=%d,height=%d,framerate=25/1", format, width, height);
  g_autofree char *launch = g_strdup_printf (
      "dlutsample backend=%s n-threads=1 %s", row->gpu ? "opencl" : "cpu", properties);
  g_autoptr (GRand) rand = g_rand_new ();

  gst_video_info_set_format (&row->info, gst_video_format_from_string (format), width, height);
  row->noise = support_make_noise (rand, ACCEL_FORMAT_U8, row->info.size);
  row->harness = harness_new (launch, caps, row->noise, row->info.size);
  row->candidates[0] = harness_get_candidate (row->harness, "dlutsample");
  if (row->gpu)
    harness_cycle_buffers (row->harness, BENCH_GPU_BYTES / row->info.size + 1);
}

static void
row_close (Row *row, const char *title)
{
  bench_report (title, 1e-6 * row->info.width * row->info.height, "Mpx/s", row->candidates,
      G_N_ELEMENTS (row->candidates));
  harness_free (row->harness);
  g_free (row->noise);
  g_free (row->output);
}

/* The lens has a focal length of 1400 at 1080p, with k1 = -0.25 and k2 = 0.08. */
static void
find_position (
    MapType type, double x, double y, int width, int height, GRand *rand, float *position)
{
  double dx = x - width / 2.0, dy = y - height / 2.0, angle = type == MAP_ROTATION ? G_PI / 6 : 0;
  double r2 = (dx * dx + dy * dy) * pow (1920.0 / 1400 / width, 2);
  double zoom = type == MAP_LENS ? 1 - 0.25 * r2 + 0.08 * r2 * r2 : 1;

  position[0] = (float) (width / 2.0 + zoom * (dx * cos (angle) - dy * sin (angle)));
  position[1] = (float) (height / 2.0 + zoom * (dx * sin (angle) + dy * cos (angle)));
  if (type == MAP_RANDOM) {
    position[0] = (float) g_rand_double_range (rand, 0, width - 1);
    position[1] = (float) g_rand_double_range (rand, 0, height - 1);
  }
}

/* Returns the file's bytes. */
static char *
write_map (const char *path, MapType type, int width, int height)
{
  GstAccelStreamInfo shape = gst_accel_stream_info_make (GST_ACCEL_MEDIA_ARRAY, ACCEL_FORMAT_F32);
  gsize pixels = (gsize) width * height,
        size = GST_ACCEL_NPY_HEADER_SIZE + 2 * sizeof (float) * pixels;
  g_autoptr (GRand) rand = g_rand_new ();
  char *file = g_malloc (size);
  float *position = (float *) (file + GST_ACCEL_NPY_HEADER_SIZE);

  shape.channels = height;
  shape.height = width;
  shape.width = 2;
  gst_accel_npy_make_header (&shape, 1, file);
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++, position += 2)
      find_position (type, x, y, width, height, rand, position);
  ASSERT_OK (
      g_file_set_contents_full (path, file, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0600, &error));
  return file;
}

/* Compares the first component of the timed output with an exact interpolation. */
static void
check_remap (Row *row, const float *map)
{
  const GstVideoInfo *info = &row->info;
  gsize step = GST_VIDEO_INFO_COMP_PSTRIDE (info, 0), stride = info->stride[0];

  row->output = harness_read_output (row->harness, info->size);
  for (gsize i = 0; i < (gsize) info->width * info->height; i += CHECK_STEP) {
    double x = map[2 * i], y = map[2 * i + 1], weight_x = x - floor (x), weight_y = y - floor (y);

    if (x < 0 || y < 0 || x >= info->width - 1 || y >= info->height - 1)
      continue;

    guint8 actual = row->output[i / info->width * stride + i % info->width * step];
    const guint8 *pixel = row->noise + (gsize) y * stride + (gsize) x * step;
    double top = pixel[0] + weight_x * (pixel[step] - pixel[0]),
           bottom = pixel[stride] + weight_x * (pixel[stride + step] - pixel[stride]);
    g_assert_cmpfloat_with_epsilon (actual, top + weight_y * (bottom - top), 2);
  }
}

static void
time_remap (gboolean gpu, const char *format, int width, int height, MapType type)
{
  static const char *const type_names[] = { "lens", "30° rotation", "random map" };
  g_autofree char *title = g_strdup_printf (
      "%s remap, %s, %s %d×%d", gpu ? "GPU" : "CPU", type_names[type], format, width, height);
  g_autofree char *path = g_build_filename (directory, "map.npy", NULL);
  g_autofree char *properties = g_strconcat ("map=", path, NULL);
  g_autofree char *workload =
      g_strdup_printf ("%s %s", g_str_equal (format, "NV12") ? "remap-nv12" : "remap", path);
  Row row = { .gpu = gpu };

  if (!bench_is_selected (title))
    return;

  g_autofree char *file = write_map (path, type, width, height);
  row_open (&row, format, width, height, properties);
  bench_time (row.candidates, 1);
  if (!gpu || GST_VIDEO_INFO_N_PLANES (&row.info) == 1)
    row.candidates[2] = (Candidate){ gpu ? "NPP" : "OpenCV",
      .seconds = bench_run_external (gpu ? "BENCH_CUDA" : "BENCH_OPENCV", workload, width, height,
          GST_VIDEO_INFO_COMP_PSTRIDE (&row.info, 0)) };
  check_remap (&row, (float *) (file + GST_ACCEL_NPY_HEADER_SIZE));
  row_close (&row, title);
  g_unlink (path);
}

/* The table inverts the colors, which can be checked in any format. */
static void
write_cube (const char *path)
{
  g_autoptr (GString) text = g_string_new ("LUT_3D_SIZE " G_STRINGIFY (CUBE_SIZE) "\n");

  for (guint i = 0; i < CUBE_SIZE * CUBE_SIZE * CUBE_SIZE; i++)
    for (guint c = 0, remainder = i; c < 3; c++, remainder /= CUBE_SIZE)
      g_string_append_printf (
          text, "%f%c", 1 - (double) (remainder % CUBE_SIZE) / (CUBE_SIZE - 1), c < 2 ? ' ' : '\n');
  ASSERT_OK (g_file_set_contents (path, text->str, -1, &error));
}

static void
check_cube (Row *row)
{
  gboolean rgb = GST_VIDEO_INFO_IS_RGB (&row->info);
  double mean = 0;

  row->output = harness_read_output (row->harness, row->info.size);
  for (gsize i = 0; rgb && i < row->info.size;
       i += (gsize) CHECK_STEP * GST_VIDEO_INFO_COMP_PSTRIDE (&row->info, 0))
    g_assert_cmpint (row->output[i], ==, G_MAXUINT8 - row->noise[i]);
  /* Most YUV noise is out of gamut and clipped, so only the correlation is checked. */
  for (gsize i = 0; !rgb && i < (gsize) row->info.width; i++)
    mean += (row->output[i] - 126.0) * (row->noise[i] - 126.0) / row->info.width;
  g_assert_true (rgb || mean < -2000);
}

static void
time_cube (gboolean gpu, const char *format, int width, int height)
{
  static const char *const peers[][2] = { { "gbrp", "FFmpeg on GBRP" },
    { "gbrp16le", "FFmpeg on GBRP16" }, { "gbrpf32le", "FFmpeg on floats" },
    { "rgba", "FFmpeg on RGBA" } };
  g_autofree char *title =
      g_strdup_printf ("%s 33³ cube, %s %d×%d", gpu ? "GPU" : "CPU", format, width, height);
  g_autofree char *path = g_build_filename (directory, "negative.cube", NULL);
  g_autofree char *properties = g_strconcat ("table=", path, NULL);
  g_autofree char *filter = g_strconcat ("lut3d=interp=tetrahedral:file=", path, NULL);
  g_autoptr (GPtrArray) filters = g_ptr_array_new_with_free_func ((GDestroyNotify) ffmpeg_free);
  Row row = { .gpu = gpu };

  if (!bench_is_selected (title))
    return;
  write_cube (path);
  row_open (&row, format, width, height, properties);
  for (guint i = 0; !gpu && i < G_N_ELEMENTS (peers); i++) {
    g_ptr_array_add (filters, ffmpeg_new_video (filter, peers[i][0], width, height));
    row.candidates[1 + i] = ffmpeg_get_candidate (filters->pdata[i], peers[i][1]);
  }
  bench_time (row.candidates, 1 + filters->len);
  check_cube (&row);
  row_close (&row, title);
  g_unlink (path);
}

static void
time_colormap (gboolean gpu, const char *format, int width, int height, gboolean ranged)
{
  g_autofree char *title = g_strdup_printf ("%s color map%s, %s %d×%d", gpu ? "GPU" : "CPU",
      ranged ? " with `auto-range`" : "", format, width, height);
  Row row = { .gpu = gpu };

  if (!bench_is_selected (title))
    return;
  row_open (
      &row, format, width, height, ranged ? "colormap=gray auto-range=true" : "colormap=gray");
  bench_time (row.candidates, 1);

  gsize bytes = GST_VIDEO_INFO_COMP_PSTRIDE (&row.info, 0);
  if (!gpu)
    row.candidates[1] = (Candidate){ "OpenCV",
      .seconds = bench_run_external (
          "BENCH_OPENCV", ranged ? "ranged-colormap" : "colormap", width, height, bytes) };
  row.output = harness_read_output (row.harness, (gsize) 4 * width);
  for (gsize x = 0; x < (gsize) width; x++)
    g_assert_cmpfloat_with_epsilon (
        row.output[4 * x], row.noise[(x + 1) * bytes - 1], ranged ? 5 : 1.5);
  row_close (&row, title);
}

int
main (int argc, char **argv)
{
  static const char *const formats[] = { "GRAY8", "NV12", "RGBA" };

  bench_init (argc, argv);
  ASSERT_OK (directory = g_dir_make_tmp ("bench-sample-XXXXXX", &error));
  for (gboolean gpu = FALSE; gpu <= bench_has_gpu (); gpu++) {
    int width = gpu ? 3840 : 1920, height = gpu ? 2160 : 1080;

    for (MapType type = MAP_LENS; type <= MAP_RANDOM; type++)
      for (guint f = 0; f < G_N_ELEMENTS (formats); f++)
        time_remap (gpu, formats[f], width, height, type);
    time_remap (gpu, "RGB", 1366, 767, MAP_LENS);
    time_remap (gpu, "RGBA", 640, 480, MAP_LENS);
    time_cube (gpu, "RGBA", width, height);
    time_cube (gpu, "NV12", width, height);
    time_colormap (gpu, "GRAY8", width, height, FALSE);
    time_colormap (gpu, "GRAY16_LE", 640, 512, TRUE);
  }
  g_rmdir (directory);
  g_free (directory);
  return 0;
}
