/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The second dimension of count_digits is the matrix index. */
#include "accel/ops/percentile/search.h"

kernel void
count_digits (PercentileParams params, global const uchar *in, ulong in_offset,
    global Search *searches, ulong searches_offset)
{
  const PercentileVariant variant = SPECIALIZATION;
  global Search *search = searches + get_global_id (1);
  uint low = search->keys[0], high = search->keys[1], total = params.width * params.height;
  uint bin = N_BINS, run_length = 0;
  local uint counts[N_BINS + 1];

  in += in_offset + get_global_id (1) * params.step;
  for (uint i = get_local_id (0); i <= N_BINS; i += get_local_size (0))
    counts[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  /* Leading digits seldom change, so a run of equal bins is one atomic addition. */
  for (uint i = get_global_id (0); i < total; i += get_global_size (0)) {
    uint x = i % params.width, y = i / params.width;
    uint next = is_masked (variant.exclude_mask, x)
        ? bin
        : get_bin (&variant, load_value (variant.bytes, in + y * params.stride, x * variant.step),
              params.digit, low, high);

    if (next != bin)
      atomic_add (&counts[bin], run_length);
    run_length = (next == bin ? run_length : 0) + !is_masked (variant.exclude_mask, x);
    bin = next;
  }
  atomic_add (&counts[bin], run_length);
  barrier (CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id (0); i < N_BINS; i += get_local_size (0))
    if (counts[i])
      atomic_add (&search->counts[i], counts[i]);
}

kernel void
select_digits (PercentileParams params, global Search *searches, ulong searches_offset,
    global float *ranges, ulong ranges_offset)
{
  const PercentileVariant variant = SPECIALIZATION;
  uint matrix = get_global_id (0);

  if (matrix < params.n_matrices)
    select_digit (
        &variant, searches + matrix, params.digit, ranges + ranges_offset / 4 + 2 * matrix);
}
