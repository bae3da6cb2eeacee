/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/percentile/percentile.h"

#include "accel/cpu/cpu.h"

/* Enough to amortize clearing and summing a work-group's histogram. */
#define VALUES_PER_WORK_ITEM 32

extern const char accel_percentile_source[];
ACCEL_ISA_DECLARE (AccelCpuKernel, accel_percentile_kernel);

/* A CPU thread makes all passes over one matrix while that is in its cache. A GPU spreads each
 * matrix over many work-groups, and so needs two launches for each digit. */
static const AccelDispatchDesc all_digits_kernel = {
  .cpu = ACCEL_ISA_FUNCTIONS (accel_percentile_kernel, run),
  .n_inputs = 1,
  .n_outputs = 1,
  .cost = 0.5, /* per byte */
};
static const AccelDispatchDesc count_kernel = { "count_digits", accel_percentile_source,
  .params_size = sizeof (PercentileParams), .n_inputs = 1, .n_outputs = 1 };
static const AccelDispatchDesc select_kernel = { "select_digits", accel_percentile_source,
  .params_size = sizeof (PercentileParams), .n_outputs = 2 };

struct AccelPercentile {
  AccelClient *client;
  PercentileVariant variant;
  AccelDispatcher *all_digits, *count, *select; /* the first, or the other two */
};

AccelPercentile *
accel_percentile_new (AccelClient *client, const PercentileVariant *variant, GError **error)
{
  g_autoptr (AccelPercentile) self = g_new (AccelPercentile, 1);
  AccelDispatchOptions options = { &self->variant, sizeof self->variant };

  *self = (AccelPercentile){ accel_client_ref (client), *variant };
  if (accel_client_is_cpu (client))
    self->all_digits = accel_dispatcher_new (client, &all_digits_kernel, &options, error);
  else
    self->count = accel_dispatcher_new (client, &count_kernel, &options, error);
  if (self->count)
    self->select = accel_dispatcher_new (client, &select_kernel, &options, error);
  return self->all_digits || self->select ? g_steal_pointer (&self) : NULL;
}

void
accel_percentile_free (AccelPercentile *self)
{
  g_clear_pointer (&self->all_digits, accel_dispatcher_free);
  g_clear_pointer (&self->count, accel_dispatcher_free);
  g_clear_pointer (&self->select, accel_dispatcher_free);
  accel_client_unref (self->client);
  g_free (self);
}

gboolean
accel_percentile_run (
    AccelPercentile *self, const AccelMatrix *input, gsize count, AccelSpan ranges, GError **error)
{
  PercentileParams params = { input->stride, input->step, input->width, input->height, count };
  gsize bytes = self->variant.bytes, n_values = (gsize) input->width * input->height;
  gsize row_bytes = (((gsize) input->width - 1) * self->variant.step + 1) * bytes;
  g_auto (AccelBinding) in = { 0 }, out = { 0 };

  if (!accel_bind_matrices (self->client, input, row_bytes, count, ACCEL_ACCESS_READ, &in, error) ||
      !accel_bind (self->client, ranges, ACCEL_ACCESS_WRITE, &out, error))
    return FALSE;
  if (self->all_digits)
    return accel_dispatcher_run (self->all_digits, &params, (AccelSpan[]){ in.span, out.span },
        &(AccelGrid){ count, 1, (double) (n_values * bytes * count) }, error);

  g_autoptr (AccelBuffer) searches =
      accel_buffer_new (self->client, count * sizeof (Search), error);
  if (!searches || !accel_zero (self->client, accel_buffer_span (searches), error))
    return FALSE;

  AccelSpan spans[] = { in.span, accel_buffer_span (searches), out.span };
  for (; params.digit < self->variant.bytes; params.digit++)
    if (!accel_dispatcher_run (self->count, &params, spans,
            &(AccelGrid){ ACCEL_DIV_UP (n_values, VALUES_PER_WORK_ITEM), count }, error) ||
        !accel_dispatcher_run (self->select, &params, spans + 1, &(AccelGrid){ count, 1 }, error))
      return FALSE;
  return TRUE;
}
