/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Averaging, in C and OpenCL C.
 *
 * The transform sums the power of a chunk, a few consecutive frames, in single precision. The
 * reduction then adds the chunks, in order, to compensated sums. A chunk never crosses the boundary
 * of a group, which is the frames of one output.
 *  */
#pragma once

#include "accel/core/portable.h"

/* An uncompensated float sum of this many terms has a worst-case error of about 1e-6. */
#define MAX_CHUNK 64

/* The values of AccelFftAverageMode. */
#define AVERAGE_MEAN 0
#define AVERAGE_MAX 1
#define AVERAGE_EXPONENTIAL 2

/* The partition of the frames of one dispatch into chunks. */
typedef struct {
  guint32 frames;
  guint32 chunk, group; /* frames in a complete chunk, and in a complete group */
  guint32 position; /* frames of the first group that precede this dispatch */
} Chunks;

typedef struct {
  Chunks chunks;
  guint32 values; /* in one output: channels * bins */
  guint32 bins;
  guint32 resume; /* the first group starts from the saved state */
  guint32 finish; /* the last group is output even if it is incomplete */
  float weight; /* of a new frame in an exponential average */
} Reduction;

/* The state of one bin. */
typedef struct {
  float sum, sum_error, count, count_error;
} Average;

INLINE guint32
count_chunks_per_group (Chunks c)
{
  return (c.group - 1) / c.chunk + 1;
}

/* The index of the chunk that contains @frame. Both are relative to the dispatch. */
INLINE guint32
get_chunk_index (Chunks c, guint32 frame)
{
  guint32 position = c.position + frame;

  return position / c.group * count_chunks_per_group (c) + position % c.group / c.chunk -
      c.position / c.chunk;
}

INLINE guint32
count_chunks (Chunks c)
{
  return c.frames ? get_chunk_index (c, c.frames - 1) + 1 : 0;
}

/* The index of the first frame of @chunk, or the frame count for the chunk after the last. */
INLINE guint32
get_chunk_begin (Chunks c, guint32 chunk)
{
  guint32 index = chunk + c.position / c.chunk, chunks_per_group = count_chunks_per_group (c);
  guint32 position = index / chunks_per_group * c.group + index % chunks_per_group * c.chunk;
  guint32 frame = position > c.position ? position - c.position : 0;

  return frame < c.frames ? frame : c.frames;
}

/* The number of groups that the reduction updates. */
INLINE guint32
reduction_count_groups (Reduction reduction)
{
  Chunks c = reduction.chunks;

  return c.frames ? (c.position + c.frames - 1) / c.group + 1 : 1;
}

/* The index of the first chunk of @group, or the chunk count for the group after the last. */
INLINE guint32
reduction_get_first_chunk (Reduction reduction, guint32 group)
{
  if (group == reduction_count_groups (reduction))
    return count_chunks (reduction.chunks);
  return group ? get_chunk_index (
                     reduction.chunks, group * reduction.chunks.group - reduction.chunks.position)
               : 0;
}

INLINE int
reduction_completes_group (Reduction reduction, guint32 group)
{
  return reduction.finish ||
      group < (reduction.chunks.position + reduction.chunks.frames) / reduction.chunks.group;
}

/* A NaN or an infinity in a frame propagates to all of its bins, so bins are tested independently.
 */
INLINE int
power_is_finite (float power)
{
  return power < INFINITY;
}

INLINE float
chunk_add (float total, float power, int mode)
{
  float term = power_is_finite (power) ? power : 0;

  return mode == AVERAGE_MAX ? (term > total ? term : total) : total + term;
}

/* Kahan's summation. */
INLINE void
add_compensated (float *sum, float *error, float term)
{
  float corrected = term - *error, next = *sum + corrected;

  *error = (next - *sum) - corrected;
  *sum = next;
}

/* Accumulates the @total of a chunk of @count frames. */
INLINE Average
average_add (Average a, float total, float count, int mode, float weight)
{
  int finite = power_is_finite (total);

  if (mode == AVERAGE_MAX)
    a.sum = chunk_add (a.sum, total, mode);
  else if (mode == AVERAGE_MEAN)
    add_compensated (&a.sum, &a.sum_error, finite ? total : 0);
  else
    add_compensated (
        &a.sum, &a.sum_error, finite ? (total - a.sum) * (a.count > 0 ? weight : 1) : 0);
  add_compensated (&a.count, &a.count_error, finite ? count : 0);
  return a;
}

INLINE float
average_get_power (Average a, int mode)
{
  return a.count > 0 ? (mode == AVERAGE_MEAN ? a.sum / a.count : a.sum) : NAN;
}
