/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/bench.h"

#include <locale.h>

#define ROUNDS 9
#define ROUND_SECONDS 0.02
/* The arguments of "%.*f" for at least three significant digits. */
#define DIGITS(x) (x) < 10 ? 2 : (x) < 100 ? 1 : 0, (x)

static char **patterns;
static AccelDevice *gpu;

void
bench_init (int argc, char **argv)
{
  setlocale (LC_CTYPE, "C.UTF-8");
  gst_init (NULL, NULL);
  patterns = argv + 1;
  g_print ("| Work | Ours | Against peers (their figures) | Of a copy |\n|---|--:|---|--:|\n");
}

gboolean
bench_is_selected (const char *row)
{
  for (char **pattern = patterns; *pattern; pattern++)
    if (g_pattern_match_simple (*pattern, row))
      return TRUE;
  return *patterns == NULL;
}

static double
time_runs (const Candidate *candidate, guint runs)
{
  GstClockTime start = gst_util_get_timestamp ();

  for (guint i = 0; i < runs; i++)
    candidate->run (candidate->data);
  if (candidate->sync)
    candidate->sync (candidate->data);
  return (double) (gst_util_get_timestamp () - start) / GST_SECOND / runs;
}

void
bench_time (Candidate *candidates, guint count)
{
  for (Candidate *c = candidates; c < candidates + count; c++) {
    time_runs (c, 4);
    c->seconds = time_runs (c, 1);
  }
  for (guint round = 0; round < ROUNDS; round++) {
    for (Candidate *c = candidates; c < candidates + count; c++) {
      double seconds = time_runs (c, 1 + (guint) (ROUND_SECONDS / c->seconds));

      c->seconds = round == 0 ? seconds : MIN (c->seconds, seconds);
    }
  }
}

/* Cycles through the source and destination pairs of @size bytes in @span. */
typedef struct {
  AccelClient *client;
  AccelSpan span;
  gsize size, next;
} Copy;

static void
run_copy (gpointer data)
{
  Copy *copy = data;

  copy->next = copy->next + 2 * copy->size > copy->span.size ? 0 : copy->next;
  accel_copy (copy->client, accel_span_from (copy->span, copy->next + copy->size),
      accel_span_slice (copy->span, copy->next, copy->size), NULL);
  copy->next += 2 * copy->size;
}

static void
finish_copy (gpointer data)
{
  AccelFence fence = accel_client_fence (((Copy *) data)->client);

  ASSERT_OK (accel_fence_wait (&fence, &error));
}

static double
time_copy (gboolean on_gpu, gsize bytes)
{
  g_autoptr (AccelDevice) device = on_gpu ? accel_device_ref (gpu) : accel_device_open_cpu (NULL);
  g_autoptr (AccelClient) client = accel_client_new (device, 1);
  gsize size = GST_ROUND_UP_N (bytes / 2 + 1, (gsize) 256);
  g_autoptr (AccelBuffer) buffer =
      accel_buffer_new (client, 2 * MAX (size, on_gpu ? BENCH_GPU_BYTES : 0), NULL);
  Copy copy = { client, accel_buffer_span (buffer), size, 0 };
  Candidate candidate = { "copy", run_copy, finish_copy, &copy, 0 };

  ASSERT_OK (accel_zero (client, copy.span, &error));
  bench_time (&candidate, 1);
  return candidate.seconds;
}

double
bench_report (
    const char *row, double amount, const char *unit, const Candidate *candidates, guint count)
{
  const Harness *harness = candidates->run == harness_push ? candidates->data : NULL;
  double min_ratio = 0;

  g_print ("| %s | %.*f %s |", row, DIGITS (amount / candidates->seconds), unit);
  for (const Candidate *peer = candidates + 1; peer < candidates + count; peer++) {
    double ratio = peer->seconds / candidates->seconds;

    if (ratio > 0) {
      g_print ("%s **%.2f×** %s (%.*f)", min_ratio > 0 ? "," : "", ratio, peer->name,
          DIGITS (amount / peer->seconds));
      min_ratio = min_ratio > 0 ? MIN (min_ratio, ratio) : ratio;
    }
  }
  if (harness)
    g_print (" | %.0f%% |\n",
        100 * time_copy (g_str_has_prefix (row, "GPU"), harness->bytes / harness->pushes) /
            candidates->seconds);
  else
    g_print (" | |\n");
  return min_ratio;
}

double
bench_run_external (
    const char *variable, const char *workload, guint64 first, guint64 second, guint64 third)
{
  const char *program = g_getenv (variable);
  g_autofree char *output = NULL;
  gint status = 0;

  if (!program)
    return 0;

  g_autofree char *command =
      g_strdup_printf ("%s %s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
          program, workload, first, second, third);
  ASSERT_OK (g_spawn_command_line_sync (command, &output, NULL, &status, &error));
  g_assert_cmpint (status, ==, 0);
  return g_ascii_strtod (output, NULL);
}

static GstFlowReturn
store_output (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  Harness *harness = gst_pad_get_element_private (pad);

  harness->bytes += gst_buffer_get_size (buffer);
  g_queue_push_tail (&harness->outputs, buffer);
  return GST_FLOW_OK;
}

static gboolean
accept_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  gst_event_unref (event);
  return TRUE;
}

Harness *
harness_new (const char *launch, const char *caps_text, gconstpointer data, gsize size)
{
  Harness *harness = g_new0 (Harness, 1);
  g_autoptr (GstCaps) caps = gst_caps_from_string (caps_text);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);
  GstSegment segment;

  ASSERT_OK (harness->element = gst_parse_bin_from_description_full (launch, TRUE, NULL,
                 GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS | GST_PARSE_FLAG_FATAL_ERRORS, &error));
  harness->src = gst_pad_new ("src", GST_PAD_SRC);
  harness->sink = gst_pad_new ("sink", GST_PAD_SINK);
  gst_pad_set_element_private (harness->sink, harness);
  gst_pad_set_chain_function (harness->sink, store_output);
  gst_pad_set_event_function (harness->sink, accept_event);
  gst_pad_link (harness->src, harness->element->sinkpads->data);
  gst_pad_link (harness->element->srcpads->data, harness->sink);
  gst_pad_set_active (harness->src, TRUE);
  gst_pad_set_active (harness->sink, TRUE);
  gst_element_set_state (harness->element, GST_STATE_PLAYING);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (harness->src, gst_event_new_stream_start ("bench"));
  gst_pad_push_event (harness->src, gst_event_new_caps (caps));
  gst_pad_push_event (harness->src, gst_event_new_segment (&segment));
  gst_pad_peer_query (harness->src, query);

  g_autoptr (GstAllocator) allocator = gst_accel_allocator_from_query (query);
  GstBuffer *input = gst_buffer_new_allocate (
      allocator, size, &(GstAllocationParams){ .align = ACCEL_ALIGNMENT - 1 });
  gst_buffer_fill (input, 0, data, size);
  GST_BUFFER_PTS (input) = 0;
  g_queue_push_tail (&harness->inputs, input);

  AccelSpan span;
  if (gst_accel_memory_get_span (gst_buffer_peek_memory (input, 0), &span)) {
    harness->sync_client = accel_client_new (accel_buffer_get_device (span.buffer), 1);
    ASSERT_OK (
        harness->sync_buffer = accel_buffer_new (harness->sync_client, ACCEL_ALIGNMENT, &error));
  }
  return harness;
}

void
harness_free (Harness *harness)
{
  gst_element_set_state (harness->element, GST_STATE_NULL);
  gst_object_unref (harness->element);
  gst_object_unref (harness->src);
  gst_object_unref (harness->sink);
  g_queue_clear_full (&harness->inputs, (GDestroyNotify) gst_mini_object_unref);
  g_queue_clear_full (&harness->outputs, (GDestroyNotify) gst_mini_object_unref);
  g_clear_pointer (&harness->sync_buffer, accel_buffer_unref);
  g_clear_pointer (&harness->sync_client, accel_client_unref);
  g_free (harness);
}

void
harness_push (gpointer data)
{
  Harness *harness = data;

  GstBuffer *input = g_queue_pop_head (&harness->inputs);

  g_queue_push_tail (&harness->inputs, input);
  harness->pushes++;
  harness->bytes += gst_buffer_get_size (input);
  while (harness->outputs.length >= harness->inputs.length)
    gst_buffer_unref (g_queue_pop_head (&harness->outputs));
  g_assert_cmpint (gst_pad_push (harness->src, gst_buffer_ref (input)), ==, GST_FLOW_OK);
}

void
harness_cycle_buffers (Harness *harness, guint count)
{
  while (harness->inputs.length < count)
    g_queue_push_tail (&harness->inputs, gst_buffer_copy_deep (harness->inputs.head->data));
  for (guint i = 0; i < count; i++)
    harness_push (harness);
}

/* A device completes work in the order of submission, so this waits for the element's too. */
static void
wait_for_device (gpointer data)
{
  const Harness *harness = data;

  if (!harness->sync_client)
    return;
  ASSERT_OK (accel_zero (harness->sync_client, accel_buffer_span (harness->sync_buffer), &error));

  AccelFence fence = accel_client_fence (harness->sync_client);
  ASSERT_OK (accel_fence_wait (&fence, &error));
}

Candidate
harness_get_candidate (Harness *harness, const char *name)
{
  return (Candidate){ name, harness_push, wait_for_device, harness, 0 };
}

gpointer
harness_read_output (Harness *harness, gsize size)
{
  gpointer copy = g_malloc (size);

  g_assert_cmpuint (
      gst_buffer_extract (g_queue_peek_tail (&harness->outputs), 0, copy, size), ==, size);
  return copy;
}

gboolean
bench_has_gpu (void)
{
  if (!gpu)
    gpu = accel_device_open_opencl (NULL, FALSE, NULL);
  return gpu != NULL;
}
