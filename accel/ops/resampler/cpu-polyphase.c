/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The polyphase filter's CPU kernel, compiled once for each instruction set. */
#include "accel/cpu/simd-math.h"

#include "accel/ops/resampler/params.h"

#define SUMS POLYPHASE_SUMS

typedef struct {
  PolyphaseParams params;
  const float *samples, *taps;
  float *output;
} Filter;

INLINE Vec
load_taps (const float *row, gsize row_pitch, gboolean interpolates, float weight)
{
  Vec taps = vec_load (row);

  return interpolates ? taps + (vec_load (row + row_pitch) - taps) * weight : taps;
}

/* Stores a vector of partial sums for each of @count outputs from @first. The samples past the end
 * of a window are masked, because they may not be finite. */
INLINE void
sum_windows (const Filter *filter, gsize first, gsize end, gsize count, gsize width,
    gboolean shares_taps, gboolean interpolates, Vec *totals)
{
  gsize n_floats = filter->params.length * width, last = (n_floats - 1) / LANES * LANES;
  gsize row_pitch = filter->params.row_pitch;
  VecInt mask = (VecInt){ EACH_LANE (LANE_NUMBER) } < (gint32) (n_floats - last);
  const float *samples[SUMS], *rows[SUMS];
  float weights[SUMS];
  Vec sums[SUMS];

  UNROLL
  for (gsize s = 0; s < count; s++) {
    gsize index = MIN (first + s, end - 1);
    PolyphaseWindow window = shares_taps ? (PolyphaseWindow){ index * filter->params.step * width }
                                         : get_polyphase_window (filter->params, index);

    samples[s] = filter->samples + window.sample_offset;
    rows[s] = filter->taps + window.tap_offset;
    weights[s] = window.weight;
    sums[s] = load_taps (rows[s] + last, row_pitch, interpolates, weights[s]) *
        (Vec) (mask & (VecInt) vec_load (samples[s] + last));
  }
  for (gsize i = 0; i < last; i += LANES) {
    UNROLL
    for (gsize s = 0; s < count; s++)
      sums[s] +=
          load_taps (rows[s] + i, row_pitch, interpolates, weights[s]) * vec_load (samples[s] + i);
  }
  UNROLL
  for (gsize s = 0; s < count; s++)
    totals[s] = sums[s];
}

/* Outputs with taps of their own need twice the pointers and loads, so half as many are summed. */
INLINE void
filter_narrow (const Filter *filter, gsize begin, gsize end, gsize width, gboolean shares_taps,
    gboolean interpolates)
{
  gsize count = shares_taps ? SUMS : SUMS / 2, tile = MAX (LANES / width, count);

  for (; begin < end; begin += tile) {
    Vec totals[ACCEL_MAX_LANES];

    for (gsize i = 0; i < tile; i += count)
      sum_windows (filter, begin + i, end, count, width, shares_taps, interpolates, totals + i);
    for (gsize i = 0; i < MIN (tile, end - begin); i += LANES / width)
      vec_store_partial (filter->output + (begin + i) * width, vec_add_lanes (width, totals + i),
          (end - begin - i) * width);
  }
}

/* Filters @vectors vectors from float @column of each frame, for SUMS / vectors outputs at once. */
INLINE void
filter_columns (const Filter *filter, gsize begin, gsize end, gsize column, gsize vectors,
    gboolean interpolates)
{
  const PolyphaseParams params = filter->params;
  gsize tile = SUMS / vectors;

  for (; begin < end; begin += tile) {
    const float *samples = filter->samples + column, *taps = filter->taps;
    PolyphaseWindow windows[SUMS];
    Vec sums[SUMS] = { 0 };

    UNROLL
    for (gsize i = 0; i < tile; i++)
      windows[i] = get_polyphase_window (params, MIN (begin + i, end - 1));
    for (gsize k = 0; k < params.length; k++, samples += params.pitch, taps++) {
      UNROLL
      for (gsize s = 0; s < SUMS; s++) {
        PolyphaseWindow window = windows[s / vectors];
        float tap = taps[window.tap_offset];

        if (interpolates)
          tap += (taps[window.tap_offset + params.row_pitch] - tap) * window.weight;
        sums[s] += tap * vec_load (samples + window.sample_offset + s % vectors * LANES);
      }
    }
    UNROLL
    for (gsize s = 0; s < SUMS; s++) {
      gsize offset = column + s % vectors * LANES;

      if (begin + s / vectors < end)
        vec_store_partial (filter->output + (begin + s / vectors) * params.width + offset, sums[s],
            params.width - offset);
    }
  }
}

/* A @row of the grid is POLYPHASE_COLUMNS floats of each frame. */
INLINE void
filter_wide (const Filter *filter, gsize row, gsize begin, gsize end, gboolean interpolates)
{
  gsize column = row * POLYPHASE_COLUMNS,
        last = MIN (column + POLYPHASE_COLUMNS, filter->params.width);

  for (; column + (gsize) (SUMS - 1) * LANES < last; column += (gsize) SUMS * LANES)
    filter_columns (filter, begin, end, column, SUMS, interpolates);
  for (; column + (gsize) 3 * LANES < last; column += (gsize) 4 * LANES)
    filter_columns (filter, begin, end, column, 4, interpolates);
  for (; column < last; column += LANES)
    filter_columns (filter, begin, end, column, 1, interpolates);
}

/* A function for each variant keeps the pointers of its inner loop in registers. */
#define DEFINE_VARIANT(name, call) \
  G_GNUC_NO_INLINE static void name ( \
      const Filter *restrict filter, gsize row, gsize begin, gsize end) \
  { \
    call; \
  }
DEFINE_VARIANT (decimate_real, filter_narrow (filter, begin, end, 1, TRUE, FALSE))
DEFINE_VARIANT (resample_real, filter_narrow (filter, begin, end, 1, FALSE, FALSE))
DEFINE_VARIANT (interpolate_real, filter_narrow (filter, begin, end, 1, FALSE, TRUE))
DEFINE_VARIANT (decimate_pairs, filter_narrow (filter, begin, end, 2, TRUE, FALSE))
DEFINE_VARIANT (resample_pairs, filter_narrow (filter, begin, end, 2, FALSE, FALSE))
DEFINE_VARIANT (interpolate_pairs, filter_narrow (filter, begin, end, 2, FALSE, TRUE))
DEFINE_VARIANT (resample_wide, filter_wide (filter, row, begin, end, FALSE))
DEFINE_VARIANT (interpolate_wide, filter_wide (filter, row, begin, end, TRUE))

static void
filter_polyphase (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  static void (*const variants[][3]) (const Filter *, gsize, gsize, gsize) = {
    { decimate_real, resample_real, interpolate_real },
    { decimate_pairs, resample_pairs, interpolate_pairs },
    { resample_wide, resample_wide, interpolate_wide },
  };
  const Filter filter = { *(const PolyphaseParams *) args->params, args->inputs[0], args->inputs[1],
    args->outputs[0] };
  const PolyphaseParams *params = &filter.params;

  variants[MIN (params->width - 1, MAX_NARROW_WIDTH)]
          [params->interpolates ? 2 : params->phases > 1](&filter, row, begin, end);
}

const AccelCpuKernel ACCEL_ISA_SYMBOL (accel_polyphase_kernel) = { filter_polyphase };
