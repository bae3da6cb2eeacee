/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resampler against soxr and CuPy, and many FM channels against fast convolution with FFTW. */
#include <complex.h>
#include <math.h>
#include <soxr.h>

#include "tests/benchmarks/bench.h"

#define CPU_FRAMES (1 << 16)
#define GPU_FRAMES (1 << 24)
#define BAND_RATE 20e6
#define AUDIO_RATE 25000
#define CHECKED_FRAMES 50

typedef struct {
  soxr_t soxr;
  const float *input;
  float *output;
} Soxr;

static void
run_soxr (gpointer data)
{
  const Soxr *self = data;
  size_t n_written = 0;

  g_assert_null (soxr_process (self->soxr, self->input, CPU_FRAMES, NULL, self->output,
      (size_t) 2 * CPU_FRAMES, &n_written));
}

static const char *
get_backend (gboolean gpu)
{
  return gpu ? "backend=opencl" : "backend=cpu n-threads=1";
}

/* The input is a tone with a whole number of periods in a buffer, as IQ or as stereo audio. */
static void
time_resampler (gboolean gpu, gboolean is_audio, guint input_rate, guint output_rate)
{
  g_autofree char *title = g_strdup_printf ("%s resampler, %s, %u to %u", gpu ? "GPU" : "CPU",
      is_audio ? "stereo" : "IQ", input_rate, output_rate);
  gsize n_frames = gpu ? GPU_FRAMES : CPU_FRAMES;
  double frequency =
      round (0.4 * CPU_FRAMES * MIN (input_rate, output_rate) / input_rate) / CPU_FRAMES;

  if (!bench_is_selected (title))
    return;

  g_autofree float complex *input = g_new (float complex, n_frames);
  for (gsize i = 0; i < n_frames; i++)
    input[i] = (float complex) cexp (2 * G_PI * I * frequency * (double) (i % CPU_FRAMES));

  g_autofree char *launch = g_strdup_printf (
      "gpuresample %s rate=%u block-size=%u", get_backend (gpu), output_rate, gpu ? CPU_FRAMES : 0);
  g_autofree char *caps = g_strdup_printf ("%s%u",
      is_audio ? "audio/x-raw,format=" GST_AUDIO_NE (F32) ",layout=interleaved,channels=2,rate="
               : "application/x-iq,format=CF32,rate=(double)",
      input_rate);
  g_autoptr (Harness) harness = harness_new (launch, caps, input, n_frames * sizeof *input);
  Candidate candidates[] = { harness_get_candidate (harness, "ours"), { "CuPy" } };
  g_autofree float *output = g_new (float, (gsize) 4 * CPU_FRAMES);
  soxr_quality_spec_t quality = soxr_quality_spec (SOXR_MQ, 0);
  Soxr soxr = { soxr_create (input_rate, output_rate, 2, NULL, NULL, &quality, NULL),
    (float *) input, output };

  if (gpu)
    candidates[1].seconds =
        bench_run_external ("BENCH_CUPY", "resampler", n_frames, output_rate, input_rate);
  else
    candidates[1] = (Candidate){ "soxr", run_soxr, NULL, &soxr };
  bench_time (candidates, gpu ? 1 : 2);
  soxr_delete (soxr.soxr);

  g_autofree float complex *actual = harness_read_output (harness, CHECKED_FRAMES * sizeof *actual);
  guint64 first = GST_BUFFER_OFFSET (g_queue_peek_tail (&harness->outputs));
  for (guint64 i = 0; i < CHECKED_FRAMES; i++) {
    long double cycles = (long double) (first + i) * input_rate / output_rate * frequency;

    g_assert_cmpfloat (
        cabs (actual[i] - cexp (2 * G_PI * I * (double) fmodl (cycles, 1))), <, 1e-4);
  }
  bench_report (title, 1e-6 * (double) n_frames, "MS/s", candidates, 2);
}

/* BENCH_CHANNELIZER prints lines of a channel count and its throughput in MS/s. */
static double
read_peer_throughput (guint n_channels)
{
  static char *report;
  const char *command = g_getenv ("BENCH_CHANNELIZER");
  g_autofree char *prefix = g_strdup_printf ("\n%u ", n_channels), *output = NULL;

  if (!command)
    return INFINITY;
  if (!report) {
    ASSERT_OK (g_spawn_command_line_sync (command, &output, NULL, NULL, &error));
    report = g_strconcat ("\n", output, NULL);
  }
  return strstr (report, prefix) ? g_ascii_strtod (strstr (report, prefix) + strlen (prefix), NULL)
                                 : INFINITY;
}

/* The band holds noise, and a carrier 1 kHz above the first channel, which demodulates to 0.2. */
static void
time_channelizer (guint n_channels, gsize n_frames)
{
  const double first = -9.501e6, spacing = 18.3e3;
  g_autofree char *title = g_strdup_printf (
      "CPU narrow FM from 20 MS/s, %u channels, buffers of %" G_GSIZE_FORMAT, n_channels, n_frames);

  if (!bench_is_selected (title))
    return;

  g_autoptr (GRand) rand = g_rand_new ();
  g_autofree guint8 *input = g_malloc (2 * n_frames);
  for (gsize i = 0; i < 2 * n_frames; i++) {
    gsize index = i / 2;
    double complex z = cexp (2 * G_PI * I * (first + 1000) / BAND_RATE * (double) index);

    input[i] = (guint8) lrint (
        127.5 + 100 * (i % 2 ? cimag (z) : creal (z)) + g_rand_double_range (rand, -10, 10));
  }

  g_autofree char *launch = g_strdup_printf (
      "iqchannelizer %s frequencies=%.0f:%.0f:%.0f ! iqdemod %s mode=nbfm audio-rate=%d",
      get_backend (FALSE), first, first + (n_channels - 1) * spacing, spacing, get_backend (FALSE),
      AUDIO_RATE);
  g_autoptr (Harness) harness = harness_new (
      launch, "application/x-iq,format=CU8,rate=" G_STRINGIFY (BAND_RATE), input, 2 * n_frames);
  Candidate candidates[] = { harness_get_candidate (harness, "ours"),
    { "FFTW with VOLK", .seconds = 1e-6 * (double) n_frames / read_peer_throughput (n_channels) } };

  bench_time (candidates, 1);
  while (g_queue_is_empty (&harness->outputs))
    harness_push (harness);

  g_autofree float *audio = harness_read_output (harness, sizeof (float));
  g_assert_cmpfloat_with_epsilon (*audio, 0.2, 0.01);
  bench_report (title, 1e-6 * (double) n_frames, "MS/s", candidates, 2);
}

int
main (int argc, char **argv)
{
  static const guint rates[][2] = { { 2400000, 250000 }, { 2048000, 48000 }, { 2400000, 2000000 },
    { 44100, 48000 }, { 48000, 44100 }, { 48000, 16000 }, { 48000, 48001 }, { 1000003, 22050 } };
  static const guint channel_counts[] = { 1, 2, 32, 256, 1024 };

  bench_init (argc, argv);
  for (gboolean gpu = FALSE; gpu <= bench_has_gpu (); gpu++)
    for (guint i = 0; i < G_N_ELEMENTS (rates); i++)
      for (gboolean is_audio = FALSE; is_audio <= (rates[i][0] <= 48000); is_audio++)
        time_resampler (gpu, is_audio, rates[i][0], rates[i][1]);
  for (guint i = 0; i < G_N_ELEMENTS (channel_counts); i++)
    time_channelizer (channel_counts[i], 131080);
  time_channelizer (32, 4000);
  time_channelizer (1024, 4000000);
  return 0;
}
