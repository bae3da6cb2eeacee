/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* End-to-end throughput from host memory to host memory, with an appsrc that recycles filled
 * buffers: the GPU against bare transfers, and `auto` against both back ends. */
#include <gst/app/app.h>

#include "tests/benchmarks/cases.h"

#define N_BUFFERS 6

static const Case cases[] = {
  { "complex FFT", "gpufft @", IQ (CF32, 1e10), 1 << 21, NULL },
  { "dB spectra of CU8", "gpufft @ output=db", IQ (CU8, 1e10), 1 << 23, NULL },
  { "mean spectrum of CU8", "gpufft @ output=db average=1024", IQ (CU8, 1e10), 1 << 23, NULL },
  { "mean spectrum, hop 128", "gpufft @ hop=128 output=db average=1000", IQ (CU8, 1e10), 1 << 20,
      NULL },
  { "dB spectra of CU8, 64 KiB", "gpufft @ output=db", IQ (CU8, 1e10), 1 << 15, NULL },
  { "audio spectrum", "gpufft @ output=db", AUDIO (F32LE, 2), 4800, NULL },
  { "filter, 4000 taps", "gpufir @ cutoff=1e8 transition=1.35e7 block-size=65536", IQ (CF32, 1e10),
      1 << 21, NULL },
  { "decimation of CU8 by 50", "gpufir @ decimation=50 block-size=65536", IQ (CU8, 1e10), 1 << 22,
      NULL },
  { "1024 narrow FM channels from 20 MS/s",
      "iqchannelizer @ frequencies=-9.5e6:9220900:18300 ! iqdemod @ mode=nbfm audio-rate=25000",
      IQ (CU8, 2e7), 1 << 22, NULL },
  { "2-D FFT, 1920×1080", "gpufft @ output=db", VIDEO (GRAY8, 1920, 1080), 1, NULL },
  { "cube, RGBA 3840×2160", "dlutsample @ table=grade.cube", VIDEO (RGBA, 3840, 2160), 1, NULL },
  { "lens, NV12 3840×2160", "dlutwarp @ calibration=lens.yaml", VIDEO (NV12, 3840, 2160), 1, NULL },
  { "transpose, RGBA 3840×2160", "gputranspose @", VIDEO (RGBA, 3840, 2160), 1, NULL },
};

typedef struct {
  GstElement *pipeline, *source;
  GstBufferPool *pool;
  GBytes *input;
  GAsyncQueue *markers; /* has an entry for each marker that reached the sink */
  guint64 pushes, bytes_out;
} Pipeline;

static GstPadProbeReturn
probe_output (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Pipeline *self = data;
  GstMapInfo map;

  if (GST_IS_BUFFER (info->data)) {
    g_assert_true (gst_buffer_map (info->data, &map, GST_MAP_READ));
    self->bytes_out += map.size;
    gst_buffer_unmap (info->data, &map);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_CUSTOM_DOWNSTREAM) {
    g_async_queue_push (self->markers, self);
  }
  return GST_PAD_PROBE_OK;
}

/* A write map forces a new upload. Only a newly allocated buffer needs filling. */
static void
pipeline_push (gpointer data)
{
  Pipeline *self = data;
  GQuark filled = g_quark_from_static_string ("filled");
  GstBuffer *buffer = NULL;
  GstMapInfo map;

  g_assert_cmpint (gst_buffer_pool_acquire_buffer (self->pool, &buffer, NULL), ==, GST_FLOW_OK);
  g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_WRITE));
  if (!gst_mini_object_get_qdata (GST_MINI_OBJECT (map.memory), filled))
    memcpy (map.data, g_bytes_get_data (self->input, NULL), map.size);
  gst_mini_object_set_qdata (GST_MINI_OBJECT (map.memory), filled, self, NULL);
  gst_buffer_unmap (buffer, &map);
  self->pushes++;
  gst_app_src_push_buffer (GST_APP_SRC (self->source), buffer);
}

static void
pipeline_wait_idle (gpointer data)
{
  Pipeline *self = data;

  gst_element_send_event (self->source,
      gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("marker")));
  g_assert_nonnull (g_async_queue_timeout_pop (self->markers, (guint64) 30 * G_USEC_PER_SEC));
}

static void
pipeline_clear_pool (Pipeline *self)
{
  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  gst_clear_object (&self->pool);
}

static void
pipeline_query_allocation (Pipeline *self, GstCaps *caps)
{
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);

  gst_pad_peer_query (self->source->srcpads->data, query);
  pipeline_clear_pool (self);
  self->pool = gst_buffer_pool_new ();

  g_autoptr (GstAllocator) allocator = gst_accel_allocator_from_query (query);
  GstStructure *config = gst_buffer_pool_get_config (self->pool);
  gst_buffer_pool_config_set_params (
      config, caps, g_bytes_get_size (self->input), N_BUFFERS, N_BUFFERS);
  gst_buffer_pool_config_set_allocator (config, allocator, NULL);
  g_assert_true (gst_buffer_pool_set_config (self->pool, config) &&
      gst_buffer_pool_set_active (self->pool, TRUE));
}

/* `auto` selects its back end while it runs, and then proposes another allocator. */
static void
pipeline_start (Pipeline *self, const Case *bench_case, GBytes *input, const char *backend)
{
  g_autofree char *element = case_get_launch_line (bench_case, backend);
  g_autofree char *line =
      g_strdup_printf ("appsrc name=in format=time max-bytes=0 ! %s ! queue max-size-buffers=2 "
                       "max-size-bytes=0 max-size-time=0 ! fakesink name=out sync=false "
                       "async=false enable-last-sample=false",
          element);
  g_autoptr (GstCaps) caps = gst_caps_from_string (bench_case->caps);

  *self = (Pipeline){ .input = input, .markers = g_async_queue_new () };
  ASSERT_OK (self->pipeline = gst_parse_launch (line, &error));
  self->source = gst_bin_get_by_name (GST_BIN (self->pipeline), "in");

  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (self->pipeline), "out");
  gst_pad_add_probe (
      sink->sinkpads->data, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, probe_output, self, NULL);
  gst_app_src_set_caps (GST_APP_SRC (self->source), caps);
  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
  for (guint round = 0; round < 2; round++) {
    pipeline_query_allocation (self, caps);
    for (guint i = 0; i < 2 * N_BUFFERS; i++)
      pipeline_push (self);
    pipeline_wait_idle (self);
  }
}

static void
pipeline_stop (Pipeline *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  pipeline_clear_pool (self);
  gst_object_unref (self->source);
  gst_object_unref (self->pipeline);
  g_async_queue_unref (self->markers);
}

static void
time_case (const Case *bench_case)
{
  static const char *const backends[] = { "", "backend=cpu", "backend=opencl" };
  static const char *const names[] = { "`auto`", "`cpu`", "`opencl`" };
  g_autofree char *title = g_strconcat ("`auto`, ", bench_case->title, NULL),
                  *gpu_title = g_strconcat ("Through the GPU, ", bench_case->title, NULL);
  guint count = bench_has_gpu () ? 3 : 2;
  Candidate candidates[4] = { 0 };
  Pipeline pipelines[3];
  double values = 0;

  if (!bench_is_selected (title))
    return;

  g_autoptr (GBytes) input = case_make_input (bench_case, &values);
  for (guint i = 0; i < count; i++) {
    case_check_output (bench_case, input, backends[i]);
    pipeline_start (&pipelines[i], bench_case, input, backends[i]);
    candidates[i] = (Candidate){ names[i], pipeline_push, pipeline_wait_idle, &pipelines[i], 0 };
  }
  bench_time (candidates, count);
  bench_report (title, 1e-6 * values, "M/s", candidates, count);
  if (count == 3 && g_bytes_get_size (input) >= 16 << 20) {
    gsize upload_bytes = g_bytes_get_size (input),
          download_bytes = pipelines[2].bytes_out / pipelines[2].pushes;

    candidates[3] = (Candidate){ "bare transfers",
      .seconds = bench_run_external ("BENCH_OPENCL", "transfer", upload_bytes, download_bytes, 0) };
    bench_report (
        gpu_title, 1e-9 * (double) MAX (upload_bytes, download_bytes), "GB/s", candidates + 2, 2);
  }
  for (guint i = 0; i < count; i++)
    pipeline_stop (&pipelines[i]);
}

int
main (int argc, char **argv)
{
  bench_init (argc, argv);
  cases_set_up ();
  for (const Case *bench_case = cases; bench_case < cases + G_N_ELEMENTS (cases); bench_case++)
    time_case (bench_case);
  cases_tear_down ();
  return 0;
}
