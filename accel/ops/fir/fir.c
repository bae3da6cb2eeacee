/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stores the mixed input as one row of floats per channel, and convolves that history directly or
 * by segments. Positions count input samples since the reset. */
#include "accel/ops/fir/fir-op.h"

#include "accel/core/chain.h"
#include "accel/ops/crossfade/ramp.h"
#include "accel/ops/fir/private.h"
#include "accel/ops/mixer/mixer.h"

/* Bytes of history that even a short filter retains for a longer replacement. */
#define MIN_RETAINED_PER_CHANNEL ((gsize) 64 << 10)
#define MIN_RETAINED_IN_TOTAL ((gsize) 512 << 10)
/* The low end of the measured range, so that a resampler is preferred only where it is faster. */
#define POINTS_PER_LAYOUT_COST 0.92

static const AccelDispatchDesc direct_kernel = { "filter_direct", accel_fir_source,
  ACCEL_ISA_FUNCTIONS (accel_fir_kernels, filter_direct), .params_size = sizeof (DirectParams),
  .n_inputs = 2, .n_outputs = 1, .granularity = DIRECT_BLOCK, .cost = 1 };

static const AccelDispatchDesc collect_kernel = { "collect_outputs", accel_fir_source,
  ACCEL_ISA_FUNCTIONS (accel_fir_kernels, collect_outputs), .params_size = sizeof (CollectParams),
  .n_inputs = 1, .n_outputs = 2, .granularity = 1024, .cost = 0.15 };

static gboolean
prepare_direct (AccelFir *self, const float *taps, GError **error)
{
  const AccelFirDesc *desc = &self->desc;
  gsize components = self->layout.components, tap_components = desc->complex_taps ? 2 : 1;
  gsize rows = desc->sets * tap_components;
  gsize padded_length = ACCEL_ROUND_UP (desc->length, ACCEL_MAX_LANES / components);
  gsize row_length = padded_length * components;
  g_autofree float *table = accel_try_alloc (rows * row_length, sizeof (float), error);

  if (!table)
    return FALSE;
  for (gsize row = 0; row < rows; row++)
    for (gsize i = 0; i < desc->length * components; i++)
      table[(row + 1) * row_length - 1 - i] =
          taps[(row / tap_components * desc->length + i / components) * tap_components +
              row % tap_components];
  self->padding = padded_length - desc->length;
  self->overlap = padded_length;
  /* The CPU is fastest on complete blocks of outputs. */
  gsize block = DIRECT_BLOCK / components * desc->decimation;
  if (block <= 4 * self->slice_length)
    self->slice_length = ACCEL_ROUND_UP (self->slice_length, block);
  self->direct_taps =
      accel_buffer_new_with (self->op.client, table, rows * row_length * sizeof (float), error);
  return self->direct_taps != NULL;
}

static gboolean
prepare_segments (AccelFir *self, const AccelFirDesc *desc, GError **error)
{
  const AccelFirLayout *layout = &self->layout;
  const AccelFirSegment *last = &layout->segments[layout->n_segments - 1];

  for (guint i = 0; i < layout->n_segments; i++)
    if (!accel_convolver_init (&self->convolvers[i], self->op.client, desc, &layout->segments[i],
            layout->components, self->slice_length, error))
      return FALSE;
  self->overlap = last->size;
  self->slice_length = self->convolvers[0].max_frames * self->block;
  if (layout->n_segments == 1)
    return TRUE;
  self->ring_length = (gsize) 1 << g_bit_storage (self->slice_length + last->hop);
  self->sums = accel_buffer_new (self->op.client, self->ring_length * self->frame_size, error);
  return self->sums != NULL;
}

static gboolean
accel_fir_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelFir *self = (AccelFir *) op;
  AccelFirDesc desc = self->desc;
  gboolean is_direct = self->layout.n_segments == 0;
  g_autofree float *designed = NULL;

  desc.taps = g_bytes_get_data (self->taps, NULL);
  if (self->design) {
    designed = accel_try_alloc (
        (gsize) desc.length * desc.sets, (desc.complex_taps ? 2 : 1) * sizeof (float), error);
    if (!designed || !self->design (desc.taps, &desc, designed, error))
      return FALSE;
    desc.taps = designed;
  }
  self->slice_length = ACCEL_ROUND_UP (
      ACCEL_DIV_UP (accel_chain_get_slice_size (op->client), self->frame_size), DIRECT_BLOCK);
  self->kernel =
      accel_dispatcher_new (op->client, is_direct ? &direct_kernel : &collect_kernel, NULL, error);
  if (!self->kernel ||
      !(self->mixer ? accel_op_prepare (self->mixer, op->client, error)
                    : accel_loader_init (&self->loader, op->client, desc.format, desc.channels,
                          desc.sample_stride, 1, error)) ||
      !(is_direct ? prepare_direct (self, desc.taps, error)
                  : prepare_segments (self, &desc, error)))
    return FALSE;

  gsize min_retained = MIN (MIN_RETAINED_PER_CHANNEL, MIN_RETAINED_IN_TOTAL / desc.channels);
  /* With at least the overlap retained, its copy to the start never overlaps its source. */
  self->retained = MAX (MAX (self->overlap, desc.length), min_retained / self->sample_size);
  self->pitch = self->overlap + self->retained + self->slice_length + DIRECT_BLOCK;
  self->history =
      accel_buffer_new (op->client, self->pitch * desc.channels * self->sample_size, error);
  return self->history != NULL;
}

static void
accel_fir_op_finalize (AccelOp *op)
{
  AccelFir *self = (AccelFir *) op;

  for (guint i = 0; i < self->layout.n_segments; i++)
    accel_convolver_clear (&self->convolvers[i]);
  accel_loader_clear (&self->loader);
  g_clear_pointer (&self->mixer, accel_op_free);
  g_clear_pointer (&self->kernel, accel_dispatcher_free);
  g_clear_pointer (&self->ramp, accel_dispatcher_free);
  g_clear_pointer (&self->direct_taps, accel_buffer_unref);
  g_clear_pointer (&self->sums, accel_buffer_unref);
  g_clear_pointer (&self->history, accel_buffer_unref);
  g_clear_pointer (&self->taps, g_bytes_unref);
}

/* The position of the last sample that output @index needs. The index includes the delay. */
static gint64
get_output_position (const AccelFir *self, gsize index)
{
  return (gint64) index * self->desc.decimation + self->advance % self->desc.decimation;
}

/* The number of outputs that need only the input before @position. */
static gsize
count_outputs_before (const AccelFir *self, gint64 position)
{
  return (position + self->desc.decimation - 1 - get_output_position (self, 0)) /
      self->desc.decimation;
}

/* The number of outputs that the input before @position completes. */
static gsize
count_outputs (const AccelFir *self, gsize position)
{
  return count_outputs_before (self, (gint64) (position / self->block * self->block));
}

static gsize
accel_fir_op_count (const AccelOp *op, gsize n_frames)
{
  return count_outputs ((const AccelFir *) op, op->n_input + n_frames) - op->n_output;
}

/* The history from sample @index of the row of @channel on. */
static AccelSpan
get_history (const AccelFir *self, gsize channel, gint64 index)
{
  return accel_span_from (
      accel_buffer_span (self->history), (channel * self->pitch + index) * self->sample_size);
}

/* Makes all input before the current position zero. */
static gboolean
clear_state (AccelFir *self, GError **error)
{
  AccelClient *client = self->op.client;

  self->needs_clear = self->is_truncated = FALSE;
  self->first_stored = self->position;
  self->origin = self->position - (gint64) self->overlap;
  self->fade_in_length = 0;
  for (guint i = 0; i < self->layout.n_segments; i++) {
    self->consumed[i] = self->position - self->position % self->layout.segments[i].hop;
    if (!accel_convolver_reset (&self->convolvers[i], client, error))
      return FALSE;
  }
  for (gsize c = 0; c < self->desc.channels; c++)
    if (!accel_zero (client,
            accel_span_slice (get_history (self, c, 0), 0, self->overlap * self->sample_size),
            error))
      return FALSE;
  return !self->sums || accel_zero (client, accel_buffer_span (self->sums), error);
}

/* Copies @count samples of each row from @source_index in @source to @index in @self. */
static gboolean
copy_history (AccelFir *self, gint64 index, const AccelFir *source, gint64 source_index,
    gsize count, GError **error)
{
  for (gsize c = 0; c < self->desc.channels; c++)
    if (!accel_copy (self->op.client, get_history (self, c, index),
            accel_span_slice (get_history (source, c, source_index), 0, count * self->sample_size),
            error))
      return FALSE;
  return TRUE;
}

/* Ensures that the rows have capacity for @count more samples, at most a slice. */
static gboolean
reserve_history (AccelFir *self, gsize count, GError **error)
{
  if (self->position - self->origin + count + DIRECT_BLOCK <= self->pitch)
    return TRUE;
  self->previous_origin = self->origin;
  self->origin = self->position - (gint64) self->overlap;
  return copy_history (self, 0, self, self->origin - self->previous_origin, self->overlap, error);
}

/* Applies the fade-in, if one is in progress, to the @count samples from the current position. */
static gboolean
fade_in_history (AccelFir *self, gsize count, GError **error)
{
  gint64 n_faded = self->position - self->first_stored, length = self->fade_in_length;

  for (gsize c = 0; n_faded < length && c < self->desc.channels; c++)
    if (!accel_ramp_run (self->ramp,
            accel_span_slice (get_history (self, c, self->position - self->origin), 0,
                MIN (count, (gsize) (length - n_faded)) * self->sample_size),
            (AccelSpan){ 0 }, self->sample_size, (double) n_faded / (double) length,
            1 / (double) length, error))
      return FALSE;
  return TRUE;
}

/* Writes the outputs from index @first that the current position completes. */
static gboolean
run_direct (const AccelFir *self, gsize first, AccelSpan output, GError **error)
{
  const AccelFirDesc *desc = &self->desc;
  gsize count = count_outputs (self, self->position) - first, channels = self->op.info.channels;
  DirectParams params = { self->layout.components, desc->complex_taps ? 2 : 1, desc->length,
    self->padding, desc->decimation, accel_fir_get_routing (desc), count, self->pitch };
  gint64 start = get_output_position (self, first) + 1 - (gint64) self->overlap - self->origin;

  return count == 0 ||
      accel_dispatcher_run (self->kernel, &params,
          (AccelSpan[]){
              get_history (self, 0, start), accel_buffer_span (self->direct_taps), output },
          &(AccelGrid){
              count, channels, self->layout.cost * (double) (desc->decimation * count * channels) },
          error);
}

/* Segment 0 runs last. It writes to @output, which starts with output @first, unless it is empty.
 */
static gboolean
run_segment (AccelFir *self, guint index, gsize first, AccelSpan output, GError **error)
{
  AccelConvolver *convolver = &self->convolvers[index];
  gint64 hop = convolver->segment.hop, size = convolver->segment.size;
  gint64 *consumed = &self->consumed[index];
  gsize decimation = self->desc.decimation, channels = self->op.info.channels;

  while (self->position - *consumed >= hop) {
    AccelFrames frames = { { accel_buffer_span (self->history), self->position - self->origin,
                               self->pitch },
      *consumed + hop - size - self->origin, hop, (self->position - *consumed) / hop };
    gsize next = count_outputs_before (self, *consumed);
    gboolean writes_output = index == 0 && output.size > 0;

    if (!accel_convolver_run (convolver, &frames, error))
      return FALSE;

    CollectParams params = { self->layout.components, size, hop, channels, frames.count,
      self->ring_length, (*consumed + convolver->segment.offset) & (self->ring_length - 1),
      index == 0, decimation,
      writes_output ? get_output_position (self, next) - *consumed : G_MAXINT32 };
    AccelSpan spans[] = { accel_buffer_span (convolver->frames),
      writes_output ? accel_span_from (output, (next - first) * self->frame_size) : output,
      self->sums ? accel_buffer_span (self->sums) : (AccelSpan){ 0 } };
    if (!accel_dispatcher_run (
            self->kernel, &params, spans, &(AccelGrid){ hop, frames.count * channels }, error))
      return FALSE;
    *consumed += (gint64) frames.count * hop;
  }
  return TRUE;
}

/* Advances over @count samples that were just stored. An empty @output discards the results. */
static gboolean
convolve_history (AccelFir *self, gsize count, AccelSpan output, GError **error)
{
  gsize first = count_outputs (self, self->position);

  if (!fade_in_history (self, count, error))
    return FALSE;
  self->position += (gint64) count;
  for (guint i = self->layout.n_segments; i-- > 0;)
    if (!run_segment (self, i, first, output, error))
      return FALSE;
  return !self->direct_taps || output.size == 0 || run_direct (self, first, output, error);
}

static gboolean
store_input (AccelFir *self, const AccelChunk *input, GError **error)
{
  if (!reserve_history (self, input->n_frames, error))
    return FALSE;

  AccelSignal signal = accel_chunk_get_signal (input);
  AccelChunk rows = { input->n_frames, { get_history (self, 0, self->position - self->origin) },
    .channel_stride = self->pitch };
  return self->mixer ? accel_op_process (self->mixer, input, &rows, error) >= 0
                     : accel_loader_run (&self->loader, &signal, 0, input->n_frames, rows.planes[0],
                           self->pitch, error);
}

static gssize
accel_fir_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelFir *self = (AccelFir *) op;
  g_auto (AccelBinding) in = { 0 }, out = { 0 };
  gsize input_step =
      (gsize) self->desc.sample_stride * accel_format_info (self->desc.format)->bytes;
  AccelChunk bound = *input;
  gsize n_written = 0;

  if (!accel_bind (op->client, input->planes[0], ACCEL_ACCESS_READ, &in, error) ||
      !accel_bind (op->client, output->planes[0], ACCEL_ACCESS_WRITE, &out, error) ||
      (self->needs_clear && !clear_state (self, error)))
    return -1;
  bound.planes[0] = in.span;
  for (gsize n_read = 0; n_read < input->n_frames; n_read += self->slice_length) {
    AccelChunk slice = accel_chunk_slice (
        &bound, input_step, n_read, MIN (self->slice_length, input->n_frames - n_read));

    if (!store_input (self, &slice, error) ||
        !convolve_history (
            self, slice.n_frames, accel_span_from (out.span, n_written * self->frame_size), error))
      return -1;
    n_written = count_outputs (self, self->position) - op->n_output;
  }
  return (gssize) n_written;
}

static void
accel_fir_op_skip (AccelOp *op, gsize n_frames)
{
  AccelFir *self = (AccelFir *) op;

  if (self->mixer)
    accel_op_skip (self->mixer, n_frames);
  self->position += (gint64) n_frames;
  self->needs_clear = TRUE;
}

static void
accel_fir_op_reset (AccelOp *op, guint64 position)
{
  AccelFir *self = (AccelFir *) op;

  if (self->mixer)
    accel_op_reset (self->mixer, position);
  self->position = 0;
  self->needs_clear = TRUE;
}

static gboolean
accel_fir_op_can_update (const AccelOp *op, const AccelOp *target)
{
  const AccelFir *a = (const AccelFir *) op, *b = (const AccelFir *) target;

  return a->desc.length == b->desc.length && a->desc.sets == b->desc.sets &&
      a->desc.complex_taps == b->desc.complex_taps && a->desc.channels == b->desc.channels &&
      a->sample_size == b->sample_size && a->advance == b->advance &&
      op->info.tail == target->info.tail && a->desc.is_matrix == b->desc.is_matrix &&
      a->block == b->block && a->design == b->design &&
      (a->taps == b->taps || g_bytes_equal (a->taps, b->taps));
}

static guint
accel_fir_op_get_oscillators (const AccelOp *op, AccelOscillator *oscillators)
{
  const AccelOp *mixer = ((const AccelFir *) op)->mixer;

  return mixer ? accel_op_get_oscillators (mixer, oscillators) : 0;
}

static void
accel_fir_op_set_oscillators (AccelOp *op, const AccelOscillator *oscillators)
{
  AccelOp *mixer = ((AccelFir *) op)->mixer;

  mixer->klass->set_oscillators (mixer, oscillators);
}

/* Replays the history of @previous. If that is too short, its abrupt start would be heard as a
 * click. A filter with a tail may be seconds long, so its input is faded in; any other waits for
 * the input that it lacks. */
static gboolean
accel_fir_op_inherit (
    AccelOp *op, const AccelOp *previous, gint64 fade_length, gint64 *warm_up, GError **error)
{
  AccelFir *self = (AccelFir *) op;
  const AccelFir *source = (const AccelFir *) previous;
  gboolean is_fir = previous->klass == op->klass;
  gint64 end = self->position,
         n_stored = is_fir && !source->needs_clear ? end - source->first_stored : 0;
  gint64 n_replayed = is_fir ? MIN (n_stored, (gint64) MIN (source->retained, self->retained)) : 0;

  self->position = end - n_replayed;
  self->ramp = accel_dispatcher_new (op->client, &accel_ramp_kernel, NULL, error);
  if (!self->ramp || !clear_state (self, error))
    return FALSE;
  self->is_truncated = !is_fir || n_replayed < n_stored || (n_stored > 0 && source->is_truncated);
  *warm_up = self->is_truncated ? MAX (*warm_up - n_replayed, 0) : 0;
  if (*warm_up > 0 && op->info.tail > 0) {
    self->fade_in_length = MIN (fade_length, self->desc.length);
    *warm_up = 0;
  }
  while (self->position < end) {
    gboolean is_before_origin = self->position < source->origin;
    gint64 index = self->position - (is_before_origin ? source->previous_origin : source->origin);
    gsize count = (is_before_origin ? source->origin : end) - self->position;

    count = MIN (count, self->slice_length);
    if (!reserve_history (self, count, error) ||
        !copy_history (self, self->position - self->origin, source, index, count, error) ||
        !convolve_history (self, count, (AccelSpan){ 0 }, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
validate_desc (const AccelFirDesc *desc, GError **error)
{
  guint channels = MAX (desc->channels, desc->sets);

  if (desc->length == 0 || (guint64) desc->length * channels > ACCEL_FIR_MAX_TAPS)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid tap count: length=%u, channels=%u; length * channels must be in [1, %d]",
        desc->length, channels, ACCEL_FIR_MAX_TAPS);
  if (desc->is_matrix && desc->sets % desc->channels != 0)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid sets=%u for a matrix: it must be a multiple of channels=%u", desc->sets,
        desc->channels);
  if (channels % desc->channels != 0 || channels % desc->sets != 0)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid sets=%u for channels=%u: one must be a multiple of the other", desc->sets,
        desc->channels);
  if (desc->format >= ACCEL_N_FORMATS)
    return accel_fail (
        error, ACCEL_ERROR_INVALID, "Invalid format=%d: use an AccelFormat", desc->format);
  return desc->decimation <= ACCEL_FIR_MAX_DECIMATION ||
      accel_fail (error, ACCEL_ERROR_INVALID, "Invalid decimation=%u: the maximum is %d",
          desc->decimation, ACCEL_FIR_MAX_DECIMATION);
}

AccelOp *
accel_fir_op_new (const AccelFirOpDesc *op_desc, GError **error)
{
  static const AccelOpClass klass = { "fir", accel_fir_op_prepare, accel_fir_op_finalize,
    accel_fir_op_count, accel_fir_op_process, .skip = accel_fir_op_skip,
    .reset = accel_fir_op_reset, .update = accel_op_update_frequencies,
    .can_update = accel_fir_op_can_update, .get_oscillators = accel_fir_op_get_oscillators,
    .set_oscillators = accel_fir_op_set_oscillators, .inherit = accel_fir_op_inherit };
  g_autoptr (AccelOp) op = accel_op_new (&klass, sizeof (AccelFir));
  AccelFir *self = (AccelFir *) op;
  AccelFirDesc *desc = &self->desc;

  *desc = op_desc->fir;
  desc->taps = NULL;
  desc->channels = MAX (desc->channels, 1);
  desc->sample_stride = MAX (desc->sample_stride, 1);
  desc->sets = MAX (desc->sets, 1);
  desc->decimation = MAX (desc->decimation, 1);
  if (!validate_desc (desc, error))
    return NULL;
  if (op_desc->complex_output || desc->complex_taps || desc->frequency != 0 ||
      accel_format_info (desc->format)->parts == 2) {
    self->mixer = accel_mixer_op_new (&(AccelMixerDesc){ desc->format, desc->channels,
                                          desc->sample_stride, desc->frequency, desc->rate },
        error);
    if (!self->mixer)
      return NULL;
  }
  self->taps = op_desc->taps ? g_bytes_ref (op_desc->taps) : NULL;
  self->design = op_desc->design;
  self->layout = accel_fir_choose_layout (desc, self->mixer ? 2 : 1);
  self->block = self->layout.n_segments ? self->layout.segments[0].hop : 1;
  self->sample_size = self->layout.components * sizeof (float);
  self->advance = (gint64) op_desc->delay * desc->decimation + op_desc->advance;

  FirRouting routing = accel_fir_get_routing (desc);
  gint64 order = desc->length - 1, block_latency = (gint64) self->block - 1;
  self->frame_size = self->sample_size * routing.channels;
  accel_op_set_info (op,
      &(AccelOpInfo){ self->mixer ? ACCEL_FORMAT_CF32 : ACCEL_FORMAT_F32, routing.channels,
          routing.channels * routing.terms * MIN (desc->length / 16.0 / desc->decimation, 4),
          .rate_d = desc->decimation, .delay = self->advance / desc->decimation,
          .latency = block_latency + self->advance,
          .tail = op_desc->delay || op_desc->omits_tail ? 0 : MAX (order - self->advance, 0),
          .history = order + block_latency });
  return g_steal_pointer (&op);
}

double
accel_fir_op_estimate_cost (const AccelOp *op)
{
  return POINTS_PER_LAYOUT_COST * ((const AccelFir *) op)->layout.cost * op->info.channels;
}
