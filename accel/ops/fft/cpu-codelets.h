/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transforms the columns of one block, pass by pass. */
#pragma once

#include "accel/ops/fft/cpu-block.h"

/* Rows of CF32 in memory, @stride floats apart. They are loaded in deinterleaved lane order. */
typedef struct {
  float *data;
  gssize stride;
} Rows;

static const Rows no_rows = { 0 };

/* Block elements with a stride of @step. */
typedef struct {
  Complex *first;
  gssize step;
} Block;

#define DENSE(elements) ((Block){ elements, 1 })

typedef struct {
  void (*first) (const AccelFftColumns *columns, Rows in, Block block, Complex *work, Rows out);
  void (*later) (gssize length, gssize span, const AccelComplex *twiddles,
      const AccelComplex *roots, Complex *work, Rows out);
} Codelets;

/* Indexed by radix. */
#define codelets ACCEL_ISA_SYMBOL (accel_fft_codelets)
extern const Codelets codelets[MAX_RADIX + 1];

/* The input is the rows @in or, if that is no_rows, @block. The output is the rows @out or, if that
 * is no_rows, @work. At least one of the two must be no_rows. */
INLINE void
transform_columns (const AccelFftColumns *columns, Rows in, Block block, Complex *work, Rows out)
{
  const AccelComplex *twiddles = columns->twiddles;
  gssize span = columns->radices[0];

  codelets[span].first (columns, in, block, work, columns->n_passes == 1 ? out : no_rows);
  for (guint pass = 1; pass < columns->n_passes; pass++) {
    guint radix = columns->radices[pass];

    codelets[radix].later (columns->length, span, twiddles, columns->roots[pass], work,
        pass + 1 == columns->n_passes ? out : no_rows);
    twiddles += span * (radix - 1);
    span *= radix;
  }
}
