/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstacceloutputallocator.h"

void
gst_accel_output_allocator_reset (GstAccelOutputAllocator *self)
{
  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  gst_clear_object (&self->pool);
  gst_clear_object (&self->allocator);
  self->has_queried = FALSE;
}

static gboolean
start_pool (GstBufferPool *pool, GstQuery *query, GstCaps *caps, guint size, guint min, guint max)
{
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, size, min, max);
  if (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL))
    gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  return gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE);
}

/* Only the CPU can write to memory of other elements: a display's pool, or the pinned memory of an
 * OpenCL element. */
static void
query_allocation (GstAccelOutputAllocator *self, const GstAccelStreamInfo *info)
{
  gboolean video = info->media_type == GST_ACCEL_MEDIA_VIDEO;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (self->pad);

  gst_accel_output_allocator_reset (self);
  self->has_queried = TRUE;
  if (caps && info->planar && !gst_audio_info_from_caps (&self->audio, caps))
    gst_audio_info_init (&self->audio);
  if (!caps || !self->selector->is_cpu)
    return;

  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, video);
  if (!gst_pad_peer_query (self->pad, query))
    return;
  self->allocator = gst_accel_allocator_from_query (query);
  if (self->allocator || !video || gst_query_get_n_allocation_pools (query) == 0)
    return;

  guint size = 0, min = 0, max = 0;
  gst_query_parse_nth_allocation_pool (query, 0, &self->pool, &size, &min, &max);
  if (self->pool && !start_pool (self->pool, query, caps, MAX (size, info->video.size), min, max))
    gst_clear_object (&self->pool);
}

static GstFlowReturn
new_buffer (GstAccelOutputAllocator *self, const GstAccelStreamInfo *info, gsize n_frames,
    GstBuffer **buffer, GError **error)
{
  if (!self->has_queried)
    query_allocation (self, info);
  if (self->pool && n_frames == 1)
    return gst_buffer_pool_acquire_buffer (self->pool, buffer, NULL);

  GstMemory *memory =
      gst_accel_allocator_alloc (self->allocator ? self->allocator : self->selector->allocator,
          n_frames * gst_accel_stream_info_get_frame_size (info), error);
  if (!memory)
    return GST_FLOW_ERROR;
  *buffer = gst_buffer_new ();
  gst_buffer_append_memory (*buffer, memory);
  if (info->planar && GST_AUDIO_INFO_IS_VALID (&self->audio))
    gst_buffer_add_audio_meta (*buffer, &self->audio, n_frames, NULL);
  return GST_FLOW_OK;
}

GstFlowReturn
gst_accel_output_allocator_acquire (GstAccelOutputAllocator *self, const GstAccelStreamInfo *info,
    gsize n_frames, GstAccelMappedBuffer *output, GError **error)
{
  GstBuffer *buffer = NULL;
  GstFlowReturn flow = new_buffer (self, info, n_frames, &buffer, error);

  if (flow == GST_FLOW_OK &&
      !gst_accel_mapped_buffer_open (
          output, buffer, info, self->selector->client, ACCEL_ACCESS_WRITE, error))
    return GST_FLOW_ERROR;
  output->chunk.n_frames = n_frames;
  return flow;
}

static gboolean
wait_for_oldest (GstAccelOutputAllocator *self, GError **error)
{
  gboolean ok = accel_fence_wait (&self->pending[self->oldest].fence, error);

  g_clear_pointer (&self->pending[self->oldest].input, accel_buffer_unref);
  self->oldest = (self->oldest + 1) % GST_ACCEL_IN_FLIGHT;
  return ok;
}

gboolean
gst_accel_output_allocator_submit (
    GstAccelOutputAllocator *self, GstBuffer *output, AccelBuffer *input, GError **error)
{
  AccelSpan span = { 0 };

  if (self->selector->is_cpu)
    return TRUE;
  if (output && gst_accel_memory_get_span (gst_buffer_peek_memory (output, 0), &span) &&
      gst_buffer_peek_memory (output, 0)->allocator == self->selector->allocator)
    accel_buffer_publish (span.buffer);

  AccelFence fence = accel_client_fence (self->selector->client);
  guint slot = self->oldest;
  if (!fence.handle)
    return TRUE;

  gboolean ok = wait_for_oldest (self, error);
  self->pending[slot].fence = fence;
  self->pending[slot].input = input ? accel_buffer_ref (input) : NULL;
  return ok;
}

gboolean
gst_accel_output_allocator_wait_idle (GstAccelOutputAllocator *self, GError **error)
{
  gboolean ok = TRUE;

  for (guint i = 0; i < GST_ACCEL_IN_FLIGHT; i++)
    ok = wait_for_oldest (self, ok ? error : NULL) && ok;
  return ok;
}
