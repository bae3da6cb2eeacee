/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/lut1d/params.h"

/* Each work-item maps four values of a row, with a single store if the output is aligned. The
 * second dimension is the matrix index. */
kernel void
look_up (Lut1dParams params, global const uchar *table, ulong table_offset, global const uchar *in,
    ulong in_offset, global uchar *out, ulong out_offset)
{
  const Lut1dVariant variant = SPECIALIZATION;
  uint n_columns = (params.width + VALUES_PER_WORK_ITEM - 1) / VALUES_PER_WORK_ITEM,
       id = get_global_id (0);
  uint x = id % n_columns * VALUES_PER_WORK_ITEM, y = id / n_columns, results[VALUES_PER_WORK_ITEM];

  if (y >= params.height)
    return;
  in += in_offset + get_global_id (1) * params.steps[0] + y * params.strides[0];
  out += out_offset + get_global_id (1) * params.steps[1] + y * params.strides[1] +
      x * variant.out_bytes;
  UNROLL
  for (int i = 0; i < VALUES_PER_WORK_ITEM; i++) {
    uint raw = load_value (variant.bytes, in, min (x + i, params.width - 1) * variant.step);

    results[i] = is_masked (variant.passthrough_mask, i)
        ? raw
        : load_value (variant.out_bytes, table + table_offset, raw);
  }

  uint4 vector = (uint4) (results[0], results[1], results[2], results[3]);
  if (!params.aligned || x + VALUES_PER_WORK_ITEM > params.width) {
    UNROLL
    for (int i = 0; i < VALUES_PER_WORK_ITEM * variant.out_bytes; i++)
      if (x + i / variant.out_bytes < params.width)
        out[i] = results[i / variant.out_bytes] >> i % variant.out_bytes * 8;
  } else if (variant.out_bytes == 1) {
    *(global uchar4 *) out = convert_uchar4 (vector);
  } else if (variant.out_bytes == 2) {
    *(global ushort4 *) out = convert_ushort4 (vector);
  } else {
    *(global uint4 *) out = vector;
  }
}
