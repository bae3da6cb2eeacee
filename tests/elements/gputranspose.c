/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gputranspose and dspconvert as streaming elements, and chains that stay on the device. Their
 * output values are tested in core/ and pipelines/. */
#include <gst/controller/controller.h>

#include "tests/elements/common.h"

#define VIDEO \
  "video/x-raw,format=I420,width=6,height=4,framerate=25/1,pixel-aspect-ratio=4/" \
  "3,chroma-site=mpeg2"
#define GRAY(width, height) \
  "video/x-raw,format=GRAY8,framerate=10/1,width=" #width ",height=" #height
#define ROWS_OF_TWO "application/x-array,format=U8,width=2,item-rate=10.0"

GST_START_TEST (test_aspect_ratio_and_chroma_site_are_transposed)
{
  g_autoptr (GstHarness) h = harness_new ("gputranspose @", VIDEO);

  expect_caps (h, "video/x-raw,width=4,height=6,pixel-aspect-ratio=3/4,chroma-site=v-cosited");
}
GST_END_TEST

GST_START_TEST (test_auto_applies_orientation_tag)
{
  g_autoptr (GstHarness) h = harness_new ("gputranspose @ video-direction=auto",
      "video/x-raw,framerate=0/1,format=GRAY8,width=4,height=2");
  g_autofree char *orientation = NULL;
  GstTagList *tags = NULL;

  push_ok (h, make_buffer ("abcdefgh", 8));
  gst_harness_push_event (
      h, gst_event_new_tag (gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, "rotate-180", NULL)));
  push_ok (h, make_buffer ("abcdefgh", 8));

  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (h->sinkpad, GST_EVENT_TAG, 0);
  gst_event_parse_tag (event, &tags);
  gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation);
  fail_unless_equals_string (orientation, "rotate-0");

  gst_harness_push_event (
      h, gst_event_new_tag (gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, "rotate-90", NULL)));
  push_ok (h, make_buffer ("abcdefgh", 8));
  expect_caps (h, "video/x-raw,width=2,height=4");
  g_autoptr (GByteArray) bytes = pull_until_eos (h);
  g_assert_cmpmem (bytes->data, 18, "abcdefghhgfedcbaea", 18);
}
GST_END_TEST

GST_START_TEST (test_rows_are_stacked_across_buffers)
{
  g_autoptr (GstHarness) h = harness_new ("gputranspose @ name=t rows=3", ROWS_OF_TWO);

  push_ok (h, make_buffer ("aAb", 3));
  push_ok (h, make_buffer ("BcCdD", 5));
  expect_caps (h, "application/x-array,width=3,height=2,x-unit=s,x-step=0.1");
  fail_unless_equals_uint64 (gst_harness_query_latency (h), 200 * GST_MSECOND);
  set_element_property (h, "t", "rows", "2");
  push_ok (h, make_buffer ("eEfFgG", 6));

  g_autoptr (GByteArray) bytes = pull_until_eos (h);
  g_assert_cmpmem (bytes->data, bytes->len, "abcABCd\0\0D\0\0efEFg\0G\0", 20);
}
GST_END_TEST

static GstBuffer *
make_timed_buffer (const char *text, guint tenths)
{
  GstBuffer *buffer = make_buffer (text, strlen (text));

  GST_BUFFER_PTS (buffer) = tenths * (100 * GST_MSECOND);
  return buffer;
}

/* Asserts that the next buffer has the @size bytes at @data and a PTS of @tenths of a second, and
 * returns its flags. */
static GstBufferFlags
expect_buffer (GstHarness *h, const char *data, gsize size, guint tenths)
{
  g_autoptr (GstBuffer) buffer = gst_harness_try_pull (h);

  fail_unless (buffer != NULL);
  fail_unless_equals_uint64 (gst_buffer_get_size (buffer), size);
  gst_check_buffer_data (buffer, data, size);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), tenths * (100 * GST_MSECOND));
  return GST_BUFFER_FLAGS (buffer);
}

/* The first gap lies within a matrix. The second spans many, and ends within one. */
GST_START_TEST (test_missing_rows_are_zeros)
{
  g_autoptr (GstHarness) h = harness_new ("gputranspose @ rows=3", ROWS_OF_TWO);
  const struct {
    const char *rows;
    guint index;
  } inputs[] = { { "aA", 0 }, { "cCdD", 2 }, { "xXyYzZzZzZ", 3000001 } };

  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
    GstBuffer *buffer = make_timed_buffer (inputs[i].rows, inputs[i].index);

    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
    push_ok (h, buffer);
  }
  fail_unless (expect_buffer (h, "a\0cA\0C", 6, 0) & GST_BUFFER_FLAG_CORRUPTED);
  fail_unless (expect_buffer (h, "d\0\0D\0\0", 6, 3) & GST_BUFFER_FLAG_CORRUPTED);
  fail_unless (expect_buffer (h, "\0xy\0XY", 6, 3000000) & GST_BUFFER_FLAG_CORRUPTED);
  fail_if (expect_buffer (h, "zzzZZZ", 6, 3000003) & GST_BUFFER_FLAG_CORRUPTED);
}
GST_END_TEST

GST_START_TEST (test_direction_change_keeps_stacked_rows)
{
  g_autoptr (GstHarness) h = harness_new ("gputranspose @ name=t rows=3", ROWS_OF_TWO);

  push_ok (h, make_timed_buffer ("aAbBcCdD", 0));
  set_element_property (h, "t", "video-direction", "90r");
  push_ok (h, make_timed_buffer ("eEfF", 4));
  expect_buffer (h, "abcABC", 6, 0);
  fail_if (expect_buffer (h, "fedFED", 6, 3) & GST_BUFFER_FLAG_DISCONT);
}
GST_END_TEST

GST_START_TEST (test_direction_follows_control_binding)
{
  g_autoptr (GstHarness) h = harness_new ("gputranspose @", GRAY (4, 2));
  g_autoptr (GstElement) element = gst_harness_find_element (h, "gputranspose");
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  GstTimedValueControlSource *values = GST_TIMED_VALUE_CONTROL_SOURCE (source);

  /* The binding maps 0 to 1 onto the ten enum values, and truncates. */
  gst_timed_value_control_source_set (values, 0, (GST_VIDEO_ORIENTATION_HORIZ + 0.1) / 9);
  gst_timed_value_control_source_set (
      values, 100 * GST_MSECOND, (GST_VIDEO_ORIENTATION_VERT + 0.1) / 9);
  gst_object_add_control_binding (GST_OBJECT (element),
      gst_direct_control_binding_new (GST_OBJECT (element), "video-direction", source));
  push_ok (h, make_timed_buffer ("abcdefgh", 0));
  push_ok (h, make_timed_buffer ("abcdefgh", 1));
  expect_buffer (h, "dcbahgfe", 8, 0);
  fail_if (expect_buffer (h, "efghabcd", 8, 1) & GST_BUFFER_FLAG_DISCONT);
}
GST_END_TEST

/* The first field is white. So the output's field order must name the field that is white. */
static void
check_field_order (const char *direction, gint height, const char *fields, gboolean tff_flag)
{
  g_autofree char *launch =
      g_strdup_printf ("gputranspose backend=cpu video-direction=%s", direction);
  g_autofree char *text = g_strdup_printf (
      "video/x-raw,format=GRAY8,framerate=10/1,width=4,height=%d,%s", height, fields);
  g_autoptr (GstHarness) h = harness_new (launch, text);
  gboolean is_top_first = tff_flag || strstr (fields, "top");
  GstBuffer *input = make_zero_buffer (4UL * height);
  GstVideoInfo info;
  GstVideoFrame frame;

  for (gint y = !is_top_first; y < height; y += 2)
    gst_buffer_memset (input, 4UL * y, G_MAXUINT8, 4);
  GST_BUFFER_FLAG_SET (
      input, GST_VIDEO_BUFFER_FLAG_INTERLACED | (tff_flag ? GST_VIDEO_BUFFER_FLAG_TFF : 0));
  push_ok (h, input);

  g_autoptr (GstBuffer) output = gst_harness_pull (h);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (h->sinkpad);
  fail_unless (gst_video_info_from_caps (&info, caps));
  fail_unless (gst_video_frame_map (&frame, &info, output, GST_MAP_READ));
  gboolean is_top_white = *(const guint8 *) frame.data[0] == G_MAXUINT8;
  fail_unless (GST_VIDEO_FRAME_IS_INTERLACED (&frame));
  fail_unless (GST_VIDEO_FRAME_IS_TFF (&frame) == is_top_white, "%s of %s", direction, text);
  fail_unless_equals_int (GST_VIDEO_INFO_FIELD_ORDER (&info),
      !strstr (fields, "field-order") ? GST_VIDEO_FIELD_ORDER_UNKNOWN
          : is_top_white              ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
                                      : GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST);
  gst_video_frame_unmap (&frame);
}

GST_START_TEST (test_field_order_follows_fields)
{
  static const char *const directions[] = { "identity", "180", "horiz", "vert", "vert height=3" };
  static const struct {
    const char *fields;
    gboolean tff_flag;
  } inputs[] = {
    { "interlace-mode=interleaved,field-order=top-field-first", FALSE },
    { "interlace-mode=interleaved,field-order=top-field-first", TRUE },
    { "interlace-mode=interleaved,field-order=bottom-field-first", FALSE },
    { "interlace-mode=interleaved", TRUE },
    { "interlace-mode=interleaved", FALSE },
    { "interlace-mode=mixed", TRUE },
    { "interlace-mode=mixed", FALSE },
  };

  for (guint d = 0; d < G_N_ELEMENTS (directions); d++)
    for (guint i = 0; i < G_N_ELEMENTS (inputs); i++)
      for (gint height = 4; height <= 5; height++)
        check_field_order (directions[d], height, inputs[i].fields, inputs[i].tff_flag);
}
GST_END_TEST

GST_START_TEST (test_transposed_video_is_progressive)
{
  g_autoptr (GstHarness) h = harness_new (
      "gputranspose @", GRAY (4, 4) ",interlace-mode=interleaved,field-order=top-field-first");
  GstBuffer *input = make_zero_buffer (16);
  guint flags = GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF;

  GST_BUFFER_FLAG_SET (input, flags);
  push_ok (h, input);

  g_autoptr (GstBuffer) output = gst_harness_pull (h);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (h->sinkpad);
  expect_caps (h, "video/x-raw,interlace-mode=progressive");
  fail_if (gst_structure_has_field (gst_caps_get_structure (caps, 0), "field-order"));
  fail_if (GST_BUFFER_FLAGS (output) & flags);
}
GST_END_TEST

/* The region's pixels are white, so its meta must cover exactly the white pixels of the output. */
static void
check_region (const char *direction, const char *size)
{
  g_autofree char *launch =
      g_strdup_printf ("gputranspose backend=cpu video-direction=%s %s", direction, size);
  g_autoptr (GstHarness) h = harness_new (launch, GRAY (12, 8));
  GstBuffer *input = make_zero_buffer (12UL * 8);
  GstVideoRegionOfInterestMeta *region =
      gst_buffer_add_video_region_of_interest_meta (input, "car", 1, 2, 5, 3);
  GstVideoInfo info;

  region->id = 7;
  for (gsize y = 2; y < 5; y++)
    gst_buffer_memset (input, 12 * y + 1, G_MAXUINT8, 5);
  push_ok (h, input);

  g_autoptr (GstBuffer) output = gst_harness_pull (h);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (h->sinkpad);
  guint n_white = 0;
  fail_unless (gst_video_info_from_caps (&info, caps));
  region = gst_buffer_get_video_region_of_interest_meta_id (output, 7);
  for (guint y = 0; y < (guint) info.height; y++) {
    for (guint x = 0; x < (guint) info.width; x++) {
      gboolean is_white = gst_buffer_memcmp (output, y * info.stride[0] + x, "\xff", 1) == 0;

      n_white += is_white;
      fail_unless (is_white == (region && x - region->x < region->w && y - region->y < region->h),
          "%s at %u, %u", launch, x, y);
    }
  }
  fail_unless (region ? n_white > 0 && n_white == region->w * region->h : n_white == 0);
}

GST_START_TEST (test_regions_follow_pixels)
{
  static const char *const directions[] = { "identity", "90r", "180", "90l", "horiz", "vert",
    "ul-lr", "ur-ll" };
  static const char *const sizes[] = { "", "width=4 height=4", "width=16 height=20" };

  for (guint d = 0; d < G_N_ELEMENTS (directions); d++)
    for (guint s = 0; s < G_N_ELEMENTS (sizes); s++)
      check_region (directions[d], sizes[s]);
}
GST_END_TEST

GST_START_TEST (test_hdr_fields_pass_through)
{
#define HDR \
  ",mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:1," \
  "content-light-level=(string)1000:400"
  g_autoptr (GstHarness) h = harness_new ("gputranspose @ video-direction=90r", GRAY (4, 8) HDR);

  push_ok (h, make_zero_buffer (32));
  expect_caps (h, GRAY (8, 4) HDR);
}
GST_END_TEST

/* Asserts that a caps query on the pad @name, whose opposite peer allows @peer_caps, gives a subset
 * of @expected. */
static void
check_caps_query (
    const char *properties, const char *name, const char *peer_caps, const char *expected)
{
  g_autofree char *launch = g_strdup_printf (g_str_equal (name, "sink")
          ? "gputranspose name=t %1$s ! capsfilter caps=\"%2$s\""
          : "capsfilter caps=\"%2$s\" ! gputranspose name=t %1$s",
      properties, peer_caps);
  g_autoptr (GstElement) pipeline = gst_parse_launch (launch, NULL);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), "t");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, name);
  g_autoptr (GstCaps) actual = gst_pad_query_caps (pad, NULL),
                      superset = gst_caps_from_string (expected);
  g_autofree char *text = gst_caps_to_string (actual);

  fail_unless (!gst_caps_is_empty (actual) && gst_caps_is_subset (actual, superset), "%s gives %s",
      launch, text);
}

GST_START_TEST (test_caps_are_transformed_both_ways)
{
  static const char *const symmetric[][3] = {
    { "video-direction=90l", GRAY (4, 8) ",pixel-aspect-ratio=4/3",
        GRAY (8, 4) ",pixel-aspect-ratio=3/4" },
    { "video-direction=180", GRAY (4, 8) ",interlace-mode=mixed" HDR,
        GRAY (4, 8) ",interlace-mode=mixed" HDR },
    { "", "audio/x-raw,rate=8000,layout=interleaved",
        "audio/x-raw,rate=8000,layout=non-interleaved" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (symmetric); i++) {
    check_caps_query (symmetric[i][0], "src", symmetric[i][1], symmetric[i][2]);
    check_caps_query (symmetric[i][0], "sink", symmetric[i][2], symmetric[i][1]);
  }
  check_caps_query ("width=6", "src", GRAY (4, 8), GRAY (6, 4));
  check_caps_query ("width=6", "sink", GRAY (6, 4), "video/x-raw,width=4");
  check_caps_query ("rows=3", "src", ROWS_OF_TWO, "application/x-array,format=U8,height=2");
  check_caps_query (
      "rows=3", "sink", "application/x-array,height=2", "application/x-array,width=2");
}
GST_END_TEST

static guint64
count_transfers (GstHarness *h, const char *name)
{
  return get_stat (h, name, "uploads") + get_stat (h, name, "downloads") +
      get_stat (h, name, "host-copies");
}

/* The input is split at random offsets, and ends inside both a pulse and a matrix. */
GST_START_TEST (test_range_doppler_stays_on_the_device)
{
  g_autoptr (GstHarness) h = harness_new (
      "iqparse format=cs16 rate=1e6 ! gpufft @ name=range size=512 window=hann ! tee name=tee "
      "tee. ! queue ! fakesink async=false tee. ! queue ! gputranspose @ name=transpose rows=128 ! "
      "queue ! "
      "gpufft @ name=doppler output=db shift=true",
      "application/octet-stream");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  gsize samples = 512UL * 128 * 3 + 700, size = 4 * samples;
  g_autofree gpointer noise = support_make_noise (rand, ACCEL_FORMAT_CS16, samples);

  push_random_chunks (h, rand, noise, size, 4, 400000);
  g_autoptr (GByteArray) maps = pull_until_eos (h);
  fail_unless_equals_uint64 (maps->len, sizeof (float) * 4 * 512 * 128);
  fail_unless_equals_uint64 (get_stat (h, "range", "bytes-up"), is_opencl_backend () ? size : 0);
  fail_unless_equals_uint64 (get_stat (h, "range", "downloads"), 0);
  fail_unless_equals_uint64 (count_transfers (h, "transpose"), 0);
  fail_unless_equals_uint64 (
      get_stat (h, "doppler", "uploads") + get_stat (h, "doppler", "host-copies"), 0);
  fail_unless_equals_uint64 (
      get_stat (h, "doppler", "bytes-down"), is_opencl_backend () ? maps->len : 0);
}
GST_END_TEST

GST_START_TEST (test_relayout_of_same_bytes_is_zero_copy)
{
  static const char *const cases[][2] = {
    { "audio/x-raw,format=" GST_AUDIO_NE (S16) ",channels=2,rate=8000,layout=interleaved",
        "application/x-iq" },
    { "application/x-iq,format=CF32,rate=1e6", "audio/x-raw" },
    { "application/x-iq,format=CF32,rate=1e6", "application/x-array,width=4" },
    { "video/x-raw,framerate=0/1,format=GRAY8,width=8,height=8", "application/x-array" },
    { "application/x-array,format=U8,width=8,height=8", "video/x-raw" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *launch =
        g_strdup_printf ("dspconvert @ name=c ! capsfilter caps=%s", cases[i][1]);
    g_autoptr (GstHarness) h = harness_new (launch, cases[i][0]);
    g_autoptr (GstBuffer) input = make_zero_buffer (64);

    push_ok (h, gst_buffer_ref (input));
    g_autoptr (GstBuffer) output = gst_harness_pull (h);
    fail_unless (gst_buffer_peek_memory (output, 0) == gst_buffer_peek_memory (input, 0));
    fail_unless_equals_uint64 (count_transfers (h, "c"), 0);
  }
}
GST_END_TEST

GST_START_TEST (test_passthrough_proposes_only_downstream_metas)
{
  g_autoptr (GstHarness) h = harness_new ("dspconvert @", VIDEO);
  g_autoptr (GstCaps) caps = gst_caps_from_string (VIDEO);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  fail_unless (gst_pad_peer_query (h->srcpad, query));
  fail_if (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
}
GST_END_TEST

GST_START_TEST (test_planar_mono_has_its_meta)
{
  g_autoptr (GstHarness) h =
      harness_new ("dspconvert @ ! capsfilter caps=audio/x-raw,layout=non-interleaved", F32_MONO);

  push_ok (h, make_zero_buffer (64));
  g_autoptr (GstBuffer) output = gst_harness_pull (h);
  fail_unless (gst_buffer_get_audio_meta (output) != NULL);
}
GST_END_TEST

GST_START_TEST (test_errors_name_cause_and_remedy)
{
  static const char *const cases[][3] = {
    { "gputranspose @ rows=2", VIDEO, "rows=2 needs array input" },
    { "gputranspose @ video-direction=custom", VIDEO, "set video-direction" },
    { "gputranspose @ rows=2000000000", ROWS_OF_TWO, "rows=2000000000" },
    { "gputranspose @ width=100000 height=100000", VIDEO, "exceeds the maximum of 2 GiB" },
    { "gputranspose @", "video/x-raw,framerate=0/1,format=RGBA,width=64,height=64", "too small" },
    { "dspconvert @ ! capsfilter caps=audio/x-raw", "application/x-array,format=F32,width=4",
        "no rate" },
    { "dspconvert @ ! capsfilter caps=audio/x-raw,rate=2000", F32_MONO, "neither rates nor sizes" },
    { "dspconvert @ ! capsfilter caps=audio/x-raw,channels=2", F32_MONO, "not mixed" },
    { "dspconvert @ ! capsfilter caps=video/x-raw", "application/x-array,format=CF32,width=4",
        "magnitude" },
    { "dspconvert @ ! capsfilter caps=audio/x-raw", VIDEO, "by way of application/x-array" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) h = harness_new (cases[i][0], cases[i][1]);

    fail_if (gst_harness_push (h, make_zero_buffer (64)) == GST_FLOW_OK);
    expect_message (h, GST_MESSAGE_ERROR, cases[i][2]);
  }
}
GST_END_TEST

GST_START_TEST (test_a_missing_device_is_one_error)
{
  const char *text = "video/x-raw,format=GRAY8,width=4,height=1,framerate=10/1";
  g_autoptr (GstHarness) h = harness_new ("identity ! gputranspose backend=opencl device=99", text);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  gst_pad_peer_query (h->srcpad, query);
  fail_unless_equals_int (gst_harness_push (h, make_zero_buffer (4)), GST_FLOW_ERROR);
  expect_message (h, GST_MESSAGE_ERROR, "OpenCL");
  g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), GST_MESSAGE_ERROR));
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_a_missing_device_is_one_error),
    TEST (test_aspect_ratio_and_chroma_site_are_transposed),
    TEST (test_auto_applies_orientation_tag),
    TEST (test_rows_are_stacked_across_buffers),
    TEST (test_missing_rows_are_zeros),
    TEST (test_direction_change_keeps_stacked_rows),
    TEST (test_direction_follows_control_binding),
    TEST (test_field_order_follows_fields),
    TEST (test_transposed_video_is_progressive),
    TEST (test_regions_follow_pixels),
    TEST (test_hdr_fields_pass_through),
    TEST (test_caps_are_transformed_both_ways),
    TEST (test_range_doppler_stays_on_the_device),
    TEST (test_relayout_of_same_bytes_is_zero_copy),
    TEST (test_planar_mono_has_its_meta),
    TEST (test_passthrough_proposes_only_downstream_metas),
    TEST (test_errors_name_cause_and_remedy),
  };

  return run_tests ("gputranspose", tests, G_N_ELEMENTS (tests));
}
