/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/overlap-add/overlap-add.h"

#include <string.h>

#include "accel/core/dispatch.h"
#include "accel/ops/convert/samples.h"
#include "accel/ops/overlap-add/params.h"

#define MIN_COVERAGE 1e-3
#define TILE_COLUMNS 1024

struct AccelOverlapAdd {
  AccelClient *client;
  AccelOverlapAddDesc desc;
  AccelDispatcher *dispatcher;
  OverlapAddParams params;
  AccelBuffer *weights; /* w over the sum of w squared, per float of a frame */
  float *carry_gain; /* per column: the part of the unity gain that earlier frames contribute */
  AccelBuffer *carry[2]; /* a run reads the first and writes the second */
  gboolean has_carry;

  /* After a change of window, the gain of the overlapping columns is 1 + gain_error. The last
   * params.n_gains of those are still to be output, and @gains holds the reciprocals. */
  float *gain_error;
  AccelBuffer *gains;
};

static void
overlap_add_cpu (const AccelDispatchArgs *args, gsize channel, gsize begin, gsize end)
{
  const OverlapAddParams params = *(const OverlapAddParams *) args->params;
  const float *frames = args->inputs[0], *weights = args->inputs[1];
  const float *carry_in = args->inputs[2], *gains = args->inputs[3];
  float *output = args->outputs[0], *carry_out = args->outputs[1], sums[TILE_COLUMNS];
  gsize size = params.size, hop = params.hop, n_complete = params.n_frames * hop;

  for (gsize tile_end = 0; begin < end; begin = tile_end) {
    tile_end = MIN (begin + TILE_COLUMNS, begin < n_complete ? MIN (n_complete, end) : end);

    gsize count = tile_end - begin;
    memset (sums, 0, count * sizeof (float));
    if (carry_in && begin < size - hop)
      memcpy (sums, carry_in + channel * size + begin,
          MIN (count, size - hop - begin) * sizeof (float));
    for (gsize f = get_first_frame (params, begin); f < params.n_frames && f * hop < tile_end;
         f++) {
      const float *frame = frames + (f * params.channels + channel) * size;
      gsize start = f * hop, frame_end = MIN (tile_end - start, size);

      for (gsize i = MAX (begin, start) - start; i < frame_end; i++)
        sums[start + i - begin] += frame[i] * weights[i];
    }
    if (begin >= n_complete) {
      memcpy (carry_out + channel * size + begin - n_complete, sums, count * sizeof (float));
      continue;
    }
    for (gsize column = begin; column < MIN (tile_end, params.n_gains); column++)
      sums[column - begin] *= gains[column];
    accel_convert_restride (output + begin * params.channels + channel * params.components,
        params.channels, sums, 1, params.components * sizeof (float), count / params.components);
  }
}

extern const char accel_overlap_add_source[];

static const AccelDispatchDesc overlap_add_kernel = {
  .name = "overlap_add",
  .source = accel_overlap_add_source,
  .cpu_generic = overlap_add_cpu,
  .params_size = sizeof (OverlapAddParams),
  .n_inputs = 4,
  .n_outputs = 2,
  .granularity = TILE_COLUMNS,
  .cost = 0.15, /* per float of the frames */
};

/* Of the window's samples at @phase, @phase + hop and so on. */
static double
sum_squares (const AccelOverlapAddDesc *desc, const double *window, gsize phase)
{
  double sum = 0;

  for (gsize i = phase; i < desc->size; i += desc->hop)
    sum += window[i] * window[i];
  return sum;
}

/* Returns the window, for g_free(), if frames of @desc can be inverted. */
static double *
make_valid_window (const AccelOverlapAddDesc *desc, GError **error)
{
  g_autofree double *window = accel_window_make (desc->window, desc->size, error);
  double min_sum = desc->hop > desc->size ? 0 : G_MAXDOUBLE, max_sum = 0;

  if (!window)
    return NULL;
  for (gsize phase = 0; phase < MIN (desc->hop, desc->size); phase++) {
    double sum = sum_squares (desc, window, phase);

    min_sum = MIN (min_sum, sum);
    max_sum = MAX (max_sum, sum);
  }
  if (min_sum >= MIN_COVERAGE * max_sum)
    return g_steal_pointer (&window);
  accel_fail (error, ACCEL_ERROR_INVALID,
      "Frames of size=%u and hop=%u cannot be inverted: the window's overlap sum falls to %.2g of "
      "its maximum; use a smaller hop, such as %u",
      desc->size, desc->hop, min_sum / max_sum, MAX (desc->size / 4, 1));
  return NULL;
}

gboolean
accel_overlap_add_desc_check (const AccelOverlapAddDesc *desc, GError **error)
{
  g_autofree double *window = make_valid_window (desc, error);

  return window != NULL;
}

/* Returns the weight of each float of a frame, followed by its carry gain, for g_free(). */
static float *
make_tables (const AccelOverlapAddDesc *desc, GError **error)
{
  gsize size = desc->size, hop = desc->hop, components = desc->is_complex ? 2 : 1;
  g_autofree double *window = make_valid_window (desc, error);
  float *weights = window ? accel_try_alloc (2 * size * components, sizeof (float), error) : NULL;

  for (gsize phase = 0; weights && phase < hop; phase++) {
    double sum = sum_squares (desc, window, phase), partial_sum = 0;
    float *carry_gain = weights + size * components;

    for (gsize i = phase; i < size; i += hop) {
      gsize first = i * components, last = first + components - 1;

      partial_sum += window[i] * window[i];
      weights[first] = weights[last] = (float) (window[i] / sum);
      carry_gain[first] = carry_gain[last] = (float) (1 - partial_sum / sum);
    }
  }
  return weights;
}

/* Computes the gains for a change to a window that has @carry_gain. */
static gboolean
update_gains (AccelOverlapAdd *self, const float *carry_gain, GError **error)
{
  gsize overlap = self->params.size - self->params.hop, n_pending = self->params.n_gains;
  g_autofree float *gain_error = accel_try_alloc (2 * overlap, sizeof (float), error);

  if (!gain_error)
    return FALSE;

  float *reciprocals = gain_error + overlap;
  for (gsize i = 0; i < overlap; i++) {
    gain_error[i] = self->carry_gain[i] - carry_gain[i] +
        (i < n_pending ? self->gain_error[overlap - n_pending + i] : 0);
    reciprocals[i] = 1 / MAX (1 + gain_error[i], (float) MIN_COVERAGE);
  }

  AccelBuffer *gains =
      accel_buffer_new_with (self->client, reciprocals, overlap * sizeof (float), error);
  if (!gains)
    return FALSE;
  g_clear_pointer (&self->gains, accel_buffer_unref);
  g_free (self->gain_error);
  self->gains = gains;
  self->gain_error = g_steal_pointer (&gain_error);
  self->params.n_gains = overlap;
  return TRUE;
}

gboolean
accel_overlap_add_set_window (AccelOverlapAdd *plan, AccelWindow window, GError **error)
{
  gsize size = plan->params.size;

  plan->desc.window = window;

  g_autofree float *tables = make_tables (&plan->desc, error);
  g_autoptr (AccelBuffer) weights =
      tables ? accel_buffer_new_with (plan->client, tables, size * sizeof (float), error) : NULL;
  if (!weights ||
      (plan->has_carry && size > plan->params.hop && !update_gains (plan, tables + size, error)))
    return FALSE;
  g_clear_pointer (&plan->weights, accel_buffer_unref);
  g_free (plan->carry_gain);
  plan->weights = g_steal_pointer (&weights);
  memcpy (tables, tables + size, size * sizeof (float));
  plan->carry_gain = g_steal_pointer (&tables);
  return TRUE;
}

AccelOverlapAdd *
accel_overlap_add_new (AccelClient *client, const AccelOverlapAddDesc *desc, GError **error)
{
  g_return_val_if_fail (desc->size > 0 && desc->hop > 0 && desc->channels > 0, NULL);

  g_autoptr (AccelOverlapAdd) self = g_new0 (AccelOverlapAdd, 1);
  guint components = desc->is_complex ? 2 : 1;
  gsize carry_size = sizeof (float) * desc->size * components * desc->channels;

  self->client = accel_client_ref (client);
  self->desc = *desc;
  self->params = (OverlapAddParams){ desc->size * components, desc->hop * components,
    desc->channels, .components = components };
  if (!accel_overlap_add_set_window (self, desc->window, error) ||
      !(self->carry[0] = accel_buffer_new (client, carry_size, error)) ||
      !(self->carry[1] = accel_buffer_new (client, carry_size, error)))
    return NULL;
  self->dispatcher = accel_dispatcher_new (client, &overlap_add_kernel, NULL, error);
  return self->dispatcher ? g_steal_pointer (&self) : NULL;
}

void
accel_overlap_add_free (AccelOverlapAdd *plan)
{
  g_clear_pointer (&plan->dispatcher, accel_dispatcher_free);
  for (guint i = 0; i < G_N_ELEMENTS (plan->carry); i++)
    g_clear_pointer (&plan->carry[i], accel_buffer_unref);
  g_clear_pointer (&plan->weights, accel_buffer_unref);
  g_clear_pointer (&plan->gains, accel_buffer_unref);
  g_free (plan->carry_gain);
  g_free (plan->gain_error);
  accel_client_unref (plan->client);
  g_free (plan);
}

void
accel_overlap_add_reset (AccelOverlapAdd *plan)
{
  plan->has_carry = FALSE;
  plan->params.n_gains = 0;
}

gboolean
accel_overlap_add_run (
    AccelOverlapAdd *plan, AccelSpan frames, gsize count, AccelSpan output, GError **error)
{
  g_auto (AccelBinding) in = { 0 }, out = { 0 };
  OverlapAddParams params = plan->params;
  gsize column_size = sizeof (float) * params.channels, overlap = params.size - params.hop;
  gsize n_complete = count * params.hop, n_floats = count * params.size * params.channels;

  if (count == 0)
    return TRUE;
  if (count > frames.size / (column_size * params.size) ||
      count > output.size / (column_size * params.hop) || n_floats > G_MAXINT32)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "count=%zu frames exceed the input (%zu bytes), the output (%zu bytes) or 2^31 values",
        count, frames.size, output.size);
  output.size = n_complete * column_size;
  if (!accel_bind (plan->client, frames, ACCEL_ACCESS_READ, &in, error) ||
      !accel_bind (plan->client, output, ACCEL_ACCESS_WRITE, &out, error))
    return FALSE;

  AccelBuffer *carry_in = plan->carry[0], *carry_out = plan->carry[1];
  AccelSpan spans[] = { in.span, accel_buffer_span (plan->weights), { 0 }, { 0 }, out.span,
    accel_buffer_span (carry_out) };
  if (plan->has_carry)
    spans[2] = accel_buffer_span (carry_in);
  if (params.n_gains > 0)
    spans[3] = accel_span_from (
        accel_buffer_span (plan->gains), (overlap - params.n_gains) * sizeof (float));
  params.n_frames = count;
  plan->params.n_gains -= MIN (params.n_gains, n_complete);
  plan->carry[0] = carry_out;
  plan->carry[1] = carry_in;
  plan->has_carry = TRUE;
  return accel_dispatcher_run (plan->dispatcher, &params, spans,
      &(AccelGrid){ n_complete + overlap, params.channels, (double) n_floats,
          (n_complete + overlap) * params.channels, 1 },
      error);
}
