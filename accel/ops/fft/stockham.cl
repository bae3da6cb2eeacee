/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One pass of a Stockham FFT of TOTAL points: transforms of LENGTH points, each in registers and
 * local memory. A row that fits local memory takes one pass, and LENGTH is TOTAL.
 *
 *   SPAN              the product of the lengths of the earlier passes
 *   INNER             interleaved transforms: the column count of a 2-D transform
 *   RADIX0...5        the stages of this pass; 1 if unused
 *   THREADS, BATCH    work-items per transform, and transforms per work-group
 *   POINTS            the maximum number of points per work-item
 *   PITCH             local memory per transform, in points
 *   SPLIT_COMPONENTS  local memory holds one component of each point at a time
 *   LOAD, STORE       see opencl-params.h; also OUTPUT
 *   WINDOW            pre_weights holds a real weight per sample
 *   CHIRP             pre_weights holds a complex weight per point
 *   FILTER            results are multiplied by post_weights and conjugated
 *   ROTATE_IN, ROTATE_OUT   the circular shift, in points
 *   TRUNCATE          only the first out_length results are stored
 *   ONE_SIDED         the first result and the middle one get edge_gain
 *   MODE              if defined, the AVERAGE_ mode in which the power of a chunk is accumulated
 *  */
#include "accel/ops/fft/common.cl"

#define COLUMNS (TOTAL / LENGTH) /* transforms in a row */
#define SPAN1 RADIX0
#define SPAN2 (SPAN1 * RADIX1)
#define SPAN3 (SPAN2 * RADIX2)
#define SPAN4 (SPAN3 * RADIX3)
#define SPAN5 (SPAN4 * RADIX4)
#define LAST_RADIX \
  (RADIX5 > 1          ? RADIX5 \
          : RADIX4 > 1 ? RADIX4 \
          : RADIX3 > 1 ? RADIX3 \
          : RADIX2 > 1 ? RADIX2 \
          : RADIX1 > 1 ? RADIX1 \
                       : RADIX0)

/* Butterflies of one stage for each work-item. */
#define BUTTERFLIES_PER_ITEM(radix) ((LENGTH / (radix) + THREADS - 1) / THREADS)
#define HAS_BUTTERFLY(radix, j) (LENGTH / (radix) % THREADS == 0 || (j) < LENGTH / (radix))

#if STORE == STORE_POSTPROCESS
#define RESULTS (2 * (LENGTH / 2 / THREADS + 1))
#else
#define RESULTS (BUTTERFLIES_PER_ITEM (LAST_RADIX) * LAST_RADIX)
#endif

/* The indices of a work-item within its transform, and of the transform within the work-group. */
typedef struct {
  uint thread, slot;
} WorkItem;

/* Adjacent work-items access adjacent addresses: within a transform, or else across the batch. */
INLINE WorkItem
get_work_item (bool is_row_major)
{
  uint id = get_local_id (0);
  WorkItem p = { is_row_major ? id % THREADS : id / BATCH,
    is_row_major ? id / THREADS : id % BATCH };

  return p;
}

/* Padding after every RADIX0 points avoids bank conflicts in the stores of the first stage. */
INLINE uint
pad_index (uint index)
{
  return RADIX0 % 2 ? index : index + index / RADIX0;
}

INLINE void
run_butterflies (Complex *v, WorkItem p, global const float2 *twiddles, int radix, int span)
{
  UNROLL
  for (int b = 0; b < BUTTERFLIES_PER_ITEM (radix); b++) {
    global const float2 *w = twiddles + (p.thread + b * THREADS) % span;

    UNROLL
    for (int r = 1; r < radix; r++)
      if (span > 1)
        v[b * radix + r] = complex_mul (v[b * radix + r], complex_unpack (w[r * span]));
    dft (v + b * radix, radix);
  }
}

#if SPLIT_COMPONENTS
typedef float Shared;
#define PUT(z, component) ((component) ? (z).im : (z).re)
#define GET(z, component, x) (*((component) ? &(z).im : &(z).re) = (x))
#else
typedef float2 Shared;
#define PUT(z, component) complex_pack (z)
#define GET(z, component, x) ((z) = complex_unpack (x))
#endif

INLINE void
scatter (const Complex *v, WorkItem p, local Shared *shared, int radix, int span, int component)
{
  UNROLL
  for (int b = 0; b < BUTTERFLIES_PER_ITEM (radix); b++) {
    uint j = p.thread + b * THREADS;
    local Shared *to = shared + p.slot * PITCH + pad_index (j / span * span * radix + j % span);

    if (HAS_BUTTERFLY (radix, j)) {
      UNROLL
      for (int r = 0; r < radix; r++)
        to[r * (span > 1 ? pad_index (span) : 1)] = PUT (v[b * radix + r], component);
    }
  }
}

INLINE void
gather (Complex *v, WorkItem p, local const Shared *shared, int radix, int component)
{
  UNROLL
  for (int b = 0; b < BUTTERFLIES_PER_ITEM (radix); b++) {
    uint j = p.thread + b * THREADS;
    local const Shared *from =
        shared + p.slot * PITCH + pad_index (HAS_BUTTERFLY (radix, j) ? j : 0);

    UNROLL
    for (int r = 0; r < radix; r++)
      GET (v[b * radix + r], component, from[r * pad_index (LENGTH / radix)]);
  }
}

#define EXCHANGE(previous, radix, span, component) \
  if (span > SPAN1 || component) \
    barrier (CLK_LOCAL_MEM_FENCE); \
  scatter (v, first, shared, previous, span / previous, component); \
  barrier (CLK_LOCAL_MEM_FENCE); \
  gather (v, span *radix == LENGTH ? last : first, shared, radix, component);

/* Exchanges the results of the stage of radix @previous, and combines transforms of length @span.
 */
#define STAGE(previous, radix, span) \
  if (radix > 1) { \
    EXCHANGE (previous, radix, span, 0) \
    if (SPLIT_COMPONENTS) { \
      EXCHANGE (previous, radix, span, 1) \
    } \
    run_butterflies (v, span *radix == LENGTH ? last : first, twiddles, radix, span); \
  }

#if LOAD != LOAD_SCRATCH
/* Bin @k of a one-sided spectrum. */
INLINE Complex
load_bin (Frame frame, PassParams params, uint k, bool checked)
{
  Complex z = frame_get (frame, k, checked);

  return complex_make (z.re, k == 0 || 2 * k == params.size ? 0 : z.im);
}

INLINE Complex
load_point (Frame frame, PassParams params, uint n, Complex mean, global const float *pre_weights,
    global const float2 *real_twiddles, bool checked)
{
  Complex z;

  if (CHIRP && n >= params.size)
    return complex_make (0, 0);
#if LOAD == LOAD_PREPROCESS
  Complex mirror = load_bin (frame, params, LENGTH - n, checked);
  z = complex_real_split (
      load_bin (frame, params, n, checked), &mirror, complex_unpack (real_twiddles[n]));
#elif LOAD == LOAD_MIRRORED
  z = load_bin (frame, params, min (n, params.size - n), checked);
  z.im = 2 * n > params.size ? -z.im : z.im;
#elif LOAD == LOAD_BAND
  int bin = 2 * n < TOTAL ? n : params.in_length + n - TOTAL;
  z = complex_mul (frame_get (frame, clamp (bin, 0, (int) params.in_length - 1), checked),
      complex_unpack (((global const float2 *) pre_weights)[n]));
#elif LOAD == LOAD_PAIRS
  z = complex_make (frame_get (frame, 2 * n, checked).re, frame_get (frame, 2 * n + 1, checked).re);
  z.re -= checked && 2 * n >= params.in_length ? 0 : mean.re;
  z.im -= checked && 2 * n + 1 >= params.in_length ? 0 : mean.re;
#else
  z = frame_get (frame, n < TOTAL - ROTATE_IN ? n + ROTATE_IN : n - (TOTAL - ROTATE_IN), checked);
  if (!checked || n < params.in_length)
    z = complex_sub (z, mean);
#endif

  float2 weight = (float2) (params.gain, params.gain * params.sign);
  if (WINDOW)
    weight =
        LOAD == LOAD_PAIRS ? ((global const float2 *) pre_weights)[n] : (float2) pre_weights[n];
  if (CHIRP)
    return complex_mul (z, complex_unpack (((global const float2 *) pre_weights)[n]));
  return complex_make (z.re * weight.x, z.im * weight.y);
}

INLINE void
load_frame (Complex *v, PassParams params, global const uchar *signal, uint index, uint channel,
    uint first, global const float2 *means, global const float *pre_weights,
    global const float2 *real_twiddles)
{
  Frame frame = frame_open (params, signal, index, channel);
  Complex mean = means
      ? complex_unpack (means[(index * params.channels + channel) / params.rows_per_mean])
      : complex_make (0, 0);
  uint required_length =
      LOAD == LOAD_SAMPLES || LOAD == LOAD_PAIRS ? params.size : params.in_length;

  if (frame.begin == 0 && frame.end == required_length) {
    UNROLL
    for (int r = 0; r < RADIX0; r++)
      v[r] = load_point (
          frame, params, first + r * (TOTAL / RADIX0), mean, pre_weights, real_twiddles, false);
  } else {
    UNROLL
    for (int r = 0; r < RADIX0; r++)
      v[r] = load_point (
          frame, params, first + r * (TOTAL / RADIX0), mean, pre_weights, real_twiddles, true);
  }
}
#endif

/* The twiddle from earlier passes is the product of one for the work-item and one for the register.
 */
INLINE void
join_passes (Complex *v, WorkItem p, uint column, global const float2 *twiddles)
{
  global const float2 *w = twiddles + LENGTH + column % SPAN;
  Complex work_item_twiddle = complex_unpack (w[(RADIX0 + p.thread) * SPAN]);

  UNROLL
  for (int r = 0; r < RADIX0; r++)
    v[r] = complex_mul (
        r ? complex_mul (v[r], complex_unpack (w[r * SPAN])) : v[r], work_item_twiddle);
}

/* The index in the row of result @i of a work-item, or -1 if there is none. */
INLINE int
get_result_index (WorkItem p, uint column, int i)
{
#if STORE == STORE_POSTPROCESS
  uint k = p.thread + i / 2 * THREADS;

  return k > LENGTH / 2 || (i % 2 && 2 * k == LENGTH) ? -1 : i % 2 ? LENGTH - k : k;
#else
  uint j = p.thread + i / LAST_RADIX * THREADS, k = j + i % LAST_RADIX * (LENGTH / LAST_RADIX);

  return HAS_BUTTERFLY (LAST_RADIX, j) ? column / SPAN * SPAN * LENGTH + column % SPAN + k * SPAN
                                       : -1;
#endif
}

#if STORE == STORE_POSTPROCESS
/* Converts the transform of sample pairs into the real signal's spectrum, two bins at a time. */
INLINE void
postprocess_results (Complex *v, WorkItem p, local float2 *shared,
    global const float2 *real_twiddles, float edge_gain)
{
  barrier (CLK_LOCAL_MEM_FENCE);
  scatter (v, p, shared, LAST_RADIX, LENGTH / LAST_RADIX, 0);
  barrier (CLK_LOCAL_MEM_FENCE);
  shared += p.slot * PITCH;
  UNROLL
  for (int i = 0; i < RESULTS; i += 2) {
    uint k = min (p.thread + i / 2 * THREADS, (uint) LENGTH / 2);
    Complex a = complex_unpack (shared[pad_index (k)]),
            b = complex_unpack (shared[pad_index (k ? LENGTH - k : 0)]);
    Complex w = complex_unpack (real_twiddles[k]);

    if (i == 0 && k == 0)
      a = b = complex_scale (a, edge_gain);
    v[i] = complex_real_split (a, &b, w);
    v[i + 1] = b;
  }
}
#endif

INLINE bool
is_stored (int k, PassParams params)
{
  return k >= 0 && !(STORE == STORE_RESULT && (FILTER || TRUNCATE) && k >= params.out_length);
}

/* Applies the final factors to result @k. With FILTER, is_stored (k) must hold. */
INLINE void
finish_result (Complex *z, int k, PassParams params, global const float2 *post_weights)
{
  if (FILTER)
    *z = complex_conj (complex_mul (*z, complex_unpack (post_weights[k])));
  if (STORE == STORE_RESULT && ONE_SIDED && (k == 0 || 2 * k == params.size))
    *z = complex_scale (*z, params.edge_gain);
}

INLINE uint
rotate_out (uint k)
{
  return ROTATE_OUT == 0 ? k : k < TOTAL - ROTATE_OUT ? k + ROTATE_OUT : k - (TOTAL - ROTATE_OUT);
}

INLINE void
store_result (global float *row, uint k, Complex z, float sign)
{
  uint index = rotate_out (k) * INNER;

  if (OUTPUT == OUTPUT_COMPLEX)
    ((global float2 *) row)[index] = (float2) (z.re, STORE == STORE_SCRATCH ? z.im : z.im * sign);
  else if (OUTPUT == OUTPUT_PHASE)
    row[index] = atan2 (z.im * sign, z.re + 0.0F);
  else
    row[index] = OUTPUT == OUTPUT_REAL_PART ? z.re : convert_power (complex_power (z), OUTPUT);
}

/* The transform of a work-item. One beyond the end recomputes the last transform and stores
 * nothing. */
typedef struct {
  uint output_row, column, inner;
  bool is_valid;
} Task;

INLINE Task
get_task (PassParams params, WorkItem p)
{
  uint index = get_group_id (0) * BATCH + p.slot,
       clamped = min (index, params.n_rows * COLUMNS * INNER - 1);
  Task task = { clamped / INNER / COLUMNS, clamped / INNER % COLUMNS, clamped % INNER,
    index == clamped };

  return task;
}

/* The offset of the task's output row, in values. */
INLINE size_t
get_output_offset (PassParams params, Task task)
{
  size_t row = STORE == STORE_SCRATCH
      ? (size_t) task.output_row * TOTAL
      : (size_t) (params.first_row + task.output_row) * params.out_length;

  return row * INNER + task.inner;
}

kernel __attribute__ ((reqd_work_group_size (THREADS * BATCH, 1, 1))) void
transform_pass (PassParams params, global const uchar *restrict input, ulong input_offset,
    global char *restrict output, ulong output_offset, global const char *restrict means,
    ulong means_offset, global char *restrict counts, ulong counts_offset,
    global const float2 *restrict twiddles, global const float *restrict pre_weights,
    global const float2 *restrict post_weights, global const float2 *restrict real_twiddles)
{
  local Shared shared[BATCH * PITCH];
  Complex v[POINTS > RESULTS ? POINTS : RESULTS];
  WorkItem first = get_work_item (COLUMNS * INNER == 1);
  WorkItem last = get_work_item (COLUMNS * INNER == 1 || (SPAN * INNER == 1 && RADIX1 > 1));
  Task in = get_task (params, first), out = get_task (params, last);
  uint output_row = params.first_row + in.output_row, frame = output_row / params.channels,
       channel = output_row % params.channels;
  global float *row = (global float *) (output + output_offset) +
      get_output_offset (params, out) * (OUTPUT == OUTPUT_COMPLEX ? 2 : 1);

#ifdef MODE
  float totals[RESULTS] = { 0 }, count = 0;
  uint begin = get_chunk_begin (params.chunks, frame),
       end = get_chunk_begin (params.chunks, frame + 1);

  /* Barriers need a uniform iteration count, so a partial chunk repeats its last frame. */
  for (uint step = 0; step < params.chunks.chunk; step++) {
    frame = min (begin + step, end - 1);
#endif

#if LOAD == LOAD_SCRATCH
    global const float2 *points = (global const float2 *) (input + input_offset) +
        ((size_t) in.output_row * TOTAL + in.column + first.thread * COLUMNS) * INNER + in.inner;
    UNROLL
    for (int r = 0; r < RADIX0; r++)
      v[r] = complex_unpack (points[r * (TOTAL / RADIX0) * INNER]);
#else
  load_frame (v, params, input + input_offset + in.inner * SAMPLE_BYTES, frame, channel,
      in.column + first.thread * COLUMNS,
      means ? (global const float2 *) (means + means_offset) : 0, pre_weights, real_twiddles);
#endif
    if (SPAN > 1)
      join_passes (v, first, in.column, twiddles);
    run_butterflies (v, first, twiddles, RADIX0, 1);
    STAGE (RADIX0, RADIX1, SPAN1)
    STAGE (RADIX1, RADIX2, SPAN2)
    STAGE (RADIX2, RADIX3, SPAN3)
    STAGE (RADIX3, RADIX4, SPAN4)
    STAGE (RADIX4, RADIX5, SPAN5)
#if STORE == STORE_POSTPROCESS
    postprocess_results (v, last, shared, real_twiddles, params.edge_gain);
#endif

#ifdef MODE
    UNROLL
    for (int i = 0; i < RESULTS; i++) {
      finish_result (&v[i], get_result_index (last, out.column, i), params, post_weights);

      float power = begin + step < end ? complex_power (v[i]) : NAN;
      totals[i] = counts ? chunk_add (totals[i], power, MODE) : power;
      count += i == 0 && power_is_finite (power);
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }
  if (counts && out.is_valid && last.thread == 0)
    ((global float *) (counts + counts_offset))[output_row] = count;
#endif

  UNROLL
  for (int i = 0; i < RESULTS; i++) {
    int k = get_result_index (last, out.column, i);

    if (!out.is_valid || !is_stored (k, params))
      continue;
#ifdef MODE
    row[rotate_out (k)] = totals[i];
#else
    finish_result (&v[i], k, params, post_weights);
    store_result (row, k, v[i], params.sign);
#endif
  }
}
