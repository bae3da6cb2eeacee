/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler: output = table[index], for 1-D and 2-D tables. A plan is used by one thread at a
 * time, and accepts tables and indices of any size.
 *
 * Entries are at integer positions. Integers are interpolated as ((a << f) + (b - a) * fraction +
 * half) >> f along the top row, along the bottom row, and then between the two, with identical
 * results on every device. For integer entries, a float position is first rounded to 8 fraction
 * bits if their values have 8 bits, and otherwise to 16.
 */
#pragma once

#include "accel/core/format.h"
#include "accel/core/matrix.h"
#include "accel/ops/sampler/modes.h"

G_BEGIN_DECLS

#define ACCEL_SAMPLER_MAX_ENTRY 8 /* bytes */
#define ACCEL_SAMPLER_MAX_FRACTION_BITS 16
/* Entries along one axis of a table. A table is also smaller than 2 GiB. */
#define ACCEL_SAMPLER_MAX_SIDE (1 << 24)

/* Arrays of two are for the x and y axes. */
typedef struct {
  guint dimensions; /* of the table: 1 or 2 */

  AccelFormat format; /* of the table and output: S8, U8, S16, U16, U10_HIGH, S32, U32, F32, CF32 */
  guint channels; /* values per entry, up to 4; 0 means 1. An entry has 1, 2, 3, 4 or 8 bytes */
  gboolean swapped; /* 16-bit values are in non-native byte order */
  guint skip; /* bit n preserves byte n of each output entry */

  /* U16, U32, S32 or F32: the position is (index + offset) / 2^fraction_bits. With CF32 and a 1-D
   * table of CF32, the magnitude is the index, and the entry is a gain that multiplies it. */
  AccelFormat index_format;
  AccelIndexLayout layout; /* ACCEL_INDEX_PAIRS for a 1-D table */
  guint fraction_bits; /* 0 to ACCEL_SAMPLER_MAX_FRACTION_BITS */
  gint32 offsets[2]; /* in the unit of the index */
  gboolean ranged; /* 1-D float indices only: the task's range gives the position instead */

  /* For a 2-D chroma plane that is sampled with the indices of its luma plane. A sample is in range
   * if the luma position at its site is, and is then clamped. */
  AccelSiting sitings[2];

  AccelFraction fraction;
  AccelBorder borders[2];
  guint8 fill[ACCEL_SAMPLER_MAX_ENTRY]; /* the raw entry for ACCEL_BORDER_CONSTANT */
  gboolean transpose; /* swaps the output's rows and columns */

  /* The caller calls accel_sampler_prepare_table() or _prepare_index() before the first run. */
  gboolean prepared_table, prepared_index;
} AccelSamplerDesc;

typedef struct AccelSampler AccelSampler;

/* There is one index for each entry of the output. */
typedef struct {
  AccelSpan span, y; /* y only for ACCEL_INDEX_PLANES */
  gsize stride, step; /* bytes from row to row, and from matrix to matrix or record to record */
} AccelIndex;

/* Strides and steps may be 0, except the output's. They and the spans' offsets are multiples of the
 * size of a value. The output overlaps nothing, unless it is exactly the index of a 1-D table. */
typedef struct AccelSampleTask {
  AccelSampler *plan;
  gsize count; /* of matrices; 0 skips the task */
  AccelMatrix table; /* a 1-D table's height is ignored */
  gsize advance; /* bytes added to the table's address for each row of indices; 0 if prepared */
  AccelIndex index;
  AccelMatrix output; /* its width and height are from 1 to 2^27 - 1 */

  float range[2]; /* if ranged: the index values that select the first and the last entry */
  AccelSpan ranges; /* if not empty, replaces @range with two floats for each matrix */
  struct {
    guint table[2], output[2]; /* width and height, in pixels */
  } luma; /* the sizes of the luma planes, if the plan has sitings */

  const struct AccelSampleTask *next; /* or NULL */
} AccelSampleTask;

/* Creates a plan on @client's device, and copies @desc. Returns NULL on error. */
ACCEL_API AccelSampler *accel_sampler_new (
    AccelClient *client, const AccelSamplerDesc *desc, GError **error);
ACCEL_API void accel_sampler_free (AccelSampler *plan);

/* Stores a copy of @table with each entry's neighbors next to it, so that a sample is one read. The
 * table of a task is then ignored. */
ACCEL_API gboolean accel_sampler_prepare_table (
    AccelSampler *plan, const AccelMatrix *table, GError **error);

/* Packs the smooth regions of @task's index to a quarter of their size, with the borders resolved.
 * Only the sizes of its table and output are read. Later tasks pass the same sizes and the same
 * index, which applies to every matrix. */
ACCEL_API gboolean accel_sampler_prepare_index (const AccelSampleTask *task, GError **error);

/* Submits the list of tasks from @first. A task's table or index may be an earlier one's output. */
ACCEL_API gboolean accel_sampler_run (const AccelSampleTask *first, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelSampler, accel_sampler_free)

G_END_DECLS
