/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts an index to the table entries that it lies between, in C and OpenCL C. Unless they wrap,
 * these functions have no branches, so that loops over them vectorize. */
#pragma once

#include "accel/ops/sampler/params.h"

/* Fraction bits of a Position. */
#define POSITION_BITS 30
/* Positions that do not wrap saturate at this value, which is outside every table. */
#define MAX_POSITION (1 << 30)
#define BLOCK_BYTES 32

typedef struct {
  gint32 integer, fraction;
} Position;

/* The two entries that a position is interpolated between. */
typedef struct {
  gint32 first, second, fraction, action;
} Taps;

/* Bytes from the start of a row to the index in @column, along @axis. */
INLINE guint32
get_index_offset (const SamplerVariant *variant, gint32 axis, guint32 column)
{
  guint32 offset = column * variant->index_bytes;

  if (variant->layout == ACCEL_INDEX_BLOCKS)
    return (offset / BLOCK_BYTES * 2 + axis) * BLOCK_BYTES + offset % BLOCK_BYTES;
  return variant->layout == ACCEL_INDEX_PLANES
      ? offset
      : offset * variant->dimensions + axis * variant->index_bytes;
}

/* Indices are loaded as 32-bit words: integers zero-extended, and floats as their bits. */
INLINE guint32
load_index (GLOBAL const guint8 *source, gint32 bytes)
{
  GLOBAL const float *components = (GLOBAL const float *) source;

  if (bytes == 8)
    return float_to_bits (
        MATH (sqrt) (components[0] * components[0] + components[1] * components[1]));
  return bytes == 2 ? *(GLOBAL const guint16 *) source : *(GLOBAL const guint32 *) source;
}

/* The index at @count steps from the origin of the patch that @record describes. */
INLINE guint32
get_patch_index (
    const SamplerVariant *variant, GLOBAL const guint8 *record, gint32 axis, gint32 count)
{
  gint64 bytes = variant->index_bytes;
  gboolean is_float = variant->index_type == TYPE_FLOAT;
  guint32 start = load_index (record + axis * bytes, variant->index_bytes);
  guint32 one = 1U << variant->fraction_bits, step = is_float ? float_to_bits ((float) one) : one;

  if (variant->layout == ACCEL_INDEX_STEPS)
    step = load_index (record + (2 + axis) * bytes, variant->index_bytes);
  return is_float
      ? float_to_bits (MATH (fma) ((float) count, float_from_bits (step), float_from_bits (start)))
      : start + count * step;
}

INLINE float
index_to_float (const SamplerVariant *variant, guint32 word, gint32 offset)
{
  float value = variant->index_type == TYPE_UNSIGNED ? (float) word
      : variant->index_type == TYPE_SIGNED           ? (float) (gint32) word
                                                     : float_from_bits (word);

  return (value + (float) offset) * float_from_bits ((127U - variant->fraction_bits) << 23);
}

/* @scale is last / (high - low). @low and @high map exactly to 0 and @last despite its rounding. */
INLINE float
scale_to_range (float value, float low, float high, float scale, float last)
{
  float inside = value == high ? last : (value - low) * scale;

  return value == low ? 0 : inside;
}

INLINE Position
normalize_position (Position position, gint32 interpolation, gint32 period)
{
  position.integer +=
      interpolation == ACCEL_FRACTION_ROUND && position.fraction >= 1 << (POSITION_BITS - 1);
  position.fraction = interpolation == ACCEL_FRACTION_LINEAR ? position.fraction : 0;
  if (period && (guint32) position.integer >= (guint32) period)
    position.integer = (position.integer % period + period) % period;
  return position;
}

/* The result wraps at @period, unless that is 0. */
INLINE Position
position_from_fixed (const SamplerVariant *variant, guint32 word, gint32 offset, gint32 period)
{
  gint64 value = (variant->index_type == TYPE_SIGNED ? (gint64) (gint32) word : word) + offset;
  gint64 integer = value >> variant->fraction_bits;

  if (period && (integer < -MAX_POSITION || integer > MAX_POSITION))
    integer %= period;

  Position position = { (gint32) MIN (MAX (integer, -MAX_POSITION), MAX_POSITION),
    (gint32) ((word + offset) << (POSITION_BITS - variant->fraction_bits) &
        ((1U << POSITION_BITS) - 1)) };
  return normalize_position (position, variant->interpolation, period);
}

INLINE Position
position_from_float (const SamplerVariant *variant, float value, gint32 period)
{
  float scale = variant->value_bytes == 1 ? 0x1p8F : 0x1p16F;
  float inverse_scale = variant->value_bytes == 1 ? 0x1p-8F : 0x1p-16F;

  if (period && !(MATH (fabs) (value) < MAX_POSITION))
    value = isfinite (value) ? MATH (fmod) (value, (float) period) : 0;
  value = value > (float) -MAX_POSITION ? value : (float) -MAX_POSITION;
  value = value < (float) MAX_POSITION ? value : (float) MAX_POSITION;

  float rounded = MATH (rint) (value * scale) * inverse_scale;
  value = variant->value_type == TYPE_FLOAT ? value : rounded;

  Position position = { (gint32) value, 0 };
  position.integer -= (float) position.integer > value;
  position.fraction = (gint32) ((value - (float) position.integer) * (float) (1 << POSITION_BITS));
  return normalize_position (position, variant->interpolation, period);
}

INLINE gboolean
position_is_outside (Position position, gint32 size)
{
  return (position.integer < 0) | (position.integer + (position.fraction > 0) >= size);
}

INLINE Taps
get_taps (Position position, gint32 size, gint32 border)
{
  gboolean wraps = border == ACCEL_BORDER_WRAP,
           outside = (border != ACCEL_BORDER_WRAP) & position_is_outside (position, size);
  gint32 first = MIN (MAX (position.integer, 0), size - 1), after_last = wraps ? 0 : first;
  gint32 action = border == ACCEL_BORDER_CONSTANT ? ACTION_FILL
      : border == ACCEL_BORDER_KEEP               ? ACTION_KEEP
                                                  : ACTION_SAMPLE;
  Taps taps = { first, first < size - 1 ? first + 1 : after_last, outside ? 0 : position.fraction,
    outside ? action : ACTION_SAMPLE };

  return taps;
}

/* The two luma pixels whose positions are interpolated to give the position at a chroma site. With
 * an odd luma size, the last site is half a pixel outside the image and is extrapolated. */
typedef struct {
  gint32 near, far;
  float weight; /* of the far pixel */
} Site;

INLINE Site
get_site (gint32 cell, gint32 siting, gint32 pixels)
{
  gint32 near = siting == ACCEL_SITING_FULL ? cell : 2 * cell;
  Site site = { near, near, 0 };

  if (siting == ACCEL_SITING_CENTERED && pixels > 1) {
    site.far = near + 1 < pixels ? near + 1 : near - 1;
    site.weight = near + 1 < pixels ? 0.5F : -0.5F;
  }
  return site;
}

/* Interpolates along the shorter arc if positions wrap at @period, which is otherwise infinite. */
INLINE float
interpolate_site (float near, float far, float weight, float period)
{
  float delta = far - near;

  delta = delta > period * 0.5F ? delta - period : delta;
  delta = delta < period * -0.5F ? delta + period : delta;
  return near == far ? near : near + weight * delta;
}

/* The position in a chroma plane along @axis, or NaN if it is out of range. @luma holds the
 * positions of the site's four luma pixels in row-major order. */
INLINE float
get_chroma_position (const SamplerVariant *variant, const Axis *extent, gint32 axis,
    const float luma[4], float weight_x, float weight_y)
{
  gint32 border = variant->borders[axis], siting = variant->sitings[axis];
  float period = border == ACCEL_BORDER_WRAP ? (float) extent->luma_size : INFINITY;
  float position = interpolate_site (interpolate_site (luma[0], luma[1], weight_x, period),
      interpolate_site (luma[2], luma[3], weight_x, period), weight_y, period);
  float tested = interpolate_site (interpolate_site (luma[0], luma[1], MAX (weight_x, 0), period),
      interpolate_site (luma[2], luma[3], MAX (weight_x, 0), period), MAX (weight_y, 0), period);
  gboolean outside =
      position_is_outside (position_from_float (variant, tested, 0), extent->luma_size);
  float last = (float) (extent->size - 1);

  position = (position - (siting == ACCEL_SITING_CENTERED ? 0.5F : 0)) * (siting ? 0.5F : 1);

  float clamped = position > 0 ? position : 0;
  clamped = clamped < last ? clamped : last;
  clamped = (outside & (border != ACCEL_BORDER_CLAMP)) ? NAN : clamped;
  return border == ACCEL_BORDER_WRAP ? position : clamped;
}
