/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plan: the operation, at an output rate that is the input rate divided by an integer. */
#include <math.h>

#include "accel/core/chain.h"
#include "accel/ops/demod/demod-op.h"

struct AccelDemod {
  AccelOp *op;
  AccelDemodDesc desc;
};

/* The largest that gives an integer output rate, if one within a factor of two does. */
static guint
choose_decimation (const AccelDemodDesc *desc)
{
  guint max = (guint) CLAMP (floor (desc->rate / desc->audio_rate), 1, ACCEL_FIR_MAX_DECIMATION);

  for (guint decimation = max; decimation > max / 2; decimation--)
    if (fmod (desc->rate, decimation) == 0)
      return decimation;
  return max;
}

static AccelOp *
create_op (const AccelDemodDesc *desc, GError **error)
{
  AccelDemodOpDesc op_desc = { *desc };

  if (desc->rate >= 1 && desc->audio_rate >= 1)
    op_desc.demod.audio_rate = desc->rate / choose_decimation (desc);
  return accel_demod_op_new (&op_desc, error);
}

gboolean
accel_demod_describe (const AccelDemodDesc *desc, AccelDemodOutput *output, GError **error)
{
  g_autoptr (AccelOp) op = create_op (desc, error);

  if (op)
    *output = (AccelDemodOutput){ op->info.rate_d, op->info.delay, op->info.latency };
  return op != NULL;
}

AccelDemod *
accel_demod_new (AccelClient *client, const AccelDemodDesc *desc, GError **error)
{
  g_autoptr (AccelOp) op = create_op (desc, error);

  if (!op || !accel_op_prepare (op, client, error))
    return NULL;
  return g_memdup2 (&(AccelDemod){ g_steal_pointer (&op), *desc }, sizeof (AccelDemod));
}

void
accel_demod_free (AccelDemod *plan)
{
  accel_op_free (plan->op);
  g_free (plan);
}

void
accel_demod_reset (AccelDemod *plan)
{
  accel_op_reset (plan->op, 0);
}

gboolean
accel_demod_set_squelch (AccelDemod *plan, double squelch)
{
  AccelDemodDesc desc = plan->desc;

  desc.squelch = squelch;

  g_autoptr (AccelOp) target = create_op (&desc, NULL);
  return target && accel_op_update (&plan->op, &target, NULL);
}

gsize
accel_demod_count (const AccelDemod *plan, gsize length)
{
  return accel_op_count (plan->op, length);
}

gboolean
accel_demod_run (AccelDemod *plan, const AccelSignal *signal, AccelSpan output, GError **error)
{
  gsize frame_size =
      (gsize) accel_format_info (plan->desc.format)->bytes * MAX (plan->desc.channels, 1);

  /* The detector may read the span itself, and needs a complete last frame. */
  if (signal->span.size > 0 && signal->length > signal->span.size / frame_size)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Input span of %" G_GSIZE_FORMAT " bytes holds fewer than length=%" G_GSIZE_FORMAT
        " frames",
        signal->span.size, signal->length);
  return accel_op_process_signal (
      plan->op, &(AccelSignal){ signal->span, signal->length, 1 }, frame_size, output, error);
}
