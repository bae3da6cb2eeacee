/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/framer/framer.h"

#include "accel/core/backend.h"

/* Positions count samples from the start of the stream. The history holds the samples from the
 * start of the next frame to the last one received, which is less than a frame. */
struct AccelFramer {
  AccelClient *client;
  AccelFramerDesc desc;
  guint planes;
  gsize step; /* bytes from one sample of a plane to the next */

  gint64 received, next;
  gint64 zeros_end; /* earlier samples are zero, and are not stored */
  AccelBuffer *history;
  gsize capacity; /* samples for each plane */
  gsize head; /* index of the oldest sample */
};

AccelFramer *
accel_framer_new (AccelClient *client, const AccelFramerDesc *desc, GError **error)
{
  g_return_val_if_fail (desc->hop > 0 && desc->lead < desc->size && desc->channels > 0, NULL);

  g_autoptr (AccelFramer) self = g_new0 (AccelFramer, 1);
  self->client = accel_client_ref (client);
  self->desc = *desc;
  self->planes = desc->planar ? desc->channels : 1;
  self->step = (gsize) desc->sample_bytes * (desc->channels / self->planes);
  /* The frames at a block boundary need up to 2 * size samples. With 3 * size, the copy back to
   * index 0 never overlaps. */
  self->capacity = 3 * desc->size;
  self->history = accel_buffer_new (client, self->capacity * self->step * self->planes, error);
  accel_framer_reset (self);
  return self->history ? g_steal_pointer (&self) : NULL;
}

void
accel_framer_free (AccelFramer *framer)
{
  g_clear_pointer (&framer->history, accel_buffer_unref);
  accel_client_unref (framer->client);
  g_free (framer);
}

void
accel_framer_reset (AccelFramer *framer)
{
  framer->received = framer->zeros_end = 0;
  framer->next = -(gint64) framer->desc.lead;
  framer->head = 0;
}

gsize
accel_framer_count (const AccelFramer *framer, gsize length)
{
  gint64 excess = framer->received + (gint64) length - framer->next - (gint64) framer->desc.size;

  return excess < 0 ? 0 : excess / framer->desc.hop + 1;
}

/* The position of the oldest sample that a frame still needs. */
static gint64
get_first_needed (const AccelFramer *self)
{
  return CLAMP (self->next, self->zeros_end, self->received);
}

static AccelSignal
get_history (const AccelFramer *self, gsize index, gsize length)
{
  return (AccelSignal){ accel_span_from (accel_buffer_span (self->history), index * self->step),
    length, self->desc.planar ? self->capacity : 1 };
}

/* Copies @length samples, from @offset in @from, to @index in the history. */
static gboolean
copy_to_history (AccelFramer *self, gsize index, const AccelSignal *from, gsize offset,
    gsize length, GError **error)
{
  for (gsize plane = 0; plane < self->planes && length > 0; plane++) {
    AccelSpan to = accel_span_slice (accel_buffer_span (self->history),
        (plane * self->capacity + index) * self->step, length * self->step);
    gsize source_offset = (plane * from->channel_stride + offset) * self->step;

    if (from->span.size == 0 ? !accel_zero (self->client, to, error)
                             : !accel_copy (self->client, to,
                                   accel_span_slice (from->span, source_offset, to.size), error))
      return FALSE;
  }
  return TRUE;
}

/* Passes @count frames of @signal, whose first sample is at @position, to @func. */
static gboolean
emit_frames (AccelFramer *self, AccelSignal signal, gint64 position, gsize count,
    AccelFramesFunc func, gpointer data, GError **error)
{
  AccelFrames frames = { signal, self->next - position, self->desc.hop, count };

  if (signal.span.size == 0)
    frames.signal.length = 0;
  self->next += (gint64) (count * self->desc.hop);
  return count == 0 || func (&frames, data, error);
}

/* Emits the frames that start in the history. */
static gboolean
push_boundary (AccelFramer *self, const AccelSignal *block, AccelFramesFunc func, gpointer data,
    GError **error)
{
  gint64 oldest = get_first_needed (self);
  gsize n_buffered = self->received - oldest, hop = self->desc.hop;
  gsize n_started = ACCEL_DIV_UP ((gsize) (self->received - self->next), hop);
  gsize n_required = self->next + (n_started - 1) * hop + self->desc.size - self->received;
  gsize n_copied = MIN (n_required, block->length);

  if (self->head + n_buffered + n_copied > self->capacity) {
    AccelSignal old = get_history (self, self->head, n_buffered);

    if (!copy_to_history (self, 0, &old, 0, n_buffered, error))
      return FALSE;
    self->head = 0;
  }
  if (!copy_to_history (self, self->head + n_buffered, block, 0, n_copied, error) ||
      !emit_frames (self, get_history (self, self->head, n_buffered + n_copied), oldest,
          accel_framer_count (self, n_copied), func, data, error))
    return FALSE;
  self->head += get_first_needed (self) - oldest;
  return TRUE;
}

gboolean
accel_framer_push (AccelFramer *framer, const AccelSignal *block, AccelFramesFunc func,
    gpointer data, GError **error)
{
  gint64 position = framer->received;

  if (get_first_needed (framer) < position && !push_boundary (framer, block, func, data, error))
    return FALSE;
  if (get_first_needed (framer) < position) {
    /* A frame that starts in the history is still incomplete, so the entire block was copied. */
    framer->received += (gint64) block->length;
    return TRUE;
  }

  if (!emit_frames (
          framer, *block, position, accel_framer_count (framer, block->length), func, data, error))
    return FALSE;
  framer->received += (gint64) block->length;
  framer->head = 0;
  return copy_to_history (framer, 0, block, get_first_needed (framer) - position,
      framer->received - get_first_needed (framer), error);
}

gsize
accel_framer_skip (AccelFramer *framer, gsize length)
{
  gsize count = accel_framer_count (framer, length);

  framer->next += (gint64) (count * framer->desc.hop);
  framer->zeros_end = framer->received += (gint64) length;
  framer->head = 0;
  return count;
}

gsize
accel_framer_count_tail (const AccelFramer *framer)
{
  gint64 size = (gint64) framer->desc.size, hop = (gint64) framer->desc.hop;
  gint64 lead = (gint64) framer->desc.lead;
  gint64 covered_end = framer->next == -lead ? framer->next : framer->next - hop + size;

  if (framer->received == 0 || framer->next >= framer->received ||
      covered_end >= framer->received + lead)
    return 0;
  return 1 + ACCEL_DIV_UP (MAX (framer->received + lead - framer->next - size, 0), hop);
}

gboolean
accel_framer_push_tail (
    AccelFramer *framer, gsize count, AccelFramesFunc func, gpointer data, GError **error)
{
  gint64 oldest = get_first_needed (framer);
  AccelSignal n_buffered = get_history (framer, framer->head, framer->received - oldest);
  gboolean ok = emit_frames (framer, n_buffered, oldest, count, func, data, error);

  framer->head += get_first_needed (framer) - oldest;
  return ok;
}
