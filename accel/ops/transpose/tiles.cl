/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transposes elements of BYTES each through tiles of local memory.
 *
 * Work-items copy words, which hold PACK elements. A tile is TILE by TILE squares of PACK words,
 * and each square is transposed in registers.
 */
#include "accel/ops/transpose/blit.h"

#define PACK (BYTES == 3 ? 4 : BYTES < 3 ? 4 / BYTES : 1)
#define TILE_SIZE (TILE * PACK) /* the edge length, in elements */
#define SQUARES_PER_ITEM (TILE * TILE / ITEMS)

#if BYTES == 3
/* Four elements are three words in memory, and the low bytes of four lanes here. */
typedef union {
  uint4 all;
  uint lanes[PACK];
} Word;

INLINE Word
load_word (global const uchar *from, int n_elements, bool aligned)
{
  Word word = { 0 };

  if (aligned && n_elements >= PACK) {
    uint3 w = vload3 (0, (global const uint *) from);

    word.all = (uint4) (w.x, w.x >> 24 | w.y << 8, w.y >> 16 | w.z << 16, w.z >> 8) & 0xffffff;
    return word;
  }
  UNROLL
  for (int i = 0; i < PACK * BYTES; i++)
    if (i / BYTES < n_elements)
      word.lanes[i / BYTES] |= from[i] << i % BYTES * 8;
  return word;
}

INLINE void
store_word (global uchar *to, Word word, int n_elements, bool aligned)
{
  uint4 w = word.all;

  if (aligned && n_elements >= PACK) {
    vstore3 ((uint3) (w.x | w.y << 24, w.y >> 8 | w.z << 16, w.z >> 16 | w.w << 8), 0,
        (global uint *) to);
    return;
  }
  UNROLL
  for (int i = 0; i < PACK * BYTES; i++)
    if (i / BYTES < n_elements)
      to[i] = word.lanes[i / BYTES] >> i % BYTES * 8;
}

INLINE Word
get_column (const Word *square, int i)
{
  Word word;

  UNROLL
  for (int j = 0; j < PACK; j++)
    word.lanes[j] = square[j].lanes[i];
  return word;
}
#else
#if BYTES == 8
typedef ulong Word;
#else
typedef uint Word;
#endif

/* @n_elements of the word are in the matrix. An aligned word is in its buffer if its first byte is.
 */
INLINE Word
load_word (global const uchar *from, int n_elements, bool aligned)
{
  Word word = 0;

  if (aligned)
    return n_elements > 0 ? *(global const Word *) from : 0;
  UNROLL
  for (int i = 0; i < PACK * BYTES; i++)
    if (i / BYTES < n_elements)
      word |= (Word) from[i] << 8 * i;
  return word;
}

INLINE void
store_word (global uchar *to, Word word, int n_elements, bool aligned)
{
  if (aligned && n_elements >= PACK) {
    *(global Word *) to = word;
    return;
  }
  UNROLL
  for (int i = 0; i < PACK * BYTES; i++)
    if (i / BYTES < n_elements)
      to[i] = word >> 8 * i;
}

/* Word @i of a square's transpose. */
INLINE Word
get_column (const Word *square, int i)
{
  Word word = 0;

  if (PACK == 1)
    return square[0];
  UNROLL
  for (int j = 0; j < PACK; j++)
    word |= (square[j] >> 32 / PACK * i & (uint) (0xffffffffUL >> (32 - 32 / PACK)))
        << 32 / PACK * j;
  return word;
}
#endif

INLINE void
load_tile (
    local Word *tile, global const uchar *in, long stride, int rows, int n_elements, bool aligned)
{
  Word squares[SQUARES_PER_ITEM][PACK];
  int x = get_local_id (0) % TILE, first = get_local_id (0) / TILE;

  UNROLL
  for (int s = 0; s < SQUARES_PER_ITEM; s++) {
    UNROLL
    for (int j = 0; j < PACK; j++) {
      int row = (first + s * (ITEMS / TILE)) * PACK + j;

      squares[s][j] = load_word (
          in + row * stride + x * PACK * BYTES, row < rows ? n_elements - x * PACK : 0, aligned);
    }
  }
  UNROLL
  for (int s = 0; s < SQUARES_PER_ITEM; s++) {
    UNROLL
    for (int i = 0; i < PACK; i++)
      tile[(i * TILE + x) * (TILE + 1) + first + s * (ITEMS / TILE)] = get_column (squares[s], i);
  }
}

INLINE void
store_tile (
    local const Word *tile, global uchar *out, long stride, int rows, int n_elements, bool aligned)
{
  int x = get_local_id (0) % TILE, first = get_local_id (0) / TILE;

  UNROLL
  for (int s = 0; s < SQUARES_PER_ITEM * PACK; s++) {
    int row = first + s * (ITEMS / TILE);

    if (row < rows)
      store_word (out + row * stride + x * PACK * BYTES,
          tile[(row % PACK * TILE + row / PACK) * (TILE + 1) + x], n_elements - x * PACK, aligned);
  }
}

kernel __attribute__ ((reqd_work_group_size (ITEMS, 1, 1))) void
transpose_tiles (Blit blit, global const uchar *restrict in, ulong in_offset,
    global uchar *restrict out, ulong out_offset)
{
  local Word tile[TILE_SIZE * (TILE + 1)];
  uint tiles_x = (blit.columns + TILE_SIZE - 1) / TILE_SIZE,
       tiles_y = (blit.rows + TILE_SIZE - 1) / TILE_SIZE, id = get_group_id (0);
  int column = id % tiles_x * TILE_SIZE, row = id / tiles_x % tiles_y * TILE_SIZE;
  int columns = blit.columns - column, rows = blit.rows - row;
  long matrix = id / tiles_x / tiles_y;
  bool is_full = blit.aligned && columns >= TILE_SIZE && rows >= TILE_SIZE;

  in += in_offset + blit.in + matrix * blit.in_matrix_stride + column * blit.in_stride +
      (long) row * BYTES;
  out += out_offset + blit.out + matrix * blit.out_matrix_stride + row * blit.out_stride +
      (long) column * BYTES;
  if (is_full)
    load_tile (tile, in, blit.in_stride, TILE_SIZE, TILE_SIZE, true);
  else
    load_tile (tile, in, blit.in_stride, columns, rows, blit.aligned);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (is_full)
    store_tile (tile, out, blit.out_stride, TILE_SIZE, TILE_SIZE, true);
  else
    store_tile (tile, out, blit.out_stride, rows, columns, blit.aligned);
}
