/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dlutsample, dlutwarp and dlutgather as streaming elements. Their numerical results are tested in
 * core/ and pipelines/. */

#define _GNU_SOURCE
#include <gst/controller/controller.h>
#include <locale.h>
#include <math.h>

#include "tests/elements/common.h"
#include "tests/support/interpose.h"

#define GRAY_ROW "video/x-raw,format=GRAY8,width=4,height=1,framerate=25/1"
#define GRAY_16 "video/x-raw,format=GRAY8,width=16,height=16,framerate=25/1"
#define IDENTITY "LUT_1D_SIZE 2\n0 0 0\n1.0 1.0 1.0\n"
#define CAMERA \
  "K: [8.0, 0, 7.5, 0, 8.0, 7.5, 0, 0, 1]\nD: [0.0, 0, 0, 0]\ndistortion_model: fisheye\n"
#define FRAME_DURATION (GST_SECOND / 25)
#define HDR_FIELDS \
  "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:50," \
  "content-light-level=(string)1000:400"

static const char *const all_modes[] = { "dlutsample @ table=negative.cube",
  "dlutsample @ table=same.csv", "dlutsample @ colormap=turbo",
  "dlutsample @ map=x.csv map-y=y.csv", "dlutsample @ tiles=roi tile-width=4 tile-height=2",
  "dlutwarp @ matrix=1,0,2,0,1,1" };

static void
expect_bytes (GstBuffer *buffer, const char *bytes, gsize size)
{
  fail_unless (buffer);
  gst_check_buffer_data (buffer, bytes, size);
  gst_buffer_unref (buffer);
}

static void
expect_row (GstHarness *h, const char *bytes)
{
  push_ok (h, make_buffer ("\0\x10\x80\xff", 4));
  expect_bytes (gst_harness_try_pull (h), bytes, 4);
}

static GstBuffer *
make_timed_buffer (gconstpointer data, gsize size, GstClockTime time)
{
  GstBuffer *buffer = make_buffer (data, size);

  GST_BUFFER_PTS (buffer) = time;
  return buffer;
}

static gboolean
have_same_bytes (GstBuffer *a, GstBuffer *b)
{
  g_autofree gpointer data = NULL;
  gsize size = 0;

  gst_buffer_extract_dup (a, 0, gst_buffer_get_size (a), &data, &size);
  return gst_buffer_get_size (b) == size && gst_buffer_memcmp (b, 0, data, size) == 0;
}

/* Each pixel is 16 y + x. */
static GstBuffer *
make_ramp (GstClockTime time)
{
  guint8 pixels[256];

  for (guint i = 0; i < sizeof pixels; i++)
    pixels[i] = i;

  GstBuffer *buffer = make_timed_buffer (pixels, sizeof pixels, time);
  GST_BUFFER_DURATION (buffer) = FRAME_DURATION;
  return buffer;
}

GST_START_TEST (test_table_changes_and_invalid_table_is_rejected)
{
  write_file ("bad.cube", "LUT_1D_SIZE 2\n0 0 0\n1 x 1\n");
  write_file ("wide.csv", "1 2 3 4 5\n1 2 3 4 5\n");
  g_autoptr (GstHarness) h = harness_new ("dlutsample @ name=e table=same.cube", GRAY_ROW);

  expect_row (h, "\0\x10\x80\xff");
  set_element_property (h, "e", "table", "negative.cube");
  expect_row (h, "\xff\xef\x7f\0");
  set_element_property (h, "e", "table", "bad.cube");
  expect_message (h, GST_MESSAGE_WARNING, "bad.cube: line 3: \"x\"");
  expect_row (h, "\xff\xef\x7f\0");
  set_element_property (h, "e", "table", "wide.csv");
  expect_row (h, "\xff\xef\x7f\0");
  expect_message (h, GST_MESSAGE_WARNING, "wide.csv: this is F64 of shape (2, 5)");

  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (h->element), "e");
  g_autoptr (GstBuffer) entries = make_buffer ("\7\7", 2);
  g_autoptr (GstCaps) caps = gst_caps_from_string ("application/x-array,format=U8,width=2");
  g_autoptr (GstSample) sample = gst_sample_new (entries, caps, NULL, NULL);
  g_object_set (element, "table-data", sample, NULL);
  expect_row (h, "\7\7\7\7");
  fail_unless_equals_int (gst_harness_events_in_queue (h), 3);
}
GST_END_TEST

static gpointer
swap_tables (gpointer h)
{
  for (guint i = 0; i < 100; i++) {
    set_element_property (h, "e", "table", i % 2 ? "same.cube" : "negative.cube");
    g_usleep (100);
  }
  return NULL;
}

GST_START_TEST (test_swapping_from_another_thread_drops_no_frame)
{
  g_autoptr (GstHarness) h = harness_new ("dlutsample @ name=e table=same.cube", GRAY_16);
  GThread *thread = g_thread_new ("swapper", swap_tables, h);

  for (guint i = 0; i < 500; i++) {
    push_ok (h, make_ramp (i * FRAME_DURATION));

    g_autoptr (GstBuffer) buffer = gst_harness_try_pull (h);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), i * FRAME_DURATION);
    fail_unless (gst_buffer_memcmp (buffer, 254, "\xfe\xff", 2) == 0 ||
        gst_buffer_memcmp (buffer, 254, "\1\0", 2) == 0);
    fail_if (i > 0 && GST_BUFFER_IS_DISCONT (buffer));
  }
  g_thread_join (thread);
}
GST_END_TEST

static guint
process_and_get_byte (GstHarness *h, gsize offset)
{
  guint8 value = 0;

  push_ok (h, make_ramp (0));

  g_autoptr (GstBuffer) buffer = gst_harness_try_pull (h);
  fail_unless_equals_int (gst_buffer_extract (buffer, offset, &value, 1), 1);
  return value;
}

GST_START_TEST (test_viewpoint_changes_while_playing)
{
  g_autoptr (GstHarness) h =
      harness_new ("dlutwarp @ name=e calibration=camera.yaml width=3 height=1 fov=30", GRAY_16);
  double degree = 8 * G_PI / 180;

  g_assert_cmpfloat_with_epsilon (process_and_get_byte (h, 1), 127.5, 1);
  set_element_property (h, "e", "pan", "36");
  g_assert_cmpfloat_with_epsilon (process_and_get_byte (h, 1), 127.5 + 36 * degree, 1);
  set_element_property (h, "e", "pan", "0");
  set_element_property (h, "e", "tilt", "20");
  g_assert_cmpfloat_with_epsilon (process_and_get_byte (h, 1), 127.5 - 16 * 20 * degree, 1);
  set_element_property (h, "e", "tilt", "0");
  set_element_property (h, "e", "fov", "90");
  set_element_property (h, "e", "width", "8");
  g_assert_cmpfloat_with_epsilon (process_and_get_byte (h, 7), 127.5 + 8 * atan (3.5 / 4), 1);
  expect_caps (h, "video/x-raw,width=8,height=1,framerate=25/1");
}
GST_END_TEST

/* Counts the OpenCL kernels that are created, each of which needs a program. */
static gint n_kernels;

gpointer clCreateKernel (gpointer program, const char *name, gint32 *status);
gpointer
clCreateKernel (gpointer program, const char *name, gint32 *status)
{
  g_atomic_int_inc (&n_kernels);
  return REAL (clCreateKernel) (program, name, status);
}

GST_START_TEST (test_geometry_change_builds_no_program)
{
  const char *caps[] = { "video/x-raw,format=I420,width=16,height=16,framerate=25/1",
    "application/x-array,format=F64,width=8,height=6" };

  for (guint i = 0; i < G_N_ELEMENTS (caps); i++) {
    g_autoptr (GstHarness) h =
        harness_new ("dlutwarp @ name=e calibration=camera.yaml border=keep", caps[i]);

    push_ok (h, make_zero_buffer (384));
    fail_unless_equals_int (n_kernels > 0, is_opencl_backend ());
    n_kernels = 0;
    set_element_property (h, "e", "pan", "10");
    push_ok (h, make_zero_buffer (384));
    set_element_property (h, "e", "fov", "60");
    push_ok (h, make_zero_buffer (384));
    fail_unless_equals_int (n_kernels, 0);
    fail_unless_equals_int (gst_harness_buffers_in_queue (h), 3);
  }
}
GST_END_TEST

/* Ramps @property from @start to @end over 4 frames, and compares with setting it by hand. */
static void
check_control_binding (const char *launch, const char *property, double start, double end)
{
  g_autoptr (GstHarness) h = harness_new (launch, GRAY_16);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (h->element), "e");
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  g_autoptr (GstBuffer) previous = NULL;

  g_object_set (source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 0, start);
  gst_timed_value_control_source_set (
      GST_TIMED_VALUE_CONTROL_SOURCE (source), 4 * FRAME_DURATION, end);
  fail_unless (gst_object_add_control_binding (GST_OBJECT (element),
      gst_direct_control_binding_new_absolute (GST_OBJECT (element), property, source)));
  for (guint i = 0; i <= 4; i += 2) {
    g_autofree char *line =
        g_strdup_printf ("%s %s=%g", launch, property, start + (end - start) * i / 4);
    g_autoptr (GstHarness) reference = harness_new (line, GRAY_16);
    g_autoptr (GstBuffer) expected = gst_harness_push_and_pull (reference, make_ramp (0));
    g_autoptr (GstBuffer) actual = gst_harness_push_and_pull (h, make_ramp (i * FRAME_DURATION));

    fail_unless (have_same_bytes (actual, expected), "%s", line);
    fail_if (previous && have_same_bytes (actual, previous), "%s", line);
    gst_buffer_replace (&previous, actual);
  }
}

GST_START_TEST (test_control_bindings)
{
  const char *lens = "dlutwarp @ name=e calibration=camera.yaml";
  const char *polar = "dlutwarp @ name=e polar=true width=16 height=16";

  check_control_binding (lens, "fov", 40, 80);
  check_control_binding (lens, "pan", 0, 20);
  check_control_binding (lens, "tilt", 0, 20);
  check_control_binding (lens, "roll", 0, 40);
  check_control_binding (polar, "angle-start", 0, 40);
  check_control_binding (polar, "angle-span", 80, 160);
  check_control_binding (polar, "inner-radius", 0, 8);
  check_control_binding ("dlutsample @ name=e table=same.csv", "input-min", 0, 100);
  check_control_binding ("dlutsample @ name=e colormap=gray", "input-max", 100, 200);
}
GST_END_TEST

GST_START_TEST (test_waveshaper_change_preserves_every_sample)
{
  g_autoptr (GstHarness) h = harness_new ("dlutsample @ name=e table=linear.csv", F32_MONO);
  float samples[100];

  for (guint i = 0; i < G_N_ELEMENTS (samples); i++)
    samples[i] = (float) i / 128;
  for (guint i = 0; i < 6; i++) {
    float actual[G_N_ELEMENTS (samples)];

    set_element_property (h, "e", "table", i % 2 ? "inverted.csv" : "linear.csv");

    g_autoptr (GstBuffer) buffer = gst_harness_push_and_pull (
        h, make_timed_buffer (samples, sizeof samples, i * GST_SECOND / 10));
    fail_unless_equals_int (gst_buffer_get_size (buffer), sizeof samples);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), i * GST_SECOND / 10);
    fail_if (i > 0 && GST_BUFFER_IS_DISCONT (buffer));
    gst_buffer_extract (buffer, 0, actual, sizeof actual);
    for (guint n = 0; n < G_N_ELEMENTS (samples); n++)
      g_assert_cmpfloat_with_epsilon (actual[n], i % 2 ? -samples[n] : samples[n], 1e-6);
  }
  gst_harness_push_event (h, gst_event_new_eos ());
  fail_unless_equals_int (gst_harness_buffers_in_queue (h), 0);
}
GST_END_TEST

GST_START_TEST (test_hdr_fields_pass_through)
{
  for (guint i = 0; i < G_N_ELEMENTS (all_modes); i++) {
    g_autoptr (GstHarness) h = harness_new (all_modes[i], GRAY_16 "," HDR_FIELDS);

    push_ok (h, make_ramp (0));
    expect_caps (h, "video/x-raw," HDR_FIELDS);
  }
}
GST_END_TEST

GST_START_TEST (test_crop_meta_is_applied)
{
  guint8 pixels[6][8];

  for (guint i = 0; i < sizeof pixels; i++)
    pixels[i / 8][i % 8] = 16 * (5 + i / 8) + 3 + i % 8;
  for (guint i = 0; i < G_N_ELEMENTS (all_modes); i++) {
    g_autoptr (GstHarness) h = harness_new (all_modes[i], GRAY_16);
    g_autoptr (GstHarness) reference =
        harness_new (all_modes[i], "video/x-raw,format=GRAY8,width=8,height=6,framerate=25/1");
    GstBuffer *frame = make_ramp (0), *cropped = make_buffer (pixels, sizeof pixels);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (frame);

    *crop = (GstVideoCropMeta){ crop->meta, 3, 5, 8, 6 };
    gst_buffer_add_video_region_of_interest_meta (frame, "face", 4, 7, 3, 2);
    gst_buffer_add_video_region_of_interest_meta (cropped, "face", 1, 2, 3, 2);

    g_autoptr (GstBuffer) actual = gst_harness_push_and_pull (h, frame);
    g_autoptr (GstBuffer) expected = gst_harness_push_and_pull (reference, cropped);
    const GstVideoRegionOfInterestMeta *a = gst_buffer_get_video_region_of_interest_meta (actual),
                                       *b = gst_buffer_get_video_region_of_interest_meta (expected);
    fail_unless (have_same_bytes (actual, expected), "%s", all_modes[i]);
    fail_unless (
        a && a->x == b->x && a->y == b->y && a->w == b->w && a->h == b->h, "%s", all_modes[i]);
    fail_if (gst_buffer_get_video_crop_meta (actual));
  }
}
GST_END_TEST

GST_START_TEST (test_field_order_follows_row_parity)
{
  static const struct {
    const char *launch;
    gboolean swaps;
  } cases[] = { { "dlutwarp @ matrix=1,0,0,0,-1,15", TRUE },
    { "dlutwarp @ matrix=-1,0,15,0,-1,15", TRUE }, { "dlutwarp @ matrix=1,0,0,0,1,3", TRUE },
    { "dlutwarp @ matrix=1,0,0,0,-1,14", FALSE }, { "dlutwarp @ matrix=-1,0,15,0,1,0", FALSE },
    { "dlutsample @ map=x.csv map-y=y.csv", FALSE },
    { "dlutsample @ map=x.csv map-y=y.csv offset-y=1", TRUE } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) h = harness_new (
        cases[i].launch, GRAY_16 ",interlace-mode=interleaved,field-order=top-field-first");
    g_autoptr (GstHarness) mixed = harness_new (cases[i].launch, GRAY_16 ",interlace-mode=mixed");
    GstBuffer *frame = make_ramp (0);

    GST_BUFFER_FLAG_SET (frame, GST_VIDEO_BUFFER_FLAG_INTERLACED);

    g_autoptr (GstBuffer) output = gst_harness_push_and_pull (mixed, frame);
    fail_unless_equals_int (
        GST_BUFFER_FLAG_IS_SET (output, GST_VIDEO_BUFFER_FLAG_TFF), cases[i].swaps);
    /* The first output row shows the bottom field if the fields were swapped. */
    fail_unless_equals_int (
        process_and_get_byte (h, gst_buffer_get_size (output) / 2) / 16 % 2, cases[i].swaps);
    expect_caps (h,
        cases[i].swaps ? "video/x-raw,field-order=bottom-field-first"
                       : "video/x-raw,field-order=top-field-first");
  }
}
GST_END_TEST

/* Whether upstream of @launch may produce @input if downstream accepts only @output, and vice
 * versa. */
static void
check_caps_queries (const char *launch, const char *input, const char *output, gboolean expected)
{
  g_autoptr (GstHarness) h = harness_new (launch, NULL);
  g_autoptr (GstCaps) input_caps = gst_caps_from_string (input),
                      output_caps = gst_caps_from_string (output);

  gst_harness_set_src_caps_str (h, input);
  gst_harness_set_sink_caps_str (h, output);

  g_autoptr (GstCaps) outputs = gst_pad_peer_query_caps (h->sinkpad, NULL);
  g_autoptr (GstCaps) inputs = gst_pad_peer_query_caps (h->srcpad, NULL);
  fail_unless (gst_caps_can_intersect (inputs, input_caps) == expected, "%s: %s", launch, output);
  fail_unless (gst_caps_can_intersect (outputs, output_caps) == expected, "%s: %s", launch, output);
}

GST_START_TEST (test_caps_are_transformed_in_both_directions)
{
  const char *lut = all_modes[0], *colormap = all_modes[2], *patches = all_modes[4],
             *warp = all_modes[5];

  check_caps_queries (lut, GRAY_16, "video/x-raw,width=16", TRUE);
  check_caps_queries (lut, GRAY_16, "video/x-raw,width=8", FALSE);
  check_caps_queries (all_modes[1], F32_MONO, "audio/x-raw,rate=8000", FALSE);
  check_caps_queries (colormap, GRAY_16, "video/x-raw,format=BGRx", TRUE);
  check_caps_queries (colormap, GRAY_16, "video/x-raw,height=8", FALSE);
  check_caps_queries (colormap, "application/x-array,format=F32,width=4", "video/x-raw", TRUE);
  check_caps_queries (patches, GRAY_16, "video/x-raw,width=4,framerate=0/1", TRUE);
  check_caps_queries (patches, GRAY_16, "application/x-array", TRUE);
  check_caps_queries (patches, GRAY_16, "video/x-raw,format=RGB", FALSE);
  check_caps_queries (warp, GRAY_16, "video/x-raw,width=8", TRUE);
  check_caps_queries (warp, GRAY_16, "video/x-raw,framerate=30/1", FALSE);
  check_caps_queries (warp, GRAY_16, "video/x-raw,pixel-aspect-ratio=1/1,format=RGB", FALSE);
}
GST_END_TEST

static void
check_renegotiation (GstHarness *h, const char *allowed, const char *expected, gsize size)
{
  GstBuffer *frame = make_ramp (0);

  gst_buffer_add_video_region_of_interest_meta (frame, "face", 1, 2, 3, 2);
  gst_harness_set_sink_caps_str (h, allowed);

  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (h, frame);
  expect_caps (h, expected);
  fail_unless_equals_int (gst_buffer_get_size (output), size);
}

GST_START_TEST (test_output_follows_downstream)
{
  g_autoptr (GstHarness) colormap = harness_new (all_modes[2], GRAY_16);
  g_autoptr (GstHarness) patches = harness_new (all_modes[4], GRAY_16);
  g_autoptr (GstHarness) warp = harness_new (all_modes[5], GRAY_16);

  check_renegotiation (colormap, "video/x-raw", "video/x-raw,format=RGBA", 1024);
  check_renegotiation (colormap, "video/x-raw,format=xBGR", "video/x-raw,format=xBGR", 1024);
  check_renegotiation (patches, "video/x-raw", "video/x-raw,width=4", 8);
  check_renegotiation (patches, "application/x-array", "application/x-array,width=4", 8);
  check_renegotiation (warp, "video/x-raw,width=[8,32]", "video/x-raw,width=16,height=16", 256);
  check_renegotiation (warp, "video/x-raw,width=8,height=4", "video/x-raw,width=8,height=4", 32);
  check_renegotiation (warp, "video/x-raw,width=[20,32]", "video/x-raw,width=20,height=20", 400);
  check_renegotiation (warp, "video/x-raw,height=[1,12]", "video/x-raw,width=12,height=12", 144);
}
GST_END_TEST

GST_START_TEST (test_chain_has_no_host_transfers)
{
  g_autoptr (GstHarness) h = harness_new (
      "dlutwarp @ name=a matrix=1,0,0,0,1,0 ! dlutsample @ name=b colormap=gray auto-range=true"
      " ! dlutsample @ name=c table=same.cube",
      GRAY_16);

  process_and_get_byte (h, 0);
  guint64 uploads = get_stat (h, "b", "uploads") + get_stat (h, "c", "uploads"), allocations = 0;
  for (guint i = 0; i < 20; i++) {
    allocations = i == 10 ? get_stat (h, "b", "allocations") : allocations;
    fail_unless_equals_int (process_and_get_byte (h, (gsize) 4 * 255), 255);
  }
  fail_unless_equals_uint64 (get_stat (h, "b", "uploads") + get_stat (h, "c", "uploads"), uploads);
  fail_unless_equals_uint64 (get_stat (h, "a", "downloads") + get_stat (h, "b", "downloads"), 0);
  fail_unless_equals_uint64 (get_stat (h, "b", "allocations"), allocations);
}
GST_END_TEST

GST_START_TEST (test_files_load_under_a_decimal_comma_locale)
{
  const char *arguments[] = { "localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./comma", NULL };
  g_autofree char *directory = g_get_current_dir ();

  fail_unless (g_spawn_sync (
      NULL, (char **) arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
  g_setenv ("LOCPATH", directory, TRUE);
  fail_unless (setlocale (LC_NUMERIC, "comma") && *localeconv ()->decimal_point == ',');
  write_file ("half.cube", "LUT_1D_SIZE 2\n0.0 0.0 0.0\n0.25 0.25 0.25\n");
  write_file ("half.csv", "0.0\n0.75\n");

  g_autoptr (GstHarness) h = harness_new ("dlutsample @ name=e table=half.cube", GRAY_ROW);
  g_autoptr (GstHarness) lens =
      harness_new ("dlutwarp @ calibration=camera.yaml width=1 height=1", GRAY_16);
  expect_row (h, "\0\4\x20\x40");
  set_element_property (h, "e", "table", "half.csv");
  expect_row (h, "\0\x0c\x60\xbf");
  fail_unless_equals_int (process_and_get_byte (lens, 0), 128);
  fail_unless (setlocale (LC_NUMERIC, "C"));
}
GST_END_TEST

static gpointer
push_tables (gpointer h)
{
  push_ok (h, make_timed_buffer ("abcd", 4, 0));
  push_ok (h, make_timed_buffer ("ef", 2, GST_SECOND));
  gst_harness_push_event (h, gst_event_new_eos ());
  return NULL;
}

GST_START_TEST (test_gather_pairs_by_running_time)
{
  static const guint16 indices[] = { 0, 1, 0, 1, 0, 1, 0, 1, 0, 1 };
  g_autoptr (GstHarness) h = gst_harness_new_with_padnames ("dlutgather", "index", "src");
  g_autoptr (GstHarness) tables = gst_harness_new_with_element (h->element, "table", NULL);
  g_autoptr (GString) actual = g_string_new (NULL);

  gst_element_set_state (h->element, GST_STATE_READY);
  gst_util_set_object_arg (G_OBJECT (h->element), "backend", support_get_backend ());
  gst_harness_play (h);
  gst_harness_push_event (h, gst_event_new_stream_start ("index"));
  gst_harness_push_event (tables, gst_event_new_stream_start ("table"));
  gst_harness_set_src_caps_str (h, "application/x-array,format=U16,width=1,item-rate=5.0");
  gst_harness_set_src_caps_str (tables, "application/x-array,format=U8,width=2,item-rate=2.0");

  GThread *thread = g_thread_new ("tables", push_tables, tables);
  push_ok (h, make_timed_buffer (indices, 7, 0));
  push_ok (
      h, make_timed_buffer ((const guint8 *) indices + 7, sizeof indices - 7, GST_CLOCK_TIME_NONE));
  gst_harness_push_event (h, gst_event_new_eos ());
  while (actual->len < G_N_ELEMENTS (indices)) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (h);
    gsize offset = actual->len;

    fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), offset * GST_SECOND / 5);
    g_string_set_size (actual, offset + gst_buffer_get_size (buffer));
    gst_buffer_extract (buffer, 0, actual->str + offset, actual->len - offset);
  }
  g_thread_join (thread);
  fail_unless_equals_string (actual->str, "abadcfefef");
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_table_changes_and_invalid_table_is_rejected),
    TEST (test_swapping_from_another_thread_drops_no_frame),
    TEST (test_viewpoint_changes_while_playing),
    TEST (test_geometry_change_builds_no_program),
    TEST (test_control_bindings),
    TEST (test_waveshaper_change_preserves_every_sample),
    TEST (test_hdr_fields_pass_through),
    TEST (test_crop_meta_is_applied),
    TEST (test_field_order_follows_row_parity),
    TEST (test_caps_are_transformed_in_both_directions),
    TEST (test_output_follows_downstream),
    TEST (test_chain_has_no_host_transfers),
    TEST (test_files_load_under_a_decimal_comma_locale),
    TEST (test_gather_pairs_by_running_time),
  };

  char *directory = enter_temporary_directory ();
  write_file ("same.cube", IDENTITY);
  write_file ("negative.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n");
  write_file ("same.csv", "0\n255\n");
  write_file ("linear.csv", "-1\n1\n");
  write_file ("inverted.csv", "1\n-1\n");
  write_file ("x.csv", "3 2 1 0\n3 2 1 0\n3 2 1 0\n3 2 1 0\n");
  write_file ("y.csv", "0 0 0 0\n1 1 1 1\n2 2 2 2\n3 3 3 3\n");
  write_file ("camera.yaml", CAMERA);

  int status = run_tests ("dlutsample", tests, G_N_ELEMENTS (tests));
  remove_directory (directory);
  return status;
}
