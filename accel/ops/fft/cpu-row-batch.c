/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes many rows to a CPU engine in one call, which amortizes the overhead for short rows. */
#include "accel/ops/fft/cpu-rows.h"

typedef struct {
  const guint8 *data;
  gsize count, stride; /* the stride is in samples */
} RowBatch;

static RowBatch
find_row_batch (const Worker *w, const Row *row, gsize frame, gsize remaining)
{
  const Plan *plan = w->plan;
  const AccelFrames *frames = &w->params->frames;
  const AccelSignal *signal = &frames->signal;
  gsize channels = w->fft->desc.channels, size = w->fft->desc.size, lanes = plan->engine.batch;
  gsize stride = channels == 1 ? frames->hop : signal->channel_stride,
        samples_per_point = 1 + plan->paired;
  gint64 position = frames->start + (gint64) (frame * frames->hop);

  if (position < 0 || position + size > signal->length || stride == 0 ||
      stride % samples_per_point != 0)
    return (RowBatch){ 0 };

  gsize first = row->channel * signal->channel_stride + position,
        extent = MAX (size, lanes * samples_per_point);
  gsize samples = signal->span.size / plan->format->bytes;
  gsize complete_frames =
      frames->hop == channels * stride ? (signal->length - size - position) / frames->hop + 1 : 1;
  gsize count = first + extent > samples ? 0 : (samples - first - extent) / stride + 1;
  count = MIN (MIN (count, remaining), complete_frames * channels - row->channel);
  return (RowBatch){ (guint8 *) accel_span_get_data (signal->span) + first * plan->format->bytes,
    count < MIN (lanes / 2, remaining) ? 0 : count, stride };
}

static void
run_four_step (const Worker *w, RowBatch rows, float *output)
{
  const Plan *plan = w->plan;
  gsize in_row_bytes = rows.stride * plan->format->bytes, out_row_bytes = w->fft->out_bytes;
  AccelFftFourStep four_step = { &plan->engine, plan->direct, { w->fft->row_output, output },
    (float *) (w->workspace + plan->intermediate),
    { rows.data + in_row_bytes, w->input_prefetch.lines },
    { (guint8 *) output + out_row_bytes, w->output_prefetch.lines }, rows.count - 1, in_row_bytes,
    out_row_bytes };

  four_step.reader.data = rows.data;
  accel_fft_run_four_step (
      &four_step, (float *) accel_scratch_get_local (&w->fft->scratch, w->worker));
}

static void
run_batched (const Worker *w, RowBatch rows, float *output)
{
  const Plan *plan = w->plan;
  const AccelFftKernels *kernels = plan->engine.kernels;
  gsize size = w->fft->desc.size, lanes = kernels->lanes;
  AccelFftBatch batch = { plan->direct, { w->fft->row_output, NULL },
    (gssize) (rows.stride >> plan->paired), w->fft->out_length, 0, w->fft->out_length,
    { plan->real_twiddles[0], plan->real_twiddles[1] }, w->fft->edge_gain };
  gboolean can_pack = lanes % size == 0 && rows.stride == size && !w->fft->desc.one_sided &&
      plan->direct.type == ACCEL_FFT_READ_CF32 && batch.writer.type == ACCEL_FFT_COMPLEX;

  for (gsize done = 0; done < rows.count; done += batch.rows) {
    gboolean packed = can_pack && (rows.count - done) * size >= lanes * lanes;

    batch.reader.data = rows.data + done * rows.stride * plan->format->bytes;
    batch.writer.data = output + done * w->fft->out_bytes / sizeof (float);
    batch.rows = packed ? lanes * lanes / size : MIN (rows.count - done, lanes);
    (packed ? kernels->transform_packed_batch : kernels->transform_batch) (
        &plan->engine, &batch, (float *) accel_scratch_get_local (&w->fft->scratch, w->worker));
  }
}

gsize
accel_fft_rows_run_batch (const Worker *w, const Row *row, gsize frame, gsize remaining)
{
  RowBatch rows = w->plan->fused && remaining == 1 ? (RowBatch){ 0 }
                                                   : find_row_batch (w, row, frame, remaining);

  if (rows.count > 0)
    (w->plan->fused ? run_four_step : run_batched) (w, rows, row->output);
  return rows.count;
}
