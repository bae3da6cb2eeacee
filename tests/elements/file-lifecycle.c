/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a file through each sink, and reads it back through each source, in seeded random
 * lifecycles. TEST_CASES sets their count. */
#include <glib/gstdio.h>

#include "tests/elements/common.h"

#define RATE 1000
#define FRAME_SIZE 4UL
#define N_STEPS 12
#define IQ "application/x-iq,format=CS16,rate=1e3"

static const struct {
  const char *sink, *caps, *source;
} cases[] = {
  { "iqfilesink name=subject location=a", IQ, "iqfilesrc name=subject location=a.sigmf-meta" },
  { "iqfilesink name=subject location=a", IQ,
      "filesrc location=a.sigmf-data ! iqparse name=subject format=cs16 rate=1e3" },
  { "arrayfilesink name=subject location=a.npy", "application/x-array,format=S16,width=2",
      "arrayfilesrc name=subject location=a.npy item-rate=1e3" },
};

/* A thread that keeps changing the element "subject" in ways that must not change the data. */
typedef struct {
  GstElement *element;
  GThread *thread;
  gint done; /* atomic */
} PropertySetter;

static gpointer
set_properties_concurrently (gpointer data)
{
  PropertySetter *self = data;
  g_autofree char *location = NULL;

  if (g_object_class_find_property (G_OBJECT_GET_CLASS (self->element), "location"))
    g_object_get (self->element, "location", &location, NULL);
  for (guint i = 0; !g_atomic_int_get (&self->done); i++) {
    g_object_set (self->element, "blocksize", 1 + i * 617 % 2000, location ? "location" : NULL,
        location, NULL);
    g_usleep (50);
  }
  return NULL;
}

static void
property_setter_start (PropertySetter *self, GstElement *bin)
{
  self->element = gst_bin_get_by_name (GST_BIN (bin), "subject");
  self->thread = g_thread_new ("setter", set_properties_concurrently, self);
}

static void
property_setter_clear (PropertySetter *self)
{
  g_atomic_int_set (&self->done, TRUE);
  g_clear_pointer (&self->thread, g_thread_join);
  gst_clear_object (&self->element);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (PropertySetter, property_setter_clear)

/* Gaps, flushes and new caps between complete frames must not change the stored data. */
static void
write_frames (
    const char *launch, const char *caps_text, const guint8 *data, gsize n_frames, GRand *rand)
{
  g_autoptr (GstHarness) h = harness_new (launch, NULL);
  g_auto (PropertySetter) setter = { 0 };
  GstSegment segment;

  if (RANDOM_INDEX (2))
    property_setter_start (&setter, h->element);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  for (gsize done = 0, chunk_size = 0; done < n_frames; done += chunk_size) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (caps_text);

    chunk_size = 1 + RANDOM_INDEX (n_frames - done);
    gst_caps_set_simple (caps, "center-frequency", G_TYPE_DOUBLE, 1e6 * RANDOM_INDEX (2), NULL);
    gst_harness_push_event (h, gst_event_new_caps (caps));
    if (RANDOM_INDEX (4) == 0) {
      gst_harness_push_event (h, gst_event_new_flush_start ());
      gst_harness_push_event (h, gst_event_new_flush_stop (TRUE));
    }
    gst_harness_push_event (h, gst_event_new_segment (&segment));
    if (RANDOM_INDEX (4) == 0)
      gst_harness_push_event (h, gst_event_new_gap (0, 0));
    push_random_chunks (
        h, rand, data + done * FRAME_SIZE, chunk_size * FRAME_SIZE, 1, 1 + RANDOM_INDEX (500));
  }
  if (RANDOM_INDEX (2))
    gst_harness_push_event (h, gst_event_new_eos ());
}

/* Returns the frame index after the next buffer, which must start at @next; or 0 at the end. */
static gsize
read_buffer (GstElement *sink, const guint8 *data, gsize n_frames, gsize next)
{
  g_autoptr (GstSample) sample = NULL;

  g_signal_emit_by_name (sink, "try-pull-sample", 20 * GST_SECOND, &sample);
  g_assert_true ((sample != NULL) == (next < n_frames));
  if (!sample)
    return 0;

  GstBuffer *buffer = gst_sample_get_buffer (sample);
  gsize size = gst_buffer_get_size (buffer);
  g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, next * GST_SECOND / RATE);
  g_assert_true (size > 0 && size % FRAME_SIZE == 0 && next + size / FRAME_SIZE <= n_frames);
  g_assert_cmpint (gst_buffer_memcmp (buffer, 0, data + next * FRAME_SIZE, size), ==, 0);
  return next + size / FRAME_SIZE;
}

static void
set_state_and_wait (GstElement *pipeline, GstState state)
{
  gst_element_set_state (pipeline, state);
  g_assert_cmpint (
      gst_element_get_state (pipeline, NULL, NULL, 20 * GST_SECOND), ==, GST_STATE_CHANGE_SUCCESS);
}

static void
read_frames (const char *source, const guint8 *data, gsize n_frames, GRand *rand)
{
  g_autofree char *line =
      g_strdup_printf ("%s blocksize=%u ! appsink name=sink sync=false max-buffers=1", source,
          1 + RANDOM_INDEX (2000));
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, NULL);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_auto (PropertySetter) setter = { 0 };
  gsize next = 0;

  if (RANDOM_INDEX (2))
    property_setter_start (&setter, pipeline);

  set_state_and_wait (pipeline, GST_STATE_PLAYING);
  for (guint step = 0; step < N_STEPS; step++) {
    guint choice = RANDOM_INDEX (6);

    next = read_buffer (sink, data, n_frames, next);
    if (choice == 0 || next == 0) {
      next = RANDOM_INDEX (n_frames);
      g_assert_true (gst_element_seek_simple (
          pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, (gint64) (next * GST_SECOND / RATE)));
    } else if (choice == 1) {
      set_state_and_wait (pipeline, RANDOM_INDEX (2) ? GST_STATE_READY : GST_STATE_NULL);
      gst_element_set_state (sink, GST_STATE_NULL); /* it keeps its queue in READY */
      next = 0;
    }
    set_state_and_wait (pipeline, GST_STATE_PLAYING);
  }
  g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR));
  set_state_and_wait (pipeline, GST_STATE_NULL);
}

GST_START_TEST (test_random_lifecycles)
{
  for (guint seed = 0; seed < support_count_cases (150); seed++) {
    g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
    guint case_index = seed % G_N_ELEMENTS (cases);
    gsize n_frames = 1 + RANDOM_INDEX (3000);
    g_autofree guint8 *data = support_make_noise (rand, ACCEL_FORMAT_U8, n_frames * FRAME_SIZE);

    g_debug ("Seed %u", seed);
    write_frames (cases[case_index].sink, cases[case_index].caps, data, n_frames, rand);
    read_frames (cases[case_index].source, data, n_frames, rand);
  }
}
GST_END_TEST

GST_START_TEST (test_location_changes_in_ready)
{
  static const char *const sinks[][3] = {
    { "iqparse format=cu8 rate=1e3 ! iqfilesink", "1.sigmf-data", "2.sigmf-data" },
    { "application/x-array,format=U8,width=2 ! arrayfilesink", "1.npy", "2.npy" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (sinks); i++) {
    g_autofree char *line = g_strdup_printf ("fakesrc num-buffers=1 sizetype=fixed sizemax=2 "
                                             "filltype=zero ! %s name=subject location=%s",
        sinks[i][0], sinks[i][1]);
    g_autoptr (GstElement) pipeline = gst_parse_launch (line, NULL);
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "subject");
    GStatBuf files[2];

    for (guint pass = 0; pass < 2; pass++) {
      g_object_set (sink, "location", sinks[i][1 + pass], NULL);
      set_state_and_wait (pipeline, GST_STATE_PLAYING);
      gst_message_unref (gst_bus_timed_pop_filtered (
          GST_ELEMENT_BUS (pipeline), 20 * GST_SECOND, GST_MESSAGE_EOS));
      set_state_and_wait (pipeline, GST_STATE_READY);
    }
    set_state_and_wait (pipeline, GST_STATE_NULL);
    g_assert_true (g_stat (sinks[i][1], &files[0]) == 0 && g_stat (sinks[i][2], &files[1]) == 0);
    g_assert_true (files[0].st_size > 0 && files[0].st_size == files[1].st_size);
  }
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = { TEST (test_random_lifecycles), TEST (test_location_changes_in_ready) };
  char *directory = enter_temporary_directory ();
  int status = run_tests ("file-lifecycle", tests, G_N_ELEMENTS (tests));

  remove_directory (directory);
  return status;
}
