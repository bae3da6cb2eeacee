/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads an array as the entries of a 1-D LUT, and resolves the input range that they span. */
#pragma once

#include "gst/formats/gstaccelarray.h"
#include "plugins/accel/sample/sampling.h"

typedef enum {
  TABLE_UNITS_AUTO,
  TABLE_UNITS_CODES,
  TABLE_UNITS_UNIT,
} TableUnits;

/* How the values of a stream become positions in a table. */
typedef struct {
  SamplingProperties sampling;
  double input_min, input_max; /* infinite for the defaults */
  gboolean auto_range, auto_range_is_set;
  TableUnits table_units;
} LutProperties;

/* Fails if the input range from @input_min to @input_max is empty. */
gboolean curve_check_range (double input_min, double input_max, GError **error);

/* Fills in the format, the range and the modes of @desc, but not its entries. */
gboolean curve_init_desc (AccelCurveDesc *desc, const GstAccelStreamInfo *input,
    const LutProperties *properties, GError **error);

/* Completes @desc with entries, which are also returned, for g_free(). A table with an input column
 * supplies the limits that @properties leave at their defaults. */
float *curve_read_values (AccelCurveDesc *desc, const LutProperties *properties,
    const GstAccelArray *table, GstAccelMediaType media_type, GError **error);

/* Whether each row of @table is a color, for a stream of @media_type. */
gboolean curve_has_colors (const GstAccelArray *table, GstAccelMediaType media_type);

/* Red, green, blue and alpha for each row, for g_free(). */
guint8 *curve_read_colors (const GstAccelArray *table, TableUnits units, GError **error);
