/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The streaming behavior of iqfilesrc and the file sinks. File formats are tested in pipelines/. */
#include <fcntl.h>
#include <unistd.h>

#include "gst/formats/gstaccelrecording.h"
#include "tests/elements/common.h"

#define META \
  "{\"global\": {\"core:datatype\": \"cu8\", \"core:sample_rate\": 2.5}, \"captures\": [" \
  "{\"core:sample_start\": 0, \"core:frequency\": 1e6}, {\"core:sample_start\": 2, " \
  "\"core:frequency\": 2e6}," \
  "{\"core:sample_start\": 4, \"core:frequency\": 2e6, \"core:global_index\": 10}]}"

static GstElement *
open_paused (const char *line)
{
  GstElement *pipeline = gst_parse_launch (line, NULL);

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  fail_unless_equals_int (
      gst_element_get_state (pipeline, NULL, NULL, 10 * GST_SECOND), GST_STATE_CHANGE_SUCCESS);
  return pipeline;
}

static GstSample *
pull_sample (GstElement *pipeline)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  GstSample *sample = NULL;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_signal_emit_by_name (sink, "pull-sample", &sample);
  return sample;
}

static void
expect_buffer (
    GstElement *pipeline, const char *bytes, GstClockTime time, double frequency, gboolean discont)
{
  g_autoptr (GstSample) sample = pull_sample (pipeline);
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  GstAccelStreamInfo stream;

  gst_check_buffer_data (buffer, bytes, strlen (bytes));
  fail_unless (gst_accel_stream_info_from_caps (&stream, gst_sample_get_caps (sample), NULL));
  fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), time);
  fail_unless_equals_float (stream.center_frequency, frequency);
  fail_unless_equals_int (GST_BUFFER_IS_DISCONT (buffer), discont);
}

static void
seek_range (GstElement *pipeline, GstFormat format, gint64 start, gint64 stop)
{
  fail_unless (gst_element_seek (
      pipeline, 1, format, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, start, GST_SEEK_TYPE_SET, stop));
}

GST_START_TEST (test_captures_and_seeks)
{
  write_file ("a.sigmf-meta", META);
  write_file ("a.sigmf-data", "aAbBcCdDeEfF");
  g_autoptr (GstElement) pipeline =
      open_paused ("iqfilesrc location=a.sigmf-data ! appsink name=sink sync=false");
  gint64 duration = 0;

  fail_unless (gst_element_query_duration (pipeline, GST_FORMAT_TIME, &duration));
  fail_unless_equals_int64 (duration, 4800 * GST_MSECOND);
  expect_buffer (pipeline, "aAbB", 0, 1e6, TRUE);
  expect_buffer (pipeline, "cCdD", 800 * GST_MSECOND, 2e6, FALSE);
  expect_buffer (pipeline, "eEfF", 4 * GST_SECOND, 2e6, TRUE);
  fail_if (pull_sample (pipeline));

  seek_range (pipeline, GST_FORMAT_TIME, 1, 900 * GST_MSECOND);
  expect_buffer (pipeline, "bB", 400 * GST_MSECOND, 1e6, TRUE);
  expect_buffer (pipeline, "cC", 800 * GST_MSECOND, 2e6, FALSE);
  fail_if (pull_sample (pipeline));
  seek_range (pipeline, GST_FORMAT_TIME, 2 * GST_SECOND, -1);
  expect_buffer (pipeline, "eEfF", 4 * GST_SECOND, 2e6, TRUE);
  seek_range (pipeline, GST_FORMAT_DEFAULT, 11, -1);
  expect_buffer (pipeline, "fF", 4400 * GST_MSECOND, 2e6, TRUE);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

/* The file is sparse, and its length field has wrapped twice. */
GST_START_TEST (test_wav_over_8_gib)
{
  static const char header[] =
      "RIFF\0\0\0\0WAVEfmt \x10\0\0\0\1\0\2\0\x40\x42\x0f\0\0\0\0\0\2\0\x08\0data\4\0\0\0";
  static const char end[] = "lastLIST\2\0\0\0xx";
  const guint64 n_samples = G_GUINT64_CONSTANT (1) << 32;
  int fd = open ("long.wav", O_CREAT | O_WRONLY, 0600);

  fail_unless (write (fd, header, sizeof header - 1) > 0 &&
      pwrite (fd, end, sizeof end - 1, (off_t) (sizeof header - 1 + 2 * n_samples)) > 0);
  close (fd);

  g_autoptr (GstElement) pipeline =
      open_paused ("iqfilesrc location=long.wav ! appsink name=sink sync=false max-buffers=1");
  seek_range (pipeline, GST_FORMAT_TIME, (gint64) (n_samples * GST_USECOND), -1);
  expect_buffer (pipeline, "last", n_samples * GST_USECOND, 0, TRUE);
  fail_if (pull_sample (pipeline));
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

static void
check_memory_type (GstElement *tap, GstBuffer *buffer, gboolean *is_accel_memory)
{
  *is_accel_memory = buffer->pool &&
      gst_memory_is_type (gst_buffer_peek_memory (buffer, 0), GST_ACCEL_MEMORY_TYPE);
}

GST_START_TEST (test_source_reads_into_downstream_memory)
{
  write_file ("b_1k.cu8", "aAbB");
  g_autoptr (GstElement) pipeline = open_paused (
      "iqfilesrc location=b_1k.cu8 ! identity name=tap ! gpufft size=2 ! appsink name=sink");
  g_autoptr (GstElement) tap = gst_bin_get_by_name (GST_BIN (pipeline), "tap");
  gboolean is_accel_memory = FALSE;

  g_signal_connect (tap, "handoff", G_CALLBACK (check_memory_type), &is_accel_memory);
  seek_range (pipeline, GST_FORMAT_TIME, 0, -1);
  gst_sample_unref (pull_sample (pipeline));
  fail_unless (is_accel_memory);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST (test_source_rejects_reverse_playback_and_follows_a_retune)
{
  write_file ("c_1k.cu8", "aAbBcCdD");
  g_autoptr (GstElement) pipeline = open_paused (
      "iqfilesrc name=source location=c_1k.cu8 blocksize=2 ! appsink name=sink sync=false");
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");

  fail_if (gst_element_seek (pipeline, -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
      0, GST_SEEK_TYPE_SET, GST_SECOND));
  g_object_set (source, "center-frequency", 7e6, NULL);
  expect_buffer (pipeline, "aA", 0, 0, TRUE);
  expect_buffer (pipeline, "bB", GST_MSECOND, 7e6, FALSE);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

#define NONE (-1)

/* Each case follows 100 samples at offset 0 and time 0, at 1 kHz. */
GST_START_TEST (test_sink_starts_a_capture_at_each_jump)
{
  static const struct {
    gint64 offset, milliseconds;
    gboolean discont;
    gint64 gap_milliseconds;
    gint64 expected_index; /* of a second capture */
  } cases[] = {
    { 100, 100, FALSE, NONE, NONE },
    { 100, 130, FALSE, NONE, NONE },
    { NONE, 70, FALSE, NONE, NONE },
    { 100, 100, TRUE, NONE, NONE },
    { NONE, 130, FALSE, 0, NONE },
    { 103, 100, FALSE, NONE, 103 },
    { 500, 510, TRUE, NONE, 500 },
    { 500, NONE, FALSE, NONE, 500 },
    { NONE, 500, FALSE, NONE, 500 },
    { 100, 500, FALSE, NONE, 500 },
    { NONE, 105, TRUE, NONE, 105 },
    { NONE, 105, FALSE, 5, 105 },
    { NONE, NONE, TRUE, NONE, 100 },
    { 0, 0, FALSE, NONE, 100 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) h =
        harness_new ("iqfilesink location=jump", "application/x-iq,format=CU8,rate=1e3");

    for (guint second = FALSE; second <= TRUE; second++) {
      GstBuffer *buffer = make_zero_buffer (200);
      gint64 offset = second ? cases[i].offset : 0, time = second ? cases[i].milliseconds : 0;

      GST_BUFFER_PTS (buffer) = time == NONE ? NONE : time * GST_MSECOND;
      GST_BUFFER_OFFSET (buffer) = offset;
      GST_BUFFER_OFFSET_END (buffer) = offset == NONE ? NONE : offset + 100;
      if (cases[i].discont)
        GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
      if (second && cases[i].gap_milliseconds != NONE)
        gst_harness_push_event (
            h, gst_event_new_gap (100 * GST_MSECOND, cases[i].gap_milliseconds * GST_MSECOND));
      push_ok (h, buffer);
    }

    g_autoptr (GstAccelRecording) recording =
        gst_accel_recording_open ("jump.sigmf-meta", &(GstAccelRecordingOverrides){ 0 }, NULL);
    gint64 index = recording->captures->len == 2
        ? (gint64) gst_accel_recording_get_capture (recording, 1)->index
        : NONE;
    fail_unless (index == cases[i].expected_index, "Case %u: index %d", i, (gint) index);
  }
}
GST_END_TEST

static GstPadProbeReturn
replace_with_heartbeat (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  gst_pad_push_event (pad, gst_event_new_gap (0, 0));
  return GST_PAD_PROBE_DROP;
}

GST_START_TEST (test_sinks_preroll_on_a_heartbeat)
{
  static const char *const cases[][2] = {
    { "iqfilesink location=heartbeat", "application/x-iq,format=CU8,rate=1e3" },
    { "arrayfilesink location=heartbeat.npy", "application/x-array,format=U8,width=2" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *line =
        g_strdup_printf ("appsrc name=source format=time ! %s ! %s", cases[i][1], cases[i][0]);
    g_autoptr (GstElement) pipeline = gst_parse_launch (line, NULL);
    g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
    g_autoptr (GstPad) pad = gst_element_get_static_pad (source, "src");
    GstFlowReturn flow = GST_FLOW_OK;
    g_autoptr (GstBuffer) buffer = gst_buffer_new ();

    gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, replace_with_heartbeat, NULL, NULL);
    gst_element_set_state (pipeline, GST_STATE_PAUSED);
    g_signal_emit_by_name (source, "push-buffer", buffer, &flow);
    fail_unless_equals_int (
        gst_element_get_state (pipeline, NULL, NULL, 10 * GST_SECOND), GST_STATE_CHANGE_SUCCESS);
    gst_element_set_state (pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_captures_and_seeks),
    TEST (test_wav_over_8_gib),
    TEST (test_source_reads_into_downstream_memory),
    TEST (test_source_rejects_reverse_playback_and_follows_a_retune),
    TEST (test_sink_starts_a_capture_at_each_jump),
    TEST (test_sinks_preroll_on_a_heartbeat),
  };
  char *directory = enter_temporary_directory ();
  int status = run_tests ("iqfiles", tests, G_N_ELEMENTS (tests));

  remove_directory (directory);
  return status;
}
