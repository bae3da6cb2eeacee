/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/convert/loader.h"

gboolean
accel_loader_init (AccelLoader *self, AccelClient *client, AccelFormat format, guint channels,
    guint sample_stride, guint components, GError **error)
{
  *self = (AccelLoader){ client,
    accel_convert_new (
        client, &(AccelConvertDesc){ .from = format, .to = ACCEL_FORMAT_F32 }, error),
    format, MAX (channels, 1), MAX (sample_stride, 1), components };
  return self->convert != NULL;
}

void
accel_loader_clear (AccelLoader *self)
{
  g_clear_pointer (&self->convert, accel_convert_free);
}

gboolean
accel_loader_run (const AccelLoader *self, const AccelSignal *signal, gint64 first, gsize count,
    AccelSpan rows, gsize pitch, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (self->format);
  gsize from = self->sample_stride * format->bytes, to = self->components * sizeof (float);
  gsize begin = CLAMP (-first, 0, (gint64) count);
  gsize end = CLAMP (
      (gint64) (signal->span.size ? signal->length : 0) - first, (gint64) begin, (gint64) count);

  for (gsize c = 0; c < self->channels && end - begin < count; c++)
    if (!accel_zero (self->client, accel_span_slice (rows, c * pitch * to, count * to), error))
      return FALSE;
  if (begin == end)
    return TRUE;
  if ((first + begin) * from > signal->span.size)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Sample %" G_GINT64_FORMAT " of the signal is outside its span of %" G_GSIZE_FORMAT
        " bytes",
        first + (gint64) begin, signal->span.size);
  return accel_convert_run (self->convert,
      (gsize[]){ 1, 1, self->channels, end - begin, format->parts },
      &(AccelView){ accel_span_from (signal->span, (first + begin) * from),
          { 0, 0, signal->channel_stride * format->bytes, from, format->bytes / format->parts } },
      &(AccelView){ accel_span_from (rows, begin * to), { 0, 0, pitch * to, to, sizeof (float) } },
      error);
}
