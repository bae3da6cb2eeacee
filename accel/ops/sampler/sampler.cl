/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each work-item computes one column of a tile; the second dimension is the matrix index. */
#include "accel/ops/sampler/blend.h"

#pragma OPENCL FP_CONTRACT OFF

typedef struct {
  global const uchar *table, *index[2];
  float range[2];
} Sources;

INLINE ulong
load_entry (const SamplerVariant *variant, const SamplerParams *params, global const uchar *source)
{
  int bytes = variant->entry_bytes;
  ulong entry = 0;

  if (bytes != 3 && (params->aligned || bytes == variant->value_bytes))
    return bytes == 1 ? *source
        : bytes == 2  ? *(global const ushort *) source
        : bytes == 4  ? *(global const uint *) source
                      : *(global const ulong *) source;
  UNROLL
  for (int i = 0; i < bytes; i++)
    entry |= (ulong) source[i] << 8 * i;
  return entry;
}

INLINE void
store_entry (
    const SamplerVariant *variant, const SamplerParams *params, global uchar *to, ulong entry)
{
  int bytes = variant->entry_bytes;

  if (bytes == 1 || bytes == 3 || variant->skip_mask ||
      !(params->aligned || bytes == variant->value_bytes)) {
    UNROLL
    for (int i = 0; i < bytes; i++)
      if (!(variant->skip_mask >> i & 1))
        to[i] = entry >> 8 * i;
  } else if (bytes == 2) {
    *(global ushort *) to = entry;
  } else if (bytes == 4) {
    *(global uint *) to = entry;
  } else {
    *(global ulong *) to = entry;
  }
}

INLINE ulong
blend_entries (const SamplerVariant *variant, ulong a, ulong b, int fraction)
{
  int bits = 8 * variant->value_bytes;
  ulong mask = (1UL << bits) - 1, result = 0;

  UNROLL
  for (int shift = 0; shift < 8 * variant->entry_bytes; shift += bits)
    result |= (ulong) encode_value (variant->swapped, variant->shift,
                  blend_value (variant->value_type, variant->value_bytes,
                      decode_value (variant->swapped, variant->shift, a >> shift & mask),
                      decode_value (variant->swapped, variant->shift, b >> shift & mask), fraction))
        << shift;
  return result;
}

INLINE ulong
interpolate (const SamplerVariant *variant, const SamplerParams *params, global const uchar *first,
    int right, int below, int fraction_x, int fraction_y)
{
  if (variant->has_cells) {
    right = variant->entry_bytes;
    below = 2 * right;
  }

  ulong a = load_entry (variant, params, first);
  if (variant->interpolation != ACCEL_FRACTION_LINEAR)
    return a;

  ulong b = load_entry (variant, params, first + right), c = a, d = b;
  if (variant->dimensions == 2) {
    c = load_entry (variant, params, first + below);
    d = load_entry (variant, params, first + below + right);
  }
  if (variant->is_8bit)
    return blend_8bit (variant->entry_bytes, a, b, c, d, fraction_x >> (POSITION_BITS - 8),
        fraction_y >> (POSITION_BITS - 8));
  a = blend_entries (variant, a, b, fraction_x);
  return variant->dimensions == 1
      ? a
      : blend_entries (variant, a, blend_entries (variant, c, d, fraction_x), fraction_y);
}

INLINE uint
read_index (const SamplerVariant *variant, const SamplerParams *params, const Sources *source,
    int axis, int x, int y)
{
  if (variant->layout >= ACCEL_INDEX_ORIGIN)
    return get_patch_index (variant, source->index[0], axis, axis ? y : x);
  return load_index (
      source->index[axis] + y * params->index_stride + get_index_offset (variant, axis, x),
      variant->index_bytes);
}

INLINE Taps
find_taps (const SamplerVariant *variant, const SamplerParams *params, const Sources *source,
    int axis, int x, int y)
{
  const Axis extent = params->axes[axis];
  int border = variant->borders[axis], period = border == ACCEL_BORDER_WRAP ? extent.size : 0;
  float position = 0;

  if (variant_is_chroma (variant)) {
    Site site_x = get_site (x, get_index_siting (variant, 0), params->axes[0].luma_count);
    Site site_y = get_site (y, get_index_siting (variant, 1), params->axes[1].luma_count);
    float luma[4];

    UNROLL
    for (int i = 0; i < 4; i++)
      luma[i] = index_to_float (variant,
          read_index (variant, params, source, axis, i & 1 ? site_x.far : site_x.near,
              i & 2 ? site_y.far : site_y.near),
          extent.offset);
    position = get_chroma_position (variant, &extent, axis, luma, site_x.weight, site_y.weight);
  } else {
    uint word = read_index (variant, params, source, axis, x, y);
    float last = extent.size - 1, low = source->range[0], high = source->range[1];

    if (variant->index_type < TYPE_FLOAT)
      return get_taps (
          position_from_fixed (variant, word, extent.offset, period), extent.size, border);
    position = variant->ranged
        ? scale_to_range (as_float (word), low, high, last / (high - low), last)
        : index_to_float (variant, word, extent.offset);
  }
  return get_taps (position_from_float (variant, position, period), extent.size, border);
}

/* Returns the action for the sample at @x and @y, and stores its @entry. */
INLINE int
sample_indexed (const SamplerVariant *variant, const SamplerParams *params, const Sources *source,
    int x, int y, ulong *entry)
{
  Taps taps_x = find_taps (variant, params, source, 0, x, y), taps_y = { 0 };
  int cell = get_cell_size (variant), stride = params->table_stride;

  if (variant->dimensions == 2)
    taps_y = find_taps (variant, params, source, 1, x, y);

  int action = max (taps_x.action, taps_y.action);
  *entry = params->fill;
  if (action != ACTION_SAMPLE)
    return action;
  *entry = interpolate (variant, params,
      source->table + y * params->advance + (uint) (taps_x.first * cell + taps_y.first * stride),
      (taps_x.second - taps_x.first) * cell, (taps_y.second - taps_y.first) * stride,
      taps_x.fraction, taps_y.fraction);
  if (variant->index_type == TYPE_MAGNITUDE) {
    float2 gain = as_float2 (*entry);
    float2 in = vload2 (x, (global const float *) (source->index[0] + y * params->index_stride));

    *entry = as_ulong ((float2) (in.x * gain.x - in.y * gain.y, in.x * gain.y + in.y * gain.x));
  }
  return action;
}

INLINE global uchar *
get_output (
    const SamplerVariant *variant, const SamplerParams *params, global uchar *out, uint x, uint y)
{
  return out + (variant->transpose ? x : y) * params->out_stride +
      (variant->transpose ? y : x) * variant->entry_bytes;
}

/* Samples one column of a full packed tile in aligned memory. It has no branches, so that all its
 * loads are in flight at once. */
INLINE void
sample_packed (const SamplerVariant *variant, SamplerParams params, global const uchar *table,
    const PackedTile *tile, global const uchar *residuals, int column, global uchar *out)
{
  int bits = variant->packed_bits, cell = get_cell_size (variant), stride = params.table_stride,
      residual_bits = max (bits, 8);
  uint base = tile->base[0] * cell + tile->base[1] * stride, mask = (1U << bits) - 1;
  ulong entries[PACKED_HEIGHT];

  params.aligned = true;
  UNROLL
  for (int row = 0; row < PACKED_HEIGHT; row++) {
    uint slot = row * PACKED_WIDTH + column;
    uint residual = bits > 8 ? ((global const uint *) residuals)[slot]
                             : ((global const ushort *) residuals)[slot];
    int x = tile->start[0] + column * tile->slope_x[0] + row * tile->slope_y[0] +
        (residual & ((1U << residual_bits) - 1));
    int y = tile->start[1] + column * tile->slope_x[1] + row * tile->slope_y[1] +
        (residual >> residual_bits);

    entries[row] = interpolate (variant, &params,
        table + (base + (x >> bits) * cell + (y >> bits) * stride), cell, stride,
        (x & mask) << (POSITION_BITS - bits), (y & mask) << (POSITION_BITS - bits));
  }
  UNROLL
  for (int row = 0; row < PACKED_HEIGHT; row++)
    store_entry (variant, &params, get_output (variant, &params, out, 0, row), entries[row]);
}

kernel void
sample (SamplerArgs args, global const uchar *table, ulong table_offset, global const uchar *index,
    ulong index_offset, global const uchar *second, ulong second_offset,
    global const PackedTile *packed, ulong packed_offset, global uchar *out, ulong out_offset)
{
#ifdef SPECIALIZATION
  const SamplerVariant variant = SPECIALIZATION;
#else
  const SamplerVariant variant = args.variant;
#endif
  const SamplerParams params = args.params;
  uint id = (uint) get_group_id (0) * (uint) get_local_size (0) + (uint) get_local_id (0);
  uint tile_index = id / TILE_WORK_ITEMS, work_item = id % TILE_WORK_ITEMS;
  uint matrix = get_global_id (1), bits = variant.is_packed ? PACKED_WIDTH_BITS : params.tile_bits;
  uint left = tile_index % params.n_tile_columns << bits,
       top = tile_index / params.n_tile_columns * (TILE_SIZE >> bits);
  uint width = params.axes[0].count, height = params.axes[1].count;

  if (tile_index >= params.n_tiles)
    return;
  index += index_offset + matrix * params.index_step;
  out += out_offset + matrix * params.out_step;

  /* The second source is the plane of y, or the ranges. */
  Sources source = { table + table_offset + matrix * params.table_step,
    { index,
        variant.layout == ACCEL_INDEX_PLANES ? second + second_offset + matrix * params.index_step
                                             : index },
    { params.range[0], params.range[1] } };
  if (variant.ranged && second) {
    source.range[0] = ((global const float *) (second + second_offset))[2 * matrix];
    source.range[1] = ((global const float *) (second + second_offset))[2 * matrix + 1];
  }

  int tile_action = ACTION_MIXED;
  if (variant.is_packed) {
    const PackedTile tile = packed[tile_index];

    if (tile.action == ACTION_SAMPLE && params.aligned && top + PACKED_HEIGHT <= height) {
      sample_packed (&variant, params, source.table, &tile,
          (global const uchar *) (packed + params.n_tiles) +
              (ulong) tile_index * (2 * TILE_SIZE * get_residual_size (&variant)),
          work_item, get_output (&variant, &params, out, left + work_item, top));
      return;
    }
    tile_action = tile.action == ACTION_SAMPLE ? ACTION_MIXED : tile.action;
  }

/* This path is rare with a packed index, and must not raise the kernel's register count. */
#pragma unroll 1
  for (uint slot = work_item; slot < TILE_SIZE; slot += TILE_WORK_ITEMS) {
    uint x = left + (slot & ((1U << bits) - 1)), y = top + (slot >> bits);
    int action = x < width && y < height ? tile_action : ACTION_KEEP;
    ulong entry = params.fill;

    if (action == ACTION_MIXED)
      action = sample_indexed (&variant, &params, &source, x, y, &entry);
    if (action != ACTION_KEEP)
      store_entry (&variant, &params, get_output (&variant, &params, out, x, y), entry);
  }
}
