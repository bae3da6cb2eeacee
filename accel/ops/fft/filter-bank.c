/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/fft/filter-bank.h"

#include "accel/core/chain.h"
#include "accel/design/sinc.h"
#include "accel/ops/convert/loader.h"
#include "accel/ops/fft/cpu.h"
#include "accel/ops/fft/polyphase-sum.h"

struct AccelFilterBank {
  AccelLoader loader;
  AccelDispatcher *polyphase_sum;
  PolyphaseSumParams params; /* with the circular shift of the next frame */
  AccelBuffer *weights, *rows, *sums;
  gsize slice_length; /* samples per channel and run, in addition to one frame */
};

extern const char accel_polyphase_sum_source[];

static const AccelDispatchDesc polyphase_sum_kernel = {
  .name = "polyphase_sum",
  .source = accel_polyphase_sum_source,
  .cpu = ACCEL_ISA_FUNCTIONS (accel_fft_pointwise_kernels, polyphase_sum),
  .params_size = sizeof (PolyphaseSumParams),
  .n_inputs = 2,
  .n_outputs = 1,
  .granularity = 1024,
  .cost = 0.02, /* per tap */
};

double *
accel_filter_bank_make_weights (const AccelFftDesc *desc, GError **error)
{
  gsize length = (gsize) desc->size * desc->taps_per_bin;
  double *weights = accel_window_make (desc->window, length, error);

  for (gsize i = 0; weights && i < length; i++)
    weights[i] *= accel_sinc (((double) i - (double) length / 2) / desc->size);
  return weights;
}

AccelFilterBank *
accel_filter_bank_new (
    AccelClient *client, const AccelFftDesc *desc, const double *weights, GError **error)
{
  g_autoptr (AccelFilterBank) self = g_new0 (AccelFilterBank, 1);
  guint components = accel_format_info (desc->format)->parts, channels = MAX (desc->channels, 1);
  gsize length = (gsize) desc->size * desc->taps_per_bin;
  gsize sample_size = sizeof (float) * components * channels;
  g_autofree float *table = accel_try_alloc (length * components, sizeof (float), error);

  if (!table)
    return NULL;

  for (gsize i = 0; i < length * components; i++)
    table[i] = (float) weights[i / components];
  /* Each slice reloads the overlap of its frames, so it is at least one frame long. */
  self->slice_length = MAX (accel_chain_get_slice_size (client) / sample_size, length);
  self->params = (PolyphaseSumParams){ components, desc->size, desc->taps_per_bin,
    .channels = channels, .pitch = length + self->slice_length };
  if (!(self->weights =
              accel_buffer_new_with (client, table, length * components * sizeof (float), error)) ||
      !(self->rows = accel_buffer_new (client, self->params.pitch * sample_size, error)) ||
      !(self->sums = accel_buffer_new (client, self->slice_length * sample_size, error)) ||
      !accel_loader_init (
          &self->loader, client, desc->format, channels, desc->sample_stride, components, error))
    return NULL;
  self->polyphase_sum = accel_dispatcher_new (client, &polyphase_sum_kernel, NULL, error);
  return self->polyphase_sum ? g_steal_pointer (&self) : NULL;
}

void
accel_filter_bank_free (AccelFilterBank *self)
{
  accel_loader_clear (&self->loader);
  g_clear_pointer (&self->polyphase_sum, accel_dispatcher_free);
  g_clear_pointer (&self->weights, accel_buffer_unref);
  g_clear_pointer (&self->rows, accel_buffer_unref);
  g_clear_pointer (&self->sums, accel_buffer_unref);
  g_free (self);
}

void
accel_filter_bank_set_position (AccelFilterBank *self, guint64 position)
{
  self->params.circular_shift = position % self->params.size;
}

gboolean
accel_filter_bank_run (
    AccelFilterBank *self, const AccelFrames *frames, AccelFrames *sums, GError **error)
{
  PolyphaseSumParams params = self->params;
  AccelSpan spans[] = { accel_buffer_span (self->rows), accel_buffer_span (self->weights),
    accel_buffer_span (self->sums) };

  params.frames = CLAMP (self->slice_length / MAX (frames->hop, params.size), 1, frames->count);
  params.hop = params.frames > 1 ? frames->hop : 0;
  accel_filter_bank_set_position (self, params.circular_shift + params.frames * frames->hop);

  gsize hop = (gsize) params.size * params.channels;
  gsize columns = (gsize) params.frames * params.size * params.components;
  *sums = (AccelFrames){ { spans[2], (params.frames - 1) * hop + params.size, params.size }, 0, hop,
    params.frames };
  return accel_loader_run (&self->loader, &frames->signal, frames->start,
             (gsize) (params.frames - 1) * params.hop + (gsize) params.size * params.taps, spans[0],
             params.pitch, error) &&
      accel_dispatcher_run (self->polyphase_sum, &params, spans,
          &(AccelGrid){
              columns, params.channels, .work = (double) columns * params.channels * params.taps },
          error);
}
