/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The control stage's CPU kernel, compiled once for each instruction set. A row is a node or a
 * block, and a column is a channel. */
#include <float.h>

#include "accel/ops/demod/control-steps.h"

INLINE void
run_sample_step (const Control *self, guint32 type, guint32 width, guint32 index)
{
  guint32 length = self->params.block_length;

  if (self->params.step == STEP_MEASURE)
    measure_node (self, type, width, self->params.first + index);
  else if (type == CONTROL_STEREO || self->params.output_components == 2)
    apply_block (self, type, 2, width, index, 0, length);
  else
    apply_block (self, type, 1, width, index, 0, length);
}

/* The compiler vectorizes the constant width across channels. */
INLINE void
run_channels (Control *self, guint32 type, guint32 index, gsize end)
{
  for (; self->channel + CONTROL_MAX_WIDTH <= end; self->channel += CONTROL_MAX_WIDTH)
    run_sample_step (self, type, CONTROL_MAX_WIDTH, index);
  for (; self->channel < end; self->channel++)
    run_sample_step (self, type, 1, index);
}

static void
run_control_step (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  Control control = { *(const ControlParams *) args->params, args->inputs[0], args->outputs[0],
    args->outputs[1], args->outputs[2], begin };
  guint32 step = control.params.step, type = control.params.type;

  if (step == STEP_FILL) {
    for (gsize i = begin; i < end; i++)
      control.samples[control.params.first + i] = NAN;
  } else if (step != STEP_MEASURE && step != STEP_APPLY) {
    for (; control.channel < end; control.channel++)
      run_node_step (&control, step, row);
  } else if (type == CONTROL_PLAIN) {
    run_channels (&control, CONTROL_PLAIN, row, end);
  } else if (type == CONTROL_AM) {
    run_channels (&control, CONTROL_AM, row, end);
  } else if (type == CONTROL_SAM) {
    run_channels (&control, CONTROL_SAM, row, end);
  } else if (type == CONTROL_STEREO) {
    run_channels (&control, CONTROL_STEREO, row, end);
  } else if (type == CONTROL_CTCSS) {
    run_channels (&control, CONTROL_CTCSS, row, end);
  } else {
    run_channels (&control, CONTROL_AGC, row, end);
  }
}

const AccelControlKernels ACCEL_ISA_SYMBOL (accel_control_kernels) = { run_control_step };
