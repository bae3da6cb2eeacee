/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/crossfade/ramp.h"

#include "accel/ops/crossfade/params.h"

extern const char accel_ramp_source[];

static void
apply_ramp (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const RampParams params = *(const RampParams *) args->params;
  const float *other = args->inputs[0];
  float *data = args->outputs[0];

  if (params.increment == 0 && !other) {
    for (gsize i = begin; i < end; i++)
      data[i] *= params.start;
    return;
  }
  for (gsize i = begin; i < end; i++) {
    float weight = get_ramp_weight (params, i);

    data[i] = data[i] * weight + (other ? other[i] * (1 - weight) : 0);
  }
}

const AccelDispatchDesc accel_ramp_kernel = { "apply_ramp", accel_ramp_source,
  .cpu_generic = apply_ramp, .params_size = sizeof (RampParams), .n_inputs = 1, .n_outputs = 1,
  .granularity = 1024, .cost = 0.1 };

gboolean
accel_ramp_run (AccelDispatcher *ramp, AccelSpan data, AccelSpan other, gsize frame_size,
    double start, double increment, GError **error)
{
  g_auto (AccelBinding) binding = { 0 };
  RampParams params = { data.size / sizeof (float), frame_size / sizeof (float), (float) start,
    (float) increment };

  return accel_bind (ramp->client, data, ACCEL_ACCESS_WRITE, &binding, error) &&
      accel_dispatcher_run (ramp, &params, (AccelSpan[]){ other, binding.span },
          &(AccelGrid){ params.count, 1 }, error);
}
