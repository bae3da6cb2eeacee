/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dlutgather as a streaming element. Its numbers are tested in pipelines/. */
#include <gst/controller/controller.h>

#include "tests/elements/timed.h"

#define INDEX "application/x-array,format=F32,width=1,item-rate=10.0"
#define TABLE(rate) "application/x-array,format=U8,width=2,item-rate=(double)" #rate
#define ROW_INDEX "application/x-array,format=F32,channels=2,width=4"
#define MIRROR FLOATS (3, 2, 1, 0, 0, 0, 0, 0)
#define GRAY "video/x-raw,format=GRAY8,width=4,height=1,framerate=10/1"

typedef struct {
  GstElement *element;
  GstHarness *index; /* also has the output */
  GstHarness *table; /* has the element's clock */
} Fixture;

static Fixture
make_fixture (const char *index_caps, const char *table_caps)
{
  Fixture self = { gst_element_factory_make ("dlutgather", NULL) };
  g_autoptr (GstBus) bus = gst_bus_new ();

  gst_element_set_bus (self.element, bus);
  gst_util_set_object_arg (G_OBJECT (self.element), "backend", support_get_backend ());
  self.index = attach_harness (self.element, "index", TRUE, index_caps);
  self.table = attach_harness (self.element, "table", FALSE, table_caps);
  return self;
}

static void
clear_fixture (Fixture *self)
{
  gst_bus_set_flushing (GST_ELEMENT_BUS (self->element), TRUE);
  gst_harness_teardown (self->table);
  gst_harness_teardown (self->index);
  gst_object_unref (self->element);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Fixture, clear_fixture)

static void
push_segments (const Fixture *self, double rate, guint stop)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = rate;
  segment.stop = stop * GST_MSECOND;
  gst_harness_push_event (self->index, gst_event_new_segment (&segment));
  gst_harness_push_event (self->table, gst_event_new_segment (&segment));
}

GST_START_TEST (test_frames_pair_by_running_time_at_any_rate)
{
  static const double rates[] = { 1, 2, 0.5 };

  for (guint i = 0; i < G_N_ELEMENTS (rates); i++) {
    g_auto (Fixture) f = make_fixture (INDEX, TABLE (5));
    const GstSegment *segment = NULL;

    push_segments (&f, rates[i], 400);
    push_timed (f.table, 0, BYTES ("abcd"));
    push_timed (f.index, 0, FLOATS (0, 1, 0, 1));
    expect_timed (f.index, 0, TRUE, BYTES ("ab"));
    expect_timed (f.index, 200, FALSE, BYTES ("cd"));

    g_autoptr (GstEvent) event = pull_event_of_type (f.index, GST_EVENT_SEGMENT);
    gst_event_parse_segment (event, &segment);
    fail_unless_equals_float (segment->rate, rates[i]);
  }
}
GST_END_TEST

GST_START_TEST (test_reverse_playback_pairs_buffers_of_different_lengths)
{
  g_auto (Fixture) f = make_fixture (INDEX, TABLE (10));

  push_segments (&f, -1, 400);
  push_timed (f.table, 300, BYTES ("gh"));
  push_timed (f.table, 0, BYTES ("abcdef"));
  push_timed (f.index, 100, FLOATS (0, 1, 0));
  push_ok (f.index, make_timed_buffer (0, GST_BUFFER_FLAG_DISCONT, FLOATS (1)));
  expect_timed (f.index, 300, TRUE, BYTES ("g"));
  expect_timed (f.index, 100, TRUE, BYTES ("cf"));
  expect_timed (f.index, 0, TRUE, BYTES ("b"));
}
GST_END_TEST

GST_START_TEST (test_gaps_pass_and_heartbeats_change_nothing)
{
  g_auto (Fixture) f = make_fixture (INDEX, TABLE (10));

  push_gap_event (f.table, 0, 0);
  push_timed (f.index, 0, FLOATS (0, 1, 0));
  expect_gap_event (f.index, 0, 0);
  push_timed (f.table, 0, BYTES ("ab"));
  expect_timed (f.index, 0, TRUE, BYTES ("a"));
  push_gap_event (f.table, 100, 100);
  expect_timed (f.index, 100, FALSE, BYTES ("b"));
  push_timed (f.table, 200, BYTES ("cdefghij"));
  expect_timed (f.index, 200, FALSE, BYTES ("c"));
  push_gap_event (f.index, 300, 200);
  expect_gap_event (f.index, 300, 200);
  push_timed (f.index, 500, FLOATS (1));
  expect_timed (f.index, 500, TRUE, BYTES ("j"));
}
GST_END_TEST

GST_START_TEST (test_a_stalled_table_repeats_and_rejoins)
{
  g_auto (Fixture) f = make_fixture (INDEX, TABLE (10));
  g_autoptr (GstTestClock) clock = gst_harness_get_testclock (f.table);
  GstClockTime latency = gst_harness_query_latency (f.index);

  fail_unless_equals_uint64 (latency, 1040 * GST_MSECOND);
  push_timed (f.table, 0, BYTES ("ab"));
  push_timed (f.index, 0, FLOATS (0, 1, 0));
  expect_timed (f.index, 0, TRUE, BYTES ("a"));
  gst_test_clock_crank (clock);
  fail_unless_equals_uint64 (gst_clock_get_time (GST_CLOCK (clock)), latency + 100 * GST_MSECOND);
  expect_timed (f.index, 100, FALSE, BYTES ("b"));
  push_timed (f.table, 100, BYTES ("cdef"));
  expect_timed (f.index, 200, FALSE, BYTES ("e"));
}
GST_END_TEST

GST_START_TEST (test_a_stalled_reference_repeats_and_never_goes_backwards)
{
  g_auto (Fixture) f = make_fixture (INDEX, TABLE (10));

  push_timed (f.index, 0, FLOATS (1));
  push_timed (f.table, 0, BYTES ("abcdef"));
  expect_timed (f.index, 0, TRUE, BYTES ("b"));
  gst_harness_crank_single_clock_wait (f.table);
  expect_timed (f.index, 100, FALSE, BYTES ("d"));
  push_timed (f.index, 100, FLOATS (1, 0));
  expect_timed (f.index, 200, FALSE, BYTES ("e"));
}
GST_END_TEST

GST_START_TEST (test_an_input_that_never_starts_gives_gaps)
{
  g_auto (Fixture) f = make_fixture (INDEX, TABLE (10));

  push_timed (f.index, 0, FLOATS (0, 1));
  gst_harness_crank_single_clock_wait (f.table);
  expect_gap_event (f.index, 0, 100);
  push_timed (f.table, 100, BYTES ("ab"));
  expect_timed (f.index, 100, TRUE, BYTES ("b"));
}
GST_END_TEST

GST_START_TEST (test_properties_follow_control_bindings_without_discont)
{
  g_auto (Fixture) f = make_fixture (INDEX, TABLE (1));
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();

  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 0, 0);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), GST_SECOND / 10, 1);
  /* The base class syncs any property that has this flag. */
  g_object_class_find_property (G_OBJECT_GET_CLASS (f.element), "offset-x")->flags |=
      GST_PARAM_CONTROLLABLE;
  gst_object_add_control_binding (GST_OBJECT (f.element),
      gst_direct_control_binding_new_absolute (GST_OBJECT (f.element), "offset-x", source));
  push_timed (f.table, 0, BYTES ("ab"));
  push_timed (f.index, 0, FLOATS (0));
  push_timed (f.index, 100, FLOATS (0));
  expect_timed (f.index, 0, TRUE, BYTES ("a"));
  expect_timed (f.index, 100, FALSE, BYTES ("b"));

  gst_util_set_object_arg (G_OBJECT (f.element), "border", "keep");
  push_timed (f.index, 200, FLOATS (-1));
  push_timed (f.index, 300, FLOATS (0));
  expect_timed (f.index, 200, FALSE, BYTES ("a"));
  expect_timed (f.index, 300, FALSE, BYTES ("b"));
  expect_message (f.index, GST_MESSAGE_WARNING, "border=keep");
  expect_no_message_of_type (f.index, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
}
GST_END_TEST

GST_START_TEST (test_the_table_gives_its_metas_and_unknown_fields)
{
  g_auto (Fixture) f = make_fixture (ROW_INDEX,
      "video/x-raw,format=GRAY8,width=8,height=1,framerate=10/1,content-light-level=(string)9:4");
  GstBuffer *frame = add_crop_meta (make_timed_buffer (0, 0, BYTES ("abcdefgh")), 2, 0, 5, 1);

  gst_buffer_add_video_region_of_interest_meta (frame, "face", 2, 0, 1, 1);
  push_timed (f.index, 0, MIRROR);
  push_ok (f.table, add_reference_time (frame, 5000));

  g_autoptr (GstBuffer) output = pull_timed (f.index, 0, TRUE, BYTES ("fedc"));
  expect_reference_time (output, 5000);
  fail_if (gst_buffer_get_video_region_of_interest_meta (output));
  fail_if (gst_buffer_get_video_crop_meta (output));
  expect_caps (f.index, GRAY ",content-light-level=(string)9:4");
}
GST_END_TEST

GST_START_TEST (test_late_video_frames_are_skipped)
{
  g_auto (Fixture) f = make_fixture (ROW_INDEX, GRAY);

  push_timed (f.index, 0, MIRROR);
  gst_harness_push_event (f.index, gst_event_new_eos ());
  push_timed (f.table, 0, BYTES ("abcd"));
  expect_timed (f.index, 0, TRUE, BYTES ("dcba"));
  gst_harness_push_upstream_event (
      f.index, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, 250 * GST_MSECOND, 0));
  push_timed (f.table, 100, BYTES ("efgh"));
  push_timed (f.table, 200, BYTES ("ijkl"));
  expect_timed (f.index, 200, TRUE, BYTES ("lkji"));

  g_autoptr (GstMessage) qos = gst_bus_pop_filtered (GST_ELEMENT_BUS (f.element), GST_MESSAGE_QOS);
  fail_unless (qos);
  g_object_set (f.element, "qos", FALSE, NULL);
  gst_harness_push_upstream_event (
      f.index, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
  push_timed (f.table, 300, BYTES ("mnop"));
  expect_timed (f.index, 300, FALSE, BYTES ("ponm"));
}
GST_END_TEST

GST_START_TEST (test_downstream_caps_reach_the_table)
{
  g_auto (Fixture) f = make_fixture (ROW_INDEX, GRAY);
  g_autoptr (GstCaps) expected = gst_caps_from_string ("video/x-raw,format=NV12");
  g_autoptr (GstCaps) any_size = gst_caps_from_string ("video/x-raw,width=640,framerate=1/1");

  gst_harness_set_sink_caps_str (f.index, "video/x-raw,format=NV12,width=4,framerate=10/1");

  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (f.table->srcpad, NULL);
  fail_unless (gst_caps_is_subset (caps, expected) && gst_caps_can_intersect (caps, any_size));
}
GST_END_TEST

GST_START_TEST (test_variable_rate_video_keeps_its_timestamps_with_an_untimed_index)
{
  g_auto (Fixture) f = make_fixture (ROW_INDEX, GRAY ",framerate=0/1");

  push_ok (f.index, make_buffer (MIRROR));
  gst_harness_push_event (f.index, gst_event_new_eos ());
  push_timed (f.table, 1000, BYTES ("abcd"));
  expect_timed (f.index, 1000, TRUE, BYTES ("dcba"));
  push_timed (f.table, 1030, BYTES ("efgh"));
  expect_timed (f.index, 1030, FALSE, BYTES ("hgfe"));
}
GST_END_TEST

/* Prerolls a 4x1 video table with a mirroring index that cannot seek, and has ended if @has_eos. */
static GstElement *
preroll_with_unseekable_index (gboolean has_eos)
{
  static const float mirror[] = { 3, 2, 1, 0, 0, 0, 0, 0 };
  g_autofree char *launch =
      g_strdup_printf ("dlutgather name=g backend=%s ! appsink name=sink sync=false "
                       "videotestsrc pattern=smpte100 ! " GRAY " ! g.table "
                       "appsrc name=index format=time caps=\"" ROW_INDEX "\" ! g.index",
          support_get_backend ());
  GstElement *pipeline = gst_parse_launch (launch, NULL);
  g_autoptr (GstElement) index = gst_bin_get_by_name (GST_BIN (pipeline), "index");
  g_autoptr (GstPad) srcpad = gst_element_get_static_pad (index, "src");
  g_autoptr (GstPad) pad = gst_pad_get_peer (srcpad);
  g_autoptr (GstBuffer) buffer = make_buffer (mirror, sizeof mirror);
  GstFlowReturn flow = GST_FLOW_OK;

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  g_signal_emit_by_name (index, "push-buffer", buffer, &flow);
  if (has_eos)
    g_signal_emit_by_name (index, "end-of-stream", &flow);
  fail_unless (gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE));
  while (has_eos && !GST_OBJECT_FLAG_IS_SET (pad, GST_PAD_FLAG_EOS))
    g_usleep (1000);
  return pipeline;
}

static GstSample *
pull_preroll (GstElement *pipeline)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  GstSample *sample = NULL;

  g_signal_emit_by_name (sink, "try-pull-preroll", 10 * GST_SECOND, &sample);
  fail_unless (sample != NULL);
  return sample;
}

GST_START_TEST (test_a_seek_keeps_an_unseekable_index_that_has_ended)
{
  g_autoptr (GstElement) pipeline = preroll_with_unseekable_index (TRUE);
  g_autoptr (GstSample) initial = pull_preroll (pipeline);
  guint8 pixels[4];

  gst_buffer_extract (gst_sample_get_buffer (initial), 0, pixels, sizeof pixels);
  for (GstClockTime time = 3 * GST_SECOND; time > 0; time -= GST_SECOND) {
    fail_unless (
        gst_element_seek_simple (pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, (gint64) time));

    g_autoptr (GstSample) sample = pull_preroll (pipeline);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), time);
    gst_check_buffer_data (gst_sample_get_buffer (sample), pixels, sizeof pixels);
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST (test_a_seek_fails_while_an_unseekable_index_continues)
{
  g_autoptr (GstElement) pipeline = preroll_with_unseekable_index (FALSE);

  fail_if (gst_element_seek_simple (pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SECOND));
  fail_unless_equals_int (
      gst_element_get_state (pipeline, NULL, NULL, 0), GST_STATE_CHANGE_SUCCESS);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_frames_pair_by_running_time_at_any_rate),
    TEST (test_reverse_playback_pairs_buffers_of_different_lengths),
    TEST (test_gaps_pass_and_heartbeats_change_nothing),
    TEST (test_a_stalled_table_repeats_and_rejoins),
    TEST (test_a_stalled_reference_repeats_and_never_goes_backwards),
    TEST (test_an_input_that_never_starts_gives_gaps),
    TEST (test_properties_follow_control_bindings_without_discont),
    TEST (test_the_table_gives_its_metas_and_unknown_fields),
    TEST (test_late_video_frames_are_skipped),
    TEST (test_downstream_caps_reach_the_table),
    TEST (test_variable_rate_video_keeps_its_timestamps_with_an_untimed_index),
    TEST (test_a_seek_keeps_an_unseekable_index_that_has_ended),
    TEST (test_a_seek_fails_while_an_unseekable_index_continues),
  };

  return run_tests ("dlutgather", tests, G_N_ELEMENTS (tests));
}
