/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelmerger.h"

#include <math.h>

#include "gst/base/gstaccelsyncplan.h"
#include "gst/base/gstaccelvideo.h"

#define MAX_OUTPUT_SIZE (16 << 20)

#define PRIMARY_INPUT(self) (GST_ACCEL_AGGREGATOR_GET_CLASS ((self)->base)->primary_input)
#define OUTPUT(self) (&(self)->processor.config.output.stream)

/* Of the next output. */
typedef struct {
  GstClockTime pts, duration;
  guint64 offset, offset_end;
  GstClockTimeDiff running_end;
} Timing;

void
gst_accel_merger_clear_pads (GstAccelMerger *self)
{
  for (guint i = 0; i < GST_ACCEL_MAX_INPUTS; i++) {
    gst_clear_object (&self->pads[i]);
    gst_clear_caps (&self->input_caps[i]);
  }
  self->n_pads = self->pads_cookie = 0;
}

gboolean
gst_accel_merger_update_pads (GstAccelMerger *self, GError **error)
{
  GstElement *element = GST_ELEMENT_CAST (self->base);

  GST_OBJECT_LOCK (element);
  if (self->pads_cookie != element->pads_cookie) {
    gst_accel_merger_clear_pads (self);
    self->pads_cookie = element->pads_cookie;
    for (GList *pad = element->sinkpads; pad; pad = pad->next, self->n_pads++)
      self->pads[GST_ACCEL_AGGREGATOR_PAD (pad->data)->index] = gst_object_ref (pad->data);
  }
  GST_OBJECT_UNLOCK (element);
  for (guint i = 0; i < self->n_pads; i++)
    if (!self->pads[i])
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "There is no pad sink_%u: number the inputs consecutively from 0", i);
  return TRUE;
}

/* Applies the properties and the caps of the frames in @plan, which may be NULL. Returns
 * GST_AGGREGATOR_FLOW_NEED_DATA if an input has no caps yet. */
static GstFlowReturn
configure (GstAccelMerger *self, const GstAccelSyncPlan *plan)
{
  GstAccelProcessor *processor = &self->processor;
  GstAccelStreamInfo inputs[GST_ACCEL_MAX_INPUTS];
  GstCaps *input_caps[GST_ACCEL_MAX_INPUTS] = { NULL };
  gboolean changed = g_atomic_int_get (&processor->stale) || !processor->config.op;

  for (guint i = 0; i < self->n_pads; i++) {
    const GstAccelCursor *cursor = plan ? plan->slices[i].cursor : NULL;
    GstCaps *caps = cursor ? cursor->caps : self->pads[i]->caps;

    if (!caps)
      return GST_AGGREGATOR_FLOW_NEED_DATA;
    inputs[i] = cursor ? cursor->stream : self->pads[i]->stream;
    input_caps[i] = caps;
    changed = changed || caps != self->input_caps[i] ||
        !gst_accel_stream_info_has_same_shape (&inputs[i], &processor->inputs[i]);
  }
  if (!changed)
    return GST_FLOW_OK;
  for (guint i = 0; i < self->n_pads; i++)
    gst_caps_replace (&self->input_caps[i], input_caps[i]);

  GstAccelChange change = gst_accel_processor_configure (
      processor, inputs, self->n_pads, self->input_caps[PRIMARY_INPUT (self)]);
  if (change == GST_ACCEL_CHANGE_REPLACE || change == GST_ACCEL_CHANGE_ERROR)
    gst_accel_processor_commit (processor);
  if (!processor->config.op)
    return GST_FLOW_NOT_NEGOTIATED;
  gst_aggregator_set_src_caps (self->base, processor->config.caps);
  return GST_FLOW_OK;
}

/* The output has the segment and the timestamps of its reference. */
static void
update_segment (GstAccelMerger *self, const GstAccelAggregatorPad *reference)
{
  GstSegment segment = reference->segment;

  /* Another input may continue after this one ends. */
  if (self->n_pads > 1 && segment.rate > 0) {
    segment.position = segment.start;
    segment.stop = segment.duration = GST_CLOCK_TIME_NONE;
  }
  if (gst_segment_is_equal (&segment, &self->segment))
    return;
  self->segment = segment;
  self->is_segment_pending = TRUE;
  gst_aggregator_update_segment (self->base, &segment);
}

/* GstAggregator sends a segment only with a buffer. */
static void
push_pending_segment (GstAccelMerger *self, GstAccelAggregatorPad *pad)
{
  GstEvent *event = self->is_segment_pending
      ? gst_pad_get_sticky_event (GST_PAD (pad), GST_EVENT_SEGMENT, 0)
      : NULL;

  if (event)
    gst_pad_push_event (
        self->base->srcpad, gst_accel_event_replace_segment (event, &self->segment));
  self->is_segment_pending = FALSE;
}

static GstFlowReturn
forward_heartbeat (GstAccelMerger *self, GstAccelAggregatorPad *pad)
{
  GstFlowReturn flow = self->processor.config.op ? GST_FLOW_OK : configure (self, NULL);

  if (flow != GST_FLOW_OK)
    return flow;
  if (self->segment.format != GST_FORMAT_TIME)
    update_segment (self, pad);
  push_pending_segment (self, pad);

  GstClockTime time = gst_segment_position_from_running_time (
      &self->segment, GST_FORMAT_TIME, MAX (self->end, (gint64) self->segment.base));
  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_accel_push_heartbeat (self->base->srcpad, time);
  return GST_FLOW_OK;
}

static void
sync_control_bindings (GstAccelMerger *self, const GstAccelAggregatorPad *reference)
{
  GstObject *object = GST_OBJECT_CAST (self->base);
  guint64 offset = 0;

  if (!g_atomic_pointer_get (&object->control_bindings))
    return;

  GstClockTime time = gst_segment_to_stream_time (&reference->segment, GST_FORMAT_TIME,
      gst_accel_aggregator_pad_get_timestamp (reference, reference->next.first, &offset));
  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (object, time);
}

/* Accounts for a restart or a jump between the last output and the next frame of @reference. */
static void
track_position (GstAccelMerger *self, const GstAccelAggregatorPad *reference)
{
  const GstAccelCursor *next = &reference->next;
  gint64 position = next->position + (gint64) next->first, jump = position - self->position;
  gboolean is_reverse = reference->segment.rate < 0;

  if (!self->reference || (reference == self->reference && next->is_start)) {
    if (self->processor.config.op && self->processor.config.op->client)
      accel_op_reset (self->processor.config.op, 0);
    self->n_skipped = jump = 0;
    self->discont = TRUE;
  } else if (reference != self->reference) {
    double elapsed =
        (double) (gst_accel_aggregator_pad_get_running_time (reference, 0) - self->end);

    jump = reference->is_timed
        ? llround (elapsed / GST_SECOND * next->stream.rate * reference->segment.rate)
        : 0;
  }
  if (jump > 0 && !is_reverse) {
    self->n_skipped += jump;
    self->discont = TRUE;
  }
  if (reference->last.buffer == next->buffer && reference->last.position == next->position)
    self->discont |= is_reverse;
  else if (reference == self->reference)
    self->discont |= reference->discont;
}

/* Posts a QoS message for a video frame that would reach the sink too late. */
static gboolean
is_late (GstAccelMerger *self, const Timing *timing)
{
  GST_OBJECT_LOCK (self->base);
  gboolean late =
      self->qos && self->earliest_time > 0 && timing->running_end <= self->earliest_time;
  GST_OBJECT_UNLOCK (self->base);

  if (!late || OUTPUT (self)->media_type != GST_ACCEL_MEDIA_VIDEO)
    return FALSE;

  GstClockTime pts = timing->pts;
  gst_element_post_message (GST_ELEMENT (self->base),
      gst_message_new_qos (GST_OBJECT (self->base), FALSE,
          gst_segment_to_running_time (&self->segment, GST_FORMAT_TIME, pts),
          gst_segment_to_stream_time (&self->segment, GST_FORMAT_TIME, pts), pts,
          timing->duration));
  return TRUE;
}

static Timing
get_timing (const GstAccelSyncPlan *plan)
{
  const GstAccelAggregatorPad *pad = plan->reference;
  gsize first = gst_accel_aggregator_pad_get_first (pad, plan->n_frames);
  Timing timing = { .running_end =
                        gst_accel_aggregator_pad_get_running_time (pad, plan->n_frames) };
  GstClockTime end =
      gst_accel_aggregator_pad_get_timestamp (pad, first + plan->n_frames, &timing.offset_end);

  timing.pts = gst_accel_aggregator_pad_get_timestamp (pad, first, &timing.offset);
  timing.duration = end > timing.pts || pad->next.stream.rate > 0
      ? MAX (end, timing.pts) - timing.pts
      : GST_CLOCK_TIME_NONE;
  return timing;
}

/* Metas and frame flags come from the primary input, unless it repeats anything but video. */
static void
set_metadata (
    GstAccelMerger *self, const GstAccelSyncPlan *plan, const Timing *timing, GstBuffer *buffer)
{
  const GstAccelAggregatorPad *pad = self->pads[PRIMARY_INPUT (self)];
  const GstAccelInputSlice *slice = &plan->slices[pad->index];

  if (!slice->cursor ||
      (slice->is_repeated && slice->cursor->stream.media_type != GST_ACCEL_MEDIA_VIDEO))
    pad = plan->reference;

  const GstAccelCursor *source = plan->slices[pad->index].cursor;
  if (source->stream.media_type == OUTPUT (self)->media_type)
    gst_buffer_copy_into (buffer, source->buffer, GST_BUFFER_COPY_FLAGS, 0, -1);
  GST_BUFFER_FLAG_UNSET (buffer,
      GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_GAP |
          gst_accel_get_obsolete_flags (&source->stream, OUTPUT (self)));
  GST_BUFFER_FLAG_SET (buffer, self->discont ? GST_BUFFER_FLAG_DISCONT : 0);
  GST_BUFFER_PTS (buffer) = timing->pts;
  GST_BUFFER_DURATION (buffer) = timing->duration;
  GST_BUFFER_OFFSET (buffer) = timing->offset;
  GST_BUFFER_OFFSET_END (buffer) = timing->offset_end;

  GstClockTime running_time =
      gst_segment_to_running_time (&self->segment, GST_FORMAT_TIME, timing->pts);
  GstClockTime time = pad == plan->reference || !GST_CLOCK_TIME_IS_VALID (running_time)
      ? timing->pts
      : gst_segment_position_from_running_time (&pad->segment, GST_FORMAT_TIME, running_time);
  gst_accel_processor_copy_metas (&self->processor, buffer, source->buffer,
      GST_CLOCK_TIME_IS_VALID (time) ? GST_CLOCK_DIFF (source->pts, time) : 0);
}

/* Runs the operation on the frames of @plan, into a new @buffer. */
static GstFlowReturn
run_op (GstAccelMerger *self, const GstAccelSyncPlan *plan, GstBuffer **buffer, GError **error)
{
  GstAccelProcessor *processor = &self->processor;
  GstAccelMappedBuffer inputs[GST_ACCEL_MAX_INPUTS] = { 0 };
  AccelChunk chunks[GST_ACCEL_MAX_INPUTS] = { 0 };
  g_auto (GstAccelMappedBuffer) output = { 0 };

  if (!gst_accel_processor_prepare (processor, GST_PAD_CAST (plan->reference),
          plan->reference->next.buffer, plan->n_frames, error))
    return GST_FLOW_ERROR;
  accel_op_skip (processor->config.op, self->n_skipped);
  self->n_skipped = 0;

  GstFlowReturn flow = gst_accel_output_allocator_acquire (
      &processor->allocator, OUTPUT (self), plan->n_frames, &output, error);
  gboolean ok = flow == GST_FLOW_OK;
  for (guint i = 0; ok && i < self->n_pads; i++) {
    const GstAccelInputSlice *slice = &plan->slices[i];
    const GstAccelCursor *cursor = slice->cursor;
    const GstAccelAggregatorPad *pad = self->pads[i];

    ok = !cursor ||
        gst_accel_mapped_buffer_open (&inputs[i], gst_buffer_ref (cursor->buffer), &cursor->stream,
            processor->selector.client, ACCEL_ACCESS_READ, error);
    if (cursor && ok)
      chunks[i] = gst_accel_chunk_slice (&inputs[i].chunk, &cursor->stream,
          cursor == &pad->last
              ? cursor->first
              : gst_accel_aggregator_pad_get_first (pad, slice->is_repeated ? 1 : plan->n_frames),
          0);
    chunks[i].n_frames = plan->n_frames;
    chunks[i].missing = slice->is_missing;
    chunks[i].repeated = slice->is_repeated;
  }
  ok = ok && accel_op_process (processor->config.op, chunks, &output.chunk, error) >= 0;
  *buffer = gst_accel_mapped_buffer_close (&output);
  ok = ok && gst_accel_output_allocator_submit (&processor->allocator, *buffer, NULL, error);
  for (guint i = 0; i < self->n_pads; i++)
    gst_accel_mapped_buffer_clear (&inputs[i]);
  return ok || flow != GST_FLOW_OK ? flow : GST_FLOW_ERROR;
}

/* Whether the output is a GAP event: the reference has one, video or arrays have had no frame yet,
 * or no input is left at the rate of the output's samples. */
static gboolean
is_gap (const GstAccelMerger *self, const GstAccelSyncPlan *plan)
{
  const GstAccelCursor *next = &plan->reference->next;

  for (guint i = 0; i < self->n_pads; i++)
    if (!plan->slices[i].cursor &&
        !gst_accel_media_type_is_signal (self->pads[i]->stream.media_type))
      return TRUE;
  return next->is_gap ||
      (gst_accel_media_type_is_signal (OUTPUT (self)->media_type) &&
          next->stream.rate < OUTPUT (self)->rate);
}

static GstFlowReturn
execute_plan (GstAccelMerger *self, GstAccelSyncPlan *plan, GError **error)
{
  GstAccelAggregatorPad *reference = plan->reference;
  g_autoptr (GstBuffer) buffer = NULL;

  sync_control_bindings (self, reference);

  /* Until a stalled input has caps there is no output, but the others must not block. */
  GstFlowReturn flow = configure (self, plan);
  gboolean has_caps = flow == GST_FLOW_OK, gap = !has_caps || is_gap (self, plan);
  if (flow == GST_FLOW_NOT_NEGOTIATED)
    return flow;
  if (!gap)
    plan->n_frames = OUTPUT (self)->media_type == GST_ACCEL_MEDIA_VIDEO
        ? 1
        : CLAMP (MAX_OUTPUT_SIZE / gst_accel_stream_info_get_frame_size (OUTPUT (self)), 1,
              plan->n_frames);

  Timing timing = get_timing (plan);
  update_segment (self, reference);
  track_position (self, reference);
  if (gap && has_caps) {
    push_pending_segment (self, reference);
    gst_pad_push_event (self->base->srcpad, gst_event_new_gap (timing.pts, timing.duration));
  }
  if (gap || is_late (self, &timing)) {
    self->n_skipped += (gint64) plan->n_frames;
    self->discont = TRUE;
  } else {
    flow = run_op (self, plan, &buffer, error);
    if (flow != GST_FLOW_OK)
      return flow;
    set_metadata (self, plan, &timing, buffer);
    self->discont = self->is_segment_pending = self->has_failed = FALSE;
  }
  self->reference = reference;
  self->position = reference->next.position + (gint64) (reference->next.first + plan->n_frames);
  self->end = timing.running_end;
  for (guint i = 0; i < self->n_pads; i++)
    if (plan->slices[i].is_consumed)
      gst_accel_aggregator_pad_advance (self->pads[i], plan->n_frames);
  return buffer ? gst_aggregator_finish_buffer (self->base, g_steal_pointer (&buffer))
                : GST_FLOW_OK;
}

GstFlowReturn
gst_accel_merger_aggregate (GstAccelMerger *self, gboolean timeout, GError **error)
{
  gboolean has_stalled = FALSE;
  GstAccelSyncPlan plan;

  if (!gst_accel_merger_update_pads (self, error))
    return GST_FLOW_ERROR;
  for (guint i = 0; i < self->n_pads; i++) {
    GstAccelPadStatus status = gst_accel_aggregator_pad_fill (self->pads[i], error);

    if (status == GST_ACCEL_PAD_HEARTBEAT)
      return forward_heartbeat (self, self->pads[i]);
    if (status != GST_ACCEL_PAD_READY && !(status == GST_ACCEL_PAD_EMPTY && timeout))
      return status == GST_ACCEL_PAD_ERROR ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_OK;
    has_stalled |= status == GST_ACCEL_PAD_EMPTY;
  }
  if (!gst_accel_sync_plan_init (&plan, self->pads, self->n_pads, self->reference, self->end) ||
      (!plan.reference && has_stalled))
    return GST_FLOW_OK;
  if (!plan.reference)
    return gst_accel_output_allocator_wait_idle (&self->processor.allocator, error)
        ? GST_FLOW_EOS
        : GST_FLOW_ERROR;
  for (guint i = 0; i < self->n_pads; i++) {
    if (!plan.slices[i].cursor && gst_aggregator_pad_is_eos (&self->pads[i]->parent)) {
      accel_fail (error, ACCEL_ERROR_INVALID, "The stream on the pad %s ended without any data",
          GST_PAD_NAME (self->pads[i]));
      return GST_FLOW_ERROR;
    }
  }
  /* The output stays close to the clock, so that the stalled input can rejoin it. */
  if (has_stalled)
    plan.n_frames =
        (gsize) CLAMP (plan.reference->next.stream.rate * GST_ACCEL_STALL_TIMEOUT / GST_SECOND, 1,
            (double) plan.n_frames);
  return execute_plan (self, &plan, error);
}
