/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The FFT on the CPU.
 *
 * All arithmetic is on blocks of columns: LANES independent transforms, one per lane, with the real
 * and imaginary components in separate vectors. An element of a block is 2 * LANES floats. An
 * engine obtains LANES transforms in one of two ways:
 *
 *   four-step  A row of n1 * n2 points is a matrix. Its columns are transformed, twiddled and
 *              transposed into the intermediate buffer, whose columns are then transformed.
 *   batched    Rows too short for that are transposed into columns, LANES rows at a time.
 *
 * Readers and writers convert the input and the output one block at a time, while it is in L1.
 * Unwindowed CF32 needs neither: the codelets load and store it in deinterleaved lane order.
 *  */
#pragma once

#include "accel/cpu/cpu.h"
#include "accel/ops/fft/private.h"

#define ACCEL_FFT_MAX_PASSES 12

/* Point index held by @lane after deinterleaving two CF32 vectors within each 128-bit lane. That is
 * the cheapest shuffle, and the following transpose restores the natural order at no extra cost. */
#define ACCEL_FFT_LANE_TO_POINT(lane, lanes) \
  ((lane) / 4 * 2 + (lane) % 2 + (lane) / 2 % 2 * ((lanes) / 2))

/* The radices that have codelets. The large primes share one generic butterfly. */
#define ACCEL_FFT_EACH_RADIX(f) \
  f (1) f (2) f (3) f (4) f (5) f (6) f (7) f (8) f (10) f (11) f (12) f (13) f (15) f (16) f (17) \
      f (19) f (20) f (23) f (29) f (31) f (32)
#define ACCEL_FFT_CPU_PRIME 31
#define ACCEL_FFT_IS_LARGE_PRIME(radix) \
  ((radix) > ACCEL_FFT_FAST_PRIME && (radix) % 2 && (radix) % 3)

/* A decimation-in-time transform of a block's columns. */
typedef struct {
  guint length, n_passes;
  guint radices[ACCEL_FFT_MAX_PASSES];
  guint32 *order; /* the first input row of each butterfly in the first pass */
  AccelComplex *twiddles; /* for the later passes, in the order of use */
  /* For a pass of a large prime p: root k * n, as [k][n] for both from 1 to p / 2. Zeros follow. */
  AccelComplex *roots[ACCEL_FFT_MAX_PASSES];
} AccelFftColumns;

typedef struct AccelFftKernels AccelFftKernels;

/* Performs an AccelDft of smooth size. */
typedef struct {
  const AccelFftKernels *kernels;
  AccelDft dft;
  gboolean four_step;
  guint batch; /* rows per call */
  AccelFftColumns first, second; /* a batched engine has only the first */
  guint first_blocks, second_blocks; /* of columns, in each step */
  gsize work_bytes; /* for each thread */
  gsize intermediate_bytes; /* for each row in progress */

  /* Four-step: the twiddles between the steps, which include the gain, the shift and the direction.
   * There is one block of them per block of columns or, for large sizes, a single block and a
   * factor per row of each block. The second table is in deinterleaved lane order. */
  float *twiddles[2];
  AccelComplex *factors;

  guint32 *in_order, *out_order; /* batched: the block element of each point of a row */
} AccelFftEngine;

typedef enum {
  ACCEL_FFT_READ_CF32, /* CF32 */
  ACCEL_FFT_READ_U8, /* pairs of these types, scaled and windowed */
  ACCEL_FFT_READ_S8,
  ACCEL_FFT_READ_S16,
  ACCEL_FFT_READ_F32,
  ACCEL_FFT_READ_REAL, /* F32, windowed, with no imaginary component */
  ACCEL_FFT_READ_REAL_SPLIT, /* CF32, through complex_real_split() */
} AccelFftReaderType;

typedef struct {
  AccelFftReaderType type;
  gconstpointer data;
  float scale, offset; /* a raw x means x * scale + offset */
  const float *table_re, *table_im; /* the window per component, the real twiddles, or NULL */
  gsize mirror; /* the split step pairs point k with point mirror - k */
} AccelFftReader;

typedef struct {
  AccelFftOutput type;
  float *data;
} AccelFftWriter;

/* Hardware prefetchers cannot follow column accesses. While one row is transformed, the next is
 * therefore prefetched sequentially, @lines cache lines per transposed tile. */
typedef struct {
  const guint8 *data;
  guint lines;
} AccelFftPrefetch;

/* The arguments of a four-step transform of one or more rows. */
typedef struct {
  const AccelFftEngine *engine;
  AccelFftReader reader;
  AccelFftWriter writer;
  float *intermediate; /* if this is the writer's data, the second step is in place */
  AccelFftPrefetch input_prefetch, output_prefetch;
  gsize n_extra_rows, in_row_bytes, out_row_bytes; /* rows after the first, and their strides */
} AccelFftFourStep;

/* Blocks @begin to @end - 1 of the columns of one step. */
typedef struct {
  gsize begin, end;
} AccelFftBlocks;

/* The arguments of a batched transform of up to LANES rows, which may be in place. Strides are in
 * points. At least LANES points of each row are read. */
typedef struct {
  AccelFftReader reader;
  AccelFftWriter writer;
  gssize in_stride, out_stride;
  guint rows, bins; /* @bins values are written per row */
  const float *real_twiddles[2]; /* for complex_real_split(), if the rows are real */
  float edge_gain; /* on the first point of the transform */
} AccelFftBatch;

/* A transform of the columns of a matrix in memory, with a gain of 1. */
typedef struct {
  AccelDft dft;
  AccelFftColumns columns;
  const AccelComplex *weights; /* for each row, or NULL */
  const AccelBluestein *bluestein; /* or NULL; its pre_weights are part of @weights */
} AccelFftColumnDft;

struct AccelFftKernels {
  guint lanes;

  /* Runs the blocks @first of the first step and @second of the second step on each row. On return,
   * @four_step points at the last row. */
  void (*transform_four_step) (
      AccelFftFourStep *four_step, AccelFftBlocks first, AccelFftBlocks second, float *work);
  void (*transform_batch) (const AccelFftEngine *engine, const AccelFftBatch *batch, float *work);
  /* The same for LANES * LANES points of CF32, in complete rows whose length divides LANES. */
  void (*transform_packed_batch) (
      const AccelFftEngine *engine, const AccelFftBatch *batch, float *work);
  /* LANES columns of matrices whose rows are @stride points apart. May work in place. */
  void (*transform_matrix) (const AccelFftColumnDft *column_dft, const float *in,
      const AccelFftWriter *writer, gssize stride, float *work);
};

typedef struct {
  /* Converts @count points. It accesses at least LANES points. */
  void (*convert_points) (const AccelFftReader *reader, const AccelFftWriter *writer, gsize count);
  /* Multiplies full vectors of CF32 by @table in place, then their imaginary components by @sign.
   */
  void (*modulate) (float *row, const AccelComplex *table, gsize count, float sign);
  /* For @count samples of @components floats: the sum per component, and the removal of its mean.
   */
  void (*sum_components) (const float *samples, gsize count, guint components, double *sums);
  void (*subtract) (float *samples, gsize count, guint components, const double *means);
  void (*add_to_chunk) (float *total, const float *power, gsize count, int mode);
  void (*reduce) (
      const AccelFftReduceParams *params, gsize begin, gsize end, int mode, AccelFftOutput output);
  AccelDispatchFunc polyphase_sum;
} AccelFftPointwiseKernels;

ACCEL_ISA_DECLARE (AccelFftKernels, accel_fft_kernels);
ACCEL_ISA_DECLARE (AccelFftPointwiseKernels, accel_fft_pointwise_kernels);

/* The approximate duration of @dft in nanoseconds, or infinity if no engine supports its size. */
double accel_fft_engine_estimate_cost (const AccelFftKernels *kernels, AccelDft dft);

gboolean accel_fft_columns_init (AccelFftColumns *self, guint length, GError **error);
void accel_fft_columns_clear (AccelFftColumns *self);

gboolean accel_fft_engine_init (
    AccelFftEngine *engine, const AccelFftKernels *kernels, AccelDft dft, GError **error);
void accel_fft_engine_clear (AccelFftEngine *engine);

/* Plans @dft and runs it in place, on a table from accel_fft_table_new(). */
gboolean accel_fft_engine_run_once (AccelDft dft, AccelComplex *data, GError **error);

gboolean accel_fft_cpu_reduce (AccelFft *fft, const AccelFftReduceParams *params, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AccelFftEngine, accel_fft_engine_clear)

/* Runs both steps on all blocks. */
static inline void
accel_fft_run_four_step (AccelFftFourStep *four_step, float *work)
{
  const AccelFftEngine *engine = four_step->engine;

  engine->kernels->transform_four_step (four_step, (AccelFftBlocks){ 0, engine->first_blocks },
      (AccelFftBlocks){ 0, engine->second_blocks }, work);
}

/* The first column of block @index. If @length is not a multiple of @lanes, the last block overlaps
 * the previous one, so that no load or store is partial. */
static inline gsize
accel_fft_get_block_start (gsize index, gsize length, gsize lanes)
{
  return MIN (index * lanes, MAX (length, lanes) - lanes);
}

/* The stride between blocks of the intermediate buffer, in elements. An odd stride distributes them
 * over the cache sets. */
static inline gsize
accel_fft_get_intermediate_pitch (const AccelFftEngine *engine)
{
  return engine->second.length | 1;
}
