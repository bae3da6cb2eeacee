/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Heartbeats preroll every sink whenever it needs that, and cost no event while playing. */
#include "tests/elements/common.h"

#define SOURCE "audiotestsrc samplesperbuffer=64 ! gpufft backend=cpu size=32 output=db"
#define WHOLE "waterfall name=it whole=true ! video/x-raw,width=160,height=120"
#define TIMEOUT (60 * GST_SECOND)

typedef struct {
  gint n_inputs, n_heartbeats; /* atomic */
} Counters;

static GstPadProbeReturn
count_data (GstPad *pad, GstPadProbeInfo *info, gpointer counter)
{
  if (GST_IS_BUFFER (info->data) || GST_EVENT_TYPE (info->data) == GST_EVENT_GAP)
    g_atomic_int_inc ((gint *) counter);
  return GST_PAD_PROBE_OK;
}

static void
wait_for_state (GstElement *pipeline)
{
  g_assert_cmpint (
      gst_element_get_state (pipeline, NULL, NULL, TIMEOUT), ==, GST_STATE_CHANGE_SUCCESS);
}

static void
change_state (GstElement *pipeline, GstState state)
{
  gst_element_set_state (pipeline, state);
  wait_for_state (pipeline);
}

/* Returns the number of heartbeats during the next @count input buffers. */
static gint
count_heartbeats (Counters *counters, gint count)
{
  gint first = g_atomic_int_get (&counters->n_heartbeats);
  gint end = g_atomic_int_get (&counters->n_inputs) + count;

  while (g_atomic_int_get (&counters->n_inputs) < end)
    g_usleep (1000);
  return g_atomic_int_get (&counters->n_heartbeats) - first;
}

/* The stream is endless, so only a heartbeat can preroll the sink. */
GST_START_TEST (test_sinks_preroll_after_start_pause_and_seek)
{
  static const char *const branches[] = { "fakesink", "queue ! fakesink", "pngenc ! fakesink",
    "queue ! ( identity ! pngenc ! queue ) ! fakesink",
    "tee name=t ! queue ! fakesink t. ! queue ! pngenc ! fakesink" };

  for (guint i = 0; i < G_N_ELEMENTS (branches); i++) {
    g_autofree char *launch = g_strconcat (SOURCE " ! " WHOLE " ! ", branches[i], NULL);
    g_autoptr (GstElement) pipeline = gst_parse_launch (launch, NULL);
    g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), "it");
    Counters counters = { 0 };

    gst_pad_add_probe (
        element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, count_data, &counters.n_inputs, NULL);
    gst_pad_add_probe (element->srcpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, count_data,
        &counters.n_heartbeats, NULL);
    change_state (pipeline, GST_STATE_PAUSED);
    /* No events accumulate in a queue or an encoder, however long the pause. */
    if (i > 0) {
      count_heartbeats (&counters, 2);
      g_assert_cmpint (count_heartbeats (&counters, 300), ==, 0);
    }
    change_state (pipeline, GST_STATE_PLAYING);
    count_heartbeats (&counters, 2);
    g_assert_cmpint (count_heartbeats (&counters, 300), ==, 0);
    change_state (pipeline, GST_STATE_PAUSED);
    for (GstState state = GST_STATE_PAUSED; state <= GST_STATE_PLAYING; state++) {
      change_state (pipeline, state);
      g_assert_true (gst_element_seek_simple (
          pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 100 * GST_SECOND));
      wait_for_state (pipeline);
    }
    change_state (pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST

int
main (void)
{
  const Test tests[] = { TEST (test_sinks_preroll_after_start_pause_and_seek) };

  return run_tests ("heartbeat", tests, G_N_ELEMENTS (tests));
}
