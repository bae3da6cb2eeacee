/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small forward DFTs, in C and OpenCL C. Define Real first: a float, or a vector of them. */
#pragma once

#include "accel/core/portable.h"

#define MAX_BASIC 8
#define MAX_RADIX 32

typedef struct {
  Real re, im;
} Complex;

INLINE Complex
complex_make (Real re, Real im)
{
  Complex z = { re, im };

  return z;
}

INLINE Complex
complex_add (Complex a, Complex b)
{
  return complex_make (a.re + b.re, a.im + b.im);
}

INLINE Complex
complex_sub (Complex a, Complex b)
{
  return complex_make (a.re - b.re, a.im - b.im);
}

INLINE Complex
complex_mul (Complex a, Complex b)
{
  return complex_make (a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Multiplies every lane by the scalar @re + i @im. */
INLINE Complex
complex_mul_by (Complex a, float re, float im)
{
  return complex_make (a.re * re - a.im * im, a.re * im + a.im * re);
}

INLINE Complex
complex_scale (Complex a, float factor)
{
  return complex_make (a.re * factor, a.im * factor);
}

INLINE Complex
complex_conj (Complex a)
{
  return complex_make (a.re, -a.im);
}

INLINE Complex
complex_times_minus_i (Complex a)
{
  return complex_make (a.im, -a.re);
}

INLINE Real
complex_power (Complex a)
{
  return a.re * a.re + a.im * a.im;
}

/* The split step of a real FFT, which transforms 2 h real samples as h complex pairs. From bins k
 * (@a) and h - k (*@mirror) of the pairs, it returns twice bin k of the real spectrum, and stores
 * twice bin h - k in @mirror. With the inverse @twiddle, it preprocesses an inverse transform. */
INLINE Complex
complex_real_split (Complex a, Complex *mirror, Complex twiddle)
{
  Complex b = complex_conj (*mirror), sum = complex_add (a, b),
          product = complex_mul (complex_sub (a, b), twiddle);

  /* The zero keeps the phase of a negative Nyquist bin at pi, and not -pi. */
  *mirror = complex_make (sum.re - product.re, product.im - sum.im + 0);
  return complex_add (sum, product);
}

/* cos (2 pi k / 32) */
CONSTANT float cos_32nds[9] = { 1, 0.98078528040323045F, 0.92387953251128676F, 0.83146961230254524F,
  0.70710678118654752F, 0.55557023301960222F, 0.38268343236508977F, 0.19509032201612827F, 0 };

/* Multiplies by exp (-2 pi i k / 32). */
INLINE Complex
rotate_32nds (Complex a, int k)
{
  if (k % 8 == 4)
    a = complex_scale (complex_add (a, complex_times_minus_i (a)), cos_32nds[4]);
  else if (k % 8 != 0)
    a = complex_mul_by (a, cos_32nds[k % 8], -cos_32nds[8 - k % 8]);
  if (k & 8)
    a = complex_times_minus_i (a);
  return k & 16 ? complex_make (-a.re, -a.im) : a;
}

INLINE void
dft2 (Complex *a, Complex *b)
{
  Complex sum = complex_add (*a, *b);

  *b = complex_sub (*a, *b);
  *a = sum;
}

INLINE void
dft4 (Complex *v)
{
  dft2 (&v[0], &v[2]);
  dft2 (&v[1], &v[3]);

  Complex odd_sum = v[1];
  v[1] = v[2];
  v[2] = odd_sum;
  v[3] = complex_times_minus_i (v[3]);
  dft2 (&v[0], &v[2]);
  dft2 (&v[1], &v[3]);
}

INLINE void
dft8 (Complex *v)
{
  Complex even[4] = { v[0], v[2], v[4], v[6] }, odd[4] = { v[1], v[3], v[5], v[7] };

  dft4 (even);
  dft4 (odd);
  UNROLL
  for (int k = 0; k < 4; k++) {
    v[k] = even[k];
    v[k + 4] = rotate_32nds (odd[k], 4 * k);
    dft2 (&v[k], &v[k + 4]);
  }
}

/* The cosine and sine of 2 pi k / p, for p = 3, 5, 7 and k = 0 to p / 2. */
CONSTANT float prime_roots[3][4][2] = {
  { { 1, 0 }, { -0.5F, 0.86602540378443865F } },
  { { 1, 0 }, { 0.30901699437494742F, 0.95105651629515357F },
      { -0.80901699437494742F, 0.58778525229247313F } },
  { { 1, 0 }, { 0.62348980185873353F, 0.78183148246802981F },
      { -0.22252093395631440F, 0.97492791218182361F },
      { -0.90096886790241913F, 0.43388373911755812F } },
};

INLINE void
dft_odd_prime (Complex *v, int p)
{
  Complex first = v[0], sums[4], differences[4];

  UNROLL
  for (int n = 1; n <= p / 2; n++) {
    sums[n] = complex_add (v[n], v[p - n]);
    differences[n] = complex_times_minus_i (complex_sub (v[n], v[p - n]));
    v[0] = complex_add (v[0], sums[n]);
  }
  UNROLL
  for (int k = 1; k <= p / 2; k++) {
    Complex even = first, odd = first;

    UNROLL
    for (int n = 1; n <= p / 2; n++) {
      int exponent = n * k % p, root_index = exponent <= p / 2 ? exponent : p - exponent;
      float sine = prime_roots[p / 2 - 1][root_index][1];
      Complex term = complex_scale (differences[n], exponent == root_index ? sine : -sine);

      even = complex_add (even, complex_scale (sums[n], prime_roots[p / 2 - 1][root_index][0]));
      odd = n == 1 ? term : complex_add (odd, term);
    }
    v[k] = complex_add (even, odd);
    v[p - k] = complex_sub (even, odd);
  }
}

INLINE void
dft_basic (Complex *v, int radix)
{
  if (radix == 2)
    dft2 (&v[0], &v[1]);
  else if (radix == 4)
    dft4 (v);
  else if (radix == 8)
    dft8 (v);
  else if (radix == 3 || radix == 5 || radix == 7)
    dft_odd_prime (v, radix);
}

/* Every radix (1 to 8, 10, 12, 14, 15, 16, 20 or 32) is a matrix of basic DFTs: first on each
 * column, then on each row. With four columns, twiddles join the two steps. Otherwise the
 * dimensions are coprime, and Good's index map needs no twiddles.
 *
 * The steps are separate functions so that a caller under register pressure can load one column,
 * and store one row, at a time. */
INLINE int
dft_count_columns (int radix)
{
  if (radix == 16 || radix == 32)
    return 4;
  if (radix == 6 || radix == 12)
    return 3;
  return radix == 14 ? 7 : radix >= 10 ? 5 : 1;
}

INLINE int
dft_count_rows (int radix)
{
  return radix / dft_count_columns (radix);
}

INLINE int
dft_get_input_index (int radix, int row, int column)
{
  int columns = dft_count_columns (radix);

  return (row * columns + column * (columns == 4 ? 1 : dft_count_rows (radix))) % radix;
}

/* With coprime dimensions, the index is congruent to @row modulo the row count and to @column
 * modulo the column count. */
INLINE int
dft_get_output_index (int radix, int row, int column)
{
  int columns = dft_count_columns (radix), rows = dft_count_rows (radix),
      inverse_of_2 = (columns + 1) / 2;
  int inverse = rows == 2 ? inverse_of_2
      : rows == 4         ? inverse_of_2 * inverse_of_2
                          : 2; /* of rows, modulo columns */

  return row + rows * (columns == 4 ? column : (column + (columns - 1) * row) * inverse % columns);
}

/* Transforms @points, the inputs of @column, into that column of @matrix. */
INLINE void
dft_transform_column (Complex *matrix, Complex *points, int radix, int column)
{
  int columns = dft_count_columns (radix);

  dft_basic (points, dft_count_rows (radix));
  UNROLL
  for (int row = 0; row < dft_count_rows (radix); row++)
    matrix[row * columns + column] =
        columns == 4 ? rotate_32nds (points[row], row * column * (32 / radix)) : points[row];
}

/* Returns the outputs of @row. */
INLINE Complex *
dft_transform_row (Complex *matrix, int radix, int row)
{
  int first = row * dft_count_columns (radix);

  dft_basic (matrix + first, dft_count_columns (radix));
  return matrix + first;
}

INLINE void
dft (Complex *v, int radix)
{
  Complex matrix[MAX_RADIX], points[MAX_BASIC];

  UNROLL
  for (int column = 0; column < dft_count_columns (radix); column++) {
    UNROLL
    for (int row = 0; row < dft_count_rows (radix); row++)
      points[row] = v[dft_get_input_index (radix, row, column)];
    dft_transform_column (matrix, points, radix, column);
  }
  UNROLL
  for (int row = 0; row < dft_count_rows (radix); row++) {
    const Complex *outputs = dft_transform_row (matrix, radix, row);

    UNROLL
    for (int column = 0; column < dft_count_columns (radix); column++)
      v[dft_get_output_index (radix, row, column)] = outputs[column];
  }
}
