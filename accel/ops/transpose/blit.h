/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rectangular copies that implement every orientation, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

/* Element c of output row r is: */
#define BLIT_TRANSPOSE 0 /* element r of input row c */
#define BLIT_COPY 1 /* element c of input row r */
#define BLIT_MIRROR 2 /* element -c of input row r */
#define BLIT_FILL 3
#define BLIT_422 4 /* computed by blit_422() */

/* Offsets count bytes from the start of a span. Flips are negative strides. */
typedef struct {
  gint64 in, in_stride, in_matrix_stride;
  gint64 out, out_stride, out_matrix_stride;
  guint64 fill; /* in memory order */
  guint32 type, rows, columns, count;
  /* BLIT_422: the input pixel of output pixel (0, 0), its increments per x and per y, and the last
   * x. */
  gint32 x0, y0, x_by_x, y_by_x, x_by_y, y_by_y, last_x;
  guint32 aligned; /* every row is word-aligned */
} Blit;

/* The values of AccelSampling. */
#define SAMPLING_CHROMA 1
#define SAMPLING_YUY2 2
#define SAMPLING_UYVY 3

/* Writes the element for pixels 2 @column and 2 @column + 1 of @row. */
INLINE void
blit_422 (Blit blit, int sampling, GLOBAL const unsigned char *in, GLOBAL unsigned char *out,
    int row, int column)
{
  int bytes = sampling == SAMPLING_CHROMA ? 1 : 4, luma = sampling == SAMPLING_UYVY;
  int second = 2 * column < blit.last_x;
  int x = blit.x0 + 2 * column * blit.x_by_x + row * blit.x_by_y, next_x = x + second * blit.x_by_x;
  int y = blit.y0 + 2 * column * blit.y_by_x + row * blit.y_by_y, next_y = y + second * blit.y_by_x;
  GLOBAL const unsigned char *a = in + y * blit.in_stride + (gint64) (x >> 1) * bytes;
  GLOBAL const unsigned char *b = in + next_y * blit.in_stride + (gint64) (next_x >> 1) * bytes;

  out += row * blit.out_stride + (gint64) column * bytes;
  if (sampling == SAMPLING_CHROMA) {
    *out = (*a + *b + 1) >> 1;
    return;
  }
  out[luma] = a[luma + 2 * (x & 1)];
  out[luma + 2] = second ? b[luma + 2 * (next_x & 1)] : (unsigned char) (blit.fill >> 8 * luma);
  out[1 - luma] = (a[1 - luma] + b[1 - luma] + 1) >> 1;
  out[3 - luma] = (a[3 - luma] + b[3 - luma] + 1) >> 1;
}
