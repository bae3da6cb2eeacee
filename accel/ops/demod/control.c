/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Positions count input frames since the reset. Ring indices do not advance over a skip. */
#include "accel/ops/demod/control.h"

#include "accel/core/chain.h"
#include "accel/design/sinc.h"

#define NODE_RATE 1000.0
#define MAX_SLICE_BLOCKS 2000

extern const char accel_control_source[];

static const AccelDispatchDesc control_kernel = { "run_control_step", accel_control_source,
  ACCEL_ISA_FUNCTIONS (accel_control_kernels, run), .params_size = sizeof (ControlParams),
  .n_inputs = 1, .n_outputs = 3, .granularity = CONTROL_MAX_WIDTH, .cost = 1 };

typedef struct {
  AccelOp op;
  AccelControlDesc desc;
  ControlParams params;
  gsize block_length, input_frame_size, slice_blocks;
  guint32 decision_delay; /* nodes after a node that its decision depends on */
  guint32 delay; /* complete blocks that must follow a block before it is output */
  guint32 warm_up; /* nodes before a node that its coefficients depend on */

  AccelDispatcher *kernel;
  AccelBuffer *table, *samples, *nodes, *levels;
  guint32 block; /* the ring index of the incomplete block */
  gboolean needs_clear, needs_fill;
  gint64 first_reported; /* a block; it is above 0 in a replacement that joined the stream */
} AccelControlOp;

static AccelBuffer *
create_table (const AccelControlOp *self, GError **error)
{
  gsize count = 2 * self->block_length;
  g_autofree float *table = accel_try_alloc (count, 2 * sizeof (float), error);

  for (gsize i = 0; table && i < count; i++) {
    double angle =
        2 * G_PI * self->desc.tone / self->desc.rate * ((double) i - (double) self->block_length);

    table[2 * i] = (float) cos (angle);
    table[2 * i + 1] = (float) sin (angle);
  }
  return table ? accel_buffer_new_with (self->op.client, table, count * 2 * sizeof (float), error)
               : NULL;
}

static gboolean
accel_control_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelControlOp *self = (AccelControlOp *) op;
  ControlParams *params = &self->params;
  gsize block_size = self->block_length * self->input_frame_size, channels = params->channels;

  self->slice_blocks =
      CLAMP (accel_chain_get_slice_size (op->client) / block_size, 1, MAX_SLICE_BLOCKS);
  params->block_mask = (1U << g_bit_storage (self->slice_blocks + self->delay)) - 1;
  params->node_mask = (1U << g_bit_storage (self->slice_blocks + self->delay + self->warm_up)) - 1;
  params->node_pitch =
      channels < CONTROL_MAX_WIDTH ? channels : ACCEL_ROUND_UP_ODD (channels, CONTROL_MAX_WIDTH);

  gsize n_values = (gsize) N_NODE_VALUES * (params->node_mask + 1) * params->node_pitch;
  self->samples = accel_buffer_new (op->client, (params->block_mask + 1) * block_size, error);
  self->nodes =
      self->samples ? accel_buffer_new (op->client, n_values * sizeof (float), error) : NULL;
  self->table = self->nodes ? create_table (self, error) : NULL;
  self->kernel =
      self->table ? accel_dispatcher_new (op->client, &control_kernel, NULL, error) : NULL;
  if (!self->kernel || !self->desc.report)
    return self->kernel != NULL;
  self->levels = accel_buffer_new (
      op->client, self->slice_blocks * channels * sizeof (AccelDemodLevel), error);
  return self->levels != NULL;
}

static void
accel_control_op_finalize (AccelOp *op)
{
  AccelControlOp *self = (AccelControlOp *) op;

  g_clear_pointer (&self->kernel, accel_dispatcher_free);
  g_clear_pointer (&self->table, accel_buffer_unref);
  g_clear_pointer (&self->samples, accel_buffer_unref);
  g_clear_pointer (&self->nodes, accel_buffer_unref);
  g_clear_pointer (&self->levels, accel_buffer_unref);
}

/* The number of output blocks that the input before @position completes. */
static gsize
count_blocks (const AccelControlOp *self, gsize position)
{
  return MAX (position / self->block_length, self->delay) - self->delay;
}

static gsize
accel_control_op_count (const AccelOp *op, gsize n_frames)
{
  const AccelControlOp *self = (const AccelControlOp *) op;

  return count_blocks (self, op->n_input + n_frames) * self->block_length - op->n_output;
}

static gboolean
run_step (AccelControlOp *self, guint32 step, guint32 first, gsize count, AccelSpan output,
    GError **error)
{
  ControlParams *params = &self->params;
  gsize columns = step == STEP_FILL ? count : params->channels;
  gsize rows = step == STEP_FILL || step == STEP_TRACK ? 1 : count;

  params->step = step;
  params->first = first;
  params->count = count;
  return accel_dispatcher_run (self->kernel, params,
      (AccelSpan[]){ accel_buffer_span (self->table), accel_buffer_span (self->samples),
          accel_buffer_span (self->nodes), output },
      &(AccelGrid){ columns, rows, (double) (columns * rows * (rows > 1 ? self->block_length : 1)),
          columns * rows * (step == STEP_APPLY ? self->block_length : 1), 1 },
      error);
}

/* Stores @input from frame @first of @block on, with at most one wrap of the ring. */
static gboolean
store_input (
    AccelControlOp *self, const AccelChunk *input, guint32 block, gsize first, GError **error)
{
  AccelSpan ring = accel_buffer_span (self->samples);
  gsize size = input->n_frames * self->input_frame_size;
  gsize offset =
      ((block & self->params.block_mask) * self->block_length + first) * self->input_frame_size;

  for (gsize n_stored = 0, length = 0; n_stored < size; n_stored += length, offset = 0) {
    length = MIN (size - n_stored, ring.size - offset);
    if (input->missing ? !run_step (self, STEP_FILL, offset / sizeof (float),
                             length / sizeof (float), (AccelSpan){ 0 }, error)
                       : !accel_copy (self->op.client, accel_span_slice (ring, offset, length),
                             accel_span_slice (input->planes[0], n_stored, length), error))
      return FALSE;
  }
  return TRUE;
}

/* After a reset or a skip, every stored frame is missing. */
static gboolean
clear_input (AccelControlOp *self, GError **error)
{
  AccelChunk missing = { (self->params.block_mask + 1) * self->block_length, .missing = TRUE };

  if (self->needs_clear && !accel_zero (self->op.client, accel_buffer_span (self->nodes), error))
    return FALSE;
  self->needs_clear = self->needs_fill = FALSE;
  return store_input (self, &missing, 0, 0, error);
}

/* Reports the @count nodes before the ring index @end. The first is output block @index. */
static gboolean
report_levels (AccelControlOp *self, guint32 end, gint64 index, gint64 count, GError **error)
{
  gint64 n_skipped = CLAMP (self->first_reported - index, 0, count);
  double interval = (double) self->block_length / self->desc.rate;
  AccelDemodReport report = { (double) (index + n_skipped) * interval, interval, count - n_skipped,
    self->params.channels, .is_first = index + n_skipped == 0 };

  if (report.count == 0)
    return TRUE;
  if (!run_step (self, STEP_REPORT, end - report.count, report.count,
          accel_span_slice (accel_buffer_span (self->levels), 0,
              report.count * report.channels * sizeof (AccelDemodLevel)),
          error))
    return FALSE;

  gpointer levels = accel_buffer_map (self->levels, ACCEL_ACCESS_READ, error);
  if (!levels)
    return FALSE;
  report.levels = levels;
  self->desc.report (&report, self->desc.user_data);
  accel_buffer_unmap (self->levels, levels);
  return TRUE;
}

/* Advances over @count blocks that were just completed. */
static gboolean
update_nodes (AccelControlOp *self, gsize count, GError **error)
{
  guint32 first = self->block, decided = first - self->decision_delay;
  AccelSpan none = { 0 };

  self->block += count;
  return count == 0 ||
      (run_step (self, STEP_MEASURE, first, count, none, error) &&
          run_step (self, STEP_DECIDE, decided, count, none, error) &&
          run_step (self, STEP_TRACK, decided, count, none, error) &&
          run_step (self, STEP_ESTIMATE, decided - self->params.lookahead, count, none, error));
}

static gssize
accel_control_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelControlOp *self = (AccelControlOp *) op;
  g_auto (AccelBinding) out = { 0 };
  gsize length = self->block_length, block_size = length * accel_op_get_frame_size (op);
  gsize n_written = 0; /* blocks */

  if (!accel_bind (op->client, output->planes[0], ACCEL_ACCESS_WRITE, &out, error) ||
      (self->needs_fill && !clear_input (self, error)))
    return -1;
  for (gsize n_read = 0; n_read < input->n_frames;) {
    gsize position = op->n_input + n_read, first = position % length;
    AccelChunk slice = accel_chunk_slice (input, self->input_frame_size, n_read,
        MIN (input->n_frames - n_read, self->slice_blocks * length - first));
    gsize index = count_blocks (self, position);
    gsize count = count_blocks (self, position + slice.n_frames) - index;

    if (!store_input (self, &slice, self->block, first, error) ||
        !update_nodes (self, (first + slice.n_frames) / length, error))
      return -1;

    guint32 end = self->block - self->delay;
    if (!run_step (self, STEP_APPLY, end - count, count,
            accel_span_slice (out.span, n_written * block_size, count * block_size), error) ||
        (self->levels && !report_levels (self, end, (gint64) index, (gint64) count, error)))
      return -1;
    n_read += slice.n_frames;
    n_written += count;
  }
  return (gssize) (n_written * length);
}

static void
accel_control_op_skip (AccelOp *op, gsize n_frames)
{
  AccelControlOp *self = (AccelControlOp *) op;

  self->needs_fill |= n_frames > 0;
  if (op->n_input == 0)
    self->first_reported = (gint64) (n_frames / self->block_length) + self->warm_up;
}

static void
accel_control_op_reset (AccelOp *op, guint64 position)
{
  AccelControlOp *self = (AccelControlOp *) op;

  self->block = 0;
  self->first_reported = 0;
  self->needs_clear = self->needs_fill = TRUE;
}

static gboolean
accel_control_op_can_update (const AccelOp *op, const AccelOp *target)
{
  const AccelControlDesc *a = &((const AccelControlOp *) op)->desc,
                         *b = &((const AccelControlOp *) target)->desc;

  return a->type == b->type && a->gate == b->gate && a->rate == b->rate && a->tone == b->tone &&
      a->min_tone == b->min_tone && a->report == b->report;
}

/* These parameters change no coefficient abruptly. */
static gboolean
accel_control_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  ControlParams *params = &((AccelControlOp *) op)->params;
  const ControlParams *next = &((AccelControlOp *) target)->params;

  params->threshold = next->threshold;
  params->agc_hang = next->agc_hang;
  params->agc_decay = next->agc_decay;
  return TRUE;
}

AccelOp *
accel_control_op_new (const AccelControlDesc *desc)
{
  static const AccelOpClass klass = { "control", accel_control_op_prepare,
    accel_control_op_finalize, accel_control_op_count, accel_control_op_process,
    .skip = accel_control_op_skip, .reset = accel_control_op_reset,
    .update = accel_control_op_update, .can_update = accel_control_op_can_update };
  AccelControlOp *self = accel_op_new (&klass, sizeof *self);
  gboolean is_agc = desc->type == CONTROL_AGC;
  gboolean has_carrier = desc->type == CONTROL_AM || desc->type == CONTROL_SAM;
  guint32 length = (guint32) CLAMP (rint (desc->rate / NODE_RATE), 1, 0x1p30);
  double interval = length / desc->rate;

  self->desc = *desc;
  self->params = (ControlParams){ desc->type, desc->gate, desc->channels,
    is_agc ? desc->output_components : 2, desc->output_components, length,
    .lookahead = is_agc ? 0
        : has_carrier   ? CARRIER_FUTURE
                        : FADE_MARGIN + FADE_LENGTH,
    .threshold = (float) desc->threshold,
    .tone_increment = (float) (2 * G_PI * remainder (desc->tone * interval, 1)),
    .min_tone = (float) desc->min_tone,
    .tone_tolerance = (float) (2 * G_PI * desc->tone_tolerance * interval),
    .difference_gain = (float) (1 / accel_sinc (2 * desc->tone / desc->rate)),
    .agc_hang = (float) ceil (desc->agc_hang / interval),
    .agc_decay = (float) pow (10, -desc->agc_decay * interval / 20) };
  self->block_length = length;
  self->input_frame_size = sizeof (float) * self->params.input_components * desc->channels;
  self->decision_delay = (is_agc ? AGC_ATTACK : LEVEL_LENGTH) - 1;
  self->delay = self->decision_delay + self->params.lookahead + 1;
  /* A CTCSS squelch that is about to open needs one window, one test interval and one fade. */
  self->warm_up = CARRIER_PAST + 2 + (desc->type == CONTROL_CTCSS ? CTCSS_LENGTH : 0);

  gint64 latency = (gint64) (self->delay + 1) * length - 1;
  accel_op_set_info (&self->op,
      &(AccelOpInfo){ ACCEL_FORMAT_F32, desc->channels * desc->output_components,
          desc->channels / 4.0, .latency = latency,
          .history = latency + (gint64) self->warm_up * length });
  return &self->op;
}
