/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstacceldeviceselector.h"

#include "gst/accel/gstaccelcontext.h"
#include "gst/base/gstaccelelement.h"

#define GST_CAT_DEFAULT self->debug

enum {
  PROP_BACKEND = 1,
  PROP_DEVICE,
  PROP_N_THREADS,
  PROP_STATS
};

/* The rule for `auto`; docs/backends.md gives the reasons. The last three are for one CPU thread.
 */
#define MIN_BUFFER_COST 0x1p18
#define MAX_BYTES_PER_POINT 100
#define MIN_COST_PER_SECOND 5e8
#define MIN_TOTAL_COST 0x1p32

#define POOL_BYTES (1 << 20)

static AccelStats
sum_stats (const GstAccelDeviceSelector *self)
{
  AccelStats a = self->previous_stats,
             b = self->client ? accel_client_get_stats (self->client) : (AccelStats){ 0 };

  return (AccelStats){ a.uploads + b.uploads, a.bytes_up + b.bytes_up, a.downloads + b.downloads,
    a.bytes_down + b.bytes_down, a.host_copies + b.host_copies, a.allocations + b.allocations };
}

static GstStructure *
get_stats (const GstAccelDeviceSelector *self)
{
  AccelStats stats = sum_stats (self);

  /* clang-format off */
  return gst_structure_new ("application/x-accel-stats",
      "backend", G_TYPE_STRING, self->backend_name ? self->backend_name : "none",
      "device", G_TYPE_STRING, self->device_name ? self->device_name : "none",
      "uploads", G_TYPE_UINT64, stats.uploads,
      "downloads", G_TYPE_UINT64, stats.downloads,
      "bytes-up", G_TYPE_UINT64, stats.bytes_up,
      "bytes-down", G_TYPE_UINT64, stats.bytes_down,
      "host-copies", G_TYPE_UINT64, stats.host_copies,
      "allocations", G_TYPE_UINT64, stats.allocations, NULL);
  /* clang-format on */
}

/* Releases the device and keeps the counters; @reset_stats zeroes them too. */
static void
release_device (GstAccelDeviceSelector *self, gboolean reset_stats)
{
  GST_OBJECT_LOCK (self->element);
  self->previous_stats = reset_stats ? (AccelStats){ 0 } : sum_stats (self);
  AccelClient *client = g_steal_pointer (&self->client);
  if (reset_stats) {
    self->backend_name = NULL;
    g_clear_pointer (&self->device_name, g_free);
  }
  GST_OBJECT_UNLOCK (self->element);
  gst_clear_object (&self->allocator);
  g_clear_pointer (&client, accel_client_unref);
}

static gboolean
request_reconfigure (GstElement *element, GstPad *pad, gpointer unused)
{
  gst_pad_push_event (pad, gst_event_new_reconfigure ());
  return TRUE;
}

/* Takes over a device, which may be NULL after an error. */
static gboolean
set_device (GstAccelDeviceSelector *self, AccelDevice *owned)
{
  g_autoptr (AccelDevice) device = owned;

  if (!device || (self->client && accel_client_get_device (self->client) == device))
    return device != NULL;

  const AccelDeviceInfo *info = accel_device_get_info (device);
  GST_INFO_OBJECT (self->element, "Computing on %s: %s", info->backend_name, info->name);
  if (self->allocator)
    gst_element_foreach_sink_pad (self->element, request_reconfigure, NULL);
  release_device (self, FALSE);
  GST_OBJECT_LOCK (self->element);
  self->client = accel_client_new (device, self->n_threads);
  self->is_cpu = info->backend == ACCEL_BACKEND_CPU;
  self->backend_name = info->backend_name;
  g_free (self->device_name);
  self->device_name = g_strdup (info->name);
  GST_OBJECT_UNLOCK (self->element);
  self->allocator = gst_accel_allocator_new (self->client);
  return TRUE;
}

static gboolean
select_cpu (GstAccelDeviceSelector *self, GError **error)
{
  return (self->client && self->is_cpu) || set_device (self, accel_device_open_cpu (error));
}

/* The OpenCL device that wrote the first buffer, if any. */
static AccelDevice *
get_input_device (const GstAccelWorkload *workload)
{
  AccelSpan span = { 0 };

  if (workload && gst_buffer_n_memory (workload->first) > 0 &&
      gst_accel_memory_get_span (gst_buffer_peek_memory (workload->first, 0), &span) &&
      accel_buffer_is_on_device (span.buffer))
    return accel_buffer_get_device (span.buffer);
  return NULL;
}

static AccelDevice *
open_opencl (GstAccelDeviceSelector *self, AccelDevice *input_device, GError **error)
{
  gboolean allow_cpu = self->backend == GST_ACCEL_BACKEND_OPENCL || self->needs_opencl;

  if (self->device && *self->device)
    return accel_device_open_opencl (self->device, allow_cpu, error);
  return input_device ? accel_device_ref (input_device)
                      : gst_accel_context_find_device (self->element, allow_cpu, error);
}

/* Video that is not live arrives as fast as it is consumed, whatever its frame rate. Samples may
 * come through a pipe from a radio, so their nominal rate counts. */
static gboolean
is_unpaced (const GstAccelWorkload *workload)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (workload->sinkpad);
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = TRUE;

  if (caps &&
      gst_accel_media_type_from_structure (gst_caps_get_structure (caps, 0)) ==
          GST_ACCEL_MEDIA_VIDEO &&
      workload->cost_per_second > 0 && gst_pad_peer_query (workload->sinkpad, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  return !live;
}

static gboolean
should_use_opencl (const GstAccelDeviceSelector *self, const GstAccelWorkload *workload)
{
  double threads = self->n_threads ? self->n_threads : g_get_num_processors ();
  gint64 duration = 0;

  if (workload->buffer_cost < MIN_BUFFER_COST ||
      (double) gst_buffer_get_size (workload->first) * threads >
          MAX_BYTES_PER_POINT * workload->buffer_cost)
    return FALSE;
  if (!gst_pad_peer_query_duration (workload->sinkpad, GST_FORMAT_TIME, &duration) || duration < 0)
    return workload->cost_per_second >= MIN_COST_PER_SECOND * threads || is_unpaced (workload);
  return workload->cost_per_second * (double) duration / GST_SECOND >= MIN_TOTAL_COST * threads;
}

gboolean
gst_accel_device_selector_select (
    GstAccelDeviceSelector *self, const GstAccelWorkload *workload, GError **error)
{
  AccelDevice *input_device = get_input_device (workload);

  if (self->client && !workload)
    return TRUE;
  if (self->needs_opencl && self->backend == GST_ACCEL_BACKEND_CPU)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid backend=cpu: this element runs only on OpenCL. Leave backend unset, and for the "
        "CPU install PoCL");
  if (self->backend == GST_ACCEL_BACKEND_OPENCL || self->needs_opencl)
    return set_device (self, open_opencl (self, input_device, error));
  if (self->backend == GST_ACCEL_BACKEND_AUTO && workload &&
      (input_device || should_use_opencl (self, workload))) {
    g_autoptr (AccelDevice) device = open_opencl (self, input_device, NULL);

    if (device && !accel_device_get_info (device)->is_cpu)
      return set_device (self, g_steal_pointer (&device));
  }
  return select_cpu (self, error);
}

gboolean
gst_accel_device_selector_fall_back (GstAccelDeviceSelector *self, const GError *cause)
{
  if (self->backend != GST_ACCEL_BACKEND_AUTO || self->needs_opencl || self->is_cpu)
    return FALSE;
  GST_WARNING_OBJECT (self->element, "Falling back to the CPU: %s", cause->message);
  return select_cpu (self, NULL);
}

static void
add_allocation_params (const GstAccelDeviceSelector *self, GstQuery *query)
{
  GstAccelStreamInfo info;
  GstCaps *caps = NULL;
  gboolean need_pool = FALSE;

  gst_query_parse_allocation (query, &caps, &need_pool);
  gst_query_add_allocation_param (query, self->allocator, NULL);
  /* Audio elements size each buffer themselves, and overrun or truncate those of a pool. */
  if (!caps || !gst_caps_is_fixed (caps) || !gst_accel_stream_info_from_caps (&info, caps, NULL) ||
      info.media_type == GST_ACCEL_MEDIA_AUDIO)
    return;

  gboolean video = info.media_type == GST_ACCEL_MEDIA_VIDEO;
  gsize size = gst_accel_stream_info_get_frame_size (&info);
  g_autoptr (GstBufferPool) pool = NULL;
  if (info.media_type == GST_ACCEL_MEDIA_IQ)
    size *= MAX (POOL_BYTES / size, 1);
  if (video)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  /* An offset cannot express a crop that starts inside a pixel pair of packed 4:2:2. */
  if (video && (GST_VIDEO_INFO_N_PLANES (&info.video) > 1 || info.video.finfo->w_sub[1] == 0))
    gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  if (need_pool) {
    pool = video ? gst_video_buffer_pool_new () : gst_buffer_pool_new ();

    GstStructure *config = gst_buffer_pool_get_config (pool);
    gst_buffer_pool_config_set_params (config, caps, size, 0, 0);
    gst_buffer_pool_config_set_allocator (config, self->allocator, NULL);
    if (!gst_buffer_pool_set_config (pool, config))
      return;
  }
  /* With two buffers, upstream fills one while the other is uploaded. */
  gst_query_add_allocation_pool (query, pool, size, self->is_cpu ? 0 : 2, 0);
}

gboolean
gst_accel_device_selector_propose (GstAccelDeviceSelector *self, GstQuery *query)
{
  g_autoptr (GError) ignored = NULL;

  if (!gst_accel_device_selector_select (self, NULL, &ignored))
    return FALSE;
  add_allocation_params (self, query);
  return TRUE;
}

void
gst_accel_device_selector_set_started (GstAccelDeviceSelector *self, gboolean started)
{
  release_device (self, started);
  GST_OBJECT_LOCK (self->element);
  self->started = started;
  GST_OBJECT_UNLOCK (self->element);
}

void
gst_accel_device_selector_clear (GstAccelDeviceSelector *self)
{
  release_device (self, TRUE);
  g_clear_pointer (&self->device, g_free);
}

void
gst_accel_device_selector_set_property (
    GstAccelDeviceSelector *self, guint id, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (self->element);
  gboolean started = self->started;
  if (!started && id == PROP_BACKEND) {
    self->backend = g_value_get_enum (value);
  } else if (!started && id == PROP_N_THREADS) {
    self->n_threads = g_value_get_uint (value);
  } else if (!started) {
    g_free (self->device);
    self->device = g_value_dup_string (value);
  }
  GST_OBJECT_UNLOCK (self->element);
  if (started)
    GST_ELEMENT_WARNING (self->element, RESOURCE, SETTINGS,
        ("%s was not changed: set it in the NULL or READY state", pspec->name), (NULL));
}

void
gst_accel_device_selector_get_property (const GstAccelDeviceSelector *self, guint id, GValue *value)
{
  GST_OBJECT_LOCK (self->element);
  if (id == PROP_BACKEND)
    g_value_set_enum (value, self->backend);
  else if (id == PROP_DEVICE)
    g_value_set_string (value, self->device);
  else if (id == PROP_N_THREADS)
    g_value_set_uint (value, self->n_threads);
  else
    g_value_take_boxed (value, get_stats (self));
  GST_OBJECT_UNLOCK (self->element);
}

void
gst_accel_device_selector_install (GObjectClass *object_class)
{
  g_object_class_install_property (object_class, PROP_BACKEND,
      g_param_spec_enum ("backend", "Back end", "Where to compute", gst_accel_backend_get_type (),
          GST_ACCEL_BACKEND_AUTO, GST_ACCEL_PARAM_READY));
  g_object_class_install_property (object_class, PROP_DEVICE,
      g_param_spec_string ("device", "Device", "The OpenCL device, by index or part of its name",
          NULL, GST_ACCEL_PARAM_READY));
  g_object_class_install_property (object_class, PROP_N_THREADS,
      g_param_spec_uint ("n-threads", "Threads",
          "Maximum count of CPU threads (0 = selected from the buffer size)", 0, G_MAXINT, 0,
          GST_ACCEL_PARAM_READY));
  g_object_class_install_property (object_class, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics", "The device, and its transfers and allocations",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}
