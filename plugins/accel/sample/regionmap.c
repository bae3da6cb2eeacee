/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/sample/regionmap.h"

#include <math.h>

/* The output is divided into square cells. Only those that sample both the inside and the outside
 * of a region are scanned pixel by pixel. */
#define MAX_CELLS_PER_AXIS 128
#define MIN_CELL_SIZE 8
#define MAX_SCANNED_CELLS 2048

/* The limits are inclusive. */
typedef struct {
  float min[2], max[2];
} Box;

typedef struct {
  Box output, input; /* the cell's pixels, and the input pixels that they show */
  gboolean has_border;
} Cell;

/* The sampler's fixed-point conversion of an index to a pixel, along x or y. */
typedef struct {
  AccelBorder border;
  double offset, scale;
  guint bits; /* fraction bits of a position */
  gint64 size; /* in pixels */
  gint64 rounding, min, max; /* positions; the last two are the valid range */
} Axis;

struct RegionMap {
  float *pixels; /* x and y of the input pixel that each output pixel shows; NaN for the border */
  guint width;
  gboolean transpose;
  GArray *cells;
};

static const Box empty_box = { { INFINITY, INFINITY }, { -INFINITY, -INFINITY } };

static void
include_point (Box *box, const float point[2])
{
  for (guint axis = 0; axis < 2; axis++) {
    box->min[axis] = MIN (point[axis], box->min[axis]);
    box->max[axis] = MAX (point[axis], box->max[axis]);
  }
}

/* Whether @box contains the box from @min to @max. With the two exchanged: whether they overlap. */
static gboolean
contains_box (const Box *box, const float min[2], const float max[2])
{
  return min[0] >= box->min[0] && max[0] <= box->max[0] && min[1] >= box->min[1] &&
      max[1] <= box->max[1];
}

static Axis
get_axis (const GstAccelStreamInfo *input, const SamplingProperties *sampling, guint index)
{
  guint bits = input->format == ACCEL_FORMAT_U8 ? 8 : 16;
  gint64 size = index == 0 ? input->width : input->height;
  gint64 rounding = sampling->fraction == ACCEL_FRACTION_TRUNCATE ? 0 : 1 << (bits - 1);
  Axis axis = { sampling_get_border (sampling, index, ACCEL_BORDER_CONSTANT),
    sampling->offsets[index], ldexp (1, (int) bits - (int) sampling->fraction_bits), bits, size,
    rounding, -rounding, (size << bits) - rounding - 1 };

  if (sampling->fraction == ACCEL_FRACTION_LINEAR && axis.border != ACCEL_BORDER_CLAMP) {
    axis.min = 0;
    axis.max = (size - 1) << bits;
  }
  return axis;
}

/* Replaces the index in @pixel with the input pixel that it selects. @own is the output pixel. */
static void
resolve_pixel (float pixel[2], const Axis axes[2], const float own[2])
{
  for (guint i = 0; i < 2; i++) {
    const Axis *axis = &axes[i];
    gint64 position = llrint ((pixel[i] + axis->offset) * axis->scale);
    gboolean wraps = axis->border == ACCEL_BORDER_WRAP && fabsf (pixel[i]) < 0x1p32F;

    if (!wraps && (isnan (pixel[i]) || position < axis->min || position > axis->max)) {
      pixel[0] = axis->border == ACCEL_BORDER_KEEP ? own[0] : NAN;
      pixel[1] = axis->border == ACCEL_BORDER_KEEP ? own[1] : NAN;
      return;
    }
    position = (position + axis->rounding) >> axis->bits;
    pixel[i] = (float) (wraps ? (position % axis->size + axis->size) % axis->size : position);
  }
}

RegionMap *
region_map_new (float *positions, guint width, guint height, const GstAccelStreamInfo *input,
    const SamplingProperties *sampling)
{
  RegionMap *self = g_new (RegionMap, 1);
  const Axis axes[] = { get_axis (input, sampling, 0), get_axis (input, sampling, 1) };
  guint cell_size = MAX (MAX (width, height) / MAX_CELLS_PER_AXIS + 1, MIN_CELL_SIZE);

  *self = (RegionMap){ positions, width, sampling->transpose,
    g_array_new (FALSE, FALSE, sizeof (Cell)) };
  for (guint top = 0; top < height; top += cell_size) {
    for (guint left = 0; left < width; left += cell_size) {
      guint right = MIN (left + cell_size, width) - 1, bottom = MIN (top + cell_size, height) - 1;
      Cell cell = { { { (float) left, (float) top }, { (float) right, (float) bottom } },
        empty_box };

      for (guint y = top; y <= bottom; y++) {
        for (guint x = left; x <= right; x++) {
          float *pixel = positions + 2 * ((gsize) y * width + x);

          resolve_pixel (pixel, axes,
              (float[]){ (float) (self->transpose ? y : x), (float) (self->transpose ? x : y) });
          if (isnan (*pixel))
            cell.has_border = TRUE;
          else
            include_point (&cell.input, pixel);
        }
      }
      g_array_append_val (self->cells, cell);
    }
  }
  return self;
}

void
region_map_free (RegionMap *self)
{
  g_array_unref (self->cells);
  g_free (self->pixels);
  g_free (self);
}

static void
scan_cell (const RegionMap *self, const Box *cell, const Box *source, Box *result)
{
  for (guint y = (guint) cell->min[1]; y <= (guint) cell->max[1]; y++) {
    for (guint x = (guint) cell->min[0]; x <= (guint) cell->max[0]; x++) {
      const float *pixel = self->pixels + 2 * ((gsize) y * self->width + x);

      if (contains_box (source, pixel, pixel))
        include_point (result, (float[]){ (float) x, (float) y });
    }
  }
}

gboolean
region_map_apply (const RegionMap *self, GstAccelRegion *region)
{
  Box source = { { (float) region->x, (float) region->y },
    { (float) (region->x + region->width - 1), (float) (region->y + region->height - 1) } };
  Box result = empty_box;
  guint n_scanned = 0, x = self->transpose, y = !self->transpose;

  for (guint i = 0; i < self->cells->len; i++) {
    const Cell *cell = &g_array_index (self->cells, Cell, i);

    if (!contains_box (&source, cell->input.max, cell->input.min) ||
        contains_box (&result, cell->output.min, cell->output.max))
      continue;
    if ((cell->has_border || !contains_box (&source, cell->input.min, cell->input.max)) &&
        n_scanned++ < MAX_SCANNED_CELLS) {
      scan_cell (self, &cell->output, &source, &result);
    } else {
      include_point (&result, cell->output.min);
      include_point (&result, cell->output.max);
    }
  }
  *region = (GstAccelRegion){ result.min[x], result.min[y], result.max[x] - result.min[x] + 1,
    result.max[y] - result.min[y] + 1 };
  return region->width > 0;
}
