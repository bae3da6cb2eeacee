/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/mixer/mixer.h"

#include <stdlib.h>

#include "accel/ops/convert/loader.h"
#include "accel/ops/mixer/params.h"

#define SAMPLE_SIZE (2 * sizeof (float))

extern const char accel_mixer_source[];

static const AccelDispatchDesc mix_kernel = { "mix_samples", accel_mixer_source,
  ACCEL_ISA_FUNCTIONS (accel_mixer_kernels, mix), .params_size = sizeof (MixParams), .n_inputs = 2,
  .n_outputs = 1, .granularity = MIX_TABLE_LENGTH, .cost = 0.15 };

typedef struct {
  AccelOp op;
  AccelMixerDesc desc;
  guint64 phase, phase_increment;
  AccelLoader loader;
  AccelDispatcher *mix;
  AccelSpan phasors; /* CPU only */
} AccelMixerOp;

/* The quotient and its remainder together have more significant bits than a double. */
guint64
accel_compute_phase_increment (double frequency, double rate)
{
  double high = rint (ldexp (frequency / rate, 32));
  double low = ldexp (fma (-high, rate, ldexp (frequency, 32)) / rate, 32);

  return ((guint64) llrint (high) << 32) + (guint64) llrint (low);
}

/* The recurrence loses about 10 of a double's bits over the table, which floats do not show. */
static void
fill_phasors (AccelMixerOp *self)
{
  double angle = (double) (gint64) self->phase_increment * (-2 * G_PI * 0x1p-64);
  double step_re = cos (angle), step_im = sin (angle), re = 1, im = 0;
  float *table = (float *) self->phasors.host;

  for (gsize i = 0; table && i < MIX_TABLE_LENGTH; i++) {
    double next_re = re * step_re - im * step_im;

    table[2 * i] = (float) re;
    table[2 * i + 1] = (float) im;
    im = re * step_im + im * step_re;
    re = next_re;
  }
}

static gboolean
accel_mixer_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelMixerOp *self = (AccelMixerOp *) op;
  const AccelMixerDesc *desc = &self->desc;

  if (accel_client_is_cpu (op->client)) {
    self->phasors = accel_host_span (
        accel_host_alloc (MIX_TABLE_LENGTH * SAMPLE_SIZE, error), MIX_TABLE_LENGTH * SAMPLE_SIZE);
    if (!self->phasors.host)
      return FALSE;
    fill_phasors (self);
  }
  self->mix = accel_dispatcher_new (op->client, &mix_kernel, NULL, error);
  return self->mix &&
      accel_loader_init (
          &self->loader, op->client, desc->format, desc->channels, desc->sample_stride, 2, error);
}

static void
accel_mixer_op_finalize (AccelOp *op)
{
  AccelMixerOp *self = (AccelMixerOp *) op;

  accel_loader_clear (&self->loader);
  g_clear_pointer (&self->mix, accel_dispatcher_free);
  free (self->phasors.host);
}

static void
accel_mixer_op_skip (AccelOp *op, gsize n_frames)
{
  AccelMixerOp *self = (AccelMixerOp *) op;

  self->phase += n_frames * self->phase_increment;
}

static gssize
accel_mixer_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelMixerOp *self = (AccelMixerOp *) op;
  const AccelMixerDesc *desc = &self->desc;
  g_auto (AccelBinding) source = { 0 }, rows = { 0 };
  AccelSignal signal = accel_chunk_get_signal (input);
  gsize count = input->n_frames;
  gboolean is_real = accel_format_info (desc->format)->parts == 1;
  gboolean needs_kernel =
      !input->missing && (is_real || self->phase != 0 || self->phase_increment != 0);
  /* The kernel reads one contiguous row of CF32 directly. Other layouts are converted first. */
  gboolean reads_input = needs_kernel && desc->format == ACCEL_FORMAT_CF32 && desc->channels == 1 &&
      desc->sample_stride == 1 && count * SAMPLE_SIZE <= signal.span.size &&
      signal.span.offset % SAMPLE_SIZE == 0;
  MixParams params = { self->phase, self->phase_increment, count, output->channel_stride, is_real,
    !reads_input };

  if (!accel_bind (op->client, output->planes[0], ACCEL_ACCESS_WRITE, &rows, error) ||
      !(reads_input ? accel_bind (op->client, signal.span, ACCEL_ACCESS_READ, &source, error)
                    : accel_loader_run (
                          &self->loader, &signal, 0, count, rows.span, params.pitch, error)))
    return -1;
  if (needs_kernel &&
      !accel_dispatcher_run (self->mix, &params,
          (AccelSpan[]){ self->phasors, source.span, rows.span },
          &(AccelGrid){ count, desc->channels }, error))
    return -1;
  accel_mixer_op_skip (op, count);
  return (gssize) count;
}

static void
accel_mixer_op_reset (AccelOp *op, guint64 position)
{
  AccelMixerOp *self = (AccelMixerOp *) op;

  self->phase = position * self->phase_increment;
}

static guint
accel_mixer_op_get_oscillators (const AccelOp *op, AccelOscillator *oscillators)
{
  const AccelMixerOp *self = (const AccelMixerOp *) op;

  if (oscillators)
    *oscillators = (AccelOscillator){ self->phase, self->phase_increment };
  return 1;
}

static void
accel_mixer_op_set_oscillators (AccelOp *op, const AccelOscillator *oscillators)
{
  AccelMixerOp *self = (AccelMixerOp *) op;

  self->phase = oscillators->phase;
  if (self->phase_increment != oscillators->phase_increment) {
    self->phase_increment = oscillators->phase_increment;
    fill_phasors (self);
  }
}

AccelOp *
accel_mixer_op_new (const AccelMixerDesc *desc, GError **error)
{
  static const AccelOpClass klass = { "mixer", accel_mixer_op_prepare, accel_mixer_op_finalize,
    .process = accel_mixer_op_process, .skip = accel_mixer_op_skip, .reset = accel_mixer_op_reset,
    .update = accel_op_update_frequencies, .get_oscillators = accel_mixer_op_get_oscillators,
    .set_oscillators = accel_mixer_op_set_oscillators };

  if (desc->frequency != 0 && !(fabs (desc->frequency) <= desc->rate / 2)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid frequency=%.10g: it is an offset from the center frequency, and must be within "
        "half the sample rate, %.10g Hz, of 0",
        desc->frequency, desc->rate / 2);
    return NULL;
  }

  AccelMixerOp *self = accel_op_new (&klass, sizeof *self);
  self->desc = *desc;
  if (desc->frequency != 0)
    self->phase_increment = accel_compute_phase_increment (desc->frequency, desc->rate);
  accel_op_set_info (
      &self->op, &(AccelOpInfo){ ACCEL_FORMAT_CF32, desc->channels, desc->channels / 16.0 });
  return &self->op;
}
