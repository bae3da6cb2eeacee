/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstaccelsyncplan.h"

#include <math.h>

/* Timestamps are rounded, so times within this fraction of a frame are equal. */
#define TOLERANCE 0.25

/* In frames per second of running time; 0 if the input can only be paired in order. */
static double
get_running_rate (const GstAccelAggregatorPad *pad)
{
  return pad->is_timed ? pad->next.stream.rate * fabs (pad->segment.rate) : 0;
}

/* From @time to the next frame of @pad, in frames at @rate. */
static double
count_frames_from (GstClockTimeDiff time, const GstAccelAggregatorPad *pad, double rate)
{
  return (double) (gst_accel_aggregator_pad_get_running_time (pad, 0) - time) / GST_SECOND * rate;
}

/* Of signals with the same rate, the earliest samples come first, so that a gap in one of them
 * discards nothing of the others. Without rates, an input that has timestamps is preferred. */
static gboolean
is_better_reference (const GstAccelAggregatorPad *pad, const GstAccelAggregatorPad *reference)
{
  const GstAccelStreamInfo *stream = &pad->next.stream, *other = &reference->next.stream;

  if (stream->rate == 0 && other->rate == 0)
    return pad->is_timed && !reference->is_timed;
  if (stream->rate != other->rate || !pad->is_timed || !reference->is_timed ||
      !gst_accel_media_type_is_signal (stream->media_type) ||
      !gst_accel_media_type_is_signal (other->media_type))
    return stream->rate > other->rate;

  double start = count_frames_from (
      gst_accel_aggregator_pad_get_running_time (reference, 0), pad, get_running_rate (pad));
  return start <= TOLERANCE - 1 ||
      (start <= TOLERANCE && reference->next.is_gap && !pad->next.is_gap);
}

static gboolean
discard_frames (GstAccelAggregatorPad *pad, double count)
{
  gst_accel_aggregator_pad_advance (pad, (gsize) CLAMP (count, 1, (double) pad->next.n_frames));
  return FALSE;
}

/* Returns FALSE if frames of @pad were discarded instead. */
static gboolean
plan_slice (GstAccelSyncPlan *self, GstAccelAggregatorPad *pad, GstAccelInputSlice *slice)
{
  const GstAccelCursor *next = &pad->next, *last = pad->last.buffer ? &pad->last : NULL;

  *slice = (GstAccelInputSlice){ last, TRUE, TRUE };
  if (!next->buffer)
    return TRUE;
  /* Only a signal can be missing before it has had a frame. */
  if (pad != self->reference && next->is_gap && !last &&
      !gst_accel_media_type_is_signal (next->stream.media_type))
    return discard_frames (pad, INFINITY);

  /* The start and the duration of the pad's next frame, in frames of the reference. */
  double start = 0, duration = 1, rate = get_running_rate (self->reference);
  if (pad != self->reference && rate > 0 && get_running_rate (pad) > 0) {
    GstClockTimeDiff time = gst_accel_aggregator_pad_get_running_time (self->reference, 0);

    start = count_frames_from (time, pad, rate) - TOLERANCE;
    duration = rate / get_running_rate (pad);
  }
  if (start + duration <= 0)
    return discard_frames (pad, floor (-start / duration));

  slice->is_consumed = start <= 0 && duration == 1;
  slice->is_missing = start > 0 || next->is_gap;
  slice->is_repeated = slice->is_missing || !slice->is_consumed;
  if (!next->is_gap && !(slice->is_missing && last))
    slice->cursor = next;

  double length =
      slice->is_consumed ? (double) next->n_frames : ceil (start > 0 ? start : start + duration);
  self->n_frames = (gsize) MIN ((double) self->n_frames, length);
  return TRUE;
}

gboolean
gst_accel_sync_plan_init (GstAccelSyncPlan *self, GstAccelAggregatorPad **pads, guint n_pads,
    const GstAccelAggregatorPad *previous, GstClockTimeDiff end)
{
  GstAccelAggregatorPad *reference = NULL;

  for (guint i = 0; i < n_pads; i++)
    if (pads[i]->next.buffer && (!reference || is_better_reference (pads[i], reference)))
      reference = pads[i];
  self->reference = reference;
  if (!reference)
    return TRUE;

  /* A new reference continues where the output has ended. */
  double overlap = previous && previous != reference
      ? -count_frames_from (end, reference, get_running_rate (reference)) - TOLERANCE
      : 0;
  if (overlap > 0)
    return discard_frames (reference, ceil (overlap));
  self->n_frames = reference->next.n_frames;
  for (guint i = 0; i < n_pads; i++)
    if (!plan_slice (self, pads[i], &self->slices[i]))
      return FALSE;
  return TRUE;
}
