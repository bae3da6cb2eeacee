/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpufft against FFTW, MKL, VOLK and `spectrum` on one CPU thread, and cuFFT and VkFFT on a GPU. */
#include <complex.h>
#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <volk/volk.h>

#include "tests/benchmarks/mkl.h"
#include "tests/support/reference-fft.h"

#define CPU_POINTS 32768
#define GPU_POINTS (1 << 26)
#define PLANNING_SECONDS 3

typedef enum {
  COMPLEX,
  REAL,
  IQ_TO_DB,
  AUDIO_TO_DB
} Workload;

static const struct {
  const char *name, *caps, *properties;
  AccelFftDesc desc;
} workloads[] = {
  [COMPLEX] = { "complex FFT", "application/x-iq,format=CF32,rate=1e6", "",
      { .format = ACCEL_FORMAT_CF32 } },
  [REAL] = { "real FFT",
      "audio/x-raw,format=" GST_AUDIO_NE (F32) ",rate=48000,channels=1,layout=interleaved", "",
      { .format = ACCEL_FORMAT_F32, .one_sided = TRUE } },
  [IQ_TO_DB] = { "8-bit IQ to dB", "application/x-iq,format=CU8,rate=1e6", "output=db shift=true",
      { .format = ACCEL_FORMAT_CU8,
          .window = { ACCEL_WINDOW_HANN, 0 },
          .output = ACCEL_FFT_DB,
          .shift = TRUE } },
  [AUDIO_TO_DB] = { "audio to dB",
      "audio/x-raw,format=" GST_AUDIO_NE (F32) ",rate=48000,channels=1,layout=interleaved",
      "output=db",
      { .format = ACCEL_FORMAT_F32,
          .one_sided = TRUE,
          .window = { ACCEL_WINDOW_HANN, 0 },
          .output = ACCEL_FFT_DB } },
};

typedef struct {
  Workload workload;
  int size, frames;
  gpointer samples;
  gsize bytes;
  fftwf_plan plan;
  float complex *in, *out;
  float *window, *decibels;
} Case;

static void
run_fftw (gpointer data)
{
  fftwf_execute (((Case *) data)->plan);
}

static void
run_volk_and_fftw (gpointer data)
{
  const Case *bench_case = data;
  gsize n = bench_case->size;
  float *floats = (float *) bench_case->in;

  for (gsize f = 0; f < (gsize) bench_case->frames; f++) {
    volk_8i_s32f_convert_32f (floats, (const gint8 *) bench_case->samples + 2 * f * n, 128, 2 * n);
    volk_32fc_32f_multiply_32fc (bench_case->in, bench_case->in, bench_case->window, n);
    fftwf_execute (bench_case->plan);
    volk_32fc_magnitude_squared_32f (floats, bench_case->out, n);
    volk_32f_log2_32f (floats, floats, n);
    volk_32f_s32f_multiply_32f (bench_case->decibels + f * n + n / 2, floats, 3.0103F, n / 2);
    volk_32f_s32f_multiply_32f (bench_case->decibels + f * n, floats + n / 2, 3.0103F, n / 2);
  }
}

static void
compare_with_fftw (Case *bench_case, Candidate *candidates)
{
  gsize points = (gsize) bench_case->size * bench_case->frames;

  bench_case->in = volk_malloc (points * sizeof (float complex), ACCEL_ALIGNMENT);
  bench_case->out = volk_malloc (points * sizeof (float complex), ACCEL_ALIGNMENT);
  bench_case->window = volk_malloc (bench_case->size * sizeof (float), ACCEL_ALIGNMENT);
  bench_case->decibels = volk_malloc (points * sizeof (float), ACCEL_ALIGNMENT);
  bench_case->plan = bench_case->workload == REAL
      ? fftwf_plan_many_dft_r2c (1, &bench_case->size, bench_case->frames, (float *) bench_case->in,
            NULL, 1, bench_case->size, bench_case->out, NULL, 1, bench_case->size / 2 + 1,
            FFTW_MEASURE)
      : fftwf_plan_many_dft (1, &bench_case->size,
            bench_case->workload == COMPLEX ? bench_case->frames : 1, bench_case->in, NULL, 1,
            bench_case->size, bench_case->out, NULL, 1, bench_case->size, FFTW_FORWARD,
            FFTW_MEASURE);
  memcpy (bench_case->in, bench_case->samples, bench_case->bytes);
  for (int n = 0; n < bench_case->size; n++)
    bench_case->window[n] = (float) (0.5 - 0.5 * cos (2 * G_PI * n / bench_case->size));

  candidates[1] = bench_case->workload == IQ_TO_DB
      ? (Candidate){ "VOLK with FFTW", run_volk_and_fftw, .data = bench_case }
      : (Candidate){ "FFTW", run_fftw, .data = bench_case };

  g_autoptr (Mkl) mkl = bench_case->workload == IQ_TO_DB
      ? NULL
      : mkl_new (bench_case->workload == REAL, bench_case->size, bench_case->frames, bench_case->in,
            bench_case->out);
  candidates[2] = mkl_get_candidate (mkl);
  bench_time (candidates, mkl ? 3 : 2);
  fftwf_destroy_plan (bench_case->plan);
  volk_free (bench_case->in);
  volk_free (bench_case->out);
  volk_free (bench_case->window);
  volk_free (bench_case->decibels);
}

static void
compare_with_spectrum (const Case *bench_case, Candidate *candidates)
{
  g_autofree char *launch =
      g_strdup_printf ("spectrum bands=%d interval=%" G_GINT64_FORMAT " post-messages=false",
          bench_case->size / 2 + 1, gst_accel_frames_to_time (bench_case->size, 48000));
  g_autoptr (Harness) harness = harness_new (
      launch, workloads[bench_case->workload].caps, bench_case->samples, bench_case->bytes);

  candidates[1] = harness_get_candidate (harness, "`spectrum`");
  bench_time (candidates, 2);
}

/* Compares the first frames of the timed output with the reference. */
static void
check_output (const Case *bench_case, Harness *harness)
{
  AccelFftDesc desc = workloads[bench_case->workload].desc;
  gsize length = 0, count = MIN (bench_case->frames, 1 + CPU_POINTS / bench_case->size);
  AccelFrames frames = { { accel_host_span (bench_case->samples, bench_case->bytes),
                             count * bench_case->size, 0 },
    0, bench_case->size, count };

  desc.size = bench_case->size;
  g_autofree double *expected = reference_fft (&desc, FALSE, &frames, &length);
  g_autofree float *actual = harness_read_output (harness, length * sizeof (float));
  g_assert_cmpfloat (reference_fft_measure_error (&desc, actual, expected, length), <, 4e-6);
}

/* Returns the ratio to the peer, or 0. */
static double
run_row (gboolean gpu, Workload workload, int size)
{
  g_autofree char *row =
      g_strdup_printf ("%s %s, %d", gpu ? "GPU" : "CPU", workloads[workload].name, size);
  g_autoptr (GRand) rand = g_rand_new ();
  Case bench_case = { workload, size, .frames = MAX ((gpu ? GPU_POINTS : CPU_POINTS) / size, 1) };
  gsize points = (gsize) size * bench_case.frames;

  if (!bench_is_selected (row))
    return 0;

  g_autofree gpointer samples = bench_case.samples =
      support_make_noise (rand, workloads[workload].desc.format, points);
  g_autofree char *launch = g_strdup_printf ("gpufft backend=%s n-threads=1 size=%d %s",
      gpu ? "opencl" : "cpu", size, workloads[workload].properties);
  bench_case.bytes = points * accel_format_info (workloads[workload].desc.format)->bytes;
  g_autoptr (Harness) harness =
      harness_new (launch, workloads[workload].caps, samples, bench_case.bytes);
  Candidate candidates[3] = { harness_get_candidate (harness, "gpufft") };

  if (gpu) {
    bench_time (candidates, 1);
    candidates[1].name = workload == IQ_TO_DB ? "cuFFT chain" : "cuFFT";
    candidates[1].seconds = bench_run_external ("BENCH_CUDA",
        workload == COMPLEX    ? "fft"
            : workload == REAL ? "real"
                               : "db",
        size, bench_case.frames, 0);
    if (workload != REAL)
      candidates[2] = (Candidate){ workload == COMPLEX ? "VkFFT" : "cuFFT with callbacks",
        .seconds = bench_run_external (workload == COMPLEX ? "BENCH_OPENCL" : "BENCH_CUDA",
            workload == COMPLEX ? "fft" : "callbacks", size, bench_case.frames, 0) };
  } else if (workload == AUDIO_TO_DB) {
    compare_with_spectrum (&bench_case, candidates);
  } else {
    compare_with_fftw (&bench_case, candidates);
  }
  check_output (&bench_case, harness);
  return bench_report (
      row, (double) points / (gpu ? 1e9 : 1e6), gpu ? "GS/s" : "MS/s", candidates, 3);
}

typedef struct {
  AccelFft *fft;
  AccelFrames frames;
  AccelSpan output;
} Call;

static void
run_call (gpointer data)
{
  const Call *call = data;

  accel_fft_run (call->fft, &call->frames, call->output, NULL);
}

static void
run_core_row (int size)
{
  g_autofree char *row =
      g_strdup_printf ("CPU one complex FFT for each call of the C API, %d", size);
  g_autoptr (GRand) rand = g_rand_new ();
  g_autoptr (AccelDevice) device = accel_device_open_cpu (NULL);
  g_autoptr (AccelClient) client = accel_client_new (device, 1);
  AccelFftDesc desc = { size, .format = ACCEL_FORMAT_CF32 };
  gsize bytes = size * sizeof (float complex), length = 0;

  if (!bench_is_selected (row))
    return;

  g_autofree gpointer samples = support_make_noise (rand, desc.format, size);
  g_autoptr (AccelBuffer) in = support_buffer_new (client, samples, bytes),
                          out = support_buffer_new (client, NULL, bytes);
  g_autoptr (AccelFft) fft = accel_fft_new (client, &desc, NULL);
  Call call = { fft, { { accel_buffer_span (in), size, 0 }, .count = 1 }, accel_buffer_span (out) };
  Candidate candidates[3] = { { "ours", run_call, .data = &call } };

  compare_with_fftw (&(Case){ COMPLEX, size, 1, samples, .bytes = bytes }, candidates);
  call.frames.signal.span = accel_host_span (samples, bytes);

  g_autofree double *expected = reference_fft (&desc, FALSE, &call.frames, &length);
  g_autofree float *actual = support_buffer_read (out);
  g_assert_cmpfloat (reference_fft_measure_error (&desc, actual, expected, length), <, 4e-6);
  bench_report (row, 1e-6 * size, "MS/s", candidates, 3);
}

static void
run_powers_of_two (gboolean gpu, Workload workload, int last)
{
  double log_sum = 0, count = 0;

  for (int size = 256; size <= last; size *= 2, count++)
    log_sum += log (run_row (gpu, workload, size));
  if (isfinite (log_sum))
    g_print ("| **%s %s, geometric mean of 256 to %d** | | **%.2f×** the faster | |\n",
        gpu ? "GPU" : "CPU", workloads[workload].name, last, exp (log_sum / count));
}

static void
run_2d_row (gboolean gpu, int width, int height)
{
  g_autofree char *row = g_strdup_printf ("%s 2-D FFT, %d×%d", gpu ? "GPU" : "CPU", width, height);
  g_autofree char *caps =
      g_strdup_printf ("application/x-array,format=CF32,width=%d,height=%d", width, height);
  g_autoptr (GRand) rand = g_rand_new ();
  gsize points = (gsize) width * height, frames = gpu ? GPU_POINTS / points : 1,
        bytes = points * sizeof (float complex);

  if (!bench_is_selected (row))
    return;

  g_autofree float *samples = support_make_noise (rand, ACCEL_FORMAT_CF32, points * frames);
  g_autoptr (Harness) harness = harness_new (
      gpu ? "gpufft dimensions=2 backend=opencl" : "gpufft dimensions=2 backend=cpu n-threads=1",
      caps, samples, bytes * frames);
  Case bench_case = { .in = volk_malloc (bytes, ACCEL_ALIGNMENT),
    .out = volk_malloc (bytes, ACCEL_ALIGNMENT) };
  Candidate candidates[2] = { harness_get_candidate (harness, "gpufft"),
    { gpu ? "cuFFT" : "FFTW", run_fftw, .data = &bench_case } };

  bench_case.plan = fftwf_plan_dft_2d (height, width, bench_case.in, bench_case.out, FFTW_FORWARD,
      gpu ? FFTW_ESTIMATE : FFTW_MEASURE);
  memcpy (bench_case.in, samples, bytes);
  bench_time (candidates, gpu ? 1 : 2);
  if (gpu)
    candidates[1].seconds = bench_run_external ("BENCH_CUDA", "fft2", width, height, frames);

  g_autofree float *actual = harness_read_output (harness, bytes);
  g_autofree double *expected = g_new (double, 2 * points);
  run_fftw (&bench_case);
  for (gsize i = 0; i < 2 * points; i++)
    expected[i] = ((float *) bench_case.out)[i];
  g_assert_cmpfloat (support_get_relative_error (actual, expected, 2 * points), <, 1e-6);
  bench_report (
      row, (double) (points * frames) / (gpu ? 1e9 : 1e6), gpu ? "GS/s" : "MS/s", candidates, 2);
  fftwf_destroy_plan (bench_case.plan);
  volk_free (bench_case.in);
  volk_free (bench_case.out);
}

int
main (int argc, char **argv)
{
  static const int other_sizes[] = { 64, 1000, 1536, 10007, 1 << 20, 1 << 22 };
  static const int untuned_sizes[] = { 3, 8, 32, 100, 127, 128, 360, 1001, 1088, 1331, 2187, 4095,
    44100, 100000, 1 << 18, 1000003 };

  bench_init (argc, argv);
  fftwf_set_timelimit (PLANNING_SECONDS);
  if (g_getenv ("BENCH_WISDOM"))
    fftwf_import_wisdom_from_filename (g_getenv ("BENCH_WISDOM"));
  for (gboolean gpu = FALSE; gpu <= bench_has_gpu (); gpu++) {
    run_powers_of_two (gpu, COMPLEX, gpu ? 4096 : 65536);
    run_powers_of_two (gpu, IQ_TO_DB, gpu ? 4096 : 65536);
    for (int size = 8192; gpu && size <= 65536; size *= 2) {
      run_row (gpu, COMPLEX, size);
      run_row (gpu, IQ_TO_DB, size);
    }
    for (Workload workload = COMPLEX; workload <= (gpu ? COMPLEX : REAL); workload++) {
      for (guint i = 0; i < G_N_ELEMENTS (other_sizes); i++)
        run_row (gpu, workload, other_sizes[i]);
      for (guint i = 0; !gpu && i < G_N_ELEMENTS (untuned_sizes); i++)
        run_row (gpu, workload, untuned_sizes[i]);
    }
    run_row (gpu, REAL, 1024);
    for (int size = 256; size <= 2048; size *= 2)
      run_2d_row (gpu, size, size);
    run_2d_row (gpu, 1920, 1080);
    run_2d_row (gpu, 3840, 2160);
  }
  run_row (FALSE, AUDIO_TO_DB, 1024);
  for (int size = 64; size <= 4096; size *= 8)
    run_core_row (size);
  if (g_getenv ("BENCH_WISDOM"))
    fftwf_export_wisdom_to_filename (g_getenv ("BENCH_WISDOM"));
  return 0;
}
