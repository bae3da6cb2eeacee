/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams mono audio or IQ through a harness, and records the output by sample offset. */
#pragma once

#include <complex.h>

#include "tests/elements/common.h"

typedef struct {
  GstHarness *harness;
  gint rate;
  gboolean is_iq;
  guint64 position; /* of the next input sample */

  GArray *output; /* double complex, indexed by offset; NaN where no buffer covers it */
  gsize n_samples, n_discontinuities; /* in the output, after its first buffer */
} SignalStream;

/* The launch line is as for harness_new(), and names the element under test "e". */
SignalStream *signal_stream_new (const char *launch, gint rate, gboolean is_iq);
void signal_stream_free (SignalStream *self);

/* Pushes @signal from the current position to index @end - 1, in buffers of 5 ms. */
void signal_stream_push (SignalStream *self, const double complex *signal, gsize end);
/* Advances to @end with a GAP event. */
void signal_stream_push_gap (SignalStream *self, guint64 end);
/* Records the pending output buffers. With @send_eos, ends the stream first. */
void signal_stream_pull (SignalStream *self, gboolean send_eos);

/* exp (2 pi i * frequency * n) for @length values of n, for g_free(). */
double complex *make_tone (double frequency, gsize length);

static inline double complex
signal_stream_get (const SignalStream *self, gsize index)
{
  g_assert_cmpuint (index, <, self->output->len);
  return g_array_index (self->output, double complex, index);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SignalStream, signal_stream_free)
