/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Long streams lose no sample, keep exact time and use constant memory. TEST_SECONDS sets the
 * duration of the live one. */
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/elements/common.h"

#define RATE 48000
#define BUFFER_SAMPLES 333
#define TONE_FREQUENCY 1234
#define MIXER_FREQUENCY 1000
#define DECIMATION 4
#define TRANSIENT_SAMPLES 2000
#define MAX_HEAP_GROWTH (128 << 10)
#define MAX_RESIDENT_GROWTH (2 << 20)

/* The minimum use of memory in each quarter of a stream, in bytes. The first quarter is warm-up,
 * and a minimum leaves out the buffers that are in flight. */
typedef struct {
  gint64 heap[4], resident[4];
} MemoryUsage;

typedef struct {
  guint64 n_samples, n_expected;
  double first_phase, max_error;
  MemoryUsage memory;
} Statistics;

static void
update_minimum (gint64 *minimum, gint64 value)
{
  *minimum = *minimum ? MIN (*minimum, value) : value;
}

static void
record_memory_usage (MemoryUsage *usage, guint64 position, guint64 length)
{
  guint quarter = MIN (4 * position / length, 3);
  struct mallinfo2 heap = mallinfo2 ();
  g_autofree char *statm = NULL;

  g_assert_true (g_file_get_contents ("/proc/self/statm", &statm, NULL, NULL));
  update_minimum (&usage->heap[quarter], (gint64) (heap.uordblks + heap.hblkhd));
  update_minimum (
      &usage->resident[quarter], strtol (strchr (statm, ' '), NULL, 10) * sysconf (_SC_PAGESIZE));
}

static void
expect_constant_memory (const MemoryUsage *usage)
{
  gint64 heap_growth = usage->heap[3] - usage->heap[1];
  gint64 resident_growth = usage->resident[3] - usage->resident[1];

  g_print ("Growth in bytes: heap %" G_GINT64_FORMAT ", resident %" G_GINT64_FORMAT "\n",
      heap_growth, resident_growth);
  /* AddressSanitizer replaces malloc() and quarantines freed memory. It reports leaks itself. */
#ifndef __SANITIZE_ADDRESS__
  g_assert_true (usage->heap[1] > 0 && usage->heap[3] > 0);
  g_assert_cmpint (heap_growth, <, MAX_HEAP_GROWTH);
  g_assert_cmpint (resident_growth, <, MAX_RESIDENT_GROWTH);
#endif
}

/* The output must be the mixed-down tone, with a phase that depends only on the sample index. */
static GstPadProbeReturn
check_samples (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Statistics *stats = data;
  GstMapInfo map;

  g_assert_cmpuint (GST_BUFFER_OFFSET (info->data), ==, stats->n_samples);
  g_assert_true (gst_buffer_map (info->data, &map, GST_MAP_READ));
  for (const float *z = (float *) map.data; z < (float *) (map.data + map.size); z += 2) {
    guint64 index = stats->n_samples++;
    double phase =
        2 * G_PI * (double) (index * DECIMATION * (TONE_FREQUENCY - MIXER_FREQUENCY) % RATE) / RATE;

    if (index == TRANSIENT_SAMPLES)
      stats->first_phase = atan2f (z[1], z[0]) - phase;
    phase += stats->first_phase;
    if (index >= TRANSIENT_SAMPLES && index + TRANSIENT_SAMPLES < stats->n_expected)
      stats->max_error =
          MAX (stats->max_error, hypot (z[0] - 0.4 * cos (phase), z[1] - 0.4 * sin (phase)));
  }
  gst_buffer_unmap (info->data, &map);
  /* At EOS, the elements free their state. */
  if (stats->n_samples + TRANSIENT_SAMPLES < stats->n_expected)
    record_memory_usage (&stats->memory, stats->n_samples, stats->n_expected);
  return GST_PAD_PROBE_OK;
}

/* The queues are short, because pools grow with the number of buffers in flight. The frame rate
 * gives them enough video frames to fill during the warm-up. */
static void
run_chain (gboolean is_live, guint64 seconds)
{
  guint64 n_buffers = seconds * RATE / BUFFER_SAMPLES;
  g_autoptr (GString) line = g_string_new (NULL);
  g_autofree char *backend = g_strconcat ("backend=", support_get_backend (), NULL);
  Statistics stats = { .n_expected = (n_buffers * BUFFER_SAMPLES + DECIMATION - 1) / DECIMATION };

  g_string_printf (line,
      "audiotestsrc is-live=%d num-buffers=%d freq=%d samplesperbuffer=%d "
      "! audio/x-raw,format=%s,rate=%d ! gpufft @ hop=256 ! tee name=t "
      "! queue max-size-buffers=2 ! gpufft @ direction=inverse "
      "! gpufir @ frequency=%d cutoff=800 decimation=%d ! fakesink name=out async=false "
      "t. ! queue max-size-buffers=2 ! waterfall trace=true min-db=-100 "
      "! video/x-raw,width=320,height=240,framerate=%d/1 ! gputranspose @ ! fakesink async=false",
      is_live, (gint) n_buffers, TONE_FREQUENCY, BUFFER_SAMPLES, GST_AUDIO_NE (F32), RATE,
      MIXER_FREQUENCY, DECIMATION, is_live ? 16 : 4);
  g_string_replace (line, "@", backend, 0);

  g_autoptr (GstElement) pipeline = gst_parse_launch (line->str, NULL);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  gst_pad_add_probe (sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, check_samples, &stats, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (pipeline),
      (seconds + 240) * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_assert_true (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS);
  g_print ("%" G_GUINT64_FORMAT " samples, maximum error %.2g\n", stats.n_samples, stats.max_error);
  g_assert_cmpuint (stats.n_samples, ==, stats.n_expected);
  g_assert_cmpfloat (stats.max_error, <, 1e-3);
  expect_constant_memory (&stats.memory);
}

GST_START_TEST (test_a_live_chain)
{
  run_chain (TRUE, g_getenv ("TEST_SECONDS") ? strtoul (g_getenv ("TEST_SECONDS"), NULL, 10) : 4);
}
GST_END_TEST

/* Detects a leak of about 50 bytes per buffer. */
GST_START_TEST (test_a_long_chain)
{
  run_chain (FALSE, 40);
}
GST_END_TEST

GST_START_TEST (test_retunes_take_no_memory)
{
  const guint count = 12000 / support_get_subsample ();
  g_autoptr (GstCaps) caps =
      gst_caps_from_string ("application/x-iq,format=CF32,rate=51200.0,center-frequency=0.0");
  g_autoptr (GstHarness) h = harness_new ("gpufft @ size=64 output=db ! waterfall whole=true ! "
                                          "capsfilter caps=video/x-raw,width=160,height=120",
      "application/x-iq,format=CF32,rate=51200.0");
  MemoryUsage usage = { 0 };

  for (guint i = 0; i < count; i++) {
    caps = gst_caps_make_writable (caps);
    gst_caps_set_simple (caps, "center-frequency", G_TYPE_DOUBLE, 100.0 * i, NULL);
    gst_harness_push_event (h, gst_event_new_caps (caps));
    push_ok (h, make_zero_buffer (256 * sizeof (float[2])));
    while (gst_harness_events_in_queue (h) > 0)
      gst_event_unref (gst_harness_pull_event (h));
    record_memory_usage (&usage, i, count);
  }
  gst_harness_push_event (h, gst_event_new_eos ());
  g_assert_cmpuint (gst_harness_buffers_in_queue (h), ==, 1);
  expect_constant_memory (&usage);
}
GST_END_TEST

GST_START_TEST (test_time_is_exact_past_four_billion_samples)
{
  const guint64 start = (G_GUINT64_CONSTANT (1) << 33) + 7;
  g_autoptr (GstHarness) h = harness_new ("gpufft @ size=100 hop=25 ! gpufft @ direction=inverse",
      "application/x-iq,format=CF32,rate=44100.0");
  guint64 next = start;

  for (guint64 offset = start; offset < start + 9990; offset += 999) {
    GstBuffer *buffer = make_zero_buffer (999 * sizeof (float[2]));

    GST_BUFFER_PTS (buffer) = gst_util_uint64_scale_round (offset, GST_SECOND, 44100);
    GST_BUFFER_OFFSET (buffer) = offset;
    push_ok (h, buffer);
  }
  gst_harness_push_event (h, gst_event_new_eos ());
  while (gst_harness_buffers_in_queue (h) > 0) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);

    fail_unless_equals_uint64 (GST_BUFFER_OFFSET (buffer), next);
    g_assert_cmpint (llabs (GST_CLOCK_DIFF (GST_BUFFER_PTS (buffer),
                         gst_util_uint64_scale_round (next, GST_SECOND, 44100))),
        <=, 1);
    next += gst_buffer_get_size (buffer) / sizeof (float[2]);
  }
  fail_unless_equals_uint64 (next, start + 9990);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = { TEST (test_a_live_chain), TEST (test_a_long_chain),
    TEST (test_retunes_take_no_memory), TEST (test_time_is_exact_past_four_billion_samples) };

  return run_tests ("soak", tests, G_N_ELEMENTS (tests));
}
