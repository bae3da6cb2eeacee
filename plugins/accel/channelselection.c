/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/channelselection.h"

#define MAX_SELECTED_CHANNELS 65536

void
convert_view_bins_as_channels (GstAccelOutputInfo *output)
{
  const GstAccelStreamInfo bank = output->stream;

  if (!gst_accel_media_type_is_signal (bank.spectrum.origin) || bank.spectrum.taps_per_bin <= 1 ||
      bank.format != ACCEL_FORMAT_CF32 || bank.height != 1 || !(bank.rate > 0))
    return;
  output->stream = gst_accel_stream_info_make (GST_ACCEL_MEDIA_IQ, bank.format);
  output->stream.channels = bank.channels * bank.width;
  output->stream.rate = bank.rate;

  g_autofree double *frequencies = g_new (double, output->stream.channels);
  for (gint c = 0; c < bank.channels; c++) {
    double offset = gst_accel_stream_info_get_channel_frequency (&bank, c) - bank.center_frequency;

    for (gint bin = 0; bin < bank.width; bin++)
      frequencies[c * bank.width + bin] =
          gst_accel_axis_get_value (&bank.x, bin, bank.width) + offset;
  }
  gst_accel_output_info_set_channel_frequencies (output, frequencies);
}

/* Appends the indices of @entry, which is "index", "first:last" or "first:last:step". */
static gboolean
append_range (GArray *indices, const char *entry, gint n_channels, GError **error)
{
  g_auto (GStrv) fields = g_strsplit (entry, ":", 3);
  gint64 values[] = { 0, 0, 1 };
  gboolean is_valid = fields[0] != NULL;

  for (guint i = 0; is_valid && fields[i]; i++)
    is_valid =
        g_ascii_string_to_signed (g_strstrip (fields[i]), 10, i == 2, G_MAXINT, &values[i], NULL);
  if (!is_valid)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "\"%.40s\" is neither a channel index from 0 nor a range: write a list such as 3,0,8:15 or "
        "first:last:step, with a step of 1 or more",
        entry);

  gint64 first = values[0], last = fields[1] ? values[1] : first;
  gint64 count = ABS (last - first) / values[2] + 1, step = last < first ? -values[2] : values[2];
  if (MAX (first, last) >= n_channels)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "the input has channels=%d and no channel %d: use indices from 0 to %d", n_channels,
        (gint) MAX (first, last), n_channels - 1);
  if (indices->len + count > MAX_SELECTED_CHANNELS)
    return accel_fail (
        error, ACCEL_ERROR_INVALID, "list at most %d channels", MAX_SELECTED_CHANNELS);
  for (gint64 i = 0; i < count; i++)
    g_array_append_vals (indices, &(guint32){ first + i * step }, 1);
  return TRUE;
}

GArray *
convert_parse_selection (const char *text, const GstAccelStreamInfo *stream, GError **error)
{
  g_autoptr (GArray) indices = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_auto (GStrv) entries = g_strsplit (text, ",", -1);
  gboolean ok = stream->media_type != GST_ACCEL_MEDIA_VIDEO ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "the input is video: convert it to arrays with another dspconvert first");

  for (guint i = 0; ok && entries[i]; i++)
    ok = append_range (indices, entries[i], stream->channels, error);
  if (ok)
    return g_steal_pointer (&indices);
  g_prefix_error (error, "Invalid select=\"%.80s\": ", text);
  return NULL;
}

/* A mask lists positions in ascending order, so channels in any other order have none. Neither has
 * a single channel, which is mono. */
static guint64
select_positions (guint64 mask, const GArray *indices)
{
  guint64 selected = 0;

  for (guint i = 0; i < indices->len; i++) {
    guint64 remaining = mask;

    for (guint32 n = g_array_index (indices, guint32, i); n > 0 && remaining; n--)
      remaining &= remaining - 1;

    guint64 position = remaining & -remaining;
    if (position <= selected)
      return 0;
    selected |= position;
  }
  return indices->len > 1 ? selected : 0;
}

void
convert_apply_selection (GstAccelOutputInfo *output, const GArray *indices)
{
  GstAccelStreamInfo *stream = &output->stream;
  const GstAccelStreamInfo input = *stream;

  stream->channels = (gint) indices->len;
  stream->channel_mask = select_positions (input.channel_mask, indices);
  stream->frequencies = (GstAccelFrequencies){ 0 };
  if (!gst_accel_stream_info_has_channel_frequencies (&input))
    return;

  g_autofree double *frequencies = g_new (double, indices->len);
  for (guint i = 0; i < indices->len; i++)
    frequencies[i] = gst_accel_stream_info_get_channel_frequency (
        &input, (gint) g_array_index (indices, guint32, i));
  gst_accel_output_info_set_channel_frequencies (output, frequencies);
  if (input.spectrum.origin == GST_ACCEL_MEDIA_IQ)
    stream->x.start += stream->center_frequency - input.center_frequency;
}
