/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The radio and audio chains against GNU Radio and FFmpeg on one CPU thread, and alone on a GPU. */
#include <complex.h>
#include <glib/gstdio.h>
#include <math.h>

#include "gst/formats/gstaccelnpy.h"
#include "tests/benchmarks/ffmpeg.h"
#include "tests/support/reference-fft.h"

#define CPU_SAMPLES 48000
#define GPU_SAMPLES (350 * CPU_SAMPLES)
#define RATE 2.4e6
#define OFFSET 250e3
#define IQ_CAPS "application/x-iq,format=CF32,rate=" G_STRINGIFY (RATE)
#define AUDIO_RATE 48000
#define CHECKED_OUTPUTS 16

/* Noise that repeats with each buffer, and the elements that process it. */
typedef struct {
  char *title;
  gboolean gpu, real;
  gsize length, channels;
  float *samples;
  Harness *harness;
  Candidate candidates[4];
} Row;

static char *taps_path;

static gboolean
row_init (Row *row, gboolean gpu, const char *workload)
{
  g_autoptr (GRand) rand = g_rand_new ();

  *row = (Row){ g_strdup_printf ("%s %s", gpu ? "GPU" : "CPU", workload), gpu,
    .length = gpu ? GPU_SAMPLES : CPU_SAMPLES, .channels = 1 };
  if (bench_is_selected (row->title))
    row->samples = support_make_noise (rand, ACCEL_FORMAT_CF32, row->length);
  return row->samples != NULL;
}

static void
row_clear (Row *row)
{
  g_clear_pointer (&row->harness, harness_free);
  g_free (row->samples);
  g_free (row->title);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Row, row_clear)

/* Each @ in @launch is replaced by the back-end properties. */
static void
row_start (Row *row, const char *launch, const char *caps)
{
  g_autoptr (GString) line = g_string_new (launch);

  g_string_replace (line, " @", row->gpu ? " backend=opencl" : " backend=cpu n-threads=1", 0);
  row->harness = harness_new (line->str, caps, row->samples,
      row->length * row->channels * (row->real ? 1 : 2) * sizeof (float));
  row->candidates[0] = harness_get_candidate (row->harness, "ours");
  harness_push (row->harness);
}

static void
compare_with_gnuradio (Row *row, const char *workload, guint size, guint factor)
{
  bench_time (row->candidates, 1);
  if (!row->gpu)
    row->candidates[1] = (Candidate){ "GNU Radio",
      .seconds = bench_run_external ("BENCH_GNURADIO", workload, row->length, size, factor) };
  bench_report (row->title, 1e-6 * (double) row->length, "MS/s", row->candidates, 2);
}

/* Returns random taps, and writes them to taps_path. */
static float *
write_taps (guint sets, guint length)
{
  GstAccelStreamInfo shape = gst_accel_stream_info_make (GST_ACCEL_MEDIA_ARRAY, ACCEL_FORMAT_F32);
  g_autoptr (GRand) rand = g_rand_new ();
  g_autoptr (GString) file = g_string_set_size (g_string_new (NULL), GST_ACCEL_NPY_HEADER_SIZE);
  float *taps = support_make_noise (rand, ACCEL_FORMAT_F32, (gsize) sets * length);

  shape.height = (gint) sets;
  shape.width = (gint) length;
  gst_accel_npy_make_header (&shape, 1, file->str);
  g_string_append_len (file, (char *) taps, (gssize) sizeof (float) * sets * length);
  ASSERT_OK (g_file_set_contents (taps_path, file->str, (gssize) file->len, &error));
  return taps;
}

/* Pushes more than the filter's length, and compares the first channel with direct convolution. */
static void
check_fir (Row *row, const float *taps, gsize length, gsize decimation, double cycles_per_sample)
{
  gsize n_components = row->real ? 1 : 2, frame_floats = n_components * row->channels;
  float actual[2 * CHECKED_OUTPUTS];
  double expected[2 * CHECKED_OUTPUTS];

  for (gsize n_pushed = 0; n_pushed <= length; n_pushed += row->length)
    harness_push (row->harness);

  gsize first = GST_BUFFER_OFFSET (g_queue_peek_tail (&row->harness->outputs));
  g_autofree float *output =
      harness_read_output (row->harness, CHECKED_OUTPUTS * frame_floats * sizeof (float));
  for (gsize m = 0; m < CHECKED_OUTPUTS; m++) {
    double complex sum = 0;

    for (gsize k = 0, n = (first + m) * decimation; k < length; k++, n--) {
      const float *x = row->samples + n % row->length * frame_floats;

      sum += taps[k] * (x[0] + (row->real ? 0 : I * x[1])) *
          cexp (-2 * G_PI * I * cycles_per_sample * n);
    }
    for (gsize component = 0; component < n_components; component++) {
      actual[m * n_components + component] = output[m * frame_floats + component];
      expected[m * n_components + component] = component ? cimag (sum) : creal (sum);
    }
  }
  g_assert_cmpfloat (
      support_get_relative_error (actual, expected, CHECKED_OUTPUTS * n_components), <, 4e-6);
}

static void
time_fir (gboolean gpu, guint length, guint decimation)
{
  g_autofree char *workload = decimation > 1
      ? g_strdup_printf ("translating decimator, %u taps, by %u", length, decimation)
      : g_strdup_printf ("filter, %u taps", length);
  g_auto (Row) row = { 0 };

  if (!row_init (&row, gpu, workload))
    return;

  double offset = decimation > 1 ? OFFSET : 0;
  g_autofree float *taps = write_taps (1, length);
  g_autofree char *launch = g_strdup_printf (
      "gpufir @ taps=%s decimation=%u frequency=%.0f", taps_path, decimation, offset);
  row_start (&row, launch, IQ_CAPS);
  check_fir (&row, taps, length, decimation, offset / RATE);
  compare_with_gnuradio (&row, decimation > 1 ? "decimator" : "filter", length, decimation);
}

/* A filter bank's first frame is the transform of the polyphase sum of its windowed samples. */
static void
check_spectrum (const Row *row, guint size, guint taps_per_bin)
{
  gboolean bank = taps_per_bin > 1;
  AccelFftDesc desc = { size, .format = ACCEL_FORMAT_CF32,
    .window = { bank ? ACCEL_WINDOW_RECTANGULAR : ACCEL_WINDOW_HANN, 0 },
    .output = bank ? ACCEL_FFT_COMPLEX : ACCEL_FFT_DB, .shift = TRUE };
  g_autofree float complex *frame = g_new0 (float complex, size);
  gsize count = 0;

  for (guint n = 0; n < size * taps_per_bin; n++) {
    double x = G_PI * ((double) n / size - taps_per_bin / 2.0),
           hann = pow (cos (x / taps_per_bin), 2);

    frame[n % size] +=
        ((float complex *) row->samples)[n] * (float) (bank && x != 0 ? hann * sin (x) / x : 1);
  }

  g_autofree double *expected = reference_fft (&desc, FALSE,
      &(AccelFrames){ { accel_host_span (frame, size * sizeof *frame), size, 0 }, 0, size, 1 },
      &count);
  g_autofree float *actual = harness_read_output (row->harness, count * sizeof (float));
  g_assert_cmpfloat (reference_fft_measure_error (&desc, actual, expected, count), <, 4e-6);
}

static void
time_spectra (gboolean gpu, guint size, guint taps_per_bin)
{
  gboolean bank = taps_per_bin > 1;
  g_autofree char *workload = bank
      ? g_strdup_printf ("channelizer, %u channels of %u taps", size, taps_per_bin)
      : g_strdup_printf ("spectrogram, %u points", size);
  g_autofree char *launch =
      g_strdup_printf ("gpufft @ size=%u taps-per-bin=%u shift=true norm=none output=%s", size,
          taps_per_bin, bank ? "complex" : "db");
  g_auto (Row) row = { 0 };

  if (!row_init (&row, gpu, workload))
    return;
  row_start (&row, launch, IQ_CAPS);
  check_spectrum (&row, size, taps_per_bin);
  compare_with_gnuradio (&row, bank ? "channelizer" : "spectrogram", size, taps_per_bin);
}

/* The signal is a 1 kHz tone at half the deviation, which 75 µs of de-emphasis attenuates. */
static void
time_receiver (gboolean gpu)
{
  const double tone = 1000, period = AUDIO_RATE / tone;
  g_auto (Row) row = { 0 };
  double power = 0;

  if (!row_init (&row, gpu, "FM receiver, 2.4 MS/s"))
    return;
  for (gsize n = 0; n < row.length; n++) {
    double angle = 2 * G_PI * (double) n / RATE;
    float complex *z = (float complex *) row.samples + n;

    *z = (float complex) (*z * 0.01 + cexp (I * (OFFSET * angle + 37.5 * sin (tone * angle))));
  }
  row_start (&row, "gpufir @ frequency=" G_STRINGIFY (OFFSET) " ! iqdemod @", IQ_CAPS);
  harness_push (row.harness);

  g_autofree float *audio = harness_read_output (row.harness, (gsize) period * sizeof (float));
  for (gsize i = 0; i < (gsize) period; i++)
    power += audio[i] * audio[i] / period;
  g_assert_cmpfloat_with_epsilon (sqrt (2 * power), 0.5 / hypot (1, 2 * G_PI * tone * 75e-6), 2e-3);
  compare_with_gnuradio (&row, "receiver", 0, 0);
}

/* Both receive @block samples at a time, and add no latency. */
static void
time_reverb (guint seconds, guint block)
{
  static const char *const peers[][2] = { { "8192", "`afir maxp=8192`" },
    { "32768", "`afir maxp=32768`" } };
  g_autofree char *workload =
      g_strdup_printf ("stereo reverb, %u s, blocks of %u samples", seconds, block);
  g_autofree char *launch = g_strdup_printf ("gpufir @ taps=%s block-size=%u", taps_path, block);
  g_autoptr (GPtrArray) filters = g_ptr_array_new_with_free_func ((GDestroyNotify) ffmpeg_free);
  g_auto (Row) row = { 0 };

  if (!row_init (&row, FALSE, workload))
    return;

  g_autofree float *taps = write_taps (2, seconds * AUDIO_RATE);
  row.real = TRUE;
  row.channels = 2;
  row.length = block;
  row_start (&row, launch,
      "audio/x-raw,format=" GST_AUDIO_NE (F32) ",channels=2,layout=interleaved,"
                                               "rate=" G_STRINGIFY (AUDIO_RATE));
  check_fir (&row, taps, (gsize) seconds * AUDIO_RATE, 1, 0);
  for (guint i = 0; i < G_N_ELEMENTS (peers); i++) {
    g_autofree char *filter =
        g_strdup_printf ("anull[dry];anoisesrc=d=%u,aformat=fltp:%d:stereo[response];"
                         "[dry][response]afir=minp=%u:maxp=%s",
            seconds, AUDIO_RATE, block, peers[i][0]);

    g_ptr_array_add (filters, ffmpeg_new_stereo (filter, AUDIO_RATE, (int) block));
    row.candidates[1 + i] = ffmpeg_get_candidate (filters->pdata[i], peers[i][1]);
  }
  bench_time (row.candidates, 1 + filters->len);
  bench_report (row.title, 1e-6 * block, "MS/s", row.candidates, 1 + filters->len);
}

int
main (int argc, char **argv)
{
  g_autofree char *directory = NULL;

  bench_init (argc, argv);
  ASSERT_OK (directory = g_dir_make_tmp ("bench-filter-XXXXXX", &error));
  taps_path = g_build_filename (directory, "taps.npy", NULL);
  for (gboolean gpu = FALSE; gpu <= bench_has_gpu (); gpu++) {
    time_spectra (gpu, 1024, 1);
    time_fir (gpu, 129, 10);
    time_fir (gpu, 801, 50);
    time_fir (gpu, 33, 1);
    time_fir (gpu, 4096, 1);
    time_spectra (gpu, 64, 12);
    time_spectra (gpu, 1000, 4);
    time_receiver (gpu);
  }
  time_reverb (5, 1024);
  time_reverb (5, 128);
  time_reverb (1, 4096);
  g_unlink (taps_path);
  g_rmdir (directory);
  g_free (taps_path);
  return 0;
}
