/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stage of a demodulator that turns complex samples into real ones. */
#pragma once

#include "accel/core/op.h"
#include "accel/ops/demod/params.h"

/* The input is CF32, and bound to the operation's device. Missing input gives zeros. params->count
 * and params->channel_stride are unused. */
AccelOp *accel_detector_op_new (const DetectParams *params);
