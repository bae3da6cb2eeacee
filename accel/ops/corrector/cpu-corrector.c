/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The corrector's CPU kernels, compiled once for each instruction set.
 *
 * The floats of a segment are arranged in rows of whole frames and whole strips of vectors. Each
 * lane of a strip therefore holds the same component of the same channel in every row. */
#include "accel/cpu/simd-math.h"

#include "accel/ops/convert/samples.h"
#include "accel/ops/corrector/params.h"

#define STRIP_VECTORS 2
#define STRIP_FLOATS ((gsize) STRIP_VECTORS * LANES)
/* The rounding errors of quantized samples are correlated, and grow with the length of a sum. */
#define MAX_SUMMED_ROWS 256

typedef struct {
  gsize start, n_floats; /* the first frame, and the size */
  gsize channels, row_floats;
  const float *input;
  float *output;
} Segment;

INLINE Segment
get_segment (const AccelDispatchArgs *args, gsize index, float *output)
{
  const CorrectorParams *params = args->params;
  gsize start = get_segment_start (*params, index), frame_floats = 2 * (gsize) params->channels;
  const float *samples = params->component_size == sizeof (float) ? args->inputs[0] : output;
  gsize common_factor = CLAMP (frame_floats & -frame_floats, 2, STRIP_FLOATS);

  return (Segment){ start, (get_segment_start (*params, index + 1) - start) * frame_floats,
    params->channels, frame_floats * (STRIP_FLOATS / common_factor), samples + start * frame_floats,
    output + start * frame_floats };
}

/* Lists the channel of each sample of the strip that starts at float @column of a row. */
INLINE void
list_channels (const Segment *segment, gsize column, guint32 channels[STRIP_FLOATS / 2])
{
  for (gsize k = 0, channel = column / 2 % segment->channels; k < STRIP_FLOATS / 2; k++) {
    channels[k] = channel;
    channel = channel + 1 < segment->channels ? channel + 1 : 0;
  }
}

typedef struct {
  Vec first, sum, squares, product;
} VecSums;

INLINE void
accumulate_vector (VecSums *sums, Vec d)
{
  sums->sum += d;
  sums->squares += d * d;
  sums->product += d * SHUFFLE (d, d, PAIR_SWAPPED);
}

/* The vector at float @index of @segment, which may end within it or before it. */
INLINE void
accumulate_partial (VecSums *sums, const Segment *segment, gsize index)
{
  if (index >= segment->n_floats)
    return;

  gsize remaining = MIN (segment->n_floats - index, LANES);
  accumulate_vector (sums,
      vec_select ((VecInt){ EACH_LANE (LANE_NUMBER) } < (gint32) remaining,
          vec_load_partial (segment->input + index, remaining) - sums->first, (Vec){ 0 }));
}

static void
measure_strip (const Segment *segment, gsize column, SegmentSums *results)
{
  guint32 channels[STRIP_FLOATS / 2];
  float first[STRIP_FLOATS], sum[STRIP_FLOATS], squares[STRIP_FLOATS], product[STRIP_FLOATS];
  VecSums sums[STRIP_VECTORS] = { 0 };
  gsize i = column;

  list_channels (segment, column, channels);
  for (gsize k = 0; k < STRIP_FLOATS; k++)
    first[k] = results[channels[k / 2]].first[k % 2];
  UNROLL
  for (gsize v = 0; v < STRIP_VECTORS; v++)
    sums[v].first = vec_load (first + v * LANES);
  for (; i + STRIP_FLOATS <= segment->n_floats; i += segment->row_floats) {
    UNROLL
    for (gsize v = 0; v < STRIP_VECTORS; v++)
      accumulate_vector (&sums[v], vec_load (segment->input + i + v * LANES) - sums[v].first);
  }
  UNROLL
  for (gsize v = 0; v < STRIP_VECTORS; v++) {
    accumulate_partial (&sums[v], segment, i + v * LANES);
    vec_store (sum + v * LANES, sums[v].sum);
    vec_store (squares + v * LANES, sums[v].squares);
    vec_store (product + v * LANES, sums[v].product);
  }
  for (gsize k = 0; k < STRIP_FLOATS; k += 2) {
    SegmentSums *result = &results[channels[k / 2]];

    for (gsize component = 0; component < 2; component++) {
      result->sum[component] += sum[k + component];
      result->squares[component] += squares[k + component];
    }
    result->product += product[k];
  }
}

static void
measure_segments (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  AccelFormat format = *(const AccelFormat *) args->specialization;

  for (gsize s = begin; s < end; s++) {
    Segment segment = get_segment (args, s, args->outputs[1]);
    SegmentSums *results = (SegmentSums *) args->outputs[0] + s * segment.channels;

    if (format != ACCEL_FORMAT_CF32)
      accel_convert_to_float (format, segment.output,
          (const guint8 *) args->inputs[0] +
              segment.start * segment.channels * accel_format_info (format)->bytes,
          segment.n_floats);
    for (gsize c = 0; c < segment.channels; c++)
      results[c] = (SegmentSums){ { segment.input[2 * c], segment.input[2 * c + 1] } };
    for (gsize remaining = segment.n_floats; remaining > 0; remaining -= segment.n_floats) {
      segment.n_floats = MIN (remaining, MAX_SUMMED_ROWS * segment.row_floats);
      for (gsize column = 0; column < MIN (segment.row_floats, segment.n_floats);
           column += STRIP_FLOATS)
        measure_strip (&segment, column, results);
      segment.input += segment.n_floats;
    }
  }
}

typedef struct {
  Vec own, other, offset;
} VecCorrection;

INLINE VecCorrection
gather_corrections (const Correction *corrections, const guint32 *channels)
{
#define OWN(k) corrections[channels[(k) / 2]].own[(k) % 2]
#define OTHER(k) corrections[channels[(k) / 2]].other
#define OFFSET(k) corrections[channels[(k) / 2]].offset[(k) % 2]
  return (VecCorrection){ { EACH_LANE (OWN) }, { EACH_LANE (OTHER) }, { EACH_LANE (OFFSET) } };
}

INLINE Vec
correct_vector (Vec z, const VecCorrection *from, const VecCorrection *to, Vec fraction)
{
  return CORRECT (z, SHUFFLE (z, z, PAIR_SWAPPED), INTERPOLATE (from->own, to->own, fraction),
      INTERPOLATE (from->other, to->other, fraction),
      INTERPOLATE (from->offset, to->offset, fraction));
}

/* The segment starts at frame @position of its block, and a frame is @step of a block. */
static void
apply_strip (
    Segment segment, gsize column, const Correction *corrections, gsize position, float step)
{
  guint32 channels[STRIP_FLOATS / 2];
  VecCorrection from[STRIP_VECTORS], to[STRIP_VECTORS];
  Vec fraction[STRIP_VECTORS];
  float fractions[STRIP_FLOATS];
  gsize i = column, row_frames = segment.row_floats / (2 * segment.channels);

  list_channels (&segment, column, channels);
  position += column / (2 * segment.channels);
  for (gsize k = 0; k < STRIP_FLOATS; k += 2) {
    position += k > 0 && channels[k / 2] == 0;
    fractions[k] = fractions[k + 1] = (float) position * step;
  }
  UNROLL
  for (gsize v = 0; v < STRIP_VECTORS; v++) {
    from[v] = gather_corrections (corrections, channels + v * LANES / 2);
    to[v] = gather_corrections (corrections + segment.channels, channels + v * LANES / 2);
    fraction[v] = vec_load (fractions + v * LANES);
  }
  for (; i + STRIP_FLOATS <= segment.n_floats; i += segment.row_floats) {
    UNROLL
    for (gsize v = 0; v < STRIP_VECTORS; v++) {
      vec_store (segment.output + i + v * LANES,
          correct_vector (vec_load (segment.input + i + v * LANES), &from[v], &to[v], fraction[v]));
      fraction[v] += (float) row_frames * step;
    }
  }
  UNROLL
  for (gsize v = 0; v < STRIP_VECTORS; v++, i += LANES)
    if (i < segment.n_floats)
      vec_store_partial (segment.output + i,
          correct_vector (vec_load_partial (segment.input + i, segment.n_floats - i), &from[v],
              &to[v], fraction[v]),
          segment.n_floats - i);
}

static void
apply_corrections (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const CorrectorParams *params = args->params;

  for (gsize s = begin; s < end; s++) {
    Segment segment = get_segment (args, s, args->outputs[0]);

    for (gsize column = 0; column < MIN (segment.row_floats, segment.n_floats);
         column += STRIP_FLOATS)
      apply_strip (segment, column, (const Correction *) args->inputs[1] + s * segment.channels,
          s ? 0 : params->position, 1.0F / (float) params->block_length);
  }
}

const AccelCorrectorKernels ACCEL_ISA_SYMBOL (
    accel_corrector_kernels) = { measure_segments, apply_corrections };
