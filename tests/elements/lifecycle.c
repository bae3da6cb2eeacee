/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives every element through seeded random lifecycles: TEST_CASES of them, from TEST_SEED.
 *
 * The element gets randomly split buffers and is reused after each reset. Its output must equal
 * that of a new instance on the CPU, which gets unsplit buffers and the same events. */
#include <stdlib.h>

#include "tests/elements/scenarios.h"

#define DEFAULT_LIFECYCLE_COUNT 160
#define STEP_COUNT 5
#define PIPELINE_COUNT 16
#define GET_RANDOM(n) RANDOM_INDEX_FROM (self->rand, n)

/* What follows the input of a step. */
typedef enum {
  /* These keep the element's state. */
  BOUNDARY_DISCONT,
  BOUNDARY_GAP,
  /* These drain it. */
  BOUNDARY_CAPS,
  BOUNDARY_SEGMENT,
  BOUNDARY_EOS,
  /* These discard it. */
  BOUNDARY_FLUSH,
  BOUNDARY_RESTART,
  N_BOUNDARIES
} Boundary;

typedef struct {
  GBytes *input;
  GstClockTime time, next_time;
  Boundary boundary;
} Step;

typedef struct {
  const Scenario *scenario;
  GRand *rand;
  GstHarness *h;
  GstElement *element;
  guint caps_index;
  GstClockTime time;
  gint is_setting_property; /* atomic */
} Lifecycle;

static void
push_caps (GstHarness *h, const char *text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  gst_harness_push_event (h, gst_event_new_caps (caps));
}

static void
push_segment (GstHarness *h, GstClockTime time)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.time = segment.base = time;
  gst_harness_push_event (h, gst_event_new_segment (&segment));
}

/* The query returns when an element with its own thread has processed its input. */
static void
wait_until_processed (GstHarness *h)
{
  g_autoptr (GstQuery) query = gst_query_new_drain ();

  gst_pad_peer_query (h->srcpad, query);
}

/* Sends the events of @boundary, and appends all output up to it to @output. */
static void
push_boundary (const Lifecycle *self, GstHarness *h, Boundary boundary, GstClockTime next_time,
    GByteArray *output)
{
  if (boundary == BOUNDARY_DISCONT) {
    GstBuffer *empty = gst_buffer_new ();

    GST_BUFFER_FLAG_SET (empty, GST_BUFFER_FLAG_DISCONT);
    g_assert_cmpint (gst_harness_push (h, empty), ==, GST_FLOW_OK);
  } else if (boundary == BOUNDARY_GAP) {
    gst_harness_push_event (h, gst_event_new_gap (next_time - GST_MSECOND, GST_MSECOND));
  } else if (boundary == BOUNDARY_CAPS) {
    push_caps (h, self->scenario->caps[!self->caps_index]);
  } else if (boundary == BOUNDARY_EOS) {
    g_autoptr (GByteArray) remainder = pull_until_eos (h);

    g_byte_array_append (output, remainder->data, remainder->len);
    return;
  } else if (boundary == BOUNDARY_FLUSH) {
    gst_harness_push_event (h, gst_event_new_flush_start ());
    gst_harness_push_event (h, gst_event_new_flush_stop (TRUE));
  }
  if (boundary == BOUNDARY_SEGMENT || boundary == BOUNDARY_FLUSH)
    push_segment (h, next_time);
  if (boundary == BOUNDARY_RESTART)
    gst_element_set_state (h->element, GST_STATE_READY);
  else
    wait_until_processed (h);
  g_assert_true (collect_output (h, output));
}

static void
restart_element (Lifecycle *self)
{
  GstHarness *h = self->h;

  g_assert_cmpint (
      gst_element_set_state (h->element, GET_RANDOM (2) ? GST_STATE_READY : GST_STATE_NULL), !=,
      GST_STATE_CHANGE_FAILURE);
  while (gst_harness_events_in_queue (h) > 0)
    gst_event_unref (gst_harness_pull_event (h));
  gst_pad_set_active (h->srcpad, FALSE);
  gst_pad_set_active (h->srcpad, TRUE);
  gst_pad_set_active (h->sinkpad, FALSE);
  gst_pad_set_active (h->sinkpad, TRUE);
  gst_harness_play (h);
  gst_harness_push_event (h, gst_event_new_stream_start ("restarted"));
  push_caps (h, self->scenario->caps[self->caps_index]);
  push_segment (h, self->time);
}

static gpointer
set_property_concurrently (gpointer data)
{
  Lifecycle *self = data;

  for (guint i = 1; g_atomic_int_get (&self->is_setting_property); i++) {
    gst_util_set_object_arg (
        G_OBJECT (self->element), self->scenario->property, self->scenario->values[i % 2]);
    g_usleep (50);
  }
  gst_util_set_object_arg (
      G_OBJECT (self->element), self->scenario->property, self->scenario->values[0]);
  return NULL;
}

static void
push_split_input (Lifecycle *self, GBytes *input)
{
  gsize size = 0, max_length = 1 + GET_RANDOM (g_bytes_get_size (input));
  gsize alignment = scenario_get_alignment (self->scenario->caps[self->caps_index]);
  const char *data = g_bytes_get_data (input, &size);

  for (gsize offset = 0, length = 0; offset < size; offset += length) {
    length = GET_RANDOM (8) == 0 ? 0 : alignment > 1 ? alignment : 1 + GET_RANDOM (max_length);
    /* A timestamp belongs to the first complete frame. */
    length = MIN (offset == 0 && alignment == 1 ? MAX (length, 512) : length, size - offset);

    GstBuffer *buffer = make_buffer (data + offset, length);
    GST_BUFFER_PTS (buffer) = offset ? GST_CLOCK_TIME_NONE : self->time;
    g_assert_cmpint (gst_harness_push (self->h, buffer), ==, GST_FLOW_OK);
  }
}

/* If the last step discards the element's state, @output is only the start of the reference's. */
static void
check_steps (const Lifecycle *self, const Step *steps, guint count, const GByteArray *output)
{
  const Scenario *scenario = self->scenario;
  const char *caps = scenario->caps[self->caps_index];
  g_autoptr (GstHarness) h = scenario_create_reference (scenario->launch, caps);
  g_autoptr (GByteArray) expected = g_byte_array_new ();
  g_autoptr (GstCaps) output_caps = NULL;
  gboolean is_complete = steps[count - 1].boundary <= BOUNDARY_EOS;

  for (const Step *step = steps; step < steps + count; step++) {
    scenario_push_input (h, caps, step->input, step->time);
    /* A caps boundary replaces them. */
    wait_until_processed (h);
    gst_caps_take (&output_caps, gst_pad_get_current_caps (h->sinkpad));
    push_boundary (self, h, MIN (step->boundary, BOUNDARY_EOS), step->next_time, expected);
  }
  scenario_compare_output (scenario, output_caps, output, expected, is_complete);
  if (scenario->reference && count == 1)
    scenario_check_output (scenario, caps, steps->input, steps->time, output, is_complete);
}

/* Runs up to @max_count steps, until one resets the element, and returns their number. The output
 * is unknown while another thread sets a property, but that after the reset is known again. */
static guint
run_until_reset (Lifecycle *self, guint max_count)
{
  g_autoptr (GByteArray) output = g_byte_array_new ();
  gboolean sets_property = self->scenario->values[0] && GET_RANDOM (4) == 0;
  Boundary boundary = BOUNDARY_DISCONT;
  Step steps[STEP_COUNT];
  guint count = 0;

  while (boundary < BOUNDARY_CAPS) {
    Step *step = &steps[count++];
    Boundary first = count == max_count ? BOUNDARY_CAPS : 0;

    boundary = first + GET_RANDOM (N_BOUNDARIES - first);
    /* The harness cannot flush the source of a second input. */
    if (boundary == BOUNDARY_FLUSH && strstr (self->scenario->launch, "filesrc"))
      boundary = BOUNDARY_RESTART;
    *step = (Step){ scenario_create_input (self->scenario->caps[self->caps_index], self->rand),
      self->time, .boundary = boundary };
    step->next_time = self->time + (1 + GET_RANDOM (100000)) * GST_SECOND;

    self->is_setting_property = sets_property;
    GThread *thread =
        sets_property ? g_thread_new ("setter", set_property_concurrently, self) : NULL;
    push_split_input (self, step->input);
    g_atomic_int_set (&self->is_setting_property, FALSE);
    if (thread)
      g_thread_join (thread);
    self->time = step->next_time;
    push_boundary (self, self->h, boundary, self->time, output);
    g_debug ("%" G_GSIZE_FORMAT " bytes, then boundary %d; sets_property=%d",
        g_bytes_get_size (step->input), boundary, sets_property);
  }
  if (!sets_property)
    check_steps (self, steps, count, output);
  self->caps_index ^= boundary == BOUNDARY_CAPS;
  if (boundary == BOUNDARY_EOS || boundary == BOUNDARY_RESTART)
    restart_element (self);
  for (guint i = 0; i < count; i++)
    g_bytes_unref (steps[i].input);
  return count;
}

static gpointer
run_lifecycle (gpointer seed)
{
  const Scenario *scenario = &scenarios[GPOINTER_TO_UINT (seed) % n_scenarios];

  if (!scenario_is_available (scenario))
    return NULL;

  g_autoptr (GRand) rand = g_rand_new_with_seed (GPOINTER_TO_UINT (seed));
  g_autoptr (GstHarness) h = harness_new (scenario->launch, scenario->caps[0]);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (h->element), "it");
  Lifecycle lifecycle = { scenario, rand, h, element };

  g_debug ("Seed %u: %s", GPOINTER_TO_UINT (seed), scenario->launch);
  for (guint remaining = STEP_COUNT; remaining > 0;)
    remaining -= run_until_reset (&lifecycle, remaining);
  g_assert_null (gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), GST_MESSAGE_ERROR));
  return NULL;
}

GST_START_TEST (test_random_lifecycles)
{
  guint seed = g_getenv ("TEST_SEED") ? strtoul (g_getenv ("TEST_SEED"), NULL, 10) : 0;
  guint count = support_count_cases (
      is_opencl_backend () ? DEFAULT_LIFECYCLE_COUNT / 2 : 10 * DEFAULT_LIFECYCLE_COUNT);

  for (guint i = 0; i < count; i++)
    run_lifecycle (GUINT_TO_POINTER (seed + i));
}
GST_END_TEST

GST_START_TEST (test_pipelines_share_a_device)
{
  GThread *threads[PIPELINE_COUNT];

  for (guint i = 0; i < PIPELINE_COUNT; i++)
    threads[i] = g_thread_new ("lifecycle", run_lifecycle, GUINT_TO_POINTER (i));
  for (guint i = 0; i < PIPELINE_COUNT; i++)
    g_thread_join (threads[i]);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = { TEST (test_random_lifecycles), TEST (test_pipelines_share_a_device) };
  char *directory = enter_temporary_directory ();
  /* Keeps the device and its programs between lifecycles. */
  G_GNUC_UNUSED g_autoptr (AccelDevice) device = support_open_device ();

  g_setenv ("ACCEL_CL_CACHE", directory, TRUE);
  scenarios_write_files ();

  int status = run_tests ("lifecycle", tests, G_N_ELEMENTS (tests));
  remove_directory (directory);
  return status;
}
