/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the CPU engines: selects the factorization and computes the tables. */
#include "accel/ops/fft/cpu.h"

#include <math.h>
#include <stdlib.h>

/* Above this size, the twiddles between the two steps are stored in factored form. */
#define MAX_FULL_TWIDDLES 16384
/* The block length of a batched engine is the transform size, which limits it. */
#define MAX_BATCHED_SIZE 4096
#define L1_BYTES 32768

/* Costs are in cycles per block element, except BLOCK_COST, which is per block. */
#define CYCLES_PER_NANOSECOND 3.0
#define TRANSPOSE_COST 5.0
#define BLOCK_COST 40.0
#define MIN_PASS_COST 3.0 /* below that of any pass but the first */
/* Larger butterflies spill registers, at a similar cost with 16 or 32 registers. */
#define MAX_UNSPILLED 16
/* The first step reads a cache line or two of each row. More rows than this evict each other. */
#define MAX_CACHED_ROWS 128.0

#define LIST(radix) radix,
static const guint radices[] = { ACCEL_FFT_EACH_RADIX (LIST) };

static double
estimate_pass_cost (guint radix, gboolean twiddled)
{
  double spilled = MAX (1 - (double) MAX_UNSPILLED / radix, 0);
  double arithmetic = log2 (radix) * (radix % 5 && radix % 7 ? 0.75 : 0.9);

  if (ACCEL_FFT_IS_LARGE_PRIME (radix))
    arithmetic = 2 + radix / 2.0;

  return 1.5 + arithmetic + (twiddled ? 1 : 0) + 3 * spilled;
}

/* Stores in @best the cheapest radices for @length, up to radices[@largest]. Returns their cost.
 * Radices that cost more than @max_cost may be left out of the search. */
static double
select_radices (guint length, guint largest, guint depth, double max_cost, guint *best)
{
  double min_cost = length == 1 ? 0 : INFINITY;

  for (guint i = largest;
       i > 0 && max_cost > MIN_PASS_COST && length > 1 && depth < ACCEL_FFT_MAX_PASSES; i--) {
    if (length % radices[i] != 0)
      continue;

    guint remaining[ACCEL_FFT_MAX_PASSES] = { 0 };
    double cost = estimate_pass_cost (radices[i], depth > 0);

    cost += select_radices (
        length / radices[i], i, depth + 1, MIN (min_cost, max_cost) - cost, remaining);
    if (cost < min_cost) {
      min_cost = cost;
      best[depth] = radices[i];
      for (guint pass = depth + 1; pass < ACCEL_FFT_MAX_PASSES; pass++)
        best[pass] = remaining[pass];
    }
  }
  return min_cost;
}

/* The cost of one block. */
static double
estimate_columns_cost (const AccelFftKernels *kernels, guint length)
{
  guint unused[ACCEL_FFT_MAX_PASSES];
  double bytes = 2.0 * sizeof (float) * kernels->lanes * length;

  return BLOCK_COST +
      length * select_radices (length, G_N_ELEMENTS (radices) - 1, 0, INFINITY, unused) *
      (1 + 0.2 * MAX (log2 (4 * bytes / L1_BYTES), 0));
}

/* Returns the cost of the best engine. *@best is the length of its first step, or 0 if batched. */
static double
select_factorization (const AccelFftKernels *kernels, AccelDft dft, guint *best)
{
  guint lanes = kernels->lanes;
  double min_cost = INFINITY;

  *best = 0;
  if (!accel_fft_is_smooth (dft.size, ACCEL_FFT_CPU_PRIME))
    return min_cost;
  for (guint n1 = lanes; n1 <= dft.size / lanes && n1 <= 4 * sqrt (dft.size); n1++) {
    guint n2 = dft.size / n1;

    /* A shift costs nothing only if it is a multiple of the matrix's row length. */
    if (n1 * n2 != dft.size || n2 > 16 * n1 || (dft.shift && (dft.inverse ? n1 : n2) % 2))
      continue;

    guint blocks1 = ACCEL_DIV_UP (n2, lanes), blocks2 = ACCEL_DIV_UP (n1, lanes);
    double cache_penalty = 1 + 0.15 * MAX (log2 (n1 / MAX_CACHED_ROWS), 0);
    double cost = blocks1 *
            (estimate_columns_cost (kernels, n1) * cache_penalty +
                TRANSPOSE_COST * blocks2 * lanes) +
        blocks2 * estimate_columns_cost (kernels, n2);
    if (cost < min_cost) {
      min_cost = cost;
      *best = n1;
    }
  }
  if (*best == 0 && dft.size <= MAX_BATCHED_SIZE)
    min_cost =
        (estimate_columns_cost (kernels, dft.size) + 2 * TRANSPOSE_COST * MAX (dft.size, lanes)) /
        lanes;
  return min_cost;
}

double
accel_fft_engine_estimate_cost (const AccelFftKernels *kernels, AccelDft dft)
{
  guint unused = 0;

  return select_factorization (kernels, dft, &unused) / CYCLES_PER_NANOSECOND;
}

static AccelComplex *
make_roots (gint64 prime, GError **error)
{
  gint64 half = prime / 2;
  AccelComplex *roots = accel_fft_table_new ((half + 1) * half, sizeof (AccelComplex), error);

  for (gint64 i = 0; roots && i < half * half; i++)
    roots[i] = accel_fft_compute_root ((i / half + 1) * (i % half + 1), prime, 1);
  return roots;
}

gboolean
accel_fft_columns_init (AccelFftColumns *self, guint length, GError **error)
{
  self->length = length;
  self->radices[0] = 1;
  select_radices (length, G_N_ELEMENTS (radices) - 1, 0, INFINITY, self->radices);
  while (self->n_passes < ACCEL_FFT_MAX_PASSES && self->radices[self->n_passes])
    self->n_passes++;

  self->order = accel_fft_table_new (length / self->radices[0], sizeof (guint32), error);
  self->twiddles = self->order ? accel_fft_table_new (length, sizeof (AccelComplex), error) : NULL;
  if (!self->twiddles)
    return FALSE;
  for (guint pass = 0; pass < self->n_passes; pass++)
    if (ACCEL_FFT_IS_LARGE_PRIME (self->radices[pass]) &&
        !(self->roots[pass] = make_roots (self->radices[pass], error)))
      return FALSE;

  AccelComplex *twiddle = self->twiddles;
  gint64 span = self->radices[0];
  for (guint pass = 1; pass < self->n_passes; pass++) {
    gint64 radix = self->radices[pass], n_butterflies = span / self->radices[0];

    for (gint64 k = 0; k < span; k++)
      for (gint64 r = 1; r < radix; r++)
        *twiddle++ = accel_fft_compute_root (k * r, span * radix, 1);
    span *= radix;
    for (gint64 i = n_butterflies; i < n_butterflies * radix; i++)
      self->order[i] = self->order[i % n_butterflies] + i / n_butterflies * (length / span);
  }
  return TRUE;
}

void
accel_fft_columns_clear (AccelFftColumns *self)
{
  free (self->order);
  free (self->twiddles);
  for (guint pass = 0; pass < self->n_passes; pass++)
    free (self->roots[pass]);
}

/* The twiddle of row @k1 and column @n2, as a power of exp (-2 pi i / size).
 *
 * The inverse runs the forward passes on rows in reverse order, which adds a linear phase on each
 * axis that the twiddle cancels. A shift by size / 2 is an alternating sign along one axis. */
static gint64
get_twiddle_exponent (const AccelFftEngine *self, gint64 k1, gint64 n2)
{
  gint64 half = self->dft.shift ? self->dft.size / 2 : 0;

  if (self->dft.inverse)
    return k1 * (self->second.length + half - n2) + n2 * self->first.length;
  return n2 * (k1 + half);
}

static gboolean
plan_four_step (AccelFftEngine *self, GError **error)
{
  gint64 lanes = self->kernels->lanes, n1 = self->first.length, n2 = self->second.length;
  gint64 blocks = ACCEL_DIV_UP (n2, lanes), size = self->dft.size;
  gint64 full_blocks = size <= MAX_FULL_TWIDDLES ? blocks : 1;
  gsize element_size = 2 * lanes * sizeof (float);

  self->first_blocks = blocks;
  self->second_blocks = ACCEL_DIV_UP (n1, lanes);
  self->intermediate_bytes =
      self->second_blocks * accel_fft_get_intermediate_pitch (self) * element_size;
  for (guint deinterleaved = 0; deinterleaved < 2; deinterleaved++)
    if (!(self->twiddles[deinterleaved] =
                accel_fft_table_new (full_blocks * n1, element_size, error)))
      return FALSE;
  for (gint64 row = 0; row < full_blocks * n1; row++) {
    gint64 column = (gint64) accel_fft_get_block_start (row / n1, n2, lanes);

    for (gint64 lane = 0; lane < lanes; lane++) {
      AccelComplex w = accel_fft_compute_root (
          get_twiddle_exponent (self, row % n1, column + lane), size, self->dft.gain);

      self->twiddles[0][2 * row * lanes + lane] = w.re;
      self->twiddles[0][(2 * row + 1) * lanes + lane] = w.im;
    }
    for (gint64 first = 2 * row * lanes; first < 2 * (row + 1) * lanes; first += lanes)
      for (gint64 lane = 0; lane < lanes; lane++)
        self->twiddles[1][first + lane] =
            self->twiddles[0][first + ACCEL_FFT_LANE_TO_POINT (lane, lanes)];
  }
  if (full_blocks == blocks)
    return TRUE;

  self->factors = accel_fft_table_new (blocks * n1, sizeof (AccelComplex), error);
  for (gint64 row = 0; self->factors && row < blocks * n1; row++) {
    gint64 k1 = row % n1, column = (gint64) accel_fft_get_block_start (row / n1, n2, lanes);

    self->factors[row] = accel_fft_compute_root (
        get_twiddle_exponent (self, k1, column) - get_twiddle_exponent (self, k1, 0), size, 1);
  }
  return self->factors != NULL;
}

static gboolean
plan_batched (AccelFftEngine *self, GError **error)
{
  guint size = self->dft.size, shift = self->dft.shift ? size / 2 : 0;

  g_assert (size > 0);
  self->in_order = accel_fft_table_new (size, sizeof (guint32), error);
  self->out_order = self->in_order ? accel_fft_table_new (size, sizeof (guint32), error) : NULL;
  if (!self->out_order)
    return FALSE;
  /* The inverse is the forward transform of the mirrored input. Points beyond the end of a short
   * row map to elements that the transform does not read. Real rows have one extra bin. */
  for (guint n = 0; n < MAX (size + 1, self->kernels->lanes); n++) {
    self->in_order[n] = self->dft.inverse && n < size ? (size + shift - n) % size : n;
    self->out_order[n] = n >= size ? size : self->dft.inverse ? n : (size + n - shift) % size;
  }
  return TRUE;
}

gboolean
accel_fft_engine_init (
    AccelFftEngine *engine, const AccelFftKernels *kernels, AccelDft dft, GError **error)
{
  guint n1 = 0;

  select_factorization (kernels, dft, &n1);
  *engine = (AccelFftEngine){ kernels, dft, .four_step = n1 > 0, .batch = n1 ? 1 : kernels->lanes };
  if (!accel_fft_columns_init (&engine->first, n1 ? n1 : dft.size, error) ||
      (n1 && !accel_fft_columns_init (&engine->second, dft.size / n1, error)))
    return FALSE;

  gsize longest = MAX (MAX (engine->first.length, engine->second.length), kernels->lanes);
  engine->work_bytes = 2 * longest * 2 * kernels->lanes * sizeof (float);
  return n1 ? plan_four_step (engine, error) : plan_batched (engine, error);
}

void
accel_fft_engine_clear (AccelFftEngine *engine)
{
  accel_fft_columns_clear (&engine->first);
  accel_fft_columns_clear (&engine->second);
  free (engine->twiddles[0]);
  free (engine->twiddles[1]);
  free (engine->factors);
  free (engine->in_order);
  free (engine->out_order);
  *engine = (AccelFftEngine){ 0 };
}

gboolean
accel_fft_engine_run_once (AccelDft dft, AccelComplex *data, GError **error)
{
  g_autoptr (AccelDevice) cpu = accel_device_open_cpu (error);
  g_auto (AccelFftEngine) engine = { 0 };

  if (!cpu)
    return FALSE;

  const AccelFftKernels *kernels = ACCEL_ISA_SELECT (accel_fft_kernels, cpu);
  float *row = &data->re;
  float *work = accel_fft_engine_init (&engine, kernels, dft, error)
      ? accel_host_alloc (engine.work_bytes + engine.intermediate_bytes, error)
      : NULL;
  if (!work)
    return FALSE;

  if (engine.four_step) {
    AccelFftFourStep four_step = { &engine, { .data = row }, { .data = row },
      .intermediate = work + engine.work_bytes / sizeof (float) };

    accel_fft_run_four_step (&four_step, work);
  } else {
    kernels->transform_batch (&engine,
        &(AccelFftBatch){
            { .data = row }, { .data = row }, .rows = 1, .bins = dft.size, .edge_gain = 1 },
        work);
  }
  free (work);
  return TRUE;
}
