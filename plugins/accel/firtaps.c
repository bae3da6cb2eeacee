/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/firtaps.h"

#include <math.h>

#include "accel/core/chain.h"
#include "accel/ops/resampler/resampler.h"
#include "gst/formats/gstaccelarray.h"

/* A fraction of the lower Nyquist frequency, which is 20 kHz at 44.1 kHz; and dB. */
#define RESAMPLER_PASSBAND 0.91
#define RESAMPLER_ATTENUATION 100

/* The sets of a matrix are along its shorter axis. */
static gpointer
load_taps (const char *name, const char *path, GstSample *data, GError **error)
{
  g_autoptr (GstAccelArray) array =
      path ? gst_accel_array_load (path, error) : gst_accel_array_from_sample (name, data, error);

  if (!array ||
      !gst_accel_array_check_header (array, "^(|n|k|index|time|t|im|imag),",
          "only taps, with the real component first", error))
    return NULL;

  gboolean is_list = gst_accel_array_is_list (array) && !(array->rate > 0);
  gboolean sets_are_columns = array->rate > 0 || array->height >= array->width;
  gsize components = accel_format_info (array->format)->parts, count = array->count * components;
  gsize sets = is_list ? 1 : sets_are_columns ? array->width : array->height;
  gsize length = array->count / MAX (sets, 1);

  if (!is_list && array->count != array->height * array->width) {
    gst_accel_array_reject_shape (
        array, "taps must be a list, or have a column or a row for each channel", error);
    return NULL;
  }
  if (count > (gsize) 2 * ACCEL_FIR_MAX_TAPS) {
    GST_ACCEL_ARRAY_FAIL (array, error, "%" G_GSIZE_FORMAT " taps exceed the maximum of %d",
        array->count, ACCEL_FIR_MAX_TAPS);
    return NULL;
  }

  g_autofree float *values = accel_try_alloc (count, sizeof (float), error);
  if (!values)
    return NULL;
  for (gsize i = 0; i < count; i++) {
    values[i] = (float) gst_accel_array_get_value (array, i);
    if (!isfinite (values[i])) {
      GST_ACCEL_ARRAY_FAIL (array, error, "tap %" G_GSIZE_FORMAT " is not a finite number",
          (sets_are_columns ? i / components / sets : i / components % length) + 1);
      return NULL;
    }
  }

  FirTaps taps = { g_strdup (array->name),
    g_bytes_new_take (g_steal_pointer (&values), count * sizeof (float)), length, sets,
    components == 2, array->header != NULL, sets_are_columns, array->rate,
    g_new0 (FirResampledTaps, 1) };
  return g_memdup2 (&taps, sizeof taps);
}

static void
free_taps (gpointer data)
{
  FirTaps *taps = data;

  g_free (taps->name);
  g_bytes_unref (taps->values);
  g_clear_pointer (&taps->resampled->values, g_bytes_unref);
  g_free (taps->resampled);
  g_free (taps);
}

const GstAccelFileLoader fir_taps_loader = { load_taps, free_taps };

/* An AccelFirDesignFunc for values that are stored as [tap][set]. */
static gboolean
transpose_taps (gconstpointer values, const AccelFirDesc *desc, float *taps, GError **error)
{
  gsize components = desc->complex_taps ? 2 : 1;

  for (gsize i = 0; i < components * desc->length * desc->sets; i++) {
    gsize set = i / components / desc->length, tap = i / components % desc->length;

    taps[i] = ((const float *) values)[(tap * desc->sets + set) * components + i % components];
  }
  return TRUE;
}

/* Converts the real columns of a WAV file to @rate, so that tap @advance keeps its time exactly.
 * The result includes the resampler's ringing before the first tap: without it, a response that
 * starts with its direct sound would change its gain at all frequencies. */
static gboolean
resample_taps (const FirTaps *taps, double rate, guint advance, GError **error)
{
  double nyquist = MIN (rate, taps->rate) / 2;
  g_autoptr (AccelOp) op = accel_resampler_op_new (
      &(AccelResamplerDesc){ ACCEL_FORMAT_F32, taps->sets, taps->sets, taps->rate, rate,
          RESAMPLER_PASSBAND * nyquist, nyquist, RESAMPLER_ATTENUATION },
      error);

  if (!op)
    return FALSE;

  gsize frame_size = accel_op_get_frame_size (op), padding = op->info.history;
  double n_taps = (double) (taps->length + padding) * rate / taps->rate * taps->sets;
  if (n_taps > ACCEL_FIR_MAX_TAPS)
    return GST_ACCEL_ARRAY_FAIL (taps, error,
        "resampled from rate=%.0f to rate=%.10g, it has %.0f taps, which exceeds the maximum of "
        "%d: shorten it, or lower the stream's rate",
        taps->rate, rate, n_taps, ACCEL_FIR_MAX_TAPS);

  g_autoptr (AccelDevice) device = accel_device_open_cpu (error);
  g_autoptr (AccelClient) client = device ? accel_client_new (device, 1) : NULL;
  if (!client || !accel_op_prepare (op, client, error))
    return FALSE;

  /* An input frame and an output frame coincide after each period of the ratio. */
  gint64 n_periods = (advance + op->info.history) / op->info.rate_d + 1;
  accel_op_skip (op, n_periods * op->info.rate_d - advance);

  gint64 new_advance = n_periods * op->info.rate_n + op->info.delay - op->n_output;
  gsize length = accel_op_count (op, taps->length + padding);
  g_autofree float *values = accel_try_alloc (length, frame_size, error);
  AccelChunk output = { length, { accel_host_span (values, length * frame_size) },
    .channel_stride = 1 };
  AccelChunk input = { taps->length,
    { accel_host_span (g_bytes_get_data (taps->values, NULL), taps->length * frame_size) },
    .channel_stride = 1 };
  gssize count = values ? accel_op_process (op, &input, &output, error) : -1;
  if (count < 0)
    return FALSE;
  output = accel_chunk_slice (&output, frame_size, count, length - count);
  if (accel_op_process (op, &(AccelChunk){ padding, .missing = TRUE }, &output, error) < 0)
    return FALSE;
  /* The gain of a filter is proportional to the density of its taps. */
  for (gsize i = 0; i < length * taps->sets; i++)
    values[i] *= (float) (taps->rate / rate);
  g_clear_pointer (&taps->resampled->values, g_bytes_unref);
  *taps->resampled = (FirResampledTaps){ rate, advance,
    g_bytes_new_take (g_steal_pointer (&values), length * frame_size), length, new_advance };
  return TRUE;
}

/* For IQ input, the two columns of a text file are the components of complex taps. */
gboolean
fir_taps_fill_desc (
    const FirTaps *taps, const GstAccelStreamInfo *input, AccelFirOpDesc *desc, GError **error)
{
  gboolean columns_are_components = taps->is_text && input->media_type == GST_ACCEL_MEDIA_IQ &&
      taps->sets == 2 && taps->sets_are_columns;
  guint sets = columns_are_components ? 1 : taps->sets;
  guint advance = desc->omits_tail ? (taps->length - 1) / 2 : 0;
  gboolean is_resampled = taps->rate > 0 && taps->rate != input->rate;
  const FirResampledTaps *cache = taps->resampled;

  desc->fir.is_matrix = sets == 4 && input->channels == 2;
  if (sets > 1 && input->channels > 1 && sets != (guint) input->channels && !desc->fir.is_matrix)
    return GST_ACCEL_ARRAY_FAIL (taps, error,
        "it has %u sets of taps for channels=%d: use one set, one for each channel, or four for "
        "true stereo",
        sets, input->channels);
  if (is_resampled && (cache->rate != input->rate || cache->source_advance != advance) &&
      !resample_taps (taps, input->rate, advance, error))
    return FALSE;
  desc->advance = is_resampled ? cache->advance : advance;
  desc->fir.length = is_resampled ? cache->length : taps->length;
  desc->fir.sets = sets;
  desc->fir.complex_taps = taps->is_complex || columns_are_components;
  desc->taps = g_bytes_ref (is_resampled ? cache->values : taps->values);
  desc->design = sets > 1 && taps->sets_are_columns ? transpose_taps : NULL;
  return TRUE;
}
