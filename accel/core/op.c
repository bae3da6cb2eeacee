/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/op.h"

#include "accel/core/backend.h"
#include "accel/core/ratio.h"

gpointer
accel_op_new (const AccelOpClass *klass, gsize size)
{
  AccelOp *op = g_malloc0 (size);

  op->klass = klass;
  accel_op_set_info (op, &(AccelOpInfo){ 0 });
  return op;
}

void
accel_op_set_info (AccelOp *op, const AccelOpInfo *info)
{
  op->info = *info;
  op->info.rate_n = MAX (info->rate_n, 1);
  op->info.rate_d = MAX (info->rate_d, 1);
  op->info.span = MAX (info->span, 1);
}

void
accel_op_free (AccelOp *op)
{
  if (op->klass->finalize)
    op->klass->finalize (op);
  g_clear_pointer (&op->client, accel_client_unref);
  g_free (op);
}

static gboolean
prepare_op (AccelOp *op, AccelClient *client, AccelOp *previous, GError **error)
{
  op->client = accel_client_ref (client);
  return op->klass->prepare (op, previous, error);
}

gboolean
accel_op_prepare (AccelOp *op, AccelClient *client, GError **error)
{
  if (!prepare_op (op, client, NULL, error))
    return FALSE;
  accel_op_reset (op, 0);
  return TRUE;
}

gsize
accel_op_count (const AccelOp *op, gsize n_frames)
{
  const AccelOpInfo *info = &op->info;

  if (op->klass->count)
    return op->klass->count (op, n_frames);
  if (info->rate_d == 1)
    return n_frames * info->rate_n;
  return accel_scale_down (op->n_input + (gint64) n_frames, info->rate_n, info->rate_d, 0) -
      op->n_output;
}

gssize
accel_op_process (AccelOp *op, const AccelChunk *inputs, const AccelChunk *output, GError **error)
{
  gssize count = op->klass->process (op, inputs, output, error);

  op->n_input += (gint64) inputs->n_frames;
  op->n_output += MAX (count, 0);
  return count;
}

/* Output frames still due, for an operation that drains by processing missing input. */
static gint64
count_remaining (const AccelOp *op)
{
  const AccelOpInfo *info = &op->info;
  gint64 length = op->n_input - op->n_padding;

  if (length == 0 || accel_op_is_stateless (op))
    return 0;
  return accel_scale_up (length + info->tail, info->rate_n, info->rate_d, 0) + info->delay -
      op->n_output;
}

/* Missing input that completes about @max_frames of those, and at least one. */
static gsize
count_padding (const AccelOp *op, gsize max_frames)
{
  gint64 count = MIN (count_remaining (op), (gint64) max_frames);
  gsize padding = count > 0 ? ACCEL_DIV_UP (count * op->info.rate_d, op->info.rate_n) : 0;

  while (padding > 0 && accel_op_count (op, padding) == 0)
    padding *= 2;
  return padding;
}

gsize
accel_op_count_drain (const AccelOp *op, gsize max_frames)
{
  if (op->klass->drain)
    return MIN (op->klass->count_drain (op), max_frames);

  gsize padding = count_padding (op, max_frames);
  return padding ? accel_op_count (op, padding) : 0;
}

gssize
accel_op_drain (AccelOp *op, gsize max_frames, const AccelChunk *output, GError **error)
{
  if (op->klass->drain) {
    gssize count = op->klass->drain (op, output, error);

    op->n_output += MAX (count, 0);
    return count;
  }

  gint64 remaining = count_remaining (op);
  AccelChunk padding = { count_padding (op, max_frames), .missing = TRUE };
  gssize count = accel_op_process (op, &padding, output, error);
  op->n_padding += (gint64) padding.n_frames;
  return MIN (count, remaining);
}

gsize
accel_op_skip (AccelOp *op, gsize n_frames)
{
  gsize count = op->info.fans_out ? 0 : accel_op_count (op, n_frames);

  if (op->klass->skip)
    op->klass->skip (op, n_frames);
  op->n_input += (gint64) n_frames;
  op->n_output += (gint64) count;
  return count;
}

void
accel_op_reset (AccelOp *op, guint64 position)
{
  if (op->klass->reset)
    op->klass->reset (op, position);
  op->n_input = op->n_output = op->n_padding = 0;
}

gboolean
accel_op_can_update (const AccelOp *op, const AccelOp *target)
{
  if (op->info.rate_n != target->info.rate_n || op->info.rate_d != target->info.rate_d ||
      op->info.fans_out != target->info.fans_out)
    return FALSE;
  if (op->klass == target->klass && op->klass->update)
    return !op->klass->can_update || op->klass->can_update (op, target);
  return accel_op_is_stateless (op) && accel_op_is_stateless (target);
}

gboolean
accel_op_update (AccelOp **op, AccelOp **target, GError **error)
{
  AccelOp *current = *op, *next = *target;
  gboolean same_class = current->klass == next->klass;

  if (!accel_op_can_update (current, next))
    return FALSE;
  if (same_class && current->klass->update)
    return current->klass->update (current, next, error);
  if (!prepare_op (next, current->client, same_class ? current : NULL, error))
    return FALSE;
  next->n_input = current->n_input;
  next->n_output = current->n_output;
  *op = next;
  *target = current;
  return TRUE;
}

guint
accel_op_get_oscillators (const AccelOp *op, AccelOscillator *oscillators)
{
  return op->klass->get_oscillators ? op->klass->get_oscillators (op, oscillators) : 0;
}

void
accel_op_copy_oscillators (
    AccelOp *op, const AccelOp *phase_source, const AccelOp *frequency_source)
{
  guint count = accel_op_get_oscillators (op, NULL);

  if (count == 0 || accel_op_get_oscillators (phase_source, NULL) != count ||
      accel_op_get_oscillators (frequency_source, NULL) != count)
    return;

  g_autofree AccelOscillator *oscillators = g_new0 (AccelOscillator, (gsize) 2 * count);
  accel_op_get_oscillators (phase_source, oscillators);
  accel_op_get_oscillators (frequency_source, oscillators + count);
  for (guint i = 0; i < count; i++)
    oscillators[i].phase_increment = oscillators[count + i].phase_increment;
  op->klass->set_oscillators (op, oscillators);
}

gboolean
accel_op_update_frequencies (AccelOp *op, AccelOp *target, GError **error)
{
  accel_op_copy_oscillators (op, op, target);
  return TRUE;
}
