/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Injects a failure into each OpenCL call, and corrupts the program cache. */
#include <glib/gstdio.h>

#include "tests/elements/scenarios.h"
#include "tests/elements/shim.h"

/* The first scenarios have one element of each family. */
#define SCENARIO_COUNT 5
/* A cost per second at which `auto` selects a GPU. */
#define EXPENSIVE_CAPS "application/x-iq,format=CU8,rate=1e13"
#define EXPENSIVE_BYTES (1 << 19)

static const Scenario expensive = { "gpufft name=it size=64 output=power average=512",
  .caps = { EXPENSIVE_CAPS }, .reference = "gpufft @ size=64 output=power average=512" };

typedef struct {
  gboolean reported, on_cpu;
} Result;

/* All readable output must be correct and, unless an error is reported, complete. */
static Result
run_scenario (const Scenario *scenario, GBytes *input)
{
  g_autoptr (GByteArray) output = g_byte_array_new ();
  Result result = { 0 };
  gboolean readable = FALSE;

  {
    g_autoptr (GstHarness) h = harness_new (scenario->launch, scenario->caps[0]);
    g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (h->element), "it");
    g_autoptr (GstStructure) stats = NULL;
    GstBuffer *buffer = gst_buffer_new_wrapped_bytes (input);

    GST_BUFFER_PTS (buffer) = 0;
    gst_harness_push (h, buffer);
    gst_harness_push_event (h, gst_event_new_eos ());
    for (gboolean is_eos = FALSE; !is_eos && !result.reported; g_thread_yield ()) {
      g_autoptr (GstEvent) event = gst_harness_try_pull_event (h);
      g_autoptr (GstMessage) message =
          gst_bus_pop_filtered (GST_ELEMENT_BUS (h->element), GST_MESSAGE_ERROR);

      is_eos = event && GST_EVENT_TYPE (event) == GST_EVENT_EOS;
      result.reported = message != NULL;
    }
    readable = collect_output (h, output);
    g_object_get (element, "stats", &stats, NULL);
    result.on_cpu = g_str_equal (gst_structure_get_string (stats, "backend"), "cpu");
  }
  result.reported |= !readable;
  shim.countdown = 0;
  scenario_check_output (scenario, scenario->caps[0], input, 0, output, !result.reported);
  return result;
}

static GBytes *
create_input (const Scenario *scenario)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);
  gsize alignment = scenario_get_alignment (scenario->caps[0]);

  if (scenario == &expensive)
    return g_bytes_new_take (
        support_make_noise (rand, ACCEL_FORMAT_U8, EXPENSIVE_BYTES), EXPENSIVE_BYTES);

  g_autoptr (GBytes) all = scenario_create_input (scenario->caps[0], rand);
  return g_bytes_new_from_bytes (all, 0, alignment > 1 ? alignment : g_bytes_get_size (all));
}

/* Returns the number of failures after which the element ran on the CPU. */
static guint
fail_each_call (const Scenario *scenario, gboolean is_asynchronous)
{
  g_autoptr (GBytes) input = create_input (scenario);
  guint n_reported = 0, n_fallbacks = 0;

  shim = (Shim){ 0 };
  g_assert_false (run_scenario (scenario, input).reported);
  for (gint call = 1; call == 1 || shim.failed_call; call += (gint) support_get_subsample ()) {
    shim = (Shim){ .countdown = call, .is_asynchronous = is_asynchronous };

    Result result = run_scenario (scenario, input);
    g_debug ("%s, call %d, %s: %s", scenario->launch, call, shim.failed_call,
        result.reported ? "error" : "correct");
    g_assert_true (
        result.reported == (shim.failed_call != NULL) || (shim.failed_call && !is_asynchronous));

    if (scenario == &expensive && shim.failed_call &&
        g_regex_match_simple ("Context|Queue|Program|CreateKernel", shim.failed_call, 0, 0))
      g_assert_false (result.reported);
    n_reported += result.reported;
    n_fallbacks += result.on_cpu;
  }
  g_assert_cmpuint (n_reported, >, 0);
  return n_fallbacks;
}

GST_START_TEST (test_opencl_reports_each_fault)
{
  for (guint i = 0; i < SCENARIO_COUNT; i++) {
    g_assert_cmpuint (fail_each_call (&scenarios[i], FALSE), ==, 0);
    g_assert_cmpuint (fail_each_call (&scenarios[i], TRUE), ==, 0);
  }
}
GST_END_TEST

GST_START_TEST (test_auto_falls_back_during_setup)
{
  g_assert_cmpuint (fail_each_call (&expensive, FALSE), >, 0);
  fail_each_call (&expensive, TRUE);
}
GST_END_TEST

static guint
count_compilations (const char *directory)
{
  g_autoptr (GBytes) input = create_input (scenarios);

  g_setenv ("ACCEL_CL_CACHE", directory, TRUE);
  shim = (Shim){ 0 };
  g_assert_false (run_scenario (scenarios, input).reported);
  return shim.n_compilations;
}

static void
run_shell_command (const char *command)
{
  gint status = -1;

  g_spawn_sync (NULL, (char *[]){ "sh", "-ec", (char *) command, NULL }, NULL, G_SPAWN_SEARCH_PATH,
      NULL, NULL, NULL, NULL, &status, NULL);
  g_assert_cmpint (status, ==, 0);
}

GST_START_TEST (test_a_miscompiled_transform_is_neither_used_nor_cached)
{
  g_autoptr (GBytes) small = create_input (scenarios), large = create_input (&expensive);

  g_setenv ("ACCEL_CL_CACHE", "validated", TRUE);
  shim = (Shim){ .miscompiles = TRUE };
  g_assert_true (run_scenario (scenarios, small).reported);

  Result result = run_scenario (&expensive, large);
  g_assert_true (result.on_cpu && !result.reported);
  g_assert_cmpuint (count_compilations ("validated"), ==, 1);
  g_assert_cmpuint (count_compilations ("validated"), ==, 0);
}
GST_END_TEST

static gpointer
compile_concurrently (gpointer unused)
{
  g_autoptr (GBytes) input = create_input (scenarios);

  g_assert_false (run_scenario (scenarios, input).reported);
  return NULL;
}

GST_START_TEST (test_a_corrupt_cache_is_ignored)
{
  static const char *const corruptions[] = { "truncate -s 70 private/*",
    "printf x >> $(echo private/*)", "cp $(ls -S cache/* | tail -n 1) private/*",
    "f=$(echo private/*); rm $f; mkdir $f", "chmod 777 private" };
  GThread *threads[4];

  for (guint i = 0; i < G_N_ELEMENTS (corruptions); i++) {
    run_shell_command ("rm -rf private");
    count_compilations ("private");
    run_shell_command ("[ $(stat -c %a private) = 700 ] && [ $(stat -c %a private/*) = 600 ]");
    run_shell_command (corruptions[i]);
    g_assert_cmpuint (count_compilations ("private"), ==, 1);
  }
  g_assert_cmpuint (count_compilations ("/proc/no/cache"), ==, 1);

  run_shell_command (
      "mkdir -m 700 shared; truncate -s 100M shared/old.clbin.ABCDEF; touch -d yesterday shared/*");
  g_setenv ("ACCEL_CL_CACHE", "shared", TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("writer", compile_concurrently, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
  run_shell_command ("[ $(ls shared | wc -l) = 1 ]");
  g_assert_cmpuint (count_compilations ("shared"), ==, 0);
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = {
    TEST (test_opencl_reports_each_fault),
    TEST (test_auto_falls_back_during_setup),
    TEST (test_a_miscompiled_transform_is_neither_used_nor_cached),
    TEST (test_a_corrupt_cache_is_ignored),
  };
  char *directory = enter_temporary_directory ();

  g_setenv ("ACCEL_CL_CACHE", "cache", TRUE);
  scenarios_write_files ();

  int status = run_tests ("faults", tests, G_N_ELEMENTS (tests));
  remove_directory (directory);
  return status;
}
