/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The installed plan functions, on top of the operation. */
#include "accel/core/chain.h"
#include "accel/ops/fir/private.h"

gboolean
accel_fir_describe (const AccelFirDesc *desc, AccelFirOutput *output, GError **error)
{
  g_autoptr (AccelOp) op = accel_fir_op_new (&(AccelFirOpDesc){ *desc }, error);

  if (op)
    *output = (AccelFirOutput){ op->info.format, op->info.channels, ((AccelFir *) op)->block };
  return op != NULL;
}

AccelFir *
accel_fir_new (AccelClient *client, const AccelFirDesc *desc, GError **error)
{
  /* Only the prepare reads the taps of a plan, because that is never updated. */
  g_autoptr (GBytes) taps = g_bytes_new_static (desc->taps, sizeof (float));
  g_autoptr (AccelOp) op = accel_fir_op_new (&(AccelFirOpDesc){ *desc, taps }, error);

  return op && accel_op_prepare (op, client, error) ? (AccelFir *) g_steal_pointer (&op) : NULL;
}

void
accel_fir_free (AccelFir *plan)
{
  accel_op_free (&plan->op);
}

void
accel_fir_reset (AccelFir *plan, guint64 position)
{
  accel_op_reset (&plan->op, position);
}

gsize
accel_fir_count (const AccelFir *plan, gsize length)
{
  return accel_op_count (&plan->op, length);
}

gboolean
accel_fir_run (AccelFir *plan, const AccelSignal *signal, AccelSpan output, GError **error)
{
  return accel_op_process_signal (&plan->op, signal,
      (gsize) plan->desc.sample_stride * accel_format_info (plan->desc.format)->bytes, output,
      error);
}
