/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pointwise kernels before and after a transform. Compiled once per instruction set. */
#include "accel/ops/fft/cpu-block.h"

#include <string.h>

#include "accel/cpu/simd-math.h"
#include "accel/ops/fft/polyphase-sum.h"

#define MIN_POWER 1e-20F
G_STATIC_ASSERT (ACCEL_FFT_MIN_DB == -200);

/* Block elements per iteration of convert_points(). */
#define CONVERT_ELEMENTS 16
/* Vectors per uncompensated sum, and bins per tile of a reduction. */
#define SUM_VECTORS 64
#define TILE_BINS 256
/* Independent accumulators of a polyphase sum, which hide the FMA latency. */
#define POLYPHASE_VECTORS 4

#define LANE_REVERSED(i) (LANES - 1 - (i))
#define LANE_EVEN_REVERSED(i) LANE_EVEN (LANE_REVERSED (i))
#define LANE_ODD_REVERSED(i) LANE_ODD (LANE_REVERSED (i))

/* Splits lanes that each hold two signed or unsigned integers of @bits. */
INLINE Complex
unpack_pairs (VecInt pairs, int bits, gboolean is_signed)
{
  VecInt low = pairs & ((1 << bits) - 1), high = pairs >> bits;

  if (is_signed) {
    low = (VecInt) ((VecUint) pairs << (32 - bits)) >> (32 - bits);
    high = (VecInt) ((VecUint) pairs << (32 - 2 * bits)) >> (32 - bits);
  }
  if (G_BYTE_ORDER == G_BIG_ENDIAN)
    return complex_make (vec_from_int (high), vec_from_int (low));
  return complex_make (vec_from_int (low), vec_from_int (high));
}

/* The lowest index among the mirrors of the LANES points from @index. */
INLINE gssize
get_mirror_index (const AccelFftReader *reader, gssize index)
{
  return (gssize) reader->mirror - index - (LANES - 1);
}

/* Applies the split step to those points and, in the same lanes of @mirrored, to their mirrors. */
INLINE Complex
read_real_split (const AccelFftReader *reader, gssize index, Complex *mirrored)
{
  const float *points = reader->data, *mirror = points + 2 * get_mirror_index (reader, index);
  Vec low = vec_load (mirror), high = vec_load (mirror + LANES);

  *mirrored = complex_make (
      SHUFFLE (low, high, LANE_EVEN_REVERSED), SHUFFLE (low, high, LANE_ODD_REVERSED));
  return complex_real_split (complex_load (points + 2 * index), mirrored,
      complex_make (vec_load (reader->table_re + index), vec_load (reader->table_im + index)));
}

INLINE Complex
read_element (const AccelFftReader *reader, AccelFftReaderType type, gssize index)
{
  Complex z;

  if (type == ACCEL_FFT_READ_REAL_SPLIT)
    return read_real_split (reader, index, &z);
  if (type == ACCEL_FFT_READ_CF32 || type == ACCEL_FFT_READ_F32) {
    z = complex_load ((const float *) reader->data + 2 * index);
  } else if (type == ACCEL_FFT_READ_REAL) {
    z = complex_make (vec_load ((const float *) reader->data + index), vec_splat (0));
  } else {
    z = type == ACCEL_FFT_READ_S16
        ? unpack_pairs (
              *(const UnalignedVecInt *) ((const guint8 *) reader->data + 4 * index), 16, TRUE)
        : unpack_pairs (vec_load_words ((const guint8 *) reader->data + 2 * index), 8,
              type == ACCEL_FFT_READ_S8);
    z = complex_make (z.re * reader->scale + reader->offset, z.im * reader->scale + reader->offset);
  }
  if (type == ACCEL_FFT_READ_CF32 || !reader->table_re)
    return z;
  return complex_make (
      z.re * vec_load (reader->table_re + index), z.im * vec_load (reader->table_im + index));
}

void
read_block (const AccelFftReader *reader, gssize first, gssize stride, gsize count, Complex *block)
{
  const AccelFftReader reader_copy = *reader; /* a local copy cannot alias the block */

#define CASE(type) \
  case type: \
    for (gsize i = 0; i < count; i++, first += stride) \
      block[i] = read_element (&reader_copy, type, first); \
    break
  switch (reader_copy.type) {
    CASE (ACCEL_FFT_READ_CF32);
    CASE (ACCEL_FFT_READ_U8);
    CASE (ACCEL_FFT_READ_S8);
    CASE (ACCEL_FFT_READ_S16);
    CASE (ACCEL_FFT_READ_F32);
    CASE (ACCEL_FFT_READ_REAL);
    CASE (ACCEL_FFT_READ_REAL_SPLIT);
  }
#undef CASE
}

INLINE Vec
convert_power (Vec power, AccelFftOutput type)
{
  if (type == ACCEL_FFT_DB)
    return vec_decibels (power, MIN_POWER);
  return type == ACCEL_FFT_MAGNITUDE ? vec_sqrt (power) : power;
}

INLINE void
write_element (float *data, AccelFftOutput type, gssize index, Complex z)
{
  if (type == ACCEL_FFT_COMPLEX)
    complex_store (data + 2 * index, z);
  else if (type == ACCEL_FFT_REAL_PART)
    vec_store (data + index, z.re);
  else if (type == ACCEL_FFT_PHASE)
    vec_store (data + index, vec_atan2 (z.im, z.re));
  else
    vec_store (data + index, convert_power (complex_power (z), type));
}

#define EACH_OUTPUT(f) \
  f (ACCEL_FFT_COMPLEX) f (ACCEL_FFT_MAGNITUDE) f (ACCEL_FFT_POWER) f (ACCEL_FFT_DB) \
      f (ACCEL_FFT_PHASE) f (ACCEL_FFT_REAL_PART)

void
write_block (
    const AccelFftWriter *writer, gssize first, gssize stride, gsize count, const Complex *block)
{
  float *data = writer->data;

#define CASE(type) \
  case type: \
    for (gsize i = 0; i < count; i++, first += stride) \
      write_element (data, type, first, block[i]); \
    break;
  switch (writer->type) {
    EACH_OUTPUT (CASE)
  }
#undef CASE
}

/* Processes a one-sided spectrum from both ends toward the middle. */
INLINE void
postprocess_spectrum_as (AccelFftOutput type, AccelFftReader reader, float *data)
{
  for (gssize index = 0; 2 * index <= (gssize) reader.mirror; index += LANES) {
    Complex z;

    write_element (data, type, index, read_real_split (&reader, index, &z));
    write_element (data, type, get_mirror_index (&reader, index),
        complex_make (SHUFFLE (z.re, z.re, LANE_REVERSED), SHUFFLE (z.im, z.im, LANE_REVERSED)));
  }
}

static void
postprocess_spectrum (const AccelFftReader *reader, const AccelFftWriter *writer)
{
#define CASE(type) \
  case type: \
    postprocess_spectrum_as (type, *reader, writer->data); \
    break;
  switch (writer->type) {
    EACH_OUTPUT (CASE)
  }
#undef CASE
}

static void
convert_points (const AccelFftReader *reader, const AccelFftWriter *writer, gsize count)
{
  Complex block[CONVERT_ELEMENTS];
  gssize n_vectors = (gssize) count / LANES;

  if (reader->type == ACCEL_FFT_READ_REAL_SPLIT && count > reader->mirror && n_vectors >= 2) {
    postprocess_spectrum (reader, writer);
    return;
  }

  for (gssize done = 0; done < n_vectors; done += CONVERT_ELEMENTS) {
    gsize elements = MIN (n_vectors - done, CONVERT_ELEMENTS);

    read_block (reader, done * LANES, LANES, elements, block);
    write_block (writer, done * LANES, LANES, elements, block);
  }
  if (count % LANES) {
    gssize last = (gssize) accel_fft_get_block_start (n_vectors, count, LANES);

    read_block (reader, last, LANES, 1, block);
    write_block (writer, last, LANES, 1, block);
  }
}

static void
modulate (float *row, const AccelComplex *table, gsize count, float sign)
{
  for (gsize index = 0; index < count; index += LANES) {
    Complex z =
        complex_mul (load_deinterleaved (row + 2 * index), load_deinterleaved (&table[index].re));

    store_interleaved (row + 2 * index, complex_make (z.re, z.im * sign));
  }
}

static void
sum_components (const float *samples, gsize count, guint components, double *sums)
{
  gsize n_floats = count * components, index = 0;

  while (index + LANES <= n_floats) {
    Vec sum = { 0 };

    for (int i = 0; i < SUM_VECTORS && index + LANES <= n_floats; i++, index += LANES)
      sum += vec_load (samples + index);
    for (guint lane = 0; lane < LANES; lane++)
      sums[lane & (components - 1)] += sum[lane];
  }
  for (; index < n_floats; index++)
    sums[index & (components - 1)] += samples[index];
}

static void
subtract (float *samples, gsize count, guint components, const double *means)
{
  gsize n_floats = count * components, index = 0;
  Vec mean = { 0 };

  for (guint lane = 0; lane < LANES; lane++)
    mean[lane] = (float) means[lane & (components - 1)];
  for (; index + LANES <= n_floats; index += LANES)
    vec_store (samples + index, vec_load (samples + index) - mean);
  for (; index < n_floats; index++)
    samples[index] -= mean[index % LANES];
}

static void
add_to_chunk (float *restrict total, const float *restrict power, gsize count, int mode)
{
  if (mode == AVERAGE_MAX) {
    for (gsize i = 0; i < count; i++)
      total[i] = chunk_add (total[i], power[i], AVERAGE_MAX);
  } else {
    for (gsize i = 0; i < count; i++)
      total[i] = chunk_add (total[i], power[i], AVERAGE_MEAN);
  }
}

/* The averages of consecutive bins, as a struct of arrays so that loops over them vectorize. */
typedef struct {
  float sum[TILE_BINS], sum_error[TILE_BINS], count[TILE_BINS], count_error[TILE_BINS];
} AverageTile;

INLINE Average
tile_get_average (const AverageTile *tile, gsize i)
{
  return (Average){ tile->sum[i], tile->sum_error[i], tile->count[i], tile->count_error[i] };
}

INLINE void
tile_add (AverageTile *restrict tile, gsize bins, const float *restrict totals, float count,
    int mode, float weight)
{
  for (gsize i = 0; i < bins; i++) {
    Average a = average_add (tile_get_average (tile, i), totals[i], count, mode, weight);

    tile->sum[i] = a.sum;
    tile->sum_error[i] = a.sum_error;
    tile->count[i] = a.count;
    tile->count_error[i] = a.count_error;
  }
}

INLINE void
tile_write_output (
    const AverageTile *tile, gsize bins, int mode, AccelFftOutput type, float *output)
{
  float levels[TILE_BINS];

  for (gsize i = 0; i < ACCEL_ROUND_UP (bins, LANES); i++)
    levels[i] = average_get_power (tile_get_average (tile, i), mode);
  for (gsize i = 0; i < bins; i += LANES)
    vec_store (levels + i, convert_power (vec_load (levels + i), type));
  memcpy (output, levels, bins * sizeof (float));
}

/* Reduces @bins values from index @first, all in one channel. */
INLINE void
reduce_tile (
    const AccelFftReduceParams *params, gsize first, gsize bins, int mode, AccelFftOutput type)
{
  Reduction reduction = params->reduction;
  gsize values = reduction.values, channels = values / reduction.bins,
        channel = first / reduction.bins;
  gsize n_fields = sizeof (Average) / sizeof (float), bytes = bins * sizeof (float);
  const float *counts = params->counts.size ? accel_span_get_data (params->counts) : NULL;
  AverageTile tile;
  float *fields = (float *) &tile;

  for (guint32 group = 0, groups = reduction_count_groups (reduction); group < groups; group++) {
    guint32 end = reduction_get_first_chunk (reduction, group + 1);

    for (gsize f = 0; f < n_fields; f++) {
      memset (fields + f * TILE_BINS, 0, ACCEL_ROUND_UP (bins, LANES) * sizeof (float));
      if (group == 0 && reduction.resume)
        memcpy (fields + f * TILE_BINS,
            (float *) accel_span_get_data (params->state_in) + f * values + first, bytes);
    }
    for (gsize chunk = reduction_get_first_chunk (reduction, group); chunk < end; chunk++) {
      tile_add (&tile, bins,
          (float *) accel_span_get_data (params->totals) + chunk * values + first,
          counts ? counts[chunk * channels + channel] : 1, mode, reduction.weight);
      if (mode == AVERAGE_EXPONENTIAL)
        tile_write_output (&tile, bins, mode, type,
            (float *) accel_span_get_data (params->output) + chunk * values + first);
    }
    if (reduction_completes_group (reduction, group)) {
      tile_write_output (&tile, bins, mode, type,
          (float *) accel_span_get_data (params->output) + group * values + first);
      continue;
    }
    for (gsize f = 0; f < n_fields; f++)
      memcpy ((float *) accel_span_get_data (params->state_out) + f * values + first,
          fields + f * TILE_BINS, bytes);
  }
}

static void
reduce (const AccelFftReduceParams *params, gsize begin, gsize end, int mode, AccelFftOutput output)
{
  while (begin < end) {
    gsize to_channel_end = params->reduction.bins - begin % params->reduction.bins;
    gsize bins = MIN (MIN (end - begin, to_channel_end), TILE_BINS);

    if (mode == AVERAGE_MEAN)
      reduce_tile (params, begin, bins, AVERAGE_MEAN, output);
    else if (mode == AVERAGE_MAX)
      reduce_tile (params, begin, bins, AVERAGE_MAX, output);
    else
      reduce_tile (params, begin, bins, AVERAGE_EXPONENTIAL, output);
    begin += bins;
  }
}

INLINE void
sum_taps (gsize n_vectors, const float *samples, const float *weights, gsize taps, gsize n_floats,
    float *to, gsize remaining)
{
  Vec sums[POLYPHASE_VECTORS] = { 0 };

  for (gsize index = 0; index < taps * n_floats; index += n_floats) {
    UNROLL
    for (gsize v = 0; v < n_vectors; v++)
      sums[v] += vec_load_partial (samples + index + v * LANES, remaining) *
          vec_load_partial (weights + index + v * LANES, remaining);
  }
  UNROLL
  for (gsize v = 0; v < n_vectors; v++)
    vec_store_partial (to + v * LANES, sums[v], remaining);
}

static void
polyphase_sum (const AccelDispatchArgs *args, gsize channel, gsize begin, gsize end)
{
  const PolyphaseSumParams params = *(const PolyphaseSumParams *) args->params;
  const gsize n_floats = (gsize) params.size * params.components;
  const gsize block = (gsize) POLYPHASE_VECTORS * LANES;
  gsize frame = begin / n_floats, i = begin % n_floats;
  gsize shift = (params.circular_shift + frame * params.hop) % params.size * params.components;
  gsize shift_increment = (gsize) params.hop % params.size * params.components;

  for (gsize count = 0; begin < end; begin += count) {
    gsize index = shift + i - (shift + i >= n_floats ? n_floats : 0), done = 0;
    const float *samples = (const float *) args->inputs[0] +
        (channel * params.pitch + frame * params.hop) * params.components + i;
    const float *weights = (const float *) args->inputs[1] + i;
    float *to = (float *) args->outputs[0] + (frame * params.channels + channel) * n_floats + index;

    count = MIN (end - begin, n_floats - MAX (i, index));
    for (; done + block <= count; done += block)
      sum_taps (POLYPHASE_VECTORS, samples + done, weights + done, params.taps, n_floats, to + done,
          LANES);
    for (; done < count; done += LANES)
      sum_taps (1, samples + done, weights + done, params.taps, n_floats, to + done, count - done);
    i += count;
    if (i == n_floats) {
      i = 0;
      frame++;
      shift += shift_increment - (shift + shift_increment >= n_floats ? n_floats : 0);
    }
  }
}

const AccelFftPointwiseKernels ACCEL_ISA_SYMBOL (accel_fft_pointwise_kernels) = {
  .convert_points = convert_points,
  .modulate = modulate,
  .sum_components = sum_components,
  .subtract = subtract,
  .add_to_chunk = add_to_chunk,
  .reduce = reduce,
  .polyphase_sum = polyphase_sum,
};
