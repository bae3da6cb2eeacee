/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/fft/opencl-planner.h"

#include "accel/core/backend.h"

/* The target work-group size when a work-group holds several rows. */
#define ROW_WORK_ITEMS 64
/* Adjacent columns per work-group of a column pass, which makes its accesses 128 bytes wide. */
#define COLUMN_BATCH 16
/* Below this many columns, an extra pass is cheaper than the narrow accesses. */
#define MIN_COLUMN_BATCH 4

static const guint radices[] = { 32, 16, 15, 14, 12, 10, 8, 7, 6, 5, 4, 3, 2 };

/* A stage costs an exchange of every point, and idle work-items cost as much as busy ones. */
static gsize
estimate_stages_cost (AccelFftShape *shape)
{
  gsize cost = 0;

  shape->threads = shape->length / shape->radices[0];
  shape->points = 1;
  for (guint s = 0; s < ACCEL_FFT_MAX_STAGES && shape->radices[s] > 1; s++) {
    guint radix = shape->radices[s];
    guint points = ACCEL_DIV_UP (shape->length / radix, shape->threads) * radix;

    shape->points = MAX (shape->points, points);
    cost += (gsize) points * shape->threads;
  }
  return cost;
}

/* Tries every non-increasing sequence of radices for the length @remaining after @depth stages. */
static void
search_stages (AccelFftShape candidate, guint remaining, guint depth, guint from,
    AccelFftLimits limits, AccelFftShape *best, gsize *min_cost)
{
  if (remaining == 1) {
    /* Tie-break: ending on two equal radices is slightly faster, but ending on three is not. */
    const guint *last = candidate.radices + MAX (depth, 2) - 1;
    gsize cost = 2 * estimate_stages_cost (&candidate) -
        (last[0] == last[-1] && (depth < 3 || last[0] != last[-2]));

    if (cost < *min_cost && candidate.threads <= limits.work_items) {
      *min_cost = cost;
      *best = candidate;
    }
    return;
  }
  for (guint i = from; i < G_N_ELEMENTS (radices) && depth < ACCEL_FFT_MAX_STAGES; i++) {
    if (remaining % radices[i] == 0) {
      candidate.radices[depth] = radices[i];
      search_stages (candidate, remaining / radices[i], depth + 1, i, limits, best, min_cost);
    }
  }
}

static gboolean
plan_pass (
    guint total, guint inner, guint length, guint span, AccelFftLimits limits, AccelFftShape *shape)
{
  AccelFftShape candidate = { total, inner, length, span, .radices = { 1, 1, 1, 1, 1, 1 } };
  gboolean is_column_pass = length < total || inner > 1;
  gsize min_cost = G_MAXSIZE;

  if (sizeof (float) * length > limits.local_bytes)
    return FALSE;
  /* Radix 32 needs many registers, so it is used only if smaller radices need too many work-items.
   */
  gboolean needs_radix_32 =
      (gsize) length * (is_column_pass ? COLUMN_BATCH / 2 : 1) > 16 * limits.work_items;
  search_stages (candidate, length, 0, needs_radix_32 ? 0 : 1, limits, shape, &min_cost);
  if (min_cost == G_MAXSIZE)
    return FALSE;

  /* Bank conflicts are avoided by an odd pitch in a column pass, and by padding in a row pass. */
  shape->pitch = length + (shape->radices[0] % 2 ? 0 : shape->threads);
  shape->batch = MAX (ROW_WORK_ITEMS / shape->threads, 1);
  if (is_column_pass) {
    shape->pitch |= 1;
    shape->batch = ACCEL_ROUND_UP (shape->batch, COLUMN_BATCH);
  }
  while (shape->batch > 0 && (gsize) shape->batch * shape->threads > limits.work_items)
    shape->batch /= 2;
  /* Exchanging the components separately doubles the barriers, so it is the last resort. */
  while (shape->batch > 0 && accel_fft_shape_get_local_bytes (shape) > limits.local_bytes) {
    if (!shape->split_components && shape->batch <= (is_column_pass ? COLUMN_BATCH / 2 : 1))
      shape->split_components = TRUE;
    else
      shape->batch /= 2;
  }
  return shape->batch >= (is_column_pass ? MIN_COLUMN_BATCH : 1);
}

/* Distributes the prime factors of @size over @count lengths that are as equal as possible. */
static void
distribute_factors (guint size, guint count, guint *lengths)
{
  static const guint primes[] = { 7, 5, 3, 2 };

  for (guint i = 0; i < count; i++)
    lengths[i] = 1;
  for (guint p = 0; p < G_N_ELEMENTS (primes); p++) {
    for (; size % primes[p] == 0; size /= primes[p]) {
      guint shortest = 0;

      for (guint i = 1; i < count; i++)
        shortest = lengths[i] < lengths[shortest] ? i : shortest;
      lengths[shortest] *= primes[p];
    }
  }
}

guint
accel_fft_plan_passes (guint size, guint inner, AccelFftLimits limits, AccelFftShape *shapes)
{
  for (guint count = 1; count <= ACCEL_FFT_MAX_SHAPES; count++) {
    guint lengths[ACCEL_FFT_MAX_SHAPES], span = 1, done = 0;

    distribute_factors (size, count, lengths);
    while (done < count && plan_pass (size, inner, lengths[done], span, limits, &shapes[done]))
      span *= lengths[done++];
    if (done == count)
      return count;
  }
  return 0;
}
