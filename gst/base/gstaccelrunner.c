/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelrunner.h"

#include <math.h>

/* An output buffer is at most this large, four times its input, or one frame. */
#define MAX_OUTPUT_SIZE ((gsize) 4 << 20)

#define OP(self) ((self)->processor->config.op)
#define OUTPUT(self) (&(self)->processor->config.output)
#define GST_CAT_DEFAULT self->processor->debug

void
gst_accel_runner_init (GstAccelRunner *self, GstAccelProcessor *processor, GstPad *sinkpad)
{
  *self = (GstAccelRunner){ processor, sinkpad, processor->allocator.pad };
  gst_accel_timeline_init (&self->timeline);
  gst_accel_output_queue_init (&self->queue, processor, &self->timeline);
}

void
gst_accel_runner_clear (GstAccelRunner *self)
{
  gst_accel_output_queue_clear (&self->queue);
  gst_accel_timeline_clear (&self->timeline);
}

static void
release_input (GstAccelRunner *self)
{
  gst_accel_mapped_buffer_clear (&self->input);
  self->n_consumed = self->n_fan_out = 0;
}

void
gst_accel_runner_reset (GstAccelRunner *self, GstClockTime time, gboolean continues)
{
  release_input (self);
  gst_accel_output_queue_flush (&self->queue);
  gst_accel_timeline_reset (&self->timeline, &self->info, time, continues);
  self->is_running = FALSE;
  if (!continues)
    self->queue.previous_end = 0;
}

/* Posts @error, if there is one. The operation's state is then only partly written. */
static GstFlowReturn
handle_error (GstAccelRunner *self, GstFlowReturn flow, GError *error)
{
  if (!error)
    return flow;
  gst_accel_post_error (self->processor->element, error);
  gst_accel_runner_reset (self, gst_accel_runner_get_time (self, 0), TRUE);
  self->queue.discont = TRUE;
  return GST_FLOW_ERROR;
}

/* Pushes what is queued. With @buffer, stops at the first that the caller can push. */
static GstFlowReturn
push_queue (GstAccelRunner *self, GstBuffer **buffer)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (gpointer item = NULL;
       flow == GST_FLOW_OK && (item = gst_queue_array_pop_head (self->queue.items));) {
    self->has_output = TRUE;
    if (!GST_IS_BUFFER (item)) {
      gst_pad_push_event (self->srcpad, item);
    } else if (!buffer || (self->forces_discont && !GST_BUFFER_IS_DISCONT (item))) {
      flow = gst_pad_push (self->srcpad, item);
    } else {
      self->forces_discont = FALSE;
      *buffer = item;
      break;
    }
  }
  return flow;
}

static gsize
get_max_output_frames (const GstAccelRunner *self)
{
  gsize size = MAX (MAX_OUTPUT_SIZE, self->input.buffer ? 4 * self->input.chunk.planes[0].size : 0);

  if (OUTPUT (self)->stream.media_type == GST_ACCEL_MEDIA_VIDEO && !OP (self)->info.fans_out)
    return 1;
  return MAX (size / self->queue.frame_size, 1);
}

/* Lowers @n_frames of input to what one output buffer holds, and returns the output's count. */
static gsize
limit_input (const GstAccelRunner *self, gsize *n_frames)
{
  const AccelOp *op = OP (self);
  gsize count = accel_op_count (op, *n_frames);

  if (count <= 1 ||
      (count * self->queue.frame_size <= MAX_OUTPUT_SIZE &&
          OUTPUT (self)->stream.media_type != GST_ACCEL_MEDIA_VIDEO))
    return count;
  *n_frames =
      CLAMP (gst_util_uint64_scale (get_max_output_frames (self), op->info.rate_d, op->info.rate_n),
          1, *n_frames);
  return accel_op_count (op, *n_frames);
}

/* Processes @input or, without one, drains, into a new buffer of @capacity frames. */
static GstFlowReturn
run_op (GstAccelRunner *self, const AccelChunk *input, gsize capacity, GError **error)
{
  GstAccelOutputAllocator *allocator = &self->processor->allocator;
  AccelBuffer *source = input ? input->planes[0].buffer : NULL;
  g_auto (GstAccelMappedBuffer) output;

  gst_accel_mapped_buffer_init (&output);
  GstFlowReturn flow = capacity ? gst_accel_output_allocator_acquire (
                                      allocator, &OUTPUT (self)->stream, capacity, &output, error)
                                : GST_FLOW_OK;

  if (flow != GST_FLOW_OK)
    return flow;

  gssize count = input
      ? accel_op_process (OP (self), input, &output.chunk, error)
      : accel_op_drain (OP (self), get_max_output_frames (self), &output.chunk, error);
  g_autoptr (GstBuffer) buffer = gst_accel_mapped_buffer_close (&output);
  if (count < 0 || !gst_accel_output_allocator_submit (allocator, buffer, source, error))
    return GST_FLOW_ERROR;
  if (count > 0 && (gsize) count < capacity)
    gst_buffer_set_size (buffer, count * (gssize) self->queue.frame_size);
  if (count > 0)
    gst_accel_output_queue_add_frames (&self->queue, g_steal_pointer (&buffer), count);
  return GST_FLOW_OK;
}

GstFlowReturn
gst_accel_runner_drain (GstAccelRunner *self, gint64 tail)
{
  GError *error = NULL;

  if (!self->is_running)
    return GST_FLOW_OK;
  release_input (self);
  gst_accel_output_queue_end_input (&self->queue, tail);

  GstFlowReturn flow = push_queue (self, NULL);
  while (flow == GST_FLOW_OK && !gst_accel_output_queue_is_complete (&self->queue)) {
    gsize capacity = accel_op_count_drain (OP (self), get_max_output_frames (self));

    if (capacity == 0)
      break;
    flow = run_op (self, NULL, capacity, &error);
    if (flow == GST_FLOW_OK)
      flow = push_queue (self, NULL);
  }
  if (!error)
    gst_accel_output_allocator_wait_idle (&self->processor->allocator, &error);
  gst_accel_output_queue_flush (&self->queue);
  self->is_running = FALSE;
  return handle_error (self, flow, error);
}

/* Takes the operation over @n_frames that were lost or, if @is_silence, are in a GAP event. */
static GstFlowReturn
process_missing (GstAccelRunner *self, gint64 n_frames, gboolean is_silence)
{
  GstFlowReturn flow = GST_FLOW_OK;
  GError *error = NULL;

  GST_DEBUG_OBJECT (self->processor->element,
      "%" G_GINT64_FORMAT " frames are missing at %" GST_TIME_FORMAT, n_frames,
      GST_TIME_ARGS (gst_accel_runner_get_time (self, 0)));
  if (self->is_running)
    gst_accel_output_queue_add_hole (&self->queue, n_frames, is_silence);
  gst_accel_timeline_add_missing (&self->timeline, n_frames);
  if (!self->is_running)
    return GST_FLOW_OK;

  gsize remaining = MIN (n_frames, OP (self)->info.history), n_skipped = n_frames - remaining;
  while (remaining > 0 && flow == GST_FLOW_OK) {
    AccelChunk zeros = { remaining, .missing = TRUE };

    flow = run_op (self, &zeros, limit_input (self, &zeros.n_frames), &error);
    remaining -= zeros.n_frames;
    if (flow == GST_FLOW_OK)
      flow = push_queue (self, NULL);
  }
  if (flow != GST_FLOW_OK) {
    self->is_running = FALSE;
    return handle_error (self, flow, error);
  }
  if (n_skipped > 0)
    gst_accel_output_queue_add_frames (&self->queue, NULL, accel_op_skip (OP (self), n_skipped));
  return push_queue (self, NULL);
}

static void
push_caps (const GstAccelRunner *self)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (self->srcpad);

  if (!current || !gst_caps_is_equal (current, self->processor->config.caps))
    gst_pad_set_caps (self->srcpad, self->processor->config.caps);
}

/* The largest change of a channel's frequency, in Hz. */
static double
measure_retune (const GstAccelStreamInfo *from, const GstAccelStreamInfo *to)
{
  double retune = 0;

  for (gint c = 0; c < MIN (from->channels, to->channels); c++)
    retune = fmax (retune,
        fabs (gst_accel_stream_info_get_channel_frequency (to, c) -
            gst_accel_stream_info_get_channel_frequency (from, c)));
  return retune;
}

GstFlowReturn
gst_accel_runner_configure (
    GstAccelRunner *self, const GstAccelStreamInfo *info, GstCaps *caps, const GstSegment *segment)
{
  GstAccelProcessor *processor = self->processor;
  g_autoptr (GstCaps) previous = OP (self) ? gst_caps_ref (processor->config.caps) : NULL;
  g_autoptr (GBytes) properties = OP (self) ? g_bytes_ref (processor->config.properties) : NULL;
  gboolean same_shape = gst_accel_stream_info_has_same_shape (info, &self->info);
  double retune = measure_retune (&self->info, info);
  GstFlowReturn flow = GST_FLOW_OK;

  if (gst_pad_check_reconfigure (self->srcpad))
    gst_accel_output_allocator_reset (&processor->allocator);

  GstAccelChange change = gst_accel_processor_configure (processor, info, 1, caps);
  if (change == GST_ACCEL_CHANGE_REPLACE || change == GST_ACCEL_CHANGE_ERROR) {
    flow = gst_accel_runner_drain (self, 0);
    gst_accel_processor_commit (processor);
  }
  self->info = *info;
  self->frame_size = gst_accel_stream_info_get_frame_size (info);
  if (!same_shape)
    gst_accel_runner_reset (self, gst_accel_runner_get_time (self, 0),
        segment->rate > 0 && self->timeline.position > 0);
  if (!OP (self))
    return GST_FLOW_NOT_NEGOTIATED;
  if (!self->is_running) {
    push_caps (self);
  } else if (previous && !gst_caps_is_equal (previous, processor->config.caps)) {
    /* A frame that straddles a retune of a bin or more shows signals at the wrong frequency. */
    if (OP (self)->info.min_valid > 0 && retune * (double) OP (self)->info.span >= info->rate)
      gst_accel_output_queue_add_hole (&self->queue, 0, FALSE);
    /* New properties apply to the next array, even if it starts in earlier input. */
    if (OUTPUT (self)->stream.media_type == GST_ACCEL_MEDIA_ARRAY &&
        !g_bytes_equal (properties, processor->config.properties)) {
      gst_accel_output_queue_cancel_caps (&self->queue);
      push_caps (self);
    } else {
      gst_accel_output_queue_add_boundary (&self->queue, processor->config.caps);
    }
  }
  return flow;
}

/* Whether the output's timestamps or values depend on the count of frames before them. */
static gboolean
counts_frames (const GstAccelRunner *self)
{
  return self->timeline.is_signal ||
      gst_accel_media_type_is_signal (OUTPUT (self)->stream.media_type) ||
      (self->info.media_type == GST_ACCEL_MEDIA_ARRAY && !accel_op_is_stateless (OP (self)));
}

GstFlowReturn
gst_accel_runner_handle_gap (GstAccelRunner *self, GstEvent *event, const GstSegment *segment)
{
  GstClockTime time = 0, duration = 0;

  gst_event_parse_gap (event, &time, &duration);
  self->has_output = FALSE;

  gint64 n_frames = 0;
  if (GST_CLOCK_TIME_IS_VALID (duration) && duration > 0) {
    if (OP (self) && self->timeline.position > 0 && counts_frames (self))
      n_frames = gst_accel_timeline_count_until (&self->timeline, time + duration);
    else if (segment->rate > 0)
      gst_accel_timeline_skip_to (&self->timeline, time + duration);
  }
  /* Output that is still pending is earlier than the event, and must not come after it. */
  if (!self->is_running || (accel_op_is_stateless (OP (self)) && n_frames <= 0)) {
    gst_accel_timeline_add_missing (&self->timeline, MAX (n_frames, 0));
    gst_pad_push_event (self->srcpad, event);
    return GST_FLOW_OK;
  }
  gst_event_unref (event);

  GstFlowReturn flow = n_frames > 0 ? process_missing (self, n_frames, TRUE) : GST_FLOW_OK;
  if (flow == GST_FLOW_OK && !self->has_output)
    gst_accel_push_heartbeat (self->srcpad, gst_accel_output_queue_get_time (&self->queue));
  return flow;
}

/* Handles a jump in time or in offsets before @buffer. */
static GstFlowReturn
handle_jump (
    GstAccelRunner *self, GstBuffer *buffer, GstClockTime pts, gsize n_frames, gboolean is_reverse)
{
  if (!counts_frames (self))
    return GST_FLOW_OK;
  if (is_reverse && GST_CLOCK_TIME_IS_VALID (pts) &&
      gst_accel_timeline_count_until (&self->timeline, pts) <= -(gint64) n_frames) {
    GstFlowReturn flow = gst_accel_runner_drain (self, 0);

    gst_accel_runner_reset (self, pts, FALSE);
    return flow;
  }

  gint64 jump = gst_accel_timeline_measure_jump (&self->timeline, buffer, pts, n_frames);
  GstFlowReturn flow = jump > 0 ? process_missing (self, jump, FALSE) : GST_FLOW_OK;
  if (OUTPUT (self)->is_synthesis && flow == GST_FLOW_OK && self->is_running &&
      gst_accel_output_queue_is_new_analysis (&self->queue, buffer, n_frames))
    return gst_accel_runner_drain (self, 0);
  return flow;
}

static gboolean
open_input (GstAccelRunner *self, GstBuffer *buffer, GError **error)
{
  self->input.buffer = buffer;
  self->is_zero_copy = OUTPUT (self)->is_zero_copy && !gst_buffer_get_video_crop_meta (buffer) &&
      OUTPUT (self)->is_zero_copy (OP (self), buffer);
  return (self->is_zero_copy ||
             gst_accel_mapped_buffer_open (&self->input, buffer, &self->info,
                 self->processor->selector.client, ACCEL_ACCESS_READ, error)) &&
      (!OUTPUT (self)->read_metas || OUTPUT (self)->read_metas (OP (self), buffer, error));
}

GstFlowReturn
gst_accel_runner_submit (
    GstAccelRunner *self, GstBuffer *buffer, gsize n_frames, const GstSegment *segment)
{
  GstClockTime pts =
      segment->format == GST_FORMAT_TIME ? GST_BUFFER_PTS (buffer) : GST_CLOCK_TIME_NONE;
  GstFlowReturn flow = GST_FLOW_OK;
  GError *error = NULL;

  /* Downstream refused an output, so the rest of the last buffer never reached the operation. */
  if (self->input.buffer) {
    release_input (self);
    self->is_running = FALSE;
    self->queue.discont = TRUE;
  }
  self->has_output = FALSE;
  if (n_frames > 0 &&
      (OP (self)->client ||
          gst_accel_processor_prepare (self->processor, self->sinkpad, buffer, n_frames, &error)))
    flow = handle_jump (self, buffer, pts, n_frames, segment->rate < 0);
  if (GST_BUFFER_IS_DISCONT (buffer) && self->is_running)
    gst_accel_output_queue_add_boundary (&self->queue, NULL);
  else if (GST_BUFFER_IS_DISCONT (buffer))
    self->queue.discont = TRUE;
  if (n_frames == 0 || flow != GST_FLOW_OK || error) {
    gst_buffer_unref (buffer);
    return handle_error (self, flow, error);
  }

  gint64 position = self->timeline.position;
  gboolean has_mark = gst_accel_timeline_add_buffer (&self->timeline, buffer, pts, n_frames);
  if (!self->is_running) {
    self->is_running = TRUE;
    self->n_buffers_without_output = 0;
    self->has_heartbeat = FALSE;
    push_caps (self);
    accel_op_reset (OP (self), gst_accel_timeline_get_offset (&self->timeline, position));
    gst_accel_output_queue_start_run (&self->queue, position);
  } else if (has_mark) {
    gst_accel_output_queue_prune_marks (&self->queue);
  }
  if (!open_input (self, buffer, &error))
    return handle_error (self, GST_FLOW_ERROR, error);
  self->input.chunk.n_frames = n_frames;
  return GST_FLOW_OK;
}

/* Makes the next outputs of the first frame of @input. A frame that has none is a gap. */
static GstFlowReturn
fan_out (GstAccelRunner *self, AccelChunk *input, GError **error)
{
  gint64 position = self->queue.fan_out_position =
      self->timeline.position - (gint64) input->n_frames;
  gsize total = self->n_fan_out ? self->n_fan_out : accel_op_count (OP (self), 1);
  gsize count = MIN (total, get_max_output_frames (self));

  input->n_frames = 1;
  self->n_fan_out = total - count;
  self->n_consumed += self->n_fan_out == 0;
  if (count > 0)
    return run_op (self, input, count, error);

  GstClockTime time = gst_accel_timeline_get_time (&self->timeline, position),
               duration = gst_accel_timeline_get_time (&self->timeline, position + 1) - time;
  gst_queue_array_push_tail (
      self->queue.items, gst_event_new_gap (time, duration ? duration : GST_CLOCK_TIME_NONE));
  return GST_FLOW_OK;
}

/* Takes as much of the input through the operation as one output buffer holds. */
static GstFlowReturn
process_input (GstAccelRunner *self, GError **error)
{
  AccelChunk *input = &self->input.chunk, slice;

  if (self->is_zero_copy) {
    GstBuffer *buffer = OUTPUT (self)->stream.media_type == self->info.media_type
        ? gst_accel_buffer_share_frames (self->input.buffer)
        : gst_buffer_copy_region (self->input.buffer, GST_BUFFER_COPY_MEMORY, 0, -1);

    self->n_consumed = input->n_frames;
    gst_accel_output_queue_add_frames (
        &self->queue, buffer, accel_op_skip (OP (self), input->n_frames));
    return GST_FLOW_OK;
  }
  slice = self->n_consumed ? gst_accel_chunk_slice (input, &self->info, self->n_consumed,
                                 input->n_frames - self->n_consumed)
                           : *input;
  if (OP (self)->info.fans_out)
    return fan_out (self, &slice, error);

  gsize count = limit_input (self, &slice.n_frames);
  self->n_consumed += slice.n_frames;
  return run_op (self, &slice, count, error);
}

/* After an input buffer without output. A short latency is waited out first, unless a tee may block
 * the input that this needs. While playing, one heartbeat serves the whole run. */
static void
push_heartbeat (GstAccelRunner *self)
{
  if (!self->has_heartbeat && self->n_buffers_without_output < GST_ACCEL_MAX_DEFERRED_HEARTBEATS &&
      self->processor->latency < GST_ACCEL_MAX_PREROLL_LATENCY &&
      OP (self)->info.rate_d != ACCEL_OP_UNBOUNDED && !gst_accel_has_upstream_tee (self->sinkpad)) {
    self->n_buffers_without_output++;
  } else if (!self->has_heartbeat || !gst_accel_is_playing (GST_OBJECT_CAST (self->srcpad))) {
    self->has_heartbeat = TRUE;
    gst_accel_push_heartbeat (self->srcpad, gst_accel_output_queue_get_time (&self->queue));
  }
}

GstFlowReturn
gst_accel_runner_generate (GstAccelRunner *self, GstBuffer **buffer)
{
  GstFlowReturn flow = push_queue (self, buffer);
  GError *error = NULL;

  while (flow == GST_FLOW_OK && !*buffer && self->input.buffer) {
    flow = process_input (self, &error);
    if (flow != GST_FLOW_OK)
      return handle_error (self, flow, error);
    if (self->n_consumed == self->input.chunk.n_frames)
      release_input (self);
    flow = push_queue (self, buffer);
  }
  if (!self->has_output && self->is_running)
    push_heartbeat (self);
  return flow;
}
