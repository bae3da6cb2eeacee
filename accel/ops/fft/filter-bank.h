/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first stage of a polyphase filter bank: weights long frames, and sums the polyphase branches
 * of each into one FFT input. A circular shift that follows the frame position keeps every bin at
 * baseband. */
#pragma once

#include "accel/ops/fft/fft.h"

typedef struct AccelFilterBank AccelFilterBank;

/* The prototype filter for @desc, for g_free(): its window times a sinc one bin wide. */
double *accel_filter_bank_make_weights (const AccelFftDesc *desc, GError **error);

AccelFilterBank *accel_filter_bank_new (
    AccelClient *client, const AccelFftDesc *desc, const double *weights, GError **error);
void accel_filter_bank_free (AccelFilterBank *self);

/* Sets the distance in samples from the first frame of the stream to the next frame. */
void accel_filter_bank_set_position (AccelFilterBank *self, guint64 position);

/* Processes the first sums->count of the bound @frames. @sums is valid until the next call. */
gboolean accel_filter_bank_run (
    AccelFilterBank *self, const AccelFrames *frames, AccelFrames *sums, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelFilterBank, accel_filter_bank_free)
