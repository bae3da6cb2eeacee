/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the percentiles of each matrix on one thread. */
#include "accel/cpu/cpu.h"
#include "accel/ops/percentile/search.h"

#define BATCH_SIZE 256
/* Consecutive increments of one counter would serialize, so values alternate among histograms. */
#define N_HISTOGRAMS 4

/* Returns whether any of the values is counted. */
INLINE gboolean
find_bins (PercentileVariant variant, gint32 bytes, gsize step, const guint8 *restrict in,
    gint32 digit, const Search *search, guint32 *restrict bins, guint32 count)
{
  guint32 low = search->keys[0], high = search->keys[1], min_bin = N_BINS;

  variant.bytes = bytes;
  for (guint32 i = 0; i < count; i++) {
    guint32 bin = get_bin (&variant, load_value (bytes, in, i * step), digit, low, high);

    bins[i] = bytes == 1 && is_masked (variant.exclude_mask, i) ? N_BINS : bin;
    min_bin = MIN (min_bin, bins[i]);
  }
  return min_bin < N_BINS;
}

static void
count_digits (const AccelDispatchArgs *args, gsize matrix, gint32 digit, Search *search)
{
  const PercentileVariant variant = *(const PercentileVariant *) args->specialization;
  const PercentileParams *params = args->params;
  guint32 histograms[N_HISTOGRAMS][N_BINS + 1] = { 0 }, bins[BATCH_SIZE];

  for (gsize y = 0; y < params->height; y++) {
    for (gsize x = 0; x < params->width; x += BATCH_SIZE) {
      const guint8 *in = (const guint8 *) args->inputs[0] + matrix * params->step +
          y * params->stride + x * variant.step * variant.bytes;
      guint32 count = MIN (BATCH_SIZE, params->width - x);
      gboolean any = variant.bytes == 4 ? find_bins (variant, 4, 1, in, digit, search, bins, count)
          : variant.bytes == 2          ? find_bins (variant, 2, 1, in, digit, search, bins, count)
          : variant.step == 1
          ? find_bins (variant, 1, 1, in, digit, search, bins, count)
          : find_bins (variant, 1, variant.step, in, digit, search, bins, count);

#pragma GCC unroll 4
      for (guint32 i = 0; any && i < count; i++)
        histograms[i % N_HISTOGRAMS][bins[i]]++;
    }
  }
  for (gsize t = 0; t < N_HISTOGRAMS; t++)
    for (gint32 i = 0; i < N_BINS; i++)
      search->counts[i] += histograms[t][i];
}

static void
find_percentiles (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const PercentileVariant *variant = args->specialization;

  for (gsize matrix = begin; matrix < end; matrix++) {
    Search search = { 0 };

    for (gint32 digit = 0; digit < variant->bytes; digit++) {
      count_digits (args, matrix, digit, &search);
      select_digit (variant, &search, digit, (float *) args->outputs[0] + 2 * matrix);
    }
  }
}

const AccelCpuKernel ACCEL_ISA_SYMBOL (accel_percentile_kernel) = { find_percentiles };
