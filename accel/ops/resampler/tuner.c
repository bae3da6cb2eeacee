/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/resampler/tuner.h"

#include "accel/ops/mixer/mixer.h"

typedef struct {
  gint64 first_output;
  AccelBuffer *buffer; /* a copy of the table on the device, from its first use */
  SubbandTuning table[];
} Tuning;

static void
free_tuning (gpointer data)
{
  g_clear_pointer (&((Tuning *) data)->buffer, accel_buffer_unref);
  g_free (data);
}

/* Selecting the nearest bin mixes by all of the frequency except a residual of up to half a bin,
 * but from a phase of 0 at the start of each block. The rotation makes up for both. */
static SubbandTuning
compute_tuning (const AccelResamplerStage *stage, AccelOscillator oscillator)
{
  gint64 size = stage->scale * stage->rate_d, remainder = 0;
  gint64 start = accel_resampler_stage_get_position (stage, 0, &remainder) - stage->half_length;
  double shift = (double) stage->half_length + (double) remainder / (double) stage->rate_n;
  double bin = (double) (gint64) oscillator.phase_increment * 0x1p-64 * (double) size;
  double residual = (bin - rint (bin)) / (double) size; /* cycles per input frame */

  return (SubbandTuning){ oscillator.phase + start * oscillator.phase_increment +
        (guint64) llrint (ldexp (residual * shift, 64)),
    stage->hop * stage->rate_d * oscillator.phase_increment,
    (guint64) llrint (ldexp (residual * (double) stage->rate_d / (double) stage->rate_n, 64)),
    (llrint (bin) + size) % size };
}

/* Queues the current oscillators for the outputs from @first_output on. */
static void
add_tuning (AccelTuner *self, gint64 first_output)
{
  Tuning *tuning = g_malloc0 (sizeof (Tuning) + self->n_channels * sizeof (SubbandTuning));

  while (self->tunings.tail && ((Tuning *) self->tunings.tail->data)->first_output >= first_output)
    free_tuning (g_queue_pop_tail (&self->tunings));
  tuning->first_output = first_output;
  for (guint c = 0; c < self->n_channels; c++)
    tuning->table[c] = compute_tuning (self->stage, self->oscillators[c]);
  g_queue_push_tail (&self->tunings, tuning);
}

void
accel_tuner_init (
    AccelTuner *self, const AccelResamplerStage *stage, const AccelResamplerDesc *desc)
{
  *self = (AccelTuner){ stage, desc->n_frequencies, g_new0 (AccelOscillator, desc->n_frequencies) };
  for (guint c = 0; c < self->n_channels; c++)
    self->oscillators[c].phase_increment =
        accel_compute_phase_increment (desc->frequencies[c], desc->input_rate);
}

void
accel_tuner_clear (AccelTuner *self)
{
  g_queue_clear_full (&self->tunings, free_tuning);
  g_free (self->oscillators);
}

void
accel_tuner_reset (AccelTuner *self, guint64 position)
{
  for (guint c = 0; c < self->n_channels; c++)
    self->oscillators[c].phase = position * self->oscillators[c].phase_increment;
  add_tuning (self, 0);
}

static AccelOscillator
advance_oscillator (AccelOscillator oscillator, gint64 n_frames)
{
  oscillator.phase += n_frames * oscillator.phase_increment;
  return oscillator;
}

guint
accel_tuner_get_oscillators (const AccelTuner *self, gint64 position, AccelOscillator *oscillators)
{
  for (guint c = 0; oscillators && c < self->n_channels; c++)
    oscillators[c] = advance_oscillator (self->oscillators[c], position);
  return self->n_channels;
}

void
accel_tuner_set_oscillators (AccelTuner *self, gint64 position, const AccelOscillator *oscillators)
{
  gboolean has_changed = FALSE;

  for (guint c = 0; c < self->n_channels; c++) {
    AccelOscillator oscillator = advance_oscillator (oscillators[c], -position);

    has_changed |= oscillator.phase != self->oscillators[c].phase ||
        oscillator.phase_increment != self->oscillators[c].phase_increment;
    self->oscillators[c] = oscillator;
  }
  if (has_changed)
    add_tuning (self, position > 0 ? accel_resampler_stage_get_index (self->stage, position) : 0);
}

AccelBuffer *
accel_tuner_get_table (
    AccelTuner *self, AccelClient *client, gint64 index, gint64 *end, GError **error)
{
  const Tuning *next = NULL;

  while ((next = g_queue_peek_nth (&self->tunings, 1)) && next->first_output <= index)
    free_tuning (g_queue_pop_head (&self->tunings));
  if (next)
    *end = MIN (*end, next->first_output);

  Tuning *tuning = g_queue_peek_head (&self->tunings);
  if (!tuning->buffer)
    tuning->buffer = accel_buffer_new_with (
        client, tuning->table, self->n_channels * sizeof (SubbandTuning), error);
  return tuning->buffer;
}
