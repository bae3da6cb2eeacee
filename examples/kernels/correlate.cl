/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For each row of a pair of F64 arrays: their running correlation over all frames so far. A
 * work-group processes one row. It sums in local scratch, and keeps its totals in global state. */
#pragma accel items 64 * channels *height
#pragma accel scratch partial[64]
#pragma accel state totals[channels *height]
kernel __attribute__ ((reqd_work_group_size (64, 1, 1))) void
correlate (global const double *in0, global const double *in1, global double *out,
    local double4 *partial, global double4 *totals, uint count, uint in0_width)
{
  size_t local_id = get_local_id (0), row = get_group_id (0), rows = get_num_groups (0);

  for (size_t index = row; index < count * rows; index += rows) {
    double4 sums = 0;

    for (size_t x = local_id; x < in0_width; x += 64) {
      double a = in0[index * in0_width + x], b = in1[index * in0_width + x];

      sums += (double4) (a * b, a * a, b * b, 0);
    }
    partial[local_id] = sums;
    for (size_t step = 32; step > 0; step /= 2) {
      barrier (CLK_LOCAL_MEM_FENCE);
      if (local_id < step)
        partial[local_id] += partial[local_id + step];
    }
    if (local_id == 0) {
      totals[row] += partial[0];
      out[index] = totals[row].x / sqrt (totals[row].y * totals[row].z);
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }
}
