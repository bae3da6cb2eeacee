/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpufft as a streaming element. The arithmetic is tested in core/ and pipelines/. */
#include <math.h>

#include "tests/elements/common.h"
#include "tests/support/reference-fft.h"

#define CU8_STEREO "application/x-iq,format=CU8,rate=1000.0,channels=2"

static GstBuffer *
make_noise_buffer (gsize samples, GstClockTime time, GstBufferFlags flags)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (samples);
  GstBuffer *buffer = gst_buffer_new_wrapped (
      support_make_noise (rand, ACCEL_FORMAT_F32, samples), samples * sizeof (float));

  GST_BUFFER_PTS (buffer) = time;
  GST_BUFFER_FLAG_SET (buffer, flags);
  return buffer;
}

/* The next output has @bytes, and stands for samples @begin to @end of F32_MONO. */
static void
expect_output (GstHarness *h, gsize bytes, guint64 begin, guint64 end, gboolean discont)
{
  g_autoptr (GstBuffer) buffer = gst_harness_try_pull (h);

  g_assert_nonnull (buffer);
  fail_unless_equals_uint64 (gst_buffer_get_size (buffer), bytes);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), begin * GST_MSECOND);
  fail_unless_equals_uint64 (GST_BUFFER_DURATION (buffer), (end - begin) * GST_MSECOND);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (buffer), begin);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET_END (buffer), end);
  fail_unless_equals_int (GST_BUFFER_IS_DISCONT (buffer), discont);
}

GST_START_TEST (test_output_does_not_depend_on_buffer_sizes)
{
  static const gsize hops[] = { 1, 24, 64, 100 }, buffer_sizes[] = { 3, 300, 5000 };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  const gsize size = 64, length = 1013;
  g_autofree gpointer samples = support_make_noise (rand, ACCEL_FORMAT_CU8, 2 * length);
  AccelFftDesc desc = { .size = size,
    .format = ACCEL_FORMAT_CU8,
    .channels = 2,
    .sample_stride = 2,
    .window = { ACCEL_WINDOW_HAMMING, 0 } };

  for (guint i = 0; i < G_N_ELEMENTS (hops) * G_N_ELEMENTS (buffer_sizes); i++) {
    gsize hop = hops[i / G_N_ELEMENTS (buffer_sizes)], lead = size - MIN (hop, size), values = 0;
    g_autofree char *launch = g_strdup_printf ("gpufft @ size=64 window=hamming hop=%d", (int) hop);
    g_autoptr (GstHarness) h = harness_new (launch, CU8_STEREO);
    AccelFrames frames = { { accel_host_span (samples, 4 * length), length, 1 }, -(gint64) lead,
      hop, (length + lead + hop - 1) / hop };
    g_autofree double *expected = reference_fft (&desc, FALSE, &frames, &values);

    push_random_chunks (
        h, rand, samples, 4 * length, 1, buffer_sizes[i % G_N_ELEMENTS (buffer_sizes)]);
    g_autoptr (GByteArray) actual = pull_until_eos (h);
    fail_unless_equals_uint64 (actual->len, values * sizeof (float));
    g_assert_cmpfloat (
        support_get_relative_error ((float *) actual->data, expected, values), <, 3e-7);
  }
}
GST_END_TEST

/* Channels lie in reverse order in one buffer, and evenly spaced with gaps in the next. */
GST_START_TEST (test_planar_audio)
{
  const char *text =
      "audio/x-raw,format=" GST_AUDIO_NE (S16) ",layout=non-interleaved,channels=2,rate=1000";
  g_autoptr (GstHarness) h = harness_new ("gpufft @ size=64 hop=32 output=power", text);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);
  g_autofree guint8 *samples = support_make_noise (rand, ACCEL_FORMAT_S16, 2 * 192UL);
  gsize offsets[2][2] = { { 500, 10 }, { 6, 406 } }, values = 0;
  GstAudioInfo info;

  gst_audio_info_from_caps (&info, caps);
  for (gsize half = 0; half < 2; half++) {
    GstBuffer *buffer = gst_buffer_new_allocate (NULL, 1000, NULL);

    for (gsize c = 0; c < 2; c++)
      gst_buffer_fill (buffer, offsets[half][c], samples + 384 * c + 192 * half, 192);
    gst_buffer_add_audio_meta (buffer, &info, 96, offsets[half]);
    push_ok (h, buffer);
  }

  AccelFftDesc desc = { .size = 64,
    .one_sided = TRUE,
    .format = ACCEL_FORMAT_S16,
    .channels = 2,
    .window = { ACCEL_WINDOW_HANN, 0 },
    .output = ACCEL_FFT_POWER };
  g_autofree double *expected = reference_fft (&desc, FALSE,
      &(AccelFrames){ { accel_host_span (samples, 768), 192, 192 }, 0, 32, 5 }, &values);
  g_autoptr (GByteArray) actual = pull_until_eos (h);
  fail_unless_equals_uint64 (actual->len, values * sizeof (float));
  g_assert_cmpfloat (
      support_get_relative_error ((float *) actual->data, expected, values), <, 1e-6);
}
GST_END_TEST

GST_START_TEST (test_timestamps_and_discontinuities)
{
  g_autoptr (GstHarness) h = harness_new ("gpufft @ size=64 output=power", F32_MONO);
  const gsize frame_size = 33 * sizeof (float);

  push_ok (h, make_noise_buffer (100, 2 * GST_SECOND, 0));
  expect_output (h, frame_size, 2000, 2064, TRUE);
  fail_unless_equals_uint64 (gst_harness_query_latency (h), 64 * GST_MSECOND);
  push_ok (h, make_noise_buffer (100, 2103 * GST_MSECOND, 0));
  expect_output (h, 2 * frame_size, 2064, 2192, FALSE);

  push_ok (h, make_noise_buffer (70, 5 * GST_SECOND, GST_BUFFER_FLAG_DISCONT));
  expect_output (h, frame_size, 2192, 2256, FALSE);
  expect_output (h, frame_size, 4944, 5008, TRUE);

  GstSegment segment;
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (h, gst_event_new_flush_start ());
  gst_harness_push_event (h, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (h, gst_event_new_segment (&segment));
  push_ok (h, make_noise_buffer (64, GST_SECOND, 0));
  expect_output (h, frame_size, 1000, 1064, TRUE);
  gst_harness_push_event (h, gst_event_new_eos ());
  fail_unless_equals_int (gst_harness_buffers_in_queue (h), 0);
}
GST_END_TEST

GST_START_TEST (test_round_trip_preserves_timestamps)
{
  g_autoptr (GstHarness) h =
      harness_new ("gpufft @ size=64 hop=16 ! gpufft @ direction=inverse", F32_MONO);

  push_ok (h, make_noise_buffer (20, GST_SECOND, 0));
  push_ok (h, make_noise_buffer (80, GST_CLOCK_TIME_NONE, 0));
  expect_output (h, 48 * sizeof (float), 1000, 1048, TRUE);
  gst_harness_push_event (h, gst_event_new_eos ());
  expect_output (h, 52 * sizeof (float), 1048, 1100, FALSE);
}
GST_END_TEST

GST_START_TEST (test_property_changes)
{
  g_autoptr (GstHarness) h = harness_new ("gpufft @ name=f size=64 output=power", F32_MONO);

  push_ok (h, make_noise_buffer (40, 0, 0));
  set_element_property (h, "f", "detrend", "true");
  push_ok (h, make_noise_buffer (40, GST_CLOCK_TIME_NONE, 0));
  expect_output (h, 33 * sizeof (float), 0, 64, TRUE);

  set_element_property (h, "f", "size", "16");
  push_ok (h, make_noise_buffer (16, GST_CLOCK_TIME_NONE, 0));
  expect_output (h, 33 * sizeof (float), 64, 80, FALSE);
  expect_output (h, 9 * sizeof (float), 80, 96, FALSE);

  set_element_property (h, "f", "n-threads", "3");
  expect_message (h, GST_MESSAGE_WARNING, "n-threads was not changed");
}
GST_END_TEST

GST_START_TEST (test_heavy_overlap_is_sliced)
{
  g_autoptr (GstHarness) h = harness_new ("gpufft @ size=4096 hop=1 output=power", F32_MONO);
  gsize total = 0;

  push_ok (h, make_noise_buffer (6000, 0, 0));
  while (gst_harness_buffers_in_queue (h) > 0) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);

    fail_unless (gst_buffer_get_size (buffer) <= 4 << 20);
    total += gst_buffer_get_size (buffer);
  }
  fail_unless_equals_uint64 (total, (6000 - 4095) * 2049UL * sizeof (float));
}
GST_END_TEST

/* Queues @count buffers at once, then pulls and reads as many outputs. */
static void
push_burst (GstHarness *h, guint count)
{
  g_autoptr (GstElement) queue = gst_bin_get_by_name (GST_BIN (h->element), "q");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (queue, "src");
  g_autoptr (GPtrArray) outputs =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  gulong block = gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, NULL, NULL, NULL);
  float sample = 0;

  for (guint i = 0; i < count; i++)
    push_ok (h, make_noise_buffer (4096, GST_CLOCK_TIME_NONE, 0));
  gst_pad_remove_probe (pad, block);
  for (guint i = 0; i < count; i++) {
    g_ptr_array_add (outputs, gst_harness_pull (h));
    fail_unless (gst_buffer_extract (outputs->pdata[i], 0, &sample, sizeof sample) > 0);
  }
}

/* The first burst allocates more buffers than any later thread scheduling can need. */
GST_START_TEST (test_chain_stays_on_the_device)
{
  g_autoptr (GstHarness) h = harness_new ("gpufft @ name=a size=256 hop=128 ! queue name=q "
                                          "max-size-time=0 ! gpufft @ name=b direction=inverse",
      F32_MONO);
  guint64 bytes = 4096 * sizeof (float), burst = 8, rounds = 100;

  push_burst (h, burst);
  for (guint i = 0; i < burst; i++)
    push_burst (h, 1);

  guint64 warm_allocations = get_stat (h, "a", "allocations") + get_stat (h, "b", "allocations");
  for (guint i = 2 * burst; i < rounds; i++)
    push_burst (h, 1);
  fail_unless_equals_uint64 (
      get_stat (h, "a", "allocations") + get_stat (h, "b", "allocations"), warm_allocations);
  fail_unless_equals_uint64 (get_stat (h, "a", "downloads"), 0);
  /* The inverse uploads only its table of window weights, once. */
  fail_unless_equals_uint64 (
      get_stat (h, "b", "bytes-up"), is_opencl_backend () ? 256 * sizeof (float) : 0);
  fail_unless_equals_uint64 (get_stat (h, "b", "host-copies"), 0);
  fail_unless_equals_uint64 (get_stat (h, "a", "host-copies"), is_opencl_backend () ? rounds : 0);
  fail_unless_equals_uint64 (
      get_stat (h, "a", "bytes-up"), is_opencl_backend () ? rounds * bytes : 0);
  fail_unless_equals_uint64 (
      get_stat (h, "b", "bytes-down"), is_opencl_backend () ? rounds * bytes : 0);
}
GST_END_TEST

GST_START_TEST (test_proposed_pool)
{
  g_autoptr (GstHarness) h = harness_new ("gpufft @ name=f size=64", CU8_STEREO);
  g_autoptr (GstCaps) caps = gst_caps_from_string (CU8_STEREO);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) pool = NULL;
  GstBuffer *buffer = NULL;
  guint8 bytes[4];

  fail_unless (gst_pad_peer_query (h->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  fail_unless (gst_buffer_pool_set_active (pool, TRUE));
  fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  gst_buffer_memset (buffer, 0, 0, gst_buffer_get_size (buffer));
  gst_buffer_fill (buffer, 100, "abcdefgh", 8);

  g_autoptr (GstMemory) shared_memory =
      gst_memory_share (gst_buffer_peek_memory (buffer, 0), 101, 6);
  g_autoptr (GstBuffer) copy = gst_buffer_new ();
  gst_buffer_append_memory (copy, gst_memory_copy (shared_memory, 1, 4));
  gst_buffer_extract (copy, 0, bytes, sizeof bytes);
  g_assert_cmpmem (bytes, sizeof bytes, "cdef", 4);

  push_ok (h, buffer);
  fail_unless_equals_uint64 (get_stat (h, "f", "host-copies"), 0);
  gst_buffer_pool_set_active (pool, FALSE);
}
GST_END_TEST

GST_START_TEST (test_auto_leaves_audio_on_the_cpu)
{
  g_autoptr (GstHarness) h = gst_harness_new ("gpufft");
  g_autoptr (GstStructure) stats = NULL;

  gst_harness_set_src_caps_str (h, F32_MONO);
  push_ok (h, make_noise_buffer (1 << 20, 0, 0));
  g_object_get (h->element, "stats", &stats, NULL);
  fail_unless_equals_string (gst_structure_get_string (stats, "backend"), "cpu");
  fail_unless (gst_element_get_contexts (h->element) == NULL);
}
GST_END_TEST

GST_START_TEST (test_errors_name_cause_and_remedy)
{
  static const char *const cases[][3] = {
    { "gpufft @ size=1", F32_MONO, "set size to a length from 2" },
    { "gpufft @ size=0", F32_MONO, "size=0 is out of range" },
    { "gpufft @ size=4000000000", F32_MONO, "out of range" },
    { "gpufft @ average=4", F32_MONO, "set output to magnitude" },
    { "gpufft @ dimensions=2", F32_MONO, "gputranspose rows=" },
    { "gpufft @ output=db average=0 average-mode=exponential", F32_MONO, "time constant" },
    { "gpufft @", "application/x-iq,format=CU8", "no sample rate" },
    { "gpufft @", "application/x-iq,format=CU8,rate=2000000", "(double)" },
    { "gpufft @", "application/x-array,format=F32", "no width" },
    { "gpufft @", "application/x-array,format=F32,width=100000,height=100000", "over the limit" },
    { "gpufft @ output=db ! gpufft @ direction=inverse", F32_MONO, "output=complex" },
    { "gpufft @ window=hann ! gpufft @ direction=inverse", F32_MONO, "use a smaller hop" },
    { "gpufft backend=opencl device=abacus", F32_MONO, "OpenCL" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) h = harness_new (cases[i][0], cases[i][1]);

    fail_if (gst_harness_push (h, make_noise_buffer (2048, 0, 0)) == GST_FLOW_OK);
    expect_message (h, GST_MESSAGE_ERROR, cases[i][2]);
  }
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_output_does_not_depend_on_buffer_sizes),
    TEST (test_planar_audio),
    TEST (test_timestamps_and_discontinuities),
    TEST (test_round_trip_preserves_timestamps),
    TEST (test_property_changes),
    TEST (test_heavy_overlap_is_sliced),
    TEST (test_chain_stays_on_the_device),
    TEST (test_proposed_pool),
    TEST (test_auto_leaves_audio_on_the_cpu),
    TEST (test_errors_name_cause_and_remedy),
  };

  return run_tests ("gpufft", tests, G_N_ELEMENTS (tests));
}
