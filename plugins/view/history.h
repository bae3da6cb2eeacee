/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The levels that a waterfall shows, on a grid of time and absolute frequency. Decimation along
 * either axis takes the maximum, so that a narrow carrier or a short burst stays visible.
 *
 * Time is counted in slots, each as long as the interval between two spectra. Frequency is counted
 * in bins, from the lower edge of the first spectrum. */
#pragma once

#include "gst/base/gstaccelstreaminfo.h"

/* A spectrum is used only where there is none of a higher quality. */
typedef enum {
  QUALITY_EMPTY,
  QUALITY_CORRUPTED, /* zero-padded, or spanning a retune */
  QUALITY_VALID,
} Quality;

typedef struct {
  GstAccelStreamInfo stream; /* of the first spectrum */
  gboolean whole; /* the grid grows and coarsens to hold everything, instead of scrolling */
  gint n_columns, max_columns, max_rows;
  guint64 slots_per_row, n_slots, n_rows; /* the counts include what has scrolled out */
  double first_bin, bins_per_column;

  float *levels; /* a ring of rows, then the trace rows; -INFINITY where there is no data */
  guint8 *qualities; /* of each row; the levels of an empty row are undefined */
  float *scratch; /* one row */

  float *pending; /* for each bin, the maximum of the spectra that are not yet in the newest row */
  Quality pending_quality;
  double x_start; /* of those spectra, as in GstAccelAxis */
  guint64 valid_end; /* n_slots at the last valid spectrum; 0 before the first */
} History;

/* For an image of @width by @height. It scrolls over @n_visible_slots or, if that is 0, is whole.
 */
History *history_new (const GstAccelStreamInfo *stream, gint width, gint height,
    double n_visible_slots, GError **error);
void history_free (History *self);

/* Resamples the contents of @source, which has the same stream and mode, into the empty @self. */
void history_copy (History *self, History *source);

/* Whether @stream differs from @first at most in its tuning, so that one history can hold both. */
gboolean history_is_retune (const GstAccelStreamInfo *first, const GstAccelStreamInfo *stream);

/* Extends the history to @n_slots with empty slots, unless it has that many. */
void history_advance (History *self, guint64 n_slots);

/* Adds @n_channels consecutive spectra, whose axis starts at @x_start, to the newest slot. */
void history_add_spectra (
    History *self, const float *values, gint n_channels, double x_start, Quality quality);

/* Fills @image: if whole, with everything from the oldest row; else with the newest row first.
 * Linear quantities become decibels. */
void history_render_image (History *self, float *image, gint width, gint height);

/* Fills @width @levels with the newest spectrum, in the unit of the image, and as many @peaks,
 * which first fall by @decay and then rise to every spectrum since the previous call. */
void history_render_trace (History *self, float decay, float *levels, float *peaks, gint width);

gboolean history_renders_decibels (const History *self);
