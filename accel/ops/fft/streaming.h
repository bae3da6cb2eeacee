/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a plan continue a stream across omitted frames and across a change of plan. Not installed.
 */
#pragma once

#include "accel/ops/fft/fft.h"

/* Makes the next frame number @frame_index of a stream whose frames are @hop samples apart. That
 * sets its position in the averaging group and a filter bank's phase. The running average stays. */
void accel_fft_seek (AccelFft *fft, guint64 frame_index, gsize hop);

/* Writes the running average, which must hold a frame, as one output. The state is unchanged. */
gboolean accel_fft_read_average (AccelFft *fft, AccelSpan output, GError **error);

/* Takes the running average of @previous, which has the same client and output size. */
void accel_fft_take_average (AccelFft *fft, AccelFft *previous);
