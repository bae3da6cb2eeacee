/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/fir/convolver.h"

static const AccelDispatchDesc multiply_kernel = { "multiply_spectra", accel_fir_source,
  ACCEL_ISA_FUNCTIONS (accel_fir_kernels, multiply_spectra), .params_size = sizeof (MultiplyParams),
  .n_inputs = 2, .n_outputs = 1, .granularity = 1024, .cost = 0.2 };

/* Computes the spectra of the partitions, which include the inverse transform's scale. */
static gboolean
transform_taps (AccelConvolver *self, AccelClient *client, const AccelFirDesc *desc,
    AccelFftDesc fft, GError **error)
{
  const AccelFirSegment *segment = &self->segment;
  gsize components = accel_format_info (fft.format)->parts,
        tap_components = desc->complex_taps ? 2 : 1;
  gsize rows = (gsize) segment->partitions * desc->sets,
        n_floats = rows * segment->size * components;
  g_autofree float *padded = accel_try_alloc (n_floats, sizeof (float), error);

  if (!padded)
    return FALSE;
  for (gsize row = 0; row < rows; row++) {
    gsize first = segment->offset + row / desc->sets * segment->length;
    const float *taps = desc->taps + (row % desc->sets * desc->length + first) * tap_components;

    for (gsize i = 0; i < MIN (segment->length, desc->length - first) * tap_components; i++)
      padded[row * segment->size * components + i * components / tap_components] =
          taps[i] / (float) segment->size;
  }

  fft.channels = 1;
  g_autoptr (AccelFft) plan = accel_fft_new (client, &fft, error);
  self->responses =
      plan ? accel_buffer_new (client, rows * accel_fft_get_item_size (plan), error) : NULL;
  return self->responses &&
      accel_fft_run (plan,
          &(AccelFrames){
              { accel_host_span (padded, n_floats * sizeof (float)), n_floats / components, 1 }, 0,
              segment->size, rows },
          accel_buffer_span (self->responses), error);
}

gboolean
accel_convolver_init (AccelConvolver *self, AccelClient *client, const AccelFirDesc *desc,
    const AccelFirSegment *segment, guint components, gsize slice_length, GError **error)
{
  FirRouting routing = accel_fir_get_routing (desc);
  guint bins = components == 1 ? segment->size / 2 + 1 : segment->size, channels = routing.channels;
  gsize frames = MAX (slice_length / segment->size, 1), row_size = 2 * sizeof (float) * bins;
  AccelFftDesc forward = { segment->size, .one_sided = components == 1,
    .format = components == 1 ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_CF32, .channels = desc->channels,
    .norm = ACCEL_FFT_NORM_NONE };
  AccelFftDesc inverse = { segment->size, ACCEL_FFT_INVERSE, components == 1,
    .format = ACCEL_FORMAT_CF32, .channels = channels, .norm = ACCEL_FFT_NORM_NONE };

  *self = (AccelConvolver){ *segment,
    { bins, segment->partitions, segment->partitions - 1 + frames, .routing = routing },
    .max_frames = frames };
  self->forward = accel_fft_new (client, &forward, error);
  self->inverse = self->forward ? accel_fft_new (client, &inverse, error) : NULL;
  self->spectra = self->inverse
      ? accel_buffer_new (client, row_size * self->params.slots * desc->channels, error)
      : NULL;
  if (!self->spectra)
    return FALSE;
  /* If no spectrum is used twice, multiplying in place saves cache. */
  self->products = segment->partitions == 1 && channels == desc->channels && routing.terms == 1
      ? accel_buffer_ref (self->spectra)
      : accel_buffer_new (client, row_size * frames * channels, error);
  self->frames = self->products
      ? accel_buffer_new (client, frames * accel_fft_get_item_size (self->inverse), error)
      : NULL;
  self->multiply =
      self->frames ? accel_dispatcher_new (client, &multiply_kernel, NULL, error) : NULL;
  return self->multiply && transform_taps (self, client, desc, forward, error);
}

void
accel_convolver_clear (AccelConvolver *self)
{
  g_clear_pointer (&self->forward, accel_fft_free);
  g_clear_pointer (&self->inverse, accel_fft_free);
  g_clear_pointer (&self->multiply, accel_dispatcher_free);
  g_clear_pointer (&self->responses, accel_buffer_unref);
  g_clear_pointer (&self->spectra, accel_buffer_unref);
  g_clear_pointer (&self->products, accel_buffer_unref);
  g_clear_pointer (&self->frames, accel_buffer_unref);
}

gboolean
accel_convolver_reset (AccelConvolver *self, AccelClient *client, GError **error)
{
  self->params.first_slot = 0;
  return self->params.partitions == 1 ||
      accel_zero (client, accel_buffer_span (self->spectra), error);
}

gboolean
accel_convolver_run (AccelConvolver *self, AccelFrames *frames, GError **error)
{
  MultiplyParams params = self->params;
  AccelSpan spectra = accel_buffer_span (self->spectra),
            products = accel_buffer_span (self->products);

  params.frames = frames->count =
      MIN (MIN (frames->count, self->max_frames), params.slots - params.first_slot);
  if (params.partitions > 1)
    self->params.first_slot = (params.first_slot + params.frames) % params.slots;

  gsize channels = params.routing.channels, rows = params.frames * channels;
  return accel_fft_run (self->forward, frames,
             accel_span_from (spectra, params.first_slot * accel_fft_get_item_size (self->forward)),
             error) &&
      accel_dispatcher_run (self->multiply, &params,
          (AccelSpan[]){ spectra, accel_buffer_span (self->responses), products },
          &(AccelGrid){ params.bins, rows,
              (double) (params.bins * rows) * params.partitions * params.routing.terms },
          error) &&
      accel_fft_run (self->inverse,
          &(AccelFrames){ { products, (rows - channels + 1) * params.bins, params.bins }, 0,
              channels * params.bins, params.frames },
          accel_buffer_span (self->frames), error);
}
