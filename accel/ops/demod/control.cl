/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/demod/control-steps.h"

/* A work-item is one channel of a node or, for STEP_APPLY, of a frame. */
kernel void
run_control_step (ControlParams params, global const char *table, ulong table_offset,
    global char *samples, ulong samples_offset, global char *nodes, ulong nodes_offset,
    global char *output, ulong output_offset)
{
  uint id = get_global_id (0), row = id / params.channels, frame = row % params.block_length;
  uint index = params.step == STEP_APPLY ? row / params.block_length : row;
  Control control = { params, (global const Phasor *) (table + table_offset),
    (global float *) (samples + samples_offset), (global float *) (nodes + nodes_offset),
    (global float *) (output + output_offset), id % params.channels };

  if (params.step == STEP_FILL) {
    if (id < params.count)
      control.samples[params.first + id] = NAN;
  } else if (index >= (params.step == STEP_TRACK ? 1 : params.count)) {
    return;
  } else if (params.step == STEP_MEASURE) {
    measure_node (&control, params.type, 1, params.first + index);
  } else if (params.step == STEP_APPLY) {
    apply_block (&control, params.type, params.output_components, 1, index, frame, frame + 1);
  } else {
    run_node_step (&control, params.step, index);
  }
}
