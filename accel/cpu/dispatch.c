/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Divides a kernel's grid among the thread pool. */
#include "accel/cpu/private.h"

typedef struct {
  const AccelCpuDispatcher *dispatcher;
  AccelDispatchArgs args;
  gsize columns, granularity, blocks_per_row;
} ParallelRun;

gboolean
accel_cpu_init_dispatcher (
    AccelDispatcher *dispatcher, const AccelDispatchOptions *options, GError **error)
{
  AccelCpuDispatcher *self = (AccelCpuDispatcher *) dispatcher;
  const AccelDispatchDesc *desc = dispatcher->desc;

  self->function = desc->cpu_generic ? desc->cpu_generic
                                     : *desc->cpu[accel_cpu_get_isa (dispatcher->client->device)];
  self->specialization = options->specialization;
  self->max_workers = accel_cpu_get_max_workers (dispatcher->client);
  return TRUE;
}

/* A block is @granularity columns of one row. */
static void
run_blocks (gpointer data, gsize begin, gsize end, guint worker)
{
  const ParallelRun *run = data;

  for (gsize row = begin / run->blocks_per_row, first = begin % run->blocks_per_row; begin < end;
       row++, first = 0) {
    gsize last = MIN (run->blocks_per_row, first + end - begin);

    run->dispatcher->function (
        &run->args, row, first * run->granularity, MIN (last * run->granularity, run->columns));
    begin += last - first;
  }
}

static inline gpointer
get_span_data (const AccelSpan *span)
{
  return span->size ? accel_span_get_data (*span) : NULL;
}

gboolean
accel_cpu_dispatch (AccelDispatcher *dispatcher, gconstpointer params, const AccelSpan *spans,
    const AccelGrid *grid, GError **error)
{
  const AccelCpuDispatcher *self = (const AccelCpuDispatcher *) dispatcher;
  const AccelDispatchDesc *desc = dispatcher->desc;
  double work = grid->work > 0 ? grid->work : (double) (grid->columns * grid->rows);
  guint n_workers = accel_cpu_select_worker_count (self->max_workers, desc->cost * work);
  ParallelRun run; /* not zeroed: that would cost as much as a short kernel */

  run.args.specialization = self->specialization;
  run.args.params = params;
  for (guint i = 0; i < desc->n_inputs; i++)
    run.args.inputs[i] = get_span_data (spans++);
  for (guint i = 0; i < desc->n_outputs; i++)
    run.args.outputs[i] = get_span_data (spans++);

  if (n_workers == 1) {
    for (gsize row = 0; row < grid->rows; row++)
      self->function (&run.args, row, 0, grid->columns);
    return TRUE;
  }
  run.dispatcher = self;
  run.columns = grid->columns;
  run.granularity = MAX (desc->granularity, 1);
  run.blocks_per_row = ACCEL_DIV_UP (grid->columns, run.granularity);
  accel_cpu_run_parallel (n_workers, run.blocks_per_row * grid->rows, run_blocks, &run);
  return TRUE;
}
