/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any blit, with one work-item for each element of BYTES. SAMPLING is that of the plan. */
#include "accel/ops/transpose/blit.h"

kernel void
blit_elements (Blit blit, global const uchar *restrict in, ulong in_offset,
    global uchar *restrict out, ulong out_offset)
{
  uint id = get_global_id (0);
  long column = id % blit.columns, row = id / blit.columns % blit.rows,
       matrix = id / blit.columns / blit.rows;

  if (matrix >= blit.count)
    return;
  in += in_offset + blit.in + matrix * blit.in_matrix_stride;
  out += out_offset + blit.out + matrix * blit.out_matrix_stride;
  if (SAMPLING && blit.type == BLIT_422) {
    blit_422 (blit, SAMPLING, in, out, row, column);
    return;
  }

  out += row * blit.out_stride + column * BYTES;
  in += blit.type == BLIT_TRANSPOSE
      ? column * blit.in_stride + row * BYTES
      : row * blit.in_stride + (blit.type == BLIT_MIRROR ? -column : column) * BYTES;
  if (BYTES % 4 == 0 && blit.aligned) {
    for (int i = 0; i < BYTES / 4; i++)
      ((global uint *) out)[i] =
          blit.type == BLIT_FILL ? blit.fill >> 32 * i : ((global const uint *) in)[i];
  } else {
    for (int i = 0; i < BYTES; i++)
      out[i] = blit.type == BLIT_FILL ? blit.fill >> 8 * i : in[i];
  }
}
