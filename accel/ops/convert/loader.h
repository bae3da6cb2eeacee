/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts samples of any format and layout into one row of floats for each channel. */
#pragma once

#include "accel/core/signal.h"
#include "accel/ops/convert/convert.h"

typedef struct {
  AccelClient *client; /* borrowed */
  AccelConvert *convert;
  AccelFormat format;
  gsize channels, sample_stride;
  gsize components; /* floats per output sample; a real input leaves a second one unwritten */
} AccelLoader;

gboolean accel_loader_init (AccelLoader *self, AccelClient *client, AccelFormat format,
    guint channels, guint sample_stride, guint components, GError **error);
void accel_loader_clear (AccelLoader *self);

/* Writes @count samples from @first to rows that are @pitch samples apart. Samples outside
 * @signal are zero, as are all if its span is empty. */
gboolean accel_loader_run (const AccelLoader *self, const AccelSignal *signal, gint64 first,
    gsize count, AccelSpan rows, gsize pitch, GError **error);
