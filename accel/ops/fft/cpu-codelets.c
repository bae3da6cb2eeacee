/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The codelets: one pass of butterflies per radix. Compiled once per instruction set. */
#include "accel/ops/fft/cpu-codelets.h"

/* The input or output of a butterfly. Point i is at data + i * stride, as CF32 or a block element.
 */
typedef struct {
  float *data;
  gssize stride;
  gboolean is_row;
} Operand;

INLINE Operand
make_block_operand (const Complex *first, gssize stride)
{
  return (Operand){ (float *) first, stride * 2 * LANES, FALSE };
}

INLINE Operand
make_rows_operand (Rows rows, gssize first, gssize stride)
{
  return (Operand){ rows.data + first * rows.stride, stride * rows.stride, TRUE };
}

/* If @twiddled, input i is multiplied by twiddles[i - 1]. */
INLINE Complex
load_point (Operand in, gssize i, gboolean twiddled, const AccelComplex *twiddles)
{
  const float *from = in.data + i * in.stride;
  Complex z = in.is_row ? load_deinterleaved (from) : *(const Complex *) from;

  return twiddled && i > 0 ? complex_mul_by (z, twiddles[i - 1].re, twiddles[i - 1].im) : z;
}

INLINE void
store_point (Operand out, gssize i, Complex z)
{
  if (out.is_row)
    store_interleaved (out.data + i * out.stride, z);
  else
    *(Complex *) (out.data + i * out.stride) = z;
}

/* dft_odd_prime() as loops. Two output pairs per iteration hide the multiply latency. */
static void
run_prime_butterfly (gssize radix, const Operand *from, const Operand *to,
    const AccelComplex *twiddles, const AccelComplex *roots)
{
  const Operand in = *from, out = *to;
  const gssize half = radix / 2;
  Complex first = load_point (in, 0, FALSE, NULL), total = first, sums[MAX_RADIX / 2],
          differences[MAX_RADIX / 2];

  for (gssize n = 0; n < half; n++) {
    Complex a = load_point (in, n + 1, twiddles != NULL, twiddles),
            b = load_point (in, radix - 1 - n, twiddles != NULL, twiddles);

    sums[n] = complex_add (a, b);
    differences[n] = complex_times_minus_i (complex_sub (b, a));
    total = complex_add (total, sums[n]);
  }
  store_point (out, 0, total);
  for (gssize k = 1; k <= half; k += 2, roots += 2 * half) {
    Complex even[2] = { first, first }, odd[2] = { 0 };

    for (gssize n = 0; n < half; n++) {
      UNROLL
      for (gssize j = 0; j < 2; j++) {
        even[j] = complex_add (even[j], complex_scale (sums[n], roots[j * half + n].re));
        odd[j] = complex_add (odd[j], complex_scale (differences[n], roots[j * half + n].im));
      }
    }
    UNROLL
    for (gssize j = 0; j < 2; j++) {
      if (k + j <= half) {
        store_point (out, k + j, complex_add (even[j], odd[j]));
        store_point (out, radix - k - j, complex_sub (even[j], odd[j]));
      }
    }
  }
}

INLINE void
run_butterfly (int radix, Operand in, Operand out, gboolean twiddled, const AccelComplex *twiddles,
    const AccelComplex *roots)
{
  const int rows = dft_count_rows (radix), columns = dft_count_columns (radix);
  Complex matrix[MAX_RADIX], points[MAX_BASIC];

  if (ACCEL_FFT_IS_LARGE_PRIME (radix)) {
    run_prime_butterfly (radix, &in, &out, twiddles, roots);
    return;
  }
  UNROLL
  for (int column = 0; column < columns; column++) {
    UNROLL
    for (int row = 0; row < rows; row++)
      points[row] = load_point (in, dft_get_input_index (radix, row, column), twiddled, twiddles);
    dft_transform_column (matrix, points, radix, column);
  }
  UNROLL
  for (int row = 0; row < rows; row++) {
    const Complex *outputs = dft_transform_row (matrix, radix, row);

    UNROLL
    for (int column = 0; column < columns; column++)
      store_point (out, dft_get_output_index (radix, row, column), outputs[column]);
  }
}

/* The first pass has no twiddles, and gathers its input in digit-reversed order. */
INLINE void
run_first_pass (const AccelFftColumns *columns, int radix, gboolean from_rows, Rows in, Block block,
    Complex *work, gboolean to_rows, Rows out)
{
  gssize count = to_rows ? 1 : columns->length / radix;

  for (gssize b = 0; b < count; b++) {
    gssize row = to_rows ? 0 : columns->order[b];

    run_butterfly (radix,
        from_rows ? make_rows_operand (in, row, count)
                  : make_block_operand (block.first + row * block.step, count * block.step),
        to_rows ? make_rows_operand (out, 0, 1) : make_block_operand (work + b * radix, 1), FALSE,
        NULL, columns->roots[0]);
  }
}

/* Combines transforms of length @span in place. Only the last pass can store to rows. */
INLINE void
run_later_pass (gssize length, gssize span, int radix, const AccelComplex *twiddles,
    const AccelComplex *roots, Complex *work, gboolean to_rows, Rows out)
{
  for (Complex *group = work; group < work + length; group += span * radix) {
    for (gssize k = 0; k < span; k++) {
      Operand in = make_block_operand (group + k, span);

      run_butterfly (radix, in, to_rows ? make_rows_operand (out, k, span) : in, TRUE,
          twiddles + k * (radix - 1), roots);
    }
  }
}

#define DEFINE_CODELETS(radix) \
  static void first_##radix ( \
      const AccelFftColumns *columns, Rows in, Block block, Complex *work, Rows out) \
  { \
    if (in.data) \
      run_first_pass (columns, radix, TRUE, in, block, work, FALSE, out); \
    else if (out.data) \
      run_first_pass (columns, radix, FALSE, in, block, NULL, TRUE, out); \
    else \
      run_first_pass (columns, radix, FALSE, in, block, work, FALSE, out); \
  } \
  static void later_##radix (gssize length, gssize span, const AccelComplex *twiddles, \
      const AccelComplex *roots, Complex *work, Rows out) \
  { \
    if (out.data) \
      run_later_pass (length, span, radix, twiddles, roots, work, TRUE, out); \
    else \
      run_later_pass (length, span, radix, twiddles, roots, work, FALSE, out); \
  }
ACCEL_FFT_EACH_RADIX (DEFINE_CODELETS)

#define LIST_CODELETS(radix) [radix] = { first_##radix, later_##radix },
const Codelets codelets[MAX_RADIX + 1] = { ACCEL_FFT_EACH_RADIX (LIST_CODELETS) };
