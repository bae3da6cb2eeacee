/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The four-step, batched and column transforms, which run the codelets on blocks and transpose
 * them. Compiled once per instruction set. */
#include "accel/ops/fft/cpu-codelets.h"

#include <string.h>

/* Multiplies LANES elements by their twiddles, and stores them transposed. With @cf32_input or
 * @cf32_output, that side is in deinterleaved lane order. */
INLINE void
twiddle_and_transpose (gboolean cf32_input, gboolean cf32_output, const Complex *from,
    const Complex *twiddles, const AccelComplex *factors, Block to)
{
  Vec re[LANES], im[LANES];

  UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    int i = cf32_output ? LANE_TO_POINT (lane) : lane;
    Complex z = complex_mul (from[i], twiddles[i]);

    if (factors)
      z = complex_mul_by (z, factors[i].re, factors[i].im);
    re[lane] = z.re;
    im[lane] = z.im;
  }
  vec_transpose (re);
  UNROLL
  for (int i = 0; i < LANES; i++)
    to.first[i * to.step].re = re[cf32_input ? POINT_TO_LANE (i) : i];
  vec_transpose (im);
  UNROLL
  for (int i = 0; i < LANES; i++)
    to.first[i * to.step].im = im[cf32_input ? POINT_TO_LANE (i) : i];
}

INLINE void
prefetch_lines (const AccelFftPrefetch *prefetch, gsize tile)
{
  const guint8 *line = prefetch->data + tile * prefetch->lines * ACCEL_ALIGNMENT;

  for (guint i = 0; i < prefetch->lines; i++, line += ACCEL_ALIGNMENT)
    __builtin_prefetch (line, 0, 2);
}

/* Block @index of the intermediate buffer, from element @row. */
INLINE Block
get_intermediate_block (const AccelFftFourStep *four_step, gssize index, gssize row)
{
  gssize step = four_step->engine->second_blocks;

  if (four_step->intermediate == four_step->writer.data)
    return (Block){ (Complex *) four_step->intermediate + row * step + index, step };
  return DENSE ((Complex *) four_step->intermediate +
      index * accel_fft_get_intermediate_pitch (four_step->engine) + row);
}

INLINE void
run_first_step (gboolean cf32_input, gboolean cf32_output, const AccelFftFourStep *four_step,
    gsize begin, gsize end, float *scratch)
{
  const AccelFftEngine *engine = four_step->engine;
  gssize n1 = engine->first.length, n2 = engine->second.length;
  gssize first_row_offset = engine->dft.inverse ? (n1 - 1) * n2 : 0,
         stride = engine->dft.inverse ? -n2 : n2;
  Complex *work = (Complex *) scratch, *block = work + n1;

  for (gsize b = begin; b < end; b++) {
    gssize column = (gssize) accel_fft_get_block_start (b, n2, LANES);
    const Complex *twiddles = (const Complex *) engine->twiddles[cf32_input];

    Rows in = no_rows;

    if (cf32_input)
      in = (Rows){ (float *) four_step->reader.data + 2 * (first_row_offset + column), 2 * stride };
    else
      read_block (&four_step->reader, first_row_offset + column, stride, n1, block);
    transform_columns (&engine->first, in, DENSE (block), work, no_rows);

    for (gssize c = 0; c * LANES < n1; c++) {
      Block to = get_intermediate_block (four_step, c, column);
      gsize k1 = accel_fft_get_block_start (c, n1, LANES);

      prefetch_lines (&four_step->input_prefetch, b * engine->second_blocks + c);
      prefetch_lines (&four_step->output_prefetch, b * engine->second_blocks + c);
      if (engine->factors)
        twiddle_and_transpose (
            cf32_input, cf32_output, work + k1, twiddles + k1, engine->factors + b * n1 + k1, to);
      else
        twiddle_and_transpose (
            cf32_input, cf32_output, work + k1, twiddles + b * n1 + k1, NULL, to);
    }
  }
}

INLINE void
run_second_step (
    gboolean cf32_output, const AccelFftFourStep *four_step, gsize begin, gsize end, float *scratch)
{
  const AccelFftEngine *engine = four_step->engine;
  gssize n1 = engine->first.length, n2 = engine->second.length;
  gssize first_row_offset = engine->dft.inverse ? (n2 - 1) * n1 : 0,
         stride = engine->dft.inverse ? -n1 : n1;
  Complex *work = (Complex *) scratch;

  for (gsize c = begin; c < end; c++) {
    Block block = get_intermediate_block (four_step, (gssize) c, 0);
    gssize first = first_row_offset + (gssize) accel_fft_get_block_start (c, n1, LANES);
    Rows out = no_rows;

    if (cf32_output)
      out = (Rows){ four_step->writer.data + 2 * first, 2 * stride };
    transform_columns (&engine->second, no_rows, block, work, out);
    if (!cf32_output)
      write_block (&four_step->writer, first, stride, n2, work);
  }
}

INLINE void
transform_four_step_as (gboolean cf32_input, gboolean cf32_output, AccelFftFourStep *four_step,
    AccelFftBlocks first, AccelFftBlocks second, float *scratch)
{
  for (gsize row = 0; row <= four_step->n_extra_rows; row++) {
    if (row > 0) {
      four_step->reader.data = (const guint8 *) four_step->reader.data + four_step->in_row_bytes;
      four_step->writer.data += four_step->out_row_bytes / sizeof (float);
      four_step->input_prefetch.data += four_step->in_row_bytes;
      four_step->output_prefetch.data += four_step->out_row_bytes;
    }
    run_first_step (cf32_input, cf32_output, four_step, first.begin, first.end, scratch);
    run_second_step (cf32_output, four_step, second.begin, second.end, scratch);
  }
}

static void
transform_four_step (
    AccelFftFourStep *four_step, AccelFftBlocks first, AccelFftBlocks second, float *scratch)
{
  gboolean cf32_input = four_step->reader.type == ACCEL_FFT_READ_CF32,
           cf32_output = four_step->writer.type == ACCEL_FFT_COMPLEX;

  if (cf32_input && cf32_output)
    transform_four_step_as (TRUE, TRUE, four_step, first, second, scratch);
  else if (cf32_input)
    transform_four_step_as (TRUE, FALSE, four_step, first, second, scratch);
  else if (cf32_output)
    transform_four_step_as (FALSE, TRUE, four_step, first, second, scratch);
  else
    transform_four_step_as (FALSE, FALSE, four_step, first, second, scratch);
}

INLINE void
transpose_elements (Complex *elements)
{
  Vec re[LANES], im[LANES];

  UNROLL
  for (int i = 0; i < LANES; i++) {
    re[i] = elements[i].re;
    im[i] = elements[i].im;
  }
  vec_transpose (re);
  vec_transpose (im);
  UNROLL
  for (int i = 0; i < LANES; i++)
    elements[i] = complex_make (re[i], im[i]);
}

static void
load_batch (const AccelFftEngine *engine, const AccelFftBatch *batch, Complex *block)
{
  AccelFftReader unwindowed = batch->reader;
  const float *window_re = g_steal_pointer (&unwindowed.table_re), *window_im = unwindowed.table_im;
  gboolean is_cf32 = batch->rows == LANES &&
      (unwindowed.type == ACCEL_FFT_READ_CF32 || unwindowed.type == ACCEL_FFT_READ_F32);

  for (gsize b = 0; b * LANES < engine->dft.size; b++) {
    gsize first = accel_fft_get_block_start (b, engine->dft.size, LANES);
    Complex tile[LANES], loaded[LANES];

    for (guint i = batch->rows; i < LANES; i++)
      loaded[i] = (Complex){ 0 };
    if (!is_cf32)
      read_block (&unwindowed, (gssize) first, batch->in_stride, batch->rows, loaded);
    UNROLL
    for (gssize i = 0; i < LANES; i++)
      tile[i] = is_cf32 ? load_deinterleaved (
                              (const float *) unwindowed.data + 2 * (i * batch->in_stride + first))
                        : loaded[i];
    transpose_elements (tile);
    UNROLL
    for (guint i = 0; i < LANES; i++) {
      gsize point = first + (is_cf32 ? LANE_TO_POINT (i) : i);

      block[engine->in_order[point]] = window_re
          ? complex_make (tile[i].re * window_re[point], tile[i].im * window_im[point])
          : tile[i];
    }
  }
}

/* Converts the transforms of sample pairs into the spectra of the real rows, in place. */
static void
postprocess_block (Complex *points, gsize count, const float *const twiddles[2])
{
  points[count] = points[0];
  for (gsize k = 0, mirror = count; k <= mirror; k++, mirror--) {
    Complex b = points[mirror];

    points[k] = complex_real_split (
        points[k], &b, complex_make (vec_splat (twiddles[0][k]), vec_splat (twiddles[1][k])));
    points[mirror] = b;
  }
}

/* Stores @count bins from index @first of each row: a full tile, or the remainder after the last.
 */
INLINE void
store_bins (gsize components, const AccelFftEngine *engine, const AccelFftBatch *batch,
    const Complex *work, gsize first, gsize count)
{
  Complex tile[LANES];
  Vec levels[LANES];
  float *to = batch->writer.data + components * first, transposed[LANES][2 * LANES];
  gssize stride = (gssize) components * batch->out_stride;
  gboolean is_short = count <= LANES / 8, is_full_tile = count == LANES && batch->rows == LANES;

  for (gsize i = 0; is_short && i < count; i++) {
    Complex z = complex_scale (work[engine->out_order[first + i]], (float) engine->dft.gain);

    write_block (&(AccelFftWriter){ batch->writer.type, *transposed }, 0, 0, 1, &z);
    for (gssize row = 0; row < batch->rows; row++)
      memcpy (to + row * stride + i * components, *transposed + row * components,
          components * sizeof (float));
  }
  if (is_short)
    return;
  UNROLL
  for (gsize i = 0; i < LANES; i++)
    tile[i] =
        complex_scale (work[engine->out_order[first + (components == 2 ? LANE_TO_POINT (i) : i)]],
            (float) engine->dft.gain);
  if (components == 2) {
    transpose_elements (tile);
  } else {
    write_block (&(AccelFftWriter){ batch->writer.type, (float *) levels }, 0, LANES, LANES, tile);
    vec_transpose (levels);
  }
  UNROLL
  for (gssize row = 0; row < LANES; row++) {
    float *destination = is_full_tile ? to + row * stride : transposed[row];

    if (components == 2)
      store_interleaved (destination, tile[row]);
    else
      vec_store (destination, levels[row]);
  }
  for (gssize row = 0; !is_full_tile && row < batch->rows; row++)
    for (gsize i = 0; i < count * components; i += LANES)
      vec_store_partial (
          to + row * stride + i, vec_load (transposed[row] + i), count * components - i);
}

/* Contiguous rows that together fill a vector share each transposed tile. */
static void
transform_packed_batch (const AccelFftEngine *engine, const AccelFftBatch *batch, float *scratch)
{
  gsize size = engine->dft.size;
  Complex *work = (Complex *) scratch, *block = work + LANES, tile[LANES];

  UNROLL
  for (gsize i = 0; i < LANES; i++)
    tile[i] = load_deinterleaved ((const float *) batch->reader.data + 2 * i * LANES);
  transpose_elements (tile);
  UNROLL
  for (gsize i = 0; i < LANES; i++)
    block[(i & -size) + engine->in_order[i & (size - 1)]] = tile[POINT_TO_LANE (i)];
  for (gsize first = 0; first < LANES; first += size)
    transform_columns (&engine->first, no_rows, DENSE (block + first), work + first, no_rows);
  UNROLL
  for (gsize i = 0; i < LANES; i++)
    tile[POINT_TO_LANE (i)] = complex_scale (
        work[(i & -size) + engine->out_order[i & (size - 1)]], (float) engine->dft.gain);
  transpose_elements (tile);
  UNROLL
  for (gsize i = 0; i < LANES; i++)
    store_interleaved (batch->writer.data + 2 * i * LANES, tile[i]);
}

static void
transform_batch (const AccelFftEngine *engine, const AccelFftBatch *batch_params, float *scratch)
{
  const AccelFftBatch batch = *batch_params; /* a local copy cannot alias the output */
  gsize size = engine->dft.size;
  Complex *work = (Complex *) scratch, *block = work + MAX (size, LANES);

  load_batch (engine, &batch, block);
  transform_columns (&engine->first, no_rows, DENSE (block), work, no_rows);
  work[0] = complex_scale (work[0], batch.edge_gain);
  if (batch.real_twiddles[0])
    postprocess_block (work, size, batch.real_twiddles);
  for (gsize first = 0; first < batch.bins; first += LANES) {
    gsize count = MIN (batch.bins - first, LANES);

    if (count > LANES / 8 && batch.bins >= LANES) {
      first = MIN (first, batch.bins - LANES);
      count = LANES;
    }
    if (batch.writer.type == ACCEL_FFT_COMPLEX)
      store_bins (2, engine, &batch, work, first, count);
    else
      store_bins (1, engine, &batch, work, first, count);
  }
}

/* Fills a block from rows in memory. The inverse is the forward transform of the mirrored input. */
static void
gather_rows (const AccelFftColumnDft *column_dft, Rows in, Complex *block)
{
  gssize size = column_dft->dft.size, shift = column_dft->dft.shift ? size / 2 : 0;

  for (gssize n = 0; n < size; n++) {
    Complex z = load_deinterleaved (in.data + n * in.stride);

    if (column_dft->weights)
      z = complex_mul_by (z, column_dft->weights[n].re, column_dft->weights[n].im);
    block[column_dft->dft.inverse ? (n <= shift ? shift - n : size + shift - n) : n] = z;
  }
  for (gssize n = size; n < column_dft->columns.length; n++)
    block[n] = (Complex){ 0 };
}

static void
multiply_conjugate_block (Complex *to, const Complex *from, const AccelComplex *table, gsize count)
{
  for (gsize n = 0; n < count; n++)
    to[n] = complex_conj (complex_mul_by (from[n], table[n].re, table[n].im));
}

static void
transform_matrix (const AccelFftColumnDft *column_dft, const float *matrix,
    const AccelFftWriter *writer, gssize stride, float *scratch)
{
  gssize size = column_dft->dft.size,
         shift = column_dft->dft.shift && !column_dft->dft.inverse ? size / 2 : 0;
  Complex *work = (Complex *) scratch, *block = work + column_dft->columns.length;
  Rows in = { (float *) matrix, 2 * stride }, out = no_rows;

  if (column_dft->weights || column_dft->dft.inverse) {
    gather_rows (column_dft, in, block);
    in = no_rows;
  }
  if (writer->type == ACCEL_FFT_COMPLEX && shift == 0 && !column_dft->bluestein &&
      column_dft->columns.n_passes > 1)
    out = (Rows){ writer->data, 2 * stride };
  transform_columns (&column_dft->columns, in, DENSE (block), work, out);
  if (out.data)
    return;
  if (column_dft->bluestein) {
    multiply_conjugate_block (
        block, work, column_dft->bluestein->filter, column_dft->columns.length);
    transform_columns (&column_dft->columns, no_rows, DENSE (block), work, no_rows);
    multiply_conjugate_block (work, work, column_dft->bluestein->post_weights, size);
  }
  for (Vec *component = &work->re; component < &work[size].re; component++)
    *component = SHUFFLE (*component, *component, POINT_TO_LANE);
  write_block (writer, shift * stride, stride, size - shift, work);
  write_block (writer, 0, stride, shift, work + size - shift);
}

const AccelFftKernels ACCEL_ISA_SYMBOL (accel_fft_kernels) = {
  .lanes = LANES,
  .transform_four_step = transform_four_step,
  .transform_batch = transform_batch,
  .transform_packed_batch = transform_packed_batch,
  .transform_matrix = transform_matrix,
};
