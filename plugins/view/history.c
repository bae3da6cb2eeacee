/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/view/history.h"

#include <math.h>
#include <string.h>

/* Stored rows and columns for each pixel of a whole image. They bound the blur from coarsening. */
#define ROW_OVERSAMPLING 4
#define COLUMN_OVERSAMPLING 2
/* Absorbs rounding errors in positions that are integers in exact arithmetic. */
#define EPSILON 1e-6
/* A scrolling trace shows corrupted spectra after a second, and this many slots, with no valid one.
 */
#define MIN_TRACE_TIMEOUT 4

/* The rows after the ring. */
typedef enum {
  TRACE_NEWEST,
  TRACE_RECENT, /* the maximum since history_render_trace() */
  TRACE_PEAKS, /* in the unit of the image */
  N_TRACE_ROWS
} TraceRow;

static void
clear_levels (float *levels, gsize count)
{
  for (gsize i = 0; i < count; i++)
    levels[i] = -INFINITY;
}

/* Ignores a @level that is NaN. */
static inline float
select_max (float maximum, float level)
{
  return level > maximum ? level : maximum;
}

static void
merge_levels (float *output, const float *input, gint count)
{
  for (gint i = 0; i < count; i++)
    output[i] = select_max (output[i], input[i]);
}

/* Raises output x to the maximum of the @scale inputs from @offset + x * @scale, and at least one.
 */
static void
merge_resampled (
    float *output, gint n_outputs, const float *input, gint n_inputs, double offset, double scale)
{
  if (scale == 1 && offset == floor (offset)) {
    gint first = (gint) CLAMP (-offset, 0, n_outputs);
    gint end = (gint) CLAMP (n_inputs - offset, 0, n_outputs);

    if (first < end)
      merge_levels (output + first, input + first + (gint) offset, end - first);
    return;
  }
  for (gint x = 0; x < n_outputs; x++) {
    double position = offset + x * scale + EPSILON;
    gint first = (gint) CLAMP (position, 0, n_inputs);
    gint end = (gint) CLAMP (position + MAX (scale, 1), 0, n_inputs);

    for (gint i = first; i < end; i++)
      output[x] = select_max (output[x], input[i]);
  }
}

static float *
get_row (const History *self, guint64 row)
{
  return self->levels + row % self->max_rows * self->max_columns;
}

static guint8 *
get_quality (const History *self, guint64 row)
{
  return &self->qualities[row % self->max_rows];
}

static float *
get_trace_row (const History *self, TraceRow row)
{
  return self->levels + ((gsize) self->max_rows + row) * self->max_columns;
}

/* Merges a @row of @source into @width @levels that cover all its columns. */
static void
merge_scaled_row (float *levels, gint width, const History *source, const float *row)
{
  merge_resampled (levels, width, row, source->n_columns, 0, (double) source->n_columns / width);
}

/* Whether data of @quality belongs in @count @levels. Clears them if it replaces their data. */
static gboolean
admit_quality (float *levels, gint count, guint8 *current, Quality quality)
{
  if (quality > *current) {
    clear_levels (levels, count);
    *current = quality;
  }
  return quality == *current && quality != QUALITY_EMPTY;
}

static void
merge_into_row (
    History *self, guint64 row, const History *source, const float *levels, Quality quality)
{
  if (admit_quality (get_row (self, row), self->n_columns, get_quality (self, row), quality))
    merge_scaled_row (get_row (self, row), self->n_columns, source, levels);
}

History *
history_new (const GstAccelStreamInfo *stream, gint width, gint height, double n_visible_slots,
    GError **error)
{
  gboolean whole = n_visible_slots == 0;
  double slots_per_row = whole ? 1 : ceil (n_visible_slots / height);
  History self = { *stream, whole, width, whole ? COLUMN_OVERSAMPLING * width : width,
    whole ? ROW_OVERSAMPLING * height : (gint) ceil (n_visible_slots / slots_per_row),
    (guint64) slots_per_row, .bins_per_column = (double) stream->width / width,
    .x_start = stream->x.start };
  gsize n_extra = (gsize) self.max_columns * (N_TRACE_ROWS + 1) + stream->width;

  self.levels =
      accel_try_alloc ((gsize) self.max_columns * self.max_rows + n_extra, sizeof (float), error);
  if (!self.levels)
    return NULL;
  self.qualities = g_new0 (guint8, self.max_rows);
  self.scratch = get_trace_row (&self, N_TRACE_ROWS);
  self.pending = self.scratch + self.max_columns;
  clear_levels (get_trace_row (&self, 0), n_extra);
  return g_memdup2 (&self, sizeof self);
}

void
history_free (History *self)
{
  g_free (self->levels);
  g_free (self->qualities);
  g_free (self);
}

/* The lower edge of the pending spectra, in columns. */
static double
get_pending_position (const History *self)
{
  double shift = self->x_start - self->stream.x.start;

  return ((shift != 0 ? shift / self->stream.x.step : 0) - self->first_bin) / self->bins_per_column;
}

/* Moves the pending spectra into the newest row and the trace. */
static void
commit_pending (History *self)
{
  if (self->pending_quality == QUALITY_EMPTY)
    return;

  double position = get_pending_position (self), scale = self->bins_per_column;
  double timeout = self->whole ? INFINITY : MAX (self->stream.rate, MIN_TRACE_TIMEOUT);
  gboolean is_valid = self->pending_quality == QUALITY_VALID;

  clear_levels (self->scratch, self->n_columns);
  merge_resampled (
      self->scratch, self->n_columns, self->pending, self->stream.width, -position * scale, scale);
  merge_into_row (self, self->n_rows - 1, self, self->scratch, self->pending_quality);

  if (is_valid && self->valid_end == 0)
    clear_levels (get_trace_row (self, 0), (gsize) N_TRACE_ROWS * self->max_columns);
  if (is_valid)
    self->valid_end = self->n_slots;
  if (is_valid || self->valid_end == 0 || (double) (self->n_slots - self->valid_end) > timeout) {
    /* Columns outside this tuning keep the newest spectrum that covered them. */
    gint first = (gint) CLAMP (position + EPSILON, 0, self->n_columns);
    gint end = (gint) CLAMP (
        ceil (position + self->stream.width / scale - EPSILON), first, self->n_columns);

    memcpy (get_trace_row (self, TRACE_NEWEST) + first, self->scratch + first,
        (end - first) * sizeof (float));
    merge_levels (get_trace_row (self, TRACE_RECENT), self->scratch, self->n_columns);
  }
  clear_levels (self->pending, self->stream.width);
  self->pending_quality = QUALITY_EMPTY;
}

static void
halve_rows (History *self)
{
  for (gint row = 1; row < self->max_rows; row++) {
    merge_into_row (self, row / 2, self, get_row (self, row), self->qualities[row]);
    self->qualities[row] = QUALITY_EMPTY;
  }
  self->slots_per_row *= 2;
}

void
history_advance (History *self, guint64 n_slots)
{
  if (n_slots > self->n_rows * self->slots_per_row) {
    commit_pending (self);
    while (self->whole && n_slots > self->slots_per_row * self->max_rows)
      halve_rows (self);

    guint64 n_rows = (n_slots + self->slots_per_row - 1) / self->slots_per_row;
    for (gint i = 0; !self->whole && i < self->max_rows && self->n_rows + i < n_rows; i++)
      *get_quality (self, self->n_rows + i) = QUALITY_EMPTY;
    self->n_rows = n_rows;
  }
  self->n_slots = MAX (self->n_slots, n_slots);
}

void
history_copy (History *self, History *source)
{
  commit_pending (source);
  self->first_bin = source->first_bin;
  self->bins_per_column = source->bins_per_column * source->n_columns / self->n_columns;
  self->x_start = source->x_start;
  self->valid_end = source->valid_end;
  history_advance (self, source->n_slots);

  guint64 oldest = self->n_rows - MIN (self->n_rows, (guint64) self->max_rows);
  for (guint64 row = source->n_rows - MIN (source->n_rows, (guint64) source->max_rows);
       row < source->n_rows; row++) {
    guint64 first = row * source->slots_per_row / self->slots_per_row;
    guint64 end = MAX ((row + 1) * source->slots_per_row / self->slots_per_row, first + 1);

    for (guint64 i = MAX (first, oldest); i < MIN (end, self->n_rows); i++)
      merge_into_row (self, i, source, get_row (source, row), *get_quality (source, row));
  }
  for (TraceRow row = 0; row < N_TRACE_ROWS; row++)
    merge_scaled_row (
        get_trace_row (self, row), self->n_columns, source, get_trace_row (source, row));
}

gboolean
history_is_retune (const GstAccelStreamInfo *first, const GstAccelStreamInfo *stream)
{
  return stream->channels == first->channels && stream->format == first->format &&
      stream->width == first->width && stream->rate == first->rate &&
      stream->quantity == first->quantity && stream->scaling == first->scaling &&
      stream->x.unit == first->x.unit && stream->x.wraps == first->x.wraps &&
      stream->x.step == first->x.step &&
      fabs (stream->x.start - first->x.start) <= 0x1p50 * fabs (first->x.step);
}

/* Moves a scrolling grid to the pending spectra, or extends a whole one to include them. */
static void
update_columns (History *self)
{
  double position = get_pending_position (self), first = round (position), factor = 1;
  double count = self->n_columns;

  if (self->whole) {
    double end = ceil (position + self->stream.width / self->bins_per_column - EPSILON);

    first = MIN (floor (position + EPSILON), 0);
    count = MAX (end, count) - first;
    while (count > factor * self->max_columns)
      factor *= 2;
  }
  if (first == 0 && count == self->n_columns)
    return;

  gint n_columns = (gint) ceil (count / factor);
  for (gint row = 0; row < self->max_rows + N_TRACE_ROWS; row++) {
    float *levels = self->levels + (gsize) row * self->max_columns;

    if (row < self->max_rows && self->qualities[row] == QUALITY_EMPTY)
      continue;
    memcpy (self->scratch, levels, self->n_columns * sizeof (float));
    clear_levels (levels, n_columns);
    merge_resampled (levels, n_columns, self->scratch, self->n_columns, first, factor);
  }
  self->n_columns = n_columns;
  self->first_bin += first * self->bins_per_column;
  self->bins_per_column *= factor;
}

static void
merge_bins (float *output, const float *values, gsize first, gint count, gboolean is_complex)
{
  if (!is_complex)
    merge_levels (output, values + first, count);
  for (const float *z = values + 2 * first; is_complex && count > 0; count--, z += 2, output++)
    *output = select_max (*output, z[0] * z[0] + z[1] * z[1]);
}

void
history_add_spectra (
    History *self, const float *values, gint n_channels, double x_start, Quality quality)
{
  gboolean is_complex = self->stream.format == ACCEL_FORMAT_CF32;
  gint n_bins = self->stream.width, n_negative = self->stream.x.wraps ? n_bins / 2 : 0;

  if (quality != self->pending_quality || x_start != self->x_start)
    commit_pending (self);
  if (x_start != self->x_start) {
    self->x_start = x_start;
    update_columns (self);
  }
  self->pending_quality = quality;
  for (gsize first = 0; first < (gsize) n_channels * n_bins; first += n_bins) {
    merge_bins (self->pending, values, first + n_bins - n_negative, n_negative, is_complex);
    merge_bins (self->pending + n_negative, values, first, n_bins - n_negative, is_complex);
  }
}

/* What multiplies log10 of a stored level to give decibels; 0 if levels are rendered unchanged. */
static float
get_decibel_factor (const History *self)
{
  if (self->stream.format == ACCEL_FORMAT_CF32 || self->stream.quantity == ACCEL_FFT_POWER)
    return 10;
  return self->stream.quantity == ACCEL_FFT_MAGNITUDE ? 20 : 0;
}

gboolean
history_renders_decibels (const History *self)
{
  return get_decibel_factor (self) > 0 || self->stream.quantity == ACCEL_FFT_DB;
}

static void
convert_to_decibels (const History *self, float *levels, gint count)
{
  float factor = get_decibel_factor (self);

  for (gint i = 0; factor > 0 && i < count; i++)
    if (levels[i] >= 0)
      levels[i] = fmaxf (factor * log10f (levels[i]), ACCEL_FFT_MIN_DB);
}

void
history_render_image (History *self, float *image, gint width, gint height)
{
  guint64 n_visible = self->whole ? self->n_rows : (guint64) self->max_rows;

  commit_pending (self);
  for (gint y = 0; y < height; y++, image += width) {
    guint64 first = y * n_visible / height, end = MAX ((y + 1) * n_visible / height, first + 1);
    guint8 quality = QUALITY_EMPTY;

    for (guint64 i = first; i < MIN (end, self->n_rows); i++) {
      guint64 row = self->whole ? i : self->n_rows - 1 - i;

      if (admit_quality (image, width, &quality, *get_quality (self, row)))
        merge_scaled_row (image, width, self, get_row (self, row));
    }
    if (quality == QUALITY_EMPTY)
      clear_levels (image, width);
    else
      convert_to_decibels (self, image, width);
  }
}

void
history_render_trace (History *self, float decay, float *levels, float *peaks, gint width)
{
  float *recent = get_trace_row (self, TRACE_RECENT), *held = get_trace_row (self, TRACE_PEAKS);

  commit_pending (self);
  merge_levels (recent, get_trace_row (self, TRACE_NEWEST), self->n_columns);
  convert_to_decibels (self, recent, self->n_columns);
  for (gint x = 0; x < self->n_columns; x++)
    held[x] = select_max (held[x] - decay, recent[x]);
  clear_levels (recent, self->n_columns);

  clear_levels (levels, width);
  merge_scaled_row (levels, width, self, get_trace_row (self, TRACE_NEWEST));
  convert_to_decibels (self, levels, width);
  clear_levels (peaks, width);
  merge_scaled_row (peaks, width, self, held);
}
