/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dspconvert as a streaming element. Its numbers are tested in pipelines/. */
#include "tests/elements/timed.h"

#define TO_ARRAYS "dspconvert @ ! capsfilter caps=application/x-array"
#define GRAY "video/x-raw,format=GRAY8,width=4,height=2,framerate=10/1"

GST_START_TEST (test_samples_are_framed_across_buffers_and_padded_at_eos)
{
  g_autoptr (GstHarness) h = harness_new (TO_ARRAYS ",width=3", F32_MONO);

  push_timed (h, 0, FLOATS (1, 2));
  push_timed (h, 2, FLOATS (3, 4, 5, 6, 7));
  expect_timed (h, 0, TRUE, FLOATS (1, 2, 3, 4, 5, 6));
  gst_harness_push_event (h, gst_event_new_eos ());
  expect_timed (h, 6, FALSE, FLOATS (7, 0, 0));
  fail_unless_equals_int (gst_harness_buffers_in_queue (h), 0);
}
GST_END_TEST

GST_START_TEST (test_lost_samples_are_zeros_and_keep_the_frame_grid)
{
  g_autoptr (GstHarness) h = harness_new (TO_ARRAYS ",width=3",
      "audio/x-raw,format=" GST_AUDIO_NE (F32) ",layout=interleaved,channels=2,rate=1000");

  push_timed (h, 0, FLOATS (1, -1, 2, -2, 3, -3, 4, -4));
  expect_timed (h, 0, TRUE, FLOATS (1, 2, 3, -1, -2, -3));
  push_timed (h, 3000002, FLOATS (5, -5));
  expect_timed (h, 3, FALSE, FLOATS (4, 0, 0, -4, 0, 0));
  expect_timed (h, 3000000, TRUE, FLOATS (0, 0, 5, 0, 0, -5));
}
GST_END_TEST

GST_START_TEST (test_a_retune_keeps_the_incomplete_array)
{
  g_autoptr (GstHarness) h = harness_new (
      TO_ARRAYS ",width=2", "application/x-iq,format=CF32,rate=1e3,center-frequency=1e6");

  push_timed (h, 0, FLOATS (1, 2));
  push_caps_event (h, "application/x-iq,format=CF32,rate=1e3,center-frequency=1000001.0");
  push_timed (h, 1, FLOATS (3, 4, 5, 6, 7, 8));
  expect_timed (h, 0, TRUE, FLOATS (1, 2, 3, 4));
  expect_timed (h, 2, FALSE, FLOATS (5, 6, 7, 8));
  expect_caps (h, "application/x-array,center-frequency=1000001.0");
}
GST_END_TEST

#define THREE_CHANNELS \
  "application/x-iq,format=CS8,rate=1e3,channels=3,channel-frequencies=<1e6,2e6,3e6>"

GST_START_TEST (test_select_changes_while_playing)
{
  g_autoptr (GstHarness) h = harness_new ("dspconvert @ name=c select=2,0", THREE_CHANNELS);

  push_timed (h, 0, BYTES ("aAbBcC"));
  expect_timed (h, 0, TRUE, BYTES ("cCaA"));
  expect_caps (h, "application/x-iq,center-frequency=3e6,channel-frequencies=<3e6,1e6>");
  set_element_property (h, "c", "select", "1");
  push_timed (h, 1, BYTES ("dDeEfF"));
  expect_timed (h, 1, FALSE, BYTES ("eE"));
  expect_caps (h, "application/x-iq,channels=1,center-frequency=2e6");
  set_element_property (h, "c", "select", "3");
  push_timed (h, 2, BYTES ("gGhHiI"));
  expect_timed (h, 2, FALSE, BYTES ("hH"));
  expect_message (h, GST_MESSAGE_WARNING, "use indices from 0 to 2");
  set_element_property (h, "c", "select", "");
  push_timed (h, 3, BYTES ("jJkKlL"));
  expect_timed (h, 3, FALSE, BYTES ("jJkKlL"));
  expect_caps (h, THREE_CHANNELS);
}
GST_END_TEST

GST_START_TEST (test_a_change_of_select_keeps_the_incomplete_array)
{
  g_autoptr (GstHarness) h =
      harness_new ("dspconvert @ name=c select=0 ! capsfilter caps=application/x-array,width=3",
          "audio/x-raw,format=S8,layout=interleaved,channels=2,rate=1000");

  push_timed (h, 0, BYTES ("aAbB"));
  set_element_property (h, "c", "select", "1");
  push_timed (h, 2, BYTES ("cC"));
  expect_timed (h, 0, TRUE, BYTES ("abC"));
}
GST_END_TEST

GST_START_TEST (test_an_array_that_straddles_a_retune_of_one_channel_is_corrupted)
{
  g_autoptr (GstHarness) h = harness_new (TO_ARRAYS ",format=CF32,width=2", THREE_CHANNELS);

  push_timed (h, 0, BYTES ("aAbBcC"));
  push_caps_event (h, THREE_CHANNELS ",channel-frequencies=<1e6,2e6,4e6>");
  push_timed (h, 1, BYTES ("dDeEfFgGhHiIjJkKlL"));

  g_autoptr (GstBuffer) first = gst_harness_pull (h), second = gst_harness_pull (h);
  fail_unless (GST_BUFFER_FLAG_IS_SET (first, GST_BUFFER_FLAG_CORRUPTED));
  fail_if (GST_BUFFER_FLAG_IS_SET (second, GST_BUFFER_FLAG_CORRUPTED));
  expect_caps (h, "application/x-array,channel-frequencies=<1e6,2e6,4e6>");
}
GST_END_TEST

GST_START_TEST (test_output_follows_downstream_caps)
{
  g_autoptr (GstHarness) h =
      harness_new ("dspconvert @ ! capsfilter name=f caps=audio/x-raw,format=S8", F32_MONO);

  push_timed (h, 0, FLOATS (0.5F));
  expect_timed (h, 0, TRUE, BYTES ("\x40"));
  set_element_property (h, "f", "caps", "application/x-iq,format=CF32");
  push_timed (h, 1, FLOATS (0.25F));
  expect_timed (h, 1, FALSE, FLOATS (0.25F, 0));
}
GST_END_TEST

GST_START_TEST (test_reference_timestamps_follow_their_samples)
{
  g_autoptr (GstHarness) h = harness_new (TO_ARRAYS ",width=2", F32_MONO);

  push_timed (h, 0, FLOATS (1));
  push_ok (h, add_reference_time (make_timed_buffer (1, 0, FLOATS (2, 3)), 7001));
  expect_timed (h, 0, TRUE, FLOATS (1, 2));
  push_timed (h, 3, FLOATS (4));

  g_autoptr (GstBuffer) output = pull_timed (h, 2, FALSE, FLOATS (3, 4));
  expect_reference_time (output, 7002);
}
GST_END_TEST

GST_START_TEST (test_regions_and_unknown_fields_reach_arrays)
{
  static const char *const formats[] = { "U8", "F32" }; /* without and with a copy */

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autofree char *launch = g_strconcat (TO_ARRAYS ",format=", formats[i], NULL);
    g_autoptr (GstHarness) h = harness_new (launch, GRAY ",content-light-level=(string)1000:400");
    GstBuffer *input = make_timed_buffer (0, 0, BYTES ("abcdefgh"));

    gst_buffer_add_video_region_of_interest_meta (input, "face", 1, 0, 2, 2)->id = 7;

    g_autoptr (GstBuffer) output = gst_harness_push_and_pull (h, input);
    const GstVideoRegionOfInterestMeta *region =
        gst_buffer_get_video_region_of_interest_meta_id (output, 7);
    fail_unless (region && region->x == 1 && region->w == 2);
    expect_caps (h, "application/x-array,content-light-level=(string)1000:400");
  }
}
GST_END_TEST

GST_START_TEST (test_a_crop_is_copied_between_equal_formats)
{
  g_autoptr (GstHarness) h =
      harness_new ("dspconvert @", "video/x-raw,format=NV12,width=8,height=2,framerate=10/1");

  push_ok (
      h, add_crop_meta (make_timed_buffer (0, 0, BYTES ("abcdefghijklmnopuvwxUVWX")), 4, 0, 4, 2));
  expect_timed (h, 0, TRUE, BYTES ("efghmnopUVWX"));
  expect_caps (h, "video/x-raw,format=NV12,width=4,height=2");
}
GST_END_TEST

GST_START_TEST (test_arrays_become_one_video_frame_each)
{
  g_autoptr (GstHarness) h = harness_new ("dspconvert @ ! capsfilter caps=video/x-raw,format=GRAY8",
      "application/x-array,format=F32,width=4,item-rate=10.0");

  push_timed (h, 0, FLOATS (0, 1, 0, 1, 1, 1, 0, 0));
  expect_timed (h, 0, TRUE, BYTES ("\0\xff\0\xff"));
  expect_timed (h, 100, FALSE, BYTES ("\xff\xff\0\0"));
}
GST_END_TEST

/* Arrays have no interlace mode, so only downstream's caps restore it. */
GST_START_TEST (test_field_flags_return_from_arrays_only_to_interlaced_video)
{
  const guint flags = GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF;
  static const struct {
    const char *to_video, *caps;
    gboolean is_interlaced;
  } cases[] = {
    { "dspconvert @", "video/x-raw", FALSE },
    { "dlutsample @ colormap=gray", "video/x-raw", FALSE },
    { "dspconvert @", "video/x-raw,interlace-mode=mixed", TRUE },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *launch =
        g_strdup_printf ("dspconvert @ ! application/x-array,format=F32 ! %s ! capsfilter caps=%s",
            cases[i].to_video, cases[i].caps);
    g_autoptr (GstHarness) h = harness_new (
        launch, "video/x-raw,format=GRAY8,width=4,height=2,framerate=25/1,interlace-mode=mixed");

    push_ok (h, make_timed_buffer (0, flags, BYTES ("abcdefgh")));

    g_autoptr (GstBuffer) output = gst_harness_pull (h);
    expect_caps (
        h, cases[i].is_interlaced ? cases[i].caps : "video/x-raw,interlace-mode=progressive");
    g_assert_cmphex (GST_BUFFER_FLAGS (output) & flags, ==, cases[i].is_interlaced ? flags : 0);
  }
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_samples_are_framed_across_buffers_and_padded_at_eos),
    TEST (test_lost_samples_are_zeros_and_keep_the_frame_grid),
    TEST (test_a_retune_keeps_the_incomplete_array),
    TEST (test_select_changes_while_playing),
    TEST (test_a_change_of_select_keeps_the_incomplete_array),
    TEST (test_an_array_that_straddles_a_retune_of_one_channel_is_corrupted),
    TEST (test_output_follows_downstream_caps),
    TEST (test_reference_timestamps_follow_their_samples),
    TEST (test_regions_and_unknown_fields_reach_arrays),
    TEST (test_a_crop_is_copied_between_equal_formats),
    TEST (test_arrays_become_one_video_frame_each),
    TEST (test_field_flags_return_from_arrays_only_to_interlaced_video),
  };

  return run_tests ("dspconvert", tests, G_N_ELEMENTS (tests));
}
