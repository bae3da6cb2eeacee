/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Regions of interest through dlutsample and dlutwarp. */

#include <string.h>

#include "tests/elements/common.h"

#define WIDTH 160
#define HEIGHT 120
#define GRAY "video/x-raw,format=GRAY8,width=160,height=120,framerate=25/1"
#define FRAME_DURATION (GST_SECOND / 25)

typedef struct {
  gint x, y, width, height;
} Rectangle;

/* A black frame in which region i has the ID i + 1, and pixels of 255 - i. */
static GstBuffer *
make_frame (const Rectangle *regions, guint n_regions)
{
  guint8 pixels[HEIGHT][WIDTH] = { 0 };

  for (const Rectangle *r = regions; r < regions + n_regions; r++)
    for (gint y = MAX (r->y, 0); y < MIN (r->y + r->height, HEIGHT); y++)
      for (gint x = MAX (r->x, 0); x < MIN (r->x + r->width, WIDTH); x++)
        pixels[y][x] = 255 - (r - regions);

  GstBuffer *frame = make_buffer (pixels, sizeof pixels);
  GST_BUFFER_PTS (frame) = FRAME_DURATION;
  GST_BUFFER_DURATION (frame) = FRAME_DURATION;
  for (const Rectangle *r = regions; r < regions + n_regions; r++) {
    GstVideoRegionOfInterestMeta *meta = gst_buffer_add_video_region_of_interest_meta (
        frame, "face", r->x, r->y, r->width, r->height);

    meta->id = (gint) (r - regions) + 1;
    meta->parent_id = 99;
    gst_video_region_of_interest_meta_add_param (meta, gst_structure_new_empty ("detection"));
  }
  return frame;
}

/* The region with @id, which must have the other members from make_frame(); or all zeros. */
static Rectangle
get_region (GstBuffer *buffer, gint id)
{
  GstVideoRegionOfInterestMeta *meta = gst_buffer_get_video_region_of_interest_meta_id (buffer, id);

  if (!meta)
    return (Rectangle){ 0 };
  fail_unless (
      meta->w > 0 && meta->parent_id == 99 && meta->roi_type == g_quark_from_string ("face"));
  fail_unless (gst_video_region_of_interest_meta_get_param (meta, "detection"));
  return (Rectangle){ (gint) meta->x, (gint) meta->y, (gint) meta->w, (gint) meta->h };
}

static void
expect_rectangle (Rectangle a, Rectangle b, const char *launch)
{
  fail_unless (memcmp (&a, &b, sizeof a) == 0, "%s: %dx%d at %d,%d instead of %dx%d at %d,%d",
      launch, a.width, a.height, a.x, a.y, b.width, b.height, b.x, b.y);
}

/* The bounding box of the white pixels in an output of @h; or all zeros. */
static Rectangle
find_white_pixels (GstHarness *h, GstBuffer *buffer)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (h->sinkpad);
  gint left = G_MAXINT, top = G_MAXINT, right = -1, bottom = -1;
  GstVideoInfo info;
  GstMapInfo map;

  fail_unless (
      gst_video_info_from_caps (&info, caps) && gst_buffer_map (buffer, &map, GST_MAP_READ));
  for (gint y = 0; y < info.height; y++) {
    for (gint x = 0; x < info.width; x++) {
      if (map.data[y * info.stride[0] + x] != 255)
        continue;
      left = MIN (left, x);
      top = MIN (top, y);
      right = MAX (right, x);
      bottom = y;
    }
  }
  gst_buffer_unmap (buffer, &map);
  return right < 0 ? (Rectangle){ 0 }
                   : (Rectangle){ left, top, right - left + 1, bottom - top + 1 };
}

GST_START_TEST (test_region_bounds_the_pixels_that_show_it)
{
  static const char *const launches[] = {
    "dlutwarp @ interpolation=round matrix=0.8,0.5,-30,-0.5,0.8,40,0.001,0,1",
    "dlutwarp @ interpolation=truncate matrix=0.3,0,0,0,0.3,0 width=40 height=50 transpose=true",
    "dlutwarp @ interpolation=round matrix=1,0,70,0,1,-30 border=wrap",
    "dlutwarp @ interpolation=round matrix=1,0,70,0,1,-30 border=keep",
    "dlutwarp @ matrix=-1,0,100,0,1,7",
    "dlutwarp @ interpolation=round calibration=camera.yaml fov=100 pan=30 roll=10",
    "dlutwarp @ interpolation=round polar=true angle-start=30",
    "dlutsample @ interpolation=round map=x.csv map-y=y.csv fraction-bits=2 offset-x=50",
  };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  guint n_dropped = 0;

  for (guint i = 0; i < G_N_ELEMENTS (launches); i++) {
    g_autoptr (GstHarness) h = harness_new (launches[i], GRAY);
    guint n_visible = 0;

    for (guint trial = 0; trial < 40; trial++) {
      gint max_size = trial % 2 ? 4 : 90;
      Rectangle region = { g_rand_int_range (rand, -10, WIDTH),
        g_rand_int_range (rand, -10, HEIGHT), g_rand_int_range (rand, 1, max_size),
        g_rand_int_range (rand, 1, max_size) };
      g_autoptr (GstBuffer) output = gst_harness_push_and_pull (h, make_frame (&region, 1));
      Rectangle expected = find_white_pixels (h, output);

      expect_rectangle (get_region (output, 1), expected, launches[i]);
      n_visible += expected.width > 0;
    }
    fail_unless (n_visible >= 10, "%s", launches[i]);
    n_dropped += 40 - n_visible;
  }
  fail_unless (n_dropped > 0);
}
GST_END_TEST

GST_START_TEST (test_region_follows_a_changed_warp)
{
  g_autoptr (GstHarness) h = harness_new ("dlutwarp @ name=e matrix=1,0,0,0,1,0", GRAY);

  for (gint shift = 0; shift < 30; shift += 10) {
    g_autofree char *matrix = g_strdup_printf ("2 0 %d.5 0 2 0.5", shift);

    set_element_property (h, "e", "matrix", matrix);

    g_autoptr (GstBuffer) output =
        gst_harness_push_and_pull (h, make_frame (&(Rectangle){ 5, 6, 7, 8 }, 1));
    expect_rectangle (get_region (output, 1), (Rectangle){ 10 + shift, 12, 14, 16 }, matrix);
  }
}
GST_END_TEST

/* Every part of this map samples the whole input, so an exact box would need a scan of all of it.
 */
GST_START_TEST (test_region_through_a_scattering_map_contains_its_pixels)
{
  const gsize n_pixels = (gsize) 512 * 512;
  g_autoptr (GstHarness) h = harness_new ("dlutsample @ name=e map=x.csv map-y=y.csv", GRAY);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (h->element), "e");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree guint16 *positions = g_new (guint16, 2 * n_pixels);

  for (gsize i = 0; i < 2 * n_pixels; i++)
    positions[i] = g_rand_int_range (rand, 0, i % 2 ? HEIGHT : WIDTH);

  g_autoptr (GstBuffer) data = make_buffer (positions, 2 * n_pixels * sizeof *positions);
  g_autoptr (GstCaps) caps =
      gst_caps_from_string ("application/x-array,format=U16,width=2,height=512,channels=512");
  g_autoptr (GstSample) sample = gst_sample_new (data, caps, NULL, NULL);
  g_object_set (element, "map-data", sample, "map-y", NULL, NULL);

  g_autoptr (GstBuffer) output =
      gst_harness_push_and_pull (h, make_frame (&(Rectangle){ 80, 60, 1, 1 }, 1));
  Rectangle box = get_region (output, 1), pixels = find_white_pixels (h, output);
  fail_unless (pixels.width > 0 && box.x <= pixels.x && box.y <= pixels.y);
  fail_unless (box.x + box.width >= pixels.x + pixels.width &&
      box.y + box.height >= pixels.y + pixels.height);
}
GST_END_TEST

GST_START_TEST (test_luts_leave_regions_unchanged)
{
  static const char *const launches[] = { "dlutsample @ colormap=gray", "dlutsample @ table=t.csv",
    "dlutsample @ table=t.cube" };
  const Rectangle region = { -2, 3, 40, 500 };

  for (guint i = 0; i < G_N_ELEMENTS (launches); i++) {
    g_autoptr (GstHarness) h = harness_new (launches[i], GRAY);
    g_autoptr (GstBuffer) output = gst_harness_push_and_pull (h, make_frame (&region, 1));

    expect_rectangle (get_region (output, 1), region, launches[i]);
  }
}
GST_END_TEST

GST_START_TEST (test_regions_become_patches_or_a_gap)
{
  g_autoptr (GstHarness) h = harness_new ("dlutsample @ tiles=roi tile-width=4 tile-height=1",
      "video/x-raw,format=GRAY8,width=16,height=16,framerate=25/1");
  GstClockTime time = 0, duration = 0;
  guint8 pixels[256];

  for (guint i = 0; i < sizeof pixels; i++)
    pixels[i] = i;

  GstBuffer *frame = make_buffer (pixels, sizeof pixels);
  GST_BUFFER_PTS (frame) = FRAME_DURATION;
  GST_BUFFER_DURATION (frame) = FRAME_DURATION;

  GstBuffer *without_regions = gst_buffer_copy (frame);
  gst_buffer_add_video_region_of_interest_meta (frame, "face", 2, 3, 12, 1);
  gst_buffer_add_video_region_of_interest_meta (frame, "edge", 14, 15, 4, 3);
  push_ok (h, frame);
  expect_caps (h, "video/x-raw,format=GRAY8,width=4,height=1,framerate=0/1");

  g_autoptr (GstBuffer) face = gst_harness_try_pull (h), edge = gst_harness_try_pull (h);
  gst_check_buffer_data (face, "\x33\x36\x39\x3c", 4);
  gst_check_buffer_data (edge, "\xfe\xff\xff\xff", 4);

  while (gst_harness_events_in_queue (h) > 0)
    gst_event_unref (gst_harness_pull_event (h));
  GST_BUFFER_PTS (without_regions) = 2 * FRAME_DURATION;
  push_ok (h, without_regions);
  g_autoptr (GstEvent) gap = gst_harness_try_pull_event (h);
  gst_event_parse_gap (gap, &time, &duration);
  fail_unless (time == 2 * FRAME_DURATION && duration == FRAME_DURATION);
  fail_unless_equals_int (gst_harness_buffers_in_queue (h), 0);
}
GST_END_TEST

/* Checks the metas and the center pixel of 20 patches of @size by @size bytes, in any buffers. */
static void
check_patches (const char *prefix, gsize size, const char *suffix, gboolean is_rotated)
{
  g_autofree char *launch = g_strdup_printf (
      "%s dlutsample @ tiles=roi tile-width=%zu tile-height=%zu %s", prefix, size, size, suffix);
  g_autoptr (GstHarness) h = harness_new (launch, GRAY);
  Rectangle regions[20];
  guint index = 0;

  for (gint i = 0; i < (gint) G_N_ELEMENTS (regions); i++)
    regions[i] = (Rectangle){ 7 * i, 5 * i, 6, 4 + i };
  push_ok (h, make_frame (regions, G_N_ELEMENTS (regions)));
  while (gst_harness_buffers_in_queue (h) > 0) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);
    gsize n_patches = gst_buffer_get_size (buffer) / (size * size);

    fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), FRAME_DURATION);
    fail_unless_equals_int (
        gst_buffer_get_n_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), n_patches);
    for (gsize i = 0; i < n_patches; i++, index++) {
      Rectangle r = regions[index];
      guint8 value = 0;

      gst_buffer_extract (buffer, (i * size + size / 2) * size + size / 2, &value, 1);
      fail_unless_equals_int (value, 255 - index);
      expect_rectangle (get_region (buffer, (gint) index + 1),
          is_rotated ? (Rectangle){ HEIGHT - r.y - r.height, r.x, r.height, r.width } : r, launch);
    }
  }
  fail_unless_equals_int (index, G_N_ELEMENTS (regions));
}

GST_START_TEST (test_each_patch_carries_its_region)
{
  /* The larger patches of one frame need several output buffers. */
  for (gsize size = 8; size <= 512; size *= 64) {
    check_patches ("", size, "", FALSE);
    check_patches ("", size, "! capsfilter caps=application/x-array", FALSE);
  }
}
GST_END_TEST

GST_START_TEST (test_patches_of_rotated_regions_keep_their_ids)
{
  const char *rotate = "gputranspose @ video-direction=90r !";

  check_patches (rotate, 8, "", TRUE);
  check_patches (rotate, 8, "! capsfilter caps=application/x-array", TRUE);
  check_patches (rotate, 8,
      "! video/x-raw ! dspconvert @ ! capsfilter caps=application/x-array,format=U8", TRUE);
  check_patches (rotate, 8,
      "! application/x-array ! dspconvert @ ! application/x-array,format=F32 "
      "! dspconvert @ ! capsfilter caps=application/x-array,format=U8",
      TRUE);
}
GST_END_TEST

GST_START_TEST (test_patches_keep_their_source_regions_through_later_operations)
{
  static const char *const suffixes[] = { "! gputranspose @ video-direction=180",
    "! dlutwarp @ matrix=0,1,0,1,0,0", "! dlutsample @ tiles=roi tile-width=8 tile-height=8",
    "! gputranspose @ ! dspconvert @ ! capsfilter caps=application/x-array,format=U8" };

  for (guint i = 0; i < G_N_ELEMENTS (suffixes); i++)
    check_patches ("", 8, suffixes[i], FALSE);
}
GST_END_TEST

/* One plane of a 40x30 map that bends the image, with 2 fraction bits. */
static void
write_map (const char *name, gint per_column, gint per_row)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (gint y = 0; y < 30; y++)
    for (gint x = 0; x < 40; x++)
      g_string_append_printf (
          text, "%d%c", per_column * x + per_row * y + x * y / 8, x < 39 ? ' ' : '\n');
  write_file (name, text->str);
}

int
main (void)
{
  const Test tests[] = {
    TEST (test_region_bounds_the_pixels_that_show_it),
    TEST (test_region_follows_a_changed_warp),
    TEST (test_region_through_a_scattering_map_contains_its_pixels),
    TEST (test_luts_leave_regions_unchanged),
    TEST (test_regions_become_patches_or_a_gap),
    TEST (test_each_patch_carries_its_region),
    TEST (test_patches_of_rotated_regions_keep_their_ids),
    TEST (test_patches_keep_their_source_regions_through_later_operations),
  };

  char *directory = enter_temporary_directory ();
  write_file ("t.csv", "255\n0\n");
  write_file ("t.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n");
  write_file ("camera.yaml",
      "K: [60, 0, 80, 0, 60, 60, 0, 0, 1]\nD: [0.1, 0, 0, 0]\ndistortion_model: fisheye\n");
  write_map ("x.csv", 13, -3);
  write_map ("y.csv", -2, 15);

  int status = run_tests ("regions", tests, G_N_ELEMENTS (tests));
  remove_directory (directory);
  return status;
}
