/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The oscillators of an FFT stage: one for each channel, with a phase of 64 bits.
 *
 * A retune applies from the output that stands for the next input frame. Earlier outputs may still
 * be incomplete, so the previous tunings are queued until the output has passed them.
 */
#pragma once

#include "accel/ops/resampler/params.h"
#include "accel/ops/resampler/stage.h"

typedef struct {
  const AccelResamplerStage *stage;
  guint n_channels;
  AccelOscillator *oscillators; /* with their phases at input frame 0 */
  GQueue tunings; /* the oldest first */
} AccelTuner;

/* @stage must outlive the tuner. A reset must follow. */
void accel_tuner_init (
    AccelTuner *self, const AccelResamplerStage *stage, const AccelResamplerDesc *desc);
void accel_tuner_clear (AccelTuner *self);

/* Input frame 0 is the frame with the index @position in the whole stream. */
void accel_tuner_reset (AccelTuner *self, guint64 position);

/* As in AccelOpClass, where the next input frame is @position. */
guint accel_tuner_get_oscillators (
    const AccelTuner *self, gint64 position, AccelOscillator *oscillators);
void accel_tuner_set_oscillators (
    AccelTuner *self, gint64 position, const AccelOscillator *oscillators);

/* Returns the SubbandTuning of each channel for output @index, and lowers *@end to the first output
 * that it does not apply to. @index never decreases, and the tuner owns the buffer. */
AccelBuffer *accel_tuner_get_table (
    AccelTuner *self, AccelClient *client, gint64 index, gint64 *end, GError **error);
