/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every element in many formats and sizes, against stock elements; then with threads, at ten times
 * the size, and the startup time. */
#include "tests/benchmarks/cases.h"

#define MONO AUDIO (F32LE, 1)
#define ONE_THREAD "backend=cpu n-threads=1"

#define N_STARTS 9

static const Case small_cases[] = {
  { "`gpufft`", "gpufft @ output=db", MONO, 64, NULL },
  { "`gpufft size=64`", "gpufft @ size=64 output=db", MONO, 64, NULL },
  { "`gpufir`, 33 taps", "gpufir @ cutoff=9000 transition=8500", MONO, 64, NULL },
  { "`dlutsample`", "dlutsample @ table=curve.csv", MONO, 64, NULL },
  { "`gputranspose`", "gputranspose @", AUDIO (F32LE, 2), 64, NULL },
  { "`dspconvert`", "dspconvert @ ! capsfilter caps=audio/x-raw,format=F32LE", AUDIO (S16LE, 1), 64,
      NULL },
};

static const Case format_cases[] = {
  { "dB spectrum, S16, 6 channels", "gpufft @ output=db", AUDIO (S16LE, 6), 4800,
      "spectrum bands=513 multi-channel=true post-messages=false" },
  { "dB spectrum, S24 stereo, 1000 points", "gpufft @ size=1000 output=db", AUDIO (S24LE, 2), 4800,
      "spectrum bands=501 multi-channel=true post-messages=false" },
  { "dB spectrum, F64, 1536 points", "gpufft @ size=1536 output=db", AUDIO (F64LE, 1), 48000,
      "spectrum bands=769 post-messages=false" },
  { "dB spectrum, 4096 points, hop 64", "gpufft @ size=4096 hop=64 output=db", MONO, 4800, NULL },
  { "mean of 100 spectra, CS16", "gpufft @ output=db average=100", IQ (CS16, 1e6), 100000, NULL },
  { "detrended power, CS8, 10007 points", "gpufft @ size=10007 output=power detrend=true",
      IQ (CS8, 1e6), 100000, NULL },
  { "transform and inverse, stereo, hop 256", "gpufft @ hop=256 ! gpufft @ direction=inverse",
      AUDIO (F32LE, 2), 4800, NULL },
  { "2-D dB spectrum, RGB 641×479", "gpufft @ output=db shift=true", VIDEO (RGB, 641, 479), 1,
      NULL },
  { "rotate, I420 7680×4320", "gputranspose @ video-direction=90r", VIDEO (I420, 7680, 4320), 1,
      "videoflip video-direction=90r" },
  { "rotate, YUY2 1918×1080", "gputranspose @ video-direction=90r", VIDEO (YUY2, 1918, 1080), 1,
      "videoflip video-direction=90r" },
  { "mirror, BGR 1367×769", "gputranspose @ video-direction=horiz", VIDEO (BGR, 1367, 769), 1,
      "videoflip video-direction=horiz" },
  { "transpose, P010 1920×1080", "gputranspose @", VIDEO (P010_10LE, 1920, 1080), 1, NULL },
  { "transpose, CF32 1000×333", "gputranspose @", ARRAY (CF32, 1000, 333), 1, NULL },
  { "deinterleave, S16, 6 channels", "gputranspose @", AUDIO (S16LE, 6), 4800,
      "audioconvert ! capsfilter caps=audio/x-raw,layout=non-interleaved" },
  { "S16 to F32", "dspconvert @ ! capsfilter caps=audio/x-raw,format=F32LE", AUDIO (S16LE, 2), 4800,
      "audioconvert ! capsfilter caps=audio/x-raw,format=F32LE" },
  { "S16 to S32", "dspconvert @ ! capsfilter caps=audio/x-raw,format=S32LE", AUDIO (S16LE, 2), 4800,
      "audioconvert ! capsfilter caps=audio/x-raw,format=S32LE" },
  { "F32 to S16", "dspconvert @ ! capsfilter caps=audio/x-raw,format=S16LE", AUDIO (F32LE, 2), 4800,
      "audioconvert dithering=none ! capsfilter caps=audio/x-raw,format=S16LE" },
  { "F32 to S24", "dspconvert @ ! capsfilter caps=audio/x-raw,format=S24LE", AUDIO (F32LE, 2), 4800,
      "audioconvert dithering=none ! capsfilter caps=audio/x-raw,format=S24LE" },
  { "S24 to F32", "dspconvert @ ! capsfilter caps=audio/x-raw,format=F32LE", AUDIO (S24LE, 2), 4800,
      "audioconvert ! capsfilter caps=audio/x-raw,format=F32LE" },
  { "CU8 to CF32", "dspconvert @ ! capsfilter caps=application/x-iq,format=CF32", IQ (CU8, 1e6),
      32768, NULL },
  { "RGB 1280×720 to F32 planes", "dspconvert @ ! capsfilter caps=application/x-array,format=F32",
      VIDEO (RGB, 1280, 720), 1, NULL },
  { "curve, S16 stereo", "dlutsample @ table=curve.csv", AUDIO (S16LE, 2), 4800, NULL },
  { "curve, F32", "dlutsample @ table=curve.csv", MONO, 4800, NULL },
  { "gain curve, CF32", "dlutsample @ table=curve.csv", IQ (CF32, 1e6), 32768, NULL },
  { "curve, I420 1920×1080", "dlutsample @ table=curve.csv", VIDEO (I420, 1920, 1080), 1,
      "gamma gamma=2" },
  { "curve, RGBA 1920×1080", "dlutsample @ table=curve.csv", VIDEO (RGBA, 1920, 1080), 1,
      "gamma gamma=2" },
  { "cube, P010 1920×1080", "dlutsample @ table=grade.cube", VIDEO (P010_10LE, 1920, 1080), 1,
      NULL },
  { "cube, BGR 1367×769", "dlutsample @ table=grade.cube", VIDEO (BGR, 1367, 769), 1, NULL },
  { "lens, I420 7680×4320", "dlutwarp @ calibration=lens.yaml", VIDEO (I420, 7680, 4320), 1, NULL },
  { "lens, YUY2 1280×720", "dlutwarp @ calibration=lens.yaml", VIDEO (YUY2, 1280, 720), 1, NULL },
  { "lens, GRAY16 1280×720", "dlutwarp @ calibration=lens.yaml", VIDEO (GRAY16_LE, 1280, 720), 1,
      NULL },
  { "polar scan, F32 512×720", "dlutwarp @ polar=true", ARRAY (F32, 512, 720), 1, NULL },
  { "low-pass, 6 channels, 201 taps", "gpufir @ cutoff=5000 transition=1350", AUDIO (F32LE, 6),
      4800, "audiowsinclimit cutoff=5000 length=201" },
  { "decimation of CU8 by 7", "gpufir @ decimation=7", IQ (CU8, 1e6), 100000, NULL },
  { "narrow FM with squelch, CS16", "iqdemod @ mode=nbfm squelch=-90", IQ (CS16, 960e3), 19200,
      NULL },
  { "upper sideband, CF32", "iqdemod @ mode=usb", IQ (CF32, 192e3), 3840, NULL },
};

static const Case thread_cases[] = {
  { "dB spectra of CU8", "gpufft @ output=db", IQ (CU8, 1e8), 1 << 22, NULL },
  { "mean spectrum, hop 128", "gpufft @ hop=128 output=db average=1000", IQ (CU8, 1e8), 1 << 20,
      NULL },
  { "2-D FFT, 1920×1080", "gpufft @", VIDEO (GRAY8, 1920, 1080), 1, NULL },
  { "FFT, 2^22", "gpufft @ size=4194304", IQ (CF32, 1e8), 1 << 22, NULL },
  { "cube, RGBA 3840×2160", "dlutsample @ table=grade.cube", VIDEO (RGBA, 3840, 2160), 1, NULL },
  { "lens, NV12 3840×2160", "dlutwarp @ calibration=lens.yaml", VIDEO (NV12, 3840, 2160), 1, NULL },
  { "decimation of CU8 by 50", "gpufir @ decimation=50 frequency=1e6", IQ (CU8, 1e8), 1 << 22,
      NULL },
  { "filter, 4000 taps", "gpufir @ cutoff=1e6 transition=1.35e5", IQ (CF32, 1e8), 1 << 21, NULL },
  { "transpose, RGBA 1920×1080", "gputranspose @", VIDEO (RGBA, 1920, 1080), 1, NULL },
  { "dB spectra of CU8, 64 KiB", "gpufft @ output=db", IQ (CU8, 1e8), 1 << 15, NULL },
  { "lens, NV12 640×360", "dlutwarp @ calibration=lens.yaml", VIDEO (NV12, 640, 360), 1, NULL },
};

/* Each case, and then the same at ten times the frame, transform or table size. */
static const Case growth_cases[][2] = {
  { { "transpose, RGBA 1920×1080", "gputranspose @", VIDEO (RGBA, 1920, 1080), 1, NULL },
      { "6072×3416", "gputranspose @", VIDEO (RGBA, 6072, 3416), 1, NULL } },
  { { "lens, NV12 1920×1080", "dlutwarp @ calibration=lens.yaml", VIDEO (NV12, 1920, 1080), 1,
        NULL },
      { "6072×3416", "dlutwarp @ calibration=lens.yaml", VIDEO (NV12, 6072, 3416), 1, NULL } },
  { { "dB spectra, 16000 points", "gpufft @ size=16000 output=db", IQ (CU8, 1e8), 160000, NULL },
      { "160000", "gpufft @ size=160000 output=db", IQ (CU8, 1e8), 160000, NULL } },
  { { "filter, 4000 taps", "gpufir @ cutoff=1e6 transition=1.35e5", IQ (CF32, 1e8), 1 << 21, NULL },
      { "40000", "gpufir @ cutoff=1e6 transition=1.35e4", IQ (CF32, 1e8), 1 << 21, NULL } },
  { { "cube, 33³", "dlutsample @ table=grade.cube", VIDEO (RGBA, 1920, 1080), 1, NULL },
      { "71³", "dlutsample @ table=fine.cube", VIDEO (RGBA, 1920, 1080), 1, NULL } },
};

static Harness *
make_harness (const Case *bench_case, const char *launch, GBytes *input)
{
  return harness_new (
      launch, bench_case->caps, g_bytes_get_data (input, NULL), g_bytes_get_size (input));
}

static void
compare_with_peer (const Case *bench_case, const char *group, const char *backend, const char *peer,
    const char *peer_name)
{
  g_autofree char *title = g_strdup_printf ("%s, %s", group, bench_case->title),
                  *launch = case_get_launch_line (bench_case, backend);
  double values = 0;

  if (!bench_is_selected (title))
    return;

  g_autoptr (GBytes) input = case_make_input (bench_case, &values);
  g_autoptr (Harness) ours = make_harness (bench_case, launch, input),
                      other = peer ? make_harness (bench_case, peer, input) : NULL;
  Candidate candidates[] = { harness_get_candidate (ours, "ours"),
    harness_get_candidate (other, peer_name) };

  case_check_output (bench_case, input, backend);
  if (g_str_has_prefix (title, "GPU"))
    harness_cycle_buffers (ours, 4);
  else
    candidates[0].sync = candidates[1].sync = NULL;
  bench_time (candidates, peer ? 2 : 1);
  bench_report (title, 1e-6 * values, "M/s", candidates, 2);
}

static void
compare_with_stock (const Case *bench_case)
{
  g_autofree char *name = bench_case->peer
      ? g_strdup_printf ("`%.*s`", (int) strcspn (bench_case->peer, " "), bench_case->peer)
      : NULL;

  compare_with_peer (bench_case, "CPU", ONE_THREAD, bench_case->peer, name);
}

/* `volume` works in place, so its output is its next input. */
static void
push_last_output (gpointer data)
{
  Harness *harness = data;

  g_assert_cmpint (
      gst_pad_push (harness->src, g_queue_pop_head (&harness->outputs)), ==, GST_FLOW_OK);
}

static void
time_small (const Case *bench_case)
{
  g_autofree char *title = g_strconcat ("64 samples, ", bench_case->title, NULL),
                  *launch = case_get_launch_line (bench_case, "");
  const char *stock = strchr (launch, '!') ? "volume volume=1.000001 ! capsfilter caps=audio/x-raw"
                                           : "volume volume=1.000001";
  double values = 0;

  if (!bench_is_selected (title))
    return;

  g_autoptr (GBytes) input = case_make_input (bench_case, &values),
                     mono = case_make_input (small_cases, &values);
  g_autoptr (Harness) ours = make_harness (bench_case, launch, input),
                      volume = make_harness (small_cases, stock, mono);
  Candidate candidates[] = { { "ours", harness_push, .data = ours },
    { "`volume`", push_last_output, .data = volume } };

  case_check_output (bench_case, input, "");
  harness_push (volume);
  bench_time (candidates, 2);
  bench_report (title, 1e-6, "M buffers/s", candidates, 2);
}

/* The ratio is of values per second, so 1 means that time is proportional to the data size. */
static void
time_growth (const Case pair[2])
{
  g_autofree char *title = g_strdup_printf ("Growth, %s to %s", pair[0].title, pair[1].title);
  Candidate times[2] = { 0 };

  if (!bench_is_selected (title))
    return;
  for (guint i = 0; i < 2; i++) {
    double values = 0;
    g_autofree char *launch = case_get_launch_line (&pair[i], ONE_THREAD);
    g_autoptr (GBytes) input = case_make_input (&pair[i], &values);
    g_autoptr (Harness) harness = make_harness (&pair[i], launch, input);
    Candidate timed = { "", harness_push, .data = harness };

    case_check_output (&pair[i], input, ONE_THREAD);
    bench_time (&timed, 1);
    times[1 - i] = (Candidate){ "the base size", .seconds = timed.seconds / values };
  }
  bench_report (title, 1e-6, "M/s", times, 2);
}

/* From creating the element to its first output, with the plugin loaded. */
static void
time_start (const Case *bench_case)
{
  g_autofree char *title = g_strconcat ("Start, ", bench_case->title, NULL),
                  *launch = case_get_launch_line (bench_case, "");
  GstClockTime best = GST_CLOCK_TIME_NONE;
  double values = 0;

  if (!bench_is_selected (title))
    return;

  g_autoptr (GBytes) input = case_make_input (bench_case, &values);
  for (guint i = 0; i < N_STARTS; i++) {
    GstClockTime start = gst_util_get_timestamp ();
    g_autoptr (Harness) harness = make_harness (bench_case, launch, input);

    while (harness->outputs.length == 0)
      harness_push (harness);

    GstClockTime time = gst_util_get_timestamp () - start;
    best = MIN (best, time);
  }
  g_print ("| %s | %.1f ms | | |\n", title, (double) best / GST_MSECOND);
}

int
main (int argc, char **argv)
{
  g_autofree char *threads = g_strdup_printf ("%u threads", g_get_num_processors ());

  bench_init (argc, argv);
  cases_set_up ();
  for (const Case *bench_case = small_cases; bench_case < small_cases + G_N_ELEMENTS (small_cases);
       bench_case++)
    time_small (bench_case);
  for (const Case *bench_case = format_cases;
       bench_case < format_cases + G_N_ELEMENTS (format_cases); bench_case++)
    compare_with_stock (bench_case);
  for (const Case *bench_case = format_cases;
       bench_case < format_cases + G_N_ELEMENTS (format_cases) && bench_has_gpu (); bench_case++)
    compare_with_peer (bench_case, "GPU", "backend=opencl", NULL, NULL);
  for (const Case *bench_case = thread_cases;
       bench_case < thread_cases + G_N_ELEMENTS (thread_cases); bench_case++) {
    g_autofree char *single_thread = case_get_launch_line (bench_case, ONE_THREAD);

    compare_with_peer (bench_case, threads, "backend=cpu", single_thread, "one thread");
  }
  for (guint i = 0; i < G_N_ELEMENTS (growth_cases); i++)
    time_growth (growth_cases[i]);
  for (const Case *bench_case = format_cases;
       bench_case < format_cases + G_N_ELEMENTS (format_cases); bench_case++)
    time_start (bench_case);
  cases_tear_down ();
  return 0;
}
