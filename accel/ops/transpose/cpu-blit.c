/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's blits, compiled once for each instruction set. */
#include "accel/ops/transpose/cpu.h"

#include <string.h>

#include "accel/cpu/simd.h"
#include "accel/ops/convert/samples.h"

#define QUAD 16
/* The edge length of a block of elements that are copied one at a time. */
#define SCALAR_BLOCK 32
/* Frames of audio that stay in the cache while each of their channels is copied. The last one is
 * never part of a vector, so this is one more than a multiple of the vector length. */
#define RESTRIDE_FRAMES 1025
#define MAX_RESTRIDE_COLUMNS (LANES / 2)
#define PATCH_BYTES 16384
/* A matrix this large will not be in the cache when it is next read, so its stores bypass it. */
#define MIN_STREAMED_BYTES (16 << 20)

/* Elements of three bytes are transposed as words, where one instruction shuffles bytes. Loads and
 * stores then overrun by a quarter, so tiles keep this many elements from the matrix's far edges.
 */
#if LANES == 4 && defined(X86)
#define HAS_BYTE_SHUFFLE FALSE
#else
#define HAS_BYTE_SHUFFLE TRUE
#endif
#define TRIPLE_MARGIN (LANES / 3 + 1)
#define WIDEN(i) WIDEN_FROM ((i) / 4 * QUAD + (i) % 4 * 3)
#define WIDEN_FROM(first) first, (first) + 1, (first) + 2, (first) + 2
#define NARROW(i) \
  NARROW_BYTE (4 * (i)), NARROW_BYTE (4 * (i) + 1), NARROW_BYTE (4 * (i) + 2), \
      NARROW_BYTE (4 * (i) + 3)
#define NARROW_BYTE(i) ((i) / QUAD * QUAD + (i) % QUAD / 3 % 4 * 4 + (i) % QUAD % 3)
#define CLOSE_GAPS(i) (((i) + (i) / 3) % LANES)

/* Transposes a tile of one quad by one vector. Each vector is loaded a quad at a time from rows a
 * square apart, so only the squares within quads are left to shuffle. */
INLINE void
transpose_tile (int bytes, const guint8 *in, gssize in_stride, guint8 *out, gssize out_stride,
    gboolean streamed)
{
  const int lane_bytes = bytes == 3 ? 4 : bytes;
  const gssize tile_size = QUAD / lane_bytes;
  VecInt v[QUAD], zipped[QUAD];

  UNROLL
  for (gssize i = 0; i < tile_size; i++) {
    v[i] = vec_load_quads (in + i * in_stride, tile_size * in_stride);
    if (bytes == 3)
      v[i] = (VecInt) SHUFFLE ((VecBytes) v[i], (VecBytes) v[i], WIDEN);
  }
  UNROLL
  for (gssize width = 1; width < tile_size; width *= 2) {
    UNROLL
    for (gssize i = 0; i < tile_size / 2; i++) {
      zipped[2 * i] = vec_zip_quads (v[i], v[i + tile_size / 2], lane_bytes, FALSE);
      zipped[2 * i + 1] = vec_zip_quads (v[i], v[i + tile_size / 2], lane_bytes, TRUE);
    }
    UNROLL
    for (gssize i = 0; i < tile_size; i++)
      v[i] = zipped[i];
  }
  UNROLL
  for (gssize i = 0; i < tile_size; i++) {
    if (bytes == 3) {
      v[i] = (VecInt) SHUFFLE ((VecBytes) v[i], (VecBytes) v[i], NARROW);
      v[i] = SHUFFLE (v[i], v[i], CLOSE_GAPS);
    }
    if (streamed)
      vec_stream (out + i * out_stride, v[i]);
    else
      *(UnalignedVecInt *) (out + i * out_stride) = v[i];
  }
}

/* Transposes output rows @begin to @end - 1 and the first @columns. Tiles at the far edges overlap
 * the ones before.
 *
 * Tiles go along the input's rows, which the hardware prefetches. A tile of single bytes has more
 * rows than it can follow, so those go along a band of the output's, and prefetch for themselves.
 */
INLINE void
transpose_tiles (int bytes, const Blit *blit, const guint8 *in, guint8 *out, gssize begin,
    gssize end, gssize columns)
{
  const gssize block_rows = bytes == 3 ? 4 : QUAD / bytes, block_columns = block_rows * (LANES / 4);
  gssize in_stride = blit->in_stride, out_stride = blit->out_stride;
  gssize band = bytes == 1 ? ACCEL_ALIGNMENT : end - begin;
  gboolean streamed = bytes != 3 && sizeof (Vec) == ACCEL_ALIGNMENT &&
      blit->rows * columns * bytes >= MIN_STREAMED_BYTES &&
      ((guintptr) out | out_stride | columns * bytes) % ACCEL_ALIGNMENT == 0;

  for (gssize top = begin; top < end; top += band) {
    for (gssize column = 0; column < columns; column += block_columns) {
      gssize c = MIN (column, columns - block_columns);

      for (gssize row = top; row < MIN (top + band, end); row += block_rows) {
        gssize r = MIN (row, end - block_rows),
               prefetch_offset = (row - top) / block_rows * (block_columns / 4);

        for (gssize i = 0; bytes == 1 && i < block_columns / 4; i++)
          __builtin_prefetch (
              in + (c + prefetch_offset + i) * in_stride + top + 2 * band - 1, 0, 2);
        for (gssize i = 0; bytes == 1 && !streamed && i < block_rows; i++)
          __builtin_prefetch (out + (r + i) * out_stride + c + 2 * band, 1, 3);
        transpose_tile (bytes, in + c * in_stride + r * bytes, in_stride,
            out + r * out_stride + c * bytes, out_stride, streamed);
      }
    }
  }
  if (streamed)
    vec_end_streaming ();
}

/* Scalar code for the columns from @first of rows @begin to @end - 1. With @sampling of 0, a
 * transpose. */
INLINE void
blit_elements (int bytes, int sampling, const Blit *params, const guint8 *restrict in,
    guint8 *restrict out, gssize begin, gssize end, gssize first)
{
  const Blit blit = *params;

  for (gssize top = begin; top < end; top += SCALAR_BLOCK) {
    for (gssize left = first; left < blit.columns; left += SCALAR_BLOCK) {
      gssize bottom = MIN (top + SCALAR_BLOCK, end),
             right = MIN (left + SCALAR_BLOCK, blit.columns);

      for (gssize r = top; r < bottom; r++) {
        for (gssize c = left; c < right; c++) {
          if (sampling)
            blit_422 (blit, sampling, in, out, (int) r, (int) c);
          else
            memcpy (
                out + r * blit.out_stride + c * bytes, in + c * blit.in_stride + r * bytes, bytes);
        }
      }
    }
  }
}

INLINE void
blit_row (int bytes, const Blit *blit, const guint8 *restrict in, guint8 *restrict out)
{
  gssize columns = blit->columns;
  guint64 fill = blit->fill;

  if (blit->type == BLIT_COPY) {
    memcpy (out, in, columns * bytes);
  } else if (blit->type == BLIT_MIRROR) {
    for (gssize c = 0; c < columns; c++)
      memcpy (out + c * bytes, in - c * bytes, bytes);
  } else {
    for (gssize c = 0; c < columns; c++)
      memcpy (out + c * bytes, &fill, bytes);
  }
}

INLINE void
zip_rows (int bytes, guint8 *restrict to, const guint8 *a, const guint8 *b, gssize count)
{
  for (gssize i = 0; i < count; i++) {
    memcpy (to + 2 * i * bytes, a + i * bytes, bytes);
    memcpy (to + (2 * i + 1) * bytes, b + i * bytes, bytes);
  }
}

INLINE void
blit_sized (int bytes, const Blit *blit, const guint8 *in, guint8 *out, gssize begin, gssize end)
{
  if (blit->type != BLIT_TRANSPOSE) {
    for (gssize r = begin; r < end; r++)
      blit_row (bytes, blit, in + r * blit->in_stride, out + r * blit->out_stride);
    return;
  }

  /* Audio has too few channels to fill a tile. */
  if (blit->columns == 2 && blit->out_stride == 2L * bytes) {
    zip_rows (bytes, out + begin * 2 * bytes, in + begin * bytes,
        in + blit->in_stride + begin * bytes, end - begin);
    return;
  }

  if (blit->in_stride == (gssize) blit->rows * bytes &&
      (blit->rows == 2 || blit->in_stride < QUAD)) {
    for (gssize c = 0; c < blit->columns; c += RESTRIDE_FRAMES)
      for (gssize r = begin; r < end; r++)
        accel_convert_restride (out + r * blit->out_stride + c * bytes, 1,
            in + c * blit->in_stride + r * bytes, blit->rows, bytes,
            MIN (blit->columns - c, RESTRIDE_FRAMES));
    return;
  }
  if (blit->out_stride == (gssize) blit->columns * bytes && blit->columns <= MAX_RESTRIDE_COLUMNS &&
      bytes < 8) {
    for (gssize r = begin; r < end; r += RESTRIDE_FRAMES)
      for (gssize c = 0; c < blit->columns; c++)
        accel_convert_restride (out + r * blit->out_stride + c * bytes, blit->columns,
            in + c * blit->in_stride + r * bytes, 1, bytes, MIN (end - r, RESTRIDE_FRAMES));
    return;
  }

  gssize margin = bytes == 3 ? TRIPLE_MARGIN : 0, lane_bytes = bytes == 3 ? 4 : bytes;
  gssize tiled_end = MIN (end, blit->rows - margin), columns = blit->columns - margin;
  if ((bytes != 3 || HAS_BYTE_SHUFFLE) && (tiled_end - begin) * lane_bytes >= QUAD &&
      columns * lane_bytes >= (gssize) sizeof (Vec)) {
    transpose_tiles (bytes, blit, in, out, begin, tiled_end, columns);
    blit_elements (bytes, 0, blit, in, out, begin, tiled_end, columns);
    begin = tiled_end;
  }
  blit_elements (bytes, 0, blit, in, out, begin, end, 0);
}

/* The lower-addressed luma byte of a packed 4:2:2 element, as a mask of a little-endian word. */
INLINE guint32
get_first_luma_mask (int sampling)
{
  return sampling == SAMPLING_UYVY ? 0xff00 : 0xff;
}

INLINE guint32
load_element (const guint8 *from)
{
  guint32 word = 0;

  memcpy (&word, from, sizeof word);
  return GUINT32_FROM_LE (word);
}

INLINE void
store_element (guint8 *to, guint32 word)
{
  word = GUINT32_TO_LE (word);
  memcpy (to, &word, sizeof word);
}

/* For each pixel in @n_elements of row @a, writes the element that it forms with the pixel of @b.
 */
INLINE void
merge_rows (int sampling, guint8 *restrict to, const guint8 *a, const guint8 *b, gssize n_elements)
{
  const guint32 left = get_first_luma_mask (sampling), right = left << 16;

  for (gssize i = 0; i < n_elements && sampling == SAMPLING_CHROMA; i++)
    to[2 * i] = to[2 * i + 1] = (a[i] + b[i] + 1) >> 1;
  for (gssize i = 0; i < n_elements && sampling != SAMPLING_CHROMA; i++) {
    guint32 x = load_element (a + 4 * i), y = load_element (b + 4 * i);
    guint32 chroma = ((x | y) - ((x ^ y) >> 1 & 0x7f7f7f7f)) & ~(left | right);

    store_element (to + 8 * i, chroma | (x & left) | (y & left) << 16);
    store_element (to + 8 * i + 4, chroma | (x & right) >> 16 | (y & right));
  }
}

/* A 4:2:2 transpose is an ordinary transpose of merged pairs of rows, done here a patch at a time.
 */
INLINE void
transpose_422 (int sampling, const Blit *blit, const guint8 *in, guint8 *out, gssize begin,
    gssize end, gssize columns)
{
  const gssize bytes = sampling == SAMPLING_CHROMA ? 1 : 4, block_columns = ACCEL_ALIGNMENT / bytes;
  const gssize block_rows = PATCH_BYTES / ACCEL_ALIGNMENT, pitch = (block_rows + 2) * bytes;
  guint8 patch[PATCH_BYTES + 2 * ACCEL_ALIGNMENT];

  for (gssize left = 0; left < columns; left += block_columns) {
    for (gssize top = begin; top < end; top += block_rows) {
      Blit transpose = { .type = BLIT_TRANSPOSE,
        .in_stride = pitch,
        .out_stride = blit->out_stride * blit->x_by_y,
        .rows = MIN (block_rows, end - top),
        .columns = MIN (block_columns, columns - left) };
      gssize row = blit->x_by_y > 0 ? top : top + transpose.rows - 1,
             x = blit->x0 + row * blit->x_by_y;

      for (gssize c = 0; c < transpose.columns; c++) {
        const guint8 *a =
            in + (blit->y0 + 2 * (left + c) * blit->y_by_x) * blit->in_stride + x / 2 * bytes;

        merge_rows (sampling, patch + c * pitch, a, a + blit->y_by_x * blit->in_stride,
            (x % 2 + transpose.rows + 1) / 2);
      }
      blit_sized ((int) bytes, &transpose, patch + x % 2 * bytes,
          out + row * blit->out_stride + left * bytes, 0, transpose.rows);
    }
  }
}

/* Without a transpose, an even width keeps its pairs together. */
INLINE void
flip_422_row (int sampling, const Blit *blit, const guint8 *restrict in, guint8 *restrict out)
{
  const guint32 left = get_first_luma_mask (sampling), right = left << 16;
  const int bytes = sampling == SAMPLING_CHROMA ? 1 : 4;
  gssize columns = blit->columns;

  if (blit->x_by_x > 0 || bytes == 1) {
    blit_row (bytes,
        &(Blit){ .type = blit->x_by_x > 0 ? BLIT_COPY : BLIT_MIRROR, .columns = columns }, in, out);
    return;
  }
  for (gssize c = 0; c < columns; c++) {
    guint32 word = load_element (in - 4 * c);

    store_element (
        out + 4 * c, (word & ~(left | right)) | (word & left) << 16 | (word & right) >> 16);
  }
}

INLINE void
blit_subsampled (
    int sampling, const Blit *blit, const guint8 *in, guint8 *out, gssize begin, gssize end)
{
  gssize done = 0, bytes = sampling == SAMPLING_CHROMA ? 1 : 4;

  if (blit->x_by_x == 0) {
    done = MIN ((blit->last_x + 1) / 2, (gssize) blit->columns);
    transpose_422 (sampling, blit, in, out, begin, end, done);
  } else if (blit->last_x % 2 == 1) {
    done = blit->columns;
    for (gssize r = begin; r < end; r++)
      flip_422_row (sampling, blit,
          in + (blit->y0 + r * blit->y_by_y) * blit->in_stride + blit->x0 / 2 * bytes,
          out + r * blit->out_stride);
  }
  blit_elements (0, sampling, blit, in, out, begin, end, done);
}

static void
blit_rows (const AccelDispatchArgs *args, gsize matrix, gsize begin, gsize end)
{
  const AccelTransposeDesc *desc = args->specialization;
  const Blit *blit = args->params;
  const guint8 *in =
      (const guint8 *) args->inputs[0] + blit->in + (gssize) matrix * blit->in_matrix_stride;
  guint8 *out = (guint8 *) args->outputs[0] + blit->out + (gssize) matrix * blit->out_matrix_stride;

#define CASE(function, constant) \
  case constant: \
    function (constant, blit, in, out, (gssize) begin, (gssize) end); \
    break
  switch (blit->type == BLIT_422 ? desc->sampling : 0) {
    CASE (blit_subsampled, SAMPLING_CHROMA);
    CASE (blit_subsampled, SAMPLING_YUY2);
    CASE (blit_subsampled, SAMPLING_UYVY);
  }
  switch (blit->type == BLIT_422 ? 0 : desc->entry_bytes) {
    CASE (blit_sized, 1);
    CASE (blit_sized, 2);
    CASE (blit_sized, 3);
    CASE (blit_sized, 4);
    CASE (blit_sized, 8);
  }
#undef CASE
}

const AccelTransposeKernels ACCEL_ISA_SYMBOL (accel_transpose_kernels) = { .blit = blit_rows };
