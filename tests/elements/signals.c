/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/elements/signals.h"

#include <math.h>

SignalStream *
signal_stream_new (const char *launch, gint rate, gboolean is_iq)
{
  g_autofree char *caps = g_strdup_printf ("%s%d",
      is_iq ? "application/x-iq,format=CF32,rate=(double)"
            : "audio/x-raw,format=" GST_AUDIO_NE (F32) ",layout=interleaved,channels=1,rate=",
      rate);
  SignalStream stream = { harness_new (launch, caps), rate, is_iq,
    .output = g_array_new (FALSE, FALSE, sizeof (double complex)) };

  return g_memdup2 (&stream, sizeof stream);
}

void
signal_stream_free (SignalStream *self)
{
  gst_harness_teardown (self->harness);
  g_array_unref (self->output);
  g_free (self);
}

static GstClockTime
get_time (const SignalStream *self, guint64 position)
{
  return gst_util_uint64_scale_round (position, GST_SECOND, self->rate);
}

void
signal_stream_push (SignalStream *self, const double complex *signal, gsize end)
{
  gsize components = self->is_iq ? 2 : 1;

  while (self->position < end) {
    gsize count = MIN (end - self->position, (gsize) self->rate / 200);
    float *values = g_new (float, components *count);

    for (gsize i = 0; i < components * count; i++) {
      double complex sample = signal[self->position + i / components];

      values[i] = (float) (i % components ? cimag (sample) : creal (sample));
    }

    GstBuffer *buffer = gst_buffer_new_wrapped (values, components * count * sizeof (float));
    GST_BUFFER_PTS (buffer) = get_time (self, self->position);
    GST_BUFFER_OFFSET (buffer) = self->position;
    GST_BUFFER_OFFSET_END (buffer) = self->position += count;
    push_ok (self->harness, buffer);
    signal_stream_pull (self, FALSE);
  }
}

void
signal_stream_push_gap (SignalStream *self, guint64 end)
{
  GstClockTime start = get_time (self, self->position);

  fail_unless (gst_harness_push_event (
      self->harness, gst_event_new_gap (start, get_time (self, end) - start)));
  self->position = end;
  signal_stream_pull (self, FALSE);
}

void
signal_stream_pull (SignalStream *self, gboolean send_eos)
{
  if (send_eos)
    gst_harness_push_event (self->harness, gst_event_new_eos ());
  while (gst_harness_buffers_in_queue (self->harness) > 0) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (self->harness);
    gsize first = GST_BUFFER_OFFSET (buffer);
    gsize count = GST_BUFFER_OFFSET_END (buffer) - GST_BUFFER_OFFSET (buffer);
    gsize sample_size = gst_buffer_get_size (buffer) / count;
    GstMapInfo map;

    g_assert_cmpuint (first, >=, self->output->len);
    self->n_discontinuities += self->n_samples > 0 && GST_BUFFER_IS_DISCONT (buffer);
    self->n_samples += count;
    while (self->output->len < first)
      g_array_append_vals (self->output, &(double complex){ NAN }, 1);
    fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
    for (gsize i = 0; i < count; i++) {
      const float *values = (const float *) (map.data + i * sample_size);
      double complex sample = values[0] + I * (sample_size > sizeof (float) ? values[1] : 0.0);

      g_array_append_val (self->output, sample);
    }
    gst_buffer_unmap (buffer, &map);
  }
}

double complex *
make_tone (double frequency, gsize length)
{
  double complex *tone = g_new (double complex, length);

  for (gsize n = 0; n < length; n++)
    tone[n] = cexp (2 * G_PI * I * frequency * (double) n);
  return tone;
}
