/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstacceloutputqueue.h"

#include <math.h>

#include "accel/core/ratio.h"
#include "gst/base/gstaccelvideo.h"

/* The flags of an input frame that hold for its output. */
#define COPIED_FLAGS \
  (~(guint) (GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_TAG_MEMORY | GST_BUFFER_FLAG_GAP | \
      (GST_MINI_OBJECT_FLAG_LAST - 1)))

/* Timeline positions without data. */
typedef struct {
  gint64 begin, end;
  gboolean is_silence;
} Hole;

typedef struct {
  gint64 index; /* of the first output after it */
  GstCaps *caps;
  gboolean discont;
} Boundary;

/* Consecutive output frames that are treated alike. */
typedef struct {
  gint64 begin, end;
  gboolean is_dropped, is_silence, is_incomplete;
} Piece;

#define OP_INFO(self) (&(self)->processor->config.op->info)
#define OUTPUT(self) (&(self)->processor->config.output)
#define LAST(array, Type) ((array)->len ? &g_array_index (array, Type, (array)->len - 1) : NULL)

static void
clear_boundary (gpointer boundary)
{
  gst_clear_caps (&((Boundary *) boundary)->caps);
}

void
gst_accel_output_queue_init (
    GstAccelOutputQueue *self, GstAccelProcessor *processor, GstAccelTimeline *timeline)
{
  *self = (GstAccelOutputQueue){ processor, timeline, gst_queue_array_new (4),
    .holes = g_array_new (FALSE, FALSE, sizeof (Hole)),
    .boundaries = g_array_new (FALSE, FALSE, sizeof (Boundary)) };
  g_array_set_clear_func (self->boundaries, clear_boundary);
}

void
gst_accel_output_queue_clear (GstAccelOutputQueue *self)
{
  gst_accel_output_queue_flush (self);
  gst_queue_array_free (self->items);
  g_array_unref (self->holes);
  g_array_unref (self->boundaries);
}

void
gst_accel_output_queue_flush (GstAccelOutputQueue *self)
{
  while (!gst_queue_array_is_empty (self->items))
    gst_mini_object_unref (gst_queue_array_pop_head (self->items));
  g_array_set_size (self->holes, 0);
  g_array_set_size (self->boundaries, 0);
}

static gboolean
is_signal_output (const GstAccelOutputQueue *self)
{
  return gst_accel_media_type_is_signal (OUTPUT (self)->stream.media_type);
}

/* The timeline position that output @index stands for, within the run. */
static gint64
get_position (const GstAccelOutputQueue *self, gint64 index)
{
  const AccelOpInfo *info = OP_INFO (self);

  if (info->fans_out)
    return self->fan_out_position;

  gint64 offset = accel_scale_down (index, info->rate_d, info->rate_n, info->origin);
  return MIN (self->origin + MAX (offset, 0), self->end);
}

/* The first output that stands for @position or a later one. */
static gint64
get_index (const GstAccelOutputQueue *self, gint64 position)
{
  const AccelOpInfo *info = OP_INFO (self);

  if (info->fans_out)
    return self->index;

  gint64 index =
      accel_scale_up (position - self->origin, info->rate_n, info->rate_d, -info->origin);
  return MAX (index, 0);
}

void
gst_accel_output_queue_start_run (GstAccelOutputQueue *self, gint64 position)
{
  const AccelOpInfo *info = OP_INFO (self);
  const GstAccelMark *mark = gst_accel_timeline_find_mark (self->timeline, position);
  double rate = OUTPUT (self)->stream.rate;

  g_array_set_size (self->holes, 0);
  g_array_set_size (self->boundaries, 0);
  self->frame_size = gst_accel_stream_info_get_frame_size (&OUTPUT (self)->stream);
  self->origin = self->fan_out_position = position;
  self->index = -info->delay;
  self->end = self->limit = G_MAXINT64;
  self->end_time = GST_CLOCK_TIME_NONE;
  self->start_time = gst_accel_timeline_get_time (self->timeline, position);
  self->start_offset = gst_accel_timeline_get_offset (self->timeline, position);
  if (self->timeline->is_signal) {
    self->start_offset = gst_util_uint64_scale (self->start_offset, info->rate_n, info->rate_d);
  } else if (!OUTPUT (self)->is_synthesis || !mark->has_offsets) {
    self->start_offset = llround ((double) self->start_time / GST_SECOND * rate);
  } else if (mark->offset_end - mark->offset == (guint64) (mark->n_frames * info->rate_n)) {
    /* The spectrum was joined after its lead-in, so the delay discards real samples. */
    self->start_time += gst_accel_frames_to_time (info->delay, rate);
    self->start_offset += info->delay;
  }
}

gboolean
gst_accel_output_queue_is_new_analysis (
    const GstAccelOutputQueue *self, GstBuffer *buffer, gsize n_frames)
{
  const AccelOpInfo *info = OP_INFO (self);
  const GstAccelMark *mark = LAST (self->timeline->marks, GstAccelMark);

  if (!mark || !mark->has_offsets || !GST_BUFFER_OFFSET_END_IS_VALID (buffer))
    return FALSE;
  /* The last analysis ended with padding. */
  if ((gint64) (GST_BUFFER_OFFSET (buffer) - self->start_offset) < self->index)
    return TRUE;

  /* Offsets exclude the lead-in, and the padding at the end, which is less than a hop. */
  gint64 n_excluded = (gint64) n_frames * info->rate_n -
      (gint64) (GST_BUFFER_OFFSET_END (buffer) - GST_BUFFER_OFFSET (buffer));
  return self->index > 0 && n_excluded > 0 &&
      (n_excluded >= info->rate_n ||
          (n_excluded == info->delay &&
              !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_CORRUPTED)));
}

void
gst_accel_output_queue_end_input (GstAccelOutputQueue *self, gint64 tail)
{
  if (self->timeline->is_signal && is_signal_output (self))
    self->previous_end = gst_accel_output_queue_get_time (self);
  self->end = self->timeline->position + tail;
  self->end_time = gst_accel_timeline_get_time (self->timeline, self->end);
  if (is_signal_output (self))
    self->limit = get_index (self, self->end);
}

void
gst_accel_output_queue_add_hole (GstAccelOutputQueue *self, gint64 n_frames, gboolean is_silence)
{
  gint64 begin = self->timeline->position;
  Hole *last = LAST (self->holes, Hole);

  /* A hole that no output can notice is not kept, which bounds the list in a long average. */
  if (last && last->end == begin && last->is_silence == is_silence)
    last->end += n_frames;
  else if (last && last->end - last->begin < OP_INFO (self)->span - OP_INFO (self)->min_valid)
    *last = (Hole){ begin, begin + n_frames, is_silence };
  else
    g_array_append_vals (self->holes, &(Hole){ begin, begin + n_frames, is_silence }, 1);
}

void
gst_accel_output_queue_add_boundary (GstAccelOutputQueue *self, GstCaps *caps)
{
  gint64 position = self->timeline->position, index = get_index (self, position);
  const Hole *hole = LAST (self->holes, Hole);
  Boundary *last = LAST (self->boundaries, Boundary);

  /* The first output after dropped ones has DISCONT already. */
  if (!caps && hole && hole->end == position && !hole->is_silence &&
      get_index (self, hole->begin) < get_index (self, position - OP_INFO (self)->span + 1))
    return;
  if (!last || last->index != index) {
    g_array_append_vals (self->boundaries, &(Boundary){ index }, 1);
    last = &g_array_index (self->boundaries, Boundary, self->boundaries->len - 1);
  }
  if (caps)
    gst_caps_replace (&last->caps, caps);
  else
    last->discont = TRUE;
}

void
gst_accel_output_queue_cancel_caps (GstAccelOutputQueue *self)
{
  for (guint i = 0; i < self->boundaries->len; i++)
    clear_boundary (&g_array_index (self->boundaries, Boundary, i));
}

void
gst_accel_output_queue_prune_marks (GstAccelOutputQueue *self)
{
  GArray *marks = self->timeline->marks;
  GstAccelMark *last = &g_array_index (marks, GstAccelMark, marks->len - 1);

  if (marks->len < 2 ||
      get_index (self, last->position) > MAX (get_index (self, last[-1].position), self->index))
    return;
  if (last[-1].lost_position < last[-1].position)
    last->lost_position = last[-1].lost_position;
  g_array_remove_index (marks, marks->len - 2);
}

/* Whether @piece starts among the outputs @begin to @end - 1. It is cut where that changes. */
static gboolean
split_piece (Piece *piece, gint64 begin, gint64 end)
{
  if (begin >= end || piece->begin >= end)
    return FALSE;
  piece->end = MIN (piece->end, piece->begin < begin ? begin : end);
  return piece->begin >= begin;
}

static void
apply_holes (GstAccelOutputQueue *self, Piece *piece)
{
  const AccelOpInfo *info = OP_INFO (self);
  gint64 max_missing = info->span - info->min_valid;

  while (self->holes->len > 0 &&
      g_array_index (self->holes, Hole, 0).end < get_position (self, piece->begin))
    g_array_remove_index (self->holes, 0);
  for (guint i = 0; i < self->holes->len; i++) {
    const Hole *hole = &g_array_index (self->holes, Hole, i);

    if (hole->end - hole->begin >= info->span &&
        split_piece (piece, get_index (self, hole->begin + (hole->is_silence ? info->tail : 0)),
            get_index (self, hole->end - info->span + 1))) {
      piece->is_dropped = TRUE;
      piece->is_silence = hole->is_silence;
    }
    if (info->min_valid > 0 && (max_missing == 0 || hole->end - hole->begin > max_missing))
      piece->is_incomplete |=
          split_piece (piece, get_index (self, hole->begin - info->min_valid + 1),
              get_index (self, hole->end - max_missing));
  }
}

static void
apply_boundaries (GstAccelOutputQueue *self, Piece *piece)
{
  while (self->boundaries->len > 0) {
    const Boundary *boundary = &g_array_index (self->boundaries, Boundary, 0);

    if (!split_piece (piece, boundary->index, G_MAXINT64))
      return;
    if (boundary->caps)
      gst_queue_array_push_tail (self->items, gst_event_new_caps (boundary->caps));
    self->discont |= boundary->discont;
    g_array_remove_index (self->boundaries, 0);
  }
}

static GstClockTime
get_time (const GstAccelOutputQueue *self, gint64 index)
{
  const AccelOpInfo *info = OP_INFO (self);

  if (!is_signal_output (self))
    return gst_accel_timeline_get_time (self->timeline, get_position (self, index));
  if (!self->timeline->is_signal)
    return self->start_time + gst_accel_frames_to_time (index, OUTPUT (self)->stream.rate);

  /* The caps may hold a rounded rate. */
  GstClockTime time = self->start_time +
      (info->rate_n == 1
              ? gst_accel_frames_to_time (index * info->rate_d, self->timeline->rate)
              : gst_accel_frames_to_time (
                    index, self->timeline->rate * (double) info->rate_n / (double) info->rate_d));
  /* The last sample of a decimated run may last beyond the start of the next run. */
  return MAX (MIN (time, self->end_time), self->previous_end);
}

GstClockTime
gst_accel_output_queue_get_time (const GstAccelOutputQueue *self)
{
  return get_time (self, MAX (self->index, 0));
}

/* The mark of the buffer after the missing frames that hold @position, if the output there covers
 * that buffer. */
static GstAccelMark *
find_mark_after_loss (const GstAccelOutputQueue *self, GstAccelMark *mark, gint64 position)
{
  mark += position >= mark->position && mark != LAST (self->timeline->marks, GstAccelMark);
  return mark->lost_position <= position && position < mark->position &&
          mark->position < position + OP_INFO (self)->span
      ? mark
      : NULL;
}

/* An output has the metas of the input buffer in which it starts or, if it starts in missing
 * frames, of the one after them. The timeline has a mark. */
static void
copy_metas (GstAccelOutputQueue *self, GstBuffer *buffer, gint64 position)
{
  const GstAccelProcessor *processor = self->processor;
  GstAccelMark *mark = gst_accel_timeline_find_mark (self->timeline, position);
  GstAccelMark *after_loss = find_mark_after_loss (self, mark, position);

  if (!self->timeline->is_signal && OP_INFO (self)->rate_d == 1 && !is_signal_output (self))
    GST_BUFFER_FLAG_SET (buffer,
        mark->flags & COPIED_FLAGS &
            ~gst_accel_get_obsolete_flags (processor->inputs, &OUTPUT (self)->stream));
  if (after_loss && after_loss->metas)
    mark = after_loss;
  else if (!mark->metas || position < mark->position ||
      (mark->delivered && position >= mark->position + mark->n_frames))
    return;
  mark->delivered = position >= mark->position;
  gst_accel_processor_copy_metas (processor, buffer, mark->metas,
      GST_CLOCK_DIFF (
          gst_accel_timeline_get_time (self->timeline, mark->position), GST_BUFFER_PTS (buffer)));
}

static void
set_timestamps (const GstAccelOutputQueue *self, GstBuffer *buffer, const Piece *piece)
{
  const GstAccelTimeline *timeline = self->timeline;
  GstClockTime time = GST_BUFFER_PTS (buffer) = get_time (self, piece->begin);

  if (is_signal_output (self)) {
    GST_BUFFER_DURATION (buffer) = get_time (self, piece->end) - time;
    GST_BUFFER_OFFSET (buffer) = self->start_offset + piece->begin;
    GST_BUFFER_OFFSET_END (buffer) = self->start_offset + piece->end;
    return;
  }

  gint64 end = get_position (self, piece->end) + OP_INFO (self)->fans_out;
  GstClockTime end_time = gst_accel_timeline_get_time (timeline, end);
  GST_BUFFER_DURATION (buffer) = end_time > time || (end_time == time && timeline->rate > 0)
      ? end_time - time
      : GST_CLOCK_TIME_NONE;
  GST_BUFFER_OFFSET (buffer) =
      gst_accel_timeline_get_offset (timeline, get_position (self, piece->begin));
  GST_BUFFER_OFFSET_END (buffer) = gst_accel_timeline_get_offset (timeline, end);
}

/* Takes over @buffer, which starts @first frames into the operation's last output. */
static void
add_piece (GstAccelOutputQueue *self, GstBuffer *buffer, const Piece *piece, gsize first)
{
  set_timestamps (self, buffer, piece);
  if (self->timeline->marks->len > 0)
    copy_metas (self, buffer, get_position (self, piece->begin));
  if (self->discont)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  if (piece->is_incomplete)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_CORRUPTED);
  self->discont = FALSE;
  if (OUTPUT (self)->write_metas)
    OUTPUT (self)->write_metas (
        self->processor->config.op, buffer, first, piece->end - piece->begin);
  gst_queue_array_push_tail (self->items, buffer);
}

void
gst_accel_output_queue_add_frames (GstAccelOutputQueue *self, GstBuffer *buffer, gsize n_frames)
{
  const AccelOpInfo *info = OP_INFO (self);
  gint64 first = self->index, end = MIN (first + (gint64) n_frames, self->limit);
  const GstAccelMark *mark =
      OUTPUT (self)->is_synthesis ? LAST (self->timeline->marks, GstAccelMark) : NULL;

  if (mark && mark->has_offsets && mark->position + mark->n_frames == self->timeline->position)
    end = MIN (end, (gint64) (mark->offset_end - self->start_offset));
  self->index += (gint64) n_frames;
  for (Piece piece = { .end = MAX (first, 0) }; piece.end < end;) {
    piece = (Piece){ piece.end, end, .is_dropped = !buffer };
    if (buffer && OUTPUT (self)->stream.media_type == GST_ACCEL_MEDIA_VIDEO)
      piece.end = piece.begin + 1;
    if (self->holes->len > 0)
      apply_holes (self, &piece);
    if (self->end != G_MAXINT64 && info->min_valid > 0)
      piece.is_incomplete |=
          split_piece (&piece, get_index (self, self->end - info->min_valid + 1), G_MAXINT64);
    apply_boundaries (self, &piece);

    gsize skip = piece.begin - first, count = piece.end - piece.begin;
    if (!piece.is_dropped) {
      add_piece (self,
          count == n_frames ? g_steal_pointer (&buffer)
                            : gst_buffer_copy_region (buffer, GST_BUFFER_COPY_MEMORY,
                                  skip * self->frame_size, count * self->frame_size),
          &piece, skip);
      continue;
    }

    GstClockTime time = get_time (self, piece.begin), end_time = get_time (self, piece.end);
    if (piece.is_silence && end_time > time)
      gst_queue_array_push_tail (self->items, gst_event_new_gap (time, end_time - time));
    self->discont = TRUE;
  }
  gst_clear_buffer (&buffer);
  if (self->timeline->marks->len > 1)
    gst_accel_timeline_prune (self->timeline, get_position (self, MAX (self->index, 0)));
}
