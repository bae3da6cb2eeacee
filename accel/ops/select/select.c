/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/select/select.h"

#include <string.h>

#include "accel/core/dispatch.h"
#include "accel/ops/select/params.h"

struct AccelSelector {
  AccelClient *client;
  AccelDispatcher *dispatcher;
  AccelBuffer *indices;
  guint32 n_channels, max_index, element_size;
};

INLINE void
copy_elements (const AccelDispatchArgs *args, gsize begin, gsize end, gsize size)
{
  const SelectParams params = *(const SelectParams *) args->params;
  const guint32 *indices = args->inputs[0];
  const guint8 *input = args->inputs[1];
  guint8 *output = args->outputs[0];
  gsize frame = begin / params.n_channels, channel = begin % params.n_channels;

  for (gsize i = begin; i < end; i++) {
    memcpy (output + i * size,
        input + frame * params.frame_stride + indices[channel] * params.channel_stride, size);
    if (++channel == params.n_channels) {
      channel = 0;
      frame++;
    }
  }
}

/* A constant size makes each copy one load and one store. */
static void
select_channels (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  gsize size = ((const SelectParams *) args->params)->element_size;

  if (size == 2)
    copy_elements (args, begin, end, 2);
  else if (size == 4)
    copy_elements (args, begin, end, 4);
  else if (size == 8)
    copy_elements (args, begin, end, 8);
  else
    copy_elements (args, begin, end, size);
}

extern const char accel_select_source[];

static const AccelDispatchDesc select_kernel = { "select_channels", accel_select_source,
  .cpu_generic = select_channels, .params_size = sizeof (SelectParams), .n_inputs = 2,
  .n_outputs = 1, .cost = 0.1 /* per byte */ };

AccelSelector *
accel_selector_new (AccelClient *client, const guint32 *indices, guint n_indices,
    gsize element_size, GError **error)
{
  g_return_val_if_fail (n_indices > 0 && element_size > 0 && element_size <= G_MAXUINT32, NULL);

  g_autoptr (AccelSelector) self = g_new (AccelSelector, 1);
  *self = (AccelSelector){ client, .n_channels = n_indices, .element_size = element_size };
  for (guint i = 0; i < n_indices; i++)
    self->max_index = MAX (self->max_index, indices[i]);
  self->indices = accel_buffer_new_with (client, indices, n_indices * sizeof *indices, error);
  if (self->indices)
    self->dispatcher = accel_dispatcher_new (client, &select_kernel, NULL, error);
  return self->dispatcher ? g_steal_pointer (&self) : NULL;
}

void
accel_selector_free (AccelSelector *self)
{
  g_clear_pointer (&self->dispatcher, accel_dispatcher_free);
  g_clear_pointer (&self->indices, accel_buffer_unref);
  g_free (self);
}

gboolean
accel_selector_run (AccelSelector *self, AccelSpan input, gsize frame_stride, gsize channel_stride,
    gsize n_frames, AccelSpan output, GError **error)
{
  gsize n_elements = n_frames * self->n_channels, output_size = n_elements * self->element_size;
  gsize input_size =
      (n_frames - 1) * frame_stride + self->max_index * channel_stride + self->element_size;
  g_auto (AccelBinding) from = { 0 }, to = { 0 };

  if (n_frames == 0)
    return TRUE;
  if (input_size > input.size || output_size > MIN (output.size, G_MAXUINT32))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid n_frames=%zu: it needs %zu of the input's %zu bytes, and %zu of the output's %zu, "
        "which must be under 4 GiB",
        n_frames, input_size, input.size, output_size, output.size);
  if (!accel_bind (
          self->client, accel_span_slice (input, 0, input_size), ACCEL_ACCESS_READ, &from, error) ||
      !accel_bind (
          self->client, accel_span_slice (output, 0, output_size), ACCEL_ACCESS_WRITE, &to, error))
    return FALSE;

  gsize offsets = from.span.offset | to.span.offset | frame_stride | channel_stride;
  guint32 word_size = (offsets | self->element_size) % 4 == 0 ? 4 : 1;
  SelectParams params = { frame_stride, channel_stride, self->n_channels, self->element_size,
    word_size, output_size / word_size };
  return accel_dispatcher_run (self->dispatcher, &params,
      (AccelSpan[]){ accel_buffer_span (self->indices), from.span, to.span },
      &(AccelGrid){ n_elements, 1, (double) output_size, params.n_words }, error);
}
