/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples packed tiles of 1-byte or 4-byte entries with AVX-512 permutations.
 *
 * The entries that a small block of samples reads lie within a small window of the table. The
 * window is loaded row by row, and one permutation then fetches a neighbor for the whole block. */
#include "accel/ops/sampler/cpu-blend.h"

#define BITS 8
#define BLOCK_HEIGHT 4
/* A block is one vector of results, with 16 bits for a single byte. A window is twice as wide. */
#define BLOCK_WIDTH(bytes) ((bytes) == 1 ? 8 : 4)
#define BYTE_WINDOW_ROWS 4 /* in a vector */
#define MAX_VECTORS 4
#define WORD_WINDOW_SIDE 8

/* A tile's plane along one axis, in 1/256 of an entry. */
typedef struct {
  gint32 origin; /* the lowest position in the first block */
  gint32 step_x, step_y; /* from block to block */
  gint32 extent; /* the highest entry that a position can fall in, relative to the window */
  VecUint16 pattern; /* a block's positions relative to its lowest; duplicated for 4-byte entries */
} Plane;

typedef struct {
  Plane x, y;
  const guint8 *table; /* at the tile's base */
  gssize stride, prefetch_offset;
} Windows;

INLINE Plane
get_plane (gint32 bytes, const PackedTile *tile, gsize axis)
{
  const VecUint16 lanes = { EACH_LANE (LANE_PAIR) };
  gint32 slope_x = tile->slope_x[axis], slope_y = tile->slope_y[axis],
         last = BLOCK_WIDTH (bytes) - 1;
  gint32 lowest = MIN (slope_x, 0) * last + MIN (slope_y, 0) * (BLOCK_HEIGHT - 1);
  gint32 span =
      ABS (slope_x) * last + ABS (slope_y) * (BLOCK_HEIGHT - 1) + tile->max_residuals[axis];

  return (Plane){ tile->start[axis] + lowest, slope_x * BLOCK_WIDTH (bytes), slope_y * BLOCK_HEIGHT,
    (span + (1 << BITS) - 1) >> BITS,
    (lanes % 8 >> (bytes == 4)) * (guint16) slope_x + lanes / 8 * (guint16) slope_y -
        (guint16) lowest };
}

/* Whether windows of @length entries hold their blocks, and stay within a table of @size. */
INLINE gboolean
plane_fits (gint32 bytes, const Plane *plane, gint32 base, gint32 length, gint32 size)
{
  gint32 step_x = plane->step_x * (PACKED_WIDTH / BLOCK_WIDTH (bytes) - 1);

  return plane->extent + 2 <= length &&
      base + ((plane->origin + MIN (step_x, 0) + MIN (plane->step_y, 0)) >> BITS) >= 0 &&
      base + ((plane->origin + MAX (step_x, 0) + MAX (plane->step_y, 0)) >> BITS) + length <= size;
}

/* Returns the window of a block, and stores the block's lowest position within it in @lowest. */
INLINE const guint8 *
find_window (gint32 bytes, const Windows *w, gint32 column, gint32 row, guint16 lowest[2])
{
  gint32 x = w->x.origin + column * w->x.step_x + row * w->x.step_y;
  gint32 y = w->y.origin + column * w->y.step_x + row * w->y.step_y;

  lowest[0] = x & 0xff;
  lowest[1] = y & 0xff;
  return w->table + (gssize) (x >> BITS) * bytes + (y >> BITS) * w->stride;
}

INLINE VecUint16
get_weights (VecUint16 positions)
{
  return positions << BITS >> (BITS - WEIGHT_SHIFT);
}

INLINE VecUint16
blend_byte_row (gsize vectors, const __m512i *window, __m512i indices, VecUint16 weight_x)
{
  __m512i pairs = _mm512_permutex2var_epi8 (window[0], indices, window[1]);

  if (vectors > 2)
    pairs = _mm512_mask_blend_epi8 (_mm512_movepi8_mask (indices), pairs,
        _mm512_permutex2var_epi8 (window[2], indices, window[3]));
  return blend_halves ((VecUint16) pairs & 0xff, (VecUint16) pairs >> 8, weight_x);
}

/* @x and @y are within the window at @from, which has one more row than its @vectors hold. */
INLINE __m512i
sample_byte_block (gsize vectors, const guint8 *from, gssize stride, VecUint16 x, VecUint16 y)
{
  __m512i upper[MAX_VECTORS + 1], lower[MAX_VECTORS];
  VecUint16 index = x >> BITS | y >> BITS << 4;
  __m512i indices = (__m512i) ((index | index << 8) + 0x100);

  UNROLL
  for (gsize v = 0; v < vectors; v++, from += BYTE_WINDOW_ROWS * stride)
    upper[v] = (__m512i) vec_load_quads (from, stride);
  upper[vectors] = _mm512_castsi128_si512 (_mm_loadu_si128 ((const __m128i *) from));
  UNROLL
  for (gsize v = 0; v < vectors; v++)
    lower[v] = _mm512_alignr_epi64 (upper[v + 1], upper[v], 2);
  return (__m512i) blend_halves (blend_byte_row (vectors, upper, indices, get_weights (x)),
      blend_byte_row (vectors, lower, indices, get_weights (x)), get_weights (y));
}

INLINE void
sample_byte_row (gsize vectors, const Windows *w, gint32 row, const guint16 *residuals, guint8 *out,
    gsize out_stride)
{
  __m512i blocks[PACKED_WIDTH / BLOCK_WIDTH (1)];
  guint16 lowest[2];

  UNROLL
  for (gint32 column = 0; column < (gint32) G_N_ELEMENTS (blocks);
       column++, residuals += BLOCK_WIDTH (1)) {
    const guint8 *from = find_window (1, w, column, row, lowest);
    VecUint16 residual =
        (VecUint16) vec_load_quads ((const guint8 *) residuals, PACKED_WIDTH * sizeof *residuals);

    blocks[column] = sample_byte_block (vectors, from, w->stride,
        w->x.pattern + lowest[0] + (residual & 0xff), w->y.pattern + lowest[1] + (residual >> 8));
  }

  /* Each 64 bits are now one row of a block. */
  __m512i left = _mm512_packus_epi16 (blocks[0], blocks[1]),
          right = _mm512_packus_epi16 (blocks[2], blocks[3]);
  UNROLL
  for (gsize y = 0; y < BLOCK_HEIGHT; y += 2) {
    __m512i rows = _mm512_permutex2var_epi64 (
        left, _mm512_setr_epi64 (0, 1, 8, 9, 2, 3, 10, 11) + (long long) (2 * y), right);

    _mm256_storeu_si256 ((__m256i *) (out + y * out_stride), _mm512_castsi512_si256 (rows));
    _mm256_storeu_si256 (
        (__m256i *) (out + (y + 1) * out_stride), _mm512_extracti64x4_epi64 (rows, 1));
  }
}

/* @positions has x and y, within the window at @from, in the halves of each word. */
INLINE void
fetch_word_block (const guint8 *from, gssize stride, VecUint16 positions, VecUint16 corners[4])
{
  __m512i window[WORD_WINDOW_SIDE / 2];
  VecInt indices = (VecInt) _mm512_madd_epi16 (
      (__m512i) (positions >> BITS), _mm512_set1_epi32 (WORD_WINDOW_SIDE << 16 | 1));

  UNROLL
  for (gsize v = 0; v < G_N_ELEMENTS (window); v++, from += 2 * stride)
    window[v] =
        _mm512_inserti64x4 (_mm512_castsi256_si512 (_mm256_loadu_si256 ((const __m256i *) from)),
            _mm256_loadu_si256 ((const __m256i *) (from + stride)), 1);
  UNROLL
  for (gint32 i = 0; i < 4; i++) {
    VecInt row = indices + i / 2 * WORD_WINDOW_SIDE;
    __m512i selected = (__m512i) (row + i % 2);
    __mmask16 upper = _mm512_cmplt_epi32_mask ((__m512i) row, _mm512_set1_epi32 (2 * LANES));

    /* Lanes that the first permutation masks keep their index for the second. */
    selected = _mm512_mask2_permutex2var_epi32 (window[0], selected, upper, window[1]);
    corners[i] = (VecUint16) _mm512_mask2_permutex2var_epi32 (
        window[2], selected, _knot_mask16 (upper), window[3]);
  }
}

/* Each stage processes the whole row, which gives the CPU short dependency chains to overlap. */
INLINE void
sample_word_row (
    const Windows *w, gint32 row, const guint16 *residuals, guint8 *out, gsize out_stride)
{
#define X_AND_Y(i) 2 * (i), 2 * (i) + 2 * LANES
#define LOW_HALVES(i) 2 * (i), 2 * (i)
#define HIGH_HALVES(i) 2 * (i) + 1, 2 * (i) + 1
  enum {
    BLOCKS = PACKED_WIDTH / BLOCK_WIDTH (4)
  };
  VecUint16 pattern = SHUFFLE (w->x.pattern, w->y.pattern, X_AND_Y), positions[BLOCKS],
            corners[BLOCKS][4];
  const guint8 *windows[BLOCKS];
  guint16 lowest[2];

  UNROLL
  for (gint32 b = 0; b < BLOCKS; b++) {
    VecInt two_blocks =
        vec_load_quads ((const guint8 *) (residuals + (gsize) b / 2 * 2 * BLOCK_WIDTH (4)),
            PACKED_WIDTH * sizeof *residuals);

    windows[b] = find_window (4, w, b, row, lowest);
    positions[b] = pattern + (VecUint16) vec_zip_quads (two_blocks, (VecInt){ 0 }, 1, b % 2) +
        (VecUint16) _mm512_set1_epi32 (lowest[0] | lowest[1] << 16);
    /* Four blocks are as wide as a cache line, so each prefetches one of their rows. */
    __builtin_prefetch (windows[b] + w->prefetch_offset + (b % BLOCK_HEIGHT + 1) * w->stride);
    __builtin_prefetch (
        out + (gsize) (PREFETCH_TILES * BLOCKS + b) * 16 + b % BLOCK_HEIGHT * out_stride, 1);
  }
#pragma GCC unroll 1
  for (gsize b = 0; b < BLOCKS; b++)
    fetch_word_block (windows[b], w->stride, positions[b], corners[b]);
#pragma GCC unroll 1
  for (gsize b = 0; b < BLOCKS; b++, out += 16) {
    VecUint16 weights = get_weights (positions[b]);
    __m512i block = (__m512i) blend_words (corners[b], SHUFFLE (weights, weights, LOW_HALVES),
        SHUFFLE (weights, weights, HIGH_HALVES));

    _mm_storeu_si128 ((__m128i *) out, _mm512_castsi512_si128 (block));
    _mm_storeu_si128 ((__m128i *) (out + out_stride), _mm512_extracti32x4_epi32 (block, 1));
    _mm_storeu_si128 ((__m128i *) (out + 2 * out_stride), _mm512_extracti32x4_epi32 (block, 2));
    _mm_storeu_si128 ((__m128i *) (out + 3 * out_stride), _mm512_extracti32x4_epi32 (block, 3));
  }
}

INLINE gboolean
sample_tile (
    gint32 bytes, const CpuSampler *context, gsize tile_index, const guint8 *table, guint8 *out)
{
  const PackedTile *tile = &context->packed[tile_index];
  const guint16 *residuals = get_residuals (context, tile_index);
  gssize stride = context->params.table_stride;
  gsize out_stride = context->params.out_stride;
  const Windows w = { get_plane (bytes, tile, 0), get_plane (bytes, tile, 1),
    table + (gssize) tile->base[0] * bytes + tile->base[1] * stride, stride,
    get_prefetch_offset (context, tile) };
  gint32 vectors = w.y.extent < 2 * BYTE_WINDOW_ROWS ? 2 : MAX_VECTORS;

  if (!plane_fits (
          bytes, &w.x, tile->base[0], 2 * BLOCK_WIDTH (bytes), context->params.axes[0].size) ||
      !plane_fits (bytes, &w.y, tile->base[1],
          bytes == 1 ? vectors * BYTE_WINDOW_ROWS + 1 : WORD_WINDOW_SIDE,
          context->params.axes[1].size))
    return FALSE;
  for (gint32 row = 0; row < PACKED_HEIGHT / BLOCK_HEIGHT; row++) {
    if (bytes == 4)
      sample_word_row (&w, row, residuals, out, out_stride);
    else if (vectors == 2)
      sample_byte_row (2, &w, row, residuals, out, out_stride);
    else
      sample_byte_row (MAX_VECTORS, &w, row, residuals, out, out_stride);
    out += BLOCK_HEIGHT * out_stride;
    residuals += (gsize) BLOCK_HEIGHT * PACKED_WIDTH;
  }
  return TRUE;
}

gboolean
accel_sample_tile_vbmi (
    const CpuSampler *context, gsize tile_index, const guint8 *table, guint8 *out)
{
  return context->variant.entry_bytes == 1
      ? sample_tile (1, context, tile_index, table, out)
      : context->variant.entry_bytes == 4 && sample_tile (4, context, tile_index, table, out);
}
