/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts the indices of a tile to positions, and packs the tiles of a prepared index. The variant
 * is copied and overwritten with constants, so that each loop is compiled for one case. */
#include "accel/ops/sampler/cpu.h"

/* The analyzer cannot see that a tile is never empty, and clearing its arrays would cost time. */
/* NOLINTBEGIN(clang-analyzer-core.CallAndMessage,clang-analyzer-core.uninitialized.Assign) */

/* A packed tile spans at most this many entries, so that its sums fit 32 bits. */
#define MAX_PACKED_SPAN 8192
#define MAX_LUMA_WIDTH (2 * TILE_SIZE + 2)

INLINE void
load_strided (
    guint32 *restrict to, const guint8 *restrict from, gint32 bytes, gsize step, gint32 count)
{
  for (gint32 i = 0; i < count; i++)
    to[i] = load_index (from + i * step, bytes);
}

INLINE void
load_sized (guint32 *to, const guint8 *from, gint32 bytes, gboolean pairs, gint32 count)
{
  if (pairs)
    load_strided (to, from, bytes, 2 * (gsize) bytes, count);
  else
    load_strided (to, from, bytes, bytes, count);
}

/* Loads @count indices along @axis, starting at column @x of row @y. */
static void
load_indices (const CpuSampler *context, gsize matrix, gint32 axis, gint32 x, gint32 y,
    gint32 count, guint32 *restrict to)
{
  SamplerVariant variant = context->variant;
  const guint8 *from = context->index[axis] + matrix * context->params.index_step;
  gboolean pairs = variant.layout == ACCEL_INDEX_PAIRS && variant.dimensions == 2;

  if (variant.layout >= ACCEL_INDEX_ORIGIN) {
    guint32 record[4] = { 0 };

    for (gint32 i = 0; i < (variant.layout == ACCEL_INDEX_STEPS ? 4 : 2); i++)
      record[i] = load_index (from + (gsize) i * variant.index_bytes, variant.index_bytes);
    variant.index_bytes = sizeof (guint32);
    for (gint32 i = 0; i < count; i++)
      to[i] = get_patch_index (&variant, (const guint8 *) record, axis, axis ? y : x + i);
    return;
  }

  from += y * context->params.index_stride;
  for (gint32 done = 0, length = count; done < count; done += length) {
    const guint8 *start = from + get_index_offset (&variant, axis, x + done);
    gint32 block = BLOCK_BYTES / variant.index_bytes;

    if (variant.layout == ACCEL_INDEX_BLOCKS)
      length = MIN (count - done, block - (x + done) % block);
    if (variant.index_bytes == 2)
      load_sized (to + done, start, 2, pairs, length);
    else if (variant.index_bytes == 4)
      load_sized (to + done, start, 4, pairs, length);
    else
      load_strided (to + done, start, 8, 8, length);
  }
}

INLINE void
convert_typed (SamplerVariant variant, gint32 type, gint32 offset, const guint32 *words, float *to,
    gint32 count)
{
  variant.index_type = type;
  for (gint32 i = 0; i < count; i++)
    to[i] = index_to_float (&variant, words[i], offset);
}

static void
convert_to_floats (const CpuSampler *context, gint32 axis, const guint32 *restrict words,
    float *restrict to, gint32 count)
{
  gint32 offset = context->params.axes[axis].offset;

  if (context->variant.index_type == TYPE_UNSIGNED)
    convert_typed (context->variant, TYPE_UNSIGNED, offset, words, to, count);
  else if (context->variant.index_type == TYPE_SIGNED)
    convert_typed (context->variant, TYPE_SIGNED, offset, words, to, count);
  else
    convert_typed (context->variant, TYPE_FLOAT, offset, words, to, count);
}

static void
scale_tile_to_range (const CpuSampler *context, const CpuTile *tile, const guint32 *restrict words,
    float *restrict to)
{
  const float *range = context->ranges ? context->ranges + 2 * tile->matrix : context->params.range;
  float low = range[0], high = range[1], last = (float) (context->params.axes[0].size - 1);
  float scale = last / (high - low);

  for (gint32 i = 0; i < tile->count; i++)
    to[i] = scale_to_range (float_from_bits (words[i]), low, high, scale, last);
}

/* Gathers the positions of each site's four luma pixels first, so that the final loop vectorizes.
 */
static void
find_chroma_positions (
    const CpuSampler *context, const CpuTile *tile, gint32 axis, float *restrict to)
{
  SamplerVariant variant = context->variant;
  const Axis *axes = context->params.axes, extent = axes[axis];
  gint32 width = tile->width, last = width - 1;
  Site left = get_site (tile->x, get_index_siting (&variant, 0), axes[0].luma_count);
  Site right = get_site (tile->x + last, get_index_siting (&variant, 0), axes[0].luma_count);
  gint32 first = MIN (left.near, left.far), count = MAX (right.near, right.far) + 1 - first;
  float luma[4][TILE_SIZE], weight_x[TILE_SIZE], weight_y[TILE_SIZE], floats[MAX_LUMA_WIDTH];
  guint32 words[MAX_LUMA_WIDTH];

  for (gint32 y = 0, offset = 0; y < tile->height; y++, offset += width) {
    Site row = get_site (tile->y + y, get_index_siting (&variant, 1), axes[1].luma_count);

    for (gsize below = 0; below < 2; below++) {
      float *near = luma[2 * below] + offset, *far = luma[2 * below + 1] + offset;

      load_indices (context, tile->matrix, axis, first, below ? row.far : row.near, count, words);
      convert_to_floats (context, axis, words, floats, count);
      for (gsize x = 0; get_index_siting (&variant, 0) == ACCEL_SITING_FULL && x < (gsize) last;
           x++)
        near[x] = far[x] = floats[x];
      for (gsize x = 0; get_index_siting (&variant, 0) != ACCEL_SITING_FULL && x < (gsize) last;
           x++) {
        near[x] = floats[2 * x];
        far[x] = left.far > left.near ? floats[2 * x + 1] : floats[2 * x];
      }
      near[last] = floats[right.near - first];
      far[last] = floats[right.far - first];
    }
    for (gint32 x = 0; x < width; x++) {
      weight_x[offset + x] = x < last ? left.weight : right.weight;
      weight_y[offset + x] = row.weight;
    }
  }
  for (gint32 i = 0; i < tile->count; i++)
    to[i] = get_chroma_position (&variant, &extent, axis,
        (float[]){ luma[0][i], luma[1][i], luma[2][i], luma[3][i] }, weight_x[i], weight_y[i]);
}

/* Converts the fixed-point @words or, if that is NULL, @floats. */
INLINE void
convert_to_positions (const CpuSampler *context, CpuTile *tile, gint32 axis,
    const guint32 *restrict words, const float *restrict floats, gint32 period)
{
  SamplerVariant variant = context->variant;
  gint32 offset = context->params.axes[axis].offset, count = tile->count;
  gint32 *restrict integer = tile->integer[axis], *restrict fraction = tile->fraction[axis];

  for (gint32 i = 0; i < count; i++) {
    Position position = words ? position_from_fixed (&variant, words[i], offset, period)
                              : position_from_float (&variant, floats[i], period);

    integer[i] = position.integer;
    fraction[i] = position.fraction;
  }
}

/* Wrapping needs a division only in tiles with a position more than one period out of range. */
INLINE void
resolve_positions (const CpuSampler *context, CpuTile *tile, gint32 axis, const guint32 *words,
    const float *floats)
{
  gint32 period = context->params.axes[axis].size, count = tile->count,
         *integer = tile->integer[axis];
  guint32 max = 0;

  convert_to_positions (context, tile, axis, words, floats, 0);
  if (context->variant.borders[axis] != ACCEL_BORDER_WRAP)
    return;
  for (gint32 i = 0; i < count; i++) {
    integer[i] += (integer[i] < 0 ? period : 0) - (integer[i] >= period ? period : 0);
    max = MAX (max, (guint32) integer[i]);
  }
  if (max >= (guint32) period)
    convert_to_positions (context, tile, axis, words, floats, period);
}

static void
locate_tile (const CpuSampler *context, CpuTile *tile)
{
  const SamplerVariant *variant = &context->variant;
  gboolean chroma = variant_is_chroma (variant);
  guint32 words[TILE_SIZE];
  float floats[TILE_SIZE];

  for (gint32 axis = 0; axis < variant->dimensions; axis++) {
    for (gint32 y = 0; !chroma && y < tile->height; y++)
      load_indices (context, tile->matrix, axis, tile->x, tile->y + y, tile->width,
          words + (gsize) y * tile->width);
    if (!chroma && variant->index_type < TYPE_FLOAT) {
      resolve_positions (context, tile, axis, words, NULL);
      continue;
    }
    if (chroma)
      find_chroma_positions (context, tile, axis, floats);
    else if (variant->ranged)
      scale_tile_to_range (context, tile, words, floats);
    else
      convert_to_floats (context, axis, words, floats, tile->count);
    resolve_positions (context, tile, axis, NULL, floats);
  }
}

/* NOLINTEND(clang-analyzer-core.CallAndMessage,clang-analyzer-core.uninitialized.Assign) */

static gint32
classify_tile (const CpuSampler *context, const CpuTile *tile)
{
  const SamplerVariant variant = context->variant;
  gint32 width = context->params.axes[0].size, height = context->params.axes[1].size;
  gint32 min = ACTION_MIXED, max = ACTION_SAMPLE;

  for (gint32 i = 0; i < tile->count; i++) {
    Taps x = get_tile_taps (tile, 0, i, width, &variant);
    Taps y = get_tile_taps (tile, 1, i, height, &variant);

    min = MIN (min, MAX (x.action, y.action));
    max = MAX (max, MAX (x.action, y.action));
  }
  return min == max ? min : ACTION_MIXED;
}

/* Fits a plane to the positions along @axis, and stores their deviations from it in @residuals.
 * Returns whether the tile can be packed. */
static gboolean
fit_axis (const CpuSampler *context, const CpuTile *tile, gint32 axis, PackedTile *packed,
    gint32 *restrict residuals)
{
  const gint32 *integer = tile->integer[axis], *fraction = tile->fraction[axis];
  gint32 bits = context->variant.packed_bits, count = tile->count, rows = MAX (tile->height - 1, 1);
  gint32 limit =
      context->params.axes[axis].size - (context->variant.interpolation == ACCEL_FRACTION_LINEAR);
  gint32 min = G_MAXINT32, max = G_MININT32, fraction_mask = 0;

  for (gint32 i = 0; i < count; i++) {
    min = MIN (min, integer[i]);
    max = MAX (max, integer[i]);
    fraction_mask |= fraction[i];
  }
  if (min < 0 || max >= limit || max - min >= MAX_PACKED_SPAN ||
      (fraction_mask & ((1 << (POSITION_BITS - bits)) - 1)))
    return FALSE;

  gint32 base = min;
  for (gint32 i = 0; i < count; i++)
    residuals[i] = (integer[i] - base) << bits | fraction[i] >> (POSITION_BITS - bits);

  gint32 diagonal = residuals[count - 1] - residuals[0];
  gint32 antidiagonal = residuals[PACKED_WIDTH - 1] - residuals[count - PACKED_WIDTH];
  gint32 slope_x = (gint32) lrint ((diagonal + antidiagonal) / (2.0 * (PACKED_WIDTH - 1)));
  gint32 slope_y = (gint32) lrint ((diagonal - antidiagonal) / (2.0 * rows));
  min = G_MAXINT32;
  max = G_MININT32;
  for (gint32 i = 0; i < count; i++) {
    residuals[i] -= (i & (PACKED_WIDTH - 1)) * slope_x + (i >> PACKED_WIDTH_BITS) * slope_y;
    min = MIN (min, residuals[i]);
    max = MAX (max, residuals[i]);
  }
  for (gint32 i = 0; i < count; i++)
    residuals[i] -= min;
  packed->base[axis] = base + (min >> bits);
  packed->start[axis] = min & ((1 << bits) - 1);
  packed->slope_x[axis] = slope_x;
  packed->slope_y[axis] = slope_y;
  packed->max_residuals[axis] = max - min;
  return (gint64) max - min < 1 << 8 * get_residual_size (&context->variant);
}

/* Returns whether every sample is filled or has adjacent neighbors. */
static gboolean
list_entries (const CpuSampler *context, const CpuTile *tile, guint32 *restrict entries,
    gint32 (*restrict residuals)[TILE_SIZE])
{
  const SamplerVariant variant = context->variant;
  gint32 width = context->params.axes[0].size, height = context->params.axes[1].size, irregular = 0;
  gint32 shift = POSITION_BITS - variant.packed_bits,
         linear = variant.interpolation == ACCEL_FRACTION_LINEAR ? -1 : 0;

  for (gint32 i = 0; i < tile->count; i++) {
    Taps x = get_tile_taps (tile, 0, i, width, &variant);
    Taps y = get_tile_taps (tile, 1, i, height, &variant);
    gint32 action = MAX (x.action, y.action), used = action == ACTION_SAMPLE ? linear : 0;

    entries[i] =
        action == ACTION_SAMPLE ? (guint32) x.first | (guint32) y.first << 16 : LISTED_FILL;
    residuals[0][i] = x.fraction >> shift;
    residuals[1][i] = y.fraction >> shift;
    irregular |= (action == ACTION_KEEP) |
        (used &
            ((x.second - x.first - 1) | (y.second - y.first - 1) |
                ((x.fraction | y.fraction) & ((1 << shift) - 1))));
  }
  return !irregular;
}

static void
pack_tiles (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const CpuSampler sampler = get_cpu_sampler (args, args->outputs[0]), *context = &sampler;
  gint32 residuals[2][TILE_SIZE] = { 0 };
  gsize size = get_residual_size (&context->variant);
  CpuTile tile = { 0 };

  for (gsize t = begin; t < end; t++) {
    PackedTile *packed = &context->packed[t];
    guint8 *pairs = get_residuals (context, t);

    set_tile_bounds (&tile, &context->params, t % context->params.n_tile_columns,
        t / context->params.n_tile_columns);
    locate_tile (context, &tile);
    *packed = (PackedTile){ .action = classify_tile (context, &tile) };
    if (packed->action == ACTION_SAMPLE &&
        (tile.width < PACKED_WIDTH || !fit_axis (context, &tile, 0, packed, residuals[0]) ||
            !fit_axis (context, &tile, 1, packed, residuals[1])))
      packed->action = ACTION_MIXED;
    if (packed->action == ACTION_MIXED && context->params.has_list &&
        list_entries (context, &tile, get_listed_entries (context, t), residuals))
      packed->action = ACTION_LISTED;
    for (gsize i = 0; i < TILE_SIZE; i++)
      store_value (2 * size, pairs, i, residuals[0][i] | (guint32) residuals[1][i] << 8 * size);
  }
}

const AccelIndexKernels ACCEL_ISA_SYMBOL (accel_index_kernels) = { locate_tile, pack_tiles };
