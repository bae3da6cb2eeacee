/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpukernel as a streaming element. Its numbers and errors are tested in pipelines/. */
#include "tests/elements/timed.h"

#define SUM \
  "#pragma accel items 1\n#pragma accel state total[1]\n" \
  "kernel void sum (global const float *in, global float *out, global float *total, uint count," \
  "    float gain) {" \
  "  for (uint i = 0; i < count; i++)" \
  "    out[i] = *total += gain * in[i];" \
  "}"

#define POSITION "identity ! gpukernel name=k location=position.cl"
#define SUM_LAUNCH "identity ! gpukernel name=k location=sum.cl parameters=gain=1"
#define COPY_BYTES "identity ! gpukernel name=k location=bytes.cl"

static const float ones[] = { 1, 1, 1, 1, 1, 1 };

/* Pushes two ones, from within their memory, and returns the second output. */
static float
sum_two (GstHarness *h, GstBufferFlags flags)
{
  GstBuffer *buffer = make_buffer (ones, sizeof ones);
  float last = 0;

  gst_buffer_resize (buffer, sizeof (float), 2 * sizeof (float));
  GST_BUFFER_FLAG_SET (buffer, flags);

  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (h, buffer);
  gst_buffer_extract (output, sizeof last, &last, sizeof last);
  return last;
}

GST_START_TEST (test_state_outlasts_parameters_but_not_a_flush)
{
  g_autoptr (GstHarness) h = harness_new (SUM_LAUNCH, F32_MONO);
  GstSegment segment;

  fail_unless_equals_float (sum_two (h, 0), 2);
  set_element_property (h, "k", "parameters", "gain=10");
  fail_unless_equals_float (sum_two (h, 0), 22);
  set_element_property (h, "k", "parameters", "gain=100,other=1");
  fail_unless_equals_float (sum_two (h, 0), 42);
  expect_message (h, GST_MESSAGE_WARNING, "no number called \"other\"");
  fail_unless_equals_float (sum_two (h, GST_BUFFER_FLAG_DISCONT), 62);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (h, gst_event_new_flush_start ());
  gst_harness_push_event (h, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (h, gst_event_new_segment (&segment));
  fail_unless_equals_float (sum_two (h, 0), 20);
}
GST_END_TEST

GST_START_TEST (test_oversized_scratch_is_one_warning_and_keeps_the_state)
{
  static const char *const invalid[][2] = { { "gain=9,a=1e9,b=1,c=1", "local scratch" },
    { "gain=9,a=1,b=1e15,c=1", "global scratch" }, { "gain=9,a=1,b=1,c=1e15", "global scratch" } };

  write_file ("scratch.cl",
      "#pragma accel items 1\n#pragma accel scratch tile[a]\n#pragma accel scratch work[b]\n"
      "#pragma accel state total[c]\n__attribute__ ((reqd_work_group_size (1, 1, 1)))\n"
      "kernel void k (global const float *in, global float *out, local float *tile,"
      " global float *work, global float *total, float gain) { out[1] = *total += gain * *in; }");

  g_autoptr (GstHarness) h = harness_new (
      "identity ! gpukernel name=k location=scratch.cl parameters=gain=1,a=1,b=1,c=1", F32_MONO);
  fail_unless_equals_float (sum_two (h, 0), 1);
  for (guint i = 0; i < G_N_ELEMENTS (invalid); i++) {
    set_element_property (h, "k", "parameters", invalid[i][0]);
    fail_unless_equals_float (sum_two (h, 0), i + 2);
    expect_message (h, GST_MESSAGE_WARNING, invalid[i][1]);
  }
  push_caps_event (h, F32_MONO ",rate=500");
  fail_unless_equals_float (sum_two (h, 0), 1);
  set_element_property (h, "k", "parameters", "gain=5,a=1,b=1,c=2");
  fail_unless_equals_float (sum_two (h, 0), 5);
  expect_no_message_of_type (h, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
}
GST_END_TEST

GST_START_TEST (test_an_incomplete_work_group_is_one_warning)
{
  write_file ("groups.cl",
      "#pragma accel items count * n\n__attribute__ ((reqd_work_group_size (4, 1, 1)))\n"
      "kernel void k (global const float *in, global float *out, uint count, uint n)"
      "{ if (get_global_id (0) < count) out[get_global_id (0)] = n; }");

  g_autoptr (GstHarness) h =
      harness_new ("identity ! gpukernel name=k location=groups.cl parameters=n=2", F32_MONO);
  fail_unless_equals_float (sum_two (h, 0), 2);
  set_element_property (h, "k", "parameters", "n=3");
  fail_unless_equals_float (sum_two (h, 0), 2);
  expect_message (
      h, GST_MESSAGE_WARNING, "6 work-items are not a multiple of the work-group size 4");
  set_element_property (h, "k", "parameters", "n=6");
  fail_unless_equals_float (sum_two (h, 0), 6);
  expect_no_message_of_type (h, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
}
GST_END_TEST

GST_START_TEST (test_a_gap_before_any_buffer_is_passed_on)
{
  g_autoptr (GstHarness) h = harness_new (SUM_LAUNCH, F32_MONO);
  static const GstEventType expected[] = { GST_EVENT_STREAM_START, GST_EVENT_CAPS,
    GST_EVENT_SEGMENT, GST_EVENT_GAP };

  gst_harness_push_event (h, gst_event_new_gap (0, GST_SECOND));
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++) {
    g_autoptr (GstEvent) event = gst_harness_pull_event (h);

    fail_unless_equals_int (GST_EVENT_TYPE (event), expected[i]);
  }
}
GST_END_TEST

GST_START_TEST (test_a_new_source_applies_and_a_broken_one_is_one_warning)
{
  g_autoptr (GstHarness) h = harness_new (SUM_LAUNCH, F32_MONO);

  push_timed (h, 0, FLOATS (1, 1));
  expect_timed (h, 0, TRUE, FLOATS (1, 2));
  set_element_property (h, "k", "location", "broken.cl");
  push_timed (h, 2, FLOATS (1));
  expect_timed (h, 2, FALSE, FLOATS (3));
  expect_message (h, GST_MESSAGE_WARNING, "broken.cl");

  set_element_property (h, "k", "parameters", "gain=2");
  push_timed (h, 3, FLOATS (1));
  expect_timed (h, 3, FALSE, FLOATS (5));
  push_caps_event (h, F32_MONO ",rate=500");
  push_timed (h, 4, FLOATS (1));
  expect_timed (h, 4, TRUE, FLOATS (2));

  set_element_property (h, "k", "location", "position.cl");
  set_element_property (h, "k", "parameters", "");
  push_timed (h, 6, FLOATS (10));
  expect_timed (h, 6, FALSE, FLOATS (11));
  expect_no_message_of_type (h, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
}
GST_END_TEST

GST_START_TEST (test_missing_samples_advance_the_position)
{
  g_autoptr (GstHarness) h = harness_new (POSITION, F32_MONO);
  GstBuffer *counted[] = { make_timed_buffer (111, 0, FLOATS (0)),
    make_timed_buffer (115, 0, FLOATS (0)) };

  push_timed (h, 0, FLOATS (0, 0));
  expect_timed (h, 0, TRUE, FLOATS (0, 1));
  push_timed (h, 30, FLOATS (0)); /* jitter */
  expect_timed (h, 2, FALSE, FLOATS (2));
  push_timed (h, 100, FLOATS (0));
  expect_timed (h, 100, TRUE, FLOATS (100));
  push_ok (h, make_timed_buffer (110, GST_BUFFER_FLAG_DISCONT, FLOATS (0)));
  expect_timed (h, 110, TRUE, FLOATS (110));
  for (guint i = 0; i < G_N_ELEMENTS (counted); i++) {
    guint time = 111 + 4 * i;

    GST_BUFFER_OFFSET (counted[i]) = time;
    GST_BUFFER_OFFSET_END (counted[i]) = time + 1;
    push_ok (h, counted[i]);
    expect_timed (h, time, i == 1, FLOATS ((float) time));
  }
  push_gap_event (h, 116, 0);
  expect_gap_event (h, 116, 0);
  push_timed (h, 116, FLOATS (0));
  expect_timed (h, 116, FALSE, FLOATS (116));
  push_gap_event (h, 117, 13);
  expect_gap_event (h, 117, 13);
  push_timed (h, 130, FLOATS (0));
  expect_timed (h, 130, TRUE, FLOATS (130));
}
GST_END_TEST

GST_START_TEST (test_a_retune_keeps_the_state)
{
  g_autoptr (GstHarness) h = harness_new (SUM_LAUNCH, "application/x-iq,format=CF32,rate=1e3");

  write_file ("total.cl",
      "#pragma accel state total[1]\nkernel void k (global const float2 *in, global float2 *out,"
      " global float2 *total, float gain) { *out = *total += gain * *in; }");
  set_element_property (h, "k", "location", "total.cl");
  push_timed (h, 0, FLOATS (1, 2));
  expect_timed (h, 0, TRUE, FLOATS (1, 2));
  push_caps_event (h, "application/x-iq,format=CF32,rate=1e3,center-frequency=1e6");
  push_timed (h, 1, FLOATS (1, 2));
  expect_timed (h, 1, FALSE, FLOATS (2, 4));
  expect_caps (h, "application/x-iq,center-frequency=1e6");
}
GST_END_TEST

GST_START_TEST (test_timestamps_are_the_inputs_at_any_segment_rate)
{
  static const double rates[] = { 2, 0.5, -1 };
  g_autoptr (GstHarness) h = harness_new (POSITION, F32_MONO);

  for (guint i = 0; i < G_N_ELEMENTS (rates); i++) {
    gboolean is_reverse = rates[i] < 0;
    const GstSegment *actual = NULL;
    GstSegment segment;

    gst_segment_init (&segment, GST_FORMAT_TIME);
    gst_segment_do_seek (&segment, rates[i], GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
        GST_SEEK_TYPE_SET, 2 * GST_SECOND, GST_SEEK_TYPE_SET, 2004 * GST_MSECOND, NULL);
    gst_harness_push_event (h, gst_event_new_flush_start ());
    gst_harness_push_event (h, gst_event_new_flush_stop (TRUE));
    gst_harness_push_event (h, gst_event_new_segment (&segment));
    push_timed (h, is_reverse ? 2002 : 2000, FLOATS (10, 10));
    push_timed (h, is_reverse ? 2000 : 2002, FLOATS (20, 20));
    expect_timed (h, is_reverse ? 2002 : 2000, TRUE, FLOATS (10, 11));
    expect_timed (h, is_reverse ? 2000 : 2002, is_reverse,
        FLOATS (is_reverse ? 20 : 22, is_reverse ? 21 : 23));

    g_autoptr (GstEvent) event = gst_pad_get_sticky_event (h->sinkpad, GST_EVENT_SEGMENT, 0);
    gst_event_parse_segment (event, &actual);
    fail_unless (gst_segment_is_equal (actual, &segment));
  }
}
GST_END_TEST

GST_START_TEST (test_a_signal_is_silent_in_a_gap_or_a_stall)
{
  g_autoptr (GstElement) element =
      gst_element_factory_make_full ("gpukernel", "location", "add.cl", NULL);
  g_autoptr (GstHarness) first = attach_harness (element, "sink_0", TRUE, F32_MONO);
  g_autoptr (GstHarness) second = attach_harness (element, "sink_1", FALSE, F32_MONO);

  push_timed (first, 0, FLOATS (1, 2));
  push_gap_event (first, 2, 2);
  push_ok (second, add_reference_time (make_timed_buffer (0, 0, FLOATS (10, 20, 30, 40, 50)), 700));
  expect_timed (first, 0, TRUE, FLOATS (11, 22));

  g_autoptr (GstBuffer) output = pull_timed (first, 2, FALSE, FLOATS (30, 40));
  expect_reference_time (output, 702);
  gst_harness_crank_single_clock_wait (second);
  expect_timed (first, 4, FALSE, FLOATS (50));
  push_timed (first, 4, FLOATS (5, 6, 7));
  push_timed (second, 5, FLOATS (60));
  expect_timed (first, 5, FALSE, FLOATS (66));
  gst_harness_crank_single_clock_wait (second);
  expect_timed (first, 6, FALSE, FLOATS (7));
}
GST_END_TEST

GST_START_TEST (test_video_keeps_its_regions_and_hdr_fields_through_a_crop)
{
#define HDR \
  ",content-light-level=(string)1000:400,mastering-display-info=(string)1:2:3:4:5:6:7:8:10000:50"
  g_autoptr (GstHarness) h =
      harness_new (COPY_BYTES, "video/x-raw,format=GRAY8,width=8,height=2,framerate=10/1" HDR);
  GstBuffer *frame = make_timed_buffer (0, 0, BYTES ("abcdefghijklmnop"));

  gst_buffer_add_video_region_of_interest_meta (frame, "face", 3, 0, 2, 2)->id = 7;
  push_ok (h, add_crop_meta (frame, 2, 0, 4, 2));

  g_autoptr (GstBuffer) output = pull_timed (h, 0, TRUE, BYTES ("cdefklmn"));
  const GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta_id (output, 7);
  fail_unless (region && region->x == 1 && region->w == 2);
  expect_caps (h, "video/x-raw,width=4" HDR);
}
GST_END_TEST

GST_START_TEST (test_upstream_follows_downstream_caps)
{
  g_autoptr (GstHarness) h =
      harness_new ("dspconvert ! gpukernel location=position.cl ! capsfilter "
                   "name=f caps=audio/x-raw,format=S8",
          F32_MONO);

  push_timed (h, 0, FLOATS (0.5F));
  expect_timed (h, 0, TRUE, BYTES ("\x40"));
  set_element_property (h, "f", "caps", "application/x-array,format=F32");
  push_timed (h, 1, FLOATS (0.25F));
  expect_timed (h, 1, TRUE, FLOATS (0.25F));
}
GST_END_TEST

GST_START_TEST (test_an_error_is_posted_once)
{
  g_autoptr (GstHarness) h = harness_new (POSITION " backend=cpu", F32_MONO);
  g_autoptr (GstCaps) caps = gst_caps_from_string (F32_MONO);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);

  fail_if (gst_pad_peer_query (h->srcpad, query));
  push_timed (h, 0, FLOATS (1));
  gst_event_unref (pull_event_of_type (h, GST_EVENT_EOS));
  expect_message (h, GST_MESSAGE_ERROR, "OpenCL");
  expect_no_message_of_type (h, GST_MESSAGE_ERROR);
}
GST_END_TEST

GST_START_TEST (test_a_chain_stays_on_the_device)
{
  g_autoptr (GstHarness) h = harness_new ("gpufft @ name=a size=64 hop=16 ! gpukernel name=b "
                                          "location=copy.cl ! gpufft @ name=c direction=inverse",
      F32_MONO);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree float *noise = support_make_noise (rand, ACCEL_FORMAT_F32, 5003);

  push_random_chunks (h, rand, noise, 5003 * sizeof (float), 1, 2000);

  g_autoptr (GByteArray) output = pull_until_eos (h);
  fail_unless_equals_int (output->len, 5003 * sizeof (float));
  for (gsize i = 0; i < 5003; i++)
    g_assert_cmpfloat_with_epsilon (((float *) output->data)[i], noise[i], 1e-6);
  fail_unless (get_stat (h, "a", "uploads") > 0 && get_stat (h, "c", "downloads") > 0);
  fail_unless_equals_uint64 (get_stat (h, "a", "downloads") + get_stat (h, "b", "uploads") +
          get_stat (h, "b", "downloads") + get_stat (h, "b", "host-copies") +
          get_stat (h, "c", "host-copies"),
      0);
  fail_unless (get_stat (h, "c", "bytes-up") < 1000); /* its window */
}
GST_END_TEST

/* Spans that start inside a buffer, through the core's own interface. */
GST_START_TEST (test_spans_with_offsets)
{
  g_autoptr (AccelDevice) device = support_open_device ();
  g_autoptr (AccelClient) client = accel_client_new (device, 0);
  g_autoptr (AccelBuffer) buffer = support_buffer_new (client, ones, sizeof ones);
  g_autoptr (AccelKernel) kernel = NULL;
  AccelSpan all = accel_buffer_span (buffer);

  ASSERT_OK (kernel = accel_kernel_new (client, SUM, "sum", NULL, &error));
  ASSERT_OK (accel_kernel_set_span (kernel, "in", accel_span_slice (all, 4, 8), &error) &&
      accel_kernel_set_span (kernel, "out", accel_span_slice (all, 12, 8), &error) &&
      accel_kernel_set_number (kernel, "count", 2, &error) &&
      accel_kernel_set_number (kernel, "gain", 3, &error) && accel_kernel_run (kernel, 0, &error));

  g_autofree float *result = support_buffer_read (buffer);
  g_assert_cmpmem (result, sizeof ones, ((float[]){ 1, 1, 1, 3, 6, 1 }), sizeof ones);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_state_outlasts_parameters_but_not_a_flush),
    TEST (test_oversized_scratch_is_one_warning_and_keeps_the_state),
    TEST (test_an_incomplete_work_group_is_one_warning),
    TEST (test_a_gap_before_any_buffer_is_passed_on),
    TEST (test_a_new_source_applies_and_a_broken_one_is_one_warning),
    TEST (test_missing_samples_advance_the_position),
    TEST (test_a_retune_keeps_the_state),
    TEST (test_timestamps_are_the_inputs_at_any_segment_rate),
    TEST (test_a_signal_is_silent_in_a_gap_or_a_stall),
    TEST (test_video_keeps_its_regions_and_hdr_fields_through_a_crop),
    TEST (test_upstream_follows_downstream_caps),
    TEST (test_an_error_is_posted_once),
    TEST (test_a_chain_stays_on_the_device),
    TEST (test_spans_with_offsets),
  };
  char *directory = enter_temporary_directory ();

  write_file ("sum.cl", SUM);
  write_file ("broken.cl", "kernel void k (");
  write_file ("position.cl",
      "kernel void k (global const float *in, global float *out, ulong position)"
      "{ size_t i = get_global_id (0); out[i] = in[i] + position + i; }");
  write_file ("add.cl",
      "kernel void k (global const float *in0, global const float *in1, global float *out)"
      "{ size_t i = get_global_id (0); out[i] = in0[i] + in1[i]; }");
  write_file ("bytes.cl",
      "kernel void k (global const uchar *in, global uchar *out)"
      "{ out[get_global_id (0)] = in[get_global_id (0)]; }");
  write_file ("copy.cl",
      "kernel void copy (global const float2 *in, global float2 *out)"
      "{ out[get_global_id (0)] = in[get_global_id (0)]; }");

  int status = run_tests ("gpukernel", tests, G_N_ELEMENTS (tests));
  remove_directory (directory);
  return status;
}
