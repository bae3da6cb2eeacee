/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/sample/curvetable.h"

#include <math.h>

/* Normalized samples may exceed full scale, but not by this factor. */
#define MAX_OVERSHOOT 16
/* A table with unevenly spaced inputs is resampled to this many entries. */
#define RESAMPLED_SIZE 65536

typedef struct {
  const GstAccelArray *array;
  gsize offset, stride, length; /* in values */
} Column;

static double
get_value (Column column, gsize row)
{
  return gst_accel_array_get_value (column.array, column.offset + row * column.stride);
}

gboolean
curve_check_range (double input_min, double input_max, GError **error)
{
  return input_min != input_max ||
      accel_fail (error, ACCEL_ERROR_INVALID, "input-min and input-max must differ; both are %g",
          input_min);
}

gboolean
curve_init_desc (AccelCurveDesc *desc, const GstAccelStreamInfo *input,
    const LutProperties *properties, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (input->format);
  gboolean has_min = isfinite (properties->input_min), has_max = isfinite (properties->input_max);
  gboolean is_complex = format->parts == 2, is_integer = format->most != 0 && !is_complex;

  *desc = (AccelCurveDesc){ input->format, gst_accel_stream_info_is_swapped (input),
    .low = has_min   ? properties->input_min
        : is_integer ? (double) format->least
        : is_complex ? 0
                     : -1,
    .high = has_max  ? properties->input_max
        : is_integer ? (double) format->most / (double) format->step
                     : 1,
    .auto_range = properties->auto_range_is_set
        ? properties->auto_range
        : !has_min && !has_max && input->quantity == ACCEL_FFT_DB,
    .fraction = properties->sampling.fraction,
    .border = sampling_get_border (&properties->sampling, 0, ACCEL_BORDER_CLAMP),
    .pictures = input->media_type == GST_ACCEL_MEDIA_VIDEO };
  if (desc->auto_range && (gst_accel_media_type_is_signal (input->media_type) || is_complex))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "auto-range=true needs video or real arrays: set input-min and input-max instead");
  return desc->auto_range || curve_check_range (desc->low, desc->high, error);
}

static gboolean
check_values (const GstAccelArray *table, GError **error)
{
  gsize n_components = accel_format_info (table->format)->parts;

  for (gsize i = 0; i < table->count * n_components; i++)
    if (!isfinite ((float) gst_accel_array_get_value (table, i)))
      return GST_ACCEL_ARRAY_FAIL (
          table, error, "value %zu is not a finite number", i / n_components + 1);
  return table->count <= ACCEL_SAMPLER_MAX_SIDE ||
      GST_ACCEL_ARRAY_FAIL (table, error, "%zu values exceed the maximum of 2^24", table->count);
}

/* Whether @column holds an integer format's code values, and not values normalized to 1. */
static gboolean
has_code_values (Column column, TableUnits units, GstAccelMediaType media_type)
{
  gboolean all_integers = media_type != GST_ACCEL_MEDIA_AUDIO;
  double peak = 0;

  if (units != TABLE_UNITS_AUTO)
    return units == TABLE_UNITS_CODES;
  for (gsize i = 0; i < column.length; i++) {
    peak = MAX (peak, fabs (get_value (column, i)));
    all_integers &= get_value (column, i) == floor (get_value (column, i));
  }
  return accel_format_info (column.array->format)->most != 0 ||
      peak > (all_integers ? 1 : MAX_OVERSHOOT);
}

/* The output for the input @x. The search in the increasing @inputs resumes at @row. */
static double
interpolate_output (Column inputs, Column outputs, double x, gsize *row)
{
  while (*row + 2 < inputs.length && get_value (inputs, *row + 1) <= x)
    ++*row;

  double below = get_value (inputs, *row), above = get_value (inputs, *row + 1);
  double weight = MIN ((x - below) / (above - below), 1);
  return get_value (outputs, *row) * (1 - weight) + get_value (outputs, *row + 1) * weight;
}

/* Takes the range from a first column of @inputs, and the number of entries from their spacing. */
static gboolean
read_inputs (AccelCurveDesc *desc, const LutProperties *properties, Column inputs,
    GstAccelMediaType media_type, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (desc->format);
  double limits[] = { get_value (inputs, 0), get_value (inputs, inputs.length - 1) };
  double spacing = (limits[1] - limits[0]) / (double) (inputs.length - 1);
  gboolean has_min = isfinite (properties->input_min), has_max = isfinite (properties->input_max);
  gboolean is_row_index = inputs.length > 2, is_integer = format->most != 0 && format->parts == 1;

  for (gsize i = 0; i < inputs.length; i++) {
    if (i > 0 && get_value (inputs, i) <= get_value (inputs, i - 1))
      return GST_ACCEL_ARRAY_FAIL (inputs.array, error,
          "the inputs in the first column must increase, but data row %zu has %g. If this is one "
          "column with decimal commas, save it with decimal points",
          i + 1, get_value (inputs, i));
    is_row_index &= get_value (inputs, i) == (double) i;
    if (fabs (get_value (inputs, i) - limits[0] - spacing * (double) i) >
        (limits[1] - limits[0]) / RESAMPLED_SIZE)
      desc->size = MAX (RESAMPLED_SIZE, desc->size);
  }
  /* A row index, as pandas writes one, is not an input column. */
  if (is_row_index)
    return !is_integer || format->least < 0 || (has_min && has_max) || desc->auto_range ||
        desc->high == limits[1] ||
        GST_ACCEL_ARRAY_FAIL (inputs.array, error,
            "the first column may be a row index or the inputs: set input-min and input-max");
  for (guint i = 0;
       i < 2 && is_integer && !has_code_values (inputs, properties->table_units, media_type); i++)
    limits[i] = (limits[i] * format->full_scale + format->bias) / (double) format->step;
  desc->low = has_min ? desc->low : limits[0];
  desc->high = has_max ? desc->high : limits[1];
  return desc->auto_range || curve_check_range (desc->low, desc->high, error);
}

float *
curve_read_values (AccelCurveDesc *desc, const LutProperties *properties,
    const GstAccelArray *table, GstAccelMediaType media_type, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (desc->format);
  gsize n_components = accel_format_info (table->format)->parts;
  gsize n_columns = gst_accel_array_is_list (table) ? n_components : table->width;
  gsize n_rows = table->count * n_components / n_columns;
  gboolean has_inputs = n_columns == format->parts + 1;

  if (n_components > format->parts || n_columns > format->parts + 1 ||
      (n_columns > n_components && (n_components > 1 || n_rows != table->height))) {
    gst_accel_array_reject_shape (table,
        format->parts == 2
            ? "gains are a list, or rows of (real, imaginary) or (magnitude, real, imaginary)"
            : "a curve is a real list, or rows of (input, output); a color map has rows of 3 or 4",
        error);
    return NULL;
  }

  Column inputs = { table, 0, n_columns, n_rows };
  desc->size = n_rows;
  if (!gst_accel_array_check_header (table,
          "^(out\\w*|y|im\\w*|q),|,(in|input|x|mag\\w*|phase\\w*)$",
          format->parts == 2 ? "real, imaginary or magnitude, real, imaginary" : "input, output",
          error) ||
      !check_values (table, error) ||
      (has_inputs && !read_inputs (desc, properties, inputs, media_type, error)))
    return NULL;

  float *entries = accel_try_alloc ((gsize) desc->size * format->parts, sizeof (float), error);
  for (gsize c = 0; entries && c + has_inputs < n_columns; c++) {
    Column outputs = { table, c + has_inputs, n_columns, n_rows };
    gboolean normalize = format->most != 0 && format->parts == 1 &&
        has_code_values (outputs, properties->table_units, media_type);
    double first = get_value (inputs, 0), span = get_value (inputs, n_rows - 1) - first;

    for (gsize i = 0, row = 0; i < desc->size; i++) {
      double value = desc->size == n_rows ? get_value (outputs, i)
                                          : interpolate_output (inputs, outputs,
                                                first + span * (double) i / (desc->size - 1), &row);

      entries[i * format->parts + c] =
          (float) (normalize ? normalize_code_value (desc->format, value) : value);
    }
  }
  desc->entries = entries;
  return entries;
}

gboolean
curve_has_colors (const GstAccelArray *table, GstAccelMediaType media_type)
{
  return (table->width == 3 || table->width == 4) && table->count > table->width &&
      table->count == table->width * MAX (table->height, table->channels) &&
      table->format != ACCEL_FORMAT_CF32 && media_type != GST_ACCEL_MEDIA_IQ;
}

guint8 *
curve_read_colors (const GstAccelArray *table, TableUnits units, GError **error)
{
  Column values = { table, 0, 1, table->count };
  gsize n_rows = table->count / table->width;
  double scale = has_code_values (values, units, GST_ACCEL_MEDIA_VIDEO) ? 1 : G_MAXUINT8;

  if (!gst_accel_array_check_header (table, "^(b|blue|a|alpha|x|in|input|index)?,",
          "red, green, blue and optionally alpha", error) ||
      !check_values (table, error))
    return NULL;

  guint8 *colors = accel_try_alloc (n_rows, 4, error);
  for (gsize i = 0; colors && i < 4 * n_rows; i++) {
    double value = i % 4 < table->width ? scale * get_value (values, i / 4 * table->width + i % 4)
                                        : G_MAXUINT8;

    colors[i] = lround (CLAMP (value, 0, G_MAXUINT8));
  }
  return colors;
}
