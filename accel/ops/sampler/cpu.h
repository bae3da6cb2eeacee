/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler's vector kernels. */
#pragma once

#include "accel/cpu/cpu.h"
#include "accel/ops/sampler/blend.h"

#define LISTED_FILL G_MAXUINT32
/* Prefetch distance. */
#define PREFETCH_TILES 2

/* The parameters and memory of a task. Pointers are to the first matrix. */
typedef struct {
  SamplerVariant variant;
  SamplerParams params;
  const guint8 *table, *index[2];
  const float *ranges; /* or NULL */
  PackedTile *packed;
  guint8 *out;
} CpuSampler;

/* A tile of one matrix. Its arrays are row-major, with no padding. */
typedef struct {
  gsize matrix;
  gint32 x, y, width, height, count;
  _Alignas(ACCEL_ALIGNMENT) gint32 integer[2][TILE_SIZE];
  gint32 fraction[2][TILE_SIZE];
} CpuTile;

typedef struct {
  /* Fills in the positions of @tile. */
  void (*locate_tile) (const CpuSampler *context, CpuTile *tile);
  AccelDispatchFunc pack_tiles; /* a column is a tile, and the output is the packed index */
} AccelIndexKernels;

/* Samples with 8-bit weights, from a table of at least two rows of two entries. */
typedef struct {
  gsize bytes, stride; /* of an entry, and from it to the one below */
  const guint8 *table;
  const guint32 *offsets; /* valid up to a multiple of ACCEL_MAX_LANES */
  const gint32 *fractions[2];
  gsize count;
  gssize prefetch_offset; /* bytes from an entry to one that a later tile reads */
  guint8 *out; /* in rows of PACKED_WIDTH; entries of three bytes take four */
  gsize out_stride;
} CpuBilinear;

typedef struct {
  void (*sample) (const CpuBilinear *context);
} AccelByteKernels;

/* Samples a full packed tile of unsigned bytes, or returns FALSE if its entries are too far apart.
 * Requires AVX-512 VBMI. */
gboolean accel_sample_tile_vbmi (
    const CpuSampler *context, gsize tile_index, const guint8 *table, guint8 *out);

ACCEL_ISA_DECLARE (AccelByteKernels, accel_byte_kernels);
ACCEL_ISA_DECLARE (AccelIndexKernels, accel_index_kernels);
ACCEL_ISA_DECLARE (AccelCpuKernel, accel_sample_kernel); /* columns are tiles, rows matrices */

static inline void
set_tile_bounds (CpuTile *tile, const SamplerParams *params, guint32 column, guint32 row)
{
  tile->x = (gint32) (column << params->tile_bits);
  tile->y = (gint32) (row * (TILE_SIZE >> params->tile_bits));
  tile->width = MIN (1 << params->tile_bits, params->axes[0].count - tile->x);
  tile->height = MIN (TILE_SIZE >> params->tile_bits, params->axes[1].count - tile->y);
  tile->count = tile->width * tile->height;
}

static inline gpointer
get_residuals (const CpuSampler *context, gsize tile)
{
  return (guint8 *) (context->packed + context->params.n_tiles) +
      tile * TILE_SIZE * 2 * get_residual_size (&context->variant);
}

/* With has_list, the entries of an ACTION_LISTED tile as x | y << 16, or LISTED_FILL. The tile's
 * residuals then hold the fractions. */
static inline guint32 *
get_listed_entries (const CpuSampler *context, gsize tile)
{
  return (guint32 *) get_residuals (context, context->params.n_tiles) + tile * TILE_SIZE;
}

/* The first three inputs are the table, the index, and either the y plane or the ranges. */
static inline CpuSampler
get_cpu_sampler (const AccelDispatchArgs *args, gconstpointer packed)
{
  const SamplerArgs *shared = args->params;
  gboolean planes = shared->variant.layout == ACCEL_INDEX_PLANES;

  return (CpuSampler){ shared->variant, shared->params, args->inputs[0],
    { args->inputs[1], args->inputs[planes ? 2 : 1] }, planes ? NULL : args->inputs[2],
    (PackedTile *) packed, .out = args->outputs[0] };
}

INLINE Taps
get_tile_taps (
    const CpuTile *tile, gint32 axis, gint32 i, gint32 size, const SamplerVariant *variant)
{
  return get_taps (
      (Position){ tile->integer[axis][i], tile->fraction[axis][i] }, size, variant->borders[axis]);
}

/* Bytes from an entry of @tile to the corresponding one of a later tile, by extrapolation. */
static inline gssize
get_prefetch_offset (const CpuSampler *context, const PackedTile *tile)
{
  gssize samples = (gssize) PREFETCH_TILES * PACKED_WIDTH, bits = context->variant.packed_bits;

  return (samples * tile->slope_x[0] >> bits) * context->variant.entry_bytes +
      (samples * tile->slope_x[1] >> bits) * context->params.table_stride;
}
