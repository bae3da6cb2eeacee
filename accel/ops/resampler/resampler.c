/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Validates a specification, and connects the stages of its plan. */
#include "accel/ops/resampler/stage.h"

#include <math.h>

#include "accel/core/chain.h"
#include "accel/ops/mixer/mixer.h"

static gboolean
validate_filter (const AccelResamplerDesc *desc, GError **error)
{
  double ratio = desc->output_rate / desc->input_rate;
  double lower_rate = MIN (desc->input_rate, desc->output_rate);

  if (!(lower_rate > 0 && ratio * ACCEL_RESAMPLER_MAX_DECIMATION >= 1 &&
          ratio <= ACCEL_RESAMPLER_MAX_INTERPOLATION))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid output rate=%.10g for an input rate of %.10g: their ratio must be from 1/%d to %d",
        desc->output_rate, desc->input_rate, ACCEL_RESAMPLER_MAX_DECIMATION,
        ACCEL_RESAMPLER_MAX_INTERPOLATION);
  if (desc->stopband == 0 && ratio == 1)
    return TRUE;
  if (!(desc->passband >= 0 && desc->passband < desc->stopband &&
          desc->passband + desc->stopband <= lower_rate * (1 + RATE_TOLERANCE)))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid passband=%.10g and stopband=%.10g: they must ascend from 0, and their sum must be "
        "at most the lower rate, %.10g Hz",
        desc->passband, desc->stopband, lower_rate);
  return (desc->attenuation >= 20 && desc->attenuation <= 140) ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid attenuation=%g: it must be from 20 to 140 dB", desc->attenuation);
}

static gboolean
validate_input (const AccelResamplerDesc *desc, GError **error)
{
  if (desc->format >= ACCEL_N_FORMATS || desc->channels == 0 || desc->sample_stride == 0)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid format=%d, channels=%u or sample_stride=%u: use an AccelFormat, and counts of at "
        "least 1",
        desc->format, desc->channels, desc->sample_stride);
  if (desc->n_frequencies >
      (desc->channels == 1 && desc->sample_stride == 1 ? ACCEL_RESAMPLER_MAX_FREQUENCIES : 0))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid n_frequencies=%u for channels=%u: up to %d can be taken from one channel",
        desc->n_frequencies, desc->channels, ACCEL_RESAMPLER_MAX_FREQUENCIES);
  for (guint i = 0; i < desc->n_frequencies; i++)
    if (!(fabs (desc->frequencies[i]) <= desc->input_rate / 2))
      return accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid frequencies[%u]=%.10g: it must be within half the rate, %.10g Hz, of 0", i,
          desc->frequencies[i], desc->input_rate / 2);
  return TRUE;
}

AccelOp *
accel_resampler_op_new (const AccelResamplerDesc *user_desc, GError **error)
{
  AccelResamplerDesc desc = *user_desc;

  if (!validate_filter (&desc, error) || !validate_input (&desc, error))
    return NULL;
  /* For one channel, a mixer and decimators are faster than a transform of the whole band. */
  if (desc.n_frequencies > 0) {
    desc.frequency = desc.frequencies[0];
    desc.has_mixer = desc.n_frequencies == 1;
    desc.n_frequencies -= desc.has_mixer;
  }

  AccelResamplerPlan plan = accel_resampler_choose_plan (&desc);
  if (!isfinite (plan.cost)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "No filter from %.10g Hz to %.10g Hz fits the limits of memory and of %.3g ms per block at "
        "rate=%.10g: widen the transition band, or allow longer blocks",
        desc.passband, desc.stopband, desc.max_block * 1e3, desc.input_rate);
    return NULL;
  }

  AccelChainStage stages[1 + ACCEL_RESAMPLER_MAX_STAGES];
  gsize input_frame_step = (gsize) desc.sample_stride * accel_format_info (desc.format)->bytes;
  guint n_stages = 0;
  if (desc.has_mixer) {
    AccelOp *mixer = accel_mixer_op_new (&(AccelMixerDesc){ desc.format, desc.channels,
                                             desc.sample_stride, desc.frequency, desc.input_rate },
        error);

    if (!mixer)
      return NULL;
    stages[n_stages++] = (AccelChainStage){ mixer, .planar_output = TRUE };
    desc.format = ACCEL_FORMAT_CF32;
    desc.sample_stride = 1;
  }
  for (const AccelResamplerStage *stage = plan.stages; stage < plan.stages + plan.n_stages;
       stage++) {
    AccelOp *op = (stage->scale ? accel_subband_op_new : accel_polyphase_op_new) (&desc, stage);

    g_debug ("Stage %" G_GINT64_FORMAT "/%" G_GINT64_FORMAT ": %" G_GINT64_FORMAT
             " taps, %" G_GINT64_FORMAT " phases, FFT size %" G_GINT64_FORMAT ", %.2f ns a frame",
        stage->rate_n, stage->rate_d, 2 * stage->half_length + 1, stage->phases,
        stage->scale * stage->rate_d, stage->cost);
    stages[n_stages++] = (AccelChainStage){ op };
    desc = (AccelResamplerDesc){ op->info.format, op->info.channels, op->info.channels };
  }
  return n_stages == 1 ? stages[0].op : accel_chain_new (stages, n_stages, input_frame_step);
}
