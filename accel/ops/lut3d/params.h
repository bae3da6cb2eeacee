/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The 3-D LUT's kernel parameters and arithmetic, in C and OpenCL C.
 *
 * The 3-D table has four floats per entry and one extra entry along each axis, so that every entry
 * has its neighbors. The three curves follow it, as pairs of an entry and its difference to the
 * next. */
#pragma once

#include "accel/ops/sampler/modes.h"
#include "accel/ops/sampler/values.h"

/* A position within this distance of an entry counts as on it, despite rounding in the matrices. */
#define GRID_TOLERANCE 0x1p-12F

typedef struct {
  gint32 value_bytes, shift, swapped, max_value; /* max_value is 0 for floats */
  gint32 n_components, planes[3], offsets[3], steps[3], subsampled[2];
  gint32 is_rgb; /* the components are R'G'B' from 0 to max_value */
  gint32 has_curves, has_cube, interpolation, border;
} Lut3dVariant;

typedef struct {
  guint64 strides[2][3], steps[2][3]; /* of the input's planes, then the output's */
  float to_rgb[3][4], from_rgb[3][4];
  float lows[2][3], scales[2][3]; /* to positions in the curves, then in the cube */
  float fill[3];
  gint32 sizes[2];
  guint32 curves_offset; /* in floats */
  gint32 width, height, aligned, padding;
} Lut3dParams;

typedef struct {
  gint32 entry;
  float fraction;
  gboolean outside;
} GridPosition;

/* Offsets, in entries, from the first corner of a tetrahedron to the second and third. The fourth
 * is diagonally opposite. */
typedef struct {
  gint32 second, third;
  float weights[4];
} Tetrahedron;

INLINE float
apply_matrix_row (const float *row, float a, float b, float c)
{
  return row[0] * a + row[1] * b + row[2] * c + row[3];
}

INLINE float
clamp_positive (float value, float max)
{
  value = value > 0 ? value : 0;
  return value < max ? value : max;
}

INLINE GridPosition
get_grid_position (gint32 interpolation, gint32 border, float coordinate, gint32 size)
{
  float last = (float) (size - 1);

  if (interpolation != ACCEL_FRACTION_LINEAR)
    coordinate =
        MATH (floor) (coordinate + (interpolation == ACCEL_FRACTION_ROUND ? 0.5F : GRID_TOLERANCE));
  if (border == ACCEL_BORDER_WRAP)
    coordinate -= MATH (floor) ((coordinate + GRID_TOLERANCE) / (float) size) * (float) size;

  float inside = clamp_positive (coordinate, border == ACCEL_BORDER_WRAP ? (float) size : last);
  gint32 entry = border == ACCEL_BORDER_WRAP ? MIN ((gint32) inside, size - 1) : (gint32) inside;
  GridPosition position = { entry, inside - (float) entry,
    (border < ACCEL_BORDER_CLAMP) & !(MATH (fabs) (coordinate - inside) <= GRID_TOLERANCE) };
  return position;
}

/* Selects the tetrahedron that contains the fractions, in a table of @grid_size entries per axis.
 */
INLINE Tetrahedron
get_tetrahedron (float red, float green, float blue, gint32 grid_size)
{
  /* Non-negative floats are ordered as their bits are, and integers are cheaper to compare. */
  gint32 r = (gint32) float_to_bits (red), g = (gint32) float_to_bits (green),
         b = (gint32) float_to_bits (blue);
  gint32 max = MAX (MAX (r, g), b), min = MIN (MIN (r, g), b);
  float high = float_from_bits (max), low = float_from_bits (min),
        middle = float_from_bits (r ^ g ^ b ^ max ^ min);
  gint32 green_or_blue = g == max ? grid_size : grid_size * grid_size,
         green_or_red = g == min ? grid_size : 1;
  Tetrahedron corners = { r == max ? 1 : green_or_blue,
    1 + grid_size + grid_size * grid_size - (b == min ? grid_size * grid_size : green_or_red),
    { 1 - high, high - middle, middle - low, low } };

  return corners;
}

INLINE float
decode_component (const Lut3dVariant *variant, guint32 raw)
{
  return variant->max_value ? (float) (gint32) decode_value (variant->swapped, variant->shift, raw)
                            : float_from_bits (raw);
}

INLINE guint32
encode_component (const Lut3dVariant *variant, float code)
{
  gint32 rounded = (gint32) (variant->max_value ? code + 0.5F : 0);

  return variant->max_value
      ? encode_value (variant->swapped, variant->shift, MIN (MAX (rounded, 0), variant->max_value))
      : float_to_bits (code);
}
