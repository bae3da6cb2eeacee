/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean of each rows_per_mean rows, for detrending. A work-group of WORK_ITEMS, a power of two,
 * computes one. */
#include "accel/ops/fft/common.cl"

kernel __attribute__ ((reqd_work_group_size (WORK_ITEMS, 1, 1))) void
compute_mean (PassParams params, global const uchar *signal, ulong signal_offset,
    global char *means, ulong means_offset)
{
  local float2 sums[WORK_ITEMS];
  uint index = get_group_id (0), t = get_local_id (0);
  Complex sum = { 0, 0 }, error = { 0, 0 };

  for (uint row = index * params.rows_per_mean; row < (index + 1) * params.rows_per_mean; row++) {
    Frame frame =
        frame_open (params, signal + signal_offset, row / params.channels, row % params.channels);

#pragma unroll 4
    for (int n = frame.begin + t; n < frame.end; n += WORK_ITEMS) {
      Complex x = frame_get (frame, n, false);

      add_compensated (&sum.re, &error.re, x.re);
      add_compensated (&sum.im, &error.im, x.im);
    }
  }
  sums[t] = complex_pack (sum);
  UNROLL
  for (uint width = WORK_ITEMS / 2; width > 0; width /= 2) {
    barrier (CLK_LOCAL_MEM_FENCE);
    if (t < width)
      sums[t] += sums[t + width];
  }
  if (t == 0)
    ((global float2 *) (means + means_offset))[index] =
        sums[0] / (params.in_length * params.rows_per_mean);
}
