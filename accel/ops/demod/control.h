/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stage of a demodulator that adapts to the signal: the squelch, the recovery of a carrier,
 * pilot or CTCSS tone, and the AGC.
 *
 * It has no feedback loop at the sample rate. It measures the input about once per millisecond,
 * derives coefficients from windows of those measurements, and applies them to the delayed input.
 */
#pragma once

#include "accel/ops/demod/control-params.h"
#include "accel/ops/demod/demod-op.h"

typedef struct {
  guint type, gate; /* CONTROL_* and GATE_* */
  guint channels, output_components;
  double rate; /* in Hz */
  double threshold; /* the power that opens the squelch */
  double tone, tone_tolerance; /* in Hz */
  double min_tone; /* an amplitude */
  double agc_hang, agc_decay; /* in seconds, and in dB per second */
  AccelDemodReportFunc report;
  gpointer user_data;
} AccelControlDesc;

/* The input is interleaved floats, and bound to the operation's device. An update changes only the
 * threshold and the AGC's times. */
AccelOp *accel_control_op_new (const AccelControlDesc *desc);
