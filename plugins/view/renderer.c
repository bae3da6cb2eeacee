/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/view/renderer.h"

#include <math.h>

#define N_BUCKETS 4096
/* The fraction of levels below an automatic range. */
#define LOW_QUANTILE 0.15
#define MIN_DB_RANGE 20
#define MAX_DB_RANGE 120
/* The fraction of a change that an automatic range applies in each frame, unless its top rises. */
#define RANGE_SMOOTHING 0.05

/* A range that includes the noise floor and the maximum of @count levels. */
static void
compute_auto_range (const float *image, gsize count, gboolean decibels, double *low, double *high)
{
  guint buckets[N_BUCKETS + 1] = { 0 }, bucket = 0;
  double min = INFINITY, max = -INFINITY;
  gsize n_finite = 0;

  for (gsize i = 0; i < count; i++) {
    if (isfinite (image[i])) {
      min = MIN (min, image[i]);
      max = MAX (max, image[i]);
      n_finite++;
    }
  }
  if (n_finite == 0)
    min = max = 0;
  *low = min;
  *high = max > min || decibels ? max : min + 1;
  if (!decibels)
    return;

  for (gsize i = 0; i < count && max > min; i++)
    if (isfinite (image[i]))
      buckets[(gsize) ((image[i] - min) * (N_BUCKETS / (max - min)))]++;
  for (gsize below = buckets[0]; max > min && (double) below < LOW_QUANTILE * (double) n_finite;)
    below += buckets[++bucket];
  *low = MAX (min + (max - min) * bucket / N_BUCKETS, max - MAX_DB_RANGE);
  *high = MAX (max, *low + MIN_DB_RANGE);
}

static PlotAxis
update_level_axis (
    Renderer *self, const History *history, const WaterfallProperties *properties, gsize n_pixels)
{
  const GstAccelStreamInfo *stream = &history->stream;
  gboolean decibels = history_renders_decibels (history);
  const char *unit = stream->quantity == ACCEL_FFT_PHASE ? "rad" : decibels ? "dB" : "";
  double low = 0, high = 0;

  if (accel_fft_output_is_level (stream->quantity))
    unit = stream->scaling == ACCEL_FFT_SCALING_DENSITY ? "dBFS/Hz" : "dBFS";
  if (!properties->auto_range)
    return (PlotAxis){ "Level", unit, FALSE, properties->max_db, properties->min_db };

  compute_auto_range (self->image, n_pixels, decibels, &low, &high);
  if (self->high > self->low) {
    low = self->low + (low - self->low) * RANGE_SMOOTHING;
    high = MAX (high, self->high + (high - self->high) * RANGE_SMOOTHING);
  }
  self->low = low;
  self->high = high;
  return (PlotAxis){ "Level", unit, FALSE, high, low };
}

static PlotAxis
get_bin_axis (const History *history)
{
  static const PlotAxis axes[] = {
    [GST_ACCEL_AXIS_UNIT_NONE] = { .name = "Bin", .unit = "" },
    [GST_ACCEL_AXIS_UNIT_SECONDS] = { .name = "Delay", .unit = "s", .prefixed = TRUE },
    [GST_ACCEL_AXIS_UNIT_HERTZ] = { .name = "Frequency", .unit = "Hz", .prefixed = TRUE },
    [GST_ACCEL_AXIS_UNIT_CYCLES] = { .name = "Frequency", .unit = "cycles per sample" },
  };
  const GstAccelAxis *x = &history->stream.x;
  PlotAxis axis = axes[x->unit];
  double step = x->unit ? x->step : 1;
  gint n_negative = x->wraps ? history->stream.width / 2 : 0;

  axis.from = x->start + (history->first_bin - n_negative - 0.5) * step;
  axis.to = axis.from + history->n_columns * history->bins_per_column * step;
  return axis;
}

static char *
format_title (const char *title, const GstAccelSpectrum *spectrum)
{
  g_autofree char *text = g_utf8_make_valid (title ? title : "", -1);

  if (spectrum->origin == GST_ACCEL_MEDIA_NONE)
    return g_steal_pointer (&text);
  return g_strdup_printf ("%s%s%d points, %s window", text, *text ? "  ·  " : "", spectrum->size,
      gst_accel_enum_get_nick (gst_accel_window_get_type (), spectrum->window));
}

gboolean
renderer_draw_frame (Renderer *self, History *history, const GstAccelSpectrum *spectrum,
    const WaterfallProperties *properties, PlotAxis time_axis, double elapsed, GstVideoFrame *frame,
    GError **error)
{
  PlotArea area = plot_get_area (frame->info.width, frame->info.height, properties->trace);
  gsize n_pixels = (gsize) area.width * area.height, n_values = n_pixels + (gsize) 2 * area.width;

  if (!self->client) {
    g_autoptr (AccelDevice) cpu = accel_device_open_cpu (error);

    if (!cpu)
      return FALSE;
    self->client = accel_client_new (cpu, 1);
  }
  if (!self->image || n_values > self->capacity) {
    g_free (self->image);
    self->capacity = n_values;
    self->image = accel_try_alloc (n_values, sizeof (float), error);
    if (!self->image)
      return FALSE;
  }

  g_autofree char *title = format_title (properties->title, spectrum);
  float *levels = self->image + n_pixels, *peaks = levels + area.width;

  history_render_image (history, self->image, area.width, area.height);
  history_render_trace (
      history, (float) (properties->peak_decay * elapsed), levels, peaks, area.width);

  Plot plot = { title, get_bin_axis (history), time_axis,
    update_level_axis (self, history, properties, n_pixels), self->image,
    properties->colormap == GST_ACCEL_COLORMAP_NONE ? ACCEL_COLORMAP_GRAY : properties->colormap,
    properties->trace ? levels : NULL, peaks };
  return plot_draw (&plot, self->client, frame, error);
}

void
renderer_clear (Renderer *self)
{
  g_clear_pointer (&self->client, accel_client_unref);
  g_free (self->image);
  *self = (Renderer){ 0 };
}
