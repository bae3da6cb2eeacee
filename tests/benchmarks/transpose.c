/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gputranspose against FFmpeg, videoflip and OpenCV on one CPU thread, and against NPP on a GPU. */
#include "tests/benchmarks/ffmpeg.h"

typedef struct {
  const char *name, *ffmpeg_name;
  guint packed_bytes; /* of a pixel, for the peers that take only packed formats */
} Format;

/* Compares the first component of the timed output with the input's. */
static void
check_output (Harness *harness, const GstVideoInfo *in, const guint8 *noise)
{
  GstVideoInfo out;

  gst_video_info_set_format (&out, GST_VIDEO_INFO_FORMAT (in), in->height, in->width);
  g_autofree guint8 *actual = harness_read_output (harness, out.size);
  gsize step = GST_VIDEO_INFO_COMP_PSTRIDE (in, 0);
  for (gsize y = 0; y < (gsize) out.height; y++)
    for (gsize x = 0; x < (gsize) out.width; x++)
      g_assert_cmpint (
          actual[y * out.stride[0] + x * step], ==, noise[x * in->stride[0] + y * step]);
}

static void
run_row (gboolean gpu, const Format *format, int width, int height)
{
  g_autofree char *row =
      g_strdup_printf ("%s transpose, %s %d×%d", gpu ? "GPU" : "CPU", format->name, width, height);
  g_autofree char *caps = g_strdup_printf (
      "video/x-raw,format=%s,width=%d,height=%d,framerate=25/1", format->name, width, height);
  g_autoptr (GRand) rand = g_rand_new ();
  GstVideoInfo info;

  if (!bench_is_selected (row))
    return;
  gst_video_info_set_format (&info, gst_video_format_from_string (format->name), width, height);

  g_autofree guint8 *noise = support_make_noise (rand, ACCEL_FORMAT_U8, info.size);
  g_autoptr (Harness) harness =
      harness_new (gpu ? "gputranspose backend=opencl" : "gputranspose backend=cpu n-threads=1",
          caps, noise, info.size);
  Candidate candidates[4] = { harness_get_candidate (harness, "gputranspose") };
  if (gpu) {
    harness_cycle_buffers (harness, BENCH_GPU_BYTES / info.size + 1);
    bench_time (candidates, 1);
    if (format->packed_bytes == 1 || format->packed_bytes == 4)
      candidates[2] = (Candidate){ "NPP",
        .seconds =
            bench_run_external ("BENCH_CUDA", "transpose", width, height, format->packed_bytes) };
  } else {
    g_autoptr (Harness) flip =
        harness_new ("videoflip video-direction=ul-lr", caps, noise, info.size);
    g_autoptr (Ffmpeg) ffmpeg =
        ffmpeg_new_video ("transpose=cclock_flip", format->ffmpeg_name, width, height);

    candidates[1] = ffmpeg_get_candidate (ffmpeg, "FFmpeg");
    candidates[2] = harness_get_candidate (flip, "`videoflip`");
    bench_time (candidates, 3);
    if (format->packed_bytes)
      candidates[3] = (Candidate){ "OpenCV",
        .seconds =
            bench_run_external ("BENCH_OPENCV", "transpose", width, height, format->packed_bytes) };
  }
  check_output (harness, &info, noise);
  bench_report (row, 1e-9 * width * height, "Gpx/s", candidates, G_N_ELEMENTS (candidates));
}

int
main (int argc, char **argv)
{
  static const Format formats[] = { { "GRAY8", "gray", 1 }, { "NV12", "nv12", 0 },
    { "RGBA", "rgba", 4 }, { "RGB", "rgb24", 3 } };

  bench_init (argc, argv);
  for (gboolean gpu = FALSE; gpu <= bench_has_gpu (); gpu++) {
    for (const Format *format = formats; format < formats + G_N_ELEMENTS (formats); format++) {
      run_row (gpu, format, 1920, 1080);
      run_row (gpu, format, 3840, 2160);
    }
    run_row (gpu, &formats[2], 1366, 767);
    run_row (gpu, &formats[0], 7680, 4320);
  }
  return 0;
}
