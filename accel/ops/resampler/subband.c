/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stage that filters and resamples by overlap-save: a forward FFT of each input block, and for
 * each output channel an inverse FFT of another size, from the bins around its frequency. */
#include "accel/core/chain.h"
#include "accel/ops/convert/convert.h"
#include "accel/ops/fft/band.h"
#include "accel/ops/framer/framer.h"
#include "accel/ops/resampler/tuner.h"

#define BIN_SIZE (2 * sizeof (float))
/* The response is computed from taps at this multiple of the cutoff, if that is below the rate. */
#define DESIGN_OVERSAMPLING 16

extern const char accel_subband_source[];

static const AccelDispatchDesc extract_kernel = { "extract_bins", accel_subband_source,
  ACCEL_ISA_FUNCTIONS (accel_subband_kernels, extract_bins), .params_size = sizeof (ExtractParams),
  .n_inputs = 3, .n_outputs = 1, .granularity = 1024, .cost = 0.25 };

static const AccelDispatchDesc rotate_kernel = { "rotate_outputs", accel_subband_source,
  ACCEL_ISA_FUNCTIONS (accel_subband_kernels, rotate_outputs), .params_size = sizeof (RotateParams),
  .n_inputs = 2, .n_outputs = 1, .granularity = ACCEL_MAX_LANES, .cost = 0.5 };

typedef struct {
  AccelOp op;
  AccelResamplerStage stage;
  AccelFftDesc input; /* the forward transform */
  ExtractParams sizes;
  gsize hop; /* output frames per block */
  AccelTuner tuner; /* unused without frequencies */

  AccelFramer *framer;
  AccelFft *forward, *inverse;
  AccelDispatcher *extract, *rotate; /* NULL if the inverse transform does their work */
  AccelConvert *interleave; /* instead of rotate */
  AccelBuffer *response, *spectra, *bins, *rows;
  gsize max_blocks, max_channels; /* in one pass through those buffers */

  AccelSpan output; /* during a process: the remainder of the output, and its first index */
  gint64 index;
} AccelSubbandOp;

/* The spectrum of symmetric @taps at @angle radians per tap, by Clenshaw's recurrence. */
static double
evaluate_response (const double *taps, gsize half_length, double angle)
{
  double cosine = cos (angle), sum = 0, previous = 0;

  for (gsize i = 0; i < half_length; i++) {
    double next = 2 * (taps[i] + cosine * sum) - previous;

    previous = sum;
    sum = next;
  }
  return taps[half_length] + cosine * sum - previous;
}

/* The response includes the transforms' scale, and advances the output by the part of a block that
 * precedes its first valid sample. */
static float *
make_response (const AccelSubbandOp *self, GError **error)
{
  const AccelResamplerStage *stage = &self->stage;
  AccelLowPass spec = stage->low_pass;
  double half_length = (double) stage->half_length, size = self->sizes.input_size;
  double n_taps = MIN (half_length, ceil (half_length * DESIGN_OVERSAMPLING * spec.cutoff));
  double spacing = half_length / n_taps;
  gsize n_bins = self->sizes.output_bins, output_size = self->sizes.output_size;
  gint64 remainder = 0;

  accel_resampler_stage_get_position (stage, 0, &remainder);
  spec.cutoff *= spacing;
  spec.transition *= spacing;

  g_autofree double *taps = accel_low_pass_make (&spec, (gsize) n_taps, error);
  float *response = taps ? accel_try_alloc (n_bins + ACCEL_MAX_LANES, BIN_SIZE, error) : NULL;
  for (gsize bin = 0; response && bin < get_first_zero_bin (self->sizes); bin++) {
    double angle = 2 * G_PI * (double) bin / size;
    double gain = evaluate_response (taps, (gsize) n_taps, angle * spacing) / size;
    double advance = angle * (half_length + (double) remainder / (double) stage->rate_n);

    response[2 * bin] = (float) (gain * cos (advance));
    response[2 * bin + 1] = (float) (gain * sin (advance));
    if (bin > 0 && n_bins == output_size) {
      response[2 * (n_bins - bin)] = response[2 * bin];
      response[2 * (n_bins - bin) + 1] = -response[2 * bin + 1];
    }
  }
  return response;
}

/* The CPU kernels read up to a vector past the last row. */
static gboolean
reserve_blocks (AccelSubbandOp *self, gsize n_blocks, GError **error)
{
  AccelClient *client = self->op.client;
  gsize n_rows = n_blocks * self->max_channels, padding = ACCEL_MAX_LANES * BIN_SIZE;

  return accel_chain_reserve (&self->spectra, client,
             n_blocks * accel_fft_get_item_size (self->forward) + padding, error) &&
      (!self->extract ||
          (accel_chain_reserve (
               &self->bins, client, n_rows * self->sizes.output_bins * BIN_SIZE, error) &&
              accel_chain_reserve (&self->rows, client,
                  n_rows * accel_fft_get_item_size (self->inverse) + padding, error)));
}

/* Plans the passes from the spectra to the output. */
static gboolean
prepare_synthesis (AccelSubbandOp *self, const float *response, GError **error)
{
  const ExtractParams *sizes = &self->sizes;
  AccelClient *client = self->op.client;
  gsize channels = self->op.info.channels, row_size = sizes->output_bins * BIN_SIZE;
  gsize max_rows = MAX (accel_chain_get_slice_size (client) / row_size, 1);
  AccelFftDesc inverse = { sizes->output_size, ACCEL_FFT_INVERSE,
    self->op.info.format == ACCEL_FORMAT_F32, .format = ACCEL_FORMAT_CF32,
    .norm = ACCEL_FFT_NORM_NONE };

  /* A GPU is limited by its memory traffic, which this halves. */
  if (!accel_client_is_cpu (client) && channels == 1 && !inverse.one_sided) {
    self->inverse = accel_fft_new_band (
        client, inverse.size, &(AccelFftBand){ sizes->input_size, self->hop, response }, error);
    return self->inverse != NULL;
  }
  self->max_channels = MIN (ACCEL_ROUND_UP (max_rows, ACCEL_MAX_LANES), channels);
  self->max_blocks = CLAMP (max_rows / channels, 1, self->max_blocks);
  if (sizes->is_tuned)
    self->rotate = accel_dispatcher_new (client, &rotate_kernel, NULL, error);
  else
    self->interleave = accel_convert_new (
        client, &(AccelConvertDesc){ ACCEL_FORMAT_F32, ACCEL_FORMAT_F32 }, error);
  self->extract = self->rotate || self->interleave
      ? accel_dispatcher_new (client, &extract_kernel, NULL, error)
      : NULL;
  self->inverse = self->extract ? accel_fft_new (client, &inverse, error) : NULL;
  self->response = self->inverse
      ? accel_buffer_new_with (client, response, row_size + ACCEL_MAX_LANES * BIN_SIZE, error)
      : NULL;
  return self->response != NULL;
}

static gboolean
accel_subband_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelSubbandOp *self = (AccelSubbandOp *) op;
  const AccelResamplerStage *stage = &self->stage;
  const AccelFftDesc *input = &self->input;
  gint64 remainder = 0;
  AccelFramerDesc framer = { input->size, stage->hop * stage->rate_d,
    stage->half_length - accel_resampler_stage_get_position (stage, 0, &remainder),
    accel_format_info (input->format)->bytes, input->channels,
    input->sample_stride < input->channels };
  g_autofree float *response = make_response (self, error);

  self->framer = response ? accel_framer_new (op->client, &framer, error) : NULL;
  self->forward = self->framer ? accel_fft_new (op->client, input, error) : NULL;
  if (!self->forward)
    return FALSE;

  gsize slice_size = accel_chain_get_slice_size (op->client);
  self->max_blocks = MAX (slice_size / accel_fft_get_item_size (self->forward), 1);
  return prepare_synthesis (self, response, error) &&
      reserve_blocks (self,
          ACCEL_DIV_UP (self->max_blocks, ACCEL_DIV_UP (slice_size, ACCEL_CHAIN_INITIAL_SIZE)),
          error);
}

static void
accel_subband_op_finalize (AccelOp *op)
{
  AccelSubbandOp *self = (AccelSubbandOp *) op;

  accel_tuner_clear (&self->tuner);
  g_clear_pointer (&self->framer, accel_framer_free);
  g_clear_pointer (&self->forward, accel_fft_free);
  g_clear_pointer (&self->inverse, accel_fft_free);
  g_clear_pointer (&self->extract, accel_dispatcher_free);
  g_clear_pointer (&self->rotate, accel_dispatcher_free);
  g_clear_pointer (&self->interleave, accel_convert_free);
  g_clear_pointer (&self->response, accel_buffer_unref);
  g_clear_pointer (&self->spectra, accel_buffer_unref);
  g_clear_pointer (&self->bins, accel_buffer_unref);
  g_clear_pointer (&self->rows, accel_buffer_unref);
}

static gsize
accel_subband_op_count (const AccelOp *op, gsize n_frames)
{
  const AccelSubbandOp *self = (const AccelSubbandOp *) op;

  return accel_framer_count (self->framer, n_frames) * self->hop;
}

/* Writes the valid samples of the rows that @params describes to @output. */
static gboolean
store_rows (const AccelSubbandOp *self, const RotateParams *params, gsize n_blocks,
    AccelSpan tunings, AccelSpan output, GError **error)
{
  AccelSpan rows = accel_buffer_span (self->rows);
  gsize frame_size = accel_op_get_frame_size (&self->op), channels = params->channels;
  gsize sample_size = frame_size / params->total_channels, row_size = params->size * sample_size;

  if (self->rotate)
    return accel_dispatcher_run (self->rotate, params, (AccelSpan[]){ rows, tunings, output },
        &(AccelGrid){ channels, n_blocks, (double) (channels * n_blocks * self->hop),
            channels * ACCEL_DIV_UP (self->hop, ROTATE_RUN_LENGTH) },
        error);
  return accel_convert_run (self->interleave,
      (gsize[]){ 1, n_blocks, self->hop, channels, sample_size / sizeof (float) },
      &(AccelView){ rows, { 0, channels * row_size, sample_size, row_size, sizeof (float) } },
      &(AccelView){ accel_span_from (output, params->first_channel * sample_size),
          { 0, self->hop * frame_size, frame_size, sample_size, sizeof (float) } },
      error);
}

/* Computes outputs @begin to @end - 1 of the blocks whose spectra are stored. */
static gboolean
synthesize_outputs (
    const AccelSubbandOp *self, gsize begin, gsize end, AccelSpan tunings, GError **error)
{
  gsize first_block = begin / self->hop, n_blocks = ACCEL_DIV_UP (end, self->hop) - first_block;
  gsize start = first_block * self->hop, channels = self->op.info.channels;
  AccelSpan spectra = accel_span_from (
      accel_buffer_span (self->spectra), first_block * accel_fft_get_item_size (self->forward));
  ExtractParams params = self->sizes;

  if (!self->extract)
    return accel_fft_run (self->inverse,
        &(AccelFrames){
            { spectra, n_blocks * params.input_size, 1 }, 0, params.input_size, n_blocks },
        self->output, error);

  AccelSpan bins = accel_buffer_span (self->bins);
  for (; params.first_channel < channels; params.first_channel += params.channels) {
    params.channels = MIN (self->max_channels, channels - params.first_channel);

    gsize n_rows = n_blocks * params.channels;
    if (!accel_dispatcher_run (self->extract, &params,
            (AccelSpan[]){ spectra, accel_buffer_span (self->response), tunings, bins },
            &(AccelGrid){ params.output_bins, n_rows }, error) ||
        !accel_fft_run (self->inverse,
            &(AccelFrames){
                { bins, n_rows * params.output_bins, 1 }, 0, params.output_bins, n_rows },
            accel_buffer_span (self->rows), error) ||
        !store_rows (self,
            &(RotateParams){ self->index / self->hop + first_block, params.output_size, self->hop,
                begin - start, end - start, params.first_channel, params.channels, channels },
            n_blocks, tunings,
            accel_span_from (self->output, start * accel_op_get_frame_size (&self->op)), error))
      return FALSE;
  }
  return TRUE;
}

/* A block in which the tuning changes is synthesized once for each tuning. */
static gboolean
process_blocks (const AccelFrames *frames, gpointer data, GError **error)
{
  AccelSubbandOp *self = data;
  AccelFrames batch = *frames;

  for (gsize n_done = 0; n_done < frames->count; n_done += batch.count) {
    batch.start = frames->start + (gint64) (n_done * frames->hop);
    batch.count = MIN (self->max_blocks, frames->count - n_done);
    if (!reserve_blocks (self, batch.count, error) ||
        !accel_fft_run (self->forward, &batch, accel_buffer_span (self->spectra), error))
      return FALSE;

    gint64 last = self->index + (gint64) (batch.count * self->hop);
    for (gint64 begin = self->index, end = last; begin < last; begin = end, end = last) {
      AccelBuffer *tunings = self->rotate
          ? accel_tuner_get_table (&self->tuner, self->op.client, begin, &end, error)
          : self->spectra; /* a placeholder that no kernel reads */

      if (!tunings ||
          !synthesize_outputs (
              self, begin - self->index, end - self->index, accel_buffer_span (tunings), error))
        return FALSE;
    }
    self->output =
        accel_span_from (self->output, (last - self->index) * accel_op_get_frame_size (&self->op));
    self->index = last;
  }
  return TRUE;
}

static gssize
accel_subband_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelSubbandOp *self = (AccelSubbandOp *) op;
  g_auto (AccelBinding) in = { 0 }, out = { 0 };

  if (!accel_bind (op->client, input->planes[0], ACCEL_ACCESS_READ, &in, error) ||
      !accel_bind (op->client, output->planes[0], ACCEL_ACCESS_WRITE, &out, error))
    return -1;
  self->output = out.span;
  self->index = op->n_output;
  return accel_framer_push (self->framer,
             &(AccelSignal){ in.span, input->n_frames, input->channel_stride }, process_blocks,
             self, error)
      ? self->index - op->n_output
      : -1;
}

static void
accel_subband_op_skip (AccelOp *op, gsize n_frames)
{
  accel_framer_skip (((AccelSubbandOp *) op)->framer, n_frames);
}

static void
accel_subband_op_reset (AccelOp *op, guint64 position)
{
  AccelSubbandOp *self = (AccelSubbandOp *) op;

  accel_framer_reset (self->framer);
  accel_tuner_reset (&self->tuner, position);
}

static gboolean
accel_subband_op_can_update (const AccelOp *op, const AccelOp *target)
{
  const AccelSubbandOp *a = (const AccelSubbandOp *) op, *b = (const AccelSubbandOp *) target;

  return accel_resampler_stage_is_equal (&a->stage, &b->stage) &&
      a->tuner.n_channels == b->tuner.n_channels;
}

static guint
accel_subband_op_get_oscillators (const AccelOp *op, AccelOscillator *oscillators)
{
  return accel_tuner_get_oscillators (
      &((const AccelSubbandOp *) op)->tuner, op->n_input, oscillators);
}

static void
accel_subband_op_set_oscillators (AccelOp *op, const AccelOscillator *oscillators)
{
  accel_tuner_set_oscillators (&((AccelSubbandOp *) op)->tuner, op->n_input, oscillators);
}

AccelOp *
accel_subband_op_new (const AccelResamplerDesc *desc, const AccelResamplerStage *stage)
{
  static const AccelOpClass klass = { "subband", accel_subband_op_prepare,
    accel_subband_op_finalize, accel_subband_op_count, accel_subband_op_process,
    .skip = accel_subband_op_skip, .reset = accel_subband_op_reset,
    .update = accel_op_update_frequencies, .can_update = accel_subband_op_can_update,
    .get_oscillators = accel_subband_op_get_oscillators,
    .set_oscillators = accel_subband_op_set_oscillators };
  AccelSubbandOp *self = accel_op_new (&klass, sizeof *self);
  gboolean is_tuned = desc->n_frequencies > 0,
           is_real = accel_format_info (desc->format)->parts == 1;
  gboolean has_real_output = is_real && !is_tuned;
  guint32 input_size = stage->scale * stage->rate_d, output_size = stage->scale * stage->rate_n;

  self->stage = *stage;
  self->input = (AccelFftDesc){ input_size, .one_sided = is_real, .format = desc->format,
    .channels = desc->channels, .sample_stride = desc->sample_stride, .norm = ACCEL_FFT_NORM_NONE };
  self->sizes = (ExtractParams){ input_size, output_size, is_real ? input_size / 2 + 1 : input_size,
    has_real_output ? output_size / 2 + 1 : output_size, desc->channels, .is_tuned = is_tuned };
  self->hop = stage->hop * stage->rate_n;
  accel_tuner_init (&self->tuner, &self->stage, desc);
  accel_op_set_info (&self->op,
      &(AccelOpInfo){ has_real_output ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_CF32,
          is_tuned ? desc->n_frequencies : desc->channels, stage->cost * POINTS_PER_NANOSECOND,
          stage->rate_n, stage->rate_d,
          .latency =
              accel_resampler_stage_get_latency (stage) + input_size - 2 * stage->half_length,
          .history = input_size });
  return &self->op;
}
