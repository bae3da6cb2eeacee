/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler's kernel parameters, in C and OpenCL C. */
#pragma once

#include "accel/ops/sampler/modes.h"
#include "accel/ops/sampler/values.h"

/* The index is processed in tiles of this many samples. A tile's width is a power of two. */
#define TILE_SIZE 256
/* The tile shape of a prepared index. */
#define PACKED_WIDTH_BITS 5
#define PACKED_WIDTH (1 << PACKED_WIDTH_BITS)
#define PACKED_HEIGHT (TILE_SIZE / PACKED_WIDTH)
/* OpenCL work-items per tile. */
#define TILE_WORK_ITEMS PACKED_WIDTH

enum {
  TYPE_UNSIGNED,
  TYPE_SIGNED,
  TYPE_FLOAT,
  TYPE_MAGNITUDE, /* of a complex index */
};

/* The result of border handling for a sample, or for a whole tile. */
enum {
  ACTION_SAMPLE,
  ACTION_FILL,
  ACTION_KEEP,
  ACTION_MIXED, /* a tile that is not packed: each sample reads the index */
  ACTION_LISTED, /* a tile that fits no plane: the CPU stores a list of its entries */
};

/* Constants of a plan, for which its OpenCL kernel is specialized. */
typedef struct {
  gint32 dimensions;
  gint32 value_type, value_bytes, entry_bytes, shift, swapped, skip_mask;
  gint32 index_type, index_bytes, layout, fraction_bits, ranged;
  gint32 sitings[2], borders[2];
  gint32 interpolation, transpose;
  gint32 is_8bit; /* unsigned bytes with 8-bit weights, in entries of up to 4 bytes */
  gint32 has_cells; /* the table is prepared: each entry is stored with its neighbors */
  gint32 is_packed, packed_bits; /* the index is prepared, with this many fraction bits */
} SamplerVariant;

typedef struct {
  gint32 size, offset; /* the table's entry count, and the offset that is added to the index */
  gint32 count; /* of samples, along this axis of the index */
  gint32 luma_size, luma_count;
} Axis;

/* Steps and strides are in bytes. */
typedef struct {
  guint64 table_step, advance, index_stride, index_step, out_stride, out_step, fill;
  Axis axes[2];
  guint32 table_stride;
  guint32 tile_bits, n_tile_columns, n_tiles; /* a tile is 2^tile_bits wide */
  float range[2];
  gint32 aligned; /* all entries of the table and the output are aligned to their size */
  gint32 has_list; /* the packed index includes lists of entries */
} SamplerParams;

typedef struct {
  SamplerVariant variant;
  SamplerParams params;
} SamplerArgs;

/* A tile whose samples all have adjacent neighbors. Along each axis, the position at a column and
 * row is base + (start + column * slope_x + row * slope_y + residual) / 2^packed_bits. The
 * residuals follow the array of tiles: TILE_SIZE pairs per tile, of 16 bits if packed_bits is 16,
 * else of 8. */
typedef struct {
  gint32 base[2];
  gint32 slope_x[2], slope_y[2];
  guint16 start[2];
  guint8 max_residuals[2]; /* valid for 8-bit residuals */
  guint16 action;
} __attribute__ ((aligned (16))) PackedTile;

INLINE gint32
get_residual_size (const SamplerVariant *variant)
{
  return variant->packed_bits > 8 ? 2 : 1;
}

INLINE gboolean
variant_is_chroma (const SamplerVariant *variant)
{
  return variant->sitings[0] != ACCEL_SITING_FULL || variant->sitings[1] != ACCEL_SITING_FULL;
}

/* The output has the table's siting, so transposing it swaps the sitings of the index's axes. */
INLINE gint32
get_index_siting (const SamplerVariant *variant, gint32 axis)
{
  return variant->sitings[variant->transpose ? 1 - axis : axis];
}

/* Bytes between adjacent table entries. A cell stores its top row, then its bottom row. */
INLINE gint32
get_cell_size (const SamplerVariant *variant)
{
  return variant->entry_bytes << (variant->has_cells ? variant->dimensions : 0);
}
