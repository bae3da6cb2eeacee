/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The demodulator as an operation. Unstable API. */
#pragma once

#include "accel/core/op.h"
#include "accel/ops/demod/demod.h"
#include "accel/ops/demod/level.h"

G_BEGIN_DECLS

typedef enum {
  ACCEL_DEMOD_AGC_OFF,
  ACCEL_DEMOD_AGC_SLOW,
  ACCEL_DEMOD_AGC_FAST,
} AccelDemodAgc;

/* The levels of all channels at @count times. During a crossfade, both operations report. */
typedef struct {
  double time, interval; /* in seconds: of the first since the reset, and between two */
  gsize count, channels;
  const AccelDemodLevel *levels; /* [time][channel] */
  gboolean is_first; /* since the reset */
} AccelDemodReport;

typedef void (*AccelDemodReportFunc) (const AccelDemodReport *report, gpointer user_data);

/* Frequencies are in Hz. */
typedef struct {
  AccelDemodDesc demod; /* its audio_rate is the exact output rate */
  double input_bandwidth; /* that the input is already limited to; 0 if unknown */
  double audio_bandwidth; /* 0 selects the mode's default */
  double pitch; /* of a CW carrier; 0 selects the default */
  double ctcss; /* the tone that the squelch requires, or 0; only for ACCEL_DEMOD_NBFM */
  gboolean stereo; /* two output channels for each input channel; they differ only for WBFM */
  AccelDemodAgc agc;
  /* Optional. Processing calls it, and waits for the device first. */
  AccelDemodReportFunc report;
  gpointer user_data;
} AccelDemodOpDesc;

/* A chain of the channel filter, the detector, the squelch, the audio filter, the de-emphasis and
 * the AGC, without the stages that @desc does not need. An update changes only the squelch
 * threshold and the AGC's speed; a crossfade around it changes everything else. */
ACCEL_API AccelOp *accel_demod_op_new (const AccelDemodOpDesc *desc, GError **error);

G_END_DECLS
