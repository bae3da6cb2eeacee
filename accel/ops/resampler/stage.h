/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of a resampler: low-pass filters that change the rate by an exact ratio.
 *
 * A filter's output starts before its input does. So that no stage loses that part, the frames
 * between two stages begin with a lead: output j stands for the input frame with the index
 * (j - output_lead) * rate_d / rate_n + input_lead.
 */
#pragma once

#include "accel/core/ratio.h"
#include "accel/design/low-pass.h"
#include "accel/ops/resampler/resampler.h"

#define ACCEL_RESAMPLER_MAX_STAGES 8
/* The relative rounding error that a rate or a band edge may have. */
#define RATE_TOLERANCE 1e-12

/* Converts a cost to the unit of AccelOpInfo. */
#define POINTS_PER_NANOSECOND 0.8

typedef struct {
  gint64 rate_n, rate_d; /* coprime, and below 2^31 */
  AccelLowPass low_pass; /* in cycles per input sample */
  gint64 half_length; /* of the filter, in input frames; 0 copies the input */
  gint64 input_lead, output_lead;
  /* 0 for a polyphase filter. Otherwise the forward FFT has scale * rate_d points, the inverse one
   * has scale * rate_n, and a block advances by hop * rate_d input frames. */
  gint64 scale, hop;
  gint64 phases; /* of a polyphase filter; it interpolates between them unless there are rate_n */
  double cost; /* estimated nanoseconds per input frame, on one CPU thread */
} AccelResamplerStage;

typedef struct {
  AccelResamplerStage stages[ACCEL_RESAMPLER_MAX_STAGES];
  guint n_stages;
  double cost; /* estimated nanoseconds per second of the stream */
} AccelResamplerPlan;

/* @desc is valid. The plan does not depend on the device or the frequencies, so the latency is
 * known before a device is selected. Its cost is infinite if there is none. */
AccelResamplerPlan accel_resampler_choose_plan (const AccelResamplerDesc *desc);

/* Only the layout of the input, and for the second also the frequencies, are used from @desc. */
AccelOp *accel_polyphase_op_new (const AccelResamplerDesc *desc, const AccelResamplerStage *stage);
AccelOp *accel_subband_op_new (const AccelResamplerDesc *desc, const AccelResamplerStage *stage);

static inline gboolean
accel_resampler_stage_is_equal (const AccelResamplerStage *a, const AccelResamplerStage *b)
{
  return a->rate_n == b->rate_n && a->rate_d == b->rate_d &&
      a->low_pass.cutoff == b->low_pass.cutoff &&
      a->low_pass.transition == b->low_pass.transition &&
      a->low_pass.attenuation == b->low_pass.attenuation && a->input_lead == b->input_lead &&
      a->output_lead == b->output_lead && a->scale == b->scale && a->hop == b->hop;
}

/* The index of the input frame at or before output @index. *@remainder is the distance from it, in
 * units of 1 / rate_n. */
static inline gint64
accel_resampler_stage_get_position (
    const AccelResamplerStage *stage, gint64 index, gint64 *remainder)
{
  gint64 n = stage->rate_n, count = index - stage->output_lead;

  *remainder = (count % n + n) * (stage->rate_d % n) % n;
  return accel_scale_down (count, stage->rate_d, n, 0) + stage->input_lead;
}

/* The first output that stands for input frame @position or a later one. */
static inline gint64
accel_resampler_stage_get_index (const AccelResamplerStage *stage, gint64 position)
{
  return accel_scale_up (position - stage->input_lead, stage->rate_n, stage->rate_d, 0) +
      stage->output_lead;
}

/* The input frames that the first output waits for, apart from block processing. */
static inline gint64
accel_resampler_stage_get_latency (const AccelResamplerStage *stage)
{
  return accel_scale_up (-stage->output_lead, stage->rate_d, stage->rate_n, 0) + stage->input_lead +
      stage->half_length;
}
