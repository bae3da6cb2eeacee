/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of fades and gains: weights frames of floats with a linear ramp. */
#pragma once

#include "accel/core/dispatch.h"

extern const AccelDispatchDesc accel_ramp_kernel;

/* Multiplies frame f of @data by w = @start + f * @increment, in place, and adds 1 - w times frame
 * f of @other unless that is empty. @ramp dispatches accel_ramp_kernel. @frame_size is in bytes. */
gboolean accel_ramp_run (AccelDispatcher *ramp, AccelSpan data, AccelSpan other, gsize frame_size,
    double start, double increment, GError **error);
